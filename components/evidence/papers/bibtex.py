"""Papers from BibTeX and BibLaTeX. bibtexparser splits the file; it neither joins values with `#` nor checks them."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...errors import InputError
from ..blocks import one_line
from ..files import read_text
from .latex import latex_text
from .names import OTHERS, Verbatim, given_first, is_one_name, split_names
from .paper import Paper, clean, find_year, make_paper

# A @string is a journal's name or a list of authors. Without a bound, each could double the one before.
MAX_STRING_CHARS = 10_000

# A wrapped abstract can start a line with a percent sign too. A comment looks like BibTeX, or follows a whole field.
_COMMENT = re.compile(
    r"(?:\A|(?<=[,}\n]\n))(?:[ \t]*%.*\n)+|^[ \t]*%[% \t]*(?:@\w|[\w-]+[ \t]*=|\}[ \t,]*$).*", re.MULTILINE
)
_STRAY_ENTRY = re.compile(
    r"^[ \t]*(?:@\w+[ \t]*(?:$|\S+,)|(?:\w+\{[^\s,]+,[ \t]*)?[\w-]+[ \t]*=[ \t]*[{\"\d])", re.MULTILINE
)
_MARK = re.compile(r'\\[{}"]|[{}"#]')
_NOT_WORKS = frozenset({"xdata", "set", "control", "ieeetranbstctl"})
_VENUE = ("journal", "journaltitle", "booktitle", "eventtitle", "school", "institution", "publisher", "organization")
_INHERITED = ("year", "date", *_VENUE)

logging.getLogger("bibtexparser").setLevel(logging.ERROR)  # It would print what the InputError says.


@dataclass(frozen=True)
class _Entry:
    line: int
    kind: str
    key: str
    fields: dict[str, str]


def read_bibtex(path: Path) -> Iterator[Paper]:
    entries = list(_entries(read_text(path), path.name))
    works = [entry for entry in entries if entry.kind not in _NOT_WORKS]
    if not works:
        raise InputError(f"{path.name} holds no BibTeX entry: export the references again.")
    parents = {entry.key.lower(): entry.fields for entry in reversed(entries) if entry.key}
    for entry in works:
        parent = parents.get(entry.fields.get("crossref", entry.fields.get("xdata", "")).lower(), {})
        try:
            paper = _paper(entry, parent)
        except ValueError as error:
            raise _broken(path.name, entry.line, str(error)) from error
        if not paper.title:
            raise _broken(path.name, entry.line, "it has no title")
        yield paper


def _entries(text: str, name: str) -> Iterator[_Entry]:
    from bibtexparser import model
    from bibtexparser.entrypoint import parse_string

    strings: dict[str, str] = {}
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    for block in parse_string(text, parse_stack=[]).blocks:
        line = (block.start_line or 0) + 1
        while isinstance(block, model.ParsingFailedBlock) and block.ignore_error_block:  # A repeated key or field.
            block = block.ignore_error_block
        try:
            match block:
                case model.ParsingFailedBlock():
                    raise ValueError("a key, brace, quotation mark or comma is missing")
                case model.ImplicitComment() if stray := _STRAY_ENTRY.search(block.comment):
                    line += block.comment.count("\n", 0, stray.start())
                    raise ValueError("this line is outside it, for want of an @ or an opening brace")
                case model.String():
                    strings[block.key.lower()] = value = _value(block.value, strings)
                    if len(value) > MAX_STRING_CHARS:
                        raise ValueError(f"it is longer than {MAX_STRING_CHARS:,} characters")
                case model.Entry():
                    # A comment before a field comes as the start of its name. Of two fields, the first counts.
                    pairs = [(field.key.split("\n")[-1], _value(field.value, strings)) for field in block.fields]
                    fields = {one_line(key).lower(): value for key, value in reversed(pairs) if value.strip()}
                    yield _Entry(line, block.entry_type.lower(), block.key, fields)
        except ValueError as error:
            raise _broken(name, line, str(error)) from error


def _value(source: str, strings: dict[str, str]) -> str:
    """The parts between `#` signs joined, each without its braces or quotes. An undefined name stands for itself."""
    parts: list[str] = []
    depth, quoted, start, position = 0, False, 0, 0
    for mark in _MARK.finditer(source := f"{source}#"):
        if not depth and not quoted:
            bare = source[position : mark.start()].strip()
            if bare.startswith("%") and "\n" not in bare:
                break
            if "=" in bare or (bare and mark[0] != "#"):
                raise ValueError("a comma or a brace is missing")
            parts.append(strings.get(bare.lower(), bare))
            start = position = mark.end()
            depth, quoted = int(mark[0] == "{"), mark[0] == '"'
            continue
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if not depth and mark[0] == ('"' if quoted else "}"):
            parts.append(source[start : mark.start()])
            quoted, position = False, mark.end()
    if depth or quoted:
        raise ValueError("its braces do not pair up")
    return "".join(parts)


def _paper(entry: _Entry, parent: dict[str, str]) -> Paper:
    inherited = {name: parent[name] for name in _INHERITED if name in parent}
    fields = ({"booktitle": parent["title"]} if "title" in parent else {}) | inherited | entry.fields

    def first(*names: str) -> str:
        return next((fields[name] for name in names if name in fields), "")

    def verbatim(name: str) -> str:
        return re.sub(r"\\url|\\(?=[_%&#~$])|[{}]", "", first(name).replace(r"\textunderscore", "_"))

    title = first("title", "note", "howpublished", "url") if entry.kind in ("misc", "online") else first("title")
    link = re.search(r"https?://\S+", verbatim("howpublished"))
    is_arxiv = first("eprinttype", "archiveprefix").lower() in ("", "arxiv")
    return make_paper(
        key=entry.key,
        title=latex_text(": ".join(filter(None, [title, first("subtitle")]))),
        abstract=latex_text(first("abstract")),
        authors=given_first(_names(first("author") or first("editor"))),
        date=next(filter(find_year, [entry.fields.get("date", ""), first("year"), first("date")]), ""),
        venue=latex_text(first(*_VENUE)),
        volume=latex_text(first("volume")),
        issue=latex_text(first("number", "issue")),
        pages=latex_text(first("pages")),
        doi=verbatim("doi"),
        url=verbatim("url") or (link[0] if link else ""),
        arxiv=(first("eprint", "arxivid") if is_arxiv else "") or first("volume"),  # DBLP's is abs/2004.04906.
        kind=entry.kind,
    )


def _names(source: str) -> Iterator[str]:
    from bibtexparser.middlewares.names import split_multiple_persons_names

    for name in split_multiple_persons_names(one_line(source)):
        text = clean(latex_text(name))
        if re.fullmatch(r"\{(?:[^{}]|\{[^{}]*\})*\}", name):
            yield Verbatim(text)
        elif "family" in (parts := dict(re.findall(r"\b(\w+)=([^,]*)", text))):  # BibLaTeX's extended name format.
            yield Verbatim(" ".join(parts[part] for part in ("given", "prefix", "family", "suffix") if part in parts))
        elif is_one_name(text):
            yield text
        elif all(" " in part.strip() for part in split_names(text.strip(";")) if part != OTHERS):
            yield from split_names(text)  # A list typed with commas or semicolons.
        else:
            raise ValueError(f"“{text[:60]}” needs “and” between its names")


def _broken(name: str, line: int, cause: str) -> InputError:
    return InputError(f"{name}, line {line}: the entry cannot be read ({cause}); correct or delete it.")
