"""Read and write the descriptive properties and alarms of a VEVENT."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from carassist.domain.records import CalendarEntry
from carassist.ical.components import CONTROL_CHARACTERS, Component, ContentLine, make_text_line
from carassist.ical.recurrence import format_rule, parse_rule
from carassist.ical.series import Instance, Series, get_address, has_declined
from carassist.ical.times import InvalidEventError, parse_duration, to_epoch_seconds

MAX_TOPIC_LENGTH = 300  # a description may hold pages of joining instructions

_MIN_UPLOAD_DURATION = timedelta(minutes=1)
PERSON_PROPERTY = "X-CARASSIST-WITH"  # an ATTENDEE needs an address, and would be sent an invitation
_REMINDER_PROPERTY = "X-CARASSIST-REMINDER"
_TEXT_PROPERTIES = {"title": "SUMMARY", "location": "LOCATION", "topic": "DESCRIPTION"}


class EventDetails(NamedTuple):
    title: str
    location: str
    topic: str
    people: str  # newline-separated
    rule: str
    all_day: bool
    reminder: bool
    busy: bool
    has_scheduled_attendees: bool  # a CalDAV server would notify them of a change
    organizer_name: str
    organizer_address: str
    attending_addresses: str  # newline-separated: the attendees who have not declined
    declined_addresses: str  # newline-separated
    linked_uid: str  # of the event that a reminder precedes


def read_details(series: Series, vevent: Component) -> EventDetails:
    all_day, reminder = series.get_start(vevent).all_day, vevent.has_value(_REMINDER_PROPERTY, "TRUE")
    is_transparent = vevent.has_value("TRANSP", "TRANSPARENT") or vevent.has_value("X-MICROSOFT-CDO-BUSYSTATUS", "FREE")
    rule = series.master.get_line("RRULE") if series.master else None
    participants = [line for line in vevent.lines if line.name in ("ATTENDEE", "ORGANIZER", PERSON_PROPERTY)]
    attendees = [line for line in participants if line.name == "ATTENDEE"]
    organizer = vevent.get_line("ORGANIZER") if participants else None
    declined_addresses = [get_address(line) for line in attendees if has_declined(line)]
    names = [
        _get_person_name(line)
        for line in participants
        if not declined_addresses or get_address(line) not in declined_addresses
    ]
    return EventDetails(
        title=CONTROL_CHARACTERS.sub(" ", vevent.get_text("SUMMARY")),
        location=_to_single_line(vevent.get_text("LOCATION").replace("\n", ", ")),
        topic=_to_single_line(vevent.get_text("DESCRIPTION")[:MAX_TOPIC_LENGTH]),
        people="\n".join(dict.fromkeys(filter(None, names))),
        rule=format_rule(parse_rule(rule.value)) if rule else "",
        all_day=all_day,
        reminder=reminder,
        busy=not (all_day or reminder or is_transparent),
        has_scheduled_attendees=any(
            line.get_parameter("SCHEDULE-AGENT").upper() in ("", "SERVER") for line in attendees
        ),
        organizer_name=_get_person_name(organizer) if organizer else "",
        organizer_address=get_address(organizer) if organizer else "",
        attending_addresses="\n".join([get_address(line) for line in attendees if not has_declined(line)]),
        declined_addresses="\n".join(declined_addresses),
        linked_uid=vevent.get_text("RELATED-TO") if reminder else "",
    )


def write_details(vevent: Component, old: CalendarEntry, new: CalendarEntry) -> None:
    """Apply the differences between `old` and `new` to `vevent`, except for times and the recurrence rule.

    A line added to the topic is appended to the whole description, of which `old.topic` is only an excerpt.
    """
    if new.topic.startswith(old.topic + "\n"):
        new = replace(new, topic=(vevent.get_text("DESCRIPTION") + new.topic.removeprefix(old.topic)).lstrip())
    for field, name in _TEXT_PROPERTIES.items():
        if (text := getattr(new, field)) != getattr(old, field):
            if text:
                vevent.set_line(make_text_line(name, text))
            else:
                vevent.remove_lines(name)
    if new.location != old.location:
        vevent.remove_lines("GEO", "X-APPLE-STRUCTURED-LOCATION")  # they refer to the old location
    if new.topic != old.topic:
        vevent.remove_lines("X-ALT-DESC")  # Outlook shows this copy instead
    removed_people = set(old.people) - set(new.people)
    vevent.lines = [
        line
        for line in vevent.lines
        if line.name not in ("ATTENDEE", PERSON_PROPERTY) or _get_person_name(line) not in removed_people
    ]
    vevent.lines += [make_text_line(PERSON_PROPERTY, name) for name in new.people if name not in old.people]
    if new.linked_uid != old.linked_uid:
        vevent.remove_lines("RELATED-TO")
        vevent.lines += [make_text_line("RELATED-TO", new.linked_uid)] if new.linked_uid else []
    if new.reminder != old.reminder:
        vevent.remove_lines(_REMINDER_PROPERTY, "TRANSP")
    if new.reminder and not old.reminder:
        vevent.lines += [ContentLine(_REMINDER_PROPERTY, "TRUE"), ContentLine("TRANSP", "TRANSPARENT")]
        alarm = [
            ContentLine("ACTION", "DISPLAY"),
            ContentLine("DESCRIPTION", "Reminder"),
            ContentLine("TRIGGER", "PT0S"),
        ]
        vevent.children.append(Component("VALARM", alarm))


def add_minimum_duration(text: str) -> str:
    """Give each timed VEVENT that has no end a DTEND one minute after its start. Cyrus and iCloud require one."""
    series = Series.from_text(text)
    for vevent in series.vevents:
        start = series.get_start(vevent)
        if not (start.all_day or vevent.get_line("DTEND") or vevent.get_line("DURATION")):
            vevent.set_line(start.with_instant(start.instant + _MIN_UPLOAD_DURATION).to_line("DTEND"))
    return str(series)


def remove_minimum_duration(text: str) -> str:
    """Reverse `add_minimum_duration` for reminders."""
    if _REMINDER_PROPERTY not in text:
        return text
    series = Series.from_text(text)
    for vevent in series.vevents:
        if vevent.has_value(_REMINDER_PROPERTY, "TRUE") and series.get_span(vevent)[1] == _MIN_UPLOAD_DURATION:
            vevent.remove_lines("DTEND", "DURATION")
    return str(series)


def compute_alarm_times(series: Series, instance: Instance) -> set[int]:
    """Return the times at which `instance` is announced, as `to_epoch_seconds` values."""
    instants = [instance.start] if instance.vevent.has_value(_REMINDER_PROPERTY, "TRUE") else []
    for alarm in instance.vevent.children:
        trigger = alarm.get_line("TRIGGER")
        if alarm.name == "VALARM" and trigger and alarm.get_text("ACTION").upper() in ("DISPLAY", "AUDIO"):
            instants += _compute_trigger_times(series, instance, trigger)
    return set(map(to_epoch_seconds, instants))


def _compute_trigger_times(series: Series, instance: Instance, trigger: ContentLine) -> list[datetime]:
    try:
        if "P" not in trigger.value.upper():
            instant = series.parse_line_time(trigger).instant
            return (
                [instant]
                if instance.recurrence_id is None and bool(instant.tzinfo) == bool(instance.start.tzinfo)
                else []
            )
        offset: timedelta = parse_duration(trigger.value)
        return [(instance.end if trigger.get_parameter("RELATED").upper() == "END" else instance.start) + offset]
    except InvalidEventError, OverflowError:
        return []  # an invalid alarm must not invalidate its event


def _get_person_name(line: ContentLine) -> str:
    if line.name == PERSON_PROPERTY:
        return _to_single_line(line.text)
    if line.get_parameter("CUTYPE").upper() in ("ROOM", "RESOURCE"):
        return ""
    name = line.get_parameter("CN") or line.value.rpartition(":")[2] * ("@" in line.value)
    if name.endswith("calendar.google.com"):  # a calendar's own address
        return ""
    return _to_single_line(name.partition("@")[0].replace(".", " ").replace("_", " ").title() if "@" in name else name)


def _to_single_line(text: str) -> str:
    return " ".join(CONTROL_CHARACTERS.sub(" ", text).split())
