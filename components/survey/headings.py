"""Naming a theme. The model proposes and so do the papers' own phrases; the name closest to its papers wins."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..engine import Engine, Message, Priority, Request, Sampling
from ..evidence import keywords
from ..evidence.papers import Paper
from ..runs import gather
from . import prompts

PROPOSALS = (Sampling(max_tokens=16), *(Sampling(max_tokens=16, temperature=0.7, top_k=20, seed=n) for n in (1, 2)))
PHRASES = 8
MAX_WORDS = 6
OTHER_THEMES = 0.5  # How much it counts against a name that it would fit the other themes too.


async def name_themes(
    engine: Engine, topic: str, themes: Sequence[Sequence[Paper]], vectors: Sequence[NDArray[np.float32]]
) -> list[str]:
    """`vectors` holds the embeddings of each theme's papers."""
    proposed = await gather(_propose(engine, topic, papers) for papers in themes)
    names: list[str] = []
    for place, papers in enumerate(themes):
        taken = [set(keywords.terms(name)) for name in [topic, *names]]
        candidates = [
            name
            for name in [*proposed[place], *_shared_phrases(papers)]
            if not any(set(keywords.terms(name)) <= words for words in taken)
        ] or [papers[0].title]
        embedded = await engine.embed(candidates, "query", Priority.BULK)
        # By the median, since one paper's own title would win on the mean.
        closeness = np.stack([np.median(embedded @ theme.T, axis=1) for theme in vectors], axis=1)
        others = (closeness.sum(1) - closeness[:, place]) / max(len(themes) - 1, 1)
        best = candidates[int(np.argmax(closeness[:, place] - OTHER_THEMES * others))]
        names.append(best[0].upper() + best[1:])
    return names


async def _propose(engine: Engine, topic: str, papers: Sequence[Paper]) -> list[str]:
    messages = []
    for example_topic, titles, heading in prompts.HEADING_EXAMPLES:
        messages += [Message("user", _question(example_topic, titles)), Message("assistant", heading)]
    messages.append(Message("user", _question(topic, [paper.title for paper in papers])))
    replies = await gather(
        engine.complete(Request(messages, sampling, regex=prompts.HEADING_PATTERN, priority=Priority.BULK))
        for sampling in PROPOSALS
    )
    # A long one is a sentence or a copied title, and one that shares no word with the papers is a copied example.
    lines = [reply.text.strip(' ."\n') for reply in replies if reply.finish_reason == "stop"]
    short = [line for line in lines if re.fullmatch(r"[\w ,-]+", line) and 1 < len(line.split()) <= MAX_WORDS]
    return [line for line in short if keywords.rank(line, [f"{paper.title} {paper.abstract}" for paper in papers])]


def _question(topic: str, titles: Sequence[str]) -> str:
    return prompts.HEADING.format(topic=topic, titles="\n".join(f"- {title}" for title in titles))


def _shared_phrases(papers: Sequence[Paper]) -> list[str]:
    """Two or three words from a title that several of the papers use. An abstract's are often no names."""
    counts = Counter[str]()
    for paper in papers:
        clauses = [clause.split() for clause in re.split(r"[^\w\s-]", f"{paper.title}. {paper.abstract}".lower())]
        runs = (words[at : at + size] for words in clauses for size in (2, 3) for at in range(len(words) - size + 1))
        counts.update(dict.fromkeys((" ".join(run) for run in runs if keywords.STOP_WORDS.isdisjoint(run)), 1))
    titles = " ".join(paper.title for paper in papers).lower()
    return [phrase for phrase, count in counts.most_common() if count > 1 and phrase in titles][:PHRASES]
