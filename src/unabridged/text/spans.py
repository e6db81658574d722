"""Finding the parts of a text that must reach the translation unchanged."""

from collections.abc import Callable
from typing import NamedTuple

import regex

from unabridged.text.words import DENSE

# \X counts back over all the flags before one, so a row of flags would take quadratic time.
CLUSTER = r"(?:\p{Regional_Indicator}{1,2}+|\X)"
# These scripts set no space between a name and the words, or the endings, around it.
_ATTACHED = DENSE + r"\p{Hangul}ー"

# Every repeat is bounded or possessive, so the search takes time in proportion to the text.
_WORDLIKE = r"""
    (?<![\w.+-]) [\w.+-]{1,64}+ @ [\w-]{1,63}+ (?:\.[\w-]{1,63}+){1,8}     # help@example.org
  | (?<![a-zA-Z]) (?:[a-zA-Z]{2,12}+://|www\.|mailto:)                    # addresses
    (?: [^\s<>"“”„«»()\[\]ATTACHED、。，！？；：（）「」.,;:!?'’]
      | [.,;:!?'’]{1,8}+ (?=[^\s<>"“”„«»)\]ATTACHED])
      | \([^\s()]{0,200}+\) | \[[^\s\[\]]{0,200}+\] )++
  | (?<![\w\\]) (?: [A-Za-z]: | %\w{1,40}+% | HK[A-Z_]{2,20}+ | \\(?=\\\w{2}) ) \\     # C:\Users
    (?: [\w.$~-]{1,100}+ (?:[ ][\p{Lu}\d(][\w.()-]{0,100}+){0,3}+ \\{1,2}+ ){0,40}+
    (?: Program[ ]Files | [\w$~*-]{0,100}+ (?:\.[\w*]{1,40}+){0,8}+ )
  | (?<![\w/.<>}%]) ~? (?:/\.?[A-Za-z_][\w-]{0,100}+ (?:\.\w{1,40}+){0,8}+){2,40}+ /?    # /usr/bin
  | [$%\#]? \{ (?: [^{}\n]{1,200}+                                         # {name} {{a.b}} ${x}
      | \{ (?:[^{}\n]{1,200}+ | \{[^{}\n]{0,200}+\}){0,20}+ \} ){0,20}+ \}
  | (?<!\d) %[A-Z_][A-Z_0-9]{1,40}+%                                       # %USER%
  | (?<!\d) % (?:\d{1,2}\$|\(\w{1,60}\))? [-+\#0']{0,3} (?:\d{1,3}|\*)? (?:\.(?:\d{1,3}|\*))?
    (?:hh|ll|[hlLqjzt])? [a-zA-Z@]                                        # %s %2$d %(name)s
  | (?<!\d) %\d{1,2}+ | %%
  | \$[A-Za-z_]\w{0,60}+ | \$\(\w{1,60}+\)                                 # $HOME
  | `[^`\n]{1,200}+`
  | &(?:[a-zA-Z]{2,10}+|\#x?[0-9a-fA-F]{1,6}+);
  | (?<![\w@]) [@\#][A-Za-z_]\w{1,60}+                                     # @name #topic
"""
_ORNAMENT = r"""
    </?[A-Za-z][\w:.-]{0,60}+                                   # but not <your name here>
    (?: \s (?=[^<>\n=]{0,500}+ = | \s*+/?> | (?:open|hidden|disabled|checked|selected|required)\b)
      [^<>\n]{0,500}+ )? /?>
  | \\[ntr]
  | \x1b\[[\d;]{0,40}+m                                                   # terminal colours
  | \p{Regional_Indicator}{1,2}+
  | (?=\p{Extended_Pictographic}|[\d\#*]\uFE0F?\u20E3) \X
"""
_SPAN = regex.compile(
    "(?:{})|(?P<ornament>{})".format(
        _WORDLIKE.replace(r"\w", r"[\w--[ATTACHED]]").replace("ATTACHED", _ATTACHED), _ORNAMENT
    ),
    regex.VERBOSE | regex.VERSION1,
)
_CLUSTER = regex.compile(CLUSTER)
# The most characters of a subword that are tried around one that is unknown alone.
_LONGEST_SUBWORD = 4
_LETTERS = regex.compile(r"[\p{L}\p{M}\p{N}]++(?:-[\p{L}\p{M}\p{N}]++)*+")


class Span(NamedTuple):
    start: int
    end: int
    ornament: bool
    """Markup, an emoji or a sign: no part of the grammar, unlike a placeholder or a name."""


def find_spans(text: str) -> list[Span]:
    """Placeholders, addresses, markup, code and emoji, in order."""
    return [
        Span(match.start(), match.end(), bool(match["ornament"])) for match in _SPAN.finditer(text)
    ]


def find_foreign(text: str, known: Callable[[str], bool], whole_words: bool) -> list[Span]:
    """The characters that are not `known`, alone or with their neighbours in a longer subword.

    With `whole_words`, a letter takes its word along.
    """
    if all(known(character) for character in set(text)):
        return []
    word_at: dict[int, tuple[int, int]] = {}
    if whole_words:
        for word in _LETTERS.finditer(text):
            word_at |= dict.fromkeys(range(*word.span()), word.span())
    spans = []
    for cluster in _CLUSTER.finditer(text):
        if not known(cluster[0]) and not _known_in_place(text, cluster.span(), known):
            start, end = word_at.get(cluster.start()) or cluster.span()
            spans.append(Span(start, end, not cluster[0][0].isalnum()))
    return spans


def _known_in_place(text: str, place: tuple[int, int], known: Callable[[str], bool]) -> bool:
    start, end = place
    around = (
        text[first : first + length]
        for length in range(end - start + 1, _LONGEST_SUBWORD + 1)
        for first in range(max(0, end - length), start + 1)
    )
    return text[start].isalpha() and any(known(run) for run in around if run.isalpha())


def merge(spans: list[Span], text: str) -> list[Span]:
    """Join spans that overlap or touch, and ornaments with only spaces between them."""
    merged: list[Span] = []
    for span in sorted(spans):
        last = merged[-1] if merged else None
        both = bool(last and last.ornament and span.ornament)
        if last and (span.start <= last.end or (both and text[last.end : span.start].isspace())):
            inside = span.end <= last.end
            merged[-1] = last if inside else Span(last.start, span.end, both)
        else:
            merged.append(span)
    return merged
