"""JSON Lines. The chosen keys of each record are translated, and all else stays as it is."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from unabridged.errors import InputError, option
from unabridged.formats.catalogue import json_tree
from unabridged.formats.catalogue.json_tree import Node
from unabridged.formats.document import Changes, Document, InputFile, Lines, Passage, splice
from unabridged.formats.segment import Segment, count_words, has_words
from unabridged.formats.table import columns
from unabridged.formats.table.cells import cell_segment, cell_text
from unabridged.text.tables import HEADER_WITHIN


class _Field(NamedTuple):
    path: str
    """Its keys, such as `messages.content`. A list adds nothing to them."""
    parent: Node
    node: Node
    text: str


def read(file: InputFile) -> Document:
    text = file.text()
    lines, chosen = Lines(text), file.options.columns
    segments: list[Segment] = []
    counts: dict[int, int] = {}
    paths: dict[str, int] = {}
    rows: dict[int, dict[int, str]] = {}
    others = []
    for number, line in enumerate(lines, 1):
        fields = _record(file.name, number, line)[1]
        for field in fields:
            paths.setdefault(field.path, len(paths) + 1)
            if target := _target(file, field):
                given = beside.string if (beside := _sibling(field, target)) else None
                key = f"line {number}, {target}"
                segments.append(cell_segment(key, field.path, field.text, given))
                counts[number] = counts.get(number, 0) + 1
            elif count_words(field.text):
                others.append(field.text)
        if fields and len(rows) < HEADER_WITHIN:
            rows[len(rows) + 2] = {paths[field.path]: field.text for field in fields}
    sources = (one if one in paths else one.partition(":")[0] for one in chosen if one != "*")
    if not chosen or not set(sources) <= set(paths):
        raise _no_keys(file, {1: {place: path for path, place in paths.items()}, **rows})

    def write(changes: Changes) -> bytes:
        rest, edits = iter(changes), []
        for number, count in counts.items():
            start, end = lines.starts[number - 1], lines.ends[number - 1]
            if any(own := list(islice(rest, count))):
                edits.append((start, end, _changed(file, number, text[start:end], own)))
        return splice(text, edits).encode()

    kept = [Passage("other keys", "\n".join(others), "not in the chosen keys")] * bool(others)
    return Document(file.name, segments, write, kept=kept)


def _record(name: str, number: int, line: str) -> tuple[Node | None, list[_Field]]:
    if not line.strip():
        return None, []
    if not isinstance(json_tree.load(name, line, number), dict):
        raise InputError(f"{name}, line {number}: a record is an object, on a line of its own")
    root = json_tree.parse(line)
    return root, list(_fields(root, ""))


def _fields(parent: Node, path: str) -> Iterator[_Field]:
    for name, node in parent.members():
        own = path if parent.code == "[" else f"{path}.{name}" if path else name
        if (text := node.string) is not None:
            yield _Field(own, parent, node, text)
        yield from _fields(node, own) if node.children else ()


def _target(file: InputFile, field: _Field) -> str:
    """The path that takes its translation. Empty if it is not chosen."""
    if not has_words(field.text):
        return ""
    for wanted in file.options.columns:
        if wanted in ("*", field.path):
            return field.path
        if not wanted.startswith(f"{field.path}:"):
            continue
        if field.parent.code == "[":
            raise InputError(f"{file.name}: {field.path} is a list; translate it where it stands")
        outer = field.path.removesuffix(field.node.name)
        return outer + wanted[len(field.path) + 1 :].removeprefix(outer)
    return ""


def _name(field: _Field, target: str) -> str:
    return target.removeprefix(field.path.removesuffix(field.node.name))


def _sibling(field: _Field, target: str) -> Node | None:
    return None if target == field.path else dict(field.parent.members()).get(_name(field, target))


def _changed(file: InputFile, number: int, line: str, changes: Changes) -> str:
    root, fields = _record(file.name, number, line)
    assert root
    chosen = [(field, target) for field in fields if (target := _target(file, field))]
    escapes = line.isascii() and "\\u" in line
    for (field, target), change in zip(chosen, changes, strict=True):
        if not change or change.text == change.segment.translation:
            continue
        text = cell_text(field.text, change)
        node = field.node if target == field.path else _sibling(field, target)
        if node is None:
            node = _appended(field, json.dumps(_name(field, target), ensure_ascii=False))
        elif node.children:
            raise InputError(f"{file.name}, line {number}: {target} is no string; name a new key")
        if text != node.string:
            node.code, node.tail = json.dumps(text, ensure_ascii=escapes), ""
    return json_tree.serialise(root, {})


def _appended(field: _Field, key: str) -> Node:
    """A new member after the field, spaced as that is."""
    members, colon = list(field.parent.children), field.node.key.rpartition('"')[2]
    lead = members[-1].lead if len(members) > 1 else " " * colon.endswith(" ")
    new = replace(field.node, lead=lead, key=key + colon, code="null")
    members.insert(next(n for n, one in enumerate(members) if one is field.node) + 1, new)
    field.parent.children = members
    return new


def _no_keys(file: InputFile, rows: Mapping[int, Mapping[int, str]]) -> InputError:
    wanted, known = ", ".join(file.options.columns), ", ".join(rows[1].values())[:300]
    if not known:
        return InputError(f"{file.name}: no record holds any text")
    fault = f"no record has all of {wanted}" if "," in wanted else f"no record has the key {wanted}"
    error = columns.NoColumns(
        f"{file.name}: {fault if wanted else 'no keys are chosen'}; give {option('columns')} "
        f"some of: {known}"
    )
    error.tables = [rows]
    return error
