"""`check`, with the small encoder."""

import io
import json
import shutil

import docx
import numpy as np
import pytest
from document_samples import SCAN, pdf
from estimating import ENGLISH, EXAMPLES, GERMAN, SMALL, estimator, loaded_once, write  # noqa: F401

from unabridged import InputError, check_documents
from unabridged.evaluation.check import aligning
from unabridged.evaluation.check.reading import File
from unabridged.text.languages import Language
from unabridged.text.tmx import read_tmx

STOVE = [EXAMPLES / f"vendor/stove.{code}.md" for code in ("en", "de")]
PAIR = ["--from", "en", "--to", "de", *SMALL]
PO = """msgid ""
msgstr "Language: de\\nPlural-Forms: nplurals=2; plural=n != 1;\\n"

#, c-format
msgid "The file %s was copied to the folder"
msgstr "Die Datei wurde in den Ordner kopiert"

#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] "Eine Datei"
msgstr[1] "%d Dateien"

msgid "Print the page"
msgstr ""
"""


def check(*texts, target="de", **options):
    return check_documents(*texts, source="en", target=target, estimator=estimator(), **options)


def found(result, *keys):
    return [tuple(one[key] for key in ("flag", *keys)) for one in result.findings]


def catalogue(name, **messages):
    return File(name, json.dumps(messages, indent=1).encode())


def test_each_fault_has_its_words_and_its_place_in_both_files():
    result = check(*STOVE)
    assert found(result, "source_at", "translation_at") == [
        ("omission", 15, 15),
        ("omission", 5, 5),
        ("number_changed", 11, 11),
        ("addition", 17, 17),
    ]
    clause, paragraph, number, added = result.findings
    assert "cool down" in clause.source and "valve" not in clause.source
    assert (paragraph.source, paragraph.translation) == (
        "Never light the stove inside a tent or a car.",
        "",
    )
    assert "24" in number.source and "42" in number.translation
    assert added.translation == "Besuchen Sie auch unseren Laden in der Altstadt!"
    assert {"source": [1, 2], "translation": [1]} in result.links
    assert {"source": [6], "translation": [4, 5]} in result.links


def test_the_formats_may_differ():
    document, saved = docx.Document(), io.BytesIO()
    for line in STOVE[1].read_text().replace("#", "").split("\n\n"):
        document.add_paragraph(line.strip())
    document.save(saved)
    result = check(STOVE[0], File("stove.docx", saved.getvalue()))
    assert found(result, "source") == found(check(*STOVE), "source")


def test_a_moved_sentence_is_no_omission():
    order = [9, 0, 1, 2, 6, 7, 8, 3, 4, 5]
    result = check(ENGLISH[:10], [GERMAN[n] for n in order], sentences=True)
    assert [(link.source, link.translation) for link in result.links] == [
        ([n], [order.index(n)]) for n in range(10)
    ]
    assert not [one for one in result.findings if one.source in ENGLISH]


def test_blank_lines_keep_their_numbers_and_are_no_finding():
    result = check(["", "The gate is shut.", "* * *"], ["Das Tor ist zu."], sentences=True)
    assert [link.translation for link in result.links] == [[], [0], []]
    assert result.findings == []


def test_a_script_without_spaces_and_a_wrapped_source():
    source = "The ferry is late. Dogs must stay on\nthe upper deck. Tickets cost 12 euros.\n"
    result = check(source, "渡轮晚点了。船票价格为12欧元。\n", target="zh")
    assert found(result, "source") == [("omission", "Dogs must stay on the upper deck.")]


def test_a_missing_or_copied_passage_is_one_finding():
    result = check(ENGLISH[:10], [*GERMAN[:2], *GERMAN[5:7], *ENGLISH[7:10]])
    assert found(result, "source")[:2] == [
        ("omission", " ".join(ENGLISH[2:5])),
        ("untranslated", " ".join(ENGLISH[7:10])),
    ]


def test_catalogues_pair_by_key(tmp_path):
    glossary = write(tmp_path / "terms.csv", ["en,de", "ferry,Fährschiff"])
    source = catalogue(
        "en.json", a="Hello, {name}!", b="Save", c="Save", d="Book the ferry", e="Delete all"
    )
    translation = catalogue(
        "de.json", d="Die Fähre buchen", c="Sichern", b="Speichern", a="Hallo, {Name}!", f="Alt"
    )
    result = check(source, translation, glossary=glossary)
    assert found(result, "source", "translation") == [
        ("omission", "Delete all", ""),
        ("placeholder_changed", "{name}", "{Name}"),
        ("addition", "", "Alt"),
        ("term_missing", "ferry", ""),
        ("inconsistent", "Save", "Sichern"),
    ]
    assert result.findings[1].source_at == result.findings[1].translation_at == "a"


def test_a_bilingual_file_alone_and_beside_its_template():
    expected = [("untranslated", "Print the page"), ("placeholder_changed", "%s")]
    assert found(check(File("de.po", PO.encode())), "source") == expected
    template = b'msgid "Print the page"\nmsgstr ""\n\nmsgid "Quit now"\nmsgstr ""\n'
    both = check(File("app.pot", template), File("de.po", PO.encode()))
    assert found(both, "source") == [("omission", "Quit now"), *expected]


def test_folders_pair_their_files_and_name_what_was_not_read(tmp_path):
    for path in STOVE:
        (folder := tmp_path / path.suffixes[0][1:]).mkdir()
        shutil.copy(path, folder)
    write(tmp_path / "en/notes.txt", ["Shut the gate.", "Feed the hens."])
    write(tmp_path / "en/plan.doc", ["old"])
    result = check(tmp_path / "en", tmp_path / "de")
    assert len(result.findings) == 5
    assert ("omission", "Shut the gate. Feed the hens.", None) in found(
        result, "source", "translation_at"
    )
    assert [one.place for one in result.unread] == [str(tmp_path / "en/plan.doc")]


def test_catalogues_named_for_their_language_and_pdfs_are_checked_in_a_folder(tmp_path):
    english = ["a=You have 3 messages.", "b={0,choice,0#no files|1<many files}"]
    for code, name, entries in (("en", "", english), ("de", "_de", ["a=Sie haben 8 Nachrichten."])):
        (tmp_path / code).mkdir()
        write(tmp_path / code / f"messages{name}.properties", entries)
        (tmp_path / code / "a.pdf").write_bytes(pdf([SCAN] * (code == "de")))
    result = check(tmp_path / "en", tmp_path / "de")
    assert found(result) == [("number_changed",)]
    places = [one.place.removeprefix(str(tmp_path)) for one in result.unread]
    assert places == ["/de/a.pdf, page 1", "/en/messages.properties, b"]


@pytest.mark.usefixtures("loaded_once")
def test_unrelated_files_get_one_line(command):
    ran = command("check", EXAMPLES / "news.en", STOVE[1], *PAIR, "--strict")
    assert (ran.code, ran.out.count("\n")) == (1, 1)
    assert "does not seem to be a translation" in ran.out
    assert found(check(ENGLISH, STOVE[1])) == [("unrelated",)]


@pytest.mark.usefixtures("loaded_once")
def test_the_command_and_its_reports(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a b.txt", ["The gate is shut.", "Never type <script> or [x] in the {box}."])
    write(tmp_path / "b.txt", ["Das Tor ist geschlossen."])
    outputs = ["--html", "a.html", "--sarif", "a.sarif", "--tmx", "a.tmx"]
    ran = command("check", "a b.txt", "b.txt", *PAIR, "--json", *outputs)
    assert (ran.code, ran.records) == (0, [check("a b.txt", "b.txt")])
    assert "Never type &lt;script&gt;" in (tmp_path / "a.html").read_text()
    assert "<script" not in (tmp_path / "a.html").read_text()
    [result] = json.loads((tmp_path / "a.sarif").read_text())["runs"][0]["results"]
    assert result["relatedLocations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b.txt"},
        "region": {"startLine": 2},
    }
    assert r"\[x\] in the {{box}}" in result["message"]["text"]
    pairs = read_tmx(tmp_path / "a.tmx", Language("en"), Language("de"))
    assert pairs == [("The gate is shut.", "Das Tor ist geschlossen.")]
    assert command("check", "a.tmx", *PAIR, "--strict").code == 0
    assert command("check", "a b.txt", "b.txt", *PAIR, "--strict").code == 1


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([STOVE[0]], {}, "holds one language"),
        ([STOVE[0], "missing.md"], {}, "cannot read missing.md"),
        ([EXAMPLES, STOVE[1]], {}, "is a folder"),
        ([File("a.md", b""), STOVE[1]], {}, "no text to check"),
        ([File("a.doc", b"x"), STOVE[1]], {}, "not supported"),
        ([File("a", b"caf\xe9"), STOVE[1]], {}, "not utf-8"),
        (STOVE, {"html": STOVE[1]}, "input"),
    ],
)
def test_refusals(texts, options, message):
    with pytest.raises(InputError, match=message):
        check_documents(*texts, source="en", target="de", **options)


def test_the_gains_of_all_links_at_once_equal_those_of_each_alone():
    random = np.random.default_rng(0)
    sources, targets = (
        [random.normal(size=(random.integers(1, 6), 8)) for _ in range(count)] for count in (3, 6)
    )
    places = np.arange(3, 7) - np.arange(1, 4)[:, None]
    gains = aligning._mutual_gains(sources, targets, places, 0.5)
    for (a, b, column), gain in np.ndenumerate(gains):
        own = np.concatenate([targets[n] for n in places[: b + 1, column]])
        table = np.concatenate(sources[: a + 1]) @ own.T
        mutual = (table == table.max(axis=0)) & (table == table.max(axis=1, keepdims=True))
        assert gain == pytest.approx(np.maximum(table[mutual] - 0.5, 0).sum())


def test_a_dropped_headline_is_found_though_the_next_sentence_repeats_it():
    headline = "Storm closes the harbour for three days"
    source = f"{headline} A storm has closed the harbour for three days, the police said.\n"
    story = "Ein Sturm hat den Hafen für drei Tage geschlossen, sagte die Polizei.\n"
    assert found(check(source, story), "source") == [("omission", headline)]
    assert found(check(source, f"Sturm schließt den Hafen für drei Tage {story}")) == []
