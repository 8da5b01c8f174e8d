"""Groups of flags, declared once and shared among commands."""

import dataclasses
import inspect
from collections.abc import Callable
from inspect import Parameter
from typing import Annotated, Any, get_args, get_origin

import typer

from navcore.errors import InputError
from navcore.knobs import Knob, Settings
from service.names import short_name

Gather = Callable[[dict[str, Any]], Any]


def keyword(name: str, annotation: Any, default: Any) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def expand(function: Callable[..., Any]) -> tuple[list[Parameter], Gather]:
    """Flat parameters for `function`, and what makes its arguments from their values.

    An argument that is a dataclass gives the flags of its fields, and one that is a `Settings`
    model a flag for each knob.
    """
    parameters: list[Parameter] = []
    gathers: dict[str, Gather] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        flat, gathers[name] = _expand_one(parameter)
        parameters += flat
    return parameters, lambda flags: {name: gather(flags) for name, gather in gathers.items()}


def _expand_one(parameter: Parameter) -> tuple[list[Parameter], Gather]:
    kind = parameter.annotation
    if isinstance(kind, type) and issubclass(kind, Settings):
        return _expand_settings(kind)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        parameters, gather = expand(kind)
        return parameters, lambda flags: kind(**gather(flags))
    return [parameter.replace(kind=Parameter.KEYWORD_ONLY)], lambda flags: flags[parameter.name]


def _expand_settings(model: type[Settings]) -> tuple[list[Parameter], Gather]:
    knobs = list(model.knobs())

    def gather(flags: dict[str, Any]) -> Settings:
        given = {k.key: flags[k.key] for k in knobs if flags[k.key] not in (None, False)}
        for key, value in given.items():
            kinds = get_args(model.model_fields[key].annotation)
            if any(get_origin(kind) is tuple for kind in kinds):
                given[key] = value.split(",")
        return _checked(model, given)

    return [_flag(knob) for knob in knobs], gather


def _checked(model: type[Settings], given: dict[str, Any]) -> Settings:
    """A bad value is named by its flag, in place of the key that files have for it."""
    try:
        return model.checked(given, "")
    except InputError as error:
        keys, _, cause = str(error).partition(": ")
        if (key := keys.split(".")[0]) in model.model_fields:
            raise InputError(f"{_flag_name(key)}: {cause}") from None
        raise InputError(f"options: {error}") from None


def _flag(knob: Knob) -> Parameter:
    """Values stay text here, so that the model gives the one message for a bad one."""
    name = _flag_name(knob.key)
    if knob.default is False:
        return keyword(knob.key, Annotated[bool, typer.Option(name, help=knob.description)], False)
    if knob.default == ():
        many = typer.Option(name, metavar="NAME", help=f"{knob.description} Repeat it for more.")
        return keyword(knob.key, Annotated[list[str] | None, many], None)
    metavar = knob.unit if knob.unit and " " not in knob.unit else "VALUE"
    if knob.range[:1].isalpha():
        metavar = knob.range.replace(", ", "|")
    default = "" if knob.default is None else f" [default: {knob.default}]"
    option = typer.Option(name, metavar=metavar, help=knob.description + default)
    return keyword(knob.key, Annotated[str | None, option], None)


def _flag_name(key: str) -> str:
    return "--" + short_name(key).replace("_", "-")
