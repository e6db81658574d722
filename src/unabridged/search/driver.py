"""Running many searches over one scorer, admitting new sentences as others finish."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias

from unabridged.search.scorer import NO_CONTEXT, Context, Request, Result, Scorer, Search, Tokens


@dataclass(frozen=True, eq=False)
class Job(Generic[Result]):
    source: Tokens
    search: Search[Result]
    rows: int = 1
    """How many prefixes the search usually extends at once."""
    context: Context = NO_CONTEXT

    def alone(self) -> "Task[Result]":
        result: Result = yield self
        return result


Task: TypeAlias = Generator[Job[Any], Any, Result]
"""Yields jobs one after another and is sent each one's result, so a second try can follow."""


def drive(
    scorer: Scorer,
    take: Callable[[float], list[Job[Result]]],
    share: Callable[[Job[Result]], float],
) -> Iterator[list[tuple[Job[Result], Result]]]:
    """Step until the work runs out, and yield after each step the jobs that it finished.

    `share` says how much of a full batch a job fills. `take(room)` gives waiting jobs that fit in
    that much; when the batch is empty, the room is 1 and it gives at least one if any are left.
    """
    active: dict[int, tuple[Job[Result], Request]] = {}
    used = 0.0
    while True:
        jobs = take(1 - used if active else 1)
        if jobs:
            sentences = scorer.admit([job.source for job in jobs], [job.context for job in jobs])
            for sentence, job in zip(sentences, jobs, strict=True):
                active[sentence] = (job, next(job.search))
                used += share(job)
        if not active:
            return
        finished = []
        replies = scorer.step(list(active), [request for _, request in active.values()])
        for (sentence, (job, _)), reply in zip(list(active.items()), replies, strict=True):
            try:
                active[sentence] = (job, job.search.send(reply))
            except StopIteration as end:
                del active[sentence]
                scorer.release(sentence)
                used -= share(job)
                finished.append((job, end.value))
        yield finished
