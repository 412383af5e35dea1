"""Resolve a place through the calendar: the venue of an event that a request describes or names."""

from datetime import datetime, timedelta

from carassist.core.names import is_name_in_title, remove_honorifics
from carassist.domain.ontology import Slot
from carassist.domain.records import CalendarEntry, Occurrence, Place
from carassist.domain.request import Request
from carassist.domain.time_spec import DAY, TimeSpec
from carassist.nlg.events import format_title
from carassist.nlg.formatting import truncate_words
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import exit_with_message
from carassist.skills.resolution.event_matching import prefer_events
from carassist.skills.resolution.events import choose_event, find_candidate_events, resolve_event
from carassist.skills.resolution.geocoding import find_venue, has_street_address, is_town
from carassist.skills.resolution.place_ranking import ResolvedPlace
from carassist.storage.places.addresses import parse_street_address, split_location
from carassist.storage.places.terms import STREET

_NAME_HORIZON = DAY * 14  # of the events whose names take precedence over the map's
_CLIENT_HORIZON = DAY * 90  # of the events whose location a new visit reuses


def resolve_event_place(request: Request, context: SkillContext) -> ResolvedPlace:
    """Return the venue of the event that `request` describes."""
    return resolve_venue(resolve_event(request, context, request.time_spec, create_message("event.which")), context)


def resolve_venue(event: Occurrence, context: SkillContext) -> ResolvedPlace:
    """Return the venue of `event`. Raise `SkillEarlyExit` if it has none on the map."""
    if venue := find_venue(event.entry, context):
        return ResolvedPlace(venue, event, caveat=_create_address_caveat(event.entry, venue))
    title, location = format_title(event.entry), truncate_words(event.entry.location.partition(",")[0], 6)
    raise exit_with_message(
        create_message("place.unknown_venue" if location else "place.no_venue", title=title, location=location)
    )


def find_titled_venue(title: str, request: Request, context: SkillContext, horizon: timedelta) -> ResolvedPlace | None:
    """Return the venue of the best match for `title`, if that event starts within `horizon`."""
    for event in find_candidate_events(Request(request.intent, slots={Slot.TITLE: (title,)}), context, TimeSpec())[:1]:
        if event.entry.start < context.now + horizon and (venue := find_venue(event.entry, context)):
            return ResolvedPlace(venue, event, caveat=_create_address_caveat(event.entry, venue))
    return None


def find_named_venue(name: str, request: Request | None, context: SkillContext) -> ResolvedPlace | None:
    """Return the venue of the next event that has a location, and `name` in its title or among its people.

    If several on that day have different locations, ask for a choice, or take the first if `request` is None.
    """
    if not (events := _search_located_events(name, context, context.now, context.now + _NAME_HORIZON)):
        return None
    first_day = max(events[0].entry.start.date(), context.today)
    by_location: dict[str, Occurrence] = {}
    for event in events:
        if event.entry.start.date() <= first_day:
            by_location.setdefault(event.entry.location, event)
    return resolve_venue(choose_event(request, context, [*by_location.values()]) if request else events[0], context)


def find_named_event(name: str, context: SkillContext) -> Occurrence | None:
    """Return the next event that has a location and is named `name`, or else the latest one."""
    upcoming = _search_located_events(name, context, context.now, context.now + _CLIENT_HORIZON)
    events = upcoming or _search_located_events(name, context, context.now - _CLIENT_HORIZON, context.now)[::-1]
    return events[0] if events else None


def _search_located_events(name: str, context: SkillContext, start: datetime, end: datetime) -> list[Occurrence]:
    stem = remove_honorifics(name)
    events = [
        event
        for event in context.apply_pending_writes(context.store.calendar.search([stem], start, end), start, end)
        if event.entry.location
        and not event.entry.reminder
        and any(is_name_in_title(stem, text) for text in (event.entry.title, *event.entry.people))
    ]
    return prefer_events(
        events, lambda entry: any(is_name_in_title(name, text) for text in (entry.title, *entry.people))
    )


def _create_address_caveat(entry: CalendarEntry, venue: Place) -> ResponseMessage | None:
    """Say that `venue` is only the town or the street of the entry's address, or return None if it is not."""
    if is_town(venue) and has_street_address(entry):
        return create_message("day.town_only", name=venue.name)
    address = next(filter(None, map(parse_street_address, split_location(entry.location))), None)
    return create_message("place.no_number", number=address[0]) if address and venue.category == STREET else None
