"""Whether a paper is about a topic, and does not merely use its words."""

import asyncio
import re
from collections.abc import Sequence

from ..engine import Engine, Priority
from ..evidence import keywords
from ..evidence.citations import Source
from ..evidence.language import can_read
from ..evidence.papers import Paper
from ..evidence.support import closest

# Between these scores the reranker is as often wrong as right: it takes "inductive bias" for "social bias".
POSSIBLE, SURE = 0.02, 0.9
CONFIRMED = 0.4  # The checker's second opinion is strict, and seldom lies between 0.1 and 0.9.
ABOUT = "This paper is about {}."
MOST_PARTS = 3  # Of a topic such as "pruning, distillation and quantisation".


async def ranked(engine: Engine, topic: str, papers: Sequence[Paper]) -> dict[Paper, float]:
    """Those that may be on the topic, best first. In a language that the reranker cannot read, by shared words."""
    texts = [f"{paper.title}: {paper.abstract}" for paper in papers]
    if await can_read(engine, "rerank", topic):
        queries = dict.fromkeys(
            [topic, *(part for part in _parts(topic) if " " in part and part != topic.rstrip(".?"))]
        )
        by_query = [await engine.rerank(query, texts, Priority.BULK) for query in queries]
        scores = list(map(max, zip(*by_query, strict=True)))
    else:
        words = keywords.query_terms(topic)
        shares = [len(held) / max(len(words), 1) for held in await asyncio.to_thread(keywords.held, words, texts)]
        scores = [SURE + (1 - SURE) * share if share >= 0.5 else 0 for share in shares]
    best = sorted(zip(papers, scores, strict=True), key=lambda pair: -pair[1])
    return {paper: score for paper, score in best if score >= POSSIBLE}


async def judge(engine: Engine, topic: str, papers: Sequence[Paper], enough: int) -> dict[Paper, bool]:
    """Whether each is on the topic, best first. Doubtful ones are judged only until there are enough."""
    scores, verdicts, found = await ranked(engine, topic, papers), dict[Paper, bool](), 0
    for paper, score in scores.items():
        if score >= SURE or found < enough:
            verdicts[paper] = score >= SURE or await _confirmed(engine, topic, paper)
            found += verdicts[paper]
    return verdicts | {paper: False for paper in papers if paper not in scores}


async def _confirmed(engine: Engine, topic: str, paper: Paper) -> bool:
    source = Source(n=1, title=paper.title, location="", text=paper.abstract)
    for part in _parts(topic):
        (verdict,) = await engine.entail([(closest(part, source).excerpt, ABOUT.format(part))], Priority.BULK)
        if verdict.support >= CONFIRMED:
            return True
    return False


def _parts(topic: str) -> list[str]:
    """A paper on one of them is on the topic."""
    return re.split(r",? (?:and|or) |[,;] ", topic.rstrip(".?"))[:MOST_PARTS]
