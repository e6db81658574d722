import pytest
from hypothesis import given
from hypothesis import strategies as st

from unabridged.metrics.comparison import Comparison, System
from unabridged.metrics.error_kinds import KINDS, count_errors
from unabridged.metrics.options import MetricOptions
from unabridged.text.languages import Language

REFERENCE = "The dogs chase a ball."


def rates(line, *references, language="en", post_edit=None):
    system = System("one", [line], post_edit and [post_edit])
    options = MetricOptions(metrics="errors", resamples=0)
    comparison = Comparison([system], [[one] for one in references], Language(language), options)
    comparison.measure()
    return [comparison.scores[kind].values[0] for kind in KINDS if kind in comparison.scores]


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("the dogs, chase a BALL", [0, 0, 0]),
        ("The cats chase a ball.", [20, 0, 0]),
        ("The dogs chase.", [40, 0, 0]),
        ("The big dogs chase a ball.", [20, 0, 0]),
        ("The dog chased a ball.", [0, 40, 0]),
        ("The dogs a ball chase.", [0, 0, 20]),
        ("The cats a ball chasing.", [20, 20, 20]),
        ("", [100, 0, 0]),
    ],
)
def test_each_kind(line, wanted):
    assert rates(line, REFERENCE) == wanted


def test_stems_follow_the_language():
    assert rates("die kleinen Häuser", "die kleine Haus", language="de")[:2] == [
        0,
        pytest.approx(200 / 3),
    ]
    assert rates("红的书", "书红的们", language="zh") == [25, 25]


def test_the_closest_reference_counts_and_a_post_edit_before_any():
    assert rates("A dog runs.", REFERENCE, "A dog runs.") == [0, 0, 0]
    assert rates("A dog run home.", "A dog run home.", post_edit="A dog runs home.") == [0, 25, 0]


@given(
    st.lists(st.sampled_from("abcAB"), max_size=8), st.lists(st.sampled_from("abcAB"), max_size=8)
)
def test_only_equal_lines_have_no_errors_and_order_changes_only_order(ours, theirs):
    errors = count_errors(ours, theirs, str.lower)
    assert min(errors) >= 0
    assert (not any(count_errors(ours, theirs))) == (ours == theirs)
    assert count_errors(sorted(ours), theirs, str.lower)[:2] == errors[:2]


def test_the_command_shows_them_everywhere(command, tmp_path):
    for name, line in {"ref": REFERENCE, "a": "The dog chase a ball.", "b": "A ball."}.items():
        (tmp_path / name).write_text(line + "\n")
    words = [
        "evaluate",
        tmp_path / "a",
        tmp_path / "b",
        "--reference",
        tmp_path / "ref",
        "--to",
        "en",
    ]
    first, second = command(*words, "--json").records[0]["systems"]
    assert (first["morphological_errors"], second["lexical_errors"]) == (20, 60)
    assert "order_errors" in second["p_values"]
    assert "Morphological" in command(*words, "--html", tmp_path / "page.html").out
    assert "Kinds of error" in (tmp_path / "page.html").read_text()
    assert "Morphological" not in command(*words, "--metrics", "bleu").out
