import asyncio
import gzip
import threading

import pytest

from components.errors import InputError
from components.evidence import web as searching
from components.evidence.blocks import Block
from components.evidence.fetch import MAX_BYTES
from components.evidence.web import SearchFailed, WebPage, search_web
from tests.evidence.fake_web import HOST
from tests.evidence.fake_web import web as web

PROVIDERS = ["duckduckgo"]
PLAIN = {"Content-Type": "text/plain"}
FACT = "The café by the harbour floods twice a month, when the sun and the moon pull the sea in the same direction."


def article(head=""):
    return f"<html><head>{head}</head><body><script>track()</script><article><p>{FACT}</p></article></body></html>"


async def test_a_result_becomes_the_text_of_its_page(web):
    url = web.page("/tides", article())
    web.result(url, title="Tides")
    [page] = await search_web("spring tides", PROVIDERS)
    assert web.queries == ["spring tides"]
    assert (page.url, page.title) == (url, "Tides")
    assert [block.text for block in page.blocks] == [FACT]


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("TEXT/HTML; charset=windows-1252", article().encode("cp1252")),
        ("text/html", article('<meta charset="windows-1252">').encode("cp1252")),
        ("text/html", article().encode()),
        ("text/plain", FACT.encode("utf-8-sig")),
        ("text/plain; charset=iso-8859-1", FACT.encode("latin-1")),
    ],
    ids=["header", "meta", "undeclared", "text", "text-header"],
)
async def test_html_and_plain_text_are_read_in_their_charset(web, content_type, body):
    web.result(web.page("/", body, headers={"Content-Type": content_type}))
    [page] = await search_web("tides", PROVIDERS)
    assert [block.text for block in page.blocks] == [FACT]


async def test_each_failing_page_falls_back_to_its_snippet(web):
    failing = [
        web.page("/gone", status=404),
        web.page("/blank", "<html><body></body></html>"),
        web.page("/empty"),
        web.page("/paper", "%PDF", headers={"Content-Type": "application/pdf"}),
        web.page("/charset", article(), headers={"Content-Type": "text/html; charset=nonsense"}),
        web.page("/binary", bytes(range(256)), headers=PLAIN),
        web.page(
            "/packed", gzip.compress(f"{article()}{' ' * MAX_BYTES}".encode()), headers={"Content-Type": "text/html"}
        ),
        f"http://127.0.0.1:{web.server_port}/good",
        "http://[oops/",
    ]
    for url in [*failing, web.page("/good", article())]:
        web.result(url, "Title", "Snippet")
    *fallen, good = await search_web("tides", PROVIDERS, results=10)
    assert fallen == [WebPage(url, "Title", [Block("Snippet")]) for url in failing]
    assert [block.text for block in good.blocks] == [FACT]


async def test_a_slow_extraction_falls_back_to_its_snippet(web, monkeypatch):
    monkeypatch.setattr(searching, "PAGE_SECONDS", 0.2)
    monkeypatch.setattr(searching, "html_text", lambda _: web.closing.wait(1))
    web.result(web.page("/", article()))
    [page] = await search_web("tides", PROVIDERS)
    assert page.blocks == [Block("A snippet.")]


async def test_only_distinct_web_urls_count_towards_the_results(web):
    first, second, third = (web.page(f"/{name}", name, headers=PLAIN) for name in "abc")
    for url in ["javascript:void(0)", first, f"{first}#part", f"ftp://{HOST}/", second, third]:
        web.result(url)
    assert [page.url for page in await search_web("tides", PROVIDERS, results=3)] == [first, second, third]
    assert [page.url for page in await search_web("tides", PROVIDERS, results=1)] == [first]


async def test_spaces_and_plus_signs_in_a_url_both_survive(web):
    urls = [web.page(path, "Text", headers=PLAIN) for path in ("/spring%20tides", "/c++")]
    for url in urls:
        web.result(url)
    pages = await search_web("tides", PROVIDERS)
    assert [(page.url, page.blocks) for page in pages] == [(url, [Block("Text")]) for url in urls]


async def test_pages_are_fetched_together(web):
    all_asked = threading.Barrier(3, timeout=5)

    def body():
        all_asked.wait()
        yield "Text"

    for name in "abc":
        web.result(web.page(f"/{name}", body, headers=PLAIN))
    assert [page.blocks for page in await search_web("tides", PROVIDERS)] == [[Block("Text")]] * 3


async def test_the_loop_runs_while_the_provider_is_asked(web):
    loop = asyncio.get_running_loop()
    web.before_search = lambda: asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop).result(timeout=2)
    web.result(web.page("/", "Text", headers=PLAIN))
    assert await search_web("tides", PROVIDERS)


@pytest.mark.parametrize("providers", [[], ["auto"], ["duckduckgo", "duckduckog"]])
async def test_no_query_is_sent_unless_every_provider_is_known(web, providers):
    with pytest.raises(InputError, match="choose from duckduckgo"):
        await search_web("tides", providers)
    assert web.queries == []


@pytest.mark.parametrize("status", [200, 202, 429, 500])
async def test_an_empty_or_refused_search_says_so(web, status):
    web.search_status = status
    with pytest.raises(SearchFailed, match="found nothing"):
        await search_web("tides", PROVIDERS)


async def test_results_without_any_text_are_a_failed_search(web):
    web.result(web.page("/gone", status=404), snippet="")
    with pytest.raises(SearchFailed, match="no readable page"):
        await search_web("tides", PROVIDERS)


async def test_a_silent_provider_times_out(web, monkeypatch):
    monkeypatch.setattr(searching, "SEARCH_SECONDS", 1)
    web.before_search = web.closing.wait
    with pytest.raises(SearchFailed):
        await search_web("tides", PROVIDERS)
