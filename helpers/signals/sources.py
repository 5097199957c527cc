"""The parts that simulated vibration is built from: a turning shaft, tones, impacts and resonances."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft

from helpers.errors import InputError, require_positive
from helpers.limits import MAX_SAMPLES

SHORTEST, LONGEST = 16, MAX_SAMPLES // 10
"""The bounds on a simulated recording's samples. Building one takes about ten arrays of its length."""

SPEED_WANDER = 0.001
"""The share by which the shaft's speed swings about its mean."""

_RING_OUT_SAMPLES = 1024  # Room for the last impact to die away.


class Resonance(NamedTuple):
    """One mode of a structure: its natural frequency in Hz, its damping ratio, and its weight among the others."""

    hz: float
    damping: float
    weight: float = 1.0


class Rig:
    """One run of one machine, with its own random draws. Each method returns one ingredient, of shape (n,).

    Args:
        fs: The sampling rate in Hz.
        duration: The length in seconds.
        shaft_hz: The mean speed in revolutions a second, about which the shaft wanders by `SPEED_WANDER`.
        seed: Sets every random draw.

    Attributes:
        n: The number of samples.
        times: The time of each sample in seconds.
        turns: The shaft's angle at each sample, in revolutions.
    """

    def __init__(self, fs: float, duration: float, shaft_hz: float, seed: int | Sequence[int]) -> None:
        require_positive(fs=fs, duration=duration, shaft_hz=shaft_hz)
        self.fs, self.shaft_hz, self.n = fs, shaft_hz, round(fs * duration)
        if not SHORTEST <= self.n <= LONGEST:
            raise InputError(f"{duration:g} s is {self.n:,} samples. Simulate from {SHORTEST} to {LONGEST:,}.")
        self.rng = np.random.default_rng(seed)
        self.times = np.arange(self.n) / fs
        rate = 2 * np.pi * self.rng.uniform(0.2, 0.6)
        wander = SPEED_WANDER / rate * np.sin(rate * self.times + self.rng.uniform(0, 2 * np.pi))
        self.turns = shaft_hz * (self.times + wander) + self.rng.random()

    def vary(self, value: float, factor: float) -> float:
        """`value` times a log-uniform draw from 1 / `factor` to `factor`."""
        return value * factor ** self.rng.uniform(-1, 1)

    def tones(self, amplitudes: Mapping[float, float]) -> np.ndarray:
        """Sinusoids locked to the shaft, given as {order: amplitude}. Each varies by a quarter from run to run."""
        x = np.zeros(self.n)
        for order, amplitude in amplitudes.items():
            size, phase = self.vary(amplitude, 1.25), self.rng.random()
            if order * self.shaft_hz < self.fs / 2:
                # Single-precision sines are several times faster, and exact enough once whole cycles are dropped.
                cycles = order * self.turns + phase
                x += size * np.sin((2 * np.pi * (cycles - np.floor(cycles))).astype(np.float32))
        return x

    def impacts(self, order: float, slip: float = 0.0, lag: float = 0.0) -> np.ndarray:
        """Impacts `order` times a revolution, with sizes near 1.

        Each interval is off by a random share `slip`, and the errors add up, as they do for rolling elements that
        slide. With `lag`, a second impact follows by that share of an interval: the exit from a long spall.
        """
        # Draw more impacts than the recording can hold. Those that fall outside it are dropped below.
        count = int(1.1 * order * (self.turns[-1] - self.turns[0])) + 3
        steps = np.cumsum(1 + slip * self.rng.standard_normal(count)) - 1 - self.rng.random()
        if lag:
            steps = np.concatenate([steps, steps + lag])
        at = np.interp(self.turns[0] + steps / order, self.turns, np.arange(self.n), left=-1, right=-1)
        at = np.rint(at[at >= 0]).astype(int)
        return np.bincount(at, self.rng.lognormal(0, 0.15, len(at)), self.n)

    def load_zone(self, order: float) -> np.ndarray:
        """The load on a defect that circles `order` times a revolution: Stribeck's law, over a light preload."""
        angle = 2 * np.pi * (order * self.turns + self.rng.random())
        return 0.15 + 0.85 * np.maximum(np.cos(angle), 0) ** 1.5

    def ring(self, force: np.ndarray, resonances: Sequence[Resonance]) -> np.ndarray:
        """The response of damped `resonances` to `force`, scaled to an RMS of 1."""
        size = fft.next_fast_len(self.n + _RING_OUT_SAMPLES, real=True)
        f = fft.rfftfreq(size, 1 / self.fs)
        response = sum(
            weight * 2j * damping * f * hz / (hz**2 - f**2 + 2j * damping * f * hz)
            for hz, damping, weight in resonances
        )
        x = fft.irfft(fft.rfft(force, size) * response, size)[: self.n]
        return x / (x.std() or 1)

    def noise(self) -> np.ndarray:
        """White Gaussian noise with an RMS of 1."""
        return self.rng.standard_normal(self.n)
