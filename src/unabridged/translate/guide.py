"""Near matches of the memory as guidance for the search (Zhang et al. 2018, "pieces")."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from unabridged.search.scorer import Tokens
from unabridged.search.steering import Bonuses, Prefix

_ORDERS = 4
_START = -1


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
                if used[*history, token] < count and token != _START:
                    raised[token] += nats
        return raised

    return bonuses


def _grams(tokens: Prefix) -> Counter[Prefix]:
    sizes = range(1, _ORDERS + 1)
    return Counter(tokens[at : at + size] for size in sizes for at in range(len(tokens) - size + 1))
