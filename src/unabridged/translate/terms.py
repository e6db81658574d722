"""Getting a glossary's terms into a sentence's translation."""

from dataclasses import replace

from unabridged.search.driver import Task
from unabridged.translate.glossary import Glossary, Term, swap
from unabridged.translate.result import Translation
from unabridged.translate.sentence import SentenceTranslator, harm

# Among the harms of other faults: worse than any one of them, but for an empty translation.
_MISSED = 10


def with_terms(
    worker: SentenceTranslator, text: str, glossary: Glossary, bare: bool
) -> Task[Translation]:
    """The model's own translation if it has every term. Otherwise, search among those that do.

    Told only what to write, a model often says a thing its own way and tacks the term on. So the
    term's translation also takes its place in the source, which shows the model where it belongs.
    """
    terms = glossary.find(text)
    first = yield from worker.bare(text) if bare else worker.careful(text)
    tries = [checked(first, terms)]
    missing = [term for term in terms if not term.is_met(first.text)]
    if missing and bare:
        required = tuple((term.source, term.target) for term in terms)
        tries.append(checked((yield from replace(worker, required=required).bare(text)), terms))
    elif missing:
        swapped, spelled = swap(text, missing)
        met = [(term.source, term.target) for term in terms if term not in missing]
        required = (*met, *zip(spelled, spelled, strict=True))
        found = yield from replace(worker, required=required).careful(swapped)
        tries.append(checked(found, terms))
    return min(tries, key=lambda one: harm(one) + _MISSED * _missing(one, terms))


def checked(translation: Translation, terms: list[Term]) -> Translation:
    """Flag the translation, and each alternative, that lacks a term."""
    if not terms:
        return translation
    others = tuple(checked(other, terms) for other in translation.alternatives)
    translation = replace(translation, alternatives=others)
    return translation.flagged("term_missing") if _missing(translation, terms) else translation


def _missing(translation: Translation, terms: list[Term]) -> int:
    return sum(not term.is_met(translation.text) for term in terms)
