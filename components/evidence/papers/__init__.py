"""Where a survey gets its papers: the user's files, and scholarly search online."""

from .arxiv import ARXIV_URL
from .merging import merge
from .openalex import OPENALEX_URL
from .paper import Paper
from .reading import PAPER_SUFFIXES, read_papers
from .scholar import Found, Scholar

__all__ = ["ARXIV_URL", "OPENALEX_URL", "PAPER_SUFFIXES", "Found", "Paper", "Scholar", "merge", "read_papers"]
