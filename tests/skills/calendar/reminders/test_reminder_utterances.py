"""Plain sentences about timers, alarms, location reminders and the voice, for the shipped model."""

import pytest

from carassist.domain.voice import VoicePreferences


def say_and_confirm(harness, text):
    turn = harness.say(text)
    return harness("yes") if turn.awaiting == "confirm" else turn.reply


@pytest.mark.parametrize(
    ("text", "title", "expected"),
    [
        ("start a timer for twelve minutes", "timer", ["06-07 08:12"]),
        ("I need a half hour timer", "timer", ["06-07 08:30"]),
        ("wake me up at nine forty", "alarm", ["06-07 09:40"]),
        ("set an alarm for six tomorrow", "alarm", ["06-08 06:00"]),
        ("remind me to stretch every three hours until three", "stretch", ["06-07 11:00", "06-07 14:00"]),
    ],
)
def test_alert_is_saved_at_requested_time(model_harness, text, title, expected):
    say_and_confirm(model_harness, text)
    assert model_harness.get_start_times(title) == expected


def test_timer_is_queried_extended_and_cancelled(model_harness):
    say_and_confirm(model_harness, "start a timer for twelve minutes")
    assert "12 minutes left" in model_harness("how much time is left on my timer")
    assert "15 minutes" in say_and_confirm(model_harness, "add three minutes to the timer")
    say_and_confirm(model_harness, "cancel the timer")
    assert not model_harness.get_events("timer")


@pytest.mark.parametrize(
    ("text", "place_name", "is_on_arrival"),
    [
        ("remind me to feed the cat once I get home", "home", True),
        ("as I leave work remind me to ring Ann", "work", False),
        ("next time I pass a pharmacy remind me to buy plasters", "a pharmacy", True),
    ],
)
def test_location_reminder_is_saved_listed_and_cancelled(model_harness, text, place_name, is_on_arrival):
    say_and_confirm(model_harness, text)
    [reminder] = model_harness.store.location_reminders.list_reminders()
    assert (reminder.place_name, reminder.is_on_arrival) == (place_name, is_on_arrival)
    assert reminder.title in model_harness("read me my reminders")
    say_and_confirm(model_harness, f"delete the reminder to {reminder.title.lower()}")
    assert not model_harness.store.location_reminders.list_reminders()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("be quiet for a while", VoicePreferences(is_quiet=True, is_guidance_muted=True)),
        ("silence the guidance", VoicePreferences(is_guidance_muted=True)),
        ("speak up a bit", VoicePreferences(volume_step=1)),
        ("you're too loud", VoicePreferences(volume_step=-1)),
        ("talk faster", VoicePreferences(speed_step=1)),
        ("talk more slowly please", VoicePreferences(speed_step=-1)),
    ],
)
def test_voice_request_sets_preference(model_harness, text, expected):
    say_and_confirm(model_harness, text)
    assert model_harness.engine.voice_preferences == expected
