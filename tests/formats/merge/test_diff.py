from hypothesis import given
from hypothesis import strategies as st

from unabridged.formats.merge import diff
from unabridged.formats.merge.files import TextMerge
from unabridged.formats.merge.pairing import link_edits

ITEMS = st.lists(st.integers(0, 9), max_size=40)
TEXTS = st.text("ab<>/ \n", max_size=30).map(str.encode)


@given(ITEMS, ITEMS)
def test_hunks_turn_one_sequence_into_the_other(old, new):
    patched = list(old)
    for hunk in reversed(found := diff.hunks(old, new)):
        patched[hunk.old.start : hunk.old.stop] = new[hunk.new.start : hunk.new.stop]
    assert patched == new
    assert all(old[i] == new[j] for i, j in diff.unchanged(found, len(old)))


@given(ITEMS, ITEMS, ITEMS, st.booleans())
def test_chunks_cover_all_three_in_order(base, ours, theirs, by_item):
    found = list(diff.chunks(base, ours, theirs, by_item=by_item))
    for side, items in enumerate((base, ours, theirs)):
        assert [n for chunk in found for n in chunk[side]] == list(range(len(items)))


@given(TEXTS, TEXTS)
def test_a_change_on_one_side_is_taken_whole(base, changed):
    merge = TextMerge()
    for ours, theirs in [(base, changed), (changed, base), (changed, changed)]:
        assert merge.file(base, ours, theirs) == changed
    assert not merge.lost


def test_edits_among_equal_items_stay_in_place_across_windows():
    new = [n if n % 7 == 3 else "same" for n in range(3000)]
    found = diff.hunks(["same"] * 3000, new)
    assert found == [(range(n, n + 1), range(n, n + 1)) for n in range(3, 3000, 7)]


def test_edits_in_a_row_are_told_apart():
    old = [
        "Öffnen Sie das Tor am Morgen.",
        "Füttern Sie die Hühner.",
        "請在晚上關門。",
        "帶上鑰匙。",
    ]
    new = ["Öffne das Tor.", "Am Morgen.", "Völlig neuer Absatz!", "Füttere die Hühner."]
    new += ["請在夜裡關門，帶上鑰匙。"]
    shapes = [(len(link.old), len(link.new)) for link in link_edits(old, new)]
    assert shapes == [(1, 2), (0, 1), (1, 1), (2, 1)]
