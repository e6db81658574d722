"""Folders of an app, and translations that people made."""

import pytest
from editing import backups, edit, read, write

from unabridged import translate_file

# What comes before the entries, an entry, and what follows them.
LAYOUTS = {
    ".xml": ("<resources>\n", '    <string name="{}">{}</string>\n', "</resources>\n"),
    ".strings": ("", '"{}" = "{}";\n', ""),
    ".properties": ("", "{}={}\n", ""),
    ".resx": ("<root>\n", '<data name="{}">\n<value>{}</value>\n</data>\n', "</root>\n"),
    ".yml": ("LANGUAGE:\n  app:\n", "    {}: {}\n", ""),
    ".ts": (
        "<TS>\n<context><name>a</name>\n",
        "<message><source>{}</source>\n<translation>{}</translation></message>\n",
        "</context></TS>\n",
    ),
    ".xcstrings": (
        '{"sourceLanguage": "en", "strings": {\n',
        '"{}": {{"localizations": {{"de": {{"stringUnit": '
        '{{"state": "translated", "value": "{}"}}}}}}}},\n',
        '"": {}}}\n',
    ),
}
WORDS = {"boat": "Boot", "ferry": "Fähre", "deck": "Oberdeck", "rope": "Tau", "key": "Schlüssel"}


def catalogue(suffix, names, language="en"):
    start, entry, end = LAYOUTS[suffix]
    english = {} if suffix in (".ts", ".xcstrings") else {one: f"The {one}" for one in names}
    texts = WORDS if language == "de" else english
    entries = "".join(entry.format(name, texts.get(name, "")) for name in names)
    return start.replace("LANGUAGE", language) + entries + end


def translations(fake, path):
    bilingual = path.suffix in (".ts", ".xcstrings")
    reader = fake()
    document = reader.open(path.name, read(path).replace("de:", "en:"))
    return sorted(one.translation if bilingual else one.source for one in document.segments)


@pytest.mark.parametrize("suffix", LAYOUTS)
@pytest.mark.parametrize(
    "theirs",
    [
        ["boat", "deck", "key"],
        ["key", "ferry", "boat"],
        ["rope", "deck"],
        ["ferry", "deck", "rope"],
    ],
)
def test_a_translation_that_people_made_is_completed(fake, loud, tmp_path, suffix, theirs):
    source, output = tmp_path / f"en{suffix}", tmp_path / f"de{suffix}"
    write(source, catalogue(suffix, WORDS))
    write(output, catalogue(suffix, theirs, "de"))
    translate_file(loud, source, output)
    assert [text.removeprefix("The ") for text in loud.asked] == [
        name for name in WORDS if name not in theirs
    ]
    wanted = [*map(WORDS.get, theirs), *map(str.upper, loud.asked)]
    assert translations(fake, output) == sorted(wanted)
    assert not backups(tmp_path)
    before = read(output)
    assert not [one for one in translate_file(loud, source, output).segments if one.made]
    assert read(output) == before


@pytest.mark.parametrize("suffix", [".xml", ".strings", ".properties", ".resx", ".yml"])
def test_a_key_that_a_person_added_stays(fake, loud, tmp_path, suffix):
    source, output = tmp_path / f"en{suffix}", tmp_path / f"de{suffix}"
    start, entry, _ = LAYOUTS[suffix]
    write(source, catalogue(suffix, ["boat", "ferry"]))
    translate_file(loud, source, output)
    start = start.replace("LANGUAGE", "de")
    write(output, start + entry.format("own", "Eigenes") + read(output).removeprefix(start))
    edit(output, "THE FERRY", "Die Fähre")
    write(source, catalogue(suffix, ["boat", "ferry", "deck"]))
    translate_file(loud, source, output)
    assert translations(fake, output) == ["Die Fähre", "Eigenes", "THE BOAT", "THE DECK"]
    assert not backups(tmp_path)


def test_a_translations_own_order_indentation_formats_and_keys_stay(loud, tmp_path):
    source, output = tmp_path / "en.yml", tmp_path / "de.yml"
    write(
        source,
        "en:\n  top: A top\n  date: '%m/%d'\n  ship:\n    boat: A boat\n    deck: A deck\n"
        "    parts:\n      rope: |\n        A rope\n",
    )
    theirs = "# Unser\r\nde:\r\n    own: Eigenes\r\n    date: '%d.%m.'\r\n    ship:\r\n"
    write(output, f"{theirs}        deck: Deck # gut\r\n        boat: Boot\r\n")
    translate_file(loud, source, output)
    parts = "        parts:\r\n          rope: |\r\n            A ROPE\r\n"
    end = "        boat: Boot\r\n    top: A TOP\r\n"
    assert read(output) == f"{theirs}        deck: Deck # gut\r\n{parts}{end}"
    edit(source, "    parts:\n      rope: |\n        A rope\n", "")
    edit(source, "A top", "A mast")
    translate_file(loud, source, output)
    assert read(output) == f"{theirs}        deck: Deck # gut\r\n{end.replace('TOP', 'MAST')}"
    assert not backups(tmp_path)


def test_a_translator_may_choose_which_messages_have_plural_forms(loud, tmp_path):
    source, output = tmp_path / "en.yml", tmp_path / "de.yml"
    write(source, "en:\n  a: '%{count} boats'\n  b: {one: a rope, other: ropes}\n  c: A key\n")
    write(output, theirs := "de:\n  a:\n    one: ein Boot\n    other: '%{count} Boote'\n  b: Tau\n")
    translate_file(loud, source, output)
    assert read(output) == f"{theirs}  c: A KEY\n"


def test_a_corrected_plural_form_that_the_source_lacks_stays(fake, loud, tmp_path):
    source, output = tmp_path / "en.yml", tmp_path / "ru.yml"
    russian = fake(loud.backend.change, "ru")
    write(source, "en:\n  a:\n    one: '%{count} boat'\n    other: '%{count} boats'\n")
    translate_file(russian, source, output)
    edit(output, "few: '%{count} BOATS'", "few: '%{count} лодки'")
    before = read(output)
    write(source, read(source) + "  b: A rope\n")
    translate_file(russian, source, output)
    assert read(output) == before + "  b: A ROPE\n"


def test_a_folder_is_translated_less_its_code_settings_and_other_languages(loud, tmp_path):
    others = {
        "app.ts": "export const a = 1;\n",
        "layout.xml": "<LinearLayout/>",
        "values/colors.xml": '<resources><color name="a">#fff</color></resources>',
        "values-fr/strings.xml": catalogue(".xml", ["boat"]),
        "pt-BR.lproj/a.strings": catalogue(".strings", ["boat"]),
        "messages_fr.properties": catalogue(".properties", ["boat"]),
        "fr.yml": catalogue(".yml", ["boat"], "fr"),
        "mkdocs.yml": "site_name: A ferry\n",
        "stack.yaml": "name: My app\nweb:\n  image: nginx\n  restart: always\n",
        "template.yaml": "{{- if .a }}\nb: c\n",
        "server.properties": "motd=A server\nport=25565\npvp=true\n",
    }
    for name, text in (others | {"values/strings.xml": catalogue(".xml", ["rope"])}).items():
        write(tmp_path / "en" / name, text)
    report = translate_file(loud, tmp_path / "en", tmp_path / "de")
    assert loud.asked == ["The rope"]
    assert [one.status for one in report.untranslated] == ["copied"] * len(others)
    assert {name: read(tmp_path / "de" / name) for name in others} == others
