"""`unabridged repair`"""

import time
from pathlib import Path

from unabridged.cli import flags
from unabridged.cli.console import note
from unabridged.cli.train import DevFiles, Output, TrainFiles
from unabridged.corpus.sifting import ParallelFiles
from unabridged.engine.options import EngineOptions
from unabridged.errors import ConfigError
from unabridged.train.repair_options import RepairOptions


@flags.with_options
def repair(
    *,
    model: flags.Model = None,
    source: flags.From = None,
    target: flags.To = None,
    train_files: TrainFiles,
    dev_files: DevFiles,
    output: Output,
    encoding: flags.Encoding = "utf-8",
    options: RepairOptions,
    engine: EngineOptions,
) -> None:
    """Write a copy of a model whose own probabilities no longer favour short outputs."""
    started = time.monotonic()
    if model and Path(model).resolve() == output.resolve():
        raise ConfigError("-o would overwrite the --model; choose another folder")

    from unabridged.model.folder import load_model, save_model
    from unabridged.model.locate import MODEL_FOLDER
    from unabridged.pipelines import repair as pipeline

    MODEL_FOLDER.check(output, [model, *train_files, *dev_files])
    train, dev = ParallelFiles(*train_files, encoding), ParallelFiles(*dev_files, encoding)
    original = load_model(model, source, target)
    repaired, trial = pipeline.repair(original, train, dev, options, engine, started)
    save_model(repaired, output)
    note(f"wrote {output} with {trial}")
    if trial.faults:
        note(
            f"warning: the check still found {' and '.join(trial.faults)}; "
            "audit the model, and if need be repair again with a lower --temperature"
        )
