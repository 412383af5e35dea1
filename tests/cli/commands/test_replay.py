"""`carassist replay`. The speech is synthetic, except for the weather questions from the public data."""

import json

import numpy as np
import pytest
import soundfile

from benchmarks.synthetic_audio import build_timeline
from carassist.audio.samples import SAMPLE_RATE, resample
from tests.support.audio import load_moonshine, load_piper, transcribe_samples
from tests.support.store import command, driver_settings, list_agenda, store  # noqa: F401


@pytest.fixture
def replay(command, monkeypatch):  # noqa: F811
    monkeypatch.setattr("carassist.speech.asr.factory.MoonshineRecognizer", lambda *_: load_moonshine())  # loaded once

    def run_replay(*arguments):
        result = command("replay", "--json", *arguments)
        result.turns = list(map(json.loads, result.stdout.splitlines()))
        return result

    return run_replay


def write_recording(path, *parts):
    soundfile.write(path, build_timeline(*parts), SAMPLE_RATE)
    return path


def test_replay_gives_same_turn_for_common_audio_formats(replay, tmp_path):
    speech = build_timeline(0.3, "what is the weather tomorrow")  # it ends with the last word
    formats = {
        "plain.wav": (16000, 1, "PCM_16"),
        "phone.wav": (8000, 1, "ULAW"),
        "coarse.wav": (22050, 1, "PCM_U8"),
        "studio.WAV": (96000, 6, "FLOAT"),
        "deep.flac": (44100, 2, "PCM_24"),
        "vorbis.ogg": (44100, 2, "VORBIS"),
        "opus.ogg": (48000, 1, "OPUS"),
        "lossy.mp3": (32000, 2, None),
    }
    for name, (rate, channels, subtype) in formats.items():
        soundfile.write(tmp_path / name, np.tile(resample(speech, SAMPLE_RATE, rate)[:, None], channels), rate, subtype)
    result = replay("--demo", "--separate", *(tmp_path / name for name in formats))
    assert [turn["file"] for turn in result.turns] == [str(tmp_path / name) for name in formats]
    assert len({(turn["intent"], turn["reply"]) for turn in result.turns}) == 1
    assert (result.turns[0]["intent"], result.stderr) == ("weather.query", "")


def test_replay_classifies_human_weather_questions(replay, shared):
    directory = shared / "audio" / "requests"
    clips = map(json.loads, (directory / "manifest.jsonl").read_text().splitlines())
    files = [directory / clip["file"] for clip in clips if clip["domain"] == "weather"]
    assert files
    assert [turn["intent"] for turn in replay("--demo", "--separate", *files).turns] == ["weather.query"] * len(files)


def test_replay_joins_files_into_one_dialogue_and_persists_only_with_save(replay, store, tmp_path):  # noqa: F811
    files = (
        write_recording(tmp_path / "1.wav", "add a haircut on Friday"),
        write_recording(tmp_path / "2.wav", "at four P M"),
    )
    assert [turn["pattern"] for turn in replay(*files).turns] == [None, 4]
    assert list_agenda(store) == []
    replay("--save", *files)
    assert [event.lower() for event in list_agenda(store)] == ["06-11 16:00 haircut"]


def test_replay_uses_new_store_per_file_with_separate(replay, tmp_path):
    booking = write_recording(tmp_path / "book.wav", "add a haircut on Friday at four P M")
    assert [turn["pattern"] for turn in replay("--separate", booking, booking).turns] == [4, 4]  # no clash


def test_replay_requires_wake_phrase_and_gives_same_turns_in_realtime(replay, tmp_path):
    file = write_recording(tmp_path / "drive.wav", "find fuel", 0.5, "computer, what time is it")
    fast_turns, realtime_turns = (replay("--require-wake", file, *flags).turns for flags in ([], ["--realtime"]))
    assert [turn["intent"] for turn in fast_turns] == ["clock"]
    assert [turn["reply"] for turn in realtime_turns] == [turn["reply"] for turn in fast_turns]


def test_replay_writes_spoken_replies_with_out(replay, tmp_path):
    load_piper()
    replay(
        "--demo",
        write_recording(tmp_path / "ask.wav", "what is the weather in Chicago"),
        "--out",
        tmp_path / "out.flac",
    )
    assert "chicago" in transcribe_samples(*soundfile.read(tmp_path / "out.flac"))


def test_replay_warns_of_no_request_for_silence(replay, tmp_path):
    result = replay(write_recording(tmp_path / "quiet.wav", 2))
    assert (result.returncode, result.turns, result.stderr) == (
        0,
        [],
        f"No request was heard in {tmp_path / 'quiet.wav'}.\n",
    )


@pytest.mark.parametrize(
    ("corrupt", "cause"),
    [
        (lambda path: path.unlink(), "There is no file"),
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "cut short"),
        (lambda path: path.write_bytes(path.read_bytes()[:20]), "damaged"),
        (lambda path: path.write_text("BEGIN:VCALENDAR\n" * 50), "is not a WAV"),
        (lambda path: soundfile.write(path, np.zeros(0), SAMPLE_RATE), "holds no sound"),
        (lambda path: (path.unlink(), path.mkdir()), "is not a file"),
    ],
)
def test_replay_prints_one_error_and_changes_nothing_for_invalid_recording(replay, store, tmp_path, corrupt, cause):  # noqa: F811
    valid_path, invalid_path = (
        write_recording(tmp_path / name, "add a haircut on Friday at four P M") for name in ("good.wav", "bad.wav")
    )
    corrupt(invalid_path)
    result = replay("--save", valid_path, invalid_path)
    [line] = result.stderr.splitlines()
    assert cause in line
    assert str(invalid_path) in line
    assert (result.returncode, result.turns, list_agenda(store)) == (1, [], [])


@pytest.mark.parametrize(
    ("out", "cause"), [("ask.wav", "overwritten"), ("x.txt", "must end in"), ("no/x.wav", "directory")]
)
def test_replay_validates_out_before_processing(replay, tmp_path, out, cause):
    result = replay(write_recording(tmp_path / "ask.wav", 1), "--out", tmp_path / out)
    assert (result.returncode, cause in result.stderr) == (1, True)


def test_replay_finds_bundled_recording_outside_checkout(replay, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [turn] = replay("--demo", "assets/recordings/weather.ogg").turns
    assert (turn["intent"], turn["file"]) == ("weather.query", "assets/recordings/weather.ogg")
