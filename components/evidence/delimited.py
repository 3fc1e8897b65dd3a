"""CSV and TSV text into named cells: which delimiter it uses, and which row is its header.

`csv.Sniffer` is no help here, as title rows and cells of prose mislead it.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import median_high

from ..errors import InputError
from .files import MAX_TEXT_BYTES

# In order of preference on a tie: a tab or a semicolon is less likely than a comma to be part of the text.
DELIMITERS = "\t;,"
# Enough for the rows of data to outnumber any title rows.
SAMPLE_ROWS = 50

_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)

csv.field_size_limit(MAX_TEXT_BYTES)  # The default refuses a cell of more than 131,072 characters.


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header_index: int
    header: list[str]
    fit: tuple[int, bool, int]  # Compared in order: expected names found, several columns, few rows left over.


def column_key(name: str) -> str:
    """What stays the same however a column's name is typed."""
    return re.sub(r"[\s_-]", "", name).casefold()


def read_delimited(text: str, name: str, expected: Collection[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """The first line and the cells of each row under the header. `name` is the file's, for messages."""
    delimiters = DELIMITERS
    if hint := _EXCEL_HINT.match(text):
        delimiters, text = hint[1], text[hint.end() - 1 :]
    keys = {column_key(column) for column in expected}
    layout = max((_layout(text, delimiter, keys) for delimiter in delimiters), key=lambda layout: layout.fit)
    if not layout.header:
        return
    # A header typed as `a, b` shows that the space belongs to the delimiter.
    spaced = len(layout.header) > 1 and all(cell.startswith(" ") for cell in layout.header[1:])
    records = islice(_records(text, name, layout.delimiter, spaced), layout.header_index, None)
    line, header = next(records)
    header = header[: _width(header)]
    for column, count in Counter(cell.strip().casefold() for cell in header).items():
        if column and count > 1:
            raise InputError(f"{name}, line {line}: {count} columns are called “{column}”; give each its own name.")
    for line, cells in records:
        yield line, _named(cells, header, f"{name}, line {line}")


def _named(cells: list[str], header: list[str], place: str) -> dict[str, str]:
    if len(cells) < len(header) or _width(cells) > len(header):
        raise InputError(
            f"{place}: the header has {len(header)} columns but this row has {len(cells)}; "
            "give it one cell for each, with double quotes around a cell that holds the delimiter."
        )
    named = {}
    for index, (column, cell) in enumerate(zip(header, cells, strict=False)):
        if column.strip() or (index == 0 and cell.strip()):  # pandas and R leave their index column unnamed.
            named[column] = cell
        elif cell.strip():
            raise InputError(f"{place}: column {index + 1} holds a value but has no name; name it in the header.")
    return named


def _records(text: str, name: str, delimiter: str, spaced: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=spaced, strict=True)
    line = 1
    try:
        for cells in reader:
            if _width(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {line}: a quoted cell does not end at its closing quote; "
            "put quotes around the whole cell and double any inside it."
        ) from error


def _layout(text: str, delimiter: str, expected: set[str]) -> _Layout:
    """Where the header would be under this delimiter, and how well the rows would then fit it."""
    rows = list(islice(filter(_width, csv.reader(io.StringIO(text), delimiter=delimiter)), SAMPLE_ROWS))
    if not rows:
        return _Layout(delimiter, 0, [], (0, False, 0))
    usual = median_high(map(_filled, rows))
    first_full = next((index for index, row in enumerate(rows[:-1]) if not _is_title(row, usual)), 0)
    hits = [len(expected.intersection(map(column_key, row))) for row in rows]
    index = first_full if hits[first_full] == max(hits) else hits.index(max(hits))
    width = _width(rows[index])
    fitting = sum(_width(row) <= width <= len(row) for row in rows[index:])
    left_over = len(rows) - fitting
    return _Layout(delimiter, index, rows[index], (hits[index], width > 1, -left_over))


def _is_title(row: list[str], usual: int) -> bool:
    """A title or a note above the table fills at most half as many cells as the rows do."""
    lacks_only_index_name = not row[0].strip() and _filled(row) == usual - 1 == len(row) - 1
    return 2 * _filled(row) <= usual and not lacks_only_index_name


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _width(cells: list[str]) -> int:
    """The number of cells, less the empty ones that a spreadsheet pads a row with."""
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1].strip()), 0)
