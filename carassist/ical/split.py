"""Split a recurring event into two series, for "this and following" edits."""

from datetime import datetime, timedelta
from itertools import takewhile

from carassist.ical.components import Component, ContentLine, load_components, make_text_line
from carassist.ical.edits import dump_with_revision
from carassist.ical.recurrence import RecurrenceRule, format_rule, parse_rule
from carassist.ical.series import MIN_DATETIME, Series, is_this_and_future
from carassist.ical.times import EventTime, InvalidEventError, to_utc_time

_IRREGULAR_SERIES_MESSAGE = "it repeats too irregularly to be changed from one day on"


def truncate_series(text: str, split_time: EventTime, now: datetime) -> str | None:
    """Return the series `text` with only its instances before `split_time`, or None if there are none."""
    series = Series.from_text(text)
    if not series.master:
        raise InvalidEventError(_IRREGULAR_SERIES_MESSAGE)
    if series.start.local_time >= split_time.local_time:
        return None
    last = split_time.with_local_time(split_time.local_time - timedelta(seconds=1))
    until = (to_utc_time(last.instant) if last.zone else last).to_line("UNTIL").value
    rules = []
    for line in series.master.get_lines("RRULE"):
        parts = parse_rule(line.value)
        if any(
            local_time >= split_time.local_time
            for local_time in RecurrenceRule(line.value, series.start).iter_local_starts(split_time.local_time)
        ):
            parts = {name: value for name, value in parts.items() if name != "COUNT"} | {"UNTIL": until}
        rules.append(ContentLine("RRULE", format_rule(parts)))
    return dump_with_revision(
        _select_side(series, series.master, rules, split_time, keep_later=False), load_components(text), now
    )


def create_successor_series(text: str, split_time: EventTime, uid: str, now: datetime) -> str:
    """Return the instances of `text` from `split_time` onward as a new series with the UID `uid`."""
    series = Series.from_text(text)
    master = series.master
    has_earlier_range_override = any(
        is_this_and_future(vevent)
        for local_time, vevent in series.overrides.items()
        if local_time < split_time.local_time
    )
    if (
        not master
        or len(series.rules) != 1
        or has_earlier_range_override
        or split_time.local_time not in (local_times := _list_starts_until(series.rules[0], split_time))
    ):
        raise InvalidEventError(_IRREGULAR_SERIES_MESSAGE)
    parts = parse_rule(master.get_lines("RRULE")[0].value)
    if parts.get("COUNT", "").lstrip("0").isdecimal():
        parts["COUNT"] = str(int(parts["COUNT"]) - len(local_times) + 1)
    _, duration = series.get_span(master)
    components = _select_side(series, master, [ContentLine("RRULE", format_rule(parts))], split_time, keep_later=True)
    master.set_line(split_time.to_line("DTSTART"))
    if master.get_line("DTEND"):
        master.set_line(split_time.with_instant(split_time.instant + duration).to_line("DTEND"))
    for vevent in series.vevents:
        vevent.set_line(make_text_line("UID", uid))
    return dump_with_revision(components, [], now)


def _list_starts_until(rule: RecurrenceRule, split_time: EventTime) -> list[datetime]:
    return list(takewhile(lambda local_time: local_time <= split_time.local_time, rule.iter_local_starts(MIN_DATETIME)))


def _select_side(
    series: Series, master: Component, rules: list[ContentLine], split_time: EventTime, keep_later: bool
) -> list[Component]:
    """Set `rules` on `master`, and keep only the RDATEs, EXDATEs and overrides on one side of `split_time`."""
    dates = [
        line._replace(value=value)
        for line in (*master.get_lines("RDATE"), *master.get_lines("EXDATE"))
        for value in filter(str.strip, line.value.split(","))
        if (series.to_local_start(series.parse_line_time(line, value.partition("/")[0])) >= split_time.local_time)
        == keep_later
    ]
    master.remove_lines("RRULE", "RDATE", "EXDATE")
    master.lines += [*rules, *dates]
    return [
        component
        for component in series.components
        if not (recurrence_id := component.get_line("RECURRENCE-ID"))
        or (series.to_local_start(series.parse_line_time(recurrence_id)) >= split_time.local_time) == keep_later
    ]
