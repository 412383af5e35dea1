"""`carassist` with no command: the dashboard."""

import sys
from typing import TYPE_CHECKING

from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError

if TYPE_CHECKING:
    from carassist.dialogue.engine import Engine
    from carassist.pipeline.session import AudioSource


def run_dashboard(settings: Settings) -> None:
    require_terminal()
    from carassist.dialogue.engine import open_engine
    from carassist.pipeline.sources.microphone import MicrophoneSource
    from carassist.storage.demo import add_demo_visits

    with open_engine(settings) as engine:
        if settings.demo:
            add_demo_visits(engine.store, settings.get_current_time())
        show_dashboard(settings, engine, MicrophoneSource())


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise CarAssistError("The dashboard needs a terminal. Without one, use `carassist chat` or `carassist listen`.")


def show_dashboard(settings: Settings, engine: Engine, audio_source: AudioSource) -> None:
    """Show the dashboard, with input from `audio_source` (the microphone or recordings), until the user quits."""
    require_terminal()
    from carassist.dashboard.app import Dashboard
    from carassist.pipeline.session import Session
    from carassist.pipeline.session_thread import SessionThread

    sys.setswitchinterval(0.001)  # bounds the session thread's wait for the GIL after each model inference
    with SessionThread() as thread:
        app = Dashboard(Session(settings, engine, audio_source, publish_overviews=True), settings, thread)
        error = app.run()
    if error:
        raise error
    if app.return_code:
        sys.exit(app.return_code)
