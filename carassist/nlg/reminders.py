"""Formatters for timers, alarms and location reminders."""

from datetime import date, datetime, time, timedelta

from carassist.domain.location_reminder import LocationReminder
from carassist.domain.records import CalendarEntry
from carassist.nlg.events import format_event_time, format_title, lowercase_title
from carassist.nlg.formatting import format_count, format_datetime, format_day, format_duration, format_time
from carassist.nlg.message import ResponseMessage, create_message

_MAX_EXACT_DURATION = timedelta(minutes=5)  # seconds are spoken below this


def format_timer_length(length: timedelta) -> str:
    """Format `length` as "1 minute 30 seconds" or "20 minutes"."""
    if length >= _MAX_EXACT_DURATION:
        return format_duration(length)
    counts = zip(divmod(max(1, round(length.total_seconds())), 60), ("minute", "second"), strict=True)
    return " ".join(format_count(count, unit) for count, unit in counts if count)


def format_timer_adjective(length: timedelta) -> str:
    """Format `length` as "20 minute"."""
    return " ".join(word.removesuffix("s") for word in format_timer_length(length).split())


def create_alert_message(entry: CalendarEntry, is_missed: bool, now: datetime) -> ResponseMessage:
    """Return the announcement of a timer or an alarm."""
    return create_message(
        f"{entry.alert_type}.{'missed' if is_missed else 'due'}",
        title=lowercase_title(format_title(entry, 20)),
        when=format_event_time(entry, now.date()),
        clock=format_time(now),
    )


def format_trigger(reminder: LocationReminder, today: date) -> str:
    """Format the condition as "when you get home" or "when you next leave work, from tomorrow"."""
    verb = "leave" if not reminder.is_on_arrival else "get" if reminder.place_name == "home" else "get to"
    text = f"when you {'' if reminder.is_armed or reminder.not_before else 'next '}{verb} {reminder.place_name}"
    if not (start := reminder.not_before) or start.date() < today:
        return text
    return (
        f"{text}, from {format_day(start.date(), today) if start.time() == time() else format_datetime(start, today)}"
    )
