"""Messages that report the requested attributes of one event."""

from collections.abc import Iterator

from carassist.domain.ontology import Slot
from carassist.domain.records import CalendarEntry
from carassist.domain.request import Request
from carassist.domain.semantics import Operation
from carassist.nlg.events import (
    format_event_time,
    format_list_title,
    format_recurrence,
    format_title,
    format_title_with_people,
)
from carassist.nlg.formatting import format_duration, format_list, format_time, truncate_words
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.resolution.geocoding import find_venue, is_town

DETAIL_SLOTS = (Slot.ASK_PARTY, Slot.ASK_PLACE, Slot.ASK_ADDRESS, Slot.ASK_TOPIC, Slot.ASK_DURATION)
_MAX_LISTED_PEOPLE_COUNT = 4


def create_summary_message(template_name: str, entry: CalendarEntry, context: SkillContext) -> ResponseMessage:
    title = (
        format_list_title(entry) if template_name in ("event.only", "event.had") else format_title_with_people(entry)
    )
    return create_message(
        template_name,
        title=title,
        when=format_event_time(entry, context.today),
        where=_format_location(entry, context, ", "),
    )


def _format_location(entry: CalendarEntry, context: SkillContext, prefix: str = "") -> str:
    if not entry.location:
        return ""
    venue = find_venue(entry, context)
    name = truncate_words(entry.location.splitlines()[0].partition(",")[0], 6)
    return f"{prefix}{'in' if venue and is_town(venue) and venue.name.startswith(name) else 'at'} {name}"


def has_detail(request: Request, entry: CalendarEntry) -> bool:
    """Return False if `request` asks for a recurrence, attendees, a location or a topic that `entry` lacks."""
    values = {
        Slot.ASK_PARTY: entry.people,
        Slot.ASK_PLACE: entry.location,
        Slot.ASK_ADDRESS: entry.location,
        Slot.ASK_TOPIC: entry.topic,
    }
    lacks_rule = request.operation == Operation.RECURRENCE and not entry.rule
    return not lacks_rule and all(value for slot, value in values.items() if request.has_slot(slot))


def _iter_time_messages(request: Request, entry: CalendarEntry, context: SkillContext) -> Iterator[ResponseMessage]:
    operation, has_length = request.operation, entry.end > entry.start
    values = {"title": format_title(entry), "when": format_event_time(entry, context.today)}
    if operation == Operation.TIME_UNTIL and entry.start > context.now:
        yield create_message("event.starts_in", length=format_duration(entry.start - context.now), **values)
    elif operation == Operation.TIME_UNTIL and entry.end > context.now and not entry.all_day:
        yield create_message(
            "event.ends_in", length=format_duration(entry.end - context.now), end=format_time(entry.end), **values
        )
    elif operation == Operation.END_TIME and has_length and not entry.all_day:
        yield create_message("event.ends", end=format_time(entry.end), **values)
    elif has_length and (request.has_slot(Slot.ASK_DURATION) or request.time_spec.duration):
        end = "" if entry.all_day else f", until {format_time(entry.end)}"
        yield create_message("event.lasts", length=format_duration(entry.end - entry.start), end=end, **values)
    elif request.has_slot(Slot.ASK_TIME, Slot.ASK_DATE, Slot.ASK_DURATION) or not request.has_slot(*DETAIL_SLOTS):
        yield create_summary_message("event.was" if entry.end < context.now else "event.one", entry, context)
    if operation == Operation.RECURRENCE:
        yield (
            create_message("event.repeats", rule=format_recurrence(entry))
            if entry.rule
            else create_message("event.no_repeat")
        )


def iter_detail_messages(request: Request, entry: CalendarEntry, context: SkillContext) -> Iterator[ResponseMessage]:
    """Yield a message for each attribute of `entry` that `request` asks for."""
    title, time_text = format_title(entry), format_event_time(entry, context.today)
    yield from _iter_time_messages(request, entry, context)
    if request.has_slot(Slot.ASK_PARTY):
        people = [truncate_words(person, 3) for person in entry.people]
        if len(people) > _MAX_LISTED_PEOPLE_COUNT:
            people[_MAX_LISTED_PEOPLE_COUNT - 1 :] = [f"{len(people) - _MAX_LISTED_PEOPLE_COUNT + 1} others"]
        template_name = "event.people" if people else "event.no_people"
        yield (
            create_summary_message("event.one", entry, context)
            if (" with " in title and all(person in title for person in people))
            or (not people and request.has_slot(Slot.PICK_NEXT, Slot.PICK_ORDINAL))  # the title says who
            else create_message(template_name, title=title, when=time_text, people=format_list(people))
        )
    if request.has_slot(Slot.ASK_PLACE, Slot.ASK_ADDRESS):
        venue = find_venue(entry, context)
        address = f", {venue.address}" if venue and venue.address and venue.address not in entry.location else ""
        location_text = (
            _format_location(entry, context)
            if address or "," not in entry.location
            else f"at {truncate_words(entry.location, 12)}"
        )
        yield create_message(
            "event.place" if entry.location else "event.no_place",
            title=title,
            when=time_text,
            where=location_text + address,
        )
    if request.has_slot(Slot.ASK_TOPIC):
        yield create_message(
            "event.topic" if entry.topic else "event.no_topic",
            title=title,
            topic=truncate_words(entry.topic, 18).rstrip("."),
        )
