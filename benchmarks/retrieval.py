"""How often `studiolo search` finds the right passages, and how often they reach the model that answers."""

import argparse
import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any, TypeVar, get_args

from components.engine import Engine, Priority
from components.evidence import keywords
from components.evidence.blocks import tidy
from components.evidence.library import Library, Passage
from components.evidence.search import RELEVANT, Search
from components.qa.library_jobs import SEARCH, Hit, Hits, SearchParams
from components.qa.second_step import retrieve
from components.runs import LOCAL_OWNER, Runtime
from components.settings import Settings

from .figures import report
from .reports import Naming, write_reports

T = TypeVar("T")
Found = Sequence[Hit | Passage]

K = 5
ENGLISH_QUESTIONS, UNRELATED_QUESTIONS = 300, 60


@dataclass(frozen=True)
class Question:
    text: str
    recall: Callable[[Found], float]


class RememberingEngine(Engine):
    """Each question is put through both `search` and `retrieve`, and the reranker is slow."""

    async def rerank(self, query: str, texts: Sequence[str], priority: Priority = Priority.INTERACTIVE) -> list[float]:
        if (key := (query, *texts)) not in _scores:
            _scores[key] = await super().rerank(query, texts, priority)
        return _scores[key]


_scores: dict[tuple[str, ...], list[float]] = {}


class Bench(Runtime):
    def engine(self, owner: str) -> Engine:
        return RememberingEngine(self.manager, owner)

    def search(self, files: list[Path], questions: list[Question]) -> list[list[Hit]]:
        params = SearchParams(docs=files, queries=[question.text for question in questions], k=K)
        run_id = self.wait(self.runs.start(SEARCH, params, LOCAL_OWNER))
        run = self.wait(self.runs.snapshot(run_id, LOCAL_OWNER, after=3600))
        assert run.state == "done", run.error
        return Hits(**run.result).results

    def open(self, files: list[Path]) -> Search:
        library = Library(self.store, LOCAL_OWNER)
        return Search(library, self.engine(LOCAL_OWNER), [self.wait(library.add_file(file))[0] for file in files])

    def by_keyword(self, search: Search, questions: list[Question]) -> str:
        found = [self.wait(search.holding(keywords.query_terms(question.text), K)) for question in questions]
        return f"{mean(recalls(questions, found)):.3f} by keyword"

    def recall(self, name: str, files: list[Path], questions: list[Question], targets: tuple[float, float]) -> None:
        hits, search = self.search(files, questions), self.open(files)
        given = [self.wait(retrieve(search, question.text, K))[0] for question in questions]
        first, second = recalls(questions, hits), recalls(questions, given)
        relevant = recalls(questions, [[hit for hit in found if hit.score >= RELEVANT] for found in hits])
        report(f"{name}: recall@{K} of search", mean(first), targets[0], self.by_keyword(search, questions))
        report(f"{name}: recall of the passages given", mean(second), targets[1], f"{mean(first):.3f} in one step")
        for half, label in enumerate(["odd", "even"]):
            report(f"  the {label} questions: search", mean(first[half::2]))
            report(f"  the {label} questions: passages given", mean(second[half::2]))
        report("  passages given to a question", mean(map(len, given)))
        report("  questions that lose a passage as irrelevant", mean(map(float.__lt__, relevant, first)))
        report("  questions told that nothing was found", mean(not found for found in given))

    def unrelated(self, name: str, files: list[Path], questions: list[Question]) -> None:
        search = self.open(files)
        passed = [bool(self.wait(retrieve(search, question.text, K))[0]) for question in questions]
        report(f"  {name} questions that get any passage", mean(passed))


def recalls(questions: list[Question], results: Sequence[Found]) -> list[float]:
    return [float(question.recall(found)) for question, found in zip(questions, results, strict=True)]


def spread(items: list[T], count: int) -> list[T]:
    return [items[place * len(items) // count] for place in range(count)] if count < len(items) else items


def read_hotpot(data: Path, folder: Path) -> tuple[list[Path], list[Question]]:
    def recall(gold: set[str], found: Found) -> float:
        return len(gold & {hit.title for hit in found}) / len(gold)

    rows = [json.loads(line) for line in (data / "qa/hotpotqa_150.jsonl").read_bytes().splitlines()]
    texts = {paragraph["title"]: paragraph["text"] for row in rows for paragraph in row["paragraphs"]}
    file = folder / "paragraphs.jsonl"
    file.write_text("".join(json.dumps({"title": title, "text": text}) + "\n" for title, text in texts.items()))
    gold = [{paragraph["title"] for paragraph in row["paragraphs"] if paragraph["is_supporting"]} for row in rows]
    return [file], [Question(row["question"], partial(recall, titles)) for row, titles in zip(rows, gold, strict=True)]


def read_xquad(data: Path, folder: Path, language: str, part: slice = slice(None)) -> tuple[list[Path], list[Question]]:
    """A text file for each article, with a heading that gives nothing away."""

    def recall(context: str, answer: str, found: Found) -> float:
        return any(answer in piece and piece.strip() in context for hit in found for piece in hit.text.split("\n\n"))

    articles: list[Any] = json.loads((data / f"qa/xquad_{language}.json").read_bytes())["data"][part]
    files = [folder / f"{language}{number:04}.txt" for number in range(len(articles))]
    questions = []
    for file, article in zip(files, articles, strict=True):
        file.write_text("\n\n".join(["Notes", *(item["context"] for item in article["paragraphs"])]), "utf-8")
        questions += [
            Question(qa["question"], partial(recall, tidy(item["context"]), tidy(qa["answers"][0]["text"])))
            for item in article["paragraphs"]
            for qa in item["qas"]
        ]
    return files, questions


def hotpot(bench: Bench, data: Path, folder: Path) -> None:
    files, questions = read_hotpot(data, folder)
    bench.recall("HotpotQA", files, questions, (0.85, 0.90))
    bench.unrelated("XQuAD", files, spread(read_xquad(data, folder, "en")[1], UNRELATED_QUESTIONS))


def english(bench: Bench, data: Path, folder: Path) -> None:
    files, questions = read_xquad(data, folder, "en")
    bench.recall("XQuAD English", files, spread(questions, ENGLISH_QUESTIONS), (0.98, 0.98))


def chinese(bench: Bench, data: Path, folder: Path) -> None:
    bench.recall("XQuAD Chinese", *read_xquad(data, folder, "zh"), (0.98, 0.98))
    _, others = read_xquad(data, folder, "zh", slice(12, None))
    bench.unrelated("with 12 articles, the others'", read_xquad(data, folder, "zh", slice(12))[0], others)


def reports(bench: Bench, _: Path, folder: Path) -> None:
    def first(location: str, found: Found) -> float:
        return bool(found) and found[0].location == location

    for seed, naming in enumerate(get_args(Naming), 20):
        written = list(write_reports(folder, naming, seed))
        files = [item.path for item in written]
        questions = [Question(item.question, partial(first, item.location)) for item in written]
        share = mean(recalls(questions, bench.search(files, questions)))
        baseline = bench.by_keyword(bench.open(files), questions)
        report(f"30 reports named in the {naming}: right file and page first", share, 0.9, baseline)


PARTS = {part.__name__: part for part in (hotpot, english, chinese, reports)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data_folder", type=Path, help="the folder that holds qa/hotpotqa_150.jsonl and qa/xquad_*.json"
    )
    parser.add_argument("--only", action="append", choices=PARTS, help="run this part alone; repeatable")
    arguments = parser.parse_args()
    for name in arguments.only or PARTS:
        with (
            tempfile.TemporaryDirectory() as scratch,
            Bench(Settings(data_dir=Path(scratch, "data")), {"search": SEARCH}) as bench,
        ):
            PARTS[name](bench, arguments.data_folder, Path(scratch))
