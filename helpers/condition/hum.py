"""Mains hum: a line at the supply's own frequency that the shaft does not explain.

A motor's magnetic forces act at twice the mains frequency, and an induction motor turns a little slower than its
field. So a line at exactly 50 or 60 Hz has usually come in through the cable, unless an order of the shaft lies there.
"""

import math
from dataclasses import dataclass

import numpy as np

from helpers.signals.machine import Machine
from helpers.signals.spectra import spectrum

MAINS_HZ = (50.0, 60.0)

MAINS_TOLERANCE = 0.002
"""The share by which a grid's frequency, measured on a recorder's clock, may differ from its nominal value."""

NAMEPLATE_TOLERANCE = 0.04
"""The share by which a shaft may differ from its stated speed, through slip and load."""

_PROMINENCE = 4.0  # A line's amplitude over the median around it. Noise reaches this in one bin of 65,000.
_FEWEST_CYCLES = 4
_HIGHEST_HARMONIC = 9
_HIGHEST_PLAIN_ORDER = 6  # Any shaft may have lines up to this order. A higher one needs its family to be seen.


@dataclass(frozen=True)
class Line:
    """A peak of the spectrum. `doubt_hz` is three standard errors of its frequency."""

    hz: float
    amplitude: float
    doubt_hz: float


@dataclass(frozen=True)
class Peaks:
    """Finds lines in a Hann-windowed `amplitude` spectrum whose bins lie `step` Hz apart."""

    amplitude: np.ndarray
    step: float

    def strongest(self, low: float, high: float) -> Line | None:
        """The tallest peak in the bins from `low` to `high` Hz, if it stands clear of the noise around it."""
        first = max(math.floor(low / self.step), 2)
        last = min(math.ceil(high / self.step), len(self.amplitude) - 2)
        if first > last:
            return None
        peak = first + int(self.amplitude[first : last + 1].argmax())
        left, top, right = self.amplitude[peak - 1 : peak + 2]
        reach = max(round(10 / self.step), 20)
        floor = np.median(self.amplitude[max(peak - reach, 2) : peak + reach + 1])
        if top < max(left, right) or top <= _PROMINENCE * floor:
            return None
        # Under a Hann window, these three bins give a lone tone's frequency exactly.
        offset = 2 * (right - left) / (left + 2 * top + right)
        return Line(float((peak + offset) * self.step), float(top), float(2 * self.step * floor / top))

    def at(self, hz: float, doubt_hz: float = 0.0) -> Line | None:
        """The line at `hz`, give or take `doubt_hz` and the line's own doubt."""
        line = self.strongest(hz - doubt_hz, hz + doubt_hz)
        return line if line and abs(line.hz - hz) <= doubt_hz + line.doubt_hz else None

    def multiple(self, line: Line, factor: float) -> Line | None:
        """The line at `factor` times the frequency of `line`."""
        return self.at(factor * line.hz, factor * line.doubt_hz + self.step / 10)


def find_hum(x: np.ndarray, fs: float, peaks: Peaks, machine: Machine) -> Line | None:
    """The line of mains hum in `x` (n,), whose spectrum is `peaks`, or None. In doubt, a line is the machine's."""
    for mains in [machine.mains_hz] if machine.mains_hz else MAINS_HZ:
        if mains < _FEWEST_CYCLES * peaks.step:
            continue
        line = peaks.at(mains, MAINS_TOLERANCE * mains)
        if line and (_has_odd_harmonics_alone(line, peaks) or not _is_a_shaft_order(line, x, fs, peaks, machine)):
            return line
    return None


def _has_odd_harmonics_alone(line: Line, peaks: Peaks) -> bool:
    """A transformer's stray field has a third and a fifth harmonic. A shaft's family has no such gaps."""
    has_odd = all(peaks.multiple(line, factor) for factor in (3, 5))
    return has_odd and not any(peaks.multiple(line, factor) for factor in (1.5, 2.5, 4))


def _is_a_shaft_order(line: Line, x: np.ndarray, fs: float, peaks: Peaks, machine: Machine) -> bool:
    if machine.shaft_hz is None:
        return any(peaks.multiple(line, 1 / order) for order in range(2, _HIGHEST_PLAIN_ORDER + 1))

    slowest, fastest = np.broadcast_to(machine.shaft_hz, 2)
    low, high = slowest * (1 - NAMEPLATE_TOLERANCE), fastest * (1 + NAMEPLATE_TOLERANCE)
    orders = range(math.ceil((line.hz - line.doubt_hz) / high), math.floor((line.hz + line.doubt_hz) / low) + 1)
    if any(peaks.multiple(line, 1 / order) for order in orders if order > 1):
        return True
    if not any(order <= _HIGHEST_PLAIN_ORDER or order == machine.vanes for order in orders):
        return False

    # The line could be the shaft's. It is not, if the shaft's own line is seen at another speed.
    rest = Peaks(spectrum(without_tones(x, fs, [line.hz]), fs)[1], peaks.step)
    shaft = rest.strongest(low, high)
    if shaft is None:
        return True
    order = round(line.hz / shaft.hz)
    if abs(order * shaft.hz - line.hz) <= order * shaft.doubt_hz + peaks.step:
        return True
    # What remains beside a first order may be that line's own skirt, so the other speed must show its second order.
    return 1 in orders and rest.multiple(shaft, 2) is None


def hum_frequencies(line: Line, peaks: Peaks, *, even: bool) -> list[float]:
    """The frequencies in Hz of the hum's `line` and its weaker harmonics: the odd ones, or with `even` all of them."""
    factors = range(2, _HIGHEST_HARMONIC + 1) if even else range(3, _HIGHEST_HARMONIC + 1, 2)
    harmonics = [peaks.multiple(line, factor) for factor in factors]
    return [line.hz] + [harmonic.hz for harmonic in harmonics if harmonic and harmonic.amplitude < line.amplitude]


def without_tones(x: np.ndarray, fs: float, frequencies: list[float]) -> np.ndarray:
    """`x` (n,) less the steady sinusoid that fits it best at each of the `frequencies` in Hz."""
    samples = np.arange(len(x))
    # A Hann weight keeps the offset and the machine's own lines out of the fit.
    weight = 1 - np.cos((2 * np.pi / len(x) * samples).astype(np.float32))
    weighted = (x - x.mean()) * weight / weight.sum()
    for hz in frequencies:
        turns = hz / fs * samples
        phase = (2 * np.pi * (turns - np.floor(turns))).astype(np.float32)  # Single precision is ten times as fast.
        for wave in (np.cos(phase), np.sin(phase)):
            x = x - 2 * float(weighted @ wave) * wave
    return x
