"""Writes whose spans are ambiguous, merged or spelled as a recognizer writes them."""

import pytest

from tests.skills.calendar.writing.test_edits import YES, add_event


@pytest.mark.parametrize(("spelling", "expected"), [("four zero p m", "16:00"), ("4;20 pm", "16:20")])
def test_add_parses_time_with_irregular_minutes(harness, spelling, expected):
    harness("calendar.add: add {what.title pottery} {when.date Saturday} at {when.time " + spelling + "}")
    assert [f"{entry.start:%H:%M}" for entry in harness.get_events("pottery")] == [expected]


def test_add_requires_confirmation_for_two_adjacent_hours(harness):
    harness("calendar.add: add {what.title pottery} {when.date Saturday} at {when.time three eight}")
    assert harness.engine.awaiting and not harness.get_events("pottery")


def test_add_omits_generic_noun_before_separate_title(harness):
    harness(
        "calendar.add: add a {what.title meeting} {when.date Saturday} at {when.time four} named {what.title pottery}"
    )
    assert [entry.title for entry in harness.get_events("pottery")] == ["Pottery"]


def test_add_treats_possessive_name_as_owner(harness):
    harness("calendar.add: add {who.person Ana's} {what.title recital} {when.date Saturday} at {when.time four}")
    assert [(entry.title, entry.people) for entry in harness.get_events("recital")] == [("Ana's recital", ())]


def test_change_identifies_event_by_removed_person(harness):
    add_event(harness, "Pottery", 128, people=("Yuki", "Bo"))
    harness("calendar.change: {who.person:removed Yuki} is not coming")
    assert harness.get_events("pottery")[0].people == ("Bo",)


def test_change_removes_each_attendee_of_merged_span(harness):
    add_event(harness, "Pottery", 128, people=("Yuki", "Bo", "Raj"))
    harness("calendar.change: take {who.person:removed yuki bo} off {what.title pottery}")
    assert harness.get_events("pottery")[0].people == ("Raj",)


def test_change_uses_unmatched_old_time_as_start_of_new_interval(harness):
    add_event(harness, "Pottery", 128)
    harness("calendar.change: make {what.title pottery} from {when.old one pm} to {when.time:end three pm}")
    harness(YES)
    assert [(entry.start.hour, entry.end.hour) for entry in harness.get_events("pottery")] == [(13, 15)]


def test_change_ignores_time_as_title_word(harness):
    add_event(harness, "Meeting", 128)
    harness("calendar.change: change {when.old Saturday's} {what.title meeting time} to {when.time five pm}")
    assert [entry.start.hour for entry in harness.get_events("meeting") if entry.title == "Meeting"] == [17]


def test_cancel_selects_last_booking_for_that_last_one(harness):
    harness("calendar.add: add {what.title pottery} {when.date Saturday} at {when.time four}")
    assert harness.get_events("pottery")
    harness("calendar.cancel: scrap {ref.it that} {pick.ordinal last} one")
    harness(YES)
    assert not harness.get_events("pottery")


def test_cancel_proposes_this_week_if_next_week_has_no_match(harness):
    add_event(harness, "Pottery", 128)
    harness("calendar.cancel: cancel {what.title pottery} {when.date next Saturday}")
    assert harness.get_events("pottery")
    harness(YES)
    assert not harness.get_events("pottery")


def test_cancel_matches_each_attendee_of_merged_span(harness):
    add_event(harness, "Pottery", 128, people=("Yuki", "Bo"))
    harness("calendar.cancel: cancel {what.title pottery} with {who.person yuki bo}")
    harness(YES)
    assert not harness.get_events("pottery")


def test_change_requires_confirmation_for_duration_of_distant_reminder(harness):
    add_event(harness, "Pottery", 128, reminder=True)
    before = harness.get_events("pottery")
    harness("calendar.change: {=set_duration} make {what.title pottery} last {when.duration ten minutes}")
    assert harness.engine.awaiting and harness.get_events("pottery") == before
