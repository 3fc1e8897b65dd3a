"""Rows from CSV, TSV, JSON and JSONL files as people save them, and CSV that is safe to open in a spreadsheet."""

import csv
import io
import json
import math
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import InputError
from .delimited import column_key, read_delimited
from .files import read_text

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".json", ".jsonl", ".ndjson"})

_FORMULA = re.compile(r"\s*+(?![+-]\d+(?:[.,]\d+)?%?\Z)[=+\-@]")


@dataclass(frozen=True)
class Row:
    """`number` is the row's first line in the file or, in a JSON list, its place from 1."""

    number: int
    cells: dict[str, Any]

    def get(self, *names: str) -> Any:
        """The first filled cell under these names, whatever their case, spaces, hyphens and underscores; or None."""
        return next((self._filled[key] for key in map(column_key, names) if key in self._filled), None)

    @cached_property
    def _filled(self) -> dict[str, Any]:
        return {column_key(name): value for name, value in reversed(self.cells.items()) if not is_empty(value)}


def is_empty(value: object) -> bool:
    """Zero and false are values. NaN is how pandas writes a missing one."""
    if isinstance(value, str):
        return not value.strip()
    return value in (None, [], {}) or (isinstance(value, float) and math.isnan(value))


def read_table(path: Path, expected: Collection[str] = ()) -> list[Row]:
    """The file's rows, at least one. `expected` names columns that help to find a header under title rows."""
    suffix = path.suffix.lower()
    if suffix not in TABLE_SUFFIXES:
        raise InputError(f"{path.name} is not a table that can be read: save it as CSV, TSV, JSON or JSONL.")
    text = read_text(path)
    if suffix in (".csv", ".tsv"):
        rows = [Row(number, cells) for number, cells in read_delimited(text, path.name, expected)]
    else:
        rows = _json_rows(text, path.name)
    if not rows:
        raise InputError(f"{path.name} has no rows: add at least one.")
    return rows


def write_csv(rows: Iterable[Sequence[object]]) -> str:
    """CSV text. An apostrophe goes before text that a spreadsheet would run as a formula."""
    out = io.StringIO()
    csv.writer(out).writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in rows
    )
    return out.getvalue()


def _json_rows(text: str, name: str) -> list[Row]:
    """The first character tells a list from one object a line, since either is often saved under the other's suffix."""
    if text.lstrip().startswith("["):
        unit, items = "item", list(enumerate(_parse_json(text, name, 1), 1))
    else:
        # Not `splitlines`, which also cuts at the U+2028 that a JSON string may hold.
        lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        if lines and lines[0][1].strip() == "{":
            raise InputError(
                f"{name}, line {lines[0][0]}: an object is spread over several lines; "
                "give a list of objects in [ ], or one whole object a line."
            )
        unit, items = "line", [(number, _parse_json(line, name, number)) for number, line in lines]
    for number, item in items:
        if not isinstance(item, dict):
            raise InputError(f'{name}, {unit} {number}: this is not an object; write each row as {{"column": value}}.')
    return [Row(number, item) for number, item in items]


def _parse_json(text: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise InputError(f"{name}, {place}: the JSON is broken ({error.msg}); correct it there.") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{name}, line {first_line}: a value is too deep or too long; simplify it.") from error
