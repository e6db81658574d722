import itertools

import pytest
from estimating import ENGLISH, GERMAN, estimator
from hypothesis import given, settings
from hypothesis import strategies as st

from unabridged import ConfigError, Estimator, InputError
from unabridged.quality.encoder_kinds import KINDS
from unabridged.quality.estimate import MAX_CHARACTERS
from unabridged.quality.weights import Weights
from unabridged.text.flags import FLAGS

SOURCE = "The ferry was cancelled on Monday, and the passengers had to sleep in the harbour."
WHOLE = "Die Fähre fiel am Montag aus, und die Fahrgäste mussten im Hafen schlafen."
HALF = "Die Fähre fiel am Montag aus."


def judge(source, translation, languages=("en", "de")):
    return estimator(*languages).estimate([source], [translation])[0]


def marked(text, spans):
    return " … ".join(text[start:end] for start, end in spans)


def test_sound_translations_beat_unrelated_ones_and_are_seldom_flagged():
    sound = estimator().estimate(ENGLISH, GERMAN)
    unrelated = estimator().estimate(ENGLISH, [*GERMAN[1:], GERMAN[0]])
    assert min(one.quality for one in sound) > max(one.quality for one in unrelated)
    assert max(one.hallucination for one in sound) < min(one.hallucination for one in unrelated)
    assert sum(bool(one.flags) for one in sound) <= 2
    assert sum("hallucination" in one.flags for one in unrelated) >= 18


def test_a_dropped_clause_is_marked_in_the_source():
    whole, half = judge(SOURCE, WHOLE), judge(SOURCE, HALF)
    assert whole.omitted == []
    assert "had to sleep" in marked(SOURCE, half.omitted)
    assert "ferry" not in marked(SOURCE, half.omitted)
    assert "omission" in half.flags
    assert half.omission > 0.5 > whole.omission
    assert half.quality < whole.quality - 15


def test_an_added_clause_is_marked_in_the_translation():
    found = judge("The ferry was cancelled on Monday.", WHOLE)
    assert "im Hafen schlafen" in marked(WHOLE, found.unsupported)
    assert "addition" in found.flags
    assert found.omitted == []


def test_the_end_of_a_text_longer_than_the_window_counts():
    source = " ".join([*ENGLISH[1:], SOURCE])
    found = judge(source, " ".join([*GERMAN[1:], HALF]))
    assert "had to sleep" in marked(source, found.omitted)


@pytest.mark.parametrize(
    ("source", "translation", "flag", "word"),
    [
        ("You must not open the gate.", "Sie müssen das Tor öffnen.", "negation_changed", "not"),
        ("The water is safe.", "Das Wasser ist nicht sicher.", "negation_changed", "nicht"),
        ("We met Okafor in Lisbon.", "Wir trafen Schmidt in Lissabon.", "name_changed", "Okafor"),
    ],
)
def test_a_small_change_of_meaning_is_flagged_and_marked(source, translation, flag, word):
    found = judge(source, translation)
    assert flag in found.flags
    words = marked(source, found.changed_in_source) + marked(translation, found.changed_in_target)
    assert words == word


def test_a_name_that_went_with_its_clause_is_an_omission_only():
    source = "The nurse told the press that Okafor had walked home through the snow that night."
    found = judge(source, "Die Krankenschwester sprach mit der Presse.")
    assert "Okafor" in marked(source, found.omitted)
    assert "name_changed" not in found.flags


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("The water isn't safe.", "Das Wasser ist nicht sicher."),
        ("We met Okafor in Munich.", "Wir trafen Okafor in München."),
        ("4087", "4087"),
    ],
)
def test_a_kept_negation_name_or_number_is_not(source, translation):
    assert judge(source, translation).flags == []


@pytest.mark.parametrize(
    ("translation", "flag"),
    [
        (SOURCE, "untranslated"),
        ("Le ferry a été annulé lundi et les passagers ont dû dormir au port.", "wrong_language"),
    ],
)
def test_the_right_meaning_in_the_wrong_language_scores_low(translation, flag):
    found = judge(SOURCE, translation)
    assert flag in found.flags
    assert found.quality <= 20


def test_a_title_may_stay_as_it_is():
    title = "Encyclopedia of the Gilded Age and Progressive Era."
    assert judge(title, title).quality > 50


def test_empty_sides():
    lost, blank, invented = estimator().estimate([SOURCE, "", ""], ["", "", HALF])
    assert (lost.quality, lost.omission, lost.omitted) == (0, 1, [(0, len(SOURCE))])
    assert "empty" in lost.flags
    assert (blank.quality, blank.flags) == (100, [])
    assert (invented.quality, invented.hallucination) == (0, 1)


@settings(max_examples=40)
@given(*[st.text("aB3 .,\t\u200b\u0301\u2028ßﬁ½中🍲ы\ufffd", max_size=12)] * 2)
def test_any_text_gets_scores_and_spans_in_range(source, translation):
    found = judge(source, translation)
    assert 0 <= found.quality <= 100
    assert all(0 <= one <= 1 for one in (found.fidelity, found.omission, found.hallucination))
    assert all(0 <= a < b <= len(source) for a, b in found.omitted + found.changed_in_source)
    assert all(0 <= a < b <= len(translation) for a, b in found.unsupported + found.suspect)
    assert set(found.flags) <= FLAGS.keys()


def test_an_endless_stream_gives_results():
    first = next(estimator().stream(itertools.repeat((SOURCE, WHOLE))))
    assert first.quality == pytest.approx(judge(SOURCE, WHOLE).quality, abs=0.01)


@pytest.mark.parametrize(
    ("sources", "translations", "message"),
    [
        ("one", "uno", "a list of sources"),
        (["one"], [], "as many"),
        (["one"], [None], "line 1.*not a string"),
        (["one\ud800"], ["eins"], "line 1.*surrogate"),
        (["a" * (MAX_CHARACTERS + 1)], ["b"], "line 1: over 50,000"),
    ],
)
def test_bad_input_is_refused(sources, translations, message):
    with pytest.raises(InputError, match=message):
        estimator().estimate(sources, translations)


def test_an_unknown_option_is_refused():
    with pytest.raises(ConfigError, match="encodr is not an option"):
        Estimator.load("en", "de", encodr="small")


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_the_shipped_numbers_suit_the_signals(kind):
    small, weights = estimator().weights, Weights.shipped(kind.name)
    for head in ("unmatched", "omission", "hallucination"):
        assert getattr(weights, head).inputs == getattr(small, head).inputs
    assert weights.encoder == kind.name
    assert {head.inputs for head in weights.corrections.values()} == {weights.quality.inputs}


def test_the_heads_that_experts_ratings_taught_fit_labses_signals():
    weights = Weights.shipped("labse")
    assert {head.inputs for head in weights.experts.values()} == {weights.quality.inputs}
    assert weights.clauses.whole.inputs == weights.omission.inputs
    assert weights.clauses.line.inputs == Weights.shipped("small").clauses.line.inputs


def test_faults_add_up_in_a_paragraph():
    sentences = estimator().estimate(ENGLISH[:5], GERMAN[:5])
    paragraph = judge(" ".join(ENGLISH[:5]), " ".join(GERMAN[:5]))
    assert 30 < paragraph.quality < sum(one.quality for one in sentences) / 5
    assert paragraph.flags == []
