"""Merge a later utterance into the request that it answers, corrects or follows up."""

from dataclasses import fields, replace
from typing import Any

from carassist.core.names import matches_any_name
from carassist.domain.ontology import Slot, SlotGroup
from carassist.domain.request import Request
from carassist.domain.semantics import OPERATIONS, Attributes, Discourse, ItemType, Operation, Role, Scope
from carassist.domain.time_spec import HOUR, TimeSpec
from carassist.skills.registry import get_skills

# A newer slot replaces every older slot of its group.
_EXCLUSIVE_SLOT_GROUPS = (
    {Slot.PLACE, Slot.CATEGORY, Slot.REF_PLACE},
    {Slot.CITY, Slot.REF_PLACE},
    {Slot.PICK_ORDINAL, Slot.PICK_NEAREST, Slot.PICK_NEXT},
)
_ANCHOR_ROLES = (Role.BEFORE, Role.AFTER, Role.AT)
_SHIFT_SIGNS = {Operation.SHIFT_LATER: 1, Operation.SHIFT_EARLIER: -1}
_RESIZE_SIGNS = {Operation.EXTEND: 1, Operation.SHORTEN: -1}


def merge_requests(earlier: Request, newer: Request) -> Request:
    """Return `earlier` updated with the values, arguments, operation and attributes of `newer`, unconfirmed."""
    outdated = [slot for group in _EXCLUSIVE_SLOT_GROUPS if group & newer.slots.keys() for slot in group]
    earlier, newer = earlier.without_slots(SlotGroup.ANSWER, *outdated), newer.without_slots(SlotGroup.ANSWER)
    current = newer.get_argument(Role.CURRENT)
    names_another = newer.has_slot(Slot.PLACE, Slot.CATEGORY, Slot.TITLE) or (current and _describes_item(current))
    has_new_anchor = not newer.arguments.keys().isdisjoint(_ANCHOR_ROLES)
    time_spec = replace(earlier.time_spec, start_time=None, end_time=None) if has_new_anchor else earlier.time_spec
    unconfirmed_slots = frozenset() if earlier.is_confirmed else earlier.doubtful_slots - newer.schedule_slots
    resolved_fields: dict[str, Any] = {
        item.name: getattr(newer, item.name)
        for item in fields(newer)
        if newer.has_slot(*item.metadata.get("slots", ()))
    }
    return replace(
        earlier,
        slots={**earlier.slots, **newer.slots},
        time_spec=time_spec.apply_correction(newer.time_spec),
        shift=newer.shift or (None if newer.time_spec else earlier.shift),
        selections={} if names_another else earlier.selections,
        ordinal=earlier.ordinal if newer.ordinal is None else newer.ordinal,
        referent=newer.referent or (None if names_another else earlier.referent),
        is_confirmed=False,
        operation=_merge_operation(earlier, newer),
        attributes=_merge_attributes(earlier.attributes, newer.attributes),
        arguments=_merge_arguments(earlier, newer),
        determiners={**earlier.determiners, **newer.determiners},
        confidence=newer.confidence,
        unexplained=newer.unexplained,
        doubtful_slots=newer.doubtful_slots | unconfirmed_slots,
        alternatives=(),
        **resolved_fields,
    )


def amend_request(request: Request, amendment: Request, operation: Operation) -> Request:
    """Merge `amendment` into an unsaved `request`. `operation` is the predicted one, which may be of another intent."""
    target_role = get_skills()[request.intent].target_role
    if not request.time_spec.last_date:
        amendment = replace(amendment, time_spec=amendment.time_spec.align_weekday(request.time_spec.first_date))
    amount = amendment.shift or amendment.time_spec.duration
    if amount and operation not in OPERATIONS[request.intent] and operation in _SHIFT_SIGNS | _RESIZE_SIGNS:
        return replace(request, time_spec=_adjust_time(request.time_spec, amendment, operation), is_confirmed=False)
    if amount and request.operation in _SHIFT_SIGNS and operation == Operation.DEFAULT and not amendment.shift:
        # After "back half an hour", "make it an hour" corrects the amount.
        time_spec = replace(amendment.time_spec, duration=None)
        amendment = replace(amendment, time_spec=time_spec, shift=amount * _SHIFT_SIGNS[request.operation])
    if target_role == Role.VALUE and amendment.has_slot(Slot.TITLE) and request.has_slot(Slot.TITLE):
        request = replace(request.without_slots(SlotGroup.PICK, SlotGroup.WHO), time_spec=TimeSpec(), ordinal=None)
    merged = replace(merge_requests(request, amendment), requires_confirmation=False)
    if target_role:
        return merged
    anchors = {role: items for role, items in request.arguments.items() if role in _ANCHOR_ROLES}
    if anchors and not (merged.time_spec.first_date or amendment.arguments.keys() & set(_ANCHOR_ROLES)):
        # A time alone leaves the anchor to give the day: "the day after the dentist", then "at ten".
        merged = replace(merged, arguments={**merged.arguments, **anchors}, shift=amendment.shift or request.shift)
    return _merge_people(request, amendment, merged)


def _adjust_time(time_spec: TimeSpec, amendment: Request, operation: Operation) -> TimeSpec:
    amount = abs(amendment.shift or amendment.time_spec.duration or HOUR)
    if operation in _SHIFT_SIGNS:
        return time_spec.shift_by(amount * _SHIFT_SIGNS[operation])
    duration = (time_spec.get_duration() or HOUR) + amount * _RESIZE_SIGNS[operation]
    return time_spec.merge(TimeSpec(duration=duration)) if duration.total_seconds() > 0 else time_spec


def _merge_people(request: Request, amendment: Request, merged: Request) -> Request:
    """Apply the people that `amendment` adds, removes or rejects to the new item's own `who.person` slot."""

    def get_people(*roles: Role) -> list[str]:
        items = (item for role in roles for item in amendment.arguments.get(role, ()))
        return [name for item in items for name in item.slots.get(Slot.PERSON, ())]

    added, removed = get_people(Role.ADDED), get_people(Role.REMOVED, Role.REJECTED)
    if not (added or removed or amendment.attributes.discourse == Discourse.ADDITION):
        return merged
    kept = [
        name
        for name in request.slots.get(Slot.PERSON, ())
        if not any(matches_any_name(other, name) for other in removed)
    ]
    people = tuple(dict.fromkeys((*kept, *amendment.slots.get(Slot.PERSON, ()), *added)))
    return replace(
        merged,
        slots={**merged.without_slots(Slot.PERSON).slots, **({Slot.PERSON: people} if people else {})},
        arguments={role: items for role, items in merged.arguments.items() if role not in (Role.ADDED, Role.REMOVED)},
    )


def _merge_operation(earlier: Request, newer: Request) -> Operation:
    if newer.operation != Operation.DEFAULT and newer.operation in OPERATIONS[earlier.intent]:
        return newer.operation
    time_spec = newer.time_spec
    replaces_shift = (
        earlier.operation in _SHIFT_SIGNS and not newer.shift and (time_spec.start_time or time_spec.first_date)
    )
    replaces_length = earlier.operation in (*_RESIZE_SIGNS, Operation.SET_DURATION) and time_spec.end_time
    return Operation.DEFAULT if replaces_shift or replaces_length else earlier.operation


def _merge_attributes(earlier: Attributes, newer: Attributes) -> Attributes:
    return replace(
        earlier,
        scope=earlier.scope if newer.scope == Scope.UNSPECIFIED else newer.scope,
        item=earlier.item if newer.item == ItemType.UNSPECIFIED else newer.item,
    )


def _merge_arguments(earlier: Request, newer: Request) -> dict[Role, tuple[Request, ...]]:
    """A newer role replaces the older one, unless it is an addition or only refines the item to change."""
    outdated = (
        *((Role.VALUE,) if newer.has_slot(Slot.TITLE) else ()),
        *(_ANCHOR_ROLES if newer.time_spec.start_time or newer.arguments.keys() & set(_ANCHOR_ROLES) else ()),
    )
    arguments = {role: items for role, items in earlier.arguments.items() if role not in outdated}
    for role, items in newer.arguments.items():
        known_items = arguments.get(role, ())
        if role == Role.CURRENT and known_items and not items[0].has_slot(Slot.TITLE):
            if _describes_item(items[0]):
                arguments[role] = (merge_requests(known_items[0], items[0]), *known_items[1:])
        elif role in (Role.ADDED, Role.REMOVED, Role.EXCLUDED) and not newer.is_correction:
            arguments[role] = (*known_items, *items)
        else:
            arguments[role] = items
    return arguments


def _describes_item(item: Request) -> bool:
    return bool(item.without_slots(SlotGroup.REF).slots or item.time_spec)
