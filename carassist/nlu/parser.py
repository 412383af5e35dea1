"""Resolve tagged spans into a Request."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from carassist.domain.ontology import Intent, Slot, SlotGroup, get_group
from carassist.domain.prediction import Span
from carassist.domain.request import Request
from carassist.domain.semantics import Attributes, Discourse, Operation, Role
from carassist.nlu.coverage import find_unexplained_words, get_untagged_content_words
from carassist.nlu.resolvers.places import is_always_open_condition, parse_place_reference, parse_road_features
from carassist.nlu.resolvers.references import is_cancellation, is_other_option, parse_ordinal, parse_time_reference
from carassist.nlu.resolvers.times import parse_shift, parse_time_spec
from carassist.nlu.resolvers.times_of_day import parse_meal_period
from carassist.nlu.resolvers.weather import parse_conditions, parse_temperature_limit, parse_weather_unit
from carassist.nlu.spans import find_determiner, group_items, merge_name_spans, normalize_spans
from carassist.nlu.time_spans import resolve_time_spans

_OWN_ROLES = (Role.VALUE, Role.CONTENT, Role.END)


def parse_request(
    text: str, spans: Sequence[Span], intent: Intent, operation: Operation, attributes: Attributes, now: datetime
) -> Request:
    """Build the Request for one labelling of `text`, resolving times relative to `now`."""
    spans = normalize_spans(text, spans, intent, operation, now)
    if _ends_with_drop(text, spans):
        attributes = replace(attributes, discourse=Discourse.ABANDON)
    return replace(
        _build_request(text, spans, intent, operation, now),
        attributes=attributes,
        unexplained=find_unexplained_words(text, spans, now),
        is_fragment=not get_untagged_content_words(text, spans),
    )


def _build_request(text: str, spans: Sequence[Span], intent: Intent, operation: Operation, now: datetime) -> Request:
    """Resolve `spans` into the request's own values and its arguments."""
    merged = merge_name_spans(text, spans, intent, operation)
    spans_by_role: dict[Role, list[Span]] = {}
    for span in merged:
        spans_by_role.setdefault(Role.VALUE if span.role in _OWN_ROLES else Role(span.role), []).append(span)
    arguments = {
        role: tuple(_build_item(text, group, merged, intent, now, is_point=role != Role.VALUE) for group in groups)
        for role, role_spans in spans_by_role.items()
        if len(groups := group_items(text, role_spans, operation if role == Role.CURRENT else Operation.DEFAULT)) > 1
        or role != Role.VALUE
    }
    own_spans = spans_by_role.get(Role.VALUE, [])
    is_new_start = intent == Intent.CALENDAR_CHANGE and operation not in (Operation.EXTEND, Operation.SHORTEN)
    request = _build_item(
        text, own_spans, merged, intent, now, is_point=is_new_start or operation == Operation.TIME_UNTIL
    )
    return replace(request, operation=operation, arguments=arguments)


def _build_item(
    text: str, spans: Sequence[Span], all_spans: Sequence[Span], intent: Intent, now: datetime, is_point: bool
) -> Request:
    slots: dict[str, tuple[str, ...]] = {}
    for span in spans:
        slots[span.name] = (*slots.get(span.name, ()), " ".join(span.text.split()))
    return Request(
        intent=intent,
        slots=slots,
        time_spec=resolve_time_spans(text, spans, now, is_point),
        shift=parse_shift(" ".join(slots[Slot.SHIFT]), now) if Slot.SHIFT in slots else None,
        ordinal=parse_ordinal(slots[Slot.PICK_ORDINAL][-1]) if Slot.PICK_ORDINAL in slots else None,
        meal_period=parse_meal_period(slots[Slot.TITLE][-1]) if Slot.TITLE in slots else None,
        span_dates=tuple(filter(None, (parse_time_spec(value, now).first_date for value in slots.get(Slot.DATE, ())))),
        conditions=tuple(filter(None, map(parse_conditions, slots.get(Slot.CONDITION, ())))),
        temperature_limit=parse_temperature_limit(slots[Slot.TEMPERATURE_LIMIT][-1])
        if Slot.TEMPERATURE_LIMIT in slots
        else None,
        weather_unit=parse_weather_unit(slots[Slot.WEATHER_UNIT][-1]) if Slot.WEATHER_UNIT in slots else None,
        selects_other=any(map(is_other_option, slots.get(Slot.PICK_ORDINAL, ()))),
        names_cancellation=any(map(is_cancellation, slots.get(Slot.ANSWER_DROP, ()))),
        time_reference=parse_time_reference(slots[Slot.REF_TIME][-1]) if Slot.REF_TIME in slots else None,
        place_reference=parse_place_reference(slots[Slot.REF_PLACE][-1]) if Slot.REF_PLACE in slots else None,
        road_features=tuple(item for value in slots.get(Slot.ROAD_FEATURE, ()) for item in parse_road_features(value)),
        requires_always_open=any(map(is_always_open_condition, slots.get(Slot.PICK_OPEN, ()))),
        determiners={Slot(span.name): find_determiner(text, span, all_spans) for span in spans},
    )


def _ends_with_drop(text: str, spans: Sequence[Span]) -> bool:
    """Return whether an `answer.drop` span is followed by no value and no other request."""
    drop = next((span for span in reversed(spans) if span.name == Slot.ANSWER_DROP), None)
    if drop is None or get_untagged_content_words(text[drop.end :], ()):
        return False
    groups = {get_group(span.name) for span in spans if span.start >= drop.end}
    return groups <= {SlotGroup.ANSWER, SlotGroup.ACT, SlotGroup.REF}
