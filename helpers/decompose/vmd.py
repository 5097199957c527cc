"""Variational mode decomposition (Dragomiretskiy and Zosso, 2014; paper A, eq. 4 to 8).

The spectrum of the mirrored signal is its DCT-II times a fixed phase, and every update multiplies by a real filter.
So the iteration runs on n real coefficients, at the frequencies i / 2n.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from helpers.decompose.decomposition import Decomposition, as_signals
from helpers.decompose.threads import map_threads
from helpers.decompose.vmd_kernel import solve
from helpers.errors import InputError, require_count, require_positive

TOL, ITERATIONS = 1e-6, 500
"""The default stopping rule."""
MOST_ITERATIONS = 1_000_000
MAX_ALPHA = 1e9
"""Soon past this the filters overflow in float32. The papers use at most 4,000."""
MAX_TAU = 2.0
"""With longer steps the dual ascent can diverge."""

_CHUNK = 16_384  # Samples in one thread's task. The cut is the same for any number of threads, and so are the results.


def vmd(
    x: ArrayLike,
    n_modes: int,
    alpha: float,
    fs: float = 1.0,
    tau: float = 0.0,
    tol: float = TOL,
    max_iter: int = ITERATIONS,
) -> Decomposition:
    """Split each signal of `x` (..., n) into `n_modes` narrow-band modes, in float32 if `x` is, else in float64.

    A mode is what the others leave, filtered by 1 / (1 + `alpha` (f - centre)²) with f in cycles per sample: the
    convention of the authors' code and vmdpy, where paper A prints 2α. `fs` only turns the centres into Hz.
    With `tau` = 0 noise may stay in the residual; above 0, the modes are driven to sum to the signal.
    It stops when the modes' relative squared changes sum to less than `tol`, whatever the unit of `x`.
    """
    x = as_signals(x, n_modes)
    require_positive(fs=fs)
    modes, residual, trail, n_iter, converged = _decompose(x, n_modes, alpha, tau, tol, max_iter, trace=False)
    return Decomposition(modes, trail[..., -1, :] * fs, residual, n_iter, converged)


def centre_history(
    x: ArrayLike,
    n_modes: int,
    alpha: float,
    fs: float = 1.0,
    tau: float = 0.0,
    tol: float = TOL,
    max_iter: int = ITERATIONS,
) -> np.ndarray:
    """The centres in Hz that `vmd` passes through on one signal: (n_iter + 1, n_modes), the first row its start."""
    x = as_signals(x, n_modes)
    require_positive(fs=fs)
    if x.ndim != 1:
        raise InputError(f"The history is that of one signal, not of shape {x.shape}. Pass one row.")
    _, _, trail, n_iter, _ = _decompose(x, n_modes, alpha, tau, tol, max_iter, trace=True)
    return trail[: n_iter + 1] * fs


def stacked_modes(x: np.ndarray, settings: Sequence[tuple[int, float]], tau: float) -> np.ndarray:
    """The modes of signals (count, n) from `as_signals` under each (n_modes, alpha) in turn: (count, all modes, n).

    They are those of `vmd`. A search calls this instead, since several settings then share their transforms.
    """
    ends = np.cumsum([n_modes for n_modes, _ in settings]).tolist()
    modes = np.empty((len(x), ends[-1], x.shape[-1]), x.dtype)
    for spectrum, out in zip(fft.dct(np.ascontiguousarray(x)), modes, strict=True):
        for (n_modes, alpha), end in zip(settings, ends, strict=True):
            solve(spectrum, *_checked(alpha, tau, TOL, ITERATIONS), out[end - n_modes : end], np.empty((1, n_modes)))
    return fft.idct(modes, overwrite_x=True)


def _checked(alpha: float, tau: float, tol: float, max_iter: int) -> tuple[float, float, float, int]:
    require_positive(alpha=alpha)
    require_count("max_iter", max_iter, most=MOST_ITERATIONS)
    for name, value, most in (("alpha", alpha, MAX_ALPHA), ("tau", tau, MAX_TAU), ("tol", tol, math.inf)):
        if not (isinstance(value, int | float | np.integer | np.floating) and 0 <= value <= most):
            raise InputError(f"{name} must be a number from 0 to {most:g}, not {value!r}.")
    return float(alpha), float(tau), float(tol), int(max_iter)


def _decompose(
    x: np.ndarray, n_modes: int, alpha: float, tau: float, tol: float, max_iter: int, *, trace: bool
) -> tuple[np.ndarray, ...]:
    """Modes, residuals, centres (..., rows, K), iterations and convergence of every signal, a chunk to a thread."""
    settings = _checked(alpha, tau, tol, max_iter)
    signals = x.reshape(-1, x.shape[-1])
    count, n = signals.shape
    modes, residual = np.empty((count, n_modes, n), x.dtype), np.empty((count, n), x.dtype)
    trail = np.empty((count, max_iter + 1 if trace else 1, n_modes))
    n_iter, converged = np.empty(count, int), np.empty(count, bool)
    step = max(_CHUNK // n, 1)

    def run(start: int) -> None:
        chunk = slice(start, start + step)
        for i, spectrum in enumerate(fft.dct(np.ascontiguousarray(signals[chunk])), start):
            n_iter[i], converged[i] = solve(spectrum, *settings, modes[i], trail[i])
        modes[chunk] = fft.idct(modes[chunk], overwrite_x=True)
        np.subtract(signals[chunk], modes[chunk].sum(axis=1), out=residual[chunk])

    map_threads(run, range(0, count, step))
    return tuple(part.reshape(x.shape[:-1] + part.shape[1:]) for part in (modes, residual, trail, n_iter, converged))
