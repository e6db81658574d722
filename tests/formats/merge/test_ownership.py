import errno
import os
import stat
from pathlib import Path

import pytest
from editing import backups, edit, names, read, write

from unabridged import InputError, translate_file
from unabridged.translate import shards


def test_a_document_by_people_is_left_alone(run):
    write("en/a.md", "red boat\n")
    write("en/b.md", "blue boat\n")
    write("de/a.md", "rotes Boot\n")
    write("de/b.md", "blue boat\n")
    ran = run("en", "-o", "de")
    assert ran.code == 0 and "not known to be ours" in ran.err and "a.md" in ran.err
    assert run("en/a.md", "-o", "de/a.md").code == 2
    assert (read("de/a.md"), read("de/b.md")) == ("rotes Boot\n", "BLUE BOAT\n")
    run("en/a.md", "-o", "de/a.md", "--redo", "all")
    assert (read("de/a.md"), read("de/a.md.bak")) == ("RED BOAT\n", "rotes Boot\n")


def test_a_copy_replaces_only_our_own_copy(run):
    for name in ("a.html", "page.md", "logo.png", "style.css"):
        write(f"en/{name}", "red boat")
    write("de/own.png", "by hand")
    run("en", "-o", "de")
    write("de/logo.png", "by hand")
    for name in ("logo.png", "style.css", "own.png"):
        write(f"en/{name}", "new")
    ran = run("en", "-o", "de", "--format", "html")
    found = [read(f"de/{name}") for name in ("logo.png", "own.png", "page.md", "style.css")]
    assert found == ["by hand", "by hand", "RED BOAT", "new"]
    assert "logo.png" in next(line for line in ran.err.splitlines() if line.startswith("Skipped"))


def test_a_file_that_was_copied_can_be_translated_later(run):
    write("en/a.md", "red boat")
    write("en/b.csv", "name\nold boat\n")
    run("en", "-o", "de")
    edit("en/b.csv", "old", "new")
    run("en", "-o", "de", "--columns", "name")
    assert read("de/b.csv") == "name\nNEW BOAT\n"


def test_a_folder_names_all_that_it_passes_over(run, monkeypatch):
    for name in ("a.md", ".secret.md", "manual.tex", "closed/b.md"):
        write(f"en/{name}", "red boat")
    write("elsewhere/c.md", "red boat")
    Path("en/linked").symlink_to("../elsewhere")
    Path("en/broken.md").symlink_to("nowhere")
    listing = Path.iterdir

    def refusing(path):
        if path.name == "closed":  # no mode would stop root
            raise PermissionError(errno.EACCES, "Permission denied")
        return listing(path)

    monkeypatch.setattr(Path, "iterdir", refusing)
    ran = run("en", "-o", "de")
    assert (ran.code, read("de/a.md")) == (2, "RED BOAT")
    for name, reason in [
        (".secret.md", "hidden"),
        ("manual.tex", "LaTeX"),
        ("closed", "Permission denied"),
        ("linked", "link to a folder"),
        ("broken.md", "broken link"),
    ]:
        assert any(name in line and reason in line for line in ran.err.splitlines())


@pytest.mark.parametrize("flags", [[], ["--format", "text"]])
def test_an_edit_that_is_saved_during_a_run_is_kept(run, loud, flags):
    write("a.txt", "Red boat.\n")
    run("a.txt", "-o", "b.txt", *flags)
    write("a.txt", "Red boat.\nBlue boat.\n")
    loud.backend.change = lambda text: write("b.txt", "Rotes Boot.\n") or text.upper()
    run("a.txt", "-o", "b.txt", *flags)
    assert read("b.txt") == "Rotes Boot.\nBLUE BOAT.\n"


@pytest.mark.parametrize("failing", range(3))
def test_a_full_disk_makes_no_machine_text_reviewed(run, loud, monkeypatch, failing):
    write("a.md", "red boat\n")
    run("a.md", "-o", "b.md")
    write("a.md", "the ferry is late\n")
    replace, calls = os.replace, iter(range(9))

    def full(*paths):
        if next(calls) >= failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(*paths)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", full)
        assert run("a.md", "-o", "b.md").code == 1
    (record,) = run("a.md", "-o", "b.md", "--json").records
    assert record["translation"] == "THE FERRY IS LATE" and record["status"] != "reviewed"
    assert names() == [".b.md.unabridged", "a.md", "b.md"]


def test_the_mode_carries_over_and_a_read_only_output_is_refused(run):
    write("a.md", "red boat\n")
    run("a.md", "-o", "b.md")
    write("b.md", "geheim\n")
    Path("b.md").chmod(0o600)
    run("a.md", "-o", "b.md", "--redo", "all")
    for name in ("b.md", "b.md.bak", ".b.md.unabridged"):
        assert stat.S_IMODE(Path(name).stat().st_mode) == 0o600
    Path("b.md").chmod(0o444)
    write("a.md", "blue boat\n")
    assert (run("a.md", "-o", "b.md").code, read("b.md")) == (2, "RED BOAT\n")


def test_a_damaged_output_or_record_is_refused_by_name(run):
    write("a.json", '{"a": "one"}')
    run("a.json", "-o", "b.json")
    write("b.json", '{"a": "eins",}')
    ran = run("a.json", "-o", "b.json")
    assert ran.code == 2 and "b.json, line 1" in ran.err
    write(".b.json.unabridged", Path(".b.json.unabridged").read_bytes()[:50])
    ran = run("a.json", "-o", "b.json")
    assert ran.code == 2 and ".b.json.unabridged is damaged" in ran.err
    assert read("b.json") == '{"a": "eins",}'


def test_a_parts_folder_that_is_not_ours_is_refused(run):
    write("book.parts/one.en", "red boat\n")
    ran = run("book.parts/one.en", "-o", "book", "--resume")
    assert ran.code == 2 and "not ours" in ran.err
    assert names("book.parts") == ["one.en"]


@pytest.mark.parametrize("other_settings", ["same", "other"])
def test_two_runs_on_one_output_leave_each_others_parts(loud, tmp_path, other_settings):
    def job(settings):
        def translate(lines, _):
            return loud.translate(lines)

        return shards.translate_in_parts(["red"], tmp_path / "out", settings, translate, print)

    with job("same") as slow:
        with job(other_settings) as quick:
            list(quick)
        assert [one.text for part in slow for one in part] == ["RED"]
    assert list(tmp_path.iterdir()) == []


def test_a_part_that_was_cut_short_is_done_again(run, loud, monkeypatch):
    monkeypatch.setattr(shards, "PART_LINES", 1)
    write("a.en", "red boat\nblue boat\n")
    shout = loud.backend.change
    loud.backend.change = lambda text: shout(text) if "red" in text else Path("gone").read_text()
    assert run("a.en", "-o", "b.de", "--resume").code == 1
    (part,) = Path("b.de.parts").iterdir()
    write(part, part.read_bytes()[:9])
    loud.backend.change = shout
    assert run("a.en", "-o", "b.de", "--resume").code == 0
    assert read("b.de") == "RED BOAT\nBLUE BOAT\n"


def test_translate_file_prints_nothing_and_returns_the_commands_records(run, loud, capsys):
    write("en/a.md", "red boat\n")
    write("en/b.tex", "text")
    write("de/a.md", "by hand")
    report = translate_file(loud, "en", "de", redo="all")
    assert capsys.readouterr() == ("", "")
    wanted = run("en", "-o", "by command", "--json").records
    assert [{key: getattr(one, key) for key in wanted[0]} for one in report.segments] == wanted
    assert [report.files[0].backup.name] == backups()
    assert [(one.file.name, one.status) for one in report.untranslated] == [("b.tex", "copied")]
    assert translate_file(loud, "en/a.md").files[0].data == b"RED BOAT\n"
    with pytest.raises(InputError, match="LaTeX"):
        translate_file(loud, "en/b.tex")
