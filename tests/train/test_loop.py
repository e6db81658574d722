"""The loop by itself, with a made source and made validation scores."""

import itertools
import math
import tempfile
import threading
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from toy_training import make_batch, make_network

from unabridged.errors import InputError, RunError
from unabridged.train.likelihood import Likelihood
from unabridged.train.loop import DevScores, Loss, Task, Trainer
from unabridged.train.machine import Machine, open_machine
from unabridged.train.optimisers import Optimiser, orthogonalise
from unabridged.train.options import LoopOptions, MachineOptions, ObjectiveOptions
from unabridged.train.schedule import Progress, learning_rate

LIKELIHOOD = Likelihood(ObjectiveOptions())


class Killed(Exception):
    pass


def source(step):
    return ([make_batch(2 * n), make_batch(2 * n + 1)] for n in itertools.count(step))


def by_loss(network):
    return DevScores(LIKELIHOOD(network, make_batch(0)).total.item(), 0)


def train(folder, watch=None, objective=LIKELIHOOD, validate=by_loss, network=None, **options):
    folder.mkdir(exist_ok=True)
    network = network or make_network(dropout=0.2)
    options = LoopOptions(**{"max_steps": 18, "warmup": 4, "validate_every": 4} | options)
    machine = Machine(torch.device("cpu"), torch.float32)
    outcome = Trainer(network, Task(source, objective, validate), options, folder, machine).run(
        watch=watch
    )
    return flat(network), outcome


def flat(network):
    return torch.nn.utils.parameters_to_vector(network.parameters()).detach()


def kill_at(step):
    def watch(progress, _share):
        if progress.step == step:
            raise Killed

    return watch


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return train(tmp_path_factory.mktemp("unbroken"))[0]


@pytest.mark.parametrize("kills", [[2], [9], [9, 10, 15], [18]])
def test_a_killed_run_resumes_to_the_same_weights(tmp_path, unbroken, kills):
    for step in kills:
        with pytest.raises(Killed):
            train(tmp_path, kill_at(step))
    steps = []
    weights, _ = train(tmp_path, lambda progress, _: steps.append(progress.step))
    assert weights.equal(unbroken)
    assert steps == list(range(kills[-1] // 4 * 4 + 1, 19))


def test_a_finished_run_can_be_made_longer(tmp_path, unbroken):
    short, _ = train(tmp_path, max_steps=9)
    steps = []
    weights, _ = train(tmp_path, lambda progress, _: steps.append(progress.step))
    assert weights.equal(unbroken)
    assert not short.equal(unbroken)
    assert steps[0] > 1


@pytest.mark.parametrize(("parts", "dtype"), [(2, torch.bfloat16), (5, torch.float32)])
def test_parts_side_by_side_equal_parts_in_turn(tmp_path, parts, dtype):
    def run(concurrent, threads):
        used = set()

        def objective(network, batch):
            used.add(threading.get_ident())
            return LIKELIHOOD(network, batch)

        steps = [[make_batch(part) for part in range(parts)]] * 4
        task = Task(lambda _: iter(steps), objective, by_loss, concurrent=concurrent)
        network, options = make_network(dropout=0.2), LoopOptions(max_steps=4, warmup=1)
        with open_machine(MachineOptions(device="cpu", threads=threads)) as machine:
            folder = Path(tempfile.mkdtemp(dir=tmp_path))
            Trainer(network, task, options, folder, replace(machine, dtype=dtype)).run()
            assert torch.get_num_threads() == threads
        assert (used != {threading.get_ident()}) == concurrent
        return flat(network)

    assert run(True, threads=2).equal(run(False, threads=1))


def test_another_seed_gives_other_weights(tmp_path, unbroken):
    assert not train(tmp_path, seed=2)[0].equal(unbroken)


def test_nan_stops_the_run_and_names_the_step(tmp_path):
    calls = itertools.count(1)

    def objective(network, batch):
        loss = LIKELIHOOD(network, batch)
        return Loss(loss.total * (math.nan if next(calls) == 13 else 1), loss.count)

    with pytest.raises(RunError, match=r"step 7: .* NaN"):
        train(tmp_path, objective=objective)


def test_early_stopping_returns_the_best_checkpoint(tmp_path):
    seen, bleus = [], iter([5, 9, 8, 7, 6])

    def validate(network):
        seen.append(flat(network))
        return DevScores(1.0, next(bleus))

    weights, outcome = train(tmp_path, validate=validate, patience=2, average=2)
    assert (outcome.progress.step, outcome.scores.bleu) == (16, 9)
    assert weights.equal(seen[1])


def test_the_mean_of_the_last_checkpoints_wins_if_it_is_better(tmp_path):
    seen = []

    def validate(network):
        seen.append(flat(network))
        return DevScores(1.0, len(seen))

    weights, _ = train(tmp_path, validate=validate, average=3)
    torch.testing.assert_close(weights, torch.stack(seen[-4:-1]).mean(0))


def test_frozen_weights_stay_as_they_are(tmp_path):
    network = make_network()
    network.encoder.requires_grad_(False)
    encoder, decoder = flat(network.encoder), flat(network.decoder)
    train(tmp_path, network=network, max_steps=3)
    assert flat(network.encoder).equal(encoder)
    assert not flat(network.decoder).equal(decoder)


def test_a_damaged_save_is_named(tmp_path):
    (tmp_path / "latest.safetensors").write_bytes(b"half a file")
    with pytest.raises(InputError, match=r"latest\.safetensors is damaged"):
        train(tmp_path)


def test_the_rate_rises_holds_and_falls():
    options = LoopOptions(max_steps=10, warmup=2, decay=0.5, learning_rate=1)
    rates = [learning_rate(Progress(step=step), options) for step in range(11)]
    assert rates == pytest.approx([0.5, 1, 1, 1, 1, 1, 0.8, 0.6, 0.4, 0.2, 0])


def test_a_rate_that_never_falls_still_ends_at_the_limit(tmp_path):
    _, outcome = train(tmp_path, kill_at(6), max_steps=5, decay=0)
    assert outcome.progress.step == 5


def test_a_time_limit_leaves_room_for_setting_up_and_finishing():
    options = LoopOptions(max_minutes=2, decay=1, learning_rate=1)
    rates = [
        learning_rate(Progress(9, seconds, setup_seconds=12, validation_seconds=2), options)
        for seconds in (50, 99, 100)
    ]
    assert rates == pytest.approx([0.5, 0.01, 0])


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_newton_schulz_approaches_the_polar_factor(shape):
    matrices = torch.randn(3, *shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    found = left.mT @ orthogonalise(matrices) @ right.mT
    assert (found - torch.eye(8)).abs().max() < 0.35


def test_adam_is_pytorchs():
    ours, theirs = make_network(), make_network()
    optimiser = Optimiser(ours, LoopOptions(optimiser="adam", weight_decay=0), torch.float32)
    plain = torch.optim.Adam(theirs.parameters(), 0.01, (0.9, 0.98), 1e-9)
    for _ in range(3):
        for network in (ours, theirs):
            sum(weight.cos().sum() for weight in network.parameters()).backward()
        optimiser.step(0.01)
        plain.step()
        plain.zero_grad()
    torch.testing.assert_close(flat(ours), flat(theirs))
