import json

import pytest

from components.scoring.metrics import drop_scores, exact_match, token_f1


def test_exact_match_ignores_case_articles_and_punctuation():
    assert exact_match("The “Eiffel”  Tower.", ["Louvre", "eiffel tower"]) == 1
    assert exact_match("180", ["18"]) == 0


def test_f1_counts_repeats_and_takes_the_best_gold():
    assert token_f1("red red fox", ["dog", "red fox"]) == pytest.approx(4 / 5)


def test_chinese_and_japanese_are_scored_by_character():
    assert token_f1("北京大学。", ["北京"]) == pytest.approx(2 / 3)
    assert token_f1("東京タワー", ["タワー"]) == pytest.approx(3 / 4)
    assert exact_match("２０１６年", ["2016 年"]) == 1


def test_nothing_scores_zero():
    assert token_f1("", ["fox"]) == token_f1("fox", []) == exact_match("fox", []) == 0
    assert drop_scores([], ["fox"]) == (0, 0)


def test_drop_gives_no_credit_for_words_beside_a_wrong_number():
    assert drop_scores(["180 yards"], ["18 yards"]) == (0, 0)
    assert drop_scores(["18.0"], ["18-yard"]) == (0, 0.67)


def test_drop_pairs_spans_for_the_best_total():
    assert drop_scores(["fox", "red"], ["red", "fox"]) == (1, 1)
    assert drop_scores(["red fox", "fox"], ["red fox", "red"]) == (0, 0.67)


def test_drop_gives_the_official_values(public_data):
    for line in (public_data / "qa/drop_metric_cases.jsonl").read_text().splitlines():
        case = json.loads(line)
        assert drop_scores(case["predicted"], case["gold"]) == (case["em"], case["f1"]), case
