"""Select the papers, plan the outline, write the sections side by side, conclude."""

from functools import partial

from ..errors import ModelError
from ..evidence.papers import Paper
from ..runs import Job, Run, gather
from .draft import Draft, Part
from .models import Survey, SurveyParams
from .outline import Theme, plan
from .selection import select
from .writing import Writer, introduction

CONCLUDED_FROM = 1  # Findings of each section. Given more, a small model lists them.


async def survey(run: Run, params: SurveyParams, result: Survey) -> None:
    papers = await run.step("papers", list[Paper], partial(select, run, params))
    result.title = f"{params.topic[0].upper()}{params.topic[1:]}: a survey"
    themes = await run.step("outline", list[Theme], partial(plan, run, params.topic, papers, params.sections))
    if len(themes) < params.sections:
        run.notify(f"Only {len(papers)} paper(s) are on the topic, enough for {len(themes)} section(s).")

    draft = Draft(result, papers)
    body, closing = [Part(theme.heading) for theme in themes], Part("Conclusion")
    draft.parts = [Part("Introduction", [introduction(params.topic, draft, themes)]), *body, closing]
    draft.publish()

    writer = Writer(run, draft, params.topic)
    run.progress = f"Writing and checking {len(themes)} sections on {len(papers)} papers"
    findings = await gather(writer.section(theme, part) for theme, part in zip(themes, body, strict=True))
    run.progress = "Writing the conclusion"
    await writer.conclusion([finding for section in findings for finding in section[:CONCLUDED_FROM]], closing)
    draft.parts = [part for part in draft.parts if any(s.text for paragraph in part.paragraphs for s in paragraph)]
    draft.publish()
    if not result.references:
        raise ModelError("The model wrote nothing that the papers bear out; try another model.")


SURVEY = Job("survey", SurveyParams, Survey, survey)
