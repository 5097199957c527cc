"""Samples that no working accelerometer gives: frozen stretches, a pile at the converter's limit, and lone spikes.

Each function takes one channel as it was recorded. Resampling and filtering smooth these defects away.
"""

import math

import numpy as np

DEAD_SHARE = 0.1
"""A channel that gives no signal for more than this share of the time is dead. Less is a matter of dropouts."""

_SHORTEST_DROPOUT = 4  # Samples. A converter with fine steps hardly ever repeats a value so often.
_CHANCE = 1e-3  # How often a sound recording may hold a run of equal values as long as a dropout.
_BRISK_STEPS = 3  # A signal that moves by this many converter steps a sample does not come to rest by itself.
_BEFORE = 8  # Samples in which that movement is measured.
_FAINT = 0.01  # A stretch with this share of the usual amplitude holds only the recorder's own noise.
_FAINT_BLOCK_SECONDS, _FAINT_BLOCKS = 0.02, 5

_WIDEST_SPIKE = 3  # Samples. A structure that is struck rings for longer.
_SPIKE_OVER_USUAL = 8  # In mean absolute steps, which is 6.4 standard deviations of Gaussian noise.
_SPIKE_OVER_NEIGHBOURS = 3
_NEIGHBOURS = 16  # Samples on either side.
_RHYTHM_TOLERANCE = 0.05  # A bearing's impacts slip by 1 or 2% of their period.


def stretches(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of true entries in `mask` starts, and where it stops, as slices count."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def clipped_samples(x: np.ndarray) -> np.ndarray:
    """Mark the samples of `x` (n,) that are piled up at its highest or lowest value.

    A clean signal reaches its extreme rarely, and a coarsely quantised tone not much more often than the next level.
    A clipped one has far more samples there than just inside.
    """
    clipped = np.zeros(len(x), bool)
    low, high = x.min(), x.max()
    for limit in (low, high):
        at_limit = x == limit
        count = np.count_nonzero(at_limit)
        if not max(5, len(x) / 2000) <= count < len(x):
            continue
        distances = np.round(abs(x[~at_limit] - limit) / (high - low), 9)
        levels, counts = np.unique(distances, return_counts=True)
        is_a_pile = len(levels) > 4 and count > 4 * counts[:4].max()
        if is_a_pile and _is_reached_by_the_signal(x, at_limit):
            clipped |= at_limit
    return clipped


def _is_reached_by_the_signal(x: np.ndarray, at_limit: np.ndarray) -> bool:
    """Tell a limit from a dropout to a value outside the signal's range, such as zero under an offset of 1 g.

    A rough signal touches a limit briefly again and again, and a smooth one runs up to it in ordinary steps.
    """
    starts, stops = stretches(at_limit)
    limit = x[starts[0]]
    if abs(x[~at_limit] - limit).min() > np.ptp(x) / 4:
        return False
    brief_touches = np.count_nonzero(stops - starts < _SHORTEST_DROPOUT)
    approach = np.median(abs(x[np.maximum(starts - 1, 0)] - limit))
    return bool(brief_touches >= 3 or (len(starts) >= 3 and approach < np.ptp(x) / 10))


def frozen_samples(x: np.ndarray) -> np.ndarray:
    """Mark the samples of `x` (n,) that hold one value for longer than the converter's coarse steps explain."""
    repeats = x[1:] == x[:-1]
    if repeats.all():
        return np.ones(len(x), bool)
    frozen = np.zeros(len(x), bool)
    starts, stops = stretches(repeats)
    stops = stops + 1
    lengths = stops - starts
    if lengths.max(initial=0) < _SHORTEST_DROPOUT:
        return frozen

    # Under an offset, a dropout to zero lies further from the signal than the signal is wide.
    live = x[x != 0]
    if len(live) < len(x) and abs(live).min() > np.ptp(live) > 0:
        frozen[x == 0] = True

    # Each value that the signal takes is repeated with some chance. Its root allows for quieter passages.
    n_values = len(x) - np.count_nonzero(repeats)
    chance = math.sqrt(np.clip((len(starts) - 1) / n_values, 1 / len(x), 0.75))
    too_long = lengths >= max(_SHORTEST_DROPOUT, 1 + math.log(_CHANCE / len(x)) / math.log(chance))
    if not too_long.any():
        return frozen

    # A slow or fading signal also rests on one step. It slows down first, and it rests about as long elsewhere.
    steps = abs(np.diff(x))
    before = np.take(steps, starts[too_long, None] - np.arange(1, _BEFORE + 1), mode="clip")
    was_brisk = np.median(before, axis=1) >= _BRISK_STEPS * steps[~repeats].min()
    all_lengths = np.r_[lengths, np.ones(n_values - len(lengths))]
    stands_out = lengths[too_long] > 10 * np.quantile(all_lengths, 0.998, method="lower")
    dropouts = np.flatnonzero(too_long)[was_brisk | stands_out]
    for start, stop in zip(starts[dropouts], stops[dropouts], strict=True):
        frozen[start:stop] = True
    return frozen


def faint_samples(x: np.ndarray, fs: float) -> np.ndarray:
    """Mark the stretches of `x` (n,) in which the signal vanishes at once, and leaves only the recorder's noise.

    A machine that stops coasts down, so its signal does not fall a hundredfold within two blocks of 20 ms.
    """
    faint = np.zeros(len(x), bool)
    block = max(round(_FAINT_BLOCK_SECONDS * fs), 32)
    if len(x) < 2 * _FAINT_BLOCKS * block:
        return faint
    levels = np.ptp(x[: len(x) // block * block].reshape(-1, block), axis=1)
    usual = float(np.quantile(levels, 0.75))
    for start, stop in zip(*stretches(levels < _FAINT * usual), strict=True):
        # The block next to the stretch holds the edge, and the one beyond it is wholly outside.
        outside = [levels[i] for i in (start - 2, stop + 1) if 0 <= i < len(levels)]
        if stop - start >= _FAINT_BLOCKS and min(outside, default=0) > usual / 2:
            faint[max(start - 1, 0) * block : (stop + 1) * block] = True
    return faint


def spike_samples(x: np.ndarray) -> np.ndarray:
    """Mark the samples of `x` (n,) that leap out and straight back, at irregular times.

    An impact makes the structure ring, and a damaged part strikes in a rhythm. An electrical spike does neither.
    """
    spikes = np.zeros(len(x), bool)
    steps = abs(np.diff(x))
    if len(steps) < 4 * _NEIGHBOURS:
        return spikes
    # Repeated values are left out, so that one step of a coarse converter is not a leap.
    usual = steps.sum() / max(int(np.count_nonzero(steps)), 1)
    leaps = np.flatnonzero(steps > _SPIKE_OVER_USUAL * usual)
    if not leaps.size:
        return spikes

    # Leaps that lie close together are one event, which lasts from sample `first` to sample `last`.
    apart = np.diff(leaps) > _WIDEST_SPIKE
    first, last = leaps[np.r_[True, apart]] + 1, leaps[np.r_[apart, True]]
    height = np.minimum(steps[first - 1], steps[last])
    reach = np.arange(1, _NEIGHBOURS + 1)
    around = np.take(steps, np.c_[first[:, None] - 1 - reach, last[:, None] + reach], mode="wrap")
    is_narrow = (first <= last) & (last - first < _WIDEST_SPIKE)
    comes_back = abs(x[last + 1] - x[first - 1]) < height / 2
    is_lone = is_narrow & comes_back & (height > _SPIKE_OVER_NEIGHBOURS * around.max(axis=1))

    # Among many impacts that ring, a few will look lone by the luck of the sampling. Those are no taller than the rest.
    others = np.maximum(steps[first - 1], steps[last])[~is_lone]
    if len(others) > np.count_nonzero(is_lone):
        is_lone &= height > 2 * others.max()
    # A link that loses samples may do so in a rhythm too, but it puts zeros in their place.
    if _keep_a_rhythm(first[is_lone]) and x[first[is_lone]].any():
        return spikes
    for start, stop in zip(first[is_lone], last[is_lone] + 1, strict=True):
        spikes[start:stop] = True
    return spikes


def _keep_a_rhythm(positions: np.ndarray) -> bool:
    """Whether nearly all gaps between three or more events are one period, or a few periods where some were missed."""
    if len(positions) < 3:
        return False
    gaps = np.diff(positions)
    period = np.quantile(gaps, 0.25, method="lower")
    periods = np.clip(np.round(gaps / period), 1, 4)
    return bool(np.mean(abs(gaps - periods * period) <= _RHYTHM_TOLERANCE * period + 1) >= 0.75)


def missing_samples(x: np.ndarray, fs: float) -> np.ndarray:
    """Mark the samples of `x` (n,) at which the sensor gave no signal. See `DEAD_SHARE`."""
    frozen = frozen_samples(x)
    if frozen.any():
        return frozen & ~clipped_samples(x)
    return faint_samples(x, fs)
