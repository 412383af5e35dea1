"""What the model predicts beyond the intent and the slots: span roles, the operation and utterance attributes.

The first member of each enum is its default. A model file stores a copy of the values, which must match.
"""

from dataclasses import dataclass
from enum import StrEnum, auto

from carassist.domain.ontology import Intent


class Role(StrEnum):
    """What a span does in its request."""

    VALUE = auto()  # a new value in a write; the subject of a question, search or cancellation
    CURRENT = auto()  # identifies the item to change: move [lunch] with [Ann] to 2; add Raj to [Friday's] [review]
    REJECTED = auto()  # withdrawn or denied: not [Marco]; [Tuesday], no, Wednesday; instead of [the cafe]
    EXCLUDED = auto()  # everything except [the dentist]; avoid [tolls]; no [motorways]
    START = auto()  # only beside an END span: from [Friday] at [six] until Sunday
    END = auto()  # it should go to [8 pm]; until [Sunday] at [noon]; I'm back [on the 20th]
    BEFORE = auto()  # an event or time that the request precedes: an hour before [the dentist]; fuel before [Acme]
    AFTER = auto()  # an event or time that the request follows: after [my] [two o'clock]; when [yoga] ends
    AT = auto()  # an event whose time the request shares: during [the review]; when it's time for [yoga]
    ORIGIN = auto()  # from [the airport]; remind me when I leave [work]
    DESTINATION = auto()  # the goal beside a stop or a to-do: coffee on the way [home]; remind me when I get [home]
    NEAR = auto()  # parking near [the stadium]
    ADDED = auto()  # invite [Raj] to the review; [tolls] are fine again
    REMOVED = auto()  # take [Ann] off the review; lunch without [Ann]
    OWNER = auto()  # whose event it is: [Jack]'s got a haircut; a piano lesson for [Ella]
    CONTENT = auto()  # text that is stored and never resolved: remind me to [confirm my 4 pm haircut]; a note


class Operation(StrEnum):
    """What to do within an intent. OPERATIONS lists the ones that each intent allows."""

    DEFAULT = auto()  # the intent's plain request: add, set fields, cancel, list, forecast, find, start, travel time
    # calendar.add
    BLOCK_TIME = auto()  # fills the named day or part of it: I'm on leave Friday; keep the afternoon free
    BOOK_OFFERED = auto()  # takes a time that was just offered: book it; book the first one
    # reminder.add
    SET_TIMER = auto()
    SET_ALARM = auto()  # wake me at two
    # calendar.change
    SHIFT_LATER = auto()  # by an amount: push it back half an hour
    SHIFT_EARLIER = auto()
    EXTEND = auto()  # by an amount: prolong the dentist by fifteen minutes
    SHORTEN = auto()
    SET_DURATION = auto()  # make the dentist fifteen minutes; cut it to half an hour
    SWAP = auto()  # exchange the times of two events
    SNOOZE = auto()
    ADD_NOTE = auto()
    # calendar.query and calendar.free
    COUNT = auto()  # how many meetings this week
    DETAILS = auto()  # about one event: when is, who is coming to, where is, is the dentist on Friday
    END_TIME = auto()  # when does the review finish
    TIME_UNTIL = auto()  # how long until the dentist, Friday or sunset; how long is left on the timer
    RECURRENCE = auto()  # how often is yoga
    HISTORY = auto()  # did the review move
    NOTES = auto()  # any notes; what's the gate code
    AVAILABILITY = auto()  # am I free (or busy) Friday at one
    GAPS = auto()  # when am I free; find 45 minutes for Acme on Thursday; do I have an hour before the dentist
    CONFLICTS = auto()  # am I double booked; what is in the way
    BUSIEST_DAY = auto()
    QUIETEST_DAY = auto()
    DAY_START = auto()  # when does my day begin
    DAY_END = auto()  # when am I done
    REMAINING = auto()  # who's left; what else today
    BRIEFING = auto()  # brief me
    # weather.query
    BEST_DAY = auto()
    WORST_DAY = auto()
    CONDITION_END = auto()  # when will the rain stop
    PRECIPITATION = auto()  # how much rain
    ALERTS = auto()  # any weather warnings
    PLAN_IMPACT = auto()  # will the storm cancel my flight
    FORECAST_DAY = auto()  # which day was that for
    # place.find and place.info
    REST = auto()  # the driver is tired, in any words
    SAVE_PLACE = auto()  # a named or mentioned place
    SAVE_POSITION = auto()  # where the car is
    FORGET_PLACE = auto()
    SAVE_PARKING = auto()
    FIND_PARKING = auto()  # where's my car
    SPEED_LIMIT = auto()
    OPENING_TIME = auto()
    CLOSING_TIME = auto()
    # route.start and route.stop
    ADD_STOP = auto()
    REMOVE_STOP = auto()
    REROUTE = auto()  # I missed the turn
    ALTERNATIVE = auto()  # is there another way; get me round this jam
    SET_PREFERENCE = auto()  # road features, with no destination: avoid tolls
    # route.eta and route.traffic
    DEPARTURE = auto()  # when should I leave
    PUNCTUALITY = auto()  # will I make it; am I late
    DETOUR = auto()  # do I have time to get fuel first
    TRIP_REMAINING = auto()  # how much further
    COMMUTE = auto()
    DAY_DRIVING = auto()  # how much driving today
    # social
    SMALL_TALK = auto()  # about the assistant: how are you
    # undo
    RESTORE = auto()  # names the item: put the dentist back
    # voice, where DEFAULT is "quiet"
    UNMUTE = auto()
    MUTE_GUIDANCE = auto()
    UNMUTE_GUIDANCE = auto()
    LOUDER = auto()
    SOFTER = auto()
    FASTER = auto()
    SLOWER = auto()


def _get_range(first: Operation, last: Operation) -> tuple[Operation, ...]:
    members = list(Operation)
    return tuple(members[members.index(first) : members.index(last) + 1])


_CALENDAR_QUESTIONS = _get_range(Operation.COUNT, Operation.BRIEFING)
_PLACE_OPERATIONS = _get_range(Operation.REST, Operation.CLOSING_TIME)
_OTHER_OPERATIONS = {
    Intent.CALENDAR_ADD: (Operation.BLOCK_TIME, Operation.BOOK_OFFERED),
    Intent.REMINDER_ADD: (Operation.SET_TIMER, Operation.SET_ALARM),
    Intent.CALENDAR_CHANGE: _get_range(Operation.SHIFT_LATER, Operation.ADD_NOTE),
    Intent.CALENDAR_QUERY: _CALENDAR_QUESTIONS,
    Intent.CALENDAR_FREE: _CALENDAR_QUESTIONS,
    Intent.WEATHER_QUERY: (*_get_range(Operation.BEST_DAY, Operation.FORECAST_DAY), Operation.TIME_UNTIL),
    Intent.PLACE_FIND: _PLACE_OPERATIONS,
    Intent.PLACE_INFO: _PLACE_OPERATIONS,
    Intent.ROUTE_START: _get_range(Operation.ADD_STOP, Operation.SET_PREFERENCE),
    Intent.ROUTE_STOP: (Operation.REMOVE_STOP,),
    Intent.ROUTE_ETA: _get_range(Operation.DEPARTURE, Operation.DAY_DRIVING),
    Intent.ROUTE_TRAFFIC: (Operation.COMMUTE,),
    Intent.CLOCK: (Operation.TIME_UNTIL,),
    Intent.SOCIAL: (Operation.SMALL_TALK,),
    Intent.UNDO: (Operation.RESTORE,),
    Intent.VOICE: _get_range(Operation.UNMUTE, Operation.SLOWER),
}
OPERATIONS = {intent: (Operation.DEFAULT, *_OTHER_OPERATIONS.get(intent, ())) for intent in Intent}


class QuestionType(StrEnum):
    NONE = auto()  # a command, a statement or an answer, polite ones included: can you book lunch
    YES_NO = auto()
    OPEN = auto()
    ALTERNATIVE = auto()  # is it before or after lunch; rain or snow


class Assertion(StrEnum):
    """What a "yes" to the question would assert."""

    NONE = auto()
    EXISTS = auto()  # there is such an event, clash, place or detail, or the driver is busy
    ABSENT = auto()  # there is none: the driver is free, there is time, or the event was cancelled
    CONDITION = auto()  # the tagged weather occurs, or its tagged remedy is needed, or the limit is passed
    NO_CONDITION = auto()  # will the rain hold off; can I leave my coat
    CONDITION_THROUGHOUT = auto()  # will it stay dry all week
    WARMER = auto()
    COLDER = auto()
    DAYLIGHT = auto()
    DARK = auto()
    OPEN = auto()
    CLOSED = auto()
    ALWAYS_OPEN = auto()
    ON_TIME = auto()  # will I make it; do I have time to stop
    LATE = auto()
    LEAVE_NOW = auto()  # is it time to go
    INSIDE = auto()  # are we in Madison
    OUTSIDE = auto()


class Discourse(StrEnum):
    NEW = auto()  # a request that stands alone, or a plain answer to the open question
    FOLLOW_UP = auto()  # the previous request with other values: and on Sunday; what about Chicago
    CORRECTION = auto()  # replaces what was just said or saved: no, make it four; I meant Ella; go home instead
    ADDITION = auto()  # more of the same write: and on Friday too; and eggs as well; another ten minutes
    ABANDON = auto()  # ends by withdrawing the request or the open task: add lunch at, oh, never mind


class Scope(StrEnum):
    UNSPECIFIED = auto()
    OCCURRENCE = auto()  # just this once
    THIS_AND_FUTURE = auto()  # from now on; stop reminding me
    SERIES = auto()  # every occurrence of one event: all my yoga classes
    ALL_MATCHES = auto()  # every event or option that fits: clear tomorrow; all my reminders; are they both open
    ANY_MATCH = auto()  # is either of them open


class Tense(StrEnum):
    """Labelled on questions only."""

    UNSPECIFIED = auto()
    PAST = auto()  # when was my last haircut
    PRESENT = auto()  # this moment: is it raining; how cold is it outside
    FUTURE = auto()  # will it rain


class ItemType(StrEnum):
    """The kind of calendar item that the request names in general words, outside any title."""

    UNSPECIFIED = auto()
    EVENT = auto()  # my appointment; the next meeting; the third visit; my next stop
    REMINDER = auto()  # my reminders; don't remind me about the dentist
    TIMER = auto()
    ALARM = auto()


class Negation(StrEnum):
    NONE = auto()
    NEGATED = auto()  # the command itself is negated, so nothing may change: don't cancel the game


class Addressee(StrEnum):
    ASSISTANT = auto()
    OTHER = auto()  # conversation or narration: my sister booked a haircut for Friday at four


@dataclass(frozen=True)
class Attributes:
    """The utterance attributes. The model has one output for each field."""

    question: QuestionType = QuestionType.NONE
    assertion: Assertion = Assertion.NONE
    discourse: Discourse = Discourse.NEW
    scope: Scope = Scope.UNSPECIFIED
    tense: Tense = Tense.UNSPECIFIED
    item: ItemType = ItemType.UNSPECIFIED
    negation: Negation = Negation.NONE
    addressee: Addressee = Addressee.ASSISTANT


ATTRIBUTES: dict[str, type[StrEnum]] = {name: type(value) for name, value in vars(Attributes()).items()}
OPERATION = "operation"
LABEL_TYPES: dict[str, type[StrEnum]] = {OPERATION: Operation, **ATTRIBUTES}  # the outputs for a whole utterance
