"""Zones, ranges, lists, recurrences and offsets. The clock is Wednesday 2028-03-08 09:30 in Denver."""

import random
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from num2words import num2words

from carassist.domain.time_spec import Recurrence, TimeOfDay
from carassist.nlu.resolvers.times import find_temporal_tokens, find_unparsed_tokens, parse_time_spec

NOW = datetime(2028, 3, 8, 9, 30, tzinfo=ZoneInfo("America/Denver"))


def parse(text):
    return parse_time_spec(text, NOW)


def spell(number, form="cardinal"):
    return num2words(number, to=form).replace("-", " ")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tomorrow at 3 pm eastern", "03-09 13:00:00"),
        ("tomorrow at ten a m p s t", "03-09 11:00:00"),
        ("friday at 5 pm Paris time", "03-10 09:00:00"),
        ("march 14 at 5 pm New York time", "03-14 15:00:00"),
        ("march 14 at 17:00 UTC", "03-14 11:00:00"),
        ("friday at 8 am Tokyo time", "03-09 16:00:00"),
        ("half an hour before 3 pm", "03-08 14:30:00"),
        ("tomorrow twenty minutes after 4:30", "03-09 16:50:00"),
        ("tomorrow an hour before seven", "03-09 06:00:00"),
        ("after twelve minutes", "03-08 09:42:00"),
        ("in forty five seconds", "03-08 09:30:45"),
        ("in a hundred and fifty minutes", "03-08 12:00:00"),
        ("in two and a half minutes", "03-08 09:32:30"),
        ("tomorrow first thing at seven forty", "03-09 07:40:00"),
        ("tomorrow at fourteen hundred hours", "03-09 14:00:00"),
    ],
)
def test_parse_time_spec_resolves_start(text, expected):
    assert f"{parse(text).resolve_start(NOW):%m-%d %T}" == expected
    assert find_unparsed_tokens(text, NOW) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("in four business days", "03-14"),
        ("the next working day", "03-09"),
        ("monday in three weeks", "03-27"),
        ("three weeks from now on friday", "03-31"),
        ("two fridays from now", "03-17"),
        ("the last day of april", "04-30"),
        ("the last business day of april", "04-28"),
        ("the second tuesday of next month", "04-11"),
        ("the first of next month", "04-01"),
        ("three days before april 2nd", "03-30"),
        ("the friday after april 2nd", "04-07"),
        ("the day after memorial day", "05-30"),
        ("the week of the 22nd", "03-20 03-26"),
        ("the week after april 4th", "04-10 04-16"),
        ("the week before memorial day", "05-22 05-28"),
        ("a week after april 4th", "04-11"),
        ("the week after next week", "03-20 03-26"),
        ("the week after this one", "03-13 03-19"),
        ("the week before last", "02-21 02-27"),
        ("the week after", "03-13 03-19"),
        ("april 3 to 7", "04-03 04-07"),
        ("april third through seven", "04-03 04-07"),
        ("the 28th to the 2nd of april", "03-28 04-02"),
        ("from the tenth to the twelfth of may", "05-10 05-12"),
        ("between the 20th and the 23rd", "03-20 03-23"),
        ("thursday friday monday", "03-09 03-10 03-13"),
        ("monday and thursday next week", "03-13 03-16"),
        ("thursday no friday", "03-10"),
    ],
)
def test_parse_time_spec_resolves_dates(text, expected):
    time_spec = parse(text)
    dates = time_spec.explicit_dates or filter(None, (time_spec.first_date, time_spec.last_date))
    assert " ".join(f"{day:%m-%d}" for day in dates) == expected
    assert time_spec.start_time is None


@pytest.mark.parametrize(
    ("text", "start", "hours"),
    [
        ("saturday seven till nine the next morning", "03-11 19:00", 14),
        ("friday at 6 pm until sunday at noon", "03-10 18:00", 42),
        ("from friday 10 pm to saturday 6 am", "03-10 22:00", 8),
        ("thursday at 9 am until 5 pm on friday", "03-09 09:00", 32),
    ],
)
def test_parse_time_spec_spans_days(text, start, hours):
    time_spec = parse(text)
    assert f"{time_spec.resolve_start(NOW):%m-%d %H:%M}" == start
    assert (time_spec.get_duration(), time_spec.last_date) == (timedelta(hours=hours), None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("on the 20th of every month", Recurrence("MONTHLY", month_days=(20,))),
        ("monthly on the 1st and 15th", Recurrence("MONTHLY", month_days=(1, 15))),
        ("the last day of each month", Recurrence("MONTHLY", month_days=(-1,))),
        ("every month on the second friday", Recurrence("MONTHLY", weekdays=(4,), weekday_ordinal=2)),
        ("tuesday thursday for three weeks", Recurrence("WEEKLY", weekdays=(1, 3))),
        ("every weekday except friday", Recurrence("WEEKLY", weekdays=(0, 1, 2, 3))),
        ("every third week", Recurrence("WEEKLY", 3)),
        ("the next four mondays", Recurrence("WEEKLY", weekdays=(0,))),
        ("every three hours", Recurrence("HOURLY", 3)),
        ("every half hour", Recurrence("MINUTELY", 30)),
        ("quarterly", Recurrence("MONTHLY", 3)),
    ],
)
def test_parse_time_spec_resolves_recurrence(text, expected):
    assert (parse(text).recurrence, parse(text).first_date) == (expected, None)


@pytest.mark.parametrize(
    ("text", "hours"),
    [("at 9 am and 5 pm", [9, 17]), ("at 8, 12 and 4", [8, 12, 16]), ("at nine and again at nine at night", [9, 21])],
)
def test_parse_time_spec_keeps_every_listed_time(text, hours):
    assert [part.resolve_start_time().hour for part in parse(text).split_by_start_time()] == hours


def test_parse_time_spec_reports_weekday_that_contradicts_date():
    assert parse("tuesday march 15").weekday_conflict == date(2028, 3, 14)
    assert parse("wednesday march 15").weekday_conflict is None
    assert parse("tuesday march 15").merge(parse("the 14th")).weekday_conflict is None


def test_merge_drops_zone_with_new_time():
    assert parse("3 pm eastern").merge(parse("4 pm")).zone is None
    assert parse("3 pm eastern").merge(parse("friday")).start_time == TimeOfDay(15)


def test_coverage_finds_unconsumed_tokens():
    assert find_unparsed_tokens("twice a week at 3 pm", NOW) == ["twice"]
    assert find_unparsed_tokens("at 3 pm narnia time", NOW) == ["narnia time"]
    assert find_temporal_tokens("I may take the first one on Friday at four") == ["friday", "4"]


@pytest.mark.parametrize("seed", range(5))
def test_parse_time_spec_round_trips_generated_expressions(seed):
    rng = random.Random(seed)
    for _ in range(60):
        day = NOW.date() + timedelta(rng.randrange(6, 300))
        hour, minute = rng.randrange(24), rng.randrange(0, 60, 5)
        zone_text, key = rng.choice([("", "America/Denver"), ("eastern", "America/New_York"), ("gmt", "UTC")])
        minutes = rng.randrange(5, 400, 5)
        date_text = rng.choice(
            [
                f"{day:%B} {spell(day.day, 'ordinal')}",
                f"{day:%A} the {spell(day.day, 'ordinal')} of {day:%B}",
                f"in {spell((day - NOW.date()).days)} days",
                f"two days after {day - timedelta(2):%B} {spell((day - timedelta(2)).day, 'ordinal')}",
            ]
        )
        minute_text = "" if not minute else f"oh {spell(minute)}" if minute < 10 else spell(minute)
        time_text = f"{spell(hour % 12 or 12)} {minute_text} {'a m' if hour < 12 else 'p m'} {zone_text}"
        text = f"{date_text} at {time_text} for {spell(minutes)} minutes"
        time_spec = parse(text)
        expected = datetime(day.year, day.month, day.day, hour, minute, tzinfo=ZoneInfo(key))
        assert time_spec.resolve_start(NOW).timestamp() == expected.timestamp(), text
        assert (time_spec.get_duration(), time_spec.weekday_conflict) == (timedelta(minutes=minutes), None), text


@pytest.mark.parametrize(
    ("earlier", "text", "expected_monday"),
    [
        ("april 4th", "the week after that", date(2028, 4, 10)),
        ("next week", "the following week", date(2028, 3, 20)),
        ("april 4th", "the week before", date(2028, 3, 27)),
    ],
)
def test_merge_counts_week_offset_from_earlier_date(earlier, text, expected_monday):
    merged = parse(earlier).merge(parse(text))
    assert (merged.first_date, merged.last_date) == (expected_monday, expected_monday + timedelta(days=6))


def test_parse_time_spec_marks_date_invalid_for_week_after_unknown_anchor():
    assert parse("the week after payday").invalid_component == "date"
