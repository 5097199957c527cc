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

_BUTTERWORTH_ORDER = 4


def hvd(x: ArrayLike, n_modes: int, cutoff: float, fs: float = 1.0) -> Decomposition:
    """Split each signal into its strongest components, by Hilbert vibration decomposition.

    Args:
        x: Signals of shape (..., n), in any unit. float32 stays float32, and anything else becomes float64.
        n_modes: How many components to take.
        cutoff: The fastest change that a component's amplitude and frequency may follow, in Hz. Components that lie
            closer together than that come out as one.
        fs: The sampling rate in Hz.

    Returns:
        The modes (..., K, n) from low to high, with their spectral centroids in Hz. The mean stays in the residual.

    Example:
        >>> t = np.arange(2000) / 1000
        >>> x = np.sin(2 * np.pi * 30 * t) + 0.5 * np.sin(2 * np.pi * 210 * t)
        >>> hvd(x, n_modes=2, cutoff=10, fs=1000).frequencies.round().tolist()
        [30.0, 210.0]
    """
    require_positive(cutoff=cutoff, fs=fs)
    if cutoff >= fs / 2:
        raise InputError(f"cutoff must lie below fs / 2 = {fs / 2:g}, not at {cutoff:g}. Give both in Hz.")
    return peel(x, n_modes, fs, lambda n: repeat(partial(_strongest, cutoff=cutoff / fs)))


def analytic(x: np.ndarray) -> np.ndarray:
    """The analytic signal of the mirrored `x`: itself without its mean, plus j times its Hilbert transform.

    Args:
        x: Real signals of shape (..., n).

    Returns:
        Complex signals of the same shape and unit.
    """
    centred = x - x[..., :1]  # Leaves a constant exactly zero.
    centred -= centred.mean(axis=-1, keepdims=True)
    # The transform turns each cosine into a sine. The sines are numbered from one frequency higher, hence the roll.
    return centred + 1j * fft.idst(np.roll(fft.dct(centred), -1, axis=-1))


def lowpass(x: np.ndarray, cutoff: float) -> np.ndarray:
    """Filter with a fourth-order Butterworth response, forwards and back, so that nothing is delayed.

    Args:
        x: Signals of shape (..., n), real or complex.
        cutoff: Where the gain is one half, in cycles per sample.

    Returns:
        Signals of the same shape and unit.
    """
    n = x.shape[-1]
    relative_frequency = np.arange(n) / (2 * n * cutoff)
    return fft.idct(fft.dct(x) / (1 + relative_frequency ** (2 * _BUTTERWORTH_ORDER)))


def _strongest(rest: np.ndarray, cutoff: float) -> np.ndarray:
    """The strongest component of each row, by synchronous demodulation.

    Weaker components only make the instantaneous frequency swing about the strongest one's, so a low-pass finds it.
    """
    z = analytic(rest)
    turns = z[:, 1:] * z[:, :-1].conj()
    # Measured from zero, swings past the Nyquist frequency would wrap round and pull the average down.
    centre = np.angle(turns.sum(axis=1, keepdims=True))
    frequency = centre + np.angle(turns * np.exp(-1j * centre))
    phase = np.zeros(rest.shape)
    np.cumsum(lowpass(frequency, cutoff), axis=1, out=phase[:, 1:])
    carrier = np.exp(1j * phase)
    return (lowpass(z * carrier.conj(), cutoff) * carrier).real
