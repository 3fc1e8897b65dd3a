"""The page on scripted models, as a process of its own: `python -m tests.scripted_app PORT DELAY [stall]`."""

import asyncio
import sys
import threading
import zlib
from contextlib import suppress

from components.jobs import JOBS
from components.runs import Run, Runtime
from components.settings import Settings
from components.ui.app import launch
from tests.scripted import ScriptedModel, ScriptedPlanner, prompt_text
from tests.survey.birds import faithful


def reply(request):
    """A question or a problem is echoed, so that one visitor's text would show in another's stream."""
    if request.role == "reasoning":
        return f"<think>{prompt_text(request).splitlines()[0]} {'hm ' * 20}</think>\\boxed{{12}}"
    if request.images:
        return f"A frame numbered {zlib.crc32(request.images[0].tobytes())} is shown."
    if "literature" in prompt_text(request):
        return faithful(request)
    return prompt_text(request).splitlines()[-1]


def stall_after_each_step():
    """So that every run has saved something and none ends."""
    step = Run.step

    async def stalling(*arguments):
        await step(*arguments)
        await asyncio.Future()

    Run.step = stalling


def main(port, delay, stall=False):
    if stall:
        stall_after_each_step()
    model = ScriptedModel(reply=reply, thinks=True, delay=float(delay))
    model.requests = _Forgetful()
    planner = ScriptedPlanner(model)
    for encoder in planner.roles.values():
        encoder.inputs = _Forgetful()
    with (
        Runtime(Settings(profile="cpu"), JOBS, planner) as runtime,
        launch(runtime, "127.0.0.1", int(port)) as (url,),
        suppress(KeyboardInterrupt),
    ):
        print(url, flush=True)
        threading.Event().wait()


class _Forgetful(list):
    """A record of every request would look like a leak."""

    def append(self, item):
        pass

    def __iadd__(self, items):
        return self


if __name__ == "__main__":
    main(*sys.argv[1:])
