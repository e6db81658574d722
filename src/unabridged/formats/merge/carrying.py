"""Carrying earlier translations over to the segments of the new source."""

from collections.abc import Sequence
from dataclasses import replace

from unabridged.formats.merge.corrections import Earlier
from unabridged.formats.merge.pairing import follow_sources, is_slight_change
from unabridged.formats.merge.record import digest
from unabridged.formats.placeholders import placeholder_problem
from unabridged.formats.segment import Segment

SOURCE_CHANGED = ("source_changed",)


def carry(
    earlier: Sequence[Earlier], segments: Sequence[Segment], kind: str
) -> tuple[dict[int, Earlier], list[Earlier]]:
    """The earlier translation for each place that has one, and the corrections that have none."""
    earlier = [old for old in earlier if old.source_digest]
    digests = [digest(one.source) if one.translation is None else "" for one in segments]
    follow = _by_key if kind == "keyed" else _by_place
    carried, used = {}, set()
    for place, origin in follow(earlier, segments, digests).items():
        old, segment = earlier[origin], segments[place]
        if old.source_digest != digests[place]:
            # A program would fail on a message that has the old source's placeholders.
            fitted, text = old.fitted(segment, False)
            if not digests[place] or placeholder_problem(
                segment.plain(), fitted.plain(text), segment.syntax
            ):
                continue
            old = replace(old, flags=SOURCE_CHANGED)
        elif kind == "bilingual" and old.by_hand and not _is_same_entry(old, segment):
            old = replace(old, flags=SOURCE_CHANGED)
        carried[place] = old
        used.add(origin)
    if kind == "document":
        # A text that is now there more often takes the last of its translations again.
        last = {old.source_digest: old for old in earlier if old.layout == "same"}
        for place, source in enumerate(digests):
            if source in last:
                carried.setdefault(place, last[source])
    return carried, [old for n, old in enumerate(earlier) if old.by_hand and n not in used]


def _by_place(
    earlier: Sequence[Earlier], segments: Sequence[Segment], digests: Sequence[str]
) -> dict[int, int]:
    mine = {n for n, old in enumerate(earlier) if _is_persons(old)}
    old_texts = [old.segment.source if old.segment else "" for old in earlier]
    texts = old_texts, [one.source for one in segments]
    return follow_sources([old.source_digest for old in earlier], digests, texts, mine)


def _by_key(
    earlier: Sequence[Earlier], segments: Sequence[Segment], digests: Sequence[str]
) -> dict[int, int]:
    """Under the same key; else under another, as in a list that shifted; else slightly changed."""
    by_key = {old.key: n for n, old in enumerate(earlier)}
    same_key = {place: by_key[one.key] for place, one in enumerate(segments) if one.key in by_key}
    origins = {p: n for p, n in same_key.items() if earlier[n].source_digest == digests[p]}
    used = set(origins.values())
    waiting: dict[str, list[int]] = {}
    for n in (n for n in reversed(range(len(earlier))) if n not in used):
        waiting.setdefault(earlier[n].source_digest, []).append(n)
    for place, source in enumerate(digests):
        if place not in origins and waiting.get(source):
            origins[place] = waiting[source].pop()
    used = set(origins.values())
    for place, n in same_key.items():
        old, is_free = earlier[n], place not in origins and n not in used
        if is_free and old.by_hand and _is_slight_change(old, segments[place]):
            origins[place] = n
    return origins


def _is_slight_change(old: Earlier, segment: Segment) -> bool:
    """Where the old wording is unknown, the key alone decides."""
    return old.segment is None or is_slight_change(old.segment.source, segment.source)


def _is_persons(old: Earlier) -> bool:
    return old.layout != "deleted" if old.by_hand else old.layout == "joined"


def _is_same_entry(old: Earlier, segment: Segment) -> bool:
    """Equal words under another context or id may mean something else."""
    return old.key == segment.key or bool(old.segment and old.segment.note == segment.note)
