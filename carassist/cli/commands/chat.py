"""`carassist chat`: the text interface."""

import contextlib
import sys
from collections.abc import Iterator

from carassist.cli.options import JsonFlag
from carassist.cli.output import print_event, print_warning
from carassist.config.settings import Settings
from carassist.domain.events import Event, Turn

_MAX_LINE_LENGTH = 65_536  # the rest of a line is discarded; the engine's own limit is much lower


def run_chat(settings: Settings, as_json: JsonFlag = False) -> None:
    """Talk by text: one line in, one reply out.

    Reminders and other announcements go to standard error.
    """
    from carassist.dialogue.engine import open_engine
    from carassist.pipeline.session import Session
    from carassist.pipeline.session_thread import SessionThread

    def print_notification(event: Event) -> None:
        if not isinstance(event, Turn):
            print_event(event, as_json=as_json)

    with open_engine(settings) as engine, SessionThread() as thread:
        session = Session(settings, engine)
        session.subscribe(print_notification)
        session_future = thread.submit(session.run)
        is_interactive = sys.stdin.isatty() and sys.stdout.isatty()
        for line in _iter_terminal_lines(settings) if is_interactive else _iter_piped_lines():
            if session_future.done():
                session_future.result()
            if turn := thread.submit(session.submit_text, line.lstrip("\ufeff").strip()).result():
                print_event(turn, as_json=as_json)


def _iter_terminal_lines(settings: Settings) -> Iterator[str]:
    with contextlib.suppress(ImportError):  # Windows has no readline module; its console edits lines
        import readline  # noqa: F401  (gives input() editing and history)

    print_warning(
        f"{'Demo data. ' if settings.demo else ''}Ask about your calendar, the weather or places. Type quit to leave."
    )
    try:
        while (line := input("> ")).strip().lower() not in ("quit", "exit"):
            yield line
    except EOFError, KeyboardInterrupt:
        print()


def _iter_piped_lines() -> Iterator[str]:
    while line := sys.stdin.readline(_MAX_LINE_LENGTH):
        yield line
        while len(line) == _MAX_LINE_LENGTH and not line.endswith("\n"):
            line = sys.stdin.readline(_MAX_LINE_LENGTH)
