"""Records that the store returns, and the write operations that it accepts."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from uuid import uuid4

from carassist.core.geo import Point
from carassist.domain.location_reminder import SaveLocationReminder
from carassist.domain.route import RoadFeature
from carassist.domain.semantics import ItemType
from carassist.domain.voice import VoicePreferences


@dataclass(frozen=True)
class CalendarEntry:
    """The user-visible fields of an event. Times are timezone-aware and in the driver's time zone."""

    title: str
    start: datetime  # local midnight when all-day
    end: datetime  # exclusive; equal to the start for a reminder
    all_day: bool = False
    location: str = ""
    topic: str = ""
    people: tuple[str, ...] = ()
    reminder: bool = False  # announced at its start time; never causes a conflict
    rule: str = ""  # the RRULE value of a recurring event
    linked_uid: str = ""  # for a reminder set ahead of an event, that event's UID; the reminder follows it
    alert_type: ItemType | None = field(default=None, kw_only=True)  # TIMER or ALARM; stored as the UID's prefix


def create_event_uid(entry: CalendarEntry) -> str:
    return f"{entry.alert_type}-{uuid4()}" if entry.alert_type else str(uuid4())


def parse_alert_type(uid: str) -> ItemType | None:
    """Return the `alert_type` of the reminder `uid`. Unlike an X- property, a UID survives every calendar server."""
    return next((item_type for item_type in (ItemType.TIMER, ItemType.ALARM) if uid.startswith(f"{item_type}-")), None)


class EventAccess(Enum):
    """What a spoken change to an event does at the event's source."""

    FULL = auto()  # it is applied; also for events that have no live source
    READ_ONLY = auto()  # a subscription, or a calendar without the write privilege: it stays on this device
    INVITED = auto()  # the driver is an attendee: a cancellation declines, and other changes stay on this device
    OTHER_ORGANIZER = auto()  # the organizer is not known to be the driver: it reaches only the driver's calendar


@dataclass(frozen=True)
class Occurrence:
    """A single stored event, or one instance of a recurring event."""

    uid: str
    entry: CalendarEntry
    instance: datetime | None = None  # the original start (RECURRENCE-ID) of a recurring instance
    busy: bool = True  # false if it causes no conflict: transparent events, all-day events and reminders
    notifies_attendees: bool = False  # the CalDAV server would notify attendees of a change
    access: EventAccess = EventAccess.FULL
    organizer: str = ""  # the organizer's name, if `access` is INVITED or OTHER_ORGANIZER
    is_declined: bool = False  # the driver declined the invitation, so it is not busy and has no alarm


@dataclass(frozen=True)
class Place:
    """A location. The field names are JSON keys in the undo log, so renaming one needs a migration."""

    name: str  # empty if unnamed
    category: str
    point: Point
    address: str = ""
    street: str = ""  # the address's street or the nearest one; describes an unnamed place
    phone: str = ""
    hours: str = ""  # OpenStreetMap's opening_hours syntax
    cuisine: str = ""
    brand: str = ""
    label: str = field(default="", compare=False)  # the driver's name for it, if it was looked up as a saved place


@dataclass(frozen=True)
class AddEvent:
    uid: str  # assigned at planning time, so that the dialogue state can reference the event
    entry: CalendarEntry


@dataclass(frozen=True)
class ChangeEvent:
    occurrence: Occurrence
    entry: CalendarEntry  # only fields that differ from `occurrence.entry` are written
    whole_series: bool = False
    successor_uid: str | None = None  # if set, split the series here and continue it under this UID


@dataclass(frozen=True)
class CancelEvent:
    occurrence: Occurrence
    whole_series: bool = False
    keeps_earlier: bool = False


@dataclass(frozen=True)
class SavePlace:
    label: str  # "home", "work" or a favourite's name
    place: Place | None  # None deletes the saved place


@dataclass(frozen=True)
class SetAvoidedRoads:
    features: frozenset[RoadFeature]


type Change = (
    AddEvent | ChangeEvent | CancelEvent | SavePlace | SetAvoidedRoads | SaveLocationReminder | VoicePreferences
)


@dataclass(frozen=True)
class UndoableTransaction:
    """The writes of one request, which one undo reverses together."""

    summary: str  # a noun phrase for the undo reply, such as "the booking of Haircut"
    writes: tuple[Change, ...]


@dataclass(frozen=True)
class Undo:
    """Revert the most recent UndoableTransaction that has not been undone."""


@dataclass(frozen=True)
class IntentTransition:
    """An observation for (`weight` > 0) or against (`weight` < 0) intent `target` following intent `source`."""

    source: str
    target: str
    weight: float = 1.0


WriteOperation = UndoableTransaction | Undo | IntentTransition
