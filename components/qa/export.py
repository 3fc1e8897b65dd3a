"""Answers as files."""

from collections.abc import Sequence

from ..evidence.tables import write_csv
from .models import Answer


def answer_markdown(answer: Answer) -> str:
    sources = "\n".join(f"- [{source.n}] {source.title} ({source.location})" for source in answer.cited)
    return "\n\n".join([answer.markdown.strip(), *([answer.tally, sources] if sources else [])])


def conversation_markdown(turns: Sequence[Answer]) -> str:
    headings = ["Draft check" if turn.mode == "check" else " ".join(turn.question.split()) for turn in turns]
    return "\n".join(
        f"## {heading}\n\n{answer_markdown(turn)}\n" for heading, turn in zip(headings, turns, strict=True)
    )


def rows_csv(answer: Answer) -> str:
    rows = [(row.document, row.answer, row.location, row.support or "") for row in answer.rows]
    return write_csv([("document", "answer", "location", "support"), *rows])
