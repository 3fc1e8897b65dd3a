"""Five short surveys, beside those that one prompt gets from the same model and papers.

Each is kept in the folder, and one that is there is not written again. The folder also gets 50 cited sentences with
their abstracts, and the cited titles: the checker that filters cannot be the judge, so those are for reading.
"""

import argparse
import json
import random
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from components.engine import Message, Request, Sampling
from components.evidence.papers import read_papers
from components.evidence.sentences import split_sentences
from components.jobs import JOBS
from components.qa.library_jobs import SEARCH
from components.runs import LOCAL_OWNER, Runtime, gather
from components.settings import Settings
from components.survey.copying import copied, words
from components.survey.pipeline import SURVEY
from components.survey.result import Survey

from .answers import MODEL
from .figures import report
from .running import perform

TOPICS = (
    "Neural machine translation",
    "Dialogue systems",
    "Question answering",
    "Prompt-based learning",
    "Text summarization",
)
READ = 50
BASELINE = (
    '{papers}\n\nWrite a literature survey on "{topic}" from these papers, in about 800 words: an introduction, three '
    "sections with headings, a conclusion and the references. Cite a paper in every sentence, like [1]."
)
BASELINE_TOKENS = 1100


@dataclass(frozen=True)
class Text:
    """A survey as a reader gets it. `body` holds its sentences, and `listed` the lines of its references."""

    body: list[str]
    prose: str
    listed: list[str]
    numbers: int
    empty_sections: int
    abstracts: list[str]


def ours(survey: Survey) -> Text:
    prose, _, listed = survey.markdown.partition("\n## References\n")
    inner = [section for section in survey.sections if section.kind in ("body", "comparison", "problems")]
    body = [f"{claim.text} {claim.sources or ''}" for section in inner for claim in section.sentences]
    lines = re.findall(r"^\d+\. .*", listed.replace("\\", ""), re.MULTILINE)
    return Text(body, prose, lines, len(lines), _empty(prose), [paper.abstract for paper in survey.papers])


def baseline(reply: str, survey: Survey) -> Text:
    prose, *listed = re.split(r"(?im)^\W*references\W*$", reply, maxsplit=1)
    body = [prose[span.start : span.end] for span in split_sentences(prose) if span.kind == "prose"]
    lines = [line for line in "".join(listed).splitlines() if line.strip()]
    return Text(body, prose, lines, len(survey.papers), _empty(prose), [paper.abstract for paper in survey.papers])


def measure(name: str, texts: Sequence[Text], titles: Sequence[str], targets: bool) -> None:
    def row(label: str, value: float, target: float, at_most: bool = True) -> None:
        report(f"{name}: {label}", value, target if targets else None, at_most=at_most)

    entries = [line.casefold() for text in texts for line in text.listed]
    row(f"invented references, of {len(entries)}", sum(not any(t in line for t in titles) for line in entries), 0)
    cited = [(int(n), text) for text in texts for n in re.findall(r"\[(\d+)", text.prose)]
    row(f"dangling markers, of {len(cited)}", sum(not 1 <= n <= text.numbers for n, text in cited), 0)
    row("empty sections", sum(text.empty_sections for text in texts), 0)
    row("body sentences that cite", mean(bool(re.search(r"\[\d", s)) for t in texts for s in t.body), 0.9, False)
    taken = sum(len(words(text.prose[a:b])) for text in texts for a, b in copied(text.prose, text.abstracts))
    row("words in copied runs of 12 or more", taken / sum(len(words(text.prose)) for text in texts), 0.2)


def _empty(markdown: str) -> int:
    return len(re.findall(r"(?m)^#{2,} .*\s*(?=^#{1,2} |\Z)", markdown))


def write_surveys(runtime: Runtime, papers: Path, folder: Path, limit: int) -> list[Survey]:
    files = {topic: folder / f"{topic}.json" for topic in TOPICS}
    for topic in [topic for topic in TOPICS if not files[topic].exists()][:limit]:
        perform(runtime, SEARCH, queries=["index"], papers=[papers])
        started = time.monotonic()
        survey = perform(runtime, SURVEY, topic=topic, papers=[papers], length="short")
        survey.seconds["all"] = time.monotonic() - started
        files[topic].write_text(survey.model_dump_json(), "utf-8")
    return [Survey.model_validate_json(file.read_bytes()) for file in files.values() if file.exists()]


def write_baselines(runtime: Runtime, surveys: Sequence[Survey], file: Path) -> list[str]:
    def request(topic: str, survey: Survey) -> Request:
        papers = "\n\n".join(f"[{n}] {paper.title}\n{paper.abstract}" for n, paper in enumerate(survey.papers, 1))
        return Request([Message("user", BASELINE.format(papers=papers, topic=topic))], Sampling(BASELINE_TOKENS))

    if not file.exists():
        requests = map(request, TOPICS, surveys)
        replies = runtime.wait(gather(map(runtime.engine(LOCAL_OWNER).complete, requests)))
        file.write_text(json.dumps([reply.text for reply in replies], indent=1), "utf-8")
    return list(json.loads(file.read_bytes()))


def for_reading(surveys: Sequence[Survey]) -> str:
    cited = [(s, claim) for s in surveys for section in s.sections for claim in section.sentences if claim.sources]
    lines = []
    for number, (survey, claim) in enumerate(random.Random(0).sample(cited, READ), 1):
        sources = (survey.references[n - 1] for n in claim.sources)
        lines += [f"{number}. {claim.text} ({claim.support})", *(f"   {s.title}: {s.text}" for s in sources), ""]
    for survey in surveys:
        lines += [survey.title, *(f"   {reference.title}" for reference in survey.references)]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_folder", type=Path, help="the folder that holds papers/acl2022.jsonl")
    parser.add_argument("folder", type=Path, help="where the surveys are kept")
    parser.add_argument("--at-most", type=int, default=0, metavar="N", help="write N more surveys, and stop")
    arguments = parser.parse_args()
    papers, folder = arguments.data_folder / "papers/acl2022.jsonl", arguments.folder
    with Runtime(Settings(data_dir=folder / "data", model=MODEL), JOBS) as runtime:
        surveys = write_surveys(runtime, papers, folder, arguments.at_most or len(TOPICS))
        if arguments.at_most:
            return
        replies = write_baselines(runtime, surveys, folder / "baselines.json")
    titles = [paper.title.casefold().partition(": ")[0] for paper in read_papers(papers)]
    measure("Studiolo", list(map(ours, surveys)), titles, targets=True)
    measure("one prompt", list(map(baseline, replies, surveys)), titles, targets=False)
    report("cited sentences that the checker supports", mean(s.tally.supported / s.tally.cited for s in surveys))
    report("words, without the table, median", median(sum(len(p.text.split()) for p in s.sections) for s in surveys))
    outline = median(survey.seconds["search"] + survey.seconds["outline"] for survey in surveys)
    report("seconds to the outline, median", outline, 60, at_most=True)
    report("seconds to the end, median", median(survey.seconds["all"] for survey in surveys), 300, at_most=True)
    (folder / "for-reading.txt").write_text(for_reading(surveys), "utf-8")


if __name__ == "__main__":
    main()
