"""The Survey tab's editors: the outline before writing, and one section afterwards."""

from typing import Any

import gradio as gr

from ..runs import Snapshot
from ..survey.export.layout import editable
from ..survey.params import SurveyParams
from ..survey.result import Survey
from .panel import Panel, Viewer
from .widgets import EVENT

OUTLINE_HELP = (
    "Rename, move or delete lines. To add a paper, give its title or key on a line, after uploading it if it is new. "
    "A new ## heading gets papers by itself."
)


class Editors:
    def __init__(self) -> None:
        with gr.Column(visible=False) as self._outlining:
            self._outline = gr.Textbox(
                label="Outline", info=OUTLINE_HELP, lines=12, max_lines=30, elem_id="survey-outline"
            )
            self._write = gr.Button("Write from this outline", variant="primary")
        with gr.Accordion("Revise a section", open=False, visible=False) as self._revising:
            self._section = gr.Dropdown([], label="Section", filterable=False)
            with gr.Row(equal_height=True):
                self._instruction = gr.Textbox(label="Instruction", placeholder="Make it shorter", scale=4, max_lines=3)
                self._rewrite = gr.Button("Rewrite", min_width=100)
            self._text = gr.Textbox(label="Or edit it yourself, with citations like [2]", lines=6, max_lines=20)
            self._check = gr.Button("Save and check")

    @property
    def widgets(self) -> list[Any]:
        return [self._outlining, self._outline, self._revising, self._section, self._text]

    def update(self, survey: Survey | None, run: Snapshot | None) -> dict[Any, Any]:
        """For a run that has ended, or for none. After a mistake in an edit, the user's text is given back."""
        if survey is None or run is None:
            return {self._outlining: gr.update(visible=False), self._revising: gr.update(visible=False)}
        refused = run.state == "failed"
        outline = run.params["outline"] if refused else survey.outline * run.params["outline_only"]
        updates = {self._outlining: gr.update(visible=bool(outline)), self._outline: outline}
        if survey.references and (run.state == "done" or run.params["revision"]):
            revision = run.params["revision"] or {}
            themes = (n for n, section in enumerate(survey.sections, 1) if section.kind == "body")
            number = min(revision.get("section") or next(themes, 1), len(survey.sections))
            choices = [(section.heading, n) for n, section in enumerate(survey.sections, 1)]
            text = (refused and revision.get("text")) or editable(survey, survey.sections[number - 1])
            updates |= {self._section: gr.update(choices=choices, value=number), self._text: text}
            updates[self._revising] = gr.update(visible=True)
        return updates

    def connect(self, panel: Panel[SurveyParams, Survey], papers: gr.File) -> None:
        def outlined(values: dict[str, Any]) -> dict[str, Any]:
            given = SurveyParams.following(values["after"].shown, outline=values["outline"])
            return given | {"papers": list(dict.fromkeys([*given["papers"], *(values["papers"] or [])]))}

        def revised(values: dict[str, Any]) -> dict[str, Any]:
            return SurveyParams.following(values.pop("after").shown, revision=values)

        panel.also_starts(
            [self._write.click], {"after": panel.viewer, "outline": self._outline, "papers": papers}, outlined
        )
        fields = {"after": panel.viewer, "section": self._section}
        triggers = [self._rewrite.click, self._instruction.submit]
        panel.also_starts(triggers, fields | {"instruction": self._instruction}, revised)
        panel.also_starts([self._check.click], fields | {"text": self._text}, revised)
        self._section.input(_text_of, [panel.viewer, self._section], self._text, **EVENT)


def _text_of(viewer: Viewer, number: int) -> str:
    survey = Survey(**viewer.shown.result) if viewer.shown else Survey()
    return "".join(editable(survey, section) for section in survey.sections[number - 1 : number])
