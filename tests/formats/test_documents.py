import html

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from unabridged.errors import InputError
from unabridged.formats import Target, markup, open_document, translate_html
from unabridged.text.languages import Language

VTT = """WEBVTT - a film

NOTE not for viewers

STYLE
::cue { color: red }

first
00:01.000 --> 00:02.000 align:start
<v Pilot><i>salt &amp; water make</i>

00:02.100 --> 00:04.000
<i>the ropes stiff.</i>

00:09.000 --> 00:10.000
♪
"""


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<P CLASS=a>one\n  two<p>three", "<P CLASS=a>ONE TWO<p>THREE"),
        (
            "<script>a<b</script><pre>x <b>y</b></pre>z",
            "<script>a<b</script><pre>x <b>y</b></pre>Z",
        ),
        (
            "<div translate=no><p>a<div>b</div>c</div>d",
            "<div translate=no><p>a<div>b</div>c</div>D",
        ),
        ("<p translate=no>a<p>b", "<p translate=no>a<p>B"),
        ('<img alt="a"> b &lt;i&gt; c&nbsp;d', '<img alt="A"> B &lt;i&gt; C&#160;D'),
        ("<b>a <i>b</b> c</i> d<!-- e -->", "<b>A <i>B</b> C</i> D<!-- e -->"),
        ("a {{ x|y }} b{% if a < b %}", "A {{ x|y }} B{% if a < b %}"),
        ("water<sup>1</sup> is H<sub>2</sub>O", "WATER<sup>1</sup> IS H<sub>2</sub>O"),
        ("one <b", "ONE &lt;B"),
    ],
)
def test_html(loud, page, expected):
    assert loud.file("a.html", page) == expected


def test_menus_and_addresses_are_no_sentences(loud):
    loud.file("a.html", "<a>home</a> | <a>about us</a><p>Mill Road<br>Dover<p>we go<br>home")
    assert loud.asked == ["home", "about us", "Mill Road\nDover", "we go home"]
    assert all(query.history for query in loud.backend.queries[1:])


def test_html_keeps_its_declared_encoding(fake):
    page = '<meta charset="iso-8859-1"><p>café'.encode("latin-1")
    assert fake(lambda text: text + " ș").file("a.html", page) == page + b" &#537;"


def test_each_html_string_is_its_own_document(loud):
    found = translate_html(loud, ["<p>one<p>two", "", "three"])
    assert [one.text for one in found] == ["<p>ONE<p>TWO", "", "THREE"]
    assert [list(query.history) for query in loud.backend.queries] == [[], [("one", "ONE")], []]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("# a *b* #\n\nc\n===\n\n    d\n", "# A *B* #\n\nC\n===\n\n    d\n"),
        ("> - ***a*** b  \n>   Cd ~~e~~\n", "> - ***A*** B  \n>   CD ~~E~~\n"),
        ('a [b](u "t") ![c](d) <http://e> f', 'A [B](u "T") ![C](d) <http://e> F'),
        (
            "[home]\n\nsee [home][] x\n\n[home]: u",
            "[HOME][home]\n\nSEE [HOME][home] X\n\n[home]: u",
        ),
        ("a | b\n-|-\nc \\| d | `e\\|f` g\n", "A | B\n-|-\nC \\| D | `e\\|f` G\n"),
        ("a[^n] $x_a * y_b$ b\n\n[^n]: c d", "A[^n] $x_a * y_b$ B\n\n[^n]: C D"),
        ("> [!NOTE]\n> a\n\n- [x] b\n\n# c {#id}", "> [!NOTE]\n> A\n\n- [x] B\n\n# C {#id}"),
        ("<div>\n<p>a</p>\n</div>\n\nb <kbd>c</kbd>", "<div>\n<p>A</p>\n</div>\n\nB <kbd>c</kbd>"),
        ("a \\*b\\* snake_case &copy;", "A \\*B\\* SNAKE_CASE ©"),
        ("+++\nt = 'a'\n+++\nb", "+++\nt = 'a'\n+++\nB"),
    ],
)
def test_markdown(loud, page, expected):
    assert loud.file("a.md", page) == expected


def test_wrapped_markdown_is_one_sentence_and_is_wrapped_again(loud):
    page = "> - " + "\n>   ".join(["the mill turns " * 4 + "and"] * 3) + "\n"
    assert loud.file("a.md", page) == page.upper()
    assert "\n" not in loud.asked[0]


def test_emphasis_that_stars_cannot_spell_becomes_an_element(fake):
    document = fake().open("a.md", "a **b** c")
    assert document.render([Target("甲<1>「乙」</1>丙")]).decode() == "甲<strong>「乙」</strong>丙"


@pytest.mark.parametrize(("page", "element"), [("x", "p"), ("# x", "h1"), ("|x|\n|-|", "th")])
@given(
    signs=st.lists(st.sampled_from([*"*_`[]()<>#-+=|\\&!~:1. ", "a", "<b>", "&lt;", "1. ", "---"]))
)
def test_whatever_is_typed_stays_text_in_markdown(page, element, signs):
    text = " ".join("".join(signs).split()) or "a"
    document = open_document("a.md", page.encode(), Language("en"), Language("de"))
    written = document.render([Target(markup.escape(text))]).decode()
    shown = MarkdownIt().enable(["table", "strikethrough"]).render(written)
    assert f"<{element}>{html.escape(text)}</{element}>" in shown


@pytest.mark.parametrize(
    ("name", "page", "expected"),
    [
        ("a.html", "<p>x</p>", "<p>&lt;script&gt;a &amp;amp; b --&gt; c</p>"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nx", "&lt;script&gt;a &amp;amp;\nb --&gt; c"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nx", "<script>a &amp;\nb → c"),
        ("a.txt", "x\ny", "<script>a &amp;  b --> c\ny"),
    ],
)
def test_typed_markup_stays_text(fake, name, page, expected):
    document = fake().open(name, page)
    targets = [Target("<script>a &amp;\n\nb --> c"), None][: len(document.segments)]
    assert document.render(targets).decode().endswith(expected)


def test_a_sentence_over_cues_is_translated_whole_and_shared_out(loud, examples):
    source = (examples / "ferry.srt").read_text()
    written = loud.file("a.srt", source)
    assert loud.asked == [
        "We thought that the last ferry had already left the harbour without our children.",
        "- Where are the tickets?\n- In the blue bag.",
    ]
    old, new = map(pysubs2.SSAFile.from_string, (source, written))
    assert [(c.start, c.end, c.plaintext.upper().split()) for c in old] == [
        (c.start, c.end, c.plaintext.split()) for c in new
    ]
    assert "<i>ALREADY</i>" in written


def test_webvtt_keeps_all_but_the_words(loud):
    expected = VTT.replace("salt &amp; water make", "SALT &amp; WATER MAKE")
    assert loud.file("a.vtt", VTT) == expected.replace("the ropes stiff", "THE ROPES STIFF")
    assert loud.asked == ["salt & water make the ropes stiff."]


@pytest.mark.parametrize("translation", ["Ja", "盐和水使绳子变得僵硬。"])
def test_no_cue_is_left_empty(fake, translation):
    written = fake(lambda _: translation).file("a.vtt", VTT)
    assert all(cue.plaintext.strip() for cue in pysubs2.SSAFile.from_string(written))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.html", "<div>" * 600, "nested over 512"),
        ("a.md", ">" * 200 + " a", "nested over 60"),
        ("a.json", "[" * 5000, "nested over 100"),
        ("a.json", '{"a": "b",\n}', "line 2: this is not JSON"),
        ("a.json", '{"a": "' + "{n, select, a {" * 30 + '"}', "nested over 20"),
        ("a.json", '{"a": "b\\u0000"}', "holds NUL"),
        ("a.srt", "Just words", "no cue"),
        ("a.srt", "1\n00:00:01 --> soon\nHi", "line 2: these times"),
        ("a.txt", b"a\ncaf\xe9", "line 2: this is not utf-8"),
        ("a.rtf", "", "not supported"),
        ("a.docx", "PK", "not a whole DOCX"),
        ("a.xlsx", "", "not a whole XLSX"),
        ("a.xlf", "<html/>", "not XLIFF"),
        ("a.po", 'msgid "a\nmsgstr ""', "line 1: this is neither"),
        ("a.po", 'msgid "a"\n', "needs one msgid and then its msgstr"),
        ("a.po", 'msgid "a"\nmsgstr ""\n' * 2, "line 3: the same msgid"),
        ("a.csv", 'a,b\n"c"d,e', "line 2: a quoted cell"),
        ("a.csv", "name,note\nc,d", "no columns are chosen; give --columns some of: name, note"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(fake, name, data, message):
    with pytest.raises(InputError, match=message):
        fake().open(name, data)
