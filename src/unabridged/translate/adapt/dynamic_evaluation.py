"""Dynamic evaluation (Krause et al. 2017): a step of learning after each corrected sentence.

Only a few matrices of the top layers move, so the engine can pack the new weights in a moment.

The paper scales each weight's step by its gradient's size over the training data. Nobody has that
for a downloaded model, so the scale comes from the corrections themselves: see `kfac.py`.
"""

import copy
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor, nn

from unabridged.engine.engine import Engine
from unabridged.model.folder import Model
from unabridged.model.forced import force, gold_log_probs
from unabridged.model.network import Network
from unabridged.search.scorer import Tokens
from unabridged.translate.adapt.kfac import Adapted
from unabridged.translate.protection import STYLES, Masker, Placeholders

_LAYERS = 6
_MATRICES = {
    "encoder": ("feed_forward.down",),
    "decoder": ("cross.value", "cross.out", "feed_forward.down"),
}
# Narrow blocks are quicker. They cost the decoder some of its gain, and the encoder little.
_WIDEST_BLOCK = {"encoder": 512, "decoder": 2048}
_LONGEST = 160
_RECENT = 100
# A correction that costs more nats a token than this, and than twice the usual, is no translation.
_NONSENSE = 2.7
_SHORT = 6
# No step may aim to remove more than this many times the sentence's whole loss. Where the
# model agreed already, the limit is once: there is little to remove, and a long step adds to it.
_OVERSHOOT = 2.5
_FEW_CHANGES, _SURPRISE = 4, 1.0


@dataclass
class Learned:
    """All that adapting has changed. The matrices go by their layers' names."""

    matrices: dict[str, Adapted] = field(default_factory=dict)
    usual_loss: float = 1.0

    @property
    def weights(self) -> dict[str, Tensor]:
        return {name: matrix.weight for name, matrix in self.matrices.items()}


class Adaptation:
    """Adapts what an engine runs. The model's own weights are never written to."""

    def __init__(self, model: Model, engine: Engine, masker: Masker) -> None:
        self.model, self._engine, self._masker = model, engine, masker
        names = [
            f"{stack}.layers.{number}.{name}"
            for stack, matrices in _MATRICES.items()
            for number in range(getattr(model.transformer.config, stack).layers)[-_LAYERS:]
            for name in matrices
        ]
        self.base = {name: model.transformer.get_parameter(f"{name}.weight").data for name in names}
        self._lock = threading.Lock()
        self._learned = Learned()
        self._network: Network | None = None
        self._seen: dict[str, tuple[Tensor, Tensor]] = {}

    def learn(self, pairs: Sequence[tuple[str, str]], rate: float) -> None:
        """Take a step for each pair of sentences."""
        with self._lock, self._engine.torch_threads():
            stepped = [
                self._step(*tokens, rate) for pair in pairs if (tokens := self._encode(*pair))
            ]
            if any(stepped):
                self._engine.replace_weights(self._learned.weights)

    def unadapted(self, name: str) -> Adapted:
        return Adapted.of(self.base[name], _WIDEST_BLOCK[name.partition(".")[0]])

    def state(self) -> Learned:
        with self._lock:
            return copy.deepcopy(self._learned)

    def restore(self, learned: Learned) -> None:
        with self._lock:
            if learned.weights or self._learned.weights:
                self._engine.replace_weights(learned.weights or self.base)
            self._learned, self._network = learned, None

    def reset(self) -> None:
        self.restore(Learned())

    def _encode(self, source: str, target: str) -> tuple[Tokens, Tokens] | None:
        """The pair as the model would have met it. None if that would teach it a bad habit."""
        masker, model = self._masker, self.model
        sentence = masker.mask(source)
        if sentence.shouted or not all(kept in target for kept in sentence.kept()):
            return None
        hidden = Placeholders(sentence, STYLES[0])
        target = hidden.mask(target.removeprefix(sentence.before).removesuffix(sentence.after))
        given = model.vocabulary.encode_source(masker.for_model(hidden.text))
        wanted = model.vocabulary.encode_target(masker.for_model(target))
        longest = min(_LONGEST, model.max_source_length, model.max_target_length)
        return (
            (given, wanted) if all(0 < len(side) <= longest for side in (given, wanted)) else None
        )

    def _step(self, given: Tokens, wanted: Tokens, rate: float) -> bool:
        learned, seen = self._learned, self._seen
        network = self._network = self._network or self._own_network()
        with torch.enable_grad():
            forced = force(network, self.model.vocabulary.frame, [given], [wanted])
            costs = -gold_log_probs(network, forced)
            loss = costs.sum()
        # A few words may well all be new, so they are judged as if they were more.
        cost = loss.item() / (len(wanted) + _SHORT)
        plausible = cost <= max(_NONSENSE, 2 * learned.usual_loss)
        learned.usual_loss += (cost - learned.usual_loss) / _RECENT
        if plausible:
            gradients = torch.autograd.grad(loss, [output for _, output in seen.values()])
            directions = {
                name: learned.matrices[name].direction(inputs[0], gradient[0])
                for (name, (inputs, _)), gradient in zip(seen.items(), gradients, strict=True)
            }
            slope = sum(direction.slope for direction in directions.values())
            # A person who changes one word means it. A rewrite is partly taste, so it counts less.
            changes = int((costs > _SURPRISE).sum())
            rate *= max(1, _FEW_CHANGES / max(1, changes))
            rate = min(rate, (_OVERSHOOT if changes else 1) * loss.item() / max(slope, 1e-20))
            for name, direction in directions.items():
                learned.matrices[name].step(self.base[name], direction, rate)
        seen.clear()
        return plausible

    def _own_network(self) -> Network:
        """A frozen network on the adapted matrices. It shares the others with the model."""
        learned, original = self._learned, self.model.transformer
        if not learned.matrices:
            learned.matrices = {name: self.unadapted(name) for name in self.base}
        swapped = {f"{name}.weight": weight for name, weight in learned.weights.items()}
        twins = {
            id(weight): nn.Parameter(swapped.get(name, weight).data, requires_grad=False)
            for name, weight in original.named_parameters()
        }
        network = copy.deepcopy(original, twins).eval()
        for name in self.base:
            network.get_submodule(name).register_forward_hook(partial(self._note, name))
        return network

    def _note(self, name: str, _layer: nn.Module, inputs: tuple[Tensor], output: Tensor) -> None:
        self._seen[name] = inputs[0].detach(), output.requires_grad_()
