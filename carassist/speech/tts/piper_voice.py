"""Streaming synthesis with Piper. The first chunk of a sentence is ready in tens of milliseconds."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from carassist.audio.samples import Samples, create_silence
from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.speech.downloads import HubRepository, ProgressCallback, ignore_progress
from carassist.speech.model_cache import convert_model, load_graph

REPOSITORY = HubRepository("rhasspy/piper-voices", "787e2bde51f316fdd6727dbe37b765f37c766413")
DEFAULT_VOICE = Settings.model_fields["piper_voice"].default

HOP_SIZE = 256  # samples per frame
FIRST_CHUNK_FRAMES, MAX_CHUNK_FRAMES = 12, 96
VOCODER_CONTEXT_FRAMES, FLOW_CONTEXT_FRAMES = 10, 16  # receptive field on each side of a frame
SENTENCE_GAP_SECONDS = 0.12
GAIN = 1.3


def get_voice_files(name: str) -> list[str]:
    """Return the model and config paths in REPOSITORY for the voice `name`, such as "en_US-john-medium"."""
    locale = name.partition("-")[0]
    return [f"{locale.partition('_')[0]}/{name.replace('-', '/')}/{name}.onnx{suffix}" for suffix in ("", ".json")]


class PiperVoice:
    def __init__(self, name: str = DEFAULT_VOICE, progress: ProgressCallback = ignore_progress) -> None:
        """`name` is a voice in Piper's repository, or the path of an .onnx file."""
        try:
            import piper_tts
        except ImportError as error:
            raise CarAssistError("Piper is missing or too old (pip install -U 'carassist[piper]')") from error
        if name.endswith(".onnx"):
            model_path, config_path = Path(name).expanduser(), Path(f"{name}.json").expanduser()
        else:
            model_path, config_path = (
                REPOSITORY.fetch_file(file, "Piper's voice", progress) for file in get_voice_files(name)
            )
        try:
            config = piper_tts.PiperConfig.from_dict(json.loads(config_path.read_text(encoding="utf-8")))
            graph_directory = convert_model(
                "carassist.speech.tts.piper_conversion", f"piper1-{model_path.stem}", model_path
            )
        except (OSError, ValueError, KeyError) as error:
            raise CarAssistError(f"cannot read Piper's voice {name}: {error}") from error
        self._text_encoder, self._flow, self._vocoder = (
            load_graph(graph_directory / f"{stage}.onnx") for stage in ("text", "flow", "vocoder")
        )
        self._phonemizer = piper_tts.PiperVoice(self._text_encoder, config)  # used only for phonemization
        self.scales = np.array([config.noise_scale, config.length_scale, config.noise_w_scale], np.float32)
        self._speaker_inputs = {"sid": np.array([config.default_speaker_id])} if config.num_speakers > 1 else {}
        self.sample_rate: int = config.sample_rate

    def phonemize(self, text: str) -> list[list[str]]:
        """Return the phonemes of each sentence. Double brackets are removed: Piper parses them as raw phonemes."""
        return list(filter(None, self._phonemizer.phonemize(text.replace("[[", "").replace("]]", ""))))

    def synthesize(self, text: str, speed: float = 1.0) -> Iterator[Samples]:
        scales = self.scales / np.array([1, speed, 1], np.float32)
        for phonemes in self.phonemize(text):
            ids = np.array([self._phonemizer.phonemes_to_ids(phonemes)])
            [prior] = self._text_encoder.run(
                None, {"input": ids, "input_lengths": [ids.shape[1]], "scales": scales, **self._speaker_inputs}
            )
            start, chunk_frames = 0, FIRST_CHUNK_FRAMES
            while start < prior.shape[2]:
                yield self._synthesize_chunk(prior, start, start + chunk_frames)
                start, chunk_frames = start + chunk_frames, min(2 * chunk_frames, MAX_CHUNK_FRAMES)
            yield create_silence(SENTENCE_GAP_SECONDS, self.sample_rate)

    def _synthesize_chunk(self, prior: np.ndarray, start: int, end: int) -> Samples:
        vocoder_start = max(start - VOCODER_CONTEXT_FRAMES, 0)
        flow_start = max(vocoder_start - FLOW_CONTEXT_FRAMES, 0)
        window = prior[:, :, flow_start : end + VOCODER_CONTEXT_FRAMES + FLOW_CONTEXT_FRAMES]
        prior_name, mask_name, *_ = (node.name for node in self._flow.get_inputs())
        inputs = {prior_name: window, mask_name: np.ones_like(window[:, :1])}
        [latent] = self._flow.run(None, inputs | self._speaker_inputs)
        inputs = {
            self._vocoder.get_inputs()[0].name: latent[
                :, :, vocoder_start - flow_start : end + VOCODER_CONTEXT_FRAMES - flow_start
            ]
        }
        [samples] = self._vocoder.run(None, inputs | self._speaker_inputs)
        return np.tanh(GAIN * samples.ravel()[(start - vocoder_start) * HOP_SIZE : (end - vocoder_start) * HOP_SIZE])

    def abort(self) -> None:
        """Do nothing: synthesis runs in this process, and cannot be interrupted."""

    def close(self) -> None:
        """Do nothing: the voice has no external resources."""
