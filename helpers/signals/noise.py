"""Paper B's four disturbances (section 3.2.2), added at an exact signal-to-noise ratio."""

from collections.abc import Sequence

import numpy as np

from helpers.errors import InputError, require_finite, require_positive

NOISES = ("white", "impulse", "narrowband", "recorded")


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
    `snr_db` and `shaft_hz` are one number, or one for each entry of the first axis.

    - "white": Gaussian.
    - "impulse": white, plus Gaussian impulses of ten times its variance on 1% of the samples (equation 18).
    - "narrowband": equal tones at 0.4 × `shaft_hz` and 100 Hz with random phases (equation 19). Needs `fs`.
    - "recorded": random stretches of `background`, one channel at the rate of `x`. Give training and test windows
      different backgrounds.
    """
    x = np.asarray(x)
    if x.ndim == 0 or x.shape[-1] < 2:
        raise InputError(f"Noise needs windows of at least 2 samples along the last axis, not shape {x.shape}.")
    require_finite(x)
    rng = np.random.default_rng(seed)
    if kind == "white":
        noise = rng.standard_normal(x.shape)
    elif kind == "impulse":
        noise = rng.standard_normal(x.shape)
        hit = rng.random(x.shape) < 0.01
        noise[hit] += np.sqrt(10) * rng.standard_normal(hit.sum())
    elif kind == "narrowband":
        noise = _tones(x.shape, fs, shaft_hz, rng)
    elif kind == "recorded":
        noise = _stretches(x.shape, background, rng)
    else:
        raise InputError(f"There is no noise {kind!r}. Choose from {NOISES}.")
    # Random noise keeps its chance mean. Without it, a sensor's offset would pass untouched at any ratio.
    level = np.sqrt(np.mean(noise**2, axis=-1, keepdims=True))
    if not level.all():
        raise InputError("The background has a silent stretch. Use a recording of a running machine.")
    wanted = x.std(axis=-1, keepdims=True, dtype=np.float64) * 10 ** (-_per_window(snr_db, x.shape, "snr_db") / 20)
    noise *= wanted / level
    noise += x
    return noise.astype(np.float32) if x.dtype == np.float32 else noise


def _per_window(value: float | np.ndarray, shape: tuple[int, ...], name: str) -> np.ndarray:
    values = np.asarray(value, float).ravel()
    if not np.isfinite(values).all() or values.size not in (1, shape[0] if len(shape) > 1 else 1):
        raise InputError(f"{name} must be one finite number, or one for each window.")
    return values.reshape(-1, *[1] * (len(shape) - 1))


def _tones(
    shape: tuple[int, ...], fs: float | None, shaft_hz: float | np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    if fs is None or shaft_hz is None:
        raise InputError("Narrowband noise lies at 0.4 × the shaft speed and at 100 Hz. Give fs and shaft_hz.")
    speeds = _per_window(shaft_hz, shape, "shaft_hz")
    require_positive(fs=fs, shaft_hz=speeds.min())
    if max(100, 0.4 * speeds.max()) >= fs / 2:
        raise InputError(
            f"At {fs:g} Hz the tones lie above the Nyquist frequency. Check that fs and shaft_hz are in Hz."
        )
    t = np.arange(shape[-1]) / fs
    whirl, hum = (np.sin(2 * np.pi * (hz * t + rng.random((*shape[:-1], 1)))) for hz in (0.4 * speeds, 100.0))
    return whirl + hum


def _stretches(shape: tuple[int, ...], background: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    if background is None or np.ndim(background) != 1 or len(background) < shape[-1]:
        raise InputError(f"Recorded noise needs a background: one channel of at least {shape[-1]:,} samples.")
    background = np.asarray(background, float)
    require_finite(background, "The background")
    starts = rng.integers(len(background) - shape[-1] + 1, size=shape[:-1])
    return background[np.expand_dims(starts, -1) + np.arange(shape[-1])] - background.mean()
