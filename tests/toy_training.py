"""A network, batches and a language pair small enough to train in a test."""

import random

import torch

from unabridged.model.config import EndingConfig, NetworkConfig, StackConfig
from unabridged.model.network import Network
from unabridged.model.vocabulary import Frame
from unabridged.pipelines.job import TrainingJob
from unabridged.train.data import Batch
from unabridged.train.options import TrainOptions

WORDS = 20
FRAME = Frame(after=(0,), start=(WORDS - 1,), banned=(WORDS - 1,))
SMALL = TrainOptions(
    preset="tiny",
    vocabulary=100,
    width=32,
    heads=2,
    feed_forward=64,
    encoder_layers=1,
    decoder_layers=1,
    batch_tokens=256,
    learning_rate=0.01,
    warmup=20,
    precision="float32",
    threads=1,
)
# For runs long enough to learn. At this size, a step in one part takes a third less time.
LEARNER = SMALL.replace(parts=1, dropout=0)
RECURRENT = TrainOptions(
    **SMALL.model_dump(exclude_unset=True, exclude={"heads", "feed_forward", "decoder_layers"})
).replace(parts=1, dropout=0)
_GERMAN = ["eins", "zwei", "drei", "vier", "fünf", "sechs", "sieben", "acht", "neun"]
_FRENCH = ["un", "deux", "trois", "quatre", "cinq", "sis", "sept", "huit", "neuf"]
_ENGLISH = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def make_network(ending=None, **changes):
    stack = StackConfig(layers=1, heads=2, head_width=8, feed_forward=32)
    config = NetworkConfig(
        source_vocabulary=WORDS,
        target_vocabulary=WORDS,
        eos=0,
        width=16,
        encoder=stack,
        decoder=stack,
        ending=ending or EndingConfig(),
        dropout=0,
        output_bias=True,
    )
    torch.manual_seed(0)
    network = Network(config.replace(**changes)).initialise()
    network.output_bias.data.normal_()
    return network.eval()


def make_batch(seed=0, pairs=6, longest=9, frame=FRAME, words=WORDS):
    draws = random.Random(seed)

    def side():
        lengths = [longest, *(draws.randint(1, longest) for _ in range(pairs - 1))]
        return [draws.choices(range(4, words - 1), k=length) for length in lengths]

    return Batch(frame, side(), side())


def write_numbers(path, count, seed=0):
    """Lines of number words, in the language that the name ends in. One seed gives one meaning."""
    names = {".de": _GERMAN, ".en": _ENGLISH, ".fr": _FRENCH}[path.suffix]
    draws = random.Random(seed)
    rows = (draws.sample(names, draws.randint(2, 5)) for _ in range(count))
    path.write_text("".join(" ".join(row) + "\n" for row in rows), encoding="utf-8")
    return path


def flags(options):
    return [f"--{key.replace('_', '-')}={value}" for key, value in options.given().items()]


def make_job(folder, output="model"):
    """Write German number words and their English, and give the job of learning them."""
    draws, files = random.Random(0), {}
    for split, count in (("train", 600), ("dev", 20)):
        rows = [draws.sample(range(9), draws.randint(2, 5)) for _ in range(count)]
        files[split] = folder / f"{split}.de", folder / f"{split}.en"
        for path, names in zip(files[split], (_GERMAN, _ENGLISH), strict=True):
            lines = (" ".join(names[number] for number in row) + "\n" for row in rows)
            path.write_text("".join(lines), encoding="utf-8")
    return TrainingJob(**files, output=folder / output, source="de", target="en")
