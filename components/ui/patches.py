"""The patches that carry a streamed value from one state to the next.

They replace Gradio 6.34's. Where a list inside a list gets shorter, as a survey's sentences do once they are checked,
those delete the wrong items, and the client then fails, or holds text that was never sent.
"""

from typing import Any

import gradio.utils


def diff(old: Any, new: Any, path: tuple[str | int, ...] = ()) -> list[list[Any]]:
    if old == new:
        return []
    match old, new:
        case str(), str() if new.startswith(old):
            return [["append", list(path), new[len(old) :]]]
        case list(), list() if len(new) >= len(old):
            changed = [edit for place, item in enumerate(old) for edit in diff(item, new[place], (*path, place))]
            return changed + [["add", [*path, place], new[place]] for place in range(len(old), len(new))]
        case dict(), dict():
            changed = [edit for key in old if key in new for edit in diff(old[key], new[key], (*path, key))]
            deleted = [["delete", [*path, key], None] for key in old if key not in new]
            return changed + deleted + [["add", [*path, key], new[key]] for key in new if key not in old]
    return [["replace", list(path), new]]


def install() -> None:
    gradio.utils.diff = diff
