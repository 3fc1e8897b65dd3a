import asyncio
import functools
import shutil
import sys
import time
from pathlib import Path
from subprocess import PIPE, Popen

import psutil
from hypothesis import given, settings
from hypothesis import strategies as st

from components.scoring import equivalence
from components.scoring.equivalence import equivalent
from components.scoring.notation import normalise, read_number

ENDLESS = "9^{9^{9^{9}}}"


def verifiers(pid=None):
    children = psutil.Process(pid).children()
    return [child for child in children if child.status() != "zombie" and "verifier.py" in child.cmdline()[-1]]


async def assert_groups(groups):
    """Answers are equivalent exactly when they share a group."""
    answers = [(answer, group) for group in groups for answer in group]
    wrong = [(a, b) for a, one in answers for b, other in answers if await equivalent(a, b) != (one is other)]
    assert not wrong


async def test_plain_numbers_are_compared_by_value_in_process(monkeypatch):
    monkeypatch.setattr(equivalence, "_verified", None)
    await assert_groups(
        [
            ["0.5", ".50", "1/2", r"\frac{1}{2}", r"\dfrac12", r"$\frac{2}{4}$", "5e-1", "½", "０.５"],
            ["-0.5", r"-\frac{1}{2}", "−1/2", "–0.5"],
            [
                "025",
                "25",
                r"25^\circ",
                r"25\text{ m}",
                r"25 \, \text{cm}^2",
                "25cm",
                "25 ft²",
                "25 GB",
                "25 °C",
                r"25 \text{ eV}",
            ],
            ["1,000", "1000", "1{,}000", r"1,\!000", r"1\,000", "1 thousand"],
            ["$18", r"\$18", "18 dollars", "18.00", "18.", "18", "18 eggs a day", "18 of them"],
            ["180"],
            ["18 million", "18,000,000"],
            [r"1\frac{1}{4}", "1 1/4", "1¼", "1.25"],
            ["1/3", "0.333333"],
            ["0.33"],
            ["0.0000001", r"1.0 \times 10^{-7}", "1 × 10⁻⁷"],
            ["0.0000002"],
            ["12345678901234567890"],
            ["12345678901234567891"],
        ]
    )


async def test_words_and_letters_are_compared_by_spelling_in_process(monkeypatch):
    monkeypatch.setattr(equivalence, "_verified", None)
    await assert_groups(
        [
            ["B", "(B)", "b", r"\text{(B)}", r"\textbf{(B) } 12", "B) Paris", r"\text{Option B}"],
            ["C"],
            ["Listen.", r"\text{listen}"],
            ["silent"],
        ]
    )


async def test_a_number_in_words_is_that_number_unless_it_begins_a_phrase():
    await assert_groups(
        [
            ["12", "twelve", "Twelve.", r"\text{twelve}", "one dozen"],
            ["0", "zero"],
            ["40", "forty"],
            ["42", "forty-two", "Forty two"],
            ["2,000,000", "two million"],
            ["3", "three"],
            ["-three"],
            ["three quarters"],
            ["Three Sisters"],
        ]
    )


async def test_times_dates_and_bases_are_not_arithmetic():
    await assert_groups([["4:30"], ["2:15"], ["2024-01-05"], ["2024-05-01"], ["101_2", "101_{2}"], ["101_3"]])
    assert not await equivalent("2 hours 30 minutes", "3 hours 20 minutes")


async def test_small_values_are_not_rounded_together():
    await assert_groups([["10^{-8}", "0.00000001"], ["2e-8"]])


async def test_a_percentage_equals_its_number_and_its_fraction():
    assert await equivalent(r"25\%", "25")
    assert await equivalent("1/4", "25 percent")
    assert not await equivalent("25%", "0.25%")


async def test_expressions_are_compared_as_mathematics():
    await assert_groups(
        [
            [r"\frac{\sqrt{2}}{2}", r"\frac{1}{\sqrt2}", "0.7071068", "√2/2"],
            ["(x+1)^2", "x^2 + 2x + 1", "(x+1)²"],
            [r"\frac{1}{2} bh", "bh/2"],
            [r"\frac{1}{2} ab"],
            ["4", "x = 4", "2^2", "2**2", "4 apples", r"x = 4 \text{ apples}"],
            ["4t"],
            ["4 or 5", "5, 4"],
            [r"4\pi"],
            ["(1, 2)", r"\left(1,2\right)"],
            ["(2, 1)"],
            [r"\text{4:30 p.m.}", "4:30 PM"],
            ["4:30 a.m."],
            [r"\frac{4}{"],
        ]
    )


async def test_a_blank_answer_equals_nothing():
    assert not await equivalent("", " ")


@settings(derandomize=True, deadline=None)
@given(st.fractions(max_denominator=10**6), st.integers())
def test_a_written_number_is_read_back_exactly(fraction, integer):
    assert read_number(normalise(f"${fraction}$")).value == fraction
    assert read_number(normalise(f"{integer:,} dollars.")).value == integer


def test_one_process_serves_every_event_loop():
    assert asyncio.run(equivalent("y + 1", "1 + y"))
    [first] = verifiers()
    assert asyncio.run(equivalent("y + 2", "2 + y"))
    assert verifiers() == [first]


async def test_a_cancelled_comparison_does_not_shift_later_replies():
    cancelled = asyncio.create_task(equivalent("(w + 1)^3", "w^3 + 3w^2 + 3w + 1"))
    await asyncio.sleep(0.001)
    cancelled.cancel()
    assert await asyncio.gather(equivalent("w", "2w"), equivalent("w + w", "2w")) == [False, True]


async def test_a_hung_comparison_is_killed_while_the_loop_goes_on(monkeypatch):
    assert await equivalent("z + 1", "1 + z")
    [hung] = verifiers()
    with monkeypatch.context() as patch:
        patch.setattr(equivalence, "COMPARISON_SECONDS", 0.5)
        comparison = asyncio.create_task(equivalent(ENDLESS, "7"))
        await asyncio.sleep(0.05)
        assert await equivalent("0.5", "1/2")
        assert not comparison.done()
        assert await comparison is False
    assert not hung.is_running()
    assert await equivalent("z + 2", "2 + z")


async def test_an_answer_that_hangs_is_not_tried_against_every_rival(monkeypatch):
    asked = []

    def compared(a, b):
        asked.append((a, b))
        return None if ENDLESS in (a, b) else True

    monkeypatch.setattr(equivalence, "_compared", functools.cache(compared))
    monkeypatch.setattr(equivalence, "_suspects", set())
    assert not any([await equivalent(ENDLESS, f"q + {n}") for n in range(20)])
    assert len(asked) == 2
    assert await equivalent("q + 0", "0 + q")


def test_under_another_package_name_a_busy_process_ends_with_its_killed_parent(tmp_path):
    shutil.copytree(Path(equivalence.__file__).parent, tmp_path / "renamed/scoring")
    script = f"""
import asyncio
from renamed.scoring import equivalence
print(asyncio.run(equivalence.equivalent("x + x", "2x")), flush=True)
equivalence.COMPARISON_SECONDS = 1
asyncio.run(equivalence.equivalent("{ENDLESS}", "7"))
"""
    with Popen([sys.executable, "-c", script], cwd=tmp_path, stdout=PIPE, stderr=PIPE, text=True) as parent:
        assert parent.stdout.readline() == "True\n"
        assert len(verifiers(parent.pid)) == 1
        time.sleep(0.2)
        parent.kill()
        parent.communicate(timeout=5)  # The child shares the error stream, which closes only when both have ended.
