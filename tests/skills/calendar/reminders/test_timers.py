import pytest

from tests.support.dialogue_harness import open_dialogue_harness

SET_TIMER = "reminder.add: start a timer {when.duration for ten minutes} {=set_timer} {=item.timer}"
SET_TEA_TIMER = "reminder.add: start a {what.title tea} timer {when.duration for 90 seconds} {=set_timer}"
ASK_TIMER = "calendar.query: how long has my timer got {=time_until} {=item.timer}"
YES = "social: {answer.yes yes}"


@pytest.mark.parametrize(
    "utterance",
    [
        "reminder.add: timer {when.duration for 45 seconds} {=set_timer}",
        "reminder.add: timer {when.time in 45 seconds} {=item.timer}",
        "reminder.add: count down {when.duration 45 seconds}",
        "reminder.add: start a {what.title timer} {when.duration for 45 seconds}",
    ],
)
def test_timer_sounds_once_at_exact_second(harness, utterance):
    harness.advance_time(seconds=37)
    assert harness(utterance) == "Timer set for 45 seconds, until 8:01 am. Saved."
    assert harness.advance_time(seconds=44) == []
    assert harness.advance_time(seconds=1) == ["Your 45 second timer is up."]
    assert harness.advance_time(seconds=1) == []
    assert harness(ASK_TIMER) == "You have no timer running."


def test_timer_asks_for_length_when_missing(harness):
    assert harness("reminder.add: start a timer {=set_timer}") == "For how long?"
    assert harness("reminder.add: {when.duration five minutes}").startswith("Timer set for 5 minutes")


@pytest.mark.parametrize(
    "question",
    [ASK_TIMER, "route.eta: {ask.duration how long} to go {=trip_remaining}", "clock: time remaining {=time_until}"],
)
def test_countdown_reports_remaining_time_after_timer(harness, question):
    harness(SET_TIMER)
    harness.advance_time(minutes=3)
    assert harness(question) == "Your 10 minute timer has 7 minutes left."


def test_bare_countdown_finds_timer_after_memory_expires(harness):
    harness(SET_TIMER)
    harness.advance_time(minutes=8, seconds=30)
    assert harness("calendar.query: what is left {=time_until}") == "Your 10 minute timer has 1 minute 30 seconds left."


@pytest.mark.parametrize(
    ("utterance", "remaining_seconds"),
    [
        ("add {when.duration five minutes} to the timer {=extend} {=item.timer}", 880),
        ("take {when.duration two minutes} off {ref.it it} {=shorten}", 460),
        ("make {ref.it it} {when.duration three minutes}", 180),
    ],
)
def test_change_keeps_seconds_and_is_undone(harness, utterance, remaining_seconds):
    harness.advance_time(seconds=13)
    harness(SET_TIMER)
    harness.advance_time(seconds=20)
    harness(f"calendar.change: {utterance}")
    now = harness.engine.settings.get_current_time()
    assert [(entry.start - now).seconds for entry in harness.get_events("timer")] == [remaining_seconds]
    harness("undo: undo")
    assert [(entry.start - now).seconds for entry in harness.get_events("timer")] == [580]


def test_timer_is_unchanged_when_shortened_past_its_end(harness):
    harness(SET_TIMER)
    assert "only 10 minutes left" in harness("calendar.change: take {when.duration an hour} off {ref.it it} {=shorten}")


def test_cancel_selects_timer_by_choice_label_or_length(harness):
    harness(SET_TIMER)
    harness(SET_TEA_TIMER)
    assert (
        harness(ASK_TIMER)
        == "Your tea timer has 1 minute 30 seconds left and your 10 minute timer has 10 minutes left."
    )
    assert harness.say("calendar.cancel: stop the timer {=item.timer}").awaiting == "choice"
    assert harness("calendar.cancel: the {what.title tea} one") == "Cancel your tea timer?"
    harness(YES)
    harness("calendar.cancel: stop the {when.duration ten minute} timer {=item.timer}")
    harness(YES)
    assert not harness.get_events("timer")
    harness("undo: undo")
    assert [entry.title for entry in harness.get_events("timer")] == ["10 minute timer"]


def test_timer_is_reported_as_missed_after_restart(tmp_path):
    with open_dialogue_harness(demo=False, home=tmp_path) as harness:
        harness(SET_TIMER)
    with open_dialogue_harness(demo=False, home=tmp_path) as harness:
        assert harness.advance_time(hours=1) == ["Your 10 minute timer ended today at 8:10 am."]


@pytest.mark.parametrize(
    ("now", "words", "expected"),
    [
        ("11:30", "at {when.time two}", "06-07 14:00"),
        ("23:00", "at {when.time two}", "06-08 02:00"),
        ("21:00", "at {when.time six}", "06-08 06:00"),
        ("11:30", "{when.date tomorrow} at {when.time five thirty}", "06-08 05:30"),
        ("11:30", "{when.duration for half an hour}", "06-07 12:00"),
        ("11:30", "{when.shift an hour} before the {what.title:before dentist}", "06-07 15:00"),
    ],
)
def test_alarm_resolves_to_waking_time(now, words, expected):
    with open_dialogue_harness(now=f"2027-06-07T{now}") as harness:
        assert harness(f"reminder.add: rouse me {words} {{=set_alarm}}").startswith("I've set an alarm")
        assert harness.get_start_times("alarm") == [expected]


def test_alarm_is_listed_moved_snoozed_and_cancelled_apart_from_reminders(harness):
    assert "no alarms" in harness("calendar.query: which alarms are set {=item.alarm}")
    harness("reminder.add: rouse me at {when.time 8:20} {=set_alarm}")
    harness("reminder.add: remind me at {when.time 11} to {what.title test the alarm}")
    assert harness("calendar.query: which alarms are set {=item.alarm}") == "You have your alarm today at 8:20 am."
    harness("calendar.change: move my alarm to {when.time 8:10} {=item.alarm}")
    assert harness.advance_time(minutes=10) == ["This is your alarm. It's 8:10 am."]
    harness("calendar.change: {act.snooze snooze} {=snooze}")
    assert harness.get_start_times("alarm") == ["06-07 08:20", "06-07 11:00"]
    harness("calendar.cancel: delete {pick.all all} alarms {=item.alarm} {=scope.all_matches}")
    harness(YES)
    assert [entry.title for entry in harness.get_events("alarm")] == ["Test the alarm"]


@pytest.mark.parametrize(
    ("words", "expected_hours"),
    [
        ("{when.repeat every three hours} {when.time from ten to five}", [10, 13, 16]),
        ("{when.repeat every two hours} {when.time:end until one}", [10, 12]),
        ("{when.repeat every five hours} {when.date today}", [13, 18, 23]),
        ("{when.repeat every two hours} {when.time this afternoon}", [12, 14, 16]),
    ],
)
def test_interval_reminder_ends_with_its_range(harness, words, expected_hours):
    harness(f"reminder.add: remind me to {{what.title stretch}} {words}")
    assert harness.get_start_times("stretch") == [f"06-07 {hour}:00" for hour in expected_hours]
