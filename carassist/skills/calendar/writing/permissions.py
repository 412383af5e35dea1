"""The wording for a change or a cancellation that will not take effect at the event's source as requested."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from carassist.domain.records import EventAccess, Occurrence
from carassist.nlg.formatting import truncate_words
from carassist.nlg.message import ResponseMessage, create_message


def describe_write(
    action: Literal["cancel", "change"],
    events: Sequence[Occurrence],
    question: ResponseMessage,
    read_back: ResponseMessage,
) -> tuple[list[ResponseMessage], ResponseMessage, ResponseMessage]:
    """Return the warnings, the confirmation question and the read-back for applying `action` to `events`.

    `question` and `read_back` are the messages for events with full access. A warning requires confirmation.
    """
    access_levels = {event.access for event in events}
    warnings = [create_message("event.notifies")] if any(event.notifies_attendees for event in events) else []
    if access_levels == {EventAccess.FULL}:
        return warnings, question, read_back
    table = f"{action}_{access_levels.pop().name.lower() if len(access_levels) == 1 else 'mixed'}"
    organizers = {event.organizer for event in events}
    organizer = truncate_words(organizers.pop(), 3) if len(organizers) == 1 else ""
    warnings.insert(0, create_message(f"{table}.warning", organizer=organizer or "Someone else"))
    if action == "cancel":
        question = replace(question, template_name=f"{table}.question")
    return warnings, question, replace(read_back, done_template_name=f"{table}.done")
