"""`carassist track`: run the NLU model without the dialogue engine or the store."""

import json
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from carassist.cli.output import print_json
from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.domain.events import serialize_prediction
from carassist.domain.ontology import MAX_TEXT_LENGTH

if TYPE_CHECKING:  # --help must not import numpy
    from carassist.domain.prediction import Prediction


def run_track(
    settings: Settings,
    file: Annotated[Path, typer.Argument(help='JSON Lines: {"turns": [{"driver": ..., "assistant": ...}]}')],
) -> None:
    """Print the model's labels for recorded turns."""
    from carassist.nlu.iswitch.model import ISwitch

    dialogues = _read_dialogues(file)
    model = ISwitch.load(settings.model)
    for turns in dialogues:
        state, last_reply = model.create_initial_state(), ""
        for utterance, reply in turns:
            prediction = model.predict(state, utterance, last_reply)
            state, last_reply = prediction.state, reply
            print_json(serialize_prediction(prediction) | _serialize_semantics(prediction))


def _serialize_semantics(prediction: Prediction) -> dict[str, Any]:
    operations = prediction.get_operations(prediction.intent)
    return {
        "roles": [span.role for span in prediction.slots],
        "operation": max(operations, key=operations.__getitem__),
        "attributes": vars(prediction.attributes),
    }


def _read_dialogues(file: Path) -> list[list[tuple[str, str]]]:
    """Parse all of `file` into (utterance, reply) pairs per dialogue, so that errors precede any output."""
    try:
        content = file.read_bytes()
        text = content.decode(json.detect_encoding(content))
    except OSError as error:
        raise CarAssistError(f"Cannot read {file}: {error.strerror}.") from error
    except UnicodeError as error:
        raise CarAssistError(f"{file} is not text in UTF-8.") from error
    lines = [(line_number, line) for line_number, line in enumerate(StringIO(text, newline=None), 1) if line.strip()]
    if not lines:
        raise CarAssistError(f"{file} is empty.")
    return [_parse_turns(line, f"Line {line_number} of {file}") for line_number, line in lines]


def _parse_turns(line: str, location: str) -> list[tuple[str, str]]:
    try:
        turns = [(turn["driver"], turn.get("assistant") or "") for turn in json.loads(line)["turns"]]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise CarAssistError(f'{location} is not of the form {{"turns": [{{"driver": "..."}}]}}.') from error
    if not all(isinstance(text, str) for turn in turns for text in turn):
        raise CarAssistError(f"{location} has a turn that is not text.")
    if any(len(utterance) > MAX_TEXT_LENGTH for utterance, _ in turns):
        raise CarAssistError(f"{location} has a turn of over {MAX_TEXT_LENGTH:,} characters.")
    return turns
