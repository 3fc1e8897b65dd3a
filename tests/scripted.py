"""Scripted models behind the real engine interfaces. They record what they are asked."""

import asyncio
import re
import zlib
from dataclasses import dataclass, field

import numpy as np

from components.engine import Entailment, ModelInfo
from components.engine.markers import OPEN, ThinkingSplitter, cut_at
from components.engine.plan import Plan
from components.engine.types import SMALL_ROLES
from components.errors import ModelError
from components.evidence.keywords import terms


def prompt_text(request):
    if isinstance(request.prompt, str):
        return request.prompt
    return "\n".join(part for message in request.prompt for part in message.parts if isinstance(part, str))


def count_words(text):
    return len(text.split())


def overlap(words_of, found_in):
    wanted = set(terms(words_of))
    return len(wanted & set(terms(found_in))) / max(len(wanted), 1)


@dataclass
class ScriptedModel:
    """`reply` maps a request to its text, a word to a token. It may raise. `go` pauses the tokens while it is clear."""

    name: str = "scripted"
    reply: object = lambda request: "Scripted reply."
    context: int = 4096
    thinks: bool = False
    continues: bool = True
    max_images: int = 1
    memory: int = 0
    slots: int = 16
    delay: float = 0.0
    alive: bool = True
    requests: list = field(default_factory=list)
    tokens: int = 0
    streams: int = 0
    peak_streams: int = 0

    def __post_init__(self):
        self.go = Switch()

    @property
    def info(self):
        return ModelInfo(self.name, self.context, self.thinks, self.max_images, count_words, self.continues)

    async def stream(self, request):
        self.requests.append(request)
        length = len(f"{prompt_text(request)} {request.opening}".split())
        limit = self.info.room(length, request.sampling.max_tokens)
        text, held, stopped = cut_at(self.reply(request), request.sampling.stop)
        words = re.findall(r"\s*\S+|\s+", text if stopped else text + held)
        splitter = ThinkingSplitter(prompt_text(request).rstrip().endswith(OPEN), request.opening)
        self.streams += 1
        self.peak_streams = max(self.peak_streams, self.streams)
        try:
            for word in words[:limit]:
                await asyncio.sleep(self.delay)
                await self.go.wait()
                if not self.alive:
                    raise ModelError("The engine stopped mid-reply.")
                self.tokens += 1
                yield splitter.delta(word, 1, [self.logprob] * request.sampling.logprobs)
            yield splitter.delta("", 0, (), "length" if len(words) > limit else "stop", length)
        finally:
            self.streams -= 1

    logprob = -2.0

    async def close(self):
        pass


class Switch:
    """Like `asyncio.Event`, but a test may flip it from another thread."""

    def __init__(self):
        self.on = True

    async def wait(self):
        while not self.on:
            await asyncio.sleep(0.002)


@dataclass
class ScriptedEncoder:
    """Small models that go by shared words. A claim with "not" that its premise lacks is contradicted."""

    name: str
    memory: int = 0
    slots: int = 1
    alive: bool = True
    inputs: list = field(default_factory=list)

    def __post_init__(self):
        self.go = Switch()

    async def run(self, batch):
        await self.go.wait()
        self.inputs += batch
        return [getattr(self, self.name)(*item) for item in batch]

    def embed(self, _kind, text):
        vector = np.full(64, 1e-3, np.float32)
        for word in terms(text):
            vector[zlib.crc32(word.encode()) % 64] += 1
        return vector / np.linalg.norm(vector)

    def rerank(self, query, text):
        return overlap(query, text) ** 2

    def entail(self, premise, claim):
        if " not " in claim and " not " not in premise:
            return Entailment(0.0, 1.0)
        return Entailment(float(overlap(claim, premise) > 0.6), 0.0)

    async def close(self):
        pass


class ScriptedPlanner:
    """One model plays every generating role, unless `roles` names another. `events` records loads and unloads."""

    budget = 100

    def __init__(self, model=None, **roles):
        self.model = model or ScriptedModel()
        self.roles = {role: ScriptedEncoder(role) for role in SMALL_ROLES} | roles
        self.loading = Switch()
        self.failures = {}
        self.downloads = {}
        self.events = []

    def first_choice(self, role):
        return self.roles.get(role, self.model).name

    async def plan(self, role, name=None):
        models = {model.name: model for model in [self.model, *self.roles.values()]}
        if name and name not in models:
            raise ModelError(f"The model hub does not offer {name}.")
        model = models[name or self.first_choice(role)]

        async def close():
            self.events.append(f"unload {model.name}")

        async def load():
            self.events.append(f"load {model.name}")
            await asyncio.sleep(0)
            await self.loading.wait()
            if failure := self.failures.get(model.name):
                raise failure
            model.alive, model.close = True, close
            return model

        download = self.downloads.get(model.name)
        return Plan(model.name, load, model.slots, model.memory, download, english_only=role in SMALL_ROLES)
