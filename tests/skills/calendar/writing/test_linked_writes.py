"""Spoken writes to subscribed events, and to events that have a linked reminder."""

import pytest

from carassist.ical.reader import parse_calendar
from tests.support.store import make_ics, make_vevent


@pytest.mark.parametrize(
    ("utterance", "closing_words"),
    [
        ("calendar.cancel: cancel the {what.title regatta}", "Hidden here only."),
        ("calendar.change: move the {what.title regatta} to {when.time seven pm}", "Changed here only."),
        (
            "calendar.change: {=add_note} note for the {what.title regatta}: {what.note bring oars}",
            "Changed here only.",
        ),
        ("calendar.change: {=swap} swap the {what.title regatta} and the {what.title gala}", "Changed here only."),
        ("calendar.change: {=swap} swap the {what.title regatta} and the {what.title dentist}", "on your agenda."),
    ],
)
def test_write_to_subscription_warns_and_reports_local_effect(harness, utterance, closing_words):
    text = make_ics(make_vevent("Regatta", "20270620T150000"), make_vevent("Gala", "20270621T150000"))
    harness.store.importer.mirror_feed("feed:club", parse_calendar(text, "club.ics"))
    assert "only" in harness(utterance)
    assert harness.engine.awaiting == "confirm"
    assert harness("social: {answer.yes yes}").endswith(closing_words)


def test_reminder_with_own_title_follows_its_event(harness):
    harness("reminder.add: {when.shift an hour} before the {what.title:before dentist} remind me to {what.title floss}")
    harness("calendar.change: move the {what.title dentist} to {when.date Sunday} at {when.time five pm}")
    assert harness.get_start_times("floss") == ["06-13 16:00"]
    assert "with its reminder" in harness("calendar.cancel: cancel the {what.title dentist}")
    harness("social: {answer.yes yes}")
    assert not harness.get_events("floss")
