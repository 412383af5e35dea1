"""Accuracy of each available recognizer on synthetic speech in synthetic road noise, by pipeline stage.

python benchmarks/speech_recognition.py [--snr DB] [--voices N]

Needs the program flite. Vosk is measured if its model has been downloaded, or CARASSIST_VOSK_MODEL names one.
"""

import argparse
import asyncio
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
from rapidfuzz.distance import Levenshtein
from spoken_requests import BACKGROUND_SENTENCES, DEMO_SETTINGS, REQUESTS, list_available_recognizers
from synthetic_audio import NOISE_TYPES, VOICES, build_timeline, mix_with_noise
from text_to_num import alpha2digit

from carassist.audio.samples import SAMPLE_RATE
from carassist.config.settings import Settings
from carassist.core.text import normalize_text
from carassist.dialogue.engine import open_engine
from carassist.domain.events import Turn
from carassist.nlu.iswitch.model import ISwitch
from carassist.pipeline.session import Session
from carassist.pipeline.sources.replay import ReplaySource
from carassist.speech.asr.factory import load_recognizer
from carassist.speech.asr.recognizer import transcribe

HESITATION_SECONDS = 0.7


def tokenize_text(text):
    return normalize_text(alpha2digit(text.replace(":00", ""), "en", threshold=0)).split()


def generate_clips(snr_db, voice_count):
    """Yield (kind, text, intent, samples) for each sentence and kind, in `voice_count` voices at `snr_db`."""
    rng = np.random.default_rng(0)
    for index, (text, intent) in enumerate(REQUESTS + [(text, None) for text in BACKGROUND_SENTENCES]):
        half = len(text.split()) // 2
        hesitant = [" ".join(text.split()[:half]), HESITATION_SECONDS, " ".join(text.split()[half:])]
        kinds = {"fluent": [text], "hesitant": hesitant, "wake_phrase": ["computer", 0.2, text]} if intent else {}
        for kind, parts in {**kinds, "unaddressed": [text]}.items():
            for voice_offset in range(voice_count):
                speech = build_timeline(0.6, *parts, 1.5, voice=VOICES[(index + voice_offset) % len(VOICES)])
                yield kind, text, intent, mix_with_noise(speech, rng.choice(NOISE_TYPES), snr_db, rng)


@contextmanager
def replay_clips(clips, settings, model, recognizer, *, require_wake=False):
    """Replay `clips` as one dialogue. Yield the open engine and the turns."""
    events, paths = [], [settings.home / f"{index}.wav" for index in range(len(clips))]
    for path, samples in zip(paths, clips, strict=True):
        soundfile.write(path, samples, SAMPLE_RATE)
    source = ReplaySource(paths, recognizer, require_wake=require_wake)
    with open_engine(settings, model=model, timer=source.get_time) as engine:
        session = Session(settings, engine, source)
        session.subscribe(events.append)
        asyncio.run(session.run())
        yield engine, [event for event in events if isinstance(event, Turn)]


def measure_recognizer(settings, clips):
    model, recognizer, metrics = ISwitch.load(), load_recognizer(settings, print), defaultdict(list)
    for kind, text, intent, samples in clips:
        require_wake = kind in ("wake_phrase", "unaddressed")
        with replay_clips([samples], settings, model, recognizer, require_wake=require_wake) as (_, replayed_turns):
            turns = replayed_turns
        if kind == "fluent":
            start_time = time.process_time()
            transcript = transcribe(recognizer, samples[SAMPLE_RATE // 5 : -5 * SAMPLE_RATE // 4])
            metrics["recognizer alone: CPU ms per request"].append(1000 * (time.process_time() - start_time))
            for stage, hypothesis in {
                "recognizer alone": transcript,
                "loop": " ".join(turn.heard for turn in turns),
            }.items():
                error_rate = Levenshtein.normalized_distance(tokenize_text(text), tokenize_text(hypothesis))
                metrics[f"{stage}: word errors, %"].append(100 * error_rate)
            metrics["model alone: intent from reference text, %"].append(
                100 * (model.predict(model.create_initial_state(), text, "").intent == intent)
            )
            metrics["loop: intent, %"].append(100 * ([turn.intent for turn in turns] == [intent]))
        elif kind == "hesitant":
            is_joined = len(turns) == 1 and bool({*tokenize_text(text)[-2:]} & {*tokenize_text(turns[0].heard)})
            metrics["loop: hesitant requests not split, %"].append(100 * is_joined)
        else:
            metrics["loop: wakes, %" if kind == "wake_phrase" else "loop: false wakes, %"].append(100 * bool(turns))
    return metrics


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--snr", type=float, default=6)
    parser.add_argument("--voices", type=int, default=1, choices=range(1, 5), help="voices per sentence")
    arguments = parser.parse_args()
    clips = list(generate_clips(arguments.snr, arguments.voices))
    for asr in list_available_recognizers():
        print(f"{asr}, at {arguments.snr:g} dB")
        with tempfile.TemporaryDirectory() as home:
            for name, values in measure_recognizer(Settings(**DEMO_SETTINGS, asr=asr, home=Path(home)), clips).items():
                print(f"  {name:<44}{np.mean(values):6.1f}  ({len(values)} clips)")


if __name__ == "__main__":
    main()
