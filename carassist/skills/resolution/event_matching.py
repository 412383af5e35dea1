"""Scores calendar entries against the title, people, topic, location and item type that a request names."""

from collections.abc import Callable, Sequence

from carassist.core import names
from carassist.domain.ontology import Slot
from carassist.domain.records import CalendarEntry, Occurrence
from carassist.domain.request import Request
from carassist.domain.semantics import ItemType, Operation, Role
from carassist.domain.time_spec import TimeSpec

CONFIDENT_MATCH_THRESHOLD = 0.87  # a lower title score gives UNCERTAIN_MATCH_CONFIDENCE
UNCERTAIN_MATCH_CONFIDENCE = 0.4  # low enough that a write requires confirmation
_MIN_MATCH_SCORE = 0.78
_TIED_MATCH_SCORE = 0.88  # "lunch" matches "Client lunch" as well as "Lunch"
_TIE_MARGIN = 0.04
_MIN_PARTIAL_COVERAGE = 0.5
ALERT_TYPES = (ItemType.TIMER, ItemType.ALARM)
_REMINDER_TYPES = (ItemType.REMINDER, *ALERT_TYPES)


def get_specific_title(request: Request) -> str:
    """Return the `what.title` slot, or "" if it has only generic nouns such as "meeting"."""
    return "" if names.is_generic_title(request[Slot.TITLE]) else request[Slot.TITLE]


def get_named_people(request: Request) -> list[str]:
    """Return the attendees and owners that `request` names."""
    items = (request, *request.arguments.get(Role.OWNER, ()))
    return [name for item in items for value in item.slots.get(Slot.PERSON, ()) for name in names.split_names(value)]


def get_description_terms(request: Request) -> list[str]:
    """Return the specific title, people and topic that `request` names."""
    return list(filter(None, (get_specific_title(request), *get_named_people(request), request[Slot.TOPIC])))


def has_event_description(request: Request) -> bool:
    return bool(get_description_terms(request))


def get_item_type(request: Request) -> ItemType:
    """Return the predicted item type, or else the one that a title such as "parking timer" ends with."""
    if request.attributes.item != ItemType.UNSPECIFIED:
        return request.attributes.item
    item_types = (item_type for item_type in ALERT_TYPES if names.ends_with_word(request[Slot.TITLE], item_type))
    return next(item_types, ItemType.UNSPECIFIED)


def is_reminder_request(request: Request) -> bool:
    """Return whether only reminders may match: "don't remind me about the dentist" excludes the appointment."""
    title = request[Slot.TITLE]
    return request.attributes.item in _REMINDER_TYPES or (
        names.is_generic_title(title) and names.matches_any_name("reminder", title)
    )


def score_title_match(query: str, entry: CalendarEntry) -> float:
    """Score `query` against the title, attendees and location of `entry`, from 0 to 1."""
    keywords = names.extract_title_keywords(query)
    scores = [names.compute_title_similarity(query, entry.title)]
    if names.compute_word_coverage(keywords, entry.title, entry.location, *entry.people) == 1:
        scores.append(0.9 if names.compute_word_coverage(keywords, entry.title, *entry.people) else 0.8)
    return max(scores)


def compute_match_confidence(request: Request, entry: CalendarEntry) -> float:
    """Return the confidence that `entry` is the item that `request` describes, for `SkillResult.confidence`."""
    title = get_specific_title(request)
    is_title_match = not title or score_title_match(title, entry) >= CONFIDENT_MATCH_THRESHOLD
    return 1.0 if is_title_match and _matches_people_and_topic(request, entry) else UNCERTAIN_MATCH_CONFIDENCE


def filter_events(
    events: Sequence[Occurrence], request: Request, time_spec: TimeSpec, by_meaning: bool = False
) -> list[Occurrence]:
    """Return the best of the `events` that match every named field. `by_meaning` accepts a related title."""
    events = [
        event
        for event in _filter_by_time_and_type(events, request, time_spec)
        if _matches_people_and_topic(request, event.entry)
    ]
    if title := get_specific_title(request):
        if by_meaning:
            events = [event for event in events if names.is_related_title(title, event.entry.title)]
        else:
            events = _keep_best_titles(events, title)
    return _break_ties(events, request, time_spec)


def filter_partial_matches(events: Sequence[Occurrence], request: Request, time_spec: TimeSpec) -> list[Occurrence]:
    """Return the `events` that have the most, and at least half, of the named words in any of their fields."""
    keywords = " ".join(map(names.extract_title_keywords, get_description_terms(request)))
    events = _filter_by_time_and_type(events, request, time_spec)
    scores = [names.compute_word_coverage(keywords, *_get_fields(event.entry)) for event in events]
    min_score = max((_MIN_PARTIAL_COVERAGE, *scores))
    best_events = [event for event, score in zip(events, scores, strict=True) if score >= min_score]
    return _break_ties(best_events, request, time_spec)


def prefer_events(events: Sequence[Occurrence], predicate: Callable[[CalendarEntry], object]) -> list[Occurrence]:
    """Return the `events` whose entry satisfies `predicate`, or all `events` if none does."""
    return [event for event in events if predicate(event.entry)] or list(events)


def _get_fields(entry: CalendarEntry) -> tuple[str, ...]:
    return entry.title, entry.location, entry.topic, *entry.people


def _matches_people_and_topic(request: Request, entry: CalendarEntry) -> bool:
    terms = filter(None, (*get_named_people(request), request[Slot.TOPIC]))
    return all(
        names.matches_any_name(part, *_get_fields(entry))
        for term in terms
        for part in names.split_merged_names(term, entry.people)
    )


def _filter_by_time_and_type(events: Sequence[Occurrence], request: Request, time_spec: TimeSpec) -> list[Occurrence]:
    requires_reminder = is_reminder_request(request)
    return [
        event
        for event in events
        if (time_spec.instant or time_spec.matches_interval(event.entry.start, event.entry.end))
        and (event.entry.reminder or not requires_reminder)
        and (request.attributes.item not in ALERT_TYPES or event.entry.alert_type == request.attributes.item)
        and not (time_spec.start_time and event.entry.all_day)
    ]


def _keep_best_titles(events: Sequence[Occurrence], title: str) -> list[Occurrence]:
    scores = [score_title_match(title, event.entry) for event in events]
    min_score = max(_MIN_MATCH_SCORE, min(max(scores, default=0) - _TIE_MARGIN, _TIED_MATCH_SCORE))
    events = [event for event, score in zip(events, scores, strict=True) if score >= min_score]
    # Optional words tell near-namesakes apart: "Jack's match" is not "Jack's party".
    return prefer_events(events, lambda entry: names.compute_word_coverage(title, entry.title, *entry.people) == 1)


def _break_ties(events: list[Occurrence], request: Request, time_spec: TimeSpec) -> list[Occurrence]:
    if get_specific_title(request) or request.attributes.item == ItemType.EVENT:
        prefers_reminders = request.operation == Operation.SNOOZE  # else "the dentist" is not its reminder
        events = prefer_events(events, lambda entry: entry.reminder == prefers_reminders)
    if location := request[Slot.PLACE] or request[Slot.CITY]:
        events = prefer_events(events, lambda entry: names.matches_any_name(location, entry.location, entry.title))
    if start_time := time_spec.start_time:
        events = prefer_events(events, lambda entry: entry.start.time() in start_time.get_candidate_times())
    return events
