"""`carassist setup`: configure saved places, units and calendars."""

import sys
from typing import Annotated

import typer

from carassist.cli.jobs import reject_demo_mode
from carassist.config.settings import Settings

_PLACE_HELP = "An address on your map, a town, or LAT,LON."
_CALENDAR_HELP = "An .ics file, a subscription address, or a CalDAV address (with --caldav-user)."


def run_setup(
    settings: Settings,
    home_address: Annotated[
        str | None, typer.Option("--home-address", metavar="PLACE", help=f"Where you live. {_PLACE_HELP}")
    ] = None,
    work_address: Annotated[str | None, typer.Option("--work-address", metavar="PLACE", help="Where you work.")] = None,
    calendar: Annotated[str | None, typer.Option("--calendar", metavar="FILE|ADDRESS", help=_CALENDAR_HELP)] = None,
    password_stdin: Annotated[
        bool, typer.Option("--password-stdin", help="Read the CalDAV password from standard input.")
    ] = False,
) -> None:
    """Tell it your home, units and calendar.

    It asks, unless an answer is given as a flag. The flags also include --units, --online, --timezone, --position,
    --email, --caldav-user and --caldav-calendar, which it saves. Run it again to change an answer.
    """
    from carassist.cli.setup_wizard import SetupWizard
    from carassist.storage.factory import open_store

    reject_demo_mode(settings)
    with open_store(settings) as store:
        wizard = SetupWizard(settings, store, sys.stdin.readline().rstrip("\r\n") if password_stdin else None)
        if home_address or work_address or calendar or password_stdin or wizard.has_new_answers:
            wizard.apply_answers(home_address, work_address, calendar)
        else:
            wizard.prompt_for_answers()
        wizard.finish()
