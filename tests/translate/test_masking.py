from dataclasses import dataclass

import pytest
from backends import scripted

from unabridged import Translator
from unabridged.text.languages import Language
from unabridged.translate.backends.neural_context import lost_its_place
from unabridged.translate.pieces import plain_breaks, spaced
from unabridged.translate.protection import STYLES, Masker, Placeholders


@dataclass
class Alphabet:
    source: Language
    lacks: str
    subword: str = "浏览"

    def reads(self, text):
        return not set(text.replace(self.subword, "")) & set(self.lacks)


def masked(text, language, lacks):
    return Masker(Alphabet(Language(language), lacks)).mask(text)


def test_a_character_is_masked_only_where_no_subword_holds_it():
    assert masked("请打开浏览器。", "zh", "浏").kept() == []
    assert masked("他来自浏阳。", "zh", "浏").kept() == ["浏"]


def test_a_first_capital_that_the_model_lacks_is_made_small():
    question = Placeholders(masked("Êtes-vous prêt ?", "fr", "ÊÉ"), STYLES[0])
    assert question.text == "êtes-vous prêt ?"
    assert question.restore("are you ready?") == "Are you ready?"
    name = Placeholders(masked("Émile arrive.", "fr", "ÊÉ"), STYLES[0])
    assert name.restore("Here comes émile.") == "Here comes Émile."
    assert masked("Émile Zola arrive.", "fr", "ÊÉ").kept() == ["Émile"]


@pytest.mark.parametrize(
    ("text", "language", "copied"),
    [
        ("Il a bon cœur.", "fr", True),
        ("他来自浏阳。", "zh", True),
        ("We met Łukasz.", "en", False),
        ("The sign says 浏 in red.", "en", False),
    ],
)
def test_an_ordinary_word_that_is_masked_is_noticed(text, language, copied):
    sentence = masked(text, language, "œ浏Ł")
    assert sentence.spans
    assert sentence.copies_a_word == copied


def test_the_model_sees_no_soft_hyphen_or_zero_width_space():
    text = "The gov\u00adern\u00adment pub\u200blished it."
    masker = Masker(Alphabet(Language("en"), ""))
    assert plain_breaks(text) == masker.for_model(text) == "The government published it."


@pytest.mark.parametrize(
    ("source", "target", "given", "wanted"),
    [
        ("en", "th", "ไปตลาด ", "ไปตลาด "),
        ("zh", "km", "ផ្ទះ។", "ផ្ទះ។ "),
        ("th", "zh", "好。 ", "好。"),
    ],
)
def test_the_space_between_sentences_is_the_target_language_s(source, target, given, wanted):
    assert spaced(given, Language(source), Language(target)) == wanted


def test_a_string_with_line_breaks_is_prose():
    translator = scripted(lambda text: {"Notice": "Hinweis"}.get(text, "Wir schließen es nicht."))
    [found] = translator.translate(["Notice\n\nWe will not\nclose it.\n"])
    assert [query.source for query in translator.backend.queries] == [
        "Notice",
        "We will not close it.",
    ]
    assert found.text == "Hinweis\n\nWir schließen\nes nicht.\n"


def test_the_length_that_context_allows_follows_the_languages():
    english = "The council has decided to keep the old pool open till autumn."
    german = "Der Rat hat beschlossen, dass das alte Schwimmbad bis Ende des Sommers offen bleibt."
    source, short = "Die Fähre hat heute wieder Verspätung.", "The ferry is late again today."
    assert not lost_its_place(source, short, (german, english))
    assert lost_its_place(source, short, (english, german))
    assert lost_its_place(source, ") " + short, (german, english))


def test_a_text_file_that_is_streamed_is_prose_too(command, tmp_path, monkeypatch):
    translator = scripted(str.upper)
    monkeypatch.setattr(Translator, "load", lambda *_, **__: translator)
    for name, first in ("a.txt", "We will not close it."), ("a.en", "We will not"):
        (tmp_path / name).write_text("We will not\nclose it.\n")
        ran = command("translate", tmp_path / name, "--from", "en", "--to", "de", "--json")
        assert [one["translation"] for one in ran.records] == ["WE WILL NOT", "CLOSE IT."]
        assert first in [query.source for query in translator.backend.queries]
        translator.backend.queries.clear()
