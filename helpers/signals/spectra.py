"""Spectra and envelopes, along the last axis."""

import numpy as np
from scipy import fft


def spectrum(x: np.ndarray, fs: float) -> tuple[np.ndarray, np.ndarray]:
    """The amplitude spectrum under a Hann window: a tone of amplitude 1 on a bin reads 1.

    Args:
        x: Signals of shape (..., n).
        fs: The sampling rate in Hz.

    Returns:
        The frequencies in Hz, and the amplitudes of shape (..., n // 2 + 1) in the unit of `x`.

    Example:
        >>> frequencies, amplitudes = spectrum(2 * np.sin(2 * np.pi * 50 * np.arange(1000) / 1000), fs=1000)
        >>> print(frequencies[amplitudes.argmax()], amplitudes.max().round(3))
        50.0 2.0
    """
    n = x.shape[-1]
    window = np.hanning(n + 1)[:-1]
    centred = x - x.mean(axis=-1, keepdims=True)
    return fft.rfftfreq(n, 1 / fs), 2 * np.abs(fft.rfft(centred * window)) / window.sum()


def power_density(x: np.ndarray, fs: float, segment: int, *, padding: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Welch's estimate of the power spectral density, from Hann windows that overlap by half.

    Args:
        x: Signals of shape (..., n). Single precision stays single.
        fs: The sampling rate in Hz.
        segment: The samples in one window. A shorter signal is taken whole.
        padding: How many points of the spectrum fall in one bin of its resolution, at least.

    Returns:
        The frequencies in Hz, and the density of shape (..., frequencies) in the square of x's unit per Hz.
    """
    from scipy.signal import spectrogram  # Slow to import.

    segment = min(segment, x.shape[-1])
    size = segment if padding == 1 else fft.next_fast_len(padding * segment, real=True)
    # The mean of a spectrogram is what scipy.signal.welch returns, in half its time.
    frequencies, _, power = spectrogram(x, fs, "hann", segment, segment // 2, size)
    return frequencies, power.mean(axis=-1)


def envelope(x: np.ndarray, *, keep: np.ndarray | None = None) -> np.ndarray:
    """The magnitude of the analytic signal, in the shape, unit and precision of `x`.

    Args:
        x: Signals of shape (..., n).
        keep: A mask of shape (n // 2 + 1,) on the bins of the real FFT, applied first.
    """
    n = x.shape[-1]
    half = fft.rfft(x)
    if keep is not None:
        half *= keep
        x = fft.irfft(half, n)
    # Two real transforms cost half of scipy.signal.hilbert's complex pair.
    half *= -1j
    return np.sqrt(np.square(x, dtype=half.real.dtype) + fft.irfft(half, n) ** 2)  # np.hypot is five times slower.


def envelope_spectrum(
    x: np.ndarray, fs: float, band: tuple[float, float] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The frequencies in Hz and the amplitude spectrum of the envelope, as `spectrum` returns them.

    Args:
        x: Signals of shape (..., n).
        fs: The sampling rate in Hz.
        band: If given, only the part of `x` from low to high Hz is demodulated.
    """
    f = fft.rfftfreq(x.shape[-1], 1 / fs)
    keep = f > 0 if band is None else (f >= band[0]) & (f <= band[1])
    return spectrum(envelope(x, keep=keep), fs)
