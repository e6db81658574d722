import itertools
import math
import random
from collections import Counter, defaultdict

import numpy as np
import pytest
from nltk.translate import AlignedSent, IBMModel1, IBMModel2, IBMModel3
from nltk.translate.ibm_model import AlignmentInfo

from unabridged.phrase.align import fertility, ibm
from unabridged.phrase.align.lexicon import Lexicon, WordTable, count_lengths
from unabridged.phrase.arrays import Rows


def corpus(seed, count=30, longest=5):
    """No word comes twice in a target, as NLTK then shares one count between the two."""
    draw = random.Random(seed)
    sources = [draw.choices(range(8), k=draw.randint(1, longest)) for _ in range(count)]
    return sources, [draw.sample(range(9), draw.randint(1, longest)) for _ in range(count)]


def grids_of(sources, targets):
    return ibm.make_grids(Rows.of(sources), Rows.of(targets))


def by_pair(grids, values):
    """By target word and source word, with None for NULL, as NLTK has them."""
    table = grids.table
    return {
        (int(target), int(source) - 1 if source else None): float(value)
        for source, target, value in zip(table.owners(), table.values, values, strict=True)
    }


def nested(table):
    rows = defaultdict(dict)
    for (target, source), value in table.items():
        rows[target][source] = value
    return rows


def for_nltk(sources, targets):
    return [AlignedSent(target, source) for source, target in zip(sources, targets, strict=True)]


def model1(grids, rounds):
    table = ibm.uniform(grids)
    for _ in range(rounds):
        table = ibm.maximise(grids, ibm.expect(grids, table).counts)
    return table


def pull(i, j, m, n, tension):
    """Both positions count from 1."""
    return math.exp(-tension * abs((i - 0.5) / m - (j - 0.5) / n))


@pytest.mark.parametrize("seed", range(3))
def test_model1_equals_nltk(seed):
    grids = grids_of(*corpus(seed))
    theirs = IBMModel1(for_nltk(*corpus(seed)), 5).translation_table
    for (target, source), value in by_pair(grids, model1(grids, 5)).items():
        assert value == pytest.approx(theirs[target][source], rel=1e-4)


def test_each_repeat_of_a_word_counts():
    grids = grids_of([[0]], [[0, 0, 1]])
    assert by_pair(grids, model1(grids, 1))[0, 0] == pytest.approx(2 / 3)


@pytest.mark.parametrize("tension", [None, 4.0])
def test_likelihood_never_falls(tension):
    grids = grids_of(*corpus(5))
    table, seen = ibm.uniform(grids), []
    for _ in range(8):
        found = ibm.expect(grids, table, tension)
        table = ibm.maximise(grids, found.counts)
        seen.append(found.log_likelihood)
    assert seen == sorted(set(seen))


@pytest.mark.parametrize("seed", range(3))
def test_a_diagonal_round_equals_nltks_model2_with_that_prior(seed):
    grids = grids_of(*corpus(seed))
    table = model1(grids, 2)
    prior = defaultdict(lambda: defaultdict(lambda: defaultdict(dict)))
    for m, n in itertools.product(range(1, 6), repeat=2):
        for j in range(1, n + 1):
            pulls = [pull(i, j, m, n, 3.0) for i in range(1, m + 1)]
            for i, share in enumerate([ibm.NULL_SHARE, *pulls]):
                prior[i][j][m][n] = share * (1 - ibm.NULL_SHARE) / sum(pulls) if i else share
    tables = {"translation_table": nested(by_pair(grids, table)), "alignment_table": prior}
    sentences = for_nltk(*corpus(seed))
    theirs = IBMModel2(sentences, 0, tables)
    found = ibm.expect(grids, table, 3.0)
    links = [-1 if i is None else i for s in sentences for _, i in sorted(s.alignment)]
    assert ibm.best_links(grids, table, 3.0).tolist() == links
    theirs.train(sentences)
    for (target, source), value in by_pair(grids, ibm.maximise(grids, found.counts)).items():
        assert value == pytest.approx(theirs.translation_table[target][source], rel=1e-4)


def test_the_sparse_prior_is_variational_bayes():
    def digamma(x):
        return (math.lgamma(x + 1e-6) - math.lgamma(x - 1e-6)) / 2e-6

    grids, counts = grids_of([[0]], [[0, 1, 2]]), np.array([0.3, 2.0, 40.0] * 2)
    wanted = [math.exp(digamma(count + 0.01) - digamma(42.33)) for count in counts]
    assert ibm.maximise(grids, counts, 0.01) == pytest.approx(wanted, rel=1e-3)


def test_tension_follows_how_diagonal_the_corpus_is():
    draw = random.Random(0)
    sources = [draw.sample(range(30), 8) for _ in range(200)]
    found = []
    for targets in (sources, [draw.sample(source, 8) for source in sources]):
        grids = grids_of(sources, targets)
        found.append(ibm.fit_tension(grids, ibm.expect(grids, model1(grids, 5), 1.0).distance))
    assert found[0] > 10 and found[1] < 1


def nltk_model3(grids, model, sentences):
    distortion = defaultdict(lambda: defaultdict(lambda: defaultdict(dict)))
    for m, n in itertools.product(range(1, 6), repeat=2):
        for i in range(m + 1):
            pulls = [pull(i, j, m, n, model.tension) for j in range(1, n + 1)]
            for j, share in enumerate(pulls, 1):
                distortion[j][i][m][n] = share / sum(pulls) if i else 1 / n
    tables = {
        "translation_table": nested(by_pair(grids, model.table)),
        "alignment_table": None,
        "fertility_table": [dict(enumerate(column[1:])) for column in model.fertilities.T],
        "p1": model.spurious,
        "distortion_table": distortion,
    }
    return IBMModel3(sentences, 0, tables)


def described(source, target, links):
    cepts = [[j for j, i in enumerate(links, 1) if i == own] for own in range(len(source) + 1)]
    return AlignmentInfo((0, *links), (None, *source), (None, *target), cepts)


@pytest.mark.parametrize("seed", range(4))
def test_model3_climbs_and_counts_as_nltk_scores(seed, monkeypatch):
    monkeypatch.setattr("nltk.translate.ibm_model.IBMModel.MIN_PROB", 1e-300)
    sources, targets = corpus(seed)
    grids, draw = grids_of(sources, targets), np.random.default_rng(seed)
    table = model1(grids, 2) * draw.uniform(0.5, 1, len(grids.table.values)).astype(np.float32)
    fertilities = draw.dirichlet([3, 8, 2, *[1] * 7], grids.table.size)
    model = fertility.Model3(table, fertilities, 0.2, 2.0)
    theirs = nltk_model3(grids, model, for_nltk(sources, targets))
    links = Rows(np.zeros(len(grids.targets.values), np.int32), grids.targets.starts)
    counts = fertility.expect(grids, model, links.values)

    pairs, fertile, spurious = Counter(), np.zeros(fertilities.shape), 0.0
    for number, (source, target) in enumerate(zip(sources, targets, strict=True)):
        summit = described(source, target, (links.row(number) + 1).tolist())
        reached = theirs.hillclimb(described(source, target, [1] * len(target)))
        assert theirs.prob_t_a_given_s(summit) == pytest.approx(reached.score, rel=1e-5, abs=0)
        around = [a for a in theirs.neighboring(summit) if 2 * len(a.cepts[0]) <= len(target)]
        total = sum(map(theirs.prob_t_a_given_s, around))
        for alignment in around:
            share = theirs.prob_t_a_given_s(alignment) / total
            for word, i in zip(target, alignment.alignment[1:], strict=True):
                pairs[word, alignment.src_sentence[i]] += share
            for word, cept in zip(source, alignment.cepts[1:], strict=True):
                fertile[word + 1, len(cept)] += share
            spurious += share * len(alignment.cepts[0])
    for pair, count in by_pair(grids, counts.table).items():
        assert count == pytest.approx(pairs[pair], abs=1e-5)
    assert counts.fertilities == pytest.approx(fertile, abs=1e-5)
    assert counts.spurious == pytest.approx([spurious, len(links.values) - spurious], rel=1e-5)


def test_model3_keeps_its_limits_and_skips_what_it_cannot_generate():
    grids = grids_of([[0, 1], [0]], [[0] * 17, [1] * 12])
    links = np.array([0] * 17 + [-1] * 12, np.int32)
    counts = fertility.expect(grids, fertility.first_model(grids, model1(grids, 1), 4.0), links)
    assert np.bincount(links[:17] + 1).max() <= fertility.MOST_FERTILE
    assert links[17:].tolist() == [-1] * 12
    assert counts.table.sum() == pytest.approx(17)


def lexicon_of(sources, targets):
    grids = grids_of(sources, targets)
    table = model1(grids, 2)
    lengths = count_lengths(Rows.of(sources), Rows.of(targets), 100)
    words = WordTable.pruned(grids.table, table)
    fertilities, stems = np.tile([0.25, 0.75], (8, 1)), np.arange(9)
    return Lexicon(words, words, lengths, fertilities, stems, stems), by_pair(grids, table)


def test_model1s_formula_is_the_sum_over_alignments():
    sources, targets = corpus(1)
    lexicon, table = lexicon_of(sources, targets)
    source, target = sources[0], targets[0]
    total = sum(
        math.prod(table[pair] for pair in zip(target, causes, strict=True))
        for causes in itertools.product([None, *source], repeat=len(target))
    )
    length = lexicon.length_probability(len(source), len(target))
    wanted = math.log(length * total / (len(source) + 1) ** len(target))
    assert lexicon.log_prob(np.array(source), np.array(target)) == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize("length", [1, 3, 40])
def test_the_length_table_sums_to_one_and_rules_out_the_empty_output(length):
    lexicon, _ = lexicon_of(*corpus(2))
    row = [lexicon.length_probability(length, target) for target in range(200)]
    assert sum(row) == pytest.approx(1)
    assert row[0] == 0 and row[7] > 0
    assert lexicon.log_prob(np.zeros(length, int), np.zeros(0, int)) == -math.inf


def test_empty_targets_in_the_corpus_show_in_the_length_table():
    lexicon, _ = lexicon_of([[0, 1]] * 3, [[0, 1], [0, 1], []])
    assert lexicon.length_probability(2, 0) == 1 / 4
    assert lexicon.silent_log_probs(np.array([0, -1])) == pytest.approx([math.log(0.25)] * 2)
