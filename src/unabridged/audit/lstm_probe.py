"""Finding the units with which an LSTM counts length (Shi, Knight & Yuret 2016)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from unabridged.errors import InputError, ModelError
from unabridged.metrics.base import Numbers
from unabridged.model.folder import Model
from unabridged.model.recurrent import RecurrentNetwork

_LEAST_PAIRS = 10


@dataclass(frozen=True)
class Counters:
    units: list[int]
    """In the order chosen: each adds most to those before it."""
    r_squared: list[float]
    """Of the first one, the first two and so on, on sentences that had no part in the fit."""


@dataclass(frozen=True)
class Probe:
    encoder: Counters
    decoder: Counters
    traces: list[tuple[list[float], list[float]]]
    """For each held-out pair, the encoder's best unit through the source and then the target."""


def probe(model: Model, pairs: Iterable[tuple[str, ...]], units: int) -> Probe:
    """Regress each token's position on the cells. Every other pair is held out."""
    network, vocabulary = model.network, model.vocabulary
    if not isinstance(network, RecurrentNetwork) or network.config.attention:
        raise ModelError(
            f"model {model.name} can see its whole source, and need not count; "
            "train one with --arch lstm --no-attention"
        )
    encoded = ((vocabulary.encode_source(s), vocabulary.encode_target(t)) for s, t in pairs)
    cells = [
        network.cells(vocabulary.frame.around(source), [*vocabulary.frame.start, *target])
        for source, target in encoded
        if source and target and model.reaches(len(source), len(target))
    ]
    if len(cells) < _LEAST_PAIRS:
        raise InputError(f"the probe needs {_LEAST_PAIRS} pairs with text on both sides; give more")
    sources, targets = ([pair[side].double().numpy() for pair in cells] for side in (0, 1))
    encoder = find_counters(sources[::2], sources[1::2], units)
    best = encoder.units[0]
    traces = [
        (encoder[:, best].tolist(), decoder[:, best].tolist()) for encoder, decoder in cells[1::2]
    ]
    # A decoder needs to know how much is left, so its positions count back from the end.
    backwards = [states[::-1] for states in targets]
    return Probe(encoder, find_counters(backwards[::2], backwards[1::2], units), traces)


def find_counters(fitted: list[Numbers], held: list[Numbers], count: int) -> Counters:
    """Each array is a sentence's [positions, units]."""
    (values, places), (held_values, held_places) = (
        (np.concatenate(side), np.concatenate([np.arange(len(one), dtype=float) for one in side]))
        for side in (fitted, held)
    )
    means, mean = values.mean(0), places.mean()
    values, places = values - means, places - mean
    left, units, fits = values.copy(), list[int](), []
    for _ in range(min(count, values.shape[1])):
        # What each unit explains, of the part of it that the chosen ones do not share.
        gains = (places @ left) ** 2 / ((left**2).sum(0) + 1e-9)
        gains[units] = -1
        units.append(int(gains.argmax()))
        chosen = left[:, units[-1]].copy()
        left -= np.outer(chosen, chosen @ left / (chosen @ chosen + 1e-9))
        weights = np.linalg.lstsq(values[:, units], places)[0]
        errors = (held_values - means)[:, units] @ weights + mean - held_places
        fits.append(float(1 - (errors**2).mean() / held_places.var()))
    return Counters(units, fits)
