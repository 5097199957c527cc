"""Gramian angular fields (Wang and Oates, 2015), the baselines of paper A's Tables 4 and 7."""

import numpy as np

from helpers.errors import InputError, require_choice
from helpers.images.sdp import unit_range
from helpers.signals.spectra import envelope


def gramian(x: np.ndarray, kind: str = "gasf") -> np.ndarray:
    """The field of each signal.

    With x scaled to [−1, 1] and φ = arccos x, "gasf" is cos(φᵢ + φⱼ) and "gadf" is sin(φᵢ − φⱼ). Either is a sum of
    two outer products, hence one matrix product of rank two with no angle ever computed.

    Args:
        x: Signals of shape (..., n), in any unit.
        kind: "gasf", the summation field, or "gadf", the difference field.

    Returns:
        Fields of shape (..., n, n), in [−1, 1].

    Example:
        >>> gramian(np.array([0.0, 1.0])).tolist()
        [[1.0, -1.0], [-1.0, 1.0]]
    """
    require_choice("kind", kind, ("gasf", "gadf"))
    cos = 2 * unit_range(x) - 1
    sin = np.sqrt(1 - cos**2)
    left = (cos, -sin) if kind == "gasf" else (sin, -cos)
    return np.stack(left, axis=-1) @ np.stack((cos, sin), axis=-2)


def short_views(x: np.ndarray, size: int) -> np.ndarray:
    """Three short series that stand for a long window.

    A field has one row per sample, so a window must shrink first. The usual block averages, which come first here,
    keep only the band below fs · size / 2n. The second view is therefore `size` untouched samples around the largest
    peak (the ringing), and the third the block averages of the envelope (the rhythm of impacts).

    Args:
        x: Windows of shape (..., n).
        size: The length of each view, at most n.

    Returns:
        The views, of shape (..., 3, size), in the unit of `x`.
    """
    x = np.asarray(x)
    n = x.shape[-1]
    if not 2 <= size <= n:
        raise InputError(f"size must be from 2 to the window's {n} samples, not {size}. Use longer windows.")
    x = x - x.mean(axis=-1, keepdims=True)
    slow, rhythm = _block_means(x, size), _block_means(envelope(x), size)
    peak = np.abs(x).argmax(axis=-1, keepdims=True)
    start = np.clip(peak - size // 4, 0, n - size)  # A quarter of the view comes before the peak.
    ringing = np.take_along_axis(x, start + np.arange(size), axis=-1)
    return np.stack((slow, ringing, rhythm), axis=-2, dtype=x.dtype)


def _block_means(x: np.ndarray, count: int) -> np.ndarray:
    """The means of `count` consecutive blocks of nearly equal length: (..., n) -> (..., count)."""
    edges = np.arange(count + 1) * x.shape[-1] // count
    return np.add.reduceat(x, edges[:-1], axis=-1) / np.diff(edges)
