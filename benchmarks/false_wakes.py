"""False wakes per hour of synthetic conversation in synthetic road noise, and on sound-alike sentences.

python benchmarks/false_wakes.py CORPORA_DIRECTORY [--minutes N] [--snr DB] [--recordings FILE...]

The conversation is the dev splits' sentences without the wake phrase. Most are valid requests, so any false detection
of the phrase gets a reply. A false wake is a turn. Needs flite and Piper.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from speech_recognition import replay_clips
from spoken_requests import DEMO_SETTINGS, REQUESTS
from synthetic_audio import NOISE_TYPES, build_timeline, mix_with_noise, synthesize_varied_speech

from carassist.audio.files import read_recording
from carassist.audio.samples import SAMPLE_RATE
from carassist.config.settings import Settings
from carassist.nlu.iswitch.model import ISwitch
from carassist.speech.asr.moonshine import MoonshineRecognizer
from carassist.training.data.corpora import read_corpora

SOUND_ALIKES = (
    "commuters were held up this morning", "my computer broke down", "computers are getting cheaper",
    "competitors cut their prices", "come here Peter and sit down", "the commuter train is late",
    "compute the total for me", "can Peter come along", "complete the form first", "community leaders met today",
    "cucumber is good in salad", "a cuter dog you never saw", "computing power doubled again",
    "compare the two of them", "the recruiter called again", "come to dinner on Sunday",
    "confusion reigned at the airport", "contributors are welcome", "computer science is her major",
    "consumer prices rose again",
)  # fmt: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--minutes", type=float, default=180)
    parser.add_argument("--snr", type=float, default=6)
    parser.add_argument("--recordings", type=Path, nargs="*", default=[], help="real speech without the wake phrase")
    arguments = parser.parse_args()
    rng, model, recognizer = np.random.default_rng(0), ISwitch.load(), MoonshineRecognizer()

    def synthesize_sentences(texts):
        for text in texts:
            yield synthesize_varied_speech(text, rng)

    def measure_wakes(name, speeches, max_seconds=np.inf):
        seconds, clip_count, transcripts = 0.0, 0, []
        with tempfile.TemporaryDirectory() as home:
            settings = Settings(**DEMO_SETTINGS, home=Path(home))
            for speech in speeches:
                clip = mix_with_noise(build_timeline(0.5, speech, 1), rng.choice(NOISE_TYPES), arguments.snr, rng)
                with replay_clips([clip], settings, model, recognizer, require_wake=True) as (_, turns):
                    transcripts += [turn.heard for turn in turns[:1]]
                seconds, clip_count = seconds + len(clip) / SAMPLE_RATE, clip_count + 1
                if seconds >= max_seconds:
                    break
        print(f"{name}: woke on {len(transcripts)} of {clip_count} clips, {seconds / 60:.1f} minutes", flush=True)
        return transcripts

    measure_wakes("with the wake phrase", synthesize_sentences(f"Computer, {text}" for text, _ in REQUESTS))
    print(measure_wakes("sound-alikes", synthesize_sentences(SOUND_ALIKES * 2)))
    recordings = (np.concatenate(list(read_recording(path))) for path in arguments.recordings)
    print(measure_wakes("recordings", recordings))
    texts = {turn.text for dialogue in read_corpora(arguments.corpora, "dev") for turn in dialogue.turns}
    texts = sorted(text for text in texts if len(text.split()) > 1 and "computer" not in text.lower())
    rng.shuffle(texts)
    print(measure_wakes("conversation", synthesize_sentences(texts), 60 * arguments.minutes))


if __name__ == "__main__":
    main()
