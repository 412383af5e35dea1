"""Measure the benefit and cost of proactivity with a simulated driver, the demo data and the real model.

python benchmarks/errands.py [--errands 160] [--seed 0] [--show]

The driver has goals and reacts only to each reply's text, by the same rules whether proactivity is on or off. Each
errand starts from a fresh store, and its goal is checked against that store. A turn is one request and its reply, as
in the paper, whose saving of 2 turns is for a whole dialogue; its dialogues switch intent about three times.
"""

import argparse
import csv
import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from statistics import mean
from zoneinfo import ZoneInfo

from carassist.config.settings import Settings
from carassist.core.resources import KB_DIRECTORY
from carassist.dialogue.engine import open_engine
from carassist.nlu.iswitch.model import ISwitch
from carassist.storage.factory import DEMO_POSITION

ZONE = ZoneInfo("America/Chicago")
PAPER_TURNS_SAVED = 2
MIN_PRECIPITATION_CODE = 51  # WMO: drizzle; all higher codes are precipitation too

CITIES = ("Chicago", "Milwaukee", "Madison")  # within a drive of the demo town
OUTINGS = ("site visit", "picnic", "round of golf", "photo shoot", "walking tour", "meeting", "boat trip")
APPOINTMENTS = ("dentist appointment", "design review", "car service", "soccer game", "client visit", "swimming")
PLACE_CATEGORIES = {
    "gas station": "fuel", "pharmacy": "pharmacy", "coffee shop": "cafe", "parking garage": "parking",
    "supermarket": "supermarket", "charging station": "charging_station", "hospital": "hospital", "hotel": "hotel",
}  # fmt: skip

FORECAST_PATTERN = re.compile(r"degrees")
PRECIPITATION_PATTERN = re.compile(r"(?<!chance of )(rain|snow|drizzle|storm|shower)")
DEPARTURE_PATTERN = re.compile(r"Leave\b.*? at (?:about )?(\d+)(?::(\d\d))? ([ap]m)")
DURATION_PATTERN = re.compile(r"\d+ (minute|hour)")


class BookingGoal:
    """Book an outing. The follow-up need: it must be on the first of three possible days that is dry."""

    def __init__(self, rng, now, has_follow_up):
        self.rng, self.has_follow_up = rng, has_follow_up
        self.title, self.city, self.hour = rng.choice(OUTINGS), rng.choice(CITIES), rng.choice((11, 13, 15))
        self.days = [now.replace(hour=self.hour) + timedelta(day_offset) for day_offset in rng.sample(range(1, 7), 3)]

    def generate_requests(self):
        choose, (day, *alternative_days) = self.rng.choice, (f"{date:%A}" for date in self.days)
        verb, time_text = choose(("book", "schedule", "please add", "can you put in")), format_time(self.days[0])
        reply, requested_day = (yield f"{verb} a {self.title} on {day} at {time_text} in {self.city}"), day
        while self.has_follow_up:
            if not FORECAST_PATTERN.search(reply):
                reply = yield choose(
                    ("what's the weather there that day", f"how's the weather in {self.city} on {day}")
                )
            if not PRECIPITATION_PATTERN.search(reply) or not alternative_days:
                break
            day = alternative_days.pop(0)
            if reply.endswith("?"):
                reply, requested_day = (yield choose((f"no, make it {day}", f"oh, try {day} instead"))), day
            else:
                reply = yield choose((f"what about {day}", f"and on {day}"))
        if day != requested_day:
            reply = yield choose((f"move the {self.title} to {day}", f"then change my {self.title} to {day}"))
        if reply.endswith("?"):
            yield choose(("yes", "ok, thanks", "yes please", "go ahead"))

    def is_reached(self, store, reply_text):
        hours = store.forecasts.find_nearest(store.cities.find(self.city, DEMO_POSITION)[0].point).hours
        dry_days = [
            day for day in self.days if any(hour.start == day and hour.code < MIN_PRECIPITATION_CODE for hour in hours)
        ]
        expected_start = (dry_days or self.days[-1:])[0] if self.has_follow_up else self.days[0]
        entries = [
            occurrence.entry
            for occurrence in store.calendar.find_between(min(self.days), max(self.days) + timedelta(1))
        ]
        return [entry.start for entry in entries if entry.title.lower() == self.title] == [expected_start]


class AppointmentGoal:
    """Learn when an appointment is. The follow-up need: when to leave for it."""

    def __init__(self, rng, now, has_follow_up):
        self.rng, self.now, self.has_follow_up, self.title = rng, now, has_follow_up, rng.choice(APPOINTMENTS)

    def generate_requests(self):
        choose = self.rng.choice
        reply = yield f"{choose(('when is', 'what time is', 'remind me, when is'))} my {self.title}"
        if reply.endswith("Which one?"):
            reply = yield "the first one"
        if self.has_follow_up and not DEPARTURE_PATTERN.search(reply):
            yield choose(
                ("when should I leave", "what time do I need to set off", "and when do I have to leave for it")
            )

    def is_reached(self, store, reply_text):
        entries = (occurrence.entry for occurrence in store.calendar.find_between(self.now, self.now + timedelta(8)))
        start = next(entry.start for entry in entries if entry.title.lower() == self.title)
        if not self.has_follow_up or not (match := DEPARTURE_PATTERN.search(reply_text)):
            return not self.has_follow_up and format_time(start) in reply_text
        departure_time = start.replace(hour=int(match[1]) % 12 + 12 * (match[3] == "pm"), minute=int(match[2] or 0))
        return format_time(start) in reply_text and timedelta(0) < start - departure_time < timedelta(hours=3)


class SearchGoal:
    """Find a kind of place. The follow-up need: how long the drive takes."""

    def __init__(self, rng, now, has_follow_up):
        self.rng, self.has_follow_up, self.place_type = rng, has_follow_up, rng.choice(list(PLACE_CATEGORIES))

    def generate_requests(self):
        choose = self.rng.choice
        opening = choose(("find the nearest", "where's the closest", "find me a", "I'm looking for a"))
        reply = yield f"{opening} {self.place_type}"
        if reply.endswith("Which one?"):
            reply = yield choose(("the first one", "the nearest one"))
        if self.has_follow_up and not DURATION_PATTERN.search(reply):
            yield choose(("how long will it take to get there", "how long is the drive", "how many minutes away is it"))

    def is_reached(self, store, reply_text):
        places = csv.DictReader((KB_DIRECTORY / "demo" / "places.csv").read_text("utf-8").splitlines())
        is_place_named = any(
            place["name"] in reply_text for place in places if place["category"] == PLACE_CATEGORIES[self.place_type]
        )
        return is_place_named and (not self.has_follow_up or bool(DURATION_PATTERN.search(reply_text)))


ERRANDS = {
    "Book an outing": (BookingGoal,),
    "Look up an appointment": (AppointmentGoal,),
    "Find a place": (SearchGoal,),
    "All three in one dialogue": (BookingGoal, AppointmentGoal, SearchGoal),
}


@dataclass(frozen=True)
class ErrandResult:
    exchanges: list[tuple[str, str]]
    is_reached: bool

    @property
    def word_count(self):
        return sum(len(reply.split()) for _, reply in self.exchanges)


def format_time(timestamp):
    return f"{timestamp:%I:%M %p}".lstrip("0").replace(":00", "").lower()


def run_errand(model, goals, has_follow_up, seed, proactive):
    rng = Random(seed)
    now = datetime(2027, 1, 4, 7, tzinfo=ZONE) + timedelta(rng.randrange(350))
    selected_goals = [goal(Random(rng.random()), now, has_follow_up) for goal in rng.sample(goals, len(goals))]
    settings = Settings(demo=True, online=False, now=now, timezone=ZONE, proactive=proactive, units="imperial")
    exchanges, is_reached = [], True
    with open_engine(settings, model=model) as engine:
        for goal in selected_goals:
            requests, replies = goal.generate_requests(), []
            while (request := get_next_request(requests, replies)) is not None:
                replies.append(engine.say(request).reply)
                exchanges.append((request, replies[-1]))
            is_reached &= goal.is_reached(engine.store, " ".join(replies))
    return ErrandResult(exchanges, is_reached)


def get_next_request(requests, replies):
    try:
        return requests.send(replies[-1] if replies else None)
    except StopIteration:
        return None


def run_errands(model, errand_count, seed):
    """Return {(errand name, has_follow_up): [(result with proactivity off, result with it on), ...]}."""
    conditions = [(name, has_follow_up) for has_follow_up in (True, False) for name in ERRANDS]
    results = defaultdict(list)
    for index in range(errand_count):
        name, has_follow_up = conditions[index % len(conditions)]
        pair = [run_errand(model, ERRANDS[name], has_follow_up, f"{seed}/{index}", on) for on in (False, True)]
        results[name, has_follow_up].append(pair)
    return results


def compute_turns_saved(pairs):
    return mean(len(off.exchanges) - len(on.exchanges) for off, on in pairs)


def format_row(name, pairs):
    off, on = zip(*pairs, strict=True)
    turns = [f"{mean(len(result.exchanges) for result in results):.2f}" for results in (off, on)]
    word_counts = [f"{mean(result.word_count for result in results):.0f}" for results in (off, on)]
    goals = [sum(result.is_reached for result in results) for results in (off, on)]
    cells = [name, len(pairs), *turns, f"{compute_turns_saved(pairs):.2f}", *word_counts, *goals]
    return "| " + " | ".join(map(str, cells)) + " |"


def print_dialogues(pairs):
    for pair in pairs:
        for setting, result in zip(("off", "on"), pair, strict=True):
            print(f"\nProactivity {setting}; goal {'reached' if result.is_reached else 'MISSED'}")
            print("\n".join(f"  > {request}\n    {reply}" for request, reply in result.exchanges))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--errands", type=int, default=160)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print every dialogue")
    options = parser.parse_args()
    results = run_errands(ISwitch.load(Settings().model), max(options.errands, 2 * len(ERRANDS)), options.seed)
    all_pairs = [pair for pairs in results.values() for pair in pairs]
    print_dialogues(
        all_pairs if options.show else [pair for pair in all_pairs if not all(result.is_reached for result in pair)]
    )
    for has_follow_up in (True, False):
        print(f"\n| Simulated, {'with a' if has_follow_up else 'with no'} follow-up need | Errands "
              "| Turns, off | on | saved "
              "| Words heard, off | on | Goals, off | on |\n" + "|---" * 9 + "|")  # fmt: skip
        for name in ERRANDS:
            print(format_row(name, results[name, has_follow_up]))
        print(format_row("All", [pair for name in ERRANDS for pair in results[name, has_follow_up]]))
    turns_saved = compute_turns_saved(results["All three in one dialogue", True])
    off, on = (sum(result.is_reached for result in results) for results in zip(*all_pairs, strict=True))
    print(f"\nA dialogue with three follow-up needs saves {turns_saved:.2f} turns (the paper: {PAPER_TURNS_SAVED}).")
    print(f"Goals reached, of {len(all_pairs)}: {on} with proactivity, {off} without.")
    return int(turns_saved < PAPER_TURNS_SAVED or on < off)


if __name__ == "__main__":
    sys.exit(main())
