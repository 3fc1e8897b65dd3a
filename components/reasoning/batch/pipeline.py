"""Check the file, sample and grade its problems, write them out."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from ...errors import InputError
from ...runs import Job, Run
from ...runs.batch import Batch, model_revision
from ...runs.outputs import check_output
from .. import prompts
from ..models import THINKING_TEMPERATURE
from ..trace import LED, ONE_SAMPLE, ROLE
from .models import BatchParams, BatchReport, Outcome
from .output import Writer, output_files
from .problems import ProblemSet, check_problems
from .scores import Scores
from .solving import Solver


async def reason_batch(run: Run, params: BatchParams, result: BatchReport) -> None:
    run.progress = f"Checking {params.data_path.name}"
    problems = await asyncio.to_thread(check_problems, params.data_path, run.folder)
    result.total = len(problems)
    run.notices += problems.notices
    params = _with_defaults(run, params, problems)
    files = output_files(params, run.folder, problems.graded > 0)
    await asyncio.to_thread(_check_files, files, params, problems)
    if files["samples"].suffix.lower() == ".json":
        run.notify(f"{files['samples'].name} holds JSONL, one object a line; read it line by line.")

    options = params.model_dump(exclude={"data_path", "output_path", "export_path"})
    wording = {name: text for name, text in vars(prompts).items() if name.isupper()}
    batch = await Batch.open(run, ROLE, Outcome, {"input file": problems.digest, "options": options, "prompt": wording})
    plan = await run.engine.plan(ROLE)
    result.model, result.revision = plan.name, await model_revision(run, ROLE)
    engine = run.settings.model_dump(include={"dtype", "context", "engine_args"}, exclude={"engine_args": {"hf_token"}})
    result.settings = {"data_path": str(params.data_path), **options, **engine}

    scores = Scores(problems, params, result)
    solver = Solver(run, params, problems, asyncio.Semaphore(plan.slots), result)
    await batch.complete(result, solver.solve, scores.add)
    _report_trouble(run, problems, scores, result)

    run.progress = f"Writing {files['samples'].name}"
    await Writer(batch, params, problems, scores.errors).write(files, result)


def _with_defaults(run: Run, params: BatchParams, problems: ProblemSet) -> BatchParams:
    """Bare problems are sampled through the chat template; finished prompts are sent as they are, and greedily."""
    defaults = {"temperature": THINKING_TEMPERATURE if problems.plain else 0.0, "use_chat_template": problems.plain}
    params = params.model_copy(update=defaults | params.model_dump(exclude_none=True))
    if params.temperature:
        return params
    if params.n > 1:
        run.notify(ONE_SAMPLE.format(n=params.n))
    return params.model_copy(update={"n": 1, "max_retries": 1})


def _check_files(files: Mapping[str, Path], params: BatchParams, problems: ProblemSet) -> None:
    if params.export_path and not problems.graded:
        raise InputError(
            f"{params.data_path.name} has no gold answers to pick traces by; add “answer”, or do not export."
        )
    if len({path.resolve() for path in files.values()}) < len(files):
        raise InputError("The export would overwrite the output; give it another name.")
    for path in files.values():
        check_output(path, [params.data_path])


def _report_trouble(run: Run, problems: ProblemSet, scores: Scores, report: BatchReport) -> None:
    if scores.errors:
        first = min(scores.errors)
        example = f"Row {problems[first].row}: {scores.errors[first]}"
        if len(scores.errors) == len(problems):
            raise InputError(f"No problem could be sampled. {example}")
        run.notify(f"{len(scores.errors):,} problem(s) could not be sampled, and are not scored. {example}")
    if 0 < problems.graded < len(problems):
        run.notify(f"The scores are for the {problems.graded:,} problem(s) with a gold answer.")
    if scores.counts["led"]:
        run.notify(LED.format(model=report.model))
    if scores.counts["invalid"] * 2 > report.samples:
        run.notify(
            f"{scores.counts['invalid']:,} of {report.samples:,} samples are not one thought and then an answer; "
            "allow more tokens, or set a thinking budget, which draws an answer from any model."
        )


REASON_BATCH = Job("reason-batch", BatchParams, BatchReport, reason_batch)
