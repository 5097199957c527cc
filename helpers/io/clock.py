"""Tell time and index columns from signals, find gaps in them, and measure the rate they give."""

import re
from dataclasses import replace

import numpy as np

from helpers.errors import InputError
from helpers.io.columns import Column, words
from helpers.io.settings import HERTZ, SECONDS, known_unit, roundest, split_unit

AGREEMENT = 0.01
"""Two sources of a rate clearly disagree when they differ by more than this share."""

_TIME = re.compile(r"(rel|abs|elapsed)?(time(stamp|s|vector)?|t|ts|zeit|temps|tiempo|tempo|tijd|elapsed|date(time)?)")
_INDEX = re.compile(r"index|idx|unnamed 0|(sample|row|scan|point) ?(no|nr|number|index|id)|no|nr|counter")
_BLOCK = 1 << 20


def unit_of(column: Column) -> str | None:
    return known_unit(column.unit) or split_unit(column.title)[1]


def _rises(values: np.ndarray) -> bool:
    """Whether values climb in steps of about one size, with few exceptions. No vibration does."""
    for length in (4096, _BLOCK):  # The short look settles it for a signal.
        steps = np.diff(values[:length].astype(float))
        ups, downs = steps[steps > 0], int(np.count_nonzero(steps < 0))
        if downs > 2 + len(steps) // 20:
            return False
    return bool(len(ups) > max(1, 4 * downs) and np.quantile(ups, 0.8) < 20 * np.quantile(ups, 0.2))


def split_clocks(columns: list[Column]) -> tuple[list[Column], list[Column]]:
    """The time and index columns, best first, and the others."""
    columns = _join_clock_parts(columns)
    rising = [_rises(column.values) for column in columns]
    clocks: list[Column] = []
    others: list[Column] = []
    for i, (column, rises) in enumerate(zip(columns, rising, strict=True)):
        name = " ".join(words(split_unit(column.title.rpartition(".")[2] or column.title)[0]))
        named = re.fullmatch(r"time( ?(stamp|s|ms|us|sec))?|zeit", name) or _INDEX.fullmatch(name)
        timely = unit_of(column) in SECONDS or any(map(_TIME.fullmatch, name.split()))
        leading = len(clocks) == i and len(columns) > 1 and (not i or not all(rising))
        is_clock = named or (rises and (timely or leading or (not column.title and not all(rising))))
        (clocks if is_clock and (rises or len(columns) > 1) else others).append(column)
    return sorted(clocks, key=lambda column: (unit_of(column) not in SECONDS, _is_counter(column))), others


def _join_clock_parts(columns: list[Column]) -> list[Column]:
    """Join leading columns of hour, minute, second and microsecond (or millisecond) into one."""
    if len(columns) < 5 or len({len(column.values) for column in columns[:4]}) > 1:
        return columns
    hour, minute, second, part = (column.values for column in columns[:4])
    whole = all(
        np.isin(x[:4096], range(61)).all() and np.diff(x[:99]).astype(bool).sum() < 9 for x in (hour, minute, second)
    )
    if not (whole and _rises(part[:4096])):
        return columns
    scale = SECONDS.get(unit_of(columns[3]) or "", 1e-6 if np.nanmax(part) > 1000 else 1e-3)
    seconds = np.unwrap(hour * 3600.0 + minute * 60.0 + second + part * scale, period=86400)
    return [replace(columns[0], title="time", values=seconds, unit="s"), *columns[4:]]


def _is_counter(column: Column) -> bool:
    return unit_of(column) not in SECONDS and np.median(np.diff(column.values[:99])) == 1


def measure(clock: Column) -> tuple[list[float], float]:
    """The rates in Hz that a clock may mean, and their relative uncertainty. Refuses gaps.

    There is one rate if the clock's unit is known, one a unit (s, ms, us, ns) if not, and none for a row counter or a
    clock too coarse to tick three times. The rate is the slope of a line through the whole column.
    """
    if unit_of(clock) in HERTZ or "frequency" in words(clock.title):
        raise InputError("it holds a spectrum, not a waveform. Export the time signal.")
    rows, times = [], []
    for start in range(0, max(len(clock.values) - 64, 1), _BLOCK):
        t = clock.values[start : start + _BLOCK + 64].astype(float) - float(clock.values[0])
        # A clock coarser than the samples is exact only where it ticks.
        ticks = np.flatnonzero(np.diff(t, prepend=t[0] if len(t) > 1 and t[0] == t[1] else np.nan))
        ticks = ticks if 2 * len(ticks) > len(t) else ticks[ticks > 0]
        if len(ticks) > 2 and (bad := _find_gap(ticks, t[ticks])) is not None:
            before, after = clock.values[start + ticks[bad] - 1 : start + ticks[bad] + 1]
            raise InputError(
                f"there is a gap or jump in {clock.title or 'time'} at {clock.place(start + int(ticks[bad]))}: it goes "
                f"from {before:.12g} to {after:.12g}. Samples are missing or repeated there: cut the file at that row."
            )
        stride = 1 + len(clock.values) // _BLOCK
        rows.append(start + ticks[::stride])
        times.append(t[ticks[::stride]])
    row, time = np.concatenate(rows), np.concatenate(times)
    if len(row) < 3 or _is_counter(clock):
        return [], 0.0
    step, residual = _line(row, time)
    span, wander = row[-1] - row[0], np.ptp(residual) / abs(step or 1)
    if step <= 0 or wander > max(8, AGREEMENT * span):
        worst = clock.place(int(row[abs(residual).argmax()]))
        raise InputError(
            f"{clock.title or 'time'} does not advance evenly, least so near {worst}. "
            "Cut the file where the rate changes, or resample it to even steps."
        )
    doubt = max(wander / span, 1e-9)
    unit = unit_of(clock)
    if unit not in SECONDS:  # Seconds since 1970 give their unit away.
        unit = next((u for u, size in SECONDS.items() if u != "min" and 9e8 < clock.values[0] * size < 4e9), None)
    sizes = [SECONDS[unit]] if unit else [1.0, 1e-3, 1e-6, 1e-9]
    if not unit and 2e4 < clock.values[0] < 8e4 and step < 1e-7:  # A spreadsheet's dates count days since 1900.
        sizes = [86400.0]
    return [roundest(1 / (step * size), min(doubt, AGREEMENT)) for size in sizes], doubt


def _line(rows: np.ndarray, times: np.ndarray) -> tuple[float, np.ndarray]:
    """The least-squares slope, and what it leaves."""
    rows, times = rows - rows.mean(), times - times.mean()
    step = float(np.sum(rows * times) / np.sum(rows * rows))  # A dot product would wake BLAS's threads.
    return step, times - step * rows


def _find_gap(rows: np.ndarray, times: np.ndarray) -> int | None:
    """The tick at which time shifts, and stays shifted, by more than rounding or jitter explains."""
    step, residual = _line(rows, times)
    if np.ptp(residual) < 0.4 * step:
        return None
    steps = np.diff(times)
    step = abs(float(np.median(steps / np.diff(rows)))) or step
    excess = steps - step * np.diff(rows)
    odd = abs(excess) > 0.5 * step
    # Rounding makes odd steps again and again, yet keeps every time within the last digit of a straight line.
    digit = abs(steps[-1 - len(steps) // 50 :]).min()
    is_digit = any(abs(power - round(power)) < 0.01 for power in (np.log10(digit), np.log2(digit)))
    if not odd.any() or (odd.sum() > 3 and is_digit and np.ptp(residual) < 1.1 * digit):
        return None
    level = np.r_[0, np.cumsum(excess)]
    for width in (2, 16):  # The wider mean sees through jitter, the narrower one resolves frequent gaps.
        means = np.convolve(np.pad(level, width - 1, "edge"), np.full(width, 1 / width), "valid")
        shift = means[width:] - means[:-width]
        shift = abs(shift - np.median(shift))
        if (found := odd & (shift > max(0.6 * step, 9 * np.median(shift)))).any():
            size = abs(excess) * found
            return int(np.argmax(size > 0.7 * size.max())) + 1
    return None
