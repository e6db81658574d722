"""Cutting a text into the pieces that go to the model, and the spacing between them."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace

import regex

from unabridged.text.languages import Language
from unabridged.text.sentences import halve
from unabridged.text.words import visible
from unabridged.text.wrapping import Prose, unwrapped
from unabridged.translate.inputs import Input
from unabridged.translate.result import Translation

# No subword is this long, so longer text needs no counting to be found too long.
_MOST_CHARACTERS_A_TOKEN = 32
# These set no space between words, but one between sentences.
_SPACED_SENTENCES = {"th", "lo", "km", "my", "bo"}
_ODD_BREAK = regex.compile(r"\r(?!\n)|[\v\f\x1c-\x1e\x85\u2028\u2029]")


class WrappedText:
    """A `Mask` for a string with line breaks: wrapped sentences go to the model whole."""

    ordered = False

    def __init__(self, text: str, source: Language, target: Language) -> None:
        self._prose, self._target, self._breaks = Prose(text, source), target, text.count("\n")
        self.text = self._prose.text

    def restore(self, output: str) -> str:
        return self._prose.restore(output, self._target)

    def accepts(self, translation: str) -> bool:
        return translation.count("\n") == self._breaks

    def strictest(self) -> "WrappedText":
        return self


def as_prose(inputs: Sequence[Input], source: Language, target: Language) -> list[Input]:
    return [
        replace(one, mask=WrappedText(one.text, source, target)) if "\n" in one.text else one
        for one in inputs
    ]


def over_wrapped_lines(
    translate: Callable[[Sequence[Input]], list[Translation]],
    languages: tuple[Language, Language],
    lines: Sequence[Input],
) -> list[Translation]:
    """A translation for each line of prose. The lines of a sentence share its flags."""
    groups = list(unwrapped((one.text for one in lines), languages[0]))
    starts = itertools.accumulate((len(group.lines) for group in groups), initial=0)
    inputs = [replace(lines[n], text=group.text) for n, group in zip(starts, groups, strict=False)]
    return [
        _continuation(found, part) if place else replace(found, text=part)
        for group, found in zip(groups, translate(inputs), strict=True)
        for place, part in enumerate(group.rewrap(found.text, languages[1]))
    ]


def _continuation(sentence: Translation, line: str) -> Translation:
    """A later line of a sentence adds nothing to its scores."""
    return Translation(line, None if sentence.log_prob is None else 0.0, flags=sentence.flags)


def fit(text: str, limit: int, count: Callable[[str], int]) -> list[str]:
    """Halve the text until `count` of each piece is at most `limit`."""
    if len(text) <= limit * _MOST_CHARACTERS_A_TOKEN and count(text) <= limit:
        return [text]
    halves = halve(text)
    if len(halves) == 1:
        # One protected span, or one character under a heap of accents.
        return [text] if count(text) <= limit else _cut_anyhow(text, limit, count)
    return [piece for half in halves for piece in fit(half, limit, count)]


def plain_breaks(text: str) -> str:
    """The text as a reader sees it. What some programs take for a line end becomes a space."""
    return str(_ODD_BREAK.sub(" ", visible(text))) if visible(text).strip() else text


def spaced(translation: str, source: Language, target: Language) -> str:
    """A translated piece that another follows, with the space that the target language wants."""
    had, wanted = (one.spaced or one.code in _SPACED_SENTENCES for one in (source, target))
    if had and not wanted and not translation[-2:].isascii():
        return translation.removesuffix(" ")
    if wanted and not source.spaced and not translation[-1:].isspace():
        return translation + " "
    return translation


def _cut_anyhow(text: str, limit: int, count: Callable[[str], int]) -> list[str]:
    middle = len(text) // 2
    return fit(text[:middle], limit, count) + fit(text[middle:], limit, count) if middle else [text]
