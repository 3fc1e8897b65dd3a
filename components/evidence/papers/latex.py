"""The text that a BibTeX field stands for. Nothing is run, and no file that it names is read."""

import functools
import re
from typing import Any

# As in Pandoc, a dollar sign opens a formula only if it hugs its text and the closing one is not before a digit.
# Exporters leave `%`, `&`, `#`, prices and the tilde of "~5" unescaped, above all in abstracts.
_STRAY = re.compile(r"\\.|\$(?=\S)(?:[^$\\]|\\.){1,300}+(?<=\S)\$(?!\d)|([%&#$]|(?<![^\s(])~(?=\d))")
_LINK = re.compile(r"\\href\{[^{}]*\}")  # pylatexenc raises on it.
_MARKUP = re.compile(r"[\\$~`]|--|''")
_SWITCHES = "em it bf sc tt rm sf sl itshape bfseries scshape upshape normalfont relax protect xspace unskip"
_SYMBOLS = {"textless": "<", "textgreater": ">", "textbar": "|", "textasciitilde": "~", "url": "%s"}


def latex_text(source: str) -> str:
    """Raises ValueError where a command lacks its arguments or braces nest too deeply."""
    if not _MARKUP.search(source):  # Most fields; the converter takes milliseconds for each.
        return source.replace("{", "").replace("}", "")
    try:
        return str(_converter().latex_to_text(_STRAY.sub(_escaped, _LINK.sub("", source))))
    except (LookupError, AttributeError, TypeError, RecursionError) as error:
        raise ValueError("its LaTeX is incomplete") from error


def _escaped(match: re.Match[str]) -> str:
    if not match[1]:
        return re.sub(r"(?<!\\)%", r"\\%", match[0])
    return r"\textasciitilde{}" if match[1] == "~" else f"\\{match[1]}"


@functools.cache
def _converter() -> Any:
    from pylatexenc import latex2text  # type: ignore[import-untyped]

    spec, context = latex2text.MacroTextSpec, latex2text.get_default_latex_context_db()
    macros = [
        *(spec(name, text) for name, text in _SYMBOLS.items()),
        *(spec(name, "") for name in _SWITCHES.split()),
        *(spec(name, _as_written) for name in ("input", "include")),
    ]
    context.add_context_category("bibliography", macros=macros, prepend=True)
    context.set_unknown_macro_spec(spec("", _unknown))
    return latex2text.LatexNodes2Text(context)


def _as_written(node: Any) -> str:
    return str(node.latex_verbatim())


def _unknown(node: Any, l2tobj: Any) -> str:
    r"""By default an unknown command vanishes with its argument. Here `\texttt{x}` is x, and `\LaTeX` is LaTeX."""
    if node.nodeargd and node.nodeargd.argnlist:
        return str(l2tobj.nodelist_to_text(node.nodeargd.argnlist[-1:]))
    end = node.pos + node.len
    wraps_text = re.match(r"\{[^}]", node.parsing_state.s[end : end + 2])
    return "" if wraps_text or not node.macroname.isalpha() else f"{node.macroname}{node.macro_post_space}"
