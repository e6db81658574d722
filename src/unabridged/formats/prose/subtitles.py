"""SRT and WebVTT. A sentence that runs over several cues is one segment, shared out again after.

Only the cues' text changes, so settings, names and notes stay as they are.
"""

import html
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import regex

from unabridged.errors import InputError
from unabridged.formats import markup
from unabridged.formats.document import (
    LINE_END,
    Changes,
    Document,
    InputFile,
    Lines,
    Passage,
    splice,
)
from unabridged.formats.inline import Piece, compose, compose_all, text_pieces
from unabridged.formats.markup import Mark
from unabridged.formats.segment import Segment, count_words
from unabridged.text.languages import Language
from unabridged.text.sentences import ends_sentence, runs_into
from unabridged.text.words import size
from unabridged.text.wrapping import break_places

LINE_WIDTH = 42
MOST_CUES = 6
LONGEST_PAUSE_MS = 3000

_TIME = r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d{1,3}))?"
_TIMING = regex.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_CODE = regex.compile(
    r"(?i)(</?(?:[biusc]|font|v|lang|ruby|rt)(?:[.\s][^<>]{0,200}+)?>|<\d[\d:.]++>|\{\\[^{}]{0,200}+\})"
)
_CLOSED = ("♪", "]", ")")
# A new speaker, a sound or a song
_FRESH = regex.compile(r"[-–—\[(♪♫]|>>|\p{Lu}[\p{Lu} .]+:")
_NEXT_CUE = "\0"
# SubRip's arrow is often mistyped, which is worth a message. In WebVTT any other arrow is text.
_TIMED = {
    False: regex.compile(r"\s*\d+:[\d:.,]+\s*--?>"),
    True: regex.compile(r"\s*[\d:.,]+\s*-->"),
}


@dataclass(frozen=True)
class _Cue:
    number: int
    time: str
    start_ms: int
    end_ms: int
    start: int
    end: int
    """The characters of its sentence, without the markup around the whole."""
    pieces: list[Piece]
    width: int
    speaker: str

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)


def read(reading: InputFile) -> Document:
    text = reading.text()
    lines = Lines(text)
    web = text.lstrip("\ufeff \r\n").startswith("WEBVTT")
    found = list(_cues(reading, text, lines, web))
    groups = _groups([one for one in found if isinstance(one, _Cue)], reading.keys, reading.source)
    segments = [_segment(group) for group in groups]

    def write(changes: Changes) -> bytes:
        edits = [
            (cue.start, cue.end, code.replace("\n", lines.newline))
            for group, change in zip(groups, changes, strict=True)
            if change and change.text != change.segment.source
            for cue, code in zip(
                group,
                _share_out(group, change.segment, change.text, web, reading.target),
                strict=True,
            )
        ]
        return splice(text, edits).encode()

    kept = [one for one in found if isinstance(one, Passage) and count_words(one.text)]
    return Document(reading.name, segments, write, kept=kept)


def _cues(reading: InputFile, text: str, lines: Lines, web: bool) -> Iterator[_Cue | Passage]:
    name = reading.name
    timed = [place for place, line in enumerate(lines.texts) if _TIMED[web].match(line)]
    if not timed and not web and text.strip("\ufeff \r\n"):
        raise InputError(
            f"{name}: no cue was found; subtitles have lines such as 00:00:01,000 --> 00:00:02,500"
        )
    for number, (place, limit) in enumerate(itertools.pairwise([*timed, len(lines.texts)]), 1):
        if not (timing := _TIMING.fullmatch(lines.texts[place])):
            raise InputError(
                f"{name}, line {place + 1}: these times cannot be read; write them as "
                "00:00:01,000 --> 00:00:02,500"
            )
        body = lines.texts[place + 1 : limit]
        if web:
            body = list(itertools.takewhile(bool, body))
            runs_to_next = place + 1 + len(body) == limit < len(lines.texts)
            if runs_to_next and body[1:] and body[-2].isspace():
                body.pop()  # the next cue's name, after a line that only looks empty
        elif body and limit < len(lines.texts) and body[-1].strip().isdigit():
            body.pop()  # the next cue's number
        start = lines.starts[place + 1] if body else 0
        pieces = list(_pieces(text[start : lines.ends[place + len(body)]], web)) if body else []
        if reading.keys:  # an output's line breaks may be a reviewer's
            pieces = [
                replace(one, text="\n") if LINE_END.search(one.code) else one for one in pieces
            ]
        if sentence := compose(pieces):
            edges = list(itertools.accumulate((len(one.code) for one in pieces), initial=start))
            speaker = regex.search(r"<v[ .][^>]*>", "".join(body[:2]))
            yield _Cue(
                number,
                lines.texts[place].partition("-->")[0].strip(),
                _milliseconds(timing.groups("0")[:4]),
                _milliseconds(timing.groups("0")[4:]),
                edges[sentence.first],
                edges[sentence.end],
                pieces[sentence.first : sentence.end],
                max(len(_CODE.sub("", line)) for line in body),
                speaker[0] if speaker else "",
            )
        else:
            yield Passage(f"cue {number}", "".join(one.text for one in pieces), "an address")


def _milliseconds(parts: Sequence[str]) -> int:
    hours, minutes, seconds = map(int, parts[:3])
    return ((hours * 60 + minutes) * 60 + seconds) * 1000 + int(parts[3].ljust(3, "0"))


def _pieces(code: str, web: bool) -> Iterator[Piece]:
    parts = regex.split(r"((?<![ \t])[ \t]*+[\r\n]\s*+)", code)
    shown = [html.unescape(_CODE.sub("", part)) for part in parts]
    for place, line in enumerate(parts):
        if place % 2:
            fresh = _FRESH.match(shown[place + 1]) or shown[place - 1].endswith(("]", "♪", "♫"))
            yield Piece("text", "\n" if fresh or parts[place + 1][:3] == "<v " else " ", line)
            continue
        for number, part in enumerate(_CODE.split(line)):
            if not number % 2:
                yield from text_pieces(part, html.unescape if web else str)
            elif name := regex.match(r"<(/?)([a-zA-Z]+)", part):
                yield Piece("close" if name[1] else "open", "", part, name[2].lower())
            else:
                yield Piece("alone", "", part)


def _groups(cues: Sequence[_Cue], keys: Sequence[str], language: Language) -> list[list[_Cue]]:
    """Cues by sentence. An output that is read back is grouped as its source was."""
    firsts = {int(regex.search(r"\d+", key)[0]) for key in keys}
    if not cues or not keys or not regex.search(rf"\b{cues[-1].number}$", keys[-1]):
        firsts = _first_cues(cues, language)
    groups: list[list[_Cue]] = []
    for cue in cues:
        if groups and cue.number not in firsts:
            groups[-1].append(cue)
        else:
            groups.append([cue])
    return groups


def _first_cues(cues: Sequence[_Cue], language: Language) -> set[int]:
    """The numbers of the cues that start a sentence.

    Cues are joined only on the way to a stop. Without one, nothing shows where a sentence ends,
    and words would move to the wrong cue.
    """
    texts = [cue.text for cue in cues]
    ended = [ends_sentence(*pair, language) for pair in itertools.pairwise([*texts, ""])]
    # Chinese subtitles have question marks, but often no full stops.
    stops = sum(end and text[-1] not in "?!？！" for end, text in zip(ended, texts, strict=True))
    punctuated = stops >= len(cues) / 10
    runs: list[list[int]] = []
    for place, cue in enumerate(cues):
        joined = place and _follows(cues[place - 1], cue)
        if joined and _goes_on(texts[place - 1], cue.text, ended[place - 1], punctuated, language):
            runs[-1].append(place)
        else:
            runs.append([place])
    firsts = set()
    for run in runs:
        whole = ended[run[-1]] or texts[run[-1]].endswith(_CLOSED)
        sure = whole and (punctuated or (texts[run[0]][0].isupper() and len(run) <= MOST_CUES))
        firsts |= {cues[place].number for place in run[:: MOST_CUES if sure else 1]}
    return firsts


def _follows(last: _Cue, cue: _Cue) -> bool:
    """Whether the same speaker goes on at once."""
    return (
        cue.number == last.number + 1
        and cue.start_ms - last.end_ms <= LONGEST_PAUSE_MS
        and cue.speaker in ("", last.speaker)
        and not _FRESH.match(cue.text)
    )


def _goes_on(text: str, after: str, ended: bool, punctuated: bool, language: Language) -> bool:
    if ended or text.endswith(_CLOSED):
        return after[0].islower() and text.endswith(("...", "…"))
    if after.lstrip(".… ")[:1].islower() or runs_into(text, after, language):
        return True
    # A capital may start a sentence after a title card. It tells nothing if all letters are alike.
    alike = (text.isupper() and after.isupper()) or not regex.match(r"\P{L}*\p{Lu}", after)
    return punctuated and alike


def _segment(group: Sequence[_Cue]) -> Segment:
    pieces = list(group[0].pieces)
    for cue in group[1:]:
        pieces += [Piece("alone", " ", _NEXT_CUE, hint="next cue"), *cue.pieces]
    first, last = group[0].number, group[-1].number
    key = f"cue {first}" if first == last else f"cues {first}-{last}"
    return compose_all(pieces).segment(key, group[0].time)


def _share_out(
    group: Sequence[_Cue], segment: Segment, text: str, web: bool, language: Language
) -> list[str]:
    """Each cue's code. A pair that reaches over a cue's end is closed there, and opened again."""
    cues: list[list[str | Mark]] = [[]]
    opened: list[Mark] = []
    for part in markup.parts(text):
        if isinstance(part, Mark) and markup.code_of(part, segment.tags) == _NEXT_CUE:
            if len(cues) == len(group):
                cues[-1].append(" ")
            else:
                cues[-1] += [Mark(mark.number, "close") for mark in reversed(opened)]
                cues.append(list(opened))
            continue
        cues[-1].append(part)
        if isinstance(part, Mark) and part.kind != "alone":
            opened = [*opened, part] if part.kind == "open" else opened[:-1]
    worded = [parts for parts in cues if any(isinstance(p, str) and p.strip() for p in parts)]
    codes, shown = [], worded[0] if worded else cues[0]
    for cue, parts in zip(group, itertools.chain(cues, itertools.repeat([])), strict=False):
        # A cue that is left without words goes on showing those before it.
        shown = parts if parts in worded else shown
        codes.append(_spelled(shown, segment, max(LINE_WIDTH, cue.width), web, language))
    return codes


def _spelled(
    parts: Sequence[str | Mark], segment: Segment, width: int, web: bool, language: Language
) -> str:
    codes = iter([markup.code_of(part, segment.tags) for part in parts if isinstance(part, Mark)])
    text = "".join(part if isinstance(part, str) else "\0" for part in parts)
    lines = [line.strip() for line in regex.split(r"[\r\n]+", text) if line.strip()]
    text = _wrapped(lines[0], width, language) if len(lines) == 1 else "\n".join(lines)
    text = html.escape(text, quote=False) if web else regex.sub(r"-+>", "→", text)
    return str(regex.sub("\0", lambda _: next(codes), text))


def _wrapped(line: str, width: int, language: Language) -> str:
    """Two lines of about one length, if one is too long; more only if two are far too long."""
    length = size(line.replace("\0", ""))
    count = 1 if length <= width else max(2, math.ceil(length / width / 1.4))
    # A code counts as a letter, so that no break parts it from its word.
    places = break_places(line.replace("\0", "x"), language)

    def awkwardness(place: int, wanted: float) -> float:
        return abs(place - wanted) - 6 * line[:place].rstrip().endswith(tuple(",.?!、，。"))

    cuts = {
        min(places, key=partial(awkwardness, wanted=len(line) * number / count))
        for number in range(1, count if places else 1)
    }
    edges = itertools.pairwise([0, *sorted(cuts), len(line)])
    return "\n".join(line[start:end].strip() for start, end in edges)
