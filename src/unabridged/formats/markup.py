"""Inline markup in the one form that all formats share: `<1>words</1>` and `<2/>`.

Text that happens to look like a tag gets a backslash, as in `<\\1>`.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import regex
from pydantic import BaseModel, ConfigDict, Field

TAG = regex.compile(r"<(/?)([1-9][0-9]{0,5})(/?)>")
_LOOKALIKE = regex.compile(r"<(\\*+/?[1-9][0-9]{0,5}/?>)")
_ESCAPED = regex.compile(r"<\\(\\*+/?[1-9][0-9]{0,5}/?>)")

Kind = Literal["open", "close", "alone"]


class Tag(BaseModel):
    """What a numbered tag stands for."""

    model_config = ConfigDict(frozen=True)

    hint: str
    """For people, such as `<a href="/">` or `bold`."""
    text: str = ""
    """How a lone tag reads in the plain sentence: as nothing, as a break, or as a word."""
    opening: str = Field("", exclude=True)
    closing: str = Field("", exclude=True)
    """The format's own code, which only the open document needs."""

    @property
    def is_word(self) -> bool:
        return bool(self.text.strip())


class Mark(NamedTuple):
    number: int
    kind: Kind

    def __str__(self) -> str:
        return f"<{'/' * (self.kind == 'close')}{self.number}{'/' * (self.kind == 'alone')}>"


def escape(text: str) -> str:
    return str(_LOOKALIKE.sub(r"<\\\1", text))


def unescape(text: str) -> str:
    return str(_ESCAPED.sub(r"<\1", text))


def mark_of(found: regex.Match) -> Mark:
    return Mark(int(found[2]), "close" if found[1] else "alone" if found[3] else "open")


def parts(text: str) -> list[str | Mark]:
    """The marks, and the unescaped text between them."""
    listed: list[str | Mark] = []
    done = 0
    for found in TAG.finditer(text):
        listed += [unescape(text[done : found.start()]), mark_of(found)]
        done = found.end()
    return [part for part in (*listed, unescape(text[done:])) if part]


def marks(text: str) -> list[Mark]:
    return [mark_of(found) for found in TAG.finditer(text)]


def reading(mark: Mark, tags: Sequence[Tag]) -> str:
    """What a mark adds to the plain sentence."""
    return tags[mark.number - 1].text if mark.kind == "alone" and mark.number <= len(tags) else ""


def serialise(text: str, tags: Sequence[Tag], quote: Callable[[str], str] = str) -> str:
    """Tagged text in a format's own code. `quote` makes plain text safe there."""
    return "".join(
        quote(part) if isinstance(part, str) else code_of(part, tags) for part in parts(text)
    )


def code_of(mark: Mark, tags: Sequence[Tag]) -> str:
    tag = tags[mark.number - 1]
    return tag.closing if mark.kind == "close" else tag.opening


def tag_problem(source: str, text: str) -> str | None:
    """Why `text` does not have the source's tags, each once and properly nested."""
    wanted, found = Counter(marks(source)), Counter(marks(text))
    if lost := wanted - found:
        return f"the tag {next(iter(lost))} is missing; put it back"
    for mark in found - wanted:
        fault = "is there twice" if mark in wanted else "is not in the source"
        return f"the tag {mark} {fault}; remove it"
    return nesting_problem(text)


def nesting_problem(text: str) -> str | None:
    opened = []
    for mark in marks(text):
        if mark.kind == "open":
            opened.append(mark.number)
        elif mark.kind == "close" and (not opened or opened.pop() != mark.number):
            return f"the tag {mark} is out of order; close the tag that was opened last"
    return f"the tag <{opened[-1]}> is never closed" if opened else None
