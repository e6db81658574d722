"""YAML's strings: telling them from other values, and writing them in the style that they had."""

import json
from collections.abc import Callable
from functools import partial

import regex
import yaml

_RESOLVER = yaml.resolver.Resolver()
_PLAIN = regex.compile(r"\p{L}[^\n\t,:#\[\]{}]*+(?<!\s)")
# Ruby reads these in any letter case, and other parsers the single letters.
_WORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
_UNPRINTABLE = regex.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_BLOCK = regex.compile(r"([|>]([^\s#]*+)[^\r\n]*+)[ \r\n]*?[\r\n]( *+)[^\r\n ]")


def is_text(event: yaml.ScalarEvent) -> bool:
    """And no number, date, `no`, `null` or object."""
    if event.tag:
        return event.tag in ("!", "tag:yaml.org,2002:str")
    return bool(event.style) or _is_string(event.value)


def quoted(plain: bool, text: str) -> str:
    """With `plain`, it has no quotes unless it needs them. A JSON string is one in TOML too."""
    is_safe = _PLAIN.fullmatch(text) and text.isprintable() and text.lower() not in _WORDS
    if plain and is_safe and _is_string(text):
        return text
    code = json.dumps(text, ensure_ascii=False)
    return str(_UNPRINTABLE.sub(lambda at: f"\\u{ord(at[0]):04x}", code))


def block(old: str, newline: str, text: str) -> str:
    """In the place of the block `old`, whose header decides on the last line ends."""
    found = _BLOCK.match(old)
    if not found or not found[3] or _UNPRINTABLE.search(text):
        return quoted(False, text)
    # Indentation is read from the first line, unless the header gives it.
    if regex.search("[1-9]", found[2]) or text.lstrip("\n")[:1] in " \t":
        return quoted(False, text + "\n" * ("-" not in found[2]))
    if old[0] == ">":  # which joins two lines, unless one is indented
        text = regex.sub(r"(?m)^[^ \t\n].*(?=\n++[^ \t])", "\\g<0>\n", text)
    return newline.join([found[1], *(line and found[3] + line for line in text.split("\n"))])


def _single_quoted(text: str) -> str:
    if "\n" in text or _UNPRINTABLE.search(text):
        return quoted(False, text)
    return "'" + text.replace("'", "''") + "'"


def _is_string(plain: str) -> bool:
    return str(_RESOLVER.resolve(yaml.ScalarNode, plain, (True, False))).endswith("str")


WRITERS: dict[str, Callable[[str], str]] = {
    "": partial(quoted, True),
    '"': partial(quoted, False),
    "'": _single_quoted,
}
"""By the quote that a string has."""
