import pytest
from hypothesis import given
from hypothesis import strategies as st

from unabridged.text.languages import Language
from unabridged.text.wrapping import Prose, Wrapped, unwrapped

EN = Language("en")
LINES = ["The mill has stood by the", "river since", "Monday.", "", "- flour", "> so it", "  x,"]


@pytest.mark.parametrize(
    ("language", "text", "joined"),
    [
        ("en", "We have decided not to\nclose the pool.", "We have decided not to close the pool."),
        ("en", "It is up to the govern-\nment now.", "It is up to the government now."),
        ("en", "Send the form to Ms.\nSmith today.", "Send the form to Ms. Smith today."),
        ("en", "We took the night train to\nParis.", "We took the night train to Paris."),
        ("en", "> We did not\n> see it.", "We did not see it."),
        (
            "en",
            "- Shut the gate when\n  you leave.\n- Go.",
            "- Shut the gate when you leave.\n- Go.",
        ),
        ("en", "(a) you must not let any of the\n    dogs out; and", None),
        ("de", "Der Ein-\nund Ausgang ist zu.", "Der Ein- und Ausgang ist zu."),
        ("de", "Er sagt, wir sollen das alte\nBad schließen.", None),
        ("ru", "Совет решил не\nзакрывать бассейн.", "Совет решил не закрывать бассейн."),
        ("zh", "委员会已经决定不会在夏天\n关闭游泳池。", "委员会已经决定不会在夏天关闭游泳池。"),
    ],
)
def test_a_wrapped_sentence_is_joined(language, text, joined):
    assert Prose(text, Language(language)).text == (joined or " ".join(text.split()))


@pytest.mark.parametrize(
    "text",
    [
        "How to clean the filter of a pump\nOpen the lid.",
        "Shopping\napples and pears\nbread\nBuy them today.",
        "You need these things:\n- a long piece of rope\n- some tar.",
        "The ferry is late.\nwe can wait inside.",
        "good morning\nhow are you?",
        "first you need flour and water\nnow we wait for an hour",
        "This is the line with number 1\nThis is the line with number 2\nThis is the last line.",
        "Name of the boat\tPort\nold mill\tdover.",
        "A heading above a rule\n======\nand some text.",
        "第一章\n船晚了，我们可以在里面等。",
    ],
)
def test_headings_lists_and_whole_lines_stay_apart(text):
    assert Prose(text, EN).text == text


def test_a_translation_takes_the_lines_and_margins_of_its_source():
    prose = Prose("Title\r\n\r\n  - We have decided not to\r\n    close the pool.\r\n", EN)
    found = prose.restore("Titel\r\n\r\n- Wir wollen das Bad nicht schließen.\r\n", Language("de"))
    assert found == "Titel\r\n\r\n  - Wir wollen das Bad\r\n    nicht schließen.\r\n"


@pytest.mark.parametrize(
    ("language", "lines"),
    [("th", ["ฉันไปตลาด", "เมื่อวานนี้"]), ("zh", ["我们明天去", "游泳池。"]), ("de", ["Ja", ""])],
)
def test_lines_break_between_words(language, lines):
    assert Wrapped(["aaaaa", "aaaaa"]).rewrap("".join(lines), Language(language)) == lines


@given(st.lists(st.sampled_from(LINES), max_size=12), st.text("ab ", max_size=30))
def test_no_line_and_no_word_is_lost(lines, translation):
    groups = list(unwrapped(lines, EN))
    assert [line for group in groups for line in group.lines] == lines
    for group in groups:
        found = group.rewrap(translation, EN)
        assert len(found) == len(group.lines)
        assert " ".join(found).replace(">", "").split() == translation.split()


def test_a_long_text_is_never_cut_inside_a_sentence():
    groups = unwrapped(["We have decided", "that we will not", "close the pool."] * 400, EN)
    assert {len(group.lines) for group in groups} == {3}
