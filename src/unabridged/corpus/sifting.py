"""Going through parallel files: keeping some pairs, and accounting for the rest."""

import csv
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from unabridged.corpus.columns import Sides
from unabridged.corpus.writing import write_pairs
from unabridged.errors import ConfigError
from unabridged.text.lines import check_rereadable, read_parallel
from unabridged.text.output import check_writable, real, write_text
from unabridged.text.tables import text_cell

_EXAMPLES = 5

Verdict = tuple[str, str, str | None]
"""A source, its target, and the reason to drop them, if any."""


@dataclass(frozen=True)
class ParallelFiles:
    """Two files with no bad line, as training reads them. Each pass yields (source, target)."""

    source: Path
    target: Path
    encoding: str = "utf-8"

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        for path in (self.source, self.target):
            check_rereadable(path)
        return read_parallel((self.source, self.target), self.encoding)


@dataclass
class Account:
    pairs: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    lines: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    """The first few line numbers for each reason."""

    @property
    def kept(self) -> int:
        return self.pairs - self.dropped.total()


def sift(
    verdicts: Iterable[Verdict],
    outputs: Sequence[Path] = (),
    report: Path | None = None,
    sides: Sides | None = None,
    lines: Iterable[int] | None = None,
) -> Account:
    """Write the kept pairs to `outputs`, and the dropped ones to a TSV `report`.

    `lines` gives each verdict's line, where that is not its own number.
    """
    account = Account()

    def kept(table: Any) -> Iterator[tuple[str, str]]:
        numbered = zip(verdicts, itertools.count(1) if lines is None else lines, strict=False)
        for (source, target, reason), number in numbered:
            account.pairs += 1
            if reason is None:
                yield source, target
                continue
            account.dropped[reason] += 1
            if account.dropped[reason] <= _EXAMPLES:
                account.lines[reason].append(number)
            if table:
                table.writerow([number, reason, text_cell(source), text_cell(target)])

    with write_text(report, backup=True) if report else nullcontext() as stream:
        table = stream and csv.writer(stream, delimiter="\t", lineterminator="\n")
        if table:
            table.writerow(["line", "reason", "source", "target"])
        write_pairs(outputs, kept(table), sides or Sides())
    return account


def check_outputs(inputs: Iterable[Path], outputs: Iterable[Path | None]) -> None:
    """Refuse to write over an input, or to write two things to one file."""
    taken = set(map(real, inputs))
    for path in filter(None, outputs):
        check_writable(path)
        if real(path) in taken and not path.is_char_device():
            raise ConfigError(f"{path} is named twice, and would be overwritten; choose another")
        taken.add(real(path))
