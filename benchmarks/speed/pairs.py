"""Measuring two sides in turn, and printing their row."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from time import perf_counter
from typing import TypeVar

T = TypeVar("T")

HEADING = f"{'work':<62}{'Studiolo':>10}{'other':>10}  {'unit':<6}{'ratio':>7}  target"


@dataclass(frozen=True)
class Pair:
    """The medians of both sides."""

    ours: float
    theirs: float

    @classmethod
    def of(cls, rounds: list[tuple[float, float]]) -> "Pair":
        return cls(*(median(side) for side in zip(*rounds, strict=True)))


def alternate(ours: Callable[[], T], theirs: Callable[[], T], rounds: int) -> list[tuple[T, T]]:
    """Ours goes first, so that the other side can be given the requests that it made."""
    return [(ours(), theirs()) for _ in range(rounds)]


def seconds(work: Callable[[], object]) -> float:
    began = perf_counter()
    work()
    return perf_counter() - began


def throughput(work: str, pair: Pair, least: float) -> None:
    ratio = pair.ours / pair.theirs
    row(work, pair, "tok/s", ratio, f"{least:g}x or more", ratio >= least)


def speedup(work: str, pair: Pair, least: float, also: bool = True) -> None:
    ratio = pair.theirs / pair.ours
    row(work, pair, "s", ratio, f"{least:g}x as fast", ratio >= least and also)


def delay(work: str, pair: Pair, most: float) -> None:
    ratio = pair.ours / pair.theirs
    row(work, pair, "s", ratio, f"{most:g}x at most", ratio <= most)


def row(work: str, pair: Pair, unit: str, ratio: float, target: str, met: bool) -> None:
    figures = f"{pair.ours:>10.2f}{pair.theirs:>10.2f}  {unit:<6}{ratio:>7.2f}"
    print(f"{work:<62}{figures}  {target}: {'met' if met else 'missed'}", flush=True)


def not_run(work: str, needs: str) -> None:
    print(f"{work:<62}not run: it needs {needs}", flush=True)
