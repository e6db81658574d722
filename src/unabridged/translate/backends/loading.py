"""From a model's name to the backend of its kind."""

from pathlib import Path

from unabridged.engine.options import EngineOptions
from unabridged.phrase.folder import is_phrase_model, load_phrase_model
from unabridged.translate.backends.base import Backend
from unabridged.translate.backends.phrase_based import PhraseBased


def load_backend(
    name: str | Path | None, source: str | None, target: str | None, options: EngineOptions
) -> Backend:
    if name and is_phrase_model(name):
        return PhraseBased(load_phrase_model(name, source, target), options)
    # Only a network needs torch, whose import takes seconds.
    from unabridged.model.folder import load_model
    from unabridged.translate.backends.neural import Neural

    return Neural(load_model(name, source, target), options)
