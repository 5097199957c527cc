"""Gramian angular fields (Wang and Oates, 2015), the baselines of paper A's Tables 4 and 7."""

import numpy as np

from helpers.errors import InputError
from helpers.images.sdp import unit_range
from helpers.signals.spectra import envelope


def gramian(x: np.ndarray, kind: str = "gasf") -> np.ndarray:
    """The field of each signal: (..., n) -> (..., n, n) in [−1, 1].

    With x scaled to [−1, 1] and φ = arccos x, "gasf" is cos(φᵢ + φⱼ) and "gadf" is sin(φᵢ − φⱼ). Either is a sum of
    two outer products, hence one matrix product of rank two with no angle ever computed.
    """
    if kind not in ("gasf", "gadf"):
        raise InputError(f"kind must be 'gasf' or 'gadf', not {kind!r}.")
    cos = 2 * unit_range(x) - 1
    sin = np.sqrt(1 - cos**2)
    left = (cos, -sin) if kind == "gasf" else (sin, -cos)
    return np.stack(left, axis=-1) @ np.stack((cos, sin), axis=-2)


def short_views(x: np.ndarray, size: int) -> np.ndarray:
    """Three short series that stand for a long window: (..., n) -> (..., 3, size).

    A field has one row per sample, so a window must shrink first. The usual block averages, which come first here,
    keep only the band below fs · size / 2n. The second view is therefore `size` untouched samples around the largest
    peak (the ringing), and the third the block averages of the envelope (the rhythm of impacts).
    """
    x = np.asarray(x)
    n = x.shape[-1]
    if not 2 <= size <= n:
        raise InputError(f"size must be from 2 to the window's {n} samples, not {size}. Use longer windows.")
    x = x - x.mean(axis=-1, keepdims=True)
    edges = np.arange(size + 1) * n // size
    slow, rhythm = (np.add.reduceat(series, edges[:-1], axis=-1) / np.diff(edges) for series in (x, envelope(x)))
    start = np.clip(np.abs(x).argmax(axis=-1, keepdims=True) - size // 4, 0, n - size)
    ringing = np.take_along_axis(x, start + np.arange(size), axis=-1)
    return np.stack((slow, ringing, rhythm), axis=-2, dtype=x.dtype)
