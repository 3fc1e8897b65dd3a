"""The pieces that need no run."""

import asyncio
import math
from html import escape
from itertools import pairwise

import pysubs2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from components.engine import ModelInfo
from components.engine.catalog import is_small
from components.video import tiers
from components.video.budget import fit, spread
from components.video.chunks import Limits, Tick, chunks
from components.video.export import as_chapters, as_markdown
from components.video.extract import extract
from components.video.models import Entry, Memory, Note
from components.video.outline import MAX_CHAPTERS, divide
from components.video.sight import Account, read_account
from components.video.wording import Subject, read_condition, read_question
from tests.scripted import count_words

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)
MODEL = ModelInfo("scripted", 4096, False, 1, count_words)


@pytest.mark.parametrize(("budget", "kept"), [(0, "abcde"), (1, "c"), (2, "ae"), (3, "ace"), (9, "abcde")])
def test_a_budget_is_spread_evenly(budget, kept):
    assert "".join(spread("abcde", budget)) == kept


@quick
@given(st.lists(st.integers(1, 200), max_size=30), st.integers(0, 600))
def test_fitted_lines_stay_within_their_tokens(lengths, tokens):
    lines = [" ".join(["word"] * length) for length in lengths]
    fitted = fit(MODEL, lines, tokens)
    assert sum(count_words(line) + 2 for line in fitted) <= tokens
    assert fitted == lines or sum(lengths) + 2 * len(lengths) > tokens


def test_an_extract_takes_what_is_new_from_every_part():
    parts = [f"The video first shows an empty road. Then, a {thing} goes by." for thing in ("bus", "fox", "tram")]
    assert extract(MODEL, parts, 72)[-2:] == ["A fox goes by.", "A tram goes by."]
    assert extract(MODEL, parts, 72).count("An empty road.") == 1


@quick
@given(st.lists(st.text("ab c.", max_size=200), max_size=20), st.integers(0, 100))
def test_an_extract_stays_within_its_tokens(parts, tokens):
    assert sum(map(count_words, extract(MODEL, parts, tokens))) <= tokens


@quick
@given(st.lists(st.tuples(st.integers(1, 40), st.sampled_from(["frame", "speech", None])), min_size=1))
def test_chunks_hold_every_note_leave_no_hole_and_keep_to_their_limits(steps):
    times = [sum(wait for wait, _ in steps[: place + 1]) for place in range(len(steps))]
    events = [
        Note(kind=kind, start=time, end=time, text="x" * 90) if kind else Tick(time)
        for time, (_, kind) in zip(times, steps, strict=True)
    ]

    async def stream():
        for event in [*events, Tick(times[-1] + 1)]:
            yield event

    async def cut():
        return [chunk async for chunk in chunks(stream(), Limits(60, tokens=100, frame_tokens=20, images=3))]

    made = asyncio.run(cut())
    assert [note for chunk in made for note in chunk.notes] == [event for event in events if isinstance(event, Note)]
    assert [chunk.start for chunk in made] + [times[-1] + 1] == [0] + [chunk.end for chunk in made]
    for chunk in made:
        assert all(chunk.start <= note.start < chunk.end <= chunk.start + 60 for note in chunk.notes)
        assert len(chunk.frames) <= 3
        assert 20 * len(chunk.frames) + 30 * len(chunk.speech) <= 100


def test_after_ten_hours_old_blocks_are_coarse_and_none_was_compressed_often():
    blocks = []
    for start in range(0, 36_000, 80):
        blocks.append(Entry(start=start, end=start + 80, text=""))
        if len(blocks) > tiers.MAX_BLOCKS:
            parts = blocks[place := tiers.next_to_merge(blocks)]
            blocks[place] = [Entry(start=parts[0].start, end=parts[-1].end, text=max(p.text for p in parts) + "x")]
    assert all(one.end == other.start for one, other in pairwise(blocks))
    assert blocks[-1].end - blocks[-1].start <= 240 < blocks[0].end
    assert max(len(block.text) for block in blocks) <= 12


@pytest.mark.parametrize("count", [*range(1, 12), 500])
def test_chapters_hold_every_summary_once(count):
    summaries = [Entry(start=start, end=start + 1, text=f"Part {start % 7}") for start in range(count)]
    groups = divide(summaries)
    assert [summary for group in groups for summary in group] == summaries
    assert all(groups)
    assert len(groups) <= MAX_CHAPTERS


def test_a_chapter_ends_where_the_subject_changes():
    texts = ["owls hunt"] * 5 + ["bread rises"] * 31
    groups = divide([Entry(start=start, end=start + 1, text=text) for start, text in enumerate(texts)])
    assert len(groups[0]) == 5


@pytest.mark.parametrize(
    "reply",
    [
        "Frame 1: A cat.\nFrame 2: 3 dogs.\n\nSummary: Pets come\nand go.",
        "Sure:\n\n**Frame 1 (0:05):** A cat.\n**Frame 2, at 1:00:07:** 3 dogs.\n\n**Summary:**\nPets come and go.",
        "1. A cat.\n2) 3 dogs.\nPets come and go.",
    ],
)
def test_an_account_is_read_however_it_is_dressed(reply):
    assert read_account(reply) == Account({1: "A cat.", 2: "3 dogs."}, "Pets come and go.")


@pytest.mark.parametrize(
    ("condition", "subject"),
    [
        ("a red car", Subject("a red car")),
        ("Tell me when someone comes in.", Subject("a person")),
        ("let me know if the dogs are visible", Subject("dogs")),
        ("alert me when you see a bus", Subject("a bus")),
        ("there is smoke", Subject("smoke")),
        ("a sign that says STOP", Subject("a sign that says STOP")),
        ("someone says “thank you”", Subject("thank you", spoken=True)),
        ("the budget is mentioned", Subject("the budget", spoken=True)),
        ("when someone comes in", Subject("a person")),
        ("Could you notify me as soon as the elephant is in the frame, please?", Subject("an elephant")),
        ("the bus arrived", Subject("a bus")),
        ("the dogs are barking", Subject("dogs are barking")),
        ("a dog comes into the room", Subject("a dog")),
        ("a cat appears on the table", Subject("a cat on the table")),
        ("a cat appears on the screen for the first time", Subject("a cat")),
        ("a visible crack", Subject("a visible crack")),
        ("a wrapped present", Subject("a wrapped present")),
        ("the boarding pass is shown", Subject("a boarding pass")),
        ("if the speaker starts talking about owls", Subject("owls", spoken=True)),
        ("the word budget", Subject("budget", spoken=True)),
        ("?", Subject("?")),
    ],
)
def test_a_condition_comes_down_to_what_a_frame_or_a_sentence_can_hold(condition, subject):
    assert read_condition(condition) == subject


@pytest.mark.parametrize(
    ("question", "kind", "stretch"),
    [
        ("At what time did the bus arrive?", "when", None),
        ("When the door opens, who enters?", "open", None),
        ("How many cars are there?", "open", None),
        ("What happens between 1:00 and 1:02:03?", "open", (60, 3723)),
        ("What happens at 15 seconds?", "open", (15, 18)),
        ("What is going on now?", "open", (math.inf, math.inf)),
        ("What is at the end of the road?", "open", None),
        ("when red car appear", "when", None),
        ("Okay, when's the bus?", "when", None),
        ("At what timestamp does the cat appear?", "when", None),
        ("Show me when the dog appears", "when", None),
        ("What time is it on the clock?", "open", None),
        ("Can you alert me if a dog appears?", "watch", None),
        ("How many people come in?", "count", None),
        ("How many students pass the exam?", "open", None),
        ("Count how many times a bus passes in the first minute", "count", (0, 60)),
        ("What happened in the last 5 minutes?", "open", (-300, math.inf)),
        ("What just happened?", "open", (math.inf, math.inf)),
        ("What happens between 1 and 2 minutes?", "open", (60, 120)),
        ("What happens 0:10-0:20?", "open", (10, 20)),
        ("What happens at 1m20s?", "open", (80, 83)),
        ("What happens at 1 hour 2 min", "open", (3720, 3723)),
        ("What happens at minute 2?", "open", (120, 123)),
        ("What happens around 1.5 minutes?", "open", (90, 93)),
        ("What happens before 0:30?", "open", (0, 30)),
        ("When does a bus pass after 1:20?", "when", (80, math.inf)),
        ("Why does it take 40 minutes?", "open", None),
        ("Who is at 5 Main Street?", "open", None),
    ],
)
def test_a_question_is_read_for_its_kind_and_its_time(question, kind, stretch):
    query = read_question(question)
    assert (query.kind, query.stretch and (query.stretch.start, query.stretch.end)) == (kind, stretch)


@pytest.mark.parametrize("question", ["Give me an overview", "What are the key takeaways?", "tl;dr"])
def test_a_question_about_the_whole_has_no_subject_to_look_for(question):
    assert read_question(question).words == []


@quick
@given(st.lists(st.sampled_from(["when", "is", "tell me", "said", "the", "at", "1:30", "?", '"', "(", "猫", "\n"])))
def test_any_wording_is_read(words):
    assert read_question(" ".join(words)).kind in ("watch", "count", "when", "length", "open")
    assert len(read_condition(" ".join(words)).wordings) == 1


def test_a_models_size_is_read_from_its_name():
    small = ["HuggingFaceTB/SmolLM2-360M-Instruct", "qwen3:0.6b", "SmolLM2-1.7B"]
    capable = ["Qwen/Qwen3.6-35B-A3B-FP8", "Qwen2.5-7B-Instruct-1M", "glm-chat-1m", "gpt-4o-mini", "model-1bit"]
    assert [name for name in small + capable if is_small(name)] == small


@pytest.mark.parametrize("text", ["# 1 fan", "~~~ tide", "1984. A year", "- 5 degrees", "---", "~~no~~ &lt; R&D"])
def test_a_summary_is_exported_as_one_plain_paragraph(text):
    page = MarkdownIt().enable("strikethrough").render(as_markdown(Memory(summary=text), "clip"))
    assert page.endswith(f"<p>{escape(text)}</p>\n")


def test_exports_keep_a_models_text_as_text():
    memory = Memory(summary="<img src=x> [a](b)", chapters=[Entry(start=59.9996, end=3723.5, text="A --> <b> & c")])
    assert "\\<img src=x\\> \\[a](b)" in as_markdown(memory, "clip")
    assert as_chapters(memory, "clip") == "WEBVTT\n\n1\n00:01:00.000 --> 01:02:03.500\nA --&gt; &lt;b&gt; &amp; c\n"
    assert len(pysubs2.SSAFile.from_string(as_chapters(memory, "clip"))) == 1
