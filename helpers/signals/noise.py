"""Paper B's four disturbances (section 3.2.2), added at an exact signal-to-noise ratio."""

from collections.abc import Sequence

import numpy as np

from helpers.errors import InputError, require_choice, require_finite, require_positive

NOISES = ("white", "impulse", "narrowband", "recorded")
"""The kinds of noise that `add_noise` makes."""

IMPULSE_SHARE, IMPULSE_VARIANCE = 0.01, 10.0
"""Equation 18: the share of samples that an impulse hits, and its variance as a multiple of the white noise's."""

WHIRL_ORDER, HUM_HZ = 0.4, 100.0
"""Equation 19: one tone lies at this multiple of the shaft's speed, and the other at twice a 50 Hz mains."""


def add_noise(
    x: np.ndarray,
    snr_db: float | np.ndarray,
    kind: str = "white",
    *,
    seed: int | Sequence[int] | np.random.Generator = 0,
    fs: float | None = None,
    shaft_hz: float | np.ndarray | None = None,
    background: np.ndarray | None = None,
) -> np.ndarray:
    """A copy of `x` (..., n) in which every window has exactly `snr_db` (equation 17).

    A window's power is taken about its mean, so a sensor's offset is not signal, and silence stays silent.

    Args:
        x: Windows of shape (..., n).
        snr_db: The signal-to-noise ratio in dB: one number, or one for each entry of the first axis.
        kind: "white" is Gaussian. "impulse" adds rare, strong Gaussian impulses to that (equation 18). "narrowband"
            is two equal tones with random phases (equation 19). "recorded" is random stretches of `background`.
        seed: Sets the noise.
        fs: The sampling rate in Hz, which "narrowband" needs.
        shaft_hz: The shaft's speed in Hz, which "narrowband" needs: one number, or one for each window.
        background: One channel at the rate of `x`, which "recorded" needs. Give training and test windows
            different backgrounds.

    Example:
        >>> x = np.sin(0.1 * np.arange(1000))
        >>> noise = add_noise(x, snr_db=-6) - x
        >>> round(float(10 * np.log10(x.var() / np.mean(noise**2))), 6)
        -6.0
    """
    require_choice("noise", kind, NOISES)
    x = np.asarray(x)
    if x.ndim == 0 or x.shape[-1] < 2:
        raise InputError(f"Noise needs windows of at least 2 samples along the last axis, not shape {x.shape}.")
    require_finite(x)
    rng = np.random.default_rng(seed)
    if kind == "white":
        noise = rng.standard_normal(x.shape)
    elif kind == "impulse":
        noise = rng.standard_normal(x.shape)
        hit = rng.random(x.shape) < IMPULSE_SHARE
        noise[hit] += np.sqrt(IMPULSE_VARIANCE) * rng.standard_normal(hit.sum())
    elif kind == "narrowband":
        noise = _tones(x.shape, fs, shaft_hz, rng)
    else:
        noise = _stretches(x.shape, background, rng)
    # The noise is not centred. If it were, every window's mean would pass untouched, and could give its class away.
    level = np.sqrt(np.mean(noise**2, axis=-1, keepdims=True))
    if not level.all():
        raise InputError("The background has a silent stretch. Use a recording of a running machine.")
    wanted = x.std(axis=-1, keepdims=True, dtype=np.float64) * 10 ** (-_per_window(snr_db, x.shape, "snr_db") / 20)
    noise *= wanted / level
    noise += x
    return noise.astype(np.float32) if x.dtype == np.float32 else noise


def _per_window(value: float | np.ndarray, shape: tuple[int, ...], name: str) -> np.ndarray:
    """`value` as a column that broadcasts against windows of `shape`."""
    values = np.asarray(value, float).ravel()
    n_windows = shape[0] if len(shape) > 1 else 1
    if not np.isfinite(values).all() or values.size not in (1, n_windows):
        raise InputError(f"{name} must be one finite number, or one for each window.")
    return values.reshape(-1, *[1] * (len(shape) - 1))


def _tones(
    shape: tuple[int, ...], fs: float | None, shaft_hz: float | np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    if fs is None or shaft_hz is None:
        raise InputError(f"Narrowband noise lies at {WHIRL_ORDER} × the speed and {HUM_HZ:g} Hz. Give fs and shaft_hz.")
    speeds = _per_window(shaft_hz, shape, "shaft_hz")
    require_positive(fs=fs, shaft_hz=speeds.min())
    if max(HUM_HZ, WHIRL_ORDER * speeds.max()) >= fs / 2:
        raise InputError(
            f"At {fs:g} Hz the tones lie above the Nyquist frequency. Check that fs and shaft_hz are in Hz."
        )
    t = np.arange(shape[-1]) / fs
    whirl_phase, hum_phase = rng.random((2, *shape[:-1], 1))
    whirl = np.sin(2 * np.pi * (WHIRL_ORDER * speeds * t + whirl_phase))
    hum = np.sin(2 * np.pi * (HUM_HZ * t + hum_phase))
    return whirl + hum


def _stretches(shape: tuple[int, ...], background: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    if background is None or np.ndim(background) != 1 or len(background) < shape[-1]:
        raise InputError(f"Recorded noise needs a background: one channel of at least {shape[-1]:,} samples.")
    background = np.asarray(background, float)
    require_finite(background, "The background")
    starts = rng.integers(len(background) - shape[-1] + 1, size=shape[:-1])
    return background[np.expand_dims(starts, -1) + np.arange(shape[-1])] - background.mean()
