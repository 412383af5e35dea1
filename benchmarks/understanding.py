"""Compare NLU latency with one bare int8 MiniLM pass, and measure the start-up time and memory of `chat`.

python benchmarks/understanding.py

The bare encoder is built from the published weights, which needs the train extra.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from itertools import cycle, islice
from pathlib import Path

BASELINE_TOKEN_COUNT = 16
TURN_COUNT = 2000
START_COUNT = 5
MAX_RATIO, MAX_GROWTH, MAX_START_SECONDS, MAX_MEMORY_MB, MAX_MODEL_MB = 2.5, 1.2, 1.5, 250, 30
# Runs the command line, and fails at its end if torch was imported.
CHAT_SCRIPT = """
import atexit, os, sys
from carassist.cli.app import main
atexit.register(lambda: "torch" in sys.modules and os._exit(9))
main()
"""


def measure_chat_startup(home):
    """Return the seconds to the first reply and the peak RSS in megabytes."""
    command = [sys.executable, "-c", CHAT_SCRIPT, "chat", "--demo", "--home", home]
    start_time = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as chat:
        print("what is on my calendar tomorrow", file=chat.stdin, flush=True)
        reply = chat.stdout.readline()
        seconds = time.perf_counter() - start_time
        chat.stdin.close()
        _, status, usage = os.wait4(chat.pid, 0)
    if status or not reply:
        sys.exit("chat failed, or imported torch")
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def build_baseline(directory):
    """Return a function that runs only the six encoder layers: no tokenizer, heads, tracker or decoding."""
    import torch
    from onnxruntime.quantization import quantize_dynamic

    from carassist.core.onnx import create_session
    from carassist.training.networks.minilm import MiniLM, load_pretrained_tokenizer

    encoder = MiniLM(load_pretrained_tokenizer()).eval()
    encoder.load_pretrained()
    positions = torch.arange(BASELINE_TOKEN_COUNT)[None]
    inputs = {"pieces": 2000 + positions, "positions": positions, "segments": 0 * positions}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(encoder, (*inputs.values(),), directory / "float.onnx", input_names=[*inputs], dynamo=False)
    quantize_dynamic(directory / "float.onnx", directory / "int8.onnx")
    session = create_session(directory / "int8.onnx")
    feed = {name: value.numpy() for name, value in inputs.items()}
    return lambda: session.run(None, feed)


def time_call(function, *arguments):
    start_time = time.perf_counter()
    result = function(*arguments)
    return 1000 * (time.perf_counter() - start_time), result


def time_turns(baseline):
    """Time one long simulated dialogue, interleaved with `baseline` so that system load affects both equally."""
    from carassist.nlu.iswitch.model import ISwitch
    from carassist.training.data.phrases import load_phrases
    from carassist.training.simulation.simulator import simulate_dialogues

    turns = [
        turn for dialogue in simulate_dialogues(load_phrases(), 50, seed=-7, variant_count=1) for turn in dialogue.turns
    ][:200]
    model = ISwitch.load()
    state, reply, model_times, baseline_times = model.create_initial_state(), "", [], []
    for turn in islice(cycle(turns), TURN_COUNT):
        ms, prediction = time_call(model.predict, state, turn.text, reply)
        state, reply = prediction.state, turn.reply
        model_times.append(ms)
        baseline_times.append(time_call(baseline)[0])
    long_input_ms, _ = time_call(model.predict, state, "and find a garage " * 111, reply)
    first, last = (
        statistics.median(model_times[window]) / statistics.median(baseline_times[window])
        for window in (slice(len(turns)), slice(-len(turns), None))
    )
    return statistics.median(model_times), statistics.median(baseline_times), last / first, long_input_ms


def main():
    with tempfile.TemporaryDirectory() as directory:
        # First, while this process is small: a child's peak memory starts from its parent's.
        seconds, megabytes = zip(*(measure_chat_startup(directory) for _ in range(START_COUNT)), strict=True)
        turn, baseline, growth, long_input_ms = time_turns(build_baseline(Path(directory)))
    from carassist.nlu.iswitch.model import BUNDLED_MODEL_PATH

    print(
        f"a turn {turn:.1f} ms, a bare pass of {BASELINE_TOKEN_COUNT} tokens {baseline:.1f} ms, "
        f"2,000 characters {long_input_ms:.0f} ms"
    )
    metrics = {
        "a turn over a bare pass": (turn / baseline, MAX_RATIO),
        f"the last of {TURN_COUNT} turns over the first": (growth, MAX_GROWTH),
        "chat's first reply, s": (statistics.median(seconds), MAX_START_SECONDS),
        "chat's memory, MB": (max(megabytes), MAX_MEMORY_MB),
        "the model, MB": (BUNDLED_MODEL_PATH.stat().st_size / 1e6, MAX_MODEL_MB),
    }
    for name, (value, limit) in metrics.items():
        print(f"{name:40}{value:8.2f}  at most {limit}")
    return any(value > limit for value, limit in metrics.values())


if __name__ == "__main__":
    sys.exit(main())
