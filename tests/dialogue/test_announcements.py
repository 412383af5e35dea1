from tests.support.dialogue_harness import open_dialogue_harness

ADD_REMINDER = "reminder.add: remind me to {what.title stretch} {when.time in five minutes}"


def test_reminder_is_announced_once_and_can_be_snoozed(harness):
    harness(ADD_REMINDER)
    assert [harness.advance_time(minutes=4), harness.advance_time(minutes=1), harness.advance_time(minutes=1)] == [
        [],
        ["Reminder: Stretch."],
        [],
    ]
    assert "8:16 am" in harness("calendar.change: {act.snooze snooze}")
    assert [harness.advance_time(minutes=9), harness.advance_time(minutes=1)] == [[], ["Reminder: Stretch."]]
    assert "8:36 am" in harness("calendar.change: {act.snooze snooze} for {when.duration twenty minutes}")


def test_missed_reminder_is_announced_at_next_start(tmp_path):
    with open_dialogue_harness(demo=False, home=tmp_path) as harness:
        harness(ADD_REMINDER)
    for expected in (["You missed a reminder from yesterday at 8:05 am: Stretch."], []):
        with open_dialogue_harness(demo=False, home=tmp_path, now="2027-06-08T09:00") as harness:
            assert harness.advance_time(seconds=1) == expected


def test_departure_is_announced_once():
    with open_dialogue_harness(now="2027-06-07T15:40") as harness:
        announcements = [text for _ in range(12) for text in harness.advance_time(minutes=1)]
    assert announcements == ["It's time to leave for Dentist appointment at 4 pm. The drive takes about 9 minutes."]


def test_departure_is_not_announced_during_trip_to_venue():
    with open_dialogue_harness(now="2027-06-07T15:40") as harness:
        harness("route.start: take me to my {what.title dentist appointment}")
        assert not [text for _ in range(12) for text in harness.advance_time(minutes=1)]


def test_reminder_preserves_pending_confirmation(harness):
    harness(ADD_REMINDER)
    harness.advance_time(minutes=3)
    harness("calendar.query: {ask.time when} is the {what.title dentist}")
    harness("calendar.cancel: cancel {ref.it it}")
    assert harness.advance_time(minutes=2) == ["Reminder: Stretch."]
    harness("social: {answer.yes yes}")
    assert harness.get_start_times("stretch") and not harness.get_start_times("dentist")
