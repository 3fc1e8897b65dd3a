"""The Long-CoT tab in Chromium, on scripted models."""

import itertools

from playwright.sync_api import expect

from tests.reasoning.traces import read_rows, trace
from tests.ui.driver import click, open_tab, set_slider


def test_a_run_survives_a_reload_then_stops_and_resumes(page, model):
    model.thinks, model.delay = True, 0.1
    model.reply = lambda request: "<think>" + "hm " * 200 + "</think>\\boxed{12}"
    open_tab(page, "Long-CoT")
    page.get_by_role("button", name="Mia has").click()
    expect(page.locator("#reason-result .live").first).to_contain_text("hm hm")
    page.locator("#reason-result summary").first.click()
    page.wait_for_timeout(600)
    expect(page.locator("#reason-result .live").first).to_be_hidden()
    model.go.on = False

    page.reload()
    open_tab(page, "Long-CoT")
    expect(page.locator("#reason-result .sample")).to_have_count(4)
    click(page, "Stop")
    expect(page.locator("#reason-status")).to_contain_text("Stopped")
    assert model.streams == 0

    model.delay, model.go.on = 0, True
    page.get_by_role("button", name="History").locator("visible=true").click()
    click(page, "Resume")
    expect(page.locator("#reason-result .winner")).to_have_text("12")


def test_samples_show_their_state_and_early_stopping_what_it_saved(page, model):
    replies = itertools.chain(["no tags"], itertools.repeat(trace(r"\frac{1}{2}")))
    model.thinks, model.reply = True, lambda request: next(replies)
    open_tab(page, "Long-CoT")
    page.get_by_role("button", name="Settings").locator("visible=true").click()
    set_slider(page, "Samples", 16)
    page.get_by_role("button", name="Mia has").click()
    result = page.locator("#reason-result")
    expect(result).to_contain_text("Stopped early after 4 of 16 samples")
    expect(result.locator(".badge")).to_have_text(["retried", "valid", "valid", "valid", "stopped early"])
    expect(result.locator(".winner mfrac")).to_be_visible()


def test_a_problem_set_is_scored_and_its_table_opens_the_traces(page, model, tmp_path):
    model.thinks, model.reply = True, lambda request: trace("<b>2</b>")
    (problems := tmp_path / "set.csv").write_text("Problem,Answer\n<img src=x> Two?,<b>2</b>\nThree?,3\n")
    open_tab(page, "Long-CoT")
    page.get_by_role("button", name="Run a problem set").click()
    click(page, "Solve all")
    expect(page.locator("#reason-batch-status")).to_contain_text("There is no file of problems")
    page.locator("#problems input[type=file]").set_input_files(problems)
    expect(page.locator("#problems")).to_contain_text("set")
    click(page, "Solve all")
    result = page.locator("#reason-batch-result")
    expect(result.locator(".tiles .card", has_text="maj@8")).to_contain_text("50.0%")
    expect(result.locator("svg circle")).to_have_count(8)
    expect(result.locator("img, td b")).to_have_count(0)
    with page.expect_download() as download:
        page.get_by_text("Correct traces, for fine-tuning").click()
    assert len(read_rows(download.value.path())) == 8

    drawer = page.locator(".drawer.traces")
    page.get_by_role("button", name="Traces of problem 1").click()
    expect(drawer.locator(".sample .right")).to_have_count(8)
    expect(drawer).to_contain_text("<img src=x> Two?")
    page.get_by_role("button", name="Close").click()
    page.get_by_label("Open a problem's traces").fill("2")
    page.keyboard.press("Enter")
    expect(drawer.locator(".sample .wrong")).to_have_count(8)
