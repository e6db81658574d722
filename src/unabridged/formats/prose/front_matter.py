"""A page's front matter, in YAML, TOML or JSON. Each value is replaced where it stands."""

import tomllib
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import regex
import yaml

from unabridged.formats.document import Edit, with_pairs_joined
from unabridged.formats.inline import text_pieces
from unabridged.formats.prose.page import Page, is_phrase
from unabridged.formats.yaml_scalars import is_text, quoted
from unabridged.text import lines
from unabridged.text.languages import Language

MAX_CHARACTERS = 200_000

_START = regex.compile(
    r"""\ufeff?(?:(?P<fence>---|\+\+\+)[ \t]*+(?:\r\n?|\n)(?=[#\w"'\[])|(?=\{[\r\n]\s*+"))"""
)
_ENDS = {
    fence: regex.compile(rf"{end}[ \t]*+(?=[\r\n]|$)")
    for fence, end in {
        "---": r"(?:\r\n?|\n)(?:---|\.\.\.)",
        "+++": r"(?:\r\n?|\n)\+\+\+",
        None: r"(?<=[\r\n]\})",
    }.items()
}
_SHOWN = regex.compile(
    r"""(?xi) (?:.*[_:-]|link|short|sub|meta|seo|menu|image)?
    (?: title | description | summary | excerpt | abstract | label | alt | caption | heading
      | headline | tagline | lead | intro | keywords | text | details | teaser )"""
)
_NAMES = regex.compile(r"(?i)authors?|.*name|tags?|categor.*|series|.*date.*|lastmod|parent")
_TOML_STRING = (
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"{3,5}'
    r"|'''.*?'{3,5}"
    r'|"(?:[^"\\\n]|\\.)*+"'
    r"|'[^'\n]*+'"
)
_TOML = regex.compile(
    rf"(?s)#[^\n]*+|(?P<key>[\w-]++|{_TOML_STRING})[ \t]*+=|(?P<value>{_TOML_STRING})"
)


class _Value(NamedTuple):
    key: str
    start: int
    end: int
    text: str
    plain: bool = False
    """It has no quotes."""
    shared: bool = False
    """It has a YAML anchor or tag, so its code is more than its text."""


def read_front_matter(page: Page) -> int:
    """Returns where it ends, which is 0 if there is none."""
    found = _START.match(page.text)
    if not (end := found and _ENDS[found["fence"]].search(page.text, found.end())):
        return 0
    at, body = found.end(), page.text[found.end() : end.start()]
    try:
        if len(body) > MAX_CHARACTERS:
            raise ValueError
        values = list(_toml_values(body) if found["fence"] == "+++" else _yaml_values(body))
    except (yaml.YAMLError, ValueError, RecursionError):
        page.leave_out(at, body, "front matter that is not valid, or too long")
        values = []
    for value in values:
        start = at + value.start
        span = start, start + len(body[value.start : value.end].rstrip())
        language = Language.find(value.text) if value.key in ("lang", "language") else None
        if language and language.is_like(page.file.source) and not value.shared:
            page.labels.append(Edit(*span, quoted(value.plain, str(page.file.target))))
        elif _SHOWN.fullmatch(value.key) and not value.shared:
            enclose = partial(quoted, value.plain)
            page.add_value(span, value.key, text_pieces(value.text), enclose=enclose)
        elif _NAMES.fullmatch(value.key):
            page.keep(start, value.text, "a name, or a tag that other pages share")
        elif is_phrase(value.text) or _SHOWN.fullmatch(value.key):
            page.leave_out(
                start, value.text, f"{value.key} in the front matter, whose use is not known"
            )
    return int(end.end())


def _yaml_values(body: str) -> Iterator[_Value]:
    """The items of a list count as values of its key."""
    keys: list[str | None] = [""]
    """For each open collection, the key of its next value. None while a mapping waits for one."""
    mappings = [False]
    for event in yaml.parse(body, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            mappings.append(isinstance(event, yaml.MappingStartEvent))
            keys.append(None if mappings[-1] else keys[-1] or "")
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            del keys[-1], mappings[-1]
        elif not isinstance(event, yaml.NodeEvent):
            continue
        if (key := keys[-1]) is None:
            keys[-1] = getattr(event, "value", "")
            continue
        if isinstance(event, yaml.ScalarEvent) and is_text(event):
            start, end = event.start_mark.index, event.end_mark.index
            shared = bool(event.anchor or event.tag)
            if not lines.is_text(text := with_pairs_joined(event.value)):
                raise ValueError
            yield _Value(key, start, end, text, not event.style, shared)
        keys[-1] = None if mappings[-1] else key


def _toml_values(body: str) -> Iterator[_Value]:
    tomllib.loads(body.replace("\r\n", "\n").replace("\r", "\n"))
    key = ""
    for found in _TOML.finditer(body):
        key = (found["key"] or key).strip("\"'")
        if found["value"]:
            yield _Value(key, found.start(), found.end(), tomllib.loads(f"a = {found[0]}")["a"])
