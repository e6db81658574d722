"""The exceptions that library code raises. Only the command line turns them into exits."""

import importlib
from contextvars import ContextVar
from types import ModuleType

OPTION_STYLE = ContextVar("OPTION_STYLE", default="--{}")
"""How a message names an option. A caller whose users have no flags sets its own."""


class UnabridgedError(Exception):
    """A failure whose message tells the user what went wrong and what to do."""

    exit_code = 2


class InputError(UnabridgedError):
    """A file or text cannot be used as it is."""


class ConfigError(UnabridgedError):
    """An option has an impossible value, or options contradict each other."""


class ModelError(UnabridgedError):
    """A model cannot be found, read or used for the job."""


class RunError(UnabridgedError):
    """Sound input, but the work failed on the way: a full disk, a NaN."""

    exit_code = 1


def option(name: str) -> str:
    return OPTION_STYLE.get().format(name)


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ConfigError(
            f"this needs {module}; in your clone of Unabridged run: pip install '.[{extra}]'"
        ) from error
