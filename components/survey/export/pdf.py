"""A PDF set by Typst. The survey reaches the template as data, so none of its text can be taken for markup."""

import json
from dataclasses import asdict
from pathlib import Path

from ..models import Content
from .layout import Style, blocks

TEMPLATE = Path(__file__).with_name("survey.typ")


def pdf(survey: Content) -> bytes:
    import typst

    data = {
        "title": survey.title,
        "fragment": survey.fragment,
        "blocks": [asdict(block) for block in blocks(survey, Style(space="\N{NO-BREAK SPACE}"))],
        "references": survey.labels.references,
        "entries": [reference.entry for reference in survey.references],
        "tally": str(survey.count()),
    }
    return typst.compile(TEMPLATE.read_bytes(), sys_inputs={"survey": json.dumps(data)})
