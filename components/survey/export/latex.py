"""LaTeX and its BibTeX file. It compiles with pdfLaTeX; other alphabets need XeLaTeX or LuaLaTeX to be seen."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from urllib.parse import quote

from ...evidence.papers import Paper
from ...evidence.papers.names import OTHERS, family_name
from ..models import Claim, Content
from .layout import Block, Heading, Paragraph, Style, Table, blocks

SIGNATURE = "% Written by Studiolo."
PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[a4paper,margin=2.5cm]{geometry}
\usepackage{iftex,amssymb,array,booktabs,longtable,url}
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \usepackage{lmodern}
\else
  \usepackage{fontspec}
\fi"""
# The first of these that is installed sets a survey with letters that LaTeX's own font lacks.
FONTS = ("Noto Serif", "Times New Roman", "DejaVu Serif")
CJK_FONTS = ("Noto Serif CJK SC", "Songti SC", "SimSun")
FIRST_CJK = 0x2E80
# Sets one character in the CJK font, and lets a line end after it.
CJK_COMMAND = r"""  \def\cjk#1{\catcode"#1=\active\begingroup\lccode`~="#1
    \lowercase{\endgroup\protected\def~}{{\cjkfont\symbol{"#1}}\hskip0pt plus 1pt\relax}}"""
COLUMNS = "".join(rf">{{\raggedright\arraybackslash}}p{{{share}\linewidth}}" for share in (0.17, 0.06, 0.33, 0.33))

_ESCAPES = {char: f"\\{char}" for char in "%&_#$"} | {
    "\\": r"\textbackslash{}",
    "{": r"\textbraceleft{}",  # BibTeX counts even an escaped brace.
    "}": r"\textbraceright{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
# What pdfLaTeX sets as it is: the letters of the T1 encoding, dashes and quotation marks.
_NATIVE = re.compile(r"(?![ĦħĸĿŀŉŦŧſ])[\x00-\u017e–—‘’“”„…]")
_SIGNS = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ←→↔⇒⇔∀∂∃∅∇∈∉∑∏−∗∘√∝∞∧∨∩∪∫∼≃≈≠≡≤≥≪≫⊂⊃⊆⊇⊕⊗⊥⋅"
_WORD_OF_GREEK = re.compile(r"[\u0370-\u03ff]{3}")
_VENUE_FIELDS = {"article": "journal", "book": "publisher", "techreport": "institution", "misc": "howpublished"}
_VENUE_FIELDS |= dict.fromkeys(("inproceedings", "incollection"), "booktitle")
_VENUE_FIELDS |= dict.fromkeys(("phdthesis", "mastersthesis"), "school")


def latex(survey: Content, name: str) -> tuple[str, str]:
    """The document, or the fragment, and the bibliography that it expects as `name`.bib."""
    papers = {paper.key: paper for paper in survey.papers}
    keys = dict(enumerate(_keys(reference.key for reference in survey.references), 1))
    bib = "\n\n".join([SIGNATURE, *(_entry(papers[ref.key], keys[ref.n]) for ref in survey.references)]) + "\n"
    style = Style(escape, partial(_cite, keys), space="~")
    body = "\n\n".join(_block(block, survey.fragment) for block in blocks(survey, style))
    if survey.fragment:
        return f"% {survey.count()}\n{body}\n", bib
    lines = [
        PREAMBLE,
        *_other_alphabets(escape(survey.title) + body + bib),
        rf"\renewcommand{{\refname}}{{{escape(survey.labels.references)}}}",
        rf"\title{{{escape(survey.title)}}}\author{{}}\date{{}}",
        f"\n\\begin{{document}}\n\\maketitle\n\n{body}\n",
        rf"\bibliographystyle{{unsrt}}\bibliography{{{name}}}",
        rf"\noindent\emph{{{survey.count()}}}",
        "\\end{document}\n",
    ]
    return "\n".join(lines), bib


def escape(text: str) -> str:
    symbols = {} if _WORD_OF_GREEK.search(text) else _symbols()
    return "".join(_ESCAPES.get(char) or symbols.get(char, char) for char in text)


def _block(block: Block, fragment: bool) -> str:
    match block:
        case Heading(text, level, kind):
            command = "paragraph" if fragment and level > 1 else "sub" * (level - 1) + "section"
            return rf"\{command}{'*' * (kind == 'abstract')}{{{text}}}"
        case Paragraph(text):
            return text
        case Table(head, rows):
            top, *lines = (" & ".join(f"{{{cell}}}" for cell in row) + r" \\" for row in [head, *rows])
            start = [rf"{{\small\begin{{longtable}}{{{COLUMNS}}}", rf"\toprule {top} \midrule\endhead"]
            return "\n".join([*start, *lines, r"\bottomrule\end{longtable}}"])


def _cite(keys: dict[int, str], _index: int, claim: Claim) -> str:
    pages = {n: excerpt.page for n in claim.sources if (excerpt := claim.excerpt(n)) and excerpt.page}
    whole = ",".join(keys[n] for n in claim.sources if n not in pages)
    return "".join([rf"\cite{{{whole}}}" * bool(whole), *(rf"\cite[p.~{at}]{{{keys[n]}}}" for n, at in pages.items())])


def _keys(own: Iterable[str]) -> Iterator[str]:
    """The user's keys, but for what `\\cite` cannot take. BibTeX does not tell upper from lower case."""
    taken = set[str]()
    for key in own:
        key = re.sub(r"[\s,{}%#\\~\"^$]", "-", key)
        key = "".join(char if _NATIVE.match(char) else f"u{ord(char):x}" for char in key)
        while key.lower() in taken:
            key += "-"
        taken.add(key.lower())
        yield key


def _entry(paper: Paper, key: str) -> str:
    kind = paper.kind if paper.kind in _VENUE_FIELDS else "misc"
    fields = {
        "author": " and ".join(map(_author, paper.authors)),
        "title": f"{{{escape(paper.title)}}}",
        _VENUE_FIELDS[kind]: escape(paper.venue),
        "volume": escape(paper.volume),
        "number": escape(paper.issue),
        "pages": escape(paper.pages).replace("–", "--"),
        "year": str(paper.year or ""),
        "doi": _verbatim(paper.doi),
        "eprint": paper.arxiv,
        "archiveprefix": "arXiv" * bool(paper.arxiv),
        "url": _verbatim(paper.url),
    }
    return f"@{kind}{{{key},\n" + "".join(f"  {name} = {{{text}}},\n" for name, text in fields.items() if text) + "}"


def _author(name: str) -> str:
    family = family_name(name)
    if name == OTHERS:
        return name
    if "," in name or " and " in name.lower() or family == name or not name.endswith(family):
        return f"{{{escape(name)}}}"
    return f"{escape(family)}, {escape(name.removesuffix(family).strip())}"


def _verbatim(link: str) -> str:
    return quote(link, safe="%/:?#[]@!$&'()*+,;=<>")


def _other_alphabets(text: str) -> list[str]:
    codes = sorted({ord(char) for char in text if not _NATIVE.match(char)})
    lines = [
        "% pdfLaTeX prints the numbers of these characters. XeLaTeX prints the characters.",
        r"\ifPDFTeX",
        *(rf"  \DeclareUnicodeCharacter{{{code:04X}}}{{[U+{code:04X}]}}" for code in codes),
        r"\else",
        _first_font(r"\setmainfont", FONTS),
        r"  \let\cjkfont\relax",
        _first_font(r"\newfontfamily\cjkfont", CJK_FONTS),
        CJK_COMMAND,
        *(rf"  \cjk{{{code:X}}}" for code in codes if code >= FIRST_CJK),
        r"\fi",
    ]
    return lines if codes else []


def _first_font(command: str, fonts: tuple[str, ...]) -> str:
    return "  " + "".join(rf"\IfFontExistsTF{{{font}}}{{{command}{{{font}}}}}{{" for font in fonts) + "}" * len(fonts)


@cache
def _symbols() -> dict[str, str]:
    """Greek letters and mathematical signs, which no text font is sure to have."""
    from pylatexenc.latexencode import get_builtin_uni2latex_dict  # type: ignore[import-untyped]

    return {sign: get_builtin_uni2latex_dict()[ord(sign)] for sign in _SIGNS}
