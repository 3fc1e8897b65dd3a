"""The Long-CoT tab in Chromium, on scripted models."""

from playwright.sync_api import expect

from tests.ui.driver import click, open_tab


def test_a_run_survives_a_reload_then_stops_and_resumes(page, model):
    model.thinks, model.delay = True, 0.1
    model.reply = lambda request: "<think>" + "hm " * 200 + "</think>\\boxed{12}"
    open_tab(page, "Long-CoT")
    page.get_by_role("button", name="Mia has").click()
    expect(page.locator("#reason-result .live").first).to_contain_text("hm hm")
    page.locator("#reason-result summary").first.click()
    page.wait_for_timeout(600)
    expect(page.locator("#reason-result .live").first).to_be_hidden()

    page.reload()
    open_tab(page, "Long-CoT")
    expect(page.locator("#reason-result .sample")).to_have_count(4)
    click(page, "Stop")
    expect(page.locator("#reason-status")).to_contain_text("Stopped")
    assert model.streams == 0

    model.delay = 0
    page.get_by_role("button", name="History").locator("visible=true").click()
    click(page, "Resume")
    expect(page.locator("#reason-result .winner")).to_have_text("12")
