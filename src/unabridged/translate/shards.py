"""Translating a large file in parts that survive a kill, shared among the processes of torchrun.

Parts are kept in `OUTPUT.parts/`, which every machine must be able to reach.
"""

import datetime
import hashlib
import json
import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from unabridged.errors import InputError, RunError
from unabridged.text.output import reporting_failure, write_binary
from unabridged.text.windows import Cutter, windows
from unabridged.translate.result import Translation

PART_LINES = 1000
_FORMAT_VERSION = 1
_PART = TypeAdapter(list[Translation])
_PART_NAME = re.compile(r"\d{7}-[0-9a-f]{16}\.json")
_LONGEST_WAIT = datetime.timedelta(days=7)


@contextmanager
def translate_in_parts(
    lines: Iterable[str],
    output: Path,
    settings: str,
    translate: Callable[[list[str], int], list[Translation]],
    skip: Callable[[int], None],
    cut: Cutter = windows,
) -> Iterator[Iterator[list[Translation]] | None]:
    """Translate this process's parts. The first process then gets all of them, in order.

    A part is named by a digest of its lines and of `settings`, so one left by another job is never
    used, or removed. This job's are removed once the caller has used them without error.
    """
    rank, size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    folder = check_parts_folder(output)
    paths: list[Path] = []
    with _sharing(folder, settings, paths) if not rank else nullcontext():
        first = 0
        with _all_together(size):
            for number, part in enumerate(cut(lines, PART_LINES)):
                job = json.dumps([_FORMAT_VERSION, settings, part])
                paths.append(folder / f"{number:07}-{_digest(job)}.json")
                if number % size == rank and not _is_done(_load(paths[-1]), part):
                    translations = translate(part, first)
                    with write_binary(paths[-1], like=output) as stream:
                        stream.write(_PART.dump_json(translations))
                else:
                    skip(len(part))
                first += len(part)
        yield None if rank else map(_finished, paths)


@contextmanager
def _sharing(folder: Path, settings: str, parts: list[Path]) -> Iterator[None]:
    """Remove the parts after success, unless a run with the same settings may still need them."""
    name = f".{_digest(settings)}"
    own = folder / f"{name}-{secrets.token_hex(4)}.lock"
    with reporting_failure(folder):
        folder.mkdir(exist_ok=True)
    try:
        with FileLock(own):
            yield
        with suppress(Timeout):
            for other in folder.glob(f"{name}-????????.lock"):
                with FileLock(other, timeout=0):
                    pass  # its run was killed
                other.unlink(missing_ok=True)
            for path in parts:
                path.unlink(missing_ok=True)
    finally:
        own.unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()


def check_parts_folder(output: Path) -> Path:
    """The folder for an output's parts. One that holds anything else is a person's."""
    folder = output.with_name(output.name + ".parts")
    names = (path.name for path in folder.glob("*") if not path.name.startswith("."))
    if (os.path.lexists(folder) and not folder.is_dir()) or not all(
        map(_PART_NAME.fullmatch, names)
    ):
        raise InputError(
            f"{folder} is needed for the finished parts, but is not ours; rename it, or name "
            "another output"
        )
    return folder


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _load(path: Path) -> list[Translation]:
    """Nothing if the part is missing or was cut short."""
    try:
        return _PART.validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return []


def _is_done(found: list[Translation], lines: list[str]) -> bool:
    return len(found) == len(lines) and not any("failed" in one.flags for one in found)


def _finished(path: Path) -> list[Translation]:
    if found := _load(path):
        return found
    raise RunError(f"{path} is gone, or damaged; run the same command again")


@contextmanager
def _all_together(size: int) -> Iterator[None]:
    """Leave only when every process has come this far."""
    if size == 1:
        yield
        return
    from torch import distributed

    distributed.init_process_group("gloo", timeout=_LONGEST_WAIT)
    yield
    try:
        distributed.barrier()
    except RuntimeError:
        raise RunError(
            "another process of this run has stopped; run the same command again"
        ) from None
    distributed.destroy_process_group()
