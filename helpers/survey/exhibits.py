"""Evidence that is small enough to keep for a picture after its recording has been let go."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

import numpy as np

from helpers.result import Result
from helpers.signals.recording import Recording
from helpers.signals.spectra import power_density

if TYPE_CHECKING:
    from helpers.models import Diagnoser, Verdict

OUTLINE_POINTS = 800
SPECTRUM_SEGMENT = 4096


@dataclass(frozen=True, eq=False, repr=False)
class Outline(Result):
    """The `lowest` and `highest` sample of one channel in the short stretches that start at `times` (seconds)."""

    channel: str
    unit: str | None
    times: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray

    @classmethod
    def of(cls, recording: Recording) -> Self:
        """The outline of a recording's first channel."""
        starts = np.unique(np.linspace(0, recording.n, OUTLINE_POINTS, endpoint=False).astype(int))
        lowest, highest = np.minimum.reduceat(recording.x, starts), np.maximum.reduceat(recording.x, starts)
        return cls(recording.channels[0], recording.unit, starts / recording.fs, lowest, highest)


@dataclass(frozen=True, eq=False, repr=False)
class PlainSpectrum(Result):
    """The RMS `amplitude` at `frequencies` (Hz) of the loudest channel of a recording that gives no velocity."""

    channel: str
    frequencies: np.ndarray
    amplitude: np.ndarray

    @classmethod
    def of(cls, recording: Recording) -> Self:
        loudest = int(recording.samples.std(axis=1).argmax())
        frequencies, density = power_density(recording.samples[loudest], recording.fs, SPECTRUM_SEGMENT)
        resolution = recording.fs / min(SPECTRUM_SEGMENT, recording.n)
        return cls(recording.channels[loudest], frequencies, np.sqrt(density * resolution))


@dataclass(frozen=True, eq=False, repr=False)
class Answer(Result):
    """A model's `verdict`, and what each of its `stages` made of the recording's middle window at `fs` Hz."""

    verdict: "Verdict"
    stages: dict[str, np.ndarray] = field(default_factory=dict)
    fs: float = 1.0

    @classmethod
    def of(cls, verdict: "Verdict", model: "Diagnoser", recording: Recording) -> Self:
        # Twice the window is cut, so that resampling leaves at least one whole window.
        reach = round(model.window_ * recording.fs / model.fs_)
        middle = recording.n // 2
        piece = model.intake_.conform(recording.cut(max(middle - reach, 0), middle + reach))
        return cls(verdict, model.stages(piece.x[: model.window_]), model.fs_)
