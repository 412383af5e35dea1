"""Moonshine base, a non-streaming recognizer. Partial results come from re-decoding the growing utterance."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from carassist.audio.samples import SAMPLE_RATE, Samples
from carassist.core.errors import CarAssistError
from carassist.domain.expectation import AnswerType, Expectation
from carassist.speech.asr.answer_grammar import build_answer_rules
from carassist.speech.asr.beam_search import Beam, BeamSearch, BeamSearchConfig, PhraseTrie, Scores
from carassist.speech.asr.grammar_search import BEAM_WIDTH, NAME_BEAM_WIDTH, GrammarSearch, TokenIndex
from carassist.speech.asr.language_model import END_TOKEN, PUNCTUATION_TOKEN, START_TOKEN, LanguageModel, Tokens
from carassist.speech.asr.recognizer import Hypothesis, RecognitionHints
from carassist.speech.asr.token_tree import TokenTree
from carassist.speech.downloads import HubRepository, ProgressCallback, ignore_progress
from carassist.speech.model_cache import convert_model, load_graph

REPOSITORY = HubRepository("onnx-community/moonshine-base-ONNX", "b1e9b6aae3c3c7298f10c3798393fdf38e8fbbad")
# Full-precision files: per-column quantization of these gives fewer word errors than the published int8 files.
MODEL_FILES = ("onnx/encoder_model.onnx", "onnx/decoder_model_merged.onnx", "tokenizer.json")

TARGET_RMS = 0.1  # every utterance is scaled to this level
HIGH_PASS_RAMP_HZ = (30, 120)  # gain rises from 0 to 1; car rumble would otherwise dominate the RMS
TRAILING_SILENCE_SECONDS = 0.35  # an abrupt end makes the decoder repeat tokens
MAX_TOKENS_PER_SECOND = 6  # in fast speech
NON_SPEECH_SECONDS = 0.6  # total padding before and after the speech in an utterance
PREFIX_TOKEN_COUNT = 3  # decoded after the wake phrase when `is_prefix_only` is set
CONFIRMED_WAKE_PHRASE_BONUS = 9.0
COMMON_TOKEN_PROBABILITY = 2e-4  # a single-token name this frequent in requests gets no bonus
SHORT_ANSWERS = (
    "yes", "yes please", "no", "no thanks", "stop", "cancel", "never mind", "undo", "undo that", "repeat", "more",
    "thanks", "the first one", "the second one", "the third one",
)  # fmt: skip
# Against the expected answers, a free transcript has the log prior of the language model, scaled, shifted and clipped.
FREE_PRIOR_WEIGHT, FREE_PRIOR_OFFSET, MIN_FREE_PRIOR = 0.3, -0.5, -6.0
ANSWER_SEARCH_MARGIN = 8.0  # answers this far below the free transcript are not searched
# The minimum score of an answer, and the score of unintelligible speech, which lowers the confidence of a weak answer.
# Both are highest where a wrong answer would confirm a write.
ANSWER_THRESHOLDS = {
    AnswerType.YES_NO: (-7.0, -8.0),
    AnswerType.CHOICE: (-14.0, -12.0),
    AnswerType.REQUEST: (-20.0, -25.0),
}
DEFAULT_ANSWER_THRESHOLDS = (-17.0, -13.5)
MIN_UNLISTED_CHOICE_SCORE = -10.0  # for yes, no and ordinals: the lower minimum of a choice is for listed names
MAX_GREETING_TOKENS = 4  # before the wake phrase
_REPETITION_PATTERN = re.compile(r"(\b.{2,40}?)(?:\W+\1\b){3,}", re.IGNORECASE)


class MoonshineRecognizer:
    def __init__(self, model_directory: Path | None = None, progress: ProgressCallback = ignore_progress) -> None:
        files = [
            model_directory / name if model_directory else REPOSITORY.fetch_file(name, "Moonshine", progress)
            for name in MODEL_FILES
        ]
        if missing := [file for file in files if not file.is_file()]:
            raise CarAssistError(f"Moonshine's file {missing[0]} is missing")
        graph_directory = convert_model("carassist.speech.asr.moonshine_conversion", "moonshine3", *files[:2])
        self.encoder, self.decoder = (
            load_graph(graph_directory / "encoder.onnx", max_thread_count=2),
            load_graph(graph_directory / "decoder.onnx"),
        )
        self.tokenizer = Tokenizer.from_file(files[2]).compile()
        self.token_index = TokenIndex(self.tokenizer.get_vocab())
        self.language_model = LanguageModel()
        self.search_config = BeamSearchConfig()
        normalized_tokens = self.language_model.normalized_tokens
        self._answers = PhraseTrie(
            (*normalized_tokens[list(self._tokenize(text))].tolist(), END_TOKEN) for text in SHORT_ANSWERS
        )
        self._non_word_tokens = frozenset({PUNCTUATION_TOKEN, END_TOKEN, *self._tokenize("0123456789:")})
        self._get_name_trie = lru_cache(maxsize=1)(self._build_name_trie)
        self.get_grammar_search = lru_cache(maxsize=6)(self._build_grammar_search)

    def start_transcription(self, hints: RecognitionHints) -> MoonshineTranscription:
        spellings = {hints.wake_phrase.lower(), hints.wake_phrase.capitalize(), hints.wake_phrase.title()} - {""}
        wake_phrases = PhraseTrie(map(self._tokenize, spellings))
        config = (
            replace(self.search_config, wake_phrase_bonus=CONFIRMED_WAKE_PHRASE_BONUS)
            if hints.is_wake_phrase_confirmed
            else self.search_config
        )
        search = BeamSearch(
            self.language_model,
            self._non_word_tokens,
            self._get_name_trie(hints.names),
            self._answers,
            wake_phrases,
            config,
        )
        max_steps = PREFIX_TOKEN_COUNT + max(map(len, wake_phrases.phrases)) if hints.is_prefix_only else None
        return MoonshineTranscription(self, search, max_steps, hints.wake_phrase)

    def encode(self, samples: Samples) -> list[np.ndarray]:
        return self.encoder.run(None, {"samples": preprocess_audio(samples)[None, None]})

    def _build_grammar_search(self, expectation: Expectation, wake_phrase: str) -> GrammarSearch | None:
        rules = build_answer_rules(expectation, wake_phrase)
        beam_width = NAME_BEAM_WIDTH if expectation.answer_type is AnswerType.CHOICE else BEAM_WIDTH
        return GrammarSearch(rules, self.token_index, beam_width) if rules else None

    def _tokenize(self, text: str) -> Tokens:
        return tuple(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def _build_name_trie(self, names: tuple[str, ...]) -> PhraseTrie:
        """Return a trie of `names` and of their uncommon individual words."""
        phrases = map(self._tokenize, {part for name in names for part in [name, *re.findall(r"[\w']{3,}", name)]})
        probabilities = self.language_model.unigrams[self.language_model.normalized_tokens]
        return PhraseTrie(
            phrase
            for phrase in phrases
            if len(phrase) > 1 or (phrase and probabilities[phrase[0]] < COMMON_TOKEN_PROBABILITY)
        )


def preprocess_audio(samples: Samples) -> Samples:
    """High-pass filter `samples`, scale them to TARGET_RMS and append silence."""
    fft_size = -(-len(samples) // 4096) * 4096 + 4096  # an efficient FFT length
    gains = np.interp(np.fft.rfftfreq(fft_size, 1 / SAMPLE_RATE), HIGH_PASS_RAMP_HZ, (0, 1))
    filtered = np.fft.irfft(np.fft.rfft(samples, fft_size) * gains)[: len(samples)]
    return np.pad(
        filtered * TARGET_RMS / max(filtered.std(), 1e-5), (0, round(TRAILING_SILENCE_SECONDS * SAMPLE_RATE))
    ).astype(np.float32)


class MoonshineTranscription:
    partial_interval_seconds = 0.5

    def __init__(self, model: MoonshineRecognizer, search: BeamSearch, max_steps: int | None, wake_phrase: str) -> None:
        self._model, self._search, self._max_steps, self._wake_phrase = model, search, max_steps, wake_phrase
        self._internal_lm = TokenTree(model.decoder)
        self._visited_prefixes: list[Tokens] = [(START_TOKEN,)]
        self._tree, self._best_beam = self._internal_lm, Beam()  # of the last decode
        self._final_hypotheses: list[Hypothesis] = []

    def decode_partial(self, samples: Samples) -> str:
        hypotheses = self._decode(samples, check_domain=False)
        return hypotheses[0].text if hypotheses else ""

    def decode_final(self, samples: Samples) -> list[Hypothesis]:
        self._final_hypotheses = self._decode(samples, check_domain=not self._max_steps)
        return self._final_hypotheses

    def score_wake_phrase(self) -> float:
        """Sum the phrase's spellings as whole words, at the start of the best transcript or after a greeting."""
        tokens, spellings = self._best_beam.tokens, self._search.wake_phrases
        first_tokens = spellings.next_tokens.get((), ())
        offsets = (index for index, token in enumerate(tokens[: MAX_GREETING_TOKENS + 2]) if token in first_tokens)
        offset, boundary_tokens = next(offsets, 1), self._model.token_index.boundary_tokens
        sequences = [(*tokens[:offset], *spelling) for spelling in spellings.phrases]
        scores = [
            self._tree.score_sequence(sequence, offset) + np.logaddexp.reduce(row[boundary_tokens])
            for sequence, row in zip(sequences, self._tree.get_next_token_scores(sequences), strict=True)
        ]
        return float(np.logaddexp.reduce(scores))

    def rank_expected(self, expectation: Expectation) -> list[Hypothesis]:
        """Rank the free hypotheses, the expected ones and unintelligible speech by joint log-probability."""
        hypotheses = self._final_hypotheses
        if not (grammar_search := self._model.get_grammar_search(expectation, self._wake_phrase)):
            return hypotheses
        min_score, unintelligible_score = ANSWER_THRESHOLDS.get(expectation.answer_type, DEFAULT_ANSWER_THRESHOLDS)
        ranked = []
        if hypotheses:
            log_prior = self._model.language_model.score_tokens(self._best_beam.word_tokens).sum()
            score = self._tree.score_sequence(self._best_beam.tokens)
            score += max(FREE_PRIOR_WEIGHT * float(log_prior) + FREE_PRIOR_OFFSET, MIN_FREE_PRIOR)
            ranked = [replace(entry, score=entry.score - hypotheses[0].score + score) for entry in hypotheses]
            # A long transcript is improbable because it has many tokens, so it never ranks below unintelligible.
            min_score, unintelligible_score = (
                max(min_score, score - ANSWER_SEARCH_MARGIN),
                min(unintelligible_score, score - 2),
            )
        ranked.append(Hypothesis("", unintelligible_score))
        answers = grammar_search.run(self._tree.get_next_token_scores, min_score)
        is_choice = expectation.answer_type is AnswerType.CHOICE
        ranked += [
            Hypothesis(text, score, is_expected=True)
            for text, score in answers.items()
            if not is_choice or text in expectation.choices or score >= MIN_UNLISTED_CHOICE_SCORE
        ]
        return sorted(ranked, key=lambda entry: -entry.score)

    def _decode(self, samples: Samples, check_domain: bool) -> list[Hypothesis]:
        self._tree = tree = TokenTree(self._model.decoder, self._model.encode(samples))
        tree.decode_prefixes(self._visited_prefixes)  # batch the prefixes that this search is likely to revisit
        self._internal_lm.prune(self._visited_prefixes)
        self._visited_prefixes = []

        def score_prefixes(prefixes: Sequence[Tokens]) -> list[tuple[Scores, Scores]]:
            self._visited_prefixes += prefixes
            return list(
                zip(
                    tree.get_next_token_scores(prefixes), self._internal_lm.get_next_token_scores(prefixes), strict=True
                )
            )

        token_budget = 1 + MAX_TOKENS_PER_SECOND * max(len(samples) / SAMPLE_RATE - NON_SPEECH_SECONDS, 0)
        steps = self._max_steps or round(8 + 1.5 * token_budget)
        beams = self._search.run(score_prefixes, token_budget, steps)
        if check_domain and self._model.language_model.is_out_of_domain(beams[0].word_tokens):
            # The language model would distort out-of-domain speech or an unusual title, so decode without it.
            unbiased_search = replace(
                self._search, config=replace(self._search.config, lm_weight=0, internal_lm_weight=0)
            )
            beams = unbiased_search.run(
                lambda prefixes: [(row, row) for row in tree.get_next_token_scores(prefixes)], token_budget, steps
            )
        self._best_beam = beams[0]
        texts = [
            _REPETITION_PATTERN.sub(r"\1", self._model.tokenizer.decode(list(beam.tokens)).strip()) for beam in beams
        ]
        hypotheses = (Hypothesis(text, beam.score) for text, beam in zip(texts, beams, strict=True))
        # Drop hypotheses that rank below the empty transcript.
        return list(takewhile(lambda hypothesis: re.search(r"\w", hypothesis.text), hypotheses))
