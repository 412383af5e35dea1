import os
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from carassist.core.errors import CarAssistError
from carassist.core.geo import Point
from carassist.dashboard.view_model import MAX_HISTORY_LENGTH
from carassist.dashboard.widgets.prompt import Prompt
from carassist.domain.events import ActivityChanged, Announcement, InputLevel, Notice, PartialTranscript
from tests.support.dashboard import (
    DRIVE_EVENTS,
    OVERVIEW,
    POSITION,
    ScriptedSession,
    build_itinerary,
    build_partial_transcript,
    build_turn,
    get_screen_text,
    open_dashboard,
    open_scripted_dashboard,
    wait_for_text,
    wait_until,
)

SNAPSHOT_DIRECTORY = Path(__file__).with_name("snapshots")


@pytest.mark.parametrize(
    ("name", "size", "events", "keys"),
    [
        ("small", (80, 24), DRIVE_EVENTS, []),
        ("wide", (120, 30), DRIVE_EVENTS, []),
        ("full", (150, 42), DRIVE_EVENTS, []),
        ("empty", (80, 24), [], []),
        ("heat_map", (80, 24), DRIVE_EVENTS, ["ctrl+g"]),
    ],
)
async def test_screen_matches_snapshot(name, size, events, keys):
    """After a layout change, run with UPDATE_SNAPSHOTS=1 and review the diff."""
    snapshot = SNAPSHOT_DIRECTORY / f"{name}.txt"
    async with open_scripted_dashboard(events, size, demo=True) as (pilot, _):
        await pilot.press(*keys)
        if os.environ.get("UPDATE_SNAPSHOTS"):
            await pilot.pause(2)
            snapshot.write_text(get_screen_text(pilot.app), encoding="utf-8")
        expected = snapshot.read_text(encoding="utf-8")
        try:
            await wait_until(pilot, lambda: get_screen_text(pilot.app) == expected)
        except TimeoutError:
            assert get_screen_text(pilot.app) == expected


@pytest.mark.parametrize("size", [(30, 12), (60, 16), (90, 50), (250, 70)])
async def test_prompt_stays_visible_at_other_sizes(size):
    async with open_scripted_dashboard(DRIVE_EVENTS, size) as (pilot, _):
        await pilot.press("ctrl+g", "ctrl+g")
        assert pilot.app.screen.region.contains_region(pilot.app.query_one(Prompt).region)


async def test_key_bindings_call_session_and_preserve_input():
    async with open_scripted_dashboard([]) as (pilot, session):
        await pilot.press("h", "i", "ctrl+t", "ctrl+o", "escape", "ctrl+z")
        await wait_until(pilot, lambda: ("submit", "undo") in session.calls)
        assert [call for call in session.calls if call[0] != "draft"] == ["talk", "mute", "stop", ("submit", "undo")]
        assert pilot.app.query_one(Prompt).value == "hi"


async def test_prompt_publishes_drafts_submits_and_recalls_history():
    async with open_scripted_dashboard([]) as (pilot, session):
        await pilot.press("a", "b", "enter", "enter", "c", "enter", "d")
        await wait_until(pilot, lambda: ("draft", "d") in session.calls)
        assert ("draft", "ab") in session.calls
        assert [text for kind, text in session.calls if kind == "submit"] == ["ab", "c"]
        recalled = []
        for key in ["up", "up", "up", "down", "down"]:
            await pilot.press(key)
            recalled.append(pilot.app.query_one(Prompt).value)
        assert recalled == ["c", "ab", "ab", "c", "d"]


async def test_probabilities_follow_partial_transcript_and_revert_when_cleared():
    async with open_scripted_dashboard([build_turn("what time is it", "It is 8 am.", {"clock": 0.99})]) as (
        pilot,
        session,
    ):
        session.publish(build_partial_transcript("will it", {"weather.query": 0.42}, (0.1, 0.6, 0.3), {}))
        await wait_for_text(pilot, r"weather\.query +[━─]+ +42%")
        session.publish(build_partial_transcript("will it rain", {"weather.query": 0.97}, (0.1, 0.88, 0.02), {}))
        await wait_for_text(pilot, r"(?s)weather\.query +[━─]+ +97%.*new subject +[━─]+ +88%")
        session.publish(PartialTranscript(""))
        await wait_for_text(pilot, r"clock +[━─]+ +99%")
        assert "will it" not in get_screen_text(pilot.app)


async def test_status_bar_shows_activity_and_wake_phrase():
    async with open_scripted_dashboard([ActivityChanged("asleep"), InputLevel(0.5)], wake="hey car") as (
        pilot,
        session,
    ):
        await wait_for_text(pilot, "ASLEEP.*say “hey car”")
        session.publish(ActivityChanged("speaking"))
        await wait_for_text(pilot, "SPEAKING")
        assert "hey car" not in get_screen_text(pilot.app)
        assert "DEMO" not in get_screen_text(pilot.app)


async def test_panels_render_markup_and_escape_codes_literally():
    title = "[bold]x[/b]\x1b[2J"
    overview = replace(OVERVIEW, agenda=(title,), choices=(title,), slot_memory={"what.title": title}, forecast=title)
    overview = replace(overview, itinerary=build_itinerary((title, 2, POSITION, 5)))
    turn = build_turn(title, title, {"clock": 0.9}, slots={"what.title": title})
    events = [turn, Announcement("reminder", title), Notice(title), overview]
    async with open_scripted_dashboard(events, (150, 42)) as (pilot, _):
        await wait_until(pilot, lambda: get_screen_text(pilot.app).count("[bold]x[/b]␛[2J") == 10)
        assert "\x1b" not in get_screen_text(pilot.app)


async def test_route_panel_shows_manoeuvre_on_small_screen():
    async with open_scripted_dashboard([replace(OVERVIEW, choices=(), manoeuvre="Turn left onto High Street.")]) as (
        pilot,
        _,
    ):
        await wait_for_text(pilot, "Road")
        assert "➜ Turn left onto High Street." in get_screen_text(pilot.app)


@pytest.mark.parametrize("destination", [POSITION, Point(50.1, 8), Point(50, 7), Point(-33, 151)])
async def test_map_shows_car_for_route_of_any_extent(destination):
    overview = replace(OVERVIEW, itinerary=build_itinerary(), route=(POSITION, destination))
    async with open_scripted_dashboard([overview]) as (pilot, _):
        await wait_for_text(pilot, "▲")
        assert ("◆" in get_screen_text(pilot.app)) == (destination != POSITION)


async def test_conversation_shows_newest_rows_and_scrolls_to_history_limit():
    async with open_scripted_dashboard(
        [Notice(f"line {number}.") for number in range(MAX_HISTORY_LENGTH + 20)], (80, 100)
    ) as (pilot, session):
        await wait_for_text(pilot, f"line {MAX_HISTORY_LENGTH + 19}\\.")
        await pilot.press(*["pageup"] * 15)
        await wait_for_text(pilot, r"(?s)Page Down.*line 20\.")
        assert "line 19." not in get_screen_text(pilot.app)
        await pilot.press("pagedown")
        await wait_until(pilot, lambda: "line 20." not in get_screen_text(pilot.app))
        session.publish(Notice("The latest."))
        await wait_for_text(pilot, "The latest")


async def test_conversation_wraps_word_wider_than_screen():
    async with open_scripted_dashboard([Notice("7" * 99)]) as (pilot, _):
        await wait_until(pilot, lambda: get_screen_text(pilot.app).count("7") == 99)


async def test_theme_key_switches_from_light_to_dark():
    async with open_scripted_dashboard([], theme="light") as (pilot, _):
        assert pilot.app.screen.styles.background.brightness > 0.9
        await pilot.press("ctrl+l")
        await wait_until(pilot, lambda: pilot.app.screen.styles.background.brightness < 0.1)


async def test_session_runs_on_own_thread_and_stops_on_quit():
    async with open_scripted_dashboard([]) as (pilot, session):
        session.push_to_talk = lambda: session.calls.append(threading.current_thread())
        session.calls.clear()
        await pilot.press("ctrl+t")
        await wait_until(pilot, lambda: any(isinstance(call, threading.Thread) for call in session.calls))
        assert threading.current_thread() not in session.calls
        await pilot.press("ctrl+q")
    assert not session.is_running


async def test_dashboard_exits_with_error_when_session_fails():
    class FailingSession(ScriptedSession):
        def push_to_talk(self):
            raise CarAssistError("The store is damaged.")

    async with open_dashboard(FailingSession()) as pilot:
        await pilot.press("ctrl+t")
        await wait_until(pilot, lambda: pilot.app.return_value)
    assert str(pilot.app.return_value) == "The store is damaged."
