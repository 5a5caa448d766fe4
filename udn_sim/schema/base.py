"""What every part of the scenario schema is built from."""

import functools
import operator
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Discriminator, Field, Tag, model_validator
from pydantic_core import PydanticCustomError

from udn_sim import plugins
from udn_sim.errors import did_you_mean
from udn_sim.schema.units import IN_MILLISECONDS, hint_for_key


def _is_not_in_seconds(value_ms: float) -> float:
    if 0 < value_ms < 1:
        raise ValueError(f"must be 0 or at least 1, not {value_ms:g}; {IN_MILLISECONDS}")
    return value_ms


Point = Annotated[list[Annotated[float, Field(ge=-1e8, le=1e8)]], Field(min_length=2, max_length=2)]
Bounds = Annotated[list[float], Field(min_length=4, max_length=4)]
Share = Annotated[float, Field(ge=0, le=1)]
Milliseconds = Annotated[float, Field(ge=0, le=3_600_000), AfterValidator(_is_not_in_seconds)]
AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Seed = Annotated[int, Field(ge=0, lt=2**63)]


def fault(key: str, cause: str) -> PydanticCustomError:
    """An error about `key`, a dotted path below the section that raises it."""
    return PydanticCustomError("fault", "{cause}", {"key": key, "cause": cause})


class Section(BaseModel):
    """A table of a scenario file. Descriptions of its fields become the scenario reference."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, validate_default=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        if isinstance(table, dict) and cls.model_config["extra"] == "forbid":
            for key in table:
                if key not in cls.model_fields:
                    hint = hint_for_key(str(key), cls.model_fields) or did_you_mean(str(key), cls.model_fields)
                    raise fault(str(key), f"unknown key; {hint}")
        return table


class Plugin(Section):
    """Your own model: `file.py`, `file.py:name` or `module:name`. Further keys reach it as options."""

    model_config = ConfigDict(extra="allow")
    kind: str = Field(description="Where the code is.")

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


def kinds_of(section: type[Section]) -> tuple[str, ...]:
    return getattr(section.model_fields["kind"].annotation, "__args__", ())


def one_of(*sections: type[Section], number_is: str | None = None) -> Any:
    """The type of a part with alternatives: a name, or a table with `kind`. The first is the default kind.

    With `number_is`, a bare number stands for that key of the first alternative.
    """
    by_kind = {kind: section for section in sections for kind in kinds_of(section)}

    def as_table(value: Any) -> Any:
        if isinstance(value, Section):
            return value
        if isinstance(value, str):
            value = {"kind": value}
        elif number_is and isinstance(value, int | float):
            value = {number_is: value}
        if not isinstance(value, dict):
            raise fault("", f"expected a name or a table with `kind`, not {value!r}")
        kind = value.get("kind", next(iter(by_kind)))
        if isinstance(kind, str) and Plugin in sections and plugins.is_reference(kind):
            return value
        if str(kind).lower() not in by_kind:
            raise fault("", f"unknown kind {kind!r}; {did_you_mean(str(kind), by_kind)}")
        return {**value, "kind": kind.lower()}

    def tag(value: Any) -> str:
        kind = value["kind"] if isinstance(value, dict) else value.kind
        return f"<{by_kind.get(kind, Plugin).__name__}>"

    tagged: list[Any] = [Annotated[section, Tag(f"<{section.__name__}>")] for section in sections]
    return Annotated[functools.reduce(operator.or_, tagged), Discriminator(tag), BeforeValidator(as_table)]
