"""Faults of the measurement rather than of the machine: dead, clipped and too short recordings."""

import numpy as np

from helpers.signals.recording import Recording

SHORTEST = 256
"""Samples below which a recording is too short for any window."""

_BLOCK = 1 << 20


def flags(recording: Recording, window: int | None = None) -> list[str]:
    """What is wrong with a recording, as phrases that start with "dead", "clipped" or "too short".

    Check before resampling, which smooths flat stretches away.
    """
    found = []
    for name, x in zip(recording.channels, recording.samples, strict=True):
        where = f"channel {name}" if len(recording.channels) > 1 else "the signal"
        low, high = x.min(), x.max()
        frozen = _frozen(x)
        if low == high or frozen > 0.1:
            found.append(f"dead: {where} is constant" + (f" for {frozen:.0%} of the time" if frozen < 0.99 else ""))
        elif (share := _clipped(x, low, high)) > 0:
            found.append(f"clipped: {share:.1%} of {where} sits at its limit")
    if recording.n < (window or SHORTEST):
        found.append(f"too short: {recording.n:,} samples, where {window or SHORTEST:,} are needed")
    return found


def _frozen(x: np.ndarray) -> float:
    """The share of stretches of `SHORTEST` samples that do not move at all."""
    stretches = x[: len(x) // SHORTEST * SHORTEST].reshape(-1, SHORTEST)
    return float(np.mean(stretches.min(1) == stretches.max(1))) if len(stretches) else 1.0 * (x.min() == x.max())


def _clipped(x: np.ndarray, low: float, high: float) -> float:
    """The share of samples piled up at an extreme, or 0.

    A clean signal reaches its extreme rarely, and even a coarsely quantised tone reaches it not much more often than
    the next level. A clipped one has far more samples there than just inside.
    """
    blocks = [x[start : start + _BLOCK] for start in range(0, len(x), _BLOCK)]
    total = 0
    for limit in (low, high):
        count = sum(int(np.count_nonzero(block == limit)) for block in blocks)
        if count >= max(5, len(x) / 2000):
            gaps = np.round(abs(blocks[0] - limit) / (high - low), 9)
            levels, counts = np.unique(gaps[gaps > 0], return_counts=True)
            inside = counts[:4].max(initial=0) / len(gaps)
            total += count if count / len(x) > 4 * inside and len(levels) > 4 else 0
    return total / len(x)
