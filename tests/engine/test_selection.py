"""Selection for a whole batch, against its twin for one request."""

import math

import numpy as np
import pytest
import torch

from unabridged.engine.selection import select
from unabridged.search.scorer import Request
from unabridged.search.selection import reply_from_best


@pytest.mark.parametrize("seed", range(20))
def test_a_batch_gets_the_replies_of_its_requests_alone(seed):
    random = np.random.default_rng(seed)
    counts = random.integers(1, 6, 5)
    requests = [
        Request(
            parents=np.zeros(count, np.int64),
            tokens=np.zeros(count, np.int64),
            scores=-random.integers(0, 4, count).astype(float),
            k=int(random.integers(0, 7)),
            floor=random.choice([-math.inf, -5, 0]),
            max_gap=random.choice([math.inf, 0, 2]),
            max_rank=[None, 1, 3, 6, 99][random.integers(5)],
            may_stop=bool(random.integers(2)),
        )
        for count in counts
    ]
    # Whole numbers, so that there are ties.
    values = -np.sort(random.integers(0, 6, (counts.sum(), 6))).astype(float)
    tokens, stops = random.integers(0, 99, values.shape), -random.integers(0, 6, len(values)) * 1.0
    nodes = np.arange(len(values))
    found = select(*map(torch.from_numpy, (values, tokens, stops)), nodes, requests)
    for request, reply, own in zip(requests, found, np.split(nodes, counts.cumsum()), strict=False):
        wanted = reply_from_best(values[own], tokens[own], stops[own], own, request)
        for name in ("nodes", "eos", "cutoffs", "rows", "tokens", "log_probs"):
            assert getattr(reply, name).tolist() == getattr(wanted, name).tolist(), name
