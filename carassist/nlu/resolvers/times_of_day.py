"""The grammar for times of day, day periods and times relative to now or to a clock time."""

import re
from datetime import date, datetime, timedelta

from carassist.domain.time_spec import DAY, LUNCHTIME, DayPeriod, Recurrence, TimeOfDay, TimeSpec
from carassist.nlu.resolvers.dates import MONTH_REGEX, compile_rules
from carassist.nlu.resolvers.durations import DURATION_REGEX, parse_duration

_DAY_PERIODS = {
    "morning": DayPeriod("morning", 6, 12),
    "lunchtime": LUNCHTIME,
    "afternoon": DayPeriod("afternoon", 12, 18),
    "evening": DayPeriod("evening", 17, 22),
    "night": DayPeriod("night", 18, 24),
}
_ROUTINE_PERIODS = {
    "before lunch": _DAY_PERIODS["morning"],
    "after lunch": DayPeriod("afternoon", 13, 18),
    "before work": DayPeriod("before", 0, 9),
    "after work": _DAY_PERIODS["evening"],
}
_HOUR_REGEX = r"(?:\d\d?|noon|midday|midnight)"
_MERIDIEM_REGEX = r"(?: oclock)?(?: (?:am|pm))?"
_PAST_HOUR_REGEX = rf"(?:a )?(?:half|quarter|\d\d?(?: min(?:ute)?s?)?) (?:past|after) {_HOUR_REGEX}|half \d\d?(?! hour)"
_TO_HOUR_REGEX = rf"(?:a )?(?:quarter|\d\d? min(?:ute)?s?|20|25) (?:to|till?|before|of) {_HOUR_REGEX}"
_DIGITS_REGEX = r"(?:12 )?(?:noon|midday|midnight)|\d\d?[:.]\d\d(?::\d\d)?|\d\d?[ -][0-5]\d(?![:.]\d|[a-z])|\d{1,4}"
_TIME_REGEX = rf"(?:{_PAST_HOUR_REGEX}|{_TO_HOUR_REGEX}|{_DIGITS_REGEX}){_MERIDIEM_REGEX}(?:ish)?"
_RANGE_REGEX = r" ?(?:to|until|till?|through|thru|-|\u2013) ?"


def _parse_time_of_day(text: str) -> TimeOfDay | None:
    """Parse a `_TIME_REGEX` match. Return None if the hour or minute is out of range."""
    meridiem = re.search(r"\b(am|pm|noon|midday|midnight)\b", text)
    text = re.sub(r"(?:12 )?(?:noon|midday|midnight)", "12", text)
    numbers = re.findall(r"\d+", text.replace("half", "30").replace("quarter", "15"))
    minutes_before = 0
    if re.search(r"\b(?:past|after|half)\b", text):
        numbers.reverse()
    elif re.search(r"\b(?:to|till?|before|of)\b", text):
        minutes_before = int(numbers.pop(0))
    elif len(numbers[0]) > 2:
        numbers = [numbers[0][:-2], numbers[0][-2:]]
    hour, minute = int(numbers[0]), int(numbers[1]) if len(numbers) > 1 else 0
    is_am = meridiem and meridiem[1] in ("am", "midnight")
    if hour > 23 or minute > 59 or minutes_before > 59 or (is_am and hour > 12):
        return None
    is_meridiem_known = bool(meridiem) or hour > 12 or numbers[0].startswith("0")
    if meridiem:
        hour = hour % 12 + (0 if is_am else 12)
    hour, minute = divmod((hour * 60 + minute - minutes_before) % (24 * 60), 60)
    return TimeOfDay(hour, minute) if is_meridiem_known else TimeOfDay(hour or 12, minute, is_meridiem_known=False)


def _resolve_time(text: str) -> TimeSpec:
    start_time = _parse_time_of_day(text)
    if start_time and "midnight" in text and start_time.hour == 0:
        return TimeSpec(start_time=start_time, day_period=_DAY_PERIODS["night"])
    return TimeSpec(start_time=start_time) if start_time else TimeSpec(invalid_component="time")


def _resolve_time_range(start_text: str, end_text: str) -> TimeSpec:
    start_time, end_time = _parse_time_of_day(start_text), _parse_time_of_day(end_text)
    return (
        TimeSpec(start_time=start_time, end_time=end_time)
        if start_time and end_time
        else TimeSpec(invalid_component="time")
    )


def _resolve_range_or_minutes_to(match: re.Match[str], _: datetime) -> TimeSpec:
    """Disambiguate "X to Y": "ten to twelve" is a range, but "at ten to twelve" and "ten to five" are times."""
    end_time = _parse_time_of_day(match[3])
    if (
        match[2] in ("5", "10")
        and end_time
        and not end_time.minute
        and (match[1] or (end_time.hour - int(match[2])) % 12 > 4)
    ):
        return _resolve_time(f"{match[2]} to {match[3]}")
    return _resolve_time_range(match[2], match[3])


def _resolve_open_interval(match: re.Match[str], _: datetime) -> TimeSpec:
    time_of_day = _parse_time_of_day(match[2])
    if not time_of_day:
        return TimeSpec(invalid_component="time")
    boundary = time_of_day.get_candidate_times()[0]
    hours = boundary.hour + boundary.minute / 60
    return TimeSpec(day_period=DayPeriod("after", hours, 24) if match[1] == "after" else DayPeriod("before", 0, hours))


def _resolve_relative_time(match: re.Match[str], now: datetime) -> TimeSpec:
    return TimeSpec.from_now(now, parse_duration(match[0]))


def _resolve_day_period(match: re.Match[str], now: datetime) -> TimeSpec:
    day_period = _DAY_PERIODS.get(match[2], _DAY_PERIODS["lunchtime"])
    if match[1] in ("every", "each"):
        return TimeSpec(day_period=day_period, recurrence=Recurrence("DAILY"))
    return TimeSpec({"this": now.date(), "last": now.date() - DAY}.get(match[1]), day_period=day_period)


def _resolve_offset_time(match: re.Match[str], _: datetime) -> TimeSpec:
    """Resolve "half an hour before 3 pm"."""
    anchor = _parse_time_of_day(match["time"])
    if not anchor:
        return TimeSpec(invalid_component="time")
    offset = parse_duration(match["amount"]) * (-1 if match["side"] == "before" else 1)
    moment = datetime.combine(date(2000, 1, 1), anchor.get_candidate_times()[0]) + offset
    if anchor.is_meridiem_known:
        return TimeSpec(start_time=TimeOfDay(moment.hour, moment.minute))
    unresolved = TimeOfDay(moment.hour % 12 or 12, moment.minute, is_meridiem_known=False)
    keeps_meridiem = unresolved.get_candidate_times()[0] == moment.time()
    return TimeSpec(start_time=unresolved if keeps_meridiem else TimeOfDay(moment.hour, moment.minute))


def _resolve_overnight_range(match: re.Match[str], _: datetime) -> TimeSpec:
    """Resolve "six till ten the next morning": without a meridiem, the start is pm and the end am."""
    start, end = _parse_time_of_day(match[1]), _parse_time_of_day(match[2])
    if not (start and end):
        return TimeSpec(invalid_component="time")
    start_time = max(start.get_candidate_times())
    end_time = min(end.get_candidate_times()) if match[3] == "morning" else end.get_candidate_times()[0]
    duration = datetime.combine(date.min + DAY, end_time) - datetime.combine(date.min, start_time)
    return TimeSpec(start_time=TimeOfDay(start_time.hour, start_time.minute), duration=duration)


# Tried before the date rules, which would read the amount in "in 20 minutes" as a day.
PERIOD_RULES = compile_rules(
    (
        rf"(?P<amount>{DURATION_REGEX}) (?P<side>before|after) (?P<time>{_TIME_REGEX})(?!\w| (?:of )?{MONTH_REGEX})",
        _resolve_offset_time,
    ),
    (r"1st thing(?: in the morning)?", lambda match, _: TimeSpec(day_period=_DAY_PERIODS["morning"])),
    (r"half a day", lambda match, _: TimeSpec(duration=timedelta(hours=4))),
    (r"(?:the )?end of (?:the )?(?:work ?)?day|eod", lambda match, _: TimeSpec(start_time=TimeOfDay(17))),
    (r"(?:dinner|supper) ?time|after (?:dinner|supper)", lambda match, _: TimeSpec(day_period=_DAY_PERIODS["evening"])),
    (
        rf"(?:in|after) (?:about |another )?{DURATION_REGEX}(?: from now| time)?|{DURATION_REGEX} from now",
        _resolve_relative_time,
    ),
    (
        rf"(?:for )?{DURATION_REGEX}(?! (?:past|after|to|till?|before) {_HOUR_REGEX})",
        lambda match, _: TimeSpec(duration=parse_duration(match[0])),
    ),
    (r"hour(?: long)?", lambda match, _: TimeSpec(duration=timedelta(hours=1))),
    (r"(?:all|whole|entire|full) day", lambda match, _: TimeSpec(all_day=True)),
    (r"tonights?|tonite", lambda match, now: TimeSpec(now.date(), day_period=_DAY_PERIODS["night"])),
    (r"overnight", lambda match, now: TimeSpec(day_period=_DAY_PERIODS["night"])),
    ("|".join(_ROUTINE_PERIODS), lambda match, _: TimeSpec(day_period=_ROUTINE_PERIODS[match[0]])),
    (r"(?:(this|last|every|each) )?(morning|afternoon|evening|night|lunch ?time|lunch)s?", _resolve_day_period),
    (r"from now(?: on|$)", lambda match, now: TimeSpec()),
    (r"now|currently|current|(?:the )?moment", lambda match, now: TimeSpec(now.date(), instant=now)),
)
CLOCK_RULES = compile_rules(
    (
        rf"(?:from )?({_TIME_REGEX}){_RANGE_REGEX}({_TIME_REGEX}) (?:on )?(?:the )?(?:next|following) (morning|day)",
        _resolve_overnight_range,
    ),
    (rf"between ({_TIME_REGEX}) and ({_TIME_REGEX})", lambda match, _: _resolve_time_range(match[1], match[2])),
    (
        rf"from ({_TIME_REGEX}){_RANGE_REGEX}({_TIME_REGEX})",
        lambda match, _: _resolve_time_range(match[1], match[2]),
    ),
    (
        rf"(?:at )?((?:{_PAST_HOUR_REGEX}|{_TO_HOUR_REGEX}){_MERIDIEM_REGEX})(?!{_RANGE_REGEX}\d)",
        lambda match, _: _resolve_time(match[1]),
    ),
    (r"(?:at )?(\d\d?-(?:[03]0|15|45)(?: [ap]m)?)", lambda match, _: _resolve_time(match[1])),
    (rf"(at )?({_TIME_REGEX}){_RANGE_REGEX}({_TIME_REGEX})", _resolve_range_or_minutes_to),
    (rf"(?:until|till?) ({_TIME_REGEX})", lambda match, _: TimeSpec(end_time=_parse_time_of_day(match[1]))),
    (rf"(after|before) ({_TIME_REGEX})", _resolve_open_interval),
    (_TIME_REGEX, lambda match, _: _resolve_time(match[0])),
    (
        r"am|pm",
        lambda match, _: TimeSpec(
            day_period=_DAY_PERIODS["morning"] if match[0] == "am" else DayPeriod("after", 12, 24)
        ),
    ),
)


def parse_meal_period(title: str) -> DayPeriod | None:
    """Return the usual hours of the meal that is the whole `title`, or None."""
    match = re.fullmatch(r"(?:an? )?(breakfast|lunch|dinner|supper)(?: break| hour)?", title.lower())
    return _DAY_PERIODS[{"breakfast": "morning", "lunch": "lunchtime"}.get(match[1], "evening")] if match else None
