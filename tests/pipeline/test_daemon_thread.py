import threading

import pytest

from carassist.core.threads import get_running_inference_threads
from carassist.pipeline.daemon_thread import run_in_daemon_thread


@pytest.mark.parametrize("runs_inference", [True, False])
async def test_daemon_thread_is_listed_only_if_it_runs_inference(runs_inference):
    def is_thread_listed():
        return threading.current_thread() in get_running_inference_threads()

    assert await run_in_daemon_thread(is_thread_listed, "job", runs_inference=runs_inference) is runs_inference
