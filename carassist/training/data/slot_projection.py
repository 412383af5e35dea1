"""Project slots that no corpus labels ("how far", "nearest", "yes") from synthetic phrases onto corpus sentences.

Without projection, the tagger could learn to tag these words only in sentences that resemble the templates.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from carassist.domain.ontology import get_group
from carassist.domain.prediction import Span
from carassist.nlu.iswitch.tagger import NO_SLOT
from carassist.nlu.iswitch.tokenization import Word, split_words
from carassist.training.data.examples import Dialogue, LabelledTurn

_CLOSED_CLASS_GROUPS = frozenset({"ask", "pick", "ref", "answer", "act", "weather"})
_MIN_OCCURRENCES = 4
_CERTAIN_THRESHOLD, _POSSIBLE_THRESHOLD = 0.88, 0.3  # fraction of a word's occurrences with the slot


class SlotLexicon:
    def __init__(self, dialogues: Iterable[Dialogue]) -> None:
        self._slot_counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for turn in (turn for dialogue in dialogues for turn in dialogue.turns if not turn.breaks):
            (intent,) = turn.intents
            for word, contexts in _iter_word_contexts(turn):
                span = _find_overlapping_span(word, turn)
                for context in contexts:
                    self._slot_counts[intent, context][span.name if span else NO_SLOT] += 1

    def project(self, turn: LabelledTurn) -> LabelledTurn:
        if "out_of_scope" in turn.intents:
            return turn
        added = [
            Span(name, turn.text[word.start : word.end], word.start, word.end)
            for word, contexts in _iter_word_contexts(turn)
            if not _find_overlapping_span(word, turn) and (name := self._infer_slot(turn, contexts))
        ]
        return replace(turn, spans=(*turn.spans, *added))

    def _infer_slot(self, turn: LabelledTurn, contexts: tuple[str, ...]) -> str | None:
        """Return a slot that is frequent in all `contexts`: exact if near certain in one, else a partial label."""
        context_counts = [self._count_slots(turn.intents, context) for context in contexts]
        frequent = [counts for counts in context_counts if counts.total() >= _MIN_OCCURRENCES]
        possible = []
        for slot in sorted(frequent[0]) if frequent else ():
            if get_group(slot) not in _CLOSED_CLASS_GROUPS or slot in turn.labelled_slots:
                continue
            unigram, *bigrams = (counts[slot] / counts.total() for counts in frequent)
            if (
                bigrams
                and min(bigrams) >= _POSSIBLE_THRESHOLD
                and max(bigrams) >= _CERTAIN_THRESHOLD
                and unigram >= _POSSIBLE_THRESHOLD
            ):
                return slot
            if unigram >= _CERTAIN_THRESHOLD and min(bigrams, default=1) >= _POSSIBLE_THRESHOLD:
                return slot
            if max(bigrams, default=unigram) >= _POSSIBLE_THRESHOLD:
                possible.append(slot)
        return "|".join([*possible, NO_SLOT]) if possible else None

    def _count_slots(self, intents: frozenset[str], context: str) -> Counter[str]:
        counts = Counter[str]()
        for intent in intents:
            counts.update(self._slot_counts.get((intent, context), {}))
        return counts


def _iter_word_contexts(turn: LabelledTurn) -> Iterator[tuple[Word, tuple[str, ...]]]:
    """Yield each word with its contexts: the unigram, the left bigram and the right bigram."""
    words = split_words(turn.text)
    texts = ["", *(word.text for word in words), ""]
    for index, word in enumerate(words):
        yield word, (word.text, f"{texts[index]} <{word.text}", f"{word.text}> {texts[index + 2]}")


def _find_overlapping_span(word: Word, turn: LabelledTurn) -> Span | None:
    return next((span for span in turn.spans if word.start < span.end and word.end > span.start), None)
