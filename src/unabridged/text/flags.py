"""The one table of flags: the faults that a translation can be marked with."""

from collections.abc import Iterable
from typing import NamedTuple


class Flag(NamedTuple):
    meaning: str
    harm: int = 0
    """How bad it is, for choosing between two tries. At 0, another try would not help."""


FLAGS = {
    "empty": Flag("the translation has no words", 20),
    "failed": Flag("the model gave no usable answer, so the source stands in", 30),
    "short": Flag("the translation is much shorter than its source", 5),
    "cut_off": Flag("the model was stopped at the length limit", 8),
    "looping": Flag("the translation repeats itself", 8),
    "untranslated": Flag("the source was copied", 6),
    "number_changed": Flag("a number was lost, changed or made up", 4),
    "unit_changed": Flag("a unit or currency was lost or became another", 4),
    "date_changed": Flag("a date, weekday or time of day differs", 4),
    "unknown_token": Flag("the model lacks a character that it wanted to write", 2),
    "unknown_word": Flag("a word that the model never saw, or cannot read, was copied"),
    "term_missing": Flag("a term of the glossary is not in the translation"),
    "pieced": Flag("the sentence was translated in pieces, so it may read badly", 1),
    "fallback": Flag("the phrase-based model stood in, so it may read badly", 2),
    "unproven": Flag("exact search ran out of budget, so a more probable output may exist"),
    "omission": Flag("part of the source has no counterpart in the translation", 5),
    "addition": Flag("part of the translation has no support in the source", 3),
    "hallucination": Flag("the translation as a whole has come loose from its source", 12),
    "negation_changed": Flag("a negation was lost or added", 5),
    "name_changed": Flag("a name became another"),
    "wrong_language": Flag("the translation is in another language than the one asked for", 6),
    "source_changed": Flag("a person's translation was kept, though its source has changed"),
    "left_out": Flag("the file has visible text that cannot be translated"),
    "too_long": Flag("the translation is longer than its file allows"),
    "inconsistent": Flag("the same source was translated differently before"),
    "unrelated": Flag("the two files do not translate each other"),
    "markup_unsure": Flag("inline markup may not be on the right words"),
    "placeholder_changed": Flag("a placeholder was lost or changed"),
}
MEANINGS = {name: flag.meaning for name, flag in FLAGS.items()}


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    """Each flag once, in the table's order. A name that is not in the table is a ValueError."""
    return tuple(sorted(set(names), key=list(FLAGS).index))


def explained(names: Iterable[str]) -> str:
    """Flags with their meanings. One that a person typed into a catalogue's comment has none."""
    return "; ".join(f"{name} ({MEANINGS[name]})" if name in FLAGS else name for name in names)
