"""Vosk, a streaming recognizer with inexpensive partial results."""

import json
from functools import lru_cache
from itertools import dropwhile
from pathlib import Path
from typing import Any

from carassist.audio.samples import SAMPLE_RATE, Samples, create_silence, to_pcm
from carassist.core.errors import CarAssistError
from carassist.domain.expectation import Expectation
from carassist.speech.asr.answer_grammar import build_answer_rules, list_spoken_phrases
from carassist.speech.asr.recognizer import Hypothesis, RecognitionHints
from carassist.speech.downloads import ProgressCallback, fetch_zip_archive, ignore_progress
from carassist.speech.model_cache import get_cache_directory
from carassist.speech.wake_word import WakePhrase

MODEL_NAME = "vosk-model-small-en-us-0.15"
MODEL_URL = f"https://alphacephei.com/vosk/models/{MODEL_NAME}.zip"
MAX_ALTERNATIVES = 5
NAME_BONUS = 3.0  # Vosk has no biasing, so hints rescore its alternatives
GRAMMAR_PENALTY = 0.5  # scores of different graphs are not comparable; an answer ranks this far below the transcript
UNKNOWN_WORD = "[unk]"  # without it in a grammar, unrelated speech matches with a confidence near 1
_NOISE_TRANSCRIPTS = ("", "huh", "the")  # typical output for noise


def contains_model(model_directory: Path) -> bool:
    return any((model_directory / name).is_file() for name in ("am/final.mdl", "final.mdl"))


class VoskRecognizer:
    def __init__(self, model_directory: Path | None = None, progress: ProgressCallback = ignore_progress) -> None:
        try:
            import vosk
        except (ImportError, OSError) as error:  # on aarch64, its shared library needs libatomic1
            raise CarAssistError(f"Vosk's library cannot be loaded ({error})") from error
        model_directory = model_directory or fetch_zip_archive(
            MODEL_URL, get_cache_directory() / MODEL_NAME, "Vosk's English model", progress
        )
        if not contains_model(model_directory):
            raise CarAssistError(f"there is no Vosk model in {model_directory}")
        vosk.SetLogLevel(-3)
        try:
            self._model = vosk.Model(str(model_directory))
            # Construction is slow, so all transcriptions share one decoder.
            self.decoder = vosk.KaldiRecognizer(self._model, SAMPLE_RATE)
        except Exception as error:  # Vosk raises plain Exception
            raise CarAssistError(f"the Vosk model in {model_directory} is damaged") from error
        self.decoder.SetMaxAlternatives(MAX_ALTERNATIVES)
        self.active_transcription: VoskTranscription | None = None  # current owner of the decoder state
        self._get_answer_decoder = lru_cache(maxsize=4)(self._create_answer_decoder)

    def start_transcription(self, hints: RecognitionHints) -> VoskTranscription:
        return VoskTranscription(self, hints)

    def decode_answer(self, samples: Samples, expectation: Expectation) -> str:
        """Return the expected answer that explains all of `samples`, or "" if there is none."""
        if not (decoder := self._get_answer_decoder(expectation)):
            return ""
        results = [decoder.Result() for block in _split_blocks(samples) if decoder.AcceptWaveform(block)]
        words = [word for result in (*results, decoder.FinalResult()) for word in json.loads(result)["text"].split()]
        return "" if UNKNOWN_WORD in words else " ".join(words)

    def _create_answer_decoder(self, expectation: Expectation) -> Any:
        """Create one decoder per grammar: `SetGrammar` aborts the process if an utterance is in progress."""
        import vosk

        phrases = [
            phrase
            for phrase in list_spoken_phrases(build_answer_rules(expectation))
            if all(self._model.vosk_model_find_word(word) >= 0 for word in phrase.split())
        ]
        if not phrases or self._model.vosk_model_find_word(UNKNOWN_WORD) < 0:
            return None
        grammar = json.dumps([*phrases, UNKNOWN_WORD], ensure_ascii=False)
        return vosk.KaldiRecognizer(self._model, SAMPLE_RATE, grammar)


def _split_blocks(samples: Samples) -> list[bytes]:
    return [to_pcm(samples[start : start + SAMPLE_RATE // 5]) for start in range(0, len(samples), SAMPLE_RATE // 5)]


class VoskTranscription:
    partial_interval_seconds = 0.15

    def __init__(self, recognizer: VoskRecognizer, hints: RecognitionHints) -> None:
        self._recognizer, self._decoder = recognizer, recognizer.decoder
        self._bias_phrases = (*hints.names, hints.wake_phrase)
        self._wake_phrase, self._final_samples = WakePhrase(hints.wake_phrase), create_silence(0)
        self._fed_sample_count = 0
        self._hypotheses = [Hypothesis("")]  # up to Vosk's last endpoint

    def decode_partial(self, samples: Samples) -> str:
        self._feed_samples(samples)
        partial = json.loads(self._decoder.PartialResult()).get("partial", "")  # absent directly after an endpoint
        return self._strip_noise_words(f"{self._hypotheses[0].text} {partial}".strip())

    def decode_final(self, samples: Samples) -> list[Hypothesis]:
        self._feed_samples(samples)
        self._append_result(self._decoder.FinalResult())
        self._recognizer.active_transcription = None  # the pause may be mid-word, so further audio restarts decoding
        self._final_samples = samples
        return self._get_hypotheses()

    def rank_expected(self, expectation: Expectation) -> list[Hypothesis]:
        hypotheses = self._get_hypotheses()
        if answer := self._recognizer.decode_answer(self._final_samples, expectation):
            hypotheses.append(Hypothesis(answer, self._hypotheses[0].score - GRAMMAR_PENALTY, is_expected=True))
        return sorted(hypotheses, key=lambda hypothesis: -hypothesis.score)

    def _get_hypotheses(self) -> list[Hypothesis]:
        hypotheses = [Hypothesis(self._strip_noise_words(entry.text), entry.score) for entry in self._hypotheses]
        return [hypothesis for hypothesis in hypotheses if hypothesis.text] if hypotheses[0].text else []

    def score_wake_phrase(self) -> float:
        """Return 0: Vosk's search is not biased towards the wake phrase, so its transcript needs no verification."""
        return 0.0

    def _strip_noise_words(self, text: str) -> str:
        """Remove the words that Vosk outputs for noise, if the wake phrase follows them."""
        remainder = " ".join(dropwhile(_NOISE_TRANSCRIPTS.__contains__, text.split()))
        return text if self._wake_phrase.extract_request(remainder) is None else remainder

    def _feed_samples(self, samples: Samples) -> None:
        if self._recognizer.active_transcription is not self:
            self._decoder.FinalResult()  # discard the state of the previous utterance
            self._recognizer.active_transcription, self._fed_sample_count, self._hypotheses = self, 0, [Hypothesis("")]
        for block in _split_blocks(samples[self._fed_sample_count :]):
            if self._decoder.AcceptWaveform(block):
                self._append_result(self._decoder.Result())
        self._fed_sample_count = len(samples)

    def _append_result(self, result: str) -> None:
        alternatives = [
            (entry["text"].strip(), entry["confidence"]) for entry in json.loads(result).get("alternatives", [])
        ]
        if alternatives and alternatives[0][0] not in _NOISE_TRANSCRIPTS:
            extended = [
                Hypothesis(f"{previous.text} {text}".strip(), previous.score + score + self._compute_name_bonus(text))
                for previous in self._hypotheses
                for text, score in alternatives
            ]
            self._hypotheses = sorted(extended, key=lambda hypothesis: -hypothesis.score)[:MAX_ALTERNATIVES]

    def _compute_name_bonus(self, text: str) -> float:
        return NAME_BONUS * any(f" {name.lower()} " in f" {text} " for name in self._bias_phrases if name)
