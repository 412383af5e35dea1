"""Speech playback. Text is synthesized on a worker thread, and can be prefetched, paused and cancelled."""

import itertools
import queue
import threading
from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np
import soxr

from carassist.audio.device.audio_device import AudioDevice
from carassist.audio.samples import Samples, create_silence
from carassist.core.errors import CarAssistError
from carassist.core.threads import InferenceThread
from carassist.domain.voice import VoicePreferences
from carassist.speech.tts.normalization import normalize_for_tts
from carassist.speech.tts.system_voice import SystemVoice
from carassist.speech.tts.voice import Voice
from carassist.speech.tts.watchdog import SYNTHESIS_TIMEOUT_SECONDS, SynthesisTimeoutError, synthesize_with_timeout

MIN_AUDIBLE_AMPLITUDE = 0.01
SECONDS_PER_WORD = 0.4


class SpeechPlayer(Protocol):
    @property
    def is_busy(self) -> bool:
        """Whether any speech is queued, playing or paused."""

    def prepare(self, text: str) -> None:
        """Synthesize the first chunk of `text` ahead of a possible `speak(text)`."""

    def speak(self, text: str) -> None:
        """Queue `text` after any pending speech."""

    def play_chime(self) -> None: ...

    def pause(self) -> None: ...

    def resume(self) -> None: ...

    def stop(self) -> None: ...


class SilentPlayer:
    """A player that outputs no audio, but stays busy for SECONDS_PER_WORD per word, measured on `clock`."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._end_time = 0.0

    @property
    def is_busy(self) -> bool:
        return self._clock() < self._end_time

    def speak(self, text: str) -> None:
        self._end_time = max(self._end_time, self._clock()) + SECONDS_PER_WORD * len(text.split())

    def stop(self) -> None:
        self._end_time = 0.0

    def _do_nothing(self, text: str = "") -> None:
        """There is no audio to prepare, pause or resume."""

    prepare = play_chime = pause = resume = _do_nothing


class SynthesisJob:
    """One text and its lazily synthesized audio chunks."""

    def __init__(self, text: str, preferences: VoicePreferences) -> None:
        self.text, self.preferences = text, preferences
        self.chunks: Iterator[Samples] | None = None
        self.is_finished = False  # fully written to the device, or cancelled


class TtsPlayer:
    """Plays `voice` on `device`, and reports synthesis failures through `notify`.

    If a chunk takes over `timeout_seconds` to synthesize, the system voice replaces `voice`.
    """

    def __init__(
        self,
        voice: Voice,
        device: AudioDevice,
        notify: Callable[[str], None],
        timeout_seconds: float = SYNTHESIS_TIMEOUT_SECONDS,
        get_preferences: Callable[[], VoicePreferences] = VoicePreferences,
    ) -> None:
        self._get_preferences = get_preferences
        self._voice, self._device, self._notify, self._timeout_seconds = voice, device, notify, timeout_seconds
        self._lock = threading.Lock()
        self._prepared_job: SynthesisJob | None = None
        self._pending_jobs: list[SynthesisJob] = []
        self._last_error = ""
        self._job_queue: queue.SimpleQueue[tuple[SynthesisJob, bool] | None] = queue.SimpleQueue()
        self._thread = InferenceThread(self._run_worker, "tts-player")
        self._thread.start()

    @property
    def is_busy(self) -> bool:
        return self.is_synthesizing or self._device.is_playing

    @property
    def is_synthesizing(self) -> bool:
        """Whether any job is pending."""
        self._pending_jobs = [job for job in self._pending_jobs if not job.is_finished]
        return bool(self._pending_jobs)

    def prepare(self, text: str) -> None:
        preferences = self._get_preferences()
        if self._prepared_job and (self._prepared_job.text, self._prepared_job.preferences) == (text, preferences):
            return
        if self._prepared_job:
            self._prepared_job.is_finished = True
        self._prepared_job = SynthesisJob(text, preferences)
        self._job_queue.put((self._prepared_job, False))

    def speak(self, text: str) -> None:
        self.prepare(text)
        assert self._prepared_job
        self._pending_jobs.append(self._prepared_job)
        self._job_queue.put((self._prepared_job, True))
        self._prepared_job = None

    def play_chime(self) -> None:
        if rate := self._device.sample_rates.get("speaker"):
            times = np.arange(rate // 12) / rate
            notes = [np.sin(2 * np.pi * frequency * times) * np.hanning(len(times)) for frequency in (660, 880)]
            self._device.play(0.2 * np.concatenate(notes, dtype=np.float32))

    def pause(self) -> None:
        self._device.pause()

    def resume(self) -> None:
        self._device.resume()

    def stop(self) -> None:
        with self._lock:
            for job in self._pending_jobs:
                job.is_finished = True
            self._device.clear()

    def close(self) -> None:
        self.stop()
        self._job_queue.put(None)
        self._thread.join(0.5)
        self._voice.close()

    def _run_worker(self) -> None:
        for job, should_play in iter(self._job_queue.get, None):
            try:
                self._process_job_with_fallback(job, should_play)
            except Exception as error:  # a synthesis failure must not stop the worker
                job.is_finished = True
                cause = error if isinstance(error, CarAssistError) else f"synthesis failed ({type(error).__name__})"
                if str(cause) != self._last_error:
                    self._last_error = str(cause)
                    self._notify(f"A reply was not spoken: {cause}.")

    def _process_job_with_fallback(self, job: SynthesisJob, should_play: bool) -> None:
        """Process `job`. After a timeout, switch to the system voice and restart it."""
        try:
            self._process_job(job, should_play)
        except SynthesisTimeoutError:
            if isinstance(self._voice, SystemVoice):
                raise
            self._notify("Speech synthesis timed out; falling back to the system voice.")
            self._voice, job.chunks = SystemVoice(), None
            self._process_job(job, should_play)

    def _process_job(self, job: SynthesisJob, should_play: bool) -> None:
        """Synthesize the first chunk of `job`. If `should_play`, write all its chunks to the device."""
        if job.is_finished:
            return
        if job.chunks is None:
            chunks = self._synthesize(job.text, job.preferences)
            job.chunks = itertools.chain([next(chunks)], chunks)
        if should_play:
            for chunk in job.chunks:
                with self._lock:
                    if job.is_finished:
                        return
                    self._device.play(chunk)
            job.is_finished, self._last_error = True, ""

    def _synthesize(self, text: str, preferences: VoicePreferences) -> Iterator[Samples]:
        """Yield the audio of `text` at the speaker's sample rate, with leading silence trimmed."""
        voice, has_started = self._voice, False
        resampler = soxr.ResampleStream(
            voice.sample_rate, self._device.sample_rates.get("speaker", voice.sample_rate), 1
        )
        for chunk in synthesize_with_timeout(voice, normalize_for_tts(text), self._timeout_seconds, preferences.speed):
            if not has_started and len(audible_indices := np.flatnonzero(np.abs(chunk) > MIN_AUDIBLE_AMPLITUDE)):
                chunk, has_started = chunk[max(audible_indices[0] - voice.sample_rate // 200, 0) :], True
            if has_started:
                yield resampler.resample_chunk(_apply_gain(chunk, preferences.gain))
        yield resampler.resample_chunk(create_silence(0), last=True)


def _apply_gain(samples: Samples, gain: float) -> Samples:
    """Scale `samples` by `gain`. Above 1, peaks are compressed so that they do not clip."""
    return np.tanh(gain * samples) if gain > 1 else gain * samples
