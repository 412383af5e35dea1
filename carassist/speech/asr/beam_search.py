"""Beam search with shallow fusion of a request language model, and biasing for names and the wake phrase."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from carassist.speech.asr.language_model import END_TOKEN, PUNCTUATION_TOKEN, START_TOKEN, LanguageModel, Tokens

Scores = NDArray[np.float32]  # log-probabilities of the next token
# Returns (decoder scores, internal language model scores) for each prefix.
Scorer = Callable[[Sequence[Tokens]], list[tuple[Scores, Scores]]]

# From this token budget up, END_TOKEN cannot come first: the decoder sometimes outputs nothing for long speech.
NON_EMPTY_TOKEN_BUDGET = 6


@dataclass(frozen=True)
class BeamSearchConfig:
    """Scores are natural logarithms. Tuned on held-out corpus requests, in synthetic speech with noise."""

    beam_width: int = 5
    pruning_margin: float = 5.0  # a beam this far below the best is pruned
    candidate_count: int = 24  # tokens scored per step
    lm_weight: float = 0.5
    lm_baseline: float = -4.5  # subtracted from LM log-probabilities, so that deletions are not rewarded
    lm_floor: float = -9.0  # minimum LM log-probability, so that out-of-domain speech is still decoded
    min_end_score: float = 0.0  # minimum LM gain of END_TOKEN, so that the LM does not complete unfinished sentences
    internal_lm_weight: float = 0.33  # subtracts the decoder's prior, which hallucinates "I'm going to" in noise
    internal_lm_baseline: float = -5.5
    internal_lm_floor: float = -12.0
    insertion_penalty: float = 3.0  # per token that is a repetition or exceeds the token budget
    name_bonus: float = 2.0  # per token of a name in the hints
    answer_bonus: float = 2.5  # for a short answer, on which the decoder is inaccurate
    wake_phrase_bonus: float = 4.0


class PhraseTrie:
    """A prefix index of the token sequences that get a bonus."""

    def __init__(self, phrases: Iterable[Tokens] = ()) -> None:
        self.phrases = set(phrases)
        next_tokens: dict[Tokens, set[int]] = defaultdict(set)
        for phrase in self.phrases:
            for length, token in enumerate(phrase):
                next_tokens[phrase[:length]].add(token)
        self.next_tokens = dict(next_tokens)

    def has_prefix(self, tokens: Tokens) -> bool:
        return bool(tokens) and (tokens in self.next_tokens or tokens in self.phrases)


@dataclass(frozen=True)
class Beam:
    tokens: Tokens = (START_TOKEN,)
    score: float = 0.0
    word_tokens: Tokens = ()  # normalized, without punctuation or the wake phrase
    name_prefix: Tokens = ()  # trailing tokens that match the start of a name
    pending_bonus: float = 0.0  # for a partly matched name or wake phrase; revoked on a mismatch


@dataclass(frozen=True)
class BeamSearch:
    language_model: LanguageModel
    non_word_tokens: frozenset[int]  # punctuation, END_TOKEN and digits; exempt from `insertion_penalty`
    names: PhraseTrie
    answers: PhraseTrie  # normalized, ending in END_TOKEN
    wake_phrases: PhraseTrie
    config: BeamSearchConfig

    def run(self, score_prefixes: Scorer, token_budget: float, max_steps: int) -> list[Beam]:
        """Return the beams, best first. `token_budget` is the token count of fast speech as long as the audio."""
        beams, finished = [Beam()], list[Beam]()
        while beams and len(beams[0].tokens) <= max_steps:
            rows = score_prefixes([beam.tokens for beam in beams])
            extended = [
                candidate
                for beam, scores in zip(beams, rows, strict=True)
                for candidate in self._extend_beam(beam, token_budget, *scores)
            ]
            extended.sort(key=lambda beam: -beam.score)
            best_score = max(beam.score for beam in [*extended[:1], *finished])
            beams = []
            for beam in self._deduplicate(extended)[: self.config.beam_width]:
                if beam.score > best_score - self.config.pruning_margin:
                    (finished if beam.tokens[-1] == END_TOKEN else beams).append(beam)
        return sorted(finished + beams, key=lambda beam: -beam.score)

    def _deduplicate(self, beams: list[Beam]) -> list[Beam]:
        """Keep the first of each group of `beams` that differ only in case or in the choice of punctuation mark."""
        seen: dict[bytes, Beam] = {}
        for beam in beams:
            seen.setdefault(self.language_model.normalized_tokens[list(beam.tokens)].tobytes(), beam)
        return list(seen.values())

    def _extend_beam(self, beam: Beam, token_budget: float, scores: Scores, internal_lm_scores: Scores) -> list[Beam]:
        config = self.config
        if len(beam.tokens) == 1 and token_budget >= NON_EMPTY_TOKEN_BUDGET:
            scores = np.where(np.arange(len(scores)) == END_TOKEN, -np.inf, scores)
        wake_tokens = self.wake_phrases.next_tokens.get(beam.tokens[1:], set())
        name_continuations = self.names.next_tokens.get(beam.name_prefix, set()) if beam.name_prefix else set()
        candidates = np.flatnonzero(scores > scores.max() - 2 * config.pruning_margin)
        candidates = candidates[np.argsort(-scores[candidates])[: config.candidate_count]]
        tokens = np.array(list({*candidates.tolist(), *wake_tokens, *name_continuations}))
        normalized = self.language_model.normalized_tokens[tokens]
        acoustic_scores = scores[tokens] - config.internal_lm_weight * (
            np.maximum(internal_lm_scores[tokens], config.internal_lm_floor) - config.internal_lm_baseline
        )
        gains = self._compute_lm_gains(beam, normalized) - config.insertion_penalty * self._find_insertions(
            beam.word_tokens, normalized, token_budget
        )
        beams = []
        for token, normalized_token, acoustic_score, gain in zip(
            *(array.tolist() for array in (tokens, normalized, acoustic_scores, gains)), strict=True
        ):
            extended, score = (*beam.tokens, token), beam.score + acoustic_score
            if token in wake_tokens:
                pending_bonus = 0 if extended[1:] in self.wake_phrases.phrases else config.wake_phrase_bonus
                beams.append(
                    Beam(extended, score + config.wake_phrase_bonus - beam.pending_bonus, pending_bonus=pending_bonus)
                )
                continue
            name_prefix, pending_bonus, word_tokens = (
                beam.name_prefix,
                beam.pending_bonus,
                beam.word_tokens if normalized_token == PUNCTUATION_TOKEN else (*beam.word_tokens, normalized_token),
            )
            if token not in name_continuations:
                score, name_prefix, pending_bonus = score - pending_bonus, (), 0
            if token in self.names.next_tokens.get(name_prefix, ()):
                name_prefix, bonus = (*name_prefix, token), config.name_bonus + (max(-gain, 0) if name_prefix else 0)
                score, pending_bonus = score + bonus, 0 if name_prefix in self.names.phrases else pending_bonus + bonus
            score += config.answer_bonus * (
                self.answers.has_prefix(word_tokens) - self.answers.has_prefix(beam.word_tokens)
            )
            beams.append(Beam(extended, score + gain, word_tokens, name_prefix, pending_bonus))
        return sorted(beams, key=lambda beam: -beam.score)[: config.beam_width]

    def _compute_lm_gains(self, beam: Beam, normalized: NDArray[np.int64]) -> Scores:
        """Return the weighted language model score of each candidate in `normalized`."""
        config = self.config
        log_probabilities = np.maximum(
            np.log(self.language_model.compute_probabilities((START_TOKEN, *beam.word_tokens)[-2:], normalized)),
            config.lm_floor,
        )
        gains = config.lm_weight * (log_probabilities - config.lm_baseline)
        return np.where(
            normalized == PUNCTUATION_TOKEN,
            0,
            np.where(normalized == END_TOKEN, np.maximum(gains, config.min_end_score), gains),
        )

    def _find_insertions(
        self, word_tokens: Tokens, normalized: NDArray[np.int64], token_budget: float
    ) -> NDArray[np.bool_]:
        """Return a mask of the candidates in `normalized` that are repetitions or exceed `token_budget`."""
        is_budget_spent = sum(token not in self.non_word_tokens for token in word_tokens) >= token_budget
        repeats = {
            *word_tokens[-1:],
            *(
                word_tokens[index + 2]
                for index in range(len(word_tokens) - 2)
                if word_tokens[index : index + 2] == word_tokens[-2:]
            ),
        }
        return np.array(
            [
                token not in self.non_word_tokens and (is_budget_spent or token in repeats)
                for token in normalized.tolist()
            ]
        )
