"""A draft to check, given as text or as the name of a file."""

import os
import re
from pathlib import Path

from ..evidence.files import read_text
from ..evidence.readers import read_document

KEPT_AS_WRITTEN = (".md", ".markdown", ".txt", ".tex", "")


def read_draft(draft: str) -> str:
    """One word with a suffix is taken for a file even if there is none, so that a mistyped name is not checked."""
    # Unlike `Path.is_file`, this does not raise for a text that is too long to be a name.
    if not os.path.isfile(draft) and not re.fullmatch(r"\S+\.[A-Za-z]\w{0,7}", draft):  # noqa: PTH113
        return draft
    if (path := Path(draft)).suffix.lower() in KEPT_AS_WRITTEN:
        return read_text(path)
    return "\n\n".join(block.text for block in read_document(path))
