import pytest

from components.errors import InputError
from components.evidence import keywords
from components.evidence.blocks import Block
from components.evidence.library import Library
from components.store import Store


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "data")
    yield store
    store.close()


@pytest.fixture
def library(store):
    return Library(store, "ann")


async def add(library, name, *texts):
    blocks = [Block(text, page=page) for page, text in enumerate(texts, 1)]
    return (await library.add_passages(name, blocks))[0]


async def found(library, words, *documents):
    ids = await library.store.read(lambda db: keywords.search(db, words, [item.id for item in documents], 10))
    return [passage.text for passage in await library.passages(ids)]


async def test_a_duplicate_is_recognised_by_its_content(library, tmp_path):
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text("The ferry sails at dawn.")
    document, new = await library.add_file(tmp_path / "a.txt")
    assert new
    assert await library.add_file(tmp_path / "b.txt") == (document, False)


async def test_documents_are_still_there_after_a_restart(library):
    document = await add(library, "log.pdf", "Dawn.", "Dusk.")
    reopened = Store(library.store.folder)
    passages = await Library(reopened, "ann").read(document)
    reopened.close()
    assert [(item.location, item.text) for item in passages] == [
        ("log.pdf, page 1", "Dawn."),
        ("log.pdf, page 2", "Dusk."),
    ]


async def test_another_owner_can_neither_read_nor_remove_a_document(library, store):
    document, other = await add(library, "diary.pdf", "A secret."), Library(store, "bob")
    assert (await other.documents(), await other.read(document)) == ([], [])
    with pytest.raises(InputError, match=f"no document {document.id}"):
        await other.remove([document.id])


async def test_removal_leaves_nothing_in_the_index(library, store):
    await library.remove([(await add(library, "diary.pdf", "Ann's secret.", "More.")).id])
    for table in ("documents", "passages", "keywords"):
        assert await store.query(f"SELECT * FROM {table}") == []


async def test_only_the_chosen_documents_are_searched(library):
    first, _, last = [await add(library, "log.pdf", f"Ferry {number}.") for number in range(3)]
    assert await found(library, ["ferry"], first, last) == ["Ferry 0.", "Ferry 2."]
    await library.remove([first.id])
    assert await found(library, ["ferry"], first, last) == ["Ferry 2."]


async def test_a_renamed_document_is_found_by_its_new_name_alone(library):
    document = await library.rename(await add(library, "draft.pdf", "Sales rose."), "AcmeNorth2024Q1.pdf")
    assert await found(library, ["north"], document) == await found(library, ["q1"], document) == ["Sales rose."]
    assert await found(library, ["draft"], document) == []


async def test_a_cover_is_the_file_name_and_the_names_on_the_first_page(library):
    document = await add(library, "march.pdf", "For Acme, on sales in 2024.", "Sales rose in Oslo.")
    covers = await library.covers(["march", "acme", "sales", "2024", "oslo"], [document.id])
    assert [word for word, ids in covers.items() if ids == {document.id}] == ["march", "acme", "2024"]


async def test_past_the_budget_the_commonest_terms_are_left_out(library, monkeypatch):
    monkeypatch.setattr(keywords, "MAX_MATCHES", 2)
    document = await add(library, "log.pdf", "ship one", "ship two", "ship three", "ferry")
    assert await found(library, ["ship", "unseen", "ferry"], document) == ["ferry"]
    assert len(await found(library, ["ship", "unseen"], document)) == 3
