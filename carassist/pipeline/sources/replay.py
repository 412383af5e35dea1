"""Feeds recordings to the voice loop on audio time, so that the turns do not depend on the machine's speed."""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path

from carassist.audio.files import read_recording
from carassist.audio.samples import FRAME_SIZE, Framer, Samples, create_silence
from carassist.pipeline.session import Session
from carassist.pipeline.timings import AudioClock, TurnTimings
from carassist.pipeline.voice_loop import VoiceLoop
from carassist.speech.asr.recognizer import Recognizer
from carassist.speech.tts.player import SilentPlayer
from carassist.speech.wake_word import WakePhrase

REALTIME_BATCH_FRAMES, FAST_BATCH_FRAMES = 2, 64  # per job on the worker thread
TRAILING_SILENCE_SECONDS = 0.25  # appended to each recording
PADDING_SECONDS = 0.128  # four frames of silence, repeated until the last utterance ends


class ReplaySource:
    """An `AudioSource` of recordings. Open the session's engine with `timer=source.get_time`."""

    def __init__(
        self,
        paths: Sequence[Path],
        recognizer: Recognizer,
        *,
        realtime: bool = False,
        require_wake: bool = False,
        keep_session_open: bool = False,
    ) -> None:
        """With `keep_session_open`, the session still accepts typed text after the last recording."""
        self.current_path = paths[0]
        self._paths, self._recognizer = paths, recognizer
        self._is_realtime, self._requires_wake, self._keeps_session_open = realtime, require_wake, keep_session_open
        self._clock = AudioClock()
        self._voice_loop: VoiceLoop | None = None
        self._start_time = 0.0  # the monotonic time of the first frame
        self._time_offset = 0.0  # after the replay, the seconds by which audio time was ahead of the monotonic clock

    @property
    def voice_loop(self) -> VoiceLoop | None:
        return self._voice_loop

    def get_time(self) -> float:
        """Return monotonic seconds that advance with the audio during the replay, and in real time otherwise."""
        if self._voice_loop:
            return self._start_time + self._clock.get_time()
        return time.monotonic() + self._time_offset

    async def run(self, session: Session) -> None:
        player = SilentPlayer(self._clock.get_time)
        voice_loop = VoiceLoop(
            session.adapter,
            lambda: player,
            WakePhrase(session.settings.wake),
            self._clock,
            TurnTimings.from_settings(session.settings),
            is_speculative=self._is_realtime,
            is_always_addressed=not self._requires_wake,
        )
        self._start_time, self._voice_loop = time.monotonic(), voice_loop
        for path in self._paths:
            self.current_path = path
            await session.run_on_worker(voice_loop.start_listening, self._recognizer)
            framer = Framer()
            for block in read_recording(path):
                await self._feed_frames(session, voice_loop, framer.split_frames(block))
            await self._feed_frames(session, voice_loop, framer.split_frames(create_silence(TRAILING_SILENCE_SECONDS)))
            while not voice_loop.is_idle:
                await self._feed_frames(session, voice_loop, create_silence(PADDING_SECONDS).reshape(-1, FRAME_SIZE))
        await session.run_on_worker(voice_loop.stop_listening)
        if self._keeps_session_open:
            self._time_offset, self._voice_loop = self.get_time() - time.monotonic(), None
            await asyncio.Event().wait()

    async def _feed_frames(self, session: Session, voice_loop: VoiceLoop, frames: Samples) -> None:
        def process_batch(batch: Samples) -> None:
            for frame in batch:
                voice_loop.process_frame(frame)

        batch_size = REALTIME_BATCH_FRAMES if self._is_realtime else FAST_BATCH_FRAMES
        for start in range(0, len(frames), batch_size):
            await session.run_on_worker(process_batch, frames[start : start + batch_size])
            if self._is_realtime:
                await asyncio.sleep(self.get_time() - time.monotonic())
