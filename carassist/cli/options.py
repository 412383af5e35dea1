"""Options shared by the commands, including one flag per setting."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import SecretStr

from carassist.config.settings import Settings, format_flag, get_field_choices, has_field_type, load_settings

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]

_METAVARS = {"now": "TIME", "timezone": "ZONE", "position": "LAT,LON", "gpsd": "HOST"}
_BOOLEAN_VALUES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def add_settings_options(command: Callable[..., Any], *, show_in_help: bool = False) -> Callable[..., Any]:
    """Replace the first parameter of `command`, `settings`, with one flag per setting, hidden unless `show_in_help`."""

    def run_command(context: typer.Context, **arguments: Any) -> Any:
        flags = {name: value for name in Settings.model_fields if (value := arguments.pop(name)) is not None}
        context.obj = (context.obj or {}) | flags  # a command inherits the flags given before its name
        if context.invoked_subcommand is None:
            return command(load_settings(**context.obj), **arguments)
        return None

    command_parameters = list(inspect.signature(command, eval_str=True).parameters.values())[1:]
    parameters = [
        inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context),
        *(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in command_parameters),
        *(_create_flag_parameter(name, show_in_help) for name in Settings.model_fields),
    ]
    vars(run_command)["__signature__"] = inspect.Signature(parameters)
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run_command.__doc__ = command.__doc__
    return run_command


def normalize_boolean_flags(arguments: Sequence[str]) -> Iterator[str]:
    """Rewrite `--online false` and `--online=false` (the environment and config file style) as `--no-online`."""
    boolean_flags = {format_flag(name) for name in Settings.model_fields if has_field_type(name, bool)}
    remaining = list(arguments)
    while remaining:
        argument = remaining.pop(0)
        flag, _, value = argument.partition("=")
        if argument in boolean_flags and remaining and remaining[0].lower() in _BOOLEAN_VALUES:
            value = remaining.pop(0)
        if flag in boolean_flags and value.lower() in _BOOLEAN_VALUES:
            argument = flag if _BOOLEAN_VALUES[value.lower()] else f"--no-{flag[2:]}"
        yield argument


def format_default(name: str) -> str:
    """Return the default of setting `name` as help text, or an empty string if it has none."""
    field = Settings.model_fields[name]
    if field.default_factory:
        return "from the system" if name in ("timezone", "units") else ""
    if field.default in (None, "", ()) or has_field_type(name, SecretStr):
        return ""
    return str(field.default).lower() if has_field_type(name, bool) else str(field.default)


def _create_flag_parameter(name: str, show_in_help: bool) -> inspect.Parameter:
    """Create the Typer parameter for setting `name`. Values remain strings, so Settings validates all sources."""
    choices = get_field_choices(name)
    is_boolean, default = has_field_type(name, bool), format_default(name)
    option = typer.Option(
        f"{format_flag(name)}/--no-{format_flag(name)[2:]}" if is_boolean else format_flag(name),
        help=f"{Settings.model_fields[name].description}{f' Default: {default}' if default else ''}",
        metavar=None if is_boolean else _METAVARS.get(name) or "|".join(choices) or _get_type_metavar(name),
        show_default=False,
        autocompletion=(lambda incomplete: [choice for choice in choices if choice.startswith(incomplete)])
        if choices
        else None,
        hidden=not show_in_help,
    )
    annotation = Annotated[bool | None, option] if is_boolean else Annotated[str | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _get_type_metavar(name: str) -> str:
    if has_field_type(name, Path):
        return "PATH"
    return "NUMBER" if has_field_type(name, float) or has_field_type(name, int) else "TEXT"
