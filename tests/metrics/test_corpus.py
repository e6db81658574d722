import pytest

from unabridged.errors import InputError
from unabridged.metrics.corpus import bleu
from unabridged.text.languages import Language

ENGLISH = Language("en")


def test_bleu_of_a_worked_example():
    score = bleu(["I sold three hazelnuts."], ["I ate three hazelnuts."], ENGLISH)
    assert score == pytest.approx(42.73, abs=0.01)


@pytest.mark.parametrize("code", ["zh", "ja"])
def test_text_without_spaces_is_split_into_characters(code):
    pair = ["我们明天坐火车去海边"], ["我们明天坐汽车去海边"]
    assert bleu(*pair, Language(code)) == pytest.approx(65.80, abs=0.01)
    assert bleu(*pair, ENGLISH) == 0


def test_empty_output_scores_zero():
    assert bleu(["", ""], ["One.", "Two."], ENGLISH) == 0
    assert bleu([], [], ENGLISH) == 0


def test_unequal_lists_are_refused():
    with pytest.raises(InputError, match="1 translations but 2 references"):
        bleu(["a"], ["a", "b"], ENGLISH)
