"""Compare turn latency (model, skill and durable write) between a large and a small calendar.

python benchmarks/calendar_size.py [--events 50000] [--repeating 500] [--rounds 15]
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from datetime import datetime, timedelta
from pathlib import Path

from carassist.config.settings import Settings
from carassist.dialogue.engine import open_engine
from carassist.integrations.importer import import_source
from carassist.nlu.iswitch.model import ISwitch
from carassist.storage.factory import STORE_FILENAME, open_store

NOW = datetime(2027, 6, 7, 8)
BASE_SETTINGS = {"now": NOW, "timezone": "America/Chicago", "position": "43.0731,-89.4012", "online": False}
SMALL_EVENT_COUNT, MAX_RATIO = 10, 2
EVENT_TYPES = [
    "meeting",
    "review",
    "call",
    "lunch",
    "workshop",
    "interview",
    "visit",
    "planning",
    "training",
    "check-in",
]
SYLLABLES = [start + vowel for start in "bdfgklmnprstv" for vowel in "aeiou"]
RRULE_WEIGHTS = {
    "FREQ=WEEKLY": 4,
    "FREQ=WEEKLY;INTERVAL=2": 3,
    "FREQ=MONTHLY": 4,
    "FREQ=YEARLY": 8,
    "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR": 1,
}
# In both calendars, so that the same sentences do the same work.
SHARED_EVENTS = [
    ("Dentist appointment", 2, 15, ""),
    ("Piano lesson", 1, 19, "FREQ=WEEKLY"),
    ("Team meeting", 3, 10, ""),
]
REQUESTS = [
    "what's on my calendar tomorrow",
    "what do I have next week",
    "what's my next appointment",
    "when is my dentist appointment",
    "when is my next meeting",
    "when is my pottery class",
    "am I free on Friday afternoon",
    "add a haircut on Thursday at 9 pm",
    "undo that",
    "move my piano lesson tomorrow to 9 pm",
    "undo that",
    "cancel my dentist appointment",
    "no, leave it",
    "will it rain tomorrow",
]


def generate_calendar(event_count, series_count, rng):
    """Return iCalendar text for ten years of office-hours events, eight past. Half the series are unbounded."""
    names = ["".join(rng.choices(SYLLABLES, k=3)).title() for _ in range(event_count // 10 + 5)]
    events = [(title, NOW.replace(hour=hour) + timedelta(days), rule) for title, days, hour, rule in SHARED_EVENTS]
    for index in range(event_count - len(SHARED_EVENTS)):
        start = NOW.replace(hour=rng.randint(7, 17), minute=rng.choice([0, 30])) + timedelta(rng.randint(-2922, 730))
        rule = rng.choices(list(RRULE_WEIGHTS), RRULE_WEIGHTS.values())[0] if index < series_count - 1 else ""
        until = f";UNTIL={start + timedelta(rng.randint(60, 900)):%Y%m%d}T235959Z" if rule and index % 2 else ""
        events.append((f"{rng.choice(names)} {rng.choice(EVENT_TYPES)}", start, rule + until))
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//carassist//benchmark//EN"]
    for index, (title, start, rule) in enumerate(events):
        guest = rng.choice(names)
        lines += ["BEGIN:VEVENT", f"UID:{index}@example.org", "DTSTAMP:20270601T000000Z", f"SUMMARY:{title}"]
        lines += [
            f"DTSTART;TZID=America/Chicago:{start:%Y%m%dT%H%M%S}",
            "DURATION:PT30M",
            f"LOCATION:Room {index % 40}",
        ]
        lines += [f"RRULE:{rule}"] * bool(rule)
        lines += [f"ATTENDEE;CN={guest}:mailto:{guest}@example.org"] * (index % 2)
        lines += ["BEGIN:VALARM", "ACTION:DISPLAY", "TRIGGER:-PT10M", "END:VALARM"] * (index % 3 == 0) + ["END:VEVENT"]
    return "\r\n".join([*lines, "END:VCALENDAR", ""])


def time_call(function, *arguments):
    start_time = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start_time, result


def create_home(directory, event_count, series_count):
    settings, path = Settings(home=directory / str(event_count), **BASE_SETTINGS), directory / f"{event_count}.ics"
    path.write_text(generate_calendar(event_count, series_count, random.Random(event_count)), "utf-8")
    with open_store(settings) as store:
        seconds, report = time_call(import_source, str(path), store)
    megabytes = (settings.home / STORE_FILENAME).stat().st_size / 1e6
    print(f"{report.summary}: imported in {seconds:.1f} s, store {megabytes:.1f} MB")
    return settings


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--events", type=int, default=50_000)
    parser.add_argument("--repeating", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    model, times = ISwitch.load(None), defaultdict(list)
    with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
        homes = [
            create_home(Path(directory), SMALL_EVENT_COUNT, 1),
            create_home(Path(directory), options.events, options.repeating),
        ]
        timed_engines = [time_call(stack.enter_context, open_engine(settings, model=model)) for settings in homes]
        print(f"opening: {timed_engines[0][0] * 1000:.0f} ms and {timed_engines[1][0] * 1000:.0f} ms")
        for _ in range(options.rounds):
            for index, text in enumerate(REQUESTS):  # interleaved, so that load affects both equally
                for size_index, (_, engine) in enumerate(timed_engines):
                    seconds, turn = time_call(engine.say, text)
                    assert turn.intent != "out_of_scope", turn
                    assert turn.pattern == 4 or not text.startswith(("add", "move", "undo")), turn
                    times[index, size_index].append(seconds * 1000)
    medians = {key: statistics.median(values) for key, values in times.items()}
    print(f"{'median ms':<40}{SMALL_EVENT_COUNT:>8}{options.events:>8}   ratio")
    for index, text in enumerate(REQUESTS):
        small, large = medians[index, 0], medians[index, 1]
        print(f"{text:<40}{small:8.1f}{large:8.1f}{large / small:8.2f}")
    small, large = (
        statistics.mean(medians[index, size_index] for index in range(len(REQUESTS))) for size_index in (0, 1)
    )
    print(f"slowest first time: {max(times[index, 1][0] for index in range(len(REQUESTS))):.1f} ms")
    worst = max(medians[index, 1] / medians[index, 0] for index in range(len(REQUESTS)))
    print(
        f"a turn: {small:.1f} ms and {large:.1f} ms, ratio {large / small:.2f}; worst {worst:.2f} (target {MAX_RATIO})"
    )
    return int(worst > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main())
