"""The options of translating files."""

from typing import Literal

from pydantic import ConfigDict, Field

from unabridged.options import Options


class FileOptions(Options):
    model_config = ConfigDict(title="Files")

    format: str | None = Field(
        default=None,
        description="Read the input as this format, such as po, html or text. Default: by suffix.",
    )
    columns: tuple[str, ...] = Field(
        default=(),
        description="The columns of a table, by heading, letter or number. English:German fills "
        "the empty cells of one column from another, and * is all.",
    )
    exclude: tuple[str, ...] = Field(
        default=(),
        description="Leave alone the files of a folder, and the keys of a catalogue, that match "
        "this pattern, such as 'drafts/' or 'legal.*'.",
    )
    redo: Literal["unreviewed", "all"] | None = Field(
        default=None, description="Translate these again, although they have a translation."
    )
    accept: bool = Field(
        default=False,
        description="Count as reviewed the corrections that are marked for review, as they stand.",
    )
