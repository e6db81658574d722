"""The traps of real repositories, on small stand-ins."""

import json
import shutil

import checkpoints
import httpx
import huggingface_hub
import pytest
import torch
from huggingface_hub import errors

from unabridged import ModelError, Translator
from unabridged.audit import selfcheck
from unabridged.engine.options import EngineOptions
from unabridged.model import locate
from unabridged.model.folder import load_model, save_model
from unabridged.model.hf import checkpoint as reading
from unabridged.model.hf import pairs, tokenizer_files
from unabridged.text.languages import Language

PAIR = ["The ferry is late."], ["Die Fähre ist spät."]


def edit_json(path, change):
    path.write_text(json.dumps(change(json.loads(path.read_text()))))


def faults(folder, *pair):
    [found], _ = selfcheck.compare(load_model(folder, *pair), EngineOptions(threads=1), *PAIR)
    return found.faults


@pytest.fixture
def opus(checkpoint, tmp_path):
    return shutil.copytree(checkpoint("opus-mt"), tmp_path / "opus")


def test_a_stale_output_layer_is_ignored_and_selfcheck_would_see_it(opus, monkeypatch):
    before = Translator.load(opus, precision="float32").score(*PAIR)
    weights = torch.load(opus / "pytorch_model.bin")
    stale = {"lm_head.weight": weights["lm_head.weight"].flip(0)}
    torch.save(weights | stale, opus / "pytorch_model.bin")
    assert Translator.load(opus, precision="float32").score(*PAIR) == before
    assert not faults(opus)
    monkeypatch.setattr(reading, "is_tied", lambda _: False)
    assert "the scores differ" in faults(opus)


def test_a_missing_source_vocabulary_is_refused_and_selfcheck_would_see_it(opus, monkeypatch):
    def forget(table):
        kept = {"</s>", "<unk>", "<pad>"}
        return {piece if piece in kept else f"{piece}~": token for piece, token in table.items()}

    edit_json(opus / "vocab.json", forget)
    weights = (opus / "pytorch_model.bin").rename(opus / "later")
    with pytest.raises(ModelError, match=r"it is broken: its vocab.json has only \d%"):
        load_model(opus)
    weights.rename(opus / "pytorch_model.bin")
    monkeypatch.setattr(tokenizer_files, "_LEAST_COVERAGE", 0)
    assert "it cannot read the source" in faults(opus)


@pytest.mark.parametrize(("family", "tag"), [("opus-mt-group", "nld"), ("nllb", "fra_Latn")])
def test_selfcheck_sees_a_wrong_language_tag(checkpoint, monkeypatch, family, tag):
    assert not faults(checkpoint(family), "en", "de")
    monkeypatch.setattr(tokenizer_files, "tag_for", lambda *_: tag)
    assert "a language tag is wrong" in faults(checkpoint(family), "en", "de")


def test_selfcheck_limits_the_gap_of_the_fast_precision(opus, monkeypatch):
    score = Translator.score

    def off(self, *texts):
        [found] = score(self, *texts)
        shift = 0.2 * (self.engine.precision == "bfloat16")
        return [type(found)(tuple(one - shift for one in found.token_log_probs), ())]

    monkeypatch.setattr(Translator, "score", off)
    options = EngineOptions(threads=1, precision="bfloat16")
    [found], _ = selfcheck.compare(load_model(opus), options, *PAIR)
    assert found.faults == ["bfloat16 is too far off"]


def test_madlad_scores_as_its_own_weights_do(tmp_path):
    network = checkpoints.madlad(tmp_path)
    translator = Translator.load(tmp_path, "en", "zh-TW", precision="float32")
    vocabulary = translator.model.vocabulary
    assert vocabulary.decode(vocabulary.frame.before) == "<2zh_Hant>"
    assert vocabulary.source_subwords.token("<2de>") not in vocabulary.encode_source("a <2de> b")
    given = vocabulary.frame.around(vocabulary.encode_source(PAIR[0][0]))
    wanted = [*vocabulary.encode_target(PAIR[1][0]), 2]
    network.config.scale_decoder_outputs = False
    logits = network(
        torch.tensor([given]), decoder_input_ids=torch.tensor([[0, *wanted[:-1]]])
    ).logits
    expected = logits[0].log_softmax(-1)[range(len(wanted)), wanted].sum().item()
    assert translator.score(*PAIR)[0].log_prob == pytest.approx(expected, abs=0.01)
    with pytest.raises(ModelError, match="does not translate into fr"):
        load_model(tmp_path, "en", "fr")


def test_a_t5_is_prompted_or_taught_a_pair_that_it_does_not_list(checkpoint, tmp_path):
    tasks = {"task_specific_params": {"translation_en_to_de": {"prefix": "to German: "}}}
    first, flan = (shutil.copytree(checkpoint(one), tmp_path / one) for one in ("t5", "flan-t5"))
    for folder in (first, flan):
        edit_json(folder / "config.json", lambda config: config | tasks)
    asked = load_model(flan, "de", "en").vocabulary
    assert asked.decode(asked.frame.before) == "translate German to English:"
    with pytest.raises(ModelError, match="give a --prompt, or teach it"):
        load_model(first, "de", "en")
    prompted = load_model(first, "de", "en", prompt="{source}: {text} in {target}").vocabulary
    assert prompted.decode(prompted.frame.around([])) == "German: in English</s>"
    save_model(load_model(first, "de", "en", to_train=True), tmp_path / "taught")
    assert str(load_model(tmp_path / "taught").vocabulary.source) == "de"
    with pytest.raises(ModelError, match="does not translate fr to en"):
        load_model(tmp_path / "taught", "fr", "en")


@pytest.mark.parametrize(
    ("asked", "tags", "expected"),
    [
        ("pt-BR", "por pob", "pob"),
        ("pt", "pob por", "por"),
        ("pt-PT", "pob por", "por"),
        ("zh", "cmn cmn_Hans cmn_Hant yue", "cmn_Hans"),
        ("zh-TW", "cmn cmn_Hans cmn_Hant", "cmn_Hant"),
        ("sr-Latn", "hrv srp_Cyrl srp_Latn", "srp_Latn"),
        ("nb", "dan nno nob", "nob"),
        ("prs_Arab", "pes_Arab prs_Arab", "prs_Arab"),
        ("fa", "pes_Arab prs_Arab", "pes_Arab"),
        ("ps", "pbt_Arab pes_Arab", "pbt_Arab"),
    ],
)
def test_the_variety_that_was_asked_for_is_kept(asked, tags, expected):
    assert pairs.tag_for(Language.parse(asked), tags.split()) == expected


def test_a_variety_that_the_model_lacks_is_refused_or_named(caplog):
    with pytest.raises(ModelError, match="into sr-Latn; it has srp_Cyrl"):
        pairs.tag_for(Language.parse("sr-Latn"), ["srp_Cyrl"])
    pairs.note_variety.cache_clear()
    for code in ("de-DE", "de-CH", "de-CH"):
        pairs.tag_for(Language.parse(code), ["deu"])
    [warning] = caplog.messages
    assert "cannot be asked for German (Switzerland)" in warning


def test_a_model_of_serbo_croat_reads_croatian(opus):
    edit_json(opus / "tokenizer_config.json", lambda one: one | {"source_lang": "sh"})
    assert str(load_model(opus, "hr", "de").vocabulary.source) == "hr"


@pytest.fixture
def hub(opus, tmp_path, monkeypatch):
    """Serves `opus` under any name, and notes what it is asked for."""
    asked, snapshot = [], tmp_path / "abc123"
    snapshot.mkdir()

    def download(name, revision, allow_patterns):
        files = [path for pattern in allow_patterns for path in opus.glob(pattern)]
        asked.extend((path.name, revision) for path in files)
        for path in files:
            shutil.copy(path, snapshot)
        return snapshot

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    return asked


def test_weights_come_last_and_from_the_revision_of_the_settings(hub):
    with pytest.raises(ModelError, match="does not translate"):
        load_model("someone/opus", "en", "fr")
    assert "pytorch_model.bin" not in dict(hub)
    load_model("someone/opus")
    assert dict(hub)["pytorch_model.bin"] == "abc123"


@pytest.mark.parametrize(
    ("kind", "status", "message"),
    [
        (errors.GatedRepoError, 403, "it is gated"),
        (errors.HfHubHTTPError, 429, "try again"),
        (errors.RepositoryNotFoundError, 404, "check the name"),
    ],
)
def test_the_hubs_refusals_are_told_apart(monkeypatch, kind, status, message):
    def download(*_, **__):
        response = httpx.Response(status, request=httpx.Request("GET", "http://127.0.0.1"))
        error = kind("no", response=response)
        if status == 429:
            raise errors.LocalEntryNotFoundError("not cached") from error
        raise error

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    with pytest.raises(ModelError, match=message):
        locate.locate("someone/model")
