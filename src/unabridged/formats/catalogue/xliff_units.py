"""Where the two versions of XLIFF keep a unit's sources, targets, states and notes."""

import copy
from abc import ABC, abstractmethod
from typing import NamedTuple

from lxml import etree

from unabridged.formats.catalogue.messages import AUTHOR
from unabridged.formats.xml_fragments import Fragments, sibling_tag
from unabridged.text.xml import Element, local_name

_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_RESTRICTION = "{urn:oasis:names:tc:xliff:sizerestriction:2.0}sizeRestriction"
_FINE_UNITS = ("char", "glyph", "col", "byte", "point", "pixel")
_UNCHECKED = f"{AUTHOR}:needs-review"


class Place(NamedTuple):
    """A sentence of a unit."""

    key: str
    source: Element


class Unit(ABC):
    def __init__(self, element: Element) -> None:
        self.element = element
        self.key: str = element.get("id") or f"line {element.sourceline}"

    @abstractmethod
    def places(self) -> list[Place]: ...

    @abstractmethod
    def target(self, place: Place) -> Element | None: ...

    @abstractmethod
    def make_target(self, place: Place) -> Element: ...

    @abstractmethod
    def state(self, place: Place) -> str:
        """`new`, `unreviewed`, `reviewed` or `unstated`, if there is a target."""

    @abstractmethod
    def mark(self, place: Place, reviewed: bool, all_reviewed: bool) -> None: ...

    @abstractmethod
    def set_own_note(self, text: str | None) -> None: ...

    @abstractmethod
    def take_over(self, other: "Unit") -> None:
        """Copy the targets, states and notes of a unit with the same sources."""

    def max_length(self) -> int | None:
        """The most characters that a target can have. In pixels or bytes, it may take fewer."""
        unit = _inherited(self.element, "size-unit") or "pixel"
        width = _inherited(self.element, "maxwidth") if unit in _FINE_UNITS else None
        given = width, _inherited(self.element, "maxbytes"), self.element.get(_RESTRICTION)
        limits = (text.rpartition(",")[2] for text in given if text)
        return min((int(one) for one in limits if one.isdecimal() and len(one) < 10), default=None)

    def translation(self, place: Place) -> Element | None:
        """The target, unless it is empty or a copy that only waits to be translated."""
        target = self.target(place)
        if target is None or not (len(target) or (target.text or "").strip()):
            return None
        copied = "".join(target.itertext()) == "".join(place.source.itertext())
        return None if copied and self.state(place) in ("new", "unstated") else target

    def is_reviewed(self, place: Place) -> bool:
        done = self.translation(place) is not None
        return done and self.state(place) in ("reviewed", "unstated")

    def progress(self) -> tuple[int, int]:
        places = self.places()
        translated = sum(self.translation(place) is not None for place in places)
        return sum(map(self.is_reviewed, places)), translated

    def identity(self) -> tuple[str, ...]:
        file = next(self.element.iterancestors(self._tag("file")), self.element)
        sources = (Fragments(self.element).whole(place.source) for place in self.places())
        return (file.get("original") or file.get("id", ""), self.key, *sources)

    def note(self) -> str:
        notes = ["".join(note.itertext()).strip() for note in self._notes(own=False)]
        name = self.element.get("resname") or self.element.get("name")
        return "\n".join(filter(None, [name, *notes]))

    def own_note(self) -> str:
        return "".join(note.text or "" for note in self._notes(own=True))

    def _notes(self, own: bool) -> list[Element]:
        notes = self.element.findall(self._tag("note"))
        notes += self.element.findall(f"{self._tag('notes')}/{self._tag('note')}")
        return [n for n in notes if own == (AUTHOR in (n.get("from"), n.get("category")))]

    def _new_notes(self, other: "Unit") -> list[Element]:
        """The other's notes that are a reviewer's or ours, as this unit lacks them."""
        known = {note.text for note in self._notes(own=False)}
        notes = [*other._notes(own=False), *other._notes(own=True)]
        return [copy.deepcopy(note) for note in notes if note.text not in known]

    def _new_target(self, source: Element) -> Element:
        space = {_SPACE: source.get(_SPACE)} if source.get(_SPACE) else {}
        return etree.Element(self._tag("target"), space)

    def _tag(self, name: str) -> str:
        return sibling_tag(self.element, name)


class _Version1(Unit):
    def places(self) -> list[Place]:
        marks = self._marks(self.element.find(self._tag("seg-source")))
        if marks and (self._whole() is None or self._marks(self._whole())):
            return [Place(f"{self.key} #{mid}", mark) for mid, mark in marks.items()]
        return [Place(self.key, one) for one in self.element.findall(self._tag("source"))[:1]]

    def target(self, place: Place) -> Element | None:
        if local_name(place.source) == "source":
            return self.element.find(self._tag("target"))
        return self._marks(self._whole()).get(place.source.get("mid"))

    def make_target(self, place: Place) -> Element:
        if (found := self.target(place)) is not None:
            return found
        segmented = self.element.find(self._tag("seg-source"))
        if (whole := self.element.find(self._tag("target"))) is None:
            anchor = place.source if segmented is None else segmented
            _put_after(anchor, whole := self._new_target(anchor))
        if local_name(place.source) == "source":
            return whole
        if self._marks(whole):
            whole.append(mark := copy.deepcopy(place.source))
            return mark
        whole.text, whole[:] = segmented.text, [copy.deepcopy(child) for child in segmented]
        for mark in self._marks(whole).values():
            mark.text, mark[:] = None, []
        return self.target(place)

    def state(self, place: Place) -> str:
        state = self.element.find(self._tag("target")).get("state", "")
        if self.element.get("approved") == "yes":
            return "reviewed"
        if state in ("new", "needs-translation", "needs-l10n", "needs-adaptation"):
            return "new"
        if not state:
            return "unstated"
        return "unreviewed" if state.startswith("needs-") else "reviewed"

    def mark(self, place: Place, reviewed: bool, all_reviewed: bool) -> None:
        target = self.element.find(self._tag("target"))
        target.set("state", "translated" if all_reviewed else "needs-review-translation")
        target.attrib.pop("state-qualifier", None)
        if not all_reviewed:
            target.set("state-qualifier", "mt-suggestion")
            self.element.attrib.pop("approved", None)

    def set_own_note(self, text: str | None) -> None:
        for note in self._notes(own=True):
            _remove(note)
        if text:
            note = etree.Element(self._tag("note"), {"from": AUTHOR})
            note.text = text
            _put_after(self.element.find(self._tag("target")), note)

    def take_over(self, other: Unit) -> None:
        self.set_own_note(None)
        self.make_target(self.places()[0])
        target = self.element.find(self._tag("target"))
        for new in reversed(
            [copy.deepcopy(other.element.find(self._tag("target"))), *self._new_notes(other)]
        ):
            _put_after(target, new)
        _remove(target)
        if approved := other.element.get("approved"):
            self.element.set("approved", approved)

    def _whole(self) -> Element | None:
        target = self.element.find(self._tag("target"))
        return (
            target if target is not None and (len(target) or (target.text or "").strip()) else None
        )

    def _marks(self, parent: Element | None) -> dict[str, Element]:
        marks = [] if parent is None else parent.iter(self._tag("mrk"))
        return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}


class _Version2(Unit):
    def places(self) -> list[Place]:
        sources = self.element.findall(f"{self._tag('segment')}/{self._tag('source')}")
        return [
            Place(f"{self.key} #{number}" if len(sources) > 1 else self.key, source)
            for number, source in enumerate(sources, 1)
        ]

    def target(self, place: Place) -> Element | None:
        return place.source.getparent().find(self._tag("target"))

    def make_target(self, place: Place) -> Element:
        if (target := self.target(place)) is None:
            _put_after(place.source, target := self._new_target(place.source))
        return target

    def state(self, place: Place) -> str:
        segment = place.source.getparent()
        if segment.get("state") in ("initial", None):
            return "new" if segment.get("state") else "unstated"
        waiting = segment.get("subState") == _UNCHECKED and segment.get("state") == "translated"
        return "unreviewed" if waiting else "reviewed"

    def mark(self, place: Place, reviewed: bool, all_reviewed: bool) -> None:
        segment = place.source.getparent()
        segment.set("state", "reviewed" if reviewed else "translated")
        segment.attrib.pop("subState", None)
        if not reviewed:
            segment.set("subState", _UNCHECKED)

    def set_own_note(self, text: str | None) -> None:
        for note in self._notes(own=True):
            notes = note.getparent()
            _remove(note if len(notes) > 1 else notes)
        if text:
            note = etree.Element(self._tag("note"), {"category": AUTHOR})
            note.text = text
            self._add_note(note)

    def take_over(self, other: Unit) -> None:
        self.set_own_note(None)
        for place, twin in zip(self.places(), other.places(), strict=True):
            if other.translation(twin) is not None and not self.is_reviewed(place):
                _put_after(target := self.make_target(place), copy.deepcopy(other.target(twin)))
                _remove(target)
                new, old = (one.source.getparent().attrib for one in (place, twin))
                for name in ("state", "subState"):
                    new.pop(name, None)
                    new.update({name: old[name]} if name in old else {})
        for note in self._new_notes(other):
            self._add_note(note)

    def _add_note(self, note: Element) -> None:
        if (notes := self.element.find(self._tag("notes"))) is None:
            # The schema wants notes after any modules, and before the unit's own content.
            first = next(self.element.iterchildren(self._tag("*")))
            first.addprevious(notes := etree.Element(self._tag("notes")))
            notes.tail = _indent(notes)
        note.tail = None
        if len(notes):
            _put_after(notes[-1], note)
        else:
            notes.append(note)


def units_of(root: Element, wanted: bool = True) -> list[Unit]:
    """The units that are meant to be translated, or else the others."""
    second = root.get("version", "").startswith("2")
    elements = root.iter(sibling_tag(root, "unit" if second else "trans-unit"))
    kind = _Version2 if second else _Version1
    return [kind(one) for one in elements if wanted == (_inherited(one, "translate") != "no")]


def keeps_space(element: Element) -> bool:
    return _inherited(element, _SPACE) == "preserve"


def _inherited(element: Element, name: str) -> str | None:
    return next(filter(None, (one.get(name) for one in (element, *element.iterancestors()))), None)


def _indent(element: Element) -> str | None:
    before = element.getprevious()
    text = element.getparent().text if before is None else before.tail
    return text if text and text.isspace() else None


def _put_after(anchor: Element, new: Element) -> None:
    """Insert an element on a line of its own, if its neighbour has one."""
    tail, anchor.tail = anchor.tail, _indent(anchor)
    anchor.getparent().insert(anchor.getparent().index(anchor) + 1, new)
    new.tail = tail


def _remove(element: Element) -> None:
    if (before := element.getprevious()) is not None:
        before.tail = element.tail
    element.getparent().remove(element)
