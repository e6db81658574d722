"""Qt Linguist's files and Xcode's string catalogs."""

import json
import re

import pytest
from editing import backups, edit, read, write

from unabridged import translate_file
from unabridged.errors import InputError
from unabridged.formats import Target

QT = """<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1">
<context>
    <name>Garden</name>
    <message>
        <source>&amp;Water %1</source>
        <extracomment>On a button</extracomment>
        <translatorcomment>Ask Sales</translatorcomment>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Done</source>
        <translation>Fertig &apos;</translation>
    </message>
    <message>
        <source>Gone</source>
        <translation type="vanished"></translation>
    </message>
    <message numerus="yes">
        <source>%n plants</source>
        <translation type="unfinished">
            <numerusform></numerusform>
        </translation>
    </message>
</context>
</TS>
"""


def unit(value, state="translated"):
    return {"stringUnit": {"state": state, "value": value}}


def plural(state="translated", **forms):
    return {"variations": {"plural": {name: unit(one, state) for name, one in forms.items()}}}


def catalog(**strings):
    whole = {"sourceLanguage": "en", "strings": strings, "version": "1.0"}
    return json.dumps(whole, indent=2, separators=(",", " : "), sort_keys=True, ensure_ascii=False)


def localized(**localizations):
    return {"localizations": localizations}


def test_qt_marks_new_work_and_leaves_the_rest(loud):
    note = "unabridged: machine translation</translatorcomment>"
    form = "<numerusform>%n PLANTS</numerusform>"
    assert loud.file("a.ts", QT) == (
        QT.replace('"2.1"', '"2.1" language="de"')
        .replace("Sales</translatorcomment>", f"Sales\n{note}")
        .replace('"unfinished"></', '"unfinished">&amp;WATER %1</')
        .replace("plants</source>", f"plants</source>\n        <translatorcomment>{note}")
        .replace("<numerusform></numerusform>", f"{form}\n            {form}")
    )


def test_qt_accepting_clears_the_mark(loud):
    document = loud.open("a.ts", loud.file("a.ts", QT))
    assert [one.reviewed for one in document.segments] == [False, True, False, False]
    written = document.render([Target(one.translation, True) for one in document.segments]).decode()
    assert "unfinished" not in written and "unabridged" not in written and "Ask Sales<" in written


@pytest.mark.parametrize(
    ("target", "counts"),
    [("ru", [1, 2, 5]), ("tr", [2]), ("ja", [2]), ("he", [1, 2]), ("cy", [0, 1, 2, 6, 7])],
)
def test_qt_has_its_own_plural_rules(fake, target, counts):
    assert [one.count for one in fake(target=target).open("a.ts", QT).segments[2:]] == counts


def test_qt_leaves_a_labels_styles_and_control_characters(loud):
    page = "&lt;html&gt;&lt;head&gt;&lt;style&gt;p, li {}&lt;/style&gt;&lt;/head&gt;&lt;body&gt;"
    source = f'{page}Ring <byte value="x7"/> now&lt;/body&gt;&lt;/html&gt;'
    written = loud.file("a.ts", QT.replace("&amp;Water %1", source))
    assert f">{source.replace('Ring', 'RING').replace('now', 'NOW')}</translation>" in written


def test_qt_in_another_language_is_refused(fake):
    with pytest.raises(InputError, match="holds French translations, not German"):
        fake().open("a.ts", QT.replace('"2.1"', '"2.1" language="fr_FR"'))


def test_qt_keeps_a_translators_work_in_the_output(loud, tmp_path):
    source, output = tmp_path / "a.ts", tmp_path / "de.ts"
    write(source, QT)
    translate_file(loud, source, output)
    edit(output, ' type="unfinished">&amp;WATER %1', ">%1 &amp;gießen")
    edit(output, "Ask Sales", "Sales agrees")
    edit(source, "</name>", "</name><message><source>New</source></message>")
    translate_file(loud, source, output)
    assert re.search("Sales agrees.*\n.*\n *<translation>%1 &amp;gießen<", read(output))
    assert ">NEW<" in read(output) and not backups(tmp_path)


def test_a_string_catalog_gains_the_target_in_xcodes_layout(fake, loud):
    files = plural(one="%arg file", other="%arg files")
    argument = {"argNum": 1, "formatSpecifier": "lld"}
    devices = {"variations": {"device": {"mac": unit("Click"), "other": unit("Tap")}}}
    strings = {
        "Brand": {"shouldTranslate": False},
        "Water": {"comment": "A verb"} | localized(fr=unit("Arroser"), zu=unit("é")),
        "done": localized(en=unit("Done"), ru=unit("Готово")),
        "has": localized(en=unit("Has %#@n@") | {"substitutions": {"n": argument | files}}),
        "tap": localized(en=devices),
    }
    before = catalog(**strings)
    new = "needs_review"
    forms = plural(new, **dict.fromkeys(["few", "many", "other"], "%arg FILES"), one="%arg FILE")
    for name, value in {
        "Water": unit("WATER", new),
        "has": unit("HAS %#@n@", new) | {"substitutions": {"n": argument | forms}},
        "tap": {"variations": {"device": {"mac": unit("CLICK", new), "other": unit("TAP", new)}}},
    }.items():
        strings[name]["localizations"]["ru"] = value
    assert fake(loud.backend.change, "ru").file("a.xcstrings", before) == catalog(**strings)


def test_a_translators_own_variations_stay(loud):
    german = plural(one="Ein Boot", other="%lld Boote")
    text = catalog(a=localized(en=unit("%lld boats"), de=german))
    assert [one.translation for one in loud.open("a.xcstrings", text).segments] == [
        "Ein Boot",
        "%lld Boote",
    ]
    assert loud.file("a.xcstrings", text) == text


@pytest.mark.parametrize(("target", "label"), [("zh", "zh-Hans"), ("zh-TW", "zh-Hant")])
def test_chinese_is_named_as_xcode_names_it(fake, target, label):
    written = fake(lambda _: "水", target).file("a.xcstrings", catalog(Water={}))
    assert written == catalog(Water=localized(**{label: unit("水", "needs_review")}))


def test_a_string_catalog_is_its_own_output_for_one_language_after_another(fake, loud, tmp_path):
    write(path := tmp_path / "a.xcstrings", catalog(Water={}))
    translate_file(loud, path, path)
    edit(path, "WATER", "Gießen")
    translate_file(fake(lambda _: "Arroser", "fr"), path, path)
    translate_file(loud, path, path)
    both = localized(de=unit("Gießen", "needs_review"), fr=unit("Arroser", "needs_review"))
    assert read(path) == catalog(Water=both) and not backups(tmp_path)
