"""HTML and Markdown as one block for each section."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from .blocks import Block, Heading, one_line, sections, table_row

_FRONT_MATTER_TITLE = re.compile(r"^title:(.*)", re.MULTILINE | re.IGNORECASE)


def markdown_text(text: str) -> list[Block]:
    """The Markdown under each heading, as it was written."""
    from markdown_it import MarkdownIt
    from mdit_py_plugins.front_matter import front_matter_plugin

    parser = MarkdownIt().enable("table").use(front_matter_plugin).disable("inline")
    lines = text.split("\n")
    parts: list[Heading | str] = []
    title, done = "", 0
    for token, following in pairwise(parser.parse(text)):
        if token.type == "front_matter" and (named := _FRONT_MATTER_TITLE.search(token.content)):
            title = named[1].strip(" \"'")
        elif token.type == "heading_open" and token.level == 0 and token.map:
            parts += ["\n".join(lines[done : token.map[0]]), Heading(int(token.tag[1]), following.content.strip("*"))]
            done = token.map[1]
    return sections([*parts, "\n".join(lines[done:])], title)


def html_text(html: str | bytes) -> list[Block]:
    """The page's main text and tables, without menus and footers. No blocks where it has none."""
    import trafilatura

    tree = trafilatura.load_html(html)
    if tree is None:
        return []
    title = tree.findtext("head/title") or ""
    page = trafilatura.bare_extraction(tree, include_comments=False, include_tables=True, favor_recall=True)
    if not isinstance(page, trafilatura.settings.Document):
        return []
    return sections(_parts(page.body), title)


def _parts(parent: Any) -> Iterator[Heading | str]:
    """Walks trafilatura's simplified tree, whose tags are those of TEI."""
    yield one_line(parent.text or "")
    for element in parent:
        if element.tag == "head":
            level = element.get("rend", "")[1:]
            yield Heading(int(level) if level.isdigit() else 6, _text(element))
        elif element.tag == "table":
            yield "\n".join(filter(None, (table_row(map(_text, row)) for row in element)))
        elif element.tag == "list":
            yield "\n".join(f"- {item}" for item in map(_text, element) if item)
        elif element.tag == "code":
            yield f"```\n{''.join(element.itertext()).strip()}\n```"
        elif element.tag == "div":
            yield from _parts(element)
        else:
            yield _text(element)
        yield one_line(element.tail or "")


def _text(element: Any) -> str:
    return one_line("".join(_pieces(element)))


def _pieces(element: Any) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        gap = "" if child.tag in ("hi", "ref", "code", "del") else " "
        yield from (gap, *_pieces(child), gap, child.tail or "")
