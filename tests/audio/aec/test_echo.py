import itertools

import numpy as np

from carassist.audio.aec.alignment import StreamAligner
from carassist.audio.aec.echo_control import BLOCK_SIZE
from carassist.audio.aec.echo_path import EchoPath
from carassist.audio.samples import SAMPLE_RATE
from tests.support.audio import synthesize_speech


def align_batches(batches):
    """Align batches of (captured, played) block counts. Each block is filled with its sequence number."""
    aligner, counters, pairs = StreamAligner(), (itertools.count(1), itertools.count(1)), []
    for sizes in batches:
        numbers = ([next(counter) for _ in range(size)] for counter, size in zip(counters, sizes, strict=True))
        pairs += aligner.align_blocks(*(np.repeat(np.float32(values), BLOCK_SIZE) for values in numbers))
    return [(captured[0], played[0]) for captured, played in pairs]


def test_aligner_keeps_streams_aligned_with_uneven_batches():
    assert align_batches([(1, 1), (250, 250), (5, 0), (1, 9), (130, 127)]) == [(n, n) for n in range(1, 388)]


def test_aligner_drops_playback_backlog_after_lost_input():
    assert align_batches([(0, 40)] + [(1, 1)] * 300)[-1] == (300, 340)


def test_aligner_keeps_capturing_when_playback_stops():
    assert len(align_batches([(1, 1)] + [(1, 0)] * 300)) > 290


def test_echo_path_subtracts_echo_and_preserves_overlapping_speech():
    played = synthesize_speech("your meeting is on Tuesday in Chicago at ten", "slt")
    echo, voice = 0.8 * np.pad(played, (3001, 0))[: len(played)], np.zeros_like(played)
    voice[-SAMPLE_RATE // 2 :] = synthesize_speech("find parking")[: SAMPLE_RATE // 2]
    path = EchoPath(echo + voice, played, SAMPLE_RATE)
    assert path.delay == 3001
    assert (path.subtract_echo(echo + voice, played).samples - voice).std() < 0.1 * echo.std()
