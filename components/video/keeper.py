"""Keeps the three tiers while a video goes by. The archive gets everything, and the result only what is newest."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

from ..runs import Run, gather
from . import prompts, tiers
from .archive import Archive
from .chunks import Chunk
from .models import GAP, Alert, Entry, Memory, Note, span
from .sight import Sight
from .watch import Watch

# A result is copied for its followers ten times a second, so it must not grow with the video.
NEWEST_NOTES, NEWEST_SUMMARIES, NEWEST_ALERTS = 256, 15, 48


class Keeper:
    """With `together`, the vision model gets each chunk in one request; otherwise each frame in its own."""

    def __init__(self, run: Run, memory: Memory, archive: Archive, has_pictures: bool, together: bool) -> None:
        self._run, self._memory, self._archive = run, memory, archive
        self._has_pictures, self._together = has_pictures, together
        self.sight = Sight(run, run.id)
        self._watches: dict[str, Watch] = {}
        self._on_screen: Note | None = None
        self._uncompressed: list[Note] = []
        self._blocks: list[Note] = []
        self._has_gap = False

    async def watch_for(self, conditions: Sequence[str]) -> None:
        if new := [condition for condition in conditions if condition not in self._watches]:
            self._watches |= {text: Watch(self._run, self.sight, text, self._has_pictures) for text in new}
            self._count()
            if self._memory.frames_seen <= 1:  # Otherwise its alerts will not tell of the frames that have gone by.
                await self._archive.save(watched=new)
            if self._on_screen:  # In a still scene no other key frame would come.
                await gather(self._watches[text].check([self._on_screen]) for text in new)

    async def see(self, notes: Sequence[Note], until: float, at_once: bool = False) -> None:
        """Take in the next notes. A key frame stands for the time until the next one."""
        frames = [note for note in notes if note.kind == "frame"]
        standing = [*filter(None, [self._on_screen]), *frames]
        for frame, end in zip(standing, [*(frame.start for frame in standing[1:]), until], strict=False):
            frame.end, self._on_screen = end, frame
        _append(self._memory.timeline, frames, NEWEST_NOTES)
        _append(self._memory.transcript, [note for note in notes if note.kind == "speech"], NEWEST_NOTES)
        if at_once or not self._together:
            await gather(map(self.sight.describe, frames))
        self._memory.frames_seen += len(frames)
        alerts = [*chain(*await gather(watch.check(notes) for watch in self._watches.values()))]
        alerts += [alert for watch in self._watches.values() for alert in watch.advance(until)]
        self._alert(alerts)
        await self._archive.save([*standing[:1], *notes], alerts)

    async def digest(self, chunks: Sequence[Chunk]) -> None:
        """Sum the chunks up side by side, and compress every full set of summaries into a block."""
        summaries = [Note(kind="summary", start=chunk.start, end=chunk.end, text="") for chunk in chunks]
        _append(self._memory.mid_term, summaries, NEWEST_SUMMARIES)
        await gather(map(self._summarize, chunks, summaries))
        await self._archive.save([*summaries, *(frame for chunk in chunks for frame in chunk.frames)])
        self._uncompressed += summaries
        while len(self._uncompressed) >= tiers.BLOCK_SIZE:
            await self._add_block()

    async def compress_rest(self) -> None:
        if self._uncompressed:
            await self._add_block()

    async def sum_up(self) -> None:
        show = partial(setattr, self._memory, "summary")
        show(await tiers.compress(self._run, prompts.SUMMARY, self._blocks, show))

    async def _summarize(self, chunk: Chunk, summary: Note) -> None:
        if self._together and chunk.frames:
            summary.text = await self.sight.recount(chunk) or tiers.gap(chunk.notes)
        else:
            summary.text = await tiers.summarize_chunk(self._run, chunk.notes, partial(setattr, summary, "text"))
        if any(note.text.startswith(GAP) for note in [summary, *chunk.frames]):
            self._note_gap(summary)

    async def _add_block(self) -> None:
        summaries, self._uncompressed = self._uncompressed[: tiers.BLOCK_SIZE], self._uncompressed[tiers.BLOCK_SIZE :]
        await self._compress(summaries, slice(len(self._blocks), None))
        if len(self._blocks) > tiers.MAX_BLOCKS:
            place = tiers.next_to_merge(self._blocks)
            await self._compress(self._blocks[place], place)
        await self._archive.replace("block", self._blocks)

    async def _compress(self, parts: Sequence[Note], place: slice) -> None:
        block = Note(kind="block", start=parts[0].start, end=parts[-1].end, text="")
        self._blocks[place] = [block]
        self._memory.long_term = list(self._blocks)
        block.text = await tiers.compress(self._run, prompts.LONG_TERM, parts, partial(setattr, block, "text"))
        if block.text.startswith(GAP):
            self._note_gap(block)

    def _alert(self, alerts: Sequence[Alert]) -> None:
        shown = {(alert.start, alert.condition): alert for alert in [*self._memory.alerts, *alerts]}
        self._memory.alerts = [shown[key] for key in sorted(shown)[-NEWEST_ALERTS:]]
        self._count()

    def _count(self) -> None:
        self._memory.episodes = {condition: watch.count for condition, watch in self._watches.items()}

    def _note_gap(self, note: Note) -> None:
        if not self._has_gap:
            self._has_gap = True
            self._run.notify(
                f"The memory has gaps where a model failed, the first at {span(note.start, note.end)}. "
                "Resume the run to try those again."
            )


def _append(newest: list[Entry], entries: Sequence[Entry], limit: int) -> None:
    newest += entries
    del newest[:-limit]
