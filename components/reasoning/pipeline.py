"""One problem: sample until the vote is settled, or where there is nothing to vote on, choose a response."""

import asyncio
from collections.abc import Sequence
from functools import partial

from ..engine import Message
from ..runs import Job, Run
from ..scoring.extraction import is_short
from ..scoring.metrics import agreements
from .models import Reasoning, ReasonParams, Sample
from .prompts import SOLVE
from .trace import LED, ONE_SAMPLE, ROLE, Tracer
from .vote import confidence, draw_samples, tally


async def reason(run: Run, params: ReasonParams, result: Reasoning) -> None:
    n = params.n or run.profile.samples
    if params.temperature == 0 and n > 1:
        run.notify(ONE_SAMPLE.format(n=n))
        n = 1
    early_stop = params.early_stop and not params.open_ended  # Without a vote, waves would only wait for each other.
    tracer, plan = await _tracer(run, params), await run.engine.plan(ROLE)
    result.model = plan.name
    places = asyncio.Semaphore(plan.slots)  # A sample keeps its place, so a retry does not queue behind the rest.

    async def fill(index: int) -> Sample:
        async with places:
            await tracer.fill(index, result.samples[index])
        return result.samples[index]

    async def draw(index: int) -> Sample:
        result.samples.append(Sample())
        run.progress = f"Sampling: {len(result.samples)} of {'at most ' * early_stop}{n} started"
        sample = result.samples[index] = await run.step(f"sample {index}", Sample, partial(fill, index))
        if sample.led:
            run.notify(LED.format(model=plan.name))
        await _count(result)
        return sample

    await draw_samples(n, early_stop, draw)
    result.skipped = n - len(result.samples)
    await _count(result)  # The counts above overlap, and an earlier one may have ended last.
    if params.open_ended or _in_prose(result.samples):
        await _choose(result)


async def _tracer(run: Run, params: ReasonParams) -> Tracer:
    prompt = params.problem if params.open_ended else SOLVE.format(problem=params.problem)
    return await Tracer.open(
        run,
        [Message("user", prompt)],
        params,
        temperature=params.temperature,
        max_attempts=params.max_attempts,
        budgeted=True,
        may_lead=True,
        open_ended=params.open_ended,
    )


async def _count(result: Reasoning) -> None:
    result.votes = await tally(result.samples)
    result.answer = next(iter(result.votes), None)
    result.confidence = confidence(result.votes)


def _in_prose(samples: Sequence[Sample]) -> bool:
    """Most whole responses have no short answer. A box that was left open is a failure, and no prose."""
    whole = [sample for sample in samples if sample.valid and sample.finish_reason == "stop"]
    prose = [not is_short(sample.answer) if sample.answer else "\\boxed" not in sample.response for sample in whole]
    return sum(prose) * 2 > len(prose)


async def _choose(result: Reasoning) -> None:
    responses = {index: sample.response for index, sample in enumerate(result.samples) if sample.valid}
    if responses:
        scores = dict(zip(responses, await asyncio.to_thread(agreements, list(responses.values())), strict=True))
        result.chosen = chosen = max(scores, key=scores.__getitem__)
        result.answer, result.agreement, result.votes, result.confidence = responses[chosen], scores[chosen], {}, 0.0


REASON = Job("reason", ReasonParams, Reasoning, reason)
