"""A retriever service that speaks MiniCPM4-Survey's protocol: tool calls in, summaries of papers out."""

import re
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from .identifiers import find_arxiv
from .names import given_first, split_names
from .paper import Paper, clean, make_paper
from .service import Service

_LABEL = re.compile(r"^(bibkey|Title|Abstract|Authors):", re.MULTILINE)


class _Result(BaseModel):
    """Its `titles` are not read: the original service cuts each at its first colon."""

    summarys: list[str]


_RESULTS = TypeAdapter(list[_Result])


class Retriever:
    name = "The retriever service"

    def __init__(self, url: str, cache: Path) -> None:
        self._service = Service(url, cache, _parse)

    async def search(self, query: str, limit: int) -> list[Paper]:
        call = {"name": "search_engine", "arguments": {"query": [query]}}
        return await self._service.ask(body={"tool_calls": [call], "topk": limit})


def _parse(content: bytes) -> list[Paper]:
    return [_paper(summary) for result in _RESULTS.validate_json(content) for summary in result.summarys]


def _paper(summary: str) -> Paper:
    _, *parts = _LABEL.split(summary)
    fields: dict[str, str] = {}
    for label, text in zip(parts[::2], parts[1::2], strict=True):
        fields[label] = clean(f"{fields.get(label, '')} {text}")
    if "Title" not in fields:
        raise ValueError("A summary has no title line.")
    arxiv = find_arxiv(fields.get("bibkey", ""))
    return make_paper(
        key=fields.get("bibkey", ""),
        title=fields["Title"],
        abstract=fields.get("Abstract", ""),
        authors=given_first(split_names(fields.get("Authors", ""))),
        date=arxiv and _year(arxiv),
        url=arxiv and f"https://arxiv.org/abs/{arxiv}",
        arxiv=arxiv,
    )


def _year(arxiv: str) -> str:
    """An id starts with the last two digits of its year. arXiv opened in 1991."""
    digits = arxiv.rpartition("/")[2][:2]
    return ("19" if digits >= "91" else "20") + digits
