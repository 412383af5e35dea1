"""The asyncio session: accepts typed text and audio, runs the models on one worker thread, and publishes events."""

import asyncio
import contextlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Protocol

from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.domain.events import ActivityChanged, Event, Notice, PartialTranscript, Turn
from carassist.pipeline.engine_adapter import ANNOUNCEMENT_POLL_INTERVAL_SECONDS, EngineAdapter

if TYPE_CHECKING:
    from carassist.dialogue.engine import Engine
    from carassist.pipeline.voice_loop import VoiceLoop

MAX_DRAFT_LENGTH = 300  # characters; a longer draft is published without a prediction


class AudioSource(Protocol):
    """The microphone or a list of recordings."""

    @property
    def voice_loop(self) -> VoiceLoop | None:
        """The loop that `run` feeds, or None while there is none."""

    async def run(self, session: Session) -> None:
        """Create the voice loop, and feed it on the session's worker thread until the audio ends."""


class Session:
    """Call its methods on the event loop's thread. Subscribers are called on that thread too."""

    def __init__(
        self, settings: Settings, engine: Engine, source: AudioSource | None = None, *, publish_overviews: bool = False
    ) -> None:
        self.settings = settings
        self.adapter = EngineAdapter(engine, self.publish, publish_overviews)
        self._source = source
        self._subscribers: list[Callable[[Event], None]] = []
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="carassist")
        self._event_loop: asyncio.AbstractEventLoop | None = None
        self._closed = asyncio.Event()
        self._subscriber_error: Exception | None = None
        self._latest_draft = ""

    def subscribe(self, callback: Callable[[Event], None]) -> None:
        self._subscribers.append(callback)

    def publish(self, event: Event) -> None:
        """Thread-safe. Events are delivered in order, and before the result of the call that published them."""
        if self._event_loop:
            with contextlib.suppress(RuntimeError):  # the event loop is closed
                self._event_loop.call_soon_threadsafe(self._deliver_event, event)

    async def run(self) -> None:
        """Run until `close` is called or the audio source ends. Re-raise the first exception of a subscriber."""
        if self._closed.is_set():
            return
        self._event_loop = asyncio.get_running_loop()
        self.publish(ActivityChanged("text only"))
        jobs = [self._closed.wait(), self._poll_announcements(), *([self._source.run(self)] if self._source else [])]
        tasks = [asyncio.ensure_future(job) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                if not task.cancelled():
                    task.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self.close()
        if self._subscriber_error:
            raise self._subscriber_error

    def close(self) -> None:
        """End `run`. Blocks until the running job returns, so the engine can be closed afterwards."""
        self._closed.set()
        self._worker.shutdown(cancel_futures=True)

    async def run_on_worker[T](self, job: Callable[..., T], *arguments: Any) -> T:
        """Run `job` on the only thread that may access the engine and the voice loop."""
        if self._closed.is_set():
            raise asyncio.CancelledError
        self._event_loop = asyncio.get_running_loop()
        return await self._event_loop.run_in_executor(self._worker, job, *arguments)

    async def submit_text(self, text: str) -> Turn | None:
        """Answer typed `text`. Return None if it is blank, or if it is rejected, which also publishes a `Notice`."""
        self._latest_draft = ""
        if not text.strip():
            return None
        try:
            return await self.run_on_worker(self._answer_text, text)
        except CarAssistError as error:
            self._deliver_event(Notice(str(error)))
            return None

    def update_draft(self, text: str) -> None:
        """Publish the prediction for `text`, which is still being typed. A newer draft supersedes a queued one."""
        self._latest_draft = text
        self._schedule_job(lambda: self._publish_draft(text))

    def push_to_talk(self) -> None:
        self._schedule_microphone_action(lambda voice_loop: voice_loop.push_to_talk())

    def toggle_mute(self) -> None:
        self._schedule_microphone_action(lambda voice_loop: voice_loop.toggle_mute())

    def stop_speaking(self) -> None:
        self._schedule_job(lambda: voice_loop.stop_speaking() if (voice_loop := self._voice_loop) else None)

    @property
    def _voice_loop(self) -> VoiceLoop | None:
        return self._source.voice_loop if self._source else None

    def _schedule_microphone_action(self, action: Callable[[VoiceLoop], None]) -> None:
        def run_action() -> None:
            if voice_loop := self._voice_loop:
                action(voice_loop)
            else:
                self.publish(Notice("The microphone is not on."))

        self._schedule_job(run_action)

    def _schedule_job(self, job: Callable[[], None]) -> None:
        if not self._closed.is_set():
            self._event_loop = asyncio.get_running_loop()
            self._event_loop.run_in_executor(self._worker, job)

    def _deliver_event(self, event: Event) -> None:
        try:
            for subscriber in self._subscribers:
                subscriber(event)
        except Exception as error:  # for example, a closed pipe; `run` re-raises it
            self._subscriber_error = self._subscriber_error or error
            self._closed.set()

    def _answer_text(self, text: str) -> Turn:
        if voice_loop := self._voice_loop:
            return voice_loop.answer_text(text)
        return self.adapter.commit_plan(self.adapter.engine.plan(text))

    def _publish_draft(self, text: str) -> None:
        if text is self._latest_draft:
            is_predictable = text.strip() and len(text) <= MAX_DRAFT_LENGTH
            self.publish(PartialTranscript(text, self.adapter.engine.predict_partial(text) if is_predictable else None))

    def _dispatch_announcements(self) -> None:
        if voice_loop := self._voice_loop:
            voice_loop.play_due_announcements()
        else:
            self.adapter.poll_announcements()

    async def _poll_announcements(self) -> None:
        await self.run_on_worker(self.adapter.publish_overview)
        while True:
            try:
                await self.run_on_worker(self._dispatch_announcements)
            except CarAssistError as error:
                self.publish(Notice(str(error)))
            await asyncio.sleep(ANNOUNCEMENT_POLL_INTERVAL_SECONDS / 2)
