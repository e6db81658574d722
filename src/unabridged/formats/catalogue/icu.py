"""ICU messages with `plural` and `select`, as one whole sentence for each case.

The text around a choice moves into each of its branches, as it may have to agree with them.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import regex

from unabridged.formats.catalogue.plurals import category_sources
from unabridged.text.languages import Language

MAX_VARIANTS = 500
MAX_DEPTH = 20

_CHOICE = regex.compile(
    r"\{\s*+([\w.]++)\s*+,\s*+(plural|selectordinal|select)\s*+,(?:\s*+offset\s*+:\s*+\d++)?"
)
_BRANCH = regex.compile(r"\s*+(=?[\w.-]++)\s*+\{")
_END = regex.compile(r"\s*+\}")
_TOKEN = regex.compile(r"''|'[{}#][^']*+'|[{}#]|[^{}#']++|'")
_ELISION = regex.compile(r"(?<=\p{L})'(?=\{(?!\{)|[}#]|<\d)")


class TooComplex(Exception):
    """The message is past `MAX_VARIANTS` or `MAX_DEPTH`."""


@dataclass(frozen=True)
class Variant:
    label: str
    """The branches that lead to it, such as `female, one`. Empty in a plain message."""
    text: str
    count: int | None = None


@dataclass(frozen=True)
class _Choice:
    head: str
    name: str
    kind: str
    branches: Mapping[str, "_Parts"]


@dataclass(frozen=True)
class _Number:
    """A `#`, and the argument that it shows."""

    name: str


_Parts = list[str | _Number | _Choice]


class Message:
    """With `languages`, its plural branches become those of the second."""

    def __init__(self, text: str, languages: tuple[Language, Language] | None = None) -> None:
        self._languages = languages
        self.variants: list[Variant] = []
        parts: _Parts = [text]
        if _CHOICE.search(text) and (parsed := _parse(text, 0, None, 0)):
            parts = parsed[0] if parsed[1] == len(text) else parts
        self._frame = list(self._expand(parts, (), None, None))

    @property
    def worded(self) -> list[Variant]:
        return [one for one in self.variants if one.text.strip()]

    def join(self, texts: Mapping[str, str]) -> str:
        """The message with these texts for its variants, by label."""
        if self._frame == [self.variants[0]]:
            return texts[""]
        return "".join(part if isinstance(part, str) else texts[part.label] for part in self._frame)

    def _expand(
        self, parts: _Parts, path: tuple[str, ...], number: str | None, count: int | None
    ) -> Iterator[str | Variant]:
        """`number` is the argument that a `#` would show here."""
        place = next((n for n, part in enumerate(parts) if isinstance(part, _Choice)), None)
        if len(self.variants) >= MAX_VARIANTS or len(path) > MAX_DEPTH:
            raise TooComplex
        if place is None:
            text = "".join(_serialised(part, number) for part in parts) if path else str(parts[0])
            self.variants.append(Variant(", ".join(path), text, count))
            yield self.variants[-1]
            return
        choice = parts[place]
        assert isinstance(choice, _Choice)
        yield choice.head
        for label, (own, sample) in self._branches(choice).items():
            yield f" {label} {{"
            whole = [*parts[:place], *choice.branches[own], *parts[place + 1 :]]
            shown = None if choice.kind == "select" else choice.name
            yield from self._expand(whole, (*path, label), shown, sample)
            yield "}"
        yield "}"

    def _branches(self, choice: _Choice) -> dict[str, tuple[str, int | None]]:
        if choice.kind == "select" or not self._languages or "other" not in choice.branches:
            return {label: (label, None) for label in choice.branches}
        texts = {
            label: "".join(_serialised(part, choice.name) for part in parts)
            for label, parts in choice.branches.items()
        }
        return category_sources(texts, *self._languages, choice.kind == "selectordinal")


def escaped(text: str) -> str:
    """The apostrophe of `l'{name}` would quote the brace, so it becomes a typographic one.

    Doubling it would do for ICU alone, and a file rarely says whether ICU will read it.
    """
    return str(_ELISION.sub("’", text))


def _serialised(part: str | _Number | _Choice, number: str | None) -> str:
    if isinstance(part, _Number):
        return "#" if part.name == number else f"{{{part.name}, number}}"
    if isinstance(part, _Choice):
        return f"{{{part.name}}}"
    return "'#'" if part == "#" and number else part


def _parse(text: str, at: int, number: str | None, depth: int) -> tuple[_Parts, int] | None:
    """The parts up to an unmatched brace, and its place. None if this is not ICU's syntax."""
    if depth > MAX_DEPTH:
        raise TooComplex
    parts: _Parts = []
    braces = 0
    while at < len(text) and (braces or text[at] != "}"):
        if choice := _CHOICE.match(text, at):
            branches, at = {}, choice.end()
            shown = number if choice[2] == "select" else choice[1]
            while branch := _BRANCH.match(text, at):
                if not (inner := _parse(text, branch.end(), shown, depth + 1)):
                    return None
                branches[branch[1]], at = inner[0], inner[1] + 1
            if not branches or not (end := _END.match(text, at)):
                return None
            parts.append(_Choice(choice[0], choice[1], choice[2], branches))
            at = end.end()
        else:
            token = _TOKEN.match(text, at)[0]
            braces += (token == "{") - (token == "}")
            parts.append(_Number(number) if token == "#" and number and not braces else token)
            at += len(token)
    return parts, at
