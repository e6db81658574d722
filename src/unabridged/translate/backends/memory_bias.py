"""Near matches of the memory as guidance for the search (Zhang et al. 2018, "pieces")."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from unabridged.model.folder import Model
from unabridged.search.driver import Job, Task
from unabridged.search.forced import force
from unabridged.search.scorer import Tokens
from unabridged.search.steering import Bonuses, Prefix
from unabridged.translate.adapt.memory import Match

_ORDERS = 4
_START, _STALE = -1, -2
# A token that loses so many nats when the sources are swapped translates what differs in them.
_MOST_LOST = 1.5


def guidance(
    model: Model, source: str, matches: Sequence[Match], weight: float
) -> Task[Bonuses | None]:
    """Lean towards the matches' translations, except where they render words that changed."""
    if not matches:
        return None
    vocabulary, usable = model.vocabulary, []
    given = vocabulary.encode_source(source)
    for match in matches:
        matched = vocabulary.encode_source(match.source)
        target = vocabulary.encode_target(match.target)
        longest = max(len(given), len(matched))
        if longest <= model.max_source_length and len(target) <= model.max_target_length:
            then = yield Job(matched, force(target))
            now = yield Job(given, force(target))
            steps = zip(target, then.token_log_probs, now.token_log_probs, strict=False)
            kept = [token if old - new < _MOST_LOST else _STALE for token, old, new in steps]
            usable.append((kept, match.similarity))
    return pieces(usable, model.config.eos, weight) if usable else None


def pieces(matches: Sequence[tuple[Tokens, float]], eos: int, weight: float) -> Bonuses:
    """Favour a token for each n-gram of a match's translation that it would complete.

    Each counts by the similarity of the closest match that has it, and only as often as it occurs
    there, or the search would go round and round in them.
    """
    following: dict[Prefix, dict[int, tuple[float, int]]] = defaultdict(dict)
    for target, similarity in sorted(matches, key=lambda match: match[1]):
        for gram, count in _grams((_START, *target, eos)).items():
            following[gram[:-1]][gram[-1]] = weight * similarity, count

    def bonuses(prefix: Prefix) -> dict[int, float]:
        written = (_START, *prefix)
        used = _grams(written)
        raised: dict[int, float] = defaultdict(float)
        for size in range(min(_ORDERS, len(written) + 1)):
            history = written[len(written) - size :]
            for token, (nats, count) in following.get(history, {}).items():
                if used[*history, token] < count and token >= 0:
                    raised[token] += nats
        return raised

    return bonuses


def _grams(tokens: Prefix) -> Counter[Prefix]:
    sizes = range(1, _ORDERS + 1)
    return Counter(tokens[at : at + size] for size in sizes for at in range(len(tokens) - size + 1))
