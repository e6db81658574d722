"""`unabridged probe`: how an LSTM keeps track of length."""

import itertools
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from unabridged.cli import flags
from unabridged.cli.console import as_json, print_table
from unabridged.text.lines import read_parallel
from unabridged.text.output import check_apart


def probe(
    *,
    model: Annotated[str, typer.Option("--model", "-m", help="From --arch lstm --no-attention.")],
    source: flags.Source,
    target: flags.Target,
    units: Annotated[int, typer.Option(min=1, help="How many units to choose.")] = 8,
    limit: Annotated[int, typer.Option(min=1, help="How many lines to use, from the top.")] = 1000,
    plot: Annotated[Path | None, typer.Option(help="Write a .png, .svg or .pdf.")] = None,
    json: flags.Json = False,
    encoding: flags.Encoding = "utf-8",
) -> None:
    """Find the units of an LSTM that count subwords, on text that it was not trained on."""
    if plot:
        check_apart(plot, [source, target, model])
    pairs = itertools.islice(read_parallel([source, target], encoding), limit)

    from unabridged.audit import lstm_probe
    from unabridged.model.folder import load_model
    from unabridged.report.plots import save_figure
    from unabridged.report.probe import counter_plot

    found = lstm_probe.probe(load_model(model), pairs, units)
    encoder, decoder = found.encoder, found.decoder
    if plot:
        fits = {
            "Encoder: read so far": encoder.r_squared,
            "Decoder: left to write": decoder.r_squared,
        }
        save_figure(counter_plot(encoder.units[0], found.traces, fits), plot)
    if json:
        print(as_json({"encoder": asdict(encoder), "decoder": asdict(decoder)}))
        return
    rows = zip(encoder.units, encoder.r_squared, decoder.units, decoder.r_squared, strict=True)
    print_table(
        ["Encoder unit", "R² so far", "Decoder unit", "R² so far"],
        [[str(one), f"{fit:.3f}", str(other), f"{rest:.3f}"] for one, fit, other, rest in rows],
    )
