"""The steps that training with one-language text is made of. Each is done once, and kept.

In the run folder's `rounds/`:
LANGUAGE.txt, LANGUAGE.held     the text, and the lines held out of it to validate on
NAME/                           a model
NAME.LANGUAGE.N.source, .target what that model back-translated for round N
"""

import itertools
import logging
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from unabridged.corpus.sifting import ParallelFiles, sift
from unabridged.errors import InputError, RunError
from unabridged.model.locate import MANIFEST, read_json
from unabridged.phrase.options import PhraseOptions
from unabridged.pipelines.back_translation import back_translate, describe
from unabridged.pipelines.fit_phrase import SHARED, fit_phrase
from unabridged.pipelines.job import Bar, Text, TrainingJob
from unabridged.text.languages import Language
from unabridged.text.lines import count_lines, read_lines
from unabridged.text.output import write_text
from unabridged.train.options import MonoOptions, TrainOptions
from unabridged.train.run_folder import RunFolder, delete
from unabridged.train.schedule import watcher
from unabridged.translate.options import TranslateOptions
from unabridged.translate.translator import Translator

log = logging.getLogger("unabridged")

_HELD_LINES, _HELD_SHARE = 300, 20
_LEAST_MINUTES = 0.1
_MOST_COPIES, _LEAST_KEPT = 0.5, 0.25
# Wider beams gain little for text that is only learned from. Rare draws are mostly nonsense.
_BEAM = TranslateOptions(beam=2, checks="form")
_SAMPLING = TranslateOptions(search="sample", epsilon=0.02, checks="form")
_STACKS = TranslateOptions(beam=1, checks="form")


class CollapseError(RunError):
    """A model's translations are no use to learn from."""


@dataclass(frozen=True)
class Stages:
    folder: Path
    options: TrainOptions
    started: float
    bar: Bar

    def keep(
        self, path: Path, language: Language, encoding: str, banned: Collection[str], holds: bool
    ) -> None:
        """Take in a text, less blank and `banned` lines. It `holds` some out if asked."""
        if self.text(language).exists():
            return

        def usable() -> Iterator[str]:
            lines = read_lines(path, encoding)
            return (line for line in lines if line.strip() and line.strip() not in banned)

        count = sum(1 for _ in usable())
        if count < _HELD_SHARE:
            raise InputError(f"{path} has only {count} lines to learn from; give --mono thousands")
        every = max(_HELD_SHARE, count // _HELD_LINES)
        with write_text(self.text(language)) as kept, write_text(self.held(language)) as held:
            for number, line in enumerate(usable(), 1):
                (held if holds and not number % every else kept).write(line + "\n")

    def recode(self, name: str, files: tuple[Path, Path], encoding: str) -> tuple[Path, Path]:
        """Parallel files in UTF-8, as every other text of a stage is."""
        if encoding == "utf-8":
            return files
        copies = self.folder / f"{name}.source", self.folder / f"{name}.target"
        sift(((source, target, None) for source, target in ParallelFiles(*files, encoding)), copies)
        return copies

    def text(self, language: Language) -> Path:
        return self.folder / f"{language}.txt"

    def held(self, language: Language) -> Path:
        return self.folder / f"{language}.held"

    def synthetic(
        self, teacher: str | Path, source: Language, target: Language, number: int | None
    ) -> Text:
        """Pairs for round `number`, or with None from the held lines. `teacher` is the reverse."""
        name = f"{Path(teacher).name}.{source}.{'held' if number is None else number}"
        files = self.folder / f"{name}.source", self.folder / f"{name}.target"
        if not all(file.exists() for file in files):
            text = self.held(target) if number is None else self._portion(target, number)
            self._back_translate(teacher, Text(source, target, files), text)
        return Text(source, target, files, "synthetic")

    def job(self, name: str, texts: Sequence[Text], dev: tuple[Path, Path]) -> TrainingJob:
        """`dev` is like the first of the texts."""
        first = texts[0]
        return TrainingJob(
            train=first.files,
            dev=dev,
            output=self.folder / name,
            source=str(first.source),
            target=str(first.target),
            kind=first.kind,
            also=tuple(texts[1:]),
        )

    def phrases(self, job: TrainingJob, **usual: object) -> Path:
        """Train a phrase-based model. The user's options override the `usual` ones."""
        if not (job.output / MANIFEST).exists():
            given = self.options.given()
            names = {*PhraseOptions.model_fields, *SHARED} - {"max_steps", "max_minutes"}
            own = usual | {key: given[key] for key in names & given.keys()} | {"arch": "phrase"}
            log.info("training %s", job.output.name)
            with self.bar(job.output.name) as advance:
                fit_phrase(job, TrainOptions(**own), advance)
        return job.output

    def network(self, job: TrainingJob, share: float, only: Collection[str] = ()) -> Path:
        """Train a network, in this share of the time that is left. `only` limits its options."""
        if (job.output / MANIFEST).exists():
            return job.output
        from unabridged.pipelines.fit import fit

        foreign = {*MonoOptions.model_fields, *PhraseOptions.model_fields}
        own = self.options.model_dump(exclude_unset=True, include={*only} or None, exclude=foreign)
        if self.options.max_minutes:
            left = self.options.max_minutes - (time.monotonic() - self.started) / 60
            own["max_minutes"] = max(_LEAST_MINUTES, share * left)
        if job.continues and job.init:
            own["preset"] = read_notes(Path(job.init))["options"]["preset"]
        log.info("training %s", job.output.name)
        with self.bar(job.output.name) as advance:
            fit(job, TrainOptions(**own), watcher(advance))
        delete(RunFolder(job.output).folder)
        return job.output

    def _portion(self, language: Language, number: int) -> Path:
        """With --round-lines, each round takes the next so many, and starts again at the end."""
        whole, size = self.text(language), self.options.round_lines
        if size is None or size >= (count := count_lines(whole)):
            return whole
        start, path = (number - 1) * size % count, self.folder / "portion.txt"
        twice = itertools.chain(read_lines(whole), read_lines(whole))
        with write_text(path) as stream:
            stream.writelines(line + "\n" for line in itertools.islice(twice, start, start + size))
        return path

    def _back_translate(self, teacher: str | Path, made: Text, text: Path) -> None:
        threads, device = self.options.threads, self.options.device.lower()
        reverse = Translator.load(
            teacher, str(made.target), str(made.source), threads=threads, device=device
        )
        search = _SAMPLING if self.options.synthesis == "sample" else _BEAM
        search = search.replace(seed=self.options.seed) if reverse.backend.scorer else _STACKS
        lines, name = count_lines(text), Path(teacher).name
        with self.bar(f"{name} into {made.source.name}") as advance:
            account = back_translate(
                reverse, text, made.files, search, advance=lambda done: advance(done / lines)
            )
        assert account
        log.info("%s into %s: %s", name, made.source.name, describe(account))
        if (
            account.kept < _LEAST_KEPT * lines
            or account.dropped["untranslated"] > _MOST_COPIES * lines
        ):
            for file in made.files:
                file.unlink()
            raise CollapseError(
                f"{name} has collapsed: it mostly copies or garbles {made.target.name} text; check "
                "that each file is in its own language, and start afresh with more text or time"
            )


def read_notes(model: Path) -> dict[str, Any]:
    return dict(read_json(model / MANIFEST)["notes"])
