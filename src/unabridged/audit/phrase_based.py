"""Auditing a phrase-based model. Its decoder cannot stop early, so the question of the empty
output goes to the IBM models behind it, as in Shi, Xiao & Knight (2020)."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from unabridged.audit.options import AuditOptions
from unabridged.audit.result import Audit, Output, Sentence, Silence
from unabridged.errors import ConfigError, InputError, ModelError
from unabridged.phrase.words.tokens import bare
from unabridged.quality.checks import is_copy
from unabridged.search.options import SearchOptions
from unabridged.translate.backends.phrase_based import PhraseBased, stack_size
from unabridged.translate.inputs import Progress


def audit_phrases(
    backend: PhraseBased,
    texts: Sequence[str],
    wanted: Sequence[str] | None,
    options: AuditOptions,
    progress: Progress,
) -> Audit:
    model, lexicon = backend.model, backend.model.lexicon
    if options.exact:
        raise ConfigError(f"model {model.name} is phrase-based, and --exact needs a neural model")
    if lexicon is None:
        raise ModelError(f"model {model.name} has no IBM tables, so there is nothing to audit")
    widths = sorted(set(options.beam))
    stacks = [stack_size(SearchOptions()), *(stack_size(SearchOptions(beam=w)) for w in widths)]

    def search(text: str, stack: int) -> Output:
        [best] = model.translate(text, stack=stack)
        tokens = tuple(model.target.numbers(best.words).tolist())
        return Output(best.text, tokens, best.score, is_copy(text, best.text))

    def measure(line: int) -> Sentence | None:
        text, reference = texts[line], wanted[line] if wanted else None
        words, full = model.source.read(text), model.target.read(reference or "")
        if not 0 < len(words) <= backend.max_source_tokens or (
            wanted and not 0 < len(full) <= backend.max_source_tokens
        ):
            progress(1)
            return None
        found = {stack: search(text, stack) for stack in set(stacks)}
        given = model.source.nearest(words)
        silent = lexicon.silent_log_probs(given).tolist()
        whole = lexicon.log_prob(given, model.target.nearest(full)) if wanted else None
        progress(1)
        return Sentence(
            line=line + 1,
            source=text,
            source_length=len(words),
            reference=reference,
            full_length=len(full if wanted else found[stacks[0]].tokens),
            eos_log_prob=sum(silent),
            min_log_prob=None,
            reference_token_log_prob=None if whole is None else whole / (len(full) + 1),
            default=found[stacks[0]],
            outputs=tuple(found[stack] for stack in stacks[1:]),
            silence=Silence(
                [lexicon.length_probability(len(words), n) for n in range(2 * len(words) + 6)],
                list(zip(map(bare, words), silent, strict=True)),
            ),
        )

    with ThreadPoolExecutor(backend.threads) as workers:
        sentences = list(filter(None, workers.map(measure, range(len(texts)))))
    if not sentences:
        raise InputError("no line can be audited: all are blank, or too long for the model")
    return Audit(
        model=model.name,
        source=backend.source,
        target=backend.target,
        precision="phrase-based",
        beams=tuple(widths),
        sentences=sentences,
        skipped=len(texts) - len(sentences),
    )
