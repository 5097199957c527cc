"""Scores that rank modes (paper A, eq. 11 to 16). All work along the last axis and ignore the unit."""

import numpy as np
from scipy import fft

from helpers.errors import InputError
from helpers.signals.spectra import envelope


def envelope_entropy(x: np.ndarray) -> np.ndarray:
    """The entropy of the Hilbert envelope, scaled to sum to 1 (paper A, eq. 11). Impacts lower it.

    A steady tone has the largest value, ln n. So has silence, which therefore never wins a search.

    Args:
        x: Signals or modes of shape (..., n).

    Returns:
        The entropy in nats, of shape (...).

    Example:
        >>> tone = np.sin(2 * np.pi * np.arange(1024) / 16)
        >>> bool(np.isclose(envelope_entropy(tone), np.log(1024)))
        True
    """
    return _entropy(envelope(_unit_peak(x)))


def envelope_spectrum_entropy(x: np.ndarray) -> np.ndarray:
    """The entropy of the envelope's power spectrum, its mean included. Noise raises it.

    Paper B prints no formula for its "envelope entropy". This reading fits both things that it says: the value is
    about 0.3, and less noise lowers it. A steady tone has 0. Silence has the largest value, so it never wins a search.

    Args:
        x: Signals or modes of shape (..., n).

    Returns:
        The entropy in nats, of shape (...).

    Example:
        >>> tone = np.sin(2 * np.pi * np.arange(1024) / 16)
        >>> round(float(envelope_spectrum_entropy(tone)), 6)
        0.0
    """
    return _entropy(np.square(np.abs(fft.rfft(envelope(_unit_peak(x))))))


def kurtosis(x: np.ndarray) -> np.ndarray:
    """The fourth standardised moment (eq. 12): 1.5 for a tone, 3 for Gaussian noise, and 0 for a constant.

    Args:
        x: Signals or modes of shape (..., n).

    Returns:
        An array of shape (...).
    """
    return np.square(np.square(_standardised(x))).mean(axis=-1)


def correlation(modes: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Pearson's r of each mode with its signal (eq. 13), and 0 where either is constant.

    Args:
        modes: Modes of shape (..., K, n).
        x: Their signals, of shape (..., n).

    Returns:
        An array of shape (..., K).
    """
    return (_standardised(modes) * _standardised(x)[..., None, :]).mean(axis=-1)


def composite_index(modes: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Kurtosis times correlation, each stretched to [0, 1] over the K modes (eq. 14 to 16).

    Args:
        modes: Modes of shape (..., K, n).
        x: Their signals, of shape (..., n).

    Returns:
        An array of shape (..., K), in [0, 1].
    """
    return _stretched(kurtosis(modes)) * _stretched(correlation(modes, x))


def top_modes(modes: np.ndarray, x: np.ndarray, count: int = 3) -> np.ndarray:
    """The modes of highest composite index in each signal: paper A's choice.

    Args:
        modes: Modes of shape (..., K, n).
        x: Their signals, of shape (..., n).
        count: How many modes to keep.

    Returns:
        Their positions, of shape (..., count), in order of frequency.
    """
    return highest(composite_index(modes, x), correlation(modes, x), count)


def highest(index: np.ndarray, r: np.ndarray, count: int) -> np.ndarray:
    """The positions (..., count), in rising order, of the highest composite indices `index` (..., K).

    The index is zero for both the least kurtosis and the least correlation, so the correlations `r` break ties.
    """
    if not 1 <= count <= index.shape[-1]:
        raise InputError(f"Cannot keep {count} of {index.shape[-1]} modes. Decompose into at least as many.")
    best_first = np.lexsort((-r, -index))
    return np.sort(best_first[..., :count])


def least_entropy_mode(modes: np.ndarray) -> np.ndarray:
    """The mode of least `envelope_entropy` in each signal.

    Args:
        modes: Modes of shape (..., K, n).

    Returns:
        Its position, of shape (...).
    """
    return envelope_entropy(modes).argmin(axis=-1)


def _entropy(weights: np.ndarray) -> np.ndarray:
    """The entropy of `weights` once they are scaled to sum to 1. The array is overwritten."""
    weights += np.finfo(weights.dtype).tiny ** 0.5  # This keeps the logarithm finite, and makes silence flat.
    weights /= weights.sum(axis=-1, keepdims=True)
    weights *= np.log(weights)
    return -weights.sum(axis=-1)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """top / bottom, where a bottom of zero comes with a top of zero and gives zero."""
    return top / np.where(bottom > 0, bottom, 1)


def _unit_peak(x: np.ndarray) -> np.ndarray:
    """`x` scaled to a peak of 1, so that its powers neither overflow nor vanish."""
    # Multiplying by -1.0 leaves the integers, whose most negative value has no positive twin.
    peak = np.maximum(x.max(axis=-1, keepdims=True), -1.0 * x.min(axis=-1, keepdims=True))
    return _ratio(x, peak)


def _standardised(x: np.ndarray) -> np.ndarray:
    x = _unit_peak(x)
    x -= x.mean(axis=-1, keepdims=True)
    return _ratio(x, np.sqrt(np.square(x).mean(axis=-1, keepdims=True)))


def _stretched(values: np.ndarray) -> np.ndarray:
    """`values` moved and scaled to run from 0 to 1 along the last axis."""
    return _ratio(values - values.min(axis=-1, keepdims=True), np.ptp(values, axis=-1, keepdims=True))
