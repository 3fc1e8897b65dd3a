"""Naming a theme. The model proposes and so do the papers' own phrases; the name closest to its papers wins."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..engine import Engine, Priority, Request, Sampling
from ..evidence import keywords
from ..evidence.papers import Paper
from ..runs import gather
from . import prompts
from .notes import capitalised
from .phrases import adds_to, shared

PROPOSALS = (Sampling(max_tokens=16), *(Sampling(max_tokens=16, temperature=0.7, top_k=20, seed=n) for n in (1, 2)))
PHRASES = 8
MAX_WORDS = 7
OTHER_THEMES = 0.5  # How much it counts against a name that it would fit the other themes too.


async def name_themes(
    engine: Engine,
    above: Sequence[str],
    instructions: str,
    themes: Sequence[Sequence[Paper]],
    vectors: Sequence[NDArray[np.float32]],
) -> list[str]:
    """`above` is the topic and any heading that these come under. `vectors` holds each theme's papers' embeddings."""
    proposed = await gather(_propose(engine, above[-1], instructions, papers) for papers in themes)
    names: list[str] = []
    for place, papers in enumerate(themes):
        taken = [*above, *names]
        candidates = [*(name for name in proposed[place] if adds_to(name, taken)), *[*shared(papers, taken)][:PHRASES]]
        candidates = candidates or [paper.title for paper in papers]
        embedded = await engine.embed(candidates, "query", Priority.BULK)
        # By the median, since one paper's own title would win on the mean.
        closeness = np.stack([np.median(embedded @ theme.T, axis=1) for theme in vectors], axis=1)
        others = (closeness.sum(1) - closeness[:, place]) / max(len(themes) - 1, 1)
        names.append(capitalised(candidates[int(np.argmax(closeness[:, place] - OTHER_THEMES * others))]))
    return names


async def _propose(engine: Engine, topic: str, instructions: str, papers: Sequence[Paper]) -> list[str]:
    model = await engine.describe("chat")
    titles = model.clip("\n".join(f"- {paper.title}" for paper in papers), model.context // 4)
    messages = prompts.HEADING.messages(instructions, topic, titles)
    replies = await gather(
        engine.complete(Request(messages, sampling, regex=prompts.HEADING_PATTERN, priority=Priority.BULK))
        for sampling in PROPOSALS
    )
    # A long one is a sentence or a copied title, and one that shares no word with the papers is a copied example.
    lines = [reply.text.strip(' ."\n') for reply in replies if reply.finish_reason == "stop"]
    short = [line for line in lines if re.fullmatch(r"[\w ,-]+", line) and 1 < len(line.split()) <= MAX_WORDS]
    return [line for line in short if keywords.rank(line, [f"{paper.title} {paper.abstract}" for paper in papers])]
