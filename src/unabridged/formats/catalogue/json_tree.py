"""JSON as a tree that remembers its layout, so that it is written back as it was."""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import regex

from unabridged.errors import InputError

MAX_DEPTH = 100

_NOT_TEXT = regex.compile(
    r"(?i)(?:\\\\|\\ud[89ab]..\\ud[c-f]..)(*SKIP)(*FAIL)|\\u(?:0000|d[89a-f])"
)
_TOKEN = regex.compile(r'([\s\ufeff]*+)("(?:[^"\\]++|\\.)*+"|[{}\[\],:]|[^\s{}\[\],:"]++)')


@dataclass(slots=True)
class Node:
    """A value, with the space and the key before it."""

    lead: str
    key: str
    code: str
    """A number or string as it is written, or a container's opening bracket."""
    children: Sequence["Node"] = ()
    tail: str = ""
    """A container's closing bracket, with the space before it."""
    trail: str = ""
    """Space before the following comma."""

    @property
    def name(self) -> str:
        return str(json.loads(self.key.rpartition(":")[0]))

    @property
    def string(self) -> str | None:
        return str(json.loads(self.code)) if self.code.startswith('"') else None

    def members(self) -> Iterator[tuple[str, "Node"]]:
        for place, child in enumerate(self.children):
            yield child.name if self.code == "{" else str(place), child


def load(name: str, text: str, first_line: int = 1) -> Any:
    """The plain value, once the text is known to be JSON of a bearable depth."""
    depth = 0
    for found in regex.finditer(r'"(?:[^"\\]++|\\.)*+"?|([{\[])|([}\]])', text):
        depth += bool(found[1]) - bool(found[2])
        if depth > MAX_DEPTH:
            raise InputError(f"{name}: nested over {MAX_DEPTH} deep; flatten it")
        if "\\u" in found[0] and _NOT_TEXT.search(found[0]):
            line = text.count("\n", 0, found.start()) + first_line
            raise InputError(
                f"{name}, line {line}: a string holds NUL or half of a surrogate pair; remove it"
            )
    try:
        return json.loads(text.removeprefix("\ufeff"), parse_int=float)
    except json.JSONDecodeError as error:
        line = error.lineno + first_line - 1
        raise InputError(
            f"{name}, line {line}: this is not JSON ({error.msg}); mend it, and note that "
            "JSON has no comments or trailing commas"
        ) from None


def parse(text: str) -> Node:
    """The text must have passed `load`."""
    root = _node(next(tokens := _TOKEN.finditer(text)), tokens, False)
    root.trail = text[len(text.rstrip()) :]
    return root


def _node(token: regex.Match, tokens: Iterator[regex.Match], keyed: bool) -> Node:
    node = Node(sys.intern(token[1]), "", token[2])
    if keyed:
        colon, value = next(tokens), next(tokens)
        node.key, node.code = token[2] + colon[0] + value[1], value[2]
    if node.code in ("{", "["):
        node.children = children = list[Node]()
        while (token := next(tokens))[2] not in ("}", "]"):
            if token[2] == ",":
                children[-1].trail = token[1]
            else:
                children.append(_node(token, tokens, node.code == "{"))
        node.tail = token[0]
    return node


def serialise(node: Node, codes: dict[int, str]) -> str:
    """The text of a tree. `codes` has new values for some nodes, by their `id`."""
    inside = ",".join(serialise(child, codes) for child in node.children)
    return node.lead + node.key + codes.get(id(node), node.code) + inside + node.tail + node.trail
