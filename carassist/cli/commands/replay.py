"""`carassist replay`: run recordings through the voice loop."""

from pathlib import Path
from typing import Annotated

import typer

from carassist.cli.options import JsonFlag
from carassist.cli.output import print_event, print_warning
from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.core.resources import resolve_asset_path
from carassist.domain.events import Event, Turn


def run_replay(
    settings: Settings,
    files: Annotated[list[Path], typer.Argument(help="WAV, FLAC, Ogg or MP3 recordings.", metavar="FILE...")],
    as_json: JsonFlag = False,
    save: Annotated[bool, typer.Option("--save", help="Keep what the turns change.")] = False,
    require_wake: Annotated[bool, typer.Option("--require-wake", help="Sleep until the wake phrase.")] = False,
    separate: Annotated[bool, typer.Option("--separate", help="Start each file afresh, store included.")] = False,
    realtime: Annotated[bool, typer.Option("--realtime", help="Take as long as the recordings do.")] = False,
    output_path: Annotated[Path | None, typer.Option("--out", help="Save the spoken replies.", metavar="FILE")] = None,
    dashboard: Annotated[bool, typer.Option("--dashboard", help="Play into the dashboard, in real time.")] = False,
) -> None:
    """Answer recordings as if they were the microphone.

    It works on a temporary copy of your data, unless you add --save. The bundled samples are assets/recordings/tour.ogg
    and assets/recordings/weather.ogg, from any directory.
    """
    if separate and save:
        raise CarAssistError("--separate starts each file on a fresh copy of the store, so it cannot go with --save.")
    if dashboard and (separate or as_json or output_path):
        raise CarAssistError("--dashboard cannot go with --separate, --json or --out.")

    import asyncio

    from carassist.audio.files import validate_recording
    from carassist.cli.commands.dashboard import show_dashboard
    from carassist.dialogue.engine import open_engine
    from carassist.nlu.iswitch.model import ISwitch
    from carassist.pipeline.session import Session
    from carassist.pipeline.sources.replay import ReplaySource
    from carassist.speech.asr.factory import load_recognizer
    from carassist.speech.downloads import show_download_progress
    from carassist.speech.tts.export import export_speech, validate_output_path
    from carassist.speech.tts.factory import load_voice

    paths = [resolve_asset_path(file) for file in files]
    display_names = dict(zip(paths, map(str, files), strict=True))
    for path in paths:
        validate_recording(path)
    if output_path:
        validate_output_path(output_path, paths)
    recognizer, model = load_recognizer(settings, print_warning, show_download_progress), ISwitch.load(settings.model)
    replies: list[str] = []
    unanswered_paths = dict.fromkeys(paths)

    def handle_event(event: Event) -> None:
        print_event(event, as_json=as_json, include_transcript=True, file=display_names.get(source.current_path))
        if isinstance(event, Turn):
            replies.append(event.reply)
            unanswered_paths.pop(source.current_path, None)

    for batch in [[path] for path in paths] if separate else [paths]:
        source = ReplaySource(
            batch, recognizer, realtime=realtime or dashboard, require_wake=require_wake, keep_session_open=dashboard
        )
        with open_engine(settings, temporary=not save, model=model, timer=source.get_time) as engine:
            if dashboard:
                return show_dashboard(settings, engine, source)
            session = Session(settings, engine, source)
            session.subscribe(handle_event)
            asyncio.run(session.run())
    for path in unanswered_paths:
        print_warning(f"No request was heard in {display_names[path]}.")
    if output_path:
        export_speech(output_path, replies, load_voice(settings, print_warning, show_download_progress))
