"""The on-disk cache of converted speech models, and loading of their ONNX graphs."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import onnxruntime
import platformdirs

from carassist.core.errors import CarAssistError
from carassist.core.onnx import create_session


def get_cache_directory() -> Path:
    return platformdirs.user_cache_path("carassist")


def convert_model(module: str, name: str, *sources: Path) -> Path:
    """Return the cached output directory of `python -m module OUTPUT_DIRECTORY SOURCES...`, running it if needed.

    A subprocess releases the memory that conversion uses, and the directory is created atomically.
    """
    output_directory = get_cache_directory() / f"{name}-{sum(source.stat().st_size for source in sources)}"
    if output_directory.is_dir():
        return output_directory
    output_directory.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output_directory.parent) as temporary_directory:
        process = subprocess.run(
            [sys.executable, "-P", "-m", module, temporary_directory, *sources], capture_output=True, text=True
        )
        if process.returncode:
            cause = process.stderr.strip().rpartition("\n")[2]
            raise CarAssistError(f"cannot convert {sources[0]}: {cause}")
        if not output_directory.is_dir():  # a concurrent process may have finished first
            Path(temporary_directory).rename(output_directory)
    return output_directory


def load_graph(path: Path, max_thread_count: int = 1) -> onnxruntime.InferenceSession:
    """Create a session for a speech graph, whose input length differs on almost every call."""
    config_entries = {
        "session.x64quantprecision": "1",  # prevents overflow with signed int8 weights on older x86 CPUs
        "session.intra_op.allow_spinning": "0",  # a waiting thread uses no CPU
    }
    thread_count = min(max_thread_count, os.process_cpu_count() or 1)
    return create_session(path, thread_count=thread_count, use_memory_pattern=False, config_entries=config_entries)
