"""`carassist restore`: bring back events that an import or a sync removed."""

from typing import Annotated

import typer

from carassist.cli.jobs import reject_demo_mode
from carassist.cli.output import print_line
from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError


def run_restore(
    settings: Settings,
    numbers: Annotated[list[int] | None, typer.Argument(metavar="[NUMBER]...", help="Numbers from the list.")] = None,
    restore_all: Annotated[bool, typer.Option("--all", help="Restore every removed event.")] = False,
) -> None:
    """List or restore the events that an import or a sync removed."""
    from carassist.ical.merge import format_title_and_date
    from carassist.storage.factory import open_store

    reject_demo_mode(settings)
    with open_store(settings) as store:
        events = {event.id: event for event in store.removals.list_all()}
        if unknown := [number for number in numbers or () if number not in events]:
            raise CarAssistError(f"No removed event has the number {unknown[0]}. `carassist restore` lists them.")
        if not events:
            print_line("No event has been removed by an import or a sync.")
        elif selected := [events[number] for number in (events if restore_all else numbers or ())]:
            store.removals.restore(*(event.uid for event in selected))
            for event in selected:
                print_line(f"Restored {format_title_and_date(event.ics)}")
        else:
            for number, event in events.items():
                print_line(f"{number:>5}  {format_title_and_date(event.ics)}")
            print_line("To bring events back: carassist restore NUMBER..., or carassist restore --all")
