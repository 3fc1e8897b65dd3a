"""The page in Chromium, on scripted models, so that every state can be held still."""

import json

import pytest
from playwright.sync_api import expect

import examples
from components.errors import ModelError
from tests.evidence.pdfs import lines, write_pdf
from tests.ui.driver import click, open_tab


def ask(page, question):
    page.get_by_label("Question", exact=True).fill(question)
    click(page, "Ask")


def test_documents_are_added_cited_followed_up_exported_and_removed(page, model, tmp_path):
    pdf = write_pdf(tmp_path / "log.pdf", lines("Gulls nest here."), lines("The lamp burns colza oil."))
    (broken := tmp_path / "broken.pdf").write_bytes(b"%PDF-1.4 nothing")
    page.locator("#uploads input[type=file]").set_input_files([pdf, broken])
    expect(page.locator("#add-status .failed")).to_contain_text("broken.pdf")
    expect(page.get_by_role("checkbox", name=pdf.name)).to_be_checked()
    expect(page.locator("#add-status .running")).to_have_count(0)
    expect(page.locator("#add-status")).not_to_have_css("position", "absolute")

    model.reply = lambda request: "The lamp burns colza oil. The lamp does not burn."
    ask(page, "What oil does the lamp burn?")
    expect(page.locator("#ask-result .flag")).to_have_text("not confirmed")
    page.get_by_role("button", name="Source 1: supported").click()
    expect(page.locator(".drawer mark")).to_contain_text("The lamp burns colza oil.")
    expect(page.locator(".drawer img")).to_have_attribute("alt", f"{pdf.name}, page 2")
    page.keyboard.press("Escape")
    expect(page.locator(".drawer")).to_have_count(0)

    ask(page, "Thanks!")
    expect(page.locator("#ask-result .turn h3")).to_have_text(["Thanks!", "What oil does the lamp burn?"])
    with page.expect_download() as download:
        click(page, "Download the conversation")
    assert "colza oil [1]" in download.value.path().read_text()
    click(page, "New conversation")
    expect(page.locator("#ask-result .empty")).to_be_visible()

    page.reload()
    expect(page.get_by_role("checkbox", name=pdf.name)).to_be_checked()
    page.get_by_role("button", name="Paste text").click()
    page.once("dialog", lambda dialog: dialog.dismiss())
    click(page, "Remove ticked")
    expect(page.locator("#add-status")).to_be_empty()
    expect(page.get_by_role("checkbox", name=pdf.name)).to_be_checked()
    page.once("dialog", lambda dialog: dialog.accept())
    click(page, "Remove ticked")
    expect(page.get_by_role("checkbox", name=pdf.name)).to_have_count(0)


def test_a_double_click_starts_one_run(page, model):
    model.delay = 0.5
    page.get_by_label("Question", exact=True).fill("Hi")
    page.get_by_role("button", name="Ask", exact=True).dblclick()
    expect(page.get_by_role("button", name="Download the conversation")).to_be_visible()
    assert len(model.requests) == 1


def test_mistakes_get_a_sentence_and_the_page_goes_on(page, planner):
    click(page, "Ask")
    expect(page.locator("#ask-status")).to_contain_text("The question is empty; type a question")
    for tab, button, message in [
        ("Survey", "Write the survey", "The topic is empty"),
        ("Long-CoT", "Solve", "The problem is empty"),
        ("Video memory", "Watch", "There is no video"),
    ]:
        open_tab(page, tab)
        click(page, button)
        expect(page.get_by_role("alert").locator("visible=true")).to_contain_text(message)

    planner.failures["scripted"] = ModelError("It does not fit; choose a smaller one.")
    open_tab(page, "RAG QA")
    ask(page, "Hi")
    expect(page.locator("#ask-status")).to_contain_text("It does not fit; choose a smaller one.")
    open_tab(page, "Engine")
    row = page.locator("#engine-report tr", has_text="scripted")
    expect(row).to_contain_text("failed It does not fit")
    page.get_by_label("Another model").fill("nobody/nothing")
    click(page, "Load")
    expect(page.locator("#engine-status")).to_contain_text("does not offer nobody/nothing")

    planner.failures.clear()
    page.get_by_label("Another model").fill("")
    click(page, "Load")
    expect(row).to_contain_text("ready")
    click(page, "Unload")
    expect(row).to_contain_text("not loaded")


def test_a_first_request_says_what_is_downloaded_and_a_models_text_stays_text(page, planner, model):
    class Download:
        total, received = 700_000_000, 70_000_000
        fetch = planner.loading.wait

    planner.downloads["scripted"], planner.loading.on = Download(), False
    model.reply = lambda request: "${6*7} {{value}} <img src=http://a.test/x> ![x](http://a.test/y)"
    ask(page, "Hi")
    expect(page.locator("#ask-status")).to_contain_text("Downloading: scripted 70.0 MB of 700.0 MB")
    planner.loading.on = True
    expect(page.locator("#ask-result .answer")).to_contain_text("${6*7} {{value}} <img src=http://a.test/x>")


def test_a_file_of_questions_is_answered_and_scored(page, model, tmp_path):
    model.reply = lambda request: " Parsnip"
    (rows := tmp_path / "rows.csv").write_text("question,answer\nCat?,Parsnip\nCook?,Benedek\n")
    page.get_by_role("button", name="Answer a file").click()
    page.locator("#rows input[type=file]").set_input_files(rows)
    expect(page.locator("#rows")).to_contain_text("rows")
    click(page, "Answer all")
    expect(page.locator("#ask-batch-result")).to_contain_text("50.0%")
    with page.expect_download() as download:
        click(page, "Download the answers")
    assert [row["generated_answer"] for row in json.loads(download.value.path().read_text())] == ["Parsnip"] * 2


def test_each_document_can_be_asked_and_saved_as_csv(page):
    page.get_by_role("button", name=examples.QUESTIONS[0]).click()
    expect(page.get_by_role("button", name="Download the conversation")).to_be_visible()
    page.get_by_label("Mode").click()
    page.get_by_role("option", name="Ask each document").click()
    click(page, "Ask")
    with page.expect_download() as download:
        click(page, "Download CSV")
    assert len(download.value.path().read_text().splitlines()) == 4


@pytest.mark.parametrize(("name", "lines"), [("tiny-360M", 1), ("large-30B", 0)])
def test_a_very_small_model_gets_one_quiet_line(page, model, name, lines):
    model.name = name
    ask(page, "Hi")
    expect(page.get_by_role("button", name="Download the conversation")).to_be_visible()
    expect(page.get_by_text("A larger one will write better")).to_have_count(lines)


def test_an_answer_and_its_evidence_are_reached_by_keyboard(page, model):
    def press(target):
        for _ in range(60):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab never reaches {target}")

    model.reply = lambda request: "The cat is called Parsnip."
    press(page.get_by_role("button", name=examples.QUESTIONS[0]))
    expect(page.get_by_role("button", name="Download the conversation")).to_be_visible()
    press(page.locator("#ask-result .cite").first)
    expect(page.locator(".drawer .close")).to_be_focused()
    page.keyboard.press("Escape")
    press(page.get_by_role("tab", name="Long-CoT"))
    expect(page.get_by_label("Problem", exact=True)).to_be_visible()
