"""The folder beside a model where its run keeps what resuming needs."""

import glob
import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from unabridged.errors import ConfigError, InputError
from unabridged.model.locate import MANIFEST
from unabridged.text.output import write_text
from unabridged.train.options import MachineOptions, TrainOptions

FORMAT_VERSION = 1
FREE = {"max_steps", "max_minutes", "patience", "save_seconds", *MachineOptions.model_fields}
"""The options that may change when a run is resumed. Any other change makes it another run."""
_OURS = "unabridged-training"


class RunFolder:
    """For the model `runs/a`, the folder `runs/a.training`."""

    def __init__(self, model: Path) -> None:
        self._model = model.resolve()
        self.folder = self._model.with_name(f"{self._model.name}.training")
        self.tokenizer = self.folder / "tokenizer"
        self.corpus = self.folder / "corpus"
        self.saves = self.folder / "saves"
        self.rounds = self.folder / "rounds"
        self.finished = self.folder / "finished"
        self._record = self.folder / "run.json"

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
            beside = self._model.parent.glob(f".{glob.escape(self._model.name)}.????????.partial")
            for path in [*beside, *self.folder.glob(".*.partial"), *self.saves.glob(".*")]:
                delete(path)
            yield

    def recall(self, identity: dict[str, Any]) -> TrainOptions | None:
        """The options of the run here if it is the same run. If not, make way for a new one."""
        record = self._read()
        if record and record["identity"] == identity:
            return TrainOptions(**record["options"])
        begun = any(self.saves.glob("*")) or any(self.rounds.glob(f"*/{MANIFEST}"))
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

    def check_apart(self, inputs: Iterable[str | Path | None]) -> None:
        """Refuse to read what the run will replace."""
        for path in map(Path, filter(None, inputs)):
            if any(map(path.expanduser().resolve().is_relative_to, (self._model, self.folder))):
                raise ConfigError(f"-o would overwrite {path}; choose another folder")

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


def delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
