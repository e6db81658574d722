"""Forced scoring: what the model thinks of a given translation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unabridged.search.prefixes import Prefixes
from unabridged.search.scorer import Floats, Search, Tokens


@dataclass(frozen=True)
class Scores:
    token_log_probs: tuple[float, ...]
    """One for each subword, then one for the EoS."""
    stop_log_probs: tuple[float, ...]
    """At each of those positions, the log-probability of stopping there."""

    @property
    def log_prob(self) -> float:
        return sum(self.token_log_probs)


def force(target: Tokens) -> Search[Scores]:
    live = Prefixes.empty()
    row = np.zeros(1, np.int64)
    log_probs, stops = [], []
    for token in target:
        asked = np.array([token])
        reply = yield live.request(asked=asked)
        assert reply.asked is not None
        log_probs.append(float(reply.asked[0]))
        stops.append(float(reply.eos[0]))
        live = live.extend(reply, row, asked, reply.asked)
    reply = yield live.request()
    last = float(reply.eos[0])
    return Scores((*log_probs, last), (*stops, last))


def force_each(targets: Sequence[Tokens]) -> Search[list[Scores]]:
    """Rival translations of one source, which is then read only once."""
    found = []
    for target in targets:
        found.append((yield from force(target)))
    return found


def choices_at(target: Tokens, places: Sequence[int], choices: Tokens) -> Search[Floats]:
    """[places, choices]: the log-probability that each choice had at these places of `target`."""
    live, row, found = Prefixes.empty(), np.zeros(1, np.int64), []
    for place, token in enumerate(target[: max(places) + 1]):
        reply = yield live.request(full=place in places)
        if reply.full is not None:
            found.append(reply.full[0, list(choices)])
        live = live.extend(reply, row, np.array([token]), np.zeros(1))
    return np.array(found, np.float64)


def first_position() -> Search[tuple[float, float]]:
    """The log-probability of the empty output, and that of the least probable first token."""
    reply = yield Prefixes.empty().request(full=True)
    assert reply.full is not None
    return float(reply.eos[0]), float(reply.full[np.isfinite(reply.full)].min())
