"""Apply edits to an event and return its new stored text. Properties that an edit does not change are preserved."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from carassist.domain.records import CalendarEntry
from carassist.ical.components import Component, ContentLine, dump_components, load_components, make_text_line
from carassist.ical.details import write_details
from carassist.ical.recurrence import RecurrenceRule, format_rule, parse_rule, shift_rule_days
from carassist.ical.series import MAX_DATETIME, Instance, Series, get_sequence, is_this_and_future
from carassist.ical.times import DAY, EventTime, get_iana_timezone, to_utc_time


def create_event(uid: str, entry: CalendarEntry, now: datetime) -> str:
    vevent = Component("VEVENT", [make_text_line("UID", uid), to_utc_time(now).to_line("CREATED")])
    _set_entry_times(vevent, _get_default_time_format(entry), entry)
    if entry.rule:
        vevent.set_line(ContentLine("RRULE", format_rule(parse_rule(entry.rule))))
    write_details(vevent, CalendarEntry("", entry.start, entry.end), entry)
    return dump_with_revision([vevent], [], now)


def change_instance(series: Series, instance: Instance, old: CalendarEntry, new: CalendarEntry, now: datetime) -> str:
    """Apply the differences between `old` and `new` to `instance` only."""
    before = str(series)
    vevent = ensure_override(series, instance)
    write_details(vevent, old, new)
    if (new.start, new.end, new.all_day) != (old.start, old.end, old.all_day):
        _set_entry_times(
            vevent, series.get_start(vevent) if new.all_day == old.all_day else _get_default_time_format(new), new
        )
    if new.rule and not series.is_recurring:
        _set_entry_times(vevent, _get_default_time_format(new), new)  # recur in the driver's time zone
        vevent.set_line(ContentLine("RRULE", format_rule(parse_rule(new.rule))))
    return dump_with_revision(series.components, load_components(before), now)


def cancel_instance(series: Series, instance: Instance, now: datetime) -> str | None:
    """Remove `instance` from `series`. Return None if no VEVENT remains."""
    if instance.recurrence_id is None:
        return None
    before = str(series)
    override = ensure_override(series, instance)
    kept = [component for component in series.components if component is not override]
    if series.master:
        series.master.lines.append(instance.recurrence_id.to_line("EXDATE"))
    if not any(component.name == "VEVENT" for component in kept):
        return None
    return dump_with_revision(kept, load_components(before), now)


def change_series(series: Series, instance: Instance, old: CalendarEntry, new: CalendarEntry, now: datetime) -> str:
    """Apply the differences between `old` and `new`, which describe `instance`, to the whole series."""
    before = str(series)
    for vevent in series.vevents:
        write_details(vevent, old, new)
    master, recurrence_id = series.master, instance.recurrence_id
    if not master or not recurrence_id:  # the series consists of overrides only
        return change_instance(series, instance, replace(new, start=old.start, end=old.end), new, now)
    if old.rule and not new.rule:
        single = ensure_override(series, instance)
        single.remove_lines("RECURRENCE-ID")
        _set_entry_times(single, _get_default_time_format(new), new)
        kept = [component for component in series.components if component is single or component.name != "VEVENT"]
        return dump_with_revision(kept, [], now)
    if (new.start, new.end, new.all_day, new.rule) != (old.start, old.end, old.all_day, old.rule):
        _reschedule_series(series, master, instance, recurrence_id, old, new)
    return dump_with_revision(series.components, load_components(before), now)


def _reschedule_series(
    series: Series,
    master: Component,
    instance: Instance,
    recurrence_id: EventTime,
    old: CalendarEntry,
    new: CalendarEntry,
) -> None:
    """Shift the series and its exceptions by the offset by which `instance` moves from `old` to `new`."""
    time_format = series.start if new.all_day == series.start.all_day else _get_default_time_format(new)
    original_start = (
        recurrence_id.instant.astimezone(new.start.tzinfo) if recurrence_id.zone else recurrence_id.local_time
    )
    day = new.start.date() if new.start.date() != old.start.date() else original_start.date()
    time_of_day = (
        new.start.time()
        if (new.start.time(), new.all_day) != (old.start.time(), old.all_day)
        else original_start.time()
    )
    target = time_format.with_instant(datetime.combine(day, time_of_day, new.start.tzinfo)).local_time
    shift, is_resized = target - recurrence_id.local_time, _compute_duration(new) != _compute_duration(old)

    first_start = time_format.with_local_time(series.start.local_time + shift)
    map_start: Callable[[datetime], datetime] = lambda local_time: local_time + shift  # noqa: E731
    if new.rule != old.rule:
        parts = parse_rule(new.rule)
        first_start = _find_first_start(parts, first_start, first_start.local_time)
    else:
        parts = _shift_rule(series, parse_rule(old.rule), time_format, target, recurrence_id.local_time)
        if parts.get("FREQ") in ("MONTHLY", "YEARLY"):  # months differ in length, so instances move unequally
            first_start = _find_first_start(parts, first_start, first_start.local_time - 6 * DAY)
            map_start = _make_start_mapper(parts, first_start, shift)

    spans = {id(vevent): series.get_span(vevent) for vevent in series.vevents}
    overrides, excluded = dict(series.overrides), sorted(series.excluded_starts)
    extra_dates = list(series.iter_dates("RDATE"))
    master_duration = spans[id(master)][1]
    master.remove_lines("EXDATE", "RDATE")
    master.lines += [time_format.with_local_time(map_start(local_time)).to_line("EXDATE") for local_time in excluded]
    master.lines += [
        time_format.with_local_time(series.to_local_start(time) + shift).to_line("RDATE") for time, _ in extra_dates
    ]
    if parts != parse_rule(old.rule):
        master.set_line(ContentLine("RRULE", format_rule(parts)))
    _set_times(master, first_start, _compute_duration(new) if is_resized else master_duration)

    for local_time, vevent in overrides.items():
        start, duration = spans[id(vevent)]
        override_id = time_format.with_local_time(map_start(local_time))
        vevent.set_line(
            override_id.to_line("RECURRENCE-ID").with_parameter("RANGE", "THISANDFUTURE" * is_this_and_future(vevent))
        )
        if vevent is instance.vevent and local_time == recurrence_id.local_time:
            _set_entry_times(vevent, time_format, new)
        # An override that was moved individually keeps its time.
        elif is_this_and_future(vevent) or series.to_local_start(start) == local_time:
            duration = _compute_duration(new) if is_resized and duration == master_duration else duration
            offset = series.to_local_start(start) - local_time
            _set_times(vevent, time_format.with_local_time(override_id.local_time + offset), duration)
    if new.rule != old.rule:
        changed = Series(series.components)
        orphans = [
            vevent
            for local_time, vevent in changed.overrides.items()
            if not changed.find_local_starts(local_time, local_time)[0]
        ]
        series.components[:] = [
            component for component in series.components if not any(component is orphan for orphan in orphans)
        ]


def _shift_rule(
    series: Series, parts: dict[str, str], time_format: EventTime, target: datetime, source: datetime
) -> dict[str, str]:
    if series.rules and (until := series.rules[0].until) and until < MAX_DATETIME:
        last = time_format.with_local_time(
            max(series.find_local_starts(until - 400 * DAY, until)[0], default=until) + (target - source)
        )
        last = last.with_local_time(last.local_time + 6 * DAY) if parts["FREQ"] in ("MONTHLY", "YEARLY") else last
        if target != source or time_format.all_day != series.start.all_day:
            parts["UNTIL"] = (to_utc_time(last.instant) if last.zone else last).to_line("UNTIL").value
    for name, value, old_value in (("BYHOUR", target.hour, source.hour), ("BYMINUTE", target.minute, source.minute)):
        if parts.get(name, "").isdecimal() and value != old_value:
            parts[name] = str(value)
    return shift_rule_days(parts, source, target)


def _find_first_start(parts: dict[str, str], default: EventTime, since: datetime) -> EventTime:
    """Return the first start from `since` that matches BYDAY or BYMONTHDAY, or `default` if neither is set."""
    day_filters = {name: value for name, value in parts.items() if name not in ("COUNT", "UNTIL", "INTERVAL")}
    if not day_filters.keys() & {"BYDAY", "BYMONTHDAY"}:
        return default
    rule = RecurrenceRule(format_rule(day_filters), default.with_local_time(since))
    return default.with_local_time(next(rule.iter_local_starts(since), default.local_time))


def _make_start_mapper(
    parts: dict[str, str], first_start: EventTime, shift: timedelta
) -> Callable[[datetime], datetime]:
    """Return a function that shifts a start by `shift` and snaps it to a rule instance within 7 days."""

    def map_start(local_time: datetime) -> datetime:
        candidates = (
            start
            for start in RecurrenceRule(format_rule(parts), first_start).iter_local_starts(local_time)
            if start >= local_time + shift - 7 * DAY
        )
        nearest = next(candidates, local_time + shift)
        return nearest if nearest <= local_time + shift + 7 * DAY else local_time + shift

    return map_start


def ensure_override(series: Series, instance: Instance) -> Component:
    """Return the VEVENT that describes only `instance`, adding an override to `series` if necessary."""
    if (recurrence_id := instance.recurrence_id) is None:
        return instance.vevent
    if series.overrides.get(recurrence_id.local_time) is not instance.vevent:
        series.components.append(_create_override(series, instance, recurrence_id))
        return series.components[-1]
    if is_this_and_future(instance.vevent):  # transfer THISANDFUTURE to the next instance
        later_instances, _ = series.expand(recurrence_id.local_time, recurrence_id.local_time + 800 * DAY)
        for successor in later_instances:
            if (
                successor.vevent is instance.vevent
                and successor.recurrence_id
                and successor.recurrence_id.local_time > recurrence_id.local_time
            ):
                series.components.append(_create_override(series, successor, successor.recurrence_id, "THISANDFUTURE"))
                break
        instance.vevent.set_line(recurrence_id.to_line("RECURRENCE-ID"))
    return instance.vevent


def _create_override(series: Series, instance: Instance, recurrence_id: EventTime, range_value: str = "") -> Component:
    vevent = instance.vevent.copy()
    vevent.remove_lines("RRULE", "RDATE", "EXDATE", "EXRULE")
    vevent.set_line(recurrence_id.to_line("RECURRENCE-ID").with_parameter("RANGE", range_value))
    _set_times(vevent, series.start.with_instant(instance.start), instance.end - instance.start)
    return vevent


def _get_default_time_format(entry: CalendarEntry) -> EventTime:
    """Return the start of `entry` in the representation for new events: the driver's time zone."""
    local_time, key = entry.start.replace(tzinfo=None), getattr(entry.start.tzinfo, "key", None) or ""
    if entry.all_day:
        return EventTime(local_time, all_day=True)
    if zone := get_iana_timezone(key):
        return EventTime(local_time, zone, key)
    return EventTime(local_time) if entry.rule else to_utc_time(entry.start)


def _compute_duration(entry: CalendarEntry) -> timedelta:
    if entry.all_day:
        return max(DAY, entry.end.date() - entry.start.date())
    return entry.end.astimezone(UTC) - entry.start.astimezone(UTC)


def _set_entry_times(vevent: Component, time_format: EventTime, entry: CalendarEntry) -> None:
    is_floating = not time_format.zone and not entry.all_day
    _set_times(
        vevent,
        time_format.with_instant(entry.start),
        entry.end - entry.start if is_floating else _compute_duration(entry),
    )


def _set_times(vevent: Component, start: EventTime, duration: timedelta) -> None:
    vevent.set_line(start.to_line("DTSTART"))
    vevent.remove_lines("DURATION")
    if duration:
        vevent.set_line(start.with_instant(start.instant + duration).to_line("DTEND"))
    else:
        vevent.remove_lines("DTEND")  # RFC 5545 requires DTEND > DTSTART
    if vevent.get_line("X-MICROSOFT-CDO-ALLDAYEVENT"):
        vevent.set_line(ContentLine("X-MICROSOFT-CDO-ALLDAYEVENT", str(start.all_day).upper()))


def dump_with_revision(components: list[Component], before: list[Component], now: datetime) -> str:
    """Return the stored text, with new timestamps and SEQUENCE in each VEVENT that is not in `before`.

    Other clients ignore a change that lacks them.
    """
    for component in components:
        if component.name == "VEVENT" and component not in before:
            component.set_line(to_utc_time(now).to_line("DTSTAMP"))
            component.set_line(to_utc_time(now).to_line("LAST-MODIFIED"))
            sequence = get_sequence(component) + 1 if before or component.get_line("SEQUENCE") else 0
            component.set_line(ContentLine("SEQUENCE", str(sequence)))
    return dump_components(components)
