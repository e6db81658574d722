import pytest
import torch

from unabridged.model.folder import load_model
from unabridged.model.forced import force, gold_log_probs
from unabridged.quality import glassbox

SOURCE = "The ferry is late, and the children are playing in the garden."
WHOLE = "Die Fähre ist spät, und die Kinder spielen im Garten."


@pytest.fixture(scope="module")
def model():
    return load_model("google-t5/t5-small", "en", "de")


def test_deleting_an_omitted_clause_makes_the_translation_likelier(model):
    whole = glassbox.look_inside(model, SOURCE, WHOLE)
    half = glassbox.look_inside(model, SOURCE, "Die Fähre ist spät.")
    assert whole.contrastive_omitted == []
    assert "children" in "".join(SOURCE[start:end] for start, end in half.contrastive_omitted)
    assert half.contrastive_gain > whole.contrastive_gain


def test_the_indicators_follow_from_the_forced_scores(model):
    vocabulary, translation = model.vocabulary, "Das Tor ist offen."
    pair = [vocabulary.encode_source("It is open.")], [vocabulary.encode_target(translation)]
    with torch.no_grad():
        forced = gold_log_probs(model.network, force(model.network, vocabulary.frame, *pair))
    found = glassbox.look_inside(model, "It is open.", translation)
    assert found.token_log_prob == pytest.approx(forced.mean().item(), abs=1e-4)
    assert found.token_log_prob_std == pytest.approx(forced.std(correction=0).item(), abs=1e-4)
    assert found.dropout_variance > 0
    assert found == glassbox.look_inside(model, "It is open.", translation)
    assert not model.network.training


def test_a_blank_or_overlong_line_gets_none(model):
    assert glassbox.look_inside(model, "", "Ja.") is None
    assert glassbox.look_inside(model, "mill " * 300, "Mühle") is None


def test_of_overlapping_spans_the_one_that_gains_most_is_kept():
    spans = [(0, 10), (5, 15), (15, 20), (20, 30)]
    assert glassbox.best_spans(spans, [0.5, 0.9, 0.4, -0.1]) == [(5, 15), (15, 20)]
