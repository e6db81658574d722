import math
import random
from collections import Counter

import numpy as np
import pytest

from unabridged.errors import InputError
from unabridged.phrase.arrays import Rows
from unabridged.phrase.lm.arpa import read_arpa, write_arpa
from unabridged.phrase.lm.kneser_ney import discounts, estimate

ARPA = """made elsewhere

\\data\\
ngram 1=4
ngram 2=2
ngram 3=1

\\1-grams:
-99\t<s>\t-0.5
-0.7\t</s>
-0.4\ta\t-0.2
-0.6\tb\t-0.1

\\2-grams:
-0.3\t<s> a\t-0.25
-0.2\tb </s>

\\3-grams:
-0.05\t<s> a b

\\end\\
"""


def text(seed, count):
    draw, words = random.Random(seed), [f"w{number}" for number in range(60)]
    shares = [1 / rank**1.5 for rank in range(1, 61)]
    return [draw.choices(words, shares, k=draw.randint(1, 7)) for _ in range(count)]


def log_probs(model, sentences, whole=True):
    return model.log_probs(Rows.of([model.numbers(words).tolist() for words in sentences]), whole)


class Plain:
    """Chen & Goodman's formulas, on dictionaries."""

    def __init__(self, sentences, order):
        seen = Counter(
            tuple(padded[at : at + n])
            for padded in (["<s>", *words, "</s>"] for words in sentences)
            for n in range(1, order + 1)
            for at in range(len(padded) - n + 1)
        )
        contexts = Counter(ngram[1:] for ngram in seen)
        self.counts = {
            ngram: count if len(ngram) == order or ngram[0] == "<s>" else contexts[ngram]
            for ngram, count in seen.items()
            if ngram != ("<s>",)
        }
        self.order, self.words = order, sum(len(ngram) == 1 for ngram in self.counts) + 1

    def discount(self, order, count):
        n = Counter(c for ngram, c in self.counts.items() if len(ngram) == order)
        if not all(n[k] for k in range(1, 5)):
            return 0.75
        found = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
        return found[min(count, 3) - 1] if min(found) > 0 else 0.75

    def probability(self, history, word):
        lower = self.probability(history[1:], word) if history else 1 / self.words
        after = {ngram[-1]: c for ngram, c in self.counts.items() if ngram[:-1] == history}
        if not after:
            return lower
        taken = [0, *(self.discount(len(history) + 1, count) for count in (1, 2, 3))]
        removed = sum(taken[min(count, 3)] for count in after.values())
        own = after.get(word, 0)
        return (own - taken[min(own, 3)] + removed * lower) / sum(after.values())

    def log_prob(self, words):
        padded = ("<s>", *words, "</s>")
        return sum(
            math.log(self.probability(padded[max(at + 1 - self.order, 0) : at], padded[at]))
            for at in range(1, len(padded))
        )


@pytest.mark.parametrize(("order", "count"), [(1, 80), (2, 80), (3, 150), (5, 80), (5, 2)])
def test_it_equals_its_plain_twin(order, count):
    sentences = text(0, count)
    tried = [*sentences[:5], *text(1, 10), ["w0", "unseen", "w1"], []]
    wanted = list(map(Plain(sentences, order).log_prob, tried))
    assert log_probs(estimate(sentences, order), tried) == pytest.approx(wanted, rel=1e-5)


def test_three_discounts_or_one():
    assert discounts(np.repeat([1, 2, 3, 4], [8, 4, 2, 1])) == pytest.approx([0, 0.5, 1.25, 2])
    assert discounts(np.array([1, 1, 2])) == pytest.approx([0, 0.75, 0.75, 0.75])


@pytest.mark.parametrize("history", [["<s>"], ["w0", "w0"], ["<s>", "w1", "w0"], ["w59", "new"]])
def test_probabilities_sum_to_one(history):
    model = estimate(text(2, 200), 4)
    longer = log_probs(model, [[*history, word] for word in model.words], whole=False)
    assert np.exp(longer - log_probs(model, [history], whole=False)).sum() == pytest.approx(1)


@pytest.mark.parametrize("name", ["lm.arpa", "lm.arpa.gz"])
def test_arpa_round_trip(tmp_path, name):
    model = estimate(text(3, 100), 4)
    write_arpa(model, tmp_path / name)
    again, tried = read_arpa(tmp_path / name), [*text(4, 30), ["unseen"]]
    assert log_probs(again, tried) == pytest.approx(log_probs(model, tried), rel=1e-5)
    assert again.ngrams.is_sound(len(again.words))


@pytest.mark.parametrize(
    "saved", [ARPA, "\ufeff" + ARPA.replace("\n", " \r\n"), ARPA.replace("\t", "  ")]
)
def test_a_pruned_model_from_elsewhere(tmp_path, saved):
    (tmp_path / "lm").write_text(saved, encoding="utf-8", newline="")
    found = log_probs(read_arpa(tmp_path / "lm"), [["a", "￭b"], ["a", "a"], ["c"]]) / math.log(10)
    wanted = [-0.3 - 0.05 - 0.2, -0.3 - (0.25 + 0.2 + 0.4) - (0.2 + 0.7), -(0.5 + 0.7) - 0.7]
    assert found == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\end\\", "", "whole ARPA"),
        ("ngram 2=2", "ngram 2=3", "has 2 2-grams but promises 3"),
        ("ngram 2=2", "two", "line 5: expected a count"),
        ("-0.4\ta", "nan\ta", "line 11: expected a log-probability"),
        ("-0.2\tb </s>", "-0.2\tb", "line 16: expected a log-probability"),
        ("b </s>", "c </s>", "line 16: 'c' is not among"),
        ("<s> a b", "a a b", "history is not listed"),
        ("\\3-grams", "\\30-grams", "line 18: the order"),
    ],
)
def test_a_bad_file_is_named(tmp_path, old, new, message):
    (tmp_path / "lm").write_text(ARPA.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_arpa(tmp_path / "lm")
