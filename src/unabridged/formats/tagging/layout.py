"""The layout of a message or a cell: wrapped lines, columns, an accelerator and its last sign."""

import bisect
from collections.abc import Sequence

import regex

from unabridged.formats.document import splice
from unabridged.formats.inline import runs_on
from unabridged.formats.placeholders import masked

_COLUMN = regex.compile(r"(?<=\S)(?: *+\t[ \t]*+| \| | {3,}+|(?<![.!?:]) {2})(?=\S)")
_TAB = regex.compile(r"(?<=\S) *+\t[ \t]*+(?=\S)")
_LINE = regex.compile(r"[^\n]+")
_WRAP = regex.compile(r"(?<=\S) *+\r?\n[ \t]*+(?=\S)")
_SHORTEST_WRAPPED = 30
_ACCELERATOR = regex.compile(
    r"(?<=(?:^|[\s(])(?:\p{Lu}\p{Ll}*)?)[_&](?=\p{Ll}+(?![\w;])|(?<!\w.)\p{Lu}\p{Ll}*(?![\w;])|OK)"
)
_LONGEST_LABEL = 80
_ENDING = regex.compile(r"(?:\.\.\.|[.:…])?$")
_FIRST_CJK_SIGN = "\u2e80"


class Layout:
    """Joins wrapped lines, and makes each gap between columns a tab, which ends a sentence."""

    def __init__(self, text: str, syntax: str | None) -> None:
        self._syntax = syntax
        self._columns = _COLUMN.findall(text)
        text = _COLUMN.sub("\t", text)
        wraps = [wrap for wrap in _WRAP.finditer(text) if _is_soft(text, wrap)]
        self.text = splice(text, ((wrap.start(), wrap.end(), " ") for wrap in wraps))
        lines = list(_LINE.finditer(self.text))
        starts, gone = [line.start() for line in lines], 0
        self._wraps: list[list[tuple[float, str]]] = [[] for _ in lines]
        """For each line: how far along it was wrapped, and with what indentation."""
        for wrap in wraps:
            number = bisect.bisect_right(starts, at := wrap.start() - gone) - 1
            self._wraps[number].append(((at - starts[number]) / len(lines[number][0]), wrap[0]))
            gone += len(wrap[0]) - 1

    def restore(self, text: str) -> str:
        lines = list(_LINE.finditer(text))
        if any(self._wraps) and len(lines) == len(self._wraps):
            text = _replaced(text, lines, [*map(self._wrapped, lines, self._wraps)])
        tabs = list(_TAB.finditer(text))
        return _replaced(text, tabs, self._columns) if len(tabs) == len(self._columns) else text

    def _wrapped(self, line: regex.Match, wraps: Sequence[tuple[float, str]]) -> str:
        text = masked(line[0], self._syntax)
        spaces = [found.start() for found in regex.finditer(r"(?<=\S) (?=\S)", text)]
        chosen = {}
        for share, code in wraps if spaces else []:
            after = bisect.bisect(spaces, wanted := share * len(text))
            _, at = min((abs(at - wanted), at) for at in spaces[max(0, after - 1) : after + 1])
            chosen[at] = code
        return splice(line[0], ((at, at + 1, code) for at, code in chosen.items()))


def without_accelerator(text: str, syntax: str) -> tuple[str, str]:
    """A label without the sign of `_Save` or `E&xit`, and that sign with its letter."""
    found = list(_ACCELERATOR.finditer(masked(text, syntax))) if len(text) <= _LONGEST_LABEL else []
    if len(found) != 1:
        return text, ""
    at = found[0].start()
    return text[:at] + text[at + 1 :], text[at : at + 2]


def with_accelerator(gaps: Sequence[str], accelerator: str) -> list[str]:
    """Mark the same letter if the text between the placeholders has it, or else another."""
    sign, letter = accelerator[0], accelerator[1]
    for wanted in (rf"(?i)\b{letter}", rf"(?i){letter}", r"[a-zA-Z]", r"[\p{Lu}\p{Ll}]"):
        for place, gap in enumerate(gaps):
            if found := regex.search(wanted, gap):
                marked = gap[: found.start()] + sign + gap[found.start() :]
                return [*gaps[:place], marked, *gaps[place + 1 :]]
    ending = _ENDING.search(gaps[-1])[0]
    return [*gaps[:-1], f"{gaps[-1].removesuffix(ending)}({sign}{letter.upper()}){ending}"]


def ended_like(source: str, text: str) -> str:
    """Models round off a label as if it were a sentence, and drop its colon or its dots."""
    wanted, given = _ENDING.search(source[-3:])[0], _ENDING.search(text[-3:])[0]
    open_ended = not text or text[-1].isalnum()
    if wanted != given and (given or open_ended) and text[-1:] < _FIRST_CJK_SIGN:
        return str(text.removesuffix(given).rstrip(" ") + wanted)
    return text


def _is_soft(text: str, wrap: regex.Match) -> bool:
    line = text[text.rfind("\n", 0, wrap.start()) + 1 : wrap.start()]
    after = text[wrap.end() : wrap.end() + 40].partition("\n")[0]
    long = len(line) >= _SHORTEST_WRAPPED or "\t" in line
    return long and runs_on(line, after) and "\t" not in after


def _replaced(text: str, found: Sequence[regex.Match], new: Sequence[str]) -> str:
    return splice(text, ((at.start(), at.end(), own) for at, own in zip(found, new, strict=True)))
