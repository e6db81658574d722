"""Dynamic evaluation (Krause et al. 2017): a step of learning after each corrected sentence."""

import copy
import threading
from collections.abc import Sequence

import torch
from torch import Tensor

from unabridged.engine.engine import Engine
from unabridged.model.folder import Model
from unabridged.model.forced import force, gold_log_probs
from unabridged.model.network import Network
from unabridged.translate.protection import Guard

_LONGEST = 160


class Adaptation:
    def __init__(self, model: Model, engine: Engine, guard: Guard) -> None:
        self.model, self._engine, self._guard = model, engine, guard
        self._lock = threading.Lock()
        self._network: Network | None = None
        self._squares: dict[str, Tensor] = {}
        self._steps = 0

    def learn(self, pairs: Sequence[tuple[str, str]]) -> None:
        vocabulary = self.model.vocabulary
        with self._lock:
            network = self._network = self._network or copy.deepcopy(self.model.network)
            weights = self._weights(network)
            for source, target in pairs:
                given, wanted = vocabulary.encode_source(source), vocabulary.encode_target(target)
                if max(len(given), len(wanted)) > _LONGEST:
                    continue
                forced = force(network, vocabulary.frame, [given], [wanted])
                loss = -gold_log_probs(network, forced).sum()
                gradients = torch.autograd.grad(loss, list(weights.values()))
                self._steps += 1
                for (name, weight), gradient in zip(weights.items(), gradients, strict=True):
                    squares = self._squares.setdefault(name, torch.zeros_like(weight))
                    size = squares.lerp_(gradient.square(), max(1 / self._steps, 0.01)).sqrt()
                    rate = 0.004 * float(weight.data.std())
                    weight.data.addcdiv_(gradient, size + size.mean() * 0.3 + 1e-12, value=-rate)
            self._engine.replace_weights(weights)

    def reset(self) -> None:
        with self._lock:
            self._network, self._squares, self._steps = None, {}, 0
            self._engine.replace_weights(self._weights(self.model.network))

    def _weights(self, network: Network) -> dict[str, Tensor]:
        layers = range(network.config.decoder.layers)
        names = [f"decoder.layers.{number}.feed_forward.down" for number in layers]
        return {name: network.get_parameter(f"{name}.weight") for name in names}
