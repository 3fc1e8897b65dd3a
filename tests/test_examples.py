import csv
import json
import re
import subprocess
import sys
from fractions import Fraction
from itertools import combinations, product
from pathlib import Path

import av
import pytest

import examples
from components.video.changes import ChangeDetector
from components.video.frames import Video
from examples.video import EVENTS


def test_every_paper_is_complete_distinct_and_marked_as_summarised():
    papers = [json.loads(line) for line in examples.PAPERS.read_text(encoding="utf-8").splitlines()]
    for field in ("key", "title", "url", "abstract"):
        assert len({paper[field] for paper in papers}) == len(papers) == 42
    for paper in papers:
        posted = re.fullmatch(r"https://arxiv\.org/abs/(\d\d)\d\d\.\d{5}", paper["url"])
        assert paper["year"] - (2000 + int(posted[1])) in ((0, 1) if "venue" in paper else (0,))
        assert paper["authors"][0] != "others"
        assert paper["abstract_source"] == "model-written summary"


def test_the_documents_answer_the_questions():
    text = "".join(path.read_text(encoding="utf-8") for path in examples.DOCUMENTS.iterdir())
    answers = ["cat is Parsnip", "reaches 65 kilometres per hour", "founded in 1931 by Marta Quillfeather"]
    assert len(answers) == len(examples.QUESTIONS)
    assert all(answer in text for answer in answers)


def test_every_row_of_the_table_has_every_column():
    rows = csv.reader((examples.DOCUMENTS / "instruments.csv").read_text(encoding="utf-8").splitlines())
    assert {len(row) for row in rows} == {6}


def test_every_answer_agrees_with_a_computation():
    computed = [
        7 + 5,
        6 * 4,
        20 - 3 * 4,
        240 * Fraction(75, 100) * Fraction(115, 100),
        next(children for children in range(131) if 5 * children + 12 * (130 - children) == 1266),
        sum((n % 6 == 0 or n % 10 == 0) and n % 15 != 0 for n in range(1, 2001)),
        (7**2031 + 11**2031) % 1000,
        sum(1 / (Fraction(1, 420) - Fraction(1, a)) % 2 == 0 for a in range(422, 840, 2)),
        sum(lit.count("1") % 2 == 0 and "111" not in "".join(lit * 2) for lit in product("01", repeat=14)),
        sum(sum(subset) % 9 == 0 for subset in combinations(range(1, 19), 6)),
    ]
    assert [problem["answer"] for problem in examples.problems()] == [str(answer) for answer in computed]


def test_the_clip_plays_in_browsers_and_changes_only_at_its_events(tmp_path):
    path = examples.video(tmp_path)
    with av.open(str(path)) as container:
        context = container.streams.video[0].codec_context
        assert (context.name, context.pix_fmt) == ("h264", "yuv420p")
    video, detector = Video(path), ChangeDetector()
    kept = {frame.time for frame in video.frames() if detector.changed(frame)}
    assert video.end == 16
    assert kept == {0, *(time for start, end, _ in EVENTS for time in (start, end))} - {video.end}


def test_the_clip_is_drawn_once_and_never_left_half_drawn(tmp_path, monkeypatch):
    def fail_halfway(path):
        path.write_bytes(b"half")
        raise OSError("disk full")

    drawn = examples.video(tmp_path / "first")
    monkeypatch.setattr(examples, "draw_video", fail_halfway)
    assert examples.video(tmp_path / "first") == drawn
    with pytest.raises(OSError, match="disk full"):
        examples.video(tmp_path / "second")
    assert not list((tmp_path / "second").iterdir())


def test_importing_the_examples_loads_neither_pyav_nor_the_product():
    check = "import sys, examples; assert not {'av', 'components'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], cwd=Path(examples.__file__).parent.parent, check=True)
