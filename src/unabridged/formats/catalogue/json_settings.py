"""Telling configuration from a catalogue of messages, as both are JSON."""

from collections.abc import Iterator
from pathlib import PurePath

import regex

from unabridged.formats.catalogue.json_tree import Node

_FILE = regex.compile(
    r"""(?x) (?: package(?:-lock)? | composer | bower | deno | angular | nx | lerna | turbo
      | vercel | firebase | renovate | biome | devcontainer | manifest | _category_ | openapi
      | swagger | [jt]sconfig.* | appsettings.* | .*\.(?:config|schema) ) \.json"""
)
_KEY = regex.compile(
    r"""(?xi) (?: .*[_-] | (?-i:.*\p{Ll}(?=\p{Lu})) )?
    (?: id | type | kind | mode | class(?:name)? | slug | src | ur[il] | href | path | dir | file
      | icon | colou?r | theme | display | orientation | purpose | target | module | version
      | host | env | level | format | method | driver | engine | region | locale | lang )"""
)
# An address, a path, a version, a colour or an identifier: no spaces, and not a plain word.
_TECHNICAL = regex.compile(r"(?a)(?=\S*$)(?:[~^#./@]\w|[a-z\d]+(?:[_/.:@]+\w|[A-Z])|\./)")
_PROSE = regex.compile(r"\W*[\p{Lu}\p{Lo}]")


def is_configuration(name: str, root: Node) -> bool:
    """By its name, or as most of its values are settings."""
    settings = [_is_setting(key, node) for key, node in _values(root, "")]
    most = sum(settings) > max(1, len(settings) / 2)
    return most or bool(_FILE.fullmatch(PurePath(name).name))


def is_prose(text: str) -> bool:
    """Whether a value in configuration is there to be read, as a title or a description is."""
    return bool(_PROSE.match(text)) and not (text.isupper() and " " not in text)


def _is_setting(key: str, node: Node) -> bool:
    if (text := node.string) is None:
        return True
    named = _KEY.fullmatch(key) and text.isascii() and text.islower() and text.count(" ") < 2
    return bool(named or _TECHNICAL.match(text))


def _values(parent: Node, key: str) -> Iterator[tuple[str, Node]]:
    for name, node in parent.members():
        name = name if parent.code == "{" else key
        if node.children:
            yield from _values(node, name) if not name.startswith("@") else ()
        elif node.code not in ("null", "{", "["):
            yield name, node
