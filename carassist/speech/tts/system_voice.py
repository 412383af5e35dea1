"""The operating system's TTS, through pyttsx3. It can hang, so each text gets a subprocess that can be killed."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import soundfile

from carassist.audio.samples import Samples, resample
from carassist.core.errors import CarAssistError

WORDS_PER_MINUTE = 175

# The process is started in advance and blocks on stdin. With espeak, runAndWait can return before the file exists.
# SAPI5 writes the file synchronously, and never reports "finished-utterance" for it.
_WORKER_SCRIPT = """
import sys, threading, pyttsx3
engine, finished = pyttsx3.init(), threading.Event()
engine.connect("finished-utterance", lambda **_: finished.set())
engine.connect("error", lambda **_: finished.set())
if request := sys.stdin.buffer.read().decode():
    path, rate, text = request.split("\\n", 2)
    engine.setProperty("rate", int(rate))
    engine.save_to_file(text, path)
    engine.runAndWait()
    if engine.driver_name != "sapi5":
        finished.wait()
"""


class SystemVoice:
    sample_rate = 22050

    def __init__(self) -> None:
        self.standby_process = self._start_process()

    def synthesize(self, text: str, speed: float = 1.0) -> Iterator[Samples]:
        process = self.standby_process
        with tempfile.TemporaryDirectory() as temporary_directory:
            path = Path(temporary_directory, "speech.wav")
            try:
                process.communicate(
                    f"{path}\n{round(WORDS_PER_MINUTE * speed)}\n{text or ' '}".encode(errors="replace")
                )
                samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
            except soundfile.SoundFileError as error:
                raise CarAssistError("the system voice produced no audio (on Linux, install espeak-ng)") from error
            finally:
                if self.standby_process is process:  # `abort` has not replaced it
                    self.standby_process = self._start_process()
        yield resample(samples.mean(axis=1), rate, self.sample_rate)

    def abort(self) -> None:
        process, self.standby_process = self.standby_process, self._start_process()
        process.kill()

    def close(self) -> None:
        self.standby_process.kill()
        self.standby_process.communicate()

    def _start_process(self) -> subprocess.Popen[bytes]:
        null_device = subprocess.DEVNULL
        return subprocess.Popen(
            [sys.executable, "-P", "-c", _WORKER_SCRIPT], stdin=subprocess.PIPE, stdout=null_device, stderr=null_device
        )
