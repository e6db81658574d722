import csv
import gzip
import json

import pytest
from estimating import ENGLISH, GERMAN, SMALL, loaded_once, write  # noqa: F401
from running import T5_PAIR

pytestmark = pytest.mark.usefixtures("loaded_once")

PAIR = ["--from", "en", "--to", "de", *SMALL]
SHIFTED = [*GERMAN[1:], GERMAN[0]]


@pytest.fixture
def estimate(command, tmp_path):
    def run(sources, translations, *more):
        files = write(tmp_path / "in.en", sources), write(tmp_path / "out.de", translations)
        return command("estimate", *PAIR, "--source", files[0], "--target", files[1], *more)

    return run


def test_json_has_a_line_for_each_pair(estimate):
    ran = estimate([ENGLISH[0], "", ENGLISH[1]], [GERMAN[0], "", ""], "--json")
    good, blank, empty = ran.records
    assert ran.code == 0
    assert good.keys() >= {"quality", "fidelity", "omission", "hallucination", "omitted", "flags"}
    assert "mewr" not in good
    assert (good["flags"], blank["flags"]) == ([], [])
    assert empty["omitted"] == [[0, len(ENGLISH[1])]]


def test_the_table_begins_with_the_riskiest_line_and_strict_fails(estimate):
    ran = estimate(ENGLISH[:3], [GERMAN[0], GERMAN[9], GERMAN[2]], "--riskiest", 1, "--strict")
    _, row, blank, summary, _ = ran.out.splitlines()
    assert (ran.code, row.split()[0], blank) == (1, "2", "")
    assert "hallucination" in row
    assert summary.startswith("Lines: 3, of which 1 flagged")


def test_the_page_marks_words_and_keeps_markup_as_text(estimate, tmp_path):
    page = tmp_path / "page.html"
    estimate(["<script>alert(1)</script> Stop."], [""], "--html", page)
    text = page.read_text(encoding="utf-8")
    assert '<mark class="omitted">&lt;script&gt;alert(1)' in text
    assert "<script" not in text


def test_a_flagged_line_does_not_look_sound(estimate, tmp_path):
    source = "The museum opens at nine, but the garden stays closed until the end of the winter."
    page = tmp_path / "page.html"
    estimate(
        [source, "It costs 40 euros."],
        ["Das Museum öffnet um neun.", "Es kostet 30 Euro."],
        "--html",
        page,
    )
    text = page.read_text(encoding="utf-8")
    assert text.count('class="card bad"') == 2
    cut = text.partition('id="line-1"')[2].partition("</div>")[0]
    assert ">omission<" in cut
    assert float(cut.partition("Omission ")[2][:4]) >= 0.5


def test_a_model_adds_its_own_view(estimate):
    [record] = estimate(["It is open."], ["Es ist offen."], "--json", *T5_PAIR[:2]).records
    assert record["token_log_prob"] < 0 < record["entropy"]


def test_empty_files_are_no_error(estimate, tmp_path):
    ran = estimate([], [], "--html", tmp_path / "page.html")
    assert (ran.code, ran.out.splitlines()[0]) == (0, "There are no lines to estimate.")


@pytest.mark.parametrize(
    ("translations", "more", "message"),
    [
        (["a", "b"], [], "in.en has 1 lines but"),
        (["a" * 50_001], [], "out.de, line 1: over 50,000"),
        (["a"], ["--html", "out.de"], "it is an input too"),
        (["a"], ["--fitted", "out.de"], "fit-quality did not write it"),
        (["a"], ["--encoder", "./nowhere"], "no such folder"),
    ],
)
def test_bad_input_gets_one_message(estimate, tmp_path, monkeypatch, translations, more, message):
    monkeypatch.chdir(tmp_path)
    ran = estimate(["one"], translations, *more)
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert message in ran.err


def fit(command, folder, heading, good, bad):
    rows = [("Source", "MT", heading), *zip(ENGLISH, GERMAN, good, strict=True)]
    with (folder / "own.csv").open("w", encoding="utf-8-sig", newline="") as stream:
        csv.writer(stream, delimiter=";").writerows(
            [*rows, *zip(ENGLISH, SHIFTED, bad, strict=True)]
        )
    return command("fit-quality", folder / "own.csv", *PAIR, "-o", folder / "own.json", "--json")


@pytest.mark.parametrize(
    ("heading", "good", "bad", "key", "values"),
    [
        ("Rating", ["4,5"] * 20, ["1"] * 20, "rating", (4.5, 1)),
        ("MQM", ["0"] * 20, ["25"] * 20, "rating", (0, 25)),
        ("Post-edit", GERMAN, GERMAN, "hter", (0, 1)),
    ],
)
def test_a_fit_predicts_on_the_users_scale(
    command, estimate, tmp_path, heading, good, bad, key, values
):
    [report] = fit(command, tmp_path, heading, good, bad).records
    assert (report["rows"], report["predicts"]) == (40, key)
    assert report["pearson"] > 0.9
    sources, translations = ["The gate is open."] * 2, ["Das Tor ist offen.", "Er isst gern Käse."]
    better, worse = estimate(
        sources, translations, "--json", "--fitted", tmp_path / "own.json"
    ).records
    assert (better[key], worse[key]) == pytest.approx(values, abs=0.25 * abs(values[0] - values[1]))
    assert better["quality"] > worse["quality"]


def test_labels_that_never_differ_are_refused(command, tmp_path):
    ran = fit(command, tmp_path, "rating", ["3"] * 20, ["3"] * 20)
    assert (ran.code, (tmp_path / "own.json").exists()) == (2, False)
    assert "some better than others" in ran.err


def test_a_fit_in_a_newer_format_is_refused(estimate, tmp_path):
    newer = write(tmp_path / "own.json", [json.dumps({"format_version": 2})])
    assert "upgrade" in estimate(["a"], ["b"], "--fitted", newer).err


def test_evaluate_ranks_systems_without_a_reference(command, tmp_path):
    systems = write(tmp_path / "bad.de", SHIFTED[:6]), write(tmp_path / "good.de", GERMAN[:6])
    source = write(tmp_path / "in.en", ENGLISH[:6])
    [result] = command("evaluate", *systems, "--source", source, *PAIR, "--json").records
    assert result["ranked_by"] == "quality"
    assert [(one["name"], one["rank"]) for one in result["systems"]] == [("bad", 2), ("good", 1)]


def test_without_a_reference_evaluate_says_what_it_cannot_tell_apart(command, tmp_path):
    plainer = [line.replace(".", "!") for line in GERMAN[:6]]
    texts = {"good": GERMAN[:6], "alike": plainer, "bad": SHIFTED[:6]}
    systems = [write(tmp_path / f"{name}.de", lines) for name, lines in texts.items()]
    given = "evaluate", *systems, "--source", write(tmp_path / "in.en", ENGLISH[:6]), *PAIR
    said = command(*given).out
    assert "good is better than bad." in said and "cannot tell any other two apart" in said
    good, alike, bad = command(*given, "--json").records[0]["systems"]
    assert [one["rank"] for one in (good, alike, bad)] == [1, 1, 3]
    assert (bad["beaten_by"], alike["p_values"]["quality"]) == (["good", "alike"], 1)
    assert "cannot tell" not in command(*given, "--reference", systems[0]).out


def test_evaluate_scores_an_empty_system_and_draws_the_page(command, tmp_path):
    reference, page = tmp_path / "reference.de.gz", tmp_path / "page.html"
    reference.write_bytes(gzip.compress("\r\n".join(GERMAN).encode()))
    systems = write(tmp_path / "<b>same.de", GERMAN), write(tmp_path / "empty.de", [""] * 20)
    domains = write(tmp_path / "domains", ["<i>news", "law"] * 10)
    more = ["--to", "de", "--domains", domains, "--resamples", 50, "--json", "--html", page]
    same, empty = command("evaluate", *systems, "--reference", reference, *more).records[0][
        "systems"
    ]
    assert (same["bleu"], same["ter"], same["rouge_l"]) == pytest.approx((100, 0, 100))
    assert (empty["chrf"], empty["nist"], empty["length_ratio"], empty["empty_ratio"]) == (
        0,
        0,
        0,
        1,
    )
    assert same["by_domain"]["law"]["lines"] == 10
    text = page.read_text(encoding="utf-8")
    assert "&lt;b&gt;same" in text
    assert "<i>news" not in text


def test_evaluate_needs_something_to_compare_with(command, tmp_path):
    ran = command("evaluate", write(tmp_path / "a.de", GERMAN), "--to", "de")
    assert ran.code == 2
    assert "give --reference" in ran.err
