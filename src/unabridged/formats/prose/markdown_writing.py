"""A translation as Markdown, in the plainest code that reads back as it was meant."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import regex

from unabridged.formats import markup
from unabridged.formats.inline import Piece
from unabridged.formats.markup import Tag
from unabridged.formats.prose import html
from unabridged.formats.segment import Segment

_SPECIAL = regex.compile(r"[\\`*\[\]<~${]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|!$|:(?=\w+:)")
_STARTS_BLOCK = regex.compile(
    r"""(?mx) ^\ * (?: \d{1,9} \K [.)] (?=\s|$)
    | \K (?: [-+*](?=\s|$) | [-*_=](?=[-*_=\s]*$) | \#(?=\#*(?:\s|$)) | > | ~(?=~~) | `(?=``[^`]*$)
           | \[(?=[^\]]*\]:) | :(?=::|\s) | !(?=!!) | \?(?=\?\?) ) )"""
)
_NEVER_SAFE = regex.compile(r"\\(?!\w)|<(?=[a-zA-Z/!?])")
_NEVER_SAFE_IN_MDX = regex.compile(r"\\(?!\w)|[<{]")
_AS_HTML = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "del"}
_MAY_WRAP = "\ud800"


class Writer(NamedTuple):
    """For one sentence of a page."""

    parse: Callable[[str], list[Piece]]
    mdx: bool
    block: str
    frame: tuple[Sequence[Piece], Sequence[Piece]]
    """The markup before and after it."""
    width: int | None
    newline: str

    def serialise(self, segment: Segment, text: str) -> str:
        text = regex.sub(r"[ \t\r\n]+", " ", text).strip(" ")
        before, after = ("".join(piece.code for piece in side) for side in self.frame)
        own = [
            Piece("text", p) if isinstance(p, str) else Piece("alone") for p in markup.parts(text)
        ]
        meant = _outline([*self.frame[0], *own, *self.frame[1]])
        never_safe = _NEVER_SAFE_IN_MDX if self.mdx else _NEVER_SAFE
        for tags, quote in (
            (segment.tags, partial(_escaped, pattern=never_safe)),
            (segment.tags, _escaped),
            (_as_html(segment.tags), _escaped),
        ):
            code = before + markup.serialise(text, tags, partial(_breakable, quote)) + after
            if _outline(html.settle(self.parse(code.replace(_MAY_WRAP, " ")))) == meant:
                break
        code = _wrapped(code, self.width)
        if self.block in ("th", "td"):
            return code.replace("|", "\\|") + " " * code.endswith("\\")
        if self.block == "paragraph":
            code = _STARTS_BLOCK.sub(r"\\\g<0>", code)
        else:
            code = regex.sub(r"(?<!\S)#+$", r"\\\g<0>", code)
        return str(code.replace("\n", self.newline))


def as_markdown(text: str, starts_block: bool) -> str:
    """Plain text, with nothing in it that could be read as markup."""
    return str(_STARTS_BLOCK.sub(r"\\\g<0>", _escaped(text))) if starts_block else _escaped(text)


def _outline(pieces: Sequence[Piece]) -> str:
    """The text, with a sign wherever there is markup."""
    text = "".join(piece.text if piece.kind == "text" else "\0" for piece in pieces)
    return str(regex.sub(r"\s*\0[\s\0]*", "\0", " ".join(text.split())))


def _escaped(text: str, pattern: regex.Pattern = _SPECIAL) -> str:
    return str(pattern.sub(r"\\\g<0>", text))


def _breakable(quote: Callable[[str], str], text: str) -> str:
    """A line may start with a letter, which means nothing to Markdown."""
    return str(regex.sub(r" (?=\p{L})", _MAY_WRAP, quote(text)))


def _as_html(tags: Sequence[Tag]) -> list[Tag]:
    """Stars mean nothing between a sign and a letter, where an element still does."""
    return [
        tag.model_copy(update={"opening": f"<{name}>", "closing": f"</{name}>"})
        if (name := _AS_HTML.get(tag.opening))
        else tag
        for tag in tags
    ]


def _wrapped(code: str, width: int | None) -> str:
    first, *rest = code.split(_MAY_WRAP)
    written, column = [first], len(first)
    for word in rest:
        full = width is not None and column + 1 + len(word.partition("\n")[0]) > width
        written += ["\n" if full else " ", word]
        column = len(word.rpartition("\n")[2]) + (0 if full or "\n" in word else column + 1)
    return "".join(written)
