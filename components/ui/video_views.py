"""A video's memory as HTML. However long the video, a view shows a bounded part of it."""

import bisect
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from html import escape
from pathlib import Path
from urllib.parse import quote

import gradio as gr
from gradio.utils import get_upload_folder

from ..errors import InputError
from ..runs import Runtime, Snapshot
from ..video.archive import Archive
from ..video.budget import spread
from ..video.models import Answer, Entry, Memory, Recall, clock, frame_file
from .markup import fold

PAGE, LIVE_PAGE, WAITING = 160, 40, 4  # Notes on show; and frames that the model has yet to describe.
ALERTS, SEGMENTS, TURNS = 24, 60, 3


def memory(runtime: Runtime, memory: Memory, run: Snapshot) -> str:
    folder, running = runtime.folder(run.id), run.state == "running"
    # The player and the camera follow this element.
    source = _served(Path(run.params["file"])) if run.params["file"] and memory.frames_sampled + memory.duration else ""
    live = " data-live" * (running and run.params.get("live", False))
    parts = [
        f'<span class="shown" hidden data-run="{run.id}" data-source="{source}"{live}></span>',
        "".join(map(_turn, memory.answers)),
        "".join(_alerts(folder, memory, condition, run.state == "done") for condition in memory.episodes),
        f'<article class="prose"><h2>Summary</h2><p>{escape(memory.summary)}</p></article>' * bool(memory.summary),
        _chapters(memory),
        _tiers(memory, running),
        (_newest if running else _timeline)(folder, memory),
    ]
    return "".join(f"<div>{part}</div>" for part in parts)


def conversation(runtime: Runtime, memory_id: str, asked: Recall, run_id: str) -> str:
    """Newest first, next to the question box. What the video's own run asked is in its result."""
    turns = [
        _turn(turn) for turn in reversed([*saved_answers(runtime, memory_id, [memory_id, run_id]), *asked.answers])
    ]
    return "".join(turns[:TURNS]) + fold("Earlier questions", "".join(turns[TURNS:])) * (len(turns) > TURNS)


def stretch(runtime: Runtime, run_id: str, start: float) -> str:
    """A page of the timeline from that time on, read from the archive."""
    archive = Archive(runtime.folder(run_id))
    frames, speech, summaries = (
        runtime.wait(archive.notes(kind, start, limit=PAGE + 1)) for kind in ("frame", "speech", "summary")
    )
    page = _page(archive.folder, frames, speech, summaries)
    return f'<aside class="drawer"><button class="close" aria-label="Close">×</button>{page}</aside>'


def saved_answers(runtime: Runtime, run_id: str, but: Sequence[str] = ()) -> list[Answer]:
    with suppress(InputError):  # The run has yet to make its archive, or is deleted.
        return runtime.wait(Archive(runtime.folder(run_id)).answers(but))
    return []


def _turn(turn: Answer) -> str:
    """Each of its times is a button, in place where the text names it."""
    times = {clock(time): _moment(time) for time in turn.times[:ALERTS]}
    text = re.sub(r"\d+(?::\d\d)+", lambda label: times.pop(label[0], label[0]), escape(turn.answer or "…"))
    return f'<div class="card turn"><h3>{escape(turn.question)}</h3><p>{text} {"".join(times.values())}</p></div>'


def _alerts(folder: Path, memory: Memory, condition: str, ended: bool) -> str:
    found = [alert for alert in memory.alerts if alert.condition == condition][-ALERTS:]
    episodes = "".join(
        f"<li>{_frame(folder, alert.start) * frame_file(folder, alert.start).exists()}"
        f"{_moment(alert.start, alert.end)}</li>"
        for alert in found
    )
    count = memory.episodes[condition]
    tally = {0: "not seen" if ended else "not seen so far", 1: "1 episode"}.get(count, f"{count} episodes")
    tally += f", the last {ALERTS} shown" * (count > ALERTS)
    return (
        f'<div class="card alerts{" raised" * bool(count)}"><h3 aria-live="polite">{escape(condition)}: {tally}</h3>'
        f"<ul>{episodes}</ul></div>"
    )


def _chapters(memory: Memory) -> str:
    long = len(memory.timeline) + len(memory.transcript) > PAGE
    rows = "".join(
        f"<li>{_moment(chapter.start)} <b>{escape(chapter.text)}</b> {_browse(chapter.start, 'Open') * long}"
        f'<p class="point">{escape(point.text)} {_moment(point.start)}</p></li>'
        for chapter, point in zip(memory.chapters, memory.key_points, strict=True)
    )
    return f'<h2>Chapters and key points</h2><ul class="chapters">{rows}</ul>' if rows else ""


def _tiers(memory: Memory, running: bool) -> str:
    """A track for each tier, along the video's length."""
    notes = [*memory.timeline, *memory.transcript]
    length = max([memory.duration, *(entry.end for entry in [*notes, *memory.mid_term])])
    if not (notes and length):
        return ""
    summed_up = memory.mid_term[-1].end if memory.mid_term else 0
    working = [note for note in notes if note.start >= summed_up]
    tracks = ""
    for name, entries in (("Working", working), ("Mid-term", memory.mid_term), ("Long-term", memory.long_term)):
        segments = "".join(
            f'<i data-time="{entry.start}" title="{escape(entry.line[:400])}"'
            f' style="left:{entry.start / length:.2%};width:{(until - entry.start) / length:.2%}"></i>'
            for entry, until in _segments(entries, joined=entries is not working)
        )
        tracks += f"<dt>{name}</dt><dd>{segments}</dd>"
    blocks = "".join(f"<p>{_moment(block.start, block.end)} {escape(block.text)}</p>" for block in memory.long_term)
    facts = f"{memory.frames_seen} of {memory.frames_sampled} frames went to the model." * bool(memory.frames_sampled)
    return f'<h2>Memory</h2><dl class="tiers">{tracks}</dl><p class="meta">{clock(length)} long. {facts}</p>' + fold(
        f"Long-term blocks ({len(memory.long_term)})", blocks, running
    ) * bool(blocks)


def _segments(entries: Sequence[Entry], joined: bool) -> list[tuple[Entry, float]]:
    """Too many to tell apart are drawn as fewer. Each comes with its end."""
    shown = spread(entries, SEGMENTS)
    ends = [entry.start for entry in shown[1:]] if joined else [entry.end for entry in shown[:-1]]
    return list(zip(shown, [*ends, *(entry.end for entry in shown[-1:])], strict=True))


def _timeline(folder: Path, memory: Memory) -> str:
    """A run that did not finish holds only its newest entries."""
    page = _page(folder, memory.timeline, memory.transcript, memory.mid_term)
    partial = not memory.summary and bool(memory.mid_term)
    return f"<h2>Timeline</h2>{_browse(0, 'From the start') * partial}{page}" if page else ""


def _newest(folder: Path, memory: Memory) -> str:
    waiting = [frame.start for frame in memory.timeline if not frame.text][:WAITING]
    frames = [frame for frame in memory.timeline if frame.text or frame.start in waiting]
    starts = sorted(note.start for note in [*frames, *memory.transcript])
    since = starts[-LIVE_PAGE] if len(starts) > LIVE_PAGE else 0
    frames, speech = ([note for note in notes if note.start >= since] for notes in (frames, memory.transcript))
    summaries = [summary for summary in memory.mid_term if summary.end > since]
    sections = "".join(reversed(_sections(folder, frames[::-1], speech[::-1], summaries)))
    return f"<h2>Timeline, newest first</h2>{sections}{_browse(0, 'From the start') * bool(since)}" if sections else ""


def _page(folder: Path, frames: Sequence[Entry], speech: Sequence[Entry], summaries: Sequence[Entry]) -> str:
    starts = sorted(note.start for note in [*frames[: PAGE + 1], *speech[: PAGE + 1]])
    if len(starts) <= PAGE:
        return "".join(_sections(folder, frames, speech, summaries))
    shown = (
        entries[: bisect.bisect_left(entries, starts[PAGE], key=_start)] for entries in (frames, speech, summaries)
    )
    return "".join(_sections(folder, *shown)) + _browse(starts[PAGE], f"Go on from {clock(starts[PAGE])}")


def _sections(folder: Path, frames: Sequence[Entry], speech: Sequence[Entry], summaries: Sequence[Entry]) -> list[str]:
    """Each chunk's summary above its frames and its speech. What no summary covers yet is the working chunk."""
    ends = [summary.end for summary in summaries]
    seen, said = ([""] * (len(summaries) + 1) for _ in range(2))
    for frame in frames:
        seen[bisect.bisect_right(ends, frame.start)] += (
            f"<figure>{_frame(folder, frame.start)}"
            f"<figcaption>{_moment(frame.start, frame.end)} {escape(frame.text or '…')}</figcaption></figure>"
        )
    for line in speech:
        said[bisect.bisect_right(ends, line.start)] += (
            f'<p class="said">{_moment(line.start)} “{escape(line.text)}”</p>'
        )
    heads = [f"{_moment(summary.start, summary.end)} {escape(summary.text or '…')}" for summary in summaries]
    heads += ['<span class="meta">Working chunk</span>'] * bool(seen[-1] or said[-1])
    return [
        f'<section class="chunk"><p>{head}</p><div class="timeline">{figures}</div>{lines}</section>'
        for head, figures, lines in zip(heads, seen, said, strict=False)
    ]


def _start(entry: Entry) -> float:
    return entry.start


def _moment(start: float, end: float | None = None) -> str:
    label = f"{clock(start)}–{clock(end)}" if end and int(end) > int(start) else clock(start)
    return f'<button class="moment" data-time="{start}" title="Show this moment in the player">{label}</button>'


def _browse(start: float, label: str) -> str:
    return f'<button class="browse" data-start="{start}">{label}</button>'


def _frame(folder: Path, time: float) -> str:
    address = f"frames/{folder.name}/{frame_file(folder, time).stem}"
    return f'<img data-time="{time}" src="{address}" alt="The frame at {clock(time)}" loading="lazy">'


@cache
def _served(path: Path) -> str:
    """An address for a run's video. An upload has one already; any other file was named in the CLI."""
    path = path.resolve()
    if not path.is_relative_to(Path(get_upload_folder()).resolve()):
        gr.set_static_paths(path)
    return f"gradio_api/file={quote(path.as_posix())}"
