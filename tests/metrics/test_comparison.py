import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU, CHRF, TER

from unabridged.errors import ConfigError
from unabridged.metrics import bootstrap
from unabridged.metrics.base import Metric, ratio
from unabridged.metrics.breakdown import by_domain, by_length, most_different
from unabridged.metrics.comparison import Comparison, System
from unabridged.metrics.options import MetricOptions
from unabridged.metrics.rouge import common_subsequence, precision_and_recall
from unabridged.text.languages import Language


def compare(systems, references, language="en", resamples=0, **options):
    named = [System(f"system {number}", lines) for number, lines in enumerate(systems)]
    options = MetricOptions(resamples=resamples, **options)
    comparison = Comparison(named, references, Language(language), options)
    comparison.measure()
    return comparison


def score(name, line, *references, language="en"):
    return compare([[line]], [[one] for one in references], language).scores[name].values[0]


def corpus(seed, lines=30):
    chance = random.Random(seed)
    vocabulary = ["the", "The", "mill", "turns", "wheel,", "slowly", "."]
    return [" ".join(chance.choices(vocabulary, k=chance.randrange(9))) for _ in range(lines)]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "theirs"),
    [("bleu", BLEU), ("chrf", CHRF), ("chrf_pp", lambda: CHRF(word_order=2)), ("ter", TER)],
)
def test_summed_statistics_agree_with_sacrebleu(name, theirs, seed):
    lines, references = corpus(seed), [corpus(seed + 10), corpus(seed + 20)]
    ours, metric = compare([lines], references).scores[name], theirs()
    assert ours.values[0] == pytest.approx(metric.corpus_score(lines, references).score)
    assert ours.metric.signature == str(metric.get_signature())


def test_the_tokeniser_follows_the_language_and_the_signature_says_so():
    scores = compare([["我们明天坐火车去海边"]], [["我们明天坐汽车去海边"]], "zh").scores
    assert "tok:zh" in scores["bleu"].metric.signature
    assert scores["ter"].values == [pytest.approx(10)]
    assert scores["rouge_l"].values == [pytest.approx(90)]


def test_thai_is_edited_by_character():
    assert score("ter", "กขคง", "กขคจ", language="th") == 25


def test_nist_of_worked_examples():
    assert score("nist", "a b c d e f", "a b c d e f") == pytest.approx(math.log2(6))
    assert score("nist", "a b c d", "a b c d e f") == pytest.approx(math.log2(6) / 2)


def test_nist_pools_its_references():
    # Either word is one of four, and each is found in a different reference.
    assert score("nist", "a d", "a b", "c d") == pytest.approx(2)


def test_rouge_of_a_worked_example():
    scores = compare([["a c b"]], [["a b c d"]]).scores
    assert precision_and_recall(scores["rouge_1"].statistics[0][0]) == {
        "precision": 100,
        "recall": 75,
    }
    assert scores["rouge_2"].values == [0]
    assert scores["rouge_l"].values == [pytest.approx(400 / 7)]


def test_rouge_reads_any_script_and_takes_the_best_reference():
    assert score("rouge_1", "Паром опаздывает!", "нет", "паром идёт", language="ru") == 50
    assert score("rouge_l", "नाव देर से है।", "नाव देर से थी।", language="hi") == 75


@settings(max_examples=100, derandomize=True, database=None)
@given(st.text("abc", max_size=12), st.text("abc", max_size=12))
def test_the_subsequence_in_bits_equals_the_plain_table(first, second):
    table = np.zeros((len(first) + 1, len(second) + 1), dtype=int)
    for i, ours in enumerate(first):
        for j, theirs in enumerate(second):
            matched = table[i, j] + (ours == theirs)
            table[i + 1, j + 1] = max(matched, table[i, j + 1], table[i + 1, j])
    assert common_subsequence(first, second) == table[-1, -1]


def test_hter_compares_each_system_with_its_own_post_edits():
    systems = [System("moved", ["c d a b"], ["a b c d"]), System("kept", ["x y"], ["x y"])]
    comparison = Comparison(systems, [], Language("en"))
    comparison.measure()
    assert comparison.scores["hter"].values == [25, 0]
    assert comparison.ranking() == [1, 0]


def test_an_all_empty_system_scores():
    scores = compare([["", " "]], [["One two.", "Three."]], resamples=20).scores
    values = {name: one.values[0] for name, one in scores.items()}
    assert values == dict.fromkeys(values, 0) | {
        "ter": 100,
        "lexical_errors": 100,
        "empty_ratio": 1,
    }


def test_a_real_gain_is_significant_and_a_twin_is_not():
    reference, noise = corpus(1), corpus(2)
    better = reference[:20] + noise[20:]
    chrf = compare([noise, noise, better], [reference], resamples=200, metrics="chrf").lead
    assert chrf.p_values[1][0] == 1
    assert chrf.p_values[2][0] < 0.01
    assert chrf.intervals[2][0] < chrf.values[2] < chrf.intervals[2][1]


def test_the_interval_of_a_mean_is_that_of_normal_theory():
    values = np.random.default_rng(0).normal(size=400)
    rows = np.column_stack([values, np.ones(400)])
    [drawn] = bootstrap.resample(Metric("mean", "Mean", "", ratio), [rows], 2000, seed=0)
    low, high = bootstrap.interval(drawn)
    assert (high - low) / 2 == pytest.approx(1.96 * values.std() / 20, rel=0.1)
    assert bootstrap.p_value(1.96 * values.std() / 20, drawn) == pytest.approx(0.05, abs=0.02)


def test_lines_are_grouped_by_length_and_domain():
    assert by_length(["a " * 11, "a " * 10, "a " * 60]) == {"0-10": [1], "11-20": [0], "51+": [2]}
    assert by_domain(["Law", "news", "law ", ""]) == {"law": [0, 2], "news": [1], "(none)": [3]}
    assert len(by_domain([str(number) for number in range(50)])["(others)"]) == 30


def test_the_widest_disagreement_comes_first_and_agreement_not_at_all():
    reference = ["the mill", "the wheel", "the river"]
    comparison = compare([reference, ["the mill", "the wheels", "no"]], [reference])
    assert [line for line, _ in most_different(comparison.lead, 5)] == [2, 1]


def test_an_unknown_metric_is_refused():
    with pytest.raises(ConfigError, match="choose among bleu"):
        MetricOptions(metrics="bleu,meteor")
