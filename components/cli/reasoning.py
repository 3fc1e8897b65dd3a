from typing import Annotated

from typer import Argument, Option

from ..reasoning.models import Reasoning, ReasonParams
from ..reasoning.pipeline import REASON
from ..runs import Runtime
from .follow import perform, show
from .options import Json


def reason(
    runtime: Runtime,
    problem: Annotated[str, Argument(help="The problem to solve.")],
    n: Annotated[int | None, Option("-n", help="At most this many samples.")] = None,
    max_tokens: Annotated[int | None, Option(help="For one sample, thinking and answer together.")] = None,
    early_stop: Annotated[bool, Option(help="Stop sampling once the vote is settled.")] = True,
    temperature: Annotated[float, Option(help="How freely each sample is drawn.")] = 0.6,
    seed: Annotated[int, Option(help="Another seed draws other samples.")] = 0,
    as_json: Json = False,
) -> None:
    """Sample many reasoning traces for a problem, and vote on their answers."""
    params = ReasonParams(
        problem=problem, n=n, max_tokens=max_tokens, early_stop=early_stop, temperature=temperature, seed=seed
    )
    result = perform(runtime, REASON, params, lambda result: result.samples[-1].thinking if result.samples else "")
    show(as_json, result.model_dump(mode="json"), _text(result))


def _text(result: Reasoning) -> str:
    votes = [f"{count:>4}  {answer}" for answer, count in result.votes.items()]
    return "\n".join([f"Answer: {result.answer or 'none'}", result.verdict, *votes])


COMMANDS = (reason,)
