"""Votes and samples as HTML, for one problem and for a problem of a set."""

from collections.abc import Mapping
from functools import lru_cache
from html import escape

from ..evidence.prose import escape_markdown
from ..reasoning.models import Sample
from .markup import fold, markdown

LIVE_CHARACTERS = 1200  # Of each thought while the run goes on: whole traces would be megabytes an update.
ANSWER_CHARACTERS = 300
CHARTED = 8

# Larger than `markdown`'s own cache, which 64 streams or a long table would empty at every update.
_rendered = lru_cache(maxsize=2048)(markdown)


def typeset(answer: str) -> str:
    if len(answer) > ANSWER_CHARACTERS:
        return f"<p>{escape(answer[:ANSWER_CHARACTERS])}…</p>"
    if any(mark in answer for mark in "\\^_") and "$" not in answer.replace("\\$", ""):
        return _rendered(f"\\({' '.join(answer.split())}\\)")
    return inline(answer if answer.count("$") > 1 else escape_markdown(answer))


def inline(text: str) -> str:
    """Markdown as one paragraph: a word joiner keeps "- 5", "3." or "# of ways" from starting a list or a heading."""
    return _rendered(f"\u2060{' '.join(text.split())}").replace("\u2060", "")


def vote_chart(votes: Mapping[str, int], samples: int) -> str:
    bars = [(typeset(answer), count) for answer, count in list(votes.items())[:CHARTED]]
    if rest := list(votes.values())[CHARTED:]:
        bars.append((f"<p>{len(rest)} more</p>", sum(rest)))
    rows = "".join(
        f'<div>{label}</div><progress max="{samples}" value="{count}"></progress><b>{count}</b>'
        for label, count in bars
    )
    return f'<div class="votes">{rows}</div>'


def sample_card(number: int, sample: Sample, live: bool, correct: bool | None = None) -> str:
    finished = sample.finish_reason is not None
    state = sample.state if finished else _activity(sample) if live else "stopped"
    facts = [f"{sample.tokens:,} tokens", f"{sample.attempts} attempt{'s' * (sample.attempts != 1)}", *_notes(sample)]
    if live:
        thinking = f'<div class="live"><div>{_tail(sample.thinking)}</div></div>'
    else:
        thinking = f'<div class="trace">{markdown(sample.thinking)}</div>'
    folded = fold("Thinking", thinking, opened=state in ("waiting", "thinking"))
    mark = {True: '<span class="right">✓ correct</span>', False: '<span class="wrong">✗ wrong</span>', None: ""}
    return (
        f'<div class="card sample"><h3>Sample {number} <span class="badge {state}">{state}</span>{mark[correct]}</h3>'
        f'<p class="meta">{escape(" · ".join(facts))}</p>{folded}'
        f'<div class="response">{markdown(sample.response) if finished else _tail(sample.response)}</div></div>'
    )


def skipped_card(drawn: int, skipped: int) -> str:
    if not skipped:
        return ""
    names = f"Samples {drawn + 1} to {drawn + skipped}" if skipped > 1 else f"Sample {drawn + 1}"
    return (
        f'<div class="card skipped"><h3>{names} <span class="badge">stopped early</span></h3>'
        '<p class="meta">0 tokens · the vote was settled without them</p></div>'
    )


def _activity(sample: Sample) -> str:
    return "answering" if sample.response else "thinking" if sample.tokens else "waiting"


def _notes(sample: Sample) -> list[str]:
    notes = ["thinking cut at the budget"] * sample.cut_short + [f"“Wait” × {sample.waits}"] * (sample.waits > 0)
    if sample.finish_reason and not sample.answer:
        notes.append(f"no vote: {sample.fault or 'no short answer'}")
    return notes


def _tail(text: str) -> str:
    """The last paragraphs. The one that is still growing is plain text, so that each is rendered only once."""
    *whole, growing = text[-LIVE_CHARACTERS:].strip().split("\n\n")
    return "".join(map(_rendered, whole[len(text) > LIVE_CHARACTERS :])) + f'<p class="growing">{escape(growing)}</p>'
