"""Connects the microphone and the speaker to a session. A failure publishes one notice; typed input keeps working."""

import asyncio
import math
import time
from collections.abc import Callable

import numpy as np

from carassist.audio.aec.alignment import StreamAligner
from carassist.audio.aec.echo_control import BLOCK_SIZE, EchoController
from carassist.audio.device.audio_device import AudioDevice, AudioReport
from carassist.audio.device.worker import IDLE_REPORT_INTERVAL_SECONDS
from carassist.audio.samples import FRAME_SIZE, SAMPLE_RATE, Downsampler, Framer, create_silence, from_pcm
from carassist.core.errors import CarAssistError
from carassist.domain.events import Notice
from carassist.pipeline.daemon_thread import run_in_daemon_thread
from carassist.pipeline.echo_classifier import EchoClassifier
from carassist.pipeline.session import Session
from carassist.pipeline.timings import AudioClock, TurnTimings
from carassist.pipeline.voice_loop import VoiceLoop
from carassist.speech.asr.factory import load_recognizer
from carassist.speech.asr.recognizer import Recognizer, transcribe
from carassist.speech.downloads import ProgressCallback
from carassist.speech.tts.factory import load_voice
from carassist.speech.tts.player import SilentPlayer, SpeechPlayer, TtsPlayer
from carassist.speech.wake_word import WakePhrase

# Reopening interrupts capture, so a missing speaker is retried less often than a missing microphone.
RETRY_INTERVAL_SECONDS = {"microphone": 3.0, "speaker": 20.0}
REOPEN_DELAY_SECONDS = 0.5
IDLE_POLL_INTERVAL_SECONDS = 0.08  # without speech, audio is read in larger batches to reduce CPU use
MIN_REPORTED_DOWNLOAD_BYTES = 5e6


class CaptureProcessor:
    """Converts device reports to echo-cancelled frames for the voice loop."""

    def __init__(self, voice_loop: VoiceLoop, echo_controller: EchoController, sample_rates: dict[str, int]) -> None:
        """`sample_rates` has an entry for each open device: "microphone", "speaker", both or neither."""
        self._voice_loop, self._echo_controller, self._sample_rates = voice_loop, echo_controller, sample_rates
        self._capture_downsampler = Downsampler(sample_rates.get("microphone", SAMPLE_RATE))
        self._playback_downsampler = Downsampler(sample_rates.get("speaker", SAMPLE_RATE))
        self._aligner, self._framer = StreamAligner(), Framer()

    def process_reports(self, reports: list[AudioReport]) -> None:
        if "microphone" not in self._sample_rates:  # silent frames keep the audio clock running
            for frame in self._framer.split_frames(create_silence(IDLE_REPORT_INTERVAL_SECONDS * len(reports))):
                self._voice_loop.process_frame(frame)
            return
        captured = self._capture_downsampler.convert(from_pcm(b"".join(report.captured for report in reports)))
        played = self._playback_downsampler.convert(from_pcm(b"".join(report.played for report in reports)))
        reference = played if "speaker" in self._sample_rates else np.zeros_like(captured)
        block_pairs = self._aligner.align_blocks(captured, reference)
        for index, block_pair in enumerate(block_pairs, 1):
            is_latest = (len(block_pairs) - index) * BLOCK_SIZE < FRAME_SIZE
            for frame in self._framer.split_frames(self._echo_controller.process_block(*block_pair)):
                self._voice_loop.process_frame(
                    self._echo_controller.restore_near_end_speech(frame), is_latest=is_latest
                )


class MicrophoneSource:
    """An `AudioSource` of the live devices."""

    def __init__(self, progress: ProgressCallback | None = None) -> None:
        """Model downloads are reported to `progress`, or as notices if it is None."""
        self._progress = progress
        self._connection: DeviceConnection | None = None

    @property
    def voice_loop(self) -> VoiceLoop | None:
        return self._connection.voice_loop if self._connection else None

    async def run(self, session: Session) -> None:
        self._connection = DeviceConnection(session, AudioDevice.from_settings(session.settings), self._progress)
        await self._connection.run()


class DeviceConnection:
    """Keeps `device` open for one session: loads the speech models, feeds the voice loop, and reopens on failure."""

    def __init__(self, session: Session, device: AudioDevice, progress: ProgressCallback | None) -> None:
        self._session, self._device = session, device
        self._progress = progress or _create_progress_notifier(self._publish_notice)
        self._timings, clock = TurnTimings.from_settings(session.settings), AudioClock()
        self._silent_player = SilentPlayer(clock.get_time)
        self._tts_player: TtsPlayer | None = None
        self._recognizer: Recognizer | None = None
        self._has_recognizer_failed = False
        self._has_reported_failure = False
        wake_phrase = WakePhrase(session.settings.wake)
        self.voice_loop = VoiceLoop(session.adapter, self._get_player, wake_phrase, clock, self._timings)

    async def run(self) -> None:
        try:
            while True:
                await self._device.open()
                self._report_device_errors()
                await self._load_models()
                await self._process_audio(await self._start_stream())
                await self._session.run_on_worker(self.voice_loop.stop_listening)
                await asyncio.sleep(REOPEN_DELAY_SECONDS)
        finally:
            self._device.close()
            if self._tts_player:
                self._tts_player.close()

    def _get_player(self) -> SpeechPlayer:
        return self._tts_player or self._silent_player

    def _publish_notice(self, text: str) -> None:
        self._session.publish(Notice(text))

    async def _load_models(self) -> None:
        """Load the models that the open devices need. Audio that is captured meanwhile is discarded."""
        job = run_in_daemon_thread(self._load_missing_models, "model-loader", runs_inference=True)
        loading = asyncio.ensure_future(job)
        try:
            while not loading.done() and await self._device.read():
                pass
            await loading
        finally:
            loading.cancel()

    def _load_missing_models(self) -> None:
        """Load each model at most once, and warm it up: the first run of an ONNX session is slow."""
        settings = self._session.settings
        if "speaker" in self._device.sample_rates and not self._tts_player:
            voice = load_voice(settings, self._publish_notice, self._progress)
            engine = self._session.adapter.engine
            player = TtsPlayer(
                voice, self._device, self._publish_notice, get_preferences=lambda: engine.voice_preferences
            )
            player.prepare("Ready.")
            self._tts_player = player
        if "microphone" in self._device.sample_rates and not self._recognizer and not self._has_recognizer_failed:
            try:
                self._recognizer = load_recognizer(settings, self._publish_notice, self._progress)
                transcribe(self._recognizer, create_silence(3))
            except CarAssistError as error:
                self._has_recognizer_failed = True
                self._publish_notice(f"{error} Typing still works.")

    async def _start_stream(self) -> CaptureProcessor:
        """Start the voice loop's input with new echo state, because a reopened device may be a different one."""
        session, sample_rates = self._session, self._device.sample_rates
        echo_controller = EchoController(session.settings.barge_in)
        if self._recognizer and "microphone" in sample_rates:
            echo_classifier = EchoClassifier(echo_controller, session.publish, self._timings)
            await session.run_on_worker(self.voice_loop.start_listening, self._recognizer, echo_classifier)
        else:
            await session.run_on_worker(self.voice_loop.stop_listening)
        return CaptureProcessor(self.voice_loop, echo_controller, sample_rates)

    async def _process_audio(self, processor: CaptureProcessor) -> None:
        """Process reports until the device fails, or until a missing device is due for a retry."""
        device = self._device
        retry_time = time.monotonic() + min((RETRY_INTERVAL_SECONDS[name] for name in device.errors), default=math.inf)
        while reports := await device.read():
            # Recovery needs captured audio, because a dead microphone can open successfully.
            if self._has_reported_failure and not device.errors and any(report.captured for report in reports):
                self._has_reported_failure = False
                self._publish_notice("Sound is back.")
            await self._session.run_on_worker(processor.process_reports, reports)
            if self.voice_loop.is_idle and not device.is_playing:
                if time.monotonic() > retry_time:
                    return
                await asyncio.sleep(IDLE_POLL_INTERVAL_SECONDS)
        if device.sample_rates:
            self._report_failure(
                "Sound was lost: a device was unplugged or the sound server stopped. Typing still works."
            )
        device.close()

    def _report_device_errors(self) -> None:
        if errors := self._device.errors:
            cause = next(iter(errors.values())).rstrip(".")
            consequence = "Typing still works." if "microphone" in errors else "Replies are only shown."
            self._report_failure(f"No {' or '.join(errors)}: {cause}. {consequence}")

    def _report_failure(self, message: str) -> None:
        """Publish `message`, unless a failure has been reported since the last recovery."""
        if not self._has_reported_failure:
            self._has_reported_failure = True
            self._publish_notice(message)


def _create_progress_notifier(notify: Callable[[str], None]) -> ProgressCallback:
    """Return a callback that calls `notify` once per quarter of each large download."""
    reported_steps: set[tuple[str, int, int]] = set()

    def report_progress(description: str, downloaded_bytes: int, total_bytes: int) -> None:
        if total_bytes <= MIN_REPORTED_DOWNLOAD_BYTES:
            return
        if (step := (description, total_bytes, 4 * downloaded_bytes // total_bytes)) not in reported_steps:
            reported_steps.add(step)
            notify(f"Downloading {description}: {downloaded_bytes / 1e6:.0f} of {total_bytes / 1e6:.0f} MB.")

    return report_progress
