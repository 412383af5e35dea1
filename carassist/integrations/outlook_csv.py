"""Convert the CSV file that Outlook exports from a calendar to iCalendar."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from carassist.config.region import uses_american_conventions
from carassist.core.errors import CarAssistError
from carassist.core.text import normalize_text
from carassist.ical.components import Component, ContentLine, dump_components, make_text_line
from carassist.ical.details import PERSON_PROPERTY
from carassist.ical.reader import ParsedCalendar, parse_calendar
from carassist.ical.times import DAY, EventTime

type DateOrder = Literal["mdy", "dmy"]
type Row = dict[str, str]

_MAX_HEADER_LINE = 20
_REQUIRED_COLUMNS = {"subject", "startdate"}
_FREE_STATUSES = ("3", "free")  # of the "Show time as" column
_BOOLEANS = {
    "true": True,
    "yes": True,
    "y": True,
    "1": True,
    "false": False,
    "no": False,
    "n": False,
    "0": False,
    "": False,
}
_MISSING_VALUES = ("n/a", "na", "null", "-", "#n/a")
_NUMERIC_DATE_PATTERN = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)\b")
_TIME_PATTERN = re.compile(r"(\d\d?)(?:[:.](\d\d)(?:[:.](\d\d))?)?\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)


def is_outlook_calendar(text: str) -> bool:
    return _find_header(io.StringIO(text[:65536], newline=None).readlines()) is not None


def parse_outlook_calendar(text: str, name: str, zone: ZoneInfo, date_order: DateOrder | None) -> ParsedCalendar:
    """Parse `text`, whose times are in `zone`. An invalid row is named in `errors`, by its line number."""
    rows, warnings, errors, vevents = list(_iter_rows(text, name)), list[str](), {}, []
    date_order = date_order or _infer_date_order([row for _, row in rows], name, zone, warnings)
    for line_number, row in rows:
        try:
            vevents.append(_build_vevent(row, zone, date_order))
        except (ValueError, OverflowError) as error:
            errors[f"line {line_number}"] = f"Left out line {line_number}, {row.get('subject', '')[:60]!r}: {error}."
    calendar = parse_calendar(dump_components([Component("VCALENDAR", [], vevents)]), name)
    calendar.errors |= errors
    calendar.warnings += warnings
    if errors:  # a row has no UID, so the event of an invalid row would be taken as deleted
        calendar.method = "REQUEST"
    return calendar


def _find_header(lines: list[str]) -> tuple[int, str, list[str]] | None:
    """Return the header's 1-based line number, the delimiter and the column names."""
    for line_number, line in enumerate(lines[:_MAX_HEADER_LINE], 1):
        for delimiter in ",;\t|":
            if _REQUIRED_COLUMNS.issubset(columns := _normalize_headings(line.split(delimiter))):
                return line_number, delimiter, columns
    return None


def _normalize_headings(headings: list[str]) -> list[str]:
    return [normalize_text(re.sub(r"\(.*\)", "", heading)).replace(" ", "") for heading in headings]


def _iter_rows(text: str, name: str) -> Iterator[tuple[int, Row]]:
    lines = io.StringIO(text, newline=None).readlines()
    header_line_count, delimiter, columns = _find_header(lines) or (0, ",", [])
    reader = csv.reader(lines[header_line_count:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for raw_cells in reader:
            cells = ["" if cell.strip().lower() in _MISSING_VALUES else cell.strip() for cell in raw_cells]
            if any(cells[len(columns) :]):
                raise csv.Error(f"more values than headings; put quotes around a value that contains {delimiter!r}")
            if any(cells) and not _REQUIRED_COLUMNS.issubset(_normalize_headings(cells[: len(columns)])):
                yield header_line_count + reader.line_num, dict(zip(columns, cells, strict=False))
    except csv.Error as error:
        raise CarAssistError(f"{name}, line {header_line_count + reader.line_num}: {error}.") from None


def _infer_date_order(rows: list[Row], name: str, zone: ZoneInfo, warnings: list[str]) -> DateOrder:
    """Return the order that a day above 12 or a dotted date proves. Otherwise assume the region's, with a warning."""
    texts = (row.get(column, "") for row in rows for column in ("startdate", "enddate", "reminderdate"))
    matches = list(filter(None, map(_NUMERIC_DATE_PATTERN.match, texts)))
    is_day_first, is_month_first = (any(int(match[group]) > 12 for match in matches) for group in (1, 3))
    if is_day_first and is_month_first:
        raise CarAssistError(f"{name} has both day-first and month-first dates. Give --date-order dmy or mdy.")
    if is_month_first or is_day_first or any(match[2] == "." for match in matches):
        return "mdy" if is_month_first else "dmy"
    order: DateOrder = "mdy" if uses_american_conventions(zone) else "dmy"
    if example := next((match[0] for match in matches if int(match[1]) != int(match[3])), None):
        other_order = "dmy" if order == "mdy" else "mdy"
        warnings.append(
            f"Read {example} as {_parse_date(example, order)}. If that is wrong, give --date-order {other_order}."
        )
    return order


def _build_vevent(row: Row, zone: ZoneInfo, date_order: DateOrder) -> Component:
    def parse_event_time(prefix: str) -> EventTime:
        day = _parse_date(row.get(f"{prefix}date") or row.get("startdate", ""), date_order)
        return EventTime(datetime.combine(day, _parse_time(row.get(f"{prefix}time") or "0")), zone, zone.key)

    start, end = parse_event_time("start"), parse_event_time("end")
    vevent = Component("VEVENT", [make_text_line("SUMMARY", row.get("subject", ""))])
    if _parse_boolean(row, "alldayevent") or not row.get("starttime"):
        # Outlook ends the event at the next midnight. Without that time, the end date is the last day.
        is_exclusive = row.get("endtime") and end.local_time.time() == time()
        last = max(end.local_time + DAY * (not is_exclusive), start.local_time + DAY)
        times = {"DTSTART": EventTime(start.local_time, all_day=True), "DTEND": EventTime(last, all_day=True)}
    else:
        times = {
            "DTSTART": start,
            "DTEND": end if row.get("endtime") else start.with_instant(start.instant + timedelta(hours=1)),
        }
    vevent.lines += [event_time.to_line(name) for name, event_time in times.items()]
    vevent.lines += [make_text_line(name.upper(), row[name]) for name in ("location", "description") if row.get(name)]
    people = ";".join(row.get(column, "") for column in ("meetingorganizer", "requiredattendees", "optionalattendees"))
    vevent.lines += [make_text_line(PERSON_PROPERTY, name.strip()) for name in people.split(";") if name.strip()]
    if row.get("showtimeas", "").lower().removesuffix(".0") in _FREE_STATUSES:
        vevent.lines.append(ContentLine("TRANSP", "TRANSPARENT"))
    if _parse_boolean(row, "private"):
        vevent.lines.append(ContentLine("CLASS", "PRIVATE"))
    if _parse_boolean(row, "reminderonoff") and row.get("remindertime"):
        lead_minutes = max(0, (start.local_time - parse_event_time("reminder").local_time) // timedelta(minutes=1))
        alarm = {"ACTION": "DISPLAY", "DESCRIPTION": "Reminder", "TRIGGER": f"-PT{lead_minutes}M"}
        vevent.children.append(Component("VALARM", [ContentLine(*item) for item in alarm.items()]))
    return vevent


def _parse_boolean(row: Row, column: str) -> bool:
    if (value := _BOOLEANS.get(row.get(column, "").lower())) is None:
        raise ValueError(f"{row[column][:20]!r} is not True or False")
    return value


def _parse_date(text: str, order: DateOrder) -> date:
    from dateutil.parser import parse

    try:
        is_day_first = order == "dmy" and bool(_NUMERIC_DATE_PATTERN.match(text))
        # Two defaults give different results if the text lacks the year, the month or the day.
        first, second = (
            parse(text, default=datetime(year, 1 + year % 2, 1 + year % 2), dayfirst=is_day_first)
            for year in (2000, 2001)
        )
    except ValueError, OverflowError:
        first, second = datetime.min, datetime.max
    if first.date() != second.date():
        raise ValueError(f"{text[:40]!r} is not a date such as 2027-06-08")
    return first.date()


def _parse_time(text: str) -> time:
    if not (match := _TIME_PATTERN.fullmatch(text)) or int(match[1]) > (12 if match[4] else 23):
        raise ValueError(f"{text[:40]!r} is not a time such as 3:00 PM or 15:00")
    hour = int(match[1]) % 12 + 12 * (match[4].lower() == "p") if match[4] else int(match[1])
    return time(hour, int(match[2] or 0), int(match[3] or 0))
