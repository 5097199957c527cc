"""Order tracking: resample a recording at even steps of the shaft's angle, so that a changing speed blurs no line."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import interpolate, ndimage, signal

from helpers.errors import InputError, require_count, require_finite, require_positive
from helpers.signals.recording import Recording

_TURNS_BETWEEN_KNOTS = 4
_FEWEST_PULSES = 4


def order_track(recording: Recording, speed: ArrayLike | None = None) -> Recording:
    """The recording as it would be if the shaft had turned steadily at its mean speed.

    Args:
        recording: The signal, of n samples a channel.
        speed: The shaft's speed in Hz at each sample, of shape (n,). By default it is `recording.speed`.

    Returns:
        A recording of the same duration whose samples are even in the shaft's angle. Its `shaft_hz` is the mean speed,
        so a line at f Hz is of order f / shaft_hz. Its rate is higher, so that the slowest stretch loses no detail.

    Example:
        >>> speed = np.linspace(20, 30, 8000)
        >>> run_up = Recording(np.sin(2 * np.pi * 3 * np.cumsum(speed) / 2000), fs=2000)
        >>> steady = order_track(run_up, speed)
        >>> peak_hz = np.abs(np.fft.rfft(steady.x)).argmax() / steady.duration
        >>> print(round(peak_hz / steady.shaft_hz, 2))
        3.0
    """
    if speed is not None:
        recording = replace(recording, speed=np.asarray(speed))
    if recording.speed is None or not recording.speed.any():
        raise InputError("Order tracking needs the speed of a turning shaft at each sample. Give speed, in Hz.")
    mean = float(recording.speed.mean())
    slowest = max(recording.speed.min(), mean / 2)  # A start from rest would otherwise need an endless rate.
    count = round(recording.n * mean / slowest)
    samples = resample_by_angle(recording.samples, recording.speed, count)
    return replace(recording, samples=samples, fs=count / recording.duration, speed=None, shaft_hz=mean)


def resample_by_angle(signals: np.ndarray, speed: np.ndarray, count: int) -> np.ndarray:
    """`signals` (rows, n) at `count` even steps of the angle of a shaft whose `speed` (n,) is given at each sample."""
    angle = np.cumsum(speed) - speed
    places = np.interp(np.arange(count) * speed.sum() / count, angle, np.arange(len(speed)))
    resampled = np.empty((len(signals), count), signals.dtype)
    for row, x in zip(resampled, signals, strict=True):
        # A spline is poor near the Nyquist frequency, where its error would beat in the envelope. So double the rate.
        mean = x.mean()
        doubled = signal.resample_poly(x - mean, 2, 1)
        row[:] = ndimage.map_coordinates(doubled, [2 * places], order=3, mode="nearest") + mean
    return resampled


def speed_from_pulses(pulses: ArrayLike, fs: float, per_revolution: int = 1) -> np.ndarray:
    """The shaft's speed at each sample, from a tachometer's pulse train. A lone missed or stray pulse is allowed for.

    Args:
        pulses: The tachometer's channel, of shape (n,), in any unit.
        fs: Its sampling rate in Hz.
        per_revolution: The number of pulses in one revolution.

    Returns:
        The speed in Hz, of shape (n,), for `order_track`, `inspect_bearing` or `Recording.speed`.

    Example:
        >>> turns = 25 * np.arange(20_000) / 10_000
        >>> print(speed_from_pulses(turns % 1 < 0.1, fs=10_000).mean().round(2))
        25.0
    """
    pulses = np.asarray(pulses, float).squeeze()
    require_positive(fs=fs)
    require_count("per_revolution", per_revolution)
    if pulses.ndim != 1:
        raise InputError(f"pulses must be one channel, not of shape {pulses.shape}. Pick the tachometer's.")
    require_finite(pulses, "The tachometer's channel")
    edges = _rising_edges(pulses)
    if len(edges) < _FEWEST_PULSES:
        raise InputError(f"The tachometer gave {len(edges)} pulses, too few for a speed. Check the channel.")
    steps = _steps(edges)
    if np.mean(np.abs(steps - 1) > 0.25) > 0.1:
        raise InputError("The pulses come too unevenly to be a tachometer's. Check the channel and the pick-up.")
    is_stray = steps[:-1] + steps[1:] < 1.15  # It cuts one gap in two.
    edges = edges[~np.r_[False, is_stray, False]]
    counted = np.r_[0, np.cumsum(np.rint(_steps(edges)))]
    pulses_between_knots = max(_TURNS_BETWEEN_KNOTS * per_revolution, _FEWEST_PULSES)
    knots = edges[pulses_between_knots:-pulses_between_knots:pulses_between_knots]
    turns = interpolate.LSQUnivariateSpline(edges, counted / per_revolution, knots)
    return np.maximum(fs * turns.derivative()(np.arange(len(pulses)).clip(edges[0], edges[-1])), 0)


def _steps(edges: np.ndarray) -> np.ndarray:
    """Each gap between `edges` over the usual gap near it: 1 for an ordinary one, and 2 where a pulse was missed."""
    gaps = np.diff(edges)
    return gaps / ndimage.median_filter(gaps, 7, mode="mirror")


def _rising_edges(pulses: np.ndarray) -> np.ndarray:
    """Where `pulses` rises through 60% of its range after having been under 40%, in fractional samples."""
    if pulses.size == 0:
        return pulses
    bottom, top = pulses.min(), pulses.max()
    low, high = bottom + 0.4 * (top - bottom), bottom + 0.6 * (top - bottom)
    decided = np.flatnonzero((pulses < low) | (pulses > high))
    is_high = pulses[decided] > high
    after = decided[1:][is_high[1:] & ~is_high[:-1]]
    return after - (pulses[after] - high) / (pulses[after] - pulses[after - 1])
