"""Computes the new start, end and recurrence rule of a changed event."""

from dataclasses import replace
from datetime import UTC, datetime, time, timedelta

from carassist.domain.ontology import Slot
from carassist.domain.records import CalendarEntry
from carassist.domain.request import Request
from carassist.domain.semantics import Discourse, Operation, Role
from carassist.domain.time_spec import DAY, HOUR, TimeOfDay, TimeSpec
from carassist.ical.recurrence import format_rule, parse_rule
from carassist.nlg.events import format_title
from carassist.nlg.formatting import format_time
from carassist.nlg.message import create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import exit_with_message
from carassist.skills.calendar.writing.scheduling import is_calendar_period, require_single_day, schedule_event

_MAX_OVERNIGHT_DURATION = HOUR * 8  # of a new end that names no day and precedes the start time
_SIGNED_OPERATIONS = {
    Operation.SHIFT_LATER: (Operation.SHIFT_LATER, 1),
    Operation.SHIFT_EARLIER: (Operation.SHIFT_LATER, -1),
    Operation.EXTEND: (Operation.EXTEND, 1),
    Operation.SHORTEN: (Operation.EXTEND, -1),
}


def normalize_amount(request: Request, previous: Request | None) -> tuple[Request, Request]:
    """Express a relative change as SHIFT_LATER or EXTEND by the signed `shift`.

    A corrected amount counts from the event as it was before the `previous` change: after "back half an hour", "make it
    an hour" adds 30 minutes. Return a request with the remaining amount and a request with the total amount.
    """
    time_spec, previous_amount = request.time_spec, previous.shift if previous else None
    length = time_spec.duration or DAY * (time_spec.day_count or 0)
    if not (amount := request.shift or length):
        return request, request
    is_bare_length = not (request.shift or time_spec.first_date or time_spec.start_time or time_spec.recurrence)
    is_corrected = request.has_slot(Slot.ANSWER_NO) or Role.REJECTED in request.arguments
    current = request.get_argument(Role.CURRENT)
    is_corrected |= request.is_correction and not (current and current.has_slot(Slot.REF_IT))
    if request.operation in _SIGNED_OPERATIONS:
        operation, sign = _SIGNED_OPERATIONS[request.operation]
        amount = abs(amount) * sign
    elif request.operation == Operation.DEFAULT and previous and previous_amount and is_bare_length:
        operation, amount = previous.operation, amount if previous_amount > timedelta() else -amount
        is_corrected = request.attributes.discourse != Discourse.ADDITION
    elif request.shift and request.operation != Operation.SET_DURATION:
        operation = Operation.SHIFT_LATER
    else:
        resized = replace(request, time_spec=replace(time_spec, duration=abs(amount)), shift=None)
        return (resized, resized) if request.shift else (request, request)
    if not request.shift:
        time_spec = replace(time_spec, duration=None, day_count=None)
    total = replace(request, operation=operation, shift=amount, time_spec=time_spec)
    if is_corrected and previous and previous_amount and previous.operation == operation:
        return replace(total, shift=amount - previous_amount), total
    return total, total


def reschedule_event(
    request: Request, entry: CalendarEntry, context: SkillContext, is_correction: bool = False
) -> CalendarEntry:
    """Return `entry` with the time changes of `request`, whose amount `normalize_amount` has normalized.

    With `is_correction`, a weekday is the one nearest `entry`, and a day period may correct its meridiem.
    """
    time_spec = request.time_spec
    is_resize = request.operation in (Operation.EXTEND, Operation.SHORTEN) and not entry.reminder
    if is_resize and not request.shift and not time_spec.end_time:  # "extend it to seven" names the end
        end_time = time_spec.start_time
        if time_spec.day_period and (resolved_time := time_spec.resolve_start_time()):
            end_time = TimeOfDay(resolved_time.hour, resolved_time.minute)
        time_spec = TimeSpec(last_date=time_spec.last_date or time_spec.first_date, end_time=end_time)
    is_series_end = request.has_slot(Slot.RECURRENCE) and not (
        request.has_slot(Slot.DATE, Slot.TIME) or time_spec.recurrence
    )
    if entry.rule and is_series_end:
        return _end_series(entry, time_spec, context)
    if request.shift and not is_resize:
        shifted = TimeSpec.from_datetime(entry.start + request.shift)
        time_spec = (TimeSpec(shifted.first_date) if entry.all_day else shifted).merge(time_spec)
    if entry.reminder and time_spec.duration and not (time_spec.first_date or time_spec.start_time):
        time_spec = TimeSpec.from_now(context.now, time_spec.duration)  # a reminder has a delay and no duration
    if entry.reminder and time_spec.end_time and not time_spec.start_time:
        time_spec = replace(time_spec, start_time=time_spec.end_time, end_time=None)
    has_own_end = not (time_spec.start_time or time_spec.recurrence or time_spec.all_day or entry.reminder)
    end_spec = TimeSpec()
    if has_own_end and not (entry.all_day and (time_spec.duration or time_spec.end_time)):
        last_date = time_spec.end_date or (None if time_spec.first_date else time_spec.last_date)
        end_spec = TimeSpec(None, last_date, duration=time_spec.duration, day_count=time_spec.day_count)
        end_spec = replace(end_spec, end_time=time_spec.end_time, zone=time_spec.end_time and time_spec.zone)
        time_spec = replace(time_spec, end_time=None, end_date=None, duration=None, day_count=None)
        time_spec = replace(time_spec, last_date=None) if last_date else time_spec
    if replace(time_spec, zone=None, zone_name="") not in (TimeSpec(), TimeSpec(entry.start.date())):
        entry = _move_event(entry, time_spec, context, is_correction)
    if end_spec:
        entry = _set_end(entry, _compute_end(entry, end_spec))
    if request.shift and is_resize:
        entry = _set_end(entry, entry.end + (DAY * int(request.shift / DAY) if entry.all_day else request.shift))
    return entry


def _move_event(entry: CalendarEntry, time_spec: TimeSpec, context: SkillContext, is_correction: bool) -> CalendarEntry:
    duration, old_date = entry.end - entry.start, entry.start.date()
    if is_correction:
        time_spec = time_spec.align_weekday(old_date, context.today)
    if is_calendar_period(time_spec, context.today):  # "to next week" keeps the weekday
        dates = [day for day in time_spec.get_dates(context.today) if day.weekday() == old_date.weekday()]
        time_spec = replace(time_spec, first_date=dates[0], last_date=None) if dates else time_spec
    require_single_day(time_spec, entry, context)
    current = TimeSpec(old_date, all_day=True) if entry.all_day else TimeSpec.from_datetime(entry.start)
    if is_correction and time_spec.day_period and not time_spec.start_time and not entry.all_day:
        hour = TimeOfDay(entry.start.hour % 12 or 12, entry.start.minute, is_meridiem_known=False)
        current = replace(current, start_time=hour)  # "I meant in the evening"
    if time_spec.start_time and not time_spec.first_date and old_date < context.today:
        current = TimeSpec()
    new_entry = schedule_event(entry, current.apply_correction(time_spec), context, HOUR if entry.all_day else duration)
    if new_entry.all_day and entry.all_day and not (time_spec.last_date or time_spec.day_count):
        new_entry = replace(new_entry, end=new_entry.start + duration)
    return replace(new_entry, rule=_inherit_rule_end(entry.rule, new_entry.rule)) if time_spec.recurrence else new_entry


def _compute_end(entry: CalendarEntry, end_spec: TimeSpec) -> datetime:
    """Return the end of `entry` for a spec with only an end day, an end time or a length."""
    zone, last_date = end_spec.zone or entry.start.tzinfo, end_spec.last_date
    if not (end_spec.end_time or last_date):
        return entry.start + DAY * (end_spec.day_count or 0) + (end_spec.duration or timedelta())
    if last_date and not end_spec.end_time:
        return datetime.combine(last_date + DAY * entry.all_day, entry.end.time(), zone)
    assert end_spec.end_time
    times = end_spec.end_time.get_candidate_times()
    end_date = last_date or (entry.end.date() if entry.end - entry.start > _MAX_OVERNIGHT_DURATION else None)
    if end_date and end_date != entry.start.date():
        return datetime.combine(end_date, times[0], zone)
    ends = [datetime.combine(entry.start.date(), end_time, zone) for end_time in times]
    ends += [end + DAY for end in ends if end + DAY - entry.start <= _MAX_OVERNIGHT_DURATION]
    return min((end for end in ends if end > entry.start), default=entry.start)


def _set_end(entry: CalendarEntry, end: datetime) -> CalendarEntry:
    if end <= entry.start:
        times = {"start": format_time(entry.start), "end": format_time(entry.end)}
        raise exit_with_message(create_message("event.ends_too_soon", title=format_title(entry, 6), **times))
    return replace(entry, end=end.astimezone(entry.start.tzinfo))


def _end_series(entry: CalendarEntry, time_spec: TimeSpec, context: SkillContext) -> CalendarEntry:
    """Return `entry` with the occurrence count, last date or day count of `time_spec` as the end of its rule."""
    parts = {name: value for name, value in parse_rule(entry.rule).items() if name not in ("COUNT", "UNTIL")}
    last_date = time_spec.last_date or time_spec.first_date
    if time_spec.day_count:
        last_date = entry.start.date() + DAY * (time_spec.day_count - 1)
    if time_spec.occurrence_count:
        parts["COUNT"] = str(time_spec.occurrence_count)
    elif last_date and last_date >= entry.start.date():
        until = datetime.combine(last_date, time(23, 59), context.now.tzinfo).astimezone(UTC)
        parts["UNTIL"] = f"{last_date:%Y%m%d}" if entry.all_day else f"{until:%Y%m%dT%H%M%SZ}"
    else:
        return entry
    return replace(entry, rule=format_rule(parts))


def _inherit_rule_end(old_rule: str, rule: str) -> str:
    """Copy COUNT and UNTIL from `old_rule` to `rule`, unless `rule` has its own COUNT."""
    end_parts = {name: value for name, value in parse_rule(old_rule).items() if name in ("COUNT", "UNTIL")}
    return rule if "COUNT" in parse_rule(rule) else format_rule(parse_rule(rule) | end_parts)
