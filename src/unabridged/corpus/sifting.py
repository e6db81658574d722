"""Going through parallel files: keeping some pairs, and accounting for the rest."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from unabridged.errors import ConfigError
from unabridged.text.lines import check_rereadable, read_parallel
from unabridged.text.output import check_writable, real, write_text
from unabridged.text.tables import text_cell

_EXAMPLES = 5

Verdict = tuple[str, str, str | None]
"""A source, its target, and the reason to drop them, if any."""


@dataclass(frozen=True)
class ParallelFiles:
    """A corpus that can be read more than once. Each pass yields (source, target)."""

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
    verdicts: Iterable[Verdict], outputs: Sequence[Path] = (), report: Path | None = None
) -> Account:
    """Write the kept pairs to the two `outputs`, and the dropped ones to a TSV `report`."""
    account = Account()
    with ExitStack() as stack:
        streams = [stack.enter_context(write_text(path, backup=True)) for path in outputs]
        table = None
        if report:
            table = csv.writer(
                stack.enter_context(write_text(report, backup=True)),
                delimiter="\t",
                lineterminator="\n",
            )
            table.writerow(["line", "reason", "source", "target"])
        for number, (source, target, reason) in enumerate(verdicts, 1):
            account.pairs = number
            if reason is None:
                for stream, text in zip(streams, (source, target), strict=False):
                    stream.write(f"{text}\n")
                continue
            account.dropped[reason] += 1
            if account.dropped[reason] <= _EXAMPLES:
                account.lines[reason].append(number)
            if table:
                table.writerow([number, reason, text_cell(source), text_cell(target)])
        # Whatever can fail for lack of space must do so before the first file takes its name.
        for stream in streams:
            stream.flush()
    return account


def check_outputs(files: ParallelFiles, outputs: Iterable[Path | None]) -> None:
    """Refuse to write over the corpus, or to write two things to one file."""
    taken = {real(files.source), real(files.target)}
    for path in filter(None, outputs):
        check_writable(path)
        if real(path) in taken and not path.is_char_device():
            raise ConfigError(f"{path} is named twice, and would be overwritten; choose another")
        taken.add(real(path))
