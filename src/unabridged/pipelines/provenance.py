"""Provenance: which run made a model, so that no other run replaces it unasked."""

import hashlib
import json
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from unabridged.model.locate import MANIFEST, MODEL_FOLDER, explained, read_json
from unabridged.text.output import WRITTEN, digest_file
from unabridged.train.run_folder import RunFolder, another_runs_model

FORMAT_VERSION = 1
FILE = "unabridged-run.json"


@dataclass(frozen=True)
class Provenance:
    digest: str
    """Of the run's text and settings, but for its limits and its machine."""
    max_steps: int | None = None
    max_minutes: float | None = None

    @staticmethod
    def of(
        settings: object,
        files: Iterable[Path | None],
        max_steps: int | None = None,
        max_minutes: float | None = None,
    ) -> "Provenance":
        texts = [digest_file(path) if path and path.is_file() else None for path in files]
        described = json.dumps([settings, texts], sort_keys=True, default=str)
        return Provenance(hashlib.sha256(described.encode()).hexdigest(), max_steps, max_minutes)

    @property
    def files(self) -> dict[str, bytes]:
        """What goes into the model's folder."""
        return {FILE: json.dumps({"format_version": FORMAT_VERSION} | asdict(self)).encode()}

    def check(self, folder: Path, *, resumes: bool = False) -> bool:
        """Refuse a folder whose model is another run's, or was trained for longer.

        True for a model from before this record was kept, if it has a run folder that the run
        `resumes`. Only that can tell whose model it is.
        """
        MODEL_FOLDER.check(folder)
        if not (folder / MANIFEST).exists():
            return False
        with explained(f"model {folder}", "--output"):
            notes = read_json(folder / MANIFEST).get("notes", {})
        earlier = _read(folder / FILE)
        unrecorded = resumes and not (folder / WRITTEN).exists() and RunFolder(folder).is_recorded
        if unrecorded:
            minutes = notes.get("options", {}).get("max_minutes")
            earlier = Provenance(self.digest, None, self.max_minutes and minutes)
        if not (earlier and self._goes_on_from(earlier, notes.get("steps", math.inf))):
            raise another_runs_model(folder)
        return unrecorded

    def differs(self, folder: Path) -> bool:
        """Whether the folder's model is known to come from other text or settings."""
        earlier = _read(folder / FILE)
        return earlier is not None and earlier.digest != self.digest

    def _goes_on_from(self, earlier: "Provenance", steps: float) -> bool:
        if self.digest != earlier.digest or not (self.max_steps or self.max_minutes):
            return self == earlier
        enough_steps = (self.max_steps or math.inf) >= (earlier.max_steps or steps)
        return enough_steps and (self.max_minutes or math.inf) >= (earlier.max_minutes or math.inf)


def _read(path: Path) -> Provenance | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        values = json.loads(path.read_bytes())
        if values.pop("format_version") == FORMAT_VERSION:
            return Provenance(**values)
    return None
