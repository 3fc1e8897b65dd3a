"""Any supported file as blocks of text, or an error that names the file and the cause."""

from collections.abc import Callable
from pathlib import Path

from ..errors import InputError
from .blocks import MAX_TITLE_CHARS, Block, as_title, tidy
from .delimited import column_key
from .files import MEGABYTE, read_bytes, read_text
from .markup import markdown_text
from .pdf import read_pdf
from .tables import TABLE_SUFFIXES, Row, is_empty, read_table
from .webpage import html_text
from .word import read_docx

# A parsed page takes many times its size in memory.
MAX_HTML_BYTES = 20 * MEGABYTE
TEXT_COLUMNS = ("text", "abstract", "content", "body", "context")


def read_document(path: Path) -> list[Block]:
    """At least one block, in reading order."""
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(
            f"{path.name} is not a kind of file that can be read: "
            "save it as PDF, DOCX, HTML, Markdown, text (.txt), CSV, TSV, JSON or JSONL."
        )
    blocks = [block for block in reader(path) if block.text]
    if not blocks:
        raise InputError(f"{path.name} holds no text: choose a file with something to read.")
    return blocks


def _read_html(path: Path) -> list[Block]:
    return html_text(read_bytes(path, MAX_HTML_BYTES))


def _read_markdown(path: Path) -> list[Block]:
    return markdown_text(read_text(path))


def _read_plain(path: Path) -> list[Block]:
    text = tidy(read_text(path))
    first, *others = text.split("\n", 2)
    stands_alone = others and not others[0].strip() and len(first) <= MAX_TITLE_CHARS
    return [Block(text, as_title(first) if stands_alone else "")]


def _read_rows(path: Path) -> list[Block]:
    return [_row_block(row) for row in read_table(path)]


def _row_block(row: Row) -> Block:
    """The row's main text, then its other cells as `column: value`."""
    title = _plain(row.get("title"))
    main = next((column for column in TEXT_COLUMNS if row.get(column) is not None), None)
    used = {main, "title"} if main and len(title) <= MAX_TITLE_CHARS else {main}
    others = _plain({column.strip(): value for column, value in row.cells.items() if column_key(column) not in used})
    text = _plain(row.get(main)) if main else ""
    return Block(tidy(f"{text}\n\n{others}"), as_title(title), row=row.number)


def _plain(value: object) -> str:
    """A cell as text, without JSON's brackets and quotes."""
    if isinstance(value, dict):
        pairs = ((key, _plain(item)) for key, item in value.items())
        return "; ".join(f"{key}: {text}" if key else text for key, text in pairs if text)
    if isinstance(value, list):
        return ", ".join(filter(None, map(_plain, value)))
    return "" if is_empty(value) else str(value).strip()


_READERS: dict[str, Callable[[Path], list[Block]]] = {
    ".pdf": read_pdf,
    ".docx": read_docx,
    ".html": _read_html,
    ".htm": _read_html,
    ".md": _read_markdown,
    ".markdown": _read_markdown,
    ".txt": _read_plain,
    **dict.fromkeys(TABLE_SUFFIXES, _read_rows),
}
DOCUMENT_SUFFIXES = frozenset(_READERS)
