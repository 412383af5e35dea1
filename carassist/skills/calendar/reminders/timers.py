"""Sets, reports, changes and cancels timers. A timer is a reminder whose start is exact to the second."""

from dataclasses import replace
from datetime import UTC, timedelta

from carassist.core.names import clean_title, compute_word_coverage, matches_any_name, remove_last_word
from carassist.domain.ontology import Intent, Slot, SlotGroup
from carassist.domain.records import (
    AddEvent,
    CalendarEntry,
    CancelEvent,
    ChangeEvent,
    Occurrence,
    UndoableTransaction,
    create_event_uid,
)
from carassist.domain.request import Request, Subject
from carassist.domain.semantics import Assertion, Discourse, ItemType, Operation, Role
from carassist.domain.time_spec import DAY, TimeSpec, add_elapsed_time
from carassist.nlg.events import format_list_title
from carassist.nlg.formatting import capitalize_first, format_list, format_time, truncate_words
from carassist.nlg.message import create_message
from carassist.nlg.reminders import format_timer_adjective, format_timer_length
from carassist.skills.api.context import SkillContext, SlotMemory
from carassist.skills.api.guards import choose_option, require_confirmation, require_valid_time_spec
from carassist.skills.api.result import (
    ChoiceOption,
    MemoryUpdates,
    SkillResult,
    Status,
    create_result,
    exit_with_message,
    exit_with_question,
)
from carassist.skills.resolution.event_matching import get_item_type, get_specific_title
from carassist.skills.resolution.events import selects_all

_MAX_TIMER_LENGTH = DAY * 7  # of the search for running timers
_SIGNS = {Operation.EXTEND: 1, Operation.SHIFT_LATER: 1, Operation.SHORTEN: -1, Operation.SHIFT_EARLIER: -1}


def set_timer(request: Request, context: SkillContext) -> SkillResult:
    length, label = _require_length(request, context), _get_label(request)
    end = add_elapsed_time(context.now, length).replace(microsecond=0)
    entry = CalendarEntry(_format_timer_title(label, length), end, end, reminder=True, alert_type=ItemType.TIMER)
    timer = Occurrence(create_event_uid(entry), entry, busy=False)
    values = {"length": format_timer_length(length), "label": f", {truncate_words(label)}" if label else ""}
    return create_result(
        create_message("timer.saved", clock=format_time(end), **values),
        write=UndoableTransaction(f"setting {format_list_title(entry)}", (AddEvent(timer.uid, entry),)),
        confirmation_prompt=create_message("timer.propose", **values),
        memory_updates={**_build_timer_memory(timer), "event_just_added": True},
    )


def answer_timer_query(request: Request, context: SkillContext) -> SkillResult | None:
    """Report the time left on the timers that `request` names. Return None if it asks about something else."""
    is_bare_countdown = (
        (request.operation == Operation.TIME_UNTIL or request.has_slot(Slot.ASK_DURATION))
        and _is_undescribed(request)
        and not (request.time_spec or context.memory.event)
    )
    if not (_refers_to_timer(request, context) or (is_bare_countdown and _find_running_timers(context))):
        return None
    is_explicit = request.attributes.item == ItemType.TIMER or request.operation == Operation.TIME_UNTIL
    if not (is_explicit or request.has_slot(SlotGroup.ASK, SlotGroup.WHAT, Slot.REF_IT)):
        return None  # "what have I got" asks for the agenda, also after a timer was set
    timers = _require_timers(request, context)
    items = [f"{format_list_title(timer.entry)} has {_format_remaining_time(timer, context)} left" for timer in timers]
    options = tuple(_create_option(timer, context) for timer in timers)
    return create_result(
        create_message("timer.remaining", *items),
        facts={Assertion.EXISTS: True},
        memory_updates={"event": None, "listed_options": options} if timers[1:] else _build_timer_memory(timers[0]),
    )


def change_timer(request: Request, description: Request, context: SkillContext) -> SkillResult | None:
    """Restart a timer with a new length, or move its end. Return None if `request` changes something else."""
    if not _refers_to_timer(description, context) or request.has_slot(Slot.NEW_NAME, Slot.NOTE):
        return None
    timer = _choose_timer(description, context)
    length, title = _require_length(request, context), timer.entry.title
    is_addition = request.attributes.discourse == Discourse.ADDITION or Role.ADDED in request.arguments
    sign = _SIGNS.get(request.operation) or (-1 if request.shift and request.shift < timedelta() else 0)
    if (sign or is_addition or request.shift) and not request.time_spec.start_time:
        end = add_elapsed_time(timer.entry.start, length * (sign or 1))
    else:
        end = add_elapsed_time(context.now, length).replace(microsecond=0)
        title = _format_timer_title("", length) if title[0].isdigit() else title
    name = format_list_title(timer.entry)
    if end.timestamp() <= context.now.timestamp():
        raise exit_with_message(
            create_message("timer.too_short", name=name, length=_format_remaining_time(timer, context))
        )
    changed_timer = replace(timer, entry=replace(timer.entry, title=title, start=end, end=end))
    values = {"name": name if title == timer.entry.title else "your timer"}
    values["length"] = _format_remaining_time(changed_timer, context)
    return create_result(
        create_message("timer.changed", clock=format_time(end), **values),
        write=UndoableTransaction(f"the change to {name}", (ChangeEvent(timer, changed_timer.entry),)),
        confirmation_prompt=create_message("timer.propose_change", **values),
        memory_updates={**_build_timer_memory(changed_timer), "event_just_changed": True},
    )


def cancel_timers(request: Request, context: SkillContext) -> SkillResult | None:
    """Cancel the running timers that `request` names. Return None if it cancels something else."""
    if not _refers_to_timer(request, context) or (selects_all(request) and get_item_type(request) != ItemType.TIMER):
        return None
    timers = _require_timers(request, context) if selects_all(request) else [_choose_timer(request, context)]
    what = f"all {len(timers)} timers" if timers[2:] else format_list(format_list_title(item.entry) for item in timers)
    question = create_message("event.propose_cancel", what=what)
    require_confirmation(request, question)
    return create_result(
        create_message("event.cancelled", what=what),
        write=UndoableTransaction(f"the cancellation of {what}", tuple(map(CancelEvent, timers))),
        confirmation_prompt=question,
        memory_updates={"event": None, "listed_options": ()},
    )


def claim_countdown_question(request: Request, memory: SlotMemory) -> Request | None:
    """Make "how long is left" a calendar question if it names a timer, or follows one and no route is active."""
    is_countdown = request.intent == Intent.ROUTE_ETA or (
        request.intent == Intent.CLOCK and request.operation == Operation.TIME_UNTIL
    )
    asks_only_duration = request.slots.keys() <= {Slot.ASK_DURATION, Slot.ASK_TIME, Slot.REF_IT}
    is_driving = memory.trip and not memory.trip.has_arrived
    follows_timer = memory.event and memory.event.entry.alert_type == ItemType.TIMER and not is_driving
    is_plain = request.operation in (Operation.DEFAULT, Operation.TIME_UNTIL, Operation.TRIP_REMAINING)
    is_about_timer = follows_timer or request.attributes.item == ItemType.TIMER
    if is_countdown and is_plain and is_about_timer and asks_only_duration and not request.arguments:
        return replace(request, intent=Intent.CALENDAR_QUERY, operation=Operation.TIME_UNTIL, alternatives=())
    return None


def _require_length(request: Request, context: SkillContext) -> timedelta:
    """Return the stated length, or the time until the stated end. Exit with a question if there is neither."""
    question = create_message("timer.ask_length")
    time_spec = next(
        (item.time_spec for item in (request, *request.arguments.get(Role.ADDED, ())) if item.time_spec), None
    )
    time_spec = time_spec or TimeSpec()
    require_valid_time_spec(time_spec, question)
    end = replace(time_spec, start_time=time_spec.start_time or time_spec.end_time).resolve_start(context.now)
    length = time_spec.duration or abs(request.shift or DAY * (time_spec.day_count or 0))
    if not length and end:
        length = end.astimezone(UTC) - context.now.replace(microsecond=0)
    if not timedelta() < length <= _MAX_TIMER_LENGTH:
        raise exit_with_question(Slot.DURATION, question)
    return length


def _get_label(request: Request) -> str:
    return remove_last_word(clean_title(request[Slot.NEW_NAME] or get_specific_title(request)), ItemType.TIMER)


def _format_timer_title(label: str, length: timedelta) -> str:
    return capitalize_first(f"{label or format_timer_adjective(length)} timer")


def _format_remaining_time(timer: Occurrence, context: SkillContext) -> str:
    return format_timer_length(timer.entry.start.astimezone(UTC) - context.now.replace(microsecond=0))


def _build_timer_memory(timer: Occurrence) -> MemoryUpdates:
    return {"event": timer, "focus": Subject.EVENT, "listed_options": ()}


def _is_undescribed(request: Request) -> bool:
    has_name = request.mentions_slot(SlotGroup.WHAT, SlotGroup.WHO, SlotGroup.WHERE, SlotGroup.PICK)
    return not has_name and request.attributes.item == ItemType.UNSPECIFIED


def _refers_to_timer(request: Request, context: SkillContext) -> bool:
    if isinstance(request.referent, Occurrence):
        return request.referent.entry.alert_type == ItemType.TIMER
    event = context.memory.event
    is_focused = event and event.entry.alert_type == ItemType.TIMER and not request.time_spec
    return get_item_type(request) == ItemType.TIMER or bool(is_focused and _is_undescribed(request))


def _find_running_timers(context: SkillContext) -> list[Occurrence]:
    events = context.get_events(context.now, context.now + _MAX_TIMER_LENGTH + DAY)
    return [event for event in events if event.entry.alert_type == ItemType.TIMER]


def _require_timers(request: Request, context: SkillContext) -> list[Occurrence]:
    """Return the running timers with the label or length in `request`. Exit if there are none."""
    duration, label, timers = request.time_spec.duration, _get_label(request), _find_running_timers(context)
    adjective = format_timer_adjective(duration) if duration else ""
    if label:
        timers = [timer for timer in timers if matches_any_name(label, timer.entry.title)]
    elif adjective:
        timers = [timer for timer in timers if compute_word_coverage(adjective, timer.entry.title) == 1]
    if not timers:
        message = create_message("timer.none", name=f"{truncate_words(label or adjective)} timer".lstrip())
        raise exit_with_message(message, facts={Assertion.EXISTS: False}, status=Status.NOT_FOUND)
    referent = request.referent or (context.memory.event if _is_undescribed(request) else None)
    return [timer for timer in timers if isinstance(referent, Occurrence) and timer.uid == referent.uid] or timers


def _choose_timer(request: Request, context: SkillContext) -> Occurrence:
    options = [_create_option(timer, context) for timer in _require_timers(request, context)]
    timer: Occurrence = choose_option(request, Subject.EVENT, options, create_message("timer.choose"))
    return timer


def _create_option(timer: Occurrence, context: SkillContext) -> ChoiceOption:
    entry, name = timer.entry, format_list_title(timer.entry)
    label = f"{name} with {_format_remaining_time(timer, context)} left"
    return ChoiceOption(timer, label, name, (entry.title,), (entry.start, entry.end))
