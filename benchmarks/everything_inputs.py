"""Seeded files of any size for everything.py, and a loopback server that offers them to `sync`."""

import csv
import json
import math
import random
import threading
from contextlib import contextmanager
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

NOW = datetime(2027, 6, 9, 7, 0)
ZONE = "Europe/London"
PLACE_CATEGORIES = (
    "fuel",
    "cafe",
    "restaurant",
    "pharmacy",
    "parking",
    "supermarket",
    "hotel",
    "bank",
    "charging_station",
)
EVENT_TYPES = ("Review", "Lunch", "Call", "Workshop", "Visit", "Practice", "Interview", "Planning")
EVENTS_PER_DAY = 5


def generate_name(rng):
    return "".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(3)).title()


def write_calendar(path, count, rng):
    """Write `count` afternoon events: 90% in the past, and 2% weekly series."""
    days = max(count // EVENTS_PER_DAY, 30)
    with path.open("w") as file:
        file.write("BEGIN:VCALENDAR\nVERSION:2.0\n")
        for index in range(count):
            start = NOW + timedelta(days=rng.randint(-days * 9 // 10, days // 10), hours=rng.randint(6, 11))
            rule = "RRULE:FREQ=WEEKLY;COUNT=50\n" * (index % 50 == 0)
            file.write(
                f"BEGIN:VEVENT\nUID:{index}\nDTSTART;TZID={ZONE}:{start:%Y%m%dT%H%M%S}\nDURATION:PT45M\n{rule}"
                f"SUMMARY:{rng.choice(EVENT_TYPES)} with {generate_name(rng)}\n"
                f"LOCATION:{generate_name(rng)} House\nEND:VEVENT\n"
            )
        file.write("END:VCALENDAR\n")


def write_places(path, count, centre, rng):
    spread = 0.001 * math.sqrt(count)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["name", "category", "latitude", "longitude", "address", "opening_hours"])
        writer.writerow(["Harbour Books", "books", centre[0] + 0.01, centre[1], "1 Quay Street", "Mo-Sa 06:00-18:00"])
        for _ in range(count - 1):
            lat, lon = (round(rng.gauss(degrees, spread), 5) for degrees in centre)
            street = f"{rng.randint(1, 200)} {generate_name(rng)} Road"
            writer.writerow([generate_name(rng), rng.choice(PLACE_CATEGORIES), lat, lon, street, "Mo-Su 06:00-22:00"])


def build_forecast(lat, lon):
    """Return a 14-day forecast in Open-Meteo's response format."""
    hours = range(14 * 24)
    hourly = {
        "time": [f"{NOW.replace(hour=0) + timedelta(hours=hour):%Y-%m-%dT%H:%M}" for hour in hours],
        "temperature_2m": [round(15 - 5 * math.cos(hour * math.pi / 12), 1) for hour in hours],
        "weather_code": [(0, 3, 61)[hour // 30 % 3] for hour in hours],
    }
    place = {"latitude": lat, "longitude": lon, "timezone": ZONE, "utc_offset_seconds": 3600}
    return {**place, "hourly_units": {"temperature_2m": "°C"}, "hourly": hourly}


def write_inputs(directory, size, centre, requests):
    """Write the calendar, places, forecasts and dialogues to `directory`, with the counts in `size`."""
    rng = random.Random(size.event_count)
    directory.mkdir()
    write_calendar(directory / "calendar.ics", size.event_count, rng)
    write_places(directory / "places.csv", size.place_count, centre, rng)
    forecasts = [
        build_forecast(centre[0] + 0.3 * (index % 10), centre[1] + 0.5 * (index // 10))
        for index in range(size.forecast_count)
    ]
    (directory / "forecasts.json").write_text(json.dumps(forecasts))
    script_turns = [{"driver": rng.choice(requests), "assistant": "Done."} for _ in range(size.turn_count)]
    dialogues = (json.dumps({"turns": script_turns[index : index + 5]}) for index in range(0, len(script_turns), 5))
    (directory / "turns.jsonl").write_text("\n".join(dialogues))


@contextmanager
def serve_inputs(calendar_path):
    """Yield the URL of a loopback server for `calendar_path` and for any requested forecast."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if query := parse_qs(urlsplit(self.path).query):
                points = zip(*(map(float, query[key][0].split(",")) for key in ("latitude", "longitude")), strict=True)
                body = json.dumps([build_forecast(*point) for point in points]).encode()
            else:
                body = calendar_path.read_bytes()
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
