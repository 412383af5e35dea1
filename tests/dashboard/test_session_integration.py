"""The dashboard on the real session, model and store."""

from carassist.config.settings import Settings
from carassist.dialogue.engine import open_engine
from carassist.pipeline.session import Session
from tests.support.dashboard import get_screen_text, open_dashboard, wait_for_text, wait_until


async def test_dashboard_tracks_saves_shows_and_undoes_typed_booking():
    settings = Settings(now="2027-06-07T08:00", timezone="America/Chicago")
    with open_engine(settings) as engine:
        async with open_dashboard(Session(settings, engine, publish_overviews=True), (150, 42)) as pilot:
            await pilot.press(*"add a haircut today")
            await wait_for_text(pilot, r"(?s)calendar\.add +━+─* +\d\d+%.*Hearing.*what\.title +when\.date")
            await pilot.press("enter")
            await wait_for_text(pilot, r"calendar\.add needs when\.time")
            await pilot.press(*"at four pm", "enter")
            await wait_for_text(pilot, "(?i)1 16:00 haircut")
            assert "understand" in get_screen_text(pilot.app)
            await pilot.press("ctrl+z")
            await wait_until(pilot, lambda: "Nothing on the calendar." in get_screen_text(pilot.app))
        assert engine.store.calendar.is_empty()
