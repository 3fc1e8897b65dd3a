"""A survey as files."""

import io
import re
import zipfile
from pathlib import Path

from ..models import Content
from .latex import latex
from .markdown import markdown
from .pdf import pdf
from .word import docx

__all__ = ["SUFFIXES", "bibliography_of", "docx", "files", "latex_archive", "pdf"]

SUFFIXES = (".md", ".docx", ".pdf", ".tex")


def bibliography_of(tex: Path) -> Path:
    """The file that goes with a LaTeX file, under a name that BibTeX can take."""
    return tex.with_name(re.sub(r"[^\w.-]", "-", tex.stem) + ".bib")


def files(survey: Content, path: Path) -> dict[Path, bytes]:
    """In the format that the suffix names."""
    match path.suffix.lower():
        case ".tex":
            document, entries = latex(survey, bibliography_of(path).stem)
            return {path: document.encode(), bibliography_of(path): entries.encode()}
        case ".docx":
            return {path: docx(survey)}
        case ".pdf":
            return {path: pdf(survey)}
        case _:
            return {path: markdown(survey).encode()}


def latex_archive(survey: Content) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for path, data in files(survey, Path("survey.tex")).items():
            archive.writestr(path.name, data)
    return content.getvalue()
