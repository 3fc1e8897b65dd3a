"""What every step of writing needs at hand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..engine import Message, Priority, Request, Sampling
from ..evidence.prose import write
from ..runs import Run
from .draft import Draft
from .params import SurveyParams
from .prompts import BEGIN_WITH, Task

SENTENCE = Sampling(max_tokens=80)
# The penalty counts the prompt's words too, so it forces other words. From 1.2 on, a small model misspells names.
REWORDED = Sampling(max_tokens=80, repetition_penalty=1.1)


@dataclass(frozen=True)
class Desk:
    run: Run
    params: SurveyParams
    draft: Draft

    async def clip(self, text: str, share: float = 0.25) -> str:
        """To at most that share of the model's context."""
        model = await self.run.engine.describe("chat")
        return model.clip(text, int(model.context * share))

    async def sentence(
        self, task: Task, values: Sequence[str], sampling: Sampling, show: Callable[[str], None] | None = None
    ) -> str:
        messages = task.messages(self.params.instructions, *[await self.clip(value) for value in values])
        if not (await self.run.engine.describe("chat")).continues:
            messages[-1] = Message("user", f"{messages[-1].content}{BEGIN_WITH.format(task.opening)}")
        return await self.reply(messages, sampling, task.opening, show)

    async def reply(
        self, messages: list[Message], sampling: Sampling, opening: str = "", show: Callable[[str], None] | None = None
    ) -> str:
        request = Request(messages, sampling, opening=opening, priority=Priority.BULK)
        return await write(self.run.engine, request, show, sentences=1)
