"""Finding the pairs that would teach a model to omit, copy or repeat."""

import hashlib
import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

from unabridged.corpus.options import CheckOptions
from unabridged.text.words import words

FAULTS = {
    "empty": "a side is blank, or only one side has words",
    "overlong": "a side is too long",
    "copy": "the target repeats the source",
    "ratio": "one side is far longer than the other",
    "duplicate": "the same pair came earlier",
}

# Added to both lengths, as "Yes." may well stand beside "Selbstverständlich."
_RATIO_SLACK = 5
_LONG_WORD = 30


def usual_ratio(pairs: Iterable[tuple[str, ...]]) -> float:
    """The median of target over source characters, which differs with the scripts."""
    counts = Counter(
        round(_log_ratio(_tidy(source), _tidy(target)), 2)
        for source, target in pairs
        if source.strip() and target.strip()
    )
    seen = 0
    for value in sorted(counts):
        seen += counts[value]
        if 2 * seen >= counts.total():
            # A corpus can be mostly wrong, but no two scripts differ by more than this.
            return min(max(math.exp(value), 1 / 4), 4)
    return 1.0


def find_faults(
    pairs: Iterable[tuple[str, ...]], options: CheckOptions, ratio: float
) -> Iterator[tuple[str, str, str | None]]:
    """Yield each pair with the first of `FAULTS` that it has. `ratio` is the `usual_ratio`."""
    seen: set[bytes] = set()
    for source, target in pairs:
        tidy = _tidy(source), _tidy(target)
        fault = _fault(*tidy, options, ratio)
        if fault is None:
            digest = hashlib.blake2b("\n".join(tidy).encode(), digest_size=12).digest()
            fault = "duplicate" if digest in seen else None
            seen.add(digest)
        yield source, target, fault


def _fault(source: str, target: str, options: CheckOptions, ratio: float) -> str | None:
    ours, theirs = words(source.casefold()), words(target.casefold())
    if not source or not target or bool(ours) != bool(theirs):
        return "empty"
    characters = max(len(source), len(target))
    if max(len(ours), len(theirs), characters / _LONG_WORD) > options.max_words:
        return "overlong"
    if ours == theirs:
        return "copy"
    if abs(_log_ratio(source, target) - math.log(ratio)) > math.log(options.max_ratio):
        return "ratio"
    return None


def _log_ratio(source: str, target: str) -> float:
    return math.log((len(target) + _RATIO_SLACK) / (len(source) + _RATIO_SLACK))


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))
