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
        "Default: one in your user's settings folder.",
    )
    api_keys: Path | None = Field(
        None, description="A file of keys, one a line. Translating and storing then need one."
    )
    allow_host: tuple[str, ...] = Field(
        (), description="Host names, besides localhost, under which stored work may be reached."
    )
    loaded: int = Field(4, ge=1, description="How many language pairs stay in memory at once.")
    adapt: bool = Field(
        True, description="Adapt the model to corrections. Without it they feed only the memory."
    )
    estimate: bool = Field(
        True, description="Estimate quality, to rank segments and mark words for review."
    )


class Limits(Options):
    model_config = ConfigDict(title="Limits")

    char_limit: int = Field(100_000, ge=1, description="Characters in one request; 413 beyond.")
    batch_limit: int = Field(2000, ge=1, description="Texts in one request; 413 beyond.")
    file_limit: float = Field(20, gt=0, description="Megabytes in one file; 413 beyond.")
    queue: int = Field(64, ge=1, le=1024, description="Requests in progress at once; 429 beyond.")

    @property
    def file_bytes(self) -> int:
        return int(self.file_limit * 1e6)

    @property
    def body_bytes(self) -> int:
        """Enough for `char_limit` characters that JSON or a form spells with 12 bytes each."""
        return 12 * self.char_limit + 8 * self.batch_limit + 10_000

    @property
    def file_characters(self) -> int:
        """For a file whose sender waits for the translation."""
        return 10 * self.char_limit

    @property
    def queued_characters(self) -> int:
        return 2 * self.char_limit
