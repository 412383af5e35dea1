"""Report the car's position and the speed limit there."""

from carassist.domain.ontology import Slot
from carassist.domain.records import Place
from carassist.domain.request import Request
from carassist.domain.semantics import Assertion
from carassist.navigation.valhalla_router import UNLIMITED_SPEED
from carassist.nlg.distances import format_speed_limit
from carassist.nlg.message import create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import SkillResult, create_result, exit_with_message
from carassist.skills.resolution.geocoding import TOWN_RADIUS_METRES, build_place_memory
from carassist.skills.resolution.place_labels import format_place_name
from carassist.storage.places.cities import City


def handle_position_query(request: Request, context: SkillContext) -> SkillResult:
    position = context.require_position()
    nearby_place, street, city = (
        context.store.places.reverse_geocode(position),
        context.store.places.find_street_name(position),
        context.store.cities.find_nearest(position),
    )
    area_name = request[Slot.CITY]
    town = city and (str(city) if area_name else city.name)  # `area_name` may be a state
    parts = [
        f"at {format_place_name(nearby_place, context)}" if nearby_place and nearby_place.name != street else "",
        f"on {street}"
        if street
        and not (nearby_place and street in format_place_name(nearby_place, context) and nearby_place.name != street)
        else "",
        f"{'in' if position.distance_to(city.point) < TOWN_RADIUS_METRES else 'near'} {town}" if city else "",
    ]
    where = ", ".join(filter(None, parts)) or f"at latitude {position.lat:.3f}, longitude {position.lon:.3f}"
    is_inside = _is_in_area(area_name, city, context) if area_name and city else None
    return create_result(
        create_message("position.here", where=where),
        facts={} if is_inside is None else {Assertion.INSIDE: is_inside},
        memory_updates=build_place_memory(nearby_place or Place("", "", position)),
    )


def handle_speed_limit(request: Request, context: SkillContext) -> SkillResult:
    position = context.require_position()
    if context.position_warning:
        raise exit_with_message(create_message("speed.unsure"))
    limit = context.router.find_speed_limit(position, context.heading)
    if limit is None:
        return create_result(create_message("speed.unknown"))
    if limit == UNLIMITED_SPEED:
        return create_result(create_message("speed.unlimited"))
    return create_result(create_message("speed.limit", limit=format_speed_limit(limit, context.units)))


def _is_in_area(name: str, city: City, context: SkillContext) -> bool | None:
    """Return whether the car, whose nearest city is `city`, is in the town or state `name`.

    Return None if uncertain, since there is no boundary data.
    """
    position, cities = context.require_position(), context.store.cities
    matches = cities.find(name, position)
    if any(match.point == city.point for match in (*matches, *cities.find(f"{city.name} {name}", position))):
        return True if position.distance_to(city.point) < TOWN_RADIUS_METRES else None
    return (
        False if matches and position.distance_to(matches[0].point) > 3 * TOWN_RADIUS_METRES else None
    )  # may be a suburb
