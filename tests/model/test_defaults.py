import pytest

from unabridged import ConfigError, ModelError, Translator
from unabridged.model import defaults
from unabridged.model.defaults import default_steps
from unabridged.text.languages import Language
from unabridged.translate.backends import loading

LARGE = (
    "zh hi es ar fr ru id ur de mr vi ha it uk ml nl tl pt ro tr pl ja ko bn pa th yo sw gu bho or "
    "ta te kn fa am jv my ms el he no hr sr"
)
UNFIT = "jap", "tc-big-en-ko", "tc-big-zh-ja", "nllb", "mul"


def chosen(source, target):
    steps = default_steps(Language.parse(source), Language.parse(target))
    return [step.model.removeprefix("Helsinki-NLP/opus-mt-") for step in steps]


@pytest.mark.parametrize("code", LARGE.split())
def test_each_large_language_has_one_model_each_way(code):
    for pair in (("en", code), (code, "en")):
        [name] = chosen(*pair)
        assert not any(unfit in name.replace("multi", "") for unfit in UNFIT)


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("en", "de", ["en-de"]),
        ("fr", "German", ["fr-de"]),
        ("en", "tl", ["en-tl"]),
        ("en", "pt-BR", ["tc-big-en-pt"]),
        ("en", "nb", ["tc-big-en-gmq"]),
        ("en", "sr-Latn", ["tc-base-en-sh"]),
        ("de", "pt", ["de-en", "tc-big-en-pt"]),
        ("de", "zh-TW", ["de-en", "en-zh"]),
        ("de", "ja", ["facebook/m2m100_418M"]),
        ("sw", "en", ["facebook/m2m100_418M"]),
        ("sw-CD", "en", ["swc-en"]),
        ("fa", "zh-Hant", ["google/madlad400-3b-mt"]),
        ("en", "te", ["google/madlad400-3b-mt"]),
        ("fj", "ko", ["fj-en", "facebook/m2m100_418M"]),
    ],
)
def test_the_choice(source, target, expected):
    assert chosen(source, target) == expected


def test_a_pair_with_no_model_says_what_to_do():
    with pytest.raises(ModelError, match="give --model"):
        chosen("en", "tlh")
    with pytest.raises(ConfigError, match="both German"):
        chosen("de", "de-AT")


def test_the_command_shows_a_pivot_as_two_steps(command):
    [found] = command("models", "--from", "de", "--to", "pt", "--json").records
    assert [(one["source"], one["target"]) for one in found["steps"]] == [
        ("de", "en"),
        ("en", "pt"),
    ]
    assert (
        "opus-mt-tc-big-en-pt (about 470 MB, CC-BY-4.0)"
        in command("models", "--from", "en", "--to", "pt").out
    )


def test_a_default_pivot_is_named_once_and_keeps_a_glossary(monkeypatch, caplog):
    from backends import Scripted

    from unabridged import Glossary

    def load(name, source, target, options):
        return Scripted(
            lambda text: text.replace("Boot", "boat").replace("Das", "The"), source, target
        )

    monkeypatch.setattr(loading, "_load", load)
    defaults.announce.cache_clear()
    with caplog.at_level("INFO", "unabridged"):
        translator = [Translator.load(None, "de", "pt") for _ in range(2)][-1]
    assert [one.split(": ")[0] for one in caplog.messages] == [
        "German to English",
        "English to Portuguese",
    ]
    translator.glossary = Glossary({"Boot": "barco"})
    [found] = translator.translate(["Das Boot."])
    assert (found.text, found.flags) == ("The barco.", ())
