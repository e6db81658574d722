"""The brief audit with which training ends. Dev BLEU does not show a liking for short outputs."""

import itertools
import logging

from unabridged.audit.measure import audit
from unabridged.audit.options import AuditOptions
from unabridged.audit.result import Summary
from unabridged.audit.verdict import MOST_EMPTY, MOST_SHORT
from unabridged.corpus.sifting import ParallelFiles
from unabridged.errors import UnabridgedError
from unabridged.pipelines.job import MonoJob, TrainingJob
from unabridged.train.options import TrainOptions
from unabridged.translate.translator import Translator

log = logging.getLogger("unabridged")

_LINES, _BEAM = 40, 8


def audit_trained(job: TrainingJob | MonoJob, pair: tuple[str, str], options: TrainOptions) -> None:
    """Log what the written model prefers on a few dev lines, and what its `--init` model did."""
    assert job.dev
    dev, count = ParallelFiles(*job.dev, job.encoding), min(_LINES, options.dev_lines)
    every = max(1, sum(1 for _ in dev) // count)
    pairs = itertools.islice(dev, 0, count * every, every)
    sources, references = zip(*pairs, strict=True)

    def favourites(name: str) -> Summary:
        device = options.device.lower()
        translator = Translator.load(name, *pair, device=device, threads=options.threads)
        found = audit(translator, sources, references, AuditOptions(beam=(_BEAM,)))
        return found.summarise([sentence.favourite for sentence in found.sentences])

    try:
        after = favourites(str(job.output))
        before = favourites(job.init) if job.init else None
    except UnabridgedError as error:  # the model is written, so the run has not failed
        log.warning("the model was not audited: %s", error)
        return
    said = f"audit of {after.sentences} dev lines, ranked raw at beam {_BEAM}: {_figures(after)}"
    if before:
        said += f"; before training: {_figures(before)}"
    log.info("%s", said)
    if after.empty_ratio > MOST_EMPTY or after.short_ratio > MOST_SHORT:
        log.warning(
            "the model prefers empty or short outputs. `translate` steers around that; before you "
            "export it or rely on its scores, run `unabridged audit` and `unabridged repair`"
        )


def _figures(found: Summary) -> str:
    return (
        f"{found.empty_ratio:.0%} empty, {found.short_ratio:.0%} under half the length, "
        f"{found.length_ratio:.0%} of the references' length"
    )
