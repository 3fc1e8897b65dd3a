import re

from ...evidence.prose import escape_markdown
from ..models import Content
from .layout import Block, Heading, Paragraph, Style, Table, blocks

_STARTS_A_BLOCK = re.compile(r"\A\d*(?=[.)] )|\A(?=[#+~=-])")


def markdown(survey: Content) -> str:
    title = [] if survey.fragment else [f"# {escape_markdown(survey.title)}"]
    body = map(_block, blocks(survey, Style(escape_markdown)))
    entries = "\n".join(f"{reference.n}. {_inert(escape_markdown(reference.entry))}" for reference in survey.references)
    end = [f"## {escape_markdown(survey.labels.references)}", entries, f"*{survey.count()}*"]
    return "\n\n".join([*title, *body, *end]) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * (level + 1)} {text}"
        case Paragraph(text):
            return _inert(text)
        case Table(head, rows):
            return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def _inert(line: str) -> str:
    """So that it starts no list, heading or code block."""
    return _STARTS_A_BLOCK.sub(r"\g<0>\\", line, count=1)
