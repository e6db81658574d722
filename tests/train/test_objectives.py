"""The fast objectives against whole target distributions written out plainly."""

import pytest
import torch
from checkpoints import FAMILIES
from toy_training import FRAME, make_batch, make_network

from unabridged.model.config import EndingConfig
from unabridged.model.folder import load_model
from unabridged.model.forced import Forced, force, gold_log_probs
from unabridged.model.layers import Dropout
from unabridged.pipelines.validation import minimum_risk
from unabridged.train.data import Batch
from unabridged.train.likelihood import Likelihood, score_rows, sentence_log_probs
from unabridged.train.machine import Machine
from unabridged.train.options import ObjectiveOptions
from unabridged.train.risk import MinimumRisk, expected_risk
from unabridged.train.sequence_packing import force_packed

TYPES = 12
ENDINGS = {
    "single": EndingConfig(),
    "multi": EndingConfig(kind="multi", types=TYPES),
    "masked": EndingConfig(kind="multi", types=TYPES, renormalise=True),
}


def plain_loss(network, batch, smoothing, onto_eos, at_eos, adversarial=0.0):
    """One column for each word and each EoS type, and one explicit target for each row."""
    forced = force(network, batch.frame, batch.sources, batch.targets)
    config, total = network.config.ending, 0
    for state, gold, length in zip(forced.states, forced.gold, forced.lengths, strict=True):
        logits = network.logits(state)
        words, stops, own = logits[1:], logits[:1], 0
        if config.kind == "multi":
            stops, own = network.ending.types(state), length
            if config.renormalise:
                stops, own = stops[length, None], 0
        column = len(words) + own if gold == 0 else gold - 1
        chosen = torch.nn.functional.one_hot(torch.as_tensor(column), len(words) + len(stops))
        push = adversarial * (network.embedding[gold].norm() * state.norm()).detach() * (gold != 0)
        sharers = torch.cat([torch.ones(len(words)), torch.full([len(stops)], float(onto_eos))])
        sharers[[int(column), FRAME.banned[0] - 1]] = 0
        share = smoothing if gold != 0 or at_eos else 0
        target = (1 - share) * chosen + share * sharers / sharers.sum()
        assert target.sum() == pytest.approx(1)
        total -= target @ (torch.cat([words, stops]) - push * chosen).log_softmax(0)
    return total


def gradient(network, loss):
    parts = torch.autograd.grad(loss, list(network.parameters()), materialize_grads=True)
    return torch.cat([part.flatten() for part in parts])


def assert_same(network, fast, plain):
    assert fast.item() == pytest.approx(plain.item(), rel=1e-5)
    torch.testing.assert_close(gradient(network, fast), gradient(network, plain), atol=2e-4, rtol=0)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("onto", ["yes", "no"])
@pytest.mark.parametrize("at", ["yes", "no"])
def test_every_reading_of_smoothing(ending, onto, at):
    network, batch = make_network(ENDINGS[ending], output_scale=0.7), make_batch()
    loss = Likelihood(ObjectiveOptions(smooth_onto_eos=onto, smooth_at_eos=at))(network, batch)
    assert loss.count == sum(len(target) + 1 for target in batch.targets)
    assert_same(network, loss.total, plain_loss(network, batch, 0.1, onto == "yes", at == "yes"))


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(("smoothing", "adversarial"), [(0, 0), (0.1, 0), (0, 0.05)])
def test_by_default_only_multi_eos_is_exempt(ending, smoothing, adversarial):
    network, batch = make_network(ENDINGS[ending]), make_batch(1)
    options = ObjectiveOptions(label_smoothing=smoothing, adversarial=adversarial)
    plain = plain_loss(network, batch, smoothing, *[ending == "single"] * 2, adversarial)
    assert_same(network, Likelihood(options)(network, batch).total, plain)


def test_smoothing_is_the_papers_and_not_pytorchs():
    network = make_network(source_vocabulary=3, target_vocabulary=3)
    network.output_bias.data = torch.tensor([0.2, 0.7, 0.1]).log()
    one = torch.ones(1, dtype=torch.long)
    forced = Forced(torch.zeros(1, 16), one, one, one, one)
    loss = Likelihood(ObjectiveOptions()).row_losses(network, forced, ())
    assert loss.item() == pytest.approx(0.5166, abs=1e-4)


def test_mixed_precision_points_the_same_way():
    network, batch = make_network(ENDINGS["multi"]), make_batch(pairs=80)
    objective = Likelihood(ObjectiveOptions())
    exact = objective(network, batch).total
    with torch.autocast("cpu", torch.bfloat16):
        rough = objective(network, batch).total
    assert rough.item() == pytest.approx(exact.item(), rel=0.01)
    error = gradient(network, rough) - (wanted := gradient(network, exact))
    assert 0 < error.norm() < 0.1 * wanted.norm()


@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_packed_rows_equal_padded_ones(family, checkpoint):
    model = load_model(checkpoint(family), "en", "de")
    network, frame = model.network, model.vocabulary.frame
    for longest in (12, 100):
        batch = make_batch(longest, longest=longest, frame=frame, words=100)
        packed, padded = force_packed(network, batch), force(network, frame, *_sides(batch))
        for name, wanted in vars(padded).items():
            torch.testing.assert_close(getattr(packed, name), wanted, atol=1e-3, rtol=0)
        plain = gold_log_probs(network, padded)
        torch.testing.assert_close(score_rows(network, packed).log_probs, plain, atol=1e-3, rtol=0)


def _sides(batch):
    return batch.sources, batch.targets


def test_dropout_keeps_the_mean_and_varies():
    dropout, ones = Dropout(0.3), torch.ones(200, 500)
    torch.manual_seed(0)
    first, second = dropout(ones), dropout(ones)
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.09, abs=0.005)
    assert dropout.eval()(ones).equal(ones)


@pytest.mark.parametrize("costs", [[-1.0, -0.2, 0.0], [-0.5, -0.5, -0.5]])
def test_gradient_of_risk(costs):
    scores, costs = torch.tensor([-9.0, -4.0, -6.0], requires_grad=True), torch.tensor(costs)
    risk = expected_risk(scores, costs, 0.3)
    wanted = 0.3 * (0.3 * scores).softmax(0) * (costs - risk)
    torch.testing.assert_close(torch.autograd.grad(risk, scores)[0], wanted)


def test_minimum_risk_lifts_the_reference_over_the_empty_output():
    network, batch = make_network(), Batch(FRAME, [[3, 4]], [[5, 6]])
    both = Batch(FRAME, [[3, 4]] * 2, [[5, 6], []])
    objective = MinimumRisk(
        ObjectiveOptions(risk=1, risk_sharpness=0.2),
        rivals=lambda _network, _batch: [[[], [], [5, 6]]],
        cost=lambda output, reference: -float(output == reference),
    )
    before = sentence_log_probs(network, both).detach()
    loss = objective(network, batch)
    # Repeated samples count once.
    assert (loss.total / loss.count).item() == pytest.approx(-(0.2 * before).softmax(0)[0].item())
    loss.total.backward()
    torch.optim.SGD(network.parameters(), 0.05).step()
    assert sentence_log_probs(network, both).diff() < before.diff()


def test_the_empty_output_is_a_rival_though_it_is_never_sampled(numbers_model):
    model = load_model(numbers_model)
    vocabulary, machine = model.vocabulary, Machine(torch.device("cpu"), torch.float32)
    reference = vocabulary.encode_target("three one four")
    batch = Batch(vocabulary.frame, [vocabulary.encode_source("drei eins vier")], [reference])
    objective = minimum_risk(model, ObjectiveOptions(risk=1, risk_samples=2), machine)
    torch.manual_seed(0)
    [rivals] = objective.rivals(model.network, batch)
    assert [len(rival) for rival in rivals].count(0) == 1
    assert objective.cost((), reference) == 0
    assert objective.cost(reference, reference) == pytest.approx(-1)
