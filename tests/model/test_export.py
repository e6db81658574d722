"""Exported folders, loaded and run by the libraries that they are for."""

import json
import shutil
from dataclasses import replace
from typing import get_args

import ctranslate2
import pytest
import torch
import transformers as hf
from checkpoints import ENGLISH, FAMILIES, GERMAN
from typer.testing import CliRunner

from unabridged import InputError, ModelError, Translator
from unabridged.cli.app import build_app
from unabridged.model.config import EndingConfig
from unabridged.model.export.common import RECORD, Export
from unabridged.model.export.ctranslate2 import export_ctranslate2
from unabridged.model.export.transformers import export_transformers
from unabridged.model.folder import load_model
from unabridged.model.forced import force, gold_log_probs
from unabridged.train.networks import grow, rebuild

KINDS = set(get_args(EndingConfig.model_fields["kind"].annotation)) - {"single"}
ENDINGS = [EndingConfig(kind=kind) for kind in sorted(KINDS)]
ENDINGS += [
    EndingConfig(kind="multi", renormalise=True),
    EndingConfig(kind="multi", length_prior=True),
]
SOURCES = [line[:60].strip() for line in ENGLISH[:2]] + ["The ferry."]


@torch.no_grad()
def our_scores(model, source, target):
    forced = force(model.network, model.vocabulary.frame, [_encoded(model, source)], [target])
    return gold_log_probs(model.network, forced).tolist()


def _encoded(model, source):
    return model.vocabulary.encode_source(source)


def load(folder, **options):
    tokenizer = hf.AutoTokenizer.from_pretrained(folder, **options)
    return tokenizer, json.loads((folder / RECORD).read_text())


@torch.no_grad()
def check_transformers(model, folder, **options):
    """Generated with a cache in a padded batch, and then forced, it scores as our model does."""
    export_transformers(Export.of(model), folder)
    tokenizer, record = load(folder, **options)
    network, loading = hf.AutoModelForSeq2SeqLM.from_pretrained(
        folder, output_loading_info=True, **options
    )
    assert not any(loading.values())
    texts = [record["source_prefix"] + source for source in SOURCES]
    inputs = tokenizer(texts, return_tensors="pt", padding=True)
    settings = {"num_beams": 1, "min_length": 8, "max_length": 8, "output_logits": True}
    # The cache that `transformers` makes for T5 is as deep as the encoder, not the decoder.
    settings["cache"] = hf.EncoderDecoderCache(hf.DynamicCache(), hf.DynamicCache())
    made = network.generate(**inputs, **settings, return_dict_in_generate=True)
    start, eos = model.vocabulary.frame.start, model.network.config.eos
    assert made.sequences[0, : len(start)].tolist() == list(start)
    forced = network(**inputs, decoder_input_ids=made.sequences[:, :-1]).logits
    for logits in (torch.stack(made.logits, 1), forced):
        log_probs = logits[:, len(start) - 1 :].log_softmax(-1)
        for source, tokens, rows in zip(SOURCES, made.sequences, log_probs, strict=True):
            target = tokens[len(start) : -1].tolist()
            theirs = rows[range(len(rows)), [*target, eos]].tolist()
            assert theirs == pytest.approx(our_scores(model, source, target), abs=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_transformers_gives_the_same_scores(tmp_path, checkpoint, family):
    model = load_model(checkpoint(family), "en", "de")
    check_transformers(replace(model, network=grow(model.network, 1).eval()), tmp_path / "out")


@pytest.mark.parametrize("family", ["opus-mt", "t5", "nllb"])
@pytest.mark.parametrize("ending", ENDINGS, ids=str)
def test_other_endings_travel_as_code(tmp_path, checkpoint, monkeypatch, family, ending):
    monkeypatch.setattr(hf.dynamic_module_utils, "HF_MODULES_CACHE", str(tmp_path / "modules"))
    monkeypatch.syspath_prepend(tmp_path / "modules")
    model = load_model(checkpoint(family), "en", "de")
    torch.manual_seed(0)
    network = rebuild(model.network, model.network.config.replace(ending=ending)).eval()
    for weight in network.ending.parameters():
        weight.data.normal_(std=0.2)
    model, folder = replace(model, network=network), tmp_path / "out"
    check_transformers(model, folder, trust_remote_code=True)
    assert "import unabridged" not in (code := (folder / "modeling_unabridged.py").read_text())
    assert "from unabridged" not in code
    with pytest.raises(ValueError, match="trust_remote_code"):
        hf.AutoModelForSeq2SeqLM.from_pretrained(folder, trust_remote_code=False)
    with pytest.raises(ModelError, match="use --format transformers"):
        export_ctranslate2(Export.of(model), tmp_path / "refused")
    assert not (tmp_path / "refused").exists()


@pytest.mark.parametrize("family", FAMILIES)
def test_ctranslate2_gives_the_same_scores(tmp_path, checkpoint, family):
    model = load_model(checkpoint(family), "en", "de")
    export = Export.of(model)
    export_ctranslate2(export, tmp_path / "out")
    if family.startswith("opus-mt"):  # its padding token leaves the softmax
        model.network.output_bias.data[export.tokenizer.pad_token_id] = -1e4
    tokenizer, record = load(tmp_path / "out")
    source = tokenizer(record["source_prefix"] + SOURCES[0]).input_ids
    assert source == model.vocabulary.frame.around(_encoded(model, SOURCES[0]))
    target = model.vocabulary.encode_target(GERMAN[0])
    names = [*map(model.vocabulary.source_subwords.piece, source)]
    pieces = [
        name or tokenizer.convert_ids_to_tokens(n) for name, n in zip(names, source, strict=True)
    ]
    wanted = record["target_prefix"] + [*map(model.vocabulary.target_subwords.piece, target)]
    (found,) = ctranslate2.Translator(str(tmp_path / "out")).score_batch([pieces], [wanted])
    theirs = found.log_probs[len(record["target_prefix"]) :]
    assert theirs == pytest.approx(our_scores(model, SOURCES[0], target), abs=2e-3)


def test_a_trained_model_translates_alike_in_all_three(numbers_model, tmp_path):
    texts = ["neun fünf eins", "zwei acht"]
    ours = [found.text for found in Translator.load(numbers_model).translate(texts, bare=True)]
    assert ours == ["nine five one", "two eight"]

    def export(name, *flags):
        arguments = ["export", "--model", numbers_model, "-o", tmp_path / name, "--format", *flags]
        CliRunner().invoke(build_app("export"), list(map(str, arguments)), catch_exceptions=False)
        return hf.AutoTokenizer.from_pretrained(tmp_path / name)

    tokenizer = export("hf", "transformers")
    assert len({path.stat().st_mode for path in (tmp_path / "hf").iterdir()}) == 1
    network = hf.AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "hf")
    made = network.generate(**tokenizer(texts, return_tensors="pt", padding=True))
    assert tokenizer.batch_decode(made, skip_special_tokens=True) == ours

    tokenizer = export("ct2", "ctranslate2", "--quantization", "int8")
    pieces = [tokenizer.convert_ids_to_tokens(tokenizer.encode(text)) for text in texts]
    made = ctranslate2.Translator(str(tmp_path / "ct2")).translate_batch(pieces)
    assert [tokenizer.convert_tokens_to_string(each.hypotheses[0]) for each in made] == ours

    shutil.copytree(numbers_model, tmp_path / "model")
    with pytest.raises(InputError, match="not an earlier export"):
        export("model", "transformers")


@pytest.mark.parametrize(
    ("flags", "language"),
    [
        (["transformers"], "German"),
        (["ctranslate2"], "German"),
        (["transformers", "--from", "en", "--to", "fr"], "French"),
    ],
)
def test_t5_needs_no_pair_but_follows_one(tmp_path, flags, language):
    folder = tmp_path / "out"
    arguments = ["export", "--model", "google-t5/t5-small", "-o", str(folder), "--format", *flags]
    CliRunner().invoke(build_app("export"), arguments, catch_exceptions=False)
    record = json.loads((folder / RECORD).read_text())
    assert record["source_prefix"] == f"translate English to {language}: "


def test_a_model_with_language_tags_still_needs_its_pair(checkpoint):
    with pytest.raises(ModelError, match="give both --from and --to"):
        load_model(checkpoint("m2m-100"), any_pair=True)
