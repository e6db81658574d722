"""The one training loop. What to learn from, what to minimise and how to validate are passed in.

To train part of a network, turn `requires_grad` off for the rest.

Batches depend only on the step, and torch's generator is seeded afresh for each part of each step.
So a resumed run needs no saved generators, and processes that share a step's parts between them
compute what one process would.
"""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import torch

from unabridged.errors import RunError
from unabridged.train import schedule
from unabridged.train.checkpoints import HELD, LATEST, Checkpoints, checkpoint_name
from unabridged.train.machine import Machine
from unabridged.train.microbatches import Loss as Loss
from unabridged.train.microbatches import Runner, Work, in_turn, side_by_side
from unabridged.train.optimisers import Optimiser, copy_into
from unabridged.train.options import LoopOptions
from unabridged.train.schedule import Point, Progress

log = logging.getLogger("unabridged")

Net = TypeVar("Net", bound=torch.nn.Module)
Part = TypeVar("Part")


class DevScores(NamedTuple):
    loss: float
    bleu: float
    """Or any measure of quality on that scale. It chooses the final weights. NaN is none."""


@dataclass(frozen=True)
class Task(Generic[Net, Part]):
    source: Callable[[int], Iterator[Sequence[Part]]]
    """Given the steps already taken, yields the parts of each further step."""
    objective: Callable[[Net, Part], Loss]
    validate: Callable[[Net], DevScores]
    before_step: Sequence[Callable[[Net, int], None]] = ()
    """These change settings that follow the steps already taken."""
    concurrent: bool = False
    """Whether the objective may run in two threads at once. See `side_by_side`."""


@dataclass(frozen=True)
class Outcome:
    progress: Progress
    chosen: str
    """Which weights the network was left with, in words."""
    scores: DevScores


Watcher = Callable[[Progress, float], None]
"""Told of the progress, and of the share of the run that is done, after each step."""


class Trainer(Generic[Net, Part]):
    """Trains a network in place. Saves go to `folder`, and a run found there is resumed."""

    def __init__(
        self,
        network: Net,
        task: Task[Net, Part],
        options: LoopOptions,
        folder: Path,
        machine: Machine,
    ) -> None:
        self.network = network.to(machine.device)
        # First weights that are computed, and not drawn, can round differently on each machine.
        machine.follow(network.parameters())
        self.task, self.options, self.machine = task, options, machine
        self.optimiser = Optimiser(network, options, machine.dtype)
        self.saves = Checkpoints(folder)
        self.progress = Progress()
        self._next_save = time.monotonic() + options.save_seconds

    def run(self, setup_seconds: float = 0.0, watch: Watcher | None = None) -> Outcome:
        """Train to the end, and leave the best weights in the leading process's network.

        `setup_seconds` is what the caller has already used of `max_minutes`.
        """
        options = self.options
        progress = self.progress = self._resume() or Progress(setup_seconds=setup_seconds)
        steps = self.task.source(progress.step)
        start = time.monotonic() - progress.seconds
        weights = list(self.optimiser.weights.values())
        with side_by_side(weights) if self.task.concurrent else nullcontext(in_turn) as runner:
            # Clocks differ, so the leader's sets the rate and calls the end.
            while rate := self.machine.agree(self._next_rate()):
                self._step(next(steps), rate, runner)
                progress.seconds = time.monotonic() - start
                if self.machine.leads:
                    self._keep_records()
                    if watch:
                        watch(progress, schedule.share_done(progress, options))
        self.network.zero_grad()
        return self._finish()

    def _next_rate(self) -> float:
        """Zero when the run is over."""
        progress, options = self.progress, self.options
        if not self.machine.leads or schedule.has_stalled(progress.history, options.patience):
            return 0.0
        if progress.decay_limits is None and schedule.is_decaying(progress, options):
            self.saves.write(HELD, self.optimiser.tensors(), progress)
            progress.decay_limits = schedule.limits(options)
        return schedule.learning_rate(progress, options)

    def _step(self, parts: Sequence[Part], rate: float, runner: Runner) -> None:
        machine, progress, gradient = self.machine, self.progress, self.optimiser.gradient
        self.network.train()
        for change in self.task.before_step:
            change(self.network, progress.step)
        sums = torch.zeros(2, device=machine.device)
        own_parts = range(machine.rank, len(parts), machine.processes)
        for loss in runner([self._work(parts[number], number) for number in own_parts]):
            sums[0] += loss.total.detach()
            sums[1] += loss.count
        machine.add_up(gradient)
        machine.add_up(sums)

        total, count = sums.tolist()
        norm = math.sqrt(gradient.dot(gradient)) / count
        progress.step += 1
        self._check_finite(total + norm)
        gradient.div_(count * max(1.0, norm / self.options.clip))
        self.optimiser.step(rate)
        progress.count += count
        progress.recent_loss += total
        progress.recent_count += count

    def _work(self, part: Part, number: int) -> Work:
        def compute() -> Loss:
            with self.machine.autocast():
                return self.task.objective(self.network, part)

        seeds = np.random.SeedSequence([self.options.seed, self.progress.step, number])
        return int(seeds.generate_state(1)[0]), compute

    def _check_finite(self, value: float) -> None:
        if not math.isfinite(value):
            raise RunError(
                f"step {self.progress.step}: the loss or its gradient is NaN or infinite; "
                f"delete {self.saves.folder} and train with a lower --learning-rate"
            )

    def _keep_records(self) -> None:
        progress = self.progress
        due = progress.step % self.options.validate_every == 0
        if due:
            point = self._validate()
            self.saves.write(checkpoint_name(point), self.optimiser.weights, progress)
            progress.history.append(point)
            progress.recent_loss = progress.recent_count = 0.0
        if due or time.monotonic() >= self._next_save:
            self._save()

    def _validate(self, label: str | None = None) -> Point:
        progress, start = self.progress, time.monotonic()
        self.network.eval()
        with torch.no_grad():
            scores = self.task.validate(self.network)
        self._check_finite(scores.loss)
        progress.validation_seconds = time.monotonic() - start
        train_loss = progress.recent_loss / (progress.recent_count or 1)
        label = label or f"step {progress.step}: train loss {train_loss:.3f}"
        quality = "" if math.isnan(scores.bleu) else f", dev BLEU {scores.bleu:.2f}"
        log.info("%s, dev loss %.3f%s", label, scores.loss, quality)
        return Point(progress.step, progress.seconds, train_loss, *scores)

    def _save(self) -> None:
        self.saves.write(LATEST, self.optimiser.tensors(), self.progress)
        # Only now that no save refers to them can old checkpoints go.
        histories = [save.history for save in (self.progress, self.saves.progress(HELD)) if save]
        self.saves.keep_checkpoints(
            point
            for history in histories
            for point in (*history[-self.options.average :], *_best(history))
        )
        self._next_save = time.monotonic() + self.options.save_seconds

    def _resume(self) -> Progress | None:
        name = self.machine.agree(self._save_to_resume() if self.machine.leads else None)
        progress = self.saves.progress(name) if name else None
        if name and progress:
            copy_into(self.optimiser.tensors(), self.saves.tensors(name))
            if self.machine.leads:
                log.info("resuming after step %d", progress.step)
        return progress

    def _save_to_resume(self) -> str | None:
        """The latest save, unless its rate was falling towards other limits than today's."""
        latest, held = self.saves.progress(LATEST), self.saves.progress(HELD)
        if latest and latest.decay_limits == schedule.limits(self.options):
            return LATEST
        if latest and not latest.decay_limits and latest.step == self.options.max_steps:
            return LATEST
        name, progress = (LATEST, latest) if latest and not latest.decay_limits else (HELD, held)
        if progress is None or schedule.share_done(progress, self.options) == 1:
            self.saves.delete(LATEST)
            self.saves.delete(HELD)
            return None
        if name == HELD:
            self.saves.delete(LATEST)
        return name

    def _finish(self) -> Outcome:
        """Choose among the last weights, the best checkpoint, and the mean of the last few."""
        progress, weights = self.progress, self.optimiser.weights
        if not self.machine.leads:
            return Outcome(progress, "the last weights", DevScores(math.nan, math.nan))
        if schedule.has_stalled(progress.history, self.options.patience):
            log.info("stopping early: no gain in %d validations", self.options.patience)
        self._save()
        history = list(progress.history)
        if not history or history[-1].step < progress.step:
            history.append(self._validate())
            self.saves.write(checkpoint_name(history[-1]), weights, progress)

        best = _best(history)[0]
        chosen = f"the weights of step {best.step}"
        recent = [checkpoint_name(point) for point in history[-self.options.average :]]
        mean = None
        if len(recent) > 1:
            copy_into(weights, self.saves.mean(recent))
            mean = self._validate(f"the mean of the last {len(recent)} checkpoints")
        if mean and mean.merit > best.merit:
            best, chosen = mean, f"the mean of the last {len(recent)} checkpoints"
        else:
            copy_into(weights, self.saves.tensors(checkpoint_name(best)))
        self.network.eval()
        scores = DevScores(best.dev_loss, best.dev_bleu)
        return Outcome(replace(progress, history=history), chosen, scores)


def _best(history: list[Point]) -> list[Point]:
    """The best point, if there is any."""
    return sorted(history, key=lambda point: point.merit)[-1:]
