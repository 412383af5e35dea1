import pytest

from carassist.audio.samples import FRAME_SIZE, create_silence
from carassist.speech.vad.detector import OnsetDetector, SpeechSegment, VadFrame, concatenate_segments


def create_frames(probabilities):
    """Return frames of equal power, as in loud noise."""
    return [VadFrame(create_silence(0.032), probability, 1.0) for probability in probabilities]


@pytest.mark.parametrize("is_sensitive", [False, True])
def test_onset_detector_finds_weak_word_only_if_sensitive(is_sensitive):
    detector = OnsetDetector()
    onsets = [detector.add_frame(frame, is_sensitive=is_sensitive) for frame in create_frames([0, 0.3, 0.4, 0.3, 0])]
    assert any(onsets) == is_sensitive


def test_segment_pauses_when_probability_fades_and_keeps_weak_tail():
    segment = SpeechSegment(create_frames([0] * 16 + [0.9, 1]))
    for frame in create_frames([1, 1, 0.7, 0.6]):
        segment.add_frame(frame)
    assert segment.pause_frame_index == 22
    for frame in create_frames([0.5, 0.5, 0.4, 0.4] + [0.1] * 7):
        assert not segment.has_ended
        segment.add_frame(frame)
    assert (segment.has_ended, segment.has_weak_tail) == (True, True)
    assert len(concatenate_segments([segment])) // FRAME_SIZE == 8 + 10 + 5  # lead, speech and tail
