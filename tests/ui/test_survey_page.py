"""The Survey tab in Chromium, on scripted models."""

import re

from playwright.sync_api import expect

from tests.survey.birds import faithful, fluent, write_papers
from tests.ui.driver import click, open_tab


def test_a_survey_is_outlined_written_revised_exported_and_asked_about(page, model, tmp_path):
    model.reply = faithful
    # A slow browser lets updates queue up, and none may be lost.
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 2})
    open_tab(page, "Survey")
    page.get_by_label("Topic", exact=True).fill("birds")
    page.locator("#survey-papers input[type=file]").set_input_files(write_papers(tmp_path / "papers.json"))
    expect(page.locator("#survey-papers")).to_contain_text("papers.json")
    page.get_by_label("Let me edit the outline first").check()
    click(page, "Write the survey")

    outline, result = page.locator("#survey-outline textarea"), page.locator("#survey-result")
    expect(outline).to_be_visible()
    edited = outline.input_value().replace("## Owl hearing", "## Night <b>hunters</b>")
    outline.fill(edited + "- No such paper")
    click(page, "Write from this outline")
    expect(page.locator("#survey-status")).to_contain_text("no paper with an abstract matches “No such paper”")
    expect(outline).to_have_value(edited + "- No such paper")

    outline.fill(edited)
    model.go.on = False
    click(page, "Write from this outline")
    expect(page.locator("#survey-status .running")).to_be_visible()
    page.reload()
    open_tab(page, "Survey")
    model.go.on = True
    expect(result.get_by_role("heading", name="Conclusion")).to_be_visible()
    expect(result.locator("aside")).to_contain_text("Written from 4 abstract(s)")
    result.locator("p", has_text="facial discs").locator(".cite").first.click()
    expect(page.locator(".drawer mark").first).to_be_visible()
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Revise a section").click()
    page.get_by_label("Section", exact=True).click()
    page.get_by_role("option", name="Night <b>hunters</b>").click()
    text = page.get_by_label("Or edit it yourself")
    expect(text).to_have_value(re.compile("facial discs"))
    text.fill(text.input_value() + " Zebras dance tango.")
    click(page, "Save and check")
    expect(result.locator("p", has_text="Zebras").locator(".flag")).to_have_text("not confirmed")
    model.reply = fluent
    page.get_by_label("Instruction", exact=True).fill("Be brief.")
    click(page, "Rewrite")
    expect(result.locator("article")).to_contain_text("Indeed")

    with page.expect_download() as download:
        click(page, "Download PDF")
    assert download.value.path().read_bytes().startswith(b"%PDF")
    click(page, "Ask about these papers")
    expect(page.get_by_role("checkbox", name="Papers of “Birds: a survey”")).to_be_checked()
    expect(page.get_by_label("Question", exact=True)).to_be_visible()
