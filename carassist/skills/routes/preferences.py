"""The change of road preferences that a route request contains."""

from dataclasses import dataclass, replace

from carassist.config.region import uses_american_conventions
from carassist.domain.ontology import Slot, SlotGroup
from carassist.domain.records import SetAvoidedRoads, UndoableTransaction
from carassist.domain.request import Request
from carassist.domain.route import AVOIDABLE_FEATURES, RoadFeature
from carassist.domain.semantics import Operation, Role
from carassist.navigation.guidance import Trip
from carassist.nlg.formatting import format_list
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import SkillResult
from carassist.skills.resolution.trips import get_avoided_roads

_AVOIDING_ROLES = (Role.EXCLUDED, Role.REMOVED, Role.REJECTED)
_INFERRED_CHANGE_CONFIDENCE = 0.5


@dataclass(frozen=True)
class PreferenceChange:
    previous: frozenset[RoadFeature]
    to_avoid: frozenset[RoadFeature]
    to_allow: frozenset[RoadFeature]
    has_unsupported: bool  # the request also names a road or a feature for which the router has no option
    is_inferred: bool = False  # a feature's role did not say whether to avoid or allow it

    def __bool__(self) -> bool:
        return bool(self.to_avoid or self.to_allow or self.has_unsupported)

    @property
    def avoided(self) -> frozenset[RoadFeature]:
        return (self.previous | self.to_avoid) - self.to_allow


def get_preference_change(request: Request, context: SkillContext) -> PreferenceChange:
    excluded = {
        feature
        for role in _AVOIDING_ROLES
        for item in request.arguments.get(role, ())
        for feature in item.road_features
    }
    allowed = {feature for item in (request, *request.arguments.get(Role.ADDED, ())) for feature in item.road_features}
    # The role VALUE has no direction. The request is taken to change the setting, subject to confirmation.
    previous, undirected = get_avoided_roads(context), AVOIDABLE_FEATURES.intersection(request.road_features) - excluded
    if request.operation == Operation.SET_PREFERENCE or not request.mentions_slot(SlotGroup.WHERE, Slot.REF_PLACE):
        excluded |= undirected - previous
    else:  # "take the highway to the airport" does not ask for the setting
        allowed -= undirected - previous
    if RoadFeature.MINOR_ROADS in allowed:
        excluded, allowed = excluded | {RoadFeature.MOTORWAYS}, allowed - {RoadFeature.MINOR_ROADS}
    excludes_place = any(item.has_slot(SlotGroup.WHERE) for item in request.arguments.get(Role.EXCLUDED, ()))
    return PreferenceChange(
        previous,
        AVOIDABLE_FEATURES & excluded,
        AVOIDABLE_FEATURES & (allowed - excluded),
        bool((excluded | allowed) - AVOIDABLE_FEATURES) or (excludes_place and not request.has_slot(Slot.CATEGORY)),
        is_inferred=bool(undirected),
    )


def apply_preference_change(change: PreferenceChange, result: SkillResult, context: SkillContext) -> SkillResult:
    """Return `result` with the read-back of `change` before its messages, and the write if it changes anything."""
    limitation = [create_message("route.cannot_avoid")] if change.has_unsupported else []
    actions = [
        (verb, format_road_features(features, context))
        for verb, features in (("avoid", change.to_avoid), ("allow", change.to_allow))
        if features
    ]
    action = " and ".join(f"{verb} {features}" for verb, features in actions)
    if change.avoided == change.previous:
        read_back = [create_message("route.preference_kept", action=action)] if action else []
        return replace(result, messages=(*limitation, *read_back, *result.messages))
    return replace(
        result,
        messages=(*limitation, create_message("route.preference_saved", action=action), *result.messages),
        write=UndoableTransaction(f"the setting to {action}", (SetAvoidedRoads(change.avoided),)),
        confirmation_prompt=create_message("route.propose_preference", action=action),
        confidence=min(result.confidence, _INFERRED_CHANGE_CONFIDENCE) if change.is_inferred else result.confidence,
    )


def build_unavoidable_message(trip: Trip, context: SkillContext) -> ResponseMessage | None:
    """Return a warning if the route of `trip` has features that it should avoid."""
    features = trip.route.features & trip.avoided_roads
    return create_message("route.unavoidable", features=format_road_features(features, context)) if features else None


def format_road_features(features: frozenset[RoadFeature], context: SkillContext) -> str:
    terms = {RoadFeature.MOTORWAYS: "highways"} if uses_american_conventions(context.now.tzinfo) else {}
    return format_list([terms.get(feature, feature.value) for feature in RoadFeature if feature in features])
