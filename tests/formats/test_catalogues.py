import json
import subprocess

import polib
import pytest
from lxml import etree

from unabridged.errors import InputError
from unabridged.formats import Segment, Target, translate_segments
from unabridged.text.languages import Language
from unabridged.translate.adapt.memory import Memory

PO = r"""# A comment
msgid ""
msgstr ""
"Language: de_AT\n"
"Content-Type: text/plain; charset=UTF-8\n"

#no space
#, fuzzy
#| msgid "older"
msgid    "old"
msgstr "alt"
msgctxt "bell"
msgid "ring\a \"it\" \\a\033[0m"
msgstr ""

msgid "done"
msgstr "fer"
"tig"

#~ msgid "gone"
#~ msgstr "weg"
"""
XLIFF_1 = """<?xml version='1.0' encoding='UTF-8'?>
<!-- exported -->
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
 <file original="a" source-language="en-US" datatype="html"><body>
  <trans-unit id="1">
   <source>turn <g id="1">left</g> <bpt id="2">&lt;b></bpt>valve<ept id="2">&lt;/b></ept>
    <x id="3"/> off</source>
   <note>A warning</note>
  </trans-unit>
  <trans-unit id="2"><source>done</source><target state="final">fertig</target></trans-unit>
  <trans-unit id="3"><source>copied</source><target state="new">copied</target></trans-unit>
  <group translate="no"><trans-unit id="4"><source>never</source></trans-unit></group>
  <trans-unit id="5"><source>one. two.</source>
   <seg-source><mrk mtype="seg" mid="1">one.</mrk> <mrk mtype="seg" mid="2">two.</mrk></seg-source>
  </trans-unit>
 </body></file>
</xliff>
"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">
 <file id="f"><unit id="1">
  <originalData><data id="d">%s</data></originalData>
  <segment><source>give <pc id="1">it</pc> to <ph id="2" dataRef="d"/> now</source></segment>
  <ignorable><source> </source></ignorable>
  <segment state="final"><source>done</source><target>fertig</target></segment>
 </unit></file>
</xliff>"""


def translated(translator, source, syntax):
    return translate_segments(translator, [Segment(key="", source=source, syntax=syntax)])[0]


def test_only_the_new_entry_and_the_header_of_a_catalogue_change(loud):
    written = loud.file("a.po", PO)
    new = (
        r"""# unabridged: machine translation
#, fuzzy
msgctxt "bell"
msgid "ring\a \"it\" \\a\033[0m"
msgstr "RING\a \"IT\" \\a"""
        + '\x1b[0m"'
    )
    old = PO[PO.index("msgctxt") : PO.index('\n\nmsgid "done"')]
    assert written[written.index("#no space") :] == PO[PO.index("#no space") :].replace(old, new)
    assert "Language: de_AT" in written
    assert loud.file("a.po", written) == written


def test_review_clears_the_marks_and_flags_are_comments(fake):
    document = fake().open("a.po", PO)
    assert [(s.translation, s.reviewed) for s in document.segments] == [
        ("alt", False),
        (None, False),
        ("fertig", True),
    ]
    written = document.render([Target("alt", True), Target("x", False, ["short"]), None])
    assert b'#no space\nmsgid    "old"' in written
    assert fake().open("a.po", written).segments[1].flags == ("short",)


@pytest.mark.parametrize(
    ("language", "numbers"), [("de", [1, 2]), ("ja", [2]), ("ru", [1, 2, 5]), ("ro", [1, 2, 20])]
)
def test_plural_forms_follow_the_target(program, fake, examples, tmp_path, language, numbers):
    translator = fake(lambda text: text.replace("You", "We"), language)
    written = translator.file("a.pot", (examples / "ferry.pot").read_text())
    assert [int(text.split()[3]) for text in translator.asked if "bought" in text] == numbers
    catalogue = polib.pofile(written)
    assert catalogue.metadata["Plural-Forms"].startswith(f"nplurals={len(numbers)};")
    assert all("We have bought %d" in form for form in catalogue[1].msgstr_plural.values())
    (tmp_path / "a.po").write_text(written)
    checked = subprocess.run(
        [program("msgfmt"), "--check", "--use-fuzzy", "a.po"], cwd=tmp_path, capture_output=True
    )
    assert (checked.returncode, checked.stderr) == (0, b"")


def test_a_singular_without_its_number_is_not_used_for_21(fake):
    entry = '#, c-format\nmsgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    assert fake().open("a.po", entry).segments[0].source == "One file"
    assert fake(target="ru").open("a.po", entry).segments[0].source == "%d files"


def test_another_language_is_refused(fake):
    with pytest.raises(InputError, match="holds German translations, not French"):
        fake(target="fr").open("a.po", PO)


@pytest.mark.parametrize(
    ("source", "syntax", "expected"),
    [
        ("copy %s to %s", "c", "%2$s to %1$s copy"),
        ("read %<PRIu64> of %-5.2f (%m)", "c", "(%m) %2$-5.2f of %1$<PRIu64> read"),
        ("no '%s' in #%d", "c", "#%2$d in '%1$s' no"),
        ("no {%u} in %s", "c", "%2$s in {%1$u} no"),
        ("copy {} to {}", "python-brace", "{1} to {0} copy"),
        ("copy %(a)s to %(b)d", "python", "%(b)d to %(a)s copy"),
        ("we copy %s over to %d", "python", "copy we %s to over %d"),
        ("we pad %*d up to %s", "c", "pad we %*d to up %s"),
        ("_Save all files", "", "files all _Save"),
        ("E&xit now", "", "now E&xit"),
        ("use --dry-run   or max_size", "", "--dry-run use   max_size or"),
    ],
)
def test_placeholders_that_change_places_still_get_their_values(reverser, source, syntax, expected):
    assert translated(reverser, source, syntax).text == expected


def test_a_translator_that_drops_placeholders_cannot_lose_one(fake):
    dropper = fake(lambda text: "ganz 5% ," if "%" not in text and "{" not in text else "weg")
    found = translated(dropper, "all of %s is done", "c")
    assert (found.text, found.flags) == ("ganz 5%% , %s ganz 5%% ,", ("number_changed", "pieced"))


def test_wrapped_help_is_read_as_a_sentence_and_laid_out_again(loud):
    source = (
        "  -q, --quiet    print nothing but the departures\n                 that are late\nNext"
    )
    assert translated(loud, source, "c").text == source.upper().replace("Q, --QUIET", "q, --quiet")
    assert "departures that are" in loud.asked[0]


def test_the_memory_is_asked_for_the_message_as_it_stands(fake):
    translator = fake(lambda text: translator.memory.exact(text) or "?")
    translator.memory = Memory(Language("en"), Language("de"))
    translator.memory.add("_Copy %s to %s", "%s nach %s _kopieren")
    assert translated(translator, "_Copy %s to %s", "c").text == "%s nach %s _kopieren"


@pytest.mark.parametrize(
    ("text", "problem"),
    [("%2$d %1$s", None), ("%d %s", "in turn"), ("%s %d %n", "not in"), ("%s %d 5%", "lone %")],
)
def test_a_person_may_reorder_placeholders_only_by_number(text, problem):
    found = Segment(key="", source="%s has %d", syntax="c").problem(text)
    assert found is None if problem is None else problem in found


def test_json_keeps_keys_and_layout_and_gains_the_targets_plurals(loud, examples):
    loud.target = Language("ro")
    written = loud.file("a.json", (examples / "ferry.json").read_text())
    assert '\n    "tickets_few": "YOU HAVE {{count}} TICKETS.",\n    "tickets_other"' in written
    value = json.loads(written)
    assert value["wait"] == (
        "{n, plural, one {THE FERRY LEAVES IN # MINUTE.} few {THE FERRY LEAVES IN # MINUTES.} "
        "other {THE FERRY LEAVES IN # MINUTES.}}"
    )
    assert (value["help"], value["seats"]) == ("https://example.org/help", 120)
    assert "The ferry leaves in 20 minutes." in loud.asked


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({"a": {"one": "b", "other": "c"}, "other": "d"}, {"a": {"other": "C"}, "other": "D"}),
        (
            {"a": {"message": "b $X$", "description": "c"}},
            {"a": {"message": "B $X$", "description": "c"}},
        ),
        (
            {"@@locale": "en", "a": "b", "@a": {"description": "c"}},
            {"@@locale": "ja", "a": "B", "@a": {"description": "c"}},
        ),
        (
            {"a": ["b | c", "", None, "<0>d</0> $t(e) é"]},
            {"a": ["B | C", "", None, "<0>D</0> $t(e) É"]},
        ),
        (
            {"a": "{n, plural, =0 {no} other {# {g, select, f {hers} other {his}}}} #1"},
            {
                "a": "{n, plural, =0 {NO '#'1} other {{g, select, f {{n, number} HERS #1} "
                "other {{n, number} HIS #1}}}}"
            },
        ),
    ],
)
def test_json_dialects(loud, source, expected):
    loud.target = Language("ja")
    assert json.loads(loud.file("a.json", json.dumps(source))) == expected


def test_xliff_1(loud):
    written = loud.file("a.xlf", XLIFF_1)
    assert loud.asked == ["turn left valve {3} off", "copied", "one.", "two."]
    assert written.startswith(XLIFF_1[: XLIFF_1.index("<xliff")])
    state = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
    assert (
        f'</source>\n   <target {state}>TURN <g id="1">LEFT</g> <bpt id="2">&lt;b&gt;</bpt>VALVE'
        '<ept id="2">&lt;/b&gt;</ept> <x id="3"/> OFF</target>\n'
        '   <note from="unabridged">machine translation</note>\n   <note>A warning</note>\n'
    ) in written
    assert '<target state="final">fertig</target></trans-unit>' in written
    assert 'mid="1">ONE.</mrk> <mrk mtype="seg" mid="2">TWO.</mrk></target>' in written
    assert etree.fromstring(written.encode())[0].get("target-language") == "de"
    assert loud.file("a.xlf", written) == written


def test_xliff_2_is_marked_and_then_reviewed(loud):
    written = loud.file("a.xlf", XLIFF_2)
    assert '<segment state="translated" subState="unabridged:needs-review">' in written
    assert '<target>GIVE <pc id="1">IT</pc> TO <ph id="2" dataRef="d"/> NOW</target>' in written
    assert written.index("<notes>") < written.index("<originalData>")
    document = loud.open("a.xlf", written)
    assert [one.reviewed for one in document.segments] == [False, True]
    final = document.render([Target("<2/> <1>a & b</1>", True), None]).decode()
    assert '<target><ph id="2" dataRef="d"/> <pc id="1">a &amp; b</pc></target>' in final
    assert "unabridged" not in final and 'state="reviewed"' in final and 'trgLang="de"' in final


def test_the_numbered_escapes_of_po_are_bytes(fake):
    (segment,) = fake().open("a.po", r'msgid "caf\303\251 \x41"' '\nmsgstr ""\n').segments
    assert segment.source == "café A"
    with pytest.raises(InputError, match="ends a string"):
        fake().open("a.po", r'msgid "a\0b"' '\nmsgstr ""\n')
