"""Mains hum: a line at the supply's own frequency that the shaft does not explain.

A motor's magnetic forces act at twice the mains frequency, and an induction motor turns a little slower than its
field. So a line at exactly 50 or 60 Hz has usually come in through the cable, unless an order of the shaft lies there.
In doubt the line stays the machine's, because removing it could hide an unbalance.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from helpers.signals.machine import SPEED_ERROR, USUAL_MAINS_HZ, Machine
from helpers.signals.spectra import spectrum

MAINS_TOLERANCE = 0.002
"""The share by which a grid's frequency, measured on a recorder's clock, may differ from its nominal value."""

LARGEST_DOUBT_HZ = 0.5
"""A frequency that is known less well could be that of any line of the machine."""

HIGHEST_PLAIN_ORDER = 6
"""Any shaft may have lines up to this order. A higher one needs its neighbours to be seen."""

_PROMINENCE = 4.0  # A line's amplitude over the median around it. Noise reaches this in one bin of 65,000.
_FLOOR_HZ, _FLOOR_BINS = 10.0, 20  # That median reaches at least this far to either side.
_FAINTEST_SHAFT = 0.03  # A neighbour with less of a line's amplitude may be its sideband.
_WRONG_SPEED = 0.15  # The share by which a speed that was guessed or misread may be off.
_HIGHEST_HARMONIC = 9
_BLOCK = 2**14  # Samples that are fitted at once.


@dataclass(frozen=True)
class Line:
    """A peak of the spectrum. `doubt_hz` is about three standard errors of its frequency."""

    hz: float
    amplitude: float
    doubt_hz: float


@dataclass(frozen=True)
class Peaks:
    """Finds lines in a Hann-windowed `amplitude` spectrum whose bins lie `step` Hz apart."""

    amplitude: np.ndarray
    step: float

    @classmethod
    def of(cls, x: np.ndarray, fs: float) -> "Peaks":
        return cls(spectrum(x, fs)[1], fs / len(x))

    def strongest(self, low: float, high: float) -> Line | None:
        """The tallest peak in the bins from `low` to `high` Hz, if it stands clear of the noise around it."""
        first = max(math.floor(low / self.step), 2)
        last = min(math.ceil(high / self.step), len(self.amplitude) - 2)
        if first > last:
            return None
        peak = first + int(self.amplitude[first : last + 1].argmax())
        left, top, right = self.amplitude[peak - 1 : peak + 2].tolist()
        if top < max(left, right):
            return None
        reach = max(round(_FLOOR_HZ / self.step), _FLOOR_BINS)
        around = np.sort(self.amplitude[max(peak - reach, 2) : peak + reach + 1])
        floor = float(around[len(around) // 2])
        if top <= _PROMINENCE * floor:
            return None
        # Under a Hann window, these three bins give a lone tone's frequency and amplitude exactly.
        offset = 2 * (right - left) / (left + 2 * top + right)
        amplitude = top * (1 - offset**2) / float(np.sinc(offset))
        return Line((peak + offset) * self.step, amplitude, 2 * self.step * floor / top)

    def at(self, hz: float, doubt_hz: float = 0.0) -> Line | None:
        """The line at `hz`, give or take `doubt_hz` and the line's own doubt."""
        line = self.strongest(hz - doubt_hz, hz + doubt_hz)
        return line if line and abs(line.hz - hz) <= doubt_hz + line.doubt_hz else None

    def multiple(self, line: Line, factor: float) -> Line | None:
        """The line at `factor` times the frequency of `line`. A tenth of a bin allows for its neighbours' pull."""
        return self.at(factor * line.hz, factor * line.doubt_hz + self.step / 10)

    def height(self, hz: float) -> float:
        """The amplitude at `hz`, whether or not a line stands there."""
        nearest = round(hz / self.step)
        return float(self.amplitude[nearest - 1 : nearest + 2].max(initial=0))

    def mains_line(self, mains_hz: float) -> Line | None:
        """The line at a mains frequency, or at a fraction of one."""
        return self.at(mains_hz, MAINS_TOLERANCE * mains_hz)


def is_hum(line: Line, x: np.ndarray, fs: float, peaks: Peaks, machine: Machine) -> bool | None:
    """Whether a `line` at the mains frequency is hum, or None where only the shaft's speed could tell.

    Args:
        line: The line, from `peaks.mains_line`.
        x: The samples (n,).
        fs: Their rate in Hz.
        peaks: Their spectrum.
        machine: Its speed and vanes, where known.
    """
    if _has_odd_harmonics_alone(line, peaks):
        return True
    if line.doubt_hz > LARGEST_DOUBT_HZ:
        return False
    if machine.shaft_hz is None:
        return False if _has_a_shafts_family(line, peaks) else None
    if _is_a_shaft_order(line, x, fs, peaks, machine):
        return False
    # A stated speed may be wrong. Unless the shaft is seen to turn at it, speeds further off are considered too.
    stated = peaks.strongest(*_speed_range(machine))
    if stated and (stated.amplitude > _FAINTEST_SHAFT * line.amplitude or peaks.multiple(stated, 2)):
        return True
    orders = orders_at(line.hz, machine, _WRONG_SPEED)
    if any(_has_a_root(line, peaks, order) for order in orders if order > 1):
        return False
    return None if 1 in orders and not _shows_a_slipping_motor(peaks, _speed_range(machine)[0], line) else True


def _has_a_root(line: Line, peaks: Peaks, order: int) -> bool:
    """Whether `line` is that multiple of a slower line, which is sharp enough for this to be no accident."""
    root = peaks.multiple(line, 1 / order)
    return root is not None and order * root.doubt_hz <= LARGEST_DOUBT_HZ


def _has_a_shafts_family(line: Line, peaks: Peaks) -> bool:
    """Whether a slower line has this one as a multiple, or this one has the even multiples that hum seldom has."""
    has_a_root = any(_has_a_root(line, peaks, order) for order in range(2, HIGHEST_PLAIN_ORDER + 1))
    return has_a_root or all(peaks.multiple(line, factor) for factor in (2, 4))


def _has_odd_harmonics_alone(line: Line, peaks: Peaks) -> bool:
    """A transformer's stray field has a third and a fifth harmonic. A shaft's family has no such gaps between them."""
    third, fifth = peaks.multiple(line, 3), peaks.multiple(line, 5)
    if not (third and fifth):
        return False
    between = max(peaks.height(factor * line.hz) for factor in (2, 2.5, 3.5, 4))
    return line.amplitude > third.amplitude > 3 * between


def _speed_range(machine: Machine, error: float = SPEED_ERROR) -> tuple[float, float]:
    speeds = np.ravel(machine.shaft_hz or np.inf)
    return speeds.min() * (1 - error), speeds.max() * (1 + error)


def orders_at(hz: float, machine: Machine, error: float = SPEED_ERROR) -> list[int]:
    """The whole orders of the shaft that may lie at `hz`. There are none where the speed is unknown."""
    low, high = _speed_range(machine, error)
    return list(range(max(math.ceil(hz / high), 1), math.floor(hz / low) + 1))


def _is_a_shaft_order(line: Line, x: np.ndarray, fs: float, peaks: Peaks, machine: Machine) -> bool:
    orders = orders_at(line.hz, machine)
    plain = [order for order in orders if order <= HIGHEST_PLAIN_ORDER or order == machine.vanes]
    if not plain:
        return any(peaks.multiple(line, 1 - 1 / order) and peaks.multiple(line, 1 + 1 / order) for order in orders)

    # The line could be the shaft's. It is not, if the shaft's own line is seen at another speed.
    rest = Peaks.of(without_tones(x, fs, [line.hz]), fs)
    low, high = _speed_range(machine)
    if 1 in plain and _shows_a_slipping_motor(rest, low, line):
        return False
    shaft = rest.strongest(low, high)
    if shaft is None:
        # With no first order in sight, a higher one is believed only where the stated speed itself puts it.
        return 1 in plain or bool(orders_at(line.hz, machine, MAINS_TOLERANCE + line.doubt_hz / line.hz))
    order = round(line.hz / shaft.hz)
    is_a_multiple = abs(order * shaft.hz - line.hz) <= order * shaft.doubt_hz + line.doubt_hz + peaks.step / 2
    # What remains beside a first order may be no more than that line's own skirt or sideband.
    return is_a_multiple or 1 in plain


def _shows_a_slipping_motor(rest: Peaks, slowest_hz: float, line: Line) -> bool:
    """Whether a shaft turns a little more slowly than the mains' `line`. Its higher orders lie further from hum's."""
    second = rest.strongest(2 * slowest_hz, 2 * line.hz - 2 * rest.step)
    if second is None or 2 * line.hz - second.hz <= 2 * line.doubt_hz + rest.step:
        return False
    first = rest.multiple(second, 1 / 2)
    if first and first.amplitude > _FAINTEST_SHAFT * line.amplitude:
        return True
    return sum(rest.multiple(second, order / 2) is not None for order in (3, 4, 5)) >= 2


def hum_doubts(band: tuple[float, float], free_mains: Collection[float]) -> list[str]:
    """A warning, if the `band` in Hz that rose holds a mains frequency at which the healthy machine has a line."""
    low, high = band
    taken = [mains for mains in USUAL_MAINS_HZ if mains not in free_mains and 0 < low <= mains <= high]
    return [f"The baseline has a line at {mains:g} Hz, so hum cannot be told from the shaft there." for mains in taken]


def hum_frequencies(line: Line, peaks: Peaks, *, even: bool) -> list[float]:
    """The frequencies in Hz of the hum's `line` and its weaker harmonics: the odd ones, or with `even` all of them."""
    factors = range(2, _HIGHEST_HARMONIC + 1) if even else range(3, _HIGHEST_HARMONIC + 1, 2)
    harmonics = [peaks.multiple(line, factor) for factor in factors]
    return [line.hz] + [harmonic.hz for harmonic in harmonics if harmonic and harmonic.amplitude < line.amplitude]


def without_tones(x: np.ndarray, fs: float, frequencies: Sequence[float]) -> np.ndarray:
    """`x` (n,) less the steady sinusoids at the `frequencies` in Hz that fit it best, by weighted least squares."""
    blocks = np.array_split(np.arange(len(x)), len(x) // _BLOCK + 1)

    def waves(samples: np.ndarray) -> np.ndarray:
        turns = np.outer(np.divide(frequencies, fs), samples)
        phases = (2 * np.pi * (turns - np.floor(turns))).astype(np.float32)  # Single precision is much faster here.
        return np.vstack([np.cos(phases), np.sin(phases), np.ones(len(samples))])

    products = np.zeros((2 * len(frequencies) + 1,) * 2)
    projections = np.zeros(len(products))
    for samples in blocks:
        basis = waves(samples)
        # A Hann weight keeps the machine's own lines out of the fit.
        weighted = basis * np.sin((np.pi / len(x) * samples).astype(np.float32)) ** 2
        products += weighted @ basis.T
        projections += weighted @ x[samples]
    sizes = np.linalg.lstsq(products, projections, rcond=None)[0]
    # The last wave is the offset, which stays.
    return np.concatenate([x[samples] - sizes[:-1] @ waves(samples)[:-1] for samples in blocks])
