"""The subprocess that owns the PortAudio streams. `AudioDevice` runs it; that module gives the reason.

It prints one JSON line with the sample rates and errors of the devices, then binary reports: a REPORT_HEADER, the
captured PCM, and the PCM played since the previous report. It reads commands from stdin, and exits when stdin closes or
a stream has no callback for STALL_TIMEOUT_SECONDS.
"""

import json
import os
import queue
import re
import struct
import sys
import threading
import time
from typing import Any

REPORT_HEADER = struct.Struct("<IIQ")  # captured bytes, played bytes, total PLAY bytes played or cleared
COMMAND_HEADER = struct.Struct("<cI")  # opcode, size in bytes of the PCM payload
PLAY, PAUSE, RESUME, CLEAR = b"p", b"w", b"r", b"c"

BLOCK_SECONDS = 0.01
INPUT_LATENCY_SECONDS, OUTPUT_LATENCY_SECONDS = 0.03, 0.04
IDLE_REPORT_INTERVAL_SECONDS = 0.1  # used when there is no microphone input
STALL_TIMEOUT_SECONDS = 2.0


class StreamBuffers:
    def __init__(self) -> None:
        self.reports: queue.Queue[bytes] = queue.Queue(maxsize=3000)
        self.last_callback_times: dict[str, float] = {}
        self._lock = threading.Lock()
        self._playback_buffer, self._played = bytearray(), bytearray()
        self._consumed_byte_count, self._is_paused = 0, False

    def on_microphone(self, block: Any, *_: object) -> None:
        self.last_callback_times["microphone"] = time.monotonic()
        self.enqueue_report(bytes(block))

    def on_speaker(self, block: Any, *_: object) -> None:
        self.last_callback_times["speaker"] = time.monotonic()
        with self._lock:
            pcm = b"" if self._is_paused else bytes(self._playback_buffer[: len(block)])
            del self._playback_buffer[: len(pcm)]
            self._consumed_byte_count += len(pcm)
            block[:] = pcm.ljust(len(block), b"\0")
            self._played += block

    def enqueue_report(self, captured: bytes) -> None:
        with self._lock:
            played, self._played = self._played, bytearray()
            if not self.reports.full():
                self.reports.put(
                    REPORT_HEADER.pack(len(captured), len(played), self._consumed_byte_count) + captured + played
                )

    def process_commands(self) -> None:
        while len(header := sys.stdin.buffer.read(COMMAND_HEADER.size)) == COMMAND_HEADER.size:
            opcode, size = COMMAND_HEADER.unpack(header)
            pcm = sys.stdin.buffer.read(size)
            with self._lock:
                self._playback_buffer += pcm
                if opcode != PLAY:
                    self._is_paused = opcode == PAUSE
                if opcode == CLEAR:
                    self._consumed_byte_count += len(self._playback_buffer)
                    self._playback_buffer.clear()
        os._exit(0)  # closing a stream can hang after its device is removed


def find_device(name: str, direction: str) -> Any:
    """Return the "input" or "output" device that matches `name`. Raise ValueError if none or several do.

    Windows lists each device once per host API, so only the matches of one host API count, preferably the default.
    """
    import sounddevice

    try:
        return sounddevice.query_devices(name or None, direction)
    except ValueError as error:
        if not (indices := re.findall(r"^\[(\d+)\] ", str(error), re.MULTILINE)):
            raise
    matches = [sounddevice.query_devices(int(index)) for index in indices]
    matches = [match for match in matches if match["name"].lower() == name.lower()] or matches
    host_api = min((match["hostapi"] for match in matches), key=lambda index: index != sounddevice.default.hostapi)
    matches = [match for match in matches if match["hostapi"] == host_api]
    if len(matches) > 1:
        raise ValueError(f"{name!r} matches several devices: {'; '.join(match['name'] for match in matches)}")
    return matches[0]


def open_stream(buffers: StreamBuffers, device: str, name: str) -> Any:
    """Start the "microphone" or "speaker" stream at its native sample rate; many devices reject any other."""
    import sounddevice

    direction, stream_class, callback, latency = {
        "microphone": ("input", sounddevice.RawInputStream, buffers.on_microphone, INPUT_LATENCY_SECONDS),
        "speaker": ("output", sounddevice.RawOutputStream, buffers.on_speaker, OUTPUT_LATENCY_SECONDS),
    }[device]
    device_info = find_device(name, direction)
    sample_rate = round(device_info["default_samplerate"])
    stream = stream_class(
        sample_rate, round(BLOCK_SECONDS * sample_rate), device_info["index"], 1, "int16", latency, callback=callback
    )
    stream.start()
    buffers.last_callback_times[device] = time.monotonic()
    return stream


def main(device_names: dict[str, str]) -> None:
    buffers, streams, errors = StreamBuffers(), {}, {}
    threading.Thread(target=buffers.process_commands, daemon=True).start()
    for device, name in device_names.items():
        try:
            streams[device] = open_stream(buffers, device, name)
        except Exception as error:  # OSError without PortAudio, ValueError for a bad name, or PortAudioError
            errors[device] = "none was found" if "device -1" in str(error) else str(error).partition("\n")[0]
    sample_rates = {device: round(stream.samplerate) for device, stream in streams.items()}
    print(json.dumps({"sample_rates": sample_rates, "errors": errors}), flush=True)
    while (
        time.monotonic() - min(buffers.last_callback_times.values(), default=time.monotonic()) < STALL_TIMEOUT_SECONDS
    ):
        try:
            sys.stdout.buffer.write(buffers.reports.get(timeout=IDLE_REPORT_INTERVAL_SECONDS))
            sys.stdout.buffer.flush()
        except queue.Empty:
            buffers.enqueue_report(b"")
    os._exit(1)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
