"""Synthetic pairs: real target text, with a reverse model's translation of it as the source."""

from collections.abc import Callable, Iterator
from pathlib import Path

from unabridged.corpus.sifting import Account, Verdict, sift
from unabridged.quality.checks import is_short
from unabridged.text.lines import read_lines
from unabridged.text.words import words
from unabridged.translate.inputs import Input
from unabridged.translate.options import TranslateOptions
from unabridged.translate.result import Translation
from unabridged.translate.shards import translate_in_parts
from unabridged.translate.translator import Translator

# A pair with one of these would teach a model to drop, copy or make up text.
_FAULTS = ("empty", "untranslated", "looping", "cut_off", "short", "number_changed")
_COPIED_SHARE, _COPIED_WORDS = 0.9, 3


def back_translate(
    reverse: Translator,
    text: Path,
    outputs: tuple[Path, Path],
    options: TranslateOptions,
    encoding: str = "utf-8",
    advance: Callable[[float], None] = lambda _: None,
    report: Path | None = None,
) -> Account | None:
    """Write the sources and targets that pass the checks. A killed run goes on where it stopped.

    Under `torchrun` the processes share the work, and one has the account.
    """

    def translate(lines: list[str], first: int) -> list[Translation]:
        inputs = [Input(line, number) for number, line in enumerate(lines, first)]
        return reverse.translate_inputs(inputs, options, advance)

    def verdicts(parts: Iterator[list[Translation]]) -> Iterator[Verdict]:
        found = (translation for part in parts for translation in part)
        for line, translation in zip(read_lines(text, encoding), found, strict=True):
            yield translation.text, line, _fault(line, translation)

    settings, lines = repr((reverse.fingerprint(), options)), read_lines(text, encoding)
    with translate_in_parts(lines, outputs[0], settings, translate, advance) as parts:
        return None if parts is None else sift(verdicts(parts), outputs, report)


def describe(account: Account) -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in account.dropped.most_common())
    return f"kept {account.kept:,} of {account.pairs:,} lines" + (
        f" (not {reasons})" * bool(reasons)
    )


def _fault(line: str, translation: Translation) -> str | None:
    if not line.strip():
        return "blank"
    if not translation.text.strip():
        return "empty"
    if _is_reshuffled(line, translation.text):
        return "untranslated"
    # Read the way it will be learned, a source that is too long is a target that is too short.
    backwards = "long" if is_short(translation.text, line) else None
    return next((fault for fault in _FAULTS if fault in translation.flags), backwards)


def _is_reshuffled(line: str, translation: str) -> bool:
    """A copy in another order, which a language model can make of it. Names may rightly stay."""
    known, own = set(words(line)), [word for word in words(translation) if word.islower()]
    return len(own) >= _COPIED_WORDS and sum(w in known for w in own) >= _COPIED_SHARE * len(own)
