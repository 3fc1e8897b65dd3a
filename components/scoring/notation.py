"""Reading an answer as people and models write it: typesetting removed, and plain numbers as exact fractions."""

import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
    " eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELLED = {word: value for value, word in enumerate(_SMALL.split())} | {
    f"{tens} {ones}".removesuffix(" zero"): 10 * high + low
    for high, tens in enumerate(_TENS.split(), 2)
    for low, ones in enumerate(_SMALL.split()[:10])
}
# Words that change the number before them, and so are no unit.
_NOT_UNITS = re.compile(
    r"\b(?:pi|sqrt|sin|cos|tan|log|ln|squared|cubed|factorial|and|or|am|pm|bce?|half|halves"
    rf"|(?:third|fourth|fifth|tenth|{'|'.join(_SCALES)})s?)\b",
    re.IGNORECASE,
)
_REWRITES = [
    (r"\\(?:left|right|displaystyle)(?![a-zA-Z])|\\!|\\?\$|\\[()]|^\\\[|\\\]$|[€£¥]", ""),
    (r"(?<!\\)\\[,;: ]|~|\\q?quad\b", " "),
    (r"\\[dt]frac", r"\\frac"),
    (r"[−–]", "-"),
    (r"⁄", "/"),
    (r"√", r"\\sqrt "),
    (r"(?<=[\w)])\*\*(?=[\w(])", "^"),
    (r"_\{(\d)\}", r"_\1"),
    (r"\{,\}", ","),
    (r"\\%| ?\bper ?cent\b", "%"),
    (r"\^ ?\\circ|\^ ?\{\\circ\}|°(?:[CF]\b)?", ""),
    # Upright text after a number is a unit, even a letter or two, which would otherwise be variables.
    (r"(?<=[\d}]) *\\(?:text|mathrm|mbox)\{ *(?![ei] *\}|(?i:am|pm|bc|pi))[A-Za-z]{1,2} *\}(?:\^\{?[23]\}?)?$", ""),
    (r"\\(?:text(?:bf|it|rm)?|math(?:bf|rm)|mbox)\{([^{}]*)\}", r" \1 "),
    (r"\s+", " "),
    (r"^ | ?\.? ?$", ""),
    (r"^(?:[Oo]ption|[Cc]hoice) (?=\(?[A-J]\b)", ""),
    (r"^\(?([A-J])\)(?: \w.*)?$|^\(([a-j])\)$", r"\1\2"),
]
# Any other two letters are a product of variables, as in \frac{1}{2} bh.
_SHORT_UNITS = "[cdkmn]m|[km]g|m[lLs]|ft|in|yd|mi|oz|lb|hr|sq|cu|Hz|k[JW]|Pa|[kKMGT]B|of(?= [a-z]{3})"
_DECIMAL = r"(?:[1-9]\d{0,2}(?:[, ]\d{3})+|\d+)(?:\.\d*)?|\.\d+"
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?:(?P<decimal>(?:{_DECIMAL})(?:[eE][-+]?\d{{1,3}})?)"
    r"|(?:(?P<whole>\d+) )?(?P<top>\d+) ?/ ?(?P<bottom>0*[1-9]\d*))"
    rf"(?: (?P<scale>{'|'.join(_SCALES)}))?(?P<percent> ?%)?"
    rf"(?P<unit>(?: [A-Za-z]{{3,}}| (?:{_SHORT_UNITS})|[ckm]m|[km]g)"
    r"(?:[ /-][A-Za-z]+)*(?: ?\^\{?[23]\}?)?)?"
)


@dataclass(frozen=True)
class Number:
    value: Fraction
    percent: bool
    decimal_places: int | None  # None when it was written as a fraction.


@lru_cache(maxsize=1024)  # A vote compares each of its answers with every other.
def normalise(answer: str) -> str:
    """The answer without fonts, spacing, delimiters, currency and degree signs, or a closing full stop."""
    # NFKC makes plain digits of these, which would join the number before them.
    answer = re.sub("[⁻⁰¹²³⁴-⁹]+", r"^{\g<0>}", re.sub("[¼-¾⅐-⅞]", r" \g<0>", answer))
    answer = unicodedata.normalize("NFKC", answer)
    for pattern, replacement in _REWRITES:
        answer = re.sub(pattern, replacement, answer.strip())
    return answer


@lru_cache(maxsize=1024)
def read_number(normalised: str) -> Number | None:
    """An integer, decimal, fraction, mixed number or multiple of a power of ten, with any unit dropped; else None."""
    text = re.sub(r" ?\\frac(?:\{(\d+)\}|(\d))(?:\{(\d+)\}|(\d))", r" \1\2/\3\4", _in_digits(normalised)).strip()
    text = re.sub(r" ?(?:\\times|\\cdot|[×*]) ?10\^(?:\{(-?\d+)\}|(-?\d+))", r"e\1\2", text)
    match = _NUMBER.fullmatch(text)
    if not match or _NOT_UNITS.search(match["unit"] or ""):
        return None
    if decimal := match["decimal"]:
        value, places = Fraction(re.sub("[, ]", "", decimal)), len(re.sub(r"^[^.]*\.?|[eE].*", "", decimal))
    else:
        value, places = int(match["whole"] or 0) + Fraction(int(match["top"]), int(match["bottom"])), None
    value *= _SCALES.get(match["scale"], 1)
    return Number(-value if match["sign"] == "-" else value, bool(match["percent"]), places)


def _in_digits(text: str) -> str:
    """A number below 100 in English words, perhaps with a scale. Any other word may make it a name: "Seven Samurai"."""
    words = text.lower().replace("-", " ").split(" ")
    scale = words.pop() if words[-1] in _SCALES else ""
    value = _SPELLED.get(" ".join(words))
    return text if value is None else f"{value} {scale}"
