"""gettext catalogues and templates. An entry that needs nothing keeps its lines as they are."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

import regex

from unabridged.errors import InputError
from unabridged.formats.catalogue import plurals
from unabridged.formats.catalogue.messages import (
    AUTHOR,
    Message,
    flags_in,
    left_out_of,
    share_out,
    state_of,
    string_pieces,
)
from unabridged.formats.catalogue.po_entries import Entry, kind_of, read_entries, string_lines
from unabridged.formats.document import Changes, Document, InputFile, Lines, splice
from unabridged.formats.segment import Segment
from unabridged.text.languages import Language

# A template says CHARSET, and UTF-8 holds ASCII.
_CHARSET = regex.compile(rb"(?i)Content-Type:[^\n]{0,40}?charset=(?!CHARSET|(?:us-)?ascii)([\w-]+)")
_OWN_COMMENT = f"# {AUTHOR}: "
_UNFILLED = regex.compile(r"|YEAR-MO-DA.*|FULL NAME.*|LANGUAGE <.*|ENCODING")


def read(file: InputFile) -> Document:
    catalogue = _Catalogue(file)
    if file.earlier:
        catalogue.merge(_Catalogue(file.earlier))
    segments = catalogue.segments()
    return Document(file.name, segments, catalogue.write, left_out=left_out_of(segments))


class _Catalogue:
    def __init__(self, file: InputFile) -> None:
        self._file = file
        declared = _CHARSET.search(file.data)
        self._text = file.text(declared and declared[1].decode())
        self._lines = Lines(self._text)
        self._found = list(read_entries(file.name, self._lines))
        self.entries = {entry.identity: entry for entry in self._found if entry.obsolete}
        for entry in (entry for entry in self._found if not entry.obsolete):
            if (
                not (twin := self.entries.setdefault(entry.identity, entry)).obsolete
                and twin is not entry
            ):
                raise InputError(
                    f"{file.name}, line {entry.first + 1}: the same msgid as on line "
                    f"{twin.first + 1}; join them with msguniq"
                )
            self.entries[entry.identity] = entry
        self.header = self.entries.pop((None, ""), Entry(0, 0, [], ['msgid ""'], strings=[""]))
        self._retired: list[Entry] = []
        self._forms: list[tuple[Entry, list[Message]]] = []
        language = Language.find(self._field("Language"))
        self._is_target = bool(language and language.suits(file.target))
        if language and not self._is_target and any(any(e.strings) for e in self.entries.values()):
            held, wanted = language.names_beside(file.target)
            raise InputError(
                f"{file.name} holds {held} translations, not {wanted}; "
                "translate its template, to a file of its own"
            )
        # A template's plural rule is an example, unless the template is for this language.
        self._has_rule = self._is_target or any(all(e.strings) for e in self.entries.values())

    def merge(self, earlier: "_Catalogue") -> None:
        """Take over an earlier output's translations, as `msgmerge` would."""
        for identity, old in earlier.entries.items():
            entry = self.entries.get(identity)
            if entry is None:
                self._retired += [old] if old.reviewed else []
            elif entry.obsolete or entry.reviewed or entry.plural != old.plural:
                continue
            elif old.reviewed or (any(old.strings) and not any(entry.strings)):
                comments = [line for line in old.comments if kind_of(line) == ""]
                comments += [line for line in entry.comments if kind_of(line) in tuple(".:,")]
                lines = [line.removeprefix("#~ ") for line in old.string_lines]
                new = replace(entry, comments=comments, strings=old.strings, string_lines=lines)
                self.entries[identity] = _marked(new, "fuzzy" in old.flags)
        if earlier.header.string_lines and not self._has_rule:
            dated = {name: self._field(name) for name in ["POT-Creation-Date"] if self._field(name)}
            self.header = replace(earlier.header, first=self.header.first, end=self.header.end)
            self.header = self._with_fields(dated)
            self._has_rule = self._is_target = earlier._has_rule

    def segments(self) -> list[Segment]:
        numbers = plurals.gettext_forms(self._rule()) or [[]]
        for entry in self.entries.values():
            if not entry.obsolete and entry.singular.strip():
                self._forms.append((entry, self._messages(entry, numbers)))
        return [one for _, forms in self._forms for form in forms for one in form.segments]

    def write(self, changes: Changes) -> bytes:
        shares = share_out((form for _, forms in self._forms for form in forms), changes)
        entries = dict(self.entries)
        for entry, forms in self._forms:
            entries[entry.identity] = _changed(entry, forms, [next(shares) for _ in forms])
        new = [
            entries[old.identity]
            for old in self._found
            if old.identity in entries and entries[old.identity].first == old.first
            if entries[old.identity].lines() != old.lines()
        ]
        if not new and not self._retired:
            return self._file.data
        lines, newline = self._lines, self._lines.newline
        header = self._finished_header()
        edits = [
            (lines.starts[one.first], lines.ends[one.end - 1], newline.join(one.lines()))
            for one in ([header, *new] if header.end else new)
        ]
        if not header.end:
            edits.append(
                (lines.starts[0], lines.starts[0], newline.join([*header.lines(), "", ""]))
            )
        # msgfmt refuses a byte-order mark.
        text = splice(self._text, sorted(edits)).removeprefix("\ufeff")
        for entry in self._retired:
            text = text.rstrip("\r\n") + newline.join(["", "", *_obsolete(entry), ""])
        return text.encode()

    def _messages(self, entry: Entry, numbers: Sequence[Sequence[int]]) -> list[Message]:
        kinds = [
            flag[:-7] for flag in entry.flags if flag.endswith("-format") and flag[:3] != "no-"
        ]
        syntax = kinds[0] if kinds else ""
        own = [line for line in entry.comments if line.startswith(_OWN_COMMENT)]
        notes = [f"Context: {entry.context}"] * bool(entry.context) + entry.marked(".")
        notes += [line for line in entry.marked("") if not line.startswith(AUTHOR)]
        notes += [" ".join(entry.marked(":"))[:200]]
        forms = []
        for index, taking in enumerate(numbers if entry.plural else [[]]):
            key, text, count, shown = f"line {entry.first + 1}", entry.singular, None, []
            if entry.plural:
                text, count = plurals.form_source(taking, text, entry.plural, syntax)
                key += f" [{index}]"
                shown = [plurals.form_note(taking)]
            note = "\n".join(filter(None, [*shown, *notes]))
            form = Message(self._file, key, string_pieces(text, syntax), note, syntax, count)
            if index < len(entry.strings):
                given = string_pieces(entry.strings[index], syntax)
                form.adopt(given, "fuzzy" not in entry.flags, flags_in("".join(own)))
            forms.append(form)
        return forms

    def _field(self, name: str) -> str:
        found = regex.search(rf"(?m)^{name}:(.*)$", self.header.strings[0])
        return str(found[1].strip()) if found else ""

    def _rule(self) -> str:
        given = self._field("Plural-Forms")
        usable = self._has_rule and plurals.gettext_forms(given)
        return given if usable else plurals.gettext_header(self._file.target)

    def _finished_header(self) -> Entry:
        target = self._file.target
        usual = {
            "Project-Id-Version": "unknown",
            "PO-Revision-Date": datetime.now(UTC).strftime("%Y-%m-%d %H:%M%z"),
            "Last-Translator": "Automatically generated",
            "Language-Team": "none",
            "MIME-Version": "1.0",
            "Content-Transfer-Encoding": "8bit",
        }
        fields = {
            name: one for name, one in usual.items() if _UNFILLED.fullmatch(self._field(name))
        }
        if not target.is_named_by(self._field("Language")):
            fields["Language"] = target.locale
        if "utf-8" not in self._field("Content-Type").lower():
            fields["Content-Type"] = "text/plain; charset=UTF-8"
        return _marked(self._with_fields(fields | {"Plural-Forms": self._rule()}), False)

    def _with_fields(self, fields: dict[str, str]) -> Entry:
        text = self.header.strings[0]
        for name, value in fields.items():
            if self._field(name) != value:
                old = regex.search(rf"(?m)^{name}:.*\n?", text)
                text = text + "\n" * (not old and text[-1:] not in "\n")
                start, end = old.span() if old else (len(text), len(text))
                text = f"{text[:start]}{name}: {value}\n{text[end:]}"
        if [text] == self.header.strings:
            return self.header
        return replace(self.header, strings=[text], string_lines=string_lines([text], False))


def _changed(entry: Entry, forms: Sequence[Message], changes: Sequence[Changes]) -> Entry:
    every = [change for own in changes for change in own]
    reviewed, comment = state_of([one for form in forms for one in form.segments], every)
    serialised = [form.serialise(own) for form, own in zip(forms, changes, strict=True)]
    if not any(every) or (not any(serialised) and reviewed == entry.reviewed):
        return entry
    if any(serialised):
        old = [*entry.strings, *[""] * len(forms)]
        strings = [new or own for new, own in zip(serialised, old, strict=False)]
        entry = replace(entry, string_lines=string_lines(strings, bool(entry.plural)))
    kept = [
        line
        for line in entry.comments
        if not line.startswith(_OWN_COMMENT) and kind_of(line) != "|"
    ]
    if not reviewed:
        kept.insert(sum(kind_of(line) == "" for line in kept), _OWN_COMMENT + comment)
    return _marked(replace(entry, comments=kept), not reviewed)


def _marked(entry: Entry, fuzzy: bool) -> Entry:
    if fuzzy == ("fuzzy" in entry.flags):
        return entry
    flags = ["fuzzy"] * fuzzy + [flag for flag in entry.flags if flag != "fuzzy"]
    comments = [line for line in entry.comments if kind_of(line) not in tuple(",|")]
    return replace(entry, comments=comments + [f"#, {', '.join(flags)}"] * bool(flags))


def _obsolete(entry: Entry) -> list[str]:
    if entry.obsolete:
        return entry.lines()
    comments = [line for line in entry.comments if kind_of(line) in ("", ",")]
    return comments + [f"#~ {line}" for line in (*entry.id_lines, *entry.string_lines)]
