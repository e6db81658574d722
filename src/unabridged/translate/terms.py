"""Getting a glossary's terms into a sentence's translation."""

from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from unabridged.search.driver import Task
from unabridged.translate.adapt.glossary import Term, spelled, swap
from unabridged.translate.result import Translation
from unabridged.translate.sentence import SentenceTranslator

# Among the harms of other faults: worse than any one of them, but for an empty translation.
_MISSED = 10


def with_terms(worker: SentenceTranslator, text: str, terms: list[Term]) -> Task[Translation]:
    """The model's own translation if it has every term. Otherwise, search among those that do.

    Told only what to write, a model may say a thing its own way and put the term somewhere else.
    Shown the term in the source as well, it may garble the rest. So both are tried, and the one
    that changes the fewest words wins. If neither works, the terms are protected like placeholders.
    """
    bare = worker.query.options.bare
    first = checked((yield from worker.bare(text) if bare else worker.careful(text)), terms)
    missing = [term for term in terms if not term.is_met(first.text)]
    if not missing:
        return first

    def cost(one: Translation) -> tuple[int, int]:
        changes = Levenshtein.distance(first.text.split(), one.text.split())
        return one.harm + _MISSED * _missing(one, terms), changes

    def is_sound(one: Translation | None) -> bool:
        return one is not None and cost(one)[0] <= first.harm

    due = [(term.source, spelled(term, text)) for term in terms]
    strict = worker.asking(required=(*due, *((target, target) for _, target in due)))
    tries: list[Translation | None]
    if bare:
        tries = [(yield from strict.bare(text))]
    else:
        swapped = swap(text, missing)
        tries = [(yield from strict.once(swapped)), (yield from strict.once(text))]
        if not any(map(is_sound, tries)):
            tries.append((yield from strict.once(swapped, [spelled(t, text) for t in missing])))
        if not any(map(is_sound, tries)):
            fixed = [target for _, target in due]
            tries.append((yield from worker.unaided.careful(swap(text, terms), fixed)))
    return checked(min(first, *filter(None, tries), key=cost), terms)


def checked(translation: Translation, terms: list[Term]) -> Translation:
    """Flag the translation, and each alternative, that lacks a term."""
    if not terms:
        return translation
    others = tuple(checked(other, terms) for other in translation.alternatives)
    translation = replace(translation, alternatives=others)
    return translation.flagged("term_missing") if _missing(translation, terms) else translation


def _missing(translation: Translation, terms: list[Term]) -> int:
    return sum(not term.is_met(translation.text) for term in terms)
