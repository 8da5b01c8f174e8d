"""Validated, frozen settings. Each is declared once, with its unit, range and description.

    class Navigator(Settings):
        look_ahead_m: float = knob(6.0, "m", "How far ahead the carrot lies.", gt=0, le=100)

Nesting gives every knob a dotted key, such as `navigator.look_ahead_m`.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from navcore.errors import InputError, newer_format, suggest

Keys = Sequence[str | int]

_PERCENTAGE = re.compile(r"-?[0-9]{1,6}(\.[0-9]{1,17})? ?%")
_LARGEST_SHARE = 2


def knob(default: Any, unit: str, description: str, **bounds: float) -> Any:
    """Declare a setting; `...` makes it required. Bounds are `gt`, `ge`, `lt` and `le`."""
    details: dict[str, Any] = {"json_schema_extra": {"unit": unit}, **bounds}
    return Field(default, description=description, **details)


@dataclass(frozen=True)
class Knob:
    """One row of a reference page."""

    key: str
    description: str
    unit: str
    range: str
    default: object


class Settings(BaseModel):
    """A frozen model that refuses unknown keys and non-finite numbers with an `InputError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise _explain(type(self), error, lambda keys: type(self).__name__) from None

    # Tells pydantic to validate nested models itself, which keeps the path to a bad value.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @model_validator(mode="before")
    @classmethod
    def _as_people_write(cls, data: Any) -> Any:
        """Keys in any letter case, and shares as percentages."""
        if not isinstance(data, dict):
            return data
        known = _fields(cls)
        renamed = {
            str(key).lower() if key not in known and str(key).lower() in known else key: value
            for key, value in data.items()
        }
        if len(renamed) < len(data):
            raise ValueError("a key is given twice, in different letter case")
        for key, value in renamed.items():
            if (
                isinstance(value, str)
                and _PERCENTAGE.fullmatch(value)
                and _is_share(known.get(key))
            ):
                # By the exponent, so that "7.3%" is the very number that 0.073 is.
                renamed[key] = float(value.rstrip("% ") + "e-2")
        return renamed

    @classmethod
    def checked(cls, data: Mapping[str, Any], where: str | Callable[[Keys], str]) -> Self:
        """Validate plain data. `where` names its origin, or finds it from the path of keys."""
        try:
            return cls.model_validate(dict(data))
        except ValidationError as error:
            raise _explain(cls, error, where if callable(where) else lambda keys: where) from None

    def with_values(self, values: Mapping[str, Any], where: str = "setting") -> Self:
        """A validated copy with these dotted keys changed; a number in a key indexes a list."""
        data = self.model_dump(exclude_unset=True, by_alias=True)
        for key, value in values.items():
            data = _replaced(data, self, key.split("."), value, f"{where}: {key}")
        return self.checked(data, where)

    @classmethod
    def knobs(cls, prefix: str = "") -> Iterator[Knob]:
        """Every setting at or below this one, by dotted key."""
        for name, field in _fields(cls).items():
            if nested := _nested_model(field.annotation):
                yield from nested.knobs(f"{prefix}{name}.")
                continue
            extra = field.json_schema_extra
            unit = str(extra.get("unit", "")) if isinstance(extra, dict) else ""
            default = "required" if field.is_required() else field.default
            yield Knob(prefix + name, field.description or "", unit, _range(field), default)


def _fields(model: type[Settings]) -> dict[str, Any]:
    return {field.alias or name: field for name, field in model.model_fields.items()}


def _is_share(field: Any) -> bool:
    """A number without a unit that stays near 1, such as a charge or a grade."""
    if field is None or field.json_schema_extra != {"unit": ""}:
        return False
    is_number = float in (field.annotation, *get_args(field.annotation))
    bounds = (getattr(rule, name, None) for rule in field.metadata for name in ("le", "lt"))
    return is_number and any(bound is not None and bound <= _LARGEST_SHARE for bound in bounds)


def _nested_model(annotation: Any) -> type[Settings] | None:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        return annotation
    return next(filter(None, map(_nested_model, get_args(annotation))), None)


def _range(field: Any) -> str:
    signs = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
    bounds = [
        f"{sign} {getattr(rule, name):g}"
        for name, sign in signs.items()
        for rule in field.metadata
        if hasattr(rule, name)
    ]
    return ", ".join(bounds or _choices(field.annotation))


def _choices(annotation: Any) -> list[str]:
    if isinstance(annotation, str):
        return [annotation]
    return [choice for argument in get_args(annotation) for choice in _choices(argument)]


def _replaced(data: Any, current: Any, keys: list[str], value: Any, where: str) -> Any:
    """`data` with the value at `keys` replaced. `current` supplies sections left at default."""
    if not keys:
        return value
    key, rest = keys[0], keys[1:]
    if data is None:
        is_model = isinstance(current, BaseModel)
        data = current.model_dump(exclude_unset=True, by_alias=True) if is_model else current or {}
    if isinstance(data, list | tuple) and key.isdecimal() and int(key) < len(data):
        items = list(data)
        items[int(key)] = _replaced(items[int(key)], None, rest, value, where)
        return items
    if not isinstance(data, dict):
        raise InputError(f"{where}: there is no part named '{key}'; check the key")
    return {**data, key: _replaced(data.get(key), getattr(current, key, None), rest, value, where)}


def _explain(
    model: type[Settings], error: ValidationError, where: Callable[[Keys], str]
) -> InputError:
    # A newer format explains all other problems, and a misspelt key also shows up as a missing one.
    problem = min(
        error.errors(),
        key=lambda p: (not _is_newer_format(p), p["type"] != "extra_forbidden", -len(p["loc"])),
    )
    unknown = problem["type"] == "extra_forbidden"
    keys, section = _known_path(model, problem["loc"][:-1] if unknown else problem["loc"])
    if unknown:
        keys.append(problem["loc"][-1])
        cause = f"unknown key; {suggest(str(keys[-1]), _fields(section))}"
    elif _is_newer_format(problem):
        cause = newer_format(problem["input"], problem["ctx"]["expected"])
    elif problem["type"] == "missing":
        cause = "is missing; add it"
    elif problem["type"] == "value_error":
        cause = problem["msg"].removeprefix("Value error, ")
    else:
        cause = f"{problem['msg'].removeprefix('Input ')}, not {repr(problem['input'])[:60]}"
        if problem["type"] == "float_parsing" and "," in str(problem["input"]):
            cause += "; write a decimal point and no commas"
    dotted = ".".join(map(str, keys))
    return InputError(": ".join(filter(None, [where(keys), dotted, cause])))


def _is_newer_format(problem: Any) -> bool:
    is_version = problem["type"] == "literal_error" and problem["loc"][-1] == "version"
    return is_version and re.fullmatch(r"[2-9]|[1-9][0-9]{1,5}", str(problem["input"])) is not None


def _known_path(model: type[Settings], location: Keys) -> tuple[list[str | int], type[Settings]]:
    """The location without pydantic's labels for union members, and the section it ends in."""
    keys: list[str | int] = []
    for key in location:
        field = _fields(model).get(str(key))
        if field:
            model = _nested_model(field.annotation) or model
        is_label = isinstance(key, str) and ("[" in key or key in ("str", "int", "float", "bool"))
        if field or not (is_label or key == model.__name__):
            keys.append(key)
    return keys, model
