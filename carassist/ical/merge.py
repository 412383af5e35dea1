"""Comparison and three-way merge of versions of one event."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from carassist.ical.components import Component, ContentLine, dump_components, load_components, make_text_line
from carassist.ical.series import Series, get_sequence
from carassist.ical.times import InvalidEventError, parse_time, to_epoch_seconds

_REVISION_PROPERTIES = ("DTSTAMP", "LAST-MODIFIED", "SEQUENCE", "CREATED", "X-MOZ-GENERATION")
_TIMING_PROPERTIES = ("DTSTART", "DTEND", "DURATION", "RRULE", "RDATE")  # merged as one unit


class MergeConflictError(Exception):
    """Both versions changed the same property to different values."""


def is_same_event(text: str | None, other: str | None) -> bool:
    """Return whether two stored texts are equal, ignoring line order, escaping and revision properties."""
    if text == other or text is None or other is None:
        return text == other
    return _canonicalize_event(text) == _canonicalize_event(other)


def get_modified_time(text: str) -> int:
    """Return the latest modification time of the event in epoch seconds, or 0 if it has none."""
    return max(_get_modified_time(vevent) for vevent in load_components(text) if vevent.name == "VEVENT")


def is_older(vevent: Component, other: Component) -> bool:
    """Compare two versions of a VEVENT by modification time, or else by SEQUENCE."""
    modified_time, other_modified_time = _get_modified_time(vevent), _get_modified_time(other)
    if modified_time and other_modified_time and modified_time != other_modified_time:
        return modified_time < other_modified_time
    return get_sequence(vevent) < get_sequence(other)


def contains_changes(text: str, base: str, changed: str) -> bool:
    """Return whether `text` includes every change that leads from `base` to `changed`."""
    try:
        return is_same_event(merge_versions(base, changed, text), text)
    except MergeConflictError:
        return False


def replace_uid(text: str, uid: str) -> str:
    series = Series.from_text(text)
    for vevent in series.vevents:
        vevent.set_line(make_text_line("UID", uid))
    return str(series)


def get_short_title(text: str) -> str:
    title = next((vevent.get_text("SUMMARY") for vevent in load_components(text) if vevent.get_line("SUMMARY")), "")
    return " ".join(title.split()[:8]) or "an untitled event"


def format_title_and_date(text: str) -> str:
    """Return a description such as "Dentist on 2027-06-08", with the date in the event's own time zone."""
    series = Series.from_text(text)
    return f"{get_short_title(text)} {'from' if series.rules else 'on'} {series.start.local_time.date()}"


def create_conflict_copy(text: str, uid: str) -> str:
    """Return the event with the UID `uid` and no attendees or organizer, to avoid duplicate invitations."""
    components = load_components(replace_uid(text, uid))
    for vevent in components:
        if vevent.name == "VEVENT":
            vevent.set_line(make_text_line("SUMMARY", f"{vevent.get_text('SUMMARY')} (my version)"))
            vevent.remove_lines("ATTENDEE", "ORGANIZER")
    return dump_components(components)


def advance_sequences(text: str, other: str) -> str:
    """Return `text` with each SEQUENCE that is lower than in `other` raised above it.

    An undo restores an old SEQUENCE, and attendees' clients would ignore that version.
    """
    components = load_components(text)
    min_sequences = {key: get_sequence(vevent) for key, vevent in Series.from_text(other).index_vevents().items()}
    for key, vevent in Series(components).index_vevents().items():
        if get_sequence(vevent) < min_sequences.get(key, 0):
            vevent.set_line(ContentLine("SEQUENCE", str(min_sequences[key] + 1)))
    return dump_components(components)


def merge_versions(base: str, ours: str, theirs: str, *, ours_wins: bool = False) -> str:
    """Apply both versions' changes to `base`. A conflict raises MergeConflictError, unless `ours_wins` is set."""
    base_vevents, our_vevents, their_vevents = (Series.from_text(text).index_vevents() for text in (base, ours, theirs))
    for one_side, other_side in ((our_vevents, their_vevents), (their_vevents, our_vevents)):
        # Exceptions identify instances by start time, so they do not apply to a rescheduled series.
        compatible = (_get_exceptions(base_vevents), _get_exceptions(one_side))
        if get_timing(one_side) != get_timing(base_vevents) and _get_exceptions(other_side) not in compatible:
            if ours_wins:
                return ours
            raise MergeConflictError
    vevents = []
    for key in {**their_vevents, **our_vevents}:
        versions = [base_vevents.get(key), our_vevents.get(key), their_vevents.get(key)]
        if versions[0] and versions[1] and versions[2]:
            vevents.append(_merge_vevents(versions[0], versions[1], versions[2], ours_wins))
        elif vevent := _select_changed(
            versions, [version and _canonicalize_component(version) for version in versions], ours_wins
        ):
            vevents.append(vevent)
    if not vevents:
        return ours
    zones = {
        zone.get_text("TZID"): zone
        for text in (ours, theirs)
        for zone in load_components(text)
        if zone.name == "VTIMEZONE"
    }
    return dump_components([*zones.values(), *vevents])


def _merge_vevents(base: Component, ours: Component, theirs: Component, ours_wins: bool) -> Component:
    versions = [base, ours, theirs]
    groups = [_group_lines(version) for version in versions]
    result = Component("VEVENT")
    for name in {**groups[2], **groups[1]}:
        lines = [group[name] for group in groups]
        canonical_forms = [_canonicalize_lines(items) for items in lines]
        if name in _REVISION_PROPERTIES:
            result.lines += max(lines[1:], key=lambda items: [(len(line.value), line.value) for line in items])
        elif name == "EXDATE":
            base_dates, our_dates, their_dates = (
                {line._replace(value=value) for line in items for value in line.value.split(",")} for items in lines
            )
            result.lines += sorted((our_dates & their_dates) | (our_dates - base_dates) | (their_dates - base_dates))
        else:
            result.lines += _select_changed(lines, canonical_forms, ours_wins)
    alarms = [version.children for version in versions]
    result.children = _select_changed(
        alarms, [sorted(map(_canonicalize_component, items)) for items in alarms], ours_wins
    )
    return result


def _select_changed(versions: list[Any], canonical_forms: list[Any], ours_wins: bool) -> Any:
    """Return the element of `versions` (base, ours, theirs) whose canonical form differs from the base's."""
    if canonical_forms[1] in (canonical_forms[0], canonical_forms[2]):
        return versions[2]
    if canonical_forms[2] == canonical_forms[0] or ours_wins:
        return versions[1]
    raise MergeConflictError


def _group_lines(vevent: Component) -> dict[str, list[ContentLine]]:
    groups = defaultdict(list)
    for line in vevent.lines:
        groups["DTSTART" if line.name in _TIMING_PROPERTIES else line.name].append(line)
    return groups


def get_timing(vevents: dict[datetime | None, Component]) -> list[Any]:
    """Return the canonical DTSTART and RRULE of the master in `vevents`."""
    return (
        _canonicalize_lines([*vevents[None].get_lines("DTSTART"), *vevents[None].get_lines("RRULE")])
        if None in vevents
        else []
    )


def _get_exceptions(vevents: dict[datetime | None, Component]) -> tuple[Any, ...]:
    return set(vevents), _canonicalize_lines(vevents[None].get_lines("EXDATE")) if None in vevents else []


def _canonicalize_event(text: str) -> list[Any]:
    return sorted(_canonicalize_component(vevent) for vevent in load_components(text) if vevent.name == "VEVENT")


def _canonicalize_component(component: Component) -> tuple[Any, ...]:
    lines = [line for line in component.lines if line.name not in _REVISION_PROPERTIES]
    return _canonicalize_lines(lines), sorted(map(_canonicalize_component, component.children))


def _canonicalize_lines(lines: list[ContentLine]) -> list[Any]:
    def normalize_value(line: ContentLine) -> str:
        return ";".join(sorted(line.value.split(";"))) if line.name == "RRULE" else line.text

    return sorted(
        (line.name, normalize_value(line), sorted(line.parse_parameters().items())) for line in lines if line.value
    )


def _get_modified_time(vevent: Component) -> int:
    try:
        return to_epoch_seconds(
            parse_time(vevent.get_text("LAST-MODIFIED") or vevent.get_text("DTSTAMP"), "", {}).instant
        )
    except InvalidEventError:
        return 0
