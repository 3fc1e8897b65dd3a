from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from components.engine import Reply
from components.engine.markers import CLOSE, OPEN, ThinkingSplitter, cut_at

seeded = settings(derandomize=True, deadline=None, max_examples=300)
tagged = st.lists(st.sampled_from([OPEN, CLOSE, "<", "</", "<th", "ink>", " ", "\n", "a", "灯"]), max_size=8).map(
    "".join
)
cuts = st.sets(st.integers(0, 30))


def pieces(text, cuts):
    return [text[start:end] for start, end in pairwise([0, *sorted(cuts), None])]


def split(pieces, opened=False, opening=""):
    splitter, reply = ThinkingSplitter(opened, opening), Reply()
    for piece in pieces:
        reply.add(splitter.delta(piece, 1))
    reply.add(splitter.delta("", 0, finish_reason="stop"))
    assert reply.raw == "".join(pieces)
    return reply.thinking, reply.text


@seeded
@given(tagged, cuts, st.booleans())
def test_any_split_of_a_text_gives_the_same_thinking_and_answer(text, cuts, opened):
    expected = ("", text)
    if opened or text.lstrip().startswith(OPEN):
        thinking, _, answer = (text if opened else text.lstrip().removeprefix(OPEN)).partition(CLOSE)
        expected = (thinking, answer.lstrip())
    assert split(pieces(text, cuts), opened) == split(list(text), opened) == expected


@pytest.mark.parametrize(
    ("opened", "opening", "text", "expected"),
    [
        (False, "<think>So", " four</think> 4", (" four", "4")),
        (True, "So", " four</think> 4", (" four", "4")),
        (True, "So</think>It is", " 4", ("", " 4")),
        (False, "The tag is", " <think>", ("", " <think>")),
    ],
)
def test_an_opening_sets_the_state_and_is_not_repeated(opened, opening, text, expected):
    assert split([text], opened, opening) == expected


@seeded
@given(st.text("abc", max_size=12), st.lists(st.text("abc", min_size=1, max_size=4), max_size=3), cuts)
@example("abc", ["abc", "b"], set())
def test_any_split_of_a_text_stops_at_the_first_stop_string_to_be_completed(text, stops, cuts):
    ended = [
        text[:n].removesuffix(stop)
        for n in range(len(text) + 1)
        for stop in sorted(stops, key=len)[::-1]
        if text[:n].endswith(stop)
    ]
    shown, held, stopped = "", "", False
    for piece in pieces(text, cuts):
        safe, held, stopped = cut_at(held + piece, stops)
        shown += safe
        if stopped:
            break
    assert (shown if stopped else shown + held, stopped) == ([*ended, text][0], bool(ended))


def test_only_what_may_become_a_marker_is_held_back():
    assert cut_at("one EN", ["END"]) == ("one ", "EN", False)
    assert cut_at("one ENT", ["END"]) == ("one ENT", "", False)
