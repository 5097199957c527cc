"""The envelope spectra of one channel, band by band, and how high a damaged bearing's lines stand in each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from helpers.condition.bands import Band, band_powers, filter_bank, tamed, whiten
from helpers.condition.lines import REVOLUTIONS, Lines

HARMONICS = 4
"""How many harmonics of each fault's rate are examined."""

CLEAR = 5.5
"""Times the noise floor that a fault's first two harmonics must reach in the whole band, over 64 revolutions.

Noise stays far below this. It is set by real, sound bearings, whose wavy races leave true but low lines.
"""

CLEAR_IN_A_BAND = 8.0
"""The same in a quarter of the band or less, where the lines of a sound bearing are not diluted."""

_TONES_KEPT = 30.0  # The limit on a tone, in times the floor, where impacts without slip are looked for.
_BY_PRODUCTS = 1000.0  # Lines this far under a band's highest, in power, come from the logarithm and from aliasing.


@dataclass(frozen=True)
class Envelopes:
    """Envelope spectra, with one row for each band.

    Attributes:
        lines: The spectra over their noise floor.
        bands: Each row's band, (low, high) in Hz.
        bars: For each row, the amplitude over the floor that names a fault.
        keeps_tones: For each row, whether the band's tones were left in.
    """

    lines: Lines
    bands: list[Band]
    bars: np.ndarray
    keeps_tones: np.ndarray

    @classmethod
    def of(
        cls, x: np.ndarray, fs: float, shaft_hz: float, fastest_hz: float, bands: Sequence[Band] | None = None
    ) -> "Envelopes":
        """The spectra of one channel `x`, for impacts that come up to `fastest_hz` times a second.

        Impacts that never slip repeat exactly, so they consist of tones, which whitening cuts away. The wide, high
        bands are therefore examined a second time with their tones.
        """
        top_hz = HARMONICS * fastest_hz
        without_tones = list(bands or filter_bank(fs, top_hz))
        high_bands = [(low, high) for low, high in filter_bank(fs, 1.5 * top_hz, levels=4) if low > 0]
        with_tones = list(bands or high_bands or without_tones)
        powers, rate = band_powers(whiten(x, fs, 2 * fastest_hz), fs, without_tones, top_hz)
        tonal, _ = band_powers(whiten(x, fs, 2 * fastest_hz, _TONES_KEPT), fs, with_tones, top_hz)
        # The logarithm would give two beating tones the many harmonics of impacts, so the tonal rows go without it.
        rows = np.vstack([tamed(powers), tonal / tonal.mean(axis=1, keepdims=True)])
        lines = Lines.of(rows, rate, shaft_hz, 1.1 * top_hz)
        excess = np.maximum(lines.ratio.max(axis=1, keepdims=True) / _BY_PRODUCTS, 1)

        halvings = [math.log2(fs / 2 / (high - low)) for low, high in without_tones]
        bars = np.r_[np.interp(halvings, [0, 2], [CLEAR, CLEAR_IN_A_BAND]), [CLEAR_IN_A_BAND] * len(with_tones)]
        # Over the floor, a sharp line grows with the root of the revolutions in a segment, and one that slip has
        # blurred not at all. The bars follow the middle course.
        bars *= (shaft_hz / lines.bin / REVOLUTIONS) ** 0.25
        keeps_tones = np.arange(len(rows)) >= len(without_tones)
        return cls(replace(lines, ratio=lines.ratio / excess), without_tones + with_tones, bars, keeps_tones)
