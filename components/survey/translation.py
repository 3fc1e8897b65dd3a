"""A survey in another language. It is written and checked in English, which the checker reads, and then translated."""

import asyncio
from collections.abc import Sequence

from ..engine import Message, Priority, Request, Sampling
from ..evidence.blocks import one_line
from ..evidence.language import is_english
from ..evidence.prose import write
from ..runs import gather
from . import prompts
from .desk import Desk
from .draft import Part
from .marked_text import plain
from .models import Claim, Labels

TOKENS_PER_WORD, SPARE_TOKENS = 6, 24  # Some tokenizers spell other scripts byte by byte.


async def translate_survey(desk: Desk) -> None:
    await gather([translate_text(desk, desk.draft.parts), _translate_rest(desk)])


async def _translate_rest(desk: Desk) -> None:
    """The title, the headings, the table and the labels."""
    draft, survey = desk.draft, desk.draft.survey
    labels, cells = survey.labels.model_dump(), [cell for row in draft.rows.values() for cell in row]
    texts = list(dict.fromkeys([survey.title, *(part.heading for part in draft.parts), *labels.values(), *cells]))
    translated = dict(zip(texts, await gather(_translated(desk, text) for text in texts), strict=True))
    survey.title = translated[survey.title]
    survey.labels = Labels(**{name: translated[text] for name, text in labels.items()})
    draft.rows = {place: (translated[first], translated[second]) for place, (first, second) in draft.rows.items()}
    for part in draft.parts:
        part.heading = translated[part.heading]


async def translate_text(desk: Desk, parts: Sequence[Part]) -> None:
    """The translation itself is not checked, so what was supported is unchecked. What was not confirmed stays so."""

    async def translate(claim: Claim) -> bool:
        text = await _translated(desk, claim.text)
        if await asyncio.to_thread(is_english, text):
            return False
        claim.text, claim.support = text, "unchecked" if claim.support == "supported" else claim.support
        desk.draft.glimpse()
        return True

    language = desk.params.language
    done = await gather(translate(claim) for part in parts for claim in part.claims)
    if any(done):
        desk.run.notify(f"The sentences were checked in English; their translation into {language} is unchecked.")
    if not all(done):
        desk.run.notify(
            f"The model left {done.count(False)} sentence(s) in English; a larger one knows more languages."
        )


async def _translated(desk: Desk, text: str) -> str:
    async def work() -> str:
        messages = [Message("system", prompts.TRANSLATE.format(language=desk.params.language)), Message("user", text)]
        sampling = Sampling(max_tokens=TOKENS_PER_WORD * len(text.split()) + SPARE_TOKENS)
        return plain(await write(desk.run.engine, Request(messages, sampling, priority=Priority.BULK)))

    return one_line(text and await desk.run.step(f"translate {text}", str, work)) or text
