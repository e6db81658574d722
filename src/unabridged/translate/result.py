"""A translation, and how the translations of a text's pieces join into one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from unabridged.quality.estimate import Estimate
from unabridged.text.flags import FLAGS, in_order


@dataclass(frozen=True)
class Translation:
    text: str
    log_prob: float | None = 0.0
    """The model's own score, summed over sentences, if it has one. Copied text counts as 0."""
    score: float = 0.0
    """What search ranked it by, summed likewise."""
    flags: tuple[str, ...] = ()
    """The faults that remain, as names from `FLAGS`."""
    alternatives: tuple["Translation", ...] = ()
    """The rest of the n-best list."""
    match: float = 0.0
    """How like the memory's closest entry the source is; for several sentences, the least. At 1,
    the translation is the memory's."""
    estimate: Estimate | None = None
    """None unless one was asked for and the text is short enough for it."""

    @property
    def nbest(self) -> list["Translation"]:
        return [replace(self, alternatives=()), *self.alternatives]

    def flagged(self, *flags: str) -> "Translation":
        return replace(self, flags=in_order([*self.flags, *flags]))

    @property
    def harm(self) -> int:
        return sum(FLAGS[flag].harm for flag in self.flags)

    def as_dict(self, nbest: bool = False) -> dict[str, Any]:
        """As `--json` gives it."""
        values = {"translation": self.text, "log_prob": self.log_prob, "score": self.score}
        return (
            values
            | (self.estimate.as_dict() if self.estimate else {})
            | {"flags": list(self.flags)}
            | ({"match": self.match} if self.match else {})
            | ({"nbest": [one.as_dict() for one in self.nbest]} if nbest else {})
        )

    def between(self, before: str, after: str) -> "Translation":
        others = tuple(other.between(before, after) for other in self.alternatives)
        return replace(self, text=before + self.text + after, alternatives=others)


def listed(nbest: Sequence[Translation]) -> Translation:
    """The first of an n-best list, with the rest as its alternatives."""
    first, *others = (replace(one, alternatives=()) for one in nbest)
    return replace(first, alternatives=tuple(others))


def join(pieces: Sequence[Translation], nbest: int = 1) -> Translation:
    """The pieces as one text. Its alternatives are the best-scoring mixes of theirs."""
    if len(pieces) == 1:
        return pieces[0]
    if nbest == 1 or not pieces:
        return _concatenate(pieces)
    left, right = join(pieces[: len(pieces) // 2], nbest), join(pieces[len(pieces) // 2 :], nbest)
    # A pair with places i and j in its two lists comes after (i + 1)(j + 1) - 1 better ones.
    best, *others = (
        _concatenate([first, second])
        for place, first in enumerate(left.nbest, 1)
        for second in right.nbest[: nbest // place]
    )
    others.sort(key=lambda other: -other.score)
    return replace(best, alternatives=tuple(others[: nbest - 1]))


def _concatenate(pieces: Sequence[Translation]) -> Translation:
    log_probs = [piece.log_prob for piece in pieces if piece.log_prob is not None]
    return Translation(
        "".join(piece.text for piece in pieces),
        sum(log_probs, 0.0) if len(log_probs) == len(pieces) else None,
        sum((piece.score for piece in pieces), 0.0),
        match=min((piece.match for piece in pieces if piece.text.strip()), default=0.0),
    ).flagged(*(flag for piece in pieces for flag in piece.flags))
