"""NPMT's loss and scorer, against the plain sum over segmentations."""

import itertools

import pytest
import torch
from toy_training import RECURRENT, flags, make_job

from unabridged import ConfigError, ModelError, Translator
from unabridged.engine.scheduler import Scheduler
from unabridged.engine.segmental import SegmentalScorer
from unabridged.model import segmental
from unabridged.model.config import SegmentalConfig
from unabridged.model.segmental import Reordering, SegmentalNetwork, best_segments, log_likelihoods
from unabridged.model.vocabulary import Frame
from unabridged.pipelines.fit import fit
from unabridged.search.beam import beam
from unabridged.search.driver import Job
from unabridged.search.exact import exact
from unabridged.search.forced import force
from unabridged.search.prefixes import Space
from unabridged.search.ranking import Ranking

WORDS, START = 5, 4
FRAME = Frame(after=(0,), start=(START,), banned=(START,))
NPMT = RECURRENT.replace(arch="npmt", max_steps=100, segment_length=2, window=3)


def make_network(seed=0):
    torch.manual_seed(seed)
    sizes = {"source_vocabulary": WORDS, "target_vocabulary": WORDS, "width": 8}
    config = SegmentalConfig(**sizes, eos=0, layers=1, window=3, segment=2)
    network = SegmentalNetwork(config).initialise().eval()
    network.class_logits.weight.data *= 8
    network.class_logits.bias.data[-1] = -1
    return network


def each_segmentation(network, source, target):
    """One segment and one token at a time, through the whole softmax."""
    encoded = network.encode([source])[0]
    _, starts, fed = (one[0] for one in network.read(torch.tensor([[START, *target]])))
    found = {}
    for sizes in itertools.product(range(3), repeat=len(source)):
        if sum(sizes) == len(target):
            total, done = 0, 0
            for place, size in enumerate(sizes):
                state = (encoded[place] + starts[done]).tanh()
                for token in target[done : done + size]:
                    classes = network.class_logits(state).log_softmax(0)
                    member, group = divmod(token, network.classes)
                    words = (network.words[group] @ state + network.word_bias[group]).log_softmax(0)
                    total, done = total + classes[group] + words[member], done + 1
                    state = network.extend(state, fed[done])
                total = total + network.closing(state)
            found[sizes] = total
    return found


def test_the_loss_and_its_gradient_are_those_of_the_explicit_sum(monkeypatch):
    monkeypatch.setitem(segmental._CELLS_AT_ONCE, "cpu", 20)
    network = make_network()
    pairs = [([1, 2, 3], [3, 1, 2]), ([2, 1, 1, 3, 0], [1, 2]), ([3], [2, 2]), ([1, 1], [3])]
    explicit = [each_segmentation(network, *pair) for pair in pairs]
    assert len(explicit[0]) == 7
    plain = torch.stack([torch.stack([*one.values()]).logsumexp(0) for one in explicit])
    lattice = network.lattice([s for s, _ in pairs], [[START, *t] for _, t in pairs])
    fast = log_likelihoods(lattice)
    torch.testing.assert_close(fast, plain)
    gradients = (torch.autograd.grad(one.sum(), [*network.parameters()]) for one in (fast, plain))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
    assert best_segments(lattice) == [list(max(one, key=one.get)) for one in explicit]


def test_reordering_gates_each_word_of_its_window():
    torch.manual_seed(0)
    layer, words = Reordering(4, 3), torch.randn(1, 2, 4)
    window = torch.stack([torch.zeros(4), *words[0]])
    wanted = (layer.gates(window.flatten()).sigmoid() @ window).tanh()
    torch.testing.assert_close(layer(words)[0, 0], wanted)


@pytest.mark.parametrize("seed", range(3))
@torch.no_grad()
def test_search_finds_the_likeliest_string(seed):
    network, source = make_network(seed), [2, 3]
    outputs = [one for n in range(1, 5) for one in itertools.product((1, 2, 3), repeat=n)]
    given = [[START, *output] for output in outputs]
    scores = log_likelihoods(network.lattice([FRAME.around(source)] * len(given), given))
    space, best = Space(max_length=4, min_length=2), 3 + int(scores[3:].argmax())
    searches = [beam(space, Ranking("none", 4), 100), exact(space, Ranking("none", 4), 10_000)]
    tasks = [Job(source, search).alone() for search in (*searches, force(outputs[-1]))]
    *found, forced = Scheduler(lambda: SegmentalScorer(network, FRAME), 1, 64).run(
        tasks, lambda _: None
    )
    for (hypothesis,) in found:
        assert hypothesis.tokens == outputs[best]
        assert hypothesis.log_prob == pytest.approx(float(scores[best]), abs=1e-4)
    assert forced.log_prob == pytest.approx(float(scores[-1]), abs=1e-4)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    job = make_job(tmp_path_factory.mktemp("npmt"))
    fit(job, NPMT)
    return job


def test_a_trained_model_translates_and_shows_its_phrases(trained, command, tmp_path):
    (tmp_path / "in").write_text("neun fünf eins\n\n")
    for search in (["--beam", "4"], ["--search", "greedy"], ["--context", "none"]):
        ran = command("translate", tmp_path / "in", "--model", trained.output, *search)
        assert ran.out == "nine five one\n\n"
    ran = command("phrases", "--model", trained.output, "--source", tmp_path / "in", "--json")
    sources, targets = zip(*ran.records[0]["phrases"], strict=True)
    assert (" ".join(sources), " ".join(targets)) == ("neun fünf eins", "nine five one")
    assert len(sources) > 1 and ran.records[1]["phrases"] is None
    files = [
        "--source",
        trained.dev[0],
        "--reference",
        trained.dev[1],
        "--html",
        tmp_path / "a.html",
    ]
    ran = command("audit", "--model", trained.output, *files, "--beam", "1,8", "--json")
    assert ran.records[0]["searches"][1]["bleu"] > 80


def test_what_needs_a_transformer_is_refused(trained, command, tmp_path):
    translator = Translator.load(trained.output)
    translator.learn("eins", "first")
    assert translator.translate(["eins"])[0].text == "first"
    with pytest.raises(ModelError, match="needs a Transformer"):
        translator.translate(["zwei"], context="prefix")
    with pytest.raises(ConfigError, match="--eos is for --arch transformer"):
        fit(trained, NPMT.replace(eos="multi"))
    files = ["--train", *trained.train, "--dev", *trained.dev, "-o", tmp_path / "out"]
    for words in (["export", "--format", "transformers", *files[-2:]], ["repair", *files]):
        ran = command(*words, "--model", trained.output)
        assert ran.code == 2 and "needs a Transformer" in ran.err
    ran = command("train", "--from", "de", "--to", "en", *files, *flags(NPMT), "--window", "4")
    assert ran.code == 2 and "odd" in ran.err
