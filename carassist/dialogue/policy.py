"""The dialogue policy: each request answers the pending task or interrupts it. Planning writes nothing."""

from dataclasses import replace
from typing import Any

import numpy as np

from carassist.dialogue.carryover import apply_slot_carryover, restore_task_memory
from carassist.dialogue.dispatch.confidence import REPETITION_THRESHOLD
from carassist.dialogue.dispatch.dispatcher import DispatchResult, dispatch_request
from carassist.dialogue.dispatch.doubtful_values import build_value_question
from carassist.dialogue.intent_overrides import get_continued_interruption, is_next_page_request, select_request
from carassist.dialogue.proactivity import IGNORED_WEIGHT, REFUSED_WEIGHT, NextIntentPredictor, TransitionTrace
from carassist.dialogue.reply import ReplyBuilder
from carassist.dialogue.state import DialogueState
from carassist.dialogue.tasks.answers import AnswerFailure, apply_answer, is_day_missing
from carassist.dialogue.tasks.classification import get_title, is_answer, is_task_superseded
from carassist.dialogue.tasks.task import MAX_PENDING_TASKS, MAX_REPROMPT_COUNT, VALUE_SLOTS, Task
from carassist.domain.ontology import INTENTS, Intent, Mode, Slot, SlotGroup
from carassist.domain.records import Undo, UndoableTransaction, WriteOperation
from carassist.domain.request import Request
from carassist.domain.semantics import Addressee, Discourse, Negation
from carassist.nlg.formatting import truncate_words
from carassist.nlg.message import ResponseMessage, create_message
from carassist.nlg.templates import Reply, compose_reply
from carassist.nlu.utterance import Utterance
from carassist.skills.api.context import SkillContext, SlotMemory
from carassist.skills.api.result import Awaiting, Question
from carassist.skills.api.skill import SkillKind
from carassist.skills.registry import get_intent, get_skills

_MAX_QUOTED_WORD_COUNT = 6


class TurnPlanner:
    """Processes an utterance's requests in order, then composes the reply.

    `is_activated` is False for speech that did not follow the wake phrase.
    """

    def __init__(
        self, state: DialogueState, context: SkillContext, predictor: NextIntentPredictor | None, is_activated: bool
    ) -> None:
        self.state, self.writes = state, list[WriteOperation]()
        self.intent: str = get_intent(SkillKind.FALLBACK)
        self.mode: Mode = "a"
        self.is_addressed = self.requests_silence = False
        self._context, self._predictor, self._is_activated = context, predictor, is_activated
        is_question_open = state.tasks and not state.tasks[-1].is_question_withheld
        self._previous_question = state.tasks[-1].question if is_question_open else None  # only this can be confirmed
        self._reply = ReplyBuilder()
        self._is_repeat = False
        self._is_interrupted = False  # the last request left the top task's question unanswered

    def add_request(self, utterance: Utterance, is_partial: bool) -> None:
        """Process one request, which `is_partial` if the turn has others."""
        self._reply.start_request()
        previous_state, was_addressed, self._is_interrupted = self.state, self.is_addressed, False
        self._update_state(tracker=utterance.prediction.state, declined=None)
        request, task = select_request(utterance, previous_state), self._get_top_task()
        if task and utterance.is_unintelligible:
            self._set_intent(task.request.intent, "n")
            self._handle_unrecognized_answer(create_message("general.not_caught"))
        elif is_next_page_request(request, previous_state.intent):
            self._set_intent(previous_state.intent or request.intent, "n")
            self._handle_next_page()
        elif (
            task
            and request.intent != get_continued_interruption(utterance, previous_state)
            and is_answer(task, request, utterance)
        ):
            self._set_intent(task.request.intent, "n")
            self._handle_answer(task, utterance)
        else:
            self._handle_intent_switch(request, previous_state.intent, utterance.quotation if is_partial else "")
        is_overheard = request.attributes.addressee == Addressee.OTHER
        self.is_addressed = was_addressed or (self.is_addressed and not is_overheard)

    def build_reply(self) -> tuple[Reply, int | None, str | None]:
        """Return the reply, its response pattern number and the confirmed next intent."""
        if not self._reply.question and not (self._is_repeat and self.state.memory.last_reply.endswith("?")):
            self._repeat_question()
        if task := self._get_top_task():
            self._update_state(tracker=replace(self.state.tracker, intents=task.intents))
        reply = compose_reply(self._reply.segments)
        question = self._reply.segments[-1].message if task and task.question.options else None
        if task and question and question.items:
            self._update_top_task(page=range(task.page.start, task.page.start + reply.item_limit))
        if not self._is_repeat:
            unspoken_options = question.items[reply.item_limit :] if question else None
            deferred = [remainder for remainder in reply.deferred_messages if remainder.items != unspoken_options]
            self._update_state(
                deferred_messages=(*deferred, *self._reply.follow_up_messages),
                memory=replace(self.state.memory, last_reply=reply.text),
            )
        return reply, *self._reply.get_pattern(reply)

    def _repeat_question(self) -> None:
        """Ask the top task's question again, or drop the task if the driver has ignored it too often."""
        while (task := self._get_top_task()) and self._is_interrupted and task.reprompt_count >= MAX_REPROMPT_COUNT:
            self._pop_task()
            if task.has_pending_write:
                self._reply.add_messages(create_message("general.dropped"), is_essential=True)
        if task:
            page = task.page if self._reply.has_listed_options else range(0)
            is_withheld = not self._reply.add_reprompt(task)
            reprompt_count = task.reprompt_count + self._is_interrupted
            self._update_top_task(page=page, reprompt_count=reprompt_count, is_question_withheld=is_withheld)

    def _handle_next_page(self) -> None:
        task = self._get_top_task()
        if self.state.deferred_messages:
            self._reply.add_messages(*self.state.deferred_messages)
        elif task and (remainder := task.question.options[task.page.stop :]):
            self._update_top_task(page=range(task.page.stop, task.page.stop), unrecognized_count=0)
            self._reply.add_question(create_message("general.more_options", *(option.label for option in remainder)))
        else:
            self._reply.add_messages(create_message("general.no_more"))

    def _handle_answer(self, task: Task, utterance: Utterance) -> None:
        answer, request = utterance.request, apply_answer(task, utterance, self.state.memory)
        if request is AnswerFailure.UNRECOGNIZED:
            self.is_addressed = answer.mentions_slot(*VALUE_SLOTS, SlotGroup.ANSWER)
            self._handle_unrecognized_answer(create_message("general.not_caught"))
            return
        if isinstance(request, Request) and is_day_missing(task, request):
            self._update_top_task(request=request, unrecognized_count=0, has_missed_answer=False)
            self._reply.add_question(create_message("general.which_day"))
            return
        is_declined = request is AnswerFailure.DECLINED
        if is_declined and (question := build_value_question(task.request, task.question, self._context.today)):
            self._update_top_task(question=question, unrecognized_count=0)
            self._reply.add_question(question.message)
            return
        self._pop_task()
        self._record_feedback(REFUSED_WEIGHT if isinstance(request, AnswerFailure) and task.is_offer else 1.0)
        if isinstance(request, AnswerFailure):
            self._reply.add_messages(create_message("general.left_alone" if task.has_pending_write else "general.okay"))
            self._update_state(
                declined=task.request if request is AnswerFailure.DECLINED and not task.is_offer else None
            )
            return
        self._update_state(memory=restore_task_memory(self.state.memory, task.memory, answer, task.question.awaiting))
        is_yes = answer.has_slot(Slot.ANSWER_YES) and not answer.has_slot(Slot.ANSWER_NO)
        is_unclear = not self._is_activated and get_skills()[answer.intent].kind is SkillKind.FALLBACK
        dispatch = self._dispatch(replace(request, requires_confirmation=request.requires_confirmation or is_unclear))
        if (
            is_yes
            and task.question.awaiting is Awaiting.CONFIRM
            and dispatch.result.question == self._previous_question
        ):
            dispatch = self._dispatch(replace(request, is_confirmed=True))  # "yes, Wednesday is fine" changes nothing
        self._set_intent(dispatch.request.intent, "n")
        self._apply_result(dispatch)

    def _handle_intent_switch(self, request: Request, previous_intent: str | None, quotation: str) -> None:
        skill, task = get_skills()[request.intent], self._get_top_task()
        if task and task.is_offer and skill.kind is not SkillKind.REPEAT:
            self._pop_task()
            self._record_feedback(IGNORED_WEIGHT)
        elif task and is_task_superseded(task, request):
            self._pop_task()
        self._set_intent(
            request.intent, "n" if request.intent == previous_intent else "b" if self._get_top_task() else "a"
        )
        self._is_interrupted = skill.kind not in (SkillKind.REPEAT, SkillKind.FALLBACK)
        if not (self._is_activated or self._amends_last_write(request)):
            request = _require_confirmation(request)
        if _is_withdrawn(request):
            self._reply.add_messages(create_message("general.left_alone" if skill.has_side_effects else "general.okay"))
        elif skill.has_side_effects and request.confidence < REPETITION_THRESHOLD:
            self._reply.add_messages(create_message("general.unsure"))
        elif skill.kind is not SkillKind.TASK:
            self._handle_non_task(request, quotation)
        else:
            if self.state.trace and self._predictor and self.mode == "a":
                self.writes += self.state.trace.build_switch_transitions(request.intent)
            dispatch = self._dispatch(apply_slot_carryover(request, self.state.memory))
            if dispatch.request.intent != request.intent:
                self._set_intent(dispatch.request.intent, self.mode)
            self._interrupt_tasks(dispatch)
            self._apply_result(dispatch)

    def _amends_last_write(self, request: Request) -> bool:
        """Return whether `request` corrects, undoes or snoozes what the assistant just saved or announced."""
        skill, memory = get_skills()[request.intent], self.state.memory
        if skill.kind is SkillKind.CONTROL:
            return memory.has_recent_write
        is_recent = memory.has_recent_write or memory.event_just_announced
        return is_recent and bool(skill.target_role) and (request.is_correction or not get_title(request))

    def _handle_non_task(self, request: Request, quotation: str) -> None:
        """Handle small talk, out-of-scope requests and requests about the dialogue itself."""
        dispatch, kind = self._dispatch(request), get_skills()[request.intent].kind
        self._is_repeat = kind is SkillKind.REPEAT and not self._reply.segments
        self.requests_silence = kind is SkillKind.SMALL_TALK and request.has_slot(Slot.ANSWER_DROP)
        if kind in (SkillKind.SMALL_TALK, SkillKind.FALLBACK):
            self.is_addressed = request.has_slot(Slot.ACT_THANKS, Slot.ACT_BYE, Slot.ACT_EMERGENCY, Slot.ANSWER_DROP)
        is_refusal = request.has_slot(Slot.ANSWER_NO, Slot.ANSWER_DROP) and not request.has_slot(Slot.ACT_BYE)
        if kind is SkillKind.SMALL_TALK and is_refusal:
            self.is_addressed |= bool(self.state.trace and self.state.trace.anticipated)
            self._record_feedback(REFUSED_WEIGHT)
        if request.has_slot(Slot.ACT_EMERGENCY):
            self._update_state(tasks=())
        elif kind is SkillKind.FALLBACK and quotation:
            name = truncate_words(quotation, _MAX_QUOTED_WORD_COUNT)
            self._reply.add_messages(create_message("general.refused_part", name=name), is_essential=True)
            return
        elif kind is SkillKind.FALLBACK and self._get_top_task():
            self._handle_unrecognized_answer(*dispatch.result.messages)
            return
        elif kind is SkillKind.SMALL_TALK and self._get_top_task():
            self._update_top_task(has_missed_answer=True)
        self._apply_result(dispatch)

    def _interrupt_tasks(self, dispatch: DispatchResult) -> None:
        """Count an interruption on each pending task, and drop result lists that no longer apply."""
        result, top_task = dispatch.result, self._get_top_task()
        subject = result.question.subject if result.question else result.memory_updates.get("focus")

        def is_outdated(task: Task) -> bool:
            is_replaced = subject == task.question.subject or dispatch.request.intent == task.request.intent
            return task.is_browsing and (is_replaced or task.interruption_count >= MAX_REPROMPT_COUNT)

        if top_task and is_outdated(top_task):
            self._reply.remove_listed_options()
        tasks = (
            replace(task, unrecognized_count=0, interruption_count=task.interruption_count + 1)
            for task in self.state.tasks
            if not is_outdated(task)
        )
        self._update_state(tasks=tuple(tasks))

    def _dispatch(self, request: Request) -> DispatchResult:
        pending = tuple(write for write in self.writes if isinstance(write, UndoableTransaction | Undo))
        context = replace(self._context, memory=self.state.memory, pending_writes=pending)
        return dispatch_request(request, context, self._predictor)

    def _apply_result(self, dispatch: DispatchResult) -> None:
        result, offer, intents = dispatch.result, dispatch.proactive_result, self.state.tracker.intents
        self._update_state(memory=dispatch.memory)
        self._reply.add_result(dispatch)
        self.writes += [result.write] if result.write else []
        if get_skills()[dispatch.request.intent].kind is SkillKind.TASK:
            self._update_state(trace=TransitionTrace(dispatch.task_intent, dispatch.expected, dispatch.anticipated))
        if result.question and result.offered_intent:
            self._push_offer(result.offered_intent, result.question, dispatch.memory)
        elif result.question:
            self._push_task(Task(dispatch.request, result.question, intents, dispatch.previous_memory))
        elif offer and offer.question and dispatch.anticipated and not self._get_top_task():
            self._push_offer(Intent(dispatch.anticipated), offer.question, dispatch.memory)

    def _push_offer(self, intent: Intent, question: Question, memory: SlotMemory) -> None:
        request = Request(intent, slots={Slot.REF_PLACE: ("there",)})
        self._push_task(Task(request, question, self.state.tracker.intents, memory, is_offer=True))

    def _handle_unrecognized_answer(self, *messages: ResponseMessage) -> None:
        task = self.state.tasks[-1]
        if task.unrecognized_count < MAX_REPROMPT_COUNT:
            self._update_top_task(unrecognized_count=task.unrecognized_count + 1, has_missed_answer=True)
            self._reply.add_messages(*messages)
        else:
            self._pop_task()
            self._reply.add_messages(create_message("general.given_up"))

    def _record_feedback(self, weight: float) -> None:
        if trace := self.state.trace:
            self.writes += trace.build_feedback_transitions(weight)
            self._update_state(trace=replace(trace, anticipated=None, expected=trace.expected if weight > 0 else None))

    def _set_intent(self, intent: str, mode: Mode) -> None:
        self.intent, self.mode, self.is_addressed = intent, mode, True
        if intent != self.state.intent or (mode == "n" and self.state.tasks):  # an answer fixes the task's intent
            one_hot = np.array([name == intent for name in INTENTS], np.float32)
            self._update_state(tracker=replace(self.state.tracker, intents=one_hot))

    def _push_task(self, task: Task) -> None:
        self._update_state(tasks=(*self.state.tasks, task)[-MAX_PENDING_TASKS:])
        self._reply.add_question(task.question.message)

    def _get_top_task(self) -> Task | None:
        return self.state.tasks[-1] if self.state.tasks else None

    def _pop_task(self) -> None:
        self._update_state(tasks=self.state.tasks[:-1])
        self._reply.has_listed_options = False

    def _update_top_task(self, **changes: Any) -> None:
        *others, task = self.state.tasks
        self._update_state(tasks=(*others, replace(task, **changes)))

    def _update_state(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)


def _require_confirmation(request: Request) -> Request:
    alternatives = tuple(map(_require_confirmation, request.alternatives))
    return replace(request, requires_confirmation=True, alternatives=alternatives)


def _is_withdrawn(request: Request) -> bool:
    """Return whether a request is negated or ends in "never mind". Such words alone may be the request ("stop")."""
    skill = get_skills()[request.intent]
    if skill.has_side_effects and request.attributes.negation == Negation.NEGATED:
        return True
    has_content = request.mentions_slot(*VALUE_SLOTS) or not request.is_fragment
    is_abandoned = request.attributes.discourse == Discourse.ABANDON
    return skill.kind is SkillKind.TASK and is_abandoned and has_content and not skill.ends_activity
