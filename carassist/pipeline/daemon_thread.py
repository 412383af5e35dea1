"""Blocking calls, such as a download, that must not delay the exit after Ctrl-C."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future

from carassist.core.threads import InferenceThread


async def run_in_daemon_thread[T](job: Callable[[], T], name: str, *, runs_inference: bool = False) -> T:
    """Run `job` like `asyncio.to_thread`, on a daemon thread that the process does not join at exit.

    Set `runs_inference` if `job` loads or runs a model; see `InferenceThread`.
    """
    future: Future[T] = Future()

    def run_job() -> None:
        future.set_running_or_notify_cancel()
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)

    if runs_inference:
        InferenceThread(run_job, name).start()
    else:
        threading.Thread(target=run_job, name=name, daemon=True).start()
    return await asyncio.wrap_future(future)
