"""JSON message catalogues: flat or nested, as i18next, FormatJS, ARB and browser extensions use."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import regex

from unabridged.errors import InputError
from unabridged.formats.catalogue import json_tree
from unabridged.formats.catalogue.json_tree import Node
from unabridged.formats.catalogue.messages import Message, left_out_of, share_out, string_pieces
from unabridged.formats.catalogue.plurals import CATEGORIES, categories, category_sources
from unabridged.formats.catalogue.settings import is_configuration, is_prose, refuse_in_folder
from unabridged.formats.document import Changes, Document, InputFile, Passage
from unabridged.formats.segment import has_words
from unabridged.text.lines import is_text

_MESSAGE_KEYS = {"message", "defaultMessage", "string"}
_NOTE_KEYS = ("description", "context", "meaning", "developer_comment")
_RECORD_KEYS = {*_MESSAGE_KEYS, *_NOTE_KEYS, "placeholders", "id", "file", "start", "end"}
_METADATA_KEY = regex.compile(r"@@.*|[$@](?:schema|id|ref|comment|type|context)")
_COUNT = regex.compile(r"\{\s*(?:count|n|num|number)\b|%[\d$]*l*d")
_PLURAL_KEY = regex.compile(rf"(?s)(|.*[_.])({'|'.join(CATEGORIES)})")


def read(file: InputFile) -> Document:
    catalogue = _Catalogue(file)
    segments = [segment for _, message in catalogue.found for segment in message.segments]
    left_out = left_out_of(segments)
    return Document(file.name, segments, catalogue.write, kept=catalogue.kept, left_out=left_out)


class _Catalogue:
    def __init__(self, file: InputFile) -> None:
        self._file = file
        text = file.text()
        value = json_tree.load(file.name, text)
        if not isinstance(value, dict | list):
            raise InputError(f"{file.name}: a catalogue is an object of messages; check the file")
        self._ascii = text.isascii() and bool(regex.search(r"\\u(?!00[0-7])", text))
        self._in_records = all(
            map(_is_record, value.values() if isinstance(value, dict) else value)
        )
        del value
        self._root = json_tree.parse(text)
        values = _values(self._root, "")
        self._settings = not self._in_records and is_configuration(file.name, values)
        refuse_in_folder(file, self._settings)
        self.kept: list[Passage] = []
        self.found: list[tuple[Node, Message]] = []
        self._walk(self._root, "")

    def write(self, changes: Changes) -> bytes:
        codes = {}
        shares = share_out((message for _, message in self.found), changes)
        for (node, message), own in zip(self.found, shares, strict=True):
            if (text := message.serialise(own)) and text != node.string:
                codes[id(node)] = json.dumps(text, ensure_ascii=self._ascii or not is_text(text))
        for name, node in self._root.members():
            if name == "@@locale" and codes:
                codes[id(node)] = json.dumps(str(self._file.target).replace("-", "_"))
        return json_tree.serialise(self._root, codes).encode()

    def _walk(self, parent: Node, path: str) -> None:
        # An output that is read back has its forms, and any that it lacks must not be made up.
        counts = self._follow_plurals(parent) if parent.code == "{" and not self._file.keys else {}
        notes = {name: node for name, node in parent.members() if name.startswith("@")}
        for name, node in parent.members():
            if self._in_records and parent.code == "[" and "id" in (own := dict(node.members())):
                name = own["id"].string or name
            in_record = self._in_records and parent is not self._root
            if _is_metadata(name, node) or (in_record and name not in _MESSAGE_KEYS):
                continue
            key = f"{path}.{name}" if path else name
            if node.children:
                self._walk(node, key)
            elif text := node.string:
                if self._settings and not is_prose(text):
                    self.kept.append(Passage(key, text, "a setting"))
                    continue
                described = parent if in_record else notes.get(f"@{name}")
                self._add(node, key, text, _note(described), counts.get(name))

    def _add(self, node: Node, key: str, text: str, note: str, count: int | None) -> None:
        message = Message(self._file, key, string_pieces(text), note, count=count)
        if not any(has_words(one.plain(), one.syntax) for one in message.segments):
            message.segments = []
            self.kept.append(Passage(key, text, "an address or a placeholder"))
        self.found.append((node, message))

    def _follow_plurals(self, parent: Node) -> dict[str, int | None]:
        """Give each group of plural keys the target's forms. Returns a number for each key."""
        groups: dict[str, dict[str, Node]] = {}
        for name, node in parent.members():
            if (found := _PLURAL_KEY.fullmatch(name)) and node.string is not None:
                groups.setdefault(found[1], {})[found[2]] = node
        counts: dict[str, int | None] = {}
        instead: dict[int, list[Node]] = {}
        for stem, nodes in groups.items():
            texts = {label: node.string or "" for label, node in nodes.items()}
            source, ordinal = self._file.source, stem.endswith("ordinal_")
            # With no count, the keys may as well be steps or choices.
            counted = ordinal or any(map(_COUNT.search, texts.values()))
            usual = len(texts) > 1 and set(texts) <= {"zero", *categories(source)}
            alone = not stem and len(nodes) == len(parent.children)
            if "other" not in texts or not (counted or (usual and (stem or alone))):
                continue
            if len(texts) == 1 and "{count" not in texts["other"]:
                continue
            wanted = category_sources(texts, source, self._file.target, ordinal)
            if not counted and not alone:
                wanted |= {label: (label, None) for label in texts}
            counts |= {stem + label: count for label, (_, count) in wanted.items()}
            other = nodes["other"]
            lead = parent.children[-1].lead
            colon = other.key[other.key.rindex('"') + 1 :]
            instead |= {id(node): [] for label, node in nodes.items() if label not in wanted}
            for label, (own, _) in wanted.items():
                if label in nodes:
                    nodes[label].code = (
                        json.dumps(texts[own]) if own != label else nodes[label].code
                    )
                else:
                    key = json.dumps(stem + label, ensure_ascii=False) + colon
                    new = replace(other, lead=lead, key=key, code=nodes[own].code)
                    instead.setdefault(id(other), [other]).insert(-1, new)
        parent.children = [new for node in parent.children for new in instead.get(id(node), [node])]
        return counts


def _values(parent: Node, key: str) -> Iterator[tuple[str, str | None]]:
    for name, node in parent.members():
        name = name if parent.code == "{" else key
        if node.children:
            yield from _values(node, name) if not name.startswith("@") else ()
        elif node.code not in ("null", "{", "["):
            yield name, node.string


def _is_metadata(name: str, node: Node) -> bool:
    """As ARB and JSON Schema have it. A key such as `@count items` is a message's."""
    return bool(_METADATA_KEY.fullmatch(name) or (name.startswith("@") and node.string is None))


def _is_record(entry: Any) -> bool:
    """Whether it is a message with notes for translators, which are not translated."""
    return (
        isinstance(entry, dict) and bool(_MESSAGE_KEYS & set(entry)) and set(entry) <= _RECORD_KEYS
    )


def _note(node: Node | None) -> str:
    members = dict(node.members()) if node else {}
    return "\n".join(members[key].string or "" for key in _NOTE_KEYS if key in members)
