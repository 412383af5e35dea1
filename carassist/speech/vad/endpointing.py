"""Endpointing delays, from the completeness score of a request (0 to 1) and the join window."""

import numpy as np

MIN_REPLY_DELAY_SECONDS = 0.15
INCOMPLETE_THRESHOLD = 0.15  # a lower completeness means an unfinished sentence
INCOMPLETE_WINDOW_FACTOR = 1.75  # multiplies the join window for an unfinished sentence


def compute_reply_delay(completeness: float, join_window_seconds: float) -> float:
    """Return the seconds of silence after which playback of the reply may start."""
    if completeness < INCOMPLETE_THRESHOLD:
        return compute_commit_delay(completeness, join_window_seconds)
    return float(
        np.interp(
            completeness,
            [INCOMPLETE_THRESHOLD, 0.5, 0.8],
            [join_window_seconds, join_window_seconds / 2, MIN_REPLY_DELAY_SECONDS],
        )
    )


def compute_commit_delay(completeness: float, join_window_seconds: float) -> float:
    """Return the seconds of silence after which the turn is committed."""
    return join_window_seconds * (INCOMPLETE_WINDOW_FACTOR if completeness < INCOMPLETE_THRESHOLD else 1)
