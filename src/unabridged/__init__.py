"""Machine translation that leaves nothing out, and says so when it might have."""

import importlib
import logging
from typing import TYPE_CHECKING

from unabridged.errors import ConfigError, InputError, ModelError, RunError, UnabridgedError
from unabridged.quality.estimate import Estimate
from unabridged.translate.result import Translation

if TYPE_CHECKING:
    from unabridged.api import (
        audit_model,
        evaluate_systems,
        export_model,
        repair_model,
        train_model,
    )
    from unabridged.evaluation.check.documents import check_documents
    from unabridged.formats.file_translation import translate_file
    from unabridged.quality.estimator import Estimator
    from unabridged.translate.adapt.glossary import Glossary
    from unabridged.translate.translator import Translator

__all__ = [
    "ConfigError",
    "Estimate",
    "Estimator",
    "Glossary",
    "InputError",
    "ModelError",
    "RunError",
    "Translation",
    "Translator",
    "UnabridgedError",
    "audit_model",
    "check_documents",
    "evaluate_systems",
    "export_model",
    "repair_model",
    "train_model",
    "translate_file",
]

# Importing torch takes seconds, which `unabridged --help` should not pay.
_LAZY = {
    "Estimator": "quality.estimator",
    "Glossary": "translate.adapt.glossary",
    "Translator": "translate.translator",
    "audit_model": "api",
    "check_documents": "evaluation.check.documents",
    "evaluate_systems": "api",
    "export_model": "api",
    "repair_model": "api",
    "train_model": "api",
    "translate_file": "formats.file_translation",
}

logging.getLogger("unabridged").addHandler(logging.NullHandler())


def __getattr__(name: str) -> object:
    if name in _LAZY:
        return getattr(importlib.import_module(f"unabridged.{_LAZY[name]}"), name)
    raise AttributeError(f"module 'unabridged' has no attribute {name!r}")
