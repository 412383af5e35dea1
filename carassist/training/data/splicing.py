"""Synthesise intent switches by cutting and concatenating single-topic dialogues."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest
from random import Random

from carassist.domain.ontology import Mode, get_group
from carassist.training.data.examples import Dialogue, LabelledTurn

_INTERRUPTION_RATE = 0.35  # probability that a dialogue is interrupted before its end
_RESUMPTION_RATE = 0.5
_NO_REPLY_RATE = 0.1  # the `track` command may receive no reply
_PARAPHRASE_RATE = 0.2  # probability of using another task's question for the same slot


def is_awaiting_answer(turn: LabelledTurn) -> bool:
    reply = turn.reply.rstrip().lower()
    return reply.endswith("?") and not any(offer in reply for offer in ("anything else", "something else"))


def infer_mode(previous: LabelledTurn | None, turn: LabelledTurn) -> Mode | None:
    """Return the mode implied by the intents of `previous` and `turn`, or None if it is ambiguous."""
    if previous is None:
        return "a"
    previous_intents = {turn.restored_intent} if turn.restored_intent else previous.intents
    if not previous_intents or not turn.intents:
        return None
    if previous_intents.isdisjoint(turn.intents):
        return "b" if is_awaiting_answer(previous) else "a"
    return "n" if len(previous_intents | turn.intents) == 1 else None


def assign_modes(turns: Sequence[LabelledTurn]) -> tuple[LabelledTurn, ...]:
    previous_turns = [None, *turns]
    return tuple(replace(turn, mode=infer_mode(previous_turns[index], turn)) for index, turn in enumerate(turns))


class Splicer:
    """Concatenates dialogues and single requests into one dialogue."""

    def __init__(self, dialogues: Iterable[Dialogue], rng: Random) -> None:
        """Index the replies in `dialogues` by intent, to supply replies for single requests."""
        self._rng = rng
        self._replies: dict[str, list[str]] = defaultdict(list)
        self._questions: dict[str, list[str]] = defaultdict(list)
        for dialogue in dialogues:
            for turn, answer in zip_longest(dialogue.turns, dialogue.turns[1:]):
                if slot := _get_requested_slot(turn, answer):
                    self._questions[slot].append(turn.reply)
                # An interruption's reply ends with another task's question.
                if turn.reply and turn.mode != "b" and not (answer and (answer.restored_intent or _is_title(answer))):
                    for intent in sorted(turn.intents):
                        self._replies[intent].append(turn.reply)

    def splice(self, parts: Sequence[Dialogue]) -> Dialogue:
        """Join `parts` in order. Each follows or interrupts the previous one, and an interrupted part may resume."""
        turns = list(self._add_missing_reply(parts[0]))
        start = 0  # of the latest part
        for part in parts[1:]:
            following = self._add_missing_reply(part)
            cut_indices = [
                cut_index
                for cut_index in range(start + 1, len(turns))
                if _can_interrupt(following[0], turns[cut_index])
            ]
            remaining: list[LabelledTurn] = []
            if cut_indices and self._rng.random() < _INTERRUPTION_RATE:
                cut_index = self._rng.choice(cut_indices)
                turns, remaining = turns[:cut_index], turns[cut_index:]
            if is_awaiting_answer(turns[-1]) and _would_answer(following[0]):
                turns += remaining
                continue
            start = len(turns)
            turns += _relabel_continuation(turns[-1], following, remaining[0].restored_intent if remaining else None)
            if remaining and is_awaiting_answer(turns[start - 1]) and self._rng.random() < _RESUMPTION_RATE:
                turns[-1] = replace(turns[-1], reply=f"{turns[-1].reply} {turns[start - 1].reply}")
                start = len(turns)
                turns += _relabel_resumption(turns[-1], remaining)
        return Dialogue("+".join(part.source for part in parts), tuple(turns))

    def paraphrase_questions(self, dialogue: Dialogue) -> Dialogue:
        """Swap in other tasks' questions, so that an answer's intent depends on the task and not on the wording."""
        turns = list(dialogue.turns)
        for index, (turn, answer) in enumerate(pairwise(dialogue.turns)):
            if (
                questions := self._questions.get(_get_requested_slot(turn, answer))
            ) and self._rng.random() < _PARAPHRASE_RATE:
                turns[index] = replace(turn, reply=self._rng.choice(questions))
        return replace(dialogue, turns=tuple(turns))

    def _add_missing_reply(self, part: Dialogue) -> tuple[LabelledTurn, ...]:
        *earlier, last = part.turns
        if last.reply or not last.intents or self._rng.random() < _NO_REPLY_RATE:
            return part.turns
        replies = self._replies[self._rng.choice(sorted(last.intents))]
        return (*earlier, replace(last, reply=self._rng.choice(replies))) if replies else part.turns


def _get_requested_slot(turn: LabelledTurn, answer: LabelledTurn | None) -> str:
    """Return the slot that `answer` fills for the question in `turn`; "" for a yes, a choice or a new request."""
    if not (
        answer
        and answer.mode == "n"
        and not answer.restored_intent
        and is_awaiting_answer(turn)
        and len(answer.spans) == 1
    ):
        return ""
    return answer.spans[0].name if answer.spans[0].name in ("when.date", "when.time", "where.city") else ""


def _can_interrupt(request: LabelledTurn, answer: LabelledTurn) -> bool:
    """Reject out_of_scope before a title: after "What shall I remind you of?", "email Ana" is the answer."""
    return not (_is_title(answer) and "out_of_scope" in request.intents)


def _would_answer(first_turn: LabelledTurn) -> bool:
    """Detect "ok, thanks", which is social on its own but an answer after a question."""
    return "social" in first_turn.intents and any(get_group(span.name) == "answer" for span in first_turn.spans)


def _is_title(answer: LabelledTurn) -> bool:
    return answer.mode == "n" and any(get_group(span.name) == "what" for span in answer.spans)


def _relabel_continuation(
    previous: LabelledTurn, turns: Sequence[LabelledTurn], restored_intent: str | None
) -> list[LabelledTurn]:
    first_turn = replace(turns[0], restored_intent=restored_intent)
    return [replace(first_turn, mode=infer_mode(previous, first_turn)), *turns[1:]]


def _relabel_resumption(previous: LabelledTurn, turns: Sequence[LabelledTurn]) -> list[LabelledTurn]:
    """Label a resumed task as a switch after completion (mode "a"), because no engine restores I_prev here."""
    return _relabel_continuation(replace(previous, reply=""), turns, None)
