"""Match an answer to the options of a choice question."""

from collections.abc import Sequence
from dataclasses import replace

from carassist.core.names import find_best_name_matches
from carassist.dialogue.merging import merge_requests
from carassist.dialogue.tasks.task import NAME_SLOTS, Task
from carassist.domain.ontology import Slot, get_group
from carassist.domain.request import Request
from carassist.domain.semantics import Role
from carassist.domain.time_spec import TimeSpec
from carassist.nlu.utterance import Utterance
from carassist.skills.api.result import ChoiceOption


def get_selector(answer: Request) -> Request:
    """Return the values of `answer` that identify an option."""
    current = answer.get_argument(Role.CURRENT)
    if not current:
        return answer
    is_sufficient = current.time_spec or current.ordinal is not None
    return current if is_sufficient else merge_requests(answer, current)


def match_options(task: Task, utterance: Utterance) -> list[ChoiceOption]:
    """Return the options that `utterance` selects by ordinal, name or time, minus any that it rejects."""
    answer, options = utterance.request, task.question.options
    selector = get_selector(answer)
    excluded = [
        option
        for role in (Role.REJECTED, Role.EXCLUDED)
        for item in answer.arguments.get(role, ())
        for option in _find_referenced_options(task, item)
    ]
    if not excluded or len(excluded) >= len(options):
        return _find_referenced_options(task, selector, utterance.content_words)
    selected = [] if selector.selects_other else _find_referenced_options(task, selector)
    return [option for option in selected or options if option not in excluded]


def select_options(task: Task, options: Sequence[ChoiceOption]) -> Request:
    """Return the task's request with `options` as its selection."""
    assert task.question.subject
    values = tuple(option.value for option in options)
    return replace(task.request, selections={**task.request.selections, task.question.subject: values})


def _find_referenced_options(task: Task, selector: Request, untagged_name: str = "") -> list[ChoiceOption]:
    options = task.question.options
    names = [selector[slot] for slot in selector.slots if get_group(slot) in NAME_SLOTS]
    name_matches = _match_by_name(options, names or [untagged_name])
    if selector.has_slot(Slot.PICK_NEAREST, Slot.PICK_NEXT):
        return list(name_matches if names else options)[:1]
    time_matches = _match_by_time(name_matches or options, selector.time_spec) if selector.time_spec else []
    if selector.ordinal is not None and not time_matches and not (names and len(name_matches) == 1):
        spoken_options, index = options[task.page.start : task.page.stop] or options, selector.ordinal
        return [spoken_options[index]] if index < len(spoken_options) else list(options[index : index + 1])
    return time_matches or name_matches


def _match_by_time(options: Sequence[ChoiceOption], time_spec: TimeSpec) -> list[ChoiceOption]:
    """Return the options at `time_spec`. A weekday with no week falls back on that weekday of any week."""
    intervals = [(option, *option.time_range) for option in options if option.time_range]
    matches = [option for option, start, end in intervals if time_spec.matches_interval(start, end)]
    if matches or not (time_spec.is_bare_weekday and time_spec.first_date):
        return matches
    return [
        option
        for option, start, end in intervals
        if start.weekday() == time_spec.first_date.weekday()
        and replace(time_spec, first_date=start.date()).matches_interval(start, end)
    ]


def _match_by_name(options: Sequence[ChoiceOption], names: Sequence[str]) -> list[ChoiceOption]:
    return [options[index] for index in find_best_name_matches(names, [option.keywords for option in options])]
