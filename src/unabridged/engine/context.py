"""The plain scorer for a network with a context encoder or a cache. The kernels have neither."""

import itertools

import numpy as np
import torch
from torch import Tensor

from unabridged.engine.admission import Admission, Segment
from unabridged.engine.cached import Decoded, Sentence, Step
from unabridged.engine.plain import PlainScorer
from unabridged.model.context import Cache, ContextEncoder
from unabridged.model.in_context import gated, read_earlier
from unabridged.search.scorer import Ints


class ContextScorer(PlainScorer):
    _known: list[Tensor] | None = None
    """While earlier sentences are read for a cache: their keys and states, [2, rows, width]."""

    @torch.no_grad()
    def _read_sources(self, segments: list[Segment], slots: Ints, aside_slots: Ints) -> None:
        part, aside = self._network.context, None
        if isinstance(part, ContextEncoder) and len(aside_slots):
            self._grow()
            read, present = read_earlier(self._network, [one.aside or [0] for one in segments])
            used = self._tensor(np.array([bool(one.aside) for one in segments]))
            states = read[present & used[:, None]]
            for number, gate in enumerate(part.gates(causal=True)):
                self._remember(number, gate.attention, states, self._tensor(aside_slots))
            aside = gated(part, False, read, present, used)
        self._encode([segment.source for segment in segments], slots, aside)

    @torch.no_grad()
    def _read_known(self, plans: list[Admission], groups: list[list[Sentence]]) -> None:
        """Also write each sentence's cache, from the sentences before it."""
        known = self._known = list[Tensor]()
        super()._read_known(plans, groups)
        part, self._known = self._network.context, None
        if not known or not isinstance(part, Cache):
            return
        sizes = [len(segment.known) for plan in plans for segment in (*plan.earlier, plan.own)]
        each, start = iter(torch.cat(known, dim=1).split(sizes, dim=1)), len(self._frame.start)
        for plan, group in zip(plans, groups, strict=True):
            *earlier, _ = itertools.islice(each, len(group))
            if words := [word for segment in plan.earlier for word in segment.known[start:]]:
                keys, states = torch.cat([own[:, start - 1 : -1] for own in earlier], dim=1)
                group[-1].cache = part.write(words, keys, states)

    @torch.no_grad()
    def _decode(self, step: Step, attention: bool) -> Decoded[Tensor]:
        decoded, part = super()._decode(step, attention), self._network.context
        states, crossed, owners = decoded.states, decoded.crossed, step.owners
        assert crossed is not None
        if self._known is not None:
            self._known.append(torch.stack([crossed, states]))
        elif isinstance(part, Cache) and any(one.cache is not None for one in step.sentences):
            empty = states.new_zeros(part.slots, 2, states.shape[1])
            caches = [empty if one.cache is None else one.cache for one in step.sentences]
            seats = np.arange(len(owners)) - np.searchsorted(owners, owners)
            seated = states.new_zeros(2, len(caches), seats.max() + 1, states.shape[1])
            seated[:, owners, seats] = torch.stack([states, crossed])
            states.copy_(part(*seated, torch.stack(caches))[owners, seats])
        return decoded
