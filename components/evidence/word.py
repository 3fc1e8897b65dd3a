"""A Word document as one block for each section, with tracked changes taken as accepted.

It walks the XML, because python-docx's paragraphs leave out inserted text, content controls and text boxes.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from .blocks import MAX_TITLE_CHARS, Block, Heading, sections, table_row
from .files import MAX_FILE_BYTES, MAX_TEXT_BYTES, MEGABYTE, read_bytes

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_TEXT = (f"{_W}t", "{http://schemas.openxmlformats.org/officeDocument/2006/math}t")
_CHARACTERS = {f"{_W}tab": " ", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
_SUPERSCRIPT = f"{_W}rPr/{_W}vertAlign[@{_W}val='superscript']"
# Formatting, removed text, and the second copy of a text box that is kept for old versions of Word.
_UNREAD = (
    f"{_W}pPr",
    f"{_W}del",
    f"{_W}moveFrom",
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
)
# Word stores its built-in styles under their English names in every language.
_HEADING_STYLE = re.compile(r"title|heading (\d)", re.IGNORECASE)
# An encrypted .docx is wrapped in the container of the old .doc format.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def read_docx(path: Path) -> list[Block]:
    document = _open(path)
    levels = {
        style.style_id: int(match[1] or 0)
        for style in document.styles
        if (match := _HEADING_STYLE.fullmatch(style.name or ""))
    }
    parts = [part for part in _parts(document.element.body, levels) if part]
    return sections([*parts, *_notes(document)], _title(parts))


def _open(path: Path) -> Any:
    import docx

    data = read_bytes(path)
    if data.startswith(_COMPOUND_FILE):
        raise InputError(f"{path.name} has a password or is in the old .doc format: save it as .docx without one.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
        xml_size = sum(member.file_size for member in members if member.filename.endswith(".xml"))
        if xml_size > MAX_TEXT_BYTES or sum(member.file_size for member in members) > MAX_FILE_BYTES:
            raise InputError(
                f"{path.name} unpacks to more than {MAX_TEXT_BYTES // MEGABYTE} MB of text "
                f"or {MAX_FILE_BYTES // MEGABYTE} MB in all: split it into smaller files."
            )
        return docx.Document(io.BytesIO(data))
    # lxml's error for broken XML is a SyntaxError.
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, SyntaxError, ValueError) as error:
        raise InputError(f"{path.name} is damaged or not a Word file: open it and save it again as .docx.") from error


def _title(parts: list[Heading | str]) -> str:
    """The opening line. The title in the file's properties is not used: it is often left over from a template."""
    if not parts or any(isinstance(part, Heading) and part.level == 0 for part in parts):
        return ""  # A paragraph in the Title style already heads every section after it.
    first = parts[0].text if isinstance(parts[0], Heading) else parts[0]
    return first if len(first) <= MAX_TITLE_CHARS and not first.startswith(("|", "- ")) else ""


def _parts(parent: Any, levels: dict[str, int]) -> Iterator[Heading | str]:
    for element in _children(parent, "p", "tbl"):
        if element.tag == f"{_W}tbl":
            yield "\n".join(filter(None, (table_row(_cells(row)) for row in _children(element, "tr"))))
        elif text := _text(element).strip():
            if element.style in levels:
                yield Heading(levels[element.style], text)
            else:
                yield text if element.find(f"{_W}pPr/{_W}numPr") is None else f"- {text}"


def _cells(row: Any) -> Iterator[str]:
    """One text for each column, so that a merged cell does not shift those after it."""
    for cell in _children(row, "tc"):
        yield _text(cell)
        yield from [""] * (min(cell.grid_span, 63) - 1)  # Word allows 63 columns.


def _notes(document: Any) -> Iterator[Heading | str]:
    from docx.oxml.parser import parse_xml

    for link in document.part.rels.values():
        kind = link.reltype.rpartition("/")[2]
        if kind in ("footnotes", "endnotes") and (text := _text(parse_xml(link.target_part.blob)).strip()):
            yield from (Heading(1, kind.capitalize()), text)


def _children(parent: Any, *names: str) -> Iterator[Any]:
    """The nearest elements with these names, through wrappers such as content controls."""
    for child in parent.iterchildren("*"):
        if child.tag.removeprefix(_W) in names:
            yield child
        elif child.tag not in _UNREAD:
            yield from _children(child, *names)


def _text(element: Any) -> str:
    if element.tag in _TEXT:
        return element.text or ""
    inner = "".join(_text(child) for child in element.iterchildren("*") if child.tag not in _UNREAD)
    if inner.lstrip("-−").isdigit() and element.find(_SUPERSCRIPT) is not None:
        return f"^{inner}"  # Or ten cubed would read as 103.
    return f"\n{inner}\n" if element.tag == f"{_W}p" else _CHARACTERS.get(element.tag, inner)
