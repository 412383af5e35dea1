"""`carassist listen` in real time, on a virtual sound card. The driver's speech is synthetic."""

import json
import shutil

import pytest

from benchmarks.sound_card import SPEAKER_TRACK, ListenProcess, open_sound_card, wait_until
from tests.support.audio import load_piper, synthesize_speech, transcribe_samples
from tests.support.cli import run_cli
from tests.support.servers import http_server  # noqa: F401
from tests.support.store import MADISON, NOW, ZONE

pytestmark = pytest.mark.skipif(not shutil.which("pulseaudio"), reason="needs PulseAudio")

DRIVER_FLAGS = ("--now", NOW, "--timezone", ZONE.key, "--position", f"{MADISON.lat},{MADISON.lon}")
DEMO_FLAGS = (*DRIVER_FLAGS, "--demo", "--no-proactive")


@pytest.fixture
def card():
    with open_sound_card() as sound_card:
        yield sound_card


def write_forecast(path):
    """Write a Chicago forecast to `path`: rain on Tuesday, clear on Wednesday."""
    days = {"2027-06-07": 3, "2027-06-08": 63, "2027-06-09": 0}
    hours = {f"{day}T{hour:02}:00": code for day, code in days.items() for hour in range(24)}
    hourly = {"time": list(hours), "weather_code": list(hours.values()), "temperature_2m": [18] * len(hours)}
    place = {"latitude": 41.85, "longitude": -87.65, "timezone": ZONE.key, "utc_offset_seconds": -18000}
    path.write_text(json.dumps({**place, "hourly": hourly, "hourly_units": {"temperature_2m": "°C"}}))
    return path


def test_listen_completes_paper_figure_4_in_three_turns_with_one_event(card, tmp_path):
    load_piper()
    assert run_cli(*DRIVER_FLAGS, "import", write_forecast(tmp_path / "chicago.json")).returncode == 0
    replies = []
    with ListenProcess(card, *DRIVER_FLAGS, "--follow-up", 30) as listener:
        listener.wait_for_message("Listening")
        for line in (
            "computer, book a meeting on Tuesday at ten in the morning in Chicago",
            "no, change it to Wednesday at the same time",
            "okay, thanks",
        ):
            _, end_time = card.play_driver_audio(synthesize_speech(line))
            listener.wait_for_turns(len(replies) + 1)
            card.wait_for_reply_end(end_time)
            replies.append(card.read_track(SPEAKER_TRACK, end_time))
    assert [turn["pattern"] for turn in listener.turns[:2]] == [5, 5]
    assert len(listener.turns) == 3
    assert "rain" in listener.turns[0]["reply"] and "clear" in listener.turns[1]["reply"]
    # The audio is checked by the weekday, because the recognizer can transcribe "rain" as "reign".
    for reply, word in zip(replies, ("tuesday", "wednesday", "wednesday"), strict=True):
        assert word in transcribe_samples(reply)
    [meeting] = map(json.loads, run_cli(*DRIVER_FLAGS, "agenda", "--json", "--to", "2027-06-30").stdout.splitlines())
    assert meeting["start"].startswith("2027-06-09T10:00")


def test_listen_allows_barge_in_and_ignores_own_echo_with_loopback(card):
    load_piper()
    card.enable_loopback(delay_ms=120)
    with ListenProcess(card, *DEMO_FLAGS, "--wake", "off") as listener:
        listener.wait_for_message("Listening")
        since = card.now
        listener.submit_text("what is on my calendar today")
        card.wait_for_reply_start(since)
        card.wait_seconds(1)
        start_time, end_time = card.play_driver_audio(
            synthesize_speech("what is the weather going to be like tomorrow")
        )
        listener.wait_for_turns(2)
        card.wait_for_reply_end(end_time, silence_seconds=2.5)
    audible_times = card.find_audible_times(SPEAKER_TRACK, since)
    assert ((audible_times > start_time - 0.5) & (audible_times < start_time + 0.1)).any()
    assert "dentist" not in transcribe_samples(card.read_track(SPEAKER_TRACK, since))  # the first reply's end
    assert [turn["intent"] for turn in listener.turns] == ["calendar.query", "weather.query"]


def test_listen_recovers_from_unplugged_microphone_and_sound_server_restart(card):
    lost_message = "Sound was lost: a device was unplugged or the sound server stopped. Typing still works."
    faults = [
        (lambda: card.run_pactl("suspend-sink", "card", "1"), lambda: card.run_pactl("suspend-sink", "card", "0")),
        (card.stop, card.start),
    ]
    with ListenProcess(card, *DEMO_FLAGS, "--wake", "off", "--voice", "off") as listener:
        listener.wait_for_message("Listening")
        for fail, recover in faults:
            listener.messages.clear()
            fail()
            listener.wait_for_message("Sound was lost")
            assert listener.submit_text("what time is it")["intent"] == "clock"
            recover()
            listener.wait_for_message("Sound is back")
            assert listener.messages == [lost_message, "Sound is back."]
        card.play_driver_audio(synthesize_speech("what is the weather tomorrow"))
        listener.wait_for_turns(3)
    assert listener.turns[2]["intent"] == "weather.query"


def test_listen_works_with_system_tts_and_microphone_without_16_khz(card, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(REJECT_16_KHZ_SCRIPT)
    card.environment["PYTHONPATH"] = str(tmp_path)
    with ListenProcess(card, *DEMO_FLAGS, "--voice", "pyttsx3") as listener:
        listener.wait_for_message("Listening")
        _, end_time = card.play_driver_audio(synthesize_speech("computer, what is on my calendar today"))
        listener.wait_for_turns(1)
        card.wait_for_reply_start(end_time)
        assert listener.send_interrupt() == 130
    assert [turn["intent"] for turn in listener.turns] == ["calendar.query"]
    assert listener.messages == ['Listening. Say "computer", then your request.']
    wait_until(lambda: "ALSA" not in card.run_pactl("list", "source-outputs"))


REJECT_16_KHZ_SCRIPT = """
import sys
if sys.orig_argv[-2].endswith("worker.py"):
    import sounddevice
    open_stream = sounddevice.RawInputStream
    def reject_16_khz(samplerate, *others, **options):
        if samplerate == 16000:
            raise sounddevice.PortAudioError("Invalid sample rate")
        return open_stream(samplerate, *others, **options)
    sounddevice.RawInputStream = reject_16_khz
"""


def test_listen_warns_once_and_accepts_text_without_microphone(card):
    with ListenProcess(card, *DEMO_FLAGS, "--microphone", "no such thing", "--voice", "off") as listener:
        listener.wait_for_message("No microphone")
        assert listener.submit_text("what time is it")["intent"] == "clock"
        assert listener.send_interrupt() == 130
    assert len(listener.messages) == 1


@pytest.mark.parametrize("hangs", [False, True], ids=["fails", "hangs"])
def test_listen_accepts_text_and_sigint_when_download_fails_or_hangs(card, http_server, tmp_path, hangs):  # noqa: F811
    card.environment |= {"HF_ENDPOINT": http_server.url, "HF_HUB_CACHE": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "1"}
    card.environment |= {"HF_HUB_ETAG_TIMEOUT": "60", "HF_HUB_DOWNLOAD_TIMEOUT": "60"}
    if hangs:
        http_server.release_event.clear()
    with ListenProcess(card, *DEMO_FLAGS, "--voice", "off") as listener:
        wait_until(lambda: http_server.requests if hangs else listener.messages)
        assert listener.submit_text("what time is it")["intent"] == "clock"
        assert listener.send_interrupt() == 130
    causes = [message.partition(" (")[0] for message in listener.messages]
    assert causes == ([] if hangs else ["No speech model: Moonshine could not be downloaded"])
