"""Putting the sentences of documents in order, each with those before it."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import regex

from unabridged.text.languages import Language
from unabridged.text.sentence_costs import sentence_pairs
from unabridged.translate.inputs import TextPair

_LETTER = regex.compile(r"\p{L}")


class Run(NamedTuple):
    """Sentences, by their numbers, that are translated one after another."""

    members: list[int]
    lead_in: list[int]
    """The sentences just before. Another run has them, so this one makes its own drafts."""


def runs(documents: Sequence[Hashable | None], longest: int, lead_in: int) -> list[Run]:
    """Given each sentence's document, or None for one that stands alone."""
    found, members = [], defaultdict(list)
    for number, document in enumerate(documents):
        if document is None:
            found.append(Run([number], []))
        else:
            members[document].append(number)
    for own in members.values():
        for start in range(0, len(own), longest):
            found.append(Run(own[start : start + longest], own[max(0, start - lead_in) : start]))
    return found


def by_sentence(pairs: Sequence[TextPair], source: Language, target: Language) -> list[TextPair]:
    split = (one for pair in pairs for one in sentence_pairs(*pair, source, target))
    return [pair for pair in split if worth_keeping(*pair)]


def worth_keeping(source: str, target: str) -> bool:
    return bool(_LETTER.search(source) and _LETTER.search(target))
