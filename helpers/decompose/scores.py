"""Scores that rank modes (paper A, eq. 11 to 16). All work along the last axis and ignore the unit."""

import numpy as np

from helpers.errors import InputError
from helpers.signals.spectra import envelope


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """top / bottom, where a bottom of zero comes with a top of zero and gives zero."""
    return top / np.where(bottom > 0, bottom, 1)


def _unit_peak(x: np.ndarray) -> np.ndarray:
    """`x` scaled so that its powers neither overflow nor vanish."""
    return _ratio(x, np.maximum(x.max(axis=-1, keepdims=True), -1.0 * x.min(axis=-1, keepdims=True)))


def _standardised(x: np.ndarray) -> np.ndarray:
    x = _unit_peak(x)
    x -= x.mean(axis=-1, keepdims=True)
    return _ratio(x, np.sqrt(np.square(x).mean(axis=-1, keepdims=True)))


def envelope_entropy(x: np.ndarray) -> np.ndarray:
    """The entropy, in nats, of the Hilbert envelope scaled to sum to 1 (eq. 11). Impacts lower it.

    A steady tone has the largest value, ln n. So has silence, which therefore never wins a search.
    """
    level = envelope(_unit_peak(x))
    level += np.finfo(level.dtype).tiny ** 0.5  # Keeps the logarithm finite, and makes silence flat.
    level /= level.sum(axis=-1, keepdims=True)
    return -np.multiply(level, np.log(level), out=level).sum(axis=-1)


def kurtosis(x: np.ndarray) -> np.ndarray:
    """The fourth standardised moment (eq. 12): 1.5 for a tone, 3 for Gaussian noise, and 0 for a constant."""
    return np.square(np.square(_standardised(x))).mean(axis=-1)


def correlation(modes: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Pearson's r (eq. 13) of each mode (..., K, n) with its signal (..., n), and 0 where either is constant."""
    return (_standardised(modes) * _standardised(x)[..., None, :]).mean(axis=-1)


def _stretched(values: np.ndarray) -> np.ndarray:
    return _ratio(values - values.min(axis=-1, keepdims=True), np.ptp(values, axis=-1, keepdims=True))


def composite_index(modes: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Kurtosis times correlation, each stretched to [0, 1] over the K modes (eq. 14 to 16). Shape (..., K)."""
    return _stretched(kurtosis(modes)) * _stretched(correlation(modes, x))


def top_modes(modes: np.ndarray, x: np.ndarray, count: int = 3) -> np.ndarray:
    """Indices (..., count) of the modes of highest composite index, in order of frequency.

    The index is zero for both the least kurtosis and the least correlation, so correlation breaks ties.
    """
    if not 1 <= count <= modes.shape[-2]:
        raise InputError(f"Cannot keep {count} of {modes.shape[-2]} modes. Decompose into at least as many.")
    r = correlation(modes, x)
    ranking = np.lexsort((-r, -_stretched(kurtosis(modes)) * _stretched(r)))
    return np.sort(ranking[..., :count])


def least_entropy_mode(modes: np.ndarray) -> np.ndarray:
    """The index (...) of the mode of least envelope entropy among (..., K, n): paper B's choice."""
    return envelope_entropy(modes).argmin(axis=-1)
