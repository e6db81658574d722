"""Flags that commands share, and the expansion of an Options class into flags."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from unabridged.options import Options

Model = Annotated[
    str | None,
    typer.Option(
        "--model", "-m", help="A hub name or a folder. Default: as `models` shows for the pair."
    ),
]
From = Annotated[str | None, typer.Option("--from", help="Source language, such as en.")]
To = Annotated[str | None, typer.Option("--to", help="Target language, such as de.")]
Source = Annotated[Path, typer.Option("--source", help="Source text, one segment a line.")]
Target = Annotated[Path, typer.Option("--target", help="Its translation, line for line.")]
Docids = Annotated[
    Path | None, typer.Option("--docids", help="Each line's document. It is the line's context.")
]
CorpusColumns = Annotated[
    str | None,
    typer.Option(
        "--columns",
        metavar="SRC,TGT",
        help="In a corpus of one file, the two headings, keys or column numbers. "
        "Default: those that name the languages.",
    ),
]
Encoding = Annotated[str, typer.Option("--encoding", help="Encoding of the input files.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Html = Annotated[Path | None, typer.Option("--html", help="Write a self-contained report here.")]


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each parameter that is an `Options` class into one flag for each of its fields.

    The command receives the filled object. Only flags that the user gave count as set in it.
    Where two parameters would make the same flag, the first has it.
    """
    parameters: list[inspect.Parameter] = []
    groups: dict[str, tuple[type[Options], list[str]]] = {}
    for parameter in inspect.signature(command).parameters.values():
        kind = parameter.annotation
        if inspect.isclass(kind) and issubclass(kind, Options):
            taken = {earlier.name for earlier in parameters}
            names = [name for name in kind.model_fields if name not in taken]
            groups[parameter.name] = kind, names
            parameters += [_flag(kind, name) for name in names]
        else:
            parameters.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name, (kind, names) in groups.items():
            given = {
                key: _items(value, field.annotation) if _is_list(field) and value else value
                for key, field in kind.model_fields.items()
                if key in names
                for value in [values.pop(key)]
            }
            values[name] = kind(**{key: value for key, value in given.items() if value is not None})
            values[name].refuse_ignored()
        command(**values)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _flag(group: type[Options], name: str) -> inspect.Parameter:
    field = group.model_fields[name]
    owner = next(kind for kind in reversed(group.__mro__) if name in inspect.get_annotations(kind))
    assert issubclass(owner, Options)
    flag = name.replace("_", "-")
    listed = _is_list(field)
    default = ",".join(map(str, field.default)) if listed else field.default
    quiet = default in (None, "") or isinstance(default, bool)
    option = typer.Option(
        f"--{flag}/--no-{flag}" if field.default is True else f"--{flag}",
        help=f"{field.description or ''}{'' if quiet else f' Default: {default}.'}",
        metavar="<a,b,...>" if listed else None,
        show_default=False,
        rich_help_panel=owner.model_config.get("title"),
    )
    kind: Any = str if str in get_args(field.annotation) else field.annotation
    kind = list[str] if listed else kind
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )


def _is_list(field: FieldInfo) -> bool:
    return get_origin(field.annotation) is tuple


def _items(given: list[str], kind: Any) -> list[str]:
    """A list's flag may be repeated. Commas part its items; so do spaces, if they are numbers."""
    joined = ",".join(given)
    items = joined.split(",") if get_args(kind)[0] is str else joined.replace(",", " ").split()
    return [item.strip() for item in items if item.strip()]
