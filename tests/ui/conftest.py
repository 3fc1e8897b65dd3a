import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from components.ui.app import launch
from tests.support import free_port, require

expect.set_options(timeout=20_000)


@pytest.fixture
def url(runtime, tmp_path, monkeypatch):
    """The page, served from this process on scripted models."""
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "uploads"))
    with launch(runtime, "127.0.0.1", free_port()) as (url,):
        yield url


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    require(chromium, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, url):
    """Fails the test if a script on the page fails, or if the page asks another origin for anything."""
    page, faults = browser.new_page(viewport={"width": 1440, "height": 1000}), []
    page.on("pageerror", faults.append)
    page.on("request", lambda r: r.url.startswith((url, "data:", "blob:")) or faults.append(r.url))
    page.goto(url)
    page.get_by_role("button", name="Ask", exact=True).wait_for()
    yield page
    page.close()
    assert faults == []
