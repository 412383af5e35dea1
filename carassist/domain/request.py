"""The parsed form of a user request, which is the input of a skill."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import date, timedelta
from enum import Enum, StrEnum, auto
from typing import Any

from carassist.domain.ontology import Intent, Slot
from carassist.domain.records import Occurrence, Place
from carassist.domain.route import RoadFeature
from carassist.domain.semantics import Attributes, Discourse, Operation, Role
from carassist.domain.time_spec import DayPeriod, TimeSpec
from carassist.domain.weather_terms import Condition, TemperatureLimit, WeatherUnit


class Determiner(Enum):
    """The word before a name: "my dentist" is on the calendar, and "a dentist" is on the map."""

    NONE = auto()
    INDEFINITE = auto()
    DEFINITE = auto()
    POSSESSIVE = auto()


class Subject(StrEnum):
    """The kind of item that a question, a selection or the focus concerns."""

    EVENT = auto()
    PLACE = auto()
    GUEST = auto()
    LOCATION_REMINDER = auto()


class TimeReference(Enum):
    """The part of the remembered time that a `ref.time` span denotes."""

    DAY = auto()  # that day; the same week
    TIME = auto()  # the same time
    UNSPECIFIED = auto()  # then


class PlaceReference(Enum):
    """The place that a `ref.place` span denotes."""

    HERE = auto()  # the car's position
    THERE = auto()  # the place mentioned last
    DESTINATION = auto()  # of the active trip


def resolved_from(*slots: Slot, default: Any = None) -> Any:
    """Declare a Request field that a resolver fills from `slots`. It is dropped and carried over with them."""
    return field(default=default, metadata={"slots": slots})


@dataclass(frozen=True)
class Request:
    """The resolved values and dialogue state of one task, accumulated over its turns.

    `slots`, `time_spec`, `shift` and `ordinal` hold the request's own values: the spans with the role VALUE, CONTENT,
    START or END, and the where.origin and where.near slots. An END span is resolved into the end of `time_spec`.
    Spans with any other role are in `arguments`, where each item is a Request with that item's slots and times, so it
    can be passed to an event or place lookup. CURRENT occurs only in calendar.change, and is VALUE in other intents.
    A request with several titles ("cancel A and B") has one VALUE item for each, with its own people and times.
    """

    intent: Intent
    slots: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    time_spec: TimeSpec = field(default_factory=TimeSpec)
    shift: timedelta | None = None
    ordinal: int | None = None  # zero-based; -1 is the last
    is_fragment: bool = False  # only slots and function words ("and on Friday?"), so it needs carry-over
    requires_confirmation: bool = False  # of a write, whatever the confidence
    selections: Mapping[Subject, tuple[Any, ...]] = field(default_factory=dict)
    referent: Occurrence | Place | None = None  # the listed option that an ordinal selects
    is_confirmed: bool = False
    operation: Operation = Operation.DEFAULT
    attributes: Attributes = field(default_factory=Attributes)
    assertion_probabilities: Mapping[str, float] = field(default_factory=dict)  # empty if the assertion is certain
    arguments: Mapping[Role, tuple[Request, ...]] = field(default_factory=dict)
    determiners: Mapping[Slot, Determiner] = field(default_factory=dict)  # of each slot's last value
    confidence: float = 1.0  # calibrated probability that the whole parse is correct
    unexplained: tuple[str, ...] = ()  # numbers, days, times, zones, repeat words and names that no resolver consumed
    doubtful_slots: frozenset[Slot] = frozenset()  # possibly misrecognized in any turn, and not confirmed since
    alternatives: tuple[Request, ...] = ()  # the next likeliest parses, for execution-guided choice
    place_reference: PlaceReference | None = resolved_from(Slot.REF_PLACE)
    near_event: Request | None = resolved_from(Slot.NEAR)  # the event lookup for "near my two o'clock"
    road_features: tuple[RoadFeature, ...] = resolved_from(Slot.ROAD_FEATURE, default=())
    requires_always_open: bool = resolved_from(Slot.PICK_OPEN, default=False)
    time_reference: TimeReference | None = resolved_from(Slot.REF_TIME)
    meal_period: DayPeriod | None = resolved_from(Slot.TITLE)  # the usual hours, if the title is only a meal
    conditions: tuple[tuple[Condition, ...], ...] = resolved_from(Slot.CONDITION, default=())  # alternatives, per span
    span_dates: tuple[date, ...] = resolved_from(Slot.DATE, default=())  # of each span: is [Friday] warmer than [today]
    temperature_limit: TemperatureLimit | None = resolved_from(Slot.TEMPERATURE_LIMIT)
    weather_unit: WeatherUnit | None = resolved_from(Slot.WEATHER_UNIT)
    selects_other: bool = resolved_from(Slot.PICK_ORDINAL, default=False)  # "the other one"
    names_cancellation: bool = resolved_from(Slot.ANSWER_DROP, default=False)  # "cancel that", unlike "never mind"

    @property
    def schedule_slots(self) -> frozenset[Slot]:
        """Which of the day and the time `time_spec` gives, whatever the tagger called their spans."""
        time_spec = self.time_spec
        values = {Slot.DATE: time_spec.first_date or time_spec.recurrence, Slot.TIME: time_spec.start_time}
        return frozenset(slot for slot, value in values.items() if value)

    @property
    def is_follow_up(self) -> bool:
        """Whether the request is elliptical, so that the previous request supplies what it omits."""
        return self.is_fragment or self.attributes.discourse == Discourse.FOLLOW_UP

    @property
    def is_correction(self) -> bool:
        return self.attributes.discourse == Discourse.CORRECTION or self.has_slot(Slot.ANSWER_NO)

    def get_argument(self, role: Role) -> Request | None:
        """Return the first item with `role`, or None."""
        return next(iter(self.arguments.get(role, ())), None)

    def __getitem__(self, slot: str) -> str:
        """Return the last value of `slot`, which supersedes corrected ones, or "" if the slot is absent."""
        return self.slots.get(slot, ("",))[-1]

    def has_slot(self, *names: str) -> bool:
        """Return whether any slot in `names`, or any slot of a group in `names`, is present."""
        return any(slot in names or slot.partition(".")[0] in names for slot in self.slots)

    def mentions_slot(self, *names: str) -> bool:
        """Like `has_slot`, but also search the arguments."""
        return self.has_slot(*names) or any(
            item.has_slot(*names) for items in self.arguments.values() for item in items
        )

    def with_slot(self, slot: str, value: str) -> Request:
        """Return a copy with `value` as the only value of `slot`."""
        return replace(self, slots={**self.slots, slot: (value,)})

    def without_slots(self, *names: str) -> Request:
        """Return a copy without the slots and slot groups in `names`, and without the fields resolved from them."""
        remaining_slots = {
            slot: values for slot, values in self.slots.items() if not {slot, slot.partition(".")[0]} & set(names)
        }
        defaults: dict[str, Any] = {
            item.name: item.default
            for item in fields(self)
            if self.has_slot(*item.metadata.get("slots", ()))
            and remaining_slots.keys().isdisjoint(item.metadata["slots"])
        }
        return replace(self, slots=remaining_slots, **defaults)
