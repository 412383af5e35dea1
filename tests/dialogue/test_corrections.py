import pytest

from tests.support.dialogue_harness import open_dialogue_harness

BOOK = "calendar.add: add a {what.title fitting} on {when.date Thursday} at {when.time three}"


@pytest.mark.parametrize("intent", ["calendar.change", "calendar.add"])
def test_correction_changes_same_event(harness, intent):
    harness(BOOK)
    harness(intent + ": {answer.no no} make {ref.it it} {when.time four}")
    harness(intent + ": sorry I meant {when.date Friday}")
    assert harness.get_start_times("fitting") == ["06-11 16:00"]


def test_self_correction_uses_last_value(harness):
    harness(
        "calendar.add: add a {what.title fitting} {when.date Tuesday}, no, {when.date Wednesday} at {when.time ten}"
    )
    assert harness.get_start_times("fitting") == ["06-09 10:00"]


def test_declined_booking_resumes_with_new_time(harness):
    assert "clashes" in harness("calendar.add: add a {what.title fitting} {when.date tomorrow} at {when.time 2}")
    harness("social: {answer.no no}")
    harness("calendar.add: {when.time four} then")
    assert harness.get_start_times("fitting") == ["06-08 16:00"]


def test_naming_another_event_clears_previous_day(harness):
    harness("calendar.cancel: cancel {what.title tennis} on {when.date Sunday}")
    assert harness("calendar.cancel: {answer.no no} the {what.title dentist}").startswith("Cancel Dentist")


def test_negated_request_has_no_effect(harness):
    assert harness.say("calendar.cancel: {answer.no don't} cancel the {what.title dentist}").awaiting is None
    harness("social: {answer.yes yes}")
    assert harness.get_start_times("dentist")


def test_no_after_write_suggests_undo(harness):
    harness(BOOK)
    assert "undo" in harness("social: {answer.no no}")
    assert harness.get_start_times("fitting")


def test_cancel_that_after_write_asks_to_cancel_event(harness):
    harness(BOOK)
    assert harness("social: {answer.drop cancel that}").startswith("Cancel Fitting")


def test_cancel_it_targets_focus_without_pending_task(harness):
    harness("calendar.query: {ask.time when} is the {what.title dentist}")
    assert harness("social: {answer.drop cancel it}").startswith("Cancel Dentist")
    harness("social: {answer.no no}")
    harness("route.start: take me {where.place home}")
    assert harness.say("social: {answer.drop cancel that}").intent == "route.stop"


def test_bare_name_is_rejected_as_date_answer(harness):
    harness("calendar.add: add a {what.title fitting}")
    assert [harness.say("calendar.add: {where.place Turnip}").awaiting for _ in range(3)] == ["when.date"] * 2 + [None]


def test_repeat_returns_last_reply_without_writing(harness):
    reply = harness(BOOK)
    assert harness("repeat: say that again") == harness("repeat: pardon") == reply
    assert len(harness.get_start_times("fitting")) == 1


def test_more_returns_remaining_items(harness):
    replies = harness("calendar.query: what's on {when.date this week}")
    while "nothing more" not in (rest := harness("calendar.query: {pick.more more}")):
        replies += rest
    week = [entry.title for entry in harness.get_events() if (entry.start.month, entry.start.day // 7) == (6, 1)]
    assert len(week) > 9 and all(title in replies for title in week)


def test_undo_survives_a_restart(tmp_path):
    with open_dialogue_harness(demo=False, home=tmp_path) as harness:
        harness(BOOK)
        harness("calendar.change: move the {what.title fitting} to {when.date Friday}")
    with open_dialogue_harness(demo=False, home=tmp_path) as harness:
        assert "back to Thursday, June 10 at 3 pm" in harness("undo: undo that")
        assert harness.get_start_times("fitting") == ["06-10 15:00"]
        harness("undo: undo that")
        assert not harness.get_events()
        assert "nothing to undo" in harness("undo: undo that")


def test_utterance_without_letters_starts_no_task(harness):
    assert harness.say("place.find: ?!").awaiting is None


def test_relative_day_counts_from_remembered_day(harness):
    harness("calendar.add: add a {what.title fitting} {when.date Thursday} at {when.time six}")
    harness("calendar.add: {answer.no no} make {ref.it it} {when.date the next day}")
    assert harness.get_start_times("fitting") == ["06-11 18:00"]
    assert "Saturday" in harness("weather.query: how is the weather {when.date the day after}")
    assert "Sunday" in harness("weather.query: and the {when.date day after}")
    harness("calendar.change: move the {what.title car service} to {when.date the day before}")
    assert harness.get_start_times("car service") == ["06-09 08:00"]


def test_changing_day_period_asks_for_time_again(harness):
    harness("calendar.add: add a {what.title fitting} {when.date tomorrow} at {when.time two}")
    assert (
        harness.say("calendar.add: {answer.yes okay} but make {ref.it it} the {when.time evening}").awaiting
        == "when.time"
    )
    harness("calendar.add: {when.time seven}")
    assert harness.get_start_times("fitting") == ["06-08 19:00"]


def test_event_stays_focused_after_undo(harness):
    harness("calendar.change: move the {what.title dentist} to {when.date Friday}")
    harness("undo: undo")
    assert harness("calendar.query: {ask.time when} is {ref.it it}").startswith("Dentist appointment is today")


@pytest.mark.parametrize("correction", ["in the {when.time evening} I meant", "{answer.no no} {when.time p.m.}"])
def test_meridiem_correction_keeps_hour(harness, correction):
    harness("reminder.add: remind me to {what.title iron} {when.date Saturday} at {when.time 7:15}")
    harness("calendar.change: " + correction)
    assert harness.get_start_times("iron") == ["06-12 19:15"]


def test_rejected_day_identifies_last_booking(harness):
    harness(BOOK)
    harness("calendar.change: it's {when.date Friday}, not {when.old Thursday}")
    assert harness.get_start_times("fitting") == ["06-11 15:00"]


def test_withdrawn_request_starts_no_task(harness):
    assert not harness.say("calendar.add: put in a {what.title fitting} at uh {answer.drop forget it}").awaiting


CLASHING_BOOKING = (
    "calendar.add: add a {what.title fitting} with {who.person Noor} {when.date tomorrow} at {when.time 2}"
)


def test_shift_amends_unsaved_booking(harness):
    harness(CLASHING_BOOKING)
    harness("calendar.change: push {ref.it it} {when.shift back two hours} {=shift_later}")
    assert harness.get_start_times("fitting") == ["06-08 16:00"]


@pytest.mark.parametrize(
    ("amendment", "expected"),
    [
        ("calendar.change: invite {who.person:added Ivo} too", ("Noor", "Ivo")),
        ("calendar.add: with {who.person Ivo}, not {who.person:rejected Noor}", ("Ivo",)),
        ("calendar.change: leave {who.person:removed Noor} out", ()),
    ],
)
def test_people_roles_amend_unsaved_booking(harness, amendment, expected):
    harness(CLASHING_BOOKING)
    harness(amendment)
    harness("social: {answer.yes yes}")
    assert [entry.people for entry in harness.get_events("fitting")] == [expected]


def test_answer_keeps_operation_of_pending_change(harness):
    assert harness.say("calendar.change: extend {what.title tennis} by {when.duration an hour} {=extend}").awaiting
    before = harness.get_events("tennis")[0]
    harness("calendar.change: the {pick.ordinal first} one")
    after = harness.get_events("tennis")[0]
    assert (after.start, (after.end - before.end).seconds) == (before.start, 3600)


def test_addition_repeats_last_booking_on_another_day(harness):
    harness(BOOK)
    harness("calendar.add: and {when.date Saturday} too {=discourse.addition}")
    assert harness.get_start_times("fitting") == ["06-10 15:00", "06-12 15:00"]
