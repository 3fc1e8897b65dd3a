"""HTML as one block for each section.

trafilatura decodes and parses HTML, but its extractor is not used. Made for news articles, it drops table cells
that hold links, the headings of plain pages and a second article, and flattens the tables of a short page.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from .blocks import Block, Heading, one_line, sections, table_row

_UNREAD_TAG = re.compile("annotation|button|dialog|footer|iframe|nav|noscript|script|select|style|svg|template|title")
_UNREAD_ROLES = ("navigation", "contentinfo", "search", "dialog")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCK_TAG = re.compile(
    "address|article|aside|blockquote|caption|center|details|div|d[dlt]|fieldset|figcaption|figure|footer|form"
    "|h[1-6r]|header|li|main|[ou]l|p|pre|section|summary|table|tbody|t[dhr]"
)
_EXPONENT = re.compile(r"[-−]?\d+")
# Where a page marks its main text, a short list of links in it is more likely content than a menu.
_MENU_LINKS = 2
_MENU_LINKS_IN_MAIN = 10
# Wider or taller than any real merged cell.
_MAX_SPAN = 50


def html_text(html: str | bytes) -> list[Block]:
    """The page's main text and tables, without menus and footers. No blocks where it has none."""
    from trafilatura.utils import decode_file, load_html

    markup = decode_file(html).lstrip("\ufeff")
    # `load_html` refuses a fragment, and a second opening tag does a whole page no harm.
    tree = None if "\0" in markup else load_html(f"<html>{markup}")
    if tree is None:
        return []
    title = "".join(tree.xpath("(//title[not(ancestor::svg)])[1]/text()"))
    for element in [element for element in tree.iter("*") if _is_unread(element)]:
        element.clear(keep_tail=True)  # Not `drop_tree`, which takes quadratic time.
    main = [element for element in tree.xpath('//*[self::main or @role = "main"]') if element.text_content().strip()]
    root, min_links = (main[0], _MENU_LINKS_IN_MAIN) if main else (tree, _MENU_LINKS)
    for menu in [element for element in root.iterdescendants("ul", "div", "p") if _is_menu(element, min_links)]:
        menu.clear(keep_tail=True)
    return sections(_parts(root), title)


def _is_unread(element: Any) -> bool:
    hidden = element.get("hidden") in ("", "hidden") or "display:none" in element.get("style", "").replace(" ", "")
    furniture = _UNREAD_TAG.fullmatch(element.tag) or element.get("role") in _UNREAD_ROLES
    is_permalink = element.tag == "a" and element.text in ("¶", "#")
    return element.tag not in ("html", "body") and bool(hidden or furniture or is_permalink)


def _is_menu(element: Any, min_links: int) -> bool:
    """Several links and no other words, outside a table."""
    links = element.findall(".//a[@href]")
    if len(links) < min_links or element.xpath("ancestor::table or .//table or .//h1 or .//h2 or .//h3"):
        return False
    return sum(map(_letters, links)) >= _letters(element)


def _letters(element: Any) -> int:
    return len(re.sub(r"\W+", "", element.text_content()))


def _parts(parent: Any) -> Iterator[Heading | str]:
    nodes = [parent.text or "", *(node for child in parent for node in (child, child.tail or ""))]
    for is_block, group in groupby(nodes, _is_block):
        if is_block:
            yield from (part for element in group for part in _block(element))
        else:
            yield one_line("".join(map(_inline, group)))


def _is_block(node: Any) -> bool:
    return not isinstance(node, str) and any(_BLOCK_TAG.fullmatch(inner.tag) for inner in node.iter("*"))


def _block(element: Any) -> Iterator[Heading | str]:
    if element.tag in _HEADINGS:
        yield Heading(int(element.tag[1]), _inline(element))
    elif element.tag == "pre":
        yield f"```\n{element.text_content().strip()}\n```"
    elif element.tag == "li" and not element.xpath(".//li or .//pre or .//table or .//h2 or .//h3"):
        yield f"- {text}" if (text := one_line(_inline(element))) else ""
    elif element.tag == "table" and not element.xpath(".//h1 or .//h2 or .//h3") and _holds_data(element):
        yield from (one_line(_inline(caption)) for caption in element.findall("caption"))
        yield "\n".join(filter(None, _rows(element)))
    else:
        yield from _parts(element)


def _holds_data(table: Any) -> bool:
    """A table of one column only lays the page out."""
    return bool(table.xpath("tr/*[2] or */tr/*[2]"))


def _rows(table: Any) -> Iterator[str]:
    """Merged cells keep their columns, and one that spans rows is repeated in each."""
    above: dict[int, tuple[str, int]] = {}
    for row in table.xpath("tr | */tr"):
        cells = {column: (text, rows - 1) for column, (text, rows) in above.items() if rows > 1}
        column = 0
        for cell in row.xpath("td | th"):
            for text in [_inline(cell), *[""] * (_span(cell, "colspan") - 1)]:
                while column in cells:
                    column += 1
                cells[column] = (text, _span(cell, "rowspan"))
        above = cells
        yield table_row(text for _, (text, _) in sorted(cells.items()))


def _span(cell: Any, name: str) -> int:
    value = cell.get(name, "").strip()[:4]
    return min(int(value), _MAX_SPAN) if value.isdecimal() else 1


def _inline(node: Any) -> str:
    if isinstance(node, str):
        return node
    text = (node.text or "") + "".join(_inline(child) + (child.tail or "") for child in node)
    if node.tag == "sup" and _EXPONENT.fullmatch(text):
        return f"^{text}"
    return f" {text} " if node.tag == "br" or _BLOCK_TAG.fullmatch(node.tag) else text
