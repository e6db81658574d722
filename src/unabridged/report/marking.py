"""Text cut into runs, so that a template can mark some of them and escape them all."""

from collections.abc import Iterable, Mapping
from itertools import groupby

from unabridged.text.words import Span


def runs(text: str, marks: Mapping[str, Iterable[Span]]) -> list[tuple[str, str]]:
    """Pairs of a mark's name, or "", and the text under it. A later mark covers an earlier one."""
    names = [""] * len(text)
    for name, spans in marks.items():
        for start, end in spans:
            names[start:end] = [name] * (end - start)
    return [
        (name, "".join(character for _, character in run))
        for name, run in groupby(zip(names, text, strict=True), key=lambda pair: pair[0])
    ]
