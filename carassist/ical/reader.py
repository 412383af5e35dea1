"""Parse iCalendar files, including the malformed ones that calendar clients write.

The `icalendar` library unfolds and tokenizes the content lines. Its `Calendar.from_ical` is not used: it is slower, and
it rewrites values that must be exported verbatim. Components are assembled here, so that an invalid event is reported
and skipped without affecting the others.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache

from carassist.core.encoding import decode_text
from carassist.core.errors import CarAssistError
from carassist.ical.components import Component, ContentLine, dump_components, make_text_line
from carassist.ical.series import Series, get_sequence
from carassist.ical.times import InvalidEventError, get_iana_timezone, parse_time
from carassist.ical.timezone_names import resolve_display_name, resolve_timezone_name
from carassist.ical.writer import PRODUCT_ID

GENERATED_UID_SUFFIX = "@carassist"

_TIME_PROPERTIES = {"DTSTART", "DTEND", "RECURRENCE-ID", "EXDATE", "RDATE"}
_UNSUPPORTED_COMPONENTS = {"VTODO": "task", "VJOURNAL": "journal entry"}
_TOP_LEVEL_COMPONENTS = {"VEVENT", "VTIMEZONE", *_UNSUPPORTED_COMPONENTS}
_MAX_NESTING_DEPTH = 8


@dataclass
class ParsedCalendar:
    events: dict[str, str] = field(default_factory=dict)  # stored text by UID
    errors: dict[str, str] = field(default_factory=dict)  # error message by UID, for skipped events
    warnings: list[str] = field(default_factory=list)
    name: str = ""  # X-WR-CALNAME
    method: str = "PUBLISH"  # any other METHOD marks a scheduling message, which is not a whole calendar
    is_own_export: bool = False


def parse_calendar(data: bytes | str, source_name: str) -> ParsedCalendar:
    """Parse `data` into one stored text per UID. `source_name` is the subject of error messages.

    Raise CarAssistError if `data` is empty, truncated or not iCalendar.
    """
    result = ParsedCalendar()
    groups: dict[str, list[Component]] = {}
    definitions: dict[str, dict[str, Component]] = {}
    unsupported_counts: Counter[str] = Counter()
    calendars = _parse_vcalendars(_decode_calendar(data, source_name), source_name, result.warnings)
    methods = {calendar.get_text("METHOD").upper() or "PUBLISH" for calendar in calendars}
    result.method = methods.pop() if len(methods) == 1 else "REQUEST"
    result.name = calendars[0].get_text("X-WR-CALNAME") or calendars[0].get_text("NAME")
    result.is_own_export = all(calendar.get_text("PRODID") == PRODUCT_ID for calendar in calendars)
    for calendar in calendars:
        zones = _TimezoneNormalizer(calendar, result.warnings)
        unsupported_counts.update(
            _UNSUPPORTED_COMPONENTS[child.name] for child in calendar.children if child.name in _UNSUPPORTED_COMPONENTS
        )
        for vevent in (child for child in calendar.children if child.name == "VEVENT"):
            if calendar.has_value("METHOD", "CANCEL"):
                vevent.set_line(ContentLine("STATUS", "CANCELLED"))
            if result.method in ("CANCEL", "REPLY") and not any(line.name in _TIME_PROPERTIES for line in vevent.lines):
                vevent.set_line(ContentLine("DTSTART", "19700101"))  # these messages need not repeat the start
            required_zones = zones.normalize(vevent)
            if uid := _add_to_group(groups, vevent):
                definitions.setdefault(uid, {}).update(required_zones)
    for uid, vevents in groups.items():
        components = [*definitions[uid].values(), *vevents]
        try:
            (series := Series(components)).validate()
        except InvalidEventError as error:
            result.errors[uid] = f"Left out {_describe_event(vevents[0])}: {error}."
        else:
            result.events[uid] = dump_components(components)
            result.warnings += _list_irregularities(series)
    result.warnings += [
        f"Left out what is not an event: {count} x {kind}." for kind, count in unsupported_counts.items()
    ]
    return result


def _describe_event(vevent: Component) -> str:
    title = " ".join(vevent.get_text("SUMMARY").split())[:60]
    return f"the event {title!r}" if title else "an untitled event"


def _list_irregularities(series: Series) -> list[str]:
    """Return a warning for each part of a valid event that is ignored or reinterpreted."""
    warnings = [
        f"Ignored {name[:20]} in the repeat rule of {_describe_event(series.vevents[0])}: it is not supported."
        for rule in series.rules
        for name in rule.ignored_parts
    ]
    for vevent in series.vevents:
        start_line, end_line = vevent.get_line("DTSTART"), vevent.get_line("DTEND")
        if start_line and end_line and "" < end_line.value.strip() < start_line.value.strip():
            start, duration = series.get_span(vevent)
            end = start.with_instant(start.instant + duration)
            if not start.all_day and end.instant != series.parse_line_time(end_line).instant:
                span = f"{start.local_time:%Y-%m-%d %H:%M} to {end.local_time:%Y-%m-%d %H:%M}"
                warnings.append(f"DTEND precedes DTSTART in {_describe_event(vevent)}; it was read as {span}.")
    return warnings


def _decode_calendar(data: bytes | str, source_name: str) -> str:
    if not data.strip():
        raise CarAssistError(f"{source_name} is empty.")
    if isinstance(data, str):
        return data
    # Lines are unfolded first, because a fold may split a multi-byte character.
    return decode_text(re.sub(rb"[\r\n]\n?[ \t]", b"", data), source_name)


def _parse_vcalendars(content: str, source_name: str, warnings: list[str]) -> list[Component]:
    if not (begin := re.search("BEGIN:VCALENDAR", content[:65536], re.IGNORECASE)):
        raise CarAssistError(f"{source_name} is not an iCalendar file: it does not start with BEGIN:VCALENDAR.")
    stack = [Component("")]
    for text, line in _iter_content_lines(content[begin.start() :]):
        current = stack[-1]
        if line is None or (line.name in ("BEGIN", "END") and not re.fullmatch(r"[\w-]+\s*", line.value)):
            # After a TEXT property, it is the continuation of a value with an unescaped line break.
            if current.lines and current.lines[-1].name in ("DESCRIPTION", "SUMMARY", "LOCATION"):
                current.lines[-1] = current.lines[-1]._replace(value=f"{current.lines[-1].value}\\n{text}")
            elif current.name == "VEVENT":
                warnings.append(f"Ignored a line that is not iCalendar: {text[:60]!r}.")
        elif line.name == "BEGIN":
            kind = line.value.strip().upper()
            max_depth = 1 if kind == "VCALENDAR" else 2 if kind in _TOP_LEVEL_COMPONENTS else _MAX_NESTING_DEPTH
            del stack[max_depth:]  # close components that lack an END line
            stack.append(Component(kind))
            stack[-2].children.append(stack[-1])
        elif line.name == "END":
            names = [component.name for component in stack]
            if (kind := line.value.strip().upper()) in names:
                del stack[names.index(kind) :]
        else:
            current.lines.append(line)
    if len(stack) > 1:
        raise CarAssistError(f"{source_name} is truncated: it does not end with END:VCALENDAR.")
    return [child if child.name == "VCALENDAR" else Component("VCALENDAR", [], [child]) for child in stack[0].children]


def _iter_content_lines(content: str) -> Iterator[tuple[str, ContentLine | None]]:
    """Yield each unfolded, non-blank line of `content` with its parsed form, or None if it is not a content line."""
    from icalendar.parser import Contentlines  # deferred: the import takes over 100 ms

    normalized = content.replace("\r\n", "\n").replace("\r", "\n")  # icalendar does not accept a bare CR
    for line in Contentlines.from_ical(normalized):
        if not line.strip():
            continue
        separator_index = line.value_separator_index() if '"' in line else line.find(":")  # `find` is much faster
        header = _split_header(line[:separator_index]) if separator_index > 0 else None
        yield line, ContentLine(header[0], line[separator_index + 1 :], header[1]) if header else None


@lru_cache(maxsize=1024)
def _split_header(header: str) -> tuple[str, str] | None:
    """Split the text before a value into the upper-case name and the verbatim parameters; None for an invalid name."""
    from icalendar.parser import validate_token

    name, separator, parameters = header.lstrip("\ufeff").partition(";")
    try:
        validate_token(name)
    except ValueError:
        return None
    return (name.upper(), separator + parameters) if name.isascii() else None


def _add_to_group(groups: dict[str, list[Component]], vevent: Component) -> str | None:
    """Add `vevent` to the group of its UID and return the UID, or return None if it is an outdated duplicate."""
    uid = vevent.get_text("UID")
    if not uid:
        uid = _assign_generated_uid(vevent, [line.name for line in vevent.lines if line.name not in ("DTSTAMP", "UID")])
    elif not vevent.get_line("RECURRENCE-ID"):
        existing_master = next((other for other in groups.get(uid, []) if not other.get_line("RECURRENCE-ID")), None)
        if existing_master and _are_distinct(vevent, existing_master):  # some clients give every event the same UID
            uid = _assign_generated_uid(vevent, ["UID", "DTSTART", "SUMMARY"])
    vevents = groups.setdefault(uid, [])
    for index, other in enumerate(vevents):
        if other.get_line("RECURRENCE-ID") == vevent.get_line("RECURRENCE-ID"):
            if _get_revision(vevent) <= _get_revision(other):
                return None
            del vevents[index]
            break
    vevents.append(vevent)
    return uid


def _are_distinct(vevent: Component, other: Component) -> bool:
    unrevised = not any(get_sequence(version) or version.get_line("RRULE") for version in (vevent, other))
    differ = any(vevent.get_line(name) != other.get_line(name) for name in ("DTSTART", "SUMMARY"))
    return unrevised and differ and vevent.get_text("LAST-MODIFIED") == other.get_text("LAST-MODIFIED")


def _get_revision(vevent: Component) -> tuple[int, str]:
    return get_sequence(vevent), vevent.get_text("LAST-MODIFIED") or vevent.get_text("DTSTAMP")


def _assign_generated_uid(vevent: Component, names: list[str]) -> str:
    """Set and return a UID derived from the properties `names`, so that it is the same on every import."""
    # Stored UIDs depend on this exact format: changing it would duplicate events on the next import.
    fields = (
        f"Line(name={line.name!r}, value={line.value!r}, parameters={line.parameters!r})"
        for line in sorted(vevent.lines)
        if line.name in names
    )
    content = f"[{', '.join(fields)}]"
    uid = f"{hashlib.sha256(content.encode()).hexdigest()[:32]}{GENERATED_UID_SUFFIX}"
    vevent.set_line(make_text_line("UID", uid))
    return uid


class _TimezoneNormalizer:
    """Makes events independent of their file: each TZID becomes an IANA name, or its VTIMEZONE is attached."""

    def __init__(self, calendar: Component, warnings: list[str]) -> None:
        self._definitions = {child.get_text("TZID"): child for child in calendar.children if child.name == "VTIMEZONE"}
        self._warnings = warnings
        self._resolve_cached = cache(self._resolve_tzid)
        self._default_tzid = resolve_timezone_name(tzid) if (tzid := calendar.get_text("X-WR-TIMEZONE")) else None

    def normalize(self, vevent: Component) -> dict[str, Component]:
        """Rewrite the TZID parameters of `vevent`, and return the VTIMEZONEs that it still requires."""
        required_zones = {}
        for index, line in enumerate(vevent.lines):
            if line.parameters and (tzid := line.get_parameter("TZID")):
                if (name := self._resolve_cached(tzid)) != tzid:
                    line = line.with_parameter("TZID", name)
                if name in self._definitions and not get_iana_timezone(name):
                    required_zones[name] = self._definitions[name]
            if self._default_tzid and line.name in _TIME_PROPERTIES and not line.get_parameter("TZID"):
                line = self._apply_default_timezone(
                    line, self._default_tzid, is_recurring=vevent.get_line("RRULE") is not None
                )
            vevent.lines[index] = line
        return required_zones

    def _resolve_tzid(self, tzid: str) -> str:
        if name := resolve_timezone_name(tzid):
            return name
        unescaped_tzid = ContentLine("TZID", tzid).text.strip()
        if unescaped_tzid in self._definitions and self._definitions[unescaped_tzid].children:
            return unescaped_tzid
        if name := resolve_display_name(unescaped_tzid):
            return name
        self._warnings.append(f"The time zone {tzid[:60]!r} is unknown, so its events are taken to be in local time.")
        return ""

    @staticmethod
    def _apply_default_timezone(line: ContentLine, tzid: str, *, is_recurring: bool) -> ContentLine:
        """Apply X-WR-TIMEZONE (`tzid`) to a floating time, or to the UTC start or end of a recurring event."""
        value = line.value.strip().upper()
        if "T" in value and value[-1].isdecimal() and not re.search(r"T.*[+-]", value):
            return line.with_parameter("TZID", tzid)
        if is_recurring and line.name in ("DTSTART", "DTEND") and re.fullmatch(r"[12]\d{7}T\d{6}Z", value):
            try:
                return (
                    parse_time(value[:-1], tzid, {}).with_instant(parse_time(value, "", {}).instant).to_line(line.name)
                )
            except InvalidEventError:
                return line  # reported when the event is validated
        return line
