"""The simulated driver's policy: samples an answer, a follow-up, an interruption or a new request."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from random import Random

from carassist.domain.ontology import INTENTS, get_group
from carassist.domain.semantics import OPERATION, Discourse, Operation, Scope
from carassist.training.data.phrase_syntax import Section
from carassist.training.data.phrases import TASK_INTENTS, ListOverrides, PhraseGenerator, Sentence, sample_next_intent
from carassist.training.simulation.oracle import build_natural_transitions, compute_intent_prior

ANSWER_RATE, BROWSING_ANSWER_RATE, DROP_RATE = 0.64, 0.42, 0.07
SAME_INTENT_RATE, CORRECTION_RATE, RELATED_INTENT_RATE = 0.2, 0.35, 0.35
FOLLOW_UP_RATE, GIBBERISH_RATE = 0.6, 0.04
MORE_RATE, UNPROMPTED_MORE_RATE = 0.15, 0.004
FOLLOW_UP_DRAW_COUNTS = (1, 1, 6)  # of several draws, the one with the most non-default labels is used
MULTI_REQUEST_RATE, ANSWER_AND_REQUEST_RATE = 0.06, 0.14

type RequestSampler = Callable[[], Sentence]  # each call samples a new wording

_NATURAL_TRANSITIONS = dict(zip(INTENTS, build_natural_transitions().tolist(), strict=True))
_INTENT_PRIOR = compute_intent_prior().tolist()
_ADD_INTENTS = ("calendar.add", "reminder.add")
_WRITE_INTENTS = (*_ADD_INTENTS, "calendar.change", "calendar.cancel")


@dataclass(frozen=True)
class DriverContext:
    """The dialogue state that the simulated driver can observe."""

    previous: str | None  # the active intent: the pending task's, if there is one
    last_task: str | None  # the last task intent, the context for "there" and "what about Friday"
    awaiting: str | None
    overrides: ListOverrides  # names to use, such as the options just offered
    has_more: bool = False  # the reply listed only some of the results


class Driver:
    def __init__(self, phrases: PhraseGenerator, rng: Random, natural: bool) -> None:
        self._phrases, self._rng, self._natural = phrases, rng, natural

    def sample_requests(self, context: DriverContext) -> list[RequestSampler]:
        """Return a sampler for each request of the next turn: usually one, at most two."""
        rng = self._rng
        if context.previous and rng.random() < (MORE_RATE if context.has_more else UNPROMPTED_MORE_RATE):
            return [partial(self._phrases.sample_sentence, Section("list", "more"), context.previous, rng)]
        multi_request_rate = ANSWER_AND_REQUEST_RATE if context.awaiting else MULTI_REQUEST_RATE
        is_multiple = not self._natural and rng.random() < multi_request_rate
        if context.awaiting:
            if not _accepts_free_text(context) and rng.random() < GIBBERISH_RATE:
                return [partial(self._phrases.sample_sentence, Section("list", "gibberish"), "out_of_scope", rng)]
            browsing = context.awaiting == "choice" and context.previous not in _WRITE_INTENTS
            if rng.random() >= (BROWSING_ANSWER_RATE if browsing else ANSWER_RATE):
                return [partial(self._sample_interruption, self._sample_intent(context), context)]
            first, intent = partial(self._sample_answer, context, is_multiple), context.previous
        elif is_multiple:
            intent = rng.choice(TASK_INTENTS)
            first = partial(self._phrases.sample_request, intent, rng, context.overrides, plain=True)
        else:
            return [partial(self._sample_utterance, self._sample_intent(context), context)]
        if not is_multiple:
            return [first]
        assert intent
        additional = partial(
            self._phrases.sample_additional_request, sample_next_intent(intent, rng), intent, rng, context.overrides
        )
        return [first, additional]

    def _sample_answer(self, context: DriverContext, plain: bool) -> Sentence:
        assert context.awaiting and context.previous
        task, phrases = context.previous, self._phrases
        question = "anything" if self._rng.random() < DROP_RATE else context.awaiting
        sections = (Section("answer", question, task), Section("answer", question), Section("answer", "anything"))
        section = next(section for section in sections if section in phrases.sections)
        interrupted = context.last_task != task
        return _sample_until(
            lambda: phrases.sample_sentence(section, task, self._rng, context.overrides, plain=plain),
            lambda sentence: not (interrupted and _is_continuation(sentence)),
        )

    def _sample_interruption(self, intent: str, context: DriverContext) -> Sentence:
        """Sample an utterance with `intent`, rejecting any that could be an answer to the pending question."""
        if intent == "social" and self._rng.random() < 0.3:
            return Sentence(self._phrases.sample_list("dither", self._rng), intent)

        def is_no_answer(sentence: Sentence) -> bool:
            groups = {get_group(span.name) for span in sentence.spans}
            if intent == "social":
                return groups == {"act"}
            if intent == "out_of_scope" and _accepts_free_text(context):
                return "act" in groups or len(sentence.text.split()) > 6
            return True

        return _sample_until(lambda: self._sample_utterance(intent, context), is_no_answer)

    def _sample_intent(self, context: DriverContext) -> str:
        while (intent := self._sample_any_intent(context)) not in self._phrases.intents:
            pass
        return intent

    def _sample_any_intent(self, context: DriverContext) -> str:
        rng, last_task = self._rng, context.last_task
        may_repeat_task = last_task and (last_task == context.previous or not self._natural)
        if last_task and may_repeat_task and not (context.awaiting and last_task == context.previous in _WRITE_INTENTS):
            has_follow_ups = Section("after", last_task, last_task) in self._phrases.sections
            if rng.random() < SAME_INTENT_RATE * (1.5 if has_follow_ups else 0.5):
                return last_task
        if self._natural and context.previous:
            return rng.choices(INTENTS, _NATURAL_TRANSITIONS[context.previous])[0]
        if last_task in (*_ADD_INTENTS, "calendar.change") and not context.awaiting and rng.random() < CORRECTION_RATE:
            return "calendar.change"
        related = [intent for intent in INTENTS if Section("after", intent, last_task or "") in self._phrases.sections]
        if related and rng.random() < RELATED_INTENT_RATE:
            return rng.choice(related)
        return rng.choices(INTENTS, _INTENT_PRIOR)[0]

    def _sample_utterance(self, intent: str, context: DriverContext) -> Sentence:
        rng, phrases = self._rng, self._phrases
        overrides = {} if intent in _ADD_INTENTS else context.overrides
        # While a write is pending, "make it four" and "cancel that" are answers, not requests.
        would_answer = context.awaiting and context.previous in _WRITE_INTENTS and intent in (*_WRITE_INTENTS, "undo")
        previous_intent = (
            context.previous if intent == context.previous and intent not in TASK_INTENTS else context.last_task
        )
        if previous_intent and not would_answer and rng.random() < FOLLOW_UP_RATE:
            draws = range(rng.choice(FOLLOW_UP_DRAW_COUNTS))
            follow_ups = (phrases.sample_follow_up(intent, previous_intent, rng, overrides) for _ in draws)
            follow_up = max(filter(None, follow_ups), key=_count_non_default_labels, default=None)
            continues_interruption = context.awaiting and intent == context.last_task != context.previous
            if follow_up and (not continues_interruption or _is_continuation(follow_up)):
                return follow_up
        return _sample_until(
            lambda: phrases.sample_request(intent, rng, overrides),
            lambda sentence: not (would_answer and _refers_to_pending_task(sentence)),
        )


def _count_non_default_labels(sentence: Sentence) -> int:
    defaults = {OPERATION: Operation.DEFAULT, "discourse": Discourse.NEW, "scope": Scope.UNSPECIFIED}
    return sum(default not in sentence.labels.get(name, (default,)) for name, default in defaults.items())


def _accepts_free_text(context: DriverContext) -> bool:
    """Return whether the pending question asks for a name, so that any word is a valid answer."""
    return get_group(context.awaiting or "") in ("what", "where", "who")


def _is_continuation(sentence: Sentence) -> bool:
    """Detect "what about Sunday", which continues an interruption; a bare "Sunday" answers the pending task."""
    return sentence.text.lower().startswith(("and ", "what about", "how about"))


def _refers_to_pending_task(sentence: Sentence) -> bool:
    names = {span.name for span in sentence.spans}
    return "ref.it" in names and names.isdisjoint({"what.title", "act.snooze"})


def _sample_until(sample: RequestSampler, predicate: Callable[[Sentence], bool]) -> Sentence:
    while not predicate(sentence := sample()):
        pass
    return sentence
