"""A yes confirms only the question that the driver heard."""

from carassist.storage.calendar.reconciler import ImportResult
from carassist.storage.calendar.server_state import RemoteEvent
from tests.support.store import make_vevent

YES = "social: {answer.yes yes}"


def test_yes_asks_again_when_next_event_has_changed(harness):
    harness("calendar.cancel: cancel my {pick.next next} {what.title appointment}")
    harness("calendar.add: add a {what.title fitting} at {when.time 8:15} {when.duration for ten minutes}")
    assert harness.say(YES).awaiting == "confirm"
    assert harness.get_start_times("fitting") == ["06-07 08:15"]


def test_yes_does_not_undo_later_write(harness):
    harness("calendar.add: add a {what.title fitting} at {when.time 11}")
    assert "Fitting?" in harness("undo=0.6 clock=0.1: undo")
    harness("calendar.add: add a {what.title massage} at {when.time 2}")
    assert "Massage?" in harness(YES)
    assert harness.get_start_times("massage")


def test_yes_is_ignored_in_same_utterance_as_request(harness):
    assert harness.say("calendar.cancel: cancel the {what.title dentist} || " + YES).awaiting == "confirm"
    assert harness.get_start_times("dentist")
    assert harness(YES).endswith("Cancelled.")


def test_choice_requires_confirmation_when_chosen_event_was_cancelled(harness):
    harness("calendar.change: move {what.title tennis} to {when.time 4}")
    harness("calendar.cancel: cancel {what.title tennis} on {when.date Sunday}")
    harness(YES)
    assert harness.say("calendar.change: the {pick.ordinal first} one").awaiting == "confirm"
    assert harness.get_start_times("tennis") == ["06-16 17:00"]


def test_attendee_warning_survives_truncation(harness):
    properties = ("DURATION:PT90M", "LOCATION:Second floor board room", "ATTENDEE;CN=Ana Reyes:mailto:ana@example.org")
    event = make_vevent("Quarterly budget planning workshop", "20270609T090000", *properties).replace("\r\n", "\n")
    harness.store.server_state.apply_changes(
        [RemoteEvent("Quarterly budget planning workshop", event, "/1.ics", "1")], [], (), ImportResult()
    )
    reply = harness("calendar.change: move the {what.title budget planning} to {when.date Friday} at {when.time 10:30}")
    assert "clashes" in reply and "attendees may be told" in reply


def test_write_requires_confirmation_when_possibly_out_of_scope(harness):
    turn = harness.say(
        "calendar.add=0.5 reminder.add=0.35 out_of_scope=0.15: {what.title wire it} at {when.time eleven}"
    )
    assert turn.awaiting == "confirm" and not harness.get_start_times("wire")
