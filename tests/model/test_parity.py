"""Our network and tokenisation against `transformers`, with each family's framing spelled out."""

import pytest
import torch
import transformers as hf
from checkpoints import ENGLISH, FAMILIES, GERMAN, T5_SMALL

from unabridged.model.folder import load_model
from unabridged.model.forced import force, gold_log_probs

T5 = ("translate English to German: ", None, ["<pad>"])
# What goes before the source text, the source language's tag, and the decoder's first tokens.
FRAMING = {
    "opus-mt": ("", None, ["<pad>"]),
    "opus-mt-separate": ("", None, ["<pad>"]),
    "opus-mt-group": (">>deu<< ", None, ["<pad>"]),
    "m2m-100": ("", "en", ["</s>", "__de__"]),
    "nllb": ("", "eng_Latn", ["</s>", "deu_Latn"]),
    "mbart-25": ("", "en_XX", ["de_DE"]),
    "mbart-50": ("", "en_XX", ["</s>", "de_DE"]),
}
PAIRS = list(zip(ENGLISH[:5], GERMAN[:5], strict=True))


def their_scores(name, prefix, tag, start):
    tokenizer = hf.AutoTokenizer.from_pretrained(name)
    network = hf.AutoModelForSeq2SeqLM.from_pretrained(name, dtype=torch.float32)
    if tag:
        tokenizer.src_lang = tokenizer.tgt_lang = tag
    for source, target in PAIRS:
        words = tokenizer(text_target=target, add_special_tokens=False).input_ids
        given = torch.tensor([tokenizer.convert_tokens_to_ids(start) + words])
        logits = network(**tokenizer(prefix + source, return_tensors="pt"), decoder_input_ids=given)
        log_probs = logits.logits[0, len(start) - 1 :].log_softmax(-1)
        yield log_probs[range(len(words) + 1), [*words, tokenizer.eos_token_id]].sum().item()


@pytest.mark.parametrize("family", [*FAMILIES, T5_SMALL])
@torch.no_grad()
def test_scores_equal_those_of_transformers(family, checkpoint):
    name = family if family == T5_SMALL else checkpoint(family)
    model = load_model(name, "en", "de")
    vocabulary = model.vocabulary
    sources = [vocabulary.encode_source(source) for source, _ in PAIRS]
    targets = [vocabulary.encode_target(target) for _, target in PAIRS]
    forced = force(model.network, vocabulary.frame, sources, targets)
    rows = gold_log_probs(model.network, forced)
    ours = torch.zeros(len(PAIRS)).index_add(0, forced.sentences, rows)
    theirs = list(their_scores(name, *FRAMING.get(family, T5)))
    assert ours.tolist() == pytest.approx(theirs, abs=0.002)
    assert vocabulary.decode(targets[1]) == PAIRS[1][1]
