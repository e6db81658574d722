"""Training with one-language text: pretraining, and rounds of back-translation.

With parallel text, a teacher learned from it makes the first synthetic pairs. With none, the start
is a word-to-word model, and the pairs to validate on are synthetic too (Lample et al. 2018).
"""

import logging
import math
import time
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from unabridged.model.locate import MODEL_FOLDER
from unabridged.phrase.folder import is_phrase_model, save_phrase_model
from unabridged.phrase.learn.induction import induce
from unabridged.phrase.options import PhraseOptions
from unabridged.pipelines.job import Bar, Kind, MonoJob, Text
from unabridged.pipelines.rounds_checks import check
from unabridged.pipelines.stages import CollapseError, Stages, read_notes
from unabridged.text.lines import digest_lines, read_lines
from unabridged.train.options import MachineOptions, TrainOptions
from unabridged.train.run_folder import FREE, RunFolder, another_runs_model, delete

log = logging.getLogger("unabridged")

_UNSUPERVISED_ROUNDS = 3
# Synthetic pairs are nearly word for word, and tuning on them would reward that.
_FROM_SYNTHETIC = {"phrase_length": 4, "model3_rounds": 0, "tuning_rounds": 0}
# Of the time that is left.
_PRETRAINING_SHARE, _TEACHER_SHARE, _SEEDING_SHARE = 0.6, 0.25, 0.3
_FOR_TEACHERS = {*PhraseOptions.model_fields, "round_lines", "pretrain", "seed"}
# A teacher starts from nothing, whatever the student does.
_FOR_A_NEURAL_TEACHER = {*FREE, "seed", "preset", "dev_lines", "max_length"}

Teachers = tuple[str | Path | None, str | Path | None]
"""A forward model and a reverse one."""


def fit_mono(
    job: MonoJob,
    options: TrainOptions,
    bar: Bar = lambda _: nullcontext(lambda _: None),
    started: float | None = None,
) -> Path:
    """Write the model, doing only what no earlier run has. Gives the folder of the rounds."""
    started = time.monotonic() if started is None else started
    check(job, options)
    run_folder, identity = RunFolder(job.output), _identity(job, options)
    with run_folder.claimed():
        if earlier := run_folder.recall(identity, job.resume):
            _drop_outdated(run_folder, earlier, options, job)
        run_folder.record(identity, options)
        run_folder.finished.unlink(missing_ok=True)
        run_folder.rounds.mkdir(exist_ok=True)
        last = _Rounds(job, options, Stages(run_folder.rounds, options, started, bar)).run()
        with MODEL_FOLDER.replacing(job.output) as temporary:
            MODEL_FOLDER.copy(last, temporary)
            for name, content in job.more_files.items():
                (temporary / name).write_bytes(content)
        run_folder.finished.touch()
    return run_folder.rounds


@dataclass(frozen=True)
class _Rounds:
    job: MonoJob
    options: TrainOptions
    stages: Stages

    def run(self) -> Path:
        job = self.job
        dev_lines = {line.strip() for path in self.dev or () for line in read_lines(path)}
        holds = bool(self.options.pretrain or not job.dev)
        for path, language in zip(job.mono, (job.source, job.target), strict=True):
            if path:
                self.stages.keep(path, language, job.encoding, dev_lines, holds)
        usual = 1 if job.train else _UNSUPERVISED_ROUNDS
        rounds = usual if self.options.rounds is None else self.options.rounds
        if self.options.arch == "phrase":
            return self._phrase_rounds(min(rounds, self.options.max_steps or rounds), 1.0)[0]
        return self._neural_rounds(rounds)

    @cached_property
    def real(self) -> Text | None:
        job = self.job
        files = job.train and self.stages.recode("train", job.train, job.encoding)
        return Text(job.source, job.target, files) if files else None

    @cached_property
    def dev(self) -> tuple[Path, Path] | None:
        return self.job.dev and self.stages.recode("dev", self.job.dev, self.job.encoding)

    def _phrase_rounds(self, rounds: int, share: float) -> tuple[Path, Path | None]:
        """Each model teaches one of the other direction. Gives the last forward and reverse.

        After the first, no round starts that would pass this share of the time.
        """
        job, reverse = self.job, None
        forward = self._phrases("phrase-0", False, None, 0) if self.real else self._word_to_word()
        deadline, took = (
            self.stages.started + 60 * share * (self.options.max_minutes or math.inf),
            0.0,
        )
        for number in range(1, rounds + 1):
            began = time.monotonic()
            # A resumed network must have the teacher that it began with.
            closed = began + took > deadline or any(self.stages.folder.glob("round-*"))
            if (
                number > 1
                and closed
                and not is_phrase_model(self.stages.folder / f"phrase-{number}")
            ):
                break
            teacher = forward if job.mono[0] else None
            reverse = self._phrases(f"phrase-{number}-reverse", True, teacher, number)
            forward = self._phrases(f"phrase-{number}", False, reverse, number)
            self._report(forward)
            took = time.monotonic() - began
        return forward, reverse

    def _word_to_word(self) -> Path:
        folder, pair = self.stages.folder / "phrase-0", (self.job.source, self.job.target)
        if not is_phrase_model(folder):
            log.info("matching the words of the two languages")
            sources, targets = (list(read_lines(self.stages.text(language))) for language in pair)
            save_phrase_model(induce((sources, targets), pair, self.options), folder)
        return folder

    def _phrases(self, name: str, back: bool, teacher: Path | None, number: int) -> Path:
        stages, (texts, dev) = self.stages, self._texts(back, teacher, number)
        job, usual = stages.job(name, texts, dev), dict[str, object](_FROM_SYNTHETIC)
        if self.real:
            more = stages.text(texts[0].target)
            usual = {"lm_text": more} if more.exists() and not teacher else {}
        return stages.phrases(job, **usual)

    def _texts(
        self, back: bool, teacher: str | Path | None, number: int
    ) -> tuple[list[Text], tuple[Path, Path]]:
        """What one direction learns from, and is validated on."""
        job, step = self.job, -1 if back else 1
        source, target = (job.source, job.target)[::step]
        texts = [self.real.reversed() if back else self.real] if self.real else []
        if self.dev:
            dev = self.dev[::-1] if back else self.dev
        else:
            assert teacher
            dev = self.stages.synthetic(teacher, source, target, None).files
        if teacher:
            texts.append(self.stages.synthetic(teacher, source, target, number))
        return texts, dev

    def _neural_rounds(self, rounds: int) -> Path:
        """One network learns both directions, until the last round gives it all to one."""
        job, stages = self.job, self.stages
        teachers = [self._teachers(rounds) if rounds else (None, None)]
        model = self._pretrain(rounds) if self.options.pretrain else None
        for number in range(min(1, rounds), rounds + 1):
            texts, dev = self._training_texts(teachers, number, both=number < rounds)
            stage = stages.job(f"round-{number}", [*texts, *job.also], dev)
            init = str(model) if model else job.init
            stage = replace(stage, init=init, continues=bool(model and not job.init))
            model = stages.network(stage, 1 / (rounds - number + 1))
            teachers.append((model, model))
            self._report(model)
        assert model
        if not self.real:
            seed = Path(teachers[0][0] or "")
            if read_notes(model)["dev_bleu"] < read_notes(seed)["dev_bleu"] / 2:
                log.warning(
                    "warning: the network is far behind %s; use that, or give it time", seed
                )
        return model

    def _training_texts(
        self, teachers: list[Teachers], number: int, both: bool
    ) -> tuple[list[Text], tuple[Path, Path]]:
        """From the last of the teachers. One that has collapsed is taken off the list."""
        forward, reverse = teachers[-1]
        try:
            texts, dev = self._texts(False, reverse, number)
            if both:
                texts += self._texts(True, forward if self.job.mono[0] else None, number)[0]
        except CollapseError:
            if len(teachers) == 1:
                raise
            log.warning(
                "warning: %s copies or garbles, so its own teacher goes on", teachers.pop()[0]
            )
            return self._training_texts(teachers, number, both)
        if self.options.pretrain and not reverse:
            # With no synthetic pairs, the few real ones would soon undo all the pretraining.
            texts.append(self._alone("masked")[-1])
        denoises = both and self.options.denoising and not self.real
        return [*texts, *(self._alone("denoising") if denoises else ())], dev

    def _teachers(self, rounds: int) -> Teachers:
        """The first forward and reverse models. Only a second round needs the forward one."""
        sampled = self.options.synthesis == "sample"
        kind = self.options.teacher or ("transformer" if sampled else "phrase")
        if not self.real:
            return self._phrase_rounds(self.options.teacher_rounds, _SEEDING_SHARE)
        if kind not in ("phrase", "transformer"):
            return None, kind

        def teacher(name: str, back: bool) -> Path:
            if kind == "phrase":
                return self._phrases(name, back, None, 0)
            stage = self.stages.job(name, *self._texts(back, None, 0))
            return self.stages.network(stage, _TEACHER_SHARE / rounds, _FOR_A_NEURAL_TEACHER)

        both = rounds > 1 and self.job.mono[0]
        return teacher("teacher", False) if both else None, teacher("teacher-reverse", True)

    def _pretrain(self, rounds: int) -> Path:
        texts = self._alone("masked")[::-1]
        held = self.stages.held(self.job.target)
        later = (*filter(None, [self.real]), *self.job.also)
        stage = replace(self.stages.job("mass", texts, (held, held)), later=later)
        return self.stages.network(stage, _PRETRAINING_SHARE / (rounds + 1))

    def _alone(self, kind: Kind) -> tuple[Text, ...]:
        job, text = self.job, self.stages.text
        languages = (job.source, job.target)[0 if job.mono[0] else 1 :]
        return tuple(Text(one, one, (text(one), text(one)), kind) for one in languages)

    def _report(self, model: Path) -> None:
        measure = "dev" if self.real else "round-trip"
        log.info("%s: %s BLEU %.2f", model.name, measure, read_notes(model)["dev_bleu"])


def _identity(job: MonoJob, options: TrainOptions) -> dict[str, object]:
    """All that the text kept for the rounds and their phrase-based models depend on."""
    files = [(path, job.encoding) for path in (*job.mono, *(job.train or ()), *(job.dev or ()))]
    files += [(path, text.encoding) for text in job.also for path in text.files]
    pairs = [(job.source, job.target), *((text.source, text.target) for text in job.also)]
    return options.model_dump(mode="json", exclude_unset=True, include=_FOR_TEACHERS) | {
        "text": [path and digest_lines(path, encoding) for path, encoding in files],
        "languages": [f"{source} {target}" for source, target in pairs],
        "init": _version(job.init),
        "teacher": _version(options.teacher),
    }


def _version(model: str | None) -> str | None:
    """A folder's changes whenever it is written again."""
    if model and Path(model).is_dir():
        return f"{model} {max((path.stat().st_mtime for path in Path(model).iterdir()), default=0)}"
    return model


def _drop_outdated(
    run_folder: RunFolder, earlier: TrainOptions, options: TrainOptions, job: MonoJob
) -> None:
    """Networks that were trained under other options go, with all that they translated."""
    old, new = earlier.given(), options.given()
    changed = {key for key in old | new if old.get(key) != new.get(key)}
    finished = run_folder.finished.exists()
    if not (changed := changed - (set(MachineOptions.model_fields) if finished else FREE)):
        return
    if job.resume == "must" and changed - FREE:
        raise another_runs_model(job.output)
    names = {path.name.partition(".")[0] for path in run_folder.rounds.glob("*")}
    networks = [
        name
        for name in names
        if name.startswith(("mass", "round-", "teacher"))
        and not is_phrase_model(run_folder.rounds / name)
    ]
    if not finished and any((run_folder.rounds / name).exists() for name in networks):
        raise run_folder.unfinished(sorted(changed))
    for path in [*run_folder.rounds.glob("*")]:
        if path.name.partition(".")[0] in networks:
            delete(path)
