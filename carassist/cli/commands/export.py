"""`carassist export`: write the calendar to an iCalendar file."""

from pathlib import Path
from typing import Annotated

import typer

from carassist.cli.output import print_line
from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError


def run_export(
    settings: Settings,
    file: Annotated[Path, typer.Argument(metavar="FILE.ics")],
    force: Annotated[bool, typer.Option("--force", help="Replace the file, whatever it holds.")] = False,
) -> None:
    """Save the whole calendar as an iCalendar file."""
    from carassist.ical.writer import write_calendar
    from carassist.storage.factory import open_store

    if file.suffix.lower() != ".ics":
        raise CarAssistError(f"The export is an iCalendar file, so its name must end in .ics, unlike {file.name}.")
    with open_store(settings) as store:
        if file.exists() and not force:
            _require_replaceable(file, store.events.list_uids() | store.removals.list_uids())
        ics_texts = list(store.events.iter_ics_texts())
    write_calendar(file, ics_texts)
    print_line(f"Saved {len(ics_texts)} event{'s' * (len(ics_texts) != 1)} in {file}")


def _require_replaceable(file: Path, known_uids: set[str]) -> None:
    """Raise CarAssistError unless `file` is an earlier export that holds only events in `known_uids`."""
    from carassist.ical.reader import parse_calendar
    from carassist.integrations.files import read_file_with_size_limit

    advice = "Choose another name, or give --force to replace it."
    try:
        calendar = parse_calendar(read_file_with_size_limit(file), file.name)
    except CarAssistError:
        calendar = None
    if not calendar or not calendar.is_own_export:
        raise CarAssistError(f"{file} exists and was not written by carassist. {advice}")
    if count := len({*calendar.events, *calendar.errors} - known_uids):
        raise CarAssistError(f"{file} holds {count} event{'s' * (count != 1)} that the store lacks. {advice}")
