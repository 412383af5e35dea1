"""Preconditions for skill handlers. Each returns normally or raises `SkillEarlyExit`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from carassist.domain.ontology import Slot
from carassist.domain.request import Request, Subject
from carassist.domain.time_spec import TimeSpec
from carassist.nlg.message import ResponseMessage, create_message
from carassist.skills.api.result import (
    Awaiting,
    ChoiceOption,
    Question,
    SkillEarlyExit,
    SkillResult,
    exit_with_message,
    exit_with_question,
)


def choose_option(
    request: Request,
    subject: Subject,
    options: Sequence[ChoiceOption],
    question: ResponseMessage,
    *messages: ResponseMessage,
) -> Any:
    """Return the value of the only option, or of the one in `request.selections[subject]`.

    If several options remain, exit with `messages` followed by `question`, which lists them.
    """
    selected_values = request.selections.get(subject, ())
    options = [option for option in options if option.value in selected_values] or options
    if len(options) == 1:
        return options[0].value
    question = replace(question, items=tuple(option.label for option in options))
    raise SkillEarlyExit(SkillResult(messages, Question(Awaiting.CHOICE, question, tuple(options), subject)))


def require_confirmation(
    request: Request, question: ResponseMessage, *warnings: ResponseMessage, **result_fields: Any
) -> None:
    """Exit with `warnings` and the yes/no `question`, unless the user has confirmed `request` in its current form."""
    if not request.is_confirmed:
        raise SkillEarlyExit(SkillResult(warnings, Question(Awaiting.CONFIRM, question), **result_fields))


def require_valid_time_spec(time_spec: TimeSpec, question: ResponseMessage | None = None) -> None:
    """Exit if `time_spec` has a nonexistent date or time, such as June 31. With `question`, ask for a replacement."""
    if component := time_spec.invalid_component:
        message = create_message(f"when.no_such_{component}")
        raise (
            exit_with_question(Slot(f"when.{component}"), question, message) if question else exit_with_message(message)
        )
