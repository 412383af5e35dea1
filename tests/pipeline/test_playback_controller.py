"""The assistant's state machine, on a mock player."""

from unittest.mock import Mock

import pytest

from carassist.domain.events import Announcement
from carassist.pipeline.playback_controller import AssistantState, PlaybackController
from carassist.pipeline.timings import AudioClock, TurnTimings


@pytest.fixture
def player():
    player = Mock(is_busy=False)
    player.speak.side_effect = lambda text: player.configure_mock(is_busy=True)
    player.stop.side_effect = lambda: player.configure_mock(is_busy=False)
    return player


@pytest.fixture
def playback(player):
    return PlaybackController(lambda: player, AudioClock(), TurnTimings(join_window_seconds=1, follow_up_seconds=5))


def get_spoken_texts(player):
    return [call.args[0] for call in player.speak.call_args_list]


def test_commit_reply_plays_only_remainder_after_matching_prefix(playback, player):
    playback.start_speculative_reply("Haircut on Friday.")
    playback.pause_playback()
    assert playback.state is AssistantState.INTERRUPTED
    playback.start_speculative_reply("Haircut on Friday.")
    assert playback.state is AssistantState.SPECULATIVE
    playback.commit_reply("Haircut on Friday. Saved.")
    assert playback.state is AssistantState.SPEAKING
    assert get_spoken_texts(player) == ["Haircut on Friday.", "Saved."]


def test_commit_reply_replaces_prefix_that_does_not_match(playback, player):
    playback.start_speculative_reply("Haircut on Friday.")
    player.stop.reset_mock()
    playback.commit_reply("That was not saved.")
    player.stop.assert_called_once()
    assert get_spoken_texts(player)[-1] == "That was not saved."


def test_background_speech_pauses_each_reply_once(playback):
    for text in ("First reply.", "Second reply."):
        playback.commit_reply(text)
        playback.pause_playback()
        assert playback.state is AssistantState.INTERRUPTED
        playback.resume_playback(after_background_speech=True)
        playback.pause_playback()
        assert playback.state is AssistantState.SPEAKING


@pytest.mark.parametrize(("kind", "expected_count"), [("reminder", 2), ("guidance", 1)])
def test_preempt_playback_requeues_only_reminders(playback, player, kind, expected_count):
    playback.enqueue_announcements([Announcement(kind, "Text.")])
    playback.play_next_announcement()
    playback.preempt_playback()
    assert playback.state is AssistantState.IDLE
    playback.play_next_announcement()
    assert get_spoken_texts(player) == ["Text."] * expected_count


def test_muted_announcement_is_not_spoken(playback, player):
    playback.enqueue_announcements(
        [Announcement("guidance", "Turn.", is_muted=True), Announcement("reminder", "Call.")]
    )
    playback.play_next_announcement()
    assert get_spoken_texts(player) == ["Call."]
