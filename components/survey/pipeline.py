"""Search, outline, write the sections side by side, frame them. Or hand the work to an agent, or revise a section."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from ..errors import InputError, ModelError
from ..evidence.papers import Paper
from ..runs import Job, Run, gather
from .acronyms import spell_out
from .agent.loop import write_by_agent
from .body import Body
from .corpus import Corpus
from .desk import Desk
from .draft import Draft, Part
from .frame import Frame, around
from .full_text import as_work
from .models import Content, LeftOut, Work
from .outline import Outline, plan
from .params import Revision, Size, SurveyParams
from .related_work import place_own_work
from .result import Survey
from .revising import revise
from .selection import BEYOND_LENGTH, Selection, follow_outline, queries, select
from .translation import translate_survey

NOTHING_HELD = "Nothing that was written about it passed the check"


async def survey(run: Run, params: SurveyParams, result: Survey) -> None:
    result.run = run.id
    if params.revision:
        await _revise(run, params, params.revision, result)
        return
    desk = Desk(run, params, Draft(result))
    body = Body(desk)
    if params.mode == "agent":
        await write_by_agent(body, result)
    else:
        await _outline(desk, result)
        if params.outline_only:
            result.next = "Edit the outline, then write from it"
            return
        themes = [part for part in desk.draft.parts if part.places]
        # One phase after the other, so that the model's steps are shared by many requests.
        with result.phase(run, "notes", "Taking notes on the papers, and checking them", "Write the sections"):
            await gather(map(body.read, themes))
        result.done = f"Took notes on {len(result.papers)} papers"
        with result.phase(run, "sections", "Writing the sections", "Write the introduction and the end"):
            await gather(map(body.write, themes))
    await _finish(body, result)


async def _outline(desk: Desk, result: Survey) -> None:
    run, params = desk.run, desk.params
    size = params.size(run.profile.survey_length)
    with result.phase(run, "search", "Searching for papers", "Draft the outline"):
        selection = await run.step("papers", Selection, partial(_search, desk, result, size))
    result.keywords, result.done = selection.keywords, f"Found {len(selection.papers)} papers on the topic"
    with result.phase(run, "outline", "Drafting the outline", "Take notes on the papers"):
        outline = selection.outline or await run.step(
            "outline", Outline, partial(plan, run.engine, params, selection.papers, size)
        )
        desk.draft.add(await run.step("works", list[Work], lambda: gather(map(partial(as_work, run), outline.papers))))
    if not selection.outline and (count := sum(theme.level == 1 for theme in outline.themes)) < size.sections:
        run.notify(f"Only {len(selection.papers)} papers are on the topic, enough for {count} section(s).")
    result.left_out, result.left_out_counts = selection.left_out, dict(selection.counts)
    _leave_out(result, [paper for paper in selection.papers if paper not in outline.papers], BEYOND_LENGTH)
    result.title, result.outline, result.fragment = outline.title, str(outline), bool(params.related_work)
    result.done = f"Drafted an outline of {len(outline.papers)} papers"
    places = desk.draft.by_key
    themes = [
        Part(theme.heading, level=2 if result.fragment else theme.level, places=[places[p.key] for p in theme.papers])
        for theme in outline.themes
    ]
    own = [Part("Related work", "introduction"), *themes, Part("This work", "conclusion", 2)]
    desk.draft.parts = own if result.fragment else around(themes)
    desk.draft.publish()


async def _search(desk: Desk, result: Survey, size: Size) -> Selection:
    run, params = desk.run, desk.params
    corpus = await Corpus.open(run, params)
    result.keywords = await queries(corpus, size)
    if not params.outline:
        return await select(corpus, result.keywords, size)
    earlier = Content(**(await run.thread(params.after))[-1].result).papers if params.after else []
    return await follow_outline(corpus, result.keywords, earlier, size)


async def _finish(body: Body, result: Survey) -> None:
    desk, frame = body.desk, Frame(body)
    if not frame.reviewed:
        raise ModelError("The model wrote nothing that the papers bear out; try another model.")
    for theme in frame.themes:
        if theme.places and not theme.cited[1:]:
            desk.run.notify(f"“{theme.heading}” rests on one paper, as nothing on its others passed the check.")
    result.done = f"Wrote and checked {len(frame.themes)} section(s)"
    if result.fragment:
        with result.phase(desk.run, "frame", "Placing your work among the others"):
            desk.draft.parts[0].paragraphs = frame.strands()
            desk.draft.parts[-1].paragraphs = [await place_own_work(body, frame.reviewed)]
    else:
        with result.phase(desk.run, "frame", "Writing the introduction, the open problems and the conclusion"):
            await frame.write()
    desk.draft.prune()
    spell_out(desk.draft)
    if desk.params.translated:
        with result.phase(desk.run, "translation", f"Translating into {desk.params.language}"):
            await translate_survey(desk)
    desk.draft.publish()
    cited = {reference.key for reference in result.references}
    _leave_out(result, [paper for paper in result.papers if paper.key not in cited], NOTHING_HELD)
    result.done = "Finished the survey"


async def _revise(run: Run, params: SurveyParams, revision: Revision, result: Survey) -> None:
    async def earlier() -> Survey:
        return Survey(**(await run.thread(params.after))[-1].result)

    before = await run.step("before", Survey, earlier)
    if not before.references or any(section.state != "done" for section in before.sections):
        raise InputError("That survey is not finished; let it finish, or resume it, before you revise it.")
    for name, value in before.model_copy(update={"run": run.id, "seconds": {}, "done": ""}):
        setattr(result, name, value)
    desk = Desk(run, params, Draft.of(result))
    with result.phase(run, "revision", f"Revising section {revision.section}"):
        await revise(desk, revision)
    desk.draft.publish()
    dropped = {reference.key for reference in before.references} - {reference.key for reference in result.references}
    _leave_out(result, [paper for paper in result.papers if paper.key in dropped], "A revision took out its citations")
    result.done = f"Revised section {revision.section}"


def _leave_out(result: Survey, papers: Sequence[Paper], reason: str) -> None:
    result.left_out = [*(LeftOut(key=p.key, title=p.title, reason=reason) for p in papers), *result.left_out]
    result.left_out_counts = dict(Counter({reason: len(papers)}) + Counter(result.left_out_counts))


SURVEY = Job("survey", SurveyParams, Survey, survey)
