from typing import Annotated

from typer import Argument, Option

from ..reasoning.models import THINKING_TEMPERATURE, Reasoning, ReasonParams
from ..reasoning.pipeline import REASON
from ..runs import Runtime
from .follow import perform, show
from .options import Json
from .reasoning_batch import MinThinking, Seed, ThinkingBudget


def reason(
    runtime: Runtime,
    problem: Annotated[str, Argument(help="The problem to solve.")],
    n: Annotated[int | None, Option("-n", "--n", help="At most this many samples, up to 64.")] = None,
    max_tokens: Annotated[int | None, Option(help="For one sample, thinking and answer together.")] = None,
    thinking_budget: ThinkingBudget = 0,
    min_thinking: MinThinking = 0,
    early_stop: Annotated[bool, Option(help="Stop sampling once the vote is settled.")] = True,
    open_ended: Annotated[bool, Option("--open-ended", help="Choose a response instead of voting.")] = False,
    temperature: Annotated[float, Option(help="How freely each sample is drawn.")] = THINKING_TEMPERATURE,
    max_attempts: Annotated[int, Option(help="Tries at a sample whose format is wrong.")] = 3,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Sample many reasoning traces for a problem, and vote on their answers."""
    params = ReasonParams(
        problem=problem,
        n=n,
        max_tokens=max_tokens,
        thinking_budget=thinking_budget,
        min_thinking=min_thinking,
        early_stop=early_stop,
        open_ended=open_ended,
        temperature=temperature,
        max_attempts=max_attempts,
        seed=seed,
    )
    result = perform(runtime, REASON, params, _preview)
    show(as_json, result.model_dump(mode="json"), _text(result))


def _preview(result: Reasoning) -> str:
    return next((sample.thinking + sample.response for sample in result.samples if not sample.finish_reason), "")


def _text(result: Reasoning) -> str:
    votes = [f"{count:>4}  {answer}" for answer, count in result.votes.items()]
    return "\n".join(filter(None, [f"Answer: {result.answer or 'none'}", result.verdict, *votes, result.saving]))


COMMANDS = (reason,)
