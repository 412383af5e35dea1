"""Reads the title, people, location and topic of an entry from a request, and applies changes to them."""

from dataclasses import replace

from carassist.core import names
from carassist.domain.ontology import Slot
from carassist.domain.records import CalendarEntry
from carassist.domain.request import Determiner, Request, Subject
from carassist.domain.semantics import Role
from carassist.nlg.events import format_person, format_title
from carassist.nlg.formatting import capitalize_first, format_list, format_proper_name
from carassist.nlg.message import create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.guards import choose_option
from carassist.skills.api.result import ChoiceOption, Status, exit_with_message
from carassist.skills.resolution.geocoding import EXACT_NAME_THRESHOLD, find_town


def extract_people(request: Request, *roles: Role) -> tuple[str, ...]:
    """Return the distinct names that have one of `roles`."""
    people: list[str] = []
    for role in roles:
        for item in (request,) if role == Role.VALUE else request.arguments.get(role, ()):
            values = map(names.clean_title, item.slots.get(Slot.PERSON, ()))
            *leading_names, last_name = [name for value in values for name in names.split_names(value)] or [""]
            determiner = item.determiners.get(Slot.PERSON, Determiner.NONE)
            is_shared = determiner == request.determiners.get(Slot.TITLE)  # "the Karina dinner"
            people += map(format_person, leading_names)
            people.append(format_person(last_name, Determiner.NONE if is_shared else determiner))
    return tuple(dict.fromkeys(filter(None, people)))


def create_entry(request: Request, context: SkillContext, default_title: str) -> CalendarEntry:
    """Return an unscheduled event whose title includes its owners and attendees."""
    excluded_people = extract_people(request, Role.REMOVED, Role.REJECTED)
    people = tuple(name for name in extract_people(request, Role.VALUE, Role.ADDED) if name not in excluded_people)
    title = names.clean_title(request[Slot.NEW_NAME] or request[Slot.TITLE]) or ("meeting" if people else default_title)
    if owners := [name for name in extract_people(request, Role.OWNER) if not names.matches_any_name(name, title)]:
        title = f"{names.format_possessive(format_list(owners))} {title}"
    if unnamed_people := [name for name in people if not names.matches_any_name(name, title)]:
        title = f"{title} with {format_list(unnamed_people)}"
    location = extract_location(request, context)
    return CalendarEntry(
        capitalize_first(title), context.now, context.now, False, location, request[Slot.TOPIC], people
    )


def update_fields(request: Request, entry: CalendarEntry, context: SkillContext, is_correction: bool) -> CalendarEntry:
    """Return `entry` with the requested location, topic, note, people and title.

    With `is_correction`, people who are not marked as added replace the attendees.
    """
    location = extract_location(request, context)
    if location and names.compute_spoken_similarity(location, entry.location) < EXACT_NAME_THRESHOLD:
        entry = replace(entry, location=location)
    elif not location and _get_location_name(request.get_argument(Role.REMOVED)):
        entry = replace(entry, location="")
    if (topic := request[Slot.TOPIC]) and not names.matches_any_name(topic, entry.topic, entry.title):
        entry = replace(entry, topic=topic)
    if note := request[Slot.NOTE].strip():
        entry = replace(entry, topic=f"{entry.topic}\n{capitalize_first(' '.join(note.split()))}")
    entry = _update_people(request, entry, is_correction)
    return (
        replace(entry, title=capitalize_first(title)) if (title := names.clean_title(request[Slot.NEW_NAME])) else entry
    )


def extract_location(request: Request, context: SkillContext) -> str:
    """Return the requested place and town, using their stored spelling if they are known."""
    place_name, town = request[Slot.PLACE] or request[Slot.CATEGORY], request[Slot.CITY]
    if place_name:
        place_name = _find_stored_place_name(place_name, context) or format_proper_name(place_name)
    if town:
        stored_town = find_town(town, context)
        # If the town is ambiguous, prefer a local place of that name to a distant village.
        is_certain = stored_town and "," not in stored_town.name
        town = ("" if is_certain else _find_stored_place_name(town, context)) or (
            stored_town.name if stored_town else format_proper_name(town)
        )
    if not (place_name or town) and request.has_slot(Slot.REF_PLACE) and context.memory.place:
        place_name = context.store.places.format_label(context.memory.place)
    return ", ".join(filter(None, (place_name, town)))


def _find_stored_place_name(name: str, context: SkillContext) -> str:
    return next(
        (
            place.name
            for score, place in context.store.places.search_by_name(name, context.position, 1)
            if score >= EXACT_NAME_THRESHOLD and "," not in name  # a full address keeps its suite and town
        ),
        "",
    )


def _get_location_name(item: Request | None) -> str:
    return item[Slot.PLACE] or item[Slot.CATEGORY] or item[Slot.CITY] if item else ""


def _update_people(request: Request, entry: CalendarEntry, is_correction: bool) -> CalendarEntry:
    def select_new(*roles: Role) -> list[str]:
        known_names = (entry.title, *entry.people)
        return [name for name in extract_people(request, *roles) if not names.matches_any_name(name, *known_names)]

    added_people, owners = select_new(Role.VALUE, Role.ADDED), select_new(Role.OWNER)
    removed_names = extract_people(request, Role.REMOVED) + (
        extract_people(request, Role.REJECTED) if added_people or owners or is_correction else ()
    )
    people, title = list(entry.people), entry.title
    if is_correction and select_new(Role.VALUE) and not removed_names:
        kept_names = extract_people(request, Role.VALUE)
        people = [person for person in people if any(names.matches_any_name(name, person) for name in kept_names)]
    if is_correction and owners and not removed_names:
        title = names.replace_owner(title, format_list(owners))
    for name in (part for value in removed_names for part in names.split_merged_names(value, entry.people)):
        replacement = next(iter(owners or added_people), "")
        if matches := [person for person in people if names.matches_any_name(name, person)]:
            options = [ChoiceOption(person, person, person, (person,)) for person in matches]
            people.remove(choose_option(request, Subject.GUEST, options, create_message("event.choose")))
            added_people += owners
        elif replacement and names.matches_any_name(name, title):  # an owner, or an attendee named only in the title
            added_people = [person for person in added_people if person != replacement]
        elif not replacement and title == names.remove_name(title, name):
            message = create_message("event.no_such_guest", name=name, title=format_title(entry, 6))
            raise exit_with_message(message, status=Status.NOT_FOUND)
        title = names.replace_name(title, name, replacement) if replacement else names.remove_name(title, name)
    new_people = tuple(dict.fromkeys((*people, *added_people)))
    if entry.people and entry.title.endswith(suffix := f" with {format_list(entry.people)}"):
        title = entry.title.removesuffix(suffix) + (f" with {format_list(new_people)}" if new_people else "")
    return replace(entry, people=new_people, title=title)
