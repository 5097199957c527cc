"""Spectra over their own noise floor, so that the height of a line says how unlikely it is in noise."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from helpers.condition.bands import local_median
from helpers.signals.spectra import power_density

REVOLUTIONS = 64
"""In one segment of an averaged spectrum. Finer lines than that gives are blurred by slip and wandering speed."""

POINTS = 3
"""Points of a spectrum in one bin of its resolution."""

_FLOOR_BINS = 48
_LOBE_BINS = 2  # The half-width of a line under Hann's window.
_NOISE_BINS = 1.5  # Its area over its height.
_PEAK = 3.0  # Lower peaks than this, in power over the floor, are noise and not worth erasing.


@dataclass(frozen=True)
class Lines:
    """Power spectra divided by the local mean of their noise.

    Attributes:
        ratio: The spectra, of shape (rows, points). Noise has a mean of 1.
        step: The distance between points, in Hz.
        averages: The number of independent segments that each spectrum is the mean of.
    """

    ratio: np.ndarray
    step: float
    averages: float

    @classmethod
    def of(cls, signals: np.ndarray, fs: float, shaft_hz: float, top_hz: float) -> "Lines":
        """Welch's spectra of `signals` (rows, n) up to `top_hz`, in segments of about `REVOLUTIONS` turns."""
        n = signals.shape[1]
        # The segments overlap by half and are stretched a little, so that they use every sample.
        segments = max(round(2 * n / (REVOLUTIONS * fs / shaft_hz)) - 1, 1)
        frequencies, power = power_density(signals, fs, 2 * (n // (segments + 1)), padding=POINTS)
        power = power[:, : np.searchsorted(frequencies, top_hz) + 1]
        averages = 1 + 0.9 * (segments - 1)  # Overlapping segments are not quite independent.
        median_of_noise = special.gammaincinv(averages, 0.5) / averages
        mean = local_median(power, _FLOOR_BINS * POINTS) / np.float32(median_of_noise)
        return cls(power / np.maximum(mean, 1e-12 * power.max() + 1e-30), float(frequencies[1]), averages)

    @property
    def bin(self) -> float:
        """The resolution in Hz."""
        return POINTS * self.step

    def rows(self, which: slice | ArrayLike) -> "Lines":
        """The same spectra, with only some rows."""
        return replace(self, ratio=self.ratio[which])  # type: ignore[index]

    def at(self, hz: ArrayLike) -> np.ndarray:
        """The ratio at frequencies `hz` of any shape, with the rows first. Beyond the spectrum there is no line."""
        index = np.rint(np.asarray(hz) / self.step).astype(int)
        inside = (index > POINTS) & (index < self.ratio.shape[1])
        return np.where(inside, self.ratio[:, index * inside], np.float32(1))

    def surprise(self, hz: ArrayLike) -> np.ndarray:
        """The log-likelihood ratio of a line against noise. Noise exceeds s with a probability below exp(-s)."""
        ratio = np.maximum(self.at(hz), 1)
        return self.averages * (ratio - 1 - np.log(ratio))

    def gathered(self, hz: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """The ratio that one sharp line would have, if it held all the power over the floor within `reach` of `hz`."""
        excess = np.cumsum(self.ratio - 1, axis=1)
        low, high = np.rint(np.stack([hz - reach, hz + reach]) / self.step).astype(int).clip(0, excess.shape[1] - 1)
        return 1 + (excess[:, high] - excess[:, low]) / (_NOISE_BINS * POINTS)

    def peaks(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the frequency of every peak that stands out of the noise at all."""
        inner = self.ratio[:, 1:-1]
        rows, columns = np.nonzero((inner > _PEAK) & (inner >= self.ratio[:, :-2]) & (inner > self.ratio[:, 2:]))
        return rows, self._between_points(rows, columns + 1)

    def peaks_near(self, rows: np.ndarray | int, hz: np.ndarray) -> np.ndarray:
        """The frequency of the highest point within a bin of each of `hz`, in the row that goes with it."""
        nearby = np.rint(hz / self.step).astype(int)[:, None] + np.arange(-POINTS, POINTS + 1)
        nearby = nearby.clip(1, self.ratio.shape[1] - 2)
        rows = np.broadcast_to(rows, hz.shape)
        tops = nearby[np.arange(len(hz)), self.ratio[rows[:, None], nearby].argmax(axis=1)]
        return self._between_points(rows, tops)

    def without(self, hz: np.ndarray, reach: np.ndarray) -> "Lines":
        """The spectra with each peak flattened that lies within `reach` Hz of one of `hz`: it has been explained."""
        rows, places = self.peaks()
        is_explained = (np.abs(places[:, None] - hz.ravel()) <= reach.ravel()).any(axis=1)
        tops, half_width = np.rint(places[is_explained] / self.step).astype(int), _LOBE_BINS * POINTS
        lobes = tops[:, None] + np.arange(-half_width, half_width + 1)
        cells = rows[is_explained, None], lobes.clip(0, self.ratio.shape[1] - 1)
        ratio = self.ratio.copy()
        ratio[cells] = np.minimum(ratio[cells], 1)
        return replace(self, ratio=ratio)

    def _between_points(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The frequency of each peak: the top of a parabola through the logarithms of it and its two neighbours."""
        left, centre, right = (np.log(self.ratio[rows, columns + side] + 1e-9) for side in (-1, 0, 1))
        offset = (right - left) / np.maximum(2 * centre - left - right, 1e-6) / 2
        return (columns + offset.clip(-0.5, 0.5)) * self.step
