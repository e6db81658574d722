"""The aligner's lexicon, the guided head against a plain twin, and when they are used."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from toy_training import FRAME, RECURRENT, SMALL, make_batch, make_job, make_network

from unabridged import ConfigError
from unabridged.model.config import StackConfig
from unabridged.model.folder import load_model
from unabridged.model.forced import force
from unabridged.pipelines import fit as fitting
from unabridged.pipelines.fit import fit
from unabridged.train.head_start import GUIDED_STEPS, GuidedSource, begin
from unabridged.train.lexicon import Lexicon
from unabridged.train.likelihood import Likelihood
from unabridged.train.options import ObjectiveOptions
from unabridged.train.run_folder import RunFolder

RUN = SMALL.replace(max_steps=8, head_start=True)


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    job = make_job(tmp_path_factory.mktemp("started"))
    return job, fit(job, RUN)


@pytest.fixture(scope="module")
def aligned(started):
    model = load_model(folder := started[0].output)
    return model, Lexicon.learn(RunFolder(folder).corpus, model.network.config.eos)


def plain_guidance(network, batch):
    """Each pair alone, with the scores of the first head written out."""
    cross, read, total = network.decoder.each_layer()[-1].cross, {}, 0
    for part in (cross.query, cross.key):
        part.register_forward_hook(lambda part, _, result: read.update({part: result[0, :, :8]}))
    for source, target, guide in zip(batch.sources, batch.targets, batch.guides, strict=True):
        force(network, batch.frame, [source], [target])
        looks = (read[cross.query] @ read[cross.key].T / 8**0.5).log_softmax(1)
        total -= (torch.from_numpy(guide) * looks[len(batch.frame.start) - 1 :]).sum()
    return total


@pytest.mark.parametrize("frame", [FRAME, replace(FRAME, before=(3,), start=(19, 2))])
def test_guides_add_their_gradient_and_leave_the_loss(frame):
    network = make_network(decoder=StackConfig(layers=2, heads=2, head_width=8, feed_forward=32))
    bare, draws = make_batch(pairs=20, frame=frame), np.random.default_rng(0)
    shapes = [(len(t) + 1, len(s)) for s, t in zip(bare.framed()[0], bare.targets, strict=True)]
    guided = replace(bare, guides=[draws.random(shape, np.float32) for shape in shapes])
    plain, fast = (Likelihood(ObjectiveOptions())(network, one).total for one in (bare, guided))
    assert fast.item() == pytest.approx(plain.item())
    weights = list(network.parameters())
    wanted = torch.autograd.grad(plain + plain_guidance(network, guided), weights)
    torch.testing.assert_close(torch.autograd.grad(fast, weights), wanted, atol=1e-3, rtol=1e-4)


def test_words_begin_beside_their_translations(aligned):
    model, lexicon = aligned
    torch.manual_seed(0)
    begin(model.network.initialise(), lexicon)
    ours = model.network.embedding[model.vocabulary.encode_source("eins zwei drei vier")]
    theirs = model.network.embedding[model.vocabulary.encode_target("four two one three")]
    assert (ours @ theirs.T).argmax(1).tolist() == [2, 1, 3, 0]


def test_guides_link_translations_and_fade(aligned):
    model, lexicon = aligned
    vocabulary, eos = model.vocabulary, model.network.config.eos
    batch = replace(
        make_batch(frame=vocabulary.frame),
        sources=[vocabulary.encode_source("eins zwei drei")],
        targets=[vocabulary.encode_target("two one three")],
    )
    source = GuidedSource(lambda _: iter([[batch]] * 2), lexicon, eos)
    (first,), (last,) = (next(source(step))[0].guides for step in (0, GUIDED_STEPS - 1))
    assert first.argmax(1).tolist() == [1, 0, 2, 3]
    assert last == pytest.approx(first / GUIDED_STEPS, rel=1e-3)
    assert list(source(GUIDED_STEPS - 1))[1][0].guides is None


def test_a_head_start_is_the_default_for_long_sentences_and_resumes(tmp_path, started, monkeypatch):
    job, outcome = started
    usual = SMALL.replace(max_steps=RUN.max_steps)
    assert fit(replace(job, output=tmp_path / "short"), usual).scores != outcome.scores
    monkeypatch.setattr(fitting, "_LONG", 2)
    fit(extended := replace(job, output=tmp_path / "long"), usual.replace(max_steps=4))
    assert fit(extended, usual).scores == outcome.scores


def test_a_head_start_is_refused_where_it_would_do_nothing(tmp_path, started):
    job = replace(started[0], output=tmp_path / "model")
    for changes, options, message in [
        ({}, RUN.replace(source_embedding="sde"), "for one parallel text"),
        ({}, RECURRENT.replace(arch="lstm", head_start=True), "is for --arch transformer"),
        ({"init": str(started[0].output)}, type(RUN)(head_start=True), "settles head_start"),
    ]:
        with pytest.raises(ConfigError, match=message):
            fit(replace(job, **changes), options)
