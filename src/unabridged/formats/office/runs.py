"""Text in runs of one formatting, as Word, Excel and PowerPoint hold it."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import regex

from unabridged.formats import markup
from unabridged.formats.inline import Piece, Sentence
from unabridged.formats.markup import Tag
from unabridged.formats.xml_fragments import Fragments
from unabridged.text.languages import Language
from unabridged.text.xml import Element, local_name

FORMAT_END = "\0"
"""The closing code of a pair that stands for formatting. Its opening code is the properties."""

_UNSEEN = {"lang", "noProof", "webHidden", "bCs", "iCs", "szCs", "kern", "rtl", "cs"}
_UNSEEN_ATTRIBUTES = {"lang", "altLang", "dirty", "err", "smtClean", "smtId", "noProof"}
_NAMES = {"b": "bold", "i": "italic", "u": "underline", "rStyle": "style", "sz": "size"}
_EMPHASIS = regex.compile(r"bold|italic|underline|style|strike|vertAlign|highlight")
# Whole names only, as "Postcode", "Code of Conduct" and "Arial Unicode MS" are no code.
CODE = regex.compile(
    r"""(?xi) ^ (?:style\ )? (?:html|source|inline|program)? [\ _-]?
    (?: code (?:[\ _-]?(?:block|listing|snippet|sample|example|text|line|inline))?
      | verbatim | preformatted(?:[\ _-]?text)?
      | (?<=source.?)text | (?<=html.?)(?:keyboard|typewriter) )
    (?:[\ _-]?(?:char|zchn))? \d* $"""
)
_TYPEWRITER = regex.compile(r"(?i)courier|consolas|menlo|monaco|console|\bmono\b")
_MONOSPACE = regex.compile(rf"(?i)rFonts .*(?:{_TYPEWRITER.pattern})")
_SIGNS_OF_CODE = regex.compile(r"[={}]|\w[(_]|</|\s--?\p{L}|^\s*(?:\$ |//|#)|\w/\w+/")
# The ends of bookmarks, comments, fields and tracked changes: in Word, and in OpenDocument.
_RANGE = regex.compile(r"\w+(?:Start|End)|fldChar|instrText|.*-(?:start|end)|annotation")


@dataclass(frozen=True)
class Formatting:
    """The formatting of a run."""

    features: frozenset[str]
    code: str

    @staticmethod
    def of(properties: Element | None, fragments: Fragments) -> "Formatting":
        if properties is None:
            return PLAIN
        # DrawingML has as attributes what Word and Excel have as elements.
        features = {
            "not " * (value in ("0", "none"))
            + _NAMES.get(name, name)
            + f" {value}" * (len(value) > 1)
            for name, value in properties.items()
            if name not in _UNSEEN_ATTRIBUTES
        }
        for child in properties:
            name = local_name(child)
            values = [
                v
                for one in child.iter()
                for key, v in sorted(one.items())
                if not key.endswith("}hint")
            ]
            if name and name not in _UNSEEN and (values or name != "rFonts"):
                shown = dict.fromkeys(v for v in values if v not in ("1", "true"))
                off = "not " * (values in (["0"], ["false"], ["none"]))
                features.add(off + " ".join([_NAMES.get(name, name), *([] if off else shown)]))
        return Formatting(frozenset(features), fragments.whole(properties))

    @property
    def is_code(self) -> bool:
        return any(CODE.search(feature) for feature in self.features)

    @property
    def is_monospace(self) -> bool:
        return any(_MONOSPACE.match(feature) for feature in self.features)

    @property
    def stands_out(self) -> bool:
        return (
            self.is_code
            or self.is_monospace
            or any(_EMPHASIS.match(feature) for feature in self.features)
        )


PLAIN = Formatting(frozenset(), "")

Run = tuple[Piece, Formatting | None]
"""A piece, with its formatting if it is text."""


def script_class(language: Language) -> Literal["western", "asian", "complex"]:
    """Office suites keep a proofing language for each of three kinds of script."""
    if language.likely_script in ("Hans", "Hant", "Jpan", "Kore"):
        return "asian"
    is_western = language.likely_script in ("Latn", "Cyrl", "Grek", "Armn", "Geor", "Ethi")
    return "western" if is_western else "complex"


def is_typed_code(text: str, fonts: Iterable[str]) -> bool:
    """Whether a paragraph with no style for code is code by its fonts and its signs."""
    return {bool(_TYPEWRITER.search(one)) for one in fonts} == {True} and bool(
        _SIGNS_OF_CODE.search(text)
    )


def base_formatting(runs: Sequence[Run]) -> Formatting:
    """The formatting that needs no tag: of the unemphatic ones, that of the most text."""
    sizes: Counter[frozenset[str]] = Counter()
    formats: dict[frozenset[str], Formatting] = {}
    for piece, formatting in runs:
        if formatting and piece.text.strip():
            sizes[formatting.features] += len(piece.text)
            formats.setdefault(formatting.features, formatting)
    return min(
        formats.values(), key=lambda one: (one.stands_out, -sizes[one.features]), default=PLAIN
    )


def with_lone_pieces(
    runs: Sequence[Run], usual: Formatting, shown_as: Callable[[Formatting, str], str | None]
) -> list[Run]:
    """Make one piece of each stretch in another formatting for which `shown_as` gives a text."""
    result: list[Run] = []
    for _, group in itertools.groupby(runs, lambda run: run[1] and run[1].features):
        own = list(group)
        formatting, text = own[0][1], "".join(piece.text for piece, _ in own)
        differs = formatting and formatting.features != usual.features
        if formatting and differs and (shown := shown_as(formatting, text)) is not None:
            words = [n for n, (piece, _) in enumerate(own) if piece.text.strip()]
            core = slice(words[0], words[-1] + 1) if words else slice(None)
            code = "".join(piece.code for piece, _ in own[core])
            own[core] = [(Piece("alone", shown, code, hint=text.strip() or "blank"), None)]
        result += own
    return result


def with_formatting(runs: Sequence[Run], usual: Formatting) -> list[Piece]:
    """The pieces, with a pair around each stretch of words in another formatting."""
    pieces: list[Piece] = []
    current, last_word = usual, 0
    for piece, formatting in [*runs, (Piece("close"), None)]:
        worded = formatting if piece.text.strip() else None
        ends = piece.kind in ("open", "close") or (worded and worded.features != current.features)
        if ends and current is not usual:
            pieces.insert(last_word, Piece("close", "", FORMAT_END, "format"))
            current = usual
        if worded and worded.features != current.features:
            current = worded
            hint = ", ".join(sorted(worded.features - usual.features)) or "plain"
            pieces.append(Piece("open", "", worded.code, "format", hint))
        pieces.append(piece)
        last_word = len(pieces) if worded else last_word
    return pieces[:-1]


def serialise_runs(
    pieces: Sequence[Piece],
    sentence: Sentence,
    text: str,
    tags: Sequence[Tag],
    usual: Formatting,
    run: Callable[[str, str], str],
) -> str:
    """All pieces, with `text` for the sentence. `run` writes text with its properties' code."""
    before, after = pieces[: sentence.first], pieces[sentence.end :]
    # Of the tags that a reviewer added in another file, only formatting means anything here.
    added = (one if one.closing == FORMAT_END else Tag(hint="") for one in tags)
    tags = [*sentence.tags, *itertools.islice(added, len(sentence.tags), None)]
    formats = [usual.code]
    for piece in before:
        if piece.name == "format":
            formats = [*formats, piece.code] if piece.kind == "open" else formats[:-1]
    codes = []
    for part in markup.parts(_with_ranges_in_order(pieces, sentence, text)):
        if isinstance(part, str):
            codes.append(run(formats[-1], part))
        elif (tag := tags[part.number - 1]).closing != FORMAT_END:
            codes.append(markup.code_of(part, tags))
        else:
            formats = [*formats, tag.opening] if part.kind == "open" else formats[:-1]
    frames = ["".join(one.code for one in side if one.name != "format") for side in (before, after)]
    return frames[0] + "".join(codes) + frames[1]


def _with_ranges_in_order(pieces: Sequence[Piece], sentence: Sentence, text: str) -> str:
    owners = enumerate(sentence.owners, 1)
    ranged = {number for number, owner in owners if _RANGE.fullmatch(pieces[owner].name)}
    numbers = iter(sorted(ranged & {mark.number for mark in markup.marks(text)}))
    return str(
        markup.TAG.sub(lambda at: f"<{next(numbers)}/>" if int(at[2]) in ranged else at[0], text)
    )
