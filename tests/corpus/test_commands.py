import csv
import gzip
import json

import pytest
from typer.testing import CliRunner

from unabridged import ConfigError, InputError
from unabridged.cli.app import build_app
from unabridged.corpus.checks import find_faults, usual_ratio
from unabridged.corpus.lengths import LengthTable
from unabridged.corpus.options import CheckOptions
from unabridged.quality import cleaning

ROWS = [
    ("Die Fähre hat Verspätung.", "The ferry is late.", None),
    ("Ja.", "Certainly.", None),
    ("  ", "The gate is open.", "empty"),
    ("Das Tor ist offen.", "...", "empty"),
    ("Die  Fa\u0308hre hat Verspätung. ", "The ferry is late.", "duplicate"),
    ("Die Fähre hat Verspätung.", "The ferry is delayed.", None),
    ("Bring the blue bag!", "bring the blue bag", "copy"),
    ("Wort " * 251, "word " * 251, "overlong"),
    ("Wir können drinnen warten, bis der Regen endlich aufhört.", "Wait.", "ratio"),
    ("eins\u2028zwei\tdrei", "one\rtwo\x0cthree", None),
]


def run(*arguments):
    return CliRunner().invoke(
        build_app("corpus"), ["corpus", *map(str, arguments)], catch_exceptions=False
    )


def write(folder, rows, end="\n"):
    paths = folder / "in.de", folder / "in.en"
    for side, path in enumerate(paths):
        path.write_bytes("".join(row[side] + end for row in rows).encode(errors="surrogateescape"))
    return paths


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_clean_says_what_it_dropped_and_why(tmp_path, end):
    kept, report = (tmp_path / "out.de", tmp_path / "out.en.gz"), tmp_path / "dropped.tsv"
    result = run("clean", *write(tmp_path, ROWS, end), "-o", *kept, "--report", report)
    assert "kept 4 of 10 pairs" in result.stdout
    texts = kept[0].read_bytes(), gzip.decompress(kept[1].read_bytes())
    for side, text in enumerate(texts):
        assert text.decode() == "".join(row[side] + "\n" for row in ROWS if row[2] is None)
    listed = [line.split("\t")[:2] for line in report.read_text("utf-8").splitlines()[1:]]
    assert listed == [[str(number), row[2]] for number, row in enumerate(ROWS, 1) if row[2]]
    assert run("check", *kept, "--strict").exit_code == 0


SHOP = "The shop opens at nine, and it sells 12 kinds of bread to the people of the village."
LADEN = "Der Laden öffnet um neun, und er verkauft den Leuten aus dem Dorf 12 Sorten Brot."
BOUTIQUE = "La boutique ouvre à neuf heures et vend 12 sortes de pain aux gens du village."
CHECKED = [
    (SHOP, LADEN, None),
    (SHOP.upper(), LADEN.upper(), None),
    (SHOP, LADEN.upper(), None),
    ("Press <Enter> if it is “big”.", "Drücke <Enter>, wenn es „groß“ ist.", None),
    (SHOP, LADEN.replace("12", "21"), "number_changed"),
    (SHOP, "Der Laden öffnet um neun, mit 12 Sorten.", "short"),
    (SHOP, BOUTIQUE, "wrong_language"),
    (BOUTIQUE, LADEN, "wrong_language"),
    (LADEN, SHOP, "wrong_language"),
    (SHOP, LADEN.encode().decode("cp1252"), "mojibake"),
    (f"<p>{SHOP}</p>", LADEN, "html"),
    ("Salt &amp; pepper", "Salz und Pfeffer", "html"),
    ("The gate is open.", "Das Tor steht offen.", "overlap"),
    ("It rains.", "Es regnet.", "overlap"),
    ("A NUL\0", "Ein NUL", "bad_bytes"),
    ("A bad byte", "Ein \udcff Byte", "bad_bytes"),
]


@pytest.mark.parametrize("threads", [1, 2])
def test_clean_drops_what_the_checks_find(tmp_path, monkeypatch, threads):
    monkeypatch.setattr(cleaning, "_WINDOW", 8)
    (dev := tmp_path / "dev.en").write_text("THE GATE  is open\n...\n")
    (test := tmp_path / "test.jsonl").write_text('{"en": "Rain", "de": "Es regnet!"}')
    kept, report = tmp_path / "out.tsv", tmp_path / "dropped.tsv"
    words = ["--from", "en", "--to", "de", "--dev", dev, dev, f"--test={test}", "--report", report]
    result = run("clean", *write(tmp_path, CHECKED), "-o", kept, *words, "--threads", threads)
    listed = [line.split("\t")[:2] for line in report.read_text("utf-8").splitlines()[1:]]
    assert listed == [[str(number), row[2]] for number, row in enumerate(CHECKED, 1) if row[2]]
    assert kept.read_text("utf-8") == "".join(f"{a}\t{b}\n" for a, b, why in CHECKED if not why)
    assert all(why in result.stdout for *_, why in CHECKED if why)
    assert "cp1252" not in result.output


def test_a_reason_that_is_kept_hides_no_other(tmp_path):
    files = write(tmp_path, [("<b>5</b> cats", "<b>5</b>只猫"), ("<b>5</b> cats", "<b>6</b>只猫")])
    result = run("check", *files, "--from", "en", "--to", "zh", "--keep", "html", "--json")
    assert json.loads(result.stdout)["first_lines"] == {"number_changed": [2]}
    assert json.loads(run("check", *files, "--keep", "html", "--json").stdout)["kept"] == 2
    with pytest.raises(ConfigError, match="cannot take htlm"):
        run("check", *files, "--keep", "htlm")


def test_the_outputs_may_come_first(tmp_path):
    kept = tmp_path / "out.de", tmp_path / "out.en"
    assert "kept 2 of 2" in run("clean", "-o", *kept, *write(tmp_path, ROWS[:2])).stdout
    assert kept[0].read_text("utf-8").endswith("Ja.\n")


def test_text_in_the_report_stays_text_in_a_spreadsheet(tmp_path):
    texts = ["=SUM(A1:A9)", " @cmd", "- one", '"Open quote', "plain"]
    report = tmp_path / "dropped.tsv"
    run("check", *write(tmp_path, [(text, text) for text in texts]), "--report", report)
    rows = list(csv.DictReader(report.read_text("utf-8").splitlines(), delimiter="\t"))
    wanted = ["'=SUM(A1:A9)", "'@cmd", "'- one", '"Open quote', "plain"]
    assert [row["source"] for row in rows] == [row["target"] for row in rows] == wanted


def test_check_fails_only_when_strict(tmp_path):
    files = write(tmp_path, ROWS)
    assert run("check", *files).exit_code == 0
    result = run("check", *files, "--strict", "--json")
    assert result.exit_code == 1
    assert json.loads(result.stdout)["first_lines"]["empty"] == [3, 4]


def test_the_usual_ratio_follows_the_scripts():
    english = "Tomorrow morning we are going to take the train down to the seaside together."
    pairs = [(f"我们明天早上一起坐火车去海边{n}", english) for n in range(3)] + [
        ("我们" * 40, english)
    ]
    found = find_faults([(*pair, None) for pair in pairs], CheckOptions(), usual_ratio(pairs))
    assert [fault for *_, fault in found] == [None, None, None, "ratio"]


def test_bad_files_are_refused_before_anything_is_written(tmp_path):
    files = write(tmp_path, ROWS)
    with pytest.raises(ConfigError, match="would be overwritten"):
        run("clean", *files, "-o", tmp_path / "out.de", files[1])
    with pytest.raises(ConfigError, match="percentage"):
        run("filter", *files, "-o", tmp_path / "out.de", tmp_path / "out.en", "--top", 0.75)
    files[1].write_text("one\n")
    with pytest.raises(InputError, match=r"in\.de has 10 lines but .*in\.en has 1"):
        run("clean", *files, "-o", tmp_path / "out.de", tmp_path / "out.en")
    assert sorted(tmp_path.iterdir()) == list(files)


def test_perplexity_and_the_top_lengths():
    table = LengthTable.count((9, length) for length in [4] * 5 + [5] * 3 + [7, 6])
    assert table.perplexity() == pytest.approx(3.2165, abs=1e-4)
    kept = {top: sorted(length for _, length in table.top(top).counts) for top in (50, 75, 90, 100)}
    assert kept == {50: [4], 75: [4, 5], 90: [4, 5, 6], 100: [4, 5, 6, 7]}
    assert table.top(50).perplexity() == 1


def test_lengths_and_filter_treat_each_source_length_apart(tmp_path):
    rows = [("a " * m, "b " * n) for m, n in [(1, 1), (1, 1), (1, 1), (1, 2), (2, 2)]]
    files, kept = write(tmp_path, rows), (tmp_path / "out.de", tmp_path / "out.en")
    found = json.loads(run("lengths", *files, "--json", "--plot", tmp_path / "q.svg").stdout)
    assert [cell["q"] for cell in found["q"]] == [0.75, 0.25, 1]
    assert "Perplexity 1.6" in (tmp_path / "q.svg").read_text("utf-8")
    assert json.loads(run("filter", *files, "-o", *kept, "--json").stdout)["perplexity"] == 1
    assert kept[1].read_text() == "b \n" * 3 + "b b \n"
