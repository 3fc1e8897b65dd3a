"""Text from users, documents and models as HTML in which nothing comes alive: no script, form or remote image."""

import base64
import io
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from html import escape
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.texmath import texmath_plugin
from PIL.Image import Image

from ..evidence.citations import Sentence, write_markers

_TAGS = "p br hr h1 h2 h3 h4 h5 h6 em strong s code pre blockquote ul ol li a table thead tbody tr th td"
_MATH_TAGS = "math mrow mi mn mo ms mtext mspace mfrac msqrt mroot msub msup msubsup munder mover munderover mstyle"
_MATH_TAGS += " mtable mtr mtd menclose mpadded mphantom"
_CLEANER = nh3.Cleaner(
    tags={*_TAGS.split(), *_MATH_TAGS.split()},
    attributes={
        "a": {"href"},
        "ol": {"start"},
        "*": {"display", "displaystyle", "stretchy", "fence", "accent", "mathvariant", "linethickness"},
    },
    url_schemes={"http", "https"},
    url_relative="deny",
    set_tag_attribute_values={"a": {"target": "_blank"}},
)
MAX_FORMULA = 2000  # Characters.
_BRACKETED = re.compile(rf"\\\[(.{{1,{MAX_FORMULA}}}?)\\\]", re.DOTALL)

# Citations pass through Markdown as these private-use characters around a sentence's index.
_MARK_START, _MARK_END = "\ue000", "\ue001"
_MARK = re.compile(f"{_MARK_START}(\\d+){_MARK_END}")
_SUPPORT = {"supported": ("✓", "supported"), "unsupported": ("?", "not confirmed"), "unchecked": ("", "unchecked")}


def _formula(_renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    latex = tokens[index].content
    if len(latex) <= MAX_FORMULA:
        try:
            return convert(latex, display="block" if "block" in tokens[index].type else "inline")
        except Exception:  # Its errors share no base class, and a formula that is still streaming is often broken.
            return f"<code>{escape(latex)}</code>"
    return escape(latex)


def _bracketed_formula(state: StateInline, silent: bool) -> bool:
    """The plugin reads \\[...\\] only as a paragraph of its own, and models write it anywhere."""
    if not (found := _BRACKETED.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("math_inline", "math", 0).content = found[1]
    state.pos = found.end()
    return True


_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")
_MARKDOWN.use(dollarmath_plugin, allow_space=False, allow_digits=False, allow_labels=False, double_inline=True)
_MARKDOWN.use(texmath_plugin, delimiters="brackets")
_MARKDOWN.inline.ruler.before("escape", "bracketed_formula", _bracketed_formula)
for _rule in ("math_inline", "math_inline_double", "math_block", "math_block_eqno"):
    _MARKDOWN.add_render_rule(_rule, _formula)


@lru_cache(maxsize=256)
def markdown(text: str) -> str:
    return _CLEANER.clean(_MARKDOWN.render(text))


def cited_markdown(text: str, sentences: Sequence[Sentence], run_id: str, checked: bool = True) -> str:
    """With a button for each citation."""

    def buttons(match: re.Match[str]) -> str:
        return citation_buttons(sentences[int(match[1])], run_id, int(match[1]), checked)

    def placeholder(index: int, sentence: Sentence) -> str:
        return f"{_MARK_START}{index}{_MARK_END}" if sentence.sources or sentence.support == "unsupported" else ""

    plain = text.replace(_MARK_START, " ").replace(_MARK_END, " ")
    plain = re.sub(r"&#(?=x0*e00[01];|0*5734[45];)", "& ", plain, flags=re.IGNORECASE)  # Nor spelled as entities.
    return _MARK.sub(buttons, markdown(write_markers(plain, sentences, placeholder)))


def citation_buttons(
    sentence: Sentence, run_id: str, index: int, checked: bool, pages: Mapping[int, int] | None = None
) -> str:
    """They open the evidence. Until the run has `checked` all that it will, an unchecked sentence is not called so."""
    sign, label = _SUPPORT[sentence.support]
    marks = "".join(
        f'<button class="cite {sentence.support}" data-run="{escape(run_id)}" data-sentence="{index}" data-source="{n}"'
        f' title="Source {n}: {label}" aria-label="Source {n}: {label}">'
        f"{n}{f', p. {pages[n]}' if pages and n in pages else ''}{sign}</button>"
        for n in sentence.sources
    )
    flagged = sentence.support == "unsupported" or (sentence.support == "unchecked" and checked)
    return marks + (f'<span class="flag {sentence.support}">{label}</span>' if flagged else "")


def highlighted(text: str, quotes: Sequence[str]) -> str:
    pattern = "|".join(re.escape(quote) for quote in quotes if quote) or "(?!)"
    pieces = re.split(f"({pattern})", text)
    return "".join(f"<mark>{escape(piece)}</mark>" if odd % 2 else escape(piece) for odd, piece in enumerate(pieces))


def link(location: str) -> str:
    """A URL as a link, and anything else as text."""
    if re.match(r"https?://\S+$", location):
        return f'<a href="{escape(location)}" target="_blank" rel="noopener noreferrer">{escape(location)}</a>'
    return escape(location)


def fold(summary: str, body: str, opened: bool = False) -> str:
    return f"<details{' open' * opened}><summary>{summary}</summary>{body}</details>"


def table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The cells are HTML already."""
    header = "".join(f"<th>{escape(name)}</th>" for name in head)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f'<div class="scroll"><table><thead><tr>{header}</tr></thead><tbody>{body}</tbody></table></div>'


def tiles(facts: Mapping[str, str]) -> str:
    cards = (
        f'<div class="card"><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>' for name, value in facts.items()
    )
    return f'<dl class="tiles">{"".join(cards)}</dl>'


def picture(image: Image, alt: str) -> str:
    """Inline, so that no file of the user's has to be served."""
    jpeg = io.BytesIO()
    image.convert("RGB").save(jpeg, "JPEG", quality=80)
    return f'<img alt="{escape(alt)}" src="data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}">'
