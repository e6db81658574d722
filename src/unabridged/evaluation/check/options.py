"""The options of `check`."""

from pathlib import Path

from pydantic import Field

from unabridged.options import Options


class CheckOptions(Options):
    sentences: bool = Field(
        False, description="Each line is one sentence, to be neither split nor joined."
    )
    glossary: Path | None = Field(None, description="CSV or TSV of terms that must be used.")
    html: Path | None = Field(None, description="Write a page with the two side by side.")
    sarif: Path | None = Field(None, description="Write the findings as SARIF, for CI.")
    tmx: Path | None = Field(None, description="Write the pairs that have no finding as TMX.")
    format: str | None = Field(None, description="Read both as this format. Default: by suffix.")
    columns: tuple[str, ...] = Field(
        (), description="Of a table. Default: all. English:German names a bilingual table's two."
    )
    exclude: tuple[str, ...] = Field(
        (), description="In folders, pass over what matches this glob."
    )
    encoding: str | None = Field(None, description="Default: as a file declares, or else UTF-8.")
    encoder: str | None = Field(None, description="labse (the default), or small (faster).")

    @property
    def outputs(self) -> list[Path]:
        return [path for path in (self.html, self.sarif, self.tmx) if path]
