"""The folder beside a model where its run keeps what resuming needs."""

import glob
import json
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from unabridged.errors import ConfigError, InputError
from unabridged.model.locate import CURVE, MANIFEST, MODEL_FOLDER, TOKENIZER_FILES
from unabridged.text.output import PARTIAL, real, write_text
from unabridged.text.output_folder import move_to_backup
from unabridged.train.options import MachineOptions, TrainOptions

FORMAT_VERSION = 1
FREE = {"max_steps", "max_minutes", "patience", "save_seconds", *MachineOptions.model_fields}
"""The options that may change when a run is resumed. Any other change makes it another run."""
Resume = Literal["must", "may", "never"]
"""A run must be the one here to replace its model, and never goes on from a finished other."""
_OURS = "unabridged-training"
_STAGE = r"(mass|round-\d+|(teacher|phrase-\d+)(-reverse)?)(\.training)?"
# A run writes only these names. Its files change all the time, so no manifest lists them.
_OWN_FOLDERS = re.compile(rf"tokenizer|corpus|\d+|saves|rounds|best|{_STAGE}")
_OWN_FILES = re.compile(
    "|".join(
        [
            *map(re.escape, [*TOKENIZER_FILES, _OURS, CURVE, "rules.tsv", "portion.txt"]),
            r"lock|finished|(run|corpus)\.json|(tokens|edges|follows)\.bin",
            r"(latest|held|step-\d+)\.safetensors|\.tmp\w{6}",
            r"[a-z]{2,3}(-\w+)*\.(txt|held)|.+\.(source|target)(\.written\.json)?",
        ]
    )
)


class RunFolder:
    """For the model `runs/a`, the folder `runs/a.training`."""

    def __init__(self, model: Path) -> None:
        self._model = real(model)
        self.folder = self._model.with_name(f"{self._model.name}.training")
        self.tokenizer = self.folder / "tokenizer"
        self.corpus = self.folder / "corpus"
        self.saves = self.folder / "saves"
        self.rounds = self.folder / "rounds"
        self.best = self.folder / "best"
        """The best model of a run that was interrupted."""
        self.finished = self.folder / "finished"
        self._record = self.folder / "run.json"

    @property
    def is_recorded(self) -> bool:
        return self._record.exists()

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out, and sweep up after one that was killed."""
        mark = self.folder / _OURS
        if self.folder.is_file() or (any(self.folder.glob("*")) and not mark.exists()):
            raise InputError(f"{self.folder} exists and is not ours to use; choose another -o")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            mark.touch()
            lock = FileLock(self.folder / "lock").acquire(blocking=False)
        except Timeout:
            raise InputError(f"another run is using {self.folder}; wait, or change -o") from None
        except (PermissionError, NotADirectoryError) as error:
            raise InputError(f"cannot write {self.folder}: {error.strerror}; change -o") from None
        with lock:
            name = glob.escape(self._model.name[:60])
            beside = self._model.parent.glob(f".{name}.????????.partial")
            inside = (path for one in (self._model, self.folder) for path in one.glob(PARTIAL))
            for path in [*beside, *inside, *self.saves.glob(".*")]:
                delete(path)
            yield

    def recall(self, identity: dict[str, Any], resume: Resume = "may") -> TrainOptions | None:
        """The options of the run here if it is the same run. If not, make way for a new one."""
        record = self._read()
        if (
            record
            and record["identity"] == identity
            and not (resume == "never" and self.finished.exists())
        ):
            return TrainOptions(**record["options"])
        if resume == "must":
            raise another_runs_model(self._model)
        begun = any(self.saves.glob("*.safetensors")) or any(self.rounds.glob(f"*/{MANIFEST}"))
        if record and begun and not self.finished.exists():
            old = record["identity"]
            raise self.unfinished([k for k in old | identity if old.get(k) != identity.get(k)])
        for path in (
            self._record,
            self.finished,
            self.saves,
            self.rounds,
            self.corpus,
            self.tokenizer,
        ):
            delete(path)
        return None

    def unfinished(self, changed: Sequence[str]) -> ConfigError:
        return ConfigError(
            f"{self.folder} holds an unfinished run that differs in {', '.join(changed)}; "
            "repeat its command to resume it, or delete that folder to start afresh"
        )

    def record(self, identity: dict[str, Any], options: TrainOptions) -> None:
        """Declare the tokenizer and corpus whole."""
        self.saves.mkdir(exist_ok=True)
        content = {"format_version": FORMAT_VERSION, "identity": identity}
        with write_text(self._record) as stream:
            json.dump(
                content | {"options": options.model_dump(mode="json", exclude_unset=True)},
                stream,
                indent=2,
            )

    def _read(self) -> dict[str, Any] | None:
        if not self._record.exists():
            return None
        try:
            record: dict[str, Any] = json.loads(self._record.read_text(encoding="utf-8"))
        except ValueError:
            raise InputError(f"{self._record} is damaged; delete {self.folder}") from None
        if record.get("format_version") != FORMAT_VERSION:
            raise InputError(f"{self.folder} was written by another release; delete it")
        return record


def another_runs_model(folder: Path) -> InputError:
    return InputError(
        f"{folder} holds a finished model, which other text, other options or a longer run made; "
        "choose another -o, or give --overwrite to replace it"
    )


def delete(path: Path) -> None:
    """Delete what a run wrote there. A folder that still holds something moves to a backup."""
    _prune(path)
    if path.is_dir() and _OWN_FOLDERS.fullmatch(path.name):
        move_to_backup(path)


def _prune(path: Path) -> None:
    if path.is_symlink():
        return
    if path.is_file() and (path.match(PARTIAL) or _OWN_FILES.fullmatch(path.name)):
        path.unlink()
    elif path.is_dir() and path.match(PARTIAL):
        shutil.rmtree(path)
    elif path.is_dir() and _OWN_FOLDERS.fullmatch(path.name):
        if (path / MANIFEST).exists():
            MODEL_FOLDER.delete(path)
            return
        for child in [*path.iterdir()]:
            _prune(child)
        with suppress(OSError):
            path.rmdir()
