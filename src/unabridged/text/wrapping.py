"""Hard-wrapped prose: joining the lines of a sentence, and wrapping its translation again.

Lists, headings and files with one sentence a line are not wrapped, so a line break counts as soft
only on evidence: how the line ends, how the next begins, and whether the next word would have fit.
"""

import bisect
import itertools
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import regex
from icu4py.breakers import LineBreaker, WordBreaker

from unabridged.text.languages import Language
from unabridged.text.sentences import ends_sentence, runs_into
from unabridged.text.spans import find_spans
from unabridged.text.windows import WINDOW_CHARACTERS
from unabridged.text.words import DENSE

# Lines are judged so many at a time, so that a file of any size streams.
_AT_ONCE = 256
# In columns. A narrower block is a list, and in a wider one each line is a paragraph.
_NARROWEST, _WIDEST = 20, 132
# People who wrap by hand leave this much of the width unused.
_SLACK = 0.15
# These mark the end of a sentence with nothing but a space.
_WITHOUT_STOPS = {"th", "lo"}

_MARGIN = regex.compile(r"[\s>]*+")
_ITEM = regex.compile(r"(?:[-*+•‣◦▪–—]|#{1,6}|\(?(?:\d{1,3}(?:\.\d{1,2})*|\p{LC})[.)])\s|[・●■|]")
_NOT_PROSE = regex.compile(r"\t|\S {3,}\S|^#{1,6} |^[^\p{L}\p{N}]*+$|[{};]$(?<=[=(].*)")
_SMALL = regex.compile(r"""[\p{Ps}"'“‘„«¿]*+\p{Ll}++(?![\p{Lu}:=_])""")
_CAPITAL = regex.compile(r"\P{L}*+\p{Lu}")
_UNCASED = regex.compile(r"\P{L}*+\p{Lo}")
_PAUSE = regex.compile(r"[,，、،]$|\p{L}[-\u00ad]$")
# What leads into a list ends so, and so do the clauses of a contract.
_CLAUSE_END = regex.compile(r"(?:[:;：；]|[;,] \p{Ll}{1,4})$")
_INNER_MARK = regex.compile(r"[,.;!?] ")
_FIRST_WORD = regex.compile(rf"[{DENSE}]{{1,4}}|\S+")
_TIGHT = regex.compile(rf"[{DENSE}\u3000-\u303f\u30fc\uff00-\uffef]")
_BROKEN_WORD = regex.compile(r"(?<![\p{L}-])\p{L}++-$")
# As in "Ein- und Ausgang", where the hyphen stands for a part of the next word.
_AFTER_OPEN_HYPHEN = regex.compile(r"(?:and|or|und|oder|bzw|sowie|og|och|eller)\b")
_LINE_END = regex.compile(r"(\r?\n)")


@dataclass(frozen=True)
class Wrapped:
    """Lines that are to be translated as one text. Most often it is a single line."""

    lines: Sequence[str]

    @property
    def text(self) -> str:
        if len(self.lines) == 1:
            return self.lines[0]
        return join_lines([_core(line) for line in self.lines])

    def rewrap(self, translation: str, language: Language) -> list[str]:
        """The translation over as many lines, each with its margin and its share of the length."""
        if len(self.lines) == 1:
            return [translation]
        if translation == self.text:
            return list(self.lines)
        shares = [width(_core(line)) for line in self.lines]
        parts = wrap(translation.strip(), shares, language)
        return [
            _margin(line) + part + line[len(line.rstrip()) :] if part else ""
            for line, part in itertools.zip_longest(self.lines, parts, fillvalue="")
        ]


class Prose:
    """A string with its soft line breaks taken out, and the way to put them into a translation."""

    def __init__(self, text: str, language: Language) -> None:
        parts = _LINE_END.split(text)
        self._groups = list(unwrapped(parts[::2], language)) if parts[1:] else [Wrapped(parts)]
        self._newline = parts[1] if parts[1:] else "\n"
        self._is_wrapped = len(self._groups) < len(parts[::2])
        joined = self._newline.join(group.text for group in self._groups)
        self.text: str = joined if self._is_wrapped else text

    def restore(self, translation: str, language: Language) -> str:
        lines = _LINE_END.split(translation)[::2]
        if not self._is_wrapped or len(lines) != len(self._groups):
            return translation
        pairs = zip(self._groups, lines, strict=True)
        return self._newline.join(one for own, line in pairs for one in own.rewrap(line, language))


def unwrapped(lines: Iterable[str], language: Language) -> Iterator[Wrapped]:
    """Every line, in order, with those of a wrapped sentence together."""
    for batch in _batches(lines, language):
        start = 0
        for end, soft in enumerate(_soft_breaks(batch, language), 1):
            if not soft:
                yield Wrapped(batch[start:end])
                start = end


def sentence_windows(lines: Iterable[str], most: int, language: Language) -> Iterator[list[str]]:
    """Windows of about `most` lines, which `unwrapped` groups just as it would the whole text."""
    window: list[str] = []
    for batch in _batches(lines, language):
        window += batch
        if len(window) >= most or sum(map(len, window)) >= WINDOW_CHARACTERS:
            yield window
            window = []
    if window:
        yield window


def join_lines(lines: Sequence[str]) -> str:
    """Stripped lines as one, with a word that was hyphenated at a line's end made whole."""
    parts = []
    for line, after in itertools.pairwise(lines):
        if _AFTER_OPEN_HYPHEN.match(after):
            parts.append(line + " ")
        elif line.endswith("\u00ad") or (_BROKEN_WORD.search(line) and after[:1].islower()):
            parts.append(line[:-1])
        else:
            hyphen = line.endswith("-") and line[-2:-1].isalnum()
            tight = _TIGHT.match(line[-1:]) and _TIGHT.match(after)
            parts.append(line if hyphen or tight else line + " ")
    return "".join(parts) + lines[-1]


def wrap(text: str, shares: Sequence[float], language: Language) -> list[str]:
    """A line for each share, of about that part of the length; fewer if the words run out."""
    places = break_places(text, language)
    edges = list(itertools.accumulate(shares))
    cuts, low = [0], 0
    for number, edge in enumerate(edges[:-1][: len(places)]):
        # Leave a place for each of the breaks that are still to come.
        high = max(low, len(places) - (len(shares) - 1 - number))
        wanted = len(text) * edge / (edges[-1] or 1)
        after = bisect.bisect(places, wanted, low, high)
        if after > low and wanted - places[after - 1] < places[after] - wanted:
            after -= 1
        cuts.append(places[after])
        low = after + 1
    return [text[start:end].strip() for start, end in itertools.pairwise([*cuts, len(text)])]


def break_places(text: str, language: Language) -> list[int]:
    """Where a new line may start, by Unicode's rules and ICU's dictionaries of words."""
    places = set(itertools.accumulate(map(len, LineBreaker(text, language.code))))
    if not language.spaced:
        places &= set(itertools.accumulate(map(len, WordBreaker(text, language.code))))
    places -= {place for span in find_spans(text) for place in range(span.start + 1, span.end)}
    return sorted(
        place
        for place in places - {len(text)}
        if (text[place - 1] == " " or _TIGHT.match(text, place - 1))
        # A line that began so would be read as an item of a list.
        and not _ITEM.match(text, place)
    )


def width(text: str) -> int:
    """In columns: Chinese characters take two, and accents none."""
    if text.isascii():
        return len(text)
    shown = (one for one in text if unicodedata.category(one) not in ("Mn", "Cf"))
    return sum(2 if unicodedata.east_asian_width(one) in "WF" else 1 for one in shown)


def _batches(lines: Iterable[str], language: Language) -> Iterator[list[str]]:
    batch: list[str] = []
    characters = 0
    for line in lines:
        is_full = len(batch) >= 4 * _AT_ONCE or characters >= WINDOW_CHARACTERS
        if is_full or (
            len(batch) >= _AT_ONCE
            and (not line.strip() or ends_sentence(batch[-1], line, language))
        ):
            yield batch
            batch, characters = [], 0
        batch.append(line)
        characters += len(line)
    yield batch


def _soft_breaks(lines: Sequence[str], language: Language) -> list[bool]:
    """For each line, whether its sentence goes on in the next."""
    cores = [_core(line) for line in lines]
    pairs = list(itertools.pairwise([*cores, ""]))
    ended = [ends_sentence(line, after, language) for line, after in pairs]
    free = [
        not ended[place] and _may_join(line, after)
        for place, (line, after) in enumerate(itertools.pairwise([*lines, ""]))
    ]
    widths = _block_widths(lines)
    full = [
        free[place] and _is_full(lines[place], after, widths[place])
        for place, (_, after) in enumerate(pairs)
    ]
    # A full line before a small letter shows that the text is wrapped, and at what width.
    shown = [widths[n] for n, (_, after) in enumerate(pairs) if full[n] and _SMALL.match(after)]
    usual = max(shown, default=0)
    stopless = language.code in _WITHOUT_STOPS and sum(full) >= max(2, 0.7 * sum(free))

    soft = [False] * len(lines)
    reaches_stop = False
    for place in reversed(range(len(lines))):
        line, after = pairs[place]
        if not free[place]:
            pass
        elif _SMALL.match(after) and not reaches_stop:
            soft[place] = full[place] and bool(_CAPITAL.match(line) or _INNER_MARK.search(line))
        elif _SMALL.match(after):
            # One word alone is a label, and a short line in small letters is one of a chat.
            begun = _CAPITAL.match(line) or _INNER_MARK.search(line) or (place and free[place - 1])
            sure = full[place] or runs_into(line, after, language) or _PAUSE.search(line)
            soft[place] = bool(sure or (begun and " " in line))
        elif _UNCASED.match(after) or _UNCASED.match(line[-1]):
            soft[place] = (reaches_stop or stopless) and (full[place] or bool(_PAUSE.search(line)))
        elif reaches_stop and " " in line:
            wrapped = _INNER_MARK.search(line) or (
                widths[place] * (1 - _SLACK) <= usual and _is_full(lines[place], after, usual)
            )
            soft[place] = bool(full[place] and wrapped) or (
                width(line) >= _NARROWEST and runs_into(line, after, language)
            )
        closes = reaches_stop if soft[place] else bool(_CLAUSE_END.search(line[-8:]))
        reaches_stop = ended[place] or closes
    return soft


def _may_join(line: str, after: str) -> bool:
    cores = _core(line), _core(after)
    return (
        width(line[: 4 * _WIDEST].rstrip()) <= _WIDEST
        and not any(_NOT_PROSE.search(core[: 4 * _WIDEST]) for core in cores)
        and not _ITEM.match(cores[1])
        and _margin(line).count(">") == _margin(after).count(">")
    )


def _block_widths(lines: Sequence[str]) -> list[int]:
    """For each line, the width of the paragraph that it is in. A lone address may stick out."""
    widths = []
    for _, own in itertools.groupby(lines, key=lambda line: bool(line.strip())):
        block = [line[: 4 * _WIDEST].rstrip() for line in own]
        breakable = (line for line in block if " " in line.strip() or _TIGHT.search(line))
        widths += [max(map(width, breakable), default=0)] * len(block)
    return widths


def _is_full(line: str, after: str, columns: int) -> bool:
    needed = width(line.rstrip()) + 1 + width(_FIRST_WORD.match(after)[0])
    return _NARROWEST <= columns <= _WIDEST and needed > columns * (1 - _SLACK)


def _margin(line: str) -> str:
    return str(_MARGIN.match(line)[0])


def _core(line: str) -> str:
    return line[len(_margin(line)) :].rstrip()
