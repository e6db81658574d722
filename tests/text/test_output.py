"""We delete or replace only what we wrote."""

import errno
import json
import os
import stat
from pathlib import Path

import pytest

from unabridged.errors import InputError, RunError
from unabridged.text.output import WRITTEN, back_up, check_apart, write_text
from unabridged.text.output_folder import FolderKind

KIND = FolderKind("a model", "marker", ["weights", "parts/*.bin"])


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and WRITTEN not in path.name)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def write_folder(folder, files):
    with KIND.replacing(folder) as temporary:
        put(temporary, files)


def write(path, text, **how):
    with write_text(path, **how) as stream:
        stream.write(text)


@pytest.mark.parametrize("first", [write_folder, put], ids=["manifest", "no manifest"])
def test_only_our_files_of_a_folder_are_replaced(first, tmp_path):
    first(tmp_path, {"marker": "1", "weights": "1", "parts/old.bin": "1"})
    theirs = {"README.md": "mine", ".git/HEAD": "main", "parts/notes.txt": "mine"}
    put(tmp_path, theirs)
    write_folder(tmp_path, {"marker": "2", "weights": "2"})
    assert contents(tmp_path) == theirs | {"marker": "2", "weights": "2"}


def test_a_file_that_is_changed_or_in_the_way_moves_to_a_backup(tmp_path, caplog):
    write_folder(tmp_path, {"marker": "1", "weights": "1"})
    put(tmp_path, {"weights": "edited", "weights.bak": "older", "new": "mine", "parts": "a file"})
    new = {"marker": "2", "weights": "2", "new": "2", "parts/a.bin": "2"}
    write_folder(tmp_path, new)
    kept = {"weights.2.bak": "edited", "new.bak": "mine", "parts.bak": "a file"}
    assert contents(tmp_path) == new | kept | {"weights.bak": "older"}
    assert all(name in caplog.text for name in kept)


def test_nothing_outside_the_folder_is_touched(tmp_path):
    folder = tmp_path / "model"
    write_folder(folder, {"marker": "1", "parts/a.bin": "1", "parts/b.bin": "1"})
    (folder / "parts").rename(tmp_path / "shared")
    (folder / "parts").symlink_to(tmp_path / "shared")
    manifest = json.loads((folder / WRITTEN).read_text())
    manifest["sha256"]["../shared/b.bin"] = manifest["sha256"]["parts/b.bin"]
    (folder / WRITTEN).write_text(json.dumps(manifest))
    write_folder(folder, {"marker": "2", "parts/a.bin": "2"})
    assert contents(tmp_path / "shared") == {"a.bin": "1", "b.bin": "1"}


def test_a_folder_of_another_kind_or_with_an_input_is_refused(tmp_path):
    put(tmp_path, {"thesis.txt": "mine"})
    with pytest.raises(InputError, match="is not a model"):
        KIND.check(tmp_path)
    write_folder(tmp_path / "model", {"marker": "1"})
    with pytest.raises(InputError, match="holds the input"):
        KIND.check(tmp_path / "model", [tmp_path / "model/train.en"])
    with pytest.raises(InputError, match="an input too"):
        check_apart(tmp_path / "model/marker", [tmp_path / "model"])


@pytest.mark.parametrize(
    "error", [OSError(errno.ENOSPC, "No space left on device"), Exception("I/O (os error 28)")]
)
def test_a_full_disk_leaves_the_folder_as_it_was(error, tmp_path):
    write_folder(tmp_path, {"marker": "1"})
    with pytest.raises(RunError, match="No space left"), KIND.replacing(tmp_path) as temporary:
        put(temporary, {"marker": "2"})
        raise error
    assert contents(tmp_path) == {"marker": "1"}


def test_a_lone_file_is_backed_up_unless_it_is_as_we_left_it(tmp_path):
    path = tmp_path / "page"
    path.write_text("mine")
    write(path, "1", backup=True)
    write(path, "2", backup=True)
    path.write_text("edited")
    write(path, "3", backup=True)
    assert contents(tmp_path) == {"page": "3", "page.bak": "mine", "page.2.bak": "edited"}


def test_the_mode_carries_over(tmp_path):
    path = tmp_path / "secret"
    path.touch(0o640)
    write(path, "new")
    write(tmp_path / "record", "new", like=path)
    for one in (path, back_up(path), tmp_path / "record"):
        assert stat.S_IMODE(one.stat().st_mode) == 0o640


def test_a_read_only_output_and_a_loop_of_links_are_refused(tmp_path):
    (tmp_path / "locked").touch(0o444)
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    for name, reason in (("locked", "read-only"), ("loop", "loop;"), ("loop/a", "loop;")):
        with pytest.raises(InputError, match=reason):
            write(tmp_path / name, "new")
        with pytest.raises(InputError, match=reason):
            KIND.check(tmp_path / name)


def test_an_open_descriptor_is_appended_to(tmp_path):
    (tmp_path / "all").write_text("old ")
    number = os.open(tmp_path / "all", os.O_WRONLY | os.O_APPEND)
    write(Path(f"/dev/fd/{number}"), "new", backup=True)
    os.close(number)
    assert contents(tmp_path) == {"all": "old new"}
