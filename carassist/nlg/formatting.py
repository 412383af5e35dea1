"""Formatters for dates, times, durations, names and lists in replies."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta

from carassist.domain.time_spec import TimeSpec

MAX_NAME_WORD_COUNT = 9  # a longer title would push the date and time out of the reply's word limit


def format_full_date(day: date, today: date) -> str:
    """Format `day` as "Friday, June 11", with the year if it is more than 300 days from `today`."""
    year = f", {day.year}" if abs((day - today).days) > 300 else ""
    return f"{day:%A, %B} {day.day}{year}"


def format_day(day: date, today: date, full_date: bool = False) -> str:
    """Format `day` as "yesterday", "today", "tomorrow" or a weekday up to 6 days ahead, otherwise as a date.

    `full_date` forces the date for every day except `today`.
    """
    day_offset = (day - today).days
    if day_offset == 0:
        return "today"
    if full_date or not -1 <= day_offset < 7:
        return format_full_date(day, today)
    return {-1: "yesterday", 1: "tomorrow"}.get(day_offset, f"{day:%A}")


def format_day_adverbial(day: date, today: date, full_date: bool = False) -> str:
    """Format `day` like `format_day`, with "on" before a weekday or date."""
    text = format_day(day, today, full_date)
    return text if text.islower() else f"on {text}"


def format_time(moment: datetime | time) -> str:
    """Format `moment` as "4 pm", "4:30 pm", "noon" or "midnight"."""
    if (moment.hour % 12, moment.minute) == (0, 0):
        return "noon" if moment.hour else "midnight"
    minutes = f":{moment.minute:02}" if moment.minute else ""
    return f"{moment.hour % 12 or 12}{minutes} {'am' if moment.hour < 12 else 'pm'}"


def format_datetime(moment: datetime, today: date, full_date: bool = False) -> str:
    """Format `moment` as "tomorrow at 2 pm"."""
    return f"{format_day(moment.date(), today, full_date)} at {format_time(moment)}"


def format_period(time_spec: TimeSpec, today: date) -> str:
    """Format `time_spec` as "on Friday afternoon", "tonight" or "from today to Sunday"."""
    first_date, *later_dates = time_spec.get_dates(today)
    if time_spec.explicit_dates:
        return format_list(format_day(day, today) for day in time_spec.explicit_dates)
    if later_dates:
        return f"from {format_day(first_date, today)} to {format_day(later_dates[-1], today)}"
    day = format_day_adverbial(first_date, today)
    start = time_spec.resolve_start_time()
    day_period = time_spec.day_period
    if start and time_spec.end_time:
        interval_start, interval_end = time_spec.get_interval(first_date, None)
        return f"{day} from {format_time(interval_start)} to {format_time(interval_end)}"
    if start:
        return f"{day} at {format_time(start)}"
    if not day_period:
        return day
    if day_period.name in ("after", "before"):
        boundary = time_spec.get_interval(first_date, None)[day_period.name == "before"]
        return f"{day} {day_period.name} {format_time(boundary)}"
    if day_period.name == "lunchtime":
        return f"{day} at lunchtime"
    if first_date == today:
        return "tonight" if day_period.name == "night" else f"this {day_period.name}"
    return f"{day} in the {day_period.name}" if "," in day else f"{day} {day_period.name}"


def format_count(count: int, noun: str) -> str:
    """Format `count` and `noun`, with a plural "s" unless `count` is 1."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def format_duration(duration: timedelta) -> str:
    """Format `duration` as "1 hour 5 minutes". The minimum is 1 minute; minutes are omitted from one day up."""
    hours, minutes = divmod(max(1, round(duration.total_seconds() / 60)), 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "day"), (hours, "hour"), (0 if days else minutes, "minute")]
    return " ".join(format_count(count, unit) for count, unit in parts if count)


def format_list(names: Iterable[str], conjunction: str = "and") -> str:
    """Join `names` with commas and a final `conjunction`."""
    *leading_names, last_name = list(names) or [""]
    return f"{', '.join(leading_names)} {conjunction} {last_name}" if leading_names else last_name


def truncate_words(name: str, max_word_count: int = MAX_NAME_WORD_COUNT) -> str:
    """Limit `name` to `max_word_count` words, and to 20 characters per word on average.

    An ellipsis marks dropped words.
    """
    words = name.split()
    return " ".join(words[:max_word_count])[: 20 * max_word_count] + ("…" if len(words) > max_word_count else "")


def capitalize_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def format_proper_name(name: str) -> str:
    """Capitalize each word of a single-case `name`, unless it starts with "the" or "my" or is under 3 characters."""
    if name.split()[:1] in (["the"], ["my"]) or not (name.islower() or name.isupper()) or len(name) < 3:
        return name
    return " ".join(word.capitalize() for word in name.split())
