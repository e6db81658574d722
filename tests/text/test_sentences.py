import pytest
from hypothesis import given
from hypothesis import strategies as st

from unabridged.errors import ConfigError
from unabridged.text.languages import Language
from unabridged.text.sentences import halve, split_sentences
from unabridged.text.spans import find_spans

ENGLISH = Language.parse("en")
BITS = ["Dr. ", "Go", "it ends", ". ", "! ", '"', "”", " ", "\t", "。", "{a. B}", "🍲", "3.5", ", "]
TEXT = st.lists(st.sampled_from(BITS), max_size=30).map("".join) | st.text(max_size=60)


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["The ferry is late. ", "We can wait inside.  ", "Bring the blue bag."]),
        ("en", ["Dr. Okafor paid $3.50 at 5 p.m. on Jan. 4."]),
        ("en", ['"We lost. ', 'It hurts," she said. ', "Then she left."]),
        ("en", ['"Go!" he said.']),
        ("en", ["See https://example.org/a.B?c=1. ", "It is new."]),
        ("en", ["Name\t", "Street"]),
        ("de", ["Am 3. Mai kam z. B. Dr. Roth. ", "Sie blieb."]),
        ("en", ["Please ask Ms. Smith to sign. ", "It took 5 ms. ", "Click OK. ", "Then wait."]),
        ("en", ["A. Open the box. ", "That is plan B. ", "It works."]),
        ("de", ["Er wohnt im 3. Stock. ", "Er ist 30. ", "Sie liest Seite 4. ", "Hr. Roth nicht."]),
        ("fr", ["M. Dupont est là. ", "Il attend."]),
        ("tr", ["Sn. Ali geldi. ", "O 3. Katta oturuyor."]),
        ("ru", ["Это церковь Св. Мартина. ", "Она стара."]),
        ("de", ["Wir öffnen um 9 Uhr. ", "Karten kosten 2 Mio. Euro im Jahr. ", "Kinder nicht."]),
        ("hi", ["डॉ. शर्मा आए। ", "वह गए।"]),
        ("ko", ["네. ", "알겠습니다."]),
        ("km", ["ខ្ញុំទៅផ្សារ។ ", "គាត់នៅផ្ទះ។"]),
        ("th", ["สวัสดีครับ ", "เรือมาช้า และเราต้องรอ 3 ชั่วโมง"]),
        ("zh", ["船晚了。", "我们可以等。"]),
    ],
)
def test_splitting(language, sentences):
    assert split_sentences("".join(sentences), Language.parse(language)) == sentences


@given(TEXT)
def test_pieces_add_up_to_the_text(text):
    assert "".join(split_sentences(text, ENGLISH)) == text
    assert "".join(halve(text)) == text


def test_a_text_longer_than_the_splitter_reads_at_once():
    assert set(split_sentences("The mill turns. " * 900, ENGLISH)) == {"The mill turns. "}


def test_halving_parts_headlines_that_run_together():
    first = "Storm shuts the port of Dover "
    assert halve(first + "The ferry stays in", clauses_only=True) == [first, "The ferry stays in"]


def test_halving_prefers_a_clause_and_spares_a_placeholder():
    first = "When {the gate, if any} opens, "
    assert halve(first + "we all go in") == [first, "we all go in"]


@pytest.mark.parametrize(
    "span",
    [
        *["%s", "%2$d", "%(name)s", "%-5.2f", "%1", "%USER%", "{0}", "{owner}", "{{shelf.id}}"],
        *["${HOME}", "$HOME", "{n, plural, one {# box} other {# boxes}}", "`ls -l`", "&amp;"],
        *["help@example.org", "https://example.org/a_b?x=1&y=2", "www.example.org/a_(b)"],
        *["</s>", "<extra_id_0>", '<a href="/v?a=1">', "👩🏽‍🔧", "🇩🇪", "@harbour", "\x1b[1;32m"],
        *[r"C:\Users\Public\Documents", r"D:\Program Files (x86)\Old Mill\a.txt", r"\\mill\share"],
        *[r"%APPDATA%\Mill", "/usr/local/bin", "~/.config/mill.toml"],
    ],
)
def test_a_span_is_found_whole(span):
    text = f"See {span}, or (see {span})."
    assert [text[found.start : found.end] for found in find_spans(text)] == [span, span]


@pytest.mark.parametrize("around", ["请发到{}联系我们。", "ส่งไปที่{}ได้เลย", "메일을 {}로 보내세요"])
@pytest.mark.parametrize(
    "span", ["help@example.org", "$HOME", "www.example.org/a", r"C:\Mill", "@ann"]
)
def test_a_span_ends_where_an_unspaced_script_begins(around, span):
    text = around.format(span)
    assert [text[found.start : found.end] for found in find_spans(text)] == [span]


@pytest.mark.parametrize(
    "text",
    [
        "50% off, 20%of them",
        "a < b and c > d",
        "$3.50 for R&D",
        "he/she/it on 1/2/2027",
        "<Your name here>",
    ],
)
def test_ordinary_text_has_no_spans(text):
    assert find_spans(text) == []


@pytest.mark.parametrize("typed", ["de", "DE", "deu", "ger", "de-AT", "deu_Latn", "German"])
def test_ways_to_name_a_language(typed):
    assert Language.parse(typed).code == "de"


@pytest.mark.parametrize("typed", ["xx", "", "Elvish", "und"])
def test_what_is_no_language(typed):
    with pytest.raises(ConfigError, match="ISO code"):
        Language.parse(typed)


@pytest.mark.parametrize(("typed", "spelling"), [("zh", "zho_Hans"), ("zh-TW", "zho_Hant")])
def test_a_model_s_spelling_follows_the_script(typed, spelling):
    assert Language.parse(typed).best_of(["zho_Hant", "zho_Hans", "deu_Latn"]) == spelling
