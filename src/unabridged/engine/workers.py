"""Sharing jobs among workers, each with its own scorer and its own batch."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from typing import Any

from unabridged.search.driver import Job, Task, drive
from unabridged.search.scorer import Result, Scorer

# Admitting a few sentences at once lets the encoder share its pass over the weights.
_LEAST_ROOM = 0.1
# A full batch is of sentences up to this many source tokens. Longer ones take more of it.
_USUAL_LENGTH = 48
_TURN_SECONDS = 5e-5


class Queue:
    """Jobs, longest first, dealt out like cards. A worker that runs out takes from the others."""

    def __init__(self, jobs: Sequence[Job[Any]], workers: int, rows: int) -> None:
        ordered = sorted(jobs, key=lambda job: -len(job.source))
        self._hands = [deque(ordered[worker::workers]) for worker in range(workers)]
        self._lock = threading.Lock()
        self._rows = rows

    def share(self, job: Job[Any]) -> float:
        """Memory goes by tokens times rows, and a source's keys weigh as three more rows."""
        length = len(job.source) + job.context.size
        return (job.rows + 3) * max(1, length / _USUAL_LENGTH) / self._rows

    def push(self, worker: int, job: Job[Any]) -> None:
        with self._lock:
            self._hands[worker].appendleft(job)

    def take(self, worker: int, room: float) -> list[Job[Any]]:
        if room < _LEAST_ROOM:
            return []
        idle, taken = room == 1, list[Job[Any]]()
        with self._lock:
            hand = self._hands[worker]
            if not hand:
                fullest = max(self._hands, key=len)
                hand.extendleft(fullest.pop() for _ in range((len(fullest) + 1) // 2))
            while hand and (self.share(hand[0]) <= room or (idle and not taken)):
                room -= self.share(hand[0])
                taken.append(hand.popleft())
        return taken


def run_tasks(
    scorers: Sequence[Scorer],
    tasks: Sequence[Task[Result]],
    rows: int,
    on_done: Callable[[int], None],
) -> list[Result]:
    """Results in the order of `tasks`. Each worker keeps about `rows` rows in its batch."""
    results: dict[int, Result] = {}
    owners: dict[Job[Any], int] = {}
    stop = threading.Event()

    def advance(number: int, found: Any) -> Job[Any] | None:
        try:
            job = tasks[number].send(found)
        except StopIteration as end:
            results[number] = end.value
            on_done(number)
            return None
        owners[job] = number
        return job

    def work(worker: int) -> None:
        for finished in drive(scorers[worker], partial(queue.take, worker), queue.share):
            for job, found in finished:
                if following := advance(owners.pop(job), found):
                    queue.push(worker, following)
            if stop.is_set():
                return

    jobs = [job for number in range(len(tasks)) if (job := advance(number, None))]
    workers = min(len(scorers), len(jobs))
    queue = Queue(jobs, workers, rows)
    if workers == 1:
        work(0)
    elif workers:
        with _quick_turns(), ThreadPoolExecutor(workers) as pool:
            try:
                futures = [pool.submit(work, worker) for worker in range(workers)]
                wait(futures, return_when=FIRST_EXCEPTION)
            finally:
                stop.set()
        for future in futures:
            future.result()
    return [results[number] for number in range(len(tasks))]


@contextmanager
def _quick_turns() -> Iterator[None]:
    """Between two kernels a worker needs the interpreter briefly, and should not wait 5 ms."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(_TURN_SECONDS)
    try:
        yield
    finally:
        if before > 2 * _TURN_SECONDS:  # otherwise another run set it, and will put it back
            sys.setswitchinterval(before)
