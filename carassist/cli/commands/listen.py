"""`carassist listen`: the voice loop without the dashboard."""

import sys

from carassist.cli.options import JsonFlag
from carassist.cli.output import print_event, print_warning
from carassist.config.settings import Settings
from carassist.domain.events import ActivityChanged, Event


def run_listen(settings: Settings, as_json: JsonFlag = False) -> None:
    """Listen and answer aloud, with no dashboard.

    At a terminal, a typed line is answered too, and Enter alone is the key to talk without the wake phrase.
    """
    import asyncio

    from carassist.dialogue.engine import open_engine
    from carassist.pipeline.daemon_thread import run_in_daemon_thread
    from carassist.pipeline.session import Session
    from carassist.pipeline.sources.microphone import MicrophoneSource
    from carassist.speech.downloads import show_download_progress

    is_prompt_printed = False

    def handle_event(event: Event) -> None:
        nonlocal is_prompt_printed
        if not is_prompt_printed and isinstance(event, ActivityChanged) and event.activity in ("asleep", "listening"):
            is_prompt_printed = True
            print_warning(
                f'Listening. Say "{settings.wake}", then your request.' if event.activity == "asleep" else "Listening."
            )
        print_event(event, as_json=as_json, include_transcript=True)

    async def read_typed_input() -> None:
        # Not sys.stdin: a thread blocked on its buffer's lock would prevent a clean interpreter shutdown.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:
            while line := await run_in_daemon_thread(stdin.readline, "stdin"):
                if line.strip():
                    await session.submit_text(line.decode(errors="replace").strip())
                elif stdin.isatty():
                    session.push_to_talk()

    async def run_session() -> None:
        input_task = asyncio.ensure_future(read_typed_input())
        await session.run()
        input_task.cancel()

    with open_engine(settings) as engine:
        session = Session(settings, engine, MicrophoneSource(show_download_progress if sys.stderr.isatty() else None))
        session.subscribe(handle_event)
        asyncio.run(run_session())
