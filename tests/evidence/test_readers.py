import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from components.errors import InputError
from components.evidence import files, word
from components.evidence.blocks import Block
from components.evidence.files import find_files
from components.evidence.readers import DOCUMENT_SUFFIXES, read_document


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_document(tmp_path / name)

    return read


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_markdown_sections_are_titled_with_their_heading_path(read, line_end):
    text = "\ufeffIntro\n\n# Port\n## Cranes\nTwo.\n```\n# no heading\n```\n\nPiers\n-----\nSix.\n# Open points\n"
    assert read("NOTES.MD", text.replace("\n", line_end)) == [
        Block("Intro"),
        Block("Two.\n```\n# no heading\n```", "Port › Cranes"),
        Block("Six.", "Port › Piers"),
        Block("Open points", "Open points"),
    ]


def test_front_matter_gives_the_title(read):
    assert read("a.md", '---\ntitle: "Port"\n---\n# Cranes\nTwo.')[-1] == Block("Two.", "Port › Cranes")


def test_text_has_one_spelling_and_a_title_only_if_its_first_line_stands_alone(read):
    assert read("a.txt", "Cafe\u0301 \n\n\x1b[32m\ufb01ne\xa0tea") == [Block("Café\n\nfine tea", "Café")]
    assert read("a.txt", "A wrapped\nline") == [Block("A wrapped\nline")]


def test_a_row_gives_its_title_its_text_and_its_other_cells(read):
    row = '{"Title": "Tides", "text": "", "Abstract": "It rose.\\ud83d", "by": ["Ames", "Lee"], "n": 0, "x": null}'
    assert read("a.jsonl", row) == [Block("It rose.\n\nby: Ames, Lee; n: 0", "Tides", row=1)]
    assert read("a.csv", "pier,tons\nnorth,5\n") == [Block("pier: north; tons: 5", row=2)]


def test_a_word_document_is_read_in_order_with_its_tables_and_changes(tmp_path):
    document = docx.Document()
    document.add_heading("Port", 0)
    document.add_heading("Cranes", 1)
    paragraph = document.add_paragraph("There are ")
    for change in ["del {}><w:r><w:delText>two</w:delText></w:r></w:del", "ins {}><w:r><w:t>10</w:t></w:r></w:ins"]:
        paragraph._p.append(parse_xml(f"<w:{change.format(nsdecls('w'))}>"))
    paragraph.add_run("2").font.superscript = True
    table = document.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(0, 1))
    for place, text in {(0, 0): "Place", (0, 2): "Tons", (1, 0): "Kelby", (1, 1): "north", (1, 2): "5"}.items():
        table.cell(*place).text = text
    document.add_paragraph("After.")
    document.save(tmp_path / "a.docx")
    assert read_document(tmp_path / "a.docx") == [
        Block("There are 10^2\n\n| Place |  | Tons |\n| Kelby | north | 5 |\n\nAfter.", "Port › Cranes")
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", "%PDF-1.4 cut off", "damaged"),
        ("a.docx", "PK cut off", "damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0 and so on", "password"),
        ("a.pdf", "", "empty"),
        ("a.txt", " \n", "no text"),
        ("a.html", "<html></html>", "no text"),
        ("a.txt", "tide".encode("utf-16"), "UTF-8"),
        ("a.pptx", "x", "save it as PDF"),
    ],
)
def test_an_unreadable_file_is_named_with_its_cause(read, name, content, cause):
    with pytest.raises(InputError, match=f"{name} .*{cause}"):
        read(name, content)


def test_a_file_past_a_limit_is_refused(read, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_TEXT_BYTES", 3)
    with pytest.raises(InputError, match="larger than"):
        read("a.txt", "four")
    monkeypatch.setattr(word, "MAX_TEXT_BYTES", 1000)
    docx.Document().save(tmp_path / "a.docx")
    with pytest.raises(InputError, match="unpacks to more than"):
        read_document(tmp_path / "a.docx")


def test_folders_are_expanded_in_order_without_hidden_and_lock_files(tmp_path):
    for name in ["b.PDF", "a/z.md", "a/.hidden.md", ".git/x.txt", "~$c.docx", "photo.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a/loop").symlink_to(tmp_path)
    found = find_files([tmp_path, tmp_path / "photo.png", tmp_path / "b.PDF"], DOCUMENT_SUFFIXES)
    assert found == [tmp_path / name for name in ["a/z.md", "b.PDF", "photo.png"]]


def test_a_missing_path_and_an_empty_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="gone does not exist"):
        find_files([tmp_path / "gone"], DOCUMENT_SUFFIXES)
    with pytest.raises(InputError, match="does not exist"):
        read_document(tmp_path / "gone.pdf")
    with pytest.raises(InputError, match="no readable file"):
        find_files([tmp_path], DOCUMENT_SUFFIXES)


def test_a_real_web_page_keeps_its_facts_and_loses_its_menus(public_data):
    text = "\n".join(block.text for block in read_document(public_data / "documents/markitdown_test_wikipedia.html"))
    assert "| Founders | Bill Gates Paul Allen |" in text
    assert "Afrikaans" not in text
