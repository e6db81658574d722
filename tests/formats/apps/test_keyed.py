"""Apple's strings, Java's properties, RESX and YAML."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from unabridged.errors import InputError
from unabridged.formats import Target, open_document
from unabridged.text.languages import Language

RAILS = """# Größe
en:
  # On a button, max 12 characters
  save: &save Save it # here
  again: *save
  order:
    - :day
  sure: no
  pattern: !ruby/regexp /some words/
  files:
    one: One file # just one
    other: "%{count} files"
  days: {one: a day, other: '%{count} days'}
"""


def data(name, value, more=""):
    return f'<data name="{name}"{more}><value>{value}</value></data>\n'


def entries(document):
    return [(one.key, one.source) for one in document.segments]


def test_apple_strings(loud):
    text = (
        '/* On top */\n"a" = "Say \\"hi\\"\\n\\U00e9 // on";\n'
        "b /* x */ = Plain; // beside\n"
        '"Alone";\n/* Do not translate */\n"c" = "Brand";\n"d" = "%lld of %@";'
    )
    document = loud.open("a.strings", text)
    assert [(one.key, one.source, one.note) for one in document.segments] == [
        ("a", 'Say "hi"\né // on', "On top"),
        ("b", "Plain", "beside"),
        ("Alone", "Alone", ""),
        ("d", "%lld of %@", ""),
    ]
    texts = ['a "b"\\\n', "Ganz", "Allein", "%2$@: %1$lld"]
    assert document.render([Target(one) for one in texts]).decode() == (
        '/* On top */\n"a" = "a \\"b\\"\\\\\\n";\nb /* x */ = "Ganz"; // beside\n'
        '"Alone" = "Allein";\n/* Do not translate */\n"c" = "Brand";\n"d" = "%2$@: %1$lld";'
    )


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_stays(loud, encoding):
    text = '\ufeff"a" = "größer";\n'
    assert loud.file("a.strings", text.encode(encoding)) == text.replace(
        "größer", "GRÖSSER"
    ).encode(encoding)


def test_properties_read_as_java_reads_them(fake):
    text = (
        "# no \\\na b c\n!x\nd\\ e\\:f : g=h \\\n   #i\\\\\nj\\u00e9=\\ud83d\\ude00 k\\tl\n"
        "empty=\nm=Don''t ask {0}\nn=Don't ask {0}\no=Don't ask"
    )
    assert entries(fake().open("messages.properties", text)) == [
        ("a", "b c"),
        ("d e:f", "g=h #i\\"),
        ("jé", "😀 k\tl"),
        ("m", "Don't ask {0}"),
        ("n", "Don't ask {0}"),
        ("o", "Don't ask"),
    ]


@pytest.mark.parametrize(
    ("source", "text", "code"),
    [
        ("Water", " l'été 水😀\n", r"\ l'\u00e9t\u00e9 \u6c34\ud83d\ude00\n"),
        ("Café", "=l'été 水", r"\=l'été 水"),
        ("Water of {0}", "L'eau d'{0}", "L''eau d''{0}"),
    ],
)
def test_properties_are_escaped(fake, source, text, code):
    written = fake().open("a.properties", f"a {source}\n").render([Target(text)])
    assert written.decode() == f"a {code}\n"


def test_latin_1_properties_stay_latin_1():
    languages = Language("fr"), Language("ja")
    document = open_document("a.properties", b"#\xe9\na=\xe9t\xe9", *languages, encoding="latin-1")
    assert document.render([Target("夏")]) == b"#\xe9\na=\\u590f"


def test_the_words_of_a_choice_are_reported(loud):
    text = "a=We have {0,choice,0#no files|1<{0} files}.\n"
    assert [one.text for one in loud.open("a.properties", text).left_out] == ["no files {0} files"]
    assert loud.file("a.properties", text) == text.replace("We have", "WE HAVE")


def test_resx(loud):
    text = (
        "<root>\n<!-- <data name='example'><value>An example</value></data> -->\n"
        '<resheader name="resmimetype"><value>text/microsoft-resx</value></resheader>\n'
        + data("save.Text", "Save &amp; {0:N2}\nnow")
        + data("&gt;&gt;save.Name", "save")
        + data("save.Dock", "Fill", ' type="System.Windows.Forms.DockStyle, System"')
        + data("icon", "Abcd", ' mimetype="application/x-microsoft.net.object.bytearray.base64"')
        + '<data name="b"><value>Brand</value><comment>{Locked}</comment></data>\n'
        + '<data name="c"><value>Open Garden</value>'
        + '<comment>{Locked="Garden"}{MaxLength=20}</comment></data>\n</root>'
    ).replace("\n", "\r\n")
    document = loud.open("a.resx", text)
    assert entries(document) == [("save.Text", "Save & {0:N2}\nnow"), ("c", "Open <1/>")]
    assert document.segments[1].max_length == 20
    wanted = text.replace("Save", "SAVE").replace("now", "NOW").replace("Open", "OPEN")
    assert loud.file("a.resx", text) == wanted


def test_rails(loud):
    document = loud.open("en.yml", RAILS)
    save = document.segments[0]
    assert (save.note, save.max_length) == ("On a button, max 12 characters\nhere", 12)
    keys = ["save", "files.one", "files.other", "days.one", "days.other"]
    assert [one.key for one in document.segments] == keys
    wanted = RAILS.replace("en:", "de:")
    for words in ["Save it", "One file", "} files", "a day", "} days"]:
        wanted = wanted.replace(words, words.upper())
    assert loud.file("en.yml", RAILS) == wanted


@pytest.mark.parametrize(
    ("target", "labels"),
    [("pl", ["one", "few", "many", "other"]), ("zh-CN", ["other"]), ("no", ["one", "other"])],
)
def test_rails_plurals_and_the_top_key_follow_the_target(fake, loud, target, labels):
    written = fake(loud.backend.change, target).file("en.yml", RAILS.replace("!ruby/regexp", ""))
    ((top, messages),) = yaml.safe_load(written).items()
    assert top == str(Language.parse(target))
    assert list(messages["files"]) == list(messages["days"]) == labels
    assert messages["files"][labels[-2:][0]] in ("%{count} FILES", "ONE FILE")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*"ab水 \n\t'\"#:-|>{,&\\\x85\u2028", "no", "1.0"]), min_size=1)
    .map("".join)
    .filter(str.strip),
    st.sampled_from(["a b", "'a b'", '"a b"', "|\n    a b", ">-\n    a\n    b", "|2\n    a b"]),
)
def test_yaml_reads_back_what_was_written_in_any_style(text, code):
    source = f"en:\n  a: {code}\n  z: 1\n"
    document = open_document("a.yml", source.encode(), Language("en"), Language("de"))
    if not document.segments[0].problem(text):
        (found,) = yaml.safe_load(document.render([Target(text)])).values()
        # An apostrophe that ICU would take for a quote becomes a typographic one.
        assert (found["a"].rstrip("\n").replace("’", "'"), found["z"]) == (text.rstrip("\n"), 1)


def test_yaml_without_a_language(loud):
    hugo = "- id: more\n  translation: Read more\n- id: less\n  translation: Read less\n"
    assert loud.file("en.yaml", hugo) == hugo.replace("Read more", "READ MORE").replace(
        "Read less", "READ LESS"
    )
    site = "site_name: A ferry\ntheme: material\nplugins: [search]\nrun: make all\n"
    assert loud.file("site.yml", site) == site.replace("A ferry", "A FERRY")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.strings", '"a" = "b";\n"c" = "d"\n"e" = "f";', "line 2: .*semicolon"),
        ("a.properties", "a=b\nc=C:\\users", r"line 2: \\u needs"),
        ("a.properties", "a=Half \\ud83d", "a: .*surrogate"),
        ("a.yml", "a: b\nc: d: e", "line 2: this is not YAML"),
        ("a.yml", "[" * 500, "nested over"),
        ("a.yml", "fr:\n  a: Un bateau", "French, not English"),
        ("a.yml", "en:\n  a: A boat\nde:\n  a: Ein Boot", "holds de already"),
        ("a.resx", "<root>\n<data></root>", "line 2: .*well-formed"),
        ("a.xml", '<!DOCTYPE r [<!ENTITY a "b">]><resources>&a;</resources>', "entities"),
        ("a.xcstrings", '{"sourceLanguage": "en", "strings": {"a": 1}}', "not a string catalog"),
        ("a.xcstrings", '{"sourceLanguage": "fr", "strings": {}}', "French, not English"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(fake, name, text, message):
    with pytest.raises(InputError, match=message):
        fake().open(name, text)


def test_yaml_with_two_byte_order_marks(loud):
    assert loud.file("en.yml", "\ufeff\ufeffa: red boat\n") == "\ufeff\ufeffa: RED BOAT\n"
