"""Overall vibration severity, as ISO 20816 measures it."""

import numpy as np
from scipy import fft

from helpers.errors import InputError
from helpers.signals.recording import UNITS, Recording
from helpers.signals.spectra import spectrum

BAND = (10.0, 1000.0)
"""The standard's band in Hz, for machines that turn at 600 rpm or more."""

_SHORTEST, _SEGMENT = 0.2, 2.0  # Seconds: two cycles of the lowest frequency, and enough to make its edge sharp.
_INTEGRATIONS = {"acceleration": 1, "velocity": 0, "displacement": -1}


def velocity_rms(recording: Recording) -> float:
    """The RMS velocity of the first channel from 10 to 1,000 Hz, in mm/s.

    The recording may hold acceleration, velocity or displacement. Convert volts first, with `Recording.to_unit`.
    """
    quantity, size = UNITS.get(recording.unit or "", ("", 1.0))
    if quantity not in _INTEGRATIONS:
        raise InputError(
            f"Velocity cannot be worked out from {recording.unit or 'an unknown unit'}. "
            "State the unit, and for volts the sensitivity in mV/g."
        )
    if (recording.bandwidth or 0) < BAND[1]:
        raise InputError(f"The recording holds nothing above {recording.bandwidth:g} Hz. Record at 2,000 Hz or more.")
    if recording.duration < _SHORTEST:
        raise InputError(
            f"{recording.duration:.2g} s is too short to measure down to 10 Hz. Record {_SHORTEST} s or more."
        )
    length = min(fft.next_fast_len(round(_SEGMENT * recording.fs), real=True), recording.n)
    starts = np.linspace(0, recording.n - length, -(-2 * (recording.n - length) // length) + 1).astype(int)
    total = 0.0
    for start in starts:
        f, amplitude = spectrum(recording.x[start : start + length], recording.fs)
        inside = (f >= BAND[0]) & (f <= BAND[1])
        total += np.sum((amplitude[inside] / (2 * np.pi * f[inside]) ** _INTEGRATIONS[quantity]) ** 2)
    # A tone's mean square is half its squared amplitude, which the Hann window spreads over 1.5 bins.
    return float(1000 * size * np.sqrt(total / len(starts) / 2 / 1.5))
