"""`carassist agenda`: list the events in a date range."""

from datetime import date, datetime, time, timedelta
from itertools import groupby
from typing import Annotated

import typer

from carassist.cli.options import JsonFlag
from carassist.cli.output import print_json, print_line
from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.domain.records import CalendarEntry

DEFAULT_DAY_COUNT = 7
MAX_YEAR_COUNT = 200


def run_agenda(
    settings: Settings,
    from_date: Annotated[
        str | None, typer.Option("--from", metavar="DATE", help="The first day. Default: today.")
    ] = None,
    to_date: Annotated[str | None, typer.Option("--to", metavar="DATE", help="The last day. Default: a week.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the calendar's events for some days."""
    from carassist.storage.factory import open_store

    today = settings.get_current_time().date()
    first_day = _parse_date(from_date or "today", "--from", today)
    last_day = _parse_date(to_date, "--to", today) if to_date else first_day + timedelta(DEFAULT_DAY_COUNT - 1)
    if last_day < first_day:
        raise CarAssistError(f"--to ({last_day}) is before --from ({first_day}).")
    if last_day.year - first_day.year > MAX_YEAR_COUNT:
        raise CarAssistError(f"An agenda covers at most {MAX_YEAR_COUNT} years.")
    start, end = (datetime.combine(day, time(), settings.timezone) for day in (first_day, last_day + timedelta(1)))
    with open_store(settings) as store:
        entries = [occurrence.entry for occurrence in store.calendar.find_between(start, end)]
        is_calendar_empty = store.calendar.is_empty()
    if as_json:
        for entry in entries:
            entry_start, entry_end = (
                timestamp.date() if entry.all_day else timestamp for timestamp in (entry.start, entry.end)
            )
            print_json(
                {
                    "title": entry.title,
                    "start": entry_start.isoformat(),
                    "end": entry_end.isoformat(),
                    "location": entry.location,
                }
            )
    elif is_calendar_empty:
        print_line("The calendar is empty. Fill it with: carassist import FILE.ics, or carassist setup")
    elif not entries:
        print_line(f"Nothing from {first_day} to {last_day}.")
    else:
        for day, group in groupby(entries, lambda entry: max(entry.start.date(), first_day)):
            print_line(f"{day:%A, %B} {day.day}, {day.year}")
            for entry in group:
                print_line(f"  {_format_entry(entry)}")


def _parse_date(text: str, flag: str, today: date) -> date:
    if (day_offset := {"yesterday": -1, "today": 0, "tomorrow": 1}.get(text.strip().lower())) is not None:
        return today + timedelta(day_offset)
    try:
        day = datetime.strptime(text.strip().replace("/", "-"), "%Y-%m-%d").date()
    except ValueError:
        raise CarAssistError(f"{flag} needs a date such as {today}, not '{text[:40]}'.") from None
    if not 1000 < day.year < 8000:
        raise CarAssistError(f"{flag} is out of range: {day}.")
    return day


def _format_entry(entry: CalendarEntry) -> str:
    if entry.all_day:
        time_range = "all day"
    else:
        time_range = f"{entry.start:%H:%M}" + (f"-{entry.end:%H:%M}" if entry.end > entry.start else "")
    last_second = entry.end - timedelta(seconds=1)
    notes = [
        "reminder" * entry.reminder,
        f"until {last_second:%B} {last_second.day}" * (last_second.date() > entry.start.date()),
        entry.location,
        f"with {', '.join(entry.people[:4])}{' and others' * (len(entry.people) > 4)}" * bool(entry.people),
    ]
    details = "; ".join(filter(None, notes))
    return f"{time_range:<11}  {entry.title or '(no title)'}" + f" ({details})" * bool(details)
