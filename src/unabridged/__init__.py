"""Machine translation that leaves nothing out, and says so when it might have."""

from typing import TYPE_CHECKING

from unabridged.errors import ConfigError, InputError, ModelError, RunError, UnabridgedError
from unabridged.quality.estimate import Estimate
from unabridged.translate.result import Translation

if TYPE_CHECKING:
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
]


def __getattr__(name: str) -> object:
    # Importing torch takes seconds, which `unabridged --help` should not pay.
    if name == "Translator":
        from unabridged.translate.translator import Translator

        return Translator
    if name == "Glossary":
        from unabridged.translate.adapt.glossary import Glossary

        return Glossary
    if name == "Estimator":
        from unabridged.quality.estimator import Estimator

        return Estimator
    raise AttributeError(f"module 'unabridged' has no attribute {name!r}")
