"""The Typer application and its entry point. Command modules are imported lazily."""

import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from carassist.cli.options import add_settings_options, normalize_boolean_flags
from carassist.cli.output import print_line, print_warning
from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.core.threads import get_running_inference_threads

# Command name -> "module:function" in carassist.cli.commands, in the order of --help.
COMMANDS = {
    "listen": "listen:run_listen",
    "chat": "chat:run_chat",
    "replay": "replay:run_replay",
    "setup": "setup:run_setup",
    "import": "import_:run_import",
    "sync": "sync:run_sync",
    "agenda": "agenda:run_agenda",
    "export": "export:run_export",
    "restore": "restore:run_restore",
    "doctor": "doctor:run_doctor",
    "track": "track:run_track",
    "train": "train:run_train",
    "evaluate": "evaluate:run_evaluate",
}
_CONTEXT_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 120}
_EPILOG = """\b
Try it:         carassist --demo
Use your data:  carassist setup
In trouble:     carassist doctor"""


class _LazyCommandGroup(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = dict.fromkeys(COMMANDS, self)  # only the keys are used, for listing and suggestions

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        module_name, function_name = COMMANDS[cmd_name].split(":")
        function = getattr(import_module(f"carassist.cli.commands.{module_name}"), function_name)
        command_app = typer.Typer(add_completion=False, rich_markup_mode=None)
        epilog = "It also takes every setting that `carassist --help` lists."
        command_app.command(cmd_name, epilog=epilog)(add_settings_options(function, show_in_help=ctx.resilient_parsing))
        return typer.main.get_command(command_app)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print_line(f"carassist {version('carassist')}")
        raise typer.Exit


def _run_default_command(
    settings: Settings,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """An offline voice assistant for drivers. With no command, it opens the dashboard.

    A setting is a flag (before or after a command), a variable such as CARASSIST_UNITS, or a line in config.toml
    in the home directory.
    """
    from carassist.cli.commands.dashboard import run_dashboard

    run_dashboard(settings)


app = typer.Typer(
    cls=_LazyCommandGroup, rich_markup_mode=None, pretty_exceptions_enable=False, context_settings=_CONTEXT_SETTINGS
)
app.callback(invoke_without_command=True, subcommand_metavar="[COMMAND]", epilog=_EPILOG)(
    add_settings_options(_run_default_command, show_in_help=True)
)

# The imported libraries live until exit. Excluding them from garbage collection saves about 15% of a short command.
gc.freeze()


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind, so that a temporary store is deleted
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # raise BrokenPipeError inside Typer, which suppresses it
    preexisting_threads = get_running_inference_threads()
    exit_code = _run_app(sys.argv[1:])
    if get_running_inference_threads() - preexisting_threads:
        os._exit(exit_code)  # all data is saved; interpreter finalization would crash a thread inside onnxruntime
    sys.exit(exit_code)


def _run_app(arguments: list[str]) -> int:
    try:
        return app(list(normalize_boolean_flags(arguments)), prog_name="carassist", standalone_mode=False) or 0
    except typer.TyperException as error:
        print_warning(f"carassist: {error.format_message()}")
        return error.exit_code
    except CarAssistError as error:
        print_warning(f"carassist: {error}")
    except OSError as error:
        print_warning(f"carassist: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""))
    except typer.Abort, KeyboardInterrupt:
        return 130
    return 1
