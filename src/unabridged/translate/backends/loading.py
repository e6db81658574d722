"""From a model's name to the backend of its kind."""

from pathlib import Path

from unabridged.engine.options import EngineOptions
from unabridged.errors import ConfigError
from unabridged.model.defaults import announce, default_steps
from unabridged.phrase.folder import is_phrase_model, load_phrase_model
from unabridged.text.languages import Language
from unabridged.translate.backends.base import Backend
from unabridged.translate.backends.phrase_based import PhraseBased
from unabridged.translate.options import TranslatorOptions


def load_backends(
    name: str | Path | None, source: str | None, target: str | None, options: TranslatorOptions
) -> list[Backend]:
    """One, or the two of a pivot. With no name they are the pair's defaults."""
    if options.via or options.via_model:
        first = _load(name, source, options.via, options)
        return [first, _load(options.via_model or name, str(first.target), target, options)]
    if name or options.endpoint:
        return [_load(name, source, target, options)]
    backends = []
    for step in default_steps(*(Language.parse(one) if one else None for one in (source, target))):
        announce(step)
        backends.append(_load(step.model, str(step.source), str(step.target), options))
    return backends


def _load(
    name: str | Path | None, source: str | None, target: str | None, options: TranslatorOptions
) -> Backend:
    """Each kind's imports wait until it is needed, as torch's takes seconds."""
    if options.endpoint:
        from unabridged.translate.backends.endpoint import Endpoint

        if not (name and source and target):
            raise ConfigError("--endpoint needs --from, --to, and its name for the --model")
        return Endpoint(str(name), Language.parse(source), Language.parse(target), options)
    engine = options.part(EngineOptions)
    if name and is_phrase_model(name):
        if options.prompt:
            raise ConfigError(f"model {name} is phrase-based; leave out --prompt")
        return PhraseBased(load_phrase_model(name, source, target), engine)
    from unabridged.model.folder import load_model
    from unabridged.translate.backends.causal import Causal
    from unabridged.translate.backends.neural import Neural

    model = load_model(name, source, target, prompt=options.prompt, causal=True, lazily=True)
    if model.arch == "flowseq":
        from unabridged.translate.backends.flowseq import FlowSeq

        return FlowSeq(model, engine)
    return (Causal if model.arch == "decoder-only" else Neural)(model, engine)
