"""Turn taking, one audio frame at a time: connects the driver's state machine to the assistant's.

At each pause the utterance is interpreted and a reply is planned. The more complete the request, the sooner the reply
starts speculatively. The turn commits only after the join window; speech within that window extends the utterance and
invalidates the plan. `turn_detector` and `playback_controller` list the states and their transitions.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from carassist.audio.samples import FRAME_SECONDS, Samples
from carassist.core.errors import CarAssistError
from carassist.dialogue.engine import Plan
from carassist.domain.events import Activity, ActivityChanged, InputLevel, Notice, PartialTranscript, Turn
from carassist.pipeline.addressing import AddressingState, AddressingTracker
from carassist.pipeline.echo_classifier import EchoClassifier, SegmentOrigin
from carassist.pipeline.engine_adapter import EngineAdapter
from carassist.pipeline.interpreter import Interpretation, Interpreter
from carassist.pipeline.playback_controller import AssistantState, PlaybackController
from carassist.pipeline.timings import AudioClock, TurnTimings
from carassist.pipeline.turn_detector import DriverState, TurnDetector, Utterance
from carassist.speech.asr.recognizer import Recognizer
from carassist.speech.tts.player import SpeechPlayer
from carassist.speech.vad.detector import VadFrame, VoiceActivityDetector
from carassist.speech.vad.endpointing import compute_commit_delay, compute_reply_delay
from carassist.speech.wake_word import WakePhrase

INPUT_LEVEL_INTERVAL_FRAMES = 3


@dataclass(frozen=True)
class InputStream:
    """The collaborators that last for one opening of the microphone, or for one recording."""

    interpreter: Interpreter
    echo_classifier: EchoClassifier | None  # None if the input cannot contain the assistant's output


class VoiceLoop:
    """Not thread-safe: call it from the session's worker thread only."""

    def __init__(
        self,
        adapter: EngineAdapter,
        get_player: Callable[[], SpeechPlayer],
        wake_phrase: WakePhrase,
        clock: AudioClock,
        timings: TurnTimings,
        *,
        is_speculative: bool = True,
        is_always_addressed: bool = False,
    ) -> None:
        """Create a loop that has no input until `start_listening`.

        With `is_speculative`, every pause is interpreted to reduce latency; without it, an utterance is interpreted
        once, after the join window. With `is_always_addressed`, all speech is treated as if it had the wake phrase.
        """
        self._adapter, self._wake_phrase, self._clock, self._timings = adapter, wake_phrase, clock, timings
        self._is_speculative = is_speculative
        if is_always_addressed:
            default_addressing = AddressingState.ADDRESSED
        else:
            default_addressing = AddressingState.UNADDRESSED if wake_phrase else AddressingState.FOLLOW_UP
        self._playback = PlaybackController(get_player, clock, timings)
        self._addressing = AddressingTracker(self._playback, clock, timings, default_addressing)
        self._turn_detector = TurnDetector(self._addressing, wake_phrase, clock, timings)
        self._vad = VoiceActivityDetector()
        self._stream: InputStream | None = None
        self._is_muted = False
        self._last_announcement_poll_time = 0.0
        self._published_activity: Activity | None = None

    @property
    def driver_state(self) -> DriverState:
        return self._turn_detector.state

    @property
    def assistant_state(self) -> AssistantState:
        return self._playback.state

    @property
    def is_idle(self) -> bool:
        """Whether no utterance is open."""
        return self.driver_state in (DriverState.IDLE, DriverState.COMMITTED)

    def start_listening(self, recognizer: Recognizer, echo_classifier: EchoClassifier | None = None) -> None:
        """Start a new input stream. A pending plan from the previous stream is committed."""
        interpreter = Interpreter(self._adapter, recognizer, self._wake_phrase, self._timings)
        self._switch_stream(InputStream(interpreter, echo_classifier))

    def stop_listening(self) -> None:
        """End the input stream, committing a pending plan. Further frames only advance the clock and playback."""
        self._switch_stream(None)

    def process_frame(self, samples: Samples, *, is_latest: bool = True) -> None:
        """Process one frame. Pass `is_latest=False` while later frames are queued, to skip the speculative work."""
        self._clock.advance_frame()
        if self._stream and not (self._is_input_blocked and self.is_idle):
            self._track_speech(self._vad.classify_frame(samples))
            try:
                self._advance_utterance(self._stream, is_latest and self._is_speculative)
            except CarAssistError as error:  # for example, a locked database
                self._adapter.publish(Notice(str(error)))
                self._end_utterance()
            self._publish_input_level(samples)
        self._addressing.open_follow_up_if_due()
        self._playback.play_chime_if_due()
        self.play_due_announcements()
        self._publish_activity()

    def answer_text(self, text: str) -> Turn:
        """Commit and speak a turn for typed `text`. A spoken turn whose reply has started is committed first."""
        if self._playback.has_speculative_reply:
            self._commit_utterance()
        turn = self._commit_plan(self._adapter.engine.plan(text))
        if utterance := self._turn_detector.utterance:
            utterance.invalidate_interpretations()  # they were planned from the dialogue state before this turn
        return turn

    def push_to_talk(self) -> None:
        if not self._stream:
            self._adapter.publish(Notice("The microphone is not on."))
            return
        self._commit_utterance()
        self._activate()
        self._publish_activity()

    def toggle_mute(self) -> None:
        self._is_muted = not self._is_muted
        self._commit_utterance()
        self._publish_activity()

    def stop_speaking(self) -> None:
        """Stop playback. A spoken turn whose reply has started is still committed."""
        if self._playback.has_speculative_reply:
            self._commit_utterance()
        self._playback.stop_playback()

    def play_due_announcements(self) -> None:
        """Poll the engine and play the next announcement, unless the driver may be addressing the assistant."""
        detector, timings, now = self._turn_detector, self._timings, self._clock.get_time()
        is_driver_active = detector.has_addressed_utterance or detector.has_pending_wake_check
        if is_driver_active or self._playback.is_busy or self._addressing.is_activated:
            return
        is_silent = self.is_idle and detector.silence_seconds >= timings.announcement_silence_seconds
        if is_silent or now - self._last_announcement_poll_time > timings.max_announcement_delay_seconds:
            self._last_announcement_poll_time = now
            self._playback.enqueue_announcements(self._adapter.poll_announcements())
            if self._playback.play_next_announcement():
                self._addressing.schedule_follow_up()

    @property
    def _is_input_blocked(self) -> bool:
        """Whether mute applies. Push-to-talk overrides it."""
        return self._is_muted and not self._addressing.is_activated

    def _switch_stream(self, stream: InputStream | None) -> None:
        self._commit_utterance()
        self._vad.reset()
        self._turn_detector.reset_stream()
        self._stream = stream
        self._publish_activity()

    def _track_speech(self, frame: VadFrame) -> None:
        if frames := self._turn_detector.detect_foreground_onset(frame):
            self._end_utterance()
            self._turn_detector.start_segment(frames)
        else:
            self._turn_detector.add_frame(frame)

    def _advance_utterance(self, stream: InputStream, may_speculate: bool) -> None:
        """Run the handler of the driver's state, once the last segment is known to be the driver's speech."""
        utterance = self._turn_detector.utterance
        if utterance is None or not self._check_echo(stream, utterance):
            return
        if not utterance.last_segment.silent_frame_count:
            self._playback.pause_playback()
        if utterance.is_wake_check_due:  # also in SPEAKING and PAUSED, for a follow-up's later segments
            self._run_wake_check(stream, utterance)
            return
        match self.driver_state:
            case DriverState.WAKE_CHECK:
                self._handle_unaddressed_speech(utterance)
            case DriverState.SPEAKING | DriverState.PAUSED if self._is_overlong(utterance):
                self._reject_overlong_utterance()
            case DriverState.SPEAKING:
                self._handle_speaking(stream, utterance, may_speculate)
            case DriverState.PAUSED:
                self._handle_pause(stream, utterance, may_speculate)

    def _check_echo(self, stream: InputStream, utterance: Utterance) -> bool:
        """Return whether the last segment is the driver's speech. Remove the segment if it is echo."""
        if stream.echo_classifier is None:
            return True
        origin = stream.echo_classifier.classify_segment(utterance.last_segment, self._clock.get_time())
        if origin is SegmentOrigin.ECHO:
            self._turn_detector.remove_last_segment()
            self._playback.resume_playback()
            if self.is_idle:
                self._end_utterance()
        return origin is SegmentOrigin.DRIVER

    def _run_wake_check(self, stream: InputStream, utterance: Utterance) -> None:
        segment = utterance.last_segment
        request = stream.interpreter.check_wake_phrase(segment)
        utterance.consume_wake_check(is_final=request is not None or segment.has_ended)
        if request == "" and segment.has_ended:
            self._end_utterance()
            self._activate()
        elif request is not None:
            self._turn_detector.confirm_wake_phrase()
            self._playback.preempt_playback()

    def _handle_unaddressed_speech(self, utterance: Utterance) -> None:
        segment = utterance.last_segment
        if segment.has_ended or segment.duration_seconds > self._timings.max_utterance_seconds:
            self._end_utterance()
        elif not utterance.wake_check_offsets:
            self._playback.resume_playback(after_background_speech=True)

    def _handle_speaking(self, stream: InputStream, utterance: Utterance, may_speculate: bool) -> None:
        """Publish a partial transcript at the recognizer's interval."""
        now, duration_seconds = self._clock.get_time(), utterance.duration_seconds
        interval_seconds = stream.interpreter.get_transcription(utterance.audio).partial_interval_seconds
        is_due = now - utterance.last_decode_time >= interval_seconds
        if not (may_speculate and is_due and duration_seconds < self._timings.max_partial_seconds):
            return
        utterance.record_decode(now)
        if (
            stream.interpreter.publish_partial(utterance.audio) == "out_of_scope"
            and duration_seconds > self._timings.background_speech_seconds
            and utterance.audio.addressing is AddressingState.FOLLOW_UP
            and not self._playback.has_speculative_reply
        ):
            # A paused reply does not wait for a radio. If the utterance is a request after all, its reply replaces it.
            self._playback.resume_playback(after_background_speech=True)

    def _handle_pause(self, stream: InputStream, utterance: Utterance, may_speculate: bool) -> None:
        """Interpret the utterance once per pause. On later frames, act on the interpretation."""
        delay_seconds = min(self._timings.tail_decode_seconds, self._timings.join_window_seconds)
        if utterance.is_provisional and self._turn_detector.silence_seconds >= delay_seconds:
            utterance.invalidate_interpretations()
        match utterance.interpretation:
            case Interpretation(plan=None) as interpretation:
                self._handle_pause_without_plan(utterance, interpretation)
            case Interpretation(plan=plan) if plan:
                self._handle_pause_with_plan(stream, plan, may_speculate)
            case None if may_speculate or self._turn_detector.has_join_window_elapsed:
                interpretation = stream.interpreter.interpret_utterance(utterance.audio)
                utterance.record_decode(self._clock.get_time(), interpretation)
                if interpretation.plan and not interpretation.plan.requests_silence:
                    self._playback.prepare_reply(interpretation.plan.pre_commit_text)

    def _handle_pause_without_plan(self, utterance: Utterance, interpretation: Interpretation) -> None:
        is_wake_phrase_only = interpretation.is_addressed and not interpretation.text
        has_ended = utterance.active_segment and utterance.active_segment.has_ended
        if is_wake_phrase_only and has_ended and not utterance.is_provisional:
            self._end_utterance()
            self._activate()
        elif self._turn_detector.has_join_window_elapsed:
            self._end_utterance(is_background_speech=bool(interpretation.text))

    def _handle_pause_with_plan(self, stream: InputStream, plan: Plan, may_speculate: bool) -> None:
        silence_seconds, window_seconds = self._turn_detector.silence_seconds, self._timings.join_window_seconds
        commit_delay_seconds = compute_commit_delay(plan.completion_probability, window_seconds)
        if self._turn_detector.has_join_window_elapsed and silence_seconds >= commit_delay_seconds:
            self._commit_utterance()
        elif may_speculate:
            delay_seconds = compute_reply_delay(plan.completion_probability, window_seconds)
            if stream.echo_classifier and stream.echo_classifier.is_half_duplex:
                delay_seconds = max(delay_seconds, self._timings.half_duplex_reply_delay_seconds)
            if silence_seconds >= delay_seconds:
                self._playback.start_speculative_reply("" if plan.requests_silence else plan.pre_commit_text)

    def _is_overlong(self, utterance: Utterance) -> bool:
        return utterance.duration_seconds > self._timings.max_utterance_seconds

    def _reject_overlong_utterance(self) -> None:
        max_seconds = self._timings.max_utterance_seconds
        message = f"That was over {max_seconds:.0f} seconds of talk; say one short request at a time."
        self._adapter.publish(Notice(message))
        self._end_utterance()
        self._turn_detector.mark_overlong()

    def _activate(self) -> None:
        """Handle the wake phrase alone, or push-to-talk: stop playback and wait for a request."""
        self._playback.preempt_playback()
        self._playback.schedule_chime()
        self._addressing.activate()

    def _get_planned_interpretation(self) -> Interpretation | None:
        """Return the open utterance's interpretation if it has a plan."""
        interpretation = utterance.interpretation if (utterance := self._turn_detector.utterance) else None
        return interpretation if interpretation and interpretation.plan else None

    def _commit_utterance(self) -> None:
        """Commit the open utterance's plan, if it has one, and end the utterance."""
        interpretation = self._get_planned_interpretation()
        if interpretation and interpretation.plan:
            self._commit_plan(interpretation.plan, interpretation.stage_milliseconds)
        self._end_utterance(is_committed=interpretation is not None)

    def _commit_plan(self, plan: Plan, stage_milliseconds: dict[str, float] | None = None) -> Turn:
        turn = self._adapter.commit_plan(plan, stage_milliseconds)
        self._addressing.close_windows()
        if plan.requests_silence:
            self._playback.stop_playback()
        else:
            self._playback.commit_reply(turn.reply)
            self._addressing.schedule_follow_up(expects_answer=bool(turn.awaiting))
        return turn

    def _end_utterance(self, *, is_committed: bool = False, is_background_speech: bool = False) -> None:
        """Clear the partial transcript, stop an uncommitted reply, and resume a reply that the utterance paused."""
        if (utterance := self._turn_detector.utterance) and utterance.audio.transcription:
            self._adapter.publish(PartialTranscript(""))
        if self._playback.has_speculative_reply:
            self._playback.stop_playback()
        self._playback.resume_playback(after_background_speech=is_background_speech)
        self._turn_detector.end_utterance(is_committed=is_committed)

    def _publish_input_level(self, samples: Samples) -> None:
        """Publish the RMS level, with -60 to 0 dBFS mapped to 0 to 1."""
        if round(self._clock.get_time() / FRAME_SECONDS) % INPUT_LEVEL_INTERVAL_FRAMES == 0:
            level = 1 + math.log10(float(samples.std()) + 1e-9) / 3
            self._adapter.publish(InputLevel(min(max(level, 0), 1)))

    def _publish_activity(self) -> None:
        if (activity := self._compute_activity()) != self._published_activity:
            self._published_activity = activity
            self._adapter.publish(ActivityChanged(activity))

    def _compute_activity(self) -> Activity:
        if self._playback.is_audible:
            return "speaking"
        if not self._stream:
            return "text only"
        if self._turn_detector.has_addressed_utterance:
            return "thinking" if self._get_planned_interpretation() else "listening"
        if self._is_input_blocked:
            return "muted"
        return "asleep" if self._turn_detector.is_awaiting_wake_phrase else "listening"
