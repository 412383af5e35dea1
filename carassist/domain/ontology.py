"""The intents, modes and slots that the model predicts. A model file stores a copy, which must match."""

from enum import StrEnum
from typing import Literal

MAX_TEXT_LENGTH = 2_000  # characters in a turn

type Mode = Literal["b", "a", "n"]
MODES: tuple[Mode, ...] = ("b", "a", "n")  # switch before the task is done, switch after it, no switch


class Intent(StrEnum):
    CALENDAR_ADD = "calendar.add"
    CALENDAR_QUERY = "calendar.query"
    CALENDAR_CHANGE = "calendar.change"
    CALENDAR_CANCEL = "calendar.cancel"
    CALENDAR_FREE = "calendar.free"
    REMINDER_ADD = "reminder.add"
    WEATHER_QUERY = "weather.query"
    PLACE_FIND = "place.find"
    PLACE_INFO = "place.info"
    ROUTE_START = "route.start"
    ROUTE_ETA = "route.eta"
    ROUTE_TRAFFIC = "route.traffic"
    ROUTE_STOP = "route.stop"
    CLOCK = "clock"
    SOCIAL = "social"
    HELP = "help"
    REPEAT = "repeat"
    UNDO = "undo"
    VOICE = "voice"
    OUT_OF_SCOPE = "out_of_scope"


class SlotGroup(StrEnum):
    WHEN = "when"
    WHERE = "where"
    WHAT = "what"
    WHO = "who"
    WEATHER = "weather"
    ROAD = "road"
    PICK = "pick"
    REF = "ref"
    ANSWER = "answer"
    ACT = "act"
    ASK = "ask"


class Slot(StrEnum):
    """A slot's value is "group.name". Each comment gives words that the slot tags."""

    DATE = "when.date"  # tomorrow; next Friday; June 8th; this weekend; the next three days
    TIME = "when.time"  # ten thirty; noon; tonight; in twenty minutes; from two to four; after 5; 4 pm London time
    DURATION = "when.duration"  # for two hours; all day; extend it [by ten minutes]
    RECURRENCE = "when.repeat"  # every Tuesday; on weekdays; daily; for three weeks; until June; every two hours
    OLD_TIME = "when.old"  # the day or time being replaced or rejected: move [Thursday's] game; not [at ten]
    SHIFT = "when.shift"  # back an hour; thirty minutes earlier; by a day; [ten minutes] before the dentist
    CITY = "where.city"  # Chicago; Springfield, Illinois
    PLACE = "where.place"  # a name or address: Blue Door Bakery; 12 High Street; home; work; my mother's house
    CATEGORY = "where.category"  # a kind of place, or a need for one: petrol; Thai food; hungry; free parking; diesel
    ORIGIN = "where.origin"  # how far is it from [the airport]
    NEAR = "where.near"  # parking near [the stadium]; a cafe by [my two o'clock meeting]
    TITLE = "what.title"  # an event or a thing to do: eye exam; call the bank; drive to my [dentist appointment]
    TOPIC = "what.topic"  # a meeting about [the merger]; what's the [gate code]
    NEW_NAME = "what.name"  # rename it [team lunch]; save this place as [home]; forget the place called [Mum]
    NOTE = "what.note"  # add a note to the dentist: [bring the referral on Friday]
    PERSON = "who.person"  # with [Omar] and [the sales team]; [Jack]'s haircut
    CONDITION = "weather.condition"  # rain; umbrella; foggy; cold; icy
    TEMPERATURE_LIMIT = "weather.limit"  # above eighty; below minus five
    WEATHER_UNIT = "weather.unit"  # celsius; fahrenheit; knots; millimetres
    ROAD_FEATURE = "road.feature"  # tolls; motorways; the highway; ferries; the scenic route
    PICK_ORDINAL = "pick.ordinal"  # first; second; last; number two; the other one
    PICK_NEAREST = "pick.nearest"  # nearest; closest; quickest
    PICK_NEXT = "pick.next"  # my [next] appointment
    PICK_OPEN = "pick.open"  # a pharmacy that is [open]
    PICK_ALL = "pick.all"  # every occurrence or match: all; every; both; the whole series; from now on
    PICK_MORE = "pick.more"  # more; what else; any others; go on
    PICK_ROUTE = "pick.route"  # on the way; along my route; add a stop
    PICK_MERIT = "pick.merit"  # a ranking that the map has no data for: cheapest; best rated
    REF_PLACE = "ref.place"  # there; here; that place; that city; outside; my destination
    REF_TIME = "ref.time"  # that day; then; the same time
    REF_IT = "ref.it"  # the event or place last mentioned: it; that; they; them
    ANSWER_YES = "answer.yes"  # yes; ok; go ahead; sounds good
    ANSWER_NO = "answer.no"  # no; leave it; don't (also inside a request: [don't] cancel the game)
    ANSWER_DROP = "answer.drop"  # never mind; forget it; stop; cancel that
    ACT_SAVE = "act.save"  # storing a place: [save] this as work; my home [is] 4 Elm Road
    ACT_SNOOZE = "act.snooze"  # snooze; remind me again; not now
    ACT_EMERGENCY = "act.emergency"  # ambulance; 911; the police; I've crashed
    ACT_THANKS = "act.thanks"  # thanks; cheers
    ACT_GREET = "act.greet"  # hello; good morning
    ACT_BYE = "act.bye"  # goodbye; that's all
    ASK_TIME = "ask.time"  # when; what time
    ASK_DATE = "ask.date"  # what day; the date; which days
    ASK_PARTY = "ask.party"  # who
    ASK_PLACE = "ask.place"  # where; which room
    ASK_TOPIC = "ask.topic"  # what is it [about]; the agenda
    ASK_DURATION = "ask.duration"  # how long
    ASK_ADDRESS = "ask.address"  # address
    ASK_DISTANCE = "ask.distance"  # how far; how many miles
    ASK_HOURS = "ask.hours"  # hours; is it [open]; when does it [close]
    ASK_PHONE = "ask.phone"  # phone number
    ASK_TRAFFIC = "ask.traffic"  # traffic
    ASK_LEAVE = "ask.leave"  # when should I [leave]
    ASK_ARRIVAL = "ask.arrival"  # when will I [get there]; ETA
    ASK_POSITION = "ask.position"  # where am I
    ASK_TURN = "ask.turn"  # what's the [next turn]
    ASK_TEMPERATURE = "ask.temperature"  # temperature; how warm
    ASK_HIGH = "ask.high"  # the high; warmest
    ASK_LOW = "ask.low"  # the low; coldest
    ASK_WIND = "ask.wind"  # wind speed; how windy
    ASK_HUMIDITY = "ask.humidity"  # humidity
    ASK_SUNRISE = "ask.sunrise"  # sunrise
    ASK_SUNSET = "ask.sunset"  # sunset; get dark


INTENTS = tuple(Intent)
SLOTS = tuple(Slot)


def get_group(name: str) -> str:
    """Return the part of a slot or intent name before the dot."""
    return name.partition(".")[0]
