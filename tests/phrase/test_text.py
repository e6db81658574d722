import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from unabridged.phrase.words.side import UNKNOWN, Side
from unabridged.phrase.words.tokens import Tokeniser
from unabridged.text.languages import Language

GERMAN = [
    "Der Hund sieht den Wasserball im Wasser.",
    "Im Wasser liegt der Ball, der rote Ball.",
    "Berlin liegt nicht im Wasser, sagt der Hund in Berlin.",
    "Die Arbeit macht der Platz, gefrorene iPhones nicht.",
]


@pytest.mark.parametrize(
    ("code", "text", "tokens"),
    [
        ("en", '("A t-shirt.")', '(￭ "￭ A t ￭-￭ shirt ￭. ￭" ￭)'),
        ("en", "It's $3,500.50...", "It ￭'s $￭ 3,500.50 ￭..."),
        ("de", "Ω-7 55-0192-773 3-4,5 24-Stunden", "Ω-7 55-0192-773 3 ￭-￭ 4,5 24 ￭-￭ Stunden"),
        ("fr", "L'eau qu’il boit !", "L'￭ eau qu’￭ il boit !"),
        ("en", "Hi 👩🏽‍🔧 <s>", "Hi 👩🏽‍🔧 <￭ s ￭>"),
        ("hi", "नमस्ते दुनिया।", "नमस्ते दुनिया ￭।"),
        ("zh", "我有3个iPhone X。", "我 有 3 个 iPhone X 。"),
    ],
)
def test_known_cuts(code, text, tokens):
    tokeniser = Tokeniser(Language(code))
    assert tokeniser.split(text) == tokens.split()
    assert tokeniser.join(tokens.split()) == text


@given(st.text() | st.text("ab1 .'-(\"￭田\u0301"), st.sampled_from(["en", "fr"]))
@example("a￭ ￭ ￭￭b &#xFFED;", "en")
def test_joining_undoes_cutting(text, code):
    tokeniser = Tokeniser(Language(code))
    tidy = " ".join(unicodedata.normalize("NFC", text).split())
    assert tokeniser.join(tokeniser.split(text)) == tidy


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("zh", ["我们", "明天", "火车", "海边", "喜欢", "朋友"]),
        ("ja", ["コーヒー", "明日", "電車", "ください", "友達", "ホテル"]),
    ],
)
def test_words_are_learned_where_there_are_no_spaces(code, words):
    lines = [f"{a}{b}{c}。" for a in words for b in words for c in words] * 4
    tokeniser = Tokeniser.learn(Language(code), lines)
    text = f"{words[2]}𠮷{words[0]}、2 km。"
    assert tokeniser.split(text) == [words[2], "𠮷", words[0], "、", "2", "km", "。"]
    assert tokeniser.join(tokeniser.split(text)) == text
    assert tokeniser.split(" ".join(words)) == tokeniser.split("".join(words))


@pytest.fixture(scope="module")
def german():
    return Side.learn(Language("de"), GERMAN, splits=True)[0]


def test_only_the_first_word_is_truecased(german):
    assert german.read("„Der Hund“ Der") == ["„￭", "der", "Hund", "￭“", "Der"]
    assert german.read("Berlin")[0] == "Berlin"
    assert german.read("Okafor")[0] == "Okafor"


def test_recasing_follows_the_source_and_the_corpus(german):
    assert german.write(["„￭", "der", "Hund"], "The dog") == "„Der Hund"
    assert german.write(["der", "Hund"], "狗") == "Der Hund"
    assert german.write(["der", "Hund"], "- the dog") == "der Hund"
    assert german.write(["iPhones"], "Phones") == "iPhones"
    small, _ = Side.learn(Language("de"), [line.lower() for line in GERMAN], splits=False)
    assert small.write(["der", "hund"], "The dog") == "der hund"


def test_rare_compounds_are_split_into_known_words(german):
    assert german.read("Wasserball Arbeitsplatz") == ["Wasser", "Ball", "Arbeit", "Platz"]
    assert german.read("Wassermann") == ["Wassermann"]
    assert Side.learn(Language("de"), GERMAN, splits=False)[0].read("Wasserball") == ["Wasserball"]


def test_an_unknown_word_stands_as_a_known_form_but_a_name_does_not(german):
    found = german.nearest(["HUND", ",", "gefrorenen", "Berlino", "xyz"]).tolist()
    assert found == [*german.numbers(["Hund", "￭,", "gefrorene"]), UNKNOWN, UNKNOWN]
    assert min(found[:3]) >= 0
