"""The course of one measuring point over its dated readings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from numbers import Real

import numpy as np

from helpers.condition.alarms import ALARM_DB, IN_A_ROW, WATCH_SHARE, alarm_shares, first_alarm, status_of
from helpers.condition.forecast import Forecast, time_to_limit
from helpers.errors import InputError, require_positive
from helpers.result import Result

ROUTE_LASTING_DB = 6.0
"""The lasting rise that alarms on a route. A sensor that is put on by hand scatters more than a fixed one."""

SMALLEST_RISE = 0.25
"""A rise of the velocity counts once it is this share of the limit, however smooth the machine was before."""

_SECONDS_A_DAY = 86_400

Readings = Sequence[float | None] | np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Trend(Result):
    """The readings of one point in time order, and what they say. Indices count in that order.

    Attributes:
        status: "ok", "watch" or "alarm", at the latest reading.
        reason: Why, in words, with the time to the limit where there is one.
        watch: The first index at "watch" or above, or None.
        alarm: The first index at "alarm", or None.
        time_to_limit: The days from the latest velocity until it reaches the limit, or None without a clear rise.
        led_by: "velocity" or "score": the readings that say most.
        times: The dates, or the days, as they were given.
        days: The days (count,) since the first reading.
        velocity_mm_s: The velocities (count,), NaN where there is none.
        limit: The velocity in mm/s that alarms, or None.
        scores_db: The baseline's scores (count,), NaN where there is none.
    """

    status: str
    reason: str
    watch: int | None
    alarm: int | None
    time_to_limit: Forecast | None
    led_by: str
    times: tuple[datetime | float, ...]
    days: np.ndarray
    velocity_mm_s: np.ndarray
    limit: float | None
    scores_db: np.ndarray


def follow_trend(
    times: Sequence[datetime | float],
    velocity_mm_s: Readings | None = None,
    limit: float | None = None,
    scores_db: Readings | None = None,
) -> Trend:
    """Judge each reading of one point from the readings before it. A large step alarms at once.

    Args:
        times: The date of each reading, or a number of days. They are put in order.
        velocity_mm_s: The RMS velocity of each, from one speed. None or NaN marks a reading that cannot be trusted.
        limit: The velocity in mm/s that alarms, such as the start of zone C.
        scores_db: Each reading's `Change.score_db` against a `Baseline`, with gaps marked in the same way.

    Example:
        >>> trend = follow_trend([0, 30, 60, 90], [2.0, 2.6, 3.3, 4.2], limit=5.1)
        >>> trend.status, trend.watch, trend.alarm
        ('watch', 3, None)
    """
    if velocity_mm_s is None and scores_db is None:
        raise InputError("A trend needs readings. Give velocity_mm_s, scores_db or both.")
    if limit is not None:
        require_positive(limit=limit)
    days = _in_days(times)
    order = np.argsort(days, kind="stable")
    velocity = _readings("velocity_mm_s", velocity_mm_s, len(days))[order]
    scores = _readings("scores_db", scores_db, len(days))[order]
    days = days[order] - days.min()
    if (velocity < 0).any():
        raise InputError("A velocity is negative. Give RMS velocities in mm/s.")
    velocity[velocity == 0] = np.nan

    usual = _usual_velocity(velocity)
    rise_db = 20 * np.log10(velocity / usual)
    rise_db[velocity - usual < SMALLEST_RISE * (limit or 0)] = 0
    velocity_shares, score_shares = alarm_shares(np.c_[rise_db, scores], ROUTE_LASTING_DB).T
    if limit:
        # A rise that takes up so much of the way to the limit need not last to be worth watching.
        velocity_shares = np.maximum(velocity_shares, WATCH_SHARE * (rise_db >= WATCH_SHARE * ROUTE_LASTING_DB))
    shares = np.column_stack([velocity >= (limit or np.inf), velocity_shares, score_shares])
    health = shares.max(axis=1)

    measured = np.flatnonzero(~np.isnan(velocity))
    forecast = time_to_limit(days[measured], velocity[measured], limit) if limit else None
    if forecast:
        forecast = Forecast(forecast.earliest, forecast.latest, int(measured[forecast.since]))

    trusted = np.flatnonzero(~np.isnan(velocity) | ~np.isnan(scores))
    if trusted.size:
        last = trusted[-1]
        status = status_of(health[last])
        reason = _explain(shares[last], velocity[last], usual[last], limit, scores[last], len(trusted))
    else:
        status, reason = "ok", "No reading can be trusted, so there is no trend."
    if forecast:
        reason += f" If the rise goes on, the velocity reaches {limit:g} mm/s {_span(forecast)}."
    watch, alarm = first_alarm(health >= WATCH_SHARE), first_alarm(health >= 1)
    if status == "ok" and watch is not None:
        reason += " An earlier reading was raised, and the level has come down since."
    score_says_more = shares[-1, 2] >= WATCH_SHARE and shares[-1, 2] > shares[-1, :2].max()
    led_by = "score" if score_says_more or not measured.size else "velocity"
    in_order = tuple(np.array(times, object)[order])
    return Trend(status, reason, watch, alarm, forecast, led_by, in_order, days, velocity, limit, scores)


def _in_days(times: Sequence[datetime | float]) -> np.ndarray:
    if len(times) and all(isinstance(time, datetime) for time in times):
        return np.array([time.timestamp() for time in times if isinstance(time, datetime)]) / _SECONDS_A_DAY
    if len(times) and all(isinstance(time, Real) and math.isfinite(time) for time in times):
        return np.array(times, float)
    raise InputError("A trend needs the time of every reading. Give them all as datetimes, or all as numbers of days.")


def _readings(name: str, values: Readings | None, count: int) -> np.ndarray:
    readings = np.full(count, np.nan) if values is None else np.array(values, float)
    if readings.shape != (count,) or np.isinf(readings).any():
        raise InputError(f"{name} must hold one finite number or None for each of the {count} times.")
    return readings


def _usual_velocity(velocity: np.ndarray) -> np.ndarray:
    """For each reading, the median of the first few before it. The first is its own reference."""
    known = np.flatnonzero(~np.isnan(velocity))
    usual = np.full(len(velocity), np.nan)
    for count, index in enumerate(known[: IN_A_ROW + 1]):
        usual[index:] = np.median(velocity[known[: max(count, 1)]])
    return usual


def _explain(shares: np.ndarray, velocity: float, usual: float, limit: float | None, score: float, count: int) -> str:
    """The reason for the latest reading's status. `shares` are those of the limit, the velocity and the score."""
    over_limit, velocity_share, score_share = shares
    sentences = []
    if velocity_share >= WATCH_SHARE:
        sentences.append(f"The velocity has risen from {usual:.3g} to {velocity:.3g} mm/s.")
    if over_limit:
        sentences.append(f"At {velocity:.3g} mm/s the velocity is over its limit of {limit:g} mm/s.")
    if score_share >= WATCH_SHARE:
        has_lasted = f", and has been raised for {IN_A_ROW} readings" if score_share > score / ALARM_DB else ""
        sentences.append(f"The spectrum is {score:.1f} dB above its baseline's usual range{has_lasted}.")
    if sentences:
        return " ".join(sentences)
    return "One reading makes no trend." if count == 1 else f"The last of {count:,} readings shows no large rise."


def _span(forecast: Forecast) -> str:
    """The interval in words, rounded outwards to whole days, or to hours where it is short."""
    unit, scale = ("days", 1) if forecast.latest >= 2 else ("hours", 24)
    earliest, latest = math.floor(scale * forecast.earliest), max(math.ceil(scale * forecast.latest), 2)
    return f"in {earliest:,} to {latest:,} {unit}" if earliest else f"within {latest:,} {unit}"
