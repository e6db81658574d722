"""Writing files and folders so that their name never holds a partial result."""

import gzip
import io
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from unabridged.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path to fill with a file or a folder; on success it becomes `path`."""
    final = path.resolve()
    _check_folder(path)
    temporary = final.with_name(f".{final.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        yield temporary
        _flush(temporary)
        if final.exists():
            shutil.copymode(final, temporary)
        if temporary.is_dir() and final.is_dir():
            # A rename cannot replace a folder that holds files.
            old = final.rename(temporary.with_suffix(".old"))
            temporary.rename(final)
            shutil.rmtree(old)
        else:
            temporary.replace(final)
    finally:
        if temporary.is_dir():
            shutil.rmtree(temporary)
        temporary.unlink(missing_ok=True)


@contextmanager
def write_text(path: Path) -> Iterator[IO[str]]:
    """Open `path` for UTF-8 text, compressed if its name ends in `.gz`."""
    check_writable(path)
    if path.exists() and not path.is_file():  # a device or a pipe must not be renamed over
        with path.open("w", encoding="utf-8", newline="") as stream:
            yield stream
        return
    with replacing(path) as temporary, temporary.open("wb") as raw:
        binary = gzip.GzipFile("", "wb", 6, raw, 0) if path.suffix.lower() == ".gz" else raw
        with io.TextIOWrapper(binary, encoding="utf-8", newline="") as stream:
            yield stream


def check_writable(path: Path) -> None:
    """Refuse a name that cannot become a file, before any work is spent on it."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder; name a file")
    if path.is_file() or not path.exists():
        _check_folder(path)


def check_apart(path: Path, inputs: Iterable[Path | None]) -> None:
    """As `check_writable`, and refuse the name of a file that the job reads."""
    check_writable(path)
    if any(path.resolve() == given.resolve() for given in inputs if given):
        raise InputError(f"cannot write {path}: it is an input too; choose another name")


def _check_folder(path: Path) -> None:
    final = path.resolve()
    if not final.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {final.parent}; create it")
    if not os.access(final.parent, os.W_OK):
        raise InputError(f"cannot write {path}: its folder is read-only; choose another")


def _flush(path: Path) -> None:
    for file in path.rglob("*") if path.is_dir() else [path]:
        if file.is_file():
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())
