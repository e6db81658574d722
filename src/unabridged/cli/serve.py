"""`unabridged serve`"""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from unabridged.cli import flags
from unabridged.cli.console import note
from unabridged.engine.options import EngineOptions
from unabridged.errors import ConfigError, require
from unabridged.quality.options import EncoderOptions
from unabridged.serve.options import Limits, ServeOptions
from unabridged.translate.options import (
    AidOptions,
    HybridOptions,
    LanguageModelOptions,
    TranslateOptions,
)

if TYPE_CHECKING:
    from unabridged.quality.estimator import Estimator
    from unabridged.serve.pairs import PairModel
    from unabridged.translate.translator import Translator

_NEEDED = ("fastapi", "fastapi_offline", "prometheus_client", "python_multipart", "uvicorn")
_PAIRS_NAMED = 8


@flags.with_options
def serve(
    *,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            "-m",
            help="A hub name or a folder; repeat it for more. Default: by the pair.",
        ),
    ] = None,
    sources: Annotated[
        str, typer.Option("--from", help="Offer only these source languages, such as en,de.")
    ] = "",
    targets: Annotated[str, typer.Option("--to", help="Offer only these target languages.")] = "",
    options: ServeOptions,
    limits: Limits,
    aids: AidOptions,
    hybrid: HybridOptions,
    language_model: LanguageModelOptions,
    encoder: EncoderOptions,
    search: TranslateOptions,
    engine: EngineOptions,
) -> None:
    """Serve the LibreTranslate API, and a page for reviewing translations."""
    if search.nbest > 1:
        raise ConfigError("serve takes no --nbest; a request asks for its own alternatives")
    for module in _NEEDED:
        require(module, "serve")

    from unabridged.serve.app import create_app
    from unabridged.serve.http import listening
    from unabridged.serve.http.access import Access, host_names, read_keys
    from unabridged.serve.pairs import find_pairs
    from unabridged.serve.service import Service
    from unabridged.serve.store.database import Database

    def load(model: "PairModel", aids: AidOptions) -> "Translator":
        from unabridged.translate.translator import Translator

        given = aids.given() | hybrid.given() | encoder.given() | engine.given()
        return Translator.load(
            model.model, str(model.source), str(model.target), **given, **language_model.given()
        )

    def load_estimator() -> "Estimator":
        from unabridged.quality.estimator import Estimator

        return Estimator.load(**encoder.model_dump(), **engine.model_dump())

    keys = read_keys(options.api_keys) if options.api_keys else ()
    access = Access(keys, host_names((options.host, *options.allow_host)))
    with listening.bind(options.host, options.port) as bound:
        from_any, to_any = (side.replace(",", " ").split() for side in (sources, targets))
        served = find_pairs(models or [], from_any, to_any, bool(language_model.endpoint))
        with closing(Database(options.store or _usual_store())) as database:
            service = Service(
                served, load, load_estimator, database, access, options, limits, search, aids
            )
            service.models.warm_up(search)
            pairs = ["-".join(pair) for pair in served.by_pair]
            named = ", ".join(pairs) if len(pairs) <= _PAIRS_NAMED else f"{len(pairs):,} pairs"
            if not keys and not listening.is_loopback(bound):
                note("warning: whoever reaches this port can read stored work; set --api-keys")
            bound.listen()
            note(f"Serving {named} at {listening.address_of(bound)}")
            note(f"Work is kept in {database.path}. Ctrl+C stops the server.")
            listening.server_of(create_app(service)).run([bound])


def _usual_store() -> Path:
    folder = Path(typer.get_app_dir("unabridged"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder / "store.sqlite"
