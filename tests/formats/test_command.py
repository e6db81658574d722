import gzip
import json
import shutil

import docx
import openpyxl
import pytest
from backends import scripted
from running import T5_PAIR

from unabridged.translate.backends.base import Draft
from unabridged.translate.translator import Translator

UNIT = '<trans-unit id="{0}"><source>{0} boat</source></trans-unit>'
CUE = "00:00:0{0},000 --> 00:00:0{0},900\n{1} boat.\n\n"
MAKERS = {
    "pot": lambda words: "".join(f'msgid "{word} boat"\nmsgstr ""\n\n' for word in words),
    "xlf": lambda words: f"<xliff><file>{''.join(map(UNIT.format, words))}</file></xliff>",
    "json": lambda words: "{" + ",".join(f'"{word[0]}": "{word} boat"' for word in words) + "}",
    "html": lambda words: "".join(f"<p>{word} <b>boat</b></p>" for word in words),
    "md": lambda words: "".join(f"- {word} *boat*\n" for word in words),
    "srt": lambda words: "".join(CUE.format(n, word.title()) for n, word in enumerate(words)),
    "csv": lambda words: "".join(f"{word} boat\n" for word in words),
}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("suffix", MAKERS)
def test_an_update_keeps_corrections_and_does_only_what_changed(run, loud, tmp_path, suffix):
    source, output = tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix.replace('pot', 'po')}"
    source.write_text(MAKERS[suffix](["red", "green", "blue"]))
    assert run(source, "-o", output).code == 0
    edit(output, "GREEN", "Grünes")
    corrected = output.read_bytes()
    assert run(source, "-o", output).code == 0
    assert (loud.asked, output.read_bytes()) == ([], corrected)

    for words, new in [
        (["new", "red", "green", "black"], ["new", "black"]),
        (["green", "old"], ["old"]),
    ]:
        source.write_text(MAKERS[suffix](words))
        assert run(source, "-o", output).code == 0
        assert [text.split()[0].lower() for text in loud.asked] == new
        assert "Grünes" in output.read_text() and "BLUE" not in output.read_text()

    run(source, "-o", output, "--redo", "all")
    assert "Grünes" not in output.read_text()
    assert "Grünes" in output.with_name(f"{output.name}.bak").read_text()


def test_a_correction_keeps_its_own_markup_and_follows_a_changed_link(run, tmp_path):
    source, output = tmp_path / "a.html", tmp_path / "b.html"
    source.write_text("<p>see <a href=old>this</a> page<p>go<sup>1</sup> home<p>the end")
    run(source, "-o", output)
    edit(output, "SEE <a href=old>THIS</a> PAGE", "<a href=old>Das</a> <em>hier</em> lesen")
    edit(output, "GO<sup>1</sup> HOME", "Geh heim<sup>1</sup>")
    edit(source, "href=old", "href=new")
    run(source, "-o", output)
    assert output.read_text() == (
        "<p><a href=new>Das</a> <em>hier</em> lesen<p>Geh heim<sup>1</sup><p>THE END"
    )


def test_a_correction_in_a_sentence_over_two_cues_survives_new_times(run, loud, examples, tmp_path):
    source, output = shutil.copy(examples / "ferry.srt", tmp_path), tmp_path / "b.srt"
    run(source, "-o", output)
    edit(output, "WE THOUGHT THAT THE LAST FERRY", "Wir dachten.\nDie Fähre!")
    corrected = output.read_text()
    edit(tmp_path / "ferry.srt", "00:00:01,000", "00:00:01,500")
    run(source, "-o", output)
    assert loud.asked == []
    assert output.read_text() == corrected.replace("00:00:01,000", "00:00:01,500")


def test_a_corrected_cell_follows_its_row(run, loud, tmp_path):
    def save(*names):
        book = openpyxl.Workbook()
        for name in ("English", *names):
            book.active.append([name])
        book.save("a.xlsx")
        run("a.xlsx", "-o", "b.xlsx", "--columns", "English:German")
        return openpyxl.load_workbook("b.xlsx")

    book = save("red", "green")
    book.active["B3"] = "grün"
    book.save("b.xlsx")
    book = save("green", "new", "red")
    assert [cell.value for cell in book.active["B"]] == ["German", "grün", "NEW", "RED"]
    assert loud.asked == ["new"]


def test_a_correction_in_word_survives(run, loud, tmp_path):
    document = docx.Document()
    document.add_paragraph("red boat")
    document.save("a.docx")
    run("a.docx", "-o", "b.docx")
    corrected = docx.Document("b.docx")
    corrected.paragraphs[0].add_run(" ahoi").italic = True
    corrected.save("b.docx")
    document.paragraphs[0].insert_paragraph_before("new boat")
    document.save("a.docx")
    run("a.docx", "-o", "b.docx")
    assert loud.asked == ["new boat"]
    runs = docx.Document("b.docx").paragraphs[1].runs
    assert [(one.text, one.italic) for one in runs] == [("RED BOAT", None), (" ahoi", True)]


def test_other_options_redo_only_the_machines_work(run, loud, tmp_path):
    (tmp_path / "a.md").write_text(MAKERS["md"](["red", "green"]))
    run("a.md", "-o", "b.md")
    edit(tmp_path / "b.md", "GREEN", "Grünes")
    run("a.md", "-o", "b.md", "--beam", 2)
    assert loud.asked == ["red boat"]


def test_a_reviewed_entry_that_leaves_the_template_can_come_back(run, loud, tmp_path):
    (tmp_path / "de.po").write_text('# mine\nmsgid "red boat"\nmsgstr "Rot"\n')
    for words, kept in [
        (["blue"], '#~ msgstr "Rot"'),
        (["red"], '# mine\nmsgid "red boat"\nmsgstr "Rot"'),
    ]:
        (tmp_path / "a.pot").write_text(MAKERS["pot"](words))
        run("a.pot", "-o", "de.po")
        assert kept in (tmp_path / "de.po").read_text()
    assert loud.asked == []


def test_json_translations_by_others_are_kept(run, loud, tmp_path):
    (tmp_path / "en.json").write_text('{"a": "one", "b": {"c": "Tab", "d": "three"}, "n": 1}')
    (tmp_path / "de.json").write_text('{"b": {"d": "drei", "c": "Tab"}, "own": "Impressum"}')
    ran = run("en.json", "-o", "de.json", "--json")
    assert json.loads((tmp_path / "de.json").read_text()) == {
        "a": "ONE",
        "b": {"d": "drei", "c": "Tab"},
        "own": "Impressum",
        "n": 1,
    }
    assert [(r["key"], r["status"], r["flags"]) for r in ran.records] == [
        ("a", "new", []),
        ("b.c", "kept", ["untranslated"]),
        ("b.d", "reviewed", []),
    ]
    assert not list(tmp_path.glob("*.bak"))


def test_a_folder_is_mirrored_and_a_bad_file_stops_no_other(run, examples, tmp_path):
    shutil.copytree(examples, tmp_path / "site" / "deep")
    (tmp_path / "site" / "bad.json").write_text("{")
    (tmp_path / "site" / "logo.png").write_bytes(b"\x89")
    (tmp_path / "site" / "<b>; $(x).md.gz").write_bytes(gzip.compress(b"hello"))
    for _ in range(2):
        ran = run("site", "-o", "site/de", "--columns", "name")
        assert ran.code == 2 and "bad.json, line 1" in ran.err
    output = tmp_path / "site" / "de"
    assert sorted(path.name for path in output.glob("[!.]*")) == [
        "<b>; $(x).md.gz",
        "deep",
        "logo.png",
    ]
    assert gzip.decompress((output / "<b>; $(x).md.gz").read_bytes()) == b"HELLO"
    assert "_BUY A TICKET" in (output / "deep" / "ferry.po").read_text()


def test_a_bad_glossary_stops_a_folder_at_once(run, monkeypatch, tmp_path):
    monkeypatch.setattr(Translator, "load", lambda *_, **options: scripted(**options))
    (tmp_path / "site").mkdir()
    for name in "ab":
        (tmp_path / "site" / f"{name}.md").write_text("hello")
    ran = run("site", "-o", "de", "--glossary", "terms.csv")
    assert (ran.code, ran.err.count("cannot read terms.csv")) == (2, 1)


@pytest.mark.parametrize(
    "words", [["--columns", "Boat name, Note"], ["--columns", "boat name", "--columns", "note"]]
)
def test_headings_may_hold_spaces_and_the_flag_may_be_repeated(run, tmp_path, words):
    (tmp_path / "a.csv").write_text("Boat,Boat name,name,Note\nred,green,blue,grey\n")
    run("a.csv", "-o", "b.csv", *words)
    assert (tmp_path / "b.csv").read_text().splitlines()[1] == "red,GREEN,blue,GREY"


def test_a_sheet_may_have_only_some_of_the_columns(run, loud):
    book = openpyxl.Workbook()
    for rows in ([["name", "note"], ["red", "green"]], [["code", "name"], ["grey", "blue"]]):
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save("a.xlsx")
    assert run("a.xlsx", "-o", "b.xlsx", "--columns", "name,note").code == 0
    assert loud.asked == ["red", "green", "blue"]
    assert run("a.xlsx", "-o", "c.xlsx", "--columns", "name,nope").code == 2


def test_only_known_keys_with_a_sign_are_passed_over(run, loud, tmp_path):
    keys = ["$schema", "@@locale", "$ off", "@count boats"]
    (tmp_path / "a.json").write_text(json.dumps({key: f"text {key[-3:]}" for key in keys}))
    run("a.json", "-o", "b.json")
    assert loud.asked == ["text off", "text ats"]


def test_strict_fails_while_a_flagged_entry_is_unreviewed(run, loud, tmp_path):
    loud.backend.change = lambda _: Draft("x", flags=("short",))
    (tmp_path / "de.po").write_text(MAKERS["pot"](["red"]))
    for _ in range(2):
        ran = run("de.po", "-o", "de.po", "--strict")
        assert ran.code == 1 and "short (" in ran.err
    edit(tmp_path / "de.po", "#, fuzzy\n", "")
    assert run("de.po", "-o", "de.po", "--strict").code == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.md", "-o", "a.md"], "an input too"),
        (["a.md", "-o", "b.docx"], "not converted"),
        (["a.srt", "-o", "b.vtt"], "not converted"),
        (["a.po", "--encoding", "nope"], "not a text encoding"),
        (["a.md", "--prefix", "x"], "--prefix is for plain text"),
        (["a.md", "--columns", "x"], "--columns is for tables"),
        (["a.md", "--format", "rtf"], "use one of"),
        (["gone.md"], "cannot read"),
        (["."], "is a folder"),
        ([".", "-o", ".."], "does not hold the input"),
    ],
)
def test_refusals(run, tmp_path, words, message):
    for name in ("a.md", "a.po", "a.srt"):
        (tmp_path / name).write_text("hello")
    ran = run(*words)
    assert ran.code == 2 and message in ran.err


def test_a_real_model_with_a_glossary(command, tmp_path):
    (tmp_path / "a.md").write_text("The **ferry** is late.\n")
    (tmp_path / "terms.csv").write_text("source,target\nferry,Fährschiff\n")
    # In int8 some processors choose the plural, which a glossary allows.
    flags = "--glossary", tmp_path / "terms.csv", "--precision", "float32"
    ran = command("translate", tmp_path / "a.md", *T5_PAIR, *flags)
    assert "**Fährschiff**" in ran.out
