import gzip
import sys
from pathlib import Path

import pytest
from editing import backups, edit, names, read, write

from unabridged import translate_file
from unabridged.formats import line_job
from unabridged.text import wrapping
from unabridged.translate import lines, shards

STREAMING = [
    ["--bare"],
    ["--resume"],
    ["--format", "text"],
    ["--docids", "ids"],
    ["--prefix", "A"],
    ["--learn-from", "blank", "--learn", "memory"],
]


@pytest.mark.parametrize("flags", [[], *STREAMING])
def test_corrections_outlast_any_change_of_flags(run, flags):
    def again(*flags):
        count = read("a.txt").count("\n")
        write("ids", "one\n" * count)
        write("blank", "\n" * count)
        ran = run("a.txt", "-o", "b.txt", *flags)
        assert ran.code == 0
        return ran

    write("a.txt", "A red boat.\nA blue baot.\nA late ferry.\n")
    again(*flags)
    write("b.txt", "A RED BOAT.\nEin blaues Boot.\nA LATE FERRY.\nEnde.\n")
    write("a.txt", "A new ship.\nA red boat.\nA blue boat.\nA late ferry.\n")
    for chosen in (flags, [], flags, flags, []):
        assert "line 3: source_changed" in again(*chosen).err
        assert read("b.txt") == "A NEW SHIP.\nA RED BOAT.\nEin blaues Boot.\nA LATE FERRY.\nEnde.\n"
    assert not backups()


def test_a_packed_file_over_the_limit_is_streamed_and_keeps_corrections(run, monkeypatch):
    monkeypatch.setattr(line_job, "MOST_READ_WHOLE", 10)
    write("a.txt.gz", gzip.compress(b"Red boat.\r\nBlue boat."))
    run("a.txt.gz", "-o", "b.txt.gz")
    assert gzip.decompress(Path("b.txt.gz").read_bytes()) == b"RED BOAT.\nBLUE BOAT.\n"
    write("b.txt.gz", gzip.compress(b"RED BOAT.\nBlaues Boot.\n"))
    write("a.txt.gz", gzip.compress(b"Blue boat.\nThe ferry.\nRed boat.\n"))
    run("a.txt.gz", "-o", "b.txt.gz")
    assert (
        gzip.decompress(Path("b.txt.gz").read_bytes()) == b"Blaues Boot.\nTHE FERRY.\nRED BOAT.\n"
    )


def test_the_command_and_translate_file_give_the_same_bytes(run, loud):
    write("a.txt", "\ufeff  Red boat.\r\n\r\n12\r\nBlue boat.")
    run("a.txt", "-o", "b.txt")
    wanted = translate_file(loud, "a.txt").files[0].data
    assert Path("b.txt").read_bytes() == run("a.txt").out.encode() == wanted
    assert wanted.decode() == read("a.txt").upper()


@pytest.mark.parametrize("words", [["a.txt", "--json"], ["a.txt", "--nbest", 2], ["a.en"]])
def test_other_output_under_the_name_of_a_corrected_file_backs_it_up(run, words):
    write("a.txt", "Red boat.\n")
    write("a.en", "Red boat.\n")
    run("a.txt", "-o", "b.txt")
    edit("b.txt", "RED", "Rotes")
    for _ in range(2):
        assert run(*words, "-o", "b.txt").code == 0
    assert backups() == ["b.txt.bak"] and read("b.txt.bak") == "Rotes BOAT.\n"
    run("a.txt", "-o", "b.txt")
    assert (read("b.txt"), backups()) == ("RED BOAT.\n", ["b.txt.bak"])


def test_an_output_without_a_record_is_backed_up_unless_it_is_of_other_lines(run):
    for name in ("a.txt", "a.en"):
        write(name, "Red boat.\n")
        write(f"out.{name}", "old\n")
        assert run(name, "-o", f"out.{name}").code == 0
    assert sorted(set(names()) - {"a.txt", "a.en", "out.a.txt", "out.a.en"}) == [
        ".out.a.txt.unabridged",
        "out.a.txt.bak",
    ]


def test_a_line_deleted_after_a_streamed_run_is_reported_as_deleted(run):
    write("a.txt", "Red boat.\nBlue boat.\n")
    run("a.txt", "-o", "b.txt", "--bare")
    edit("b.txt", "RED BOAT.\n", "")
    assert "1 translated, 1 moved or deleted by hand" in run("a.txt", "-o", "b.txt").err
    assert read("b.txt") == "BLUE BOAT.\n"


WRAPPED = "The town council has decided not to\nclose the old bridge over the river\nthis winter.\n"


@pytest.mark.parametrize("flags", [[], ["--json", "--strict"], ["--resume"]])
def test_no_window_ends_inside_a_wrapped_sentence(run, loud, monkeypatch, flags):
    monkeypatch.setattr(line_job, "MOST_READ_WHOLE", 10)
    monkeypatch.setattr(wrapping, "_AT_ONCE", 4)
    monkeypatch.setattr(lines, "WINDOW_LINES", 4)
    monkeypatch.setattr(shards, "PART_LINES", 4)
    write("a.txt", WRAPPED * 5)
    run("a.txt", "-o", "b.txt", *flags)
    assert loud.asked == [" ".join(WRAPPED.split())] * 5
    assert read("b.txt").count("\n") == 15


@pytest.mark.parametrize("limits", [(9, 9, 9), (9, 999, 9), (999, 9, 999), (999, 999, 9)])
def test_a_wrapped_sentence_keeps_its_correction_across_the_limit(run, loud, monkeypatch, limits):
    for turn, limit in enumerate(limits):
        monkeypatch.setattr(line_job, "MOST_READ_WHOLE", limit)
        write("a.txt", "A red boat.\n\n" * turn + WRAPPED)
        run("a.txt", "-o", "b.txt")
        if not turn:
            edit("b.txt", "BRIDGE", "Brücke")
            corrected = read("b.txt")
            loud.backend.change, loud.backend.name = str.swapcase, "another model"
        assert read("b.txt").split() == ("a RED BOAT. " * turn + corrected).split()
    assert not backups()


def test_a_corrected_line_is_not_put_into_a_sentence_that_was_rewritten(run, monkeypatch):
    monkeypatch.setattr(line_job, "MOST_READ_WHOLE", 10)
    write("a.txt", WRAPPED)
    run("a.txt", "-o", "b.txt")
    edit("b.txt", "BRIDGE", "Brücke")
    edit("a.txt", "The town council has decided not to", "Nobody here can say why they would")
    run("a.txt", "-o", "b.txt")
    assert read("b.txt").split() == read("a.txt").upper().split()
    assert "Brücke" in read("b.txt.bak")


def test_a_lone_cr_costs_no_correction_when_a_document_becomes_a_stream(run):
    write("a.txt", "One\rtwo.\nRed boat.\nBlue boat.\n")
    run("a.txt", "-o", "b.txt")
    edit("b.txt", "RED", "Rotes")
    run("a.txt", "-o", "b.txt")
    run("a.txt", "-o", "b.txt", "--bare")
    assert any("Rotes" in read(name) for name in ["b.txt", *backups()])


@pytest.mark.parametrize("name", ["corpus.en", "pairs.tsv"])
def test_translate_file_takes_lines_as_the_command_does(run, loud, name):
    write(name, "Red boat.\r\n\r\nBlue boat.")
    report = translate_file(loud, name, "out")
    assert read("out") == report.files[0].data.decode() == run(name).out
    assert [one.translation for one in report.segments] == ["RED BOAT.", "", "BLUE BOAT."]
    assert names() == sorted([name, "out"])


@pytest.mark.parametrize("limit", [9, 999])
def test_translate_file_reports_corrections_and_backups(run, loud, monkeypatch, limit):
    monkeypatch.setattr(line_job, "MOST_READ_WHOLE", limit)
    write("a.txt", "Red boat.\nBlue boat.\n")
    assert not translate_file(loud, "a.txt", "b.txt").backups
    write("b.txt", "Rotes Boot.\nBlaues Boot.\n")
    write("a.txt", "Red boat.\nThe ferry is late.\n")
    report = translate_file(loud, "a.txt", "b.txt")
    assert report.backups == [Path("b.txt.bak")]
    assert report.files[0].data == b"Rotes Boot.\nTHE FERRY IS LATE.\n"
    assert [one.status for one in report.segments] == ["reviewed", "new"]


def test_text_is_not_written_under_the_name_of_a_word_file(run):
    write("a.txt", "Red boat.\n")
    assert "formats are not converted" in run("a.txt", "-o", "b.docx").err
    assert names() == ["a.txt"]


def test_a_stream_ends_with_its_counts_unless_it_is_one_piped_line(run, monkeypatch):
    def piped(text):
        write("a.en", text)
        with Path("a.en").open() as stdin:
            monkeypatch.setattr(sys, "stdin", stdin)
            return run().err

    counts = "Words: 3 translated, 1 kept on purpose, 0 left out.\n"
    assert piped("Yes, we do.\nwww.example.org/a\n").endswith(counts)
    assert run("a.en", "-o", "a.de", "--resume").err.endswith(counts)
    assert "Words" not in piped("Yes, we do.\n")
