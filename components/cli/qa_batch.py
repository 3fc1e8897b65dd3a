"""`studiolo ask-batch`. Its flags with underscores are those of the script whose files it reads."""

import asyncio
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..engine.checkpoint import Checkpoint
from ..engine.hardware import detect
from ..engine.planner import CatalogPlanner
from ..errors import InputError
from ..qa.batch.models import BatchParams, BatchReport, DataType
from ..qa.batch.pipeline import ASK_BATCH
from ..qa.models import Retrieve
from ..runs import Runtime
from ..settings import Settings
from .follow import perform, show
from .options import Json, file_name, overriding
from .qa import Docs


def model_flags(
    settings: Settings,
    *,
    model_path: Annotated[str | None, Option("--model_path", metavar="NAME", help="The same as --model.")] = None,
    n_gpus: Annotated[
        int | None, Option("--n_gpus", min=1, help="GPUs that share the model under vLLM; by default all that can.")
    ] = None,
) -> Settings:
    settings, hardware = settings.model_copy(update={"model": model_path or settings.model}), detect()
    if hardware.backend(settings) != "vllm" or not hardware.gpus:
        if n_gpus and n_gpus > 1:
            print("--n_gpus is ignored: it needs vLLM and GPUs on this machine.", file=sys.stderr)
        return settings
    if n_gpus and n_gpus > hardware.gpus:
        raise InputError(f"--n_gpus is {n_gpus} but this machine has {hardware.gpus}; lower it, or leave it out.")
    if n_gpus:
        return _on_gpus(settings, n_gpus)
    if hardware.gpus == 1 or any(name.endswith("_parallel_size") for name in settings.engine_args):
        return settings
    checkpoint = asyncio.run(CatalogPlanner(_on_gpus(settings, hardware.gpus), hardware).plan("chat")).download
    assert isinstance(checkpoint, Checkpoint)
    return _on_gpus(settings, usable_gpus(checkpoint.text_config, hardware.gpus))


def usable_gpus(config: dict[str, Any], gpus: int) -> int:
    """vLLM gives each GPU an equal share of the heads, and shares out or else repeats the key-value heads evenly."""
    heads = config.get("num_attention_heads", 1)
    shared = config.get("num_key_value_heads") or heads
    return max(n for n in range(1, gpus + 1) if heads % n == 0 and (shared % n == 0 or n % shared == 0))


def _on_gpus(settings: Settings, gpus: int) -> Settings:
    return settings.model_copy(update={"engine_args": settings.engine_args | {"tensor_parallel_size": gpus}})


@overriding(model_flags)
def ask_batch(
    runtime: Runtime,
    input_file: Annotated[Path, Option("--input_file", help="JSON, JSONL or CSV, with a question in each row.")],
    output_file: Annotated[
        Path | None,
        Option(
            "--output_file",
            parser=file_name,
            metavar="FILE",
            help="For the answers, as JSON; by default in the run's folder.",
        ),
    ] = None,
    data_type: Annotated[DataType, Option("--data_type", help="Chooses the prompt and the metric.")] = "normal",
    doc_num: Annotated[int, Option("--doc_num", help="At most this many passages for a row.")] = 5,
    docs: Docs = None,
    retrieve: Annotated[Retrieve, Option(help="For rows without need_retrieve_predicted.")] = "auto",
    max_tokens: Annotated[int, Option(help="For one answer.")] = 2048,
    as_json: Json = False,
) -> None:
    """Answer a file of questions, and score the answers. Give the same command again to resume."""
    params = BatchParams(
        input_file=input_file,
        output_file=output_file,
        data_type=data_type,
        doc_num=doc_num,
        docs=docs or [],
        retrieve=retrieve,
        max_tokens=max_tokens,
    )
    report = perform(runtime, ASK_BATCH, params, _preview)
    show(as_json, report.model_dump(mode="json"), _text(report))


def _preview(report: BatchReport) -> str:
    return "\n".join(f"{row.number}. {row.error or row.answer}" for row in report.latest)


def _text(report: BatchReport) -> str:
    reused = f" ({report.reused:,} from an earlier run)" if report.reused else ""
    lines = [
        f"Answered {report.done - report.failed:,} of {report.total:,} rows{reused}: {report.output_file}",
        f"retrieval rate  {report.retrieval_rate:6.1%}",
        *(f"{name.replace('_', ' '):<15} {value:6.1%}" for name, value in report.metrics.items()),
    ]
    if 0 < report.scored < report.total:
        lines.append(f"The scores are for the {report.scored:,} row(s) with a gold answer.")
    return "\n".join(lines)


COMMANDS = (ask_batch,)
