"""The ONNX Runtime session factory."""

from collections.abc import Mapping
from pathlib import Path

import onnxruntime

_LOG_LEVEL_FATAL = 4


def create_session(
    path: Path,
    *,
    thread_count: int = 1,
    use_memory_pattern: bool = True,
    config_entries: Mapping[str, str] | None = None,
) -> onnxruntime.InferenceSession:
    """Load the model at `path` into a CPU session that logs only fatal errors.

    Only the speech encoder does enough work per call to benefit from a `thread_count` above 1. With
    `use_memory_pattern`, the session caches an allocation plan for each input shape. `config_entries` are ONNX Runtime
    session configuration keys and values.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count
    options.log_severity_level = _LOG_LEVEL_FATAL
    options.enable_mem_pattern = use_memory_pattern
    for key, value in (config_entries or {}).items():
        options.add_session_config_entry(key, value)
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
