"""The slots of a key-value cache, linked into a tree of prefixes."""

from collections.abc import Callable

import numpy as np

from unabridged.search.scorer import Ints

NOWHERE = 0
"""The parent of first tokens. Its slot is never handed out, so padding may point at it."""


class Tree:
    """Hands out slots. When they run short, it takes back those that nothing leads to."""

    def __init__(self, in_use: Callable[[], Ints]) -> None:
        self._in_use = in_use
        self._parents = np.zeros(1, np.int64)
        self._depths = np.full(1, -1, np.int64)
        self._free = np.zeros(0, np.int64)

    @property
    def capacity(self) -> int:
        return len(self._parents)

    def add(self, parents: Ints) -> Ints:
        """New nodes, one under each parent. `capacity` may grow."""
        count = len(parents)
        if count > len(self._free):
            self._reclaim(parents, count)
        nodes, self._free = self._free[:count], self._free[count:]
        self._parents[nodes] = parents
        self._depths[nodes] = self._depths[parents] + 1
        return nodes

    def chains(self, sizes: Ints) -> Ints:
        """New nodes, in runs of these sizes. Each is under the one before it in its run."""
        nodes = self.add(np.full(sizes.sum(), NOWHERE))
        depths = np.arange(len(nodes)) - np.repeat(sizes.cumsum() - sizes, sizes)
        self._parents[nodes] = np.where(depths, np.roll(nodes, 1), NOWHERE)
        self._depths[nodes] = depths
        return nodes

    def paths(self, nodes: Ints) -> tuple[Ints, Ints]:
        """Each node's depth, and [nodes, deepest + 1] slots from its first token to itself."""
        depths = self._depths[nodes]
        steps = np.arange(depths.max() + 1)
        upwards = np.empty((len(steps), len(nodes)), np.int64)
        for step in steps:
            upwards[step] = nodes
            nodes = self._parents[nodes]
        # Past a node's depth the index turns negative, and picks one of the trailing NOWHEREs.
        return depths, upwards[depths[:, None] - steps, np.arange(len(depths))[:, None]]

    def _reclaim(self, parents: Ints, count: int) -> None:
        used = np.zeros(self.capacity, bool)
        used[NOWHERE] = True
        nodes = np.concatenate([parents, self._in_use()])
        while len(nodes := nodes[~used[nodes]]):
            used[nodes] = True
            nodes = self._parents[nodes]
        # The spare quarter keeps reclaiming rare.
        wanted = (np.count_nonzero(used) + count) * 5 // 4 + 64
        if wanted > self.capacity:
            more = (0, max(int(wanted), self.capacity * 5 // 4) - self.capacity)
            used, self._parents, self._depths = (
                np.pad(array, more) for array in (used, self._parents, self._depths)
            )
        self._free = np.flatnonzero(~used)
