"""Reading the files to compare: prose into sentences, and catalogues into entries paired by key."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import regex

from unabridged.errors import InputError
from unabridged.formats.document import Document, InputFile, Lines
from unabridged.formats.opening import Format, format_of, read
from unabridged.formats.options import FileOptions
from unabridged.formats.segment import Segment
from unabridged.formats.unsupported import refuse_if_known
from unabridged.text.languages import Language
from unabridged.text.sentences import split_sentences
from unabridged.text.tmx import parse_tmx
from unabridged.text.words import tidy, words
from unabridged.translate.pieces import fit

Numbers = tuple[list[int], list[int]]
"""The source and the target sentences of a link. One side may be empty."""

# In characters. Prose is cut to the first, and what may not be cut is refused over the second.
_LONGEST_SENTENCE, _LONGEST_LINE = 1_000, 9_000
_LINE_KEY = regex.compile(r"lines? (\d+)")
_SOUGHT_CHARACTERS, _SOUGHT_LINES = 16, 50


class File(NamedTuple):
    """A file in memory. Its name says its format."""

    name: str
    data: bytes


class Sentence(NamedTuple):
    """A sentence of prose, or a whole entry of a catalogue."""

    text: str
    at: int | str
    """Its line, or else its key."""
    opens: bool = True
    """Whether it is the first of its paragraph."""
    entry: Segment | None = None


@dataclass(frozen=True)
class Text:
    name: str
    sentences: list[Sentence] = field(default_factory=list)
    content: str = ""
    """The file's own text, if it has any."""

    def line_of(self, sentence: Sentence) -> int | None:
        """For one that is known by its key, where its first words first stand."""
        if isinstance(sentence.at, int):
            return sentence.at
        place = self.content.find(sentence.text[: 2 * _SOUGHT_CHARACTERS])
        return self.content.count("\n", 0, place) + 1 if place >= 0 else None


@dataclass(frozen=True)
class TextPair:
    source: Text
    translation: Text
    links: list[Numbers] | None = None
    """None for prose, which is yet to be aligned."""
    unread: Sequence[tuple[str, str]] = ()
    """The visible text that no reader gave: its place, and why."""
    bilingual: bool = False


@dataclass(frozen=True)
class Reader:
    source: Language
    target: Language
    options: FileOptions
    encoding: str | None = None
    by_line: bool = False
    """Whether each line is one sentence."""
    in_folder: bool = False

    def pair(self, source: File, translation: File) -> TextPair:
        kinds = [kind.kind if (kind := self._format(one)) else "" for one in (source, translation)]
        if kinds[1] == "bilingual":
            return self._with_template(source, translation)
        if kinds == ["keyed", "keyed"]:
            return self._by_key(source, translation)
        ours, unread = self.prose(source, self.source)
        theirs, unread_there = self.prose(translation, self.target)
        # What `translate` leaves out is left out on both sides, and is named once.
        reasons = {reason for _, reason in unread}
        unread += [one for one in unread_there if one[1] not in reasons]
        return TextPair(ours, theirs, unread=unread)

    def bilingual(self, file: File) -> TextPair:
        """A file that holds its own translation."""
        if Path(file.name).suffix.lower() == ".tmx":
            units = enumerate(parse_tmx(file.data, file.name, self.source, self.target), 1)
            pairs = [
                [Sentence(_checked(text, file, f"unit {n}"), f"unit {n}") for text in unit]
                for n, unit in units
            ]
            return self._in_step(file, file, pairs)
        kind = self._format(file)
        if not kind or (kind.kind != "bilingual" and ":" not in "".join(self.options.columns)):
            raise InputError(
                f"{file.name} holds one language; name its translation too, or give a bilingual "
                "file (PO, XLIFF, TMX, or a table with --columns English:German)"
            )
        segments = (document := self._open(file, self.source, self.target)).segments
        pairs = [[_entry(file, one), _entry(file, one, one.translation or "")] for one in segments]
        return replace(self._in_step(file, file, pairs), unread=_unread(file, document))

    def _with_template(self, source: File, translation: File) -> TextPair:
        """A catalogue beside the one that it was made from, whose own texts may be mere names."""
        originals = self._open(source, self.source, self.source).segments
        wordings = {one.source: one for one in originals if one.translation}
        segments = self._open(translation, self.source, self.target).segments
        pairs: list[list[Sentence | None]] = []
        for one in segments:
            own = wordings.get(one.source, one)
            wording = own.translation if own is not one else None
            pairs.append(
                [_entry(source, own, wording), _entry(translation, one, one.translation or "")]
            )
        # A language with one plural form has only the last of an entry's sources.
        present = {one.source for one in segments}
        lost = (one for one in originals if one.source not in present and one.count != 1)
        pairs += [[_entry(source, one, one.translation), None] for one in lost]
        return self._in_step(source, translation, pairs)

    def _by_key(self, source: File, translation: File) -> TextPair:
        segments = (document := self._open(source, self.source, self.target)).segments
        found = self._open(translation, self.source, self.target, [one.key for one in segments])
        others = {one.key: _entry(translation, one) for one in found.segments}
        pairs = [[_entry(source, one), others.pop(one.key, None)] for one in segments]
        pairs += [[None, one] for one in others.values()]
        paired = self._in_step(source, translation, pairs)
        return replace(paired, bilingual=False, unread=_unread(source, document))

    def _in_step(
        self, source: File, translation: File, pairs: Sequence[Sequence[Sentence | None]]
    ) -> TextPair:
        texts = [Text(one.name, [], self._content(one)) for one in (source, translation)]
        links: list[Numbers] = [([], []) for _ in pairs]
        for link, pair in zip(links, pairs, strict=True):
            for numbers, text, sentence in zip(link, texts, pair, strict=True):
                if sentence:
                    numbers.append(len(text.sentences))
                    text.sentences.append(sentence)
        return TextPair(texts[0], texts[1], links, bilingual=True)

    def prose(self, file: File, language: Language) -> tuple[Text, list[tuple[str, str]]]:
        kind = self._format(file)
        if kind is None or (self.by_line and kind.lines and not kind.tabular):
            content = InputFile(*file, language, language, encoding=self.encoding).text()
            lines = content.removeprefix("\ufeff").removesuffix("\n").split("\n") if content else []
            blocks, unread = [(line, f"line {n}") for n, line in enumerate(lines, 1)], []
        else:
            document, content = self._open(file, language, language), self._content(file)
            blocks = [(one.plain(), one.key) for one in document.segments]
            unread = _unread(file, document)
        lines = Lines(content).texts if kind else []
        sentences = [one for block in blocks for one in self._split(file, *block, lines, language)]
        return Text(file.name, sentences, content), unread

    def _split(
        self, file: File, text: str, key: str, lines: Sequence[str], language: Language
    ) -> Iterator[Sentence]:
        at: int | str = int(found[1]) if (found := _LINE_KEY.match(key)) else key
        if self.by_line:
            yield Sentence(_checked(text, file, key), at)
            return
        pieces = (fit(one, _LONGEST_SENTENCE, len) for one in split_sentences(text, language))
        worded = (tidy(piece) for own in pieces for piece in own if words(piece))
        for place, sentence in enumerate(worded):
            if place and isinstance(at, int):
                at = _line_on(lines, at, sentence)
            yield Sentence(sentence, at, opens=not place)

    def _format(self, file: File) -> Format | None:
        """None for plain lines."""
        kind = format_of(file.name, self.options.format)
        if kind is None:
            refuse_if_known(file.name)
        return kind

    def _open(
        self, file: File, source: Language, target: Language, keys: Sequence[str] = ()
    ) -> Document:
        kind, options = self._format(file), self.options
        if kind and kind.tabular and not options.columns:
            options = options.replace(columns=("*",))
        given = InputFile(*file, source, target, options, self.encoding)
        return read(replace(given, keys=keys, in_folder=self.in_folder and not keys))

    def _content(self, file: File) -> str:
        """Only for finding lines, so a file in another encoding will do."""
        kind = format_of(file.name, self.options.format)
        return "" if kind and kind.binary else file.data.decode(errors="replace")


def _unread(file: File, document: Document) -> list[tuple[str, str]]:
    return [(f"{file.name}, {one.key}", one.reason) for one in document.left_out]


def _entry(file: File, segment: Segment, text: str | None = None) -> Sentence:
    """Its `entry` has this very text as its source."""
    entry = segment if text is None else segment.replace(source=text)
    return Sentence(_checked(entry.plain(), file, segment.key), segment.key, entry=entry)


def _checked(text: str, file: File, key: str) -> str:
    if len(text) > _LONGEST_LINE:
        raise InputError(f"{file.name}, {key}: over {_LONGEST_LINE:,} characters; split it")
    return tidy(text)


def _line_on(lines: Sequence[str], first: int, sentence: str) -> int:
    """The line, in a paragraph that is wrapped, on which a later sentence starts."""
    for length in (_SOUGHT_CHARACTERS, len(sentence.split()[0])):
        for number, line in enumerate(lines[first - 1 : first + _SOUGHT_LINES], first):
            if not line.strip():
                break
            start = sentence[:length]
            if line.rstrip().endswith(start) or (length == _SOUGHT_CHARACTERS and start in line):
                return number
    return first
