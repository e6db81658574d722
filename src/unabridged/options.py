"""The base of every group of options. Flags, TOML and Python all fill the same object."""

from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from unabridged.errors import ConfigError

Group = TypeVar("Group", bound="Options")


class Options(BaseModel):
    """Frozen, checked when made, and strict about unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise ConfigError(_explain(error)) from None

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some values changed. Options never set stay unset."""
        return type(self)(**(self.given() | changes))

    def refuse_ignored(self) -> None:
        """For options that a person typed: refuse one that the others leave without effect."""

    def given(self) -> dict[str, Any]:
        """The options that were set, and not left to their defaults."""
        return {name: value for name, value in self if name in self.model_fields_set}

    def part(self, group: type[Group]) -> Group:
        """Those of these options that belong to a smaller group."""
        return group(**{k: v for k, v in self.given().items() if k in group.model_fields})


def _explain(error: ValidationError) -> str:
    problem = error.errors()[0]
    name = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        return f"{name} is not an option; remove it or check its spelling"
    if problem["type"] == "missing":
        return f"{name} is missing"
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"{name} is {problem['input']!r}; {reason}" if name else reason
