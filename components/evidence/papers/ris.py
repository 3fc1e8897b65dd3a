"""Papers from RIS. It is parsed here because rispy drops or joins records that lack `ER` without a word."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...errors import InputError
from ..blocks import tidy
from ..files import read_text
from .names import Verbatim, given_first
from .paper import Paper, bibtex_kind, find_year, make_paper

Record = dict[str, list[str]]

_TAGGED = re.compile(r"([A-Z][A-Z0-9])(?:\s{2,}[-–—]|\s-(?=\s|$))(.*)", re.DOTALL)


def read_ris(path: Path) -> Iterator[Paper]:
    for line, record in _records(read_text(path), path.name):
        paper = _paper(record)
        if not paper.title:
            raise InputError(f"{path.name}, line {line}: the record has no title; add a TI line or delete the record.")
        yield paper


def _records(text: str, name: str) -> list[tuple[int, Record]]:
    """Each record's first line, and the lines under each of its tags. Untagged text between records is a heading."""
    records: list[tuple[int, Record]] = []
    tag = "ER"
    for number, line in enumerate(map(tidy, text.split("\n")), 1):
        if match := _TAGGED.match(line):
            if match[1] == "TY":
                if tag != "ER":
                    break
                records.append((number, {}))
            elif tag == "ER" and match[1] != "ER":
                raise InputError(f"{name}, line {number}: a RIS record must start with a line like “TY  - JOUR”.")
            tag, line = match.groups()
        if tag != "ER" and line.strip():
            records[-1][1].setdefault(tag, []).append(line.strip())
    if not records:
        raise InputError(f"{name} holds no RIS record: export the references as RIS, BibTeX or CSL-JSON.")
    if tag != "ER":
        raise InputError(f"{name}, line {records[-1][0]}: the record is cut off; export it again or add “ER  -”.")
    return records


def _paper(record: Record) -> Paper:
    def lines(*tags: str) -> list[str]:
        return next((record[tag] for tag in tags if tag in record), [""])

    # EndNote marks an organisation with a comma at the end.
    names = [Verbatim(name[:-1]) if name.endswith(",") else name for name in lines("AU", "A1", "ED", "A2")]
    return make_paper(
        key=lines("ID")[0],
        title=" ".join(dict.fromkeys(lines("TI", "T1", "CT", "BT"))),
        abstract=" ".join(lines("AB", "N2")),
        authors=given_first(names),
        date=next(filter(find_year, (lines(tag)[0] for tag in ("PY", "Y1", "DA"))), ""),
        venue=" ".join(dict.fromkeys(lines("T2", "JF", "JO", "BT", "JA", "J2"))),
        publisher=lines("PB")[0],
        volume=lines("VL")[0],
        issue=lines("IS")[0],
        pages=f"{lines('SP')[0]}-{lines('EP')[0]}",
        doi=lines("DO", "DI")[0],
        url=lines("UR")[0],
        kind=bibtex_kind(lines("TY")[0]),
    )
