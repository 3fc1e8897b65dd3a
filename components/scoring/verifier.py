"""A script that answers `[a, b, seconds]` lines with `true` or `false`, and exits when it overruns or its input ends.

SymPy can hang inside one C call, where no signal handler or Python thread runs, so only a process can be stopped.
"""

import faulthandler
import json
import logging
import os
import re
import sys
import threading
from dataclasses import replace
from pathlib import Path

from math_verify import LatexExtractionConfig, parse, verify


def same_expression(a: str, b: str) -> bool:
    # Its list of units holds single letters, by which 4t would equal 4.
    notation = replace(LatexExtractionConfig().normalization_config, units=False)
    config = [LatexExtractionConfig(boxed_match_priority=0, normalization_config=notation)]
    x, y = (parse(rf"\boxed{{{text}}}", config, extraction_mode="first_match", parsing_timeout=None) for text in (a, b))
    # Rounded to its usual six places, any two small decimals would be equal.
    places = max([6, *map(len, re.findall(r"\.(\d+)", f"{a} {b}"))])
    # It treats its first argument as the gold, but two samples have equal standing.
    return any(verify(*pair, float_rounding=places, timeout_seconds=None) for pair in ((x, y), (y, x)))


def reply(a: str, b: str, seconds: float) -> None:
    with Path(os.devnull).open("w") as nowhere:
        # This watchdog is a C thread: it fires while the interpreter is stuck, and after the parent is gone.
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
        same = same_expression(a, b)
        faulthandler.cancel_dump_traceback_later()
    print(json.dumps(same), flush=True)


def main() -> None:
    logging.disable(logging.WARNING)  # It warns that its own time-outs are off.
    for line in sys.stdin:
        # The main thread goes back to reading, so that it sees the parent's end in the middle of a comparison.
        threading.Thread(target=reply, args=json.loads(line), daemon=True).start()
    os._exit(0)


if __name__ == "__main__":
    main()
