"""Taking the measurements of Shi, Xiao & Knight (2020) on any model: bare, and ranked raw."""

import itertools
from collections.abc import Iterable
from statistics import fmean

from unabridged.audit.flowseq import audit_flowseq
from unabridged.audit.options import AuditOptions
from unabridged.audit.phrase_based import audit_phrases
from unabridged.audit.result import Audit, Output, Sentence
from unabridged.errors import InputError, ModelError
from unabridged.quality.checks import is_copy
from unabridged.search.driver import Job
from unabridged.search.forced import first_position, force
from unabridged.search.options import SearchOptions
from unabridged.translate.backends.base import Scoring
from unabridged.translate.backends.flowseq import FlowSeq
from unabridged.translate.backends.phrase_based import PhraseBased
from unabridged.translate.backends.unknown_letters import Speller
from unabridged.translate.inputs import Progress
from unabridged.translate.translator import Translator


def audit(
    translator: Translator,
    sources: Iterable[str],
    references: Iterable[str] | None = None,
    options: AuditOptions | None = None,
    progress: Progress = lambda _: None,
) -> Audit:
    """Measure a model's preference for empty and short outputs on the first `limit` lines."""
    options = options or AuditOptions()
    texts = list(itertools.islice(sources, options.limit))
    wanted = None if references is None else list(itertools.islice(references, options.limit))
    if wanted is not None and len(wanted) != len(texts):
        raise InputError(f"there are {len(texts)} sources but {len(wanted)} references")
    backend = translator.backend
    if backend.scorer:
        return _audit_scorer(backend.scorer, texts, wanted, options, progress)
    if isinstance(backend, FlowSeq):
        return audit_flowseq(backend, texts, wanted, options, progress)
    assert isinstance(backend, PhraseBased)
    return audit_phrases(backend, texts, wanted, options, progress)


def gives_probabilities(translator: Translator) -> bool:
    if translator.via:
        raise ModelError("an audit is of one model, not two in a pivot; give one --model")
    return bool(translator.backend.scorer) or isinstance(translator.backend, PhraseBased | FlowSeq)


def _audit_scorer(
    scorer: Scoring,
    texts: list[str],
    wanted: list[str] | None,
    options: AuditOptions,
    progress: Progress,
) -> Audit:
    model, engine, vocabulary = scorer.model, scorer.engine, scorer.model.vocabulary
    given = [vocabulary.encode_source(text) for text in texts]
    targets = [vocabulary.encode_target(text) for text in wanted or []]
    lines = [
        line
        for line in range(len(texts))
        if 0 < len(given[line]) <= model.max_source_length
        and (
            wanted is None
            or (targets[line] and model.reaches(len(given[line]), len(targets[line])))
        )
    ]
    if not lines:
        raise InputError("no line can be audited: all are blank, or too long for the model")

    widths = sorted(set(options.beam))
    searches = [SearchOptions(), *(SearchOptions(beam=width, rank="none") for width in widths)]
    if options.exact:
        searches.append(SearchOptions(search="exact", budget=options.budget))
    costs = [512 if search.search == "exact" else search.beam for search in searches]
    speller = Speller(vocabulary)

    def run(search: SearchOptions, cost: int) -> list[Output]:
        share = cost / sum(costs) * len(texts) / len(lines)
        jobs = [engine.planner.job(given[line], search) for line in lines]
        outputs = []
        for line, (best,) in zip(lines, engine.run(jobs, lambda _: progress(share)), strict=True):
            text, _ = speller.spell(best.tokens)
            copy = is_copy(texts[line], text)
            outputs.append(Output(text, best.tokens, best.log_prob, copy, best.proven))
        return outputs

    found = list(map(run, searches, costs))
    firsts = engine.run([Job(given[line], first_position()) for line in lines])
    scores = engine.run([Job(given[line], force(targets[line])) for line in lines if wanted])
    sentences = [
        Sentence(
            line=line + 1,
            source=texts[line],
            source_length=len(given[line]),
            reference=wanted[line] if wanted else None,
            full_length=len(targets[line] if wanted else found[0][number].tokens),
            eos_log_prob=firsts[number][0],
            min_log_prob=firsts[number][1],
            reference_token_log_prob=fmean(scores[number].token_log_probs) if wanted else None,
            default=found[0][number],
            outputs=tuple(outputs[number] for outputs in found[1:]),
        )
        for number, line in enumerate(lines)
    ]
    return Audit(
        model=model.name,
        source=vocabulary.source,
        target=vocabulary.target,
        precision=engine.precision,
        beams=(*widths, None) if options.exact else tuple(widths),
        sentences=sentences,
        skipped=len(texts) - len(lines),
    )
