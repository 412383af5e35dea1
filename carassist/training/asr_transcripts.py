"""Synthesise training phrases, add noise, and record Moonshine's transcripts for the ASR noise model.

Run as `python -m carassist.training.asr_transcripts`; it needs flite and the piper extra. The output is committed, so
training needs neither.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from rich.progress import track

from carassist.audio.samples import SAMPLE_RATE, Samples, resample
from carassist.speech.asr.beam_search import BeamSearchConfig
from carassist.speech.asr.moonshine import MoonshineRecognizer
from carassist.speech.asr.recognizer import RecognitionHints
from carassist.speech.tts.piper_voice import PiperVoice
from carassist.training.data.asr_noise import TRANSCRIPTS_PATH
from carassist.training.data.phrases import generate_phrase_dialogues, load_phrases

CLIP_COUNT = 1200
SEED = 1
_FLITE_VOICES = ("slt", "rms", "awb", "kal16")
_PIPER_INTERVAL = 6  # Piper is ten times slower than flite, so it renders every sixth clip


def transcribe_phrases() -> None:
    rng = np.random.default_rng(SEED)
    recognizer, piper = MoonshineRecognizer(), PiperVoice()
    # Greedy decoding without the language model produces more errors to learn from.
    recognizer.search_config = BeamSearchConfig(beam_width=1, lm_weight=0)
    lines, last_speech = [], np.zeros(1, np.float32)
    for index, dialogue in enumerate(
        track(generate_phrase_dialogues(load_phrases(), CLIP_COUNT, SEED), "Transcribing")
    ):
        reference = dialogue.turns[0].text
        if index % _PIPER_INTERVAL:
            speech = _synthesize_with_flite(reference, rng.choice(_FLITE_VOICES))
        else:
            speech = resample(np.concatenate(list(piper.synthesize(reference))), piper.sample_rate)
        speech = resample(speech, round(SAMPLE_RATE * rng.uniform(0.9, 1.15)))  # varies pitch and speed
        hypotheses = recognizer.start_transcription(RecognitionHints()).decode_final(
            _add_noise(speech, last_speech, rng)
        )
        lines.append(f"{reference}\t{hypotheses[0].text if hypotheses else ''}\n")
        last_speech = speech
    TRANSCRIPTS_PATH.write_text("".join(lines), encoding="utf-8")


def _synthesize_with_flite(text: str, voice: str) -> Samples:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "speech.wav")
        subprocess.run(["flite", "-voice", voice, "-t", text, "-o", path], check=True)
        return resample(*soundfile.read(path, dtype="float32"))


def _add_noise(speech: Samples, other_speech: Samples, rng: np.random.Generator) -> Samples:
    """Add road-like noise at 0 to 10 dB SNR, and `other_speech` reversed as babble."""
    spectrum = np.fft.rfft(rng.standard_normal(len(speech)))
    frequencies = np.fft.rfftfreq(len(speech), 1 / SAMPLE_RATE)
    colored_noise = np.fft.irfft(spectrum / np.maximum(frequencies, 150) ** rng.uniform(0.4, 1.0), len(speech))
    noise = colored_noise / colored_noise.std() * speech.std() * 10 ** (-rng.uniform(0, 10) / 20)
    return (speech + noise + rng.uniform(0, 0.2) * np.resize(other_speech[::-1], len(speech))).astype(np.float32)


if __name__ == "__main__":
    transcribe_phrases()
