"""A few papers, and a scripted model that is faithful to them."""

import json
import re

from components.survey import prompts
from tests.scripted import prompt_text

PAPERS = [
    (
        "Owl hearing in darkness",
        "Birds hunt at night, but darkness hides voles. We propose facial discs that focus faint sound for birds. "
        "Results show that discs double the hearing range of birds.",
    ),
    (
        "Swift migration routes",
        "Birds travel far, but deserts lack food. We present tracks of birds riding seasonal winds during migration. "
        "Results show that migration winds save birds fat.",
    ),
    (
        "Owl hearing with uneven ears",
        "Birds strike blind, but height is hard to judge. We propose uneven ears that time faint sound for birds. "
        "Results show that ears sharpen the hearing aim of birds.",
    ),
    (
        "Tern migration distance",
        "Birds cross oceans, but storms cause losses. We present loggers on birds riding polar winds during migration. "
        "Results show that migration loops keep birds alive.",
    ),
    ("Concrete curing", "Cement hardens slowly in cold weather."),
]


def rows():
    return [
        {"key": f"p{n}", "title": title, "abstract": abstract, "authors": [f"Ann Lee{n}", "Bo Park", "Cy Roe"]}
        | {"year": 2020 - n}
        for n, (title, abstract) in enumerate(PAPERS)
    ]


def write_papers(path, papers=None):
    path.write_text(json.dumps(papers or rows()))
    return path


def system(request):
    return request.prompt[0].content


def faithful(request):
    """It repeats the heart of what it is shown, and cannot write a paragraph."""
    asked = request.prompt[-1].content
    if system(request).startswith(prompts.QUERIES.system):
        return "bird flight; nests"
    if request.regex:
        return " ".join(re.search(r"^- (.*)", asked, re.M)[1].split()[:2])
    if excerpt := re.search(r"^Excerpt: (.*)", asked, re.M):
        return " " + re.sub(r"^We |^Results show that |^.*, but ", "", excerpt[1])
    if request.opening == prompts.LESSON.opening:
        return " " + re.search(r"They find that (.*)", asked)[1]
    return "Some papers. Other papers. More papers. Yet more."


def fluent(request):
    """It also writes paragraphs that cite the notes."""
    if not system(request).startswith(prompts.WRITER):
        return faithful(request)
    notes = re.findall(
        r"^\[(\d+)\] .*(?:They find that|Results show that|The problem is that) (.*)\.", prompt_text(request), re.M
    )
    lead = "Indeed, in sum" if prompts.FRAMES["conclusion"] in prompt_text(request) else "Indeed"
    return " ".join(f"{lead}, {words} [{n}]." for n, words in notes)


def body(survey):
    return [section for section in survey.sections if section.kind == "body"]


def cited_keys(survey, section):
    return {survey.references[n - 1].key for sentence in section.sentences for n in sentence.sources}
