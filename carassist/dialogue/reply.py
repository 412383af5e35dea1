"""Collect the messages of a turn's requests, and compose the reply with the open question last."""

from dataclasses import replace

from carassist.dialogue.dispatch.dispatcher import DispatchResult, build_yes_no_message
from carassist.dialogue.tasks.task import Task
from carassist.nlg.message import ResponseMessage, create_message
from carassist.nlg.templates import MAX_REPLY_WORD_COUNT, Reply, ReplySegment, compose_reply, load_templates
from carassist.skills.api.result import Awaiting

_PROACTIVE_PATTERN = 5


class ReplyBuilder:
    def __init__(self) -> None:
        self.segments = list[ReplySegment]()
        self.question: ReplySegment | None = None  # the open question, if asked in this turn
        self.has_listed_options = False  # the open question's options were listed in this turn
        self.follow_up_messages: tuple[ResponseMessage, ...] = ()
        self._start_index = 0  # of the last request's first segment
        self._anticipated: str | None = None

    def start_request(self) -> None:
        """Move the open question to the end of the reply, as another request follows. Its options stay."""
        self.has_listed_options = bool(self.question and self.question.message.items)
        if self.question:
            self.segments.pop()
            if self.has_listed_options:
                self.add_messages(create_message("general.found", *self.question.message.items))
        self.question, self._start_index, self._anticipated = None, len(self.segments), None

    def add_messages(self, *messages: ResponseMessage, is_essential: bool = False) -> None:
        self.segments += [ReplySegment(message, is_essential) for message in messages]

    def add_question(self, question: ResponseMessage) -> None:
        self.question = ReplySegment(question, is_essential=True)
        self.segments.append(self.question)

    def add_result(self, dispatch: DispatchResult) -> None:
        result = dispatch.result
        if yes_no_message := build_yes_no_message(dispatch):
            self.add_messages(yes_no_message, is_essential=True)
        needs_confirmation = bool(result.question and result.question.awaiting is Awaiting.CONFIRM)  # keep every reason
        self.add_messages(*result.messages[:1], is_essential=bool(result.write or result.question))
        self.add_messages(*result.messages[1:], is_essential=needs_confirmation)
        self.segments += [
            ReplySegment(message, bool(result.question), is_proactive=True)
            for message in (dispatch.proactive_result.messages if dispatch.proactive_result else ())
        ]
        self._anticipated, self.follow_up_messages = dispatch.anticipated, result.deferred_messages

    def add_reprompt(self, task: Task) -> bool:
        """Repeat the question of `task`. Return False if a confirmation exceeds the word limit and is only offered."""
        question, short_labels = task.question.message, tuple(option.short_label for option in task.question.options)
        question = replace(question, items=short_labels or question.items)
        message = create_message("general.which") if self.has_listed_options else question
        self.segments.append(ReplySegment(message, is_essential=True, is_reprompt=True))
        if (
            task.question.awaiting is not Awaiting.CONFIRM
            or len(compose_reply(self.segments).text.split()) <= MAX_REPLY_WORD_COUNT
        ):
            return True
        self.segments[-1] = replace(self.segments[-1], message=create_message("general.resume"))
        return False

    def remove_listed_options(self) -> None:
        """Remove the options that the previous request listed."""
        if self.has_listed_options:
            self._start_index, self.has_listed_options = self._start_index - 1, False
            del self.segments[self._start_index]

    def get_pattern(self, reply: Reply) -> tuple[int | None, str | None]:
        """Return the response pattern of the last request in `reply`, and the confirmed next intent."""
        segments = self.segments[self._start_index :]
        spoken = [segment for segment in segments if segment in reply.segments and not segment.is_reprompt]
        is_proactive_spoken = any(segment.is_proactive for segment in spoken)
        is_proactive_dropped = any(segment.is_proactive and segment not in spoken for segment in segments)
        if self._anticipated and (is_proactive_spoken or (self.question and not is_proactive_dropped)):
            return _PROACTIVE_PATTERN, self._anticipated
        numbers = (load_templates()[segment.message.template_name].number for segment in spoken)
        return next(filter(None, numbers), None), None
