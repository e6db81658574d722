"""Three-way merge of whole files: as text, as JSON, or as a zip archive of XML parts.

`base` is what the old source renders to, `ours` is the output as a person left it, and `theirs` is
what the new source renders to. Where both changed the same thing, the source wins.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from unabridged.errors import InputError
from unabridged.formats.catalogue import json_tree
from unabridged.formats.catalogue.json_tree import Node
from unabridged.formats.merge.diff import chunks

MISSING = "missing7d1c9e"
"""Stands in `base` for a key that the output lacks, so that the new translation is a change."""

# Lines, and elements that follow one another on a line; then single tags, and the text between.
_COARSE = re.compile(rb"(?:[^<\n]++|</[^<>\n]*+>(?!<[^/])|<(?!/[^<>\n]*+>))*+(?:</[^<>\n]*+>|\n|)")
_FINE = re.compile(rb"\xef\xbb\xbf|<[^<>\n]*+>|[^<\n]++|[<\n]")


@dataclass
class TextMerge:
    lost: bool = False
    """Something of ours gave way."""

    def file(self, base: bytes, ours: bytes, theirs: bytes) -> bytes:
        # An editor or Git may have changed the end of every line, which is one edit.
        crlf = [data.count(b"\r\n") == data.count(b"\n") > 0 for data in (base, ours, theirs)]
        plain = [
            data.replace(b"\r\n", b"\n") if has_crlf else data
            for data, has_crlf in zip((base, ours, theirs), crlf, strict=True)
        ]
        merged = b"".join(self._merged(plain))
        as_crlf = crlf[2] if crlf[1] == crlf[0] else crlf[1]
        return re.sub(rb"\r?\n", b"\r\n", merged) if as_crlf else merged

    def _merged(self, versions: Sequence[bytes]) -> Iterator[bytes]:
        for base, ours, theirs in _stretches(versions, _COARSE):
            if (taken := _agreed(base, ours, theirs)) is not None:
                yield taken
                continue
            finer = [_agreed(*three) for three in _stretches((base, ours, theirs), _FINE)]
            # All or nothing, or the halves of two versions of a sentence might be joined.
            if None in finer or not ours.strip():
                self.lost |= bool(ours.strip())
                yield theirs
            else:
                yield from filter(None, finer)


def _stretches(versions: Sequence[bytes], pattern: re.Pattern[bytes]) -> Iterator[list[bytes]]:
    tokens = [list(filter(None, pattern.findall(data))) for data in versions]
    for chunk in chunks(tokens[0], tokens[1], tokens[2], _is_distinctive):
        yield [b"".join(own[at.start : at.stop]) for own, at in zip(tokens, chunk, strict=True)]


def _agreed(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    return ours if theirs in (base, ours) else theirs if ours == base else None


def _is_distinctive(token: bytes) -> bool:
    """An empty line or a cue's number does not say where it belongs."""
    return bool(token.strip(b" \t\r\n0123456789"))


@dataclass
class JsonMerge:
    """By key, so that neither the order of keys nor commas can come between two edits."""

    adopting: bool = False
    """Ours was never made from `base`, so a key that it lacks was not deleted."""
    lost: bool = False

    @staticmethod
    def parse(data: bytes) -> Node | None:
        try:
            text = data.decode()
            is_tree = isinstance(json_tree.load("", text), dict | list)
        except (InputError, UnicodeError):
            return None
        return json_tree.parse(text) if is_tree else None

    def file(self, base: Node, ours: Node, theirs: Node) -> bytes:
        return json_tree.serialise(self._node(base, ours, theirs), {}).encode()

    def _node(self, base: Node | None, ours: Node, theirs: Node) -> Node:
        if ours.code == theirs.code in ("{", "["):
            old = base if base and base.code == ours.code else replace(ours, children=[])
            merge = self._members if ours.code == "{" else self._items
            model = ours if ours.children else theirs
            return replace(
                ours, children=_indented(merge(old, ours, theirs), model), tail=model.tail
            )
        was_missing = base and MISSING in base.code and ours.code not in ('""', "null")
        if base is None or was_missing or _value(theirs) in (_value(base), _value(ours)):
            return ours
        self.lost |= _value(ours) != _value(base) and ours.code not in ('""', "null")
        return replace(theirs, lead=ours.lead, key=ours.key, trail=ours.trail)

    def _members(self, base: Node, ours: Node, theirs: Node) -> list[Node]:
        old, own, new = (dict(node.members()) for node in (base, ours, theirs))
        self.lost |= len(own) < len(ours.children)  # a key that was there twice
        merged = {}
        for name, node in own.items():
            if name in new:
                merged[name] = self._node(old.get(name), node, new[name])
            elif name not in old:
                merged[name] = node
            else:
                self.lost |= _value(node) != _value(old[name])
        for name in new.keys() - own.keys():
            if self.adopting or name not in old or _value(new[name]) != _value(old[name]):
                merged[name] = new[name]
        reordered = [name for name in own if name in old] != [name for name in old if name in own]
        names = _interleaved(*((list(own), list(new)) if reordered else (list(new), list(own))))
        return [merged[name] for name in names if name in merged]

    def _items(self, base: Node, ours: Node, theirs: Node) -> list[Node]:
        lists = [node.children for node in (base, ours, theirs)]
        merged: list[Node] = []
        keys = [list(map(_value, own)) for own in lists]
        for chunk in chunks(keys[0], keys[1], keys[2], by_item=True):
            old, own, new = (
                nodes[span.start : span.stop] for nodes, span in zip(lists, chunk, strict=True)
            )
            if len(old) == len(own) == len(new):
                merged += map(self._node, old, own, new)
            elif list(map(_value, new)) == list(map(_value, old)):
                merged += own
            else:
                self.lost |= not set(map(_value, own)) <= set(map(_value, [*old, *new]))
                merged += new
        return merged


def _value(node: Node) -> object:
    """What a node means, whatever its layout and escapes."""
    if node.code == "{":
        return frozenset((name, _value(child)) for name, child in node.members())
    return node.code[0], node.string or node.code, tuple(map(_value, node.children))


def _interleaved(first: list[str], second: list[str]) -> list[str]:
    """`first`, with each name that only `second` has after the one that it follows there."""
    followers: dict[str | None, list[str]] = {name: [] for name in (None, *first)}
    last = None
    for name in second:
        if name in followers:
            last = name
        else:
            followers[last].append(name)
    return [*followers[None], *(one for name in first for one in (name, *followers[name]))]


def _indented(children: list[Node], model: Node) -> list[Node]:
    """With the spacing of `model`'s children, where they are new or have come first."""
    if not model.children:
        return children
    first, later = model.children[0], model.children[-1]
    own = {(child.lead, child.key) for child in model.children[1:]}
    usual = later.lead or " " * later.key.endswith(" ") * (later is first)
    leads = [child.lead if (child.lead, child.key) in own else usual for child in children[1:]]
    return [
        replace(child, lead=lead)
        for child, lead in zip(children, [first.lead, *leads], strict=False)
    ]
