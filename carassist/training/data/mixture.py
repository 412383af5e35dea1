"""The training stream: dialogues sampled from each source in proportion, then spliced and augmented."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, cycle
from random import Random

from carassist.nlu.iswitch.tokenization import split_words
from carassist.training.data import augmentation
from carassist.training.data.asr_noise import AsrNoiseModel
from carassist.training.data.difficulty import estimate_difficulties
from carassist.training.data.examples import Dialogue, LabelledTurn
from carassist.training.data.slot_projection import SlotLexicon
from carassist.training.data.splicing import Splicer
from carassist.training.data.verbalization import drop_apostrophes, verbalize_numbers

# Each source's fraction of the turns. Only the synthetic sources label every slot.
SOURCE_PROPORTIONS = {
    "simulator": 0.19,
    "phrases": 0.23,
    "smcalflow": 0.20,
    "topv2": 0.20,
    "massive": 0.065,
    "clinc150": 0.035,
    "kvret": 0.025,
    "sgd": 0.055,
}
SYNTHETIC_SOURCES = ("simulator", "phrases")
# Within a corpus, a label's sampling weight is the square root of its size times these factors.
_OUT_OF_SCOPE_WEIGHT = 0.4  # out_of_scope covers many corpus labels
_LABEL_WEIGHTS = {
    "clinc150/oos": 3.0,  # the only open-domain requests
    "massive/calendar_set": 2.0,
    "massive/calendar_query": 2.4,
    "massive/calendar_remove": 1.5,
    "massive/weather_query": 1.6,
    "massive/general_quirky": 0.4,
    "topv2/CREATE_REMINDER": 1.5,
    "topv2/GET_INFO_TRAFFIC": 1.5,
    "topv2/CREATE_ALARM": 0.4,
    "sgd/place": 0.3,
    "smcalflow/calendar.change": 2.0,
    "smcalflow/calendar.cancel": 1.2,
    "smcalflow/calendar.query": 0.8,
    "smcalflow/other": 0.4,
}
_LOW_NOISE_SOURCES = ("topv2",)  # in other corpora, the hardest requests are often mislabelled
_MAX_OVERSAMPLING = 12
_MAX_TURN_WORDS = 40
_MAX_DIALOGUE_TURNS = 14
_UNSPLICED_RATE = 0.72  # splicing adds replies, which cost as much to encode as requests
_CONCATENATION_RATE, _TRUNCATION_RATE = 0.07, 0.08  # additional turns per turn


class Mixture:
    def __init__(
        self, dialogues: Sequence[Dialogue], sample_list: augmentation.ListSampler, asr_noise: AsrNoiseModel, seed: int
    ) -> None:
        self._rng = Random(seed)
        self._sample_list = sample_list
        self._asr_noise = asr_noise
        self._lexicon = SlotLexicon(dialogue for dialogue in dialogues if dialogue.source in SYNTHETIC_SOURCES)
        self._complete_texts = {
            _normalize_turn_text(turn)
            for dialogue in dialogues
            if dialogue.source in SYNTHETIC_SOURCES
            for turn in dialogue.turns
        }
        self._splicer = Splicer(dialogues, self._rng)
        pools = _group_by_source(dialogues)
        self._weights = list(accumulate(_compute_pool_weights(pools)))
        self._oversample_hard_requests(pools, seed)
        self._pools, self._sources = pools, list(pools)
        self._fresh_pools: dict[str, Iterator[Dialogue]] = {}

    def sample_dialogues(self, turns: int, seed: int, synthetic: Iterable[Dialogue] = ()) -> list[Dialogue]:
        """Sample `turns` turns, depending only on the arguments. `synthetic` dialogues replace their source's pool."""
        self._rng.seed(seed)
        self._fresh_pools = {
            source: cycle(self._rng.sample(pool, len(pool))) for source, pool in _group_by_source(synthetic).items()
        }
        sampled: list[Dialogue] = []
        while turns > 0:
            sampled.append(self._sample_conversation())
            turns -= len(sampled[-1].turns)
        return sampled

    def _oversample_hard_requests(self, pools: dict[str, list[Dialogue]], seed: int) -> None:
        """Duplicate hard requests, except out_of_scope ones, which look in scope ("any events tomorrow")."""
        requests = [
            request
            for source, pool in pools.items()
            if _get_corpus_name(source) in _LOW_NOISE_SOURCES
            for request in pool
        ]
        turns = [request.turns[0] for request in requests]
        for request, turn, difficulty in zip(requests, turns, estimate_difficulties(turns, seed), strict=True):
            if "out_of_scope" not in turn.intents:
                pools[request.source] += [request] * int(_MAX_OVERSAMPLING * difficulty + self._rng.random())

    def _sample_conversation(self) -> Dialogue:
        rng = self._rng
        parts = [self._sample_part()]
        if rng.random() > _UNSPLICED_RATE:
            part_count = rng.choice((2, 2, 2, 3, 3, 4, 6, _MAX_DIALOGUE_TURNS))
            while len(parts) < part_count and sum(len(part.turns) for part in parts) < _MAX_DIALOGUE_TURNS:
                parts.append(self._sample_part())
        spliced = self._splicer.splice(parts)
        turns = [self._augment_turn(turn) for turn in spliced.turns]
        if rng.random() < _TRUNCATION_RATE * len(turns):
            # A truncated turn has no successor, so it is always the last turn.
            complete_turn = self._augment_turn(self._sample_part().turns[0])
            if rng.random() < 0.8 or not turns[-1].reply:
                truncated = self._truncate_turn(complete_turn)
                turns += [truncated] if truncated else []
            elif truncated := self._truncate_turn(turns[-1]):
                turns[-1] = truncated
        return replace(spliced, turns=tuple(turns))

    def _truncate_turn(self, turn: LabelledTurn) -> LabelledTurn | None:
        """Truncate `turn`, or return None if the prefix is a complete utterance ("stop" from "stop at a bank")."""
        truncated = augmentation.truncate_turn(turn, self._rng)
        return truncated if truncated and _normalize_turn_text(truncated) not in self._complete_texts else None

    def _sample_part(self) -> Dialogue:
        if self._rng.random() < _CONCATENATION_RATE:
            first, second = self._sample_short_request(), self._sample_short_request()
            if first and second and first.intents.isdisjoint(second.intents):
                return Dialogue("run-on", (augmentation.concatenate_requests(first, second, self._rng),))
        return self._sample_dialogue()

    def _sample_short_request(self) -> LabelledTurn | None:
        """Return the shortest of several samples: short commands are joined most often and are hardest to split."""
        sources = self._rng.choices(self._sources, cum_weights=self._weights, k=self._rng.choice((3, 8, 20)))
        sampled = [self._rng.choice(self._pools[source]) for source in sources]
        requests = [
            request for request in sampled if len(request.turns) == 1 and _is_joinable_request(request.turns[0])
        ]
        shortest = min(requests, key=lambda request: len(request.turns[0].text), default=None)
        return self._project_slots(shortest).turns[0] if shortest else None

    def _sample_dialogue(self) -> Dialogue:
        (source,) = self._rng.choices(self._sources, cum_weights=self._weights)
        fresh = self._fresh_pools.get(source)
        sampled = next(fresh) if fresh else self._rng.choice(self._pools[source])
        return self._project_slots(self._splicer.paraphrase_questions(sampled))

    def _project_slots(self, dialogue: Dialogue) -> Dialogue:
        if dialogue.source in SYNTHETIC_SOURCES:
            return dialogue
        return replace(dialogue, turns=tuple(map(self._lexicon.project, dialogue.turns)))

    def _augment_turn(self, turn: LabelledTurn) -> LabelledTurn:
        rng = self._rng
        if rng.random() < 0.2:
            turn = augmentation.swap_names(turn, self._sample_list, rng)
        if rng.random() < 0.4:
            turn = verbalize_numbers(turn, rng)
        if rng.random() < 0.15:
            turn = self._asr_noise.apply(turn, rng)
        if rng.random() < 0.1:
            turn = self._asr_noise.corrupt_word(turn, rng)
        if rng.random() < 0.1:
            turn = drop_apostrophes(turn)
        if rng.random() < 0.05:
            turn = augmentation.insert_typo(turn, rng)
        if rng.random() < 0.03:
            turn = augmentation.insert_disfluency(turn, rng)
        if rng.random() < 0.05:
            turn = augmentation.drop_first_word(turn)
        return turn


def _group_by_source(dialogues: Iterable[Dialogue]) -> dict[str, list[Dialogue]]:
    pools: dict[str, list[Dialogue]] = defaultdict(list)
    for dialogue in dialogues:
        if all(len(turn.text.split()) <= _MAX_TURN_WORDS for turn in dialogue.turns):
            pools[dialogue.source].append(dialogue)
    return pools


def _normalize_turn_text(turn: LabelledTurn) -> str:
    return " ".join(word.text for word in split_words(turn.text))


def _is_joinable_request(turn: LabelledTurn) -> bool:
    """Exclude out_of_scope, among others: "remind me to buy milk and call Ana" is one request."""
    is_short = 2 <= len(turn.text.split()) <= _MAX_TURN_WORDS // 3
    return is_short and bool(turn.intents) and turn.intents.isdisjoint({"out_of_scope", "social", "repeat", "help"})


def _compute_pool_weights(pools: dict[str, list[Dialogue]]) -> list[float]:
    """Return the sampling weight of each pool that gives each source its SOURCE_PROPORTIONS of the turns."""
    weights = {}
    turns: dict[str, float] = defaultdict(float)
    for source, pool in pools.items():
        is_out_of_scope = "/" in source and any(dialogue.turns[0].intents == {"out_of_scope"} for dialogue in pool)
        weights[source] = len(pool) ** 0.5 * _LABEL_WEIGHTS.get(
            source, _OUT_OF_SCOPE_WEIGHT if is_out_of_scope else 1.0
        )
        turns[_get_corpus_name(source)] += weights[source] * sum(len(dialogue.turns) for dialogue in pool) / len(pool)
    return [
        weight * SOURCE_PROPORTIONS[_get_corpus_name(source)] / turns[_get_corpus_name(source)]
        for source, weight in weights.items()
    ]


def _get_corpus_name(source: str) -> str:
    return source.partition("/")[0]
