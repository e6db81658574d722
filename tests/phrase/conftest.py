import phrase_toy
import pytest

from unabridged.pipelines.fit_phrase import fit_phrase
from unabridged.pipelines.job import TrainingJob
from unabridged.train.options import TrainOptions


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """The training files, and the dev files."""
    folder = tmp_path_factory.mktemp("corpus")
    train = phrase_toy.write(folder, "train", phrase_toy.pairs(400))
    return train, phrase_toy.write(folder, "dev", phrase_toy.pairs(20, seed=1))


@pytest.fixture(scope="session")
def folder(corpus, tmp_path_factory):
    """A phrase-based model, German to English."""
    output = tmp_path_factory.mktemp("phrase") / "model"
    job = TrainingJob(train=corpus[0], dev=corpus[1], output=output, source="de", target="en")
    fit_phrase(job, TrainOptions(arch="phrase", threads=1))
    return output
