"""Auditing FlowSeq. It has no EoS, so the empty output's probability is that of length zero.

A beam of n tries the n likeliest lengths. Probabilities are estimates, by importance sampling.
"""

from collections.abc import Sequence

from unabridged.audit.options import AuditOptions
from unabridged.audit.result import Audit, Output, Sentence
from unabridged.engine.device import torch_threads
from unabridged.errors import ConfigError, InputError
from unabridged.model.flowseq.decoding import Order
from unabridged.quality.checks import is_copy
from unabridged.search.options import SearchOptions
from unabridged.translate.backends.flowseq import FlowSeq
from unabridged.translate.inputs import Progress


def audit_flowseq(
    backend: FlowSeq,
    texts: Sequence[str],
    wanted: Sequence[str] | None,
    options: AuditOptions,
    progress: Progress,
) -> Audit:
    model, decoder, widths = backend.model, backend.decoder, sorted(set(options.beam))
    if options.exact:
        raise ConfigError(f"model {model.name} is FlowSeq, which has no --exact search")

    def measure(line: int) -> Sentence | None:
        text, reference = texts[line], wanted[line] if wanted else None
        given = model.vocabulary.encode_source(text)
        full = model.vocabulary.encode_target(reference or "")
        if not given or (wanted and not full) or not model.reaches(len(given), len(full)):
            return None

        def scored(targets: Sequence[Sequence[int]]) -> list[Output]:
            log_probs = decoder.log_probs([(given, target) for target in targets])
            spelled = [backend.speller.spell(target)[0] for target in targets]
            return [
                Output(own, tuple(target), log_prob, is_copy(text, own))
                for own, target, log_prob in zip(spelled, targets, log_probs, strict=True)
            ]

        usual = SearchOptions().beam
        [near] = decoder.propose([Order(given, usual, usual)])
        best = max(near, key=lambda candidate: candidate.score)
        empty, whole, first, default = scored([(), full, near[0].tokens, best.tokens])
        # An output is no more probable than its length, so less probable lengths cannot win.
        every = Order(given, widths[-1], widths[-1], shortest=0, least_log_prob=first.log_prob)
        found = scored([candidate.tokens for candidate in decoder.propose([every])[0]])
        return Sentence(
            line=line + 1,
            source=text,
            source_length=len(given),
            reference=reference,
            full_length=len(full if wanted else default.tokens),
            eos_log_prob=empty.log_prob,
            min_log_prob=None,
            reference_token_log_prob=whole.log_prob / (len(full) + 1) if wanted else None,
            default=default,
            outputs=tuple(max(found[:width], key=lambda one: one.log_prob) for width in widths),
        )

    sentences: list[Sentence] = []
    with torch_threads(backend.cores):
        for line in range(len(texts)):
            sentences += filter(None, [measure(line)])
            progress(1)
    if not sentences:
        raise InputError("no line can be audited: all are blank, or too long for the model")
    return Audit(
        model=model.name,
        source=backend.source,
        target=backend.target,
        precision="float32",
        beams=tuple(widths),
        sentences=sentences,
        skipped=len(texts) - len(sentences),
    )
