import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from components.ui import video_views
from components.video.pipeline import VIDEO
from tests.support import require
from tests.ui.driver import click, open_tab
from tests.video import watcher
from tests.video.clips import each_for_a_second, plain, scenes, write_clip

WALLS = [("red", 3), ("blue", 3), ("green", 3)]


@pytest.fixture
def planner():
    return watcher.planner()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Its camera shows a blue wall and a red one in turn."""
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    require(chromium, "Chromium")
    pictures = each_for_a_second([plain(colour, (320, 240)) for colour in ["blue"] * 3 + ["red"] * 3])
    film = write_clip(tmp_path_factory.mktemp("camera") / "camera.y4m", pictures, "wrapped_avframe")
    fake = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=[*fake, f"--use-file-for-fake-video-capture={film}"]
        )


def reopen(page, title):
    page.reload()
    open_tab(page, "Video memory")
    page.locator("#video-tab").get_by_role("button", name="History").click()
    page.locator("#video-tab").get_by_label("Earlier runs").click()
    page.get_by_role("option", name=title).click()


def send(page, question):
    page.get_by_placeholder("Ask about this video").fill(question)
    click(page, "Send")
    return page.locator("#video-ask-result .turn").first


def test_a_video_is_watched_asked_about_and_reopened(page, model, tmp_path):
    open_tab(page, "Video memory")
    page.locator("#video-file input[type=file]").set_input_files(scenes(tmp_path / "walls.mp4", *WALLS))
    expect(page.locator("#video-file .download")).to_be_visible()
    page.get_by_label("Watch for").fill("a blue wall\n<img src=x onerror=alert(1)>")
    model.go.on = False
    click(page, "Watch")
    result, player = page.locator("#video-result"), page.locator("#player video")
    expect(result.locator(".chunk")).to_contain_text("Working chunk")
    model.go.on = True
    expect(result.locator(".alerts")).to_contain_text(["a blue wall: 1 episode", "<img src=x onerror=alert(1)>: not"])
    expect(result.locator("article")).to_contain_text("Walls in red, blue, green.")
    expect(result.locator("figure img").first).to_have_js_property("naturalWidth", 96)

    expect(player).to_have_js_property("duration", 9)
    result.locator("figure", has_text="blue").locator(".moment").click()
    expect(player).to_have_js_property("currentTime", 3)
    send(page, "When is the wall green?").locator(".moment").click()
    expect(player).to_have_js_property("currentTime", 6)
    expect(page.get_by_placeholder("Ask about this video")).to_be_empty()

    requests = len(model.requests)
    reopen(page, "walls.mp4")
    expect(page.locator("#video-ask-result")).to_contain_text("At 0:06: A green wall.")
    expect(player).to_have_js_property("duration", 9)
    with page.expect_download() as download:
        click(page, "Download Markdown")
    assert "**When is the wall green?**" in download.value.path().read_text()
    assert len(model.requests) == requests


def test_a_long_timeline_comes_in_pages_and_an_unplayable_file_as_key_frames(page, perform, tmp_path, monkeypatch):
    monkeypatch.setattr(video_views, "PAGE", 2)
    perform(VIDEO, file=scenes(tmp_path / "walls.avi", *WALLS, codec="mjpeg"))
    reopen(page, "walls.avi")
    expect(page.locator("#video-result figure")).to_have_count(2)
    click(page, "Go on from 0:06")
    expect(page.locator("#player img")).to_be_visible()
    page.locator(".drawer figure", has_text="green").locator(".moment").click()
    expect(page.locator("#player img")).to_have_attribute("src", re.compile("/6000$"))
    click(page, "Close")
    expect(page.locator(".drawer")).to_have_count(0)


def test_the_camera_alerts_drops_frames_when_slow_and_is_summed_up(page, model):
    open_tab(page, "Video memory")
    page.get_by_label("Watch for").fill("a red wall")
    model.go.on = False
    click(page, "Watch the camera")
    expect(page.locator("#video-status")).to_contain_text("dropped to keep up")
    model.go.on = True
    expect(page.locator("#video-result .alerts img").first).to_be_visible()
    expect(send(page, "Tell me when a blue wall appears")).to_contain_text("From now on")
    expect(page.locator("#video-result .raised")).to_have_count(2)

    click(page, "Close the camera and sum up")
    expect(page.locator("#video-result article")).to_contain_text(re.compile("red, blue|blue, red"))
    expect(page.locator("#video-status")).to_contain_text("because the model was slower than the camera")
    expect(page.locator("#player video")).to_have_js_property("srcObject", None)

    click(page, "Watch the camera")
    expect(page.locator("#video-status")).to_contain_text("Watching the camera")
    expect(page.locator("#video-ask-result .turn")).to_have_count(0)
    page.locator("#video-tab .inputs").get_by_role("button", name="Stop").click()
    expect(page.get_by_role("button", name="Watch the camera")).to_be_visible()
