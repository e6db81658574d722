"""`unabridged export`: write a model for `transformers` or CTranslate2."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from unabridged.api import export_model
from unabridged.cli import flags
from unabridged.cli.console import as_json, note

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
    json: flags.Json = False,
) -> None:
    """Write a model as a folder that transformers or CTranslate2 loads."""
    result = export_model(
        model, output, format=format_, source=from_, target=to, quantization=quantization
    )
    if json:
        print(as_json(result))
    note(f"wrote {output}")
    if result.source_prefix:
        note(f"put {result.source_prefix!r} before each source text")
    if result.trust_remote_code:
        note("its ending is code in that folder, so load it with trust_remote_code=True")
