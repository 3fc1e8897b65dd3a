"""Reading-comprehension scores from 0 to 1: SQuAD's exact match and F1, and DROP's pair of the same names."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence

_ARTICLES = re.compile(r"\b(?:a|an|the)\b")
_UNSPACED = re.compile(r"[\u3005\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]")
_ASCII_PUNCTUATION = str.maketrans("", "", string.punctuation)


def exact_match(prediction: str, golds: Sequence[str]) -> float:
    """1 if the prediction equals any gold, apart from case, punctuation, articles and spacing."""
    predicted = answer_tokens(prediction)
    return float(any(predicted == answer_tokens(gold) for gold in golds))


def token_f1(prediction: str, golds: Sequence[str]) -> float:
    """The best token overlap with any gold. A Chinese or Japanese character is a token."""
    predicted = Counter(answer_tokens(prediction))
    return max((_f1(predicted, Counter(answer_tokens(gold))) for gold in golds), default=0.0)


def agreements(texts: Sequence[str]) -> list[float]:
    """Each text's mean token overlap with the others."""
    bags = [Counter(answer_tokens(text)) for text in texts]
    return [sum(_f1(bag, other) for other in bags if other is not bag) / max(len(bags) - 1, 1) for bag in bags]


def drop_scores(predicted: Sequence[str], gold: Sequence[str]) -> tuple[float, float]:
    """Exact match and F1 of the spans of one answer, each paired with at most one gold span (Dua et al., 2019)."""
    from scipy.optimize import linear_sum_assignment

    ours, theirs = _drop_spans(predicted), _drop_spans(gold)
    exact = float(len(ours) == len(theirs) and set(ours) == set(theirs))
    if not ours or not theirs:
        return exact, exact
    scores = [[_span_f1(set(span), set(target)) for span in ours] for target in theirs]
    rows, columns = linear_sum_assignment(scores, maximize=True)
    total: float = sum(scores[row][column] for row, column in zip(rows, columns, strict=True))
    return exact, round(total / max(len(ours), len(theirs)), 2)  # The official scorer rounds each question.


def answer_tokens(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).lower().translate(_ASCII_PUNCTUATION)
    text = "".join(character for character in text if not unicodedata.category(character).startswith("P"))
    return _UNSPACED.sub(r" \g<0> ", _ARTICLES.sub(" ", text)).split()


def _f1(predicted: Counter[str], gold: Counter[str]) -> float:
    size = predicted.total() + gold.total()
    return 2 * (predicted & gold).total() / size if size else 1.0


def _drop_spans(answer: Sequence[str]) -> list[tuple[str, ...]]:
    spans = [answer] if isinstance(answer, str) else answer
    return [tuple(word for token in re.split("[ -]", span.lower()) for word in _drop_words(token)) for span in spans]


def _drop_words(token: str) -> list[str]:
    """A number keeps its decimal point and gets one spelling; any other token loses its punctuation."""
    bare = token if _is_number(token) else token.translate(_ASCII_PUNCTUATION)
    return [str(float(bare))] if _is_number(bare) else _ARTICLES.sub(" ", bare).split()


def _span_f1(predicted: set[str], gold: set[str]) -> float:
    """Where the gold has numbers, shared words count only if one of the numbers is right."""
    numbers = set(filter(_is_number, gold))
    return 0.0 if numbers and not numbers & predicted else _f1(Counter(predicted), Counter(gold))


def _is_number(token: str) -> bool:
    try:
        float(token)
    except ValueError:
        return False
    return True
