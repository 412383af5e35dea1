"""Resolves a request's description of an event to calendar occurrences."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta

from carassist.core.names import get_search_terms, matches_any_name
from carassist.domain.ontology import Slot, SlotGroup
from carassist.domain.records import CalendarEntry, Occurrence
from carassist.domain.request import Determiner, Request, Subject
from carassist.domain.semantics import Assertion, ItemType, Operation, Role, Scope, Tense
from carassist.domain.time_spec import DAY, YEAR, TimeSpec
from carassist.nlg.events import format_event_time, format_list_title, format_start_time, format_title
from carassist.nlg.formatting import format_list, format_period, format_proper_name, truncate_words
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.guards import choose_option, require_valid_time_spec
from carassist.skills.api.result import ChoiceOption, Status, exit_with_message, exit_with_question
from carassist.skills.resolution.event_matching import (
    ALERT_TYPES,
    filter_events,
    filter_partial_matches,
    get_description_terms,
    get_named_people,
    get_specific_title,
    has_event_description,
    is_reminder_request,
    prefer_events,
)
from carassist.storage.calendar import linked_reminders

_SCAN_HORIZON = DAY * 40  # of the lookups that cannot use the word index
_MAX_SCANNED_EVENT_COUNT = 150


def get_event_arguments(request: Request, role: Role) -> list[Request]:
    """Return the items with `role`, each with the dialogue state of `request`, ready for a lookup.

    The item type, operation, owners and referent describe the request's own event, so anchors and exclusions omit them.
    """
    items = [replace(item, selections=request.selections) for item in request.arguments.get(role, ())]
    if role not in (Role.CURRENT, Role.VALUE):
        return items
    referent = request.referent if len(items) == 1 else None
    owners = {Role.OWNER: request.arguments.get(Role.OWNER, ())} if len(items) == 1 else {}
    return [
        replace(
            item,
            attributes=request.attributes,
            operation=request.operation,
            arguments=owners,
            referent=item.referent or referent,
        )
        for item in items
    ]


def is_event_reference(item: Request) -> bool:
    """Return whether an anchor or exclusion names an event ("my two o'clock") instead of a time ("two o'clock")."""
    return item.has_slot(SlotGroup.WHAT, SlotGroup.WHO, SlotGroup.PICK, SlotGroup.REF) or (
        item.determiners.get(Slot.TIME) == Determiner.POSSESSIVE
    )


def selects_all(request: Request) -> bool:
    """Return whether `request` applies to every match or to a whole series."""
    scope = request.attributes.scope
    return scope in (Scope.SERIES, Scope.ALL_MATCHES) or (scope != Scope.OCCURRENCE and request.has_slot(Slot.PICK_ALL))


def has_earlier_occurrence(event: Occurrence, context: SkillContext) -> bool:
    """Return whether the series of `event` has an occurrence in the 5 years before it."""
    start = event.entry.start
    lookbacks = (DAY * 40, YEAR * 5) if event.entry.rule else ()
    return any(context.store.calendar.find_by_uid(event.uid, start - lookback, start) for lookback in lookbacks)


def find_matching_events(request: Request, context: SkillContext, time_spec: TimeSpec) -> list[Occurrence]:
    """Return the occurrences that match `request` and `time_spec`, in time order, by name or else by meaning.

    Without a date, return only the next occurrence of each series, or the latest match for "when was my last ...".
    """
    start, end = _get_search_window(time_spec, context)
    if not time_spec.first_date and _asks_for_previous_event(request):
        return filter_events(_search_events(request, context, context.now - YEAR, context.now), request, time_spec)[-1:]
    if time_spec.first_date:
        events = filter_events(context.get_events(start, end), request, time_spec)
    else:
        events = _search_until_match(request, context, time_spec)
    if not events and has_event_description(request):
        scanned_events = _scan_events(context, start, end)
        events = filter_events(scanned_events, request, time_spec) or filter_events(
            scanned_events, request, time_spec, by_meaning=True
        )
    return events if time_spec.first_date else _keep_next_occurrences(events, context)


def find_partial_matches(request: Request, context: SkillContext, time_spec: TimeSpec) -> list[Occurrence]:
    """Return the occurrences that match only a part of the description. Acting on one requires confirmation."""
    start, end = _get_search_window(time_spec, context)
    events = filter_partial_matches(_search_events(request, context, start, end), request, time_spec)
    return events if time_spec.first_date else _keep_next_occurrences(events, context)


def keep_first_per_series(events: list[Occurrence]) -> list[Occurrence]:
    first_by_uid = {occurrence.uid: occurrence for occurrence in reversed(events)}
    return [occurrence for occurrence in events if first_by_uid[occurrence.uid] is occurrence]


def get_focused_event(request: Request, context: SkillContext) -> Occurrence | None:
    """Return the current stored version of the request's referent or of the event in memory, or None."""
    event = request.referent if isinstance(request.referent, Occurrence) else context.memory.event
    if event is None:
        return None
    start = event.entry.start
    concurrent_events = context.get_events(start, start + timedelta(seconds=1))
    events = [
        occurrence
        for occurrence in concurrent_events
        if occurrence.uid == event.uid and occurrence.entry.start == start
    ]
    if not (events or event.entry.rule or context.pending_writes):  # an undo or a sync may have changed its start
        events = context.store.calendar.find_by_uid(event.uid, context.now - YEAR, context.now + YEAR)
    return events[0] if events else None


def find_candidate_events(request: Request, context: SkillContext, time_spec: TimeSpec) -> list[Occurrence]:
    """Return the occurrences that a single-event request can refer to.

    If the dialogue state identifies one, return only that one.
    """
    focused_event, title = get_focused_event(request, context), request[Slot.TITLE]
    is_described = has_event_description(request)
    if focused_event and is_reminder_request(request) and not focused_event.entry.reminder:
        if not (is_described or time_spec or selects_all(request)) and (
            reminders := find_linked_reminders(focused_event, context)
        ):
            return reminders
        focused_event = None
    if focused_event and request.attributes.item in ALERT_TYPES:
        focused_event = focused_event if focused_event.entry.alert_type == request.attributes.item else None
    if focused_event and isinstance(request.referent, Occurrence) and not is_described:
        return [focused_event]
    is_last_written = request.ordinal == -1 and context.memory.has_recent_write and request.has_slot(Slot.REF_IT)
    if focused_event and is_last_written and not (is_described or time_spec):  # "that last one"
        return [focused_event]
    has_rank = request.has_slot(Slot.PICK_NEXT) or request.ordinal is not None
    names_type = bool(title) or request.attributes.item != ItemType.UNSPECIFIED
    selects_every_reminder = (
        is_reminder_request(request)
        and selects_all(request)
        and request.attributes.scope not in (Scope.SERIES, Scope.THIS_AND_FUTURE)
    )
    if not (is_described or time_spec or has_rank or selects_every_reminder or request.has_slot(SlotGroup.WHERE)):
        if focused_event and (
            context.memory.event_just_added or not _names_different_event(request, focused_event.entry)
        ):
            return [focused_event]
        if not is_reminder_request(request) and (
            (listed_events := _get_listed_events(request, context)) or not names_type
        ):
            return listed_events
    events = find_matching_events(request, context, time_spec)
    if has_rank:
        return _select_by_rank(request, context, events, time_spec)
    if selects_all(request) and time_spec.first_date:
        return events
    if title and not is_described:
        events = prefer_events(events, lambda entry: matches_any_name(title, entry.title))
    if time_spec.start_time and not time_spec.first_date and not is_described:
        events = [event for event in events if event.entry.start.date() == events[0].entry.start.date()]
    if not focused_event or selects_all(request):
        return events
    if not time_spec.first_date and any(event.uid == focused_event.uid for event in events):
        return [focused_event]
    refers_to_focus = request.has_slot(Slot.REF_IT, SlotGroup.ASK) or (
        (context.memory.event_just_added or context.memory.event_just_changed) and not title
    )
    return [focused_event] if refers_to_focus and focused_event in events else events


def resolve_event(
    request: Request, context: SkillContext, time_spec: TimeSpec, question: ResponseMessage
) -> Occurrence:
    """Return the one event that `request` refers to. Raise `SkillEarlyExit` if there are none or several."""
    return choose_event(request, context, require_candidate_events(request, context, time_spec, question))


def choose_event(
    request: Request, context: SkillContext, events: list[Occurrence], template_name: str = "event.choose"
) -> Occurrence:
    """Return the only or the selected one of `events`, or exit with a choice question."""
    options = [create_event_option(event, context.today) for event in events]
    event: Occurrence = choose_option(request, Subject.EVENT, options, create_message(template_name))
    return event


def require_candidate_events(
    request: Request, context: SkillContext, time_spec: TimeSpec, question: ResponseMessage, allow_partial: bool = False
) -> list[Occurrence]:
    """Return at least one candidate event. `allow_partial` falls back on `find_partial_matches`.

    Otherwise raise `SkillEarlyExit`, with `question` if `request` has no search criteria and `Status.NOT_FOUND` if it
    has.
    """
    require_valid_time_spec(time_spec)
    events = find_candidate_events(request, context, time_spec)
    if not events and allow_partial and has_event_description(request):
        events = find_partial_matches(request, context, time_spec)
    if events:
        return keep_first_per_series(events) if request.attributes.scope == Scope.THIS_AND_FUTURE else events
    has_criteria = time_spec or has_event_description(request) or request.has_slot(Slot.TITLE, Slot.PICK_NEXT)
    if has_criteria or is_reminder_request(request) or context.store.calendar.is_empty():
        message = create_not_found_message(request, context, time_spec)
        raise exit_with_message(message, facts={Assertion.EXISTS: False}, status=Status.NOT_FOUND, event=None)
    raise exit_with_question(Slot.TITLE, question)


def find_linked_reminders(event: Occurrence, context: SkillContext) -> list[Occurrence]:
    """Return the future reminders that were set ahead of `event`."""
    return linked_reminders.find_linked_reminders(context.store.calendar, event, context.now)


def create_not_found_message(request: Request, context: SkillContext, time_spec: TimeSpec) -> ResponseMessage:
    if context.store.calendar.is_empty() and not context.pending_writes:
        return create_message("event.empty")
    what = truncate_words(request[Slot.TITLE]) or "event"
    if is_reminder_request(request):
        noun = request.attributes.item if request.attributes.item in ALERT_TYPES else "reminder"
        what = f"{noun} about {what}" if get_specific_title(request) else noun
    if people := get_named_people(request):
        what += f" with {truncate_words(format_list(map(format_proper_name, people)), 4)}"
    default_period = "in the past year" if _asks_for_previous_event(request) else "coming up"
    return create_message(
        "event.none", what=what, when=format_period(time_spec, context.today) if time_spec else default_period
    )


def create_event_option(event: Occurrence, today: date, include_date: bool = True) -> ChoiceOption:
    """Return the choice option for `event`. Without `include_date`, the label has only the start time."""
    entry = event.entry
    time_text = format_event_time(entry, today) if include_date else format_start_time(entry)
    label = f"{format_list_title(entry)} {time_text}"
    keywords = (entry.title, entry.location, entry.topic[:200], *entry.people)
    return ChoiceOption(
        event, label, f"{format_title(entry, 3)} {format_event_time(entry, today)}", keywords, (entry.start, entry.end)
    )


def _asks_for_previous_event(request: Request) -> bool:
    return request.attributes.tense == Tense.PAST and request.ordinal == -1


def _get_listed_events(request: Request, context: SkillContext) -> list[Occurrence]:
    values = (option.value for option in context.memory.listed_options if isinstance(option.value, Occurrence))
    return [event for value in values if (event := get_focused_event(replace(request, referent=value), context))]


def _names_different_event(request: Request, entry: CalendarEntry) -> bool:
    """Return whether a generic noun, as in "my meeting", does not match the focused `entry`."""
    title = request[Slot.TITLE]
    if entry.reminder and is_reminder_request(request):
        return False
    if not title or matches_any_name(title, entry.title) or request.operation == Operation.SNOOZE:
        return False
    return request.determiners.get(Slot.TITLE) == Determiner.POSSESSIVE or (
        matches_any_name("meeting", title) and matches_any_name("appointment", entry.title)
    )


def _select_by_rank(
    request: Request, context: SkillContext, events: list[Occurrence], time_spec: TimeSpec
) -> list[Occurrence]:
    if not (has_event_description(request) or is_reminder_request(request)):
        events = prefer_events(events, lambda entry: not (entry.reminder or entry.all_day))
    if request.ordinal is None:
        return prefer_events(events, lambda entry: entry.start >= context.now)[:1]
    if not (time_spec.first_date or has_event_description(request)):
        events = [event for event in events if event.entry.start.date() == events[0].entry.start.date()]
    return events[request.ordinal :][:1]


def _keep_next_occurrences(events: list[Occurrence], context: SkillContext) -> list[Occurrence]:
    return keep_first_per_series(prefer_events(events, lambda entry: entry.end >= context.now))


def _get_search_window(time_spec: TimeSpec, context: SkillContext) -> tuple[datetime, datetime]:
    dates = time_spec.get_dates(context.today)
    if time_spec.instant:
        return time_spec.instant, time_spec.instant + timedelta(seconds=1)
    start = datetime.combine(dates[0], time(), context.now.tzinfo)
    return start, start + (dates[-1] - dates[0] + DAY if time_spec.first_date or time_spec.day_count else YEAR)


def _search_until_match(request: Request, context: SkillContext, time_spec: TimeSpec) -> list[Occurrence]:
    """Widen the search window only until there is a match, so that latency does not grow with the calendar size."""
    start, end = _get_search_window(time_spec, context)
    horizons = [] if has_event_description(request) or selects_all(request) else [_SCAN_HORIZON]
    if horizons and not request.has_slot(SlotGroup.WHERE):
        horizons.insert(0, DAY * (2 if request.has_slot(Slot.PICK_NEXT) else 8))
    for horizon in (*horizons, YEAR):
        events = filter_events(_search_events(request, context, start, min(start + horizon, end)), request, time_spec)
        if any(event.busy or is_reminder_request(request) for event in events if event.entry.start >= context.now):
            break
    return events


def _search_events(request: Request, context: SkillContext, start: datetime, end: datetime) -> list[Occurrence]:
    if not (terms := get_description_terms(request)):
        return context.get_events(start, end)
    events = context.store.calendar.search(get_search_terms(" ".join(terms)), start, end)
    return context.apply_pending_writes(events, start, end)


def _scan_events(context: SkillContext, start: datetime, end: datetime) -> list[Occurrence]:
    return context.get_events(start, min(end, start + _SCAN_HORIZON))[:_MAX_SCANNED_EVENT_COUNT]
