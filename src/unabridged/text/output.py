"""Writing outputs: atomically, and deleting or replacing only what we wrote.

A manifest lists what we wrote, with digests. A folder's is inside it, and a lone file's is beside
it. What no manifest lists, or has changed since, is a person's: it stays, or moves to a backup.
"""

import bz2
import filecmp
import gzip
import hashlib
import io
import itertools
import json
import logging
import lzma
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from unabridged.errors import InputError, RunError, UnabridgedError

log = logging.getLogger("unabridged")

FORMAT_VERSION = 1
WRITTEN = ".written.json"
"""The name of a folder's manifest, and the end of the name of a lone file's."""
PARTIAL = ".*.????????.partial"
"""Matches the temporary files and folders that a killed run leaves behind."""

_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/(\d+)")
_STANDARD = {"/dev/stdout": 1, "/dev/stderr": 2}


def real(path: Path) -> Path:
    """The path without its symbolic links. Unlike `Path.resolve`, it bears a loop of them."""
    return Path(os.path.realpath(path))


def is_stream(path: Path) -> bool:
    """Whether it is a device, a pipe or `/dev/stdout`: it has no record, and no backup."""
    return _descriptor(path) is not None or (
        path.exists() and not (path.is_file() or path.is_dir())
    )


def check_writable(path: Path) -> None:
    """Refuse a name that cannot become a file, before any work is spent on it."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder; name a file")
    if is_stream(path):
        return
    check_unlocked(path)
    folder = real(path).parent
    if not folder.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {folder}; create it")
    if is_read_only(folder):
        raise InputError(f"cannot write {path}: its folder is read-only; choose another")


def check_apart(path: Path, inputs: Iterable[str | Path | None]) -> None:
    """As `check_writable`, and refuse a file that the job reads."""
    check_writable(path)
    check_no_input(path, inputs)


def check_no_input(path: Path, inputs: Iterable[str | Path | None]) -> None:
    """Refuse an output that is an input, holds one, or is a file of a model that is one."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        return
    final = real(path)
    for given in filter(None, inputs):
        found = real(Path(given).expanduser())
        if isinstance(given, str) and not found.exists():  # a name on the hub
            continue
        if found == final or final in (found / name for name in read_manifest(found / WRITTEN)):
            raise InputError(f"cannot write {path}: it is an input too; choose another name")
        if found.is_relative_to(final):
            raise InputError(f"cannot write {path}: it holds the input {given}; choose another")


@contextmanager
def replacing(path: Path, *, like: Path | None = None, backup: bool = False) -> Iterator[Path]:
    """Give a temporary file to fill. On success it becomes `path`, which is no stream.

    It takes the mode of `like`, or else of the file that it replaces. With `backup`, a file that
    is not as we left it is backed up first.
    """
    check_writable(path)
    final = real(path)
    pattern = like if like and like.is_file() else final
    temporary = partial_path(final.parent, final.name)
    with reporting_failure(path):
        try:
            temporary.touch(0o600 if pattern.exists() else 0o666, exist_ok=False)
            yield temporary
            flush(temporary)
            if pattern.exists():
                shutil.copymode(pattern, temporary)
            if backup:
                _note_written(final, digest_file(temporary))
            temporary.replace(final)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def write_binary(
    path: Path, *, like: Path | None = None, backup: bool = False
) -> Iterator[IO[bytes]]:
    """Open `path` for bytes. A file is written through `replacing`, and a stream is appended to."""
    if is_stream(path):
        number = _descriptor(path)
        opened = path.open("wb") if number is None else os.fdopen(os.dup(number), "wb")
        with reporting_failure(path), opened as stream:
            yield stream
    else:
        with replacing(path, like=like, backup=backup) as temporary, temporary.open("wb") as stream:
            yield stream


@contextmanager
def write_text(path: Path, *, like: Path | None = None, backup: bool = False) -> Iterator[IO[str]]:
    """As `write_binary`, for UTF-8 text, compressed if the name ends in `.gz`, `.xz` or `.bz2`."""
    with write_binary(path, like=like, backup=backup) as raw:
        binary: Any = raw
        if (suffix := path.suffix.lower()) == ".gz":
            binary = gzip.GzipFile("", "wb", 6, raw, 0)
        elif suffix in (".xz", ".bz2"):
            binary = (lzma if suffix == ".xz" else bz2).open(raw, "wb")
        with io.TextIOWrapper(binary, encoding="utf-8", newline="") as stream:
            yield stream


def back_up(path: Path) -> Path:
    """Copy a file, with its mode, to NAME.bak, or NAME.2.bak and so on. None is overwritten."""
    for backup in backup_names(path):
        if not os.path.lexists(backup):
            with replacing(backup, like=path) as temporary:
                shutil.copyfile(path, temporary)
            break
        if backup.is_file() and not backup.is_symlink() and filecmp.cmp(path, backup, False):
            break
    return backup


def _note_written(path: Path, digest: str) -> None:
    """Back up the file unless we wrote it, and record the digest of the one to come."""
    manifest = path.with_name(f".{path.name[:200]}{WRITTEN}")
    ours = (digest, read_manifest(manifest).get(path.name))
    if path.is_file() and path.stat().st_size and digest_file(path) not in ours:
        report_backup(path, back_up(path))
    write_manifest(manifest, {path.name: digest})


def report_backup(path: Path, backup: Path) -> None:
    log.warning("warning: %s is not as Unabridged left it, so it is kept as %s", path, backup.name)


def backup_names(path: Path) -> Iterator[Path]:
    endings = itertools.chain([".bak"], (f".{number}.bak" for number in itertools.count(2)))
    return (path.with_name(path.name[:240] + ending) for ending in endings)


def read_manifest(path: Path) -> dict[str, str]:
    """One that cannot be read lists nothing, which errs on the side of keeping."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        manifest = json.loads(path.read_bytes())
        if manifest["format_version"] == FORMAT_VERSION:
            return dict(manifest["sha256"])
    return {}


def write_manifest(path: Path, digests: dict[str, str]) -> None:
    with write_text(path) as stream:
        json.dump({"format_version": FORMAT_VERSION, "sha256": digests}, stream, indent=1)


def check_unlocked(path: Path) -> None:
    if any(one.is_symlink() for one in (real(path), *real(path).parents)):
        raise InputError(f"cannot write {path}: its links form a loop; choose another name")
    if path.exists() and is_read_only(path):
        raise InputError(f"cannot write {path}: it is read-only; allow writing, or rename it")


def is_read_only(path: Path) -> bool:
    """By its mode too, which binds root no less."""
    return not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222)


def _descriptor(path: Path) -> int | None:
    """The open file that it names. The shell may have pointed that at a file, to append to."""
    for name in map(os.path.abspath, (path, path.readlink() if path.is_symlink() else path)):
        if found := _DESCRIPTOR.fullmatch(name):
            return int(found[1])
        if name in _STANDARD:
            return _STANDARD[name]
    return None


@contextmanager
def reporting_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except (UnabridgedError, ConnectionError):
        raise
    except Exception as error:
        # Libraries in Rust raise their own exceptions, with the number of the error in the text.
        if found := re.search(r"\(os error (\d+)\)", str(error)):
            reason = os.strerror(int(found[1]))
        elif isinstance(error, OSError):
            reason = error.strerror or str(error)
        else:
            raise
        raise RunError(
            f"cannot write {path}: {reason}; free some space, and run the same command again"
        ) from None


def partial_path(folder: Path, name: str) -> Path:
    return folder / f".{name[:60]}.{secrets.token_hex(4)}.partial"


def digest_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def flush(path: Path) -> None:
    with path.open("rb+") as stream:
        os.fsync(stream.fileno())
