"""Overall vibration severity, as ISO 20816 measures it: the RMS velocity in the worst direction."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from helpers.errors import InputError
from helpers.result import Result
from helpers.signals.recording import UNITS, Recording
from helpers.signals.spectra import power_density
from helpers.signals.zones import ASSUMED_ZONES, Zones

BAND = (10.0, 1000.0)
"""The standard's band in Hz, for machines that turn at 600 rpm or more."""

SLOW_BAND_START = 2.0
"""Where the band starts, in Hz, for slower machines."""

SEGMENT_SECONDS = 2.0
"""The spectrum is averaged over pieces of this length, so its bins are 0.5 Hz apart."""

FEWEST_CYCLES = 2
"""Cycles of the band's lowest frequency that a recording must hold."""

LINE_HALF_WIDTH = 2
"""The Hann window spreads a tone over this many bins on each side."""

# How often each quantity is integrated over time to give velocity.
_INTEGRATIONS = {"acceleration": 1, "velocity": 0, "displacement": -1}


@dataclass(frozen=True, eq=False, repr=False)
class VelocitySpectrum(Result):
    """The mean square velocity in each bin: `power` has the shape (channels, bins), in (mm/s)², at `frequencies` Hz.

    The bins cover the standard's band, so the square root of a row's sum is that channel's overall velocity.
    """

    frequencies: np.ndarray
    power: np.ndarray
    channels: tuple[str, ...]

    @property
    def rms(self) -> np.ndarray:
        """Each channel's overall velocity in mm/s."""
        return np.sqrt(self.power.sum(axis=1))

    @property
    def resolution(self) -> float:
        """The distance between two bins in Hz."""
        return float(self.frequencies[1] - self.frequencies[0])


@dataclass(frozen=True, eq=False, repr=False)
class Severity(Result):
    """How rough a machine runs in its worst `channel`.

    `velocity_mm_s` is the RMS velocity within `band` (Hz), and `zone` its letter under `zones`. `peak_mm_s` is the
    largest velocity in that band, and `crest_factor` the peak over the RMS: 1.41 for a tone, about 4 for noise.
    """

    velocity_mm_s: float
    zone: str
    channel: str
    peak_mm_s: float
    crest_factor: float
    band: tuple[float, float]
    zones: Zones
    spectrum: VelocitySpectrum


def velocity_spectrum(recording: Recording, shaft_hz: float | None = None) -> VelocitySpectrum:
    """The spectrum of every channel's velocity, within the standard's band as far as the recording reaches.

    Args:
        recording: Acceleration, velocity or displacement, with its unit. Convert volts with `Recording.to_unit`.
        shaft_hz: The shaft's speed, which lowers the band's start below 600 rpm. By default the recording's.
    """
    segment = min(fft.next_fast_len(round(SEGMENT_SECONDS * recording.fs), real=True), recording.n)
    resolution = recording.fs / segment
    low, high = _band(recording, shaft_hz or recording.shaft_hz, resolution)
    frequencies, density = power_density(recording.samples, recording.fs, segment)
    inside = (frequencies >= low) & (frequencies <= high)
    gain = np.abs(_to_mm_per_second(recording, frequencies[inside]))
    return VelocitySpectrum(frequencies[inside], density[:, inside] * resolution * gain**2, recording.channels)


def measure_severity(recording: Recording, shaft_hz: float | None = None, zones: Zones = ASSUMED_ZONES) -> Severity:
    """The velocity, zone, peak and crest factor of a recording's roughest channel.

    Args:
        recording: Acceleration, velocity or displacement, with its unit.
        shaft_hz: The shaft's speed, which lowers the band's start below 600 rpm. By default the recording's.
        zones: The machine's class, from `helpers.signals.ZONES`.

    Example:
        >>> shaking = 0.2 * np.sin(2 * np.pi * 50 * np.arange(20_000) / 10_000)
        >>> severity = measure_severity(Recording(shaking, fs=10_000, unit="g"))
        >>> round(severity.velocity_mm_s, 2), severity.zone
        (4.41, 'B')
    """
    spectrum = velocity_spectrum(recording, shaft_hz)
    worst = int(spectrum.rms.argmax())
    velocity = float(spectrum.rms[worst])
    band = float(spectrum.frequencies[0]), float(spectrum.frequencies[-1])
    peak = _peak_velocity(recording.pick(worst), band)
    crest_factor = peak / velocity if velocity else 0.0
    zone = zones.zone_of(velocity)
    return Severity(velocity, zone, recording.channels[worst], peak, crest_factor, band, zones, spectrum)


def velocity_rms(recording: Recording) -> float:
    """The RMS velocity in mm/s of the roughest channel of `recording`, which must state its unit."""
    return float(velocity_spectrum(recording).rms.max())


def _band(recording: Recording, shaft_hz: float | None, resolution: float) -> tuple[float, float]:
    """The standard's band for this speed, cut to what the recording's length and rate can show."""
    low, high = BAND
    lowest_measurable = FEWEST_CYCLES / recording.duration
    if lowest_measurable > low:
        raise InputError(
            f"{recording.duration:.2g} s is too short to measure down to {low:g} Hz. "
            f"Record {FEWEST_CYCLES / low:g} s or more."
        )
    if shaft_hz is not None:
        # A shaft that turns just above the band's start must not lose a part of its own line.
        low = SLOW_BAND_START if shaft_hz < low else min(low, shaft_hz - LINE_HALF_WIDTH * resolution)
    high = min(high, recording.bandwidth or high)
    if high < 2 * BAND[0]:
        raise InputError(f"The recording holds nothing above {high:g} Hz. Record at {2 * BAND[1]:,.0f} Hz or more.")
    return max(low, lowest_measurable), high


def _to_mm_per_second(recording: Recording, frequencies: np.ndarray) -> np.ndarray:
    """The complex factor that turns the recording's spectrum at `frequencies` into velocity in mm/s."""
    quantity, size_in_si = UNITS.get(recording.unit or "", ("", 1.0))
    if quantity not in _INTEGRATIONS:
        raise InputError(
            f"Velocity cannot be worked out from {recording.unit or 'an unknown unit'}. "
            "State the unit, and for volts the sensitivity in mV/g."
        )
    return 1000 * size_in_si / (2j * np.pi * frequencies) ** _INTEGRATIONS[quantity]


def _peak_velocity(recording: Recording, band: tuple[float, float]) -> float:
    """The largest size of the first channel's velocity within `band`, in mm/s."""
    from scipy.signal.windows import tukey  # Slow to import.

    # The transform joins the recording's end to its start. Fading both keeps that joint from ringing as a peak.
    faded = (recording.x - recording.x.mean()) * tukey(recording.n, alpha=0.2)
    length = fft.next_fast_len(recording.n, real=True)
    frequencies = fft.rfftfreq(length, 1 / recording.fs)
    inside = (frequencies >= band[0]) & (frequencies <= band[1])
    spectrum = fft.rfft(faded, length)
    spectrum[~inside] = 0
    spectrum[inside] *= _to_mm_per_second(recording, frequencies[inside])
    return float(np.abs(fft.irfft(spectrum, length)).max())
