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
from .phrases import adds_to, is_noun, noun_phrases, share_of, titled, within_text

PROPOSALS = (Sampling(max_tokens=16), *(Sampling(max_tokens=16, temperature=0.7, top_k=20, seed=n) for n in (1, 2)))
CANDIDATES = 24
MAX_WORDS = 7
OTHER_THEMES = 0.5  # How much it counts against a name that it would fit the other themes too.
SHARED_WORDS = 0.6  # How much it counts for a name that all of its papers use its words.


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
        candidates = [name for name in [*proposed[place], *_own(papers, above[0])] if adds_to(name, [*above, *names])]
        shares = {name: share_of(name, papers, above) for name in candidates or [paper.title for paper in papers]}
        best = sorted(shares, key=lambda name: -shares[name])[:CANDIDATES]
        embedded = await engine.embed(best, "query", Priority.BULK)
        # By the median, since one paper's own title would win on the mean.
        closeness = np.stack([np.median(embedded @ theme.T, axis=1) for theme in vectors], axis=1)
        others = (closeness.sum(1) - closeness[:, place]) / max(len(themes) - 1, 1)
        fit = closeness[:, place] - OTHER_THEMES * others + SHARED_WORDS * np.array([shares[name] for name in best])
        names.append(capitalised(best[int(np.argmax(fit))].removesuffix(f" in {within_text(above[0])}")))
    return names


def _own(papers: Sequence[Paper], topic: str) -> list[str]:
    """The titles' phrases, and the nouns that most titles have, put to the topic for their embedding's sake."""
    nouns = [word for word, users in titled(papers).items() if is_noun(word) and len(users) > len(papers) / 2]
    within = [
        f"{noun} in {within_text(topic)}"
        for noun in nouns
        if "-" not in noun.removeprefix("pre-") and len(topic.split()) < MAX_WORDS - 2
    ]
    return [*within, *(phrase for paper in papers for phrase in noun_phrases(paper.title))]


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
