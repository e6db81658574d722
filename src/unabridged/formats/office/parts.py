"""The text of an archive's parts. Each is streamed to read it, and parsed whole to write it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from unabridged.formats import markup
from unabridged.formats.document import Change, Changes, Passage
from unabridged.formats.inline import Piece, compose, text_pieces
from unabridged.formats.office.archive import Archive
from unabridged.formats.segment import Segment, count_words
from unabridged.text.xml import Element, Tree, walk_xml


class Unit(NamedTuple):
    segment: Segment
    write: Callable[[Change], None]
    """Puts a translation into the element that the segment came from."""


class LeftOut(Passage):
    """A passage that cannot be translated. A plain `Passage` is kept on purpose."""


Found = Iterator[Unit | Passage]


class PartReader(NamedTuple):
    part: str
    names: Sequence[str]
    """The local names of the elements that `find` is given, each after those inside it."""
    find: Callable[[Iterable[Element]], Found]
    """It must find the same units whether or not those before have been written."""


class Parts:
    def __init__(self, archive: Archive, readers: Iterable[PartReader]) -> None:
        self.segments: list[Segment] = []
        self.kept: list[Passage] = []
        self.left_out: list[Passage] = []
        self._archive = archive
        self._counts: list[tuple[PartReader, int]] = []
        for reader in readers:
            before = len(self.segments)
            for one in reader.find(archive.stream(reader.part, reader.names)):
                if isinstance(one, Unit):
                    self.segments.append(one.segment)
                elif count_words(one.text):
                    (self.left_out if isinstance(one, LeftOut) else self.kept).append(Passage(*one))
            self._counts.append((reader, len(self.segments) - before))

    def write(self, changes: Changes) -> dict[str, Tree]:
        """The parts that changed."""
        trees: dict[str, Tree] = {}
        rest = iter(changes)
        for reader, count in self._counts:
            own = [
                one if one and one.text != one.segment.source else None
                for one in islice(rest, count)
            ]
            if any(own):
                if reader.part not in trees:
                    trees[reader.part] = self._archive.tree(reader.part)
                found = reader.find(walk_xml(trees[reader.part], reader.names))
                units = (one for one in found if isinstance(one, Unit))
                for unit, change in zip(units, own, strict=True):
                    if change:
                        unit.write(change)
        return trees


def value_unit(
    key: str,
    element: Element,
    attribute: str | None = None,
    max_length: int | None = None,
    pieces_of: Callable[[str], list[Piece]] = text_pieces,
    quote: Callable[[str], str] = str,
) -> Iterator[Unit]:
    """An attribute or an element's text, if it has words. Office opens none past `max_length`."""
    pieces = pieces_of((element.get(attribute) if attribute else element.text) or "")
    if not (sentence := compose(pieces)):
        return

    def write(change: Change) -> None:
        code = markup.serialise(change.text, change.segment.tags, quote)
        text = (sentence.before + code + sentence.after)[:max_length]
        if attribute:
            element.set(attribute, text)
        else:
            element.text = text

    yield Unit(sentence.segment(key, running=False).replace(max_length=max_length), write)
