"""People's names in one form, "Given Family". The name "others" stands for et al."""

import re
from collections.abc import Iterable
from itertools import takewhile

OTHERS = "others"

_INITIALS = re.compile(r"(?:[A-ZÀ-ÞĀ-Ž]\.?[ -]?){1,4}")
_SUFFIX = re.compile(r"[JS]r\.?|II|III|IV|2nd|3rd|Ph\.?D\.?")
_COMPANY = re.compile(r"(?:Inc|Ltd|LLC|Corp|Co|GmbH)\.?")
_ORGANISATION = re.compile(
    r" (?:of|for|and|on|the|Inc|Ltd|Organi[sz]ation|Association|Institute|University|Collaboration|Group|Team)\b(?!-)"
)
_ET_AL = re.compile(r"(?:^|,? )(?:et\.? al\.?|(?:and )?others)$", re.IGNORECASE)
_SCOPUS_ID = re.compile(r" \(\d+\)$")
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_CAPITAL_PARTICLES = frozenset({"Van", "Von", "De", "Del", "Della", "Der", "Den", "La", "El"})


class Verbatim(str):
    """A name that its source marks as whole, such as an organisation's."""


def split_names(text: str) -> list[str]:
    """The names in one cell or line, as they are written."""
    if text.startswith(("['", '["', "[]")):  # A list that a script wrote into a CSV cell.
        return [single or double for single, double in _QUOTED.findall(text)]
    if len(names := re.split("[;|；、，]", text)) > 1:
        return names
    return [name for part in re.split(" and | & ", text) for name in _split_at_commas(part)]


def is_one_name(text: str) -> bool:
    parts = [part for part in map(str.strip, text.split(",")) if part and not _SUFFIX.fullmatch(part)]
    return len(parts) <= 2 and ";" not in text


def given_first(written: Iterable[str]) -> tuple[str, ...]:
    """From `Byron, Ada`, `King, Jr., Martin` and `Byron AA` too."""
    names = [name for name in written if name.strip(", ")]
    # One `Wei LI` among full names has a family name in capitals; a list of `Byron AA` has initials.
    initials_last = 2 * sum(bool(_trailing_initials(name.split())) for name in names) >= len(names)
    ordered = []
    for name in names:
        if isinstance(name, Verbatim):
            ordered.append(_from_parts(name) if re.fullmatch(r"\S+, [^,]+", name) else str(name))
            continue
        rest, et_al = _ET_AL.subn("", _SCOPUS_ID.sub("", name.strip()))
        words = rest.split()
        if "," in rest:
            rest = _from_parts(rest)
        elif initials_last and (count := _trailing_initials(words)):
            rest = " ".join(words[-count:] + words[:-count])
        ordered += [rest, OTHERS * et_al]
    return tuple(filter(None, ordered))


def family_name(name: str) -> str:
    """The last word and its particles, as in `van der Berg`; or the whole name of what is plainly an organisation."""
    if _ORGANISATION.search(name):
        return name
    words = name.replace(",", " ").split()
    if len(words) > 1 and _SUFFIX.fullmatch(words[-1]):
        words.pop()
    particles = takewhile(lambda word: word.islower() or word in _CAPITAL_PARTICLES, reversed(words[1:-1]))
    return " ".join(words[-1 - len(list(particles)) :])


def _is_initials(text: str) -> bool:
    return text.isupper() and bool(_INITIALS.fullmatch(text))


def _trailing_initials(words: list[str]) -> int:
    if not words or _is_initials(words[0]) or _SUFFIX.fullmatch(words[-1]):
        return 0
    return len(list(takewhile(_is_initials, reversed(words))))


def _from_parts(name: str) -> str:
    family, *rest = [part.strip() for part in name.split(",") if part.strip()]
    if rest and _COMPANY.fullmatch(rest[-1]):
        return str(name)
    suffixes = [part for part in rest if _SUFFIX.fullmatch(part) and (len(rest) > 1 or " " in family)]
    return " ".join([*(part for part in rest if part not in suffixes), family, *suffixes])


def _split_at_commas(text: str) -> list[str]:
    """`Ada Byron, Alan Turing` and `Byron, A., Turing, A.` are two names each, but `Byron, Ada` is one."""
    names: list[str] = []
    for part in filter(None, map(str.strip, text.split(","))):
        if names and (_is_initials(part) or _SUFFIX.fullmatch(part)):
            names[-1] += f", {part}"
        else:
            names.append(part)
    surname_first = len(names) == 2 and (names[0][0].islower() or any(" " not in name for name in names))
    return [", ".join(names)] if surname_first and not _ET_AL.fullmatch(names[1]) else names
