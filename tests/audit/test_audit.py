import pytest
from checkpoints import ENGLISH, GERMAN

from unabridged.audit.measure import audit
from unabridged.audit.options import AuditOptions
from unabridged.audit.page import write_report
from unabridged.audit.result import Audit, Output, Sentence
from unabridged.audit.verdict import verdict_on
from unabridged.errors import InputError
from unabridged.text.languages import Language


def made_up(lengths, eos=-50.0, copy=False):
    """An audit of ten-token references whose one search gave outputs of these lengths."""
    whole = Output("w " * 10, (5,) * 10, -9.0, copy=False)
    sentences = [
        Sentence(
            line=line,
            source="source",
            source_length=5 + 10 * (line % 2),
            reference="w " * 10,
            full_length=10,
            eos_log_prob=eos,
            min_log_prob=-60.0,
            reference_token_log_prob=-1.0 - line,
            default=whole,
            outputs=(Output("w " * length, (5,) * length, -8.0, copy),),
        )
        for line, length in enumerate(lengths)
    ]
    return Audit("m", Language("en"), Language("de"), "float32", (512,), sentences, 0)


def test_the_figures_of_a_worked_example():
    figures = made_up([0, 4, 5, 11]).as_dict()
    (search,) = figures["searches"]
    assert (search["empty_ratio"], search["short_ratio"], search["length_ratio"]) == (
        0.25,
        0.5,
        0.5,
    )
    assert figures["reference_token_log_prob"] == -2.5
    bands = {band["source_length"]: band["length_ratio"] for band in search["by_source_length"]}
    assert bands == {"1-10": 0.25, "11-20": 0.75}


@pytest.mark.parametrize(
    ("found", "level", "word"),
    [
        (made_up([10] * 9 + [0]), "bad", "empty"),
        (made_up([10] * 9 + [1]), "bad", "short"),
        (made_up([10] * 10, eos=-3.0), "bad", "empty"),
        (made_up([8] * 10), "warn", "shorter"),
        (made_up([10] * 10, copy=True), "warn", "copies"),
        (made_up([10] * 10), "good", "no preference"),
    ],
)
def test_verdicts(found, level, word):
    verdict = verdict_on(found)
    assert verdict.level == level
    assert word in verdict.headline


def test_a_real_audit_agrees_with_forced_scores_and_finds_the_fault(t5_small):
    options = AuditOptions(beam=(8, 1), exact=True, limit=6, budget=400)
    found = audit(t5_small, ["", *ENGLISH[3:]], ["", *GERMAN[3:]], options)
    figures = found.as_dict()
    assert (figures["sentences"], figures["skipped"]) == (5, 1)
    empties = t5_small.score(ENGLISH[3:8], [""] * 5)
    assert figures["eos_log_prob"] == pytest.approx(sum(e.log_prob for e in empties) / 5, abs=0.05)
    assert figures["min_log_prob"] < figures["eos_log_prob"]
    greedy, wide, exact = figures["searches"]
    assert greedy["empty_ratio"] == 0 < wide["empty_ratio"] <= exact["empty_ratio"]
    assert greedy["search_error_ratio"] >= wide["empty_ratio"]
    assert exact["search_error_ratio"] == 0
    assert not verdict_on(found).passed


def test_without_references_the_page_stands_alone_and_keeps_text_as_text(t5_small, tmp_path):
    found = audit(
        t5_small, ["<script>alert(1)</script> costs $x^$ here."], None, AuditOptions(beam=(2,))
    )
    assert found.as_dict()["searches"][0]["bleu"] is None
    write_report(found, t5_small.backend.scorer, tmp_path / "audit.html")
    page = (tmp_path / "audit.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;alert(1)" in page
    assert "<script" not in page
    assert 'src="http' not in page


def test_nothing_to_audit(t5_small):
    with pytest.raises(InputError, match="blank"):
        audit(t5_small, ["", " "])
