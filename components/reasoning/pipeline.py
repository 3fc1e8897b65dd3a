"""Sample in waves, vote, and stop when the vote is settled."""

from functools import partial

from ..engine import Message, Priority, Request, Sampling
from ..runs import Job, Run, gather
from .models import Reasoning, ReasonParams, Sample
from .prompts import SOLVE
from .trace import Tracer
from .vote import confidence, settled, tally

# Four agreeing samples are the fewest that settle a vote. A wave is judged only when all of it has finished,
# or the short traces, which finish first, would decide.
WAVE = 4
TEMPLATE_TOKENS = 320  # The chat template, whose default system prompt can be long, and our concluding words.


async def reason(run: Run, params: ReasonParams, result: Reasoning) -> None:
    tracer = await _tracer(run, params, result)
    n = params.n or run.profile.samples
    if params.temperature == 0 and n > 1:
        run.notify("At temperature 0 every sample is the same, so only one was drawn.")
        n = 1

    async def draw(index: int) -> None:
        work = partial(tracer.sample, index, result.samples[index])
        result.samples[index] = await run.step(f"sample {index}", Sample, work)
        await _count(result)

    while drawn := range(len(result.samples), min(n, len(result.samples) + (WAVE if params.early_stop else n))):
        run.progress = f"Sampling {drawn.start + 1} to {drawn.stop} of {n}"
        result.samples += [Sample() for _ in drawn]
        await gather(map(draw, drawn))
        await _count(result)
        if params.early_stop and settled(result.votes, n - drawn.stop):
            result.skipped = n - drawn.stop
            break


async def _tracer(run: Run, params: ReasonParams, result: Reasoning) -> Tracer:
    model = await run.engine.describe("reasoning")
    result.model = model.name
    if not model.thinks:
        run.notify(f"{model.name} has no thinking mode, so it is led through working and answer in two steps.")
    prompt = SOLVE.format(problem=params.problem)
    wanted = params.max_tokens or run.profile.sample_tokens
    max_tokens = model.room(model.count_tokens(prompt) + TEMPLATE_TOKENS, wanted)
    sampling = Sampling(max_tokens, params.temperature, top_p=params.top_p, seed=params.seed)
    request = Request([Message("user", prompt)], sampling, "reasoning", thinking=True, priority=Priority.BULK)
    return Tracer(run.engine, request, model, params.max_attempts if params.temperature else 1)


async def _count(result: Reasoning) -> None:
    result.votes = await tally([sample.answer for sample in result.samples if sample.answer])
    result.answer = next(iter(result.votes), None)
    result.confidence = confidence(result.votes)


REASON = Job("reason", ReasonParams, Reasoning, reason)
