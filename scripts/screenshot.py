"""Regenerate the README's screenshot: the dashboard with demo data, during the last request of tour.ogg.

python scripts/screenshot.py docs/dashboard.png

It needs rsvg-convert and the font DejaVu Sans Mono (Debian: librsvg2-bin, fonts-dejavu-core).
"""

import argparse
import asyncio
import re
import subprocess

from make_recordings import RECORDINGS

from carassist.config.settings import Settings
from carassist.core.resources import ASSETS_DIRECTORY
from carassist.dashboard.app import Dashboard
from carassist.dashboard.view_model import ViewModel
from carassist.dialogue.engine import open_engine
from carassist.pipeline.session import Session
from carassist.pipeline.session_thread import SessionThread
from carassist.pipeline.sources.replay import ReplaySource
from carassist.speech.asr.factory import load_recognizer
from carassist.storage.demo import add_demo_visits


async def capture_screenshot(settings: Settings, size: tuple[int, int]) -> str:
    """Return an SVG screenshot of `size` (columns, rows), captured while the last request is being spoken."""
    source = ReplaySource(
        [ASSETS_DIRECTORY / "recordings" / "tour.ogg"],
        load_recognizer(settings, print),
        realtime=True,
        keep_session_open=True,
    )
    view_model, svg, request_count = ViewModel(), "", len(RECORDINGS["tour"])
    with open_engine(settings, timer=source.get_time) as engine, SessionThread() as thread:
        add_demo_visits(engine.store, settings.get_current_time())
        session = Session(settings, engine, source, publish_overviews=True)
        session.subscribe(view_model.apply_event)
        async with Dashboard(session, settings, thread).run_test(size=size) as pilot, asyncio.timeout(300):
            while len(view_model.turns) < request_count:
                await asyncio.sleep(0.1)
                if len(view_model.turns) == request_count - 1 and view_model.partial and view_model.loudness > 0.5:
                    svg = pilot.app.export_screenshot(simplify=True)
    return svg


def save_png(svg: str, path: str) -> None:
    """Render `svg` to `path`. DejaVu Sans Mono at 20.26 px has the same cell size as the SVG's web font at 20 px."""
    svg = re.sub(r"font-family: Fira Code, monospace;\s*font-size: 20px", "font: 20.26px DejaVu Sans Mono", svg)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    subprocess.run(["rsvg-convert", "--output", path], input=svg.encode(), check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("png")
    parser.add_argument("--size", type=int, nargs=2, default=(140, 36), metavar=("COLUMNS", "ROWS"))
    parser.add_argument("--theme", default="dark")
    options = parser.parse_args()
    settings = Settings(
        demo=True, now="2027-06-07T08:12", timezone="America/Chicago", asr="moonshine", theme=options.theme
    )
    save_png(asyncio.run(capture_screenshot(settings, tuple(options.size))), options.png)
