"""GPS readings from gpsd and from NMEA logs."""

import json
import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from carassist.core.errors import CarAssistError
from carassist.core.geo import Point

_GPSD_PORT = 2947
_WATCH_COMMAND = b'?WATCH={"enable":true,"json":true}\n'
_RETRY_INTERVAL_SECONDS = 1.0
_IDLE_TIMEOUT_SECONDS = 30  # reconnect after this long without data
_MAX_LINE_BYTES = 65536
_METRES_PER_SECOND_PER_KNOT = 1852 / 3600
_MAX_REPLAY_GAP_SECONDS = 60.0  # a longer or negative gap in a log starts a new recording


@dataclass(frozen=True)
class GpsReading:
    point: Point
    heading: float | None = None  # degrees from true north
    speed: float | None = None  # metres per second


def stream_gpsd_readings(address: str, stop_event: threading.Event) -> Iterator[GpsReading]:
    """Stream readings from gpsd at `address` (HOST or HOST:PORT), with reconnection, until `stop_event` is set."""
    try:
        parts = urlsplit("//" + address)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port or _GPSD_PORT
    except ValueError:
        host = ""
    if not host:
        raise CarAssistError(f"The gpsd setting must be HOST or HOST:PORT, not {address!r}.")
    return (reading for line in _iter_gpsd_lines((host, port), stop_event) if (reading := _parse_gpsd_report(line)))


def _iter_gpsd_lines(address: tuple[str, int], stop_event: threading.Event) -> Iterator[bytes]:
    while not stop_event.is_set():
        with suppress(OSError), socket.create_connection(address, timeout=_RETRY_INTERVAL_SECONDS) as connection:
            connection.sendall(_WATCH_COMMAND)
            buffer, idle_seconds = b"", 0.0
            while not stop_event.is_set() and idle_seconds < _IDLE_TIMEOUT_SECONDS:
                try:
                    received = connection.recv(4096)
                except TimeoutError:
                    idle_seconds += _RETRY_INTERVAL_SECONDS
                    continue
                if not received:
                    break
                *lines, buffer = (buffer[-_MAX_LINE_BYTES:] + received).split(b"\n")
                idle_seconds = 0.0
                yield from lines
        stop_event.wait(_RETRY_INTERVAL_SECONDS)


def _parse_gpsd_report(line: bytes) -> GpsReading | None:
    with suppress(ValueError, KeyError, TypeError):
        report = json.loads(line)
        if report["class"] == "TPV" and report["mode"] >= 2:
            return _make_reading(report["lat"], report["lon"], report.get("track"), report.get("speed"))
    return None


def replay_nmea_log(path: Path, stop_event: threading.Event) -> Iterator[GpsReading]:
    """Yield the readings of the NMEA log at `path` with their recorded timing, until `stop_event` is set."""
    if not path.is_file():
        raise CarAssistError(f"The NMEA log {path} is not a file.")
    if next(read_nmea(path), None) is None:
        raise CarAssistError(f"{path.name} has no position fix. Is it an NMEA log?")
    return _replay_in_real_time(read_nmea(path), stop_event)


def _replay_in_real_time(log: Iterable[tuple[float, GpsReading]], stop_event: threading.Event) -> Iterator[GpsReading]:
    previous_timestamp = None
    for timestamp, reading in log:
        delay_seconds = 0.0 if previous_timestamp is None else (timestamp - previous_timestamp) % 86400
        if stop_event.wait(delay_seconds if delay_seconds <= _MAX_REPLAY_GAP_SECONDS else _RETRY_INTERVAL_SECONDS):
            return
        previous_timestamp = timestamp
        yield reading


def read_nmea(path: Path) -> Iterator[tuple[float, GpsReading]]:
    """Yield (seconds since UTC midnight, reading), skipping malformed sentences and those without a fix."""
    import pynmea2

    has_rmc = False  # RMC has speed and heading; GGA and GLL are used only until the first RMC sentence
    with path.open(encoding="ascii", errors="replace") as lines:
        for line in lines:
            with suppress(ValueError, TypeError, AttributeError):
                sentence = pynmea2.parse(line[line.index("$") :].strip())
                has_rmc = has_rmc or isinstance(sentence, pynmea2.RMC)
                accepted_types = pynmea2.RMC if has_rmc else (pynmea2.GGA, pynmea2.GLL)
                if isinstance(sentence, accepted_types) and _has_fix(sentence) and sentence.lat and sentence.lon:
                    heading, knots = (sentence.true_course, sentence.spd_over_grnd) if has_rmc else (None, None)
                    reading = _make_reading(
                        sentence.latitude, sentence.longitude, heading, knots and knots * _METRES_PER_SECOND_PER_KNOT
                    )
                    utc_time = sentence.timestamp
                    yield (
                        utc_time.hour * 3600 + utc_time.minute * 60 + utc_time.second + utc_time.microsecond / 1e6,
                        reading,
                    )


def _has_fix(sentence: Any) -> bool:
    if sentence.sentence_type != "RMC":
        return bool(sentence.is_valid)
    # pynmea2 rejects navigational status V (NMEA 4.1), which only means that the receiver does not report one.
    return sentence.status == "A" and sentence.mode_indicator != "N"


def _make_reading(lat: float, lon: float, heading: float | None, speed: float | None) -> GpsReading:
    if not (abs(lat) <= 90 and abs(lon) <= 180):
        raise ValueError(f"coordinates out of range: lat={lat}, lon={lon}")
    return GpsReading(Point(lat, lon), *(None if value is None else float(value) for value in (heading, speed)))
