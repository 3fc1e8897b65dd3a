"""Check the file, answer its rows, write them out."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from ...engine import Priority
from ...errors import InputError
from ...evidence.search import Search
from ...runs import Job, Run
from ...runs.batch import Batch
from ...runs.outputs import check_output, replacing
from ..retrieval import open_search
from . import prompts
from .answering import answer, may_search
from .models import BatchParams, BatchReport, DataType, Outcome
from .rows import Question, read_questions
from .scores import Tally


async def ask_batch(run: Run, params: BatchParams, result: BatchReport) -> None:
    run.progress = f"Checking {params.input_file.name}"
    questions = await asyncio.to_thread(read_questions, params.input_file, params.data_type)
    result.total = len(questions)
    output = params.output_file or run.folder / "answers.json"
    await asyncio.to_thread(check_output, output, [params.input_file, *params.docs])
    search = await _library_search(run, params, questions)

    depends_on = {
        "input file": [question.row.cells for question in questions],
        "options": params.model_dump(include={"data_type", "doc_num", "max_tokens", "retrieve"}),
        "prompt": [prompts.SYSTEM, asdict(prompts.STYLES[params.data_type])],
        "library": [(d.id, run.settings.embed_model, run.settings.rerank_model) for d in search.documents],
    }
    batch = await Batch.open(run, "chat", Outcome, depends_on)
    if search.documents:  # All of it first, so that what a row finds does not depend on its turn.
        await search.index(run.report)
    tally = Tally(questions, params.data_type, result)
    await batch.complete(result, lambda index: answer(search, params, questions[index]), tally.add)

    _report_trouble(run, questions, tally)
    await asyncio.to_thread(_write, output, params.data_type, questions, tally)
    result.output_file = output


async def _library_search(run: Run, params: BatchParams, questions: Sequence[Question]) -> Search:
    """It has no documents if no row would look at them."""
    search = replace(await open_search(run, params, []), priority=Priority.BULK)
    searching = [question for question in questions if may_search(params, question)]
    if not searching and params.docs:
        run.notify("The documents were not searched: every row has its own passages, or is not to retrieve.")
    unserved = [question for question in searching if question.flag or params.retrieve == "always"]
    if unserved and not search.documents:
        run.notify(
            f"{len(unserved):,} row(s) were to retrieve but have no passages, first row {unserved[0].row.number}; "
            "add documents to search, or they are answered from the model's memory."
        )
    return search if searching else replace(search, documents=[])


def _report_trouble(run: Run, questions: Sequence[Question], tally: Tally) -> None:
    if tally.errors:
        first = min(tally.errors)
        example = f"Row {questions[first].row.number}: {tally.errors[first]}"
        if len(tally.errors) == len(questions):
            raise InputError(f"No row could be answered. {example}")
        run.notify(f"{len(tally.errors):,} row(s) could not be answered and are left empty. {example}")
    if tally.cut_off:
        run.notify(f"{tally.cut_off:,} answer(s) were cut off, at the length limit or where they began to repeat.")


def _write(path: Path, data_type: DataType, questions: Sequence[Question], tally: Tally) -> None:
    answered = list(zip(questions, tally.answers, strict=True))
    content: object
    if data_type == "drop":
        content = {question.query_id: text for question, text in answered}
    else:
        content = rows = [question.row.cells | {"generated_answer": text} for question, text in answered]
        for index, error in tally.errors.items():
            rows[index]["generation_error"] = error
    with replacing(path) as file:
        json.dump(content, file, ensure_ascii=False, indent=2)


ASK_BATCH = Job("ask-batch", BatchParams, BatchReport, ask_batch)
