"""From the corpora that a user names to the pairs of plain files that training reads."""

import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from unabridged.corpus import overlap
from unabridged.corpus.columns import Sides
from unabridged.corpus.reading import UNREADABLE, Corpus
from unabridged.errors import ConfigError, InputError
from unabridged.model.locate import MODEL_FOLDER
from unabridged.pipelines.job import JobOptions
from unabridged.text.output import check_no_input, reporting_failure
from unabridged.train.run_folder import RunFolder

log = logging.getLogger("unabridged")


def as_plain_files(job: JobOptions, folder: Path) -> JobOptions:
    """The job with two readable files for `train` and two for `dev`, in `folder` if need be.

    The same text always gives the same files, so a run resumes though they are not kept.
    """
    if not (job.train and job.output):
        return job
    # Training would see only the copies, and could write over what they were made from.
    MODEL_FOLDER.check(job.output, [*job.train, *(job.dev or ())])
    check_no_input(RunFolder(job.output).folder, [*job.train, *(job.dev or ())])
    if job.docids and not job.dev:
        raise ConfigError("--docids names the documents of a dev set too; give --dev")
    train = _readable(job, job.train, folder / "train")
    if job.dev:
        dev = _readable(job, job.dev, folder / "dev")
        _report_overlap(dev, train, job)
        return job.replace(train=train.files, dev=dev.files)
    held = overlap.choose_dev(train)
    wordings = overlap.wordings(chain.from_iterable(held))
    rest = (pair for pair in train if not overlap.overlaps(pair, wordings))
    train = _written(rest, folder / "train-without-dev", job.encoding)
    if not held or not next(iter(train), None):
        raise InputError(
            f"{Corpus(job.train)}: too few different pairs to set a dev set aside; give --dev"
        )
    log.info(
        "with no --dev, %s pairs are set aside to validate on, and nothing that overlaps them "
        "is learned from",
        f"{len(held):,}",
    )
    return job.replace(train=train.files, dev=_written(held, folder / "dev", job.encoding).files)


def _readable(job: JobOptions, files: tuple[Path, ...], stem: Path) -> Corpus:
    corpus = Corpus(files, Sides.parse(job.source, job.target, job.columns), job.encoding)
    faults, first, usable = Counter[str](), dict[str, int](), False
    for row in corpus.rows():
        if row.fault:
            faults[row.fault] += 1
            first.setdefault(row.fault, row.line)
        else:
            usable = usable or bool(row.source.strip() and row.target.strip())
    if not usable:
        raise InputError(f"{corpus}: no line with text on both sides; check the files")
    for fault, count in faults.items():
        if job.docids:
            raise InputError(
                f"{corpus}, line {first[fault]}: {UNREADABLE[fault]}; mend it, as leaving it out "
                "would put --docids out of step"
            )
        said = "left out %s lines of %s, first line %d: %s"
        log.warning(said, f"{count:,}", corpus, first[fault], UNREADABLE[fault])
    return corpus if len(files) == 2 and not faults else _written(corpus, stem, job.encoding)


def _written(pairs: Iterable[tuple[str, ...]], stem: Path, encoding: str) -> Corpus:
    files = stem.with_suffix(".source"), stem.with_suffix(".target")
    with reporting_failure(stem.parent), ExitStack() as stack:
        streams = [
            stack.enter_context(path.open("w", encoding=encoding, newline="")) for path in files
        ]
        try:
            for pair in pairs:
                for stream, text in zip(streams, pair, strict=True):
                    stream.write(f"{text}\n")
        except UnicodeError:
            raise InputError(
                f"{stem.name} has text that {encoding} cannot hold; save every file as UTF-8, "
                "and leave out --encoding"
            ) from None
    return Corpus(files, encoding=encoding)


def _report_overlap(dev: Corpus, train: Corpus, job: JobOptions) -> None:
    pairs = list(dev)
    others = (Corpus(text.files, encoding=text.encoding) for text in job.other_texts())
    if count := overlap.count_overlap(pairs, chain(train, *others)):
        log.warning(
            "warning: %s of %s dev pairs (%.1f%%) overlap the training text, which raises dev "
            "BLEU; `unabridged corpus clean --dev` drops the overlap",
            f"{count:,}",
            f"{len(pairs):,}",
            100 * count / len(pairs),
        )
