"""Dashboard test helpers. `ScriptedSession` publishes fixed events, so tests do not depend on model weights."""

import asyncio
import re
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np

from carassist.config.settings import Settings
from carassist.core.geo import Point
from carassist.dashboard.app import Dashboard
from carassist.domain.events import ActivityChanged, Announcement, InputLevel, Overview, PartialTranscript, Turn
from carassist.domain.itinerary import Itinerary, Leg, Stop
from carassist.domain.ontology import INTENTS, MODES
from carassist.domain.prediction import Prediction, Span, TrackerState
from carassist.domain.records import CalendarEntry, Occurrence, Place
from carassist.domain.route import TravelCost
from carassist.pipeline.session_thread import SessionThread


class ScriptedSession:
    def __init__(self, events=()):
        self.events = events
        self.calls = []
        self.is_running = False

    def subscribe(self, callback):
        self.publish = callback

    async def run(self):
        for event in self.events:
            self.publish(event)
        self.is_running = True
        try:
            await asyncio.Event().wait()
        finally:
            self.is_running = False

    async def submit_text(self, text):
        self.calls.append(("submit", text))

    def update_draft(self, text):
        self.calls.append(("draft", text))

    def push_to_talk(self):
        self.calls.append("talk")

    def toggle_mute(self):
        self.calls.append("mute")

    def stop_speaking(self):
        self.calls.append("stop")


@asynccontextmanager
async def open_dashboard(session, size=(80, 24), **settings):
    with SessionThread() as thread:
        async with Dashboard(session, Settings(**settings), thread).run_test(size=size) as pilot:
            yield pilot


@asynccontextmanager
async def open_scripted_dashboard(events, size=(80, 24), **settings):
    """Yield (pilot, session) for a dashboard that has received `events`."""
    session = ScriptedSession(events)
    async with open_dashboard(session, size, **settings) as pilot:
        await wait_until(pilot, lambda: session.is_running)
        yield pilot, session


async def wait_until(pilot, condition):
    async with asyncio.timeout(30):
        while not condition():
            await pilot.pause(0.01)
    await pilot.pause()


async def wait_for_text(pilot, pattern):
    await wait_until(pilot, lambda: re.search(pattern, get_screen_text(pilot.app)))


def get_screen_text(app):
    """Return the panels' text. The footer and the input are excluded, because Textual releases restyle them."""
    rows = [[" "] * app.size.width for _ in range(app.size.height)]
    for panel in app.screen.query("Panel"):
        if (region := panel.region).area:
            for y, strip in enumerate(panel.render_lines(region.reset_offset), region.y):
                rows[y][region.x : region.right] = strip.text.ljust(region.width)
    return "\n".join("".join(row).rstrip() for row in rows).rstrip() + "\n"


def build_intent_distribution(top_probabilities):
    remainder = (1 - sum(top_probabilities.values())) / (len(INTENTS) - len(top_probabilities))
    return {name: top_probabilities.get(name, remainder) for name in INTENTS}


def build_spans(transcript, slots):
    return tuple(
        Span(name, text, transcript.index(text), transcript.index(text) + len(text)) for name, text in slots.items()
    )


def build_turn(heard, reply, intents, modes=(0.02, 0.95, 0.03), slots=None, **overrides):
    modes = dict(zip(MODES, modes, strict=True))
    default_turn = Turn(
        heard=heard,
        reply=reply,
        intent=max(intents, key=intents.get),
        intents=build_intent_distribution(intents),
        mode=max(modes, key=modes.get),
        modes=modes,
        slots=build_spans(heard, slots or {}),
        pattern=1,
        next_intent=None,
        awaiting=None,
        ms={"recognise": 84.0, "understand": 3.1, "skill": 1.2, "voice": 41.0},
    )
    return replace(default_turn, **overrides)


def build_partial_transcript(transcript, intents, modes, slots):
    state = TrackerState(np.zeros(1, np.float32), np.zeros(1, np.float32))
    modes = dict(zip(MODES, modes, strict=True))
    return PartialTranscript(
        transcript,
        Prediction(build_intent_distribution(intents), modes, build_spans(transcript, slots), (), 0.4, state),
    )


def build_transition_matrix():
    size = len(INTENTS)
    weights = np.array([[0 if a == b else 0.5 ** ((b - a - 1) % size) for b in range(size)] for a in range(size)])
    return tuple(map(tuple, (weights / weights.sum(axis=1, keepdims=True)).tolist()))


NOW, POSITION = datetime(2027, 6, 7, 8, 0, tzinfo=UTC), Point(50, 8)


def build_itinerary(*visits):
    """Return one-hour stops from (title, hours after NOW, point, driving minutes)."""
    stops, origin, ready_time = [], POSITION, NOW
    for title, hours, point, minutes in visits:
        start = NOW + timedelta(hours=hours)
        leg = Leg(origin, TravelCost(minutes * 800, minutes * 60, True), start, ready_time, timedelta(minutes=5))
        event = Occurrence(title, CalendarEntry(title, start, start + timedelta(hours=1)))
        stops.append(Stop(event, Place(title, "office", point), leg))
        origin, ready_time = point, stops[-1].end_time
    return Itinerary(tuple(stops))


OVERVIEW = Overview(
    now=NOW,
    slot_memory={"when.date": "Friday, June 11", "what.title": "haircut", "where.category": "gas station"},
    tasks=(("place.find", "choice"), ("calendar.add", "when.time")),
    next_intents=build_intent_distribution({"route.start": 0.52, "place.info": 0.21, "route.eta": 0.12}),
    threshold=0.35,
    transitions=build_transition_matrix(),
    agenda=("9:30 am Stand-up", "noon Lunch with Omar", "1:15 pm Dentist", "3 pm Call the bank"),
    itinerary=build_itinerary(
        ("Stand-up", 1.5, Point(50.03, 8.02), 12),
        ("Lunch with Omar", 4, Point(50.04, 8.09), 9),
        ("Dentist", 5.25, Point(50.0, 8.07), 21),
    ),
    position=POSITION,
    forecast="Partly cloudy, 64°F, high 75°F",
    choices=("Lakeside Fuel, 0.8 miles", "Northgate Gas, 1.9 miles"),
    manoeuvre="",
    credits=("© OpenStreetMap contributors", "Weather by Open-Meteo.com"),
)

DRIVE_EVENTS = (
    Announcement("reminder", "Call the bank."),
    build_turn(
        "book a meeting at ten on tuesday in chicago",
        "Tuesday, June 8 in Chicago will be rainy. Still book the meeting at 10 am?",
        {"calendar.add": 0.98},
        slots={"what.title": "meeting", "when.time": "ten", "when.date": "tuesday", "where.city": "chicago"},
        pattern=5,
        next_intent="weather.query",
    ),
    build_turn("yes", "Meeting on Tuesday, June 8 at 10 am, saved.", {"calendar.add": 0.99}, (0, 0.01, 0.99)),
    build_turn("add a haircut on friday", "At what time?", {"calendar.add": 0.97}, (0.01, 0.08, 0.91)),
    build_turn(
        "I need gas first",
        "Lakeside Fuel is 0.8 miles away and Northgate Gas 1.9 miles. Which one?",
        {"place.find": 0.94, "route.start": 0.04},
        (0.93, 0.04, 0.03),
        {"where.category": "gas"},
    ),
    OVERVIEW,
    ActivityChanged("listening"),
    InputLevel(0.7),
    build_partial_transcript(
        "will it rain in madison on friday",
        {"weather.query": 0.81, "place.find": 0.12},
        (0.77, 0.08, 0.15),
        {"weather.condition": "rain", "where.city": "madison", "when.date": "friday"},
    ),
)
