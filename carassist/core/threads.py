"""Daemon threads that run native inference code.

Interpreter finalization crashes the process if such a thread is still inside onnxruntime. The command line checks
`get_running_inference_threads` at exit, and skips finalization while one is running.
"""

import threading
from collections.abc import Callable


class InferenceThread(threading.Thread):
    """A daemon thread whose `target` loads or runs a model."""

    def __init__(self, target: Callable[[], object], name: str) -> None:
        super().__init__(target=target, name=name, daemon=True)


def get_running_inference_threads() -> set[InferenceThread]:
    return {thread for thread in threading.enumerate() if isinstance(thread, InferenceThread)}
