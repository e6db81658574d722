"""A segment's plain text as the translator should see it, and the way back from its answer.

The translator protects common placeholders itself. This adds what only the file knows: its own
kinds of placeholder, their order, a plural's number, keyboard accelerators and layout.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

import regex

from unabridged.formats import markup, placeholders
from unabridged.formats.document import splice
from unabridged.formats.inline import runs_on
from unabridged.formats.segment import Segment
from unabridged.text.spans import Span, find_spans, merge

# Options, identifiers, paths and control characters in a program's message.
_LITERAL = regex.compile(
    r"""(?<![\w-]) (?: --[a-zA-Z\d][\w-]*+ (?:\[?=[\w<>|,-]*[\w>]\]?)? | -[a-zA-Z](?![\w-]) )
      | (?<![\w%]) [a-zA-Z\d]*+ (?:_++[a-zA-Z\d]++)++ (?:\(\))?
      | (?<![\w/.<]) ~?(?:/[\w.-]*\w){2,}+/?
      | [\x01-\x08\x0b-\x1a\x1c-\x1f]++""",
    regex.VERBOSE,
)
_ACCELERATOR = regex.compile(
    r"(?<=(?:^|[\s(])(?:\p{Lu}\p{Ll}*)?)[_&](?=\p{Ll}+(?![\w;])|(?<!\w.)\p{Lu}\p{Ll}*(?![\w;])|OK)"
)
_LONGEST_LABEL = 80
_COLUMN = regex.compile(r"(?<=\S)(?: *+\t[ \t]*+| \| | {3,}+|(?<![.!?:]) {2})(?=\S)")
_TAB = regex.compile(r" *\t[ \t]*")
_WRAP = regex.compile(r"(?<=\S) *+\r?\n[ \t]*+(?=\S)")
_SHORTEST_WRAPPED = 30
_ENDING = regex.compile(r"(?:\.\.\.|[.:…])?$")
_GLUE = regex.compile(r"[^\w\s]{1,3}")


class Hidden:
    """With `disguised`, all that must survive gets a name that the translator surely protects."""

    def __init__(self, segment: Segment, disguised: bool = False) -> None:
        self._segment = segment
        self._plain = text = segment.plain()
        self._accelerator = ""
        self._columns: list[str] = []
        self._wraps: list[list[tuple[float, str]]] = []
        if segment.syntax is not None:
            text = self._without_accelerator(text)
        if not segment.running:
            text = self._without_layout(text)
        spans = _kept_spans(segment, text)
        self._kept = [text[span.start : span.end] for span in spans]
        self._names = self._name(text, disguised)
        self.text = splice(
            text, ((*span[:2], name) for span, name in zip(spans, self._names, strict=True))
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
        text = self._with_layout(text)
        return None if placeholders.placeholder_problem(self._plain, text, syntax) else text

    def gaps(self) -> list[str]:
        """The text before, between and after what must survive."""
        edges = [
            0,
            *(e for one in self._occurrences(self.text) for e in one.span()),
            len(self.text),
        ]
        return [self.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]

    def around(self, gaps: Sequence[str]) -> str:
        return "".join(gap + name for gap, name in zip(gaps, [*self._names, ""], strict=True))

    def _occurrences(self, text: str) -> list[regex.Match]:
        if not self._names:
            return []
        numbers = [name for name in self._names if name.isdigit()]
        others = [name for name in self._names if not name.isdigit()]
        choices = [r"\L<others>"] * bool(others) + [rf"(?<!\d){n}(?!\d)" for n in numbers]
        lists = {"others": others} if others else {}
        return list(regex.finditer("|".join(choices), text, **lists))

    def _name(self, text: str, disguised: bool) -> list[str]:
        fresh: Iterator[str] = (
            name for number in itertools.count(1) if (name := f"{{{number}}}") not in text
        )
        count, times = self._segment.count, Counter(self._kept)
        counts = [kept for kept in self._kept if placeholders.is_count(kept)]
        names = []
        for kept in self._kept:
            if disguised:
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

    def _without_accelerator(self, text: str) -> str:
        masked = placeholders.pattern(self._segment.syntax).sub(lambda m: "#" * len(m[0]), text)
        found = list(_ACCELERATOR.finditer(masked)) if len(text) <= _LONGEST_LABEL else []
        if len(found) != 1:
            return text
        at = found[0].start()
        self._accelerator = text[at : at + 2]
        return text[:at] + text[at + 1 :]

    def _as_message(self, gaps: list[str]) -> list[str]:
        syntax = self._segment.syntax
        if syntax in placeholders.PRINTF:
            gaps = [regex.sub("%%?", "%%", gap) for gap in gaps]
        if syntax == "java":  # where an apostrophe quotes what follows
            gaps = [regex.sub(r"(?<=\w)''?(?=\w|$)", "’", gap) for gap in gaps]
        if syntax in ("", "icu"):  # as it does before a brace in ICU's messages
            gaps = [regex.sub(r"(?<=\b\p{L}{1,2})'$", "’", gap) for gap in gaps[:-1]] + gaps[-1:]
        # Models round off a label as if it were a sentence.
        wanted, given = _ENDING.search(self.text)[0], _ENDING.search(gaps[-1])[0]
        if wanted != given and (given or gaps[-1][-1:].isalnum()) and gaps[-1][-1:] < "\u2e80":
            gaps[-1] = gaps[-1].removesuffix(given).rstrip(" ") + wanted
        return self._with_accelerator(gaps) if self._accelerator else gaps

    def _with_accelerator(self, gaps: list[str]) -> list[str]:
        sign, letter = self._accelerator[0], self._accelerator[1]
        for wanted in (rf"(?i)\b{letter}", rf"(?i){letter}", r"[a-zA-Z]", r"[\p{Lu}\p{Ll}]"):
            for place, gap in enumerate(gaps):
                if found := regex.search(wanted, gap):
                    gaps[place] = gap[: found.start()] + sign + gap[found.start() :]
                    return gaps
        ending = _ENDING.search(gaps[-1])[0]
        return [*gaps[:-1], f"{gaps[-1].removesuffix(ending)}({sign}{letter.upper()}){ending}"]

    def _without_layout(self, text: str) -> str:
        """Join wrapped lines, and make each gap between columns a tab, which ends a sentence."""
        self._columns = _COLUMN.findall(text)
        text = _COLUMN.sub("\t", text)
        wraps = {}
        for wrap in _WRAP.finditer(text):
            line = text[text.rfind("\n", 0, wrap.start()) + 1 : wrap.start()]
            after = text[wrap.end() : wrap.end() + 40].partition("\n")[0]
            long = len(line) >= _SHORTEST_WRAPPED or "\t" in line
            if long and runs_on(line, after) and "\t" not in after:
                wraps[wrap.start()] = wrap
        joined = splice(
            text,
            (
                (wrap.start(), wrap.end(), " " + "\0" * (len(wrap[0]) - 1))
                for wrap in wraps.values()
            ),
        )
        for line in regex.finditer(r"[^\n]+", joined):
            size = len(line[0].replace("\0", ""))
            self._wraps.append(
                [
                    (len(joined[line.start() : at].replace("\0", "")) / size, wraps[at][0])
                    for at in range(*line.span())
                    if at in wraps
                ]
            )
        return joined.replace("\0", "")

    def _with_layout(self, text: str) -> str:
        lines = list(regex.finditer(r"[^\n]+", text))
        if any(self._wraps) and len(lines) == len(self._wraps):
            wrapped = map(self._wrapped, (line[0] for line in lines), self._wraps)
            text = splice(
                text, ((at.start(), at.end(), new) for at, new in zip(lines, wrapped, strict=True))
            )
        tabs = [tab for tab in _TAB.finditer(text) if text[tab.start() - 1 : tab.start()].strip()]
        if len(tabs) == len(self._columns):
            text = splice(
                text,
                (
                    (tab.start(), tab.end(), gap)
                    for tab, gap in zip(tabs, self._columns, strict=True)
                ),
            )
        return text

    def _wrapped(self, line: str, wraps: Sequence[tuple[float, str]]) -> str:
        masked = placeholders.pattern(self._segment.syntax).sub(lambda m: "#" * len(m[0]), line)
        spaces = [found.start() for found in regex.finditer(r"(?<=\S) (?=\S)", masked)]
        chosen = {
            min(spaces, key=lambda at: abs(at - share * len(line))): code
            for share, code in (wraps if spaces else [])
        }
        return splice(line, ((at, at + 1, code) for at, code in sorted(chosen.items())))


def _kept_spans(segment: Segment, text: str) -> list[Span]:
    found = list(placeholders.pattern(segment.syntax).finditer(text))
    if segment.syntax is not None:
        masked = placeholders.pattern(segment.syntax).sub(lambda m: "%" * len(m[0]), text)
        found += _LITERAL.finditer(masked)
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
    return spans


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
