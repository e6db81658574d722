import os

# Set before NumPy and PyTorch load. Each pytest worker has one core, and sums are then added in
# the same order on every machine.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
# Where a test does use threads, one that spins while it waits would starve the other worker.
os.environ.update(OMP_WAIT_POLICY="PASSIVE")
os.environ.update(TOKENIZERS_PARALLELISM="false", HF_HUB_DISABLE_PROGRESS_BARS="1")
# Toy and scripted models write nonsense, and the encoder is slow to load. A test that wants the
# checks of meaning asks for them.
os.environ.update(UNABRIDGED_CHECKS="form")

import functools
import gc
import shutil

import pytest
from hypothesis import settings
from running import command  # noqa: F401

gc.set_threshold(50_000)  # as the command does
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption(
        "--quick", action="store_true", help="Skip tests that need a model or another program."
    )


def pytest_collection_finish():
    """Imports leave a million objects, which each full garbage collection would walk again."""
    gc.freeze()


def pytest_runtest_setup(item):
    slow = {"checkpoint", "numbers_model", "program"} & set(item.fixturenames)
    if slow and item.config.getoption("quick"):
        pytest.skip("left out by --quick")


@pytest.fixture(scope="session", autouse=True)
def _no_downloads_when_quick(pytestconfig):
    """Every model on the hub is first looked for in the cache, so no test needs a mark."""
    with pytest.MonkeyPatch.context() as patch:
        if pytestconfig.getoption("quick"):
            lookup = "huggingface_hub.try_to_load_from_cache"
            patch.setattr(lookup, lambda *_, **__: pytest.skip("left out by --quick"))
        yield


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory, worker_id):
    """The workers share one cache of packed weights, which is not the user's."""
    folder = tmp_path_factory.getbasetemp()
    os.environ["UNABRIDGED_CACHE"] = str(
        (folder if worker_id == "master" else folder.parent) / "packed"
    )


@pytest.fixture(scope="session")
def program():
    """Gives the path of an outside program, by any of its names. Only CI insists on having it."""

    def find(*names):
        path = next(filter(None, map(shutil.which, names)), None)
        if path is None:
            give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            give_up(f"{names[0]} is not on PATH; .ci/run installs it")
        return path

    return find


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """Gives the folder of a tiny random checkpoint of a family in `checkpoints.FAMILIES`."""
    from checkpoints import FAMILIES

    @functools.cache
    def build(family):
        folder = tmp_path_factory.mktemp(family)
        FAMILIES[family](folder)
        return folder

    return build


@pytest.fixture(scope="session")
def numbers_model(tmp_path_factory):
    """The folder of a toy Transformer that translates German number words. Do not change it."""
    from toy_training import LEARNER, make_job

    from unabridged.pipelines.fit import fit

    job = make_job(tmp_path_factory.mktemp("numbers"))
    fit(job, LEARNER.replace(max_steps=200))
    return job.output


@pytest.fixture(scope="session")
def t5_small():
    """A real model, English to German. Its words in int8 would differ between processors."""
    from unabridged import Translator

    return Translator.load("google-t5/t5-small", "en", "de", precision="float32", device="cpu")
