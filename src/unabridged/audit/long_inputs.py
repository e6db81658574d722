"""The audit of a model that allows no wide beam: what comes back whole as its input grows.

Each line is translated alone, and then together with its neighbours. It counts as present in the
longer translation if that has a fair share of the words which only this line's own translation has.
"""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from typing import Any

from unabridged.audit.verdict import Verdict
from unabridged.errors import InputError
from unabridged.text.words import size, words
from unabridged.translate.backends.base import Backend, Draft, Query
from unabridged.translate.inputs import Progress
from unabridged.translate.options import TranslateOptions

SIZES = 1, 2, 4, 8, 16, 32
"""Lines in one request: from a sentence to a page."""
_LEAST_SHARE = 0.25
_SHORT_RATIO = 0.5
_SOUND, _BAD = 0.98, 0.9


def audit_long_inputs(
    backend: Backend, lines: Sequence[str], progress: Progress
) -> tuple[list[dict[str, Any]], Verdict]:
    """A row of figures for each size, and what they come to."""
    texts = [line.strip() for line in lines if line.strip()]
    if not texts:
        raise InputError("no line can be audited: all are blank")
    sizes = [count for count in SIZES if count <= len(texts)]

    def translate(group: Sequence[str]) -> Draft:
        query = Query(source=" ".join(group), options=TranslateOptions(bare=True))
        [draft] = backend.translate(query)
        progress(len(group) / len(sizes))
        return Draft("", flags=draft.flags) if draft.flags else draft

    rows, alone = [], list[str]()
    with ThreadPoolExecutor(backend.threads) as workers:
        for count in sizes:
            spans = [slice(at, at + count) for at in range(0, len(texts) - count + 1, count)]
            drafts = list(workers.map(translate, (texts[span] for span in spans)))
            alone = alone or [draft.text for draft in drafts]
            found = [
                _present(texts[span], alone[span], draft.text)
                for span, draft in zip(spans, drafts, strict=True)
            ]
            given = sum(size(text) for span in spans for text in alone[span])
            rows.append(
                {
                    "lines": count,
                    "requests": len(spans),
                    "whole_ratio": fmean(map(all, found)),
                    "kept_ratio": fmean(one for own in found for one in own),
                    "length_ratio": sum(size(draft.text) for draft in drafts) / max(given, 1),
                    "failed_ratio": fmean(bool(draft.flags) for draft in drafts),
                }
            )
    return rows, _verdict(rows)


def _present(sources: Sequence[str], alone: Sequence[str], together: str) -> list[bool]:
    if len(sources) == 1:
        return [size(together) >= _SHORT_RATIO * size(sources[0])]
    own = [set(words(text.casefold())) for text in alone]
    counts, written = Counter(word for one in own for word in one), set(words(together.casefold()))
    telling = [{word for word in one if counts[word] == 1} or one for one in own]
    return [bool(written) and len(one & written) >= _LEAST_SHARE * len(one) for one in telling]


def _verdict(rows: Sequence[dict[str, Any]]) -> Verdict:
    worst = min(rows, key=lambda row: row["kept_ratio"])
    if worst["kept_ratio"] >= _SOUND:
        return Verdict("good", f"It leaves little out, up to {rows[-1]['lines']} lines.", (), ())
    first = next(row for row in rows if row["kept_ratio"] < _SOUND)
    return Verdict(
        "bad" if worst["kept_ratio"] < _BAD else "warn",
        f"It begins to leave text out at {first['lines']} lines a request.",
        (f"Given {worst['lines']} lines, it loses {1 - worst['kept_ratio']:.0%} of them.",),
        ("Use translate --endpoint, which sends one sentence at a time and checks each reply.",),
    )
