"""What must be read before a sentence's first step: its source, and whatever came before it."""

from dataclasses import dataclass

from unabridged.model.config import ContextKind
from unabridged.model.vocabulary import Frame
from unabridged.search.scorer import Context, Tokens


@dataclass(frozen=True)
class Segment:
    """A framed source, and the decoder input that is known for it."""

    source: list[int]
    known: list[int]
    aside: list[int]
    """What the context encoder reads, if anything."""


@dataclass(frozen=True)
class Admission:
    earlier: list[Segment]
    """Sentences that go through the network first, for the states that they leave."""
    own: Segment
    first: int
    """The decoder's input at the first step."""
    skipped: int = 0
    """How many of the source's subwords belong to earlier sentences."""


def lay_out(frame: Frame, kind: ContextKind | None, source: Tokens, context: Context) -> Admission:
    past, start = context.past, list(frame.start)
    if context.joined:
        before = [token for earlier, _ in past for token in earlier]
        start += [token for _, target in past for token in target]
        own = Segment(frame.around([*before, *source]), start[:-1], [])
        return Admission([], own, start[-1], len(before))
    aside = frame.earlier(past) if past and kind == "encoder" else []
    earlier = [
        Segment(frame.around(source), [*start, *target], [])
        for source, target in (past if kind in ("cache", "memory") else ())
    ]
    return Admission(earlier, Segment(frame.around(source), start[:-1], aside), start[-1])
