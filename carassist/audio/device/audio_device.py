"""Microphone and speaker access through a worker subprocess.

PortAudio can hang, abort or write to the terminal when a device is removed, and never detects new devices. A subprocess
can be killed and restarted, and it services its small buffers on time regardless of this process's load.
"""

import asyncio
import contextlib
import json
import subprocess
import sys
import threading
from collections import deque
from dataclasses import dataclass

from carassist.audio.device import worker
from carassist.audio.device.worker import (
    CLEAR,
    COMMAND_HEADER,
    PAUSE,
    PLAY,
    REPORT_HEADER,
    RESUME,
    STALL_TIMEOUT_SECONDS,
)
from carassist.audio.samples import Samples, to_pcm
from carassist.config.settings import Settings

STARTUP_TIMEOUT_SECONDS = 15.0
MAX_QUEUED_REPORTS = 3000  # 30 seconds; the oldest are dropped if the event loop falls behind


@dataclass(frozen=True)
class AudioReport:
    """Mono 16-bit PCM, at the sample rates of the microphone (`captured`) and the speaker (`played`)."""

    captured: bytes
    played: bytes  # since the previous report


class ReportQueue:
    """Passes reports from the reader thread to the event loop, which is woken only while it awaits one."""

    def __init__(self) -> None:
        self._reports: deque[AudioReport] = deque(maxlen=MAX_QUEUED_REPORTS)
        self._loop, self._report_event = asyncio.get_running_loop(), asyncio.Event()
        self._has_waiter = self._is_closed = False

    def put(self, report: AudioReport | None) -> None:
        """Append `report`. None marks the end of the stream."""
        if report:
            self._reports.append(report)
        self._is_closed = report is None
        if self._has_waiter:
            self._loop.call_soon_threadsafe(self._report_event.set)

    async def drain(self, timeout_seconds: float) -> list[AudioReport]:
        """Remove and return all queued reports, waiting up to `timeout_seconds` for the first."""
        self._has_waiter = True
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout_seconds):
                while not (self._reports or self._is_closed):
                    self._report_event.clear()
                    await self._report_event.wait()
        self._has_waiter = False
        return [self._reports.popleft() for _ in range(len(self._reports))]


class AudioDevice:
    """Open and read it on the event loop; playback is thread-safe. It can be reopened after a failure."""

    def __init__(self, microphone: str | None, speaker: str | None) -> None:
        """`microphone` and `speaker` are each a device name substring, "" for the default, or None for no device."""
        names = {"microphone": microphone, "speaker": speaker}
        self._device_names = {device: name for device, name in names.items() if name is not None}
        self.sample_rates: dict[str, int] = {}  # for each open device
        self.errors: dict[str, str] = {}  # for each device that failed to open
        self.process: subprocess.Popen[bytes] | None = None
        self._report_queue: ReportQueue | None = None
        self._lock = threading.Lock()
        self._sent_byte_count = self._consumed_byte_count = 0

    @classmethod
    def from_settings(cls, settings: Settings) -> AudioDevice:
        return cls(settings.microphone or "", None if settings.voice == "off" else settings.speaker or "")

    async def open(self) -> None:
        self.close()
        command = [sys.executable, "-P", worker.__file__, json.dumps(self._device_names)]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        self._report_queue = ReportQueue()
        self.errors = dict.fromkeys(self._device_names, "the audio system did not respond")
        threading.Thread(target=self._receive_reports, args=(self.process, self._report_queue), daemon=True).start()
        await self.read(STARTUP_TIMEOUT_SECONDS)

    async def read(self, timeout_seconds: float = 2 * STALL_TIMEOUT_SECONDS) -> list[AudioReport]:
        """Return all received reports, or an empty list if the worker exited or `timeout_seconds` elapsed."""
        return await self._report_queue.drain(timeout_seconds) if self._report_queue else []

    def close(self) -> None:
        process, self.process, self.sample_rates = self.process, None, {}
        if process and process.stdin:
            process.kill()
            process.wait()
            with self._lock, contextlib.suppress(OSError):
                self._sent_byte_count = self._consumed_byte_count = 0
                process.stdin.close()

    @property
    def is_playing(self) -> bool:
        """Whether any audio is queued, playing or paused."""
        return self._consumed_byte_count < self._sent_byte_count

    def play(self, samples: Samples) -> None:
        self._send_command(PLAY, to_pcm(samples))

    def pause(self) -> None:
        self._send_command(PAUSE)

    def resume(self) -> None:
        self._send_command(RESUME)

    def clear(self) -> None:
        self._send_command(CLEAR)

    def _send_command(self, opcode: bytes, pcm: bytes = b"") -> None:
        with self._lock, contextlib.suppress(OSError):  # `read` detects a dead worker
            if (process := self.process) and process.stdin and "speaker" in self.sample_rates:
                self._sent_byte_count += len(pcm)
                process.stdin.write(COMMAND_HEADER.pack(opcode, len(pcm)) + pcm)
                process.stdin.flush()

    def _receive_reports(self, process: subprocess.Popen[bytes], report_queue: ReportQueue) -> None:
        assert process.stdout
        with process.stdout as pipe, contextlib.suppress(RuntimeError):  # raised if the event loop is closed
            if (handshake := pipe.readline()) and process is self.process:
                devices = json.loads(handshake)
                self.sample_rates, self.errors = devices["sample_rates"], devices["errors"]
            while len(header := pipe.read(REPORT_HEADER.size)) == REPORT_HEADER.size and process is self.process:
                captured_size, played_size, self._consumed_byte_count = REPORT_HEADER.unpack(header)
                report_queue.put(AudioReport(pipe.read(captured_size), pipe.read(played_size)))
            report_queue.put(None)
