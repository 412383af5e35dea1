"""Time each command, and each intent through chat, replay and the dashboard, on small and large generated data.

python benchmarks/everything.py [--only commands chat replay dashboard] [--extract FILE --position LAT,LON]

replay's requests are synthetic speech and need the program flite. benchmarks/latency.py times `listen`.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from everything_inputs import NOW, ZONE, serve_inputs, write_inputs

from carassist.core.resources import ASSETS_DIRECTORY
from carassist.domain.ontology import INTENTS

NEWPORT_EXTRACT = Path(__file__).resolve().parents[2] / "shared" / "osm" / "newport-wales.osm.pbf"
CLI_COMMAND = (sys.executable, "-m", "carassist")
ROUND_COUNT = 5
REPLAY_ROUND_COUNT = 2


class DatasetSize(NamedTuple):
    event_count: int
    place_count: int
    forecast_count: int
    turn_count: int  # for `track`


SIZES = {"small": DatasetSize(50, 200, 1, 10), "large": DatasetSize(20_000, 50_000, 50, 2000)}

# One conversation with no net effect on the store. A line with no intent is not timed.
SCRIPT = [
    (None, "what can you do"),
    ("social", "good morning"),
    ("help", "what can you do"),
    ("clock", "what time is it"),
    ("repeat", "say that again"),
    ("out_of_scope", "play some jazz"),
    ("calendar.query", "what is on my calendar tomorrow"),
    ("calendar.free", "when am I free on Friday"),
    ("calendar.add", "add a haircut on Saturday at nine in the morning"),
    ("calendar.change", "move the haircut to ten in the morning"),
    ("calendar.cancel", "cancel the haircut"),
    (None, "yes please"),
    ("reminder.add", "remind me to buy milk at eleven"),
    ("undo", "undo the last change"),
    ("weather.query", "will it rain this weekend"),
    ("place.find", "find a pharmacy"),
    (None, "never mind"),
    ("place.info", "when does Harbour Books close"),
    ("route.start", "take me to the nearest gas station"),
    ("route.eta", "how long until we get there"),
    ("route.traffic", "how is the traffic"),
    ("route.stop", "stop the navigation"),
    ("voice", "speak louder"),
    (None, "speak more softly"),
]


def time_command(home, *arguments, stdin=""):
    """Run carassist with `arguments`; return the elapsed seconds and the peak RSS in megabytes."""
    with tempfile.TemporaryFile("w+") as input_file, tempfile.TemporaryFile("w+") as error_file:
        print(stdin, file=input_file, flush=True)
        input_file.seek(0)
        start_time = time.perf_counter()
        command = [*CLI_COMMAND, "--home", home, *arguments]
        child = subprocess.Popen(command, stdin=input_file, stdout=subprocess.DEVNULL, stderr=error_file)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start_time
        error_file.seek(0)
        if status and (error_text := error_file.read()):  # doctor exits 1 with empty stderr without a microphone
            sys.exit(f"carassist {arguments[0]} failed: {error_text}")
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def time_imports(directory, extract):
    files = [directory / name for name in ("calendar.ics", "places.csv", "forecasts.json")] + [extract] * bool(extract)
    return {f"import {file.suffix}": time_command(directory / "home", "import", file) for file in files}


def time_commands(directory):
    home = directory / "home"
    time_command(
        home, "replay", ASSETS_DIRECTORY / "recordings" / "weather.ogg"
    )  # fetches and converts the speech model
    with serve_inputs(directory / "calendar.ics") as url:
        sync = (directory / "synced", "sync", "--weather-url", url, "--subscriptions", f"{url}/calendar.ics")
        synced = {"sync, the first": time_command(*sync), "sync, with no change": time_command(*sync)}
    return synced | {
        "--help": time_command(home, "--help"),
        "--version": time_command(home, "--version"),
        "agenda, a week": time_command(home, "agenda"),
        "agenda, a year": time_command(home, "agenda", "--to", f"{NOW.year + 1}-{NOW:%m-%d}"),
        "export": time_command(home, "export", directory / "export.ics"),
        "setup": time_command(home, "setup", "--home-address", os.environ["CARASSIST_POSITION"]),
        "doctor": time_command(home, "doctor"),
        "track": time_command(home, "track", directory / "turns.jsonl"),
        "chat, start to first reply": time_command(home, "chat", stdin="what is on my calendar tomorrow"),
        "replay, one request": time_command(home, "replay", ASSETS_DIRECTORY / "recordings" / "weather.ogg"),
    }


def time_chat(home):
    """Yield (script index, intent, seconds), timed from writing a line to reading its JSON."""
    pipe, command = subprocess.PIPE, [*CLI_COMMAND, "chat", "--json", "--home", home]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True) as chat:
        for index, (_, line) in [*enumerate(SCRIPT)] * ROUND_COUNT:
            start_time = time.perf_counter()
            print(line, file=chat.stdin, flush=True)
            yield index, json.loads(chat.stdout.readline())["intent"], time.perf_counter() - start_time


def time_replay(home):
    """Yield (script index, intent, seconds), timed between consecutive JSON lines: all processing, no idle time."""
    import soundfile
    from synthetic_audio import build_timeline

    from carassist.audio.samples import SAMPLE_RATE

    files = [home.with_name(f"{index}.wav") for index in range(len(SCRIPT))]
    for file, (_, line) in zip(files, SCRIPT, strict=True):
        soundfile.write(file, build_timeline(0.3, line, 0.3), SAMPLE_RATE)
    command = [*CLI_COMMAND, "replay", "--json", "--home", home, *files * REPLAY_ROUND_COUNT]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as replay:
        start_time = time.perf_counter()
        for turn in map(json.loads, replay.stdout):
            yield int(Path(turn["file"]).stem), turn["intent"], time.perf_counter() - start_time
            start_time = time.perf_counter()


def time_dashboard(home):
    """Return (script index, intent, seconds) tuples, timed from Enter to the redraw of a headless 150x42 screen."""
    from textual.events import Key

    from carassist.config.settings import Settings
    from carassist.dashboard.app import Dashboard, SessionEventMessage
    from carassist.dashboard.widgets.prompt import Prompt
    from carassist.dialogue.engine import open_engine
    from carassist.domain.events import Turn
    from carassist.pipeline.session import Session
    from carassist.pipeline.session_thread import SessionThread

    class InstrumentedDashboard(Dashboard):
        CSS_PATH = Path(sys.modules[Dashboard.__module__].__file__).with_name(Dashboard.CSS_PATH)

        def on_session_event_message(self, message: SessionEventMessage):
            if isinstance(message.event, Turn):
                self.call_after_refresh(rendered_intents.put_nowait, message.event.intent)

    async def submit_script(app):
        timings = []
        async with app.run_test(size=(150, 42)) as pilot:
            for index, (_, line) in [*enumerate(SCRIPT)] * ROUND_COUNT:
                app.query_one(Prompt).value = line
                await pilot.pause(0.1)
                start_time = time.perf_counter()
                app.post_message(Key("enter", "\r"))
                timings.append((index, await rendered_intents.get(), time.perf_counter() - start_time))
        return timings

    settings, rendered_intents = Settings(home=home), asyncio.Queue()
    with open_engine(settings) as engine, SessionThread() as thread:
        return asyncio.run(
            submit_script(InstrumentedDashboard(Session(settings, engine, publish_overviews=True), settings, thread))
        )


FRONT_ENDS = {"chat": time_chat, "replay": time_replay, "dashboard": time_dashboard}


def compute_medians(timings):
    """Return the median milliseconds by intent, excluding misclassified turns."""
    times_by_intent = defaultdict(list)
    for index, intent, seconds in timings:
        if intent == SCRIPT[index][0]:
            times_by_intent[intent].append(1000 * seconds)
    return {intent: statistics.median(times) for intent, times in times_by_intent.items()}


def print_table(heading, rows):
    for row in [heading, ["---"] * len(heading), *rows]:
        print(f"| {row[0]:<26} | " + " | ".join(f"{cell:>15}" for cell in row[1:]) + " |", flush=True)
    print()


def print_command_table(small, large):
    def format_cells(measurement):
        return [f"{measurement[0]:.2f}", f"{measurement[1]:.0f}"] if measurement else ["", ""]

    rows = [[name, *format_cells(small.get(name)), *format_cells(large[name])] for name in large]
    print_table(["Command", "small, s", "small, MB", "large, s", "large, MB"], rows)


def print_intent_table(columns):
    rows = [[name, *(f"{ms[name]:.1f}" if name in ms else "misheard" for ms in columns.values())] for name in INTENTS]
    rows.append(["median", *(f"{statistics.median(ms.values()):.1f}" for ms in columns.values())])
    print_table(["Intent, median ms", *columns], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=["commands", *FRONT_ENDS], default=["commands", *FRONT_ENDS])
    parser.add_argument(
        "--extract", type=Path, default=NEWPORT_EXTRACT if NEWPORT_EXTRACT.exists() else None, help="for the large data"
    )
    parser.add_argument("--position", default="51.58711,-2.99282", help="in that extract")
    options = parser.parse_args()
    variables = {"NOW": NOW.isoformat(), "TIMEZONE": ZONE, "POSITION": options.position, "ONLINE": "false"}
    os.environ |= {f"CARASSIST_{name}": value for name, value in variables.items()}
    centre = tuple(map(float, options.position.split(",")))
    print(*(f"{name}: {size}" for name, size in SIZES.items()), f"large has the map {options.extract}\n", sep="\n")
    with tempfile.TemporaryDirectory() as temporary_directory:
        commands = []  # first, while this process is small: a child's peak memory starts from its parent's
        for name, size in SIZES.items():
            write_inputs(directory := Path(temporary_directory, name), size, centre, [line for _, line in SCRIPT])
            imports = time_imports(directory, options.extract if name == "large" else None)
            commands.append(imports | (time_commands(directory) if "commands" in options.only else {}))
        print_command_table(*commands)
        cases = [(front_end, size) for front_end in FRONT_ENDS if front_end in options.only for size in SIZES]
        if cases:
            print_intent_table(
                {
                    f"{front_end} {size}": compute_medians(
                        FRONT_ENDS[front_end](Path(temporary_directory, size, "home"))
                    )
                    for front_end, size in cases
                }
            )


if __name__ == "__main__":
    main()
