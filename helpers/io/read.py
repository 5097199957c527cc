"""Read one recording: choose its channels, and settle its rate, unit and shaft speed."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from helpers.errors import InputError
from helpers.io.clock import AGREEMENT, measure, split_clocks, unit_of
from helpers.io.columns import Column, require_size, words
from helpers.io.formats import naming, reader_of
from helpers.io.settings import HERTZ, OTHER_UNITS, split_unit, stated_rates, stated_speed, stated_unit
from helpers.signals.recording import UNITS, Recording, require_facts

Channel = int | str | Sequence[int | str] | None

_NO_SIGNAL = re.compile(
    r"(tach|temperatur|keyphas|trigger).*"
    # "Bearing temp 2" is a process value, but "high speed DE" and "vibration speed" are sensors.
    r"|(?!.*\b(high|low|sound|vib\w*|acc\w*)\b)(.* )?"
    r"(speed|rpm|temp|pressure|torque|humidity|flow|\w*(drehzahl|temperature?|druck))\d*( \w{1,4})?"
    r"|(comment|note|remark|event|marker|annotation|bemerkung|kommentar).*|x value|start|increment"
    r"|label|class|target|fault|status|(\w+ )?id|fs|sampl\w+ (rate|freq\w*)|year|month|day|hour|minute|second|load"
)


def read(
    path: str | os.PathLike[str], fs: float | None = None, channel: Channel = None, *, default_fs: float | None = None
) -> Recording:
    """Read a recording from delimited text (gzipped too), XLSX, MAT, WAV, NPY, NPZ, TDMS or UFF 58.

    `fs` is the sampling rate in Hz, and must agree with any that the file gives. `default_fs` serves only if the file
    gives none, which suits a batch of mixed files. `channel` is a name, a word of a name, a position among the
    signals from 0, or a list of those; by default all signals are read. Time and index columns are never signals.
    """
    path = Path(path).expanduser()
    require_facts(fs=fs, default_fs=default_fs)
    with naming(path):
        clocks, columns = split_clocks(_upright(reader_of(path)(path)))
        picked = _choose(columns, channel, path.stem)
        n, part = len(picked[0].values), picked[0].part
        require_size(n * len(picked))
        clocks, beside = ([c for c in group if (len(c.values), c.part) == (n, part)] for group in (clocks, columns))
        for column in clocks[:1] + picked:
            _require_numbers(column)
        # A constant column such as "fs" or "rpm" is a setting.
        extra = [f"{c.title} {c.unit}\t{np.median(c.values)}" for c in beside if not _is_signal(c)]
        settings = [*picked[0].settings, *extra]
        fs = _rate(fs, stated_rates(settings), clocks, default_fs)
        names, (unit, scales) = tuple(_name(c) for c in picked), _common_unit(picked)
        series = [column.values for column in picked]
        del clocks, columns, picked, beside, column
        samples = _stack(series, scales)
    return Recording(samples, fs, names, unit, path.name, shaft_hz=stated_speed(settings))


def read_table(path: str | os.PathLike[str]) -> tuple[list[str], np.ndarray]:
    """The titles ("" where there are none) and the (rows, columns) values of a file's numeric columns, time too."""
    path = Path(path)
    with naming(path):
        columns = [column for column in reader_of(path)(path) if _is_signal(column) or np.isfinite(column.values[0])]
        for column in columns:
            _require_numbers(column)
        return [column.title for column in columns], np.stack([column.values for column in columns]).T


def _upright(columns: list[Column]) -> list[Column]:
    """A table without titles that is far wider than a list of sensors holds a signal in each row."""
    if len(columns) > max([64, *(len(c.values) for c in columns)]) and not any(c.title for c in columns):
        rows = np.stack([column.values for column in columns], axis=1)
        return [Column("", row, settings=columns[0].settings) for row in rows]
    return columns


def _name(column: Column) -> str:
    return split_unit(column.title)[0]


def _is_signal(column: Column) -> bool:
    unit = unit_of(column)
    named = unit not in UNITS and _NO_SIGNAL.fullmatch(" ".join(words(_name(column))))
    return not (named or unit in OTHER_UNITS or unit in HERTZ)


def _choose(columns: list[Column], channel: Channel, stem: str) -> list[Column]:
    """The columns that `channel` means, provided that they make one recording."""
    longest = max((len(column.values) for column in columns), default=0)
    # A short vector beside a long one is a list of parameters.
    columns = [column for column in columns if len(column.values) >= max(min(32, longest), 2)]
    columns = [replace(column, title=column.title or str(i)) for i, column in enumerate(columns)]
    if not columns:
        raise InputError("it holds no signal. Save real (not complex) samples, as a vector or a two-dimensional table.")
    parts = len({column.part for column in columns}) > 1
    full = {c: f"{c.part}/{_name(c)}" if parts else _name(c) for c in columns}
    signals = [column for column in columns if _is_signal(column)]
    if channel is None:
        picked = signals
    else:
        wanted = channel if isinstance(channel, Sequence | np.ndarray) and not isinstance(channel, str) else [channel]
        picked = [column for one in wanted for column in _match(one, full, signals, stem)]
    kinds = {(len(c.values), c.part if channel is None else "", *stated_rates(c.settings)) for c in picked}
    if len(kinds) != 1:
        choices = _listed([f"{full[c]!r} ({len(c.values):,} samples)" for c in picked or columns])
        cause = "its signals differ in length, rate, sheet or group" if picked else "no vibration signal is chosen"
        raise InputError(f"{cause}. Choose a channel from {choices}.")
    return picked


def _match(wanted: int | str, full: dict[Column, str], signals: list[Column], stem: str) -> list[Column]:
    text = str(wanted).strip()
    if isinstance(wanted, str):
        for fold in (str, str.casefold):
            if found := [c for c in full if fold(text) in map(fold, (c.title, _name(c), full[c]))]:
                break
        if not found and (sheet := [c for c in signals if c.part and c.part.casefold() == text.casefold()]):
            return sheet
        if not found and not text.isdigit():
            found = [c for c in full if f" {' '.join(words(text))} " in f" {' '.join(words(full[c]))} "]
            # CWRU's 99.mat holds file 98's variables beside its own.
            own = [c for c in found if stem.isdigit() and re.match(rf"X0*{stem}_", c.title)]
            found = own or found
        if len(found) == 1:
            return found
        if found:
            raise InputError(f"channel {wanted!r} is ambiguous. Choose from {_listed([repr(full[c]) for c in found])}.")
    if text.isdigit() and int(text) < len(signals):
        return [signals[int(text)]]
    choices = _listed([repr(name) for name in full.values()])
    raise InputError(
        f"it has no channel {wanted!r}. Choose from {choices}, or a position from 0 to {len(signals) - 1}."
    )


def _listed(items: list[str]) -> str:
    return ", ".join(items[:24]) + (f" and {len(items) - 24} more" if len(items) > 24 else "")


def _require_numbers(column: Column) -> None:
    if not (np.isfinite(column.values.min()) and np.isfinite(column.values.max())):
        bad = ~np.isfinite(column.values)
        others = f", the first of {bad.sum():,}" if bad.sum() > 1 else ""
        raise InputError(
            f"{f'column {column.title!r}' if column.title else 'a column'} has an empty cell, NaN or no number at "
            f"{column.place(int(bad.argmax()))}{others}. Repair that row, or cut the file there."
        )


def _rate(given: float | None, stated: list[float], clocks: list[Column], default: float | None) -> float:
    """The rate on which the argument, the file's settings and its clock agree."""
    measured, doubt = measure(clocks[0]) if clocks else ([], 0.0)
    # A clock with no unit counts seconds if that gives a rate fit for vibration, and milliseconds would not.
    sure = (
        measured[:1] if doubt < AGREEMENT and (len(measured) == 1 or (measured and 299 < measured[0] < 1.01e6)) else []
    )

    def agrees(rate: float, options: list[float], slack: float = 0.0) -> bool:
        return not options or any(abs(rate / option - 1) <= AGREEMENT + slack for option in options)

    candidates = [given] if given else stated or sure or ([default] if default else [])
    fitting = [rate for rate in candidates if agrees(rate, stated) and agrees(rate, measured, doubt)]
    if fitting and agrees(max(fitting), fitting[:1]) and agrees(min(fitting), fitting[:1]):
        # An interval printed with few digits is less exact than the whole time column.
        return sure[0] if sure and not given and fitting[0] % 1 and agrees(fitting[0], sure) else fitting[0]
    if candidates:
        sources = [f"fs is {given or default:g} Hz"] if given or not (stated or sure) else []
        sources += [f"its settings state {rate:g} Hz" for rate in stated]
        sources += [f"its time column gives {rate:g} Hz" for rate in measured[:1]]
        raise InputError(f"the sampling rates disagree: {', but '.join(sources)}. Correct the wrong one.")
    if len(measured) > 1 and doubt < AGREEMENT:
        raise InputError(
            f"its time column has no unit, so the sampling rate may be {measured[0]:g} Hz (s) or {measured[1]:g} Hz "
            "(ms). Give fs, or put the unit in the column's title."
        )
    raise InputError("it states no sampling rate and has no usable time column. Give the rate as fs, in Hz.")


def _common_unit(picked: list[Column]) -> tuple[str | None, list[float]]:
    """The first channel's unit, and the factor that takes each channel to it."""
    units = [unit_of(column) or stated_unit(column.settings) for column in picked]
    if len(set(units)) == 1:
        return units[0], [1.0] * len(units)
    quantities = Counter(UNITS.get(unit or "", (unit,))[0] for unit in units)
    if len(quantities) > 1:
        choices = _listed([f"{_name(c)!r} ({unit or 'no unit'})" for c, unit in zip(picked, units, strict=True)])
        raise InputError(f"its signals are in different units. Choose a channel from {choices}.")
    sizes = [UNITS[str(unit)][1] for unit in units]
    return units[0], [size / sizes[0] for size in sizes]


def _stack(series: list[np.ndarray], scales: list[float]) -> np.ndarray:
    """Empties `series` into one (channels, n) array, so that a long recording is never held twice."""
    dtype = np.float32 if all(values.dtype == np.float32 for values in series) else np.float64
    if len(series) == 1:
        return np.ascontiguousarray(series.pop(), dtype)[None]
    samples = np.empty((len(series), len(series[0])), dtype)
    for row, scale in zip(samples, scales, strict=True):
        np.multiply(series.pop(0), scale, out=row, dtype=dtype)
    return samples
