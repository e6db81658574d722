"""FlowSeq: its flow against the Jacobian, its packed loss against plain sums, and a toy pair."""

import itertools
import json

import pytest
import torch
from torch.nn import functional
from toy_training import FRAME, LEARNER, flags, make_batch, make_job, make_network

from unabridged import ConfigError, ModelError, Translator
from unabridged.model.config import FlowConfig
from unabridged.model.flowseq import decoding
from unabridged.model.flowseq.decoding import Order, ParallelDecoder
from unabridged.model.flowseq.network import FlowNetwork
from unabridged.model.padding import Side
from unabridged.model.vocabulary import Frame
from unabridged.pipelines.fit import fit
from unabridged.train.data import Batch
from unabridged.train.elbo import terms
from unabridged.train.likelihood import word_log_probs
from unabridged.train.sequence_packing import pack

CPU, LATENT = torch.device("cpu"), 4
FLOWSEQ = LEARNER.replace(
    arch="flowseq", latent=LATENT, flow_steps=2, kl_warmup=10, max_steps=80, head_start="no"
)


def make_flow(disorder=0.1, **changes):
    """A new flow is the identity, so every weight is shaken."""
    config = FlowConfig(**dict(make_network(**changes).config), latent=LATENT, steps=4)
    network = FlowNetwork(config).initialise().eval()
    for weight in network.parameters():
        weight.data += disorder * torch.randn_like(weight)
    return network


def condition_of(network, source, target):
    return network.canvas(source, network.encode(source), target).condition


def test_the_flow_inverts_and_its_log_determinant_is_the_jacobians():
    network = make_flow()
    sides = Side.padded([[4, 5, 0]], CPU), Side.padded([[6, 7, 8]], CPU)
    condition, latents = condition_of(network, *sides), torch.randn(1, 3, LATENT)
    noise, log_determinant = network.prior(latents, condition)
    assert (noise - latents).abs().min() > 1e-3
    torch.testing.assert_close(network.prior.inverse(noise, condition), latents, atol=1e-4, rtol=0)
    jacobian = torch.autograd.functional.jacobian(lambda z: network.prior(z, condition)[0], latents)
    jacobian = jacobian.view(3 * LATENT, 3 * LATENT)
    assert jacobian[:LATENT, LATENT:].any() and jacobian[LATENT:, :LATENT].any()
    assert log_determinant.sum().item() == pytest.approx(jacobian.slogdet()[1].item(), abs=1e-4)


@torch.no_grad()
def test_padding_and_packing_change_no_density():
    network, batch = make_flow(), make_batch()
    sources = batch.framed()[0]

    def densities(source, target):
        """[pairs, 4]: of the length, the posterior, the prior and the subwords."""
        count, encoded = int(source.sentences.max()) + 1, network.encode(source)
        canvas, present = network.canvas(source, encoded, target), target.present
        noise = (target.places[..., None] + torch.arange(LATENT)).sin()
        noise = torch.where(present[..., None], noise, 9 * torch.randn_like(noise))
        words = functional.embedding(target.tokens, network.embedding)
        latents, posterior = network.posterior(canvas, words, noise)
        gold = network.log_probs(network.decode(canvas, latents)).gather(
            2, target.tokens[..., None]
        )
        cells = [posterior, network.prior.log_density(latents, canvas.condition), gold[..., 0]]
        sums = torch.zeros(count, 3).index_add(
            0, target.sentences[present], torch.stack(cells, -1)[present]
        )
        return torch.cat([network.length_log_probs(source, encoded, count)[:, 5:6], sums], 1)

    pairs = zip(sources, batch.targets, strict=True)
    alone = torch.cat([densities(*(Side.padded([row], CPU) for row in pair)) for pair in pairs])
    padded = densities(Side.padded(sources, CPU), Side.padded(batch.targets, CPU))
    for together in (padded, densities(*pack(sources, batch.targets, CPU))):
        torch.testing.assert_close(together, alone, atol=1e-3, rtol=1e-4)


def test_the_fast_output_layer_is_the_plain_one():
    network, states, gold = make_flow(), torch.randn(5, 16), torch.arange(4, 9)
    plain = network.log_probs(states).gather(1, gold[:, None])[:, 0]
    torch.testing.assert_close(word_log_probs(network, states, gold), plain)


@torch.no_grad()
def test_the_estimates_sum_to_the_lengths_probability_and_the_elbo_bounds_them(monkeypatch):
    monkeypatch.setattr(decoding, "IMPORTANCE_SAMPLES", 200)
    network = make_flow(disorder=0.02, source_vocabulary=4, target_vocabulary=4)
    network.gaussian.weight *= 0.2
    frame, source = Frame(after=(0,), start=(3,)), [1, 2]
    targets = [(), *itertools.product((1, 2, 3), repeat=2)]
    empty, *found = ParallelDecoder(network, frame).log_probs([(source, one) for one in targets])
    side = Side.padded([frame.around(source)], CPU)
    lengths = network.length_log_probs(side, network.encode(side), 1)[0]
    assert empty == pytest.approx(float(lengths[0]), abs=1e-5)
    assert float(torch.tensor(found).logsumexp(0)) == pytest.approx(float(lengths[2]), abs=0.15)
    batch = Batch(frame, [source] * 300, [targets[1]] * 300)
    assert found[0] - 2 < -float(sum(terms(network, batch))) / 300 < found[0]


def test_candidates_do_not_depend_on_the_batch(monkeypatch):
    monkeypatch.setattr(decoding, "_CELLS_AT_ONCE", 40)
    decoder = ParallelDecoder(make_flow(), FRAME)
    orders = [Order(source, lengths=3, candidates=8, shortest=2) for source in make_batch().sources]
    for order, found in zip(orders, decoder.propose(orders), strict=True):
        [alone] = decoder.propose([order])
        assert [one.tokens for one in found] == [one.tokens for one in alone]
        assert len(found) > len({len(one.tokens) for one in found}) == 3
        assert all(len(one.tokens) >= 2 and not {0, *FRAME.banned} & {*one.tokens} for one in found)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    job = make_job(tmp_path_factory.mktemp("flowseq"))
    fit(job, FLOWSEQ)
    return job


def test_a_trained_model_translates_and_is_audited(trained, command, tmp_path):
    (tmp_path / "in").write_text("neun fünf eins\n\nzwei acht\n")
    for search in ([], ["--search", "greedy"], ["--beam", "12"], ["--rank", "none"]):
        ran = command("translate", tmp_path / "in", "--model", trained.output, *search)
        assert ran.out == "nine five one\n\ntwo eight\n"
    files = ["--source", trained.dev[0], "--reference", trained.dev[1], "--limit", "8"]
    ran = command("audit", "--model", trained.output, *files, "--json")
    wide = json.loads(ran.out)["searches"][-1]
    assert (wide["beam"], wide["empty_ratio"]) == (512, 0) and wide["bleu"] > 80
    ran = command("audit", "--model", trained.output, *files, "--html", tmp_path / "a.html")
    assert "Empty output: log-probability -" in ran.out and (tmp_path / "a.html").exists()


def test_a_transformer_chooses_among_the_candidates(trained, numbers_model):
    source = "neun fünf eins"
    [found] = Translator.load(trained.output, rescore=str(numbers_model)).translate(
        [source], beam=8, nbest=8
    )
    texts = [one.text for one in found.nbest]
    scores = Translator.load(numbers_model).score([source] * len(texts), texts)
    means = [one.log_prob / len(one.token_log_probs) for one in scores]
    assert len(texts) > 3 and texts[0] == "nine five one"
    assert [one.score for one in found.nbest] == pytest.approx(sorted(means)[::-1], abs=1e-3)


def test_a_longer_run_ends_as_if_it_had_had_the_limit_from_the_start(tmp_path):
    options, weights = FLOWSEQ.replace(dropout=0.1, parts=2, dev_lines=2), []
    for name, limits in (("whole", [6]), ("resumed", [3, 6])):
        for steps in limits:
            fit(job := make_job(tmp_path, name), options.replace(max_steps=steps))
        weights.append((job.output / "weights.safetensors").read_bytes())
    assert weights[0] == weights[1]


def test_what_goes_word_by_word_is_refused(trained, command, tmp_path):
    translator = Translator.load(trained.output)
    with pytest.raises(ConfigError, match="--search exact needs one that writes word by word"):
        translator.translate(["zwei"], search="exact")
    with pytest.raises(ModelError, match="word by word"):
        translator.score(["zwei"], ["two"])
    files = ["--train", *trained.train, "--dev", *trained.dev, "-o", tmp_path / "out"]
    for words in (["export", "--format", "transformers", *files[-2:]], ["repair", *files]):
        ran = command(*words, "--model", trained.output)
        assert ran.code == 2 and "needs a Transformer" in ran.err
    ran = command("train", "--from", "de", "--to", "en", *files, *flags(FLOWSEQ), "--eos", "multi")
    assert ran.code == 2 and "--eos is for --arch transformer" in ran.err
