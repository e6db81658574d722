"""What holds whatever the model writes. These models are random, so every first try goes wrong."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unabridged import ConfigError, Translation, Translator
from unabridged.text.windows import WINDOW_LINES
from unabridged.translate.result import join

SPANS = [
    "%2$d",
    "{{shelf.id}}",
    "help@example.org",
    "https://example.org/a?b=1",
    "</s>",
    "👩🏽‍🔧",
    "𠮷",
]
WORDS = ["the", "ferry", "is", "late.", "We", "wait,", "12", '"', "\u2028"]


@pytest.fixture(scope="module", params=["opus-mt", "nllb"])
def translator(request, checkpoint):
    return Translator.load(checkpoint(request.param), "en", "de", threads=1)


@settings(max_examples=25)
@given(words=st.lists(st.sampled_from(SPANS + WORDS), max_size=12))
def test_no_span_is_lost_and_a_line_stays_a_line(translator, words):
    (found,) = translator.translate([" ".join(words)], beam=2)
    assert [found.text.count(span) for span in SPANS] == [words.count(span) for span in SPANS]
    assert len(found.text.splitlines()) <= 1 or not found.text.strip()


@pytest.mark.parametrize("bare", [False, True])
def test_a_line_longer_than_the_model_reads_is_pieced(translator, bare):
    (found,) = translator.translate(["the mill turns and " * 30], bare=bare, beam=1)
    assert "pieced" in found.flags


def test_a_stream_reads_one_window_ahead(translator):
    numbers = itertools.count()
    stream = translator.stream(str(number) for number in numbers)
    assert [found.text for found in itertools.islice(stream, 3)] == ["0", "1", "2"]
    assert next(numbers) == WINDOW_LINES


@pytest.mark.parametrize("options", [{"baem": 4}, {"beam": 0}, {"search": "exact", "nbest": 2}])
def test_bad_options(translator, options):
    with pytest.raises(ConfigError):
        translator.translate(["a"], **options)


@given(st.lists(st.lists(st.integers(-99, 0), min_size=1, max_size=4), min_size=1, max_size=4))
def test_joined_n_best_lists_equal_enumeration(lists):
    lists = [sorted(scores, reverse=True) for scores in lists]
    pieces = [
        Translation("", score=best, alternatives=tuple(Translation("", score=s) for s in rest))
        for best, *rest in lists
    ]
    joined = join(pieces, nbest=4)
    wanted = sorted(map(sum, itertools.product(*lists)), reverse=True)[:4]
    assert [each.score for each in (joined, *joined.alternatives)] == wanted
