"""The compiled ADMM loop of variational mode decomposition, on DCT coefficients. Equation numbers are paper A's.

One array, `work`, holds the numbers 0 to 63 and then the spectrum block by block. Each block has a row for its
residual, one for each mode and one for the dual, so an iteration reads memory from one end to the other.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from helpers.decompose.lanes import BYTES, fill, load, store, total
from helpers.errors import InputError

BLOCK = 1024
"""Bins that every mode visits in turn, so that their residual stays in the first-level cache."""

_PAD = 64  # Rows are padded to four whole vectors. The zeros stay zeros.
_PEAK = 24  # The spectrum is scaled to a peak near 2 ** 24, where float32 squares neither overflow nor turn denormal.


@njit(inline="always")
def _pass(work: np.ndarray, mode: int, rest: int, gain: Any, sums: tuple) -> tuple:
    """Eq. 6 for one vector of bins: the mode takes its share `gain` of what the other modes leave."""
    power, running, change = sums
    old = load(work, mode)
    free = load(work, rest) + old
    new = free * gain
    store(work, mode, new)
    store(work, rest, free - new)
    power = power + new * new
    return power, running + power, change + (new - old) * (new - old)


@njit(inline="always")
def _filter(work: np.ndarray, mode: int, rest: int, width: int, slope: float, offset: float) -> tuple:
    """Update `width` bins of one mode and of the residual, which start at `mode` and `rest` in `work`.

    Bin i lies d = slope i + offset = sqrt(alpha) (f - centre) from the centre, so its gain is 1 / (1 + d²).
    Returns the sums of u², of d u² and of the squared change.
    """
    lanes = BYTES // work.itemsize
    zero, one, step = fill(work, 0), fill(work, 1), fill(work, slope * lanes)
    stride = fill(work, slope * lanes * 4)
    d1 = fill(work, slope) * load(work, 0) + fill(work, offset)
    d2, d3, d4 = d1 + step, d1 + (step + step), d1 + (stride - step)
    sums = zero, zero, zero
    i = 0
    while i < width:
        # Division is by far the slowest step, so four vectors share one: 1/a = bcd / abcd, and so on.
        a, b, c, d = one + d1 * d1, one + d2 * d2, one + d3 * d3, one + d4 * d4
        shared = one / ((a * b) * (c * d))
        over_ab, over_cd = c * d * shared, a * b * shared
        sums = _pass(work, mode + i, rest + i, b * over_ab, sums)
        sums = _pass(work, mode + i + lanes, rest + i + lanes, a * over_ab, sums)
        sums = _pass(work, mode + i + 2 * lanes, rest + i + 2 * lanes, d * over_cd, sums)
        sums = _pass(work, mode + i + 3 * lanes, rest + i + 3 * lanes, c * over_cd, sums)
        d1, d2, d3, d4 = d1 + stride, d2 + stride, d3 + stride, d4 + stride
        i += 4 * lanes
    power, running, change = sums
    return total(power), total(d1 * power - step * running), total(change)  # d u², summed by parts.


@njit(inline="always")
def _ascend(work: np.ndarray, dual: int, rest: int, width: int, tau: float) -> None:
    """Eq. 8. The dual row holds λ/2, and the residual row the signal plus λ/2, less all the modes."""
    for i in range(0, width, BYTES // work.itemsize):
        step = fill(work, tau / 2) * (load(work, rest + i) - load(work, dual + i))
        store(work, dual + i, load(work, dual + i) + step)
        store(work, rest + i, load(work, rest + i) + step)


@njit(inline="always")
def _locate(block: int, n: int, count: int) -> tuple[int, int, int]:
    """A block's first bin, its padded width, and where its residual row starts in `work`."""
    start = block * BLOCK
    return start, min(BLOCK, -(-(n - start) // _PAD) * _PAD), _PAD + start * (count + 2)


@njit(inline="always")
def _lay_out(work: np.ndarray, spectrum: np.ndarray, count: int) -> tuple[np.ndarray, float]:
    """`work` before the first iteration, and the power of two that the spectrum was divided by."""
    n = len(spectrum)
    work = work[-np.int64(work.ctypes.data) % BYTES // work.itemsize :]  # A vector across two cache lines costs double.
    peak = 0.0
    for value in spectrum:
        if not np.isfinite(value):
            raise InputError("The signal is so large that its spectrum overflows. Rescale it.")
        peak = max(peak, abs(value))
    scale = math.ldexp(1.0, max(math.frexp(peak)[1] - _PEAK, -1022))
    for i in range(_PAD):
        work[i] = i
    for block in range(-(-n // BLOCK)):
        start, _, rest = _locate(block, n, count)
        source, target = spectrum[start : start + BLOCK], work[rest:]
        for i in range(len(source)):
            target[i] = source[i] * (1 / scale)
    return work, scale


def solve(
    spectrum: np.ndarray, alpha: float, tau: float, tol: float, max_iter: int, out: np.ndarray, trail: np.ndarray
) -> tuple[int, bool]:
    """Split the n DCT-II coefficients in `spectrum` into the rows of `out` (K, n), from low to high.

    The last row of `trail` (rows, K) gets the centres in cycles per sample, and its other rows the centres before each
    iteration, as far as they reach. Returns the number of iterations and whether they converged.
    """
    count, n = out.shape
    work = np.zeros((count + 2) * (n + _PAD) + 2 * _PAD, spectrum.dtype)  # NumPy asks for huge pages, unlike numba.
    return _iterate(work, spectrum, alpha, tau, tol, max_iter, out, trail)


@njit(cache=True, nogil=True, error_model="numpy")
def _iterate(
    work: np.ndarray,
    spectrum: np.ndarray,
    alpha: float,
    tau: float,
    tol: float,
    max_iter: int,
    out: np.ndarray,
    trail: np.ndarray,
) -> tuple[int, bool]:
    count, n = out.shape
    work, scale = _lay_out(work, spectrum, count)
    blocks, root = -(-n // BLOCK), math.sqrt(alpha)
    slope = root / (2 * n)
    floor = (2.0**_PEAK * np.finfo(spectrum.dtype).eps) ** 2  # The power of a mode made of rounding errors.
    state = np.zeros((4, count))
    centres, before, powers, moments = state[0], state[1], state[2], state[3]
    for k in range(count):
        centres[k] = 0.5 * k / count

    done, converged = 0, False
    while done < max_iter and not converged:
        moved = 0.0
        # The filters use only the last iteration's centres, so each block can be finished on its own. Every other
        # iteration runs backwards, to start on the blocks that are still in the cache.
        for turn in range(blocks):
            start, width, rest = _locate(blocks - 1 - turn if done % 2 else turn, n, count)
            for k in range(count):
                mode, offset = rest + (k + 1) * width, slope * start - root * centres[k]
                if moved < tol:
                    power, moment, change = _filter(work, mode, rest, width, slope, offset)
                    moved += change / (before[k] + floor)
                else:  # This iteration cannot be the last, and the compiler drops the sum that goes unused.
                    power, moment, _ = _filter(work, mode, rest, width, slope, offset)
                powers[k] += power
                moments[k] += moment
            if tau > 0:
                _ascend(work, rest + (count + 1) * width, rest, width, tau)
        for k in range(count):
            trail[min(done, len(trail) - 1), k] = centres[k]
            if powers[k] > 0:
                centres[k] = max(centres[k] + moments[k] / (powers[k] * root), 0.0)  # Eq. 7.
            before[k], powers[k], moments[k] = powers[k], 0.0, 0.0
        done, converged = done + 1, moved < tol

    unsorted = trail.copy()
    for k in range(count):
        rank = 0
        for j in range(count):
            rank += centres[j] < centres[k] or (centres[j] == centres[k] and j < k)
        for row in range(len(trail)):
            trail[row, rank] = unsorted[row, k] if row < min(done, len(trail) - 1) else centres[k]
        for block in range(blocks):
            start, width, rest = _locate(block, n, count)
            source, target = work[rest + (k + 1) * width :], out[rank, start : start + BLOCK]
            for i in range(len(target)):
                target[i] = source[i] * scale
    return done, converged
