"""`studiolo reason-batch`. Its flags with underscores are those of the script whose files it reads."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from ..errors import InputError
from ..reasoning.batch.models import BatchParams, BatchReport
from ..reasoning.batch.pipeline import REASON_BATCH
from ..reasoning.models import MOST_TOKENS
from ..runs import Runtime
from ..settings import Settings
from .follow import perform, show
from .options import Json, file_name, overriding
from .qa_batch import model_flags

ThinkingBudget = Annotated[
    int,
    Option("--thinking-budget", help="Close a thought at this many tokens, and draw an answer.", show_default=False),
]
MinThinking = Annotated[int, Option("--min-thinking", help='Extend a shorter thought with "Wait".', show_default=False)]
Seed = Annotated[int, Option(help="Another seed draws other samples.")]
Dtype = Literal["auto", "float32", "bfloat16", "float16"]


def checkpoint_flags(
    settings: Settings,
    *,
    model_path: Annotated[str | None, Option("--model_path", metavar="NAME", help="The same as --model.")] = None,
    tokenizer_path: Annotated[str | None, Option("--tokenizer_path", metavar="NAME", help="The model's own.")] = None,
    dtype: Annotated[Dtype | None, Option("--dtype", help="By default the fastest on this hardware.")] = None,
    n_gpus: Annotated[int | None, Option("--n_gpus", min=1, help="GPUs that share the model under vLLM.")] = None,
) -> Settings:
    model = model_path or settings.reasoning_model or settings.model
    settings = settings.model_copy(update={"model": model, "reasoning_model": model, "dtype": dtype or settings.dtype})
    if tokenizer_path and settings.endpoint:
        print("--tokenizer_path is ignored: an endpoint has its own tokenizer.", file=sys.stderr)
    elif tokenizer_path and Path(tokenizer_path).resolve() != Path(model or "").resolve():
        raise InputError("--tokenizer_path is not the model's; copy that tokenizer's files into the model's folder.")
    return model_flags(settings, n_gpus=n_gpus)


@overriding(checkpoint_flags)
def reason_batch(
    runtime: Runtime,
    data_path: Annotated[
        Path, Option("--data_path", help="JSONL, JSON or CSV, with a problem, a question or a templated prompt a row.")
    ],
    output_path: Annotated[
        Path | None,
        Option(
            "--output_path",
            parser=file_name,
            metavar="FILE",
            help="For the samples, as JSONL or CSV; by default in the run's folder.",
        ),
    ] = None,
    n: Annotated[int, Option("--n", "-n", help="Samples for each problem.")] = 8,
    temperature: Annotated[float | None, Option(help="By default 0.6 for problems, and 0 for prompts.")] = None,
    top_p: Annotated[float, Option("--top_p", help="Nucleus sampling.")] = 0.95,
    repetition_penalty: Annotated[float, Option("--repetition_penalty", help="1 is none.")] = 1.0,
    max_len: Annotated[
        int, Option("--max_len", "--max-tokens", min=1, max=MOST_TOKENS, help="New tokens for one attempt.")
    ] = 32_768,
    use_chat_template: Annotated[
        str | None,
        Option("--use_chat_template", metavar="true|false", help="By default true for problems, false for prompts."),
    ] = None,
    max_retries: Annotated[int, Option("--max_retries", help="Attempts at a sample whose format is wrong.")] = 8,
    thinking_budget: ThinkingBudget = 0,
    min_thinking: MinThinking = 0,
    # In a panel of its own, or the column for --no-early-stop cuts the long flags short on a narrow terminal.
    early_stop: Annotated[
        bool, Option(help="Stop each problem once its vote is settled.", rich_help_panel="Vote")
    ] = False,
    export: Annotated[
        Path | None,
        Option(parser=file_name, metavar="FILE", help="Save the correct traces here, as chats for fine-tuning."),
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Sample every problem of a file, and score the samples. Give the same command again to resume."""
    params = BatchParams(
        data_path=data_path,
        output_path=output_path,
        export_path=export,
        n=n,
        temperature=temperature,
        top_p=top_p,
        repetition_penalty=repetition_penalty,
        max_tokens=max_len,
        use_chat_template=use_chat_template,  # type: ignore[arg-type]  # Pydantic reads true, False, yes, 0 and so on.
        max_retries=max_retries,
        thinking_budget=thinking_budget,
        min_thinking=min_thinking,
        early_stop=early_stop,
        seed=seed,
    )
    report = perform(runtime, REASON_BATCH, params)
    show(as_json, report.model_dump(mode="json"), _text(report))


def _text(report: BatchReport) -> str:
    earlier = f" ({reused:,} from an earlier run)" if (reused := report.samples - report.generated) > 0 else ""
    lines = [
        f"{report.samples:,} samples{earlier} of {report.done - report.failed:,} problems, by {report.model}",
        *(f"{name:<24}{value}".replace("\n", ", ") for name, value in report.figures.items()),
    ]
    if (metrics := report.metrics) and len(metrics.pass_at_k) > 1:
        lines += ["", "   k  pass@k   maj@k"]
        lines += [f"{k:>4} {share:>7.1%} {metrics.maj_at_k[k]:>7.1%}" for k, share in metrics.pass_at_k.items()]
    names = {"export": f"{report.exported:,} correct traces"}
    return "\n".join([*lines, "", *(f"{names.get(kind, kind):<24}{path}" for kind, path in report.files.items())])


COMMANDS = (reason_batch,)
