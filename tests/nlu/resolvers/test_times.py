import random
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from num2words import num2words

from carassist.domain.time_spec import Recurrence, is_valid_local_time
from carassist.nlu.resolvers.times import parse_shift, parse_time_spec

TIMEZONE = ZoneInfo("America/Denver")
NOW = datetime(2028, 3, 8, 9, 30, tzinfo=TIMEZONE)  # a Wednesday, four days before DST starts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tomorrow at ten", "03-09 10:00"),
        ("thrusday at ten", "03-09 10:00"),
        ("next wensday at ten", "03-15 10:00"),
        ("tomorow evning at 7", "03-09 19:00"),
        ("four thirty", "03-08 16:30"),
        ("430", "03-08 16:30"),
        ("4.30 p.m.", "03-08 16:30"),
        ("4-30", "03-08 16:30"),
        ("16:45", "03-08 16:45"),
        ("seven oh five", "03-08 19:05"),
        ("friday seven o five a m", "03-10 07:05"),
        ("eight a m", "03-09 08:00"),
        ("eight tonight", "03-08 20:00"),
        ("tomorrow evening at 7", "03-09 19:00"),
        ("six in the morning", "03-09 06:00"),
        ("one o'clock tonight", "03-09 01:00"),
        ("midnight", "03-09 00:00"),
        ("friday at midnight", "03-11 00:00"),
        ("12 noon", "03-08 12:00"),
        ("half past two", "03-08 14:30"),
        ("half two", "03-08 14:30"),
        ("a quarter to one", "03-08 12:45"),
        ("quarter to noon", "03-08 11:45"),
        ("twenty five past three", "03-08 15:25"),
        ("twenty to five", "03-08 16:40"),
        ("ten to five", "03-08 16:50"),
        ("at ten to twelve", "03-08 11:50"),
        ("ten minutes to three", "03-08 14:50"),
        ("wednesday at 11", "03-08 11:00"),
        ("next wednesday at 11", "03-15 11:00"),
        ("monday 2pm", "03-13 14:00"),
        ("next friday 2pm", "03-17 14:00"),
        ("tuesday next week 2pm", "03-14 14:00"),
        ("a week from friday at 2", "03-17 14:00"),
        ("in two weeks at 2", "03-22 14:00"),
        ("the day after tomorrow at 2", "03-10 14:00"),
        ("the third at 2", "04-03 14:00"),
        ("the twenty-first at 2", "03-21 14:00"),
        ("april second ten thirty", "04-02 10:30"),
        ("April 2, 10 am", "04-02 10:00"),
        ("2 April at 10", "04-02 10:00"),
        ("10 am april 2nd", "04-02 10:00"),
        ("friday the seventeenth of march at 3", "03-17 15:00"),
        ("march twentieth twenty twenty eight at 3", "03-20 15:00"),
        ("4/5 at 3", "04-05 15:00"),
        ("25/3 at 3", "03-25 15:00"),
        ("the first monday of april at 3", "04-03 15:00"),
        ("in twenty minutes", "03-08 09:50"),
        ("in an hour and a half", "03-08 11:00"),
        ("in half an hour", "03-08 10:00"),
        ("two hours from now", "03-08 11:30"),
        ("thursday ; friday at 3", "03-10 15:00"),
        ("nine p m ; ten", "03-08 22:00"),
    ],
)
def test_parse_time_spec_resolves_start(text, expected):
    assert parse_time_spec(text, NOW).resolve_start(NOW).strftime("%m-%d %H:%M") == expected


@pytest.mark.parametrize(
    ("text", "start", "minutes"),
    [
        ("from two to four", "14:00", 120),
        ("from 11 to 1", "11:00", 120),
        ("ten to twelve", "10:00", 120),
        ("7-9 pm", "19:00", 120),
        ("between 10:30 and noon", "10:30", 90),
        ("from ten pm until two", "22:00", 240),
        ("at 3 for ninety minutes", "15:00", 90),
        ("at 3 for two and a half hours", "15:00", 150),
        ("at 3 ; until 5", "15:00", 120),
    ],
)
def test_parse_time_spec_resolves_duration(text, start, minutes):
    time_spec = parse_time_spec(text, NOW)
    assert (time_spec.resolve_start(NOW).strftime("%H:%M"), time_spec.get_duration()) == (
        start,
        timedelta(minutes=minutes),
    )


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("this week", 8, 12),
        ("the weekend", 11, 12),
        ("next week", 13, 19),
        ("the next three days", 8, 10),
        ("from friday to monday", 10, 13),
        ("today and tomorrow", 8, 9),
        ("until saturday", 8, 11),
        ("this month", 8, 31),
    ],
)
def test_parse_time_spec_resolves_date_range(text, first, last):
    dates = parse_time_spec(text, NOW).get_dates(NOW.date())
    assert (dates[0], dates[-1]) == (date(2028, 3, first), date(2028, 3, last))


@pytest.mark.parametrize(
    ("text", "recurrence"),
    [
        ("every monday and thursday", Recurrence("WEEKLY", 1, (0, 3))),
        ("on weekdays", Recurrence("WEEKLY", 1, (0, 1, 2, 3, 4))),
        ("every other friday", Recurrence("WEEKLY", 2, (4,))),
        ("tuesdays", Recurrence("WEEKLY", 1, (1,))),
        ("every three days", Recurrence("DAILY", 3)),
        ("every morning", Recurrence("DAILY")),
        ("monthly", Recurrence("MONTHLY")),
    ],
)
def test_parse_time_spec_resolves_recurrence(text, recurrence):
    assert parse_time_spec(text, NOW).recurrence == recurrence


@pytest.mark.parametrize(
    ("text", "minutes"),
    [("back an hour", 60), ("thirty minutes earlier", -30), ("by a day", 1440), ("forward half an hour", -30)],
)
def test_parse_shift_returns_signed_offset(text, minutes):
    assert parse_shift(text, NOW) == timedelta(minutes=minutes)


@pytest.mark.parametrize(
    ("text", "kind"), [("april 31st at 3", "date"), ("february 30", "date"), ("at 25:00", "time"), ("9:75", "time")]
)
def test_parse_time_spec_flags_out_of_range_component(text, kind):
    assert parse_time_spec(text, NOW).invalid_component == kind


def test_resolve_start_infers_meridiem_from_title():
    time_spec = parse_time_spec("friday at 7", NOW)
    assert [time_spec.resolve_start(NOW, title).hour for title in ("Swim", "Dinner with Ana")] == [7, 19]


def test_resolve_start_handles_dst_transition():
    night = datetime(2028, 3, 12, 1, 30, tzinfo=TIMEZONE)
    assert parse_time_spec("in an hour", night).resolve_start(night).hour == 3
    assert not is_valid_local_time(parse_time_spec("sunday at 2:30 am", NOW).resolve_start(NOW))
    assert parse_time_spec("monday at 9", NOW).resolve_start(NOW).hour == 9


def test_parse_time_spec_agrees_for_words_and_digits():
    rng = random.Random(1)
    for _ in range(500):
        moment = NOW + timedelta(days=rng.randrange(1, 300), minutes=rng.randrange(1440))
        hour, meridiem = moment.hour % 12 or 12, "ap"[moment.hour >= 12]
        minute = "" if not moment.minute else ("oh " if moment.minute < 10 else "") + num2words(moment.minute)
        day = num2words(moment.day, to="ordinal")
        for text in (
            f"{moment:%B} {day} at {num2words(hour)} {minute} {meridiem} m",
            f"at {num2words(hour)} {minute} {meridiem}.m. on the {day} of {moment:%B}",
            f"{moment:%b} {moment.day}, {hour}:{moment:%M}{meridiem}m",
        ):
            assert parse_time_spec(text, NOW).resolve_start(NOW) == moment, text


def test_parse_time_spec_accepts_random_word_sequences():
    rng = random.Random(2)
    vocabulary = (
        "at on the next every to from until and half past quarter a an in for 0 7 12 31 99 2028 9999 4:30 1/2 99/99 "
        "second twenty hundred thousand oh am pm noon midnight friday june week year days hours minutes tonight ; -"
    )
    words = vocabulary.split()
    for _ in range(3000):
        time_spec = parse_time_spec(" ".join(rng.choices(words, k=rng.randint(1, 7))), NOW)
        start = time_spec.resolve_start(NOW)
        assert start is None or time_spec.first_date or start >= NOW
        assert time_spec.get_dates(NOW.date())
