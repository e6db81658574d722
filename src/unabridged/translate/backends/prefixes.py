"""Going on from a given prefix, for a model that cannot be forced to begin with one."""

from collections.abc import Sequence

import regex
from rapidfuzz.distance import Levenshtein

from unabridged.text.words import word_spans
from unabridged.translate.backends.base import Draft

_SIGN = regex.compile(r"[\p{P}\p{S}]")


def after_prefix(prefix: str, drafts: Sequence[Draft]) -> list[Draft]:
    """Each translation goes on from where it is most like the prefix, and the likest are first."""
    typed, found = _tokens(prefix)[0], []
    for draft in drafts:
        tokens, ends = _tokens(draft.text)
        distance, cut = min(
            (Levenshtein.distance(typed, tokens[:count]), -end) for count, end in enumerate(ends)
        )
        if draft.text.startswith(prefix):
            found.append((0, draft))
        else:
            rest = draft.text[-cut:] if cut else " " + draft.text
            found.append((distance, draft._replace(text=prefix + rest)))
    distinct: dict[str, Draft] = {}
    for _, draft in sorted(found, key=lambda pair: pair[0]):
        distinct.setdefault(draft.text, draft)
    return list(distinct.values())


def _tokens(text: str) -> tuple[list[str], list[int]]:
    """Words and signs in small letters, and where the first none, one, two... of them end."""
    spans = sorted([*word_spans(text), *(sign.span() for sign in _SIGN.finditer(text))])
    return [text[start:end].lower() for start, end in spans], [0, *(end for _, end in spans)]
