"""The input file as problems. Every row is checked, then kept on disk, so that memory does not grow with the file."""

import hashlib
import json
import re
import reprlib
from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...evidence.delimited import column_key, read_delimited
from ...evidence.files import read_text
from ...evidence.tables import Row, read_table
from ...scoring.extraction import gold_answer, is_short

COPY = "problems.checked"  # In the run's folder.
PLAIN = ("problem", "question")
GOLD = ("gold", "answer", "reference_solution", "solution")

_JSON_LINES = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{[ \t]*"')
# A decimal comma, or an accountant's minus. In mathematics these mean something else, so they are not guessed at.
_AMBIGUOUS = re.compile(r"-?\d+(?:[.\s]\d{3})*,(?:\d{1,2}|\d{4,})|-?0,\d+|\(\d+(?:\.\d+)?\)|[\d.]+-")
_NO_VALUE = re.compile(r"NaN|nan|N/A|n/a|#[A-Z/0]+[!?]?")  # How spreadsheets and pandas write a missing one.
# The user's turn in the templates of Qwen and SmolLM, DeepSeek, Llama 3, Gemma and Mistral.
_TURN_START = re.compile(r"<\|im_start\|>user|<｜User｜>|>user<\|end_header_id\|>|<start_of_turn>user|\[INST\]")
_TURN_END = re.compile(r"<\|im_end\|>|<｜Assistant｜>|<\|eot_id\|>|<end_of_turn>|\[/INST\]")

NO_GOLD = "{count:,} row(s) are not scored, first row {row}; give a short gold answer, alone, boxed or after ####."
UNSCORED = "Nothing is scored, since no row has a gold answer; to score a file, call that column “answer”."
MISREAD = "{count:,} gold answer(s) may be misread, first row {row}; write a number as -1250.5, and a list as 1, 2."


@dataclass(frozen=True)
class Problem:
    """`row` is its line in the file, and `cells` are that row as it was read."""

    row: int
    text: str
    gold: str | None
    cells: dict[str, Any]

    @property
    def question(self) -> str:
        """Without the chat template, if it has one that is known."""
        turn = _TURN_START.split(self.text)[-1]
        return _TURN_END.split(turn)[0].strip()


@dataclass
class ProblemSet:
    """A `plain` set holds bare problems, and the other kind finished prompts."""

    copy: Path
    plain: bool = True
    graded: int = 0
    digest: str = ""
    columns: dict[str, None] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    offsets: "array[int]" = field(default_factory=lambda: array("Q"))

    def __len__(self) -> int:
        return len(self.offsets)

    def __getitem__(self, index: int) -> Problem:
        with self.copy.open("rb") as file:
            file.seek(self.offsets[index])
            return Problem(**json.loads(file.readline()))


def check_problems(path: Path, folder: Path) -> ProblemSet:
    folder.mkdir(parents=True, exist_ok=True)
    problems, digest = ProblemSet(folder / COPY), hashlib.sha256()
    doubts, first_doubt = Counter[str](), dict[str, int]()
    with problems.copy.open("wb") as copy:
        for row in _rows(path):
            if not problems:
                has_column = "prompt" in map(column_key, row.cells)
                problems.plain = row.get("prompt") is None and not (has_column and row.get(*PLAIN) is None)
            try:
                problem, doubt = _problem(row, problems.plain)
            except InputError as error:
                raise InputError(f"{path.name}, row {row.number}: {error}") from error
            if doubt:
                doubts[doubt] += 1
                first_doubt.setdefault(doubt, row.number)
            problems.graded += problem.gold is not None
            problems.columns |= dict.fromkeys(row.cells)
            problems.offsets.append(copy.tell())
            copy.write(json.dumps(vars(problem)).encode() + b"\n")
            digest.update(json.dumps(row.cells).encode())
    if not problems:
        raise InputError(f"{path.name} has no rows: add at least one.")
    problems.digest = digest.hexdigest()
    problems.notices = [doubt.format(count=count, row=first_doubt[doubt]) for doubt, count in doubts.items()]
    if not (problems.graded or doubts):
        problems.notices.append(UNSCORED)
    return problems


def find_problem(folder: Path, index: int) -> Problem | None:
    """One problem of the run that has this folder."""
    if index < 0 or not (folder / COPY).is_file():
        return None
    with (folder / COPY).open("rb") as file:
        return next((Problem(**json.loads(line)) for line in islice(file, index, None)), None)


def _problem(row: Row, plain: bool) -> tuple[Problem, str]:
    """With the notice that its gold calls for, if any."""
    if (text := _field(row, *(PLAIN if plain else ["prompt"]))) is None:
        names = "“problem” (or “question”, or a templated “prompt”)" if plain else "“prompt”"
        raise InputError(f"{names} is missing or empty; give every row one, under the same name.")
    # In a file that we wrote, `answer` is the model's, also where `gold` is empty.
    reference = _field(row, *(["gold"] if {"gold", "completion"} <= row.cells.keys() else GOLD)) or ""
    gold = gold_answer(reference)
    prose = gold == reference.strip() and not is_short(gold)
    if not gold or prose or _NO_VALUE.fullmatch(gold):
        return Problem(row.number, text, None, row.cells), NO_GOLD if reference else ""
    return Problem(row.number, text, gold, row.cells), MISREAD if _AMBIGUOUS.fullmatch(gold) else ""


def _field(row: Row, *names: str) -> str | None:
    """The first of these that is filled, as text. A prompt keeps its white space, which is part of its template."""
    for name in names:
        if (value := row.get(name)) is None:
            continue
        if not isinstance(value, str | int | float):
            raise InputError(f"“{name}” holds {reprlib.repr(value)}; give text there.")
        if half := re.search("[\ud800-\udfff]", str(value)):
            raise InputError(f"“{name}” holds half a character, {half[0]!a}; remove it.")
        return str(value)
    return None


def _rows(path: Path) -> Iterator[Row]:
    """JSONL is read a line at a time, whatever its size. The text of any other table is read whole."""
    columns = ("prompt", *PLAIN, *GOLD)
    if path.suffix.lower() in (".csv", ".tsv"):
        return (Row(number, cells) for number, cells in read_delimited(read_text(path), path.name, columns))
    if path.is_file():
        with path.open("rb") as file:
            if _JSON_LINES.match(file.read(4096)):
                return _json_lines(path)
    return iter(read_table(path, columns))


def _json_lines(path: Path) -> Iterator[Row]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    yield Row(number, _json_object(line, f"{path.name}, line {number}"))
    except UnicodeDecodeError as error:
        raise InputError(f"{path.name} is not UTF-8 text: save it as UTF-8 and try again.") from error


def _json_object(line: str, place: str) -> dict[str, Any]:
    try:
        cells = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: the JSON is broken ({getattr(error, 'msg', error)}); correct it there.") from error
    if not isinstance(cells, dict):
        raise InputError(f'{place}: this is not an object; write each row as {{"column": value}}.')
    return cells
