"""A draft to check, given as text or as the name of a file."""

import os
from pathlib import Path

from ..evidence.files import read_text
from ..evidence.readers import DOCUMENT_SUFFIXES, read_document

KEPT_AS_WRITTEN = (".md", ".markdown", ".txt", ".tex", "")


def read_draft(draft: str) -> str:
    """A name that ends like a document is taken for a file even if there is none, so that a typo is not checked."""
    path = Path(draft)
    # Unlike `Path.is_file`, this does not raise for a text that is too long to be a name.
    if not os.path.isfile(draft) and path.suffix.lower() not in DOCUMENT_SUFFIXES:  # noqa: PTH113
        return draft
    if path.suffix.lower() in KEPT_AS_WRITTEN:
        return read_text(path)
    return "\n\n".join(block.text for block in read_document(path))
