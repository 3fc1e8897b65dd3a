"""How good the answers and their marks are, with real models: the support check, whole answers, and the gate."""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import mean, median
from typing import Any

from components.engine import Message, Request, Sampling
from components.evidence import keywords
from components.evidence.citations import Sentence, Source
from components.evidence.sentences import split_sentences
from components.evidence.support import check
from components.jobs import JOBS
from components.qa.batch.pipeline import ASK_BATCH
from components.qa.library_jobs import SEARCH, Hit
from components.qa.models import AskParams
from components.qa.pipeline import ASK
from components.runs import LOCAL_OWNER, Runtime, gather
from components.scoring.metrics import token_f1
from components.settings import Settings

from .figures import report
from .retrieval import read_xquad, spread
from .running import perform, perform_all

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
QUESTIONS, GATE_ROWS = 50, 40
SHORT = "Answer in a few words."


def support(runtime: Runtime, data: Path, _folder: Path) -> None:
    rows = [json.loads(line) for line in (data / "qa/scifact_claims.jsonl").read_bytes().splitlines()]
    passed: dict[bool, list[bool]] = {True: [], False: []}
    for row in rows:
        claim, source = Sentence(text=row["claim"]), Source(n=1, title=row["title"], location="", text=row["abstract"])
        runtime.wait(check(runtime.engine(LOCAL_OWNER), claim, [source]))
        passed[row["supported"]].append(claim.support == "supported")
    report(f"SciFact: {len(passed[False])} false claims marked supported", mean(passed[False]), 0.1, at_most=True)
    report(f"SciFact: {len(passed[True])} true claims marked supported", mean(passed[True]), 0.7)


def cited(runtime: Runtime, data: Path, folder: Path) -> None:
    files, rows = _xquad(runtime, data, folder)
    answers = perform_all(runtime, ASK, [AskParams(question=question, docs=files) for question, _ in rows])
    pairs = list(zip(answers, (gold for _, gold in rows), strict=True))
    holds = [any(gold in source.text for source in answer.cited) for answer, gold in pairs]
    report("XQuAD: a cited passage holds the gold", mean(holds), 0.9)
    report("  the answer holds the gold", mean(gold.lower() in answer.answer.lower() for answer, gold in pairs))
    report("  sentences marked supported", mean(s.support == "supported" for a in answers for s in a.sentences))


def short(runtime: Runtime, data: Path, folder: Path) -> None:
    files, rows = _xquad(runtime, data, folder)
    questions = [question for question, _ in rows]
    hits = perform(runtime, SEARCH, queries=questions, docs=files)
    found = list(zip(questions, hits.results, strict=True))
    ours = perform_all(runtime, ASK, [AskParams(question=f"{question} {SHORT}", docs=files) for question in questions])
    engine = runtime.engine(LOCAL_OWNER)
    plain = runtime.wait(gather(engine.complete(_plain_prompt(*pair)) for pair in found))
    best = 0.0
    for name, texts in {
        "a plain top-5 prompt": [reply.text for reply in plain],
        "copying the best-matching sentence": [_best_sentence(*pair) for pair in found],
        "Studiolo": [answer.answer for answer in ours],
    }.items():
        f1 = mean(token_f1(text, [gold]) for text, (_, gold) in zip(texts, rows, strict=True))
        label = f"XQuAD short answers, F1: {name} (median {median(len(text.split()) for text in texts):g} words)"
        report(label, f1, round(best, 3) if name == "Studiolo" else None)
        best = max(best, f1)


def gate(runtime: Runtime, data: Path, folder: Path) -> None:
    """The rows come with their passages; their flags are taken away, so that the setting decides."""
    rows = spread(json.loads((data / "qa/batch_normal.json").read_bytes()), GATE_ROWS)
    (file := folder / "rows.json").write_text(json.dumps([row | {"need_retrieve_predicted": None} for row in rows]))
    for retrieve in ("always", "never", "auto"):
        result = perform(runtime, ASK_BATCH, input_file=file, retrieve=retrieve, max_tokens=32)
        report(f"RetrievalQA, {len(rows)} rows, {retrieve}: the answer holds a gold", result.metrics["contains"])
        report("  retrieval rate", result.retrieval_rate)


def _xquad(runtime: Runtime, data: Path, folder: Path) -> tuple[list[Path], list[tuple[str, str]]]:
    """The indexed articles, and questions with their gold answers."""
    files, _ = read_xquad(data, folder, "en")
    perform(runtime, SEARCH, queries=["index"], docs=files)
    articles: list[Any] = json.loads((data / "qa/xquad_en.json").read_bytes())["data"]
    asked = [qa for article in articles for paragraph in article["paragraphs"] for qa in paragraph["qas"]]
    return files, [(qa["question"].strip(), qa["answers"][0]["text"]) for qa in spread(asked, QUESTIONS)]


def _plain_prompt(question: str, hits: list[Hit]) -> Request:
    passages = "\n\n".join(f"[{n}] {hit.text}" for n, hit in enumerate(hits, 1))
    return Request([Message("user", f"Passages:\n{passages}\n\nQuestion: {question} {SHORT}")], Sampling(48))


def _best_sentence(question: str, hits: list[Hit]) -> str:
    sentences = [hit.text[span.start : span.end] for hit in hits[:1] for span in split_sentences(hit.text)]
    return next((sentences[index] for index in keywords.rank(question, sentences)), "")


PARTS = {part.__name__: part for part in (support, cited, short, gate)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_folder", type=Path, help="the folder that holds qa/")
    parser.add_argument("--only", action="append", choices=PARTS, help="run this part alone; repeatable")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Runtime(Settings(data_dir=Path(scratch, "data"), model=MODEL), JOBS) as runtime,
    ):
        for name in arguments.only or PARTS:
            PARTS[name](runtime, arguments.data_folder, Path(scratch))
