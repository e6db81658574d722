import gzip
from pathlib import Path

import pytest
from editing import backups, edit, names, read, write

from unabridged import translate_file
from unabridged.formats import job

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
        lines = read("a.txt").count("\n")
        write("ids", "one\n" * lines)
        write("blank", "\n" * lines)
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
    monkeypatch.setattr(job, "MAX_FILE_BYTES", 10)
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
