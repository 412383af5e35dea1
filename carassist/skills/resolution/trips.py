"""Plan a trip from the car's position with the driver's road preferences."""

from collections.abc import Sequence

from carassist.domain.records import Place, SetAvoidedRoads, UndoableTransaction
from carassist.domain.route import RoadFeature
from carassist.navigation.guidance import Trip
from carassist.nlg.distances import create_distance_formatter
from carassist.skills.api.context import SkillContext


def get_avoided_roads(context: SkillContext) -> frozenset[RoadFeature]:
    """Return the stored road features to avoid, including the effect of `context.pending_writes`."""
    transactions = (item for item in context.pending_writes if isinstance(item, UndoableTransaction))
    pending = [write.features for item in transactions for write in item.writes if isinstance(write, SetAvoidedRoads)]
    return pending[-1] if pending else context.router.get_avoided_roads()


def create_trip(
    context: SkillContext, destination: Place, via: Sequence[Place] = (), avoided: frozenset[RoadFeature] | None = None
) -> Trip:
    """Plan a trip through `via`. `avoided` replaces the stored preferences, for a request that changes them."""
    avoided = get_avoided_roads(context) if avoided is None else avoided
    format_distance = create_distance_formatter(context.units)
    return Trip(context.router, context.require_position(), destination, format_distance, via, context.heading, avoided)
