"""Bringing a recording to the rate, bandwidth, unit and channels that a model was trained on, or refusing it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np

from helpers.errors import InputError
from helpers.progress import progress
from helpers.signals.dataset import Dataset
from helpers.signals.recording import Recording

ENOUGH_BANDWIDTH = 0.97
"""The least share of the model's bandwidth that a recording may have. The features ignore the very top."""

CHUNK = 2**19
"""Samples, of all channels together, that are converted and scored at a time."""


def _names(recording: Recording) -> tuple[str, ...] | None:
    """The names of the channels, or None where they are only counted from 0."""
    counted = recording.channels == tuple(map(str, range(len(recording.channels))))
    return None if counted else recording.sensors


@dataclass(frozen=True)
class Intake:
    """What a model expects. `channels` and `unit` are None where the training data did not state them."""

    fs: float
    bandwidth: float
    n_channels: int
    channels: tuple[str, ...] | None = None
    unit: str | None = None

    @classmethod
    def of(cls, dataset: Dataset, fs: float, unit: str | None = None) -> "Intake":
        """What the recordings of `dataset` share: the least bandwidth, and the first unit and channels stated."""
        names = _names(dataset[0])
        if not all(set(names or ()) <= set(r.sensors) for r in dataset):
            names = None  # Some loggers name the channels after the file, which leaves only their positions.
        bandwidth = min(fs / 2, *(r.bandwidth or r.fs / 2 for r in dataset))
        unit = unit or next((r.unit for r in dataset if r.unit), None)
        return cls(fs, bandwidth, len(dataset[0].channels), names, unit)

    def conform(self, recording: Recording) -> Recording:
        """The recording as the model needs it. One that states no unit is taken to be in the model's."""
        recording = self.pick(recording)
        bandwidth = recording.bandwidth or recording.fs / 2
        if bandwidth < ENOUGH_BANDWIDTH * self.bandwidth:
            raise InputError(
                f"{recording.name or 'The recording'} has too little bandwidth: it reaches {bandwidth:g} Hz, and the "
                f"model listens up to {self.bandwidth:g} Hz. Record at a sampling rate of {2 * self.bandwidth:g} Hz "
                f"or more, or train a model at {2 * bandwidth:g} Hz."
            )
        if self.unit and recording.unit:
            recording = recording.to_unit(self.unit)
        if self.bandwidth < ENOUGH_BANDWIDTH * min(bandwidth, self.fs / 2):
            recording = recording.resample(2 * self.bandwidth)  # Drops the band that the training data lacked.
        return recording.resample(self.fs)

    def pick(self, recording: Recording) -> Recording:
        """The channels that the model listens to, in its order."""
        names = _names(recording)
        if names and self.channels == names:
            return recording
        if names and self.channels and all(names.count(name) == 1 for name in self.channels):
            return recording.pick([names.index(name) for name in self.channels])
        by_position = self.n_channels == 1 or not (self.channels and names)
        if by_position and len(recording.channels) == self.n_channels:
            return recording
        raise InputError(
            f"{recording.name or 'The recording'} has the channels {list(recording.channels)}, and the model was "
            f"trained on {list(self.channels) if self.channels else self.n_channels}. Choose the matching ones with "
            "`channel` when reading, or with Recording.pick."
        )

    def batches(self, recording: Recording, window: int) -> Iterator[np.ndarray]:
        """Conformed windows (count, channels, window) that cover the whole recording, a bounded number at a time."""
        n_pieces = int(recording.n * self.fs / recording.fs / max(CHUNK // self.n_channels, 2 * window))
        pieces: Iterable[Recording] = [recording]
        if n_pieces > 1:
            edges = np.arange(n_pieces + 1) * recording.n // n_pieces
            pieces = progress(starmap(recording.cut, pairwise(edges)), "Diagnosing", n_pieces)
        for piece in pieces:
            windows = self.conform(piece).windows(window, 1)
            last = len(windows) - 1
            steps = math.ceil(last / window)
            yield windows[np.arange(steps + 1) * last // max(steps, 1)]
