import asyncio
import logging
import os
import time
from itertools import pairwise

import pytest

from components.evidence.papers import Found, Paper, Scholar, arxiv, service
from tests.evidence.papers.fake_scholar import Reply, atom, recorded, summaries, works
from tests.evidence.papers.fake_scholar import services as services

TIDES = Paper(
    key="ames2020tides",
    title="Tides & moons: a study of the open sea",
    abstract="The moon pulls the sea.",
    authors=("Jo Ames", "Min Lee"),
    year=2020,
    url="https://arxiv.org/abs/2001.00001",
    arxiv="2001.00001",
)
WINDS = Paper(key="w", title="Winds over the northern ocean", abstract="It blows and it blows.", doi="10.1234/Wind")


@pytest.fixture
def scholar(services, tmp_path):
    return Scholar(tmp_path, services.arxiv.url, services.openalex.url, openalex_key="sesame")


def titles(found):
    return [paper.title for paper in found.papers]


async def test_sources_are_merged_with_the_best_hits_first(services, scholar):
    second = Paper(key="s", title="Second", arxiv="2001.00002")
    services.arxiv.serve(atom(TIDES, second))
    services.openalex.serve(works(WINDS, TIDES.model_copy(update={"doi": "10.1234/tide", "abstract": ""})))
    found = await scholar.search(["tides"])
    assert titles(found) == [TIDES.title, WINDS.title, "Second"]
    assert found.papers[0] == TIDES.model_copy(update={"doi": "10.1234/tide"})
    assert found.papers[1].abstract == WINDS.abstract
    assert found.failures == []


async def test_the_users_words_are_never_operators(services, scholar):
    await scholar.search(['the non-invasive "GPT-3.5" ANDNOT (au:Lee|x),y*', "?!"])
    words = ["non", "invasive", "gpt", "3.5", "andnot", "au", "lee", "x", "y"]
    assert [request.params["search_query"] for request in services.arxiv.requests] == [
        joint.join(f"all:{word}" for word in words) for joint in (" AND ", " OR ")
    ]
    assert [request.params["search"] for request in services.openalex.requests] == [" ".join(["the", *words])]


@pytest.mark.parametrize("fault", [Reply(status=429), Reply(status=503), atom(total=7)])
async def test_a_passing_fault_is_retried(services, scholar, fault):
    services.arxiv.serve(fault, fault, atom(TIDES))
    assert await scholar.search(["tides"]) == Found([TIDES], [])


@pytest.mark.parametrize(
    ("fault", "requests", "cause"),
    [
        (Reply(status=429), 3, "HTTP 429"),
        (atom(total=7), 3, "empty pages"),
        (Reply(status=400), 1, "HTTP 400"),
        (Reply("<html>Sign in to the network</html>"), 1, "cannot be read"),
        (Reply("{"), 1, "cannot be read"),
        (Reply("x" * 5000), 1, "too large"),
        (Reply(delay=30), 1, "did not answer"),
        (Reply(atom(TIDES).body.replace("abs/2001.00001v2", "api/errors#bad")), 1, "refused the request"),
    ],
)
async def test_a_failing_source_is_reported_once_and_left_alone(services, scholar, monkeypatch, fault, requests, cause):
    monkeypatch.setattr(service, "MAX_BYTES", 4000)
    monkeypatch.setattr(service, "REQUEST_SECONDS", 2 if fault.delay else 30)
    services.arxiv.serve(fault)
    services.openalex.serve(works(WINDS))
    found = await scholar.search(["tides", "winds"])
    [failure] = found.failures
    assert failure.startswith("arXiv ")
    assert cause in failure
    assert titles(found) == [WINDS.title]
    assert len(services.arxiv.requests) == requests


async def test_dead_servers_raise_nothing(services, tmp_path):
    scholar = Scholar(tmp_path, services.dead_url, services.dead_url, "no address")
    found = await scholar.search(["tides"])
    assert [failure.partition(" could not be reached")[0] for failure in found.failures] == [
        "OpenAlex",
        "The retriever service",
        "arXiv",
    ]
    bare = TIDES.model_copy(update={"abstract": ""})
    assert await scholar.complete([bare]) == Found([bare], [found.failures[0], found.failures[2]])


async def test_a_spent_budget_ends_at_once_and_keeps_what_was_found(services, scholar):
    services.openalex.serve(works(WINDS), Reply(status=429, headers={"Retry-After": "18000"}))
    found = await scholar.search(["winds", "tides", "waves"])
    assert found.failures == ["OpenAlex accepts no more requests for now; try again in 5 hours."]
    assert titles(found) == [WINDS.title]
    assert len(services.openalex.requests) == 2


async def test_a_short_retry_after_is_waited_out(services, scholar):
    services.openalex.serve(Reply(status=429, headers={"Retry-After": "1"}), works(WINDS))
    assert titles(await scholar.search(["winds"])) == [WINDS.title]
    first, second = services.openalex.requests
    assert second.time - first.time >= 1


async def test_the_key_goes_to_openalex_and_nowhere_else(services, scholar, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    services.openalex.serve(works(WINDS), Reply("sesame is no key", 401))
    found = await scholar.search(["winds", "tides"])
    assert services.openalex.requests[0].headers["Authorization"] == "Bearer sesame"
    assert "HTTP 401" in found.failures[0]
    [file] = tmp_path.iterdir()
    assert "sesame" not in f"{found} {caplog.text} {file} {file.read_text()} {services.arxiv.requests}"


async def test_arxiv_is_paced_across_clients_and_event_loops(services, tmp_path, monkeypatch):
    monkeypatch.setattr(arxiv, "PAUSE_SECONDS", 0.2)
    services.arxiv.serve(Reply(status=429), atom(TIDES))
    here, there = (Scholar(tmp_path, services.arxiv.url, None) for _ in range(2))
    await asyncio.gather(
        here.search(["one"]), here.search(["two"]), asyncio.to_thread(asyncio.run, there.search(["x"]))
    )
    gaps = [second.time - first.time for first, second in pairwise(services.arxiv.requests)]
    assert len(gaps) == 3
    assert min(gaps) >= 0.2


async def test_a_stopped_search_gives_up_its_turn(services, scholar):
    services.arxiv.serve(Reply(delay=30), atom(TIDES))
    task = asyncio.create_task(scholar.search(["tides"]))
    while not services.arxiv.requests:
        await asyncio.sleep(0.01)
    task.cancel()
    assert await asyncio.wait_for(scholar.search(["tides"]), 10) == Found([TIDES], [])


async def test_a_reply_is_kept_for_a_week(services, scholar, tmp_path):
    services.arxiv.serve(atom(TIDES))
    assert await scholar.search(["tides"]) == await scholar.search(["Tides"]) == Found([TIDES], [])
    assert len(services.arxiv.requests) == 1
    [file] = tmp_path.iterdir()
    os.utime(file, (0, time.time() - 8 * 24 * 3600))
    await scholar.search(["tides"])
    file.write_text("[{")
    assert await scholar.search(["tides"]) == Found([TIDES], [])
    assert len(services.arxiv.requests) == 3


async def test_the_retriever_gets_tool_calls_and_keeps_its_keys(services, tmp_path):
    old = Paper(key="o", title="Strings", abstract="One line.\nAnother.", arxiv="hep-th/9901001")
    services.retriever.serve(summaries(TIDES, old))
    found = await Scholar(tmp_path, None, None, services.retriever.url).search(["Tides?"], 10)
    assert services.retriever.requests[0].body == {
        "tool_calls": [{"name": "search_engine", "arguments": {"query": ["Tides?"]}}],
        "topk": 10,
    }
    assert found.papers[0] == TIDES.model_copy(update={"key": "arxivid2001.00001"})
    assert (found.papers[1].year, found.papers[1].abstract) == (1999, "One line. Another.")


async def test_abstracts_are_found_by_id_doi_and_exact_title(services, scholar):
    waves = Paper(key="x", title="Waves, swell | surf on a sandy shore", abstract="They break.")
    near_miss = Paper(key="x", title="Currents of the southern ocean, revisited", abstract="Wrong.")
    services.arxiv.serve(atom(TIDES), atom())
    services.openalex.serve(works(WINDS), works(waves, near_miss))
    mine = [
        Paper(key="a", title="My name for it", arxiv=TIDES.arxiv),
        Paper(key="b", title="Winds", doi=WINDS.doi),
        Paper(key="c", title=waves.title.upper()),
        Paper(key="d", title="Currents of the southern ocean"),
        Paper(key="e", title="Introduction"),
        Paper(key="f", title="Has one", abstract="Mine.", doi="10.1234/has"),
    ]
    found = await scholar.complete(mine)
    assert [(paper.key, paper.title) for paper in found.papers] == [(paper.key, paper.title) for paper in mine]
    assert [paper.abstract for paper in found.papers] == [
        TIDES.abstract,
        WINDS.abstract,
        "They break.",
        "",
        "",
        "Mine.",
    ]
    assert [request.params["filter"] for request in services.openalex.requests] == [
        "doi:10.1234/Wind",
        'title.search:"waves swell surf on a sandy shore"|"currents of the southern ocean"',
    ]
    assert services.arxiv.requests[1].params["search_query"] == 'ti:"currents of the southern ocean"'


async def test_look_ups_go_in_batches(services, scholar):
    await scholar.complete([Paper(key=str(n), title="T", doi=f"10.1234/{n}") for n in range(120)])
    assert [request.params["filter"].count("10.1234/") for request in services.openalex.requests] == [50, 50, 20]
    assert not services.arxiv.requests


async def test_recorded_searches_are_read(services, scholar, public_data):
    folder = public_data / "api-replies"
    names = ["empty_200", "search_page1", "search_page2", "old_style_id", "error_400"]
    services.arxiv.serve(*(recorded(folder / f"arxiv_{name}.json") for name in names))
    services.openalex.serve(recorded(folder / "openalex_search.json"))
    found = await scholar.search(["one", "two", "three", "four"])
    papers = {paper.arxiv: paper for paper in found.papers}
    assert len(found.papers) == 10 + 10 + 1 + 3
    assert sum(not paper.abstract for paper in found.papers) == 2
    assert (papers["astro-ph/0601001"].surname, papers["astro-ph/0601001"].year) == ("Gould", 2006)
    assert papers["2111.07624"].abstract.startswith("Humans can naturally and effectively find salient regions")
    assert papers["2111.07624"].venue == "Computational Visual Media"
    assert [failure.partition(";")[0] for failure in found.failures] == ["arXiv refused the request (HTTP 400)"]
