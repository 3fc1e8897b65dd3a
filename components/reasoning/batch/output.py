"""The files that a problem set leaves. Each is written a page at a time, and appears only when it is whole."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ...engine.markers import CLOSE, OPEN
from ...evidence.delimited import column_key
from ...evidence.tables import write_csv
from ...runs.batch import PAGE, Batch
from ...runs.outputs import replacing
from ..prompts import SOLVE
from .models import BatchParams, BatchReport, Graded, Listed, Outcome
from .plot import accuracy_plot
from .problems import Problem, ProblemSet
from .scores import listed
from .solving import Place, saved_samples

SAMPLE_FIELDS = ("valid", "attempts", "finish_reason", "tokens", "answer")
ADDED = ("completion", "sample", *SAMPLE_FIELDS, "gold", "correct")


def output_files(params: BatchParams, folder: Path, graded: bool) -> dict[str, Path]:
    samples = params.output_path or folder / "samples.jsonl"
    beside = {"problems": "problems.csv", "report": "report.json", "plot": "accuracy.svg"}
    files = {"samples": samples} | {kind: samples.parent / f"{samples.stem}.{end}" for kind, end in beside.items()}
    if params.export_path or (graded and not params.output_path):
        files["export"] = params.export_path or folder / "correct.jsonl"
    return files


@dataclass(frozen=True)
class Writer:
    """`errors` holds why a problem failed, by its index."""

    batch: Batch[Outcome]
    params: BatchParams
    problems: ProblemSet
    errors: Mapping[int, str]

    async def write(self, files: Mapping[str, Path], report: BatchReport) -> None:
        await self._samples(files["samples"])
        await self._problems(files["problems"])
        if "export" in files:
            report.exported = await self._export(files["export"])
        plot = accuracy_plot(report.metrics)
        report.files = {kind: path for kind, path in files.items() if plot or kind != "plot"}
        files["plot"].unlink(missing_ok=True)  # An earlier run's would pass for this one's.
        summary = report.model_dump_json(indent=2, exclude={"table", "seconds_left"})
        for kind, content in (("plot", plot), ("report", summary)):
            if content:
                with replacing(files[kind]) as file:
                    print(content, file=file)

    async def _samples(self, path: Path) -> None:
        """JSONL, unless the name ends in .csv."""
        columns = [*self._kept_names.values(), *ADDED, *["error"] * bool(self.errors)]
        as_csv = path.suffix.lower() == ".csv"

        def lines(page: dict[Place, Graded]) -> str:
            rows = [self._row(place, sample) for place, sample in page.items()]
            return write_csv([_cell(row.get(name)) for name in columns] for row in rows) if as_csv else _jsonl(rows)

        with replacing(path) as file:
            file.write(write_csv([columns]) * as_csv)
            async for page in self._rounds():
                await asyncio.to_thread(file.write, await asyncio.to_thread(lines, page))

    async def _problems(self, path: Path) -> None:
        def line(index: int, outcome: Outcome | str) -> str:
            return write_csv([list(listed(index, self.problems[index], outcome).model_dump().values())])

        failed = sorted(self.errors, reverse=True)
        with replacing(path) as file:
            file.write(write_csv([list(Listed.model_fields)]))
            async for index, outcome in self.batch.saved():
                while failed and failed[-1] < index:
                    file.write(line(failed[-1], self.errors[failed.pop()]))
                file.write(line(index, outcome))
            file.writelines(line(index, self.errors[index]) for index in reversed(failed))

    async def _export(self, path: Path) -> int:
        """The correct traces, but for those that were cut off: a model must learn to end."""

        def lines(page: list[tuple[int, Graded]]) -> str:
            return _jsonl(self._chat(self.problems[index], sample) for index, sample in page)

        count = 0
        with replacing(path) as file:
            async for page in self._rounds():
                kept = [(index, s) for (index, _), s in page.items() if s.correct and s.finish_reason == "stop"]
                await asyncio.to_thread(file.write, await asyncio.to_thread(lines, kept))
                count += len(kept)
        return count

    async def _rounds(self) -> AsyncIterator[dict[Place, Graded]]:
        """Every problem's first sample, then every second one. A failed problem keeps its rows, with blank samples."""
        run = self.batch.run
        for sample in range(self.params.n):
            failed = {} if self.params.early_stop and sample else self.errors
            for start in range(0, len(self.problems), PAGE):
                places = [(index, sample) for index in range(start, min(start + PAGE, len(self.problems)))]
                saved = await saved_samples(run.store, run.id, places)
                yield {place: saved.get(place) or Graded() for place in places if place in saved or place[0] in failed}

    def _row(self, place: Place, sample: Graded) -> dict[str, Any]:
        problem = self.problems[place[0]]
        row = {self._kept_names[name]: value for name, value in problem.cells.items()}
        row |= {"completion": sample.completion, "sample": place[1]}
        row |= {name: getattr(sample, name) for name in SAMPLE_FIELDS}
        row |= {"gold": problem.gold, "correct": sample.correct}
        return row if sample.attempts else row | {"error": self.errors[place[0]]}

    def _chat(self, problem: Problem, sample: Graded) -> dict[str, Any]:
        asked = SOLVE.format(problem=problem.question) if self.problems.plain else problem.question
        reply = f"{OPEN}\n{sample.thinking}\n{CLOSE}\n\n{sample.response}"
        return {"messages": [{"role": "user", "content": asked}, {"role": "assistant", "content": reply}]}

    @cached_property
    def _kept_names(self) -> dict[str, str]:
        """An input column with the name of one of ours, in any spelling, is kept under a name that is free."""
        ours = set(map(column_key, (*ADDED, "error")))
        taken, names = set(map(column_key, self.problems.columns)), {}
        for column in self.problems.columns:
            name = column
            while column_key(column) in ours and column_key(name) in taken:
                name = f"input_{name}"
            names[column] = name
            taken.add(column_key(name))
        return names


def _cell(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _jsonl(rows: Iterable[Mapping[str, Any]]) -> str:
    """Line separators are escaped, since many readers would end a line at one."""
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    for separator in "\x85\u2028\u2029":
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    return text
