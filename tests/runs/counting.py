"""A job that asks the model once for each number, in saved steps. As a script it stalls and prints its id."""

import time
from functools import partial

from pydantic import BaseModel

from components.engine import Request
from components.runs import LOCAL_OWNER, Job, Params, Runtime
from components.settings import Settings
from tests.scripted import ScriptedModel, ScriptedPlanner


class CountParams(Params):
    upto: int = 4
    after: str | None = None

    @property
    def title(self):
        return f"Count  to\n{self.upto}"


class Count(BaseModel):
    said: list[str] = []


async def count(run, params, result):
    async def say(number):
        return (await run.engine.complete(Request(str(number)))).text

    run.folder.mkdir(parents=True, exist_ok=True)
    for number in range(params.upto):
        run.report(f"Saying {number}")
        result.said.append(await run.step(f"say {number}", str, partial(say, number)))


COUNT = Job("count", CountParams, Count, count)


def echo(stall_at=None):
    """A model that repeats its prompt, and pauses at that one."""

    def reply(request):
        if request.prompt == stall_at:
            model.go.on = False
        return request.prompt

    model = ScriptedModel(reply=reply)
    return model


def open_runtime(model, job=COUNT):
    return Runtime(Settings(profile="cpu"), {job.kind: job}, ScriptedPlanner(model))


if __name__ == "__main__":
    model = echo(stall_at="2")
    runtime = open_runtime(model)
    run_id = runtime.wait(runtime.runs.start(COUNT, CountParams(), LOCAL_OWNER))
    while model.go.on:
        time.sleep(0.01)
    print(run_id, flush=True)
    time.sleep(60)
