"""What one measuring point is like while its machine is healthy, and how a new recording differs from that."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np

from helpers.condition.alarms import ALARM_DB, FALL_DB, WATCH_SHARE
from helpers.condition.hum import NAMEPLATE_TOLERANCE, hum_doubts
from helpers.condition.levels import SPREADS, STOPPED_DB, UNSTEADY_DB, Bands, usual_range
from helpers.condition.novelty import Novelty
from helpers.condition.sensor import mains_left_free, mend_channel, with_speed
from helpers.errors import InputError
from helpers.result import Result
from helpers.signals.machine import Machine
from helpers.signals.recording import SAME_RATE, Recording
from helpers.stored import State, read_state, write_state

FORMAT_VERSION = 1
"""The version of the saved state. It also stands for the way in which `Bands.levels` measures."""

FEWEST_RECORDINGS = 2

_FLAT_SHARE = 0.8  # Recorders' anti-aliasing filters are flat up to about this share of half their rate.


@dataclass(frozen=True)
class Rules:
    """The constants that a baseline's answers depend on. They are saved with it.

    Attributes:
        watch_db: The rise of any band above its usual range that is worth watching.
        alarm_db: The rise that alarms.
        fall_db: The fall of the overall level that is worth watching. One band must fall by `alarm_db`.
        spreads: How many standard deviations of the healthy recordings the usual range reaches to either side.
        speed_tolerance: Speeds within this share of each other are one speed.
        speed_law_db: How much a tenfold speed may change a level. An unbalance's force grows with the speed squared.
    """

    watch_db: float = WATCH_SHARE * ALARM_DB
    alarm_db: float = ALARM_DB
    fall_db: float = FALL_DB
    spreads: float = SPREADS
    speed_tolerance: float = NAMEPLATE_TOLERANCE
    speed_law_db: float = 40.0


@dataclass(frozen=True, eq=False, repr=False)
class Change(Result):
    """How a recording differs from its baseline, in the channel that has changed most.

    Attributes:
        status: "ok", "watch" or "alarm". A fall, or a change at an unfamiliar speed, is at most a "watch".
        reason: Why, in words.
        warnings: What limits the comparison, such as a speed that the baseline lacks, or a fault of the sensor.
        channel: That channel's name.
        score_db: The largest rise of a band, or of the overall level, above its usual range. It is 0 within it.
        fall_db: The largest fall below that range.
        band: The band in Hz that the reason names. For the overall level it is the whole spectrum.
        same_speed: Whether the baseline holds the recording's speed, as far as the speeds are known.
        edges: The bounds (bands + 1,) of the bands in Hz.
        levels: The recording's level (bands,) in each, in dB re 1 `unit`, and NaN where it was not compared.
        usual: The baseline's median level (bands,).
        lowest: The bottom (bands,) of its usual range.
        highest: The top (bands,) of its usual range.
        unit: The baseline's unit, or None.
        rules: The margins that were applied.
    """

    status: str
    reason: str
    warnings: tuple[str, ...]
    channel: str
    score_db: float
    fall_db: float
    band: tuple[float, float]
    same_speed: bool
    edges: np.ndarray
    levels: np.ndarray
    usual: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    unit: str | None
    rules: Rules


@dataclass(frozen=True)
class _Point:
    """What was learnt about one channel. Only the recordings in which it could be trusted have a row."""

    name: str
    sensor: str
    levels: np.ndarray  # (recordings, speeds, columns), in dB: as measured, a little slower and a little faster.
    shaft_hz: np.ndarray  # (recordings,), and NaN where unknown.
    free_mains: list[float]
    novelty: Novelty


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
        self._points: list[_Point] = []

    def __repr__(self) -> str:
        learnt = ", ".join(f"channel {point.name} from {len(point.levels)} recordings" for point in self._points)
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
        self._points = []
        self._unit = next((r.unit for r in healthy if r.unit), None)
        notes: list[str] = []
        healthy = [self._in_unit(r, notes) for r in healthy]
        shaft_hz = np.array([_speed_of(r, machine) for r in healthy])

        self._fs = min(r.fs for r in healthy)
        self._seconds = min(r.duration for r in healthy)
        self._top_hz = min(_comparable_hz(r, self._fs) for r in healthy)
        slowest = min(shaft_hz[~np.isnan(shaft_hz)], default=None)
        self._bands = Bands.suited_to(round(self._seconds * self._fs), self._fs, slowest)

        first = healthy[0]
        for name, sensor in zip(first.channels, first.sensors, strict=True):
            rows = [_row_of(r, sensor, first.sensors, notes) for r in healthy]
            picked = [
                (i, _only(r, row)) for i, (r, row) in enumerate(zip(healthy, rows, strict=True)) if row is not None
            ]
            free_mains = mains_left_free([r for _, r in picked])
            levels = np.full((len(healthy), 3, len(self._bands.spans)), np.nan)
            tolerance = self.rules.speed_tolerance
            for i, recording in picked:
                channel = mend_channel(recording, 0, _machine_of(recording, machine), free_mains)
                title = f"{recording.name or f'Recording {i}'}, channel {name}"
                notes += [f"{title}, is left out. {fault.sentence}" for fault in channel.faults if fault.fatal]
                levels[i] = self._bands.trusted_levels(channel, (1, 1 - tolerance, 1 + tolerance))
            kept = self._running(levels, shaft_hz, name, notes)
            if kept.sum() >= FEWEST_RECORDINGS:
                novelty = Novelty(least_limit=self.rules.watch_db, one_condition_limit=self.rules.watch_db)
                novelty.fit(self._features(levels[kept, 0]), groups=np.arange(kept.sum()))
                self._points.append(_Point(name, sensor, levels[kept], shaft_hz[kept], free_mains, novelty))
        self.notes = tuple(dict.fromkeys(notes))
        if not self._points:
            raise InputError(
                f"No channel has {FEWEST_RECORDINGS} recordings to trust. Record more. {' '.join(self.notes)}"
            )
        self._sensors = first.sensors
        return self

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
        title = recording.name or "The recording"
        if recording.duration < 0.99 * self._bands.frame_seconds:
            raise InputError(
                f"{title} is too short for this baseline. Record {self._bands.frame_seconds:.2g} s or more."
            )
        warnings: list[str] = []
        recording = self._in_unit(recording, warnings)
        top_hz = min(self._top_hz, _comparable_hz(recording, self._fs))
        beyond = np.array([high > top_hz * (1 + SAME_RATE) for _, high in self._bands.spans])
        if top_hz < self._top_hz * (1 - SAME_RATE):
            warnings.append(f"The sampling rates differ, so only the bands below {top_hz:,.0f} Hz are compared.")

        changes = []
        for point in self._points:
            row = _row_of(recording, point.sensor, self._sensors, warnings)
            if row is None:
                continue
            channel = mend_channel(recording, row, _machine_of(recording, machine), point.free_mains)
            warnings += [fault.sentence for fault in channel.faults]
            levels = np.where(beyond, np.nan, self._bands.trusted_levels(channel)[0])
            if not np.isnan(levels).all():
                change = self._change(point, levels, _speed_of(recording, machine), recording.duration)
                changes.append(replace(change, channel=channel.name))
        if not changes:
            raise InputError(f"{title} has no channel to compare with the baseline. {' '.join(warnings)}")
        worst = max(changes, key=lambda c: (["ok", "watch", "alarm"].index(c.status), c.score_db, c.fall_db))
        where = f"In channel {worst.channel}, " if len(recording.channels) > 1 and worst.status != "ok" else ""
        reason = where + worst.reason
        return replace(
            worst, reason=reason[0].upper() + reason[1:], warnings=tuple(dict.fromkeys([*worst.warnings, *warnings]))
        )

    def _change(self, point: _Point, levels: np.ndarray, shaft_hz: float, seconds: float) -> Change:
        """Judge one channel's `levels` (columns,)."""
        rules, bands = self.rules, self._bands
        matched, ratio = _nearest_speed(point.shaft_hz, shaft_hz, rules.speed_tolerance)
        same_speed = ratio <= 1 + rules.speed_tolerance
        lowest, usual, highest = usual_range(point.levels[matched], bands.chance_db(self._seconds), rules.spreads)
        # The new recording has a chance error of its own, which few or longer healthy recordings have not shown.
        chance = rules.spreads * bands.chance_db(seconds)
        lowest, highest = np.minimum(lowest, usual - chance), np.maximum(highest, usual + chance)
        warnings = []
        if (spread := np.ptp(point.levels[matched, 0], axis=0)).max() > UNSTEADY_DB:
            warnings.append(
                f"The healthy recordings differ widely in {bands.name(int(spread.argmax()))}, which blunts the "
                "comparison. Check that all were healthy, and give each its speed."
            )
        if not same_speed:
            nearest = 60 * np.nanmedian(point.shaft_hz[matched])
            warnings.append(
                f"There is no baseline at {60 * shaft_hz:,.0f} rpm. The nearest, at {nearest:,.0f} rpm, shows only a "
                "gross change. Add a healthy recording at this speed."
            )
            lowest, highest = _widened(lowest, highest, bands, ratio, rules.speed_law_db)

        rise, fall = np.nan_to_num(levels - highest).clip(0), np.nan_to_num(lowest - levels).clip(0)
        column, status = int(rise.argmax()), "watch"
        if rise.max() >= rules.watch_db:
            status = "alarm" if rise.max() >= rules.alarm_db and same_speed else "watch"
            reason = f"{bands.name(column)} is {levels[column] - usual[column]:.0f} dB above its baseline."
            warnings += hum_doubts(bands.spans[column], point.free_mains) if np.isnan(shaft_hz) else []
        elif fall[-1] >= rules.fall_db or fall.max() >= rules.alarm_db:
            column = len(fall) - 1 if fall[-1] >= rules.fall_db else int(fall.argmax())
            causes = "has stopped" if fall[-1] >= STOPPED_DB else "runs at another duty"
            reason = (
                f"{bands.name(column)} has fallen {usual[column] - levels[column]:.0f} dB below its baseline. "
                f"Check whether the machine {causes}, or the sensor has come loose."
            )
        elif same_speed and self._is_strange(point, levels):
            reason = "the spectrum as a whole is unlike that of every healthy recording."
        else:
            status, reason = "ok", f"no band is more than {np.ceil(max(rise.max(), 1)):.0f} dB above its usual range."
        arrays = (bands.edges, levels[:-1], usual[:-1], lowest[:-1], highest[:-1])
        scores = float(rise.max()), float(fall.max())
        span = bands.spans[column]
        return Change(
            status, reason, tuple(warnings), point.name, *scores, span, same_speed, *arrays, self._unit, rules
        )

    def _is_strange(self, point: _Point, levels: np.ndarray) -> bool:
        """Healthy recordings of several duties give each band a wide range, so ask for the nearest of them too."""
        features = self._features(levels)
        return not np.isnan(features).any() and point.novelty.strangeness(features) > 1

    def _features(self, levels: np.ndarray) -> np.ndarray:
        """The comparable bands of `levels` (..., columns), scaled so that a distance is an RMS difference in dB."""
        comparable = self._bands.edges[1:] <= self._top_hz * (1 + SAME_RATE)
        return levels[..., :-1][..., comparable] / np.sqrt(comparable.sum())

    def _running(self, levels: np.ndarray, shaft_hz: np.ndarray, name: str, notes: list[str]) -> np.ndarray:
        """Which recordings have trusted `levels`, and were not taken while the machine stood."""
        kept = ~np.isnan(levels).any(axis=(1, 2))
        overall = levels[:, 0, -1]
        for i in np.flatnonzero(kept):
            alike, _ = _nearest_speed(shaft_hz, shaft_hz[i], self.rules.speed_tolerance)
            if overall[i] < np.median(overall[alike & kept]) - STOPPED_DB:
                kept[i] = False
                notes.append(f"Recording {i}, channel {name}, is left out, because it is all but silent.")
        return kept

    def _in_unit(self, recording: Recording, notes: list[str]) -> Recording:
        if recording.unit and self._unit:
            return recording.to_unit(self._unit)
        if recording.unit or self._unit:
            unit = recording.unit or self._unit
            notes.append(f"Not every recording states its unit, so all are taken to be in {unit}.")
        return recording

    def _require_fitted(self) -> None:
        if not self._points:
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
                    "name": point.name,
                    "sensor": point.sensor,
                    "levels": point.levels,
                    "shaft_hz": point.shaft_hz,
                    "free_mains": point.free_mains,
                    "novelty": point.novelty.to_state(),
                }
                for point in self._points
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
        for saved in state["channels"]:
            novelty = Novelty.from_state(saved["novelty"])
            learnt = saved["levels"], saved["shaft_hz"], saved["free_mains"]
            baseline._points.append(_Point(saved["name"], saved["sensor"], *learnt, novelty))
        return baseline


def _only(recording: Recording, row: int) -> Recording:
    return replace(recording, samples=recording.samples[row], channels=(recording.channels[row],))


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


def _nearest_speed(speeds: np.ndarray, shaft_hz: float, tolerance: float) -> tuple[np.ndarray, float]:
    """Mark the `speeds` that match `shaft_hz`, or else the nearest, and give their ratio to it (1 or more).

    An unknown speed matches any.
    """
    ratios = np.nan_to_num(np.maximum(speeds / shaft_hz, shaft_hz / speeds), nan=1.0)
    least = float(ratios.min())
    return ratios <= (1 if least <= 1 + tolerance else least) * (1 + tolerance), least


def _widened(
    lowest: np.ndarray, highest: np.ndarray, bands: Bands, ratio: float, speed_law_db: float
) -> tuple[np.ndarray, np.ndarray]:
    """The usual range at a speed that differs by `ratio`: tones may move that far, and every level may change."""
    low, high = bands.edges[:-1], bands.edges[1:]
    in_reach = (low[:, None] < ratio * high) & (high[:, None] > low / ratio)
    margin = speed_law_db * np.log10(ratio)
    floors = np.where(in_reach, lowest[:-1], np.inf).min(axis=1)
    ceilings = np.where(in_reach, highest[:-1], -np.inf).max(axis=1)
    return np.r_[floors, lowest[-1]] - margin, np.r_[ceilings, highest[-1]] + margin
