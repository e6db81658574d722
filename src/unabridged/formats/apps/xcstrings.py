"""Xcode's string catalogs, which hold all languages. Only the target's localizations change."""

import copy
import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import regex

from unabridged.errors import InputError
from unabridged.formats.apps import notes
from unabridged.formats.apps.entries import message_of, pieces_of, printf_syntax
from unabridged.formats.catalogue import json_tree
from unabridged.formats.catalogue.messages import Message, share_out, state_of
from unabridged.formats.catalogue.plurals import category_sources
from unabridged.formats.document import Changes, Document, InputFile, Passage
from unabridged.text.languages import Language

Path = tuple[str, ...]
"""The keys that lead from a localization to one of its strings."""
_STRUCTURE = {"stringUnit", "stringSet", "variations", "substitutions", "plural", "device"}


class _Unit(NamedTuple):
    name: str
    path: Path
    message: Message


def read(file: InputFile) -> Document:
    text = file.text()
    try:
        catalog = _Catalog(file, text)
    except (AttributeError, KeyError, TypeError):
        raise InputError(
            f"{file.name}: this is not a string catalog as Xcode writes it; save it with Xcode"
        ) from None
    segments = [segment for unit in catalog.units for segment in unit.message.segments]
    return Document(file.name, segments, catalog.write, kept=catalog.kept)


class _Catalog:
    def __init__(self, file: InputFile, text: str) -> None:
        self._file, self._text = file, text
        whole = _load(file, text)
        self._source, self._target = whole["sourceLanguage"], _label(file.target)
        self._strings: dict[str, Any] = whole["strings"]
        self._inherited = self._take_over(file.earlier) if file.earlier else set()
        self.units: list[_Unit] = []
        self.kept: list[Passage] = []
        for name, entry in self._strings.items():
            self._add(name, entry)

    def write(self, changes: Changes) -> bytes:
        entries = {name: copy.deepcopy(self._strings[name]) for name in self._inherited}
        shares = share_out((unit.message for unit in self.units), changes)
        for (name, path, message), own in zip(self.units, shares, strict=True):
            text, (reviewed, _) = message.serialise(own), state_of(message.segments, own)
            if text is None and (not any(own) or reviewed == message.segments[0].reviewed):
                continue
            entry = entries.get(name) or copy.deepcopy(self._strings[name])
            entries[name] = entry
            place = _made(entry, ("localizations", self._target))
            source = self._localization(name, entry)
            for part in {path[1]} & set(source.get("substitutions", {})) if path[1:] else ():
                argument = {
                    k: v for k, v in source["substitutions"][part].items() if k != "variations"
                }
                _made(place, path[:2]).update(argument)
            _made(place, path).update(_unit(path, text, reviewed))
        return self._written(entries) if entries else self._file.data

    def _take_over(self, earlier: InputFile) -> set[str]:
        """An earlier output's localizations of each string whose source is the same."""
        names = set()
        for name, old in _load(earlier, earlier.text())["strings"].items():
            entry = self._strings.get(name)
            if entry is None or self._localization(name, entry) != self._localization(name, old):
                continue
            for label, theirs in old.get("localizations", {}).items():
                if _progress(theirs) > _progress(entry.get("localizations", {}).get(label, {})):
                    _made(entry, ("localizations", label)).clear()
                    entry["localizations"][label].update(theirs)
                    names.add(name)
        return names

    def _localization(self, name: str, entry: Mapping[str, Any]) -> dict[str, Any]:
        """A string with none in the source language is its own key."""
        return entry.get("localizations", {}).get(self._source) or {"stringUnit": {"value": name}}

    def _add(self, name: str, entry: Mapping[str, Any]) -> None:
        source, note = self._localization(name, entry), entry.get("comment", "")
        wanted = list(self._wanted(source, ()))
        if entry.get("shouldTranslate") is False or notes.forbids_translating(note):
            self.kept += [
                Passage(name, text, "marked not to be translated") for _, text, _ in wanted
            ]
            return
        target = entry.get("localizations", {}).get(self._target, {})
        given = {path: unit for path, unit in _units(target, ()) if _text(unit)}
        if given and wanted and set(map(_shape, given)) - {_shape(path) for path, _, _ in wanted}:
            # A translator has varied it in another way than its source.
            wanted = [(path, wanted[-1][1], None) for path in given]
        for path, text, count in wanted:
            labels = ", ".join(one for one in path if one not in _STRUCTURE)
            key, syntax = name + f" [{labels}]" * bool(labels), printf_syntax(text, "objc")
            message = message_of(self._file, key, text, note, syntax, count)
            # Xcode fills a new string with its source.
            if (unit := given.get(path)) and (unit.get("state"), _text(unit)) != ("new", text):
                message.adopt(pieces_of(_text(unit), syntax), unit.get("state") == "translated")
            if message.segments:
                self.units.append(_Unit(name, path, message))

    def _wanted(
        self, node: Mapping[str, Any], path: Path
    ) -> Iterator[tuple[Path, str, int | None]]:
        """Each string that the target needs, with its source and a number that takes its form."""
        for name, child in node.items():
            if name in ("stringUnit", "stringSet"):
                yield (*path, name), _text(child), None
            elif name == "plural" and path[-1:] == ("variations",) and "other" in child:
                units = {label: list(_units(form, ())) for label, form in child.items()}
                texts = {label: " ".join(_text(u) for _, u in own) for label, own in units.items()}
                forms = category_sources(texts, self._file.source, self._file.target)
                for label, (own, count) in forms.items():
                    for inner, text, number in self._wanted(child[own], (*path, name, label)):
                        yield inner, text, count if number is None else number
            elif isinstance(child, dict):
                yield from self._wanted(child, (*path, name))

    def _written(self, entries: Mapping[str, Any]) -> bytes:
        """Each changed string is written in the file's layout, with Xcode's order of keys."""
        root = json_tree.parse(self._text)
        strings = dict(root.members())["strings"]
        indent = root.children[0].lead.lstrip("\r\n") if "\n" in root.children[0].lead else None
        layout = ",", strings.key[strings.key.rindex('"') + 1 :]
        children = []
        for name, node in strings.members():
            if name in entries:
                code = json.dumps(
                    entries[name],
                    ensure_ascii=False,
                    indent=indent,
                    separators=layout,
                    sort_keys=True,
                )
                code = regex.sub(r"\n", lambda _, lead=node.lead: lead, code)
                node = replace(node, code=code, children=(), tail="")
            children.append(node)
        strings.children = children
        return json_tree.serialise(root, {}).encode(errors="backslashreplace")


def _load(file: InputFile, text: str) -> Any:
    json_tree.load(file.name, text)
    whole = json.loads(text.removeprefix("\ufeff"), parse_int=lambda digits: int(digits[:100]))
    language = Language.find(whole["sourceLanguage"])
    if language and not language.is_like(file.source):
        held, wanted = language.names_beside(file.source)
        raise InputError(
            f"{file.name}: its sourceLanguage is {held}, not {wanted}; correct that or the "
            "languages asked for"
        )
    return whole


def _label(language: Language) -> str:
    """Xcode names Chinese by its script, and Norwegian as Bokmål."""
    if language.code == "zh" and language.region != "HK":
        return f"zh-{language.likely_script}"
    return "nb" if language.code == "no" else str(language)


def _units(node: Mapping[str, Any], path: Path) -> Iterator[tuple[Path, Mapping[str, Any]]]:
    for name, child in node.items():
        if name in ("stringUnit", "stringSet"):
            yield (*path, name), child
        elif isinstance(child, dict):
            yield from _units(child, (*path, name))


def _text(unit: Mapping[str, Any]) -> str:
    """A set holds the phrases of a shortcut, which become the lines of one message."""
    return "\n".join(unit["values"] if "values" in unit else [unit.get("value", "")])


def _unit(path: Path, text: str | None, reviewed: bool) -> dict[str, Any]:
    state = {"state": "translated" if reviewed else "needs_review"}
    if text is None:
        return state
    return state | ({"values": text.split("\n")} if path[-1] == "stringSet" else {"value": text})


def _shape(path: Path) -> Path:
    """Less the names of plural forms."""
    return tuple(one for before, one in zip(("", *path), path, strict=False) if before != "plural")


def _progress(localization: Mapping[str, Any]) -> tuple[int, int]:
    states = [unit.get("state") for _, unit in _units(localization, ()) if _text(unit)]
    return states.count("translated"), len(states) - states.count("new")


def _made(node: dict[str, Any], path: Path) -> dict[str, Any]:
    for name in path:
        node = node.setdefault(name, {})
    return node
