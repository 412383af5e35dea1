"""A day's events as a route: stops, the legs between them, and their slack."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from carassist.core.geo import Point
from carassist.domain.records import Occurrence, Place
from carassist.domain.route import TravelCost
from carassist.domain.time_spec import add_elapsed_time
from carassist.domain.weather_terms import Condition

NO_TRAVEL = TravelCost(0, 0, is_by_road=True)
_MINUTE = timedelta(minutes=1)


@dataclass(frozen=True)
class Leg:
    """The travel to a place at which the driver is due at `due_time`."""

    origin: Point
    travel: TravelCost  # NO_TRAVEL if the place is at `origin`
    due_time: datetime
    ready_time: datetime | None  # the earliest departure; None for the first leg of a later day
    margin: timedelta  # to park and walk in
    previous: Occurrence | None = None  # the event at `origin`; None if the leg starts at the car or at home
    hazards: tuple[Condition, ...] = ()

    @property
    def is_drive(self) -> bool:
        return self.travel != NO_TRAVEL

    @property
    def duration(self) -> timedelta:
        return round_travel_time(self.travel)

    @property
    def departure_time(self) -> datetime:
        """The latest departure that keeps the whole margin."""
        return add_elapsed_time(self.due_time, -self.duration - self.margin * self.is_drive)

    @property
    def slack(self) -> timedelta | None:
        """The time from `ready_time` to `departure_time` in whole minutes, negative if that is before it."""
        if self.ready_time is None:
            return None
        return _MINUTE * round((self.departure_time.astimezone(UTC) - self.ready_time) / _MINUTE)

    @property
    def delay(self) -> timedelta:
        """The time by which the earliest arrival follows `due_time`, or zero. The margin is used up first."""
        return timedelta() if self.slack is None else max(timedelta(), -self.slack - self.margin * self.is_drive)

    @property
    def is_tight(self) -> bool:
        return self.is_drive and self.slack is not None and self.slack < timedelta()


@dataclass(frozen=True)
class Stop:
    """A timed event. `place` and `leg` are None if it is online or not on the map; `leg` also without an origin."""

    event: Occurrence
    place: Place | None = None
    leg: Leg | None = None

    @property
    def end_time(self) -> datetime:
        """The predicted end: a late visit keeps its length."""
        return add_elapsed_time(self.event.entry.end, self.leg.delay if self.leg else timedelta())


@dataclass(frozen=True)
class Itinerary:
    """The stops in time order. The `ready_time` of each leg includes the delays before it."""

    stops: tuple[Stop, ...] = ()

    @property
    def drives(self) -> list[tuple[Stop, Leg]]:
        return [(stop, stop.leg) for stop in self.stops if stop.leg and stop.leg.is_drive]

    @property
    def total_travel(self) -> TravelCost:
        return sum((leg.travel for _, leg in self.drives), NO_TRAVEL)

    def find_leg(self, event: Occurrence) -> Leg | None:
        return next((stop.leg for stop in self.stops if _is_same_occurrence(stop.event, event)), None)

    def list_affected_stops(self, event: Occurrence, delay: timedelta) -> list[Stop]:
        """Return the consecutive stops after `event` that start late if it starts `delay` late."""
        affected, ready_time = [], add_elapsed_time(event.entry.end, delay)
        for stop in self.stops if delay else ():
            if stop.leg and stop.event.entry.start > event.entry.start:
                stop = replace(stop, leg=(leg := replace(stop.leg, ready_time=ready_time)))
                if not leg.delay:
                    break
                affected.append(stop)
                ready_time = stop.end_time
        return affected


def round_travel_time(travel: TravelCost) -> timedelta:
    """Return the duration of `travel` as it is spoken: whole minutes, and at least one unless it is NO_TRAVEL."""
    return timedelta() if travel == NO_TRAVEL else _MINUTE * max(1, round(travel.seconds / 60))


def _is_same_occurrence(first: Occurrence, second: Occurrence) -> bool:
    return (first.uid, first.entry.start) == (second.uid, second.entry.start)
