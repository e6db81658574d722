"""Finding the pairs that would teach a model to omit, copy or repeat."""

import hashlib
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

from unabridged.corpus.options import CheckOptions
from unabridged.corpus.overlap import overlaps
from unabridged.corpus.sifting import Verdict
from unabridged.text.words import words

FAULTS = {
    "empty": "a side is blank, or only one side has words",
    "overlong": "a side is too long",
    "copy": "the target repeats the source",
    "mojibake": "a side was decoded wrongly, as in GrÃ¼ÃŸe",
    "html": "a side has HTML tags or entities",
    "ratio": "one side is far longer than the other",
    "overlap": "a side is in the dev or test text",
    "duplicate": "the same pair came earlier",
}

# Added to both lengths, as "Yes." may well stand beside "Selbstverständlich."
_RATIO_SLACK = 5
_LONG_WORD = 30
# Other words in angle brackets, as in "press <Enter>", are text.
_HTML = re.compile(
    r"</[a-z]\w*>|<(?:b|br|div|em|h[1-6]|hr|i|li|p|span|strong|td|tr|ul) ?/?>|<!--"
    r"|<[a-z]\w* [\w:-]+=[^<>]*>|&(?:#\d+|#x[\da-f]+|[a-z]{2,8}\d{0,2});",
    re.IGNORECASE,
)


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
    verdicts: Iterable[Verdict],
    options: CheckOptions,
    ratio: float,
    held: frozenset[str] = frozenset(),
) -> Iterator[Verdict]:
    """The verdicts, each that passed with the first of `FAULTS` that it has.

    `ratio` is the `usual_ratio`, and `held` the `wordings` of the dev and test text.
    """
    seen: set[bytes] = set()
    for source, target, fault in verdicts:
        if fault is None:
            tidy = _tidy(source), _tidy(target)
            found = _faults(*tidy, options, ratio, held)
            fault = next((one for one in found if one not in options.keep), None)
        if fault is None and "duplicate" not in options.keep:
            digest = hashlib.blake2b("\n".join(tidy).encode(), digest_size=12).digest()
            fault = "duplicate" if digest in seen else None
            seen.add(digest)
        yield source, target, fault


def _faults(
    source: str, target: str, options: CheckOptions, ratio: float, held: frozenset[str]
) -> Iterator[str]:
    ours, theirs = words(source.casefold()), words(target.casefold())
    if not source or not target or bool(ours) != bool(theirs):
        yield "empty"
    characters = max(len(source), len(target))
    if max(len(ours), len(theirs), characters / _LONG_WORD) > options.max_words:
        yield "overlong"
    if ours == theirs:
        yield "copy"
    if _is_mojibake(source) or _is_mojibake(target):
        yield "mojibake"
    if _HTML.search(source) or _HTML.search(target):
        yield "html"
    if abs(_log_ratio(source, target) - math.log(ratio)) > math.log(options.max_ratio):
        yield "ratio"
    if overlaps((source, target), held):
        yield "overlap"


def _is_mojibake(text: str) -> bool:
    from ftfy import fix_encoding

    return not text.isascii() and (
        "\N{REPLACEMENT CHARACTER}" in text or fix_encoding(text) != text
    )


def _log_ratio(source: str, target: str) -> float:
    return math.log((len(target) + _RATIO_SLACK) / (len(source) + _RATIO_SLACK))


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))
