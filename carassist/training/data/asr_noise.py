"""ASR error simulation, with substitutions learned from transcripts of noisy synthetic speech."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from random import Random

from carassist.core.resources import ASSETS_DIRECTORY
from carassist.nlu.iswitch.tokenization import split_words
from carassist.training.data.augmentation import WRITE_INTENTS, apply_edits
from carassist.training.data.examples import LabelledTurn

TRANSCRIPTS_PATH = ASSETS_DIRECTORY / "training" / "transcripts.tsv"  # written by asr_transcripts.py
_MAX_ERROR_WORDS = 2  # in reference words; a longer error would invalidate the labels
# Substituting one of these changes the request, so the network must stay sensitive to them.
_PROTECTED_WORDS = frozenset({"no", "not", "don't", "yes", "cancel", "delete", "remove", "undo", "stop"})


class AsrNoiseModel:
    def __init__(self, transcripts: Iterable[Sequence[str]] = ()) -> None:
        """Count the substitutions in `transcripts`, an iterable of (reference, hypothesis) pairs."""
        self._substitutions: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._reference_counts: Counter[tuple[str, ...]] = Counter()
        for pair in transcripts:
            reference, hypothesis = ([word.text for word in split_words(text)] for text in pair)
            self._reference_counts.update(
                tuple(reference[start:end]) for start, end in _list_ngram_ranges(len(reference))
            )
            for operation, start, end, hypothesis_start, hypothesis_end in SequenceMatcher(
                None, reference, hypothesis
            ).get_opcodes():
                expected, actual = reference[start:end], hypothesis[hypothesis_start:hypothesis_end]
                has_digits = any(character.isdigit() for character in "".join(expected + actual))
                is_short = len(expected) <= _MAX_ERROR_WORDS and len(actual) <= _MAX_ERROR_WORDS + 1
                if (
                    operation == "replace"
                    and is_short
                    and not has_digits
                    and _PROTECTED_WORDS.isdisjoint(expected + actual)
                ):
                    self._substitutions[tuple(expected)].append(" ".join(actual))
        self._error_words = sorted(
            {actual for errors in self._substitutions.values() for actual in errors if actual.isalpha()}
        )

    def __len__(self) -> int:
        return sum(map(len, self._substitutions.values()))

    def apply(self, turn: LabelledTurn, rng: Random) -> LabelledTurn:
        """Apply one substitution, sampled by its observed rate. Turns of 3 words or fewer are unchanged."""
        words = split_words(turn.text)
        edges = {edge for span in turn.spans for edge in (span.start, span.end)}
        edits, rates = [], []
        for first, last in _list_ngram_ranges(len(words) if len(words) > 3 else 0):
            reference = tuple(word.text for word in words[first:last])
            start, end = words[first].start, words[last - 1].end
            if reference in self._substitutions and not any(start < edge < end for edge in edges):
                edits.append((start, end, rng.choice(self._substitutions[reference])))
                rates.append(len(self._substitutions[reference]) / (self._reference_counts[reference] + 2))
        return apply_edits(turn, rng.choices(edits, rates)) if edits else turn

    def corrupt_word(self, turn: LabelledTurn, rng: Random) -> LabelledTurn:
        """Delete or replace a word outside the slots, so that one unexpected word does not imply out_of_scope."""
        words = split_words(turn.text)
        protected_prefix_length = (
            0 if turn.intents.isdisjoint(WRITE_INTENTS) else 2
        )  # the verb identifies the write intent
        candidates = [
            word
            for word in words[protected_prefix_length:-1]
            if word.text not in _PROTECTED_WORDS and not any(span.start <= word.start < span.end for span in turn.spans)
        ]
        if len(words) < 5 or not candidates or not self._error_words or turn.breaks:
            return turn
        word = rng.choice(candidates)
        return apply_edits(turn, [(word.start, word.end, rng.choice(self._error_words) if rng.random() < 0.7 else "")])


def load_asr_noise_model() -> AsrNoiseModel:
    return AsrNoiseModel(line.split("\t") for line in TRANSCRIPTS_PATH.read_text(encoding="utf-8").splitlines())


def _list_ngram_ranges(word_count: int) -> list[tuple[int, int]]:
    return [(start, start + size) for size in range(1, _MAX_ERROR_WORDS + 1) for start in range(word_count - size + 1)]
