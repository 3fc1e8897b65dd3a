"""Questions, answered from the memory or from a second look. Every time comes from a note, none from a model."""

import re
from collections.abc import Sequence
from functools import partial

from ..engine import Priority
from ..engine.catalog import is_small
from ..evidence import keywords
from ..evidence.prose import write
from ..runs import Run, gather
from . import prompts, recall
from .archive import Archive
from .live import INBOXES
from .models import Alert, Answer, Note, clock
from .question_prompt import memory_prefix, question_request
from .sight import Sight
from .watch import Watch, tally
from .wording import MOMENT, Query, Stretch, Subject, read_condition, read_question

LISTED = 12  # Times in an answer.
GROUNDED = 0.7  # The share of a small model's words that must be in the notes.
QUOTED = 300  # Characters.
_TIMES = re.compile(
    r"(?:\b(?:[Aa]t|[Aa]round|[Ff]rom|[Bb]etween) )?[\[(]?(\d+(?::\d\d)+)(?: ?(?:-|–|to|and) ?\d+(?::\d\d)+)?[\])]?"
)


class Questioner:
    """Asks one memory, which is not `complete` while its run goes on."""

    def __init__(self, run: Run, archive: Archive, with_history: bool, complete: bool) -> None:
        self._run, self._archive, self._with_history, self._complete = run, archive, with_history, complete
        self._sight = Sight(run, archive.folder.name, Priority.INTERACTIVE)
        self._inbox = INBOXES.get(archive.folder.name)

    async def answer_all(self, questions: Sequence[str], answers: list[Answer]) -> None:
        """In turn, since a question may refer to the one before."""
        for place, question in enumerate(questions):
            self._run.report("Answering")
            answers.append(reply := Answer(question=question))
            answers[-1] = await self._run.step(f"answer {place}", Answer, partial(self._answer, reply))
            await self._archive.add_answer(self._run.id, place, answers[-1])

    async def episodes(self, condition: str) -> list[Alert]:
        """Of a condition that was watched for throughout, or else from going through all that was kept."""
        known, throughout = await self._alerts(read_condition(condition))
        if throughout:
            return known
        sight = Sight(self._run, self._archive.folder.name)
        frames, speech = await self._archive.notes("frame"), await self._archive.notes("speech")
        watch, batch = Watch(self._run, sight, condition, bool(frames)), self._run.profile.slots // 2
        found = {alert.start: alert for alert in await watch.check(speech)}
        for done in range(0, len(frames), batch):
            self._run.report(f"Looking for “{condition}”: {done} of {len(frames)} key frames")
            found |= {alert.start: alert for alert in await watch.check(frames[done : done + batch])}
        if self._complete and not watch.missed_frames:  # Otherwise a later count may know better.
            await self._archive.save(alerts=list(found.values()), watched=[condition])
        return list(found.values())

    async def _answer(self, reply: Answer) -> Answer:
        query = read_question(reply.question)
        if query.kind == "watch" and self._inbox:
            self._inbox.watch_for(query.condition)
            reply.answer = f"From now on there is an alert for “{query.condition}”."
        elif query.kind in ("watch", "count"):
            await self._count(reply, query)
        elif query.kind == "when":
            await self._when(reply, query)
        elif query.kind == "length":
            reply.times = [await recall.length(self._archive)]
            reply.answer = f"It {'ends at' if self._complete else 'has been watched up to'} {clock(reply.times[0])}."
        else:
            await self._open(reply, query)
        reply.answer = reply.answer or "That was not seen or heard in the video."
        return reply

    async def _count(self, reply: Answer, query: Query) -> None:
        """If there is nothing to count, the answer may have been said, as to "How often does the ferry run?"."""
        if episodes := await self.episodes(query.condition):
            if alerts := await self._asked_about(query, episodes):
                reply.answer, reply.times = tally(alerts, LISTED), [alert.start for alert in alerts]
        elif not read_condition(query.condition).spoken and (said := await self._said(reply.question, query)):
            reply.answer, reply.times = _cited(await recall.in_full(self._archive, said[0])), [said[0].start]

    async def _when(self, reply: Answer, query: Query) -> None:
        notes = await self._occasions(reply.question, query, read_condition(query.condition))
        notes = await self._asked_about(query, notes)
        firsts = [note for note, last in zip(notes, [None, *notes], strict=False) if not last or note.start > last.end]
        if firsts := firsts[::-1] if re.search(r"(?i)\blast\b", query.condition) else firsts:
            reply.times = [note.start for note in firsts[:LISTED]]
            also = f" Also at {', '.join(map(clock, reply.times[1:]))}." * (len(firsts) > 1)
            reply.answer = _cited(await recall.in_full(self._archive, firsts[0])) + also

    async def _occasions(self, question: str, query: Query, subject: Subject) -> list[Note]:
        """In order, from the surest source that has any: alerts, the notes' words, their meaning, the frames."""
        alerts, throughout = await self._alerts(subject)
        named = await recall.naming(self._archive, subject)
        if alerts:
            earlier = [] if throughout else [note for note in named if note.start < alerts[0].start]
            return earlier + [note for alert in alerts for note in await recall.at(self._archive, alert.start)]
        if named and (subject.spoken or all(note.kind == "frame" for note in named)):
            return named
        # "When does the ferry arrive?" may be after something that is said, and not after each mention of a ferry.
        if found := await self._said(question, query) or named:
            return found
        return [] if subject.spoken else sorted(await self._look_again(subject), key=lambda note: note.start)

    async def _said(self, question: str, query: Query) -> list[Note]:
        """The best note, if it is speech."""
        best = (await recall.relevant(self._run, self._archive, question, query.words))[:1]
        return [note for note in best if note.kind == "speech"]

    async def _asked_about(self, query: Query, found: list[recall.Timed]) -> list[recall.Timed]:
        """Those "in the first minute", if the question says so."""
        if query.stretch and not query.stretch.is_moment:
            return await recall.within(self._archive, query.stretch, found)
        return found

    async def _open(self, reply: Answer, query: Query) -> None:
        """From the notes; or else from the best frame, or from any frame that shows the subject."""
        history = await self._archive.answers() if self._with_history else []
        small = is_small((await self._run.engine.plan("chat")).name)
        moments = await self._moments(reply.question, query, history)
        moments = moments[:1] if small and query.words else moments  # It would mix several up.
        moments = [await recall.in_full(self._archive, note) for note in moments]
        if moments and await self._write(reply, query, moments, history):
            return
        frames = [note for note in moments[:1] if note.kind == "frame"]
        if not (frames or (small and moments)) and query.words and query.visible:
            frames = await self._look_again(Subject(query.condition))
        if frames:  # A sentence leaves out most of a frame.
            moments = [frames[0].model_copy(update={"text": await self._sight.ask(frames[0].start, reply.question)})]
        if small and moments:
            reply.answer, reply.times = _cited(moments[0]), [moments[0].start]
        elif frames:
            await self._write(reply, query, moments, history)

    async def _moments(self, question: str, query: Query, history: Sequence[Answer]) -> list[Note]:
        found = await recall.relevant(self._run, self._archive, question, query.words) if query.words else []
        if (stretch := query.stretch) and (named := await recall.during(self._archive, stretch)):
            then = [*named, *await recall.within(self._archive, stretch, found)]
            # In "Who left at 10:30?" the time may be one that was said, and not one in the video.
            said = [note for note in found if stretch.wording and stretch.wording in note.text]
            return [note for note in found if note in then] or said or named
        if not found and query.refers_back and history and (times := history[-1].times):
            return await recall.during(self._archive, Stretch(times[0], times[0] + MOMENT / 3))
        return found if query.words or stretch else await memory_prefix(self._archive)

    async def _write(self, reply: Answer, query: Query, moments: list[Note], history: Sequence[Answer]) -> bool:
        """False if the moments do not hold the answer."""
        model = await self._run.engine.describe("chat")
        small = is_small(model.name)
        request = await question_request(model, self._archive, reply.question, query.words, moments, history)
        text = await write(
            self._run.engine, request, partial(setattr, reply, "answer"), 1 if small and query.words else 3
        )
        text, reply.answer = _without_times(text, moments), ""
        new = [word for word in keywords.terms(text) if word not in keywords.terms(reply.question)]
        held = keywords.held(new, [note.text for note in moments])
        founded = not small or len(set().union(*held)) >= max(1, GROUNDED * len(new))
        if founded and text and not text.lower().startswith(prompts.NOT_SEEN.lower()):
            sources = _sources(moments, held)
            reply.times = list(dict.fromkeys(note.start for note in sources))
            said = sources[0].kind == "speech"
            cited = _cited(sources[0]) if said else f"At {', '.join(map(clock, reply.times))}"
            reply.answer = cited if said and text == sources[0].text else f"{text} ({cited})"
        return bool(reply.answer)

    async def _look_again(self, subject: Subject) -> list[Note]:
        """The stored frames that show the subject, among as many as are quickly looked at. The likeliest first."""
        self._run.report("Looking at the key frames again")
        frames = await recall.likeliest_frames(self._archive, subject.words, self._run.profile.slots * 3 // 4)
        verdicts = await gather(self._sight.shows(frame.start, subject.phrase) for frame in frames)
        return [frame for frame, shown in zip(frames, verdicts, strict=True) if shown]

    async def _alerts(self, subject: Subject) -> tuple[list[Alert], bool]:
        """With whether they cover the whole video: a camera may have been given the condition late."""
        for condition, alerts in (await self._archive.alerts()).items():
            if ((known := read_condition(condition)).words, known.spoken) == (subject.words, subject.spoken):
                return alerts, condition in await self._archive.watched()
        return [], False


def _cited(note: Note) -> str:
    text = note.content if len(note.content) <= QUOTED or note.kind != "speech" else f"{note.content[:QUOTED]}…"
    return f"At {clock(note.start)}: {f'“{text}”' if note.kind == 'speech' else text}"


def _sources(moments: Sequence[Note], held: Sequence[set[str]]) -> list[Note]:
    """The moment that holds most of an answer's words, then any that adds two more."""
    sources, covered = list[Note](), set[str]()
    for note, words in sorted(zip(moments, held, strict=True), key=lambda pair: -len(pair[1])):
        if not sources or len(words - covered) >= 2:
            sources.append(note)
            covered |= words
    return sources[:LISTED]


def _without_times(text: str, moments: Sequence[Note]) -> str:
    """A time stays only if it was itself seen or said."""
    known = " ".join(note.text for note in moments)
    text = _TIMES.sub(lambda time: time[0] if time[1] in known else "", text)
    text = re.sub(r"\s+(?=[,.]|\s)", "", text).lstrip(",: ")
    return text[:1].upper() + text[1:]
