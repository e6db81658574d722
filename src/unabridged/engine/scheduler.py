"""The scheduler: continuous batching over workers, each with its own scorer and batch."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any, Generic

from unabridged.search.driver import Job, Task, drive
from unabridged.search.scorer import Result, Scorer

# Admitting a few sentences at once lets the encoder share its pass over the weights.
_LEAST_ROOM = 0.1
# A full batch is of sentences up to this many source tokens. Longer ones take more of it.
_USUAL_LENGTH = 48

Done = Callable[[int], None]
"""Told the number of each job or task as it ends, on a worker's thread."""


class Queue:
    """A work-stealing queue: each worker has its own jobs, longest first."""

    def __init__(self, jobs: Sequence[Job[Any]], workers: int, rows: int) -> None:
        ordered = sorted(jobs, key=lambda job: -len(job.source))
        self._waiting = [deque(ordered[worker::workers]) for worker in range(workers)]
        self._rows = rows

    def __bool__(self) -> bool:
        return any(self._waiting)

    def push(self, worker: int, job: Job[Any]) -> None:
        self._waiting[worker].appendleft(job)

    def take(self, worker: int, room: float) -> list[Job[Any]]:
        if room < _LEAST_ROOM:
            return []
        idle, taken = room == 1, list[Job[Any]]()
        own = self._waiting[worker]
        if not own:
            fullest = max(self._waiting, key=len)
            own.extendleft([fullest.pop() for _ in range((len(fullest) + 1) // 2)])
        while own and (_share(self._rows, own[0]) <= room or (idle and not taken)):
            room -= _share(self._rows, own[0])
            taken.append(own.popleft())
        return taken


class _Call(Generic[Result]):
    """One caller's tasks, and how far they have come."""

    def __init__(
        self, tasks: Sequence[Task[Result]], on_done: Done, workers: int, rows: int
    ) -> None:
        self.results: dict[int, Result] = {}
        self.error: BaseException | None = None
        self.ended = threading.Event()
        self._tasks = tasks
        self._on_done = on_done
        self._numbers: dict[Job[Any], int] = {}
        jobs = [job for number in range(len(tasks)) if (job := self._advance(number, None))]
        self.queue = Queue(jobs, workers, rows)

    @property
    def complete(self) -> bool:
        return len(self.results) == len(self._tasks)

    def following(self, job: Job[Any], found: Any) -> Job[Any] | None:
        """Hand a job's result to its task, which may then have another job."""
        return self._advance(self._numbers.pop(job), found)

    def _advance(self, number: int, found: Any) -> Job[Any] | None:
        try:
            job = self._tasks[number].send(found)
        except StopIteration as end:
            self._on_done(number)
            self.results[number] = end.value
            return None
        self._numbers[job] = number
        return job


class Scheduler:
    """Workers that all callers share: a call made while others run joins their batches.

    Each worker keeps about `rows` rows in its batch. Their threads exist only while a call runs,
    and work within `setting()`.
    """

    def __init__(
        self,
        make: Callable[[], Scorer],
        workers: int,
        rows: int,
        setting: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self._make = make
        self._rows = rows
        self._setting = setting
        self._scorers = [make() for _ in range(workers)]
        # The condition guards all that follows it.
        self._changed = threading.Condition()
        self._calls: list[_Call[Any]] = []
        self._running: list[dict[Job[Any], _Call[Any]]] = [{} for _ in range(workers)]
        self._rooms = [1.0] * workers
        self._started = False
        self._stopping = False
        self._pauses = 0

    def run(self, tasks: Sequence[Task[Result]], on_done: Done) -> list[Result]:
        """Results in the order of `tasks`."""
        call = _Call(tasks, on_done, len(self._scorers), self._rows)
        if not call.complete:
            try:
                self._join(call)
                call.ended.wait()
            finally:
                self._end(call)  # an interrupted caller takes its jobs away
                with self._changed:
                    self._changed.wait_for(lambda: self._calls or not self._started)
        if call.error:
            raise call.error
        return [call.results[number] for number in range(len(tasks))]

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Let the running jobs finish, and start no other until this ends."""
        with self._changed:
            self._pauses += 1
            try:
                self._changed.wait_for(lambda: not any(self._running))
                yield
            finally:
                self._pauses -= 1
                self._changed.notify_all()

    def _join(self, call: _Call[Any]) -> None:
        with self._changed:
            self._calls.append(call)
            self._changed.notify_all()
            if not self._started:
                threading.Thread(target=self._run_workers, name="unabridged-worker").start()
                self._started = True

    def _end(self, call: _Call[Any], error: BaseException | None = None) -> None:
        with self._changed:
            if call in self._calls:
                self._calls.remove(call)
                call.error = error
                call.ended.set()
                self._changed.notify_all()

    def _run_workers(self) -> None:
        others = range(1, len(self._scorers))
        while True:
            try:
                with self._setting():
                    threads = [threading.Thread(target=self._work, args=(n,)) for n in others]
                    for thread in threads:
                        thread.start()
                    self._work(0)
                    for thread in threads:
                        thread.join()
            except BaseException as error:
                for call in self._calls.copy():
                    self._end(call, error)
            with self._changed:
                self._stopping = False
                if not self._calls:
                    self._started = False
                    self._changed.notify_all()
                    return

    def _work(self, worker: int) -> None:
        running = self._running[worker]
        take, share = partial(self._take, worker), partial(_share, self._rows)
        while self._await_jobs():
            try:
                for finished in drive(self._scorers[worker], take, share):
                    for job, found in finished:
                        self._deliver(worker, job, found)
                    if running and all(call.ended.is_set() for call in running.values()):
                        break
            except BaseException as error:
                for call in running.values():
                    self._end(call, error)
            if running:
                self._scorers[worker] = self._make()  # the old one holds unfinished sentences
            with self._changed:
                running.clear()
                self._rooms[worker] = 1
                self._changed.notify_all()

    def _await_jobs(self) -> bool:
        """False when the workers should stop."""
        with self._changed:
            while self._calls and not self._stopping:
                if not self._pauses and any(call.queue for call in self._calls):
                    return True
                self._changed.wait()
            self._stopping = True
            return False

    def _take(self, worker: int, room: float) -> list[Job[Any]]:
        """Calls are served in turn, so a long one neither delays the short ones nor starves."""
        taken: list[Job[Any]] = []
        with self._changed:
            self._rooms[worker] = room
            if self._pauses or self._stopping:
                return []
            for call in [call for call in self._calls if call.queue]:
                # Batches of equal size do the most work, so a lone job goes to the emptiest.
                if len(self._calls) > 1 and room < max(self._rooms):
                    break
                if not (jobs := call.queue.take(worker, room)):
                    break
                room = self._rooms[worker] = room - sum(_share(self._rows, job) for job in jobs)
                self._running[worker] |= dict.fromkeys(jobs, call)
                self._calls.remove(call)
                self._calls.append(call)
                taken += jobs
        return taken

    def _deliver(self, worker: int, job: Job[Any], found: Any) -> None:
        with self._changed:
            call = self._running[worker].pop(job)
        if call.ended.is_set():
            return
        try:
            following = call.following(job, found)
        except BaseException as error:
            self._end(call, error)
            return
        if following:
            with self._changed:
                call.queue.push(worker, following)
                self._changed.notify_all()
        elif call.complete:
            self._end(call)


def _share(rows: int, job: Job[Any]) -> float:
    """Memory goes by tokens times rows, and a source's keys weigh as three more rows."""
    length = len(job.source) + job.context.size
    return (job.rows + 3) * max(1, length / _USUAL_LENGTH) / rows
