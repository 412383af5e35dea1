"""Geocode town names and event locations, and build the slot memory updates for them."""

from itertools import takewhile
from typing import Any

from carassist.core.names import contains_last_word
from carassist.domain.records import CalendarEntry, Occurrence, Place
from carassist.domain.request import Subject
from carassist.domain.time_spec import TimeSpec
from carassist.skills.api.context import SkillContext
from carassist.storage.places.addresses import has_street_suffix, split_location
from carassist.storage.places.cities import City
from carassist.storage.places.terms import TOWN_CATEGORIES

EXACT_NAME_THRESHOLD = 0.95
TOWN_RADIUS_METRES = 8_000
_METRO_RADIUS_METRES = 32_000  # of the addresses that name a town
_SITE_RADIUS_METRES = 300  # between a named place and its address
_MAX_ADDRESS_PARTS = 4


def is_town(place: Place) -> bool:
    return place.category in TOWN_CATEGORIES


def find_town(name: str, context: SkillContext, exact: bool = False) -> Place | None:
    """Return the best town for `name`, or None. With `exact`, fuzzy matches are rejected."""
    cities = context.store.cities.find(name, context.position)
    if not cities or (exact and not contains_last_word(name, cities[0].name)):
        return None
    return convert_city_to_place(cities[0])


def convert_city_to_place(city: City) -> Place:
    """Convert `city` to a Place, adding the region or country if its name is ambiguous."""
    return Place(f"{city.name}, {city.region or city.country}" if city.is_ambiguous else city.name, "city", city.point)


def find_venue(entry: CalendarEntry, context: SkillContext) -> Place | None:
    """Return the place, address or town of the event's location, or None, as for "Room 4" or an online meeting.

    A street address that is not on the map gives its town only if that is distant. The result is cached.
    """
    if not entry.location:
        return None
    cache, position = context.store.places.get_lookup_cache(), context.position
    key = (entry.location, position and (round(position.lat * 2), round(position.lon * 2)))  # cells of about 50 km
    if key not in cache:
        cache[key] = _geocode_location(entry.location, context)
    venue = cache[key]
    is_local_town = venue and is_town(venue) and position and position.distance_to(venue.point) < _METRO_RADIUS_METRES
    return None if is_local_town and has_street_address(entry) else venue


def has_street_address(entry: CalendarEntry) -> bool:
    return any(map(has_street_suffix, split_location(entry.location)[:_MAX_ADDRESS_PARTS]))


def _geocode_location(location: str, context: SkillContext) -> Place | None:
    places, all_parts = context.store.places, split_location(location)
    parts = all_parts[:_MAX_ADDRESS_PARTS]
    city = context.store.cities.find_in_address(",".join(all_parts), context.position) if parts else None
    town = convert_city_to_place(city) if city else None
    near = town.point if town else context.position

    def is_in_town(place: Place) -> bool:
        return not town or len(parts) == 1 or place.point.distance_to(town.point) < _METRO_RADIUS_METRES

    addresses = (place for part in parts for _, place in places.search_by_address(part, near) if is_in_town(place))
    address = next(addresses, None)
    for part in takewhile(lambda part: not has_street_suffix(part), parts):  # the rest is the town and the postcode
        if saved := places.get_saved_place(part):
            return saved
        for score, place in places.search_by_name(part, address.point if address else near, 1):
            is_at_address = not address or address.point.distance_to(place.point) < _SITE_RADIUS_METRES
            if score >= EXACT_NAME_THRESHOLD and is_in_town(place) and is_at_address and not (town and is_town(place)):
                return place
    return address or town


def is_current_town(place: Place, context: SkillContext) -> bool:
    """Return whether `place` is a town that the car is already in, so no travel time is defined."""
    return (
        is_town(place)
        and context.position is not None
        and context.position.distance_to(place.point) < TOWN_RADIUS_METRES
    )


def build_place_memory(place: Place | None) -> dict[str, Any]:
    """Return the slot memory updates that focus on `place`."""
    return {"place": place, "city": place if place and is_town(place) else None, "focus": Subject.PLACE}


def build_event_memory(event: Occurrence, context: SkillContext) -> dict[str, Any]:
    """Return the slot memory updates that focus on `event`, with its venue and time."""
    entry = event.entry
    time_spec = TimeSpec(entry.start.date()) if entry.all_day else TimeSpec.from_datetime(entry.start)
    return {
        **build_place_memory(find_venue(entry, context)),
        "event": event,
        "focus": Subject.EVENT,
        "time_spec": time_spec,
    }
