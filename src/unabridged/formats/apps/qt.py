"""Qt Linguist's `.ts`. A message that needs nothing keeps its lines as they are."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from unabridged.formats.apps import notes
from unabridged.formats.apps.entries import message_of, pieces_of
from unabridged.formats.apps.xml_source import Element, escaped, open_xml
from unabridged.formats.catalogue import plurals
from unabridged.formats.catalogue.messages import AUTHOR, Message, flags_in, share_out, state_of
from unabridged.formats.document import (
    Changes,
    Document,
    InputFile,
    Passage,
    UnsupportedFormat,
    newline_of,
    splice,
)
from unabridged.text.languages import Language

# Qt has plural rules of its own. These are the languages in which gettext's differ from them.
_RULES = {
    "fa hu om tr": (1, "0"),
    "aa ab am as ba bn ca co es gu he hi it km kn kw la ln lo mg nso oc pa qu rn rw si tg to wo zu "
    "pt_PT": (2, "n != 1"),
    "br fil fr pt": (2, "n > 1"),
    "dv ga gv mi sa sm": (3, "n == 1 ? 0 : n == 2 ? 1 : 2"),
    "lv": (3, "n % 10 == 1 && n % 100 != 11 ? 0 : n ? 1 : 2"),
    "mk": (3, "n % 10 == 1 ? 0 : n % 10 == 2 ? 1 : 2"),
    "mt": (4, "n == 1 ? 0 : !n || n % 100 && n % 100 < 11 ? 1 : n % 100 && n % 100 < 20 ? 2 : 3"),
    "cy": (5, "n < 2 ? n : n < 6 ? 2 : n == 6 ? 3 : 4"),
}
_OWN_NOTE = regex.compile(rf"\n?{AUTHOR}: .*")
_BYTE = regex.compile(r"""<byte\s+value\s*=\s*["'](?:x([0-9a-fA-F]{1,4})|([0-9]{1,4}))["']""")
_CONTROL = regex.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_INDENT = regex.compile(r"(?:\r\n?|\n)[ \t]*+|")

_Edit = tuple[int, int, str]


class _Entry(NamedTuple):
    identity: tuple[str, str, str]
    """Its context or id, its source, and the comment that tells it from an equal one."""
    element: Element
    note: str
    is_plural: bool
    texts: list[str]
    finished: bool
    remark: str
    """The translator's comment."""


def read(file: InputFile) -> Document:
    root, encoding = _open(file)
    found = _entries(_open(file.earlier)[0]) if file.earlier else ()
    earlier = {(one.identity, one.is_plural): one for one in found if any(one.texts)}
    numbers, seen = _numbers(file.target), Counter[str]()
    entries: list[tuple[_Entry, _Entry, list[Message]]] = []
    kept = []
    for entry in _entries(root):
        context, source, _ = entry.identity
        seen[context] += 1
        key = f"{context} #{seen[context]}"
        old = earlier.get((entry.identity, entry.is_plural))
        given = old if old and _progress(old) > _progress(entry) else entry
        if notes.forbids_translating(entry.note):
            kept.append(Passage(key, source, "its comment says not to translate it"))
        else:
            entries.append((entry, given, _forms(file, key, entry.note, given, numbers)))

    def write(changes: Changes) -> bytes:
        shares = share_out((form for _, _, forms in entries for form in forms), changes)
        newline, edits = newline_of(root.source), []
        for entry, given, forms in entries:
            edits += _edits(entry, given, forms, [next(shares) for _ in forms], newline)
        if not edits:
            return file.data
        edits = sorted([*edits, *_label(root, file.target)], key=lambda edit: edit[:2])
        return splice(root.source, edits).encode(encoding, "xmlcharrefreplace")

    segments = [one for _, _, forms in entries for form in forms for one in form.segments]
    return Document(file.name, segments, write, kept=kept)


def _open(file: InputFile) -> tuple[Element, str]:
    root, encoding = open_xml(file, "TS", "TypeScript, or another .ts file than Qt Linguist's")
    own = root.attributes()
    source, target = (Language.find(own.get(name, "")) for name in ("sourcelanguage", "language"))
    if source and not source.is_like(file.source):
        held, wanted = source.names_beside(file.source)
        raise UnsupportedFormat(f"{file.name}: its source is {held}, not {wanted}; correct that")
    if target and not target.suits(file.target) and any(any(e.texts) for e in _entries(root)):
        held, wanted = target.names_beside(file.target)
        raise UnsupportedFormat(
            f"{file.name}: it holds {held} translations, not {wanted}; make a new file with lupdate"
        )
    return root, encoding


def _entries(root: Element) -> Iterator[_Entry]:
    """Less those that have left the program."""
    for context in (one for one in root.children() if one.name == "context"):
        name = next((one.text() for one in context.children() if one.name == "name"), "")
        for element in (one for one in context.children() if one.name == "message"):
            own, parts = element.attributes(), {one.name: one for one in element.children()}
            source, comment, extra, remark = (
                _text(parts[one]) if one in parts else ""
                for one in ("source", "comment", "extracomment", "translatorcomment")
            )
            translation = parts.get("translation")
            state = translation.attributes().get("type", "") if translation else "unfinished"
            if not source.strip() or state in ("vanished", "obsolete"):
                continue
            is_plural = own.get("numerus") == "yes"
            forms = (
                translation.children() if translation and is_plural else filter(None, [translation])
            )
            identity = own.get("id", name), source, comment
            note = "\n".join(filter(None, [comment, extra]))
            yield _Entry(
                identity, element, note, is_plural, [*map(_text, forms)], not state, remark
            )


def _text(element: Element) -> str:
    """Of several variants, the first is the longest."""
    shown = next((one for one in element.children() if one.name == "lengthvariant"), element)
    text = ""
    for part in shown.content():
        if isinstance(part, str):
            text += part
        elif byte := _BYTE.match(part[0]):
            text += chr(int(byte[1], 16) if byte[1] else int(byte[2]))
    return text


def _progress(entry: _Entry) -> int:
    return any(entry.texts) * (1 + entry.finished)


def _numbers(language: Language) -> list[list[int]]:
    """Some numbers that take each of its forms."""
    rules = {code: rule for codes, rule in _RULES.items() for code in codes.split()}
    rule = rules.get(language.locale) or rules.get(language.code)
    header = "nplurals={}; plural={};".format(*rule) if rule else plurals.gettext_header(language)
    return plurals.gettext_forms(header) or [[]]


def _forms(
    file: InputFile, key: str, note: str, entry: _Entry, numbers: list[list[int]]
) -> list[Message]:
    forms, source = [], entry.identity[1]
    for place, taking in enumerate(numbers if entry.is_plural else [[]]):
        count = plurals.form_source(taking, source, source, "qt")[1]
        own = f"{key} [{place}]" if entry.is_plural else key
        notes = "\n".join(filter(None, [plurals.form_note(taking) * entry.is_plural, note]))
        forms.append(form := message_of(file, own, source, notes, "qt", count))
        if place < len(entry.texts):
            form.adopt(pieces_of(entry.texts[place], "qt"), entry.finished, flags_in(entry.remark))
    return forms


def _edits(
    entry: _Entry, given: _Entry, forms: Sequence[Message], changes: Sequence[Changes], newline: str
) -> list[_Edit]:
    """`given` is the entry itself, or its twin in an earlier output."""
    every = [change for own in changes for change in own]
    if given is entry and not any(every):
        return []
    finished, comment = state_of([one for form in forms for one in form.segments], every)
    new = [form.serialise(own) for form, own in zip(forms, changes, strict=True)]
    remark = given.remark or entry.remark
    if not any(every):
        finished = given.finished
    elif any(new) or finished != given.finished:
        remark = _OWN_NOTE.sub("", remark) + f"\n{AUTHOR}: {comment}" * (not finished)
    elif given is entry:
        return []
    source, (start, end) = entry.element.source, entry.element.inside
    indent = _INDENT.match(source, start)[0]
    if any(new):
        old = [*given.texts, *[""] * len(forms)]
        content = _content([a or b for a, b in zip(new, old, strict=False)], entry, indent, newline)
        own = {}
    else:
        twin = next(one for one in given.element.children() if one.name == "translation")
        content, own = twin.source[slice(*twin.inside)], twin.attributes()
    marks = ' type="unfinished"' * (not finished) + ' variants="yes"' * ("variants" in own)
    code = f"<translation{marks}>{content}</translation>"
    if remark := _escaped(remark.lstrip("\n"), newline):
        code = f"<translatorcomment>{remark}</translatorcomment>{indent}{code}"
    parts = {one.name: one.span for one in entry.element.children()}
    end = start + len(source[start:end].rstrip())
    edits = [(*parts["translation"], code) if "translation" in parts else (end, end, indent + code)]
    if span := parts.get("translatorcomment"):
        edits.append((start + len(source[start : span[0]].rstrip()), span[1], ""))
    return edits


def _content(texts: Sequence[str], entry: _Entry, indent: str, newline: str) -> str:
    codes = [_escaped(text, newline) for text in texts]
    if not entry.is_plural:
        return codes[0]
    inner = indent and f"{indent}    "
    return "".join(f"{inner}<numerusform>{code}</numerusform>" for code in codes) + indent


def _escaped(text: str, newline: str) -> str:
    return str(_CONTROL.sub(lambda at: f'<byte value="x{ord(at[0]):x}"/>', escaped(text, newline)))


def _label(root: Element, target: Language) -> list[_Edit]:
    if target.is_named_by(root.attributes().get("language", "")):
        return []
    name, at = str(target).replace("-", "_"), root.inside[0] - 1
    span = root.attribute_span("language")
    return [(*span, name) if span else (at, at, f' language="{name}"')]
