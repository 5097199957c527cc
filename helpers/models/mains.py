"""Mains hum that the training data did not have. Beside a shaft's first order, it would be taken for unbalance."""

from dataclasses import replace

import numpy as np

from helpers.condition.hum import Peaks, hum_frequencies, is_hum, without_tones
from helpers.signals.machine import USUAL_MAINS_HZ, Machine
from helpers.signals.recording import Recording

LOUDER = 2.0
"""A line at the mains frequency is new when it has this many times the amplitude that it had in training."""

_WINDOWS = 5  # Of each class, which show whether it has such a line.
_LONGEST = 2**17  # Samples of each of those windows.
_FEWEST_CYCLES = 4


def usual_hum(x: np.ndarray, y: np.ndarray, fs: float) -> np.ndarray:
    """The amplitude (channels, mains frequencies) up to which a line is no news, from windows (count, channels, n)."""
    usual = np.zeros((x.shape[1], len(USUAL_MAINS_HZ)))
    if min(USUAL_MAINS_HZ) * x.shape[-1] / fs < _FEWEST_CYCLES:
        return usual
    for label in np.unique(y):
        own = np.flatnonzero(y == label)
        rows = own[np.linspace(0, len(own) - 1, _WINDOWS).astype(int)]
        amplitudes = [[_amplitudes(channel[:_LONGEST], fs) for channel in x[row]] for row in rows]
        usual = np.maximum(usual, LOUDER * np.median(amplitudes, axis=0))
    return usual


def _amplitudes(x: np.ndarray, fs: float) -> list[float]:
    peaks = Peaks.of(x, fs)
    lines = [peaks.mains_line(mains) for mains in USUAL_MAINS_HZ]
    return [line.amplitude if line else 0.0 for line in lines]


def without_new_hum(
    recording: Recording, usual: np.ndarray, *, also_doubtful: bool
) -> tuple[Recording, dict[float, bool]]:
    """The recording less any hum above the `usual`, and for each mains frequency found whether it is surely hum.

    A line is doubtful when only the shaft's speed, which the recording does not state, could tell.
    """
    machine, fs = Machine(shaft_hz=recording.shaft_hz), recording.fs
    channels, found = list(recording.samples), {}
    for row, x in enumerate(recording.samples):
        peaks = Peaks.of(x, fs)
        for mains, allowed in zip(USUAL_MAINS_HZ, usual[row], strict=True):
            line = peaks.mains_line(mains)
            if line is None or line.amplitude <= allowed:
                continue
            verdict = is_hum(line, x, fs, peaks, machine)
            if verdict is None or verdict:
                found[mains] = bool(verdict)
            if verdict or (verdict is None and also_doubtful):
                # Twice the mains may be the motor's own vibration, so only the odd harmonics go.
                channels[row] = without_tones(channels[row], fs, hum_frequencies(line, peaks, even=False))
    return replace(recording, samples=np.array(channels)) if found else recording, found
