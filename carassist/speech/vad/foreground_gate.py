"""A power gate that separates the driver from continuous, quieter background speech such as a radio."""

from collections import deque
from dataclasses import replace

from carassist.speech.vad.detector import SPEECH_CONTINUE_THRESHOLD, VadFrame

BACKGROUND_WINDOW_FRAMES = 125  # used to estimate the background level
MIN_BACKGROUND_FRAMES = 40  # speech frames required in that window
PRE_ROLL_FRAMES = 10  # more would include the last background word
ONSET_POWER_RATIO = 6.0  # relative to the peak background power
GATE_POWER_RATIO = 1.5
HANGOVER_FRAMES = 8  # frames below the threshold that still count as foreground


class ForegroundGate:
    def __init__(self) -> None:
        self._recent_frames: deque[VadFrame] = deque(maxlen=BACKGROUND_WINDOW_FRAMES + PRE_ROLL_FRAMES)
        self._power_threshold = 0.0  # speech below this power is background; 0 disables the gate
        self._frames_below_threshold = 0

    def detect_onset(self, frame: VadFrame) -> list[VadFrame]:
        """Return the pre-roll frames and enable the gate if `frame` rises above the background, else an empty list.

        Call it for each frame while waiting for the wake phrase.
        """
        self._recent_frames.append(frame)
        if self._power_threshold or frame.speech_probability <= SPEECH_CONTINUE_THRESHOLD:
            return []
        recent = list(self._recent_frames)
        background_powers = [
            previous.power
            for previous in recent[:-PRE_ROLL_FRAMES]
            if previous.speech_probability > SPEECH_CONTINUE_THRESHOLD
        ]
        if len(background_powers) < MIN_BACKGROUND_FRAMES or frame.power < ONSET_POWER_RATIO * max(background_powers):
            return []
        self._power_threshold, self._frames_below_threshold = GATE_POWER_RATIO * max(background_powers), 0
        return recent[-PRE_ROLL_FRAMES:]

    def filter_frame(self, frame: VadFrame) -> VadFrame:
        """Zero the speech probability of background-level frames, from a detected onset until `release`."""
        self._frames_below_threshold = 0 if frame.power >= self._power_threshold else self._frames_below_threshold + 1
        return replace(frame, speech_probability=0.0) if self._frames_below_threshold > HANGOVER_FRAMES else frame

    def release(self) -> None:
        self._power_threshold = 0.0
