"""Reading an output back, to learn what a person made of each segment's translation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import regex

from unabridged.formats import markup
from unabridged.formats.inline import adopt_tags
from unabridged.formats.markup import Mark
from unabridged.formats.merge.files import MISSING
from unabridged.formats.merge.pairing import follow_sources, link_all
from unabridged.formats.merge.record import Written, digest
from unabridged.formats.segment import Segment


@dataclass(frozen=True, slots=True)
class Earlier:
    """A translation from an earlier run, as it now stands."""

    key: str
    source_digest: str
    """Empty if there is nothing to carry over."""
    text: str
    hints: tuple[str, ...] = ()
    by_hand: bool = False
    flags: tuple[str, ...] = ()
    segment: Segment | None = None
    """Its source. A record of version 1 has only the digest."""
    found: Segment | None = None
    """A person's text as it was read from the output, with tags of its own."""
    layout: Literal["same", "changed", "joined", "deleted"] = "same"
    """A translation that was joined, split, moved or given markup is not made anew."""

    @staticmethod
    def of(written: Written, segment: Segment | None = None) -> "Earlier":
        by_hand = written.reviewed and bool(written.source)
        return Earlier(
            written.key,
            written.source,
            written.text,
            written.hints,
            by_hand,
            written.flags,
            segment,
        )

    def fitted(self, segment: Segment, own_tags: bool) -> tuple[Segment, str]:
        """The segment and the text to write. With `own_tags`, markup that a person added too."""
        same_tags = self.segment is None or _marks(self.segment.source) == _marks(segment.source)
        hints = self.hints if same_tags and len(self.hints) >= len(segment.tags) else None
        if self.found is None:
            return segment, _with_marks_of(segment, self.text if same_tags else _bare(self.text))
        text, tags = adopt_tags(segment, text_of(self.found), self.found.tags, hints)
        text = _with_edges(text, segment, hints or [tag.hint for tag in segment.tags], self.found)
        if own_tags:
            return segment.replace(tags=tags), text
        return segment, _with_marks_of(segment, text)


class _View(NamedTuple):
    """What stands in a file where one translation was written."""

    segments: Sequence[Segment] = ()
    shared: bool = False
    """They hold its neighbour too."""

    @property
    def words(self) -> list[str]:
        return [word for one in self.segments for word in _spaced(one).split()]

    @property
    def layout(self) -> object:
        return self.shared, [
            (text_of(one), [tag.hint for tag in one.tags]) for one in self.segments
        ]


def recorded(written: Sequence[Written], segments: Sequence[Segment]) -> list[Earlier]:
    """What the record has for each segment of the old source, as today's reader cuts it."""
    digests = [digest(one.source) for one in segments]
    origins = follow_sources([one.source for one in written], digests, (), ())
    return [
        Earlier.of(written[origins[place]], one)
        if place in origins and one.translation is None
        else Earlier(one.key, "", text_of(one), tuple(tag.hint for tag in one.tags), segment=one)
        for place, one in enumerate(segments)
    ]


def corrected(
    earlier: Sequence[Earlier],
    found: Sequence[Segment],
    unedited: Sequence[Segment] | None,
    keyed: bool,
) -> list[Earlier]:
    """Each translation as the output's segments, `found`, have it.

    `unedited` is what reading the output would give had nobody touched it. Comparing with that
    keeps whatever writing and reading change from passing for a correction.
    """
    views = _views(earlier, found, keyed)
    before = _views(earlier, unedited, keyed) if unedited is not None else [None] * len(views)
    return [_corrected(*three, keyed) for three in zip(earlier, views, before, strict=True)]


def as_corrected(old: Earlier, found: Segment, flags: tuple[str, ...] = ()) -> Earlier:
    is_open = old.segment and old.segment.translation is None
    source = digest(old.segment.source) if old.segment and is_open else old.source_digest
    return replace(old, source_digest=source, by_hand=bool(source), flags=flags, found=found)


def text_of(found: Segment) -> str:
    return found.translation or found.source


def wording(text: str) -> str:
    """A text without what writing it to a file and reading it back may change."""
    return "".join(_bare(text).split()).replace("’", "'").lstrip("'")


def _corrected(old: Earlier, view: _View, before: _View | None, keyed: bool) -> Earlier:
    now = wording("".join(view.words))
    if before is None:
        reworded = now != wording(old.text)
    elif len(view.segments) == len(before.segments) and view.shared == before.shared:
        reworded = view.words != before.words
    else:
        reworded = now != wording("".join(before.words))
    if view.segments and not view.shared and (reworded or old.by_hand):
        return as_corrected(old, _joined(view.segments), () if reworded else old.flags)
    if before is None or view.layout == before.layout:
        return old
    if keyed and not view.segments:
        return replace(old, source_digest="", text=MISSING, by_hand=False)
    if not view.segments:
        return replace(old, layout="deleted")
    return replace(old, layout="joined" if view.shared else "changed")


def _views(earlier: Sequence[Earlier], found: Sequence[Segment], keyed: bool) -> list[_View]:
    if keyed:
        by_key = {one.key: _View([one]) for one in found}
        return [by_key.get(old.key, _View()) for old in earlier]
    links = link_all([wording(old.text) for old in earlier], [wording(text_of(s)) for s in found])
    return [
        _View(found[link.new.start : link.new.stop], len(link.old) > 1)
        for link in links
        for _ in link.old
    ]


def _joined(segments: Sequence[Segment]) -> Segment:
    """The parts of a paragraph that was split, as one."""
    if len(segments) == 1:
        return segments[0]
    texts, tags = [], segments[0].tags[:0]
    for one in segments:
        texts.append(_renumbered(text_of(one), len(tags)))
        tags += one.tags
    around = segments[0].around[0], segments[-1].around[1]
    return Segment(key=segments[0].key, source=" ".join(texts), tags=tags, around=around)


def _renumbered(text: str, shift: int) -> str:
    return str(markup.TAG.sub(lambda at: f"<{at[1]}{int(at[2]) + shift}{at[3]}>", text))


def _with_edges(text: str, segment: Segment, hints: Sequence[str], found: Segment) -> str:
    """Markup at the ends of a translation is read back as no part of it, so it is put back."""
    present = set(markup.marks(text))
    for mark in reversed(markup.marks(segment.source)):
        if mark not in present:
            before, after = (hints[mark.number - 1] in side for side in found.around)
            if mark.kind == "open" and before:
                text = f"{mark}{text}{Mark(mark.number, 'close')}"
            elif mark.kind == "alone" and (before or after):
                text = f"{text}{mark}" if after else f"{mark}{text}"
    return text


def _with_marks_of(segment: Segment, text: str) -> str:
    count = len(segment.tags)
    return str(markup.TAG.sub(lambda at: at[0] * (int(at[2]) <= count), text))


def _spaced(found: Segment) -> str:
    """Without tags. An editor may store a space as one, or as itself."""

    def gap(at: regex.Match) -> str:
        return " " * markup.reading(markup.mark_of(at), found.tags).isspace()

    return str(markup.TAG.sub(gap, text_of(found)))


def _marks(text: str) -> set[Mark]:
    return set(markup.marks(text))


def _bare(text: str) -> str:
    return str(markup.TAG.sub("", text)) if "<" in text else text
