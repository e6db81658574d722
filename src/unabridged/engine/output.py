"""The fast scorer's last stage: from decoder states to replies."""

import math
from collections.abc import Sequence

import numpy as np

from unabridged.engine.buffers import Buffers
from unabridged.engine.cached import check_finite
from unabridged.engine.kernels import shortlist, vocabulary
from unabridged.engine.kernels.matmul import Array, Words
from unabridged.engine.kernels.tile import ROWS
from unabridged.engine.packed import PackedNetwork, Sketch, padded
from unabridged.model.folder import Model
from unabridged.search.scorer import Floats, Ints, Reply, Request

# Rows are projected a few at a time, so that their logits stay in the L3 cache.
_LOGITS_AT_ONCE = 2_000_000
_LEAST_ROWS_AT_ONCE = 8 * ROWS
# A shortlist may hold one word in so many. It then costs more than the whole layer does in a
# batch, but less than the whole layer does for the one or two rows that need it.
_LONGEST_SHARE = 7
# Nats below its best word down to which a row's shortlist goes, for the sake of the softmax's sum.
_LEAST_REACH = 2.5
# A word that could only just enter the beam may be missed a little more often.
_SLACK = 1.5
# Beyond so many standard errors of an estimate, a shortlist would be most of the vocabulary.
_MOST_REACH = 4
_ALL_TOKENS = np.zeros((0, 0), np.int32)


class OutputLayer:
    def __init__(self, model: Model, network: PackedNetwork, buffers: Buffers) -> None:
        self._model, self._network, self._buffers = model, network, buffers
        self._config, banned = model.transformer_config, model.vocabulary.frame.banned
        # The kernels leave the EoS out of the continuations by banning it.
        self._banned = np.array(sorted({*banned, self._config.eos}))
        self._is_banned = np.isin(np.arange(network.output.outputs), banned)

    def replies(
        self,
        states: Array,
        lengths: Ints,
        source_lengths: Ints,
        nodes: Ints,
        requests: Sequence[Request],
    ) -> list[Reply]:
        output, sketch, eos = self._network.output, self._network.sketch, self._config.eos
        answers, left = _Answers(requests, output.outputs), np.arange(len(nodes))

        def ended(rows: Ints, logits: Array) -> Floats:
            return self._end(states[rows], logits, lengths[rows], source_lengths[rows])

        if sketch and any(request.shortlist for request in requests):
            rows, logits, tokens, rests = self._shortlists(sketch, states, answers)
            if len(rows):
                rests = np.logaddexp(rests, ended(rows, logits[:, 0]))
                self._add(answers, rows, logits, rests, tokens)
                left = np.delete(left, rows)
        most = max(_LOGITS_AT_ONCE // output.outputs, _LEAST_ROWS_AT_ONCE)
        size = padded(math.ceil(len(left) / math.ceil(len(left) / most)), ROWS) if len(left) else 1
        for rows in (left[first : first + size] for first in range(0, len(left), size)):
            logits = self._buffers.linear(states[rows], len(rows), output, "logits")[: len(rows)]
            self._add(answers, rows, logits, ended(rows, logits[:, eos]), _ALL_TOKENS)
        return answers.replies(nodes)

    def _shortlists(
        self, sketch: Sketch, states: Array, answers: "_Answers"
    ) -> tuple[Ints, Array, Words, Floats]:
        """The rows that have one, and what `score_shortlists` gives for them."""
        buffers, output, count = self._buffers, self._network.output, len(answers.owners)
        rotated = buffers.linear(states, count, sketch.rotation, "rotated")[:count]
        lengths = np.sqrt(np.square(rotated).sum(axis=1))
        errors = lengths * (sketch.usual_length * shortlist.ERROR / rotated.shape[1] ** 0.5)
        reaches = answers.reaches()
        rows = np.flatnonzero(reaches <= _MOST_REACH * errors)
        stops = answers.may_stop * (self._config.ending.kind == "single")
        room = padded(output.outputs // _LONGEST_SHARE) + vocabulary.BLOCK
        logits = buffers.buffer("shortlists", len(rows), room)[: len(rows)]
        tokens = buffers.buffer("tokens", len(rows), room)[: len(rows)].view(np.int32)
        rests = np.empty(len(rows))
        shortlist.score_shortlists(
            states=states[rows],
            balance=output.balance,
            bits=np.packbits(rotated[rows] > 0, 1).view(np.float32),
            wanted=np.stack([own[rows] for own in (lengths, errors, reaches, stops)]),
            signs=sketch.signs,
            rows=sketch.rows,
            terms=sketch.terms,
            eos=self._config.eos,
            banned=self._is_banned,
            bounds=buffers.buffer("bounds", shortlist.ROWS_AT_ONCE, output.outputs),
            logits=logits,
            tokens=tokens,
            rests=rests,
        )
        if (fitted := np.isfinite(rests)).all():
            return rows, logits, tokens, rests
        return rows[fitted], logits[fitted], tokens[fitted], rests[fitted]

    def _end(self, states: Array, eos: Array, lengths: Ints, source_lengths: Ints) -> Floats:
        """Let the network's ending overwrite the EoS's logits. Gives what it withholds."""
        if self._config.ending.kind == "single":
            return np.full(len(eos), -np.inf)
        import torch

        states = states[:, : self._config.width]
        shift = (states * self._network.output_mean).sum(axis=1)
        given = (states, eos + shift, lengths, source_lengths)
        with torch.no_grad():
            stop = self._model.transformer.ending(*map(torch.from_numpy, given))
        eos[:] = stop.logit.numpy() - shift
        return np.asarray(stop.withheld.numpy() - shift, np.float64)

    def _add(
        self, answers: "_Answers", rows: Ints, logits: Array, rests: Floats, tokens: Words
    ) -> None:
        """`rests` count in the softmax too. `tokens` name the columns of shortlists."""
        count, eos = len(rows), 0 if len(tokens) else self._config.eos
        stop, asked = logits[:, eos].copy(), logits[np.arange(count), answers.asked[rows]]
        peaks = self._buffers.buffer("peaks", count, logits.shape[1] // vocabulary.BLOCK)[:count]
        divisors = np.empty(count)
        banned = np.array([eos]) if len(tokens) else self._banned
        vocabulary.summarise(logits, banned, peaks, divisors)
        check_finite(divisors)
        np.logaddexp(divisors, rests, out=divisors)
        answers.eos[rows], answers.asked_log_probs[rows] = stop - divisors, asked - divisors

        rival = np.where(answers.may_stop[rows], stop, -np.inf)
        lowest = np.full(count, -np.inf)
        for owner in answers.special:
            request = answers.requests[owner]
            own = slice(*np.searchsorted(rows, answers.bounds[owner : owner + 2]))
            if own.start < own.stop:
                lowest[own] = _apply_limits(request, logits[own], peaks[own], rival[own])
                if request.full:
                    words = logits[own, : self._config.target_vocabulary]
                    full = words - divisors[own, None].astype(np.float32)
                    full[:, eos] = stop[own] - divisors[own]
                    answers.full.setdefault(owner, []).append(full)
        best = np.maximum(peaks.max(axis=1), rival)
        answers.cutoffs[rows] = np.maximum(best - divisors - answers.gaps[rows], lowest - divisors)
        answers.collect(rows, logits, tokens, peaks, divisors)


def _apply_limits(request: Request, logits: Array, peaks: Array, rival: Array) -> Array | float:
    """Apply a request's own bans, and give the lowest logit that its rank limit allows."""
    if request.avoid:
        vocabulary.ban(logits, np.array(request.avoid), peaks)
    if not request.max_rank or request.max_rank > logits.shape[1]:
        return -math.inf
    rivals = np.column_stack([logits, rival])
    return np.partition(rivals, -request.max_rank, axis=1)[:, -request.max_rank]


class _Answers:
    """The replies to one step's requests, built up some rows at a time."""

    def __init__(self, requests: Sequence[Request], words: int) -> None:
        self.requests = requests
        counts = np.array([len(request.parents) for request in requests])
        self.bounds: list[int] = [0, *counts.cumsum().tolist()]
        self.owners = np.repeat(np.arange(len(requests)), counts)
        count = len(self.owners)
        settings = np.array([(r.floor, r.max_gap, r.may_stop, r.k) for r in requests])
        self._floors, self.gaps, self.may_stop, _ = settings[self.owners].T
        self._scores = np.concatenate([request.scores for request in requests])
        self._numbers = np.arange(count) - (counts.cumsum() - counts)[self.owners]
        self._filling = settings[:, 3] > counts
        room = np.minimum(settings[:, 3], counts * words).astype(np.int64)
        self._heaps = np.stack([room.cumsum() - room, room, np.zeros_like(room)])
        self._found = np.empty((room.sum(), 4))
        self.eos, self.asked_log_probs, self.cutoffs = np.empty((3, count))
        self.asked = np.zeros(count, np.int64)
        self.full: dict[int, list[Array]] = {}
        self.special = []
        self._whole = np.array([not request.shortlist for request in requests])
        for owner, request in enumerate(requests):
            if request.asked is not None:
                self.asked[self.bounds[owner] : self.bounds[owner + 1]] = request.asked
                self._whole[owner] = True
            if request.avoid or request.full or request.max_rank:
                self.special.append(owner)
                self._whole[owner] = True

    def reaches(self) -> Floats:
        """How far below each row's best word another could still be chosen, in nats.

        In a full beam, it must do about as well as the worst prefix going on with a sure word.
        """
        worst = np.where(
            self._filling, -np.inf, np.minimum.reduceat(self._scores, self.bounds[:-1])
        )
        needed = np.minimum(self.gaps, self._scores - np.maximum(worst[self.owners], self._floors))
        return np.where(self._whole[self.owners], np.inf, np.maximum(needed - _SLACK, _LEAST_REACH))

    def collect(
        self, rows: Ints, logits: Array, tokens: Words, peaks: Array, divisors: Floats
    ) -> None:
        columns = self._scores, self._floors, self.cutoffs, self._numbers
        table = np.stack([divisors, *(column[rows] for column in columns)])
        vocabulary.collect(
            logits, tokens, peaks, table, self.owners[rows], self._heaps, self._found
        )

    def replies(self, nodes: Ints) -> list[Reply]:
        vocabulary.sort_heaps(self._heaps, self._found)
        sizes = self._heaps[2]
        starts = sizes.cumsum() - sizes
        found = self._found[np.arange(sizes.sum()) + np.repeat(self._heaps[0] - starts, sizes)]
        log_probs, (rows, tokens) = found[:, 1], found[:, 2:].T.astype(np.int64, order="C")
        replies = []
        for owner, (start, size) in enumerate(zip(starts.tolist(), sizes.tolist(), strict=True)):
            own, best = slice(*self.bounds[owner : owner + 2]), slice(start, start + size)
            reply = Reply(
                nodes=nodes[own],
                eos=self.eos[own],
                cutoffs=self.cutoffs[own],
                rows=rows[best],
                tokens=tokens[best],
                log_probs=log_probs[best],
            )
            if self.requests[owner].asked is not None:
                reply.asked = self.asked_log_probs[own]
            if owner in self.full:
                reply.full = np.concatenate(self.full[owner])
            replies.append(reply)
        return replies
