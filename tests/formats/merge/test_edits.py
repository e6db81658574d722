import json
import shutil
from pathlib import Path

import docx
import pytest
from backends import Scripted
from editing import backups, edit, read, write
from format_samples import SAMPLES

from unabridged import translate_file
from unabridged.formats.opening import output_name
from unabridged.translate.backends.base import Draft

STORED = Path(__file__).parents[2] / "stored" / "translated"
CUES = "1\n00:00:01,000 --> 00:00:02,000\nWe leave.\n\n2\n00:00:09,000 --> 00:00:10,000\nRun.\n"


@pytest.mark.parametrize("suffix", SAMPLES)
def test_every_format_keeps_a_correction_through_changes_of_source_and_model(
    suffix, loud, tmp_path
):
    sample, source = SAMPLES[suffix], tmp_path / f"a{suffix}"
    output = tmp_path / output_name(f"b{suffix}")

    def again():
        return translate_file(loud, source, output, columns=sample.columns)

    write(source, sample.data())
    again()
    edit(output, "RED BOAT", "rotes Boot")
    edit(source, "the ferry", "a ship")
    loud.backend = Scripted(loud.backend.change, name="other weights")
    again()
    assert "rotes Boot" in read(output) and "A SHIP" in read(output)
    edit(source, "red boat", "red boats")
    assert [one.flags for one in again().segments if "rotes" in one.translation] == [
        ["source_changed"]
    ]
    assert "rotes Boot" in read(output) and not backups(tmp_path)


@pytest.mark.parametrize(
    ("name", "source", "by_hand", "change", "wanted"),
    [
        (
            "split.md",
            "Place the pump. Never run it dry.\n\nClean it.\n",
            ("PUMP. NEVER", "PUMP.\n\nNie"),
            ("Clean it.", "Check it.\n\nClean it."),
            "PLACE THE PUMP.\n\nNie RUN IT DRY.\n\nCHECK IT.\n\nCLEAN IT.\n",
        ),
        (
            "joined.md",
            "Place the pump.\n\nFill the tank.\n",
            (".\n\nFILL", " und fülle"),
            ("tank.\n", "tank.\n\nStart it.\n"),
            "PLACE THE PUMP und fülle THE TANK.\n\nSTART IT.\n",
        ),
        (
            "added-and-deleted.md",
            "For Britain only.\n\nClean it.\n",
            ("FOR BRITAIN ONLY.\n\nCLEAN IT.\n", "CLEAN IT.\n\n<!-- geprüft -->\n"),
            ("For B", "# Pumps\n\nFor B"),
            "# PUMPS\n\nCLEAN IT.\n\n<!-- geprüft -->\n",
        ),
        (
            "line-ends.md",
            "Place it.\n\nClean it.\n",
            ("\n", "\r\n"),
            ("Clean", "Fill"),
            "PLACE IT.\r\n\r\nFILL IT.\r\n",
        ),
        (
            "one-line.html",
            '<body><p>Feed them.</p><img src="hen.png"></body>',
            ("hen.png", "henne.png"),
            ("</p>", "</p><p>Shut the door.</p>"),
            '<body><p>FEED THEM.</p><p>SHUT THE DOOR.</p><img src="henne.png"></body>',
        ),
        (
            "timing.srt",
            CUES,
            ("00:00:02,000", "00:00:03,500"),
            ("We leave", "We stay"),
            CUES.upper().replace("02,000", "03,500").replace("LEAVE", "STAY"),
        ),
        (
            "own-key.json",
            '{\n  "a": "one"\n}',
            ('"ONE"', '"eins",\n  "own": "Impressum"'),
            ('"one"', '"one",\n  "b": "two"'),
            '{\n  "a": "eins",\n  "own": "Impressum",\n  "b": "TWO"\n}',
        ),
        (
            "emptied.json",
            '{"a": "one", "b": "two", "c": "three"}',
            ('"ONE", "b": "TWO"', '""'),
            ("three", "four"),
            '{"a": "ONE", "b": "TWO", "c": "FOUR"}',
        ),
    ],
)
def test_edits_survive_in_place(run, name, source, by_hand, change, wanted):
    write(f"en/{name}", source)
    run("en", "-o", "de")
    edit(f"de/{name}", *by_hand)
    edit(f"en/{name}", *change)
    for flags in ([], ["--beam", 2]):
        assert run("en", "-o", "de", *flags).code == 0
        assert read(f"de/{name}") == wanted
    assert not backups()


def test_a_split_paragraph_in_word_survives(run):
    document = docx.Document()
    document.add_paragraph("Place the pump. Never run it dry.")
    document.save("a.docx")
    run("a.docx", "-o", "b.docx")
    edited = docx.Document("b.docx")
    edited.paragraphs[0].text = "PLACE THE PUMP."
    edited.add_paragraph("Nie RUN IT DRY.", "Quote")
    edited.save("b.docx")
    document.add_paragraph("Clean it.")
    document.save("a.docx")
    run("a.docx", "-o", "b.docx")
    assert [(one.text, one.style.name) for one in docx.Document("b.docx").paragraphs] == [
        ("PLACE THE PUMP.", "Normal"),
        ("Nie RUN IT DRY.", "Quote"),
        ("CLEAN IT.", "Normal"),
    ]
    assert not backups()


def test_a_rewrapped_correction_is_not_mixed_with_a_new_translation(run):
    write("a.md", "one two three\nfour five six\n")
    run("a.md", "-o", "b.md")
    write("b.md", "ONE TWO\nTHREE vier\nFIVE SIX\n")
    write("a.md", "something else\naltogether\n")
    ran = run("a.md", "-o", "b.md")
    assert read("b.md") == "SOMETHING ELSE ALTOGETHER\n"
    assert "vier" in read("b.md.bak") and "b.md.bak" in ran.err


def test_a_correction_stays_marked_until_it_is_edited_or_accepted(run):
    write("a.json", '{"a": "Close the dor.", "b": "Feed the hnes."}')
    run("a.json", "-o", "b.json")
    write("b.json", '{"a": "Tür zu.", "b": "Hühner füttern."}')
    write("a.json", '{"a": "Close the door.", "b": "Feed the hens."}')

    def marked(*flags):
        ran = run("a.json", "-o", "b.json", "--json", "--strict", *flags)
        keys = [one["key"] for one in ran.records if one["flags"] == ["source_changed"]]
        assert ran.code == bool(keys)
        return keys

    assert marked("--accept") == marked() == ["a", "b"]
    edit("b.json", "Tür zu", "Tür schließen")
    assert marked() == ["b"]
    assert marked("--accept") == marked() == []
    assert json.loads(read("b.json")) == {"a": "Tür schließen.", "b": "Hühner füttern."}


def test_a_correction_with_the_old_placeholders_is_not_kept(run):
    write("a.json", '{"a": "Welcome back to the harbour, {name}"}')
    run("a.json", "-o", "b.json")
    write("b.json", '{"a": "Hallo {name}"}')
    edit("a.json", "{name}", "{user}")
    run("a.json", "-o", "b.json")
    assert "{user}" in read("b.json") and "Hallo" in read("b.json.bak")


def test_no_backup_is_overwritten_and_each_is_named(run):
    for word, backup in [("erst", "b.md.bak"), ("dann", "b.md.2.bak")]:
        write("a.md", "red boat\n")
        run("a.md", "-o", "b.md")
        write("b.md", word)
        write("a.md", "the ferry is late\n")
        assert backup in run("a.md", "-o", "b.md").err
    assert (read("b.md.bak"), read("b.md.2.bak")) == ("erst", "dann")


@pytest.mark.parametrize("suffix", [".md", ".po"])
def test_new_weights_under_one_name_redo_the_machines_work(run, loud, monkeypatch, suffix):
    write(f"a{suffix}", SAMPLES[suffix].data())
    run(f"a{suffix}", "-o", f"b{suffix}")
    edit(f"b{suffix}", "RED BOAT", "rotes Boot")
    monkeypatch.setattr(Scripted, "fingerprint", "retrained")
    run(f"a{suffix}", "-o", f"b{suffix}")
    assert loud.asked == ["the ferry is late"]


def test_a_failed_segment_is_tried_again(run, loud):
    shout, loud.backend.change = loud.backend.change, lambda text: Draft(text, flags=("failed",))
    write("a.md", "red boat\n")
    run("a.md", "-o", "b.md")
    loud.backend.change = shout
    run("a.md", "-o", "b.md")
    assert read("b.md") == "RED BOAT\n"


@pytest.mark.parametrize("source_changes", [False, True])
def test_records_of_version_1_open_whole(run, loud, source_changes):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    edit("de/page.html", "A red boat", "Ein rotes Boot")
    edit("de/film.srt", "00:00:10,000", "00:00:11,000")
    for path in Path("en").iterdir() if source_changes else ():
        edit(path, "again", "as it always is on a Sunday")
    ran = run("en", "-o", "de", "--columns", "name", "--json")
    reviewed = [one["translation"] for one in ran.records if one["status"] == "reviewed"]
    assert sum(text.startswith("Kauf eine Karte") for text in reviewed) == 6
    assert all(text.startswith(("Kauf", "Ein rotes")) for text in reviewed)
    assert sum("ferry is" in text for text in loud.asked) == 6 * source_changes
    # Without the old source, edits outside its segments cannot be told from its changes.
    ending = ".bak" * source_changes
    assert "Ein rotes Boot" in read(f"de/page.html{ending}")
    assert "00:00:11,000" in read(f"de/film.srt{ending}")
    assert source_changes or not backups()


def test_a_catalogue_of_lines_by_people_keeps_its_order_and_its_own_keys(run):
    write("a.properties", "a=Open the gate.\nb=Save your work.\nc=Leave the garden.\n")
    write("b.properties", by_hand := "c=Garten verlassen\nown=Impressum\na=Tor auf\n")
    run("a.properties", "-o", "b.properties")
    assert (
        read("b.properties").replace("b=SAVE YOUR WORK.\n", "") == by_hand != read("b.properties")
    )
    assert not backups()
