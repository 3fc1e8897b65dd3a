"""Markdown as one block for each section."""

import re
from itertools import pairwise

from .blocks import Block, Heading, sections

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
