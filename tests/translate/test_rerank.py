import json

import pytest
from backends import scripted
from estimating import ENGLISH, GERMAN, SMALL, estimator, loaded_once, write  # noqa: F401
from running import T5_PAIR

from unabridged.translate.options import CANDIDATES

FIRST_TRY = {ENGLISH[0]: GERMAN[0], ENGLISH[1]: GERMAN[7]}
OFFERED = [GERMAN[5], GERMAN[1]]


def translated(**options):
    """The two lines' translations, and the lines for which candidates were asked."""
    asked = []

    def answer(source):
        if translator.backend.queries[-1].options.nbest < CANDIDATES:
            return FIRST_TRY[source]
        asked.append(source)
        return OFFERED

    translator = scripted(answer)
    translator.estimator = estimator()
    return translator.translate(ENGLISH[:2], **options), list(dict.fromkeys(asked))


def test_an_estimate_alone_changes_no_text_and_adds_its_flags():
    lines, asked = translated(estimate=True)
    assert ([line.text for line in lines], asked) == ([*FIRST_TRY.values()], [])
    assert not lines[0].flags and lines[0].estimate.quality > lines[1].estimate.quality
    assert "hallucination" in lines[1].flags


def test_only_a_poor_line_is_tried_again_and_the_best_candidate_wins():
    lines, asked = translated(retry_below=40)
    assert asked == [ENGLISH[1]]
    assert [(line.text, line.flags) for line in lines] == [(GERMAN[0], ()), (GERMAN[1], ())]


def test_reranking_keeps_a_first_try_that_is_best_and_orders_the_rest():
    lines, asked = translated(nbest=2, rerank=True)
    assert [line for line in asked if line in ENGLISH] == ENGLISH[:2]
    assert [line.text for line in lines] == GERMAN[:2]
    assert [len(line.alternatives) for line in lines] == [1, 1]


@pytest.mark.usefixtures("loaded_once")
@pytest.mark.parametrize("more", [[], ["--resume"]])
def test_translate_attaches_the_estimate(command, tmp_path, more):
    source, out = write(tmp_path / "in.en", ["The gate is open.", ""]), tmp_path / "out.json"
    ran = command("translate", source, *T5_PAIR, *SMALL, "--rerank", "--json", "-o", out, *more)
    line, blank = map(json.loads, out.read_text(encoding="utf-8").splitlines())
    [expected] = estimator().estimate(["The gate is open."], [line["translation"]])
    assert (ran.code, blank["translation"]) == (0, "")
    assert line["quality"] == pytest.approx(expected.quality, abs=0.01)


@pytest.mark.usefixtures("loaded_once")
def test_clean_drops_misaligned_pairs(command, tmp_path):
    targets = [GERMAN[0], GERMAN[8], "", GERMAN[3].upper()]
    files = write(tmp_path / "in.en", ENGLISH[:4]), write(tmp_path / "in.de", targets)
    kept = tmp_path / "out.en", tmp_path / "out.de"
    ran = command(
        "corpus", "clean", *files, "-o", *kept, "--misaligned", "--keep", "short", *SMALL, "--json"
    )
    assert ran.records[0]["first_lines"] == {"misaligned": [2], "empty": [3]}
    assert kept[1].read_text(encoding="utf-8").splitlines() == [targets[0], targets[3]]
