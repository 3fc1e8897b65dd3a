"""How often our grading agrees with Qwen2.5-Math's labels on its recorded solutions to MATH problems."""

import argparse
import asyncio
import json
import time
from pathlib import Path

from components.scoring.equivalence import equivalent
from components.scoring.extraction import extract_answer, gold_answer

SOLUTIONS = "reasoning/qwen_math_100x8.jsonl"
WRONGLY_LABELLED = {3, 72}


async def report(folder: Path) -> None:
    problems = [json.loads(line) for line in (folder / SOLUTIONS).read_text(encoding="utf-8").splitlines()]
    agreed = total = 0
    started = time.perf_counter()
    for problem in problems:
        if problem["idx"] in WRONGLY_LABELLED:
            continue
        gold = gold_answer(problem["answer"])
        for response, label in zip(problem["code"], problem["score"], strict=True):
            answer = extract_answer(response)
            correct = answer is not None and await equivalent(answer, gold)
            total += 1
            agreed += correct == label
            if correct != label:
                print(f"idx {problem['idx']}: gold {gold!r}, extracted {answer!r}, ours {correct}, label {label}")
    print(f"{agreed} of {total} labels agree ({agreed / total:.2%}), in {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_folder", type=Path, help=f"the folder that holds {SOLUTIONS}")
    asyncio.run(report(parser.parse_args().data_folder))
