"""Print to the terminal. All text is sanitized, because titles and names come from untrusted files."""

import json
import sys
from typing import Any

from carassist.core.terminal import sanitize_terminal_text
from carassist.domain.events import Announcement, Event, Notice, Turn


def print_line(text: str) -> None:
    print(sanitize_terminal_text(text), flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value), flush=True)


def print_warning(text: str) -> None:
    print(sanitize_terminal_text(text), file=sys.stderr, flush=True)


def print_event(event: Event, *, as_json: bool, include_transcript: bool = False, **extra: Any) -> None:
    """Print a turn to stdout (with `extra` fields if `as_json`), and an announcement or notice to stderr."""
    if isinstance(event, Announcement | Notice):
        print_warning(event.text)
    elif isinstance(event, Turn) and as_json:
        print_json(event.as_json() | extra)
    elif isinstance(event, Turn):
        if include_transcript:
            print_line(f"> {event.heard}")
        print_line(event.reply)
