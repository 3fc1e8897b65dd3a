"""Small inputs for every tab. None of them needs the network."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

# Importing a submodule binds its name in the package. Done here, that cannot replace the function `video` later.
from .video import draw_video

_HERE = Path(__file__).parent

PAPERS = _HERE / "papers.jsonl"
DOCUMENTS = _HERE / "documents"
PROBLEMS = _HERE / "problems.jsonl"

TOPICS = ["Retrieval-augmented generation and dense retrieval", "Reasoning in large language models"]
QUESTIONS = [
    "What is the name of the cat at Mount Orvessa Observatory?",
    "At what wind speed must the domes be closed?",
    "Who founded the observatory, and what happened to its first telescope?",
]


def problems() -> list[dict[str, str]]:
    """Each `problem` with its `answer`, easiest first."""
    return [json.loads(line) for line in PROBLEMS.read_text(encoding="utf-8").splitlines()]


def video(folder: Path) -> Path:
    """The example clip in `folder`, drawn on first use."""
    path = folder / "shapes.mp4"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch:
            draft = Path(scratch) / path.name
            draw_video(draft)
            draft.replace(path)
    return path
