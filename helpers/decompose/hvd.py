"""Hilbert vibration decomposition (Feldman 2006).

As in VMD, the signal is mirrored at its ends, which makes the Hilbert transform and the filter products on its DCT.
"""

from functools import partial
from itertools import repeat

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from helpers.decompose.decomposition import Decomposition
from helpers.decompose.peeling import peel
from helpers.errors import InputError, require_positive


def hvd(x: ArrayLike, n_modes: int, cutoff: float, fs: float = 1.0) -> Decomposition:
    """The `n_modes` strongest components of each signal in `x` (..., n), from low to high frequency.

    `cutoff`, in Hz, is the fastest change that a component's amplitude and frequency may follow. Components that lie
    closer together than that come out as one. The signal's mean stays in the residual.
    """
    require_positive(cutoff=cutoff, fs=fs)
    if cutoff >= fs / 2:
        raise InputError(f"cutoff must lie below fs / 2 = {fs / 2:g}, not at {cutoff:g}. Give both in Hz.")
    return peel(x, n_modes, fs, lambda n: repeat(partial(_strongest, cutoff=cutoff / fs)))


def analytic(x: np.ndarray) -> np.ndarray:
    """`x` (..., n) without its mean, plus j times its Hilbert transform, which turns each cosine into a sine."""
    centred = x - x[..., :1]  # Leaves a constant exactly zero.
    centred -= centred.mean(axis=-1, keepdims=True)
    return centred + 1j * fft.idst(np.roll(fft.dct(centred), -1, axis=-1))


def lowpass(x: np.ndarray, cutoff: float) -> np.ndarray:
    """`x` (..., n) through a fourth-order Butterworth response, forwards and back. `cutoff` is in cycles per sample."""
    n = x.shape[-1]
    return fft.idct(fft.dct(x) / (1 + (np.arange(n) / (2 * n * cutoff)) ** 8))


def _strongest(rest: np.ndarray, cutoff: float) -> np.ndarray:
    """Weaker components only make the instantaneous frequency swing about the strongest one's, so low-pass it."""
    z = analytic(rest)
    turns = z[:, 1:] * z[:, :-1].conj()
    # Measured from zero, swings past the Nyquist frequency would wrap round and pull the average down.
    centre = np.angle(turns.sum(axis=1, keepdims=True))
    frequency = centre + np.angle(turns * np.exp(-1j * centre))
    phase = np.zeros(rest.shape)
    np.cumsum(lowpass(frequency, cutoff), axis=1, out=phase[:, 1:])
    carrier = np.exp(1j * phase)
    return (lowpass(z * carrier.conj(), cutoff) * carrier).real
