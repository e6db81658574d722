import logging

import pytest
from running import T5_PAIR

from unabridged import Glossary, InputError
from unabridged.text.languages import Language
from unabridged.translate.adapt.glossary import Term
from unabridged.translate.adapt.glossary_file import read_glossary

EN, DE = Language("en"), Language("de")
ENTRIES = [("ferry", "Fährschiff"), ("North Star", "North Star"), ("fare, single", "Einzelfahrt")]


@pytest.fixture
def with_glossary(t5_small, monkeypatch):
    def translate(entries, text, **options):
        monkeypatch.setattr(t5_small, "glossary", Glossary(entries))
        return t5_small.translate([text], **options)[0]

    return translate


@pytest.mark.parametrize(
    "content",
    [
        'ferry,Fährschiff\nNorth Star\n"fare, single",Einzelfahrt\n',
        "ferry\tFährschiff\nNorth Star\t\nfare, single\tEinzelfahrt\n",
        "\ufeffSource;Target\r\n\r\nferry;Fährschiff\r\nNorth Star;North Star\r\n;\r\n"
        "fare, single;Einzelfahrt\r\n",
        "Our terms,,\n\nNote,German,English\nboats,Fährschiff,ferry\n,,North Star\n"
        ',Einzelfahrt,"fare, single"',
        "sep=;\nEN-GB;de_DE\nferry ; Fährschiff\nNorth Star\nfare, single;Einzelfahrt\n",
    ],
)
def test_a_glossary_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "terms.csv").write_bytes(content.encode())
    assert read_glossary(tmp_path / "terms.csv", EN, DE).entries() == ENTRIES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ferry,Fähre\nferry,Boot\n", "line 2: 'ferry' is both"),
        ("ferry,Fähre\nfare, single,Einzelfahrt\n", "line 2: 3 cells"),
        ("en,fr\nferry,bac\n", "en and de are needed"),
        ("ferry,Fähre\n,Boot\n", "line 2: the term '' has no letter"),
    ],
)
def test_a_doubtful_glossary_is_refused(tmp_path, content, message):
    (tmp_path / "terms.csv").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_glossary(tmp_path / "terms.csv", EN, DE)


@pytest.mark.parametrize(("name", "remedy"), [("a.tmx", "--memory"), ("a.XLSX", "save it as CSV")])
def test_another_format_is_not_read_as_a_glossary(tmp_path, name, remedy):
    (tmp_path / name).write_text("<tmx></tmx>")
    with pytest.raises(InputError, match=remedy):
        read_glossary(tmp_path / name, EN, DE)


def test_an_empty_glossary_is_named(tmp_path, monkeypatch):
    warnings = []
    monkeypatch.setattr(logging.getLogger("unabridged"), "handle", warnings.append)
    (tmp_path / "terms.csv").write_text("en,de\n")
    read_glossary(tmp_path / "terms.csv", EN, DE)
    assert "terms.csv holds no terms" in warnings[0].getMessage()


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("A Car, a card and a car park.", [("Car", "Wagen"), ("car park", "Parkhaus")]),
        ("An apple from Apple is it, says IT.", [("Apple", "Apple"), ("IT", "EDV")]),
        ("Use C++ or C, not {car} or https://example.org/car.", [("C++", "C++")]),
        ("我们坐火车去", [("火车", "Zug")]),
    ],
)
def test_terms_are_found_as_whole_words(text, found):
    entries = {"car": "Wagen", "car park": "Parkhaus", "Apple": None, "IT": "EDV"}
    terms = Glossary(entries | {"C++": "", "火车": "Zug"}).find(text)
    assert [(text[term.start : term.end], term.target) for term in terms] == found


def test_a_term_may_take_an_ending_but_not_hide_in_another_word():
    term = Term(0, 4, "kind", "Art")
    texts = ["eine Art.", "alle Arten", "der Artikel", "die StartArt", "DIE ART"]
    assert [term.is_met(text) for text in texts] == [True, True, False, False, True]
    assert not Term(0, 4, "Star", "Star").is_met("Stars")


@pytest.mark.parametrize("options", [{}, {"beam": 1}, {"nbest": 2}, {"search": "greedy"}])
def test_terms_reach_the_translation(t5_small, with_glossary, options):
    text = "The ferry to Green Island leaves from the harbour."
    assert "Fährschiff" not in t5_small.translate([text])[0].text
    found = with_glossary({"ferry": "Fährschiff", "Green Island": None}, text, **options)
    assert "Fährschiff" in found.text
    assert "Green Island" in found.text
    assert "Hafen" in found.text
    assert not found.flags


def test_a_repeated_term_is_used_each_time(with_glossary):
    found = with_glossary(
        {"invoice": "Faktura"}, "The old invoice is wrong, so pay the new invoice."
    )
    assert found.text.count("Faktura") == 2


def test_the_bare_model_is_constrained_too(with_glossary):
    found = with_glossary({"imports": "Einfuhren"}, "The imports have doubled.", bare=True)
    assert found.text == "Die Einfuhren haben sich verdoppelt."


def test_a_term_that_the_model_cannot_spell_is_carried_through(with_glossary):
    entries = {"oil tank": "Ölbehälter", "valve": "阀"}
    found = with_glossary(entries, "Open the valve and check the oil tank for {name}.")
    assert all(part in found.text for part in ("Ölbehälter", "阀", "{name}"))
    assert "term_missing" not in found.flags


def test_a_term_that_cannot_be_honoured_is_flagged(with_glossary):
    assert "term_missing" in with_glossary({"valve": "阀"}, "Open the valve.", bare=True).flags


def test_the_command_takes_a_glossary(command, tmp_path):
    (tmp_path / "terms.tsv").write_text("invoice\tFaktura\n", encoding="utf-8")
    (tmp_path / "in.txt").write_text("Please pay the invoice.\nInvoice\nGood morning.\n")
    ran = command("translate", tmp_path / "in.txt", *T5_PAIR, "--glossary", tmp_path / "terms.tsv")
    assert ["Faktura" in line for line in ran.out.splitlines()] == [True, True, False]
