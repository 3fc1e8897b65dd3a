"""Reading the agent's reply: what it changes in the survey, and which tool it calls next."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ...evidence.papers.latex import latex_text

MOST_QUERIES, QUERY_LENGTH = 5, 300

# Models write \cite and \textbf with one backslash, which JSON refuses or reads as a tab.
_ESCAPE = re.compile(r'(\\(?:["\\/]|u[0-9a-fA-F]{4}|n(?!abla|eq\b|u\b)|[bfrt](?![a-z])))|\\')
_CITE = re.compile(r"[ ~]?\\*cite[pt]?\*?(?:\[[^\]]*\])*\{([^{}]*)\}")
_OWN_NUMBERS = re.compile(r" ?\[[1-9]\d*(?:[,–-] ?\d+)*\]")


@dataclass(frozen=True)
class Move:
    """`position` is empty if nothing is to change. `thought` and `call` go into the next turn's prompt."""

    position: str = ""
    content: Any = None
    queries: tuple[str, ...] = ()
    finalizes: bool = False
    thought: str = ""
    call: str = ""


def parse(reply: str) -> Move:
    """Whichever parts can be read: a broken update does not cost the tool call, nor the other way round."""
    update, call = _object(_last(reply, "answer")), _object(_last(reply, "tool_call"))
    arguments = call.get("arguments")
    asked = arguments.get("query") if isinstance(arguments, dict) and call.get("name") == "search_engine" else []
    queries = [query.strip() for query in (asked if isinstance(asked, list) else [asked]) if isinstance(query, str)]
    return Move(
        position=str(update.get("update") or "").strip(" /").lower(),
        content=update.get("content"),
        queries=tuple(query[:QUERY_LENGTH] for query in queries if query)[:MOST_QUERIES],
        finalizes=call.get("name") == "finalize",
        thought=_last(reply, "think"),
        call=json.dumps(call, ensure_ascii=False) if call else "",
    )


def cited_keys(content: str) -> list[str]:
    return [key.strip() for keys in _CITE.findall(content) for key in keys.split(",")]


def with_markers(content: str, number: Callable[[str], int | None]) -> str:
    """Plain text with `[n]` for each key that has a number. A citation of nothing but invented keys is `[0]`."""

    def markers(cite: re.Match[str]) -> str:
        numbers = "".join(f"[{n}]" for key in cite[1].split(",") if (n := number(key.strip())))
        return f" {numbers or '[0]'}"

    text = _CITE.sub(markers, _OWN_NUMBERS.sub("", content)).strip()
    with suppress(ValueError):
        return latex_text(text)
    return text


def _last(reply: str, tag: str) -> str:
    before, closed, _ = reply.rpartition(f"</{tag}>")
    return before.rpartition(f"<{tag}>")[2].strip() if closed else ""


def _object(text: str) -> dict[str, Any]:
    try:
        found = json.loads(_ESCAPE.sub(lambda escape: escape[1] or "\\\\", text), strict=False)
        json.dumps(found, ensure_ascii=False).encode()  # Half a surrogate pair could not be saved.
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
