"""Spoken writes to read-only calendars and to meetings that someone else organizes, against sabre/dav."""

import pytest

from carassist.domain.records import CancelEvent, EventAccess, Undo, UndoableTransaction
from carassist.nlg.message import create_message
from carassist.nlg.templates import get_done_text, render_message
from carassist.skills.calendar.writing.permissions import describe_write
from tests.support.store import cancel_event, change_event, find_occurrence, list_agenda, make_ics, make_vevent

ORGANIZER = "ORGANIZER;CN=Bob:mailto:bob@example.org"


@pytest.fixture
def put_invitation(sabre, sync):
    def put(*lines, organizer=ORGANIZER):
        attendee = f"ATTENDEE;PARTSTAT=ACCEPTED:mailto:{sabre.user}@example.org"
        sabre.put("review", make_ics(make_vevent("Review", "20270608T150000", organizer, attendee, *lines)))
        sync()

    return put


def render_write(action, *events):
    template_names = (f"event.propose_{action}", "event.cancelled" if action == "cancel" else "event.changed")
    messages = [create_message(name, what="X", title="X", change="Y") for name in template_names]
    warnings, question, read_back = describe_write(action, events, *messages)
    return " ".join([*map(render_message, [*warnings, question]), get_done_text(read_back)])


def test_cancellation_in_read_only_calendar_hides_event_and_sends_nothing(sabre, sync, store):
    sabre.create_calendar("readonly")
    sabre.put("match", make_ics(make_vevent("Match")), "readonly")
    sync()
    match = find_occurrence(store, "Match")
    assert (
        render_write("cancel", match)
        == "That calendar is read-only, so I can only hide it here. Hide X? Hidden here only."
    )
    cancel_event(store, match)
    assert (sync().summary, list_agenda(store), sabre.list_titles("readonly")) == ("up to date", [], ["Match"])


def test_subscription_event_is_read_only(http_server, command, store):
    http_server.response = make_ics(make_vevent("Match"))
    command("sync", "--no-weather", "--subscriptions", http_server.url)
    assert find_occurrence(store, "Match").access is EventAccess.READ_ONLY


def test_spoken_writes_to_invitation_say_what_they_can_do(put_invitation, command):
    put_invitation()
    replies = command("chat", stdin_text="move the review to four\nyes\ncancel the review\nyes\n").stdout.splitlines()
    assert [reply.startswith("Bob is the organizer") for reply in replies] == [True, False, True, False]
    assert replies[1].endswith("Only your copy changed.") and replies[3].endswith("Declined.")


def test_own_meeting_has_full_access(sabre, put_invitation, store):
    put_invitation(organizer=f"ORGANIZER:MAILTO:{sabre.user.upper()}@example.org")
    assert (
        render_write("cancel", find_occurrence(store, "Review"))
        == "The other attendees may be told. Cancel X? Cancelled."
    )


def test_move_of_invitation_is_announced_and_stays_local(sabre, put_invitation, sync, store):
    put_invitation()
    review = find_occurrence(store, "Review")
    assert render_write("change", review).startswith("Bob is the organizer, so I can only change your copy here.")
    change_event(store, review, "06-09 10:00")
    assert (sync().summary, list_agenda(store)) == ("up to date", ["06-09 10:00 Review"])
    assert "20270608T150000" in sabre.export_text()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["06-08", "06-22"]),
        ({"whole_series": True}, []),
        ({"whole_series": True, "keeps_earlier": True}, ["06-08"]),
    ],
)
def test_cancellation_of_invitation_declines_it_reversibly(sabre, put_invitation, sync, store, options, expected):
    put_invitation("RRULE:FREQ=WEEKLY;COUNT=3")
    store.apply(
        [UndoableTransaction("declining", (CancelEvent(find_occurrence(store, "Review", "06-14"), **options),))]
    )
    assert (sync().summary, sync().summary) == ("1 sent", "up to date")
    assert "PARTSTAT=DECLINED" in sabre.export_text()
    assert [line[:5] for line in list_agenda(store)] == expected
    store.apply([Undo()])
    sync()
    assert "DECLINED" not in sabre.export_text() and len(list_agenda(store)) == 3


@pytest.mark.parametrize("action", ["cancel", "change"])
@pytest.mark.parametrize("access", list(EventAccess)[1:])
def test_describe_write_never_says_saved_or_cancelled_without_full_access(sabre, dentist, action, access):
    restricted = dentist.__replace__(access=access)
    for events in ([restricted], [restricted, dentist]):
        assert not render_write(action, *events).endswith(("Saved.", "Cancelled."))
