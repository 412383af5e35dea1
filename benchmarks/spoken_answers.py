"""Bookings in three spoken turns (request, day, time), on synthetic narrow-band speech in synthetic road noise.

python benchmarks/spoken_answers.py [--snr DB] [--bookings N] [--seed N] [--errors]

Also measures how often another request that is spoken in place of the day is still recognized. The wordings are
model-written. The answer grammar and its thresholds were tuned on speech of this kind. Needs flite and Piper.
"""

import argparse
import tempfile
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from speech_recognition import replay_clips
from spoken_requests import REQUESTS
from synthetic_audio import build_timeline, limit_to_telephone_band, mix_with_noise, synthesize_varied_speech

from carassist.config.settings import Settings
from carassist.nlu.iswitch.model import ISwitch
from carassist.speech.asr.moonshine import MoonshineRecognizer

NOW = datetime(2027, 3, 1, 5)
OPENINGS = ("I need to {}", "Can you {}", "Please {}", "{}", "I want to {}", "Hello, could you {}")
BOOKINGS = ("book an appointment", "set up a meeting", "add a haircut to my calendar", "schedule a checkup")
CARRIERS = ("{}", "{}", "{}", "{}", "Um, {}", "{} please", "Let's say {}", "{} would suit me")


def generate_booking(rng):
    """Return the three sentences of a random booking, and the start that they name."""
    start = NOW.replace(hour=int(rng.integers(7, 19)), minute=int(rng.choice([0, 0, 15, 20, 30, 30, 45])))
    start += timedelta(days=int(rng.integers(1, 7)))
    minutes = f" {start.minute}" if start.minute else ""
    time = f"{start.hour % 12 or 12}{minutes} {'A.M.' if start.hour < 12 else 'P.M.'}"
    request = rng.choice(OPENINGS).format(rng.choice(BOOKINGS))
    return [request, rng.choice(CARRIERS).format(f"{start:%A}"), rng.choice(CARRIERS).format(time)], start


def synthesize_clip(text, snr_db, rng):
    speech = limit_to_telephone_band(synthesize_varied_speech(text, rng))
    return mix_with_noise(build_timeline(0.5, speech, 1.5), rng.choice(["road", "motorway", "wipers"]), snr_db, rng)


def run_dialogue(clips, model, recognizer):
    """Return the turns, whether a closing confirmation was asked (and then given), and the stored starts."""
    with tempfile.TemporaryDirectory() as home:
        settings = Settings(home=Path(home), now=NOW.isoformat(), timezone="America/Chicago")
        with replay_clips(clips, settings, model, recognizer) as (engine, turns):
            if is_confirmed := engine.awaiting == "confirm":
                engine.say("yes")
            now = settings.get_current_time()
            events = engine.store.calendar.find_between(now, now + timedelta(days=30))
            return turns, is_confirmed, [event.entry.start.replace(tzinfo=None) for event in events]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--snr", type=float, default=10)
    parser.add_argument("--bookings", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--errors", action="store_true", help="print each failed or confirmed dialogue")
    arguments = parser.parse_args()
    model, recognizer, counts = ISwitch.load(), MoonshineRecognizer(), Counter()
    rng = np.random.default_rng(arguments.seed)
    for index in range(arguments.bookings):
        texts, start = generate_booking(rng)
        clips = [synthesize_clip(text, arguments.snr, rng) for text in texts]
        turns, is_confirmed, starts = run_dialogue(clips, model, recognizer)
        is_correct = starts == [start]
        counts.update(correct=is_correct, confirmed=is_confirmed)
        counts["wrong writes"] += bool(starts) and not is_correct and not is_confirmed
        if arguments.errors and (is_confirmed or not is_correct):
            print(is_correct, texts, *(f"  > {turn.heard} < {turn.reply}" for turn in turns), sep="\n", flush=True)
        if index % 2 == 0:
            text, intent = REQUESTS[rng.integers(len(REQUESTS))]
            turns, _, _ = run_dialogue([clips[0], synthesize_clip(text, arguments.snr, rng)], model, recognizer)
            counts["interruptions"] += 1
            counts["recognized"] += bool(turns) and turns[-1].intent == intent
            if arguments.errors and turns and turns[-1].intent != intent:
                print("interruption", text, ">", turns[-1].heard)
    for name in ("correct", "wrong writes", "confirmed"):
        print(f"{name:<28}{100 * counts[name] / arguments.bookings:6.1f}%  ({arguments.bookings} bookings)")
    share = 100 * counts["recognized"] / counts["interruptions"]
    print(f"{'interruptions recognized':<28}{share:6.1f}%  ({counts['interruptions']} requests)")


if __name__ == "__main__":
    main()
