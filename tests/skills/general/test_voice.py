import pytest

from carassist.domain.voice import MAX_VOICE_STEP, VoicePreferences
from tests.support.dialogue_harness import load_shipped_model


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("default", VoicePreferences(is_quiet=True, is_guidance_muted=True)),
        ("mute_guidance", VoicePreferences(is_guidance_muted=True)),
        ("louder", VoicePreferences(volume_step=1)),
        ("softer", VoicePreferences(volume_step=-1)),
        ("faster", VoicePreferences(speed_step=1)),
        ("slower", VoicePreferences(speed_step=-1)),
    ],
)
def test_preference_applies_after_restart_until_undone(open_town, label, expected):
    open_town()(f"voice: adjust your speech {{={label}}}")
    harness = open_town()
    assert harness.engine.voice_preferences == expected
    harness("undo: undo")
    assert harness.engine.voice_preferences == VoicePreferences()


def test_volume_stops_at_limit(harness):
    replies = [harness("voice: speak up {=louder}") for _ in range(MAX_VOICE_STEP + 1)]
    assert "as loud as I go" in replies[-1]
    assert harness.engine.voice_preferences.volume_step == MAX_VOICE_STEP


def test_requests_of_one_utterance_accumulate(harness):
    harness("voice: speak up {=louder} || voice: and slow down {=slower}")
    assert harness.engine.voice_preferences == VoicePreferences(volume_step=1, speed_step=-1)


def test_muting_is_confirmed_without_wake_phrase(harness):
    assert harness.engine.commit(harness.plan("voice: hush", is_activated=False)).reply == "Shall I keep quiet?"
    assert not harness.engine.voice_preferences.is_quiet
    harness("social: {answer.yes yes}")
    assert harness.engine.voice_preferences.is_quiet


def test_negated_request_changes_nothing(harness):
    harness("voice: do not mute the turns {=mute_guidance} {=negation.negated}")
    assert harness.engine.voice_preferences == VoicePreferences()


def test_quiet_drops_proactive_remarks_until_unmuted(harness):
    question = "place.find: find the {pick.nearest nearest} {where.category pharmacy}"
    harness("voice: hush")
    assert harness.say(question).next_intent is None
    harness("voice: talk again {=unmute}")
    assert harness.say(question).next_intent == "route.eta"


@pytest.mark.parametrize("unmute_text", ["unmute", "unmute the directions"])
def test_model_mutes_and_unmutes_directions_without_stopping_route(open_town, unmute_text):
    harness = open_town(model=load_shipped_model())
    harness("Take me to Crust.")
    harness("mute the directions")
    assert harness.engine.voice_preferences.is_guidance_muted and harness.engine.state.memory.trip
    harness(unmute_text)
    assert harness.engine.voice_preferences == VoicePreferences() and harness.engine.state.memory.trip
