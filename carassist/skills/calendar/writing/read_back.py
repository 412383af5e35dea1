"""Builds the messages that propose a change and read it back."""

from collections.abc import Sequence
from dataclasses import replace

from carassist.domain.records import CalendarEntry, ChangeEvent
from carassist.domain.time_spec import HOUR, TimeSpec
from carassist.ical.recurrence import format_rule, parse_rule, shift_rule_days
from carassist.nlg.events import format_event_time, format_list_title, format_schedule, format_title
from carassist.nlg.formatting import format_list, format_time, truncate_words
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.resolution.geocoding import find_venue, is_town


def format_location(entry: CalendarEntry, context: SkillContext) -> str:
    """Format the location as " in Chicago" or " at Casa Verde", or return "" if there is none."""
    venue = find_venue(entry, context)
    preposition = "in" if venue and is_town(venue) and entry.location.startswith(venue.name.partition(",")[0]) else "at"
    location = entry.location if len(entry.location.split()) <= 5 else entry.location.partition(",")[0]
    return f" {preposition} {truncate_words(location, 5).rstrip('.')}" if location else ""


def format_zone_time(entry: CalendarEntry, time_spec: TimeSpec) -> str:
    """Format the time that `time_spec` gave in a named zone as ", which is 9 am Pacific time", or return ""."""
    moment = entry.start if time_spec.start_time else entry.end
    if entry.all_day or not time_spec.zone or moment.astimezone(time_spec.zone).utcoffset() == moment.utcoffset():
        return ""
    return f", which is {format_time(moment.astimezone(time_spec.zone))} {time_spec.zone_name} time"


def describe_change(
    change: ChangeEvent, context: SkillContext, suffix: str = ""
) -> tuple[ResponseMessage, ResponseMessage]:
    """Return the question that proposes `change` and the message that reads it back, which ends in `suffix`."""
    old, new = change.occurrence.entry, change.entry
    phrases = _format_differences(change, context)
    title = format_list_title(old)
    if "time" not in phrases:
        title += " " + format_schedule(
            replace(old, rule=old.rule * change.whole_series), context.today, full_date=False, include_end=False
        )
    added_people, removed_people = _get_people_differences(old, new)
    values = {"title": title, "change": format_list(phrases.values()), "name": format_title(new, 6)}
    match list(phrases):
        case ["note"]:
            values["note"] = truncate_words(new.topic.rpartition("\n")[2].rstrip(".?!"), 14)
            return create_message("event.propose_note", **values), create_message("event.noted", **values)
        case ["time"] if new.start != old.start:
            when = phrases["time"].removeprefix("on ").removeprefix("from ")
            question = create_message("event.propose_move", title=title, when=when + suffix)
        case ["people"] if not (added_people and removed_people):
            template_name = "event.propose_invitation" if added_people else "event.propose_removal"
            question = create_message(template_name, title=title, name=added_people or removed_people)
        case ["title"]:
            question = create_message("event.propose_rename", **values)
        case _:
            question = create_message("event.propose_change", **values)
    return question, create_message("event.changed", title=title, change=values["change"] + suffix)


def describe_changes(changes: Sequence[ChangeEvent], context: SkillContext) -> tuple[ResponseMessage, ResponseMessage]:
    """Return the question that proposes all `changes` and the message that reads them back."""
    titles = [format_title(change.entry, 4) for change in changes]
    if all(change.entry.start != change.occurrence.entry.start for change in changes):
        is_one_day = (
            len({entry.start.date() for change in changes for entry in (change.entry, change.occurrence.entry)}) == 1
        )
        times = [
            format_time(change.entry.start) if is_one_day and index else format_event_time(change.entry, context.today)
            for index, change in enumerate(changes)
        ]
        proposals = (f"{title} to {time}" for title, time in zip(titles, times, strict=True))
        results = (
            f"{title} {'at ' * bool(is_one_day and index)}{time}"
            for index, (title, time) in enumerate(zip(titles, times, strict=True))
        )
        return create_message("event.propose_moves", *proposals), create_message("event.changed_several", *results)
    items = [
        f"{title} {format_list(_format_differences(change, context).values())}"
        for title, change in zip(titles, changes, strict=True)
    ]
    return create_message("event.propose_changes", *items), create_message("event.changed_several", *items)


def _get_people_differences(old: CalendarEntry, new: CalendarEntry) -> tuple[str, str]:
    """Return the added and the removed attendees, each as one phrase."""
    added_people = format_list(person for person in new.people if person not in old.people)
    removed_people = format_list(person for person in old.people if person not in new.people)
    return truncate_words(added_people, 7), truncate_words(removed_people, 7)


def _format_differences(change: ChangeEvent, context: SkillContext) -> dict[str, str]:
    """Return a phrase that can follow "is now" for each changed field."""
    old, new, phrases = change.occurrence.entry, change.entry, {}
    if (new.start, new.end, new.all_day, new.rule) != (old.start, old.end, old.all_day, old.rule):
        rule = new.rule if change.whole_series or new.rule != old.rule else ""
        if rule == old.rule:  # the store shifts the rule's days with the start
            rule = format_rule(shift_rule_days(parse_rule(rule), old.start, new.start))
        is_resized = new.end - new.start != old.end - old.start
        phrases["time"] = format_schedule(replace(new, rule=rule), context.today, include_end=is_resized)
        if is_resized and new.end - new.start == HOUR and not (old.all_day or rule):
            phrases["time"] += f" until {format_time(new.end)}"  # `format_schedule` omits the end after one hour
    if new.location != old.location:
        phrases["location"] = format_location(new, context).strip() or "without a location"
    added_people, removed_people = _get_people_differences(old, new)
    if added_people and removed_people:
        phrases["people"] = f"with {added_people} instead of {removed_people}"
    elif added_people or removed_people:
        phrases["people"] = (
            f"{'also ' * bool(old.people)}with {added_people}" if added_people else f"without {removed_people}"
        )
    if new.topic.startswith(old.topic + "\n"):
        phrases["note"] = "with your note"
    elif new.topic != old.topic:
        phrases["topic"] = f"about {truncate_words(new.topic, 5)}"
    if new.title != old.title and ("people" not in phrases or new.title.split()[:1] != old.title.split()[:1]):
        phrases["title"] = f"called {format_title(new, 6)}"
    return phrases
