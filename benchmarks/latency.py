"""Response latency at a virtual sound card, by stage and for each recognizer.

python benchmarks/latency.py [--requests N]

Also measures barge-in latency, with an echo as loud as the driver. The speech is synthetic.
Needs PulseAudio and the program flite.
"""

import argparse
import contextlib
import time
from collections import defaultdict

import numpy as np
from sound_card import SPEAKER_TRACK, ListenProcess, open_sound_card, wait_until
from spoken_requests import DEMO_FLAGS, DEMO_SETTINGS, REQUESTS, list_available_recognizers
from synthetic_audio import VOICES, build_timeline, mix_with_noise, synthesize_speech

from carassist.audio.samples import SAMPLE_RATE
from carassist.config.settings import Settings
from carassist.speech.tts.factory import load_voice
from carassist.speech.tts.normalization import normalize_for_tts
from carassist.speech.tts.watchdog import synthesize_with_timeout

LEADING_NOISE_SECONDS, TRAILING_NOISE_SECONDS = 0.7, 1.5
REPLY_TIMEOUT_SECONDS = 3.0  # the latency recorded for an unanswered request


def measure_reply_latency(card, speech, is_noisy):
    if not is_noisy:
        _, end_time = card.play_driver_audio(speech)
    else:
        samples = mix_with_noise(
            build_timeline(LEADING_NOISE_SECONDS, speech, TRAILING_NOISE_SECONDS), "road", 12, np.random.default_rng(0)
        )
        end_time = card.play_driver_audio(samples)[0] + LEADING_NOISE_SECONDS + len(speech) / SAMPLE_RATE
    wait_until(
        lambda: len(card.find_audible_times(SPEAKER_TRACK, end_time)) or card.now > end_time + REPLY_TIMEOUT_SECONDS
    )
    return min(card.find_audible_times(SPEAKER_TRACK, end_time) - end_time, default=REPLY_TIMEOUT_SECONDS)


def cancel_reply(card, listener):
    listener.submit_text("never mind")
    card.wait_seconds(1.5)


def measure_latencies(asr, requests):
    latencies = defaultdict(list)
    with open_sound_card() as card, ListenProcess(card, *DEMO_FLAGS, "--asr", asr, "--wake", "off") as listener:
        listener.wait_for_message("Listening")
        for index, (text, _) in enumerate(requests):
            for is_noisy in (False, True):
                turn_count, speech = len(listener.turns), synthesize_speech(text, VOICES[index % 3])
                latency = measure_reply_latency(card, speech, is_noisy)
                latencies[f"end of speech to first sound, {'in road noise' if is_noisy else 'in quiet'}"].append(
                    1000 * latency
                )
                if latency == REPLY_TIMEOUT_SECONDS:
                    print(f"  not answered{' in noise' * is_noisy}: {text}")
                    continue
                listener.wait_for_turns(turn_count + 1)
                for stage, milliseconds in listener.turns[turn_count]["ms"].items():
                    latencies[f"  {stage}"].append(milliseconds)
                cancel_reply(card, listener)
        replies = [turn["reply"] for turn in listener.turns[::2]]
        card.enable_loopback(delay_ms=120)
        for text, _ in requests[:6]:
            request_time = card.now
            listener.submit_text("what is on my calendar today")
            card.wait_for_reply_start(request_time)
            card.wait_seconds(1.2)
            start_time, end_time = card.play_driver_audio(synthesize_speech(text))
            audible_times = card.find_audible_times(SPEAKER_TRACK, request_time)
            latencies["barge-in to silence"].append(
                1000 * max(audible_times[audible_times < end_time][-1] - start_time, 0)
            )
            card.wait_seconds(1.5)
            cancel_reply(card, listener)
    with contextlib.closing(load_voice(Settings(**DEMO_SETTINGS), print)) as voice:
        for reply in replies:
            start_time = time.perf_counter()
            next(synthesize_with_timeout(voice, normalize_for_tts(reply)))
            latencies["TTS time to first chunk"].append(1000 * (time.perf_counter() - start_time))
    return latencies


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=10)
    request_count = parser.parse_args().requests
    for asr in list_available_recognizers():
        print(f"{asr:<46}median    p90 (ms)")
        for name, latencies in measure_latencies(
            asr, REQUESTS[:: max(len(REQUESTS) // request_count, 1)][:request_count]
        ).items():
            print(f"  {name:<44}{np.median(latencies):6.0f} {np.percentile(latencies, 90):6.0f}")


if __name__ == "__main__":
    main()
