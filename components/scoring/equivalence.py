"""Whether two short answers say the same. Numbers and words are decided here, expressions by math-verify."""

import asyncio
import atexit
import functools
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from .notation import Number, normalise, read_number

# Nearly every comparison takes milliseconds. One that takes this long is evaluating something like 9^{9^{9^9}}.
COMPARISON_SECONDS = 5.0
# A longer text is no short answer, and equals only itself.
MAX_ANSWER_CHARACTERS = 1000
# A decimal with this many places stands for the fraction that rounds to it, as it does in math-verify.
ROUNDED_PLACES = 6

# Words, times, dates and other bases. Read as arithmetic, "listen" would equal "silent", 4:30 2:15, and 11_2 11_3.
_LITERAL = re.compile(r"(?<![\\{\w])(?!(?:sqrt|sin|cos|tan|log|exp|and)\b)[^\W\d_]{3}|\d:[0-5]\d\b|\d{4}-\d\d-\d\d|\d_")


async def equivalent(a: str, b: str) -> bool:
    """Symmetric. Units are ignored, and a comparison that hangs counts as False."""
    if max(len(a), len(b)) > MAX_ANSWER_CHARACTERS:
        return a == b
    a, b = sorted((normalise(a), normalise(b)))
    if not a or a == b:
        return bool(a)
    if (x := read_number(a)) and (y := read_number(b)):
        return _same_number(x, y) or _same_number(y, x)
    if _spelling(a) == _spelling(b):
        return True
    a, b = _expression(a), _expression(b)
    if all(_LITERAL.search(text) or (len(text) == 1 and text.isalpha()) for text in (a, b)):
        return False
    return await asyncio.get_running_loop().run_in_executor(_queue, _verified, a, b)


def _same_number(x: Number, y: Number) -> bool:
    if x.percent and not y.percent and x.value / 100 == y.value:
        return True
    if x.decimal_places is None and (y.decimal_places or 0) >= ROUNDED_PLACES:
        return y.value in (x.value, round(x.value, y.decimal_places))
    return x.value == y.value


def _spelling(text: str) -> str:
    """Without case, and without the spaces and abbreviation dots that do not separate digits."""
    return re.sub(r"(?<!\d) | (?!\d)|(?<=[a-z])\.", "", text.casefold())


def _expression(text: str) -> str:
    """A number goes to math-verify without its unit, which would be read as a product of variables."""
    name, equals, right = text.rpartition("=")
    number = read_number(right.strip())
    if number is None or number.percent:
        return text.replace("%", r"\%")
    value = number.value
    digits = f"{Decimal(value.numerator) / value.denominator:f}" if number.decimal_places else value
    return f"{name}{equals}{digits}"


def _verified(a: str, b: str) -> bool:
    """An answer that hangs even against 1 is compared no more, or it would hold up a vote once for every rival."""
    if any(_compared(text, "1") is None for text in (a, b) if text in _suspects):
        return False
    if (same := _compared(a, b)) is None:
        _suspects.update((a, b))
    return bool(same)


class _Verifier:
    """The math-verify process, started on first use and again after it has died. For one thread at a time."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None

    def compare(self, a: str, b: str) -> bool | None:
        """None if it had to be killed."""
        if self._process is None or self._process.poll() is not None:
            self._start()
        reply = self._ask(json.dumps([a, b, COMPARISON_SECONDS]))
        if not reply:
            self.stop()
            return None
        return reply == "true"

    def stop(self) -> None:
        if self._process is not None:
            with suppress(BrokenPipeError), self._process:
                self._process.kill()
            self._process = None

    def _start(self) -> None:
        self.stop()
        # Run by path, so that the package's name does not matter; in its own session, so that Ctrl-C passes it by.
        self._process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("verifier.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        # A broken installation must not pass for a run of wrong answers.
        if self._ask(json.dumps(["x", "x", 60])) != "true":
            raise RuntimeError("The math-verify process did not start.")

    def _ask(self, request: str) -> str:
        """The reply, or nothing if the process ended first."""
        assert self._process is not None
        assert self._process.stdout is not None
        with suppress(BrokenPipeError):
            print(request, file=self._process.stdin, flush=True)
        return self._process.stdout.readline().strip()


_verifier = _Verifier()
atexit.register(_verifier.stop)
# A vote asks about the same few pairs again and again.
_compared = functools.lru_cache(maxsize=4096)(_verifier.compare)
_suspects: set[str] = set()  # Both sides of each comparison that hung.
# One thread of its own serves every event loop, and waiting comparisons occupy none of a loop's shared threads.
_queue = ThreadPoolExecutor(max_workers=1, thread_name_prefix="equivalence")
