"""A toy model small enough to enumerate, and the plainest possible way to search it."""

import functools
import itertools

import numpy as np

from unabridged.engine.scheduler import Scheduler
from unabridged.search.driver import Job
from unabridged.search.scorer import ROOT
from unabridged.search.selection import reply_from

EOS = 0
WORDS = (1, 2, 3)
SOURCE = (7, 8)


class TableScorer:
    """`table(source, prefix)` gives the next token's probabilities, with the EoS first.

    It forgets every node that a search did not say it would need, as the real scorers may.
    """

    def __init__(self, table):
        self.table = table
        self.rows = 0
        self.most_rows = 0
        self._sources, self._prefixes, self._numbers = {}, {}, itertools.count()

    @classmethod
    def random(cls, seed, concentration=0.7):
        @functools.cache
        def table(source, prefix):
            random = np.random.default_rng([seed, *source, 0, *prefix])
            return random.dirichlet([concentration * 0.5, *[concentration] * len(WORDS)]) + 1e-12

        return cls(table)

    def log_probs(self, prefix, source=SOURCE):
        return np.log(self.table(tuple(source), tuple(prefix)))

    def attention(self, prefix, source=SOURCE):
        return np.random.default_rng([1, *prefix]).dirichlet([0.5] * len(source))

    def log_prob(self, output, source=SOURCE):
        steps = enumerate((*output, EOS))
        return sum(self.log_probs(output[:at], source)[token] for at, token in steps)

    def admit(self, sources, contexts):
        handles = [next(self._numbers) for _ in sources]
        self._sources |= zip(handles, sources, strict=True)
        self._prefixes |= {handle: {} for handle in handles}
        return handles

    def step(self, sentences, requests):
        rows = sum(len(request.parents) for request in requests)
        self.rows, self.most_rows = self.rows + rows, max(self.most_rows, rows)
        return list(map(self._reply, sentences, requests))

    def release(self, sentence):
        del self._sources[sentence], self._prefixes[sentence]

    def _reply(self, sentence, request):
        known, source = self._prefixes[sentence], self._sources[sentence]
        new = {
            next(self._numbers): () if parent == ROOT else (*known[parent], int(token))
            for parent, token in zip(request.parents, request.tokens, strict=True)
        }
        held = [] if request.held is None else request.held
        self._prefixes[sentence] = new | {node: known[node] for node in held if node != ROOT}
        log_probs = np.array([self.log_probs(prefix, source) for prefix in new.values()])
        reply = reply_from(log_probs, np.array(list(new)), request, EOS, np.zeros(0, np.int64))
        if request.attention:
            reply.attention = np.array([self.attention(prefix, source) for prefix in new.values()])
        return reply


def outputs(max_length=4, min_length=0):
    lengths = range(min_length, max_length + 1)
    return [output for length in lengths for output in itertools.product(WORDS, repeat=length)]


def run_all(scorer, jobs, rows=64):
    return Scheduler(lambda: scorer, 1, rows).run([job.alone() for job in jobs], lambda _: None)


def run(scorer, search, source=SOURCE):
    return run_all(scorer, [Job(source, search)])[0]
