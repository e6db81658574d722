import functools
import os

import pytest
from hypothesis import settings
from running import command  # noqa: F401

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")
os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"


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
def t5_small():
    """A real model, English to German."""
    from unabridged import Translator

    return Translator.load("google-t5/t5-small", "en", "de")
