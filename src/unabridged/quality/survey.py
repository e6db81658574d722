"""What a person needs of a file's estimates: the totals, and the lines to check first."""

import heapq
from collections import Counter
from dataclasses import dataclass, field

from unabridged.quality.estimate import Estimate

# A flag names a definite fault, such as a lost negation, that `quality` hardly feels.
FLAG_POINTS = 25
_AVERAGED = ("quality", "fidelity", "fluency", "mewr", "rating", "hter")


@dataclass(frozen=True)
class Line:
    number: int
    source: str
    translation: str
    estimate: Estimate


@dataclass
class Survey:
    """Holds at most `limit` lines, however many it is shown."""

    limit: int
    lines: int = 0
    flagged: int = 0
    flags: Counter[str] = field(default_factory=Counter)
    tenths: list[int] = field(default_factory=lambda: [0] * 10)
    """How many lines have a quality from 0 to 10, from 10 to 20, and so on."""
    _totals: dict[str, float] = field(default_factory=dict)
    _heap: list[tuple[float, int, Line]] = field(default_factory=list)

    def add(self, line: Line) -> None:
        """Count the line, unless it is blank on both sides."""
        if not (line.source.strip() or line.translation.strip()):
            return
        estimate = line.estimate
        self.lines += 1
        self.flagged += bool(estimate.flags)
        self.flags.update(estimate.flags)
        self.tenths[min(int(estimate.quality / 10), 9)] += 1
        for name in _AVERAGED:
            if (value := getattr(estimate, name)) is not None:
                self._totals[name] = self._totals.get(name, 0) + value
        risk = FLAG_POINTS * bool(estimate.flags) - estimate.quality
        heapq.heappush(self._heap, (risk, -line.number, line))
        if len(self._heap) > self.limit:
            heapq.heappop(self._heap)

    def riskiest(self) -> list[Line]:
        return [line for *_, line in sorted(self._heap, reverse=True)]

    def summary(self) -> str:
        if not self.lines:
            return "There are no lines to estimate."
        means = ", ".join(
            f"{name} {total / self.lines:.3g}" for name, total in self._totals.items()
        )
        return f"Lines: {self.lines:,}, of which {self.flagged:,} flagged. Mean {means}."
