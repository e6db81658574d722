import math

import pytest
import torch
import transformers as hf
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from unabridged import ModelError
from unabridged.engine.options import EngineOptions
from unabridged.quality import fluency
from unabridged.quality.fluency import LanguageModel, mewr

WORDS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "the", "mill", "turns", "slowly"]
TEXTS = ["the mill turns slowly", "mill", "slowly the turns", "mill"]
EXACT = EngineOptions(precision="float32", device="cpu")


def save(folder, network):
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    network.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return str(folder), network.eval()


@pytest.fixture(scope="module")
def causal(tmp_path_factory):
    torch.manual_seed(0)
    sizes = {"n_embd": 32, "n_layer": 1, "n_head": 2, "n_positions": 128, "initializer_range": 0.3}
    config = hf.GPT2Config(vocab_size=len(WORDS), bos_token_id=0, eos_token_id=2, **sizes)
    return save(tmp_path_factory.mktemp("causal"), hf.GPT2LMHeadModel(config))


@pytest.fixture(scope="module")
def masked(tmp_path_factory):
    torch.manual_seed(0)
    config = hf.XLMRobertaConfig(
        vocab_size=len(WORDS),
        hidden_size=48,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=2,
        initializer_range=0.1,
    )
    return save(tmp_path_factory.mktemp("masked"), hf.XLMRobertaForMaskedLM(config))


def test_causal_fluency_is_the_inverse_perplexity(causal):
    folder, network = causal
    expected = []
    for text in TEXTS:
        ids = torch.tensor([[0, *map(WORDS.index, text.split())]])
        expected.append(math.exp(-network(ids, labels=ids).loss.item()))
    assert LanguageModel.load(folder, None, EXACT).fluency(TEXTS) == pytest.approx(expected, 1e-4)


def test_masked_fluency_with_a_pass_for_each_word_is_the_pseudo_likelihood(masked):
    folder, network = masked
    ids, total = [0, 5, 6, 7, 2], 0.0
    for place in (1, 2, 3):
        shown = torch.tensor([[*ids[:place], WORDS.index("<mask>"), *ids[place + 1 :]]])
        total += network(shown).logits[0, place].log_softmax(0)[ids[place]].item()
    assert fluency.PASSES == 3
    found = LanguageModel.load(folder, None, EXACT).fluency(["the mill turns"])
    assert found == pytest.approx([math.exp(total / 3)], 1e-4)


def test_the_default_precision_agrees_with_float32(masked):
    texts = [*TEXTS, "the mill " * 200, ""]
    fast, plain = (LanguageModel.load(masked[0], None, one).fluency(texts) for one in (None, EXACT))
    assert fast == pytest.approx(plain, 0.05)
    assert fast[-1] == 0


def test_text_beyond_the_window_counts(causal):
    model, start = LanguageModel.load(causal[0], None, EXACT), "the mill " * 100
    first, second = model.fluency([start + "turns " * 50, start + "slowly " * 50])
    assert first != pytest.approx(second, 0.01)
    assert model.fluency([""]) == [0]


def test_mewr_is_a_weighted_geometric_mean():
    assert mewr(0.81, 0.25, weight=0.5) == pytest.approx(0.45)
    assert mewr(0, 0.5) == 0


def test_a_translation_model_is_no_language_model(checkpoint):
    with pytest.raises(ModelError, match="neither causal nor masked"):
        LanguageModel.load(str(checkpoint("opus-mt")), None)
