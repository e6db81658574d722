"""The options of `serve`."""

from pathlib import Path

from pydantic import ConfigDict, Field

from unabridged.options import Options


class ServeOptions(Options):
    model_config = ConfigDict(title="Server")

    host: str = Field("127.0.0.1", min_length=1, description="The address to listen on.")
    port: int = Field(5000, ge=0, le=65535, description="0 takes any free port.")
    store: Path | None = Field(
        None,
        description="The SQLite file that keeps documents and corrections. "
        "Default: unabridged.sqlite in the current folder.",
    )
