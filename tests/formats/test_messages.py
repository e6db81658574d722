"""What the catalogues' specifications say of plurals, states, varieties and settings."""

import json

import pytest

from unabridged.errors import InputError
from unabridged.formats import Target
from unabridged.formats.document import InputFile, UnsupportedFormat
from unabridged.formats.opening import read
from unabridged.text.languages import Language
from unabridged.translate.adapt.memory import Memory
from unabridged.translate.backends.base import Draft

PO = 'msgid ""\nmsgstr "Language: {}\\n"\n\nmsgid "a"\nmsgstr "{}"\n\nmsgid "b"\nmsgstr ""\n'


def xliff(unit, attributes="", file=""):
    unit = f'<trans-unit id="1" {attributes}>{unit}</trans-unit>'
    return f'<xliff version="1.2"><file {file}>{unit}</file></xliff>'


def xliff_2(*sources):
    segments = "".join(f"<segment><source>{one}</source></segment>" for one in sources)
    return f'<xliff version="2.0"><file><unit id="1">{segments}</unit></file></xliff>'


@pytest.mark.parametrize(
    ("keys", "text", "target", "expected"),
    [
        ("step_one step_two step_other", "go", "ja", "step_one step_two step_other"),
        ("step_one step_two step_other", "go", "ru", "step_one step_two step_other"),
        ("pick_one pick_other", "go", "ja", "pick_one pick_other"),
        ("a_one a_other", "{{count}} go", "ja", "a_other"),
        ("a_one a_other", "go", "ro", "a_one a_few a_other"),
        ("a_ordinal_one a_ordinal_other", "{{count}}th", "ru", "a_ordinal_other"),
        (
            "a_ordinal_one a_ordinal_few a_ordinal_other",
            "{{count}}th",
            "it",
            "a_ordinal_many a_ordinal_other",
        ),
    ],
)
def test_plural_keys(fake, keys, text, target, expected):
    source = json.dumps(dict.fromkeys(keys.split(), text))
    assert " ".join(json.loads(fake(str.upper, target).file("a.json", source))) == expected


@pytest.mark.parametrize(
    "text", ['{"\\ud83d": "a"}', '{"a": "b", "@a": {"description": "\\udc00"}}']
)
def test_half_a_surrogate_pair_is_refused_wherever_it_is(fake, text):
    with pytest.raises(InputError, match=r"line 1: .*surrogate"):
        fake().open("a.json", text)
    assert fake().open("a.json", '{"\\ud83d\\ude00 \\\\ud83d": "a"}').segments


@pytest.mark.parametrize("text", ["l'{name}", "jusqu'{name}"])
def test_an_apostrophe_does_not_quote_the_placeholder(fake, text):
    written = fake(target="fr").open("a.arb", '{"a": "to {name}"}').render([Target(text, True)])
    assert json.loads(written)["a"] == text.replace("'", "’")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("press [b]start[/b] or [url=http://a.b/c]leave[/url]", None),
        ("see [[Main Page|the front page]] and [[Help]]", None),
        ("see [$1 the log] or [the help](/help) [sic]", None),
        ("MMM d, yyyy", "MMM d, yyyy"),
        ("h:mm a", "h:mm a"),
        ("type it as dd/MM/yyyy", "TYPE IT AS dd/MM/yyyy"),
        ("add a mass, daddy", "ADD A MASS, DADDY"),
    ],
)
def test_markup_and_date_patterns_stay(loud, source, expected):
    expected = (
        expected
        or {
            "press [b]": "PRESS [b]START[/b] OR [url=http://a.b/c]LEAVE[/url]",
            "see [[Mai": "SEE [[Main Page|THE FRONT PAGE]] AND [[Help]]",
            "see [$1 t": "SEE [$1 THE LOG] OR [THE HELP](/help) [SIC]",
        }[source[:9]]
    )
    assert json.loads(loud.file("a.json", json.dumps({"a": source})))["a"] == expected


def test_words_inside_a_wiki_choice_are_reported(fake):
    document = fake().open("a.json", '{"a": "$1 {{PLURAL:$1|page|pages}} found"}')
    assert [one[:2] for one in document.left_out] == [("a", "page pages")]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("package.json", {"description": "A planner", "scripts": {"test": "run all tests"}}),
        ("app.json", {"description": "A planner", "display": "standalone", "port": 80}),
    ],
)
def test_configuration_is_left_alone_unless_named(loud, name, value):
    data = json.dumps(value).encode()
    with pytest.raises(UnsupportedFormat, match="configuration"):
        read(InputFile(name, data, loud.source, loud.target, in_folder=True))
    assert json.loads(loud.file(name, data)) == value | {"description": "A PLANNER"}
    assert loud.open(name, data).kept_words


def test_messages_about_settings_are_no_configuration(loud):
    data = b'{"display": "Display", "theme": "Theme", "mode": "dark mode", "ok": "okay"}'
    file = InputFile("settings.json", data, loud.source, loud.target, in_folder=True)
    assert len(read(file).segments) == 4


@pytest.mark.parametrize(
    ("state", "text", "expected"),
    [
        ("", "boat", (None, False)),
        ('state="needs-l10n"', "boat", (None, False)),
        ('state="needs-l10n"', "Boot", ("Boot", False)),
        ('state="final"', "boat", ("boat", True)),
        ("", "Boot", ("Boot", True)),
    ],
)
def test_xliff_states(fake, state, text, expected):
    unit = f"<source>boat</source><target {state}>{text}</target>"
    (segment,) = fake().open("a.xlf", xliff(unit)).segments
    assert (segment.translation, segment.reviewed) == expected


def test_xliff_protects_from_sm_to_em_even_across_segments(loud):
    start, end = '<sm id="m" translate="no"/>', '<em startRef="m"/>'
    written = loud.file("a.xlf", xliff_2(f"a {start}big ben{end} b", f"c {start}d e", f"f{end} g"))
    for target in (f"A {start}big ben{end} B", f"C {start}d e", f"f{end} G"):
        assert f"<target>{target}</target>" in written


def test_xliff_keeps_space_where_the_source_says_so(loud):
    written = loud.file("a.xlf", xliff('<source xml:space="preserve">One.\n  Two.</source>'))
    assert '<target xml:space="preserve"' in written and "ONE.\n  TWO." in written


@pytest.mark.parametrize(
    ("attributes", "limit"),
    [('maxwidth="9" size-unit="char"', 9), ('maxwidth="3" size-unit="cm"', None), ("", None)],
)
def test_xliff_widths(fake, attributes, limit):
    (segment,) = fake().open("a.xlf", xliff("<source>a</source>", attributes)).segments
    assert segment.max_length == limit


@pytest.mark.parametrize(
    ("target", "other", "locale"),
    [("zh-TW", "zh-CN", "zh_TW"), ("sr-Latn", "sr", "sr@latin"), ("es-419", "es-ES", "es_419")],
)
def test_the_variety_is_kept(fake, tmp_path, target, other, locale):
    translator = fake(str.upper, target)
    for label in (other, target[:2], ""):
        assert f"Language: {locale}\\n" in translator.file("a.po", PO.format(label, ""))
        unit = xliff("<source>a</source>", file=f'target-language="{label}"')
        assert f'target-language="{target}"' in translator.file("a.xlf", unit)
    assert translator.open("a.po", PO.format(locale, "x")).segments[0].reviewed
    with pytest.raises(InputError, match=f"holds {other} translations, not {target}"):
        translator.open("a.po", PO.format(other, "x"))

    memory = Memory(Language("en"), Language.parse(other))
    memory.add("boat", "x")
    memory.save(tmp_path / "a.tmx")
    with pytest.raises(InputError, match=f"no unit has both en and {target}"):
        Memory(Language("en"), translator.target).load(tmp_path / "a.tmx")


@pytest.mark.parametrize(
    ("target", "source", "text", "allowed"),
    [
        ("de", "%d file", "Eine Datei", True),
        ("ru", "%d file", "Один файл", False),
        ("de", "%d file in %s", "Eine Datei in %s", False),
    ],
)
def test_a_singular_may_spell_out_its_number(fake, target, source, text, allowed):
    entry = f'#, c-format\nmsgid "{source}"\nmsgid_plural "{source}!"\nmsgstr[0] ""\n'
    singular, plural, *_ = fake(target=target).open("a.po", entry).segments
    assert (singular.problem(text) is None) == allowed
    assert plural.problem(text)


def test_the_users_encoding_overrules_the_declared_one(loud):
    text = '<?xml version="1.0" encoding="ISO-8859-1"?>' + xliff("<source>café</source>")
    document = read(InputFile("a.xlf", text.encode(), loud.source, loud.target, encoding="utf-8"))
    assert document.segments[0].source == "café"
    assert loud.open("a.xlf", document.render([Target("ü")])).segments[0].translation == "ü"


def test_a_width_is_kept_if_a_runner_up_fits_and_else_flagged(fake):
    translator = fake()
    translator.backend.translate = lambda query: [Draft("Datei speichern"), Draft("Speichern")]
    for width, expected in [(20, "Datei speichern"), (10, "Speichern"), (5, "check: too_long")]:
        unit = xliff("<source>Save file</source>", f'maxwidth="{width}" size-unit="char"')
        assert f"{expected}<" in translator.file("a.xlf", unit)
