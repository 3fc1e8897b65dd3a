"""A survey as its followers see it: the content, and how the work on it goes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import computed_field

from ..runs import Run
from .export.markdown import markdown
from .models import Content, LeftOut, Tally


class Survey(Content):
    """`outline` is for the user to edit. `done` and `next` tell of the steps around the current one."""

    run: str = ""
    outline: str = ""
    keywords: list[str] = []
    done: str = ""
    next: str = ""
    left_out: list[LeftOut] = []
    left_out_counts: dict[str, int] = {}
    seconds: dict[str, float] = {}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def markdown(self) -> str:
        return markdown(self) if self.references else ""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def tally(self) -> Tally:
        return self.count()

    @contextmanager
    def phase(self, run: Run, name: str, doing: str, then: str = "") -> Iterator[None]:
        """Tell what is going on and what follows, and add the time that it takes to that of its `name`."""
        run.progress, self.next, started = doing, then, time.monotonic()
        yield
        self.seconds[name] = round(self.seconds.get(name, 0) + time.monotonic() - started, 1)
