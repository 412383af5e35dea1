import pytest

from carassist.core.geo import Point
from tests.support.dialogue_harness import open_dialogue_harness

AT_HOME = "reminder.add: remind me to {what.title feed the cat} once I am {where.place:destination home}"
LEAVING_WORK = "reminder.add: as I leave {where.place:origin work} remind me to {what.title ring Ann}"
LIST = "calendar.query: read my reminders {=item.reminder}"
YES = "social: {answer.yes yes}"


def list_reminders(harness):
    reminders = harness.store.location_reminders.list_reminders()
    return [(reminder.title, reminder.place_name.lower(), reminder.is_on_arrival) for reminder in reminders]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("at {where.place:destination Heron Park}", "when you get to Heron Park"),
        ("at a {where.category:destination pharmacy}", "when you get to a pharmacy"),
        ("at the {where.category:destination dentist}", "when you get to Willow Dental"),
        ("on reaching my {what.title:destination car service}", "when you get to Ridgeline Auto Repair"),
        ("in {where.city:destination Chicago}", "when you get to Chicago"),
        ("leaving {where.place:origin Heron Park}", "when you next leave Heron Park"),
        ("leaving {where.origin work}", "when you next leave work"),
        ("at {where.place:destination home} {when.date tomorrow}", "when you get home, from tomorrow"),
    ],
)
def test_reminder_is_read_back_and_stays_off_calendar(harness, words, expected):
    reply = harness(f"reminder.add: remind me to {{what.title stretch}} {words}")
    assert reply.lower() == f"I'll remind you {expected}: Stretch. Saved. It needs a GPS receiver to sound.".lower()
    assert len(list_reminders(harness)) == 1
    assert not harness.get_events("stretch")
    harness("undo: undo")
    assert not list_reminders(harness)


def test_reminder_is_confirmed_when_place_has_no_role(harness):
    assert harness.say("reminder.add: remind me to {what.title stretch} at {where.place work}").awaiting == "confirm"
    harness(YES)
    assert list_reminders(harness) == [("Stretch", "work", True)]


def test_reminder_is_not_saved_when_place_is_unknown(harness):
    assert "Zorblat" in harness("reminder.add: remind me to {what.title stretch} at {where.place:destination Zorblat}")
    assert not list_reminders(harness)


def test_reminder_without_time_or_place_is_proposed_for_destination(harness):
    harness("route.start: go to {where.place Heron Park}")
    request = "reminder.add: remind me to {what.title stretch} on arrival"
    assert harness(request) == "Remind you when you get to Heron Park: Stretch?"
    harness("reminder.add: {answer.no no}, at {when.time five}")
    assert harness.get_start_times("stretch") == ["06-07 17:00"]
    assert not list_reminders(harness)
    harness(request)
    harness(YES)
    assert list_reminders(harness) == [("Stretch", "heron park", True)]


def test_place_is_accepted_as_answer(harness):
    harness("reminder.add: remind me to {what.title stretch}")
    harness("reminder.add: once I am {where.place:destination home}")
    harness("reminder.add: remind me to {what.title yawn} as I leave {ref.place:origin there}")
    harness("reminder.add: {where.place work}")
    assert list_reminders(harness) == [("Stretch", "home", True), ("Yawn", "work", False)]


def test_list_includes_timed_and_location_reminders(harness):
    harness(AT_HOME)
    assert "cat" not in harness("calendar.query: what is on {when.date today}")
    reply = harness(LIST)
    assert "dry cleaning reminder tomorrow" in reply
    assert "Feed the cat reminder when you get home" in reply


@pytest.mark.parametrize(
    "utterances",
    [
        ["calendar.cancel: drop the reminder about the {what.title cat} {=item.reminder}"],
        ["calendar.cancel: drop my reminder for {where.place home} {=item.reminder}"],
        ["calendar.cancel: cancel {ref.it that}"],
        [LIST, "calendar.cancel: drop the {pick.ordinal last} one"],
        [LIST, "calendar.cancel: drop a reminder {=item.reminder}", "calendar.cancel: the {what.title cat} one"],
    ],
)
def test_cancel_removes_only_selected_reminder_until_undone(harness, utterances):
    for utterance in (LEAVING_WORK, AT_HOME, *utterances):
        reply = harness(utterance)
    assert reply == "Cancel your Feed the cat reminder when you get home?"
    harness(YES)
    assert list_reminders(harness) == [("Ring Ann", "work", False)]
    assert harness.get_events("dry cleaning")
    harness("undo: undo")
    assert len(list_reminders(harness)) == 2


def test_cancel_all_removes_both_kinds_in_one_undo_step(harness):
    harness(AT_HOME)
    harness(LEAVING_WORK)
    request = "calendar.cancel: drop {pick.all all} my reminders {=item.reminder} {=scope.all_matches}"
    assert harness(request) == "Cancel all 3 reminders?"
    harness(YES)
    assert not (list_reminders(harness) or harness.get_events("dry cleaning"))
    harness("undo: undo")
    assert len(list_reminders(harness)) == 2
    assert harness.get_events("dry cleaning")


def test_correction_changes_place_then_converts_to_time(harness):
    harness(AT_HOME)
    harness("calendar.change: {answer.no no}, as I leave {where.place:origin work} {=discourse.correction}")
    assert list_reminders(harness) == [("Feed the cat", "work", False)]
    harness("calendar.change: make {ref.it it} {when.time six pm}")
    assert not list_reminders(harness)
    assert harness.get_start_times("cat") == ["06-07 18:00"]


def test_correction_converts_timed_reminder_until_undone(harness):
    harness("reminder.add: remind me at {when.time six} to {what.title feed the cat}")
    harness("calendar.change: {answer.no no}, once I am {where.place:destination home} {=discourse.correction}")
    assert list_reminders(harness) == [("Feed the cat", "home", True)]
    assert not harness.get_events("cat")
    harness("undo: undo")
    assert not list_reminders(harness)
    assert harness.get_start_times("cat") == ["06-07 18:00"]


def test_arrival_reminder_waits_for_next_arrival_when_already_there():
    with open_dialogue_harness(position=Point(42.2542, -89.1297)) as harness:
        assert "when you next get home" in harness(AT_HOME)
        assert not any(harness.advance_time(seconds=1) for _ in range(5))
