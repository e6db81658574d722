"""`unabridged export`: write a model for `transformers` or CTranslate2."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from unabridged.cli import flags
from unabridged.cli.console import note
from unabridged.errors import ConfigError

Format = Annotated[
    Literal["transformers", "ctranslate2", "arpa"],
    typer.Option(
        "--format",
        case_sensitive=False,
        help="The library that will load it; or arpa, for a phrase-based model's language model.",
    ),
]
Quantization = Annotated[
    Literal["float32", "float16", "bfloat16", "int8"],
    typer.Option("--quantization", help="How CTranslate2 stores the weights."),
]


def export(
    *,
    model: flags.Model = None,
    format_: Format,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder to write; for arpa, a file.")
    ],
    from_: flags.From = None,
    to: flags.To = None,
    quantization: Quantization = "float32",
) -> None:
    """Write a model as a folder that transformers or CTranslate2 loads."""
    if quantization != "float32" and format_ != "ctranslate2":
        raise ConfigError("--quantization is for --format ctranslate2; remove it")
    if format_ == "arpa":
        _export_arpa(model, from_, to, output)
        return

    from unabridged.model.export.common import EXPORT_FOLDER, Export
    from unabridged.model.export.ctranslate2 import export_ctranslate2
    from unabridged.model.export.transformers import export_transformers
    from unabridged.model.folder import load_model

    EXPORT_FOLDER.check(output, [model])
    loaded = Export.of(load_model(model, from_, to, any_pair=True))
    if format_ == "ctranslate2":
        export_ctranslate2(loaded, output, quantization)
    else:
        export_transformers(loaded, output)
    note(f"wrote {output}")
    if loaded.prefix:
        note(f"put {loaded.prefix!r} before each source text")
    if loaded.network.config.ending.kind != "single":
        note("its ending is code in that folder, so load it with trust_remote_code=True")


def _export_arpa(model: str | None, source: str | None, target: str | None, output: Path) -> None:
    from unabridged.phrase.folder import load_phrase_model
    from unabridged.phrase.lm.arpa import write_arpa

    if model is None:
        raise ConfigError("--format arpa needs --model, with a phrase-based model's folder")
    write_arpa(load_phrase_model(model, source, target).language_model, output)
    note(f"wrote {output}")
