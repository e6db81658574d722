"""A catalogue in one language, whose values are replaced where they stand."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import regex

from unabridged.errors import InputError
from unabridged.formats.apps import notes
from unabridged.formats.catalogue.messages import Message, left_out_of, share_out, string_pieces
from unabridged.formats.catalogue.plurals import CATEGORIES, category_sources
from unabridged.formats.document import (
    Changes,
    Document,
    InputFile,
    Outline,
    Passage,
    Span,
    UnsupportedFormat,
    splice,
)
from unabridged.formats.inline import Piece
from unabridged.formats.segment import has_words
from unabridged.text.languages import Language
from unabridged.text.lines import decode, is_text

_UTF_16 = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
_LOCALE = r"(?P<code>[a-z]{2})(?:[-_+]r?[A-Z][A-Za-z]{1,3}){0,2}"
# As in values-pt-rBR/, values-b+sr+Latn/, pt-BR.lproj/, messages_pt_BR.properties and App.pt.resx.
_LOCALE_IN_PATH = regex.compile(
    rf"""(?x) (?: \b (?: values-(?:b\+)? {_LOCALE} (?:-[\w+-]+)? | {_LOCALE} \.lproj ) [/\\][^/\\]+
                | _ {_LOCALE} \.properties | \. {_LOCALE} \.resx ) $"""
)
_DIRECTIVE = regex.compile(r"%%|%\d+\$|(?<!\d)%[-#+0,(]*+\d*+(?:\.\d++)?[a-zA-Z@]")
_PAGE = regex.compile(
    r"(?is)(\s*+(?:<!DOCTYPE[^<>]*+>\s*+)?<html[^<>]*+>(?>.*?<body[^<>]*+>))(.*)(</body>.*)"
)
_QUALIFIED_NAME = regex.compile(r"(?a)[a-z]\w++(?:[./$]++\w++){2,}+")
_LINE_REST = regex.compile(r"[ \t]*+(?:#[^\r\n]*+)?(?:\r\n?|\n)")
_LIST_REST = regex.compile(r"\s*+,?\s*+")


class Value(NamedTuple):
    key: str
    span: Span
    """Where its code stands in the file."""
    text: str
    enclose: Callable[[str], str]
    """From a whole message to the code that takes that place."""
    note: str = ""
    syntax: str = ""
    pieces: Sequence[Piece] = ()
    quote: Callable[[str], str] = str
    """Where a format has markup of its own: the pieces, and how to write the text among them."""


class Form(NamedTuple):
    """A plural form: its value, its whole entry, and where that names its category."""

    value: Value
    span: Span
    label: Span


class _Entry(NamedTuple):
    span: Span
    message: Message
    source: str
    enclose: Callable[[str], str]
    quote: Callable[[str], str]
    copied: tuple[str, str, str] | None
    """A new plural form is written in any case: the code before its value, of it, and after it."""


class Catalogue:
    def __init__(self, file: InputFile, text: str, encoding: str) -> None:
        _refuse_other_language(file)
        self._file, self._text, self._encoding = file, text, encoding
        self._entries: list[_Entry] = []
        self._removed: list[Span] = []
        self._places: dict[str, dict[str, Span]] = {}
        self.kept: list[Passage] = []
        self.left_out: list[Passage] = []
        self.labels: list[tuple[int, int, str]] = []
        """Edits that name the new language, and so are made only when a word changes."""

    def place(self, key: str, span: Span, parent: str = "") -> None:
        """Note where a whole entry stands, whether or not it is translated."""
        if self._file.keys:
            self._places.setdefault(parent, {})[key] = span

    def add(self, value: Value) -> None:
        if message := self._message(value, None):
            self._enter(value.span, message, value, None)

    def add_plural(self, forms: Mapping[str, Form], comma: str = "") -> None:
        """Give a group of forms the target's categories. `comma` is what parts two of them."""
        texts = {label: form.value.text for label, form in forms.items()}
        file, other = self._file, forms.get("other")
        # An output that is read back has its forms, and any that it lacks must not be made up.
        if file.keys or not other or notes.forbids_translating(other.value.note):
            for form in forms.values():
                self.add(form.value)
            return
        wanted = category_sources(texts, file.source, file.target)
        for label in (one for one in CATEGORIES if one in wanted):
            own, count = wanted[label]
            before, _, after = forms[own].value.key.rpartition(own)
            value = forms[own].value._replace(key=before + label + after)
            message = self._message(value, count)
            if own == label:
                self._enter(value.span, message, value, None)
                continue
            head, code, tail = self._relabelled(forms[own], label)
            if label in forms:
                self._enter(forms[label].span, message, value, (head, code, tail))
            else:
                tail += comma + (self._line_start(other.span[0]) or " " * bool(comma))
                self._enter((other.span[0],) * 2, message, value, (head, code, tail))
        self._removed += [self._whole(forms[one].span) for one in forms if one not in wanted]

    def document(self, nests_by_indent: bool = False) -> Document:
        segments = [segment for one in self._entries for segment in one.message.segments]
        left_out = [*self.left_out, *left_out_of(segments)]
        outline = Outline(self._text, self._encoding, self._places, nests_by_indent)
        return Document(
            self._file.name,
            segments,
            self._write,
            kept=self.kept,
            left_out=left_out,
            outline=outline,
        )

    def _write(self, changes: Changes) -> bytes:
        edits = [(*span, "") for span in self._removed]
        shares = share_out((one.message for one in self._entries), changes)
        for entry, own in zip(self._entries, shares, strict=True):
            head, code, tail = entry.copied or ("", None, "")
            if (text := entry.message.serialise(own, entry.quote)) and text != entry.source:
                code = entry.enclose(text)
            if code is not None:
                edits.append((*entry.span, head + code + tail))
        if not edits:
            return self._file.data
        edits = sorted([*edits, *self.labels], key=lambda edit: edit[:2])
        return splice(self._text, edits).encode(self._encoding, "xmlcharrefreplace")

    def _message(self, value: Value, count: int | None) -> Message | None:
        """None if it is kept. Whatever a person wrote in an output is a translation."""
        file, key, text = self._file, value.key, value.text
        if not file.keys and notes.forbids_translating(value.note):
            self.kept.append(Passage(key, text, "its comment says not to translate it"))
        elif not (text.strip() and is_text(text) if file.keys else has_words(text, value.syntax)):
            self.kept.append(Passage(key, text, "an address or a placeholder"))
        elif not file.keys and _QUALIFIED_NAME.fullmatch(text) and text.count(".") > 1:
            self.kept.append(Passage(key, text, "a name in the program"))
        else:
            return message_of(file, key, text, value.note, value.syntax, count, value.pieces)
        return None

    def _enter(
        self, span: Span, message: Message | None, value: Value, copied: tuple[str, str, str] | None
    ) -> None:
        if message is None:
            message = message_of(self._file, value.key, "")
        source = "".join(one.code for one in value.pieces) or value.text
        self._entries.append(_Entry(span, message, source, value.enclose, value.quote, copied))

    def _relabelled(self, form: Form, label: str) -> tuple[str, str, str]:
        text, (start, end) = self._text, form.value.span
        head = text[form.span[0] : form.label[0]] + label + text[form.label[1] : start]
        return head, text[start:end], text[end : form.span[1]]

    def _line_start(self, at: int) -> str:
        """The line end and the indentation before this place. Empty if more is on its line."""
        before = self._text[max(0, at - 500) : at]
        found = regex.search(r"(?r)(?:\r\n?|\n)[ \t]*\Z", before)
        return found[0] if found else ""

    def _whole(self, span: Span) -> Span:
        """An entry with its line, or else with the comma after it."""
        lead, rest = self._line_start(span[0]), _LINE_REST.match(self._text, span[1])
        if lead and rest:
            return span[0] - len(lead.lstrip("\r\n")), rest.end()
        return span[0], _LIST_REST.match(self._text, span[1]).end()


def message_of(
    file: InputFile,
    key: str,
    text: str,
    note: str = "",
    syntax: str = "",
    count: int | None = None,
    pieces: Sequence[Piece] = (),
) -> Message:
    """With the width limit and the locked words that its note states."""
    if not is_text(text):
        raise InputError(f"{file.name}, {key}: it holds NUL or half of a surrogate pair; remove it")
    pieces = pieces or notes.with_locks(pieces_of(text, syntax), note)
    return Message(file, key, pieces, note, syntax, count, notes.width_limit(note))


def pieces_of(text: str, syntax: str) -> list[Piece]:
    """Designer tools make a label a whole HTML page, whose head holds styles."""
    if not (page := _PAGE.fullmatch(text)):
        return string_pieces(text, syntax)
    return [
        Piece("alone", "", page[1]),
        *string_pieces(page[2], syntax),
        Piece("alone", "", page[3]),
    ]


def printf_syntax(text: str, kind: str) -> str:
    """A string with no argument is not formatted, so its per cent signs must not be doubled."""
    return kind if _DIRECTIVE.search(text) else ""


def read_text(file: InputFile, declared: str | None = None) -> tuple[str, str]:
    """The text, and the encoding of its translation. Apple's and Windows' tools save UTF-16."""
    if marked := _UTF_16.get(file.data[:2]):
        return decode(file.data, file.name, marked), marked
    return file.text(declared), declared or "utf-8"


def _refuse_other_language(file: InputFile) -> None:
    """A project's folder holds its translations beside their source."""
    found = _LOCALE_IN_PATH.search(file.name) if file.in_folder else None
    language = found and Language.find(found["code"])
    if language and not language.is_like(file.source):
        raise UnsupportedFormat(
            f"{file.name}: this is {language.name} by its name; if it is not, name the file itself"
        )
