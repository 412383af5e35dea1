"""Idle CPU use, and memory growth over a long replay. The speech and noise are synthetic.

python benchmarks/idle.py [--seconds S] [--minutes M]

Needs Linux, PulseAudio and the program flite.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from sound_card import ListenProcess, open_sound_card
from spoken_requests import BACKGROUND_SENTENCES, DEMO_FLAGS, REQUESTS
from synthetic_audio import NOISE_TYPES, VOICES, build_timeline, generate_noise, mix_with_noise, synthesize_speech

from carassist.audio.samples import SAMPLE_RATE


def list_pid_and_children(pid):
    children = (
        child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
    )
    return [pid, *children]


def read_cpu_seconds(pid):
    fields = (
        Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()
        for process_id in list_pid_and_children(pid)
    )
    return sum(int(field[11]) + int(field[12]) for field in fields) / os.sysconf("SC_CLK_TCK")


def read_memory_megabytes(pid, field_name):
    statuses = (Path(f"/proc/{process_id}/status").read_text() for process_id in list_pid_and_children(pid))
    return sum(int(re.search(rf"{field_name}:\s*(\d+)", status)[1]) for status in statuses) / 1024


def measure_idle_usage(seconds):
    rng = np.random.default_rng(0)
    road = np.concatenate(
        [0.03 * generate_noise(kind, seconds * SAMPLE_RATE // len(NOISE_TYPES), rng) for kind in NOISE_TYPES]
    )
    radio = np.resize(
        build_timeline(*(part for text in BACKGROUND_SENTENCES for part in (text, 0.4))), seconds * SAMPLE_RATE
    )
    with open_sound_card() as card, ListenProcess(card, *DEMO_FLAGS) as listener:
        listener.wait_for_message("Listening")
        pid = listener.process.pid
        for name, samples in {"road noise": road, "a talk radio": radio}.items():
            start_cpu_seconds, start_time = read_cpu_seconds(pid), card.now
            card.play_driver_audio(samples)
            core_fraction = (read_cpu_seconds(pid) - start_cpu_seconds) / (card.now - start_time)
            print(f"asleep in {name}: {core_fraction:.1%} of one core")
        for text, _ in REQUESTS[::8]:
            card.wait_for_reply_end(card.play_driver_audio(synthesize_speech(f"computer, {text}"))[1])
        peak_megabytes = read_memory_megabytes(pid, "VmHWM")
        print(f"listen's peak memory, after {len(listener.turns)} spoken turns: {peak_megabytes:.0f} MB")


def measure_replay_memory(minutes):
    """Replay `minutes` of audio with one request and one background sentence per 30 seconds."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as directory:
        with soundfile.SoundFile(path := Path(directory, "drive.wav"), "w", SAMPLE_RATE, 1) as recording:
            for n in range(2 * minutes):
                request, remark = REQUESTS[n % len(REQUESTS)][0], BACKGROUND_SENTENCES[n % len(BACKGROUND_SENTENCES)]
                speech = build_timeline(1, f"computer, {request}", 19, remark, 10, voice=VOICES[n % 3])
                recording.write(mix_with_noise(speech[: 30 * SAMPLE_RATE], NOISE_TYPES[n % len(NOISE_TYPES)], 12, rng))
            recording.write(np.zeros(30 * SAMPLE_RATE))  # keeps the process alive until the last turn is measured
        command = [sys.executable, "-m", "carassist", "replay", "--json", "--require-wake", *DEMO_FLAGS, path]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as replay:
            sizes = [read_memory_megabytes(replay.pid, "VmRSS") for _ in replay.stdout]
    quarters = ", ".join(f"{max(quarter):.0f}" for quarter in np.array_split(sizes, 4))
    print(f"replay of {minutes} minutes, {len(sizes)} turns: at most {quarters} MB in each quarter")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=24, help="duration of each idle scenario")
    parser.add_argument("--minutes", type=int, default=60, help="duration of the replay")
    arguments = parser.parse_args()
    if arguments.seconds:
        measure_idle_usage(arguments.seconds)
    if arguments.minutes:
        measure_replay_memory(arguments.minutes)


if __name__ == "__main__":
    main()
