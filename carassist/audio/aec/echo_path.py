"""A linear model of the speaker-to-microphone path, fitted to the last few seconds of audio.

WebRTC's canceller suppresses echo well, but mutes or distorts overlapping speech. Linear subtraction leaves more echo
but preserves the speech, and its residual serves as a double-talk detector.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from carassist.audio.samples import Samples

Spectra = NDArray[np.complex64]  # [hop, frequency]
Levels = NDArray[np.float32]

FFT_SIZE, HOP_SIZE = 512, 256
SPEECH_BAND = slice(8, 128)  # 250 to 4,000 Hz
TAP_COUNT = 6  # filter length in hops, including one non-causal tap
FIT_ITERATIONS = 2
MIN_RESIDUAL_RATIO = 0.012  # minimum fraction of echo power left after subtraction, since speakers are nonlinear
SPEECH_TO_RESIDUAL_RATIO = 6.0  # residual power over its expected value, above which a hop is voiced
NOISE_MARGIN = 0.1  # fraction of the noise power added to that threshold
_WINDOW = np.sqrt(np.hanning(FFT_SIZE + 1)[:FFT_SIZE]).astype(np.float32)


@dataclass(frozen=True)
class Residual:
    """Captured audio after echo subtraction."""

    samples: Samples
    magnitudes: Levels  # [hop, frequency], above the noise floor
    voiced: NDArray[np.bool_]  # [hop]: the power exceeds the expected residual echo and noise


class EchoPath:
    def __init__(self, captured: Samples, played: Samples, max_delay: int) -> None:
        """Fit the path. The signals end at the same time; `played` may start earlier. `max_delay` is in samples."""
        self.delay = _estimate_delay(np.pad(captured, (len(played) - len(captured), 0)), played, max_delay)  # samples
        spectra, reference = compute_stft(captured), self._build_reference(played, len(captured))
        self._taps = _fit_taps(spectra, reference)
        echo, reference_power = self._predict_echo(reference), _compute_reference_power(reference)
        self._noise = estimate_noise_floor(spectra - echo)
        residual_power = np.square(subtract_noise_floor(spectra - echo, self._noise)).sum(
            axis=1
        ) + MIN_RESIDUAL_RATIO * _compute_power(echo)
        self._residual_ratio = np.median(
            (residual_power / reference_power)[reference_power >= 0.1 * reference_power.max()]
        )

    def subtract_echo(self, captured: Samples, played: Samples) -> Residual:
        reference = self._build_reference(played, len(captured))
        residual = compute_stft(captured) - self._predict_echo(reference)
        magnitudes = subtract_noise_floor(residual, self._noise)
        threshold = (
            SPEECH_TO_RESIDUAL_RATIO * self._residual_ratio * _compute_reference_power(reference)
            + NOISE_MARGIN * np.square(self._noise).sum()
        )
        return Residual(
            _compute_inverse_stft(residual, len(captured)), magnitudes, np.square(magnitudes).sum(axis=1) > threshold
        )

    def _build_reference(self, played: Samples, sample_count: int) -> Spectra:
        """Return the delayed STFT of `played` for the last `sample_count` samples, as [frequency, hop, tap]."""
        lead_samples = (TAP_COUNT - 2) * HOP_SIZE
        spectra = compute_stft(
            np.pad(played, (self.delay + lead_samples, 0))[len(played) - sample_count : len(played) + lead_samples]
        )
        windows = sliding_window_view(np.pad(spectra, ((0, 1), (0, 0))), TAP_COUNT, axis=0)
        return np.ascontiguousarray(windows.transpose(1, 0, 2))

    def _predict_echo(self, reference: Spectra) -> Spectra:
        return (reference @ self._taps)[:, :, 0].T


def compute_stft(samples: Samples) -> Spectra:
    windows = sliding_window_view(np.pad(samples, (HOP_SIZE, HOP_SIZE + -len(samples) % HOP_SIZE)), FFT_SIZE)[
        ::HOP_SIZE
    ]
    return np.fft.rfft(windows * _WINDOW).astype(np.complex64)


def estimate_noise_floor(spectra: Spectra) -> Levels:
    """Return per-frequency magnitudes that stationary noise rarely exceeds."""
    return 3 * np.percentile(np.abs(spectra[:, SPEECH_BAND]), 20, axis=0)


def subtract_noise_floor(spectra: Spectra, noise: Levels) -> Levels:
    return np.maximum(np.abs(spectra[:, SPEECH_BAND]) - noise, 0)


def _compute_inverse_stft(spectra: Spectra, sample_count: int) -> Samples:
    windows = np.fft.irfft(spectra) * _WINDOW
    return (windows[:-1, HOP_SIZE:] + windows[1:, :HOP_SIZE]).ravel()[:sample_count].astype(np.float32)


def _compute_power(spectra: Spectra) -> Levels:
    return np.square(np.abs(spectra[:, SPEECH_BAND])).sum(axis=1)


def _compute_reference_power(reference: Spectra) -> Levels:
    return np.square(np.abs(reference[SPEECH_BAND])).sum(axis=0).max(axis=1) + 1e-9


def _estimate_delay(captured: Samples, played: Samples, max_delay: int) -> int:
    """Return the echo delay in samples, by cross-correlation with a whitened spectrum (GCC-PHAT)."""
    size = 1 << (len(captured) + max_delay).bit_length()
    cross_spectrum = np.fft.rfft(captured, size) * np.fft.rfft(played, size).conj()
    magnitudes = np.abs(cross_spectrum)
    return int(
        np.abs(np.fft.irfft(cross_spectrum / (magnitudes + 0.1 * magnitudes.mean() + 1e-12))[:max_delay]).argmax()
    )


def _fit_taps(captured: Spectra, reference: Spectra) -> Spectra:
    """Fit by iteratively reweighted least squares per frequency, so hops with near-end speech get less weight."""
    echo = np.zeros_like(captured)
    for _ in range(FIT_ITERATIONS):
        error_power = _compute_power(captured - echo)
        weighted = (reference.conj() / (error_power + 0.1 * error_power.mean() + 1e-9)[:, None]).transpose(0, 2, 1)
        covariance = weighted @ reference
        ridge = 1e-3 * np.einsum("ftt->f", covariance).real / TAP_COUNT + 1e-9
        regularized = covariance + ridge[:, None, None] * np.eye(TAP_COUNT, dtype=np.float32)
        taps = np.linalg.solve(regularized, weighted @ captured.T[:, :, None])
        echo = (reference @ taps)[:, :, 0].T
    return taps
