"""What one measuring point is like while its machine is healthy, and how a new recording differs from that."""

import os
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Self

import numpy as np

from helpers.condition.change import Change, HealthyChannel, Rules, as_features, nearest_speed
from helpers.condition.levels import STOPPED_DB, Bands
from helpers.condition.novelty import Novelty
from helpers.condition.sensor import mains_left_free, mend_channel, with_speed
from helpers.errors import InputError
from helpers.signals.machine import Machine
from helpers.signals.recording import SAME_RATE, Recording
from helpers.stored import State, read_state, write_state

FORMAT_VERSION = 1
"""The version of the saved state. It also stands for the way in which `Bands.levels` measures."""

FEWEST_RECORDINGS = 2

_FLAT_SHARE = 0.8  # Recorders' anti-aliasing filters are flat up to about this share of half their rate.
_STATUSES = ("ok", "watch", "alarm")


class Baseline:
    """The band levels of one measuring point while its machine is healthy, at each speed that was recorded.

    Args:
        rules: Other margins than the default `Rules`.

    Attributes:
        notes: What `fit` left out or doubted, as sentences.

    Example:
        >>> noise = np.random.default_rng(0).normal(size=(3, 20_000))
        >>> baseline = Baseline().fit([Recording(x, 10_000) for x in noise[:2]])
        >>> [baseline.compare(Recording(gain * noise[2], 10_000)).status for gain in (1, 5, 0.1)]
        ['ok', 'alarm', 'watch']
    """

    def __init__(self, rules: Rules | None = None) -> None:
        self.rules = rules or Rules()
        self.notes: tuple[str, ...] = ()
        self._channels: list[HealthyChannel] = []

    def __repr__(self) -> str:
        learnt = ", ".join(f"channel {known.sensor} from {len(known.levels)} recordings" for known in self._channels)
        return f"Baseline({learnt or 'not fitted'})"

    def fit(self, recordings: Iterable[Recording], machine: Machine | None = None) -> Self:
        """Learn from two or more healthy recordings of one point.

        Args:
            recordings: A list or a `Dataset`. Rates and lengths may differ, and so may units of one quantity. Give
                each its `shaft_hz` if the machine runs at several speeds.
            machine: The nameplate, whose speed serves for recordings that state none.
        """
        healthy = [recordings] if isinstance(recordings, Recording) else list(recordings)
        if len(healthy) < FEWEST_RECORDINGS or not all(isinstance(r, Recording) for r in healthy):
            raise InputError(f"A baseline needs a list of {FEWEST_RECORDINGS} or more healthy Recordings from hp.read.")
        notes: list[str] = []
        self._channels = []
        self._unit = next((r.unit for r in healthy if r.unit), None)
        healthy = [self._in_unit(replace(r, name=r.name or f"Recording {i}"), notes) for i, r in enumerate(healthy)]

        self._sensors = max((r.sensors for r in healthy), key=len)
        self._fs = min(r.fs for r in healthy)
        self._seconds = min(r.duration for r in healthy)
        self._top_hz = min(_comparable_hz(r, self._fs) for r in healthy)
        speeds = np.array([_speed_of(r, machine) for r in healthy])
        slowest = min(speeds[~np.isnan(speeds)], default=None)
        self._bands = Bands.suited_to(round(self._seconds * self._fs), self._fs, slowest)

        learnt = [self._learn(sensor, healthy, machine, notes) for sensor in self._sensors]
        self._channels = [known for known in learnt if known]
        self.notes = tuple(dict.fromkeys(notes))
        if not self._channels:
            raise InputError(
                " ".join([f"No channel has {FEWEST_RECORDINGS} recordings to trust.", *self.notes, "Record more."])
            )
        return self

    def _learn(
        self, sensor: str, healthy: list[Recording], machine: Machine | None, notes: list[str]
    ) -> HealthyChannel | None:
        """Measure one channel in each recording. It is None if too few of them can be trusted."""
        rows = [(r, _row_of(r, sensor, self._sensors, notes)) for r in healthy]
        healthy = [replace(r, samples=r.samples[row], channels=()) for r, row in rows if row is not None]
        free_mains = mains_left_free(healthy)
        tolerance = self.rules.speed_tolerance
        measured = []
        for recording in healthy:
            channel = mend_channel(recording, 0, _machine_of(recording, machine), free_mains)
            measured.append(self._bands.trusted_levels(channel, (1, 1 - tolerance, 1 + tolerance)))
            for fault in channel.faults:
                if fault.fatal:
                    notes.append(f"{recording.name}, channel {sensor}, is left out. {fault.sentence}")
        levels, speeds = np.array(measured), np.array([_speed_of(r, machine) for r in healthy])

        kept = ~np.isnan(levels).any(axis=(1, 2))
        overall = levels[:, 0, -1]
        for i in np.flatnonzero(kept):
            alike, _ = nearest_speed(speeds, speeds[i], tolerance)
            if overall[i] < np.median(overall[alike & kept]) - STOPPED_DB:
                kept[i] = False
                notes.append(f"{healthy[i].name}, channel {sensor}, is left out, because it is all but silent.")
        if kept.sum() < FEWEST_RECORDINGS:
            return None

        n_bands = int(self._below(self._top_hz)[:-1].sum())
        novelty = Novelty(least_limit=self.rules.watch_db, one_condition_limit=self.rules.watch_db)
        novelty.fit(as_features(levels[kept, 0], n_bands), groups=np.arange(kept.sum()))
        return HealthyChannel(
            sensor, self._unit, self._bands, self._seconds, levels[kept], speeds[kept], free_mains, novelty
        )

    def compare(self, recording: Recording, machine: Machine | None = None) -> Change:
        """Compare every channel with the healthy recordings of the same speed, and report the worst.

        Args:
            recording: A new recording of the same point. Its rate and length may differ from the baseline's.
            machine: The nameplate, whose speed serves if the recording states none.

        Raises:
            InputError: If its unit or channels do not fit, it is too short, or no channel can be trusted.
        """
        self._require_fitted()
        if not isinstance(recording, Recording):
            raise InputError("compare takes a Recording. Read a file with hp.read, or use hp.Recording(samples, fs).")
        title, frame_seconds = recording.name or "The recording", self._bands.frame_seconds
        if recording.duration < frame_seconds * (1 - SAME_RATE):
            raise InputError(f"{title} is too short for this baseline. Record {frame_seconds:.2g} s or more.")
        warnings: list[str] = []
        recording = self._in_unit(recording, warnings)
        top_hz = min(self._top_hz, _comparable_hz(recording, self._fs))
        if top_hz < self._top_hz * (1 - SAME_RATE):
            warnings.append(f"The sampling rates differ, so only the bands below {top_hz:,.0f} Hz are compared.")

        changes = []
        for known in self._channels:
            row = _row_of(recording, known.sensor, self._sensors, warnings)
            if row is None:
                continue
            channel = mend_channel(recording, row, _machine_of(recording, machine), known.free_mains)
            warnings += [fault.sentence for fault in channel.faults]
            levels = np.where(self._below(top_hz), self._bands.trusted_levels(channel)[0], np.nan)
            if not np.isnan(levels).all():
                shaft_hz = _speed_of(recording, machine)
                changes.append(known.judge(channel.name, levels, shaft_hz, recording.duration, self.rules))
        if not changes:
            raise InputError(" ".join([f"{title} has no channel to compare with the baseline.", *warnings]))
        if len(recording.channels) > len(self._channels):
            known_names = ", ".join(known.sensor for known in self._channels)
            warnings.append(f"Not every channel is compared, because the baseline holds only: {known_names}.")

        worst = max(changes, key=lambda change: (_STATUSES.index(change.status), change.score_db, change.fall_db))
        names_channel = len(recording.channels) > 1 and worst.status != "ok"
        reason = f"In channel {worst.channel}, {worst.reason}" if names_channel else worst.reason
        all_warnings = tuple(dict.fromkeys([*worst.warnings, *warnings]))
        return replace(worst, reason=reason[0].upper() + reason[1:], warnings=all_warnings)

    def _below(self, top_hz: float) -> np.ndarray:
        """Mark the columns of the levels that end below `top_hz`."""
        return np.array([high <= top_hz * (1 + SAME_RATE) for _, high in self._bands.spans])

    def _in_unit(self, recording: Recording, notes: list[str]) -> Recording:
        if recording.unit and self._unit:
            return recording.to_unit(self._unit)
        if recording.unit or self._unit:
            unit = recording.unit or self._unit
            notes.append(f"Not every recording states its unit, so all are taken to be in {unit}.")
        return recording

    def _require_fitted(self) -> None:
        if not self._channels:
            raise InputError("This baseline has learnt nothing yet. Call fit with healthy recordings first.")

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the baseline to a safetensors file. One that exists is replaced only with `overwrite`."""
        self._require_fitted()
        state: State = {
            "rules": asdict(self.rules),
            "edges": self._bands.edges,
            "frame_seconds": self._bands.frame_seconds,
            "fs": self._fs,
            "seconds": self._seconds,
            "top_hz": self._top_hz,
            "unit": self._unit,
            "sensors": self._sensors,
            "notes": self.notes,
            "channels": [
                {
                    "sensor": known.sensor,
                    "levels": known.levels,
                    "shaft_hz": known.shaft_hz,
                    "free_mains": known.free_mains,
                    "novelty": known.novelty.to_state(),
                }
                for known in self._channels
            ],
        }
        write_state(path, state, kind="baseline", version=FORMAT_VERSION, overwrite=overwrite)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a file that `save` wrote. It answers by the rules that it was saved with."""
        state, _ = read_state(path, kind="baseline", newest=FORMAT_VERSION)
        baseline = cls(Rules(**state["rules"]))
        baseline._bands = Bands(state["edges"], state["frame_seconds"])
        baseline._fs, baseline._seconds, baseline._top_hz = state["fs"], state["seconds"], state["top_hz"]
        baseline._unit, baseline._sensors, baseline.notes = state["unit"], state["sensors"], state["notes"]
        baseline._channels = [
            HealthyChannel(
                sensor=saved["sensor"],
                unit=state["unit"],
                bands=baseline._bands,
                seconds=state["seconds"],
                levels=saved["levels"],
                shaft_hz=saved["shaft_hz"],
                free_mains=saved["free_mains"],
                novelty=Novelty.from_state(saved["novelty"]),
            )
            for saved in state["channels"]
        ]
        return baseline


def _row_of(recording: Recording, sensor: str, sensors: tuple[str, ...], notes: list[str]) -> int | None:
    """The row of `recording` that holds `sensor`, one of the baseline's `sensors`: by name, or else by position."""
    if sensor in recording.sensors:
        return recording.sensors.index(sensor)
    # Channels that a file leaves unnamed are numbered. Two different names are two different sensors.
    one_side_is_unnamed = any(all(name.isdecimal() for name in names) for names in (sensors, recording.sensors))
    if one_side_is_unnamed and len(sensors) == len(recording.sensors) and not set(sensors) & set(recording.sensors):
        return sensors.index(sensor)
    notes.append(f"{recording.name or 'A recording'} lacks channel {sensor}. It has {', '.join(recording.channels)}.")
    return None


def _machine_of(recording: Recording, machine: Machine | None) -> Machine:
    """The machine at this recording's own speed, where it states one."""
    return with_speed(replace(machine, shaft_hz=recording.shaft_hz or machine.shaft_hz) if machine else None, recording)


def _speed_of(recording: Recording, machine: Machine | None) -> float:
    """The shaft's speed in Hz, or NaN where it is unknown or only a range."""
    stated = recording.shaft_hz or (machine.shaft_hz if machine else None)
    return np.nan if stated is None or isinstance(stated, tuple) else stated


def _comparable_hz(recording: Recording, fs: float) -> float:
    """The frequency up to which `recording` shows what a recorder at `fs` Hz would."""
    top_hz = min(recording.bandwidth or np.inf, fs / 2)
    is_alike = abs(recording.fs / fs - 1) < SAME_RATE and 2 * top_hz / fs > 1 - SAME_RATE
    return top_hz if is_alike else _FLAT_SHARE * top_hz
