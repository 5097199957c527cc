"""From vibration to envelopes: whiten the signal, then follow the power in each band in which impacts may ring."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

Band = tuple[float, float]

TONE_LIMIT = 2.0
"""Whitening cuts a bin down to this many times the median of its neighbours. Noise passes it in one bin of 16."""

_BLOCK = 2**20  # Samples handled at once, which bounds the memory that a long recording needs.
_TAPER = 0.02  # The share of a block that fades in, and out. Without it, strong tones leak over every band.
_FRAME_CYCLES = 2.0  # A frame of this many cycles of a modulation still passes a sixth of its amplitude.
_HOPS_IN_A_FRAME = 5
_NOTHING_BUT_LINES = 60  # Mean power over the floor. Noise has 1.4, and real, badly damaged bearings up to 50.


def local_median(values: np.ndarray, width: int) -> np.ndarray:
    """The floor under the peaks of `values` (..., n): medians of half-overlapping blocks, joined by straight lines."""
    n = values.shape[-1]
    width = min(width, n)
    hop = max(width // 2, 1)
    # A block is centred on every hop, except that those at the ends are moved inside.
    starts = (np.arange(0, n + hop, hop) - hop).clip(0, n - width)
    blocks = sliding_window_view(values, width, axis=-1)[..., starts, :]
    medians = np.sort(blocks)[..., width // 2, None]  # Vectorised sorting is several times faster than np.median.
    share = np.arange(hop, dtype=values.dtype) / hop
    floor = medians[..., :-1, :] + np.diff(medians, axis=-2) * share
    return floor.reshape(*values.shape[:-1], -1)[..., :n]


def whiten(x: np.ndarray, fs: float, width_hz: float, tone_limit: float = TONE_LIMIT) -> np.ndarray:
    """The signal with a flat noise floor and its tones cut down.

    Tones, such as those of gears or of a sound but wavy race, then carry too little power to beat in the envelope.

    Args:
        x: One channel, of shape (n,).
        fs: The sampling rate in Hz.
        width_hz: The floor is the median over this width, or over a 256th of `fs` if that is more.
        tone_limit: No bin is left higher than this many times the floor.

    Returns:
        A signal of shape (n,), in single precision and an arbitrary unit.
    """
    white = np.empty(len(x), np.float32)
    step = math.ceil(len(x) / math.ceil(len(x) / _BLOCK))
    margin = math.ceil(_TAPER * step)
    for start in range(0, len(x), step):
        first = max(start - margin, 0)  # Neighbouring blocks overlap, so only the signal's own ends fade.
        block = _whiten_block(x[first : start + step + margin], margin, max(width_hz / fs, 1 / 256), tone_limit)
        white[start : start + step] = block[start - first :][:step]
    return white


def _whiten_block(x: np.ndarray, margin: int, width_share: float, tone_limit: float) -> np.ndarray:
    lowest, highest = float(x.min()), float(x.max())
    x = ((x - x.mean(dtype=float)) / (highest - lowest or 1)).astype(np.float32)
    fade = np.hanning(2 * margin + 1)[:margin]
    x[:margin] *= fade
    x[-margin:] *= fade[::-1]
    size = fft.next_fast_len(len(x), real=True)
    spectrum, width = fft.rfft(x, size), max(round(width_share * size), 3)
    amplitude = np.abs(spectrum)
    floor = local_median(amplitude, width)
    if level := _noise_to_add(amplitude, floor):
        spectrum += level * np.random.default_rng(0).standard_normal(2 * len(spectrum), np.float32).view(np.complex64)
        amplitude = np.abs(spectrum)
        floor = local_median(amplitude, width)
    spectrum *= 1 / np.maximum(floor, amplitude / tone_limit)
    return fft.irfft(spectrum, size, norm="ortho")[: len(x)]


def _noise_to_add(amplitude: np.ndarray, floor: np.ndarray) -> float:
    """The level of seeded noise that a spectrum needs before it is whitened, or 0.

    Between the lines of a noiseless signal lie rounding errors and aliases, which repeat. Whitening must not lift them.
    So a spectrum that is nothing but lines gets noise 15 dB down, and any other at least a floor 70 dB down.
    """
    rms = math.sqrt(np.mean(amplitude**2)) or 1.0
    over_the_floor = (amplitude / np.maximum(floor, 1e-9 * rms)) ** 2
    parts = min(16, len(amplitude))
    means = over_the_floor[: len(amplitude) // parts * parts].reshape(parts, -1).mean(axis=1)
    is_nothing_but_lines = np.median(means) > _NOTHING_BUT_LINES
    if is_nothing_but_lines:
        return rms * 10 ** (-15 / 20) / math.sqrt(2)
    least = rms * 10 ** (-70 / 20)
    return least if floor.min() < least else 0.0


def filter_bank(fs: float, narrowest: float, levels: int = 5) -> list[Band]:
    """The whole band, then its halves, quarters and so on, each overlapping the next by half.

    Args:
        fs: The sampling rate in Hz.
        narrowest: No band but the whole one is narrower than this, in Hz.
        levels: The number of different widths, at most.
    """
    bands = [(0.0, fs / 2)]
    for level in range(1, levels):
        width = fs / 2 / 2**level
        if width >= narrowest:
            bands += [(i * width / 2, i * width / 2 + width) for i in range(2 ** (level + 1) - 1)]
    return bands


def band_powers(x: np.ndarray, fs: float, bands: Sequence[Band], top_hz: float) -> tuple[np.ndarray, float]:
    """The squared envelope of each band: a spectrogram with very short frames, summed over the band's bins.

    Args:
        x: One channel, of shape (n,).
        fs: The sampling rate in Hz.
        bands: Pairs (low, high) in Hz.
        top_hz: The fastest modulation that the envelopes must follow.

    Returns:
        The envelopes, of shape (bands, frames), and their own sampling rate in Hz.
    """
    hop = max(round(_FRAME_CYCLES * fs / top_hz / _HOPS_IN_A_FRAME), 1)
    length = _HOPS_IN_A_FRAME * hop
    window = np.hanning(length + 1)[:-1].astype(np.float32)
    size = fft.next_fast_len(length, real=True)
    centres, half_bin = fft.rfftfreq(size, 1 / fs), fs / size / 2
    low, high = np.array(bands, float).T[..., None]
    overlap = np.minimum(high, centres + half_bin) - np.maximum(low, centres - half_bin)
    weights = np.maximum(overlap / (2 * half_bin), 0).astype(np.float32)

    frames = sliding_window_view(x, length)[::hop]
    powers = np.empty((len(bands), len(frames)), np.float32)
    step = max(_BLOCK // length, 1)
    for start in range(0, len(frames), step):
        spectra = fft.rfft(frames[start : start + step] * window, size)
        powers[:, start : start + step] = weights @ (spectra.real**2 + spectra.imag**2).T
    return powers, fs / hop


def tamed(powers: np.ndarray) -> np.ndarray:
    """The logarithm of envelopes (rows, n), so that a stray knock does not raise the floor under every line."""
    usual = np.median(powers[:, :: max(powers.shape[1] // 500, 1)], axis=1, keepdims=True)
    least = 1e-6 * powers.mean(axis=1, keepdims=True) + 1e-30  # An envelope may be zero most of the time.
    return np.log1p(powers / (usual + least))
