"""The sensor's health, so that a fault of the measurement is never taken for a fault of the machine."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from helpers.condition.hum import Peaks, find_hum, hum_frequencies, without_tones
from helpers.result import Result
from helpers.signals.defects import DEAD_SHARE, clipped_samples, missing_samples, spike_samples, stretches
from helpers.signals.machine import Machine
from helpers.signals.recording import UNITS, Recording
from helpers.signals.spectra import spectrum

BADLY_CLIPPED_SHARE = 0.01
"""With more of its samples at the limit, a channel's spectrum holds harmonics that the machine did not make."""

LOUD_HUM_SHARE = 0.2
"""Hum with this share of the velocity's power raises its RMS by over a tenth. Fainter hum is removed in silence."""

ADVICE = {
    "dead": "Check the cable, the connector and the sensor's power, and measure again.",
    "clipped": "Measure again with a wider range or a less sensitive sensor. The true level is higher.",
    "dropouts": "Check the cable, the connector and the link to the recorder.",
    "spikes": "Check the connector, and lead the cable away from drives and switchgear.",
    "hum": "Check the earthing and the cable's shield. Hum stays when the machine is switched off.",
    "ski slope": "Let the sensor settle, shield it from heat, check its mounting and range, and measure again.",
}

_VELOCITY_BAND = (10.0, 1000.0)  # Hz.
_DRIFT_HZ, _DRIFT_ORDERS = 5.0, 0.3  # Drift is slower than both. A cage, the slowest part, turns at about 0.4 orders.
_DRIFT_OVER_FLOOR = 30.0  # In amplitude. The 1/f noise of a sound sensor stays far below this.
_DRIFT_OVER_VELOCITY = 5.0
_INTEGRATIONS = {"velocity": 0, "displacement": -1}


@dataclass(frozen=True, eq=False, repr=False)
class SensorFault(Result):
    """One fault of one channel.

    Attributes:
        channel: The channel's name.
        kind: "dead", "clipped", "dropouts", "spikes", "hum" or "ski slope".
        sentence: What was measured, and what was done about it.
        advice: What to check.
        fatal: Whether the channel can no longer be trusted.
    """

    channel: str
    kind: str
    sentence: str
    advice: str
    fatal: bool


@dataclass(frozen=True, eq=False, repr=False)
class SensorHealth(Result):
    """What is wrong with a measurement, and what is left of it.

    Attributes:
        faults: The faults of all channels. It is empty for a sound measurement.
        usable: The channels that can be trusted, with dropouts and spikes bridged and with hum and drift removed.
            It is None if no channel can be trusted.
    """

    faults: tuple[SensorFault, ...]
    usable: Recording | None


def check_sensor(recording: Recording, machine: Machine | None = None) -> SensorHealth:
    """Look in every channel for a dead sensor, clipping, dropouts, spikes, mains hum and a ski slope.

    Args:
        recording: The samples as they were recorded, before any resampling or filtering.
        machine: Its speed tells an order of the shaft from hum. Without one, the recording's own speed is used.

    Example:
        >>> x = np.random.default_rng(0).normal(1.0, 0.01, 20_000)
        >>> x[5000:5600] = 0
        >>> health = check_sensor(Recording(x, fs=20_000, unit="g"))
        >>> health.faults[0].sentence
        'The signal drops out once, for 30 ms in all. The gaps were bridged.'
    """
    faults: list[SensorFault] = []
    trusted = {}
    for row in range(len(recording.channels)):
        x, found = mend_channel(recording, row, machine)
        faults += found
        if not any(fault.fatal for fault in found):
            trusted[row] = x
    if not trusted:
        return SensorHealth(tuple(faults), None)
    channels = tuple(recording.channels[row] for row in trusted)
    samples = np.array(list(trusted.values()), recording.samples.dtype)
    return SensorHealth(tuple(faults), replace(recording, samples=samples, channels=channels))


def mend_channel(recording: Recording, row: int, machine: Machine | None) -> tuple[np.ndarray, list[SensorFault]]:
    """The samples of channel number `row`, mended as far as they can be, and its faults."""
    x, fs, name = recording.samples[row], recording.fs, recording.channels[row]
    subject = f"Channel {name}" if len(recording.channels) > 1 else "The signal"
    faults = []

    def report(kind: str, predicate: str, fatal: bool = False) -> None:
        faults.append(SensorFault(name, kind, f"{subject} {predicate}", ADVICE[kind], bool(fatal)))

    missing = missing_samples(x, fs)
    if missing.mean() > DEAD_SHARE:
        report("dead", "is constant." if missing.all() else f"is dead for {missing.mean():.0%} of the time.", True)
        return x, faults
    if missing.any():
        milliseconds = 1000 * missing.sum() / fs
        report("dropouts", f"drops out {_times(missing)}, for {milliseconds:,.4g} ms in all. The gaps were bridged.")
        x = np.where(missing, x[~missing].mean(), x)

    if (spikes := spike_samples(x)).any():
        report("spikes", f"leaps out and back {_times(spikes)}, without an impact's ringing. The spikes were bridged.")
        x = np.interp(np.arange(len(x)), np.flatnonzero(~spikes), x[~spikes])

    if clipped := clipped_samples(x).mean():
        report("clipped", f"is clipped: {clipped:.2%} of it sits at its limit.", clipped > BADLY_CLIPPED_SHARE)

    if recording.duration * _VELOCITY_BAND[1] < 10 or fs < 10 * _VELOCITY_BAND[0]:
        return x, faults  # The spectrum is too coarse or too narrow to show hum or a slope.
    machine = _with_speed(machine or Machine(), recording)
    f, amplitude = spectrum(x, fs)
    f, amplitude = f[f <= _VELOCITY_BAND[1]], amplitude[f <= _VELOCITY_BAND[1]]
    integrations = _INTEGRATIONS.get(UNITS.get(recording.unit or "", ("",))[0], 1)
    velocity_power = (amplitude / np.maximum(f, f[1]) ** integrations) ** 2
    in_band = f >= _VELOCITY_BAND[0]

    peaks = Peaks(amplitude, f[1])
    if hum := find_hum(x, fs, peaks, machine):
        is_loud = velocity_power[abs(f - hum.hz) < 2 * f[1]].sum() > LOUD_HUM_SHARE * velocity_power[in_band].sum()
        # Twice the mains may be the motor's own vibration, so it goes only with hum that is reported.
        x = without_tones(x, fs, hum_frequencies(hum, peaks, even=is_loud))
        if is_loud:
            doubt = "" if machine.shaft_hz else f" If the shaft turns at {60 * hum.hz:,.0f} rpm, state its speed."
            report("hum", f"holds mains hum at {hum.hz:.1f} Hz, which was removed.{doubt}")

    drift_hz = min(_DRIFT_HZ, _DRIFT_ORDERS * np.min(machine.shaft_hz or np.inf))
    if integrations >= 0 and _has_ski_slope(f, amplitude, velocity_power, drift_hz):
        if _slope_fills_the_band(f, amplitude, velocity_power):
            report("ski slope", "has a ski slope: a drift that swamps the velocity at low frequencies.", True)
        else:
            report("ski slope", f"has a ski slope: a drift below {drift_hz:.2g} Hz, which was removed.")
            x = _without_drift(x, fs, drift_hz)
    return x, faults


def _times(mask: np.ndarray) -> str:
    count = len(stretches(mask)[0])
    return "once" if count == 1 else f"{count:,} times"


def _with_speed(machine: Machine, recording: Recording) -> Machine:
    """The machine, at the speed that the recording has measured or else at the stated one."""
    if recording.speed is not None and recording.speed.min() > 0:
        return replace(machine, shaft_hz=(recording.speed.min(), recording.speed.max()))
    return replace(machine, shaft_hz=machine.shaft_hz or recording.shaft_hz)


def _has_ski_slope(f: np.ndarray, amplitude: np.ndarray, velocity_power: np.ndarray, drift_hz: float) -> bool:
    """Whether the velocity spectrum is highest at its very start, and far higher than a sensor's noise makes it."""
    slow, in_band = (f > 0) & (f <= drift_hz), f >= _VELOCITY_BAND[0]
    if slow.sum() < 3:
        return False
    starts_at_the_top = f[slow][velocity_power[slow].argmax()] <= max(3 * f[1], drift_hz / 4)
    is_over_the_noise = amplitude[slow].max() > _DRIFT_OVER_FLOOR * np.median(amplitude[in_band])
    dwarfs_the_machine = velocity_power[slow].sum() > _DRIFT_OVER_VELOCITY**2 * velocity_power[in_band].sum()
    return bool(starts_at_the_top and is_over_the_noise and dwarfs_the_machine)


def _slope_fills_the_band(f: np.ndarray, amplitude: np.ndarray, velocity_power: np.ndarray) -> bool:
    """Whether the slope still falls in the velocity band's first octave, and gives much of the band's power."""
    low = _VELOCITY_BAND[0]
    foot, beyond = (f >= low) & (f < 2 * low), (f >= 2 * low) & (f < 8 * low)
    still_falls = np.median(amplitude[foot]) > 1.5 * np.median(amplitude[beyond])
    # Medians pass over the machine's own lines. The median power of a noisy bin is ln 2 times its mean.
    slope_power = np.median(velocity_power[foot]) / np.log(2) * foot.sum()
    return bool(still_falls and slope_power > LOUD_HUM_SHARE * velocity_power[f >= low].sum())


def _without_drift(x: np.ndarray, fs: float, drift_hz: float) -> np.ndarray:
    """`x` without its cosines slower than `drift_hz`. Cosines, unlike a Fourier series, need not join at the ends."""
    cosines = fft.dct(x)
    cosines[1 : round(2 * drift_hz * len(x) / fs)] = 0
    return fft.idct(cosines)
