"""Resolves the place of a location reminder, and saves the reminder."""

from dataclasses import replace
from datetime import datetime
from uuid import uuid4

from carassist.domain.location_reminder import (
    TOWN_CENTRE_RADIUS_METRES,
    Geofence,
    LocationReminder,
    SaveLocationReminder,
)
from carassist.domain.ontology import Intent, Slot, SlotGroup
from carassist.domain.records import Change, Place, UndoableTransaction
from carassist.domain.request import Determiner, PlaceReference, Request, Subject
from carassist.domain.semantics import Role
from carassist.domain.time_spec import DAY, YEAR, TimeSpec
from carassist.nlg.events import format_indefinite_title
from carassist.nlg.formatting import truncate_words
from carassist.nlg.message import create_message
from carassist.nlg.reminders import format_trigger
from carassist.skills.api.context import SkillContext
from carassist.skills.api.guards import require_confirmation, require_valid_time_spec
from carassist.skills.api.result import SkillResult, create_result
from carassist.skills.resolution.events import get_event_arguments
from carassist.skills.resolution.geocoding import is_town
from carassist.skills.resolution.geofences import compute_geofence_distance
from carassist.skills.resolution.place_events import find_titled_venue
from carassist.skills.resolution.place_labels import format_place_name
from carassist.skills.resolution.places import resolve_place
from carassist.storage.places.repository import parse_home_or_work_label

_PLACE_SLOTS = (Slot.PLACE, Slot.CATEGORY, Slot.CITY, Slot.REF_PLACE)
_VENUE_HORIZONS = {Determiner.POSSESSIVE: YEAR, Determiner.DEFINITE: DAY * 2}  # "my dentist", "the dentist"


def find_trigger(request: Request) -> tuple[Role, Request] | None:
    """Return the role (DESTINATION, ORIGIN, or VALUE if it is unknown) and the lookup of the place in `request`."""
    own_slots: dict[str, tuple[str, ...]] = {
        slot: request.slots[slot] for slot in _PLACE_SLOTS if slot in request.slots
    }
    own_item = Request(
        request.intent,
        slots=own_slots,
        determiners=request.determiners,
        place_reference=request.place_reference,
        selections=request.selections,
    )
    for role in (Role.DESTINATION, Role.ORIGIN):
        for item in get_event_arguments(request, role):
            is_answered = own_slots and item.slots.keys() <= {Slot.REF_PLACE}  # "there" was not resolvable
            return role, own_item if is_answered else item
    if request.has_slot(Slot.ORIGIN, Slot.NEAR):
        role = Role.ORIGIN if request.has_slot(Slot.ORIGIN) else Role.DESTINATION
        return role, own_item.with_slot(Slot.PLACE, request[Slot.ORIGIN] or request[Slot.NEAR])
    return (Role.VALUE, own_item) if own_slots else None


def add_location_reminder(request: Request, title: str, context: SkillContext) -> SkillResult | None:
    """Return the result that saves a reminder at the place in `request`, or None if it names none.

    During a trip, a reminder with neither a time nor a place is proposed for the destination.
    """
    trigger = find_trigger(request)
    if (
        not trigger
        and context.trip
        and not (request.time_spec or request.arguments or request.has_slot(SlotGroup.WHEN))
    ):
        trigger = Role.VALUE, Request(request.intent, place_reference=PlaceReference.DESTINATION)
    if not trigger:
        return None
    role, item = trigger
    require_valid_time_spec(request.time_spec, create_message("reminder.ask_date", title=truncate_words(title, 6)))
    reminder = create_location_reminder(title, role != Role.ORIGIN, item, request.time_spec, context)
    warnings = [create_message("location_reminder.once_only")] if request.time_spec.recurrence else []
    if warnings or role == Role.VALUE:
        require_confirmation(
            request, create_message("location_reminder.propose", **_describe(reminder, context)), *warnings
        )
    return save_location_reminder(reminder, "setting", context)


def create_location_reminder(
    title: str, is_on_arrival: bool, item: Request, time_spec: TimeSpec, context: SkillContext
) -> LocationReminder:
    place_name, geofence = _resolve_geofence(item, context)
    is_armed = is_on_arrival  # without a position, a driver who asks for this is assumed to be elsewhere
    if context.position and not context.position_warning:
        distance = compute_geofence_distance(geofence, context.position, context)
        is_armed = distance > geofence.radius_metres if is_on_arrival else distance <= geofence.exit_radius_metres
    not_before = _get_period_start(time_spec, context)
    return LocationReminder(str(uuid4()), title, place_name, is_on_arrival, geofence, not_before, is_armed)


def save_location_reminder(
    reminder: LocationReminder, action: str, context: SkillContext, *other_changes: Change
) -> SkillResult:
    """Return the result that stores `reminder`. `action` starts the undo summary."""
    values = _describe(reminder, context)
    return create_result(
        create_message("location_reminder.saved", **values),
        None if context.has_receiver else create_message("location_reminder.no_receiver"),
        write=UndoableTransaction(
            f"{action} your {values['title']} reminder", (SaveLocationReminder(reminder.uid, reminder), *other_changes)
        ),
        confirmation_prompt=create_message("location_reminder.propose", **values),
        memory_updates={
            "location_reminder": reminder,
            "focus": Subject.LOCATION_REMINDER,
            "event": None,
            "event_just_added": True,
            "listed_options": (),
        },
    )


def _describe(reminder: LocationReminder, context: SkillContext) -> dict[str, str]:
    return {"title": truncate_words(reminder.title, 9), "when": format_trigger(reminder, context.today)}


def _get_period_start(time_spec: TimeSpec, context: SkillContext) -> datetime | None:
    """Return the start of the named day or day period, if that is in the future."""
    period = TimeSpec(day_period=time_spec.day_period)
    start, _ = period.get_interval(time_spec.first_date or context.today, context.now.tzinfo)
    return start if start > context.now else None


def _resolve_geofence(item: Request, context: SkillContext) -> tuple[str, Geofence]:
    """Return the spoken name and the geofence of the place or the place type that `item` names."""
    places, slot = context.store.places, Slot.PLACE if item.has_slot(Slot.PLACE) else Slot.CATEGORY
    text, determiner = item[slot], item.determiners.get(slot, Determiner.NONE)
    if item.place_reference is PlaceReference.HERE and not text:
        position = context.require_position()
        place = places.reverse_geocode(position)
        return format_place_name(place, context) if place else "this place", Geofence(position)
    is_own_place = text and determiner != Determiner.INDEFINITE and places.get_saved_place(text)
    is_name = is_own_place or (slot == Slot.PLACE and places.is_place_name(text, context.position))
    if text and not is_name and not item.has_slot(Slot.PICK_NEAREST) and (kind := places.resolve_place_type(text)):
        horizon = _VENUE_HORIZONS.get(determiner)
        if horizon and (venue := find_titled_venue(text, item, context, horizon)):
            return _describe_place(venue.place, context)
        if not context.position or places.find_nearest(kind, context.position, 1):
            return format_indefinite_title(kind.label), Geofence(category=text)
    lookup = replace(item, intent=Intent.ROUTE_START)
    return _describe_place(resolve_place(lookup, context, "location_reminder.ask_place").place, context)


def _describe_place(place: Place, context: SkillContext) -> tuple[str, Geofence]:
    geofence = (
        Geofence(place.point, radius_metres=TOWN_CENTRE_RADIUS_METRES) if is_town(place) else Geofence(place.point)
    )
    return parse_home_or_work_label(place.label) or format_place_name(place, context), geofence
