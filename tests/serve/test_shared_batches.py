"""Calls from several threads share the engine's running batch."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from toy import EOS, TableScorer, run_all

from unabridged.engine.scheduler import Scheduler
from unabridged.search.options import SearchOptions
from unabridged.search.plan import Planner

PLANNER = Planner(eos=EOS, max_length=400, decode=str)


def job(word, length=1):
    """Its output has at least `length` tokens."""
    return PLANNER.job((word,), SearchOptions(beam=1, min_ratio=length, max_ratio=length))


def run(scheduler, *jobs):
    return scheduler.run([one.alone() for one in jobs], lambda _: None)


class Held(TableScorer):
    """Stops in its first step until it is let go."""

    def __init__(self):
        super().__init__(TableScorer.random(0).table)
        self.entered, self.go = threading.Event(), threading.Event()

    def step(self, sentences, requests):
        self.entered.set()
        assert self.go.wait(20)
        return super().step(sentences, requests)


def started(scheduler, pool, one):
    """A call, once it has prepared its job."""
    begun = threading.Event()

    def task():
        begun.set()
        return (yield one)

    future = pool.submit(scheduler.run, [task()], lambda _: None)
    begun.wait()
    threading.Event().wait(0.05)
    return future


@pytest.mark.parametrize("workers", [1, 3])
def test_results_are_those_of_calls_made_alone(workers):
    calls = [[(call * 10 + n, 1 + n) for n in range(call % 7)] for call in range(60)]
    scheduler = Scheduler(lambda: TableScorer.random(0), workers, rows=32)
    with ThreadPoolExecutor(12) as pool:
        found = list(pool.map(lambda call: run(scheduler, *(job(*one) for one in call)), calls))
    assert found == [run_all(TableScorer.random(0), [job(*one) for one in call]) for call in calls]


def test_a_short_call_joins_a_long_one_and_ends_first():
    scorer, order = Held(), []
    scheduler = Scheduler(lambda: scorer, 1, rows=64)
    with ThreadPoolExecutor() as pool:
        long = started(scheduler, pool, job(5, length=300))
        short = started(scheduler, pool, job(6))
        for name, future in (("long", long), ("short", short)):
            future.add_done_callback(lambda _, name=name: order.append(name))
        scorer.go.set()
    assert (order, scorer.most_rows) == (["short", "long"], 2)


def test_a_failing_call_spares_its_neighbour():
    def failing():
        yield job(6)
        raise ZeroDivisionError

    scorer = Held()
    scheduler = Scheduler(lambda: scorer, 1, rows=64)
    with ThreadPoolExecutor() as pool:
        sound = started(scheduler, pool, job(5, length=50))
        failed = pool.submit(scheduler.run, [failing()], lambda _: None)
        scorer.go.set()
    assert isinstance(failed.exception(), ZeroDivisionError)
    assert sound.result() == run_all(TableScorer.random(0), [job(5, length=50)])


def test_a_pause_waits_for_running_jobs_and_holds_back_the_rest():
    scorer = Held()
    scheduler = Scheduler(lambda: scorer, 1, rows=4)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(run, scheduler, *(job(word, length=20) for word in range(4)))
        scorer.entered.wait()
        threading.Timer(0.1, scorer.go.set).start()
        with scheduler.paused():
            rows = scorer.rows
            threading.Event().wait(0.05)
            assert 20 <= rows == scorer.rows
            assert not call.done()
    assert len(call.result()) == 4
