"""Runs a session's event loop on its own thread, so that key input and rendering do not block audio."""

import asyncio
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Self


class SessionThread:
    """A context manager that owns an event loop. On exit it cancels the submitted calls and waits for them."""

    def __init__(self) -> None:
        self._event_loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._tasks: set[asyncio.Task[Any] | None] = set()  # the event loop keeps only weak references
        self._thread = threading.Thread(target=self._run_event_loop, name="session", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._event_loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Schedule the synchronous or asynchronous `function` on the event loop."""
        return asyncio.run_coroutine_threadsafe(self._call_function(function, arguments), self._event_loop)

    def _run_event_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._event_loop) as runner:
            runner.run(self._closing.wait())

    async def _call_function(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        self._tasks.add(asyncio.current_task())
        try:
            result = function(*arguments)
            return await result if inspect.isawaitable(result) else result
        finally:
            self._tasks.discard(asyncio.current_task())
