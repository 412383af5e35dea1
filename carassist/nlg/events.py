"""Formatters for calendar entries in replies."""

from collections.abc import Sequence
from datetime import date, time

from carassist.core.names import matches_any_name
from carassist.domain.records import CalendarEntry
from carassist.domain.request import Determiner
from carassist.domain.time_spec import DAY, HOUR
from carassist.ical.recurrence import parse_rule
from carassist.nlg.formatting import (
    format_count,
    format_day,
    format_day_adverbial,
    format_list,
    format_proper_name,
    format_time,
    truncate_words,
)

_WEEKDAY_NAMES = dict(MO="Monday", TU="Tuesday", WE="Wednesday", TH="Thursday", FR="Friday", SA="Saturday", SU="Sunday")  # noqa: C408
_ORDINAL_NAMES = {"1": "first", "2": "second", "3": "third", "4": "fourth", "5": "fifth", "-1": "last"}
_FREQUENCY_UNITS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
_FREQUENCY_UNITS |= {"HOURLY": "hour", "MINUTELY": "minute"}


def format_title(entry: CalendarEntry, max_word_count: int = 9) -> str:
    """Format the title, truncated to `max_word_count` words."""
    return truncate_words(entry.title, max_word_count) or "an untitled event"


def format_title_with_people(entry: CalendarEntry) -> str:
    """Format the title, adding the attendees that it does not name if there are one or two."""
    other_people = [
        truncate_words(person, 2)
        for person in entry.people
        if not (matches_any_name(person, entry.title) or matches_any_name(person.split()[0], entry.title))
    ]
    return (
        f"{format_title(entry, 4)} with {format_list(other_people)}"
        if 0 < len(other_people) <= 2
        else format_title(entry, 8)
    )


def lowercase_title(title: str) -> str:
    """Lowercase the first letter of `title`, unless it starts an acronym."""
    return title[0].lower() + title[1:] if title.split()[0][1:].islower() else title


def format_indefinite_title(title: str) -> str:
    """Format `title` as "a meeting with Ann". A title that starts with an acronym or a possessive keeps its case."""
    first_word = title.split()[0]
    if "'" in first_word:
        return title
    title = lowercase_title(title)
    return f"{'an' if title[0].lower() in 'aeio' else 'a'} {title}"


def format_person(name: str, determiner: Determiner = Determiner.NONE) -> str:
    """Format `name` with the determiner of "my sister" or "the bank", and capitalize any other name."""
    if name.lower().startswith(("my ", "the ", "our ", "his ", "her ", "their ")):
        return name
    prefix = {Determiner.POSSESSIVE: "my", Determiner.DEFINITE: "the"}.get(determiner)
    return f"{prefix} {name}" if prefix and name else format_proper_name(name)


def format_list_title(entry: CalendarEntry) -> str:
    """Format the title as a list item, marking reminders."""
    if entry.alert_type:
        return f"your {lowercase_title(format_title(entry, 6))}"
    return f"your {format_title(entry, 6)} reminder" if entry.reminder else format_title_with_people(entry)


def format_event_time(entry: CalendarEntry, today: date, full_date: bool = False, include_end: bool = False) -> str:
    """Format the start as "tomorrow at 2 pm". `include_end` adds the end time unless the duration is one hour."""
    day, last_date = format_day(entry.start.date(), today, full_date), (entry.end - DAY).date()
    if entry.all_day:
        return (
            f"{day} to {format_day(last_date, today, full_date)}"
            if last_date > entry.start.date()
            else f"{day} all day"
        )
    shows_end = include_end and not entry.reminder and entry.end - entry.start != HOUR
    return f"{day} at {format_time(entry.start)}" + (_format_end(entry, today) if shows_end else "")


def format_schedule(
    entry: CalendarEntry, today: date, full_date: bool = True, include_end: bool = True, other_times: Sequence[str] = ()
) -> str:
    """Format when `entry` occurs as an adverbial: "on Friday, June 11 at 2 pm until 4 pm", "every Tuesday at 6 am".

    `other_times` follow its own time. Without `full_date`, a series omits its first day.
    """
    if entry.all_day and not entry.rule and (entry.end - DAY).date() > entry.start.date():
        return f"from {format_event_time(entry, today, full_date)}"
    shows_end = include_end and not (entry.reminder or entry.all_day or entry.end - entry.start == HOUR)
    hours = format_list((format_start_time(entry) + (_format_end(entry, today) if shows_end else ""), *other_times))
    parts, first_date = parse_rule(entry.rule), entry.start.date()
    weekdays = [list(_WEEKDAY_NAMES).index(day[-2:]) for day in parts.get("BYDAY", "").split(",") if day]
    if not entry.rule or (parts.get("FREQ") == "WEEKLY" and parts.get("COUNT") == str(len(weekdays))):
        offsets = sorted((weekday - first_date.weekday()) % 7 for weekday in weekdays)[1:]
        later_days = (f"{first_date + DAY * offset:%A}" for offset in offsets)
        return f"{format_list((format_day_adverbial(first_date, today, full_date), *later_days))} {hours}"
    pattern, _, count = (
        format_recurrence(entry).rpartition(", ") if "COUNT" in parts else (format_recurrence(entry), "", "")
    )
    first_day = f"starting {format_day(first_date, today, full_date)}" if full_date else ""
    if parts.get("FREQ") in ("HOURLY", "MINUTELY"):
        return ", ".join(filter(None, (pattern, count, f"{first_day or 'starting'} {hours}")))
    return ", ".join(filter(None, (f"{pattern} {hours}", count, first_day)))


def format_schedules(entries: Sequence[CalendarEntry], today: date) -> str:
    """Format when several copies of one entry occur, naming a shared day once."""
    first, *others = entries
    later_texts = [
        format_start_time(entry)
        if entry.start.date() == previous.start.date() or entry.rule
        else format_schedule(entry, today, full_date=False, include_end=False)
        for previous, entry in zip(entries, others, strict=False)
    ]
    return format_schedule(first, today, other_times=later_texts)


def _format_end(entry: CalendarEntry, today: date) -> str:
    ends_that_day = entry.end.date() == entry.start.date() or (
        entry.end.time() == time() and entry.end - entry.start <= DAY
    )
    day = "" if ends_that_day else f"{format_day(entry.end.date(), today)} at "
    return f" until {day}{format_time(entry.end)}"


def format_start_time(entry: CalendarEntry) -> str:
    return "all day" if entry.all_day else f"at {format_time(entry.start)}"


def format_agenda_item(entry: CalendarEntry) -> str:
    return f"{'All day' if entry.all_day else format_time(entry.start)} {format_title(entry)}"


def format_title_and_start_time(entry: CalendarEntry) -> str:
    return f"{format_title(entry, 5)} {format_start_time(entry)}"


def format_recurrence(entry: CalendarEntry) -> str:
    """Format the recurrence rule as "every Tuesday, 3 times"."""
    parts = parse_rule(entry.rule)
    unit, interval = _FREQUENCY_UNITS.get(parts.get("FREQ", ""), "time"), int(parts.get("INTERVAL", 1))
    if unit == "week" and interval <= 2:
        days = [_WEEKDAY_NAMES[day[-2:]] for day in parts.get("BYDAY", "").split(",") if day] or [f"{entry.start:%A}"]
        unit = "weekday" if days == list(_WEEKDAY_NAMES.values())[:5] else format_list(days)
    text = {1: f"every {unit}", 2: "every 2 hours" if unit == "hour" else f"every other {unit}"}.get(
        interval, f"every {interval} {unit}s"
    )
    ordinal, weekday = parts.get("BYDAY", "")[:-2], parts.get("BYDAY", "")[-2:]
    if unit == "month" and ordinal in _ORDINAL_NAMES:
        text += f" on the {_ORDINAL_NAMES[ordinal]} {_WEEKDAY_NAMES[weekday]}"
    if unit == "month" and (month_days := parts.get("BYMONTHDAY")):
        text += f" on the {format_list(_format_month_day(int(day)) for day in month_days.split(','))}"
    return f"{text}, {format_count(int(count), 'time')}" if (count := parts.get("COUNT", "")).isdecimal() else text


def _format_month_day(day: int) -> str:
    """Format a BYMONTHDAY value as "22nd" or "last day"."""
    suffix = "th" if abs(day) in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(abs(day) % 10, "th")
    return "last day" if day == -1 else f"{abs(day)}{suffix}{' last day' * (day < 0)}"
