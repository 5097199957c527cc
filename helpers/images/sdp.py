"""Symmetrized dot patterns (SDP, "snowflakes"), drawn straight into arrays. Paper A, sections 2.2.1 and 2.3."""

import numpy as np
from numba import njit

from helpers.errors import InputError, require_finite

# A pixel is half full where the dots lie this many times as thick as n dots spread over a square of side R.
HALF_FULL = 4.0


def unit_range(x: np.ndarray) -> np.ndarray:
    """Scale each signal of `x` (..., n) to [0, 1]. A constant signal becomes 0.5."""
    x = np.asarray(x)
    require_finite(x)
    x = x.astype(np.result_type(x, np.float32), copy=False)
    low, high = x.min(axis=-1, keepdims=True), x.max(axis=-1, keepdims=True)
    return np.divide(x - low, high - low, out=np.full_like(x, 0.5), where=high > low)


def sdp(x: np.ndarray, lag: int, gain: float, *, size: int = 64) -> np.ndarray:
    """The six-armed pattern of each signal: (..., n) -> (..., size, size), float32 in [0, 1).

    With x scaled to [0, 1], dot i has radius x[i] and the angles 60° · m ± gain · x[i + lag], `gain` in degrees.
    Angle 0 points right and angles run anticlockwise when row 0 is on top. A pixel holds √(d / (d + d½)), d being the
    number of dots on it, so a crowded patch keeps its shape while a lone dot still shows.
    """
    return _patterns(np.asarray(x)[..., None, :], lag, gain, size)[..., 0, :, :]


def fused_sdp(modes: np.ndarray, lag: int, gain: float, *, size: int = 64) -> np.ndarray:
    """One snowflake from three modes: (..., 3, n) -> (..., 3, size, size), float32 in [0, 1).

    The modes take the arms in turn, 1-2-3-1-2-3, and one colour channel each. Each is scaled on its own.
    """
    modes = np.asarray(modes)
    if modes.ndim < 2 or modes.shape[-2] != 3:
        raise InputError(f"A fused snowflake takes three modes, (..., 3, n), not {modes.shape}. Pick the top three.")
    return _patterns(modes, lag, gain, size)


def _patterns(x: np.ndarray, lag: int, gain: float, size: int) -> np.ndarray:
    n = x.shape[-1]
    if lag != int(lag) or not 0 <= lag < n:
        raise InputError(f"lag must be a whole number of samples from 0 to {n - 1}, not {lag}.")
    if not 0 <= gain <= 180:
        raise InputError(f"gain must be from 0 to 180 degrees, not {gain}.")
    if size < 8:
        raise InputError(f"size must be at least 8 pixels, not {size}.")
    scaled = np.ascontiguousarray(unit_range(x), np.float32).reshape(-1, *x.shape[-2:])
    images = np.empty((*scaled.shape[:2], size, size), np.float32)
    _draw(scaled, int(lag), np.float32(np.radians(gain)), images)
    return images.reshape(*x.shape[:-1], size, size)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _draw(scaled: np.ndarray, lag: int, gain: np.float32, images: np.ndarray) -> None:
    """Fill `images` (count, channels, size, size) from `scaled` (count, channels, n). Arm m shows channel m % channels.

    Only the arms at 0°, 60° and 120° are drawn; the other three are the same picture turned by 180°.
    """
    count, channels, size, _ = images.shape
    dots = scaled.shape[2] - lag
    centre, radius = np.float32((size - 1) / 2), np.float32((size - 3) / 2)
    half_full = np.float32(HALF_FULL * dots / radius**2)
    one = np.float32(1)
    along, across = np.empty(dots, np.float32), np.empty(dots, np.float32)
    density = np.empty(size * size, np.float32)
    for item in range(count):
        for channel in range(channels):
            x = scaled[item, channel]
            for i in range(dots):
                along[i] = radius * x[i] * np.cos(gain * x[i + lag])
                across[i] = radius * x[i] * np.sin(gain * x[i + lag])
            density[:] = 0
            for arm in range(channel, 3, channels):
                cos, sin = np.float32(np.cos(arm * np.pi / 3)), np.float32(np.sin(arm * np.pi / 3))
                for i in range(dots):
                    for side in (across[i], -across[i]):
                        column, row = centre + along[i] * cos - side * sin, centre - along[i] * sin - side * cos
                        left, top = np.uint32(column), np.uint32(row)
                        right, below = column - np.float32(left), row - np.float32(top)
                        at, under = top * np.uint32(size) + left, (top + np.uint32(1)) * np.uint32(size) + left
                        # Sharing a dot among its four nearest pixels keeps its position finer than a pixel.
                        density[at] += (one - below) * (one - right)
                        density[at + np.uint32(1)] += (one - below) * right
                        density[under] += below * (one - right)
                        density[under + np.uint32(1)] += below * right
            image = images[item, channel].reshape(-1)
            half, last = np.uint64((size * size + 1) // 2), np.uint64(size * size - 1)
            for pixel in range(half):
                total = density[pixel] + density[last - pixel]
                image[pixel] = np.sqrt(total / (total + half_full))
            for pixel in range(half):
                density[last - pixel] = image[pixel]  # By way of another array, so that the copy is vectorised.
            for pixel in range(half, last + np.uint64(1)):
                image[pixel] = density[pixel]
