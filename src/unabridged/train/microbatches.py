"""Computing the micro-batches of a step, in turn or two at a time.

A small network's operations are too short to share between cores, so on a CPU it is faster to give
each part its own. Seeds and the order of sums are the same either way, and so are the gradients.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from unabridged.model.layers import dropout_seed

_CONCURRENT = 2


@dataclass(frozen=True)
class Loss:
    total: Tensor
    """A sum over tokens or sentences."""
    count: float
    """How many. A step follows the mean over all its parts."""


Work = tuple[int, Callable[[], Loss]]
"""A part's seed, and what computes its loss."""
Runner = Callable[[Sequence[Work]], Iterator[Loss]]
"""Yields each loss, having added its gradient to the weights'."""


def in_turn(works: Sequence[Work]) -> Iterator[Loss]:
    for seed, compute in works:
        torch.manual_seed(seed)
        loss = compute()
        loss.total.backward()
        yield loss


@contextmanager
def side_by_side(weights: Sequence[Tensor]) -> Iterator[Runner]:
    """A runner for losses that change no shared state, and draw only from `generator`."""
    threads = torch.get_num_threads()
    if threads % _CONCURRENT or not weights[0].is_cpu:
        yield in_turn
        return

    def differentiate(work: Work) -> tuple[Loss, Sequence[Tensor | None]]:
        seed, compute = work
        if torch.get_num_threads() != threads // _CONCURRENT:
            torch.set_num_threads(threads // _CONCURRENT)
        with dropout_seed(seed):
            loss = compute()
        return loss, torch.autograd.grad(loss.total, weights, allow_unused=True)

    def run(pool: ThreadPoolExecutor, works: Sequence[Work]) -> Iterator[Loss]:
        if len(works) < _CONCURRENT:
            yield from in_turn(works)
            return
        for start in range(0, len(works), _CONCURRENT):
            done = list(pool.map(differentiate, works[start : start + _CONCURRENT]))
            # A micro-batch's setting is also the default of threads that start later.
            torch.set_num_threads(threads)
            for loss, gradients in done:
                for weight, gradient in zip(weights, gradients, strict=True):
                    if weight.grad is not None and gradient is not None:
                        weight.grad += gradient
                yield loss

    with ThreadPoolExecutor(_CONCURRENT) as pool:
        yield partial(run, pool)
