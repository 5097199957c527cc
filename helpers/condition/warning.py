"""Early warning: watch each frequency band for a lasting rise above a healthy baseline."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from helpers.errors import InputError, require_finite, require_positive
from helpers.result import Result

MARGIN_DB = 3.0
"""A band's power must double, on top of its own scatter. Healthy machines drift by less."""

OVERALL_MARGIN_DB = 6.0
"""The overall RMS must double. Impacts too rare to move a band's median still move this."""

SPREADS = 2.0
"""How many times the baseline's upward scatter is added to the margin."""

IN_A_ROW = 3
"""Snapshots for which one band must stay over its limit."""

SPEED_DRIFT = 0.02
"""The change of speed that may carry a tone into the next band without an alarm."""

FEWEST_BASELINE, FEWEST_SAMPLES = 5, 128
_UNSTEADY_DB = 20.0  # A limit that lets a tenfold amplitude pass is pointed out.
_LONGEST_FRAME, _BLOCK = 2**14, 2**20  # In samples.


@dataclass(frozen=True, eq=False, repr=False)
class EarlyWarning(Result):
    """The course of one machine.

    `health` has one value per snapshot: near 0 like the baseline, 1 or more over the limit. `alarm` is the index of
    the first snapshot after the baseline to reach 1, `band` (Hz) the band that did, and `reason` says so in words.
    Where it was the overall level, `band` is the whole spectrum.
    `rise` (count, bands) is each band's level over its baseline and `limits` the rise allowed, both in dB. `edges`
    bounds the bands, in Hz.
    """

    health: np.ndarray
    alarm: int | None
    band: tuple[float, float] | None
    reason: str
    n_baseline: int
    rise: np.ndarray
    limits: np.ndarray
    edges: np.ndarray


def early_warning(snapshots: ArrayLike, fs: float, n_baseline: int = 30) -> EarlyWarning:
    """Learn from the first `n_baseline` of `snapshots` (count, n), and score each later one from the past alone.

    The snapshots are in time order, from one sensor, at one speed and load.
    """
    snapshots = _checked(snapshots, fs, n_baseline)
    edges, levels = band_levels(snapshots, fs)
    # Each band's baseline is the loudest it would be, had the machine run a little slower or faster.
    shifted = [band_levels(snapshots[:n_baseline], fs, speed)[1] for speed in (1 - SPEED_DRIFT, 1 + SPEED_DRIFT)]
    usual = np.median([levels[:n_baseline], *shifted], axis=1)
    overall = np.array([overall_level(row) for row in snapshots])
    # One column for each band, and a last one for the overall level.
    rise = np.c_[levels - usual[0], overall - np.median(overall[:n_baseline])]
    # Only scatter above the median counts, so that a quiet spell in the baseline does not blunt the alarm.
    scatter = np.sqrt(2 * np.mean(np.maximum(rise[:n_baseline], 0) ** 2, axis=0))
    limits = np.r_[usual.max(axis=0) - usual[0] + MARGIN_DB, OVERALL_MARGIN_DB] + SPREADS * scatter
    spans = [*pairwise(edges.tolist()), (0.0, fs / 2)]
    silent = rise.max(axis=1) < -20
    shares = np.zeros_like(rise)
    shares[~silent] = lasting(rise[~silent] / limits, IN_A_ROW)  # A stop does not start the count again.
    health = shares.max(axis=1).clip(0)
    alarm = first_alarm(health >= 1, n_baseline)
    if alarm is None:
        band, reason = None, f"No band stayed over its limit in the {len(health) - n_baseline:,} snapshots watched."
    else:
        worst = shares[alarm].argmax()
        band = spans[worst]
        reason = (
            f"Alarm at snapshot {alarm:,}: {band[0]:,.0f}–{band[1]:,.0f} Hz is {rise[alarm, worst]:.1f} dB above its "
            f"baseline, and has been over its limit of {limits[worst]:.1f} dB for {IN_A_ROW} snapshots."
        )
    rise, limits = rise[:, :-1], limits[:-1]
    if limits.max() > _UNSTEADY_DB:
        blunt = limits.argmax()
        reason += (
            f" The baseline is unsteady at {edges[blunt]:,.0f}–{edges[blunt + 1]:,.0f} Hz, where only a rise of "
            f"{limits[blunt]:.0f} dB would alarm: check that the machine was healthy and at one duty throughout it."
        )
    if (quiet := np.flatnonzero(silent)).size:
        reason += (
            f" {quiet.size:,} snapshots, from {quiet[0]:,} on, are all but silent: check the sensor and the machine."
        )
    return EarlyWarning(health, alarm, band, reason, n_baseline, rise, limits, edges)


def band_levels(snapshots: np.ndarray, fs: float, speed: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """The edges in Hz of up to 18 bands, and their levels (count, bands) in dB, were the machine `speed` times as fast.

    The bands are sixteenths of the spectrum, the lowest split into octaves. A level is the median over frames of at
    least 20 ms, so it ignores a stray knock, and follows impacts that fall in most frames.
    """
    count, n = snapshots.shape
    length = min(max(n // 8, round(0.02 * fs), FEWEST_SAMPLES // 2), n // 2, _LONGEST_FRAME)
    shares = np.r_[1 / 64, 1 / 32, np.arange(1, 17) / 16]
    edges = np.r_[0, shares[shares * length >= 4]] * fs / 2
    member = np.digitize(fft.rfftfreq(length, 1 / fs) * speed, edges[1:-1])[:, None] == np.arange(len(edges) - 1)
    frames = np.lib.stride_tricks.sliding_window_view(snapshots, length, axis=1)[:, :: length // 2]
    window = np.hanning(length)
    power = np.empty((count * frames.shape[1], len(edges) - 1))
    for rows in np.array_split(np.arange(len(power)), len(power) * length // _BLOCK + 1):
        block = frames[np.divmod(rows, frames.shape[1])].astype(float)
        power[rows] = np.abs(fft.rfft((block - block.mean(axis=1, keepdims=True)) * window)) ** 2 @ member
    power = np.median(power.reshape(count, frames.shape[1], -1), axis=1) * 2 / (length * np.sum(window**2))
    # What lies 100 dB under a snapshot's loudest band is rounding error.
    return edges, 10 * np.log10(power + 1e-10 * power.max(axis=1, keepdims=True) + np.finfo(float).tiny)


def overall_level(x: np.ndarray) -> float:
    """A snapshot's mean power in dB, without its loudest sixteenth and those beside it, which one knock may fill."""
    power = np.square(x - x.mean(dtype=float))[: len(x) // 16 * 16].reshape(16, -1).mean(axis=1)
    return 10 * np.log10(power[abs(np.arange(16) - power.argmax()) > 1].mean() + np.finfo(float).tiny)


def lasting(values: np.ndarray, count: int) -> np.ndarray:
    """The least of each entry along the first axis and the `count` - 1 before it: what has lasted that long."""
    padded = np.concatenate([values[:1].repeat(count - 1, axis=0), values])
    return np.lib.stride_tricks.sliding_window_view(padded, count, axis=0).min(axis=-1)


def first_alarm(over: np.ndarray, n_baseline: int) -> int | None:
    """The index of the first true entry after the baseline, or None."""
    found = np.flatnonzero(over[n_baseline:])
    return int(found[0]) + n_baseline if found.size else None


def _checked(snapshots: ArrayLike, fs: float, n_baseline: int) -> np.ndarray:
    try:
        snapshots = np.asarray(snapshots)
    except ValueError as error:
        raise InputError("The snapshots differ in length. Cut them all to the shortest.") from error
    if snapshots.ndim != 2 or snapshots.dtype.kind not in "iuf":
        raise InputError(
            f"snapshots must be real and of shape (count, n), not {snapshots.dtype} {snapshots.shape}. "
            "Stack one channel of each snapshot."
        )
    require_positive(fs=fs)
    count, n = snapshots.shape
    if n < FEWEST_SAMPLES:
        raise InputError(f"Snapshots of {n} samples are too short. Give {FEWEST_SAMPLES} or more, one snapshot a row.")
    if not isinstance(n_baseline, int | np.integer) or not FEWEST_BASELINE <= n_baseline < count:
        raise InputError(
            f"n_baseline must be a whole number, at least {FEWEST_BASELINE} and less than the {count} snapshots given, "
            f"not {n_baseline!r}. Lower it, or record more snapshots."
        )
    require_finite(snapshots, "The stack of snapshots")
    baseline = snapshots[:n_baseline]
    if (dead := np.flatnonzero(baseline.min(axis=1) == baseline.max(axis=1))).size:
        raise InputError(
            f"Snapshot {dead[0]} (from 0) of the baseline is constant. Leave out those taken with a dead sensor."
        )
    return snapshots
