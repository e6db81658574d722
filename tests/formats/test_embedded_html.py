"""HTML inside a message, a unit or a cell."""

import html
import json

import pytest
import regex

from unabridged.formats import Target

WRAPPERS = {
    "a.json": lambda text: json.dumps({"a": text}),
    "a.po": lambda text: f'msgid {json.dumps(text)}\nmsgstr ""\n',
    "a.xlf": lambda text: (
        f'<xliff><file><trans-unit id="a"><source>{html.escape(text)}</source>'
        "</trans-unit></file></xliff>"
    ),
    "a.csv": lambda text: '"' + text.replace('"', '""') + '"\n',
}


def translated(translator, name, text):
    written = translator.file(name, WRAPPERS[name](text))
    if name == "a.xlf":
        return html.unescape(regex.search(r"<target[^>]*>(.*)</target>", written)[1])
    if name == "a.csv":
        return written.strip()[1:-1].replace('""', '"')
    return json.loads(regex.findall(r'"(?:[^"\\]|\\.)*"', written)[-1])


@pytest.mark.parametrize("name", WRAPPERS)
@pytest.mark.parametrize("tag", ["b", 'a href="%s"', 'a href="{url}"'])
def test_the_tags_follow_their_words(reverser, name, tag):
    found = translated(reverser, name, f"big <{tag}>red</{tag[0]}> door here")
    assert reverser.asked == ["big red door here"]
    assert found == f"here door <{tag}>red</{tag[0]}> big"


@pytest.mark.parametrize("name", WRAPPERS)
def test_blocks_do_not_run_together(loud, name):
    text = "<h1>Hello</h1><ul><li>red <b>boat</b></li> <li>blue</li></ul>"
    found = translated(loud, name, text)
    assert loud.asked == ["Hello\tred boat\tblue"]
    assert found == "<h1>HELLO</h1><ul><li>RED <b>BOAT</b></li> <li>BLUE</li></ul>"


def test_a_link_around_blocks_stays_around_them(loud):
    found = translated(loud, "a.json", "<a><p>one</p><p>two</p></a> three")
    assert found == "<a><p>ONE</p><p>TWO</p></a> THREE"


def test_tags_that_go_through_the_model_stay_nested(fake):
    def swap(text):
        return regex.sub(r"(<a [^>]*>)(.*)(</a>)", r"\3\2\1", text).replace("red", "rot")

    found = translated(fake(swap), "a.json", 'the <a href="%s">red</a> door of %s')
    assert found == 'the <a href="%s">rot</a> door of %s'


def test_a_cell_that_is_filled_already_keeps_its_own_markup(loud):
    table = "en,de\n<p>red</p>,<h1>rot</h1>\n"
    document = loud.open("a.csv", table, columns=["en:de"])
    assert document.render([Target(document.segments[0].translation, True)]).decode() == table


@pytest.mark.parametrize(
    ("page", "asked"),
    [
        ("<p><span>Home</span><span>Help me</span></p>", ["Home", "Help me"]),
        ("<a><b>Big boat</b><small>For sale</small></a>", ["Big boat", "For sale"]),
        ("<p><b>un</b><i>usual</i> <b>A</b><i>Bc</i></p>", ["unusual ABc"]),
        ("<p>see <u><b>Libre</b><i>Office</i></u> now</p>", ["see LibreOffice now"]),
    ],
)
def test_labels_that_touch_are_not_read_as_one_word(loud, page, asked):
    loud.file("a.html", page)
    assert loud.asked == asked
