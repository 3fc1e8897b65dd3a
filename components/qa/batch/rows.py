"""The input file as questions. Every row is checked, and an error names the row and the field."""

import ast
import json
import re
import reprlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ...errors import InputError
from ...evidence.library import Passage
from ...evidence.tables import Row, is_empty, read_table
from .models import DataType

T = TypeVar("T")
Spans = tuple[str, ...]  # One right answer. Only DROP's have more than one span.

FLAG = "need_retrieve_predicted"
COLUMNS = (
    "question",
    FLAG,
    "cotriever_results",
    "refer_passage",
    "answer",
    "answers",
    "answer_ground_truth",
    "passage",
    "query_id",
)

_FLAGS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_LITERAL = re.compile(r"""\[\s*\]|[\[{][\s\[{]*+["'].*[\]}]""", re.DOTALL)  # Not "[1] A footnote", nor "[0, 1]".


@dataclass(frozen=True)
class Question:
    """`passages` were retrieved for it, and `passage` is DROP's own. A `flag` of None leaves retrieval to the gate."""

    row: Row
    text: str
    flag: bool | None
    passages: Sequence[Passage]
    golds: Sequence[Spans]
    passage: str = ""
    query_id: str = ""


def read_questions(path: Path, data_type: DataType) -> list[Question]:
    questions, first_use = list[Question](), dict[str, int]()
    for row in read_table(path, COLUMNS):
        try:
            question = _question(row, data_type)
            if question.query_id and (first := first_use.setdefault(question.query_id, row.number)) != row.number:
                raise InputError(f"“query_id” is the same as in row {first}; give each row its own.")
        except InputError as error:
            raise InputError(f"{path.name}, row {row.number}: {error}") from error
        questions.append(question)
    return questions


def _question(row: Row, data_type: DataType) -> Question:
    drop = data_type == "drop"
    return Question(
        row=row,
        text=_required(row, "question"),
        flag=_field(row, FLAG, _flag),
        passages=_field(row, "cotriever_results", _results) or _field(row, "refer_passage", _passages) or (),
        golds=_field(row, "answer", _drop_gold if drop else _golds)
        or _field(row, "answers", _several_golds)
        or _field(row, "answer_ground_truth", _golds)
        or (),
        passage=_required(row, "passage") if drop else "",
        query_id=_required(row, "query_id") if drop else "",
    )


def _field(row: Row, name: str, read: Callable[[Any], T]) -> T | None:
    """None if it is empty. `read` raises a ValueError that completes a sentence about the field."""
    try:
        return None if (value := row.get(name)) is None else read(value)
    except ValueError as error:
        raise InputError(f"“{name}” {error}.") from error


def _required(row: Row, name: str) -> str:
    if not (text := _field(row, name, _text)):
        raise InputError(f"“{name}” is missing or empty; give every row one.")
    return text


def _text(value: object) -> str:
    if not isinstance(value, str | int | float):
        raise ValueError(f"holds {reprlib.repr(value)}; give text there")
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ValueError(f"holds half a character, {text[error.start]!a}; remove it") from error
    return text


def _flag(value: object) -> bool:
    if (flag := _FLAGS.get(_text(value).lower())) is None:
        raise ValueError(f"is {reprlib.repr(value)}; write true or false, or leave it empty")
    return flag


def _results(value: object) -> list[Passage]:
    if not isinstance(results := _unpacked(value), list):
        raise ValueError('is not a list; write it as [{"text": "..."}]')
    return _passages(results)


def _passages(value: object) -> list[Passage]:
    passages = []
    for item in _listed(value):
        fields = item if isinstance(item, dict) else {"text": item}
        if "text" not in fields:
            raise ValueError("holds a passage without “text”; give each one")
        if not is_empty(fields["text"]):
            passages.append(Passage(_text(fields.get("title") or ""), "", _text(fields["text"])))
    return passages


def _golds(value: object) -> list[Spans]:
    """Alternatives, any of which is right. SQuAD keeps them under "text"."""
    golds = []
    for item in _listed(_unpacked(value)):
        golds += _golds(item["text"]) if isinstance(item, dict) and "text" in item else [_spans(item)]
    return [spans for spans in golds if spans]


def _several_golds(value: object) -> list[Spans]:
    """Under "answers", even "[0, 1]" is a list and no interval."""
    return _golds(_literal(value) if isinstance(value, str) and value.startswith("[") else value)


def _drop_gold(value: object) -> list[Spans]:
    """A list under DROP's "answer" is the spans of one answer."""
    items = _listed(_unpacked(value))
    return _golds([items] if all(isinstance(item, str) for item in items) else items)


def _spans(value: object) -> Spans:
    if isinstance(value, dict) and value.keys() & {"number", "spans", "date"}:  # As in DROP's own files.
        date = value.get("date")
        if isinstance(date, dict):
            date = " ".join(_spans([date.get(part) for part in ("day", "month", "year")]))
        return _spans(value.get("number")) or _spans(value.get("spans")) or _spans(date)
    return tuple(_text(span) for span in _listed(value) if not is_empty(span))


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _unpacked(value: object) -> object:
    return _literal(value.strip()) if isinstance(value, str) and _LITERAL.fullmatch(value.strip()) else value


def _literal(cell: str) -> object:
    """A CSV cell holds a list or an object as JSON or, when pandas saved it, as Python writes it."""
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        # NumPy leaves out the commas, and Python would then join the strings without a word.
        if repr(literal := ast.literal_eval(cell)).replace(" ", "") == cell.replace(" ", ""):
            return literal
    raise ValueError('holds a list that cannot be read; write it as JSON, such as ["one", "two"]')
