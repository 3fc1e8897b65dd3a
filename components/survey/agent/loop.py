"""The agent's turns. Each is a fresh chat; code keeps the survey, runs the searches and checks what is written."""

import re
from dataclasses import dataclass, field
from functools import partial

from ...engine import Message, Priority, Request, Sampling
from ...errors import ModelError
from ...evidence.papers import Paper
from ...evidence.search import fuse
from ...runs import gather
from ..body import Body
from ..checking import each, settle
from ..corpus import Corpus
from ..desk import Desk
from ..full_text import as_work
from ..marked_text import read, without_headings
from ..models import Claim, LeftOut, Paragraphs, Work
from ..notes import DESCRIBING
from ..outline import title_of
from ..prompts import with_wishes
from ..relevance import ranked
from ..result import Survey
from . import prompts
from .protocol import Move, cited_keys, parse, with_markers
from .tree import Node, Tree

MOST_TURNS = 80
IDLE_TURNS = 5  # In a row, in which neither the plan nor a new node was written.
REPLY_TOKENS = 2748
EARLY_TURNS, EARLY_HITS, LATER_HITS = 3, 20, 10
NOT_CITED = "The agent found it, and did not cite it"


async def write_by_agent(body: Body, result: Survey) -> None:
    """Ends with what it has. The pipeline then writes any introduction or conclusion that is missing."""
    agent = Agent(body.desk, result)
    await agent.work()
    written = [part for part in body.desk.draft.of_kind("body") if part.cited]
    if not written and agent.searched and not agent.seen:
        raise (await agent.corpus()).nothing_on(body.desk.params.topic)
    if not written:
        raise ModelError("The model wrote no cited section as an agent; use the guided mode, or a larger model.")
    if unwritten := agent.tree.unwritten:
        body.desk.run.notify(f"The agent ended without writing {len(unwritten)} of its {len(agent.tree.nodes)} parts.")
    body.fluent = True
    with result.phase(body.desk.run, "notes", "Taking notes for the comparison table", "Write what is missing"):
        await body.note(list({place: None for part in written for place in part.cited}), DESCRIBING)


@dataclass
class Agent:
    """`seen` holds the papers that searches have shown, by the key that the agent cites them with."""

    desk: Desk
    result: Survey
    tree: Tree = field(default_factory=Tree)
    seen: dict[str, Paper] = field(default_factory=dict)
    searched: bool = False
    _corpus: Corpus | None = None

    async def work(self) -> None:
        run, result = self.desk.run, self.result
        move, outcome, idle, reminded = Move(), prompts.NOTHING, 0, False
        await run.step("papers", int, self._count_papers)  # A bad file is named before the model is loaded.
        for turn in range(MOST_TURNS):
            with result.phase(run, "writing", f"The agent is writing, turn {turn + 1}", result.next):
                move = parse(await run.step(f"turn {turn}", str, partial(self._ask, turn, move, outcome)))
            before = len(self.tree.nodes), self.tree.unwritten
            with result.phase(run, "checks", "Checking what the agent wrote", move.thought[:200]):
                remarks = [await self._update(turn, move)] if move.position else []
            idle = idle + 1 if before == (len(self.tree.nodes), self.tree.unwritten) else 0
            if idle >= IDLE_TURNS or (move.finalizes and (reminded or not self.tree.unwritten)):
                return
            if move.queries:
                with result.phase(run, "search", "Searching for papers", result.next):
                    remarks.append(await self._search(turn, move.queries))
            else:
                reminded |= move.finalizes
                unwritten = prompts.UNWRITTEN.format(positions=", ".join(self.tree.unwritten))
                remarks.append(unwritten if move.finalizes else prompts.NO_CALL)
            outcome = "\n\n".join(filter(None, remarks))

    async def corpus(self) -> Corpus:
        self._corpus = self._corpus or await Corpus.open(self.desk.run, self.desk.params)
        return self._corpus

    async def _count_papers(self) -> int:
        return len((await self.corpus()).papers)

    async def _ask(self, turn: int, last: Move, outcome: str) -> str:
        desk, params = self.desk, self.desk.params
        prompt = prompts.TURN.format(
            query=with_wishes(params.topic, params.instructions),
            survey=await desk.clip(str(self.tree), 0.15) if self.tree.nodes else prompts.NOTHING,
            thought=await desk.clip(last.thought, 0.03) or prompts.NOTHING,
            call=await desk.clip(last.call, 0.02) or prompts.NOTHING,
            result=await desk.clip(outcome, 0.4),
        )
        sampling = Sampling(REPLY_TOKENS, temperature=0.7, top_k=20, top_p=0.8, repetition_penalty=1.05, seed=turn)
        messages = [Message("system", prompts.SYSTEM), Message("user", prompt)]
        return (await desk.run.engine.complete(Request(messages, sampling, priority=Priority.BULK))).raw

    async def _update(self, turn: int, move: Move) -> str:
        """Gives what the agent must be told, if the update could not be made."""
        if move.position == "plan":
            return self._plan(move)
        if not (node := self.tree.nodes.get(move.position)) or not isinstance(move.content, str):
            return prompts.NO_SUCH_NODE.format(position=move.position[:80])
        await self._write(turn, node, move.content)
        self.result.done = f"Wrote “{node.part.heading}”"
        return ""

    def _plan(self, move: Move) -> str:
        if any(node.written for node in self.tree.nodes.values()):
            return prompts.PLANNED_ALREADY
        try:
            self.tree = Tree.planned(move.content)
        except ValueError:
            return prompts.NOT_A_PLAN
        self.result.title, self.result.done = self.tree.title or title_of(self.desk.params.topic), "Made the plan"
        self.desk.draft.parts = self.tree.parts
        self.desk.draft.publish()
        return ""

    async def _write(self, turn: int, node: Node, content: str) -> None:
        desk, draft = self.desk, self.desk.draft
        cited = [self.seen[key] for key in cited_keys(content) if key in self.seen]
        draft.add(await desk.run.step(f"works {turn}", list[Work], lambda: gather(as_work(desk.run, p) for p in cited)))
        numbers = {paper.key: n for n, paper in enumerate(draft.papers, 1)}
        text = with_markers(content, lambda key: numbers.get(self.seen[key].key) if key in self.seen else None)
        places = {numbers[paper.key]: numbers[paper.key] - 1 for paper in cited}
        paragraphs, _ = read(without_headings(text), places, draft.names)

        async def settled(claim: Claim) -> Claim:
            """An abstract or a conclusion may speak of the survey itself, which no paper can bear out."""
            is_own = claim.holds and not claim.sources and node.part.kind != "body"
            return claim if is_own else await settle(desk, claim, list(places.values()))

        node.part.paragraphs = await desk.run.step(f"check {turn}", Paragraphs, partial(each, settled, paragraphs))
        node.written, node.part.state = content, "done"
        draft.publish()
        self._list_uncited()

    async def _search(self, turn: int, queries: tuple[str, ...]) -> str:
        limit = EARLY_HITS if turn < EARLY_TURNS else LATER_HITS

        async def search() -> list[Paper]:
            corpus = await self.corpus()
            found = await corpus.search(queries, limit)
            rankings = [list(await ranked(corpus.run.engine, query, found)) for query in queries]
            return fuse(*rankings)[:limit]

        self.result.keywords, self.searched = list(queries), True
        found = {_bibkey(paper): paper for paper in await self.desk.run.step(f"search {turn}", list[Paper], search)}
        self.seen |= found
        self._list_uncited()
        summaries = (
            prompts.SUMMARY.format(key=key, title=p.title, abstract=p.abstract, authors=", ".join(p.authors[:6]))
            for key, p in found.items()
        )
        return "\n\n".join(summaries) or prompts.NO_PAPERS

    def _list_uncited(self) -> None:
        cited = {paper.key for paper in self.result.papers}
        others = [paper for paper in self.seen.values() if paper.key not in cited]
        self.result.left_out = [LeftOut(key=paper.key, title=paper.title, reason=NOT_CITED) for paper in others]
        self.result.left_out_counts = {NOT_CITED: len(others)} if others else {}


def _bibkey(paper: Paper) -> str:
    return f"arxivid{paper.arxiv}" if paper.arxiv else re.sub(r"[\s,{}\\]", "-", paper.key)
