import pytest
from lxml import etree

from unabridged.formats import Target
from unabridged.formats.document import UnsupportedFormat

XLIFF = 'xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2"'
PLURALS = """<plurals name="files">
    <item quantity="one">One file</item>
    <item quantity="other"><xliff:g id="n">%d</xliff:g> files</item>
</plurals>"""


def resources(body):
    return f"<resources {XLIFF}>\n{body}\n</resources>\n"


def string(code):
    return resources(f'<string name="a">{code}</string>')


@pytest.mark.parametrize(
    ("code", "source"),
    [
        (r"It isn\'t \"on\"", 'It isn\'t "on"'),
        ("\n    Two\n    lines  ", "Two lines"),
        ('"Kept  isn\'t"  lost', "Kept  isn't lost"),
        (r"A\nB\tC\u00e9 \ud83d\ude00 \@ &amp; &#233;", "A\nB\tCé 😀 @ & é"),
        ("Go <b>now</b>, &lt;i>or&lt;/i> never", "Go <1>now</1>, <2>or</2> never"),
        ("<![CDATA[ Go <b>now</b> & see ]]>", "Go <1>now</1> & see"),
        ('Ask <xliff:g id="name">%1$s</xliff:g> now', "Ask %1$s now"),
        ("Ask <xliff:g>Garden Inc.</xliff:g> now", "Ask <1/> now"),
    ],
)
def test_a_string_reads_as_the_app_shows_it(fake, code, source):
    assert [one.source for one in fake().open("a.xml", string(code)).segments] == [source]
    assert fake().file("a.xml", string(code)) == string(code)


@pytest.mark.parametrize(
    ("source", "text", "code"),
    [
        ("Water", 'L\'eau "a" <b> & \\', r"L\'eau \"a\" &lt;b&gt; &amp; \\"),
        ("Water", "@home", r"\@home"),
        ("Water", "?  a\nb ", r"\? \u0020a\nb\u0020"),
        ('"Name: "', "Nom :", r"Nom :\u0020"),
        (
            "<![CDATA[Go <b>on</b>]]>",
            "<1>l'a</1> & ]]>",
            r"<![CDATA[<b>l\'a</b> & ]]]]><![CDATA[>]]>",
        ),
        ('Ask <xliff:g id="a">%s</xliff:g>', "%s fragen", '<xliff:g id="a">%s</xliff:g> fragen'),
    ],
)
def test_a_translation_is_escaped(fake, source, text, code):
    written = fake().open("a.xml", string(source)).render([Target(text)])
    assert written.decode() == string(code)


@pytest.mark.parametrize(
    ("target", "forms"),
    [
        ("de", {"one": "ONE FILE", "other": "%d FILES"}),
        ("ru", dict.fromkeys(["one", "few", "many", "other"], "%d FILES")),
        ("ja", {"other": "%d FILES"}),
    ],
)
def test_plurals_follow_the_target(fake, loud, target, forms):
    written = fake(loud.backend.change, target).file("a.xml", resources(PLURALS))
    items = etree.fromstring(written).iter("item")
    assert {one.get("quantity"): "".join(one.itertext()) for one in items} == forms
    assert written.count("\n    <item") == len(forms) == written.count("\n") - 4


def test_placeholders_are_numbered_when_they_move_and_a_plain_sign_is_not_doubled(fake, reverser):
    assert reverser.file("a.xml", string("%s has %,d")) == string("%2$,d has %1$s")
    assert fake(lambda _: "100% sicher").file("a.xml", string("100% sure")) == string("100% sicher")


def test_marks_comments_and_settings(loud):
    text = resources(
        """<string name="brand" translatable="false">Green Garden</string>
        <!-- The id. Do not translate. --><string name="id">Some name</string>
        <!-- Do not translate Garden [CHAR LIMIT=9] -->
        <string name="go">Open Garden</string> <!-- about go -->
        <string name="task">com.example.Task</string>
        <string name="alias">@string/go</string><color name="red">#ff0000</color>
        <string-array name="themes"><item>Light</item><item>@string/go</item></string-array>
        <string-array name="theme_values"><item>light</item><item>dark</item></string-array>"""
    )
    document = loud.open("a.xml", text)
    assert [(one.key, one.note, one.max_length) for one in document.segments] == [
        ("go", "Do not translate Garden [CHAR LIMIT=9]", 9),
        ("themes [0]", "", None),
    ]
    assert [one.text for one in document.kept if one.text] == [
        "Green Garden",
        "Some name",
        "com.example.Task",
        "light",
        "dark",
    ]
    assert loud.file("a.xml", text) == text.replace("Open Garden", "OPEN GARDEN").replace(
        "Light", "LIGHT"
    )


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("a.xml", "<project><name>A ferry</name></project>", "XML other than Android"),
        ("a.xml", "<!-- <resources> --><broken", "XML other than Android"),
        ("a.ts", "export const a = <TS>b;", "TypeScript"),
    ],
)
def test_another_file_under_the_suffix_is_refused_by_name(fake, name, text, kind):
    with pytest.raises(UnsupportedFormat, match=kind):
        fake().open(name, text)
