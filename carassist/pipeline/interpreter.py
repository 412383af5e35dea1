"""Converts the audio of an utterance to a plan: transcription, wake phrase removal and hypothesis selection."""

import time
from contextlib import suppress
from dataclasses import dataclass, field, replace

from carassist.dialogue.engine import Plan
from carassist.domain.events import PartialTranscript
from carassist.domain.expectation import AnswerType, Expectation
from carassist.pipeline.addressing import AddressingState
from carassist.pipeline.engine_adapter import EngineAdapter
from carassist.pipeline.hypothesis_selection import Selection, select_hypothesis
from carassist.pipeline.timings import TurnTimings
from carassist.speech.asr.recognizer import (
    Hypothesis,
    RecognitionHints,
    Recognizer,
    Transcription,
    convert_recognizer_errors,
)
from carassist.speech.vad.detector import SPEECH_START_THRESHOLD, SpeechSegment, concatenate_segments
from carassist.speech.wake_word import WakePhrase

MISSED_ANSWER_TEXT = "..."  # the transcript of unintelligible speech
MAX_MISSED_ANSWER_SECONDS, MAX_MISSED_ANSWER_WORDS = 2.5, 3  # longer speech is ignored unless it is understood
MIN_WEAK_SPEECH_SCORE = -9.0  # for audio that may be noise, on which some answer always scores best
MIN_YES_NO_CONFIDENCE = 0.7  # a yes or no cannot itself be confirmed, so a doubtful one counts as missed
# Minimum unbiased log-probabilities of the wake phrase. Similar words ("commuters were") rarely precede a pause.
MIN_ISOLATED_WAKE_SCORE, MIN_CONNECTED_WAKE_SCORE = -7.5, -5.5
VERIFIED_CONNECTED_WAKE_SCORE = -1.5  # below it, connected speech gets a reply only if it is a request
MIN_WAKING_INTENT_PROBABILITY = 0.7  # of that request


@dataclass
class UtteranceAudio:
    """The speech segments of one utterance, and the recognizer's state for them."""

    addressing: AddressingState
    segments: list[SpeechSegment] = field(default_factory=list)
    has_wake_phrase: bool = False  # a wake check found the phrase at the start of the audio
    follows_question: bool = False  # it started in the window for an answer
    transcription: Transcription | None = None  # started by the first decode

    @property
    def is_certainly_speech(self) -> bool:
        """Whether the audio would count as speech without the sensitive threshold that follows a question."""
        return max(segment.peak_probability for segment in self.segments) > SPEECH_START_THRESHOLD


@dataclass(frozen=True)
class Interpretation:
    text: str  # without the wake phrase
    is_addressed: bool
    plan: Plan | None = None  # None if the utterance gets no reply
    stage_milliseconds: dict[str, float] = field(default_factory=dict)


class Interpreter:
    def __init__(
        self, adapter: EngineAdapter, recognizer: Recognizer, wake_phrase: WakePhrase, timings: TurnTimings
    ) -> None:
        self._adapter, self._recognizer, self._wake_phrase = adapter, recognizer, wake_phrase
        self._max_wake_phrase_seconds = timings.wake_pause_seconds + timings.wake_word_seconds * wake_phrase.word_count

    def check_wake_phrase(self, segment: SpeechSegment) -> str | None:
        """Return the first words after the wake phrase, or None if `segment` does not start with the phrase."""
        hints = RecognitionHints(wake_phrase=self._wake_phrase.text, is_prefix_only=True)
        min_score = MIN_ISOLATED_WAKE_SCORE if self._has_pause_after_wake_phrase(segment) else MIN_CONNECTED_WAKE_SCORE
        with convert_recognizer_errors():
            transcription = self._recognizer.start_transcription(hints)
            hypotheses = transcription.decode_final(concatenate_segments([segment]))
            request = self._wake_phrase.extract_request(hypotheses[0].text) if hypotheses else None
            return request if request is not None and transcription.score_wake_phrase() > min_score else None

    def publish_partial(self, audio: UtteranceAudio) -> str | None:
        """Publish the partial transcript and return its predicted intent. Return None if it has no words."""
        transcript = ""
        with suppress(Exception):  # the final decode may still succeed, and otherwise reports the error
            transcript = self.get_transcription(audio).decode_partial(concatenate_segments(audio.segments))
        if not (text := self._strip_wake_phrase(transcript)):
            return None
        prediction = self._adapter.engine.predict_partial(text)
        self._adapter.publish(PartialTranscript(text, prediction))
        return prediction.intent

    def interpret_utterance(self, audio: UtteranceAudio) -> Interpretation:
        """Decode `audio` up to its last pause, publish the transcript and plan a turn without committing it."""
        start_time = time.perf_counter()
        transcription = self.get_transcription(audio)
        with convert_recognizer_errors():
            hypotheses = transcription.decode_final(concatenate_segments(audio.segments))
        has_wake_phrase = bool(hypotheses) and self._wake_phrase.extract_request(hypotheses[0].text) is not None
        is_addressed = audio.addressing is AddressingState.ADDRESSED
        if (has_wake_phrase or audio.has_wake_phrase) and not is_addressed:
            is_addressed = self._is_wake_phrase_verified(audio, transcription)
        if has_wake_phrase and not self._strip_wake_phrase(hypotheses[0].text):
            return Interpretation("", is_addressed)
        selection, engine = self._select_request(audio, hypotheses, is_addressed), self._adapter.engine
        stage_milliseconds = {"recognise": 1000 * (time.perf_counter() - start_time)}
        is_answer_attempt = len(selection.text.split()) <= MAX_MISSED_ANSWER_WORDS and self._is_answer_attempt(audio)
        if not (text := selection.text or (MISSED_ANSWER_TEXT if is_answer_attempt else "")):
            return Interpretation("", audio.has_wake_phrase and is_addressed)
        is_activated = is_addressed or has_wake_phrase or audio.has_wake_phrase
        plan = engine.plan(text, confidence=selection.confidence, is_activated=is_activated)
        self._adapter.publish(PartialTranscript(text, plan.prediction))
        is_doubtful_wake = (
            audio.has_wake_phrase and max(plan.prediction.intents.values()) < MIN_WAKING_INTENT_PROBABILITY
        )
        needs_reply = is_addressed or (plan.is_addressed and not is_doubtful_wake) or is_answer_attempt
        return Interpretation(text, is_addressed, plan if needs_reply else None, stage_milliseconds)

    def get_transcription(self, audio: UtteranceAudio) -> Transcription:
        """Return the transcription of `audio`, starting it on the first call."""
        if audio.transcription is None:
            allows_wake_phrase = audio.has_wake_phrase or audio.addressing is not AddressingState.ADDRESSED
            wake_phrase = self._wake_phrase.text if allows_wake_phrase else ""
            hints = RecognitionHints(tuple(self._adapter.engine.get_vocabulary()), wake_phrase, audio.has_wake_phrase)
            with convert_recognizer_errors():
                audio.transcription = self._recognizer.start_transcription(hints)
        return audio.transcription

    def _strip_wake_phrase(self, transcript: str) -> str:
        request = self._wake_phrase.extract_request(transcript)
        return transcript if request is None else request

    def _has_pause_after_wake_phrase(self, segment: SpeechSegment) -> bool:
        return segment.first_gap_seconds <= self._max_wake_phrase_seconds

    def _is_wake_phrase_verified(self, audio: UtteranceAudio, transcription: Transcription) -> bool:
        is_isolated = self._has_pause_after_wake_phrase(audio.segments[0])
        if is_isolated and audio.has_wake_phrase:
            return True  # the wake check has applied the same threshold
        min_score = MIN_ISOLATED_WAKE_SCORE if is_isolated else VERIFIED_CONNECTED_WAKE_SCORE
        with convert_recognizer_errors():
            return transcription.score_wake_phrase() > min_score

    def _select_request(self, audio: UtteranceAudio, hypotheses: list[Hypothesis], is_addressed: bool) -> Selection:
        """Select among `hypotheses` and the expected answers, or the frequent requests if none is a clear request."""
        engine = self._adapter.engine
        if not (expectation := engine.get_expectation()):
            selection = self._select_hypothesis(hypotheses, is_addressed)
            if not (is_addressed and selection.text and selection.is_unclear):
                return selection
        with convert_recognizer_errors():
            hypotheses = self.get_transcription(audio).rank_expected(expectation or Expectation(AnswerType.REQUEST))
        if not audio.is_certainly_speech:
            hypotheses = [hypothesis for hypothesis in hypotheses if hypothesis.score > MIN_WEAK_SPEECH_SCORE]
        selection = self._select_hypothesis(hypotheses, is_addressed)
        expects_yes_no = expectation and expectation.answer_type is AnswerType.YES_NO
        is_short = len(selection.text.split()) == 1
        return (
            Selection("") if expects_yes_no and is_short and selection.confidence < MIN_YES_NO_CONFIDENCE else selection
        )

    def _select_hypothesis(self, hypotheses: list[Hypothesis], is_addressed: bool) -> Selection:
        requests = [
            replace(hypothesis, text=text)
            for hypothesis in hypotheses
            if (text := self._strip_wake_phrase(hypothesis.text)) or not hypothesis.text
        ]
        return select_hypothesis(requests, self._adapter.engine, is_addressed) if requests else Selection("")

    def _is_answer_attempt(self, audio: UtteranceAudio) -> bool:
        """Return whether `audio` is short, certainly speech, and follows a question that needs an answer."""
        expectation = self._adapter.engine.get_expectation()
        return (
            bool(expectation and not expectation.is_optional and audio.follows_question)
            and sum(segment.duration_seconds for segment in audio.segments) <= MAX_MISSED_ANSWER_SECONDS
            and audio.is_certainly_speech
        )
