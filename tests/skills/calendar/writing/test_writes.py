from datetime import timedelta

import pytest

from tests.support.dialogue_harness import open_dialogue_harness

YES = "social: {answer.yes yes}"
ONWARD = " {=scope.this_and_future}"


@pytest.mark.parametrize(
    ("words", "starts"),
    [
        ("{when.date Thursday} at {when.time eleven}", ["06-10 11:00"]),
        ("at {when.time 7 am}", ["06-08 07:00"]),
        ("{when.date today} at {when.time 7}", ["06-07 19:00"]),
        ("{when.date next Friday} at {when.time 5}", ["06-18 17:00"]),
        ("{when.repeat every Tuesday} at {when.time 6 pm} {when.repeat for two weeks}", ["06-08 18:00", "06-15 18:00"]),
        ("{when.repeat every Monday} at {when.time 7 am} {when.repeat two times}", ["06-14 07:00", "06-21 07:00"]),
        ("{when.repeat daily} at {when.time 6 am} {when.repeat until Wednesday}", ["06-08 06:00", "06-09 06:00"]),
        ("{when.date Tuesday and Friday} at {when.time 4}", ["06-08 16:00", "06-11 16:00"]),
        ("{when.date from June 21 to June 25}", ["06-21 00:00"]),
        ("{when.date July 1} at {when.time 9} {when.duration for two days}", ["07-01 09:00", "07-02 09:00"]),
        (
            "{when.repeat every Saturday to Monday} at {when.time 7} {when.repeat three times}",
            ["06-12 07:00", "06-13 07:00", "06-14 07:00"],
        ),
        (
            "{when.repeat the first Monday of every month} at {when.time 7 pm} {when.repeat three times}",
            ["06-07 19:00", "07-05 19:00", "08-02 19:00"],
        ),
        (
            "{when.repeat every last Friday of the month} at {when.time 5} {when.repeat two times}",
            ["06-25 17:00", "07-30 17:00"],
        ),
    ],
)
def test_add_saves_event_when_time_is_complete(harness, words, starts):
    assert harness("calendar.add: add a {what.title fitting} " + words).endswith("Saved.")
    assert harness.get_start_times("fitting") == starts


@pytest.mark.parametrize(
    ("words", "awaiting", "cause"),
    [
        ("{when.date June 31st} at {when.time 3}", "when.date", "no such date"),
        ("{when.date Friday} at {when.time 25 o'clock}", "when.time", "no such time"),
        ("{when.date today} at {when.time 6 am}", "when.time", "already passed"),
        ("{when.date yesterday} at {when.time 3}", "when.date", "already passed"),
        ("{when.date 5/3/1999} at {when.time 3}", "when.date", "May 3, 1999 has already passed"),
        ("{when.repeat every Tuesday} at {when.time 9} {when.repeat until June 1}", "when.date", "already passed"),
        ("{when.date March 12th} at {when.time 2:30 am}", "when.time", "clocks go forward"),
        ("{when.date Friday} {when.time morning}", "when.time", "What time"),
    ],
)
def test_add_asks_question_when_time_is_invalid_or_incomplete(harness, words, awaiting, cause):
    turn = harness.say("calendar.add: add a {what.title fitting} " + words)
    assert turn.awaiting == awaiting and cause in turn.reply and not harness.get_start_times("fitting")


def test_add_resolves_weekday_within_previous_range(harness):
    harness("calendar.add: add a {what.title fitting} {when.date next week}")
    harness("calendar.add: {when.date Tuesday} at {when.time ten}")
    assert harness.get_start_times("fitting") == ["06-15 10:00"]


def test_add_normalizes_spelling_of_people_and_places(harness):
    harness("calendar.add: {what.title brunch} with {who.person omar} at {where.place casa verde} at {when.time 11}")
    (entry,) = harness.get_events("brunch")
    assert (entry.title, entry.people, entry.location) == ("Brunch with Omar", ("Omar",), "Casa Verde")


def test_add_requires_confirmation_when_travel_time_is_insufficient(harness):
    turn = harness.say(
        "calendar.add: {what.title snack} {when.date Friday} {when.time 12:15} at {where.place Casa Verde}"
    )
    assert "can't get there in time from Client visit" in turn.reply and turn.awaiting == "confirm"


def test_reminder_accepts_lead_time_and_ignores_overlaps(harness):
    harness("reminder.add: remind me {when.shift half an hour before} the {what.title:before dentist}")
    harness("reminder.add: remind me to {what.title floss} at {when.time 4:15}")
    assert (harness.get_start_times("dentist"), harness.get_start_times("floss")) == (
        ["06-07 15:30", "06-07 16:00"],
        ["06-07 16:15"],
    )


@pytest.mark.parametrize(
    ("words", "start"),
    [
        ("to {when.date Friday}", "06-11 16:00"),
        ("to {when.time five}", "06-07 17:00"),
        ("{when.shift back half an hour}", "06-07 16:30"),
        ("{when.shift an hour earlier}", "06-07 15:00"),
        ("to {when.date next week}", "06-14 16:00"),
    ],
)
def test_change_preserves_unspecified_fields(harness, words, start):
    harness("calendar.change: move the {what.title dentist} " + words)
    (entry,) = harness.get_events("dentist")
    assert harness.get_start_times("dentist") == [start]
    assert (entry.end - entry.start, entry.location) == (timedelta(minutes=45), "Willow Dental")


def test_change_updates_duration_title_and_attendees(harness):
    harness("calendar.change: make the {what.title car service} {when.duration two hours}")
    harness("calendar.change: rename {ref.it it} {what.name brakes}")
    assert "is now with Omar" in harness("calendar.change: add {who.person:added omar} to {ref.it it}")
    (entry,) = harness.get_events("brakes")
    assert (entry.end - entry.start, entry.people) == (timedelta(hours=2), ("Omar",))


def test_change_and_cancel_default_to_one_occurrence(harness):
    harness("calendar.change: move {what.title swimming} to {when.time seven}")
    assert harness.get_start_times("swimming")[:2] == ["06-10 19:00", "06-17 18:00"]
    harness("calendar.cancel: cancel {what.title swimming} {when.date next Thursday}")
    harness(YES)
    assert harness.get_start_times("swimming")[:2] == ["06-10 19:00", "06-24 18:00"]
    assert "whole" in harness("calendar.cancel: cancel {pick.all all} my {what.title swimming}")
    harness(YES)
    assert not harness.get_start_times("swimming")


def test_cancel_clears_day_in_one_undoable_transaction(harness):
    initial_events = harness.get_events()
    assert "all 3 events today" in harness("calendar.cancel: {=scope.all_matches} clear my calendar {when.date today}")
    harness(YES)
    assert len(harness.get_events()) == len(initial_events) - 3
    harness("undo: undo")
    assert harness.get_events() == initial_events


def test_cancel_rejects_unrestricted_selection(harness):
    harness("calendar.query: {ask.time when} is {what.title swimming}")
    assert harness.say("calendar.cancel: cancel {pick.all everything}").awaiting is None


def test_series_keeps_local_time_across_dst_transition():
    with open_dialogue_harness(now="2027-10-25T08:00") as harness:
        harness("calendar.add: add a {what.title jog} on {when.repeat weekdays} at {when.time seven}")
        hours = {(entry.start.hour, entry.start.utcoffset()) for entry in harness.get_events("jog")}
    assert hours == {(7, timedelta(hours=-5)), (7, timedelta(hours=-6))}


def test_add_carries_over_date_from_availability_query(harness):
    harness("calendar.free: find a slot on {when.date Thursday} for a {what.title fitting}")
    harness("calendar.add: {=book_offered} book it at {when.time eleven}")
    assert harness.get_start_times("fitting") == ["06-10 11:00"]


def test_reminder_keeps_own_title_when_relative_to_event(harness):
    harness("reminder.add: remind me {when.shift an hour} before the {what.title:before dentist} to {what.title floss}")
    assert harness.get_start_times("floss") == ["06-07 15:00"]


def test_change_selects_series_occurrence_on_requested_date(harness):
    harness("calendar.change: {what.title swimming} on {when.date the 17th} is at {when.time seven}")
    assert harness.get_start_times("swimming")[:2] == ["06-10 18:00", "06-17 19:00"]


def test_add_keeps_lowercase_for_kinship_term(harness):
    assert "Brunch with my sister today" in harness(
        "calendar.add: {what.title brunch} with my {who.person sister} at {when.time 11}"
    )


def test_cancel_all_preserves_series_outside_date_range(harness):
    harness("calendar.cancel: cancel {pick.all all} my {what.title appointments} {when.date next Thursday}")
    harness(YES)
    assert harness.get_start_times("swimming")[:3] == ["06-10 18:00", "06-24 18:00", "07-01 18:00"]
    harness("calendar.cancel: cancel {pick.all all} {what.title swimming} {when.repeat for three weeks}")
    harness(YES)
    assert harness.get_start_times("swimming")[:2] == ["07-01 18:00", "07-08 18:00"]


def test_change_all_preserves_series_outside_date(harness):
    harness(
        "calendar.change: move {pick.all all} {when.old Thursday's} {what.title appointments} to {when.date Friday}"
    )
    harness(YES)
    assert harness.get_start_times("swimming")[:2] == ["06-11 18:00", "06-17 18:00"]


def test_change_preserves_series_end_when_weekday_changes(harness):
    harness("calendar.add: add a {what.title jog} {when.repeat every Tuesday} at {when.time 7} {when.repeat two times}")
    harness("calendar.change: make the {what.title jog} {when.repeat every Wednesday}")
    assert harness.get_start_times("jog") == ["06-09 07:00", "06-16 07:00"]


def test_change_treats_duration_as_delay_for_reminder(harness):
    harness("reminder.add: remind me to {what.title stretch} {when.time in an hour}")
    assert "10 am" in harness("calendar.change: make it {when.duration two hours}")
    harness("calendar.change: make it {when.shift ten minutes longer} {=extend}")
    (entry,) = harness.get_events("stretch")
    assert harness.get_start_times("stretch") == ["06-07 10:10"] and entry.end == entry.start


def test_query_finds_pending_booking_in_same_utterance(harness):
    booking = "calendar.add: add a {what.title fitting} at {when.time 11}"
    assert "Fitting is today at 11 am" in harness(booking + " || calendar.query: when is the {what.title fitting}")


def test_change_measures_reminder_delay_from_now(harness):
    harness("reminder.add: remind me to {what.title floss} {when.time in an hour}")
    harness("calendar.change: make {ref.it it} {when.duration two hours}")
    assert harness.get_start_times("floss") == ["06-07 10:00"]


@pytest.mark.parametrize(
    ("recurrence", "read_back", "starts"),
    [
        ("every Tuesday", "every Wednesday at", ["06-09 07:00", "06-16 07:00"]),
        ("every Tuesday and Thursday", "every Wednesday and Friday at", ["06-09 07:00", "06-11 07:00"]),
        ("the second Tuesday of every month", "on the second Wednesday at", ["06-09 07:00", "07-14 07:00"]),
    ],
)
def test_change_reads_back_new_weekdays_of_moved_series(harness, recurrence, read_back, starts):
    harness("calendar.add: add a {what.title jog} {when.repeat " + recurrence + "} at {when.time 7}")
    assert read_back in harness("calendar.change: move {pick.all all} my {what.title jogs} to {when.date Wednesday}")
    assert harness.get_start_times("jog")[:2] == starts


def test_change_reads_back_new_recurrence_and_third_attendee(harness):
    assert "with Leo" in harness("calendar.change: add {who.person Leo} to the {what.title design review}")
    assert "every Tuesday" in harness("calendar.change: make the {what.title design review} {when.repeat weekly}")


@pytest.mark.parametrize(
    ("words", "title"),
    [
        ("the {what.title meeting} in {where.city:current Madison}", "Sales conference"),
        ("the {what.title meeting}", "Team meeting"),
        ("the {what.title reminder}", "Your Pick up the dry cleaning reminder"),
        ("the {what.title appointment}", "Dentist appointment"),
    ],
)
def test_change_uses_focused_event_only_when_description_matches(harness, words, title):
    harness("calendar.query: {ask.time when} is the {what.title dentist}")
    assert harness("calendar.change: move " + words + " to {when.time 6 pm}").startswith(title)


def test_linked_reminder_follows_event_without_shadowing_it(harness):
    harness("reminder.add: remind me {when.shift half an hour before} the {what.title:before dentist}")
    assert "its reminder" in harness("calendar.change: move the {what.title dentist} to {when.time five}")
    assert harness.get_start_times("dentist") == ["06-07 16:30", "06-07 17:00"]
    assert "4:43 pm for Dentist" in harness("route.eta: when should I {ask.leave leave} for the {what.title dentist}")
    assert "its reminder" in harness("calendar.cancel: cancel the {what.title dentist}")
    harness(YES)
    assert not harness.get_start_times("dentist")


def test_snooze_rejects_unannounced_reminder(harness):
    harness("reminder.add: remind me to {what.title floss} on {when.date Friday} at {when.time nine}")
    assert "no reminder to snooze" in harness("calendar.change: {act.snooze snooze}")


@pytest.mark.parametrize(
    ("day", "words"),
    [("Easter Sunday", "April 16"), ("Thanksgiving", "November 25"), ("Founders Day", "no such date")],
)
def test_add_resolves_known_holiday_and_rejects_unknown_holiday(harness, day, words):
    assert words in harness("calendar.add: add {what.title brunch} on {when.date " + day + "} at {when.time noon}")


def test_series_excludes_month_named_as_end(harness):
    harness("calendar.add: {what.title yoga} {when.repeat every Tuesday} at {when.time 7 pm} {when.repeat until July}")
    assert harness.get_start_times("yoga")[-1] == "06-29 19:00"


def test_change_removes_attendee_and_keeps_event(harness):
    assert "without Omar" in harness(
        "calendar.change: take {who.person:removed omar} off the {what.title design review}"
    )
    assert (
        harness("calendar.change: remove {who.person:removed ted} from {ref.it it}")
        == "Ted isn't listed for Design review."
    )
    assert [entry.people for entry in harness.get_events("design review")] == [("Grace",)]


def test_this_and_future_edit_preserves_past_occurrences(harness):
    harness.advance_time(days=8)
    harness("calendar.change: move {what.title swimming} to {when.time seven} {pick.all from now on}" + ONWARD)
    assert harness.get_start_times("swimming")[:3] == ["06-10 18:00", "06-17 19:00", "06-24 19:00"]
    harness("calendar.change: {answer.no no} make {ref.it it} {when.time eight}")
    assert harness.get_start_times("swimming")[:3] == ["06-10 18:00", "06-17 20:00", "06-24 20:00"]
    question = harness(
        "calendar.cancel: cancel {what.title swimming} from {when.date next week} {pick.all on}" + ONWARD
    )
    assert question == "Cancel every Swimming from Thursday, June 24 at 8 pm on?"
    harness(YES)
    assert harness.get_start_times("swimming") == ["06-10 18:00", "06-17 20:00"]


def test_change_moves_one_occurrence_for_on_my_calendar_wording(harness):
    harness("calendar.change: move {what.title swimming} from {when.old Thursday} on my calendar to {when.date Friday}")
    assert harness.get_start_times("swimming")[:2] == ["06-11 18:00", "06-17 18:00"]


@pytest.mark.parametrize(
    ("corrections", "start", "minutes"),
    [
        (["actually make it {when.duration an hour}"], "17:00", 45),
        (["make it {when.duration an hour}", "{answer.no no}, {when.duration two hours}"], "18:00", 45),
        (["{answer.no no}, I meant {when.shift half an hour earlier}"], "15:30", 45),
        (["{answer.no no}, {when.duration half an hour}"], "16:30", 45),
        (["push it {when.duration another hour} {=discourse.addition}"], "17:30", 45),
        (["push it {when.shift back an hour}"], "17:30", 45),
        (["make it {when.duration an hour long} {=set_duration}"], "16:30", 60),
    ],
)
def test_change_applies_corrected_shift_to_original_start(harness, corrections, start, minutes):
    for utterance in ["push the {what.title dentist} {when.shift back half an hour}", *corrections]:
        assert harness.say("calendar.change: " + utterance).awaiting is None
    (entry,) = harness.get_events("Dentist")
    assert (f"{entry.start:%H:%M}", (entry.end - entry.start).seconds // 60) == (start, minutes)
