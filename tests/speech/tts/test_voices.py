import contextlib
import json
import os
import signal

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.speech import model_cache
from carassist.speech.tts import piper_voice
from carassist.speech.tts.factory import load_voice
from carassist.speech.tts.system_voice import SystemVoice
from carassist.speech.tts.watchdog import synthesize_with_timeout
from tests.support.audio import load_piper, transcribe_samples


def test_piper_output_is_intelligible_with_short_first_chunk():
    chunks = list(load_piper().synthesize("The weather is clear today. Your meeting is in Chicago."))
    assert len(chunks[0]) < 0.3 * load_piper().sample_rate
    transcript = transcribe_samples(np.concatenate(chunks), load_piper().sample_rate)
    assert "weather" in transcript
    assert "chicago" in transcript


def test_system_voice_recovers_after_timeout():
    with contextlib.closing(SystemVoice()) as voice:
        [short] = voice.synthesize("Saved.")
        voice.standby_process.send_signal(signal.SIGSTOP)
        with pytest.raises(CarAssistError, match="timed out"):
            next(synthesize_with_timeout(voice, "Saved.", timeout_seconds=0.2))
        [long] = voice.synthesize("Your meeting is on Tuesday in Chicago; $(reboot) is only text.")
    assert len(long) > 3 * len(short)
    assert min(short.std(), long.std()) > 0.01


def test_load_voice_falls_back_to_system_voice_for_missing_model(tmp_path):
    notices = []
    settings = Settings(voice="piper", piper_voice=str(tmp_path / "gone.onnx"))
    with contextlib.closing(load_voice(settings, notices.append)) as voice:
        assert isinstance(voice, SystemVoice)
    [notice] = notices
    assert notice.startswith("Speaking with the system's voice")


def test_piper_passes_speaker_id_to_multi_speaker_voice(tmp_path, monkeypatch):
    """The voice is the default one with a `sid` input added, which selects the output gain."""
    expected = np.concatenate(list(load_piper().synthesize("Hello.")))
    files = piper_voice.get_voice_files(piper_voice.DEFAULT_VOICE)
    model_path, config_path = map(piper_voice.REPOSITORY.find_cached_file, files)
    model = onnx.load(model_path)
    for node in model.graph.node:  # the export of a single-speaker voice gives its phoneme embeddings the name "sid"
        node.input[:] = ["embeddings" if name == "sid" else name for name in node.input]
    next(tensor for tensor in model.graph.initializer if tensor.name == "sid").name = "embeddings"
    model.graph.node[-1].output[0] = "unscaled"
    model.graph.input.append(helper.make_tensor_value_info("sid", TensorProto.INT64, [1]))
    model.graph.initializer.append(numpy_helper.from_array(np.array([0, -1], np.float32), "gains"))
    model.graph.node.append(helper.make_node("Gather", ["gains", "sid"], ["gain"]))
    model.graph.node.append(helper.make_node("Mul", ["unscaled", "gain"], ["output"]))
    onnx.save(model, tmp_path / "duo.onnx")
    config = json.loads(config_path.read_text()) | {"num_speakers": 2, "default_speaker_id": 1}
    (tmp_path / "duo.onnx.json").write_text(json.dumps(config))
    monkeypatch.setattr(model_cache, "get_cache_directory", lambda: tmp_path)
    voice = piper_voice.PiperVoice(str(tmp_path / "duo.onnx"))
    voice.scales *= (0, 1, 0)
    np.testing.assert_allclose(np.concatenate(list(voice.synthesize("Hello."))), -expected, atol=1e-4)


COM_STUB = """
import sys, wave
from unittest.mock import MagicMock

def write_speech(text):
    with wave.open(com_object.Open.call_args[0][0], "wb") as file:
        file.setparams((1, 2, 22050, 0, "NONE", ""))
        file.writeframes(bytes(200 * len(text)))

comtypes, com_object = MagicMock(), MagicMock(Speak=write_speech)
com_object.GetVoices.return_value = [com_object.Voice]
comtypes.client.CreateObject.return_value = com_object
sys.modules.update(dict.fromkeys(["comtypes", "comtypes.client", "comtypes.gen", "pythoncom"], comtypes))
import pyttsx3, functools
pyttsx3.init = functools.partial(pyttsx3.init, "sapi5")
"""


def test_system_voice_returns_audio_with_sapi5_driver(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(COM_STUB)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with contextlib.closing(SystemVoice()) as voice:
        assert len(next(synthesize_with_timeout(voice, "Saved.", timeout_seconds=30))) == 100 * len("Saved.")


@pytest.mark.parametrize("create_voice", [load_piper, SystemVoice])
def test_voice_is_shorter_at_higher_speed(create_voice):
    with contextlib.closing(create_voice()) as voice:
        slow, fast = (sum(map(len, voice.synthesize("Turn left onto Mill Street.", speed))) for speed in (0.66, 1.5))
    assert slow > 1.3 * fast
