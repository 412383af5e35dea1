"""Build the training data and the held-out evaluation sets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from math import ceil
from pathlib import Path
from random import Random
from typing import Self

from carassist.training.data.asr_noise import load_asr_noise_model
from carassist.training.data.augmentation import truncate_turn
from carassist.training.data.corpora import Split, read_corpora
from carassist.training.data.examples import Dialogue
from carassist.training.data.mixture import SOURCE_PROPORTIONS, Mixture
from carassist.training.data.phrases import PhraseGenerator, generate_phrase_dialogues, load_phrases
from carassist.training.data.splicing import Splicer
from carassist.training.data.verbalization import verbalize_numbers
from carassist.training.simulation.simulator import simulate_dialogues
from carassist.training.workers import map_range

_SHARD_TURN_COUNT = 10_000
_BASE_PART_COUNT = 16  # the base synthetic data is generated in this many parallel parts
_TURNS_PER_SIMULATED_DIALOGUE = 5
BASE_DIALOGUE_COUNT, BASE_PHRASE_COUNT = 20_000, 100_000  # for fitting T, the n-grams and the slot lexicon
HELD_OUT_PHRASE_COUNT, HELD_OUT_DIALOGUE_COUNT = 1000, 200
_MAX_REQUESTS_PER_LABEL = 120  # prevents the largest labels from dominating the metrics
_HELD_OUT_SEED = -1_000_003


@dataclass(frozen=True)
class TrainingStream:
    """Dialogues in training order, sampled on demand in shards that are independent of one another."""

    shard_count: int
    sample_shard: Callable[[int], list[Dialogue]]

    def __iter__(self) -> Iterator[Dialogue]:
        return chain.from_iterable(map(self.sample_shard, range(self.shard_count)))

    def cache_shards(self) -> Self:
        """Return a stream that keeps its shards in memory, for repeated passes."""
        return replace(self, sample_shard=cache(self.sample_shard))


@dataclass(frozen=True)
class TrainingData:
    stream: TrainingStream
    unaugmented: list[Dialogue]  # not spliced or augmented; for T and the n-gram classifier


def build_training_data(
    corpora: Path, turn_count: int, seed: int, user_phrase_paths: Sequence[Path] = (), worker_count: int = 1
) -> TrainingData:
    """Return a stream of about `turn_count` turns. The result does not depend on `worker_count`."""
    phrases = load_phrases(user_phrase_paths)
    dialogues = read_corpora(corpora, "train")
    shard_count = ceil(turn_count / _SHARD_TURN_COUNT)
    seeds = Random(seed).sample(range(2**31), _BASE_PART_COUNT + shard_count)

    def generate_base_part(index: int) -> list[Dialogue]:
        counts = ceil(BASE_PHRASE_COUNT / _BASE_PART_COUNT), ceil(BASE_DIALOGUE_COUNT / _BASE_PART_COUNT)
        return _generate_synthetic(phrases, *counts, seeds[index])

    dialogues += chain.from_iterable(map_range(generate_base_part, _BASE_PART_COUNT, worker_count))
    mixture = Mixture(dialogues, phrases.sample_list, load_asr_noise_model(), seed)

    def sample_shard(index: int) -> list[Dialogue]:
        size, shard_seed = turn_count // shard_count, seeds[_BASE_PART_COUNT + index]
        phrase_count = round(size * SOURCE_PROPORTIONS["phrases"])
        dialogue_count = round(size * SOURCE_PROPORTIONS["simulator"] / _TURNS_PER_SIMULATED_DIALOGUE)
        return mixture.sample_dialogues(
            size, shard_seed, _generate_synthetic(phrases, phrase_count, dialogue_count, shard_seed)
        )

    return TrainingData(TrainingStream(shard_count, sample_shard), dialogues)


def _generate_synthetic(phrases: PhraseGenerator, phrase_count: int, dialogue_count: int, seed: int) -> list[Dialogue]:
    return generate_phrase_dialogues(phrases, phrase_count, seed) + simulate_dialogues(phrases, dialogue_count, seed)


def build_held_out_sets(corpora: Path, split: Split) -> dict[str, list[Dialogue]]:
    """Return the evaluation sets by name. The last two are new samples of the training templates."""
    rng = Random(_HELD_OUT_SEED)
    dialogues = read_corpora(corpora, split)
    rng.shuffle(dialogues)
    by_label: dict[str, list[Dialogue]] = {}
    for dialogue in dialogues:
        if not dialogue.natural_order:
            by_label.setdefault(dialogue.source, []).append(dialogue)
    requests = [request for pool in by_label.values() for request in pool[:_MAX_REQUESTS_PER_LABEL]]
    rng.shuffle(requests)
    in_scope = [request for request in requests if "out_of_scope" not in request.turns[0].intents]
    conversations = [dialogue for dialogue in dialogues if dialogue.natural_order][:400]
    splicer = Splicer(conversations, rng)
    phrases = load_phrases()
    return {
        "Requests in scope": in_scope,
        "The same, spelled as spoken": [
            replace(item, turns=(verbalize_numbers(item.turns[0], rng),)) for item in in_scope
        ],
        "Requests out of scope": [request for request in requests if request.turns[0].intents == {"out_of_scope"}],
        "Requests cut short": [
            Dialogue(item.source, (truncated,)) for item in in_scope if (truncated := truncate_turn(item.turns[0], rng))
        ],
        "Dialogues": conversations,
        "Spliced dialogues": [
            splicer.splice([conversation, rng.choice(in_scope), rng.choice(conversations)])
            for conversation in conversations
        ],
        "Our phrases": generate_phrase_dialogues(phrases, HELD_OUT_PHRASE_COUNT, _HELD_OUT_SEED),
        "Simulated dialogues": simulate_dialogues(phrases, HELD_OUT_DIALOGUE_COUNT, _HELD_OUT_SEED, variant_count=1),
    }
