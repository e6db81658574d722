import pytest
import torch
from toy_training import make_batch, make_network

from unabridged.errors import ConfigError
from unabridged.model.folder import load_model
from unabridged.model.forced import force
from unabridged.pipelines.job import read_config
from unabridged.train.dropout import RisingDropout
from unabridged.train.likelihood import score_rows, sentence_log_probs
from unabridged.train.networks import adapt, fresh_config
from unabridged.train.options import TrainOptions
from unabridged.train.presets import Means, apply_preset, fit_to_corpus

TWO_CORES, EIGHT_GPUS = 1.25e11, 4e14


@pytest.mark.parametrize("family", ["opus-mt", "t5", "mbart-50"])
def test_growing_changes_no_score_and_trains_only_new_layers(family, checkpoint):
    model = load_model(checkpoint(family), "en", "de")
    batch = make_batch(frame=model.vocabulary.frame)
    before = sentence_log_probs(model.network, batch)
    grown = adapt(model.network, TrainOptions(grow=2)).eval()
    torch.testing.assert_close(sentence_log_probs(grown, batch), before, atol=0.01, rtol=0)
    trained = {".".join(n.split(".")[:3]) for n, w in grown.named_parameters() if w.requires_grad}
    assert trained == {
        "encoder.layers.2",
        "encoder.layers.3",
        "decoder.layers.3",
        "decoder.layers.4",
    }


def test_a_length_prior_keeps_every_word_and_makes_an_early_stop_dear():
    single, batch = make_network(output_scale=0.5), make_batch()
    multi = adapt(single, TrainOptions(eos="multi", eos_types=64)).eval()
    multi.ending.prior.copy_(torch.tensor([1.5, 0.5]))
    states, lengths, sources = (
        torch.randn(1, 16).expand(64, -1),
        torch.arange(64),
        torch.full([64], 16),
    )
    paid = multi.log_probs(states, lengths, sources) - single.log_probs(states, lengths, sources)
    assert paid[:, 1:].abs().max() < 1e-5
    # The chance of each length, given that none before it was taken.
    chances = torch.distributions.Normal(24, 2).log_prob(lengths)
    hazard = chances - chances.flip(0).logcumsumexp(0).flip(0)
    torch.testing.assert_close(paid[:, 0], hazard, atol=1e-3, rtol=0)
    assert paid[12, 0] < -18 < -2 < paid[24, 0] < -0.1 < paid[40, 0]

    forced = force(multi, batch.frame, batch.sources, batch.targets)
    score_rows(multi, forced).log_probs.sum().backward()
    assert multi.embedding.grad.isfinite().all()


def test_a_change_to_multi_eos_keeps_the_probability_of_every_word():
    single, batch = make_network(output_scale=0.5), make_batch()
    multi = adapt(single, TrainOptions(eos="multi", eos_types=16, length_prior="no")).eval()
    forced = force(single, batch.frame, batch.sources, batch.targets)
    wanted = score_rows(single, forced).log_probs - torch.tensor(16).log() * (forced.gold == 0)
    torch.testing.assert_close(score_rows(multi, forced).log_probs, wanted)


@pytest.mark.parametrize(
    ("pairs", "flops", "minutes", "preset"),
    [
        (800, EIGHT_GPUS, None, "tiny"),
        (29_000, TWO_CORES, 1, "tiny"),
        (29_000, TWO_CORES, 10, "small"),
        (4_500_000, TWO_CORES, 60, "small"),
        (300_000, EIGHT_GPUS, None, "medium"),
        (4_500_000, EIGHT_GPUS, None, "base"),
    ],
)
def test_the_preset_suits_the_corpus_the_machine_and_the_time(pairs, flops, minutes, preset):
    assert apply_preset(TrainOptions(max_minutes=minutes), Means(pairs, flops)).preset == preset


def test_base_is_transformer_base_and_what_is_asked_overrides_it():
    options = apply_preset(TrainOptions(preset="base", decoder_layers=2), Means(10, 1, processes=3))
    config = fresh_config(options, 32_000)
    encoder = config.encoder
    assert (config.width, encoder.layers, encoder.heads, encoder.feed_forward) == (512, 6, 8, 2048)
    assert (config.decoder.layers, options.parts % 3) == (2, 0)


def test_a_run_without_limits_makes_thirty_passes():
    means = Means(29_000, TWO_CORES)
    assert fit_to_corpus(TrainOptions(batch_tokens=1000), means, 480_000).max_steps == 30 * 480
    assert fit_to_corpus(TrainOptions(max_minutes=5), means, 480_000).max_steps is None


def test_dropout_rises_with_the_passes():
    network, rates = make_network(dropout=0.1), []
    for step in (0, 699, 700, 10**6):
        RisingDropout(0.1, steps_a_pass=100)(network, step)
        rates.append(network.decoder.layers[0].dropout.p)
    assert rates == pytest.approx([0.1, 0.1, 0.15, 0.3])


@pytest.mark.parametrize(
    ("asked", "fine_tuning", "message"),
    [
        ({"width": 64}, True, "the --init model settles width"),
        ({"grow": 1}, False, "name it with --init"),
        ({"heads": 5}, False, "no multiple of heads 5"),
    ],
)
def test_contradictions_are_refused(asked, fine_tuning, message):
    with pytest.raises(ConfigError, match=message):
        apply_preset(TrainOptions(**asked), Means(10, 1, fine_tuning=fine_tuning))


def test_toml_as_windows_saves_it(tmp_path):
    path = tmp_path / "run.toml"
    path.write_bytes(
        b'\xef\xbb\xbflabel-smoothing = 0\r\neos = "multi"\r\nsmooth_at_eos = true\r\n'
    )
    wanted = {"label_smoothing": 0, "eos": "multi", "smooth_at_eos": "yes"}
    assert TrainOptions(**read_config(path)).given() == wanted


@pytest.mark.parametrize(
    ("text", "message"),
    [("widht = 3", "widht is not an option"), ("\nwidth 3", "line 2"), ("dropout = 2", "is 2")],
)
def test_bad_toml_is_explained(tmp_path, text, message):
    (tmp_path / "run.toml").write_text(text)
    with pytest.raises(ConfigError, match=rf"run\.toml.*{message}"):
        read_config(tmp_path / "run.toml")
