"""The read-only inputs of a skill: the store, services, time, position and slot memory."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from carassist.config.settings import Units
from carassist.core.geo import Point
from carassist.domain.location_reminder import LocationReminder
from carassist.domain.ontology import Slot
from carassist.domain.records import (
    AddEvent,
    CancelEvent,
    Change,
    ChangeEvent,
    Occurrence,
    Place,
    Undo,
    UndoableTransaction,
)
from carassist.domain.request import Request, Subject
from carassist.domain.time_spec import TimeSpec
from carassist.integrations.weather.service import ForecastLookup
from carassist.navigation.guidance import Trip
from carassist.navigation.router import Router
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.result import ChoiceOption, exit_with_message
from carassist.storage.store import Store


@dataclass(frozen=True)
class SlotMemory:
    """The slot values and references that persist between turns and across intents."""

    time_spec: TimeSpec = field(default_factory=TimeSpec)  # the referent of "that day"
    city: Place | None = None  # the last town named
    place: Place | None = None  # the referent of "there"
    event: Occurrence | None = None  # the referent of "it" in calendar requests
    location_reminder: LocationReminder | None = None
    focus: Subject | None = None  # which of `event`, `place` and `location_reminder` was mentioned last
    listed_options: tuple[ChoiceOption, ...] = ()  # the options that an ordinal ("the second one") indexes
    last_request: Request | None = None  # the source of carry-over slots for a follow-up
    event_just_added: bool = False  # the last task added `event`, so a change corrects that booking
    event_just_changed: bool = False  # the last task changed `event`, so "no, make it four" changes it again
    series_just_changed: bool = False  # that change applied to the whole series
    event_just_announced: bool = False  # `event` was just announced, so it can be snoozed
    trip: Trip | None = None
    last_reply: str = ""
    reported_facts: frozenset[str] = frozenset()

    @property
    def has_recent_write(self) -> bool:
        return self.event_just_added or self.event_just_changed

    def get_filled_slots(self) -> dict[str, str]:
        """Return display strings for the non-empty slots, keyed by ontology slot name."""
        start_time = self.time_spec.resolve_start_time()
        values = {
            Slot.DATE: self.time_spec.first_date
            and f"{self.time_spec.first_date:%a %b} {self.time_spec.first_date.day}",
            Slot.TIME: start_time and f"{start_time:%H:%M}",
            Slot.CITY: self.city and self.city.name,
            Slot.PLACE: self.place and (self.place.name or self.place.category),
            Slot.TITLE: self.event and self.event.entry.title,
            Slot.PERSON: self.event and ", ".join(self.event.entry.people),
        }
        return {slot: value for slot, value in values.items() if value}


@dataclass(frozen=True)
class SkillContext:
    """The state that a handler reads. Handlers return their writes in a `SkillResult`."""

    store: Store
    router: Router
    weather: ForecastLookup
    now: datetime
    units: Units
    position: Point | None
    position_warning: ResponseMessage | None  # appended to every reply that depends on the position
    memory: SlotMemory
    pending_writes: tuple[UndoableTransaction | Undo, ...] = ()  # uncommitted, from earlier requests of this utterance
    heading: float | None = None  # degrees from north; None unless the car is moving
    arrival_margin: timedelta = timedelta()  # to allow at a destination
    has_receiver: bool = False  # a GPS source is configured or has reported

    @property
    def today(self) -> date:
        return self.now.date()

    @property
    def trip(self) -> Trip | None:
        """The active trip, or None if there is none or it has ended."""
        trip = self.memory.trip
        return trip if trip and not trip.has_arrived else None

    def require_position(self) -> Point:
        """Return the car's position. Raise `SkillEarlyExit` if it is unknown."""
        if self.position is None:
            raise exit_with_message(self.position_warning or create_message("position.unknown"))
        return self.position

    def get_events(self, start: datetime, end: datetime) -> list[Occurrence]:
        """Return the occurrences from `start` to `end`, including the effect of `pending_writes`."""
        return self.apply_pending_writes(self.store.calendar.find_between(start, end), start, end)

    def iter_pending_changes(self) -> Iterator[Change]:
        transactions = (write for write in self.pending_writes if isinstance(write, UndoableTransaction))
        return (change for transaction in transactions for change in transaction.writes)

    def apply_pending_writes(self, events: list[Occurrence], start: datetime, end: datetime) -> list[Occurrence]:
        """Apply `pending_writes` to the stored `events` from `start` to `end`, and return them sorted by start."""
        for write in self.iter_pending_changes():
            if isinstance(write, ChangeEvent | CancelEvent):
                target = write.occurrence
                keeps_earlier = write.successor_uid if isinstance(write, ChangeEvent) else write.keeps_earlier
                series = [occurrence for occurrence in events if write.whole_series and occurrence.uid == target.uid]
                removed = [
                    target,
                    *(
                        occurrence
                        for occurrence in series
                        if not keeps_earlier or occurrence.entry.start > target.entry.start
                    ),
                ]
                events = [occurrence for occurrence in events if occurrence not in removed]
            if isinstance(write, AddEvent | ChangeEvent) and write.entry.start < end and write.entry.end >= start:
                uid = write.uid if isinstance(write, AddEvent) else write.successor_uid or write.occurrence.uid
                added = Occurrence(uid, write.entry, busy=not (write.entry.reminder or write.entry.all_day))
                events = [*events, added]
        return sorted(events, key=lambda occurrence: occurrence.entry.start)
