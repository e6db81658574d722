"""`unabridged repair`"""

from unabridged.api import repair_model
from unabridged.cli import flags
from unabridged.cli.console import as_json, note
from unabridged.cli.train import DevFiles, Output, Overwrite, TrainFiles
from unabridged.engine.options import EngineOptions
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
    overwrite: Overwrite = False,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
    options: RepairOptions,
    engine: EngineOptions,
) -> None:
    """Write a copy of a model whose own probabilities no longer favour short outputs."""
    result = repair_model(
        model,
        train_files,
        dev_files,
        output,
        source=source,
        target=target,
        overwrite=overwrite,
        encoding=encoding,
        **options.given(),
        **engine.given(),
    )
    if json:
        print(as_json(result))
    note(f"wrote {output} with temperature {result.temperature:g}")
    if result.faults:
        note(
            f"warning: the check still found {' and '.join(result.faults)}; audit the model, "
            "and if need be repair again with --overwrite and a lower --temperature"
        )
