"""What may stand in for the source's table: a pretrained encoder, or words' spellings."""

from pathlib import Path

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from toy_training import LEARNER, SMALL, make_job

from unabridged import ModelError, Translator
from unabridged.model.config import SpellingConfig
from unabridged.model.folder import load_model
from unabridged.model.forced import force, gold_log_probs
from unabridged.model.hf.bert import read_bert
from unabridged.model.pretrained import PretrainedEncoder
from unabridged.model.sde import SoftDecoupled
from unabridged.pipelines.fit import fit
from unabridged.train.data import Batch
from unabridged.train.likelihood import sentence_log_probs
from unabridged.train.networks import fresh_config

PIECES = "[CLS] [PAD] [SEP] [UNK] eins zwei drei vier fünf sechs sieben acht neun".split()  # noqa: SIM905


def write_encoder(folder, family="Bert"):
    torch.manual_seed(0)
    config = getattr(transformers, f"{family}Config")(
        vocab_size=len(PIECES),
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=24,
        initializer_range=0.3,
        pad_token_id=1,
    )
    network = getattr(transformers, f"{family}ForMaskedLM")(config).eval()
    network.save_pretrained(folder)
    tokenizer = Tokenizer(models.WordLevel({p: n for n, p in enumerate(PIECES)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    tokenizer.save(str(folder / "tokenizer.json"))
    return network


@pytest.mark.parametrize("family", ["Bert", "XLMRoberta"])
@torch.no_grad()
def test_an_encoder_gives_the_states_that_transformers_does(tmp_path, family):
    theirs, bert = write_encoder(tmp_path, family), read_bert(str(tmp_path), 5)
    ours = PretrainedEncoder(fresh_config(SMALL, len(PIECES)), bert.config)
    ours.load_state_dict(bert.weights)
    sources = [[0, 5, 2], [0, 7, 4, 9, 2]]
    for source, states in zip(sources, ours(sources), strict=True):
        wanted = torch.cat(theirs(torch.tensor([source]), output_hidden_states=True).hidden_states)
        normed = torch.nn.functional.layer_norm(wanted.transpose(0, 1), [16])
        torch.testing.assert_close(states, normed, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("rate", [0, 1e-3])
def test_only_a_rate_of_its_own_moves_the_encoder(tmp_path, rate):
    write_encoder(tmp_path / "bert")
    job = make_job(tmp_path)
    fit(
        job, SMALL.replace(encoder=str(tmp_path / "bert"), encoder_rate=rate, max_steps=2, warmup=1)
    )
    front, before = load_model(job.output).network.front, read_bert(str(tmp_path / "bert"), 5)
    moved = max((w - before.weights[n]).abs().max() for n, w in front.encoder.state_dict().items())
    assert rate / 2 <= moved <= 2.1 * rate
    assert len(front.shares.unique()) == 3


@pytest.mark.parametrize("front", ["encoder", "sde"])
def test_a_model_with_a_front_learns_and_every_path_agrees(tmp_path, front, command):
    write_encoder(tmp_path / "bert")
    own = {"encoder": str(tmp_path / "bert")} if front == "encoder" else {"source_embedding": "sde"}
    job = make_job(tmp_path)
    assert fit(job, LEARNER.replace(max_steps=150, **own)).scores.bleu > 50
    (tmp_path / "bert" / "model.safetensors").unlink()
    translator = Translator.load(job.output, precision="float32")
    model, texts = translator.model, (["neun eins", "zwei drei acht"], ["nine two", "two three"])
    vocabulary = model.vocabulary
    pairs = [*map(vocabulary.encode_source, texts[0])], [*map(vocabulary.encode_target, texts[1])]
    with torch.no_grad():
        plain = gold_log_probs(model.network, force(model.network, vocabulary.frame, *pairs)).sum()
        packed = sentence_log_probs(model.network, Batch(vocabulary.frame, *pairs)).sum()
    fast = sum(one.log_prob for one in translator.score(*texts))
    assert [fast, float(packed)] == pytest.approx([float(plain)] * 2, abs=1e-3)
    assert not vocabulary.reads("Ω")
    ran = command("export", "--model", job.output, "--format", "transformers", "-o", tmp_path / "x")
    assert ran.code == 2 and "cannot run" in ran.err


def test_an_encoder_of_another_family_is_refused(checkpoint):
    with pytest.raises(ModelError, match="no plain BERT"):
        read_bert(str(checkpoint("t5")), 5)


@torch.no_grad()
def test_a_word_is_embedded_by_its_spelling_and_language():
    torch.manual_seed(0)
    pieces = ["", "", "▁haus", "▁ha", "us", "tier", "▁zebra", "."]
    front = SoftDecoupled(SpellingConfig(languages=(0, 1), meanings=4), len(pieces), 32)
    for weight in front.parameters():
        weight.normal_(std=0.1)
    front.spell(pieces)
    whole, cut, _, _, longer, _, other = front([[0, 2, 3, 4, 7, 2, 5, 6]])[1:]
    torch.testing.assert_close(whole, cut)
    assert (whole - longer).norm() < (whole - other).norm() and not whole.allclose(longer)
    assert not front([[1, 2]])[1].allclose(whole)


def test_spellings_survive_bfloat16():
    """A GPU runs in it, and it cannot hold a code point such as that of the word-start mark."""
    stored = Path(__file__).parent / "stored" / "format-1-sde"
    exact, rounded = (load_model(stored) for _ in range(2))
    sources = [exact.vocabulary.encode_source("eins zwei drei")]
    found = rounded.network.to(torch.bfloat16).front(sources).float()
    torch.testing.assert_close(found, exact.network.front(sources), atol=0.03, rtol=0)
