"""`python app.py` as a user starts it, with every tab driven in Chromium on real weights."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

import examples
from examples.video import EVENTS
from tests.support import TEXT_MODEL, free_port
from tests.ui.driver import click, open_tab, set_slider

pytestmark = pytest.mark.model

SLOW = {"timeout": 550_000}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    flags = ["--port", str(free_port()), "--data-dir", tmp_path_factory.mktemp("data"), "--model", TEXT_MODEL]
    command = [sys.executable, "app.py", "--backend", "transformers", *flags]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True) as app:
        try:
            yield re.search(r"http\S+", app.stdout.readline())[0]
            children = psutil.Process(app.pid).children(recursive=True)
            app.send_signal(signal.SIGTERM)
            app.wait(20)
            assert psutil.wait_procs(children, timeout=10)[1] == []
        finally:
            app.kill()


def finishes(page, kind):
    expect(page.locator(f"#{kind}-status .running")).to_be_visible()
    expect(page.locator(f"#{kind}-status .status")).to_have_count(0, **SLOW)
    return page.locator(f"#{kind}-result")


def test_rag_qa(page):
    page.get_by_role("button", name=examples.QUESTIONS[0]).click()
    result = finishes(page, "ask")
    expect(result.locator(".answer")).to_contain_text("Parsnip")
    result.locator(".cite").first.click()
    expect(page.locator(".drawer")).to_contain_text("handbook.md")


def test_long_cot(page):
    open_tab(page, "Long-CoT")
    page.get_by_role("button", name="Mia has").click()
    result = finishes(page, "reason")
    expect(result.locator(".sample")).to_have_count(4)
    expect(result.locator(".votes progress").first).to_be_visible()


def test_survey(page):
    open_tab(page, "Survey")
    page.get_by_role("button", name="Settings").locator("visible=true").click()
    set_slider(page, "Sections", 1)
    page.get_by_role("button", name=examples.TOPICS[0]).click()
    result = finishes(page, "survey")
    expect(result.locator(".references li").first).to_contain_text("arxiv.org")
    result.locator(".cite").first.click()
    expect(page.locator(".drawer mark").first).to_be_visible()


def test_video_memory(page):
    open_tab(page, "Video memory")
    page.get_by_role("button", name="Shapes and a sign").click()
    result = finishes(page, "video")
    square = result.locator("figure", has_text="blue square")
    square.locator(".moment").click()
    assert page.locator("#player video").evaluate("video => video.currentTime") == EVENTS[1].start
    expect(result.locator("article")).to_contain_text("Summary")


def test_two_tabs_stream_at_once_from_one_model(page):
    open_tab(page, "Long-CoT")
    page.get_by_role("button", name="Settings").locator("visible=true").click()
    set_slider(page, "Samples", 64)
    page.get_by_label("Stop once the vote is settled").uncheck()
    page.get_by_role("button", name="Mia has").click()
    expect(page.locator("#reason-result .live p").first).not_to_be_empty(**SLOW)

    open_tab(page, "RAG QA")
    page.get_by_role("button", name=examples.QUESTIONS[1]).click()
    expect(page.locator("#ask-result .answer p").first).to_be_visible(**SLOW)
    open_tab(page, "Engine")
    row = page.locator("#engine-report tr", has_text=TEXT_MODEL)
    expect(row).to_contain_text(re.compile(r"chat.*reasoning.*ready"))
    expect(row.locator("td").nth(5)).not_to_have_text("0")

    open_tab(page, "Long-CoT")
    click(page, "Stop")
    open_tab(page, "Engine")
    expect(row.locator("td").nth(4)).to_have_text("0", timeout=60_000)
