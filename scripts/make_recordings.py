"""Regenerate the sample recordings in assets/recordings: synthetic speech, in Piper's default voice."""

import numpy as np
import soundfile

from carassist.audio.samples import SAMPLE_RATE, create_silence, resample
from carassist.core.resources import ASSETS_DIRECTORY
from carassist.speech.tts.piper_voice import PiperVoice

GAP_SECONDS = 3.0  # time to read the reply
RECORDINGS = {
    "weather": ["Will it rain tomorrow?"],
    "tour": [
        "Book a meeting at ten on Tuesday in Chicago.",
        "Make it Wednesday instead.",
        "Okay, thanks.",
        "Add a haircut on Friday.",
        "Wait, find me a gas station.",
        "Will it rain in Milwaukee on Friday afternoon, do you think?",
    ],
}


def main() -> None:
    voice = PiperVoice()
    for name, requests in RECORDINGS.items():
        segments = [create_silence(0.5)]
        for request in requests:
            segments += [
                resample(np.concatenate(list(voice.synthesize(request))), voice.sample_rate),
                create_silence(GAP_SECONDS),
            ]
        soundfile.write(ASSETS_DIRECTORY / "recordings" / f"{name}.ogg", np.concatenate(segments[:-1]), SAMPLE_RATE)


if __name__ == "__main__":
    main()
