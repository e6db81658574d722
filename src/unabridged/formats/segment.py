"""A unit of a file that is translated and reviewed as one."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex
from pydantic import BaseModel, ConfigDict, Field

from unabridged.formats import markup
from unabridged.formats.markup import Tag
from unabridged.formats.placeholders import bare, placeholder_problem, without_count
from unabridged.text.spans import find_spans

_LETTER = regex.compile(r"\p{L}")
# Where words are not parted by spaces, each letter counts as one.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"(?=\p{{L}})(?:[{_UNSPACED}]|[^\s{_UNSPACED}]++)")
# XML cannot hold these, and no other format is the better for them.
_CONTROL = regex.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Segment(BaseModel):
    """Plain data: `Segment(**segment.model_dump())` can be translated and checked as well."""

    model_config = ConfigDict(frozen=True)

    key: str
    """Where it stands in its file, such as `line 12` or `menu.open`."""
    source: str
    tags: tuple[Tag, ...] = ()
    """Tag n is `tags[n - 1]`."""
    note: str = ""
    translation: str | None = None
    """What the file has already."""
    reviewed: bool = False
    flags: tuple[str, ...] = ()
    running: bool = False
    """In running text, the neighbours are context."""
    syntax: str | None = None
    """In a program's message, the kind of its placeholders: `c`, `icu`, or empty if unknown."""
    count: int | None = None
    """In a plural form, a number that takes this form."""
    only_count: bool = False
    """No other number takes this form, so a translation may spell it out."""
    max_length: int | None = None
    """The most characters that the file allows its translation."""
    around: tuple[tuple[str, ...], tuple[str, ...]] = Field(((), ()), exclude=True)
    """The hints of the markup before and after it, which is no part of it."""

    def model_post_init(self, _: object) -> None:
        # A set and a table of names for each instance would be most of a large file's memory.
        (values := _SHARED_NAMES.copy()).update(self.__dict__)
        object.__setattr__(self, "__dict__", values)
        object.__setattr__(self, "__pydantic_fields_set__", _FIELDS)

    def replace(self, **changes: object) -> "Segment":
        copy = self.model_copy(update=changes)
        copy.model_post_init(None)
        return copy

    def fits(self, text: str) -> bool:
        return self.max_length is None or len(self.plain(text)) <= self.max_length

    def plain(self, text: str | None = None) -> str:
        """The source, or a translation of it, without tags."""
        return "".join(
            part if isinstance(part, str) else markup.reading(part, self.tags)
            for part in markup.parts(self.source if text is None else text)
        )

    def problem(self, text: str) -> str | None:
        """Why `text` cannot be written as the translation, or None if it can."""
        if text in (self.source, self.translation):
            return None
        if odd := set(_CONTROL.findall(text)) - set(self.source):
            return f"it holds the control character U+{ord(min(odd)):04X}; remove it"
        if not self.plain(text).strip():
            return "the translation is empty"
        # A translation that came with the file may have tags that the source lacks.
        faults = [
            markup.tag_problem(model, text) for model in (self.source, self.translation or "")
        ]
        if faults[0] and (faults[1] or not self.translation):
            return faults[0]
        source, text = self.plain(), self.plain(text)
        problem = placeholder_problem(source, text, self.syntax)
        if problem and self.only_count:
            source = without_count(source, self.syntax)
            return placeholder_problem(source, text, self.syntax) and problem
        return problem

    def locate(
        self, spans: Iterable[Sequence[int]], text: str | None = None
    ) -> list[tuple[int, int]]:
        """Character spans of `plain(text)`, as spans of the tagged text."""
        text = self.source if text is None else text
        places: list[tuple[int, int]] = []
        at = 0
        for part in markup.parts(text):
            if isinstance(part, str):
                for character in part:
                    at = text.index(character, at) + 1
                    places.append((at - 1, at))
            else:
                start, at = at, at + len(str(part))
                places += [(start, at)] * len(markup.reading(part, self.tags))
        inside = ((start, min(end, len(places))) for start, end in spans)
        return [(places[start][0], places[end - 1][1]) for start, end in inside if start < end]


def _key_sharing_dictionary(names: Iterable[str]) -> dict[str, object]:
    """CPython keeps the names of a plain object's attributes once, also for copies of `vars`."""
    plain = type("Plain", (), {})()
    for name in names:
        setattr(plain, name, None)
    return dict.copy(vars(plain))


_FIELDS = set(Segment.model_fields)
_SHARED_NAMES = _key_sharing_dictionary(Segment.model_fields)


class Target(NamedTuple):
    """The text to write for a segment: a person's, or the machine's with its flags."""

    text: str
    reviewed: bool = False
    flags: Sequence[str] = ()


def count_words(text: str) -> int:
    return sum(1 for _ in _WORD.finditer(text))


def has_words(text: str, syntax: str | None = None) -> bool:
    """Whether plain text holds anything but numbers, signs, addresses and placeholders."""
    text = bare(text, syntax)
    edges = [0, *(edge for span in find_spans(text) for edge in span[:2]), len(text)]
    return any(_LETTER.search(text, *gap) for gap in zip(edges[::2], edges[1::2], strict=True))
