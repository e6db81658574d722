"""A segment's plain text as the translator should see it, and the way back from its answer.

The translator protects common placeholders itself. This adds what only the file knows: its own
kinds of placeholder, their order, a plural's number, keyboard accelerators and layout.
"""

import itertools
import re
from collections import Counter

import regex

from unabridged.formats import markup, placeholders
from unabridged.formats.catalogue.messages import ELEMENT, count_pairs
from unabridged.formats.document import splice
from unabridged.formats.segment import Segment
from unabridged.formats.tagging import layout
from unabridged.text.spans import Span, find_spans, merge

# Options, identifiers, paths, arguments and control characters in a program's message.
_LITERAL = regex.compile(
    r"""(?<![\w-]) (?: --[a-zA-Z\d][\w-]*+ (?:\[?=[\w<>|,-]*[\w>]\]?)? | -[a-zA-Z](?![\w-]) )
      | (?<![\w%]) [a-zA-Z\d]*+ (?:_++[a-zA-Z\d]++)++ (?:\(\))?
      | (?<![\w/.<]) ~?(?:/[\w.-]*\w){2,}+/?
      | \\[a-zA-Z]++ | \[[A-Z][A-Z_-]++\]
      | (?<![\w%]) (?=[\w ,./:-]{0,40}?(?:yy|YY|MM|dd|DD|HH|hh|mm))  # a pattern of dates
        (?&field) (?: (?:[,./:-]\ ?|\ |'?T'?) (?&field) ){1,12} (?!\w)
      | ^ (?:yy(?:yy)?|MMMM?|EEEE?) $
      | [\x01-\x08\x0b-\x1a\x1c-\x1f]++
      (?(DEFINE) (?P<field> (?:yy(?:yy)?|YY(?:YY)?|M{2,4}|d{2,4}|DD|E{2,4}|HH|hh|mm|ss|SSS|LLLL?)++
                          | Do | [yMdDEHhmsaAzZ] ) )""",
    regex.VERBOSE,
)
_QUOTES = {"''", '""', "`'", "``", "‘’", "“”", "<>", "[]"}
_FRESH = re.compile(r"\{\d+\}")
_GLUE = regex.compile(r"[^\w\s]{1,3}")


class SegmentMask:
    """When `strict`, all that must survive gets a name that the translator surely protects."""

    def __init__(self, segment: Segment, strict: bool = False) -> None:
        self._segment = segment
        self._plain = text = segment.plain()
        self._accelerator = ""
        if segment.syntax is not None:
            text, self._accelerator = layout.without_accelerator(text, segment.syntax)
        self._layout = None if segment.running else layout.Layout(text, segment.syntax)
        text = self._layout.text if self._layout else text
        spans = _kept_spans(segment, text, strict)
        self._kept = [text[span.start : span.end] for span in spans]
        self._names = self._name(text, strict)
        backwards = [*reversed(range(len(spans)))]
        self.ordered = strict and bool(
            count_pairs(text) or _in_order(self._kept, backwards, segment.syntax) is None
        )
        self.text = splice(
            text,
            ((span.start, span.end, name) for span, name in zip(spans, self._names, strict=True)),
        )

    def restore(self, output: str) -> str | None:
        """The translation as the file needs it. None if it lost something, or the order."""
        if output == self.text:
            return self._plain
        syntax = self._segment.syntax
        found = self._occurrences(output)
        if Counter(one[0] for one in found) != Counter(self._names):
            return None
        waiting: dict[str, list[int]] = {}
        for place in reversed(range(len(self._names))):
            waiting.setdefault(self._names[place], []).append(place)
        order = [waiting[one[0]].pop() for one in found]
        kept = _in_order(self._kept, order, syntax)
        if kept is None:
            return None
        edges = [0, *(edge for one in found for edge in one.span()), len(output)]
        gaps = [output[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        if syntax is not None:
            gaps = self._as_message(gaps)
        text = gaps[0] + "".join(kept[n] + gap for n, gap in zip(order, gaps[1:], strict=True))
        text = self._layout.restore(text) if self._layout else text
        if count_pairs(text) < count_pairs(self._plain):
            return None
        return None if placeholders.placeholder_problem(self._plain, text, syntax) else text

    def accepts(self, translation: str) -> bool:
        # Plural forms may share a source.
        return (self._segment.count or 1) == 1 and not placeholders.placeholder_problem(
            self._plain, translation, self._segment.syntax
        )

    def strictest(self) -> "SegmentMask":
        return SegmentMask(self._segment, strict=True)

    def _occurrences(self, text: str) -> list[re.Match[str]]:
        if not self._names:
            return []
        names = set(self._names)
        choices = [
            rf"(?<!\d){name}(?!\d)" if name.isdigit() else re.escape(name)
            for name in sorted(names, key=lambda name: (-len(name), name))
            if not _FRESH.fullmatch(name)
        ]
        found = re.finditer("|".join([*choices, _FRESH.pattern]), text)
        return [one for one in found if one[0] in names]

    def _name(self, text: str, strict: bool) -> list[str]:
        used = set(_FRESH.findall(text))
        fresh = (name for number in itertools.count(1) if (name := f"{{{number}}}") not in used)
        count, times = self._segment.count, Counter(self._kept)
        counts = [kept for kept in self._kept if placeholders.is_count(kept)]
        names = []
        for kept in self._kept:
            if strict:
                names.append(next(fresh))
            elif count is not None and counts == [kept] and str(count) not in text:
                # A real number makes the model choose the noun's form.
                names.append(str(count))
            elif find_spans(kept) == [(0, len(kept), False)] and (
                times[kept] == 1 or not placeholders.in_turn(kept)
            ):
                names.append(kept)
            else:
                names.append(next(fresh))
        return names

    def _as_message(self, gaps: list[str]) -> list[str]:
        syntax = self._segment.syntax
        if syntax in placeholders.PRINTF:
            gaps = [regex.sub("%%?", "%%", gap) for gap in gaps]
        if syntax == "java":  # where an apostrophe quotes what follows
            gaps = [regex.sub(r"(?<=\w)''?(?=\w|$)", "’", gap) for gap in gaps]
        gaps = [*gaps[:-1], layout.ended_like(self.text, gaps[-1])]
        return layout.with_accelerator(gaps, self._accelerator) if self._accelerator else gaps


def _kept_spans(segment: Segment, text: str, elements: bool) -> list[Span]:
    found = list(placeholders.pattern(segment.syntax).finditer(text))
    if elements and count_pairs(text):
        found += ELEMENT.finditer(text)
    if segment.syntax is not None:
        found += _LITERAL.finditer(placeholders.masked(text, segment.syntax))
    readings = {markup.reading(mark, segment.tags) for mark in markup.marks(segment.source)}
    if words := [word for word in readings if word.strip()]:
        found += regex.finditer(r"\L<words>", text, words=words)
    needed = {place for one in found for place in range(*one.span())}
    every = merge(
        [*(Span(one.start(), one.end(), False) for one in found), *find_spans(text)], text
    )
    spans: list[Span] = []
    for span in (one for one in every if not needed.isdisjoint(range(one.start, one.end))):
        if spans and _GLUE.fullmatch(text, spans[-1].end, span.start):  # as in %s:%d
            span = span._replace(start=spans.pop().start)
        spans.append(span)
    return spans if segment.syntax is None else _with_signs(spans, text)


def _with_signs(spans: list[Span], text: str) -> list[Span]:
    """Models drop or change the quotes of `'%s'` and the sign of `#%d`, so those are kept too."""
    wider: list[Span] = []
    for start, end, _ in spans:
        free = start > (wider[-1].end if wider else 0)
        if free and text[start - 1] + text[end : end + 1] in _QUOTES:
            start, end = start - 1, end + 1
        elif free and text[start - 1] in "$#@":
            start -= 1
        wider.append(Span(start, end, False))
    return wider


def _in_order(kept: list[str], order: list[int], syntax: str | None) -> list[str] | None:
    """What is kept, with placeholders numbered if they changed places. None if they cannot be."""
    turns = [[*filter(placeholders.in_turn, placeholders.find(one, syntax))] for one in kept]
    moved = [place for place in order if turns[place]]
    if moved == sorted(moved) or syntax is None:
        return kept
    numbered = placeholders.numbered([one for own in turns for one in own], syntax)
    if numbered is None:
        return None
    each = iter(numbered)
    return [
        placeholders.pattern(syntax).sub(
            lambda found: next(each) if placeholders.in_turn(found[0]) else found[0], one
        )
        for one in kept
    ]
