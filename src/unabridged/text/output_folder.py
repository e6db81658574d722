"""Output folders, such as a model's: only the files that we wrote there are replaced."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from unabridged.errors import InputError
from unabridged.text.output import (
    PARTIAL,
    WRITTEN,
    backup_names,
    check_no_input,
    check_unlocked,
    digest_file,
    flush,
    is_read_only,
    partial_path,
    read_manifest,
    real,
    report_backup,
    reporting_failure,
    write_manifest,
)


@dataclass(frozen=True)
class FolderKind:
    """A kind of folder that we write whole, such as a model's."""

    name: str
    """For messages, with its article."""
    marker: str
    """The file by which it is known. It is the last to arrive."""
    known: Sequence[str]
    """Glob patterns for our files in such a folder that has no manifest."""

    def check(self, folder: Path, inputs: Iterable[str | Path | None] = ()) -> None:
        """Refuse all but a new or empty folder, or one of this kind that holds no input."""
        check_no_input(folder, inputs)
        check_unlocked(folder)
        filled = any(not path.match(PARTIAL) for path in folder.glob("*"))
        if (folder.exists() and not folder.is_dir()) or (filled and not self._written(folder)):
            raise InputError(f"{folder} exists and is not {self.name}; choose another name")
        for name in self._written(folder):
            check_unlocked(folder / name)
        _check_place(folder)

    @contextmanager
    def replacing(self, folder: Path) -> Iterator[Path]:
        """Give a temporary folder to fill. On success its files take the place of ours."""
        self.check(folder)
        final = real(folder)
        # Inside it if we can, as it may be a mount point.
        temporary = partial_path(final if final.is_dir() else final.parent, final.name)
        with reporting_failure(folder):
            try:
                temporary.mkdir(parents=True)
                yield temporary
                files = [path for path in temporary.rglob("*") if path.is_file()]
                for path in files:
                    flush(path)
                names = {path.relative_to(temporary).as_posix() for path in files} - {WRITTEN}
                digests = {name: digest_file(temporary / name) for name in sorted(names)}
                write_manifest(temporary / WRITTEN, digests)
                if final.is_dir():
                    self._move_in(temporary, final, digests)
                else:
                    temporary.rename(final)
            finally:
                shutil.rmtree(temporary, ignore_errors=True)

    def copy(self, folder: Path, into: Path) -> None:
        """Copy our files, and no others."""
        for name in self._written(folder):
            if _is_inside(folder, name) and (folder / name).is_file():
                (into / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(folder / name, into / name)

    def delete(self, folder: Path) -> None:
        """Delete our files, and the folder if that empties it."""
        for name in [*self._unchanged(folder), WRITTEN]:
            _delete(folder, name)
        with suppress(OSError):
            folder.rmdir()

    def _written(self, folder: Path) -> dict[str, str | None]:
        """Our files with their digests, where those are known. None in a folder of another kind."""
        found: dict[str, str | None] = dict(read_manifest(folder / WRITTEN))
        if not (folder / WRITTEN).exists() and (folder / self.marker).exists():
            paths = (path for known in (self.marker, *self.known) for path in folder.glob(known))
            found = {path.relative_to(folder).as_posix(): None for path in paths}
        elif not found and (folder / self.marker).exists():  # damaged: nothing is surely ours
            found = {self.marker: ""}
        return found if self.marker in found else {}

    def _unchanged(self, folder: Path) -> set[str]:
        return {
            name
            for name, digest in self._written(folder).items()
            if _is_inside(folder, name)
            and (folder / name).is_file()
            and digest in (None, digest_file(folder / name))
        }

    def _move_in(self, new: Path, folder: Path, digests: dict[str, str]) -> None:
        """Only renames, so that a full disk cannot stop it half way."""
        ours = self._unchanged(folder)
        for name in sorted({*self._written(folder), *digests} - ours):
            _make_way(folder, name, digests.get(name))
        for name in ours - digests.keys():
            _delete(folder, name)
        for name in [*(digests.keys() - {self.marker}), WRITTEN, self.marker]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if (folder / name).exists():
                shutil.copymode(folder / name, new / name)
            (new / name).replace(folder / name)


def make_folder(folder: Path) -> None:
    """For outputs that are written one by one. It may hold anything."""
    check_unlocked(folder)
    _check_place(folder)
    with reporting_failure(folder):
        real(folder).mkdir(parents=True, exist_ok=True)


def _check_place(folder: Path) -> None:
    nearest = next(path for path in (real(folder), *real(folder).parents) if path.exists())
    if not nearest.is_dir() or is_read_only(nearest):
        raise InputError(f"cannot write {folder}: {nearest} is no writable folder; change it")


def _make_way(folder: Path, name: str, digest: str | None) -> None:
    """Move to a backup what stands at that name, or where one of its folders must be."""
    path = folder / name
    if not path.is_relative_to(folder) or ".." in path.parts:
        return
    parents = (folder / parent for parent in reversed(Path(name).parents[:-1]))
    path = next((one for one in parents if one.is_symlink() or not one.is_dir()), path)
    if os.path.lexists(path) and not (path.is_file() and digest_file(path) == digest):
        move_to_backup(path)


def move_to_backup(path: Path) -> None:
    backup = next(name for name in backup_names(path) if not os.path.lexists(name))
    report_backup(path, path.rename(backup))


def _is_inside(folder: Path, name: str) -> bool:
    """Whether it is in the folder itself, and not behind a link."""
    path = real(folder / name)
    return path == real(folder) / name and path.is_relative_to(real(folder))


def _delete(folder: Path, name: str) -> None:
    (folder / name).unlink(missing_ok=True)
    with suppress(OSError):
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()
