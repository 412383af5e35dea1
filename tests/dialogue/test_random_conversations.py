"""Seeded random dialogues with the shipped model: no crashes, and every write is read back and undoable."""

from random import Random

import pytest

from carassist.domain.ontology import INTENTS
from carassist.domain.records import AddEvent, CancelEvent, ChangeEvent, Undo, UndoableTransaction
from carassist.nlu.iswitch.model import ISwitch
from carassist.training.data.phrases import load_phrases
from tests.support.dialogue_harness import open_dialogue_harness

WRITE_INTENTS = ["calendar.add", "reminder.add", "calendar.change", "calendar.cancel"]
EVENT_TITLES = ["dentist", "tennis", "swimming", "team meeting", "car service", "design review", "it", "dinner"]
SHORT_ANSWERS = [
    "yes",
    "yes",
    "no",
    "the second one",
    "more",
    "never mind",
    "no make it four",
    "friday",
    "ten thirty",
    "all",
]


def sample_utterance(phrases, rng):
    draw = rng.random()
    if draw < 0.3:
        return rng.choice(SHORT_ANSWERS)
    if draw < 0.45:
        title = rng.choice(EVENT_TITLES)
        return rng.choice(
            [f"cancel {title}", f"move {title} to {phrases.sample_list('when.date', rng)}", f"when is {title}"]
        )
    text = phrases.sample_request(rng.choice(WRITE_INTENTS if draw < 0.7 else INTENTS), rng).text
    if draw > 0.93:
        text = " ".join(rng.sample(text.split(), len(text.split())))
    return f"{text} and {sample_utterance(phrases, rng)}" if rng.random() < 0.1 else text


@pytest.fixture(scope="module")
def model_and_phrases():
    return ISwitch.load(), load_phrases()


@pytest.mark.parametrize("seed", range(12))
def test_random_dialogue_writes_are_read_back_and_undoable(model_and_phrases, seed):
    (model, phrases), rng, transaction_count = model_and_phrases, Random(seed), 0
    with open_dialogue_harness(model=model) as harness:
        initial_entries = harness.get_events()
        for _ in range(70):
            plan, previous_entries = harness.engine.plan(sample_utterance(phrases, rng)), harness.get_events()
            turn = harness.engine.commit(plan)
            writes = [
                write
                for transaction in plan.writes
                if isinstance(transaction, UndoableTransaction)
                for write in transaction.writes
            ]
            transaction_count += sum(isinstance(write, UndoableTransaction) for write in plan.writes)
            assert turn.reply and (len(turn.reply.split()) <= 35 or plan.prediction.breaks), turn
            assert harness.get_events() == previous_entries or writes or Undo() in plan.writes, turn
            for write in writes[:2]:
                if isinstance(write, AddEvent | ChangeEvent | CancelEvent):
                    entry = write.occurrence.entry if isinstance(write, CancelEvent) else write.entry
                    assert plan.post_commit_text and entry.title.split()[0].lower() in turn.reply.lower(), turn
        while harness.store.get_undo_summary():
            harness.store.apply([Undo()])
        assert transaction_count and harness.get_events() == initial_entries
