"""Additions with several times, zones, anchors, owners and offered gaps."""

from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from carassist.domain.ontology import Intent, Slot
from carassist.domain.request import Request
from carassist.domain.semantics import Operation
from carassist.domain.time_spec import TimeOfDay, TimeSpec
from carassist.skills.api.context import SlotMemory
from carassist.skills.api.result import ChoiceOption
from carassist.skills.calendar.writing.carryover import carry_over_booking

YES = "social: {answer.yes yes}"
ADD = "calendar.add: add a {what.title fitting} "


def get_intervals(harness, title):
    return [f"{entry.start:%m-%d %H:%M} {entry.end:%d %H:%M}" for entry in harness.get_events(title)]


@pytest.mark.parametrize(
    ("words", "intervals", "read_back"),
    [
        ("{when.date Tuesday} at {when.time 8 am Pacific time}", ["06-08 10:00 08 11:00"], "10 am, which is 8 am Pac"),
        ("{when.date Tuesday} at {when.time 9 and 11}", ["06-08 09:00 08 10:00", "06-08 11:00 08 12:00"], "and at 11"),
        (
            "{when.date June 8 and June 22} at {when.time 9}",
            ["06-08 09:00 08 10:00", "06-22 09:00 22 10:00"],
            "June 22",
        ),
        ("{when.date Friday} {when.time from 10 pm to 2 am}", ["06-11 22:00 12 02:00"], "until Saturday at 2 am"),
        (
            "{when.date:start Friday} at {when.time:start 6 pm} to {when.date:end Saturday} at {when.time:end 9 am}",
            ["06-11 18:00 12 09:00"],
            "until Saturday at 9 am",
        ),
        ("{when.date today} {when.time from 7 to 9}", ["06-07 19:00 07 21:00"], "at 7 pm until 9 pm"),
        ("when the {what.title:after design review} ends", ["06-08 15:00 08 16:00"], "June 8 at 3 pm"),
        ("before the {what.title:before design review}", ["06-08 13:00 08 14:00"], "June 8 at 1 pm"),
        ("{when.shift two hours} before the {what.title:before dentist}", ["06-07 14:00 07 15:00"], "today at 2 pm"),
        ("{when.shift a day} after the {what.title:after dentist} at {when.time ten}", ["06-08 10:00 08 11:00"], "10"),
        ("after my {when.time:after four o'clock}", ["06-07 16:45 07 17:45"], "4:45 pm"),
        ("after {what.title:after work} at {when.time 7 pm}", ["06-07 19:00 07 20:00"], "today at 7 pm"),
    ],
)
def test_add_saves_expected_intervals(harness, words, intervals, read_back):
    turn = harness.say(ADD + words)
    if turn.awaiting:  # only the travel check or a forecast may interrupt
        harness(YES)
    assert read_back in turn.reply and get_intervals(harness, "fitting") == intervals
    harness("undo: undo")
    assert not harness.get_events("fitting")


@pytest.mark.parametrize(
    ("recurrence", "starts", "read_back"),
    [
        ("on the 12th of every month", ["06-12 19:00", "07-12 19:00"], "every month on the 12th at 7 pm"),
        ("on the last day of every month", ["06-30 19:00", "07-31 19:00"], "on the last day"),
        ("every two hours", ["06-07 19:00", "06-07 21:00"], "every 2 hours, starting today at 7 pm"),
    ],
)
def test_reminder_repeats_on_month_day_or_hourly(harness, recurrence, starts, read_back):
    reply = harness(
        "reminder.add: remind me to {what.title floss} {when.repeat " + recurrence + "} at {when.time 7 pm}"
    )
    assert read_back in reply and harness.get_start_times("floss")[:2] == starts


def test_add_questions_weekday_that_contradicts_date(harness):
    reply = harness(ADD + "on {when.date Tuesday June 23} at {when.time ten}")
    assert reply == "June 23 is a Wednesday, not a Tuesday. Book a fitting on Wednesday, June 23 at 10 am?"
    harness("calendar.add: {answer.no no}, {when.date Tuesday}")
    assert harness.get_start_times("fitting") == ["06-22 10:00"]


def test_add_asks_for_time_when_only_a_bound_is_given(harness):
    assert harness(ADD + "on {when.date Wednesday} after {when.time:after one}") == "What time on Wednesday?"


def test_add_keeps_anchor_day_when_time_is_answered(harness):
    assert harness(ADD + "{when.shift the day} after the {what.title:after design review}") == "What time on Wednesday?"
    harness("calendar.add: {when.time ten}")
    assert harness.get_start_times("fitting") == ["06-09 10:00"]


def test_reminder_for_night_before_asks_for_time(harness):
    harness("reminder.add: {when.shift the night before} {what.title:before soccer} remind me to {what.title pack}")
    harness("reminder.add: {when.time eight}")
    assert harness.get_start_times("pack") == ["06-11 20:00"]


def test_add_reads_back_listed_days_without_recurrence(harness):
    assert "on Tuesday, June 8 and Friday at 4 pm." in harness(ADD + "{when.date Tuesday and Friday} at {when.time 4}")


def test_add_confirms_untitled_time_after_booking(harness):
    harness(ADD + "at {when.time 11}")
    assert harness.say("calendar.add: {when.time 7 pm} suits everyone better").awaiting == "confirm"


def test_add_keeps_end_that_precedes_start_answer(harness):
    harness(ADD + "on {when.date Wednesday} until {when.time:end noon}")
    harness("calendar.add: {when.time ten}")
    assert get_intervals(harness, "fitting") == ["06-09 10:00 09 12:00"]


def test_add_proposes_meeting_with_article(harness):
    reply = harness(
        "calendar.add: book a {what.title meeting} {when.date Tuesday} at {when.time 10} in {where.city Chicago}"
    )
    assert reply.endswith("Book a meeting on Tuesday, June 8 at 10 am in Chicago?")


@pytest.mark.parametrize(
    ("words", "title", "people"),
    [
        ("{who.person:owner Nina's} {what.title recital}", "Nina's recital", ()),
        ("a {what.title recital} for {who.person:owner nina}", "Nina's recital", ()),
        ("{what.title Recital w/ Raj} with {who.person Raj}", "Recital w/ Raj", ("Raj",)),
        ("a {what.title recital} with {who.person Raj and Ann}", "Recital with Raj and Ann", ("Raj", "Ann")),
        ("a {what.title recital} with {who.person:rejected Raj}, no, {who.person Ann}", "Recital with Ann", ("Ann",)),
        ("the {who.person Raj} {what.title recital}", "Recital with Raj", ("Raj",)),
    ],
)
def test_add_names_owners_and_attendees_once(harness, words, title, people):
    assert harness("calendar.add: add " + words + " at {when.time 11}").startswith(f"{title} today")
    assert [(entry.title, entry.people) for entry in harness.get_events("recital")] == [(title, people)]


@pytest.mark.parametrize(
    ("words", "start"),
    [
        ("{when.shift ten minutes} before {when.time:before noon} to {what.title floss}", "06-07 11:50"),
        ("{when.shift a day} before the {what.title:before client visit} to {what.title floss}", "06-10 10:00"),
        ("to {what.title floss} after the {what.title:after dentist}", "06-07 16:45"),
        ("at {when.time nine} to {what.title floss before my 4 pm visit}", "06-07 09:00"),
    ],
)
def test_reminder_counts_from_anchor(harness, words, start):
    harness("reminder.add: remind me " + words)
    assert harness.get_start_times("floss") == [start]


@pytest.mark.parametrize(
    ("ordinal", "hour", "requires_confirmation"), [(0, 9, False), (-1, 14, False), (None, 9, True)]
)
def test_book_offered_takes_chosen_gap_and_search_description(ordinal, hour, requires_confirmation):
    starts = [datetime(2027, 6, 10, start_hour).astimezone() for start_hour in (9, 14)]
    options = tuple(ChoiceOption("gap", "", "", time_range=(start, start + timedelta(hours=2))) for start in starts)
    length = TimeSpec(starts[0].date(), duration=timedelta(minutes=45))
    search = Request(Intent.CALENDAR_FREE, slots={Slot.TITLE: ("demo",), Slot.PLACE: ("Acme",)}, time_spec=length)
    request = Request(Intent.CALENDAR_ADD, operation=Operation.BOOK_OFFERED, ordinal=ordinal)
    booking = carry_over_booking(request, SlotMemory(listed_options=options, last_request=search))
    assert (booking.slots, booking.time_spec) == (search.slots, replace(length, start_time=TimeOfDay(hour)))
    assert booking.requires_confirmation == requires_confirmation
