"""How far a run has come, and the learning rate there.

The rate rises, holds, then falls in a line to zero. Until it starts to fall, a run does not depend
on its length, so it can be made longer by going back to that point.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from unabridged.train.options import LoopOptions

# Under a time limit, warming up never takes more than this share.
_LONGEST_WARMUP = 0.15


@dataclass(frozen=True)
class Point:
    """One validation."""

    step: int
    seconds: float
    train_loss: float
    """The objective's mean since the validation before."""
    dev_loss: float
    dev_bleu: float

    @property
    def merit(self) -> tuple[float, float]:
        """Higher is better. Whole points of BLEU aside, it is the loss that decides at first."""
        return (self.dev_bleu if self.dev_bleu >= 1 else 0.0, -self.dev_loss)


@dataclass
class Progress:
    """All that a run must remember beside its tensors."""

    step: int = 0
    seconds: float = 0.0
    """In the loop."""
    setup_seconds: float = 0.0
    validation_seconds: float | None = None
    count: float = 0.0
    """What the objective has counted: target tokens, for likelihood."""
    recent_loss: float = 0.0
    recent_count: float = 0.0
    decay_limits: list[float | None] | None = None
    """Once the rate is falling, the `limits` that it falls towards."""
    history: list[Point] = field(default_factory=list)


def watcher(advance: Callable[[float], None]) -> Callable[[Progress, float], None]:
    """Tells `advance` of each further share of the run."""
    shown = 0.0

    def watch(_progress: Progress, share: float) -> None:
        nonlocal shown
        advance(share - shown)
        shown = share

    return watch


def limits(options: LoopOptions) -> list[float | None]:
    return [options.max_steps, options.max_minutes]


def share_done(progress: Progress, options: LoopOptions) -> float:
    """From 0 to 1, by whichever limit is nearer."""
    by_steps = progress.step / options.max_steps if options.max_steps else 0.0
    return min(1.0, max(by_steps, _share_of_time(progress, options)))


def is_decaying(progress: Progress, options: LoopOptions) -> bool:
    return 1 - share_done(progress, options) < options.decay


def learning_rate(progress: Progress, options: LoopOptions) -> float:
    """The rate of the next step, or zero when a limit is reached."""
    warm = max(
        (progress.step + 1) / options.warmup, _share_of_time(progress, options) / _LONGEST_WARMUP
    )
    left = 1 - share_done(progress, options)
    if not left:
        return 0.0
    fallen = left / options.decay if left < options.decay else 1.0
    return options.learning_rate * min(1.0, warm) * fallen


def has_stalled(history: list[Point], patience: int) -> bool:
    """Whether the last `patience` validations have bettered neither BLEU nor loss."""
    before, recent = history[:-patience], history[-patience:]
    return (
        bool(before)
        and max(point.dev_bleu for point in recent) <= max(point.dev_bleu for point in before)
        and min(point.dev_loss for point in recent) >= min(point.dev_loss for point in before)
    )


def _share_of_time(progress: Progress, options: LoopOptions) -> float:
    if options.max_minutes is None or not progress.step:
        return 0.0
    whole = 60 * options.max_minutes
    # The end takes two validations and a save.
    measured = progress.validation_seconds
    reserve = 0.2 * whole if measured is None else min(0.2 * whole, 2.5 * measured + 3)
    return progress.seconds / max(whole - progress.setup_seconds - min(reserve, 30), 1e-9)
