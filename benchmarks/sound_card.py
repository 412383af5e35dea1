"""A virtual sound card on a private PulseAudio server, which records the driver's and the assistant's audio."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time

import numpy as np

from carassist.audio.samples import SAMPLE_RATE, from_pcm, to_pcm

MIN_AUDIBLE_AMPLITUDE = 0.01
DRIVER_TRACK, SPEAKER_TRACK = 0, 1  # channel indices; the third channel is the speaker's echo
MONO_REMAP_ARGUMENTS = "master=card channels=1 channel_map=mono remix=no master_channel_map="
PULSEAUDIO_MODULES = [
    "module-native-protocol-unix auth-anonymous=1",
    f"module-null-sink sink_name=card rate={SAMPLE_RATE} channels=3 channel_map=left,right,center",
    f"module-remap-sink sink_name=driver {MONO_REMAP_ARGUMENTS}left",
    f"module-remap-sink sink_name=speaker {MONO_REMAP_ARGUMENTS}right",
    f"module-remap-sink sink_name=echo {MONO_REMAP_ARGUMENTS}center",
    "module-remap-source source_name=mic master=card.monitor channels=2 channel_map=left,right remix=no"
    " master_channel_map=left,center",
    f"module-remap-source source_name=spoken {MONO_REMAP_ARGUMENTS.replace('card', 'card.monitor')}right",
]
RAW_PCM_FLAGS = ["--raw", f"--rate={SAMPLE_RATE}", "--format=s16le"]


class VirtualSoundCard:
    """Processes started with `environment` use only this card."""

    def __init__(self, directory):
        self.environment = os.environ | {
            "PULSE_RUNTIME_PATH": directory,
            "PULSE_STATE_PATH": directory,
            "PULSE_SERVER": f"unix:{directory}/native",
            "PULSE_SINK": "speaker",
            "PULSE_SOURCE": "mic",
        }
        self._processes, self._recording = [], bytearray()

    def start(self):
        self._start_process(
            "pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={module}" for module in PULSEAUDIO_MODULES)
        )
        wait_until(lambda: "spoken" in self.run_pactl("list", "short", "sources"))
        channels = ["--channels=3", "--channel-map=left,right,center"]
        recorder = self._start_process("parec", *RAW_PCM_FLAGS, *channels, "--latency-msec=10", "--device=card.monitor")
        threading.Thread(target=self._read_recorder, args=(recorder,), daemon=True).start()

    def stop(self):
        while self._processes:
            process = self._processes.pop()
            process.terminate()
            process.wait()

    def run_pactl(self, *arguments):
        return subprocess.run(["pactl", *arguments], env=self.environment, capture_output=True, text=True).stdout

    def enable_loopback(self, delay_ms):
        """Route the speaker into the microphone at full level, delayed by `delay_ms`."""
        route = ["source=spoken", "sink=echo", f"latency_msec={delay_ms}", "adjust_time=0"]
        assert self.run_pactl("load-module", "module-loopback", *route)

    def play_driver_audio(self, samples):
        """Play `samples` into the microphone. Return their start and end times in the recording, in seconds."""
        since = self.now
        command = ["pacat", *RAW_PCM_FLAGS, "--channels=1", "--latency-msec=100", "--device=driver"]
        subprocess.run(command, input=to_pcm(samples), env=self.environment, check=True)
        self.wait_seconds(0.1)
        return tuple(self.find_audible_times(DRIVER_TRACK, since)[[0, -1]])

    @property
    def now(self):
        return len(self._recording) // 6 / SAMPLE_RATE

    def find_audible_times(self, track, since):
        """Return the times of the audible samples of `track` after `since`."""
        return since + np.flatnonzero(np.abs(self.read_track(track, since)) > MIN_AUDIBLE_AMPLITUDE) / SAMPLE_RATE

    def read_track(self, track, since):
        return from_pcm(bytes(self._recording[6 * round(since * SAMPLE_RATE) :]))[track::3]

    def wait_seconds(self, seconds):
        end_time = self.now + seconds
        wait_until(lambda: self.now >= end_time)

    def wait_for_reply_start(self, since):
        """Return the time of the first audible speaker sample after `since`, waiting for it if necessary."""
        wait_until(lambda: len(self.find_audible_times(SPEAKER_TRACK, since)))
        return self.find_audible_times(SPEAKER_TRACK, since)[0]

    def wait_for_reply_end(self, since, silence_seconds=1.0):
        self.wait_for_reply_start(since)
        wait_until(lambda: self.now - self.find_audible_times(SPEAKER_TRACK, since)[-1] > silence_seconds)

    def _start_process(self, *command):
        process = subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self._processes.append(process)
        return process

    def _read_recorder(self, recorder):
        with recorder.stdout:
            while block := recorder.stdout.read(6 * 160):
                self._recording += block[: len(block) // 6 * 6]


class ListenProcess:
    """A `carassist listen --json` process. Collects its stdout in `turns` and its stderr in `messages`."""

    def __init__(self, card, *flags):
        command, pipe = [sys.executable, "-m", "carassist", "listen", "--json", *map(str, flags)], subprocess.PIPE
        options = {"stdin": pipe, "stdout": pipe, "stderr": pipe, "text": True, "start_new_session": True}
        self.process = subprocess.Popen(command, env=card.environment, **options)
        self.turns, self.messages = [], []
        streams = [(self.process.stdout, self.turns, json.loads), (self.process.stderr, self.messages, str.strip)]
        self._readers = [threading.Thread(target=self._collect_lines, args=stream, daemon=True) for stream in streams]
        for reader in self._readers:
            reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()

    def wait_for_message(self, prefix):
        wait_until(lambda: self.process.poll() is not None or any(line.startswith(prefix) for line in self.messages))
        assert self.process.poll() is None, self.messages

    def wait_for_turns(self, count):
        wait_until(lambda: self.process.poll() is not None or len(self.turns) >= count)
        assert self.process.poll() is None, self.messages

    def submit_text(self, line):
        count = len(self.turns)
        print(line, file=self.process.stdin, flush=True)
        self.wait_for_turns(count + 1)
        return self.turns[count]

    def send_interrupt(self):
        os.killpg(self.process.pid, signal.SIGINT)
        for reader in self._readers:
            reader.join(20)
        return self.process.wait(20)

    def _collect_lines(self, stream, lines, parse):
        with stream:
            for line in stream:
                lines.append(parse(line))


def wait_until(condition, timeout_seconds=120):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"the condition was not met within {timeout_seconds} seconds")
        time.sleep(0.05)


@contextlib.contextmanager
def open_sound_card():
    with tempfile.TemporaryDirectory() as directory:
        card = VirtualSoundCard(directory)
        try:
            card.start()
            yield card
        finally:
            card.stop()
