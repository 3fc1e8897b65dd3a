"""Finding markers in text that arrives in pieces: think tags and stop strings."""

from collections.abc import Sequence

from .types import Delta, FinishReason

OPEN, CLOSE = "<think>", "</think>"


def cut_at(text: str, markers: Sequence[str]) -> tuple[str, str, bool]:
    """Split before the first marker to be completed, and say whether there was one.

    Without one, the second part is the ending that may yet grow into a marker, and must be held back.
    """
    if found := [(start + len(marker), start) for marker in markers if (start := text.find(marker)) >= 0]:
        _, start = min(found)
        return text[:start], text[start:], True
    held = max((n for marker in markers for n in range(1, len(marker)) if text.endswith(marker[:n])), default=0)
    return text[: len(text) - held], text[len(text) - held :], False


class ThinkingSplitter:
    """Turns generated text into deltas. Only a tag at the very start opens a thought; later ones are text."""

    def __init__(self, opened: bool, opening: str = "") -> None:
        """`opened` says that the prompt ends in an open tag; `opening` is the part of the reply already given."""
        self._state = "thinking" if opened else "start"
        self._held = ""
        self._split(opening)
        self._held = ""

    @property
    def thinking(self) -> bool:
        return self._state == "thinking"

    def delta(
        self,
        raw: str,
        tokens: int,
        logprobs: Sequence[float] = (),
        finish_reason: FinishReason | None = None,
        prompt_tokens: int = 0,
    ) -> Delta:
        thinking, text = self._split(raw)
        if finish_reason and self.thinking:
            thinking += self._held
        elif finish_reason:
            text += self._held
        return Delta(text, thinking, raw, tokens, logprobs, finish_reason, prompt_tokens)

    def _split(self, raw: str) -> tuple[str, str]:
        rest, self._held, thinking = self._held + raw, "", ""
        if self._state == "start":
            if rest.lstrip().startswith(OPEN):
                self._state, rest = "thinking", rest.lstrip().removeprefix(OPEN)
            elif OPEN.startswith(rest.lstrip()):
                self._held, rest = rest, ""
            else:
                self._state = "answer"
        if self.thinking:
            thinking, rest, closed = cut_at(rest, [CLOSE])
            if not closed:
                self._held = rest
                return thinking, ""
            self._state, rest = "gap", rest.removeprefix(CLOSE)
        if self._state == "gap" and (rest := rest.lstrip()):
            self._state = "answer"
        return thinking, rest
