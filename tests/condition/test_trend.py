from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import helpers as hp
from helpers.condition import follow_trend, time_to_limit


def monthly(count):
    return [datetime(2026, 1, 1) + timedelta(days=30 * i) for i in range(count)]


@pytest.mark.parametrize(
    ("velocities", "expected"),
    [
        ([2.0], ("ok", None, None)),
        ([2.0, 2.3], ("ok", None, None)),
        ([0.1, 0.6], ("ok", None, None)),
        ([2.0, 3.5], ("watch", 1, None)),
        ([1.0, 4.5], ("alarm", 1, 1)),
        ([4.9, 5.2], ("alarm", 1, 1)),
        ([1.0, 1.1, 1.0, 2.6, 2.6, 2.6], ("alarm", 3, 5)),
        ([1.0, 1.1, 1.0, 2.6, None, 2.6, 2.6, None], ("alarm", 3, 6)),
        ([1.0, 1.1, 6.0, 1.0], ("ok", 2, 2)),
        ([None, None], ("ok", None, None)),
    ],
)
def test_velocities(velocities, expected):
    trend = follow_trend(monthly(len(velocities)), velocities, limit=5.1)
    assert (trend.status, trend.watch, trend.alarm) == expected


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([0, 5], ("ok", None, None)),
        ([0, 13], ("alarm", 1, 1)),
        ([0, 4, 4, 4], ("watch", 3, None)),
        ([0, 7, 7, 7], ("alarm", 1, 3)),
    ],
)
def test_scores(scores, expected):
    trend = follow_trend(range(len(scores)), scores_db=scores)
    assert (trend.status, trend.watch, trend.alarm) == expected


@given(st.permutations(range(5)))
def test_readings_are_put_in_order_of_time(order):
    dates, velocities = monthly(5), [2.0, 2.0, 2.5, 3.2, 4.1]
    trend = follow_trend([dates[i] for i in order], [velocities[i] for i in order], 5.1)
    assert trend.times == tuple(dates) and trend.reason == follow_trend(dates, velocities, 5.1).reason
    assert "days" in trend.reason


@pytest.mark.parametrize("shape", ["straight", "exponential"])
def test_the_interval_holds_the_true_time_nine_times_in_ten(shape):
    rng, days = np.random.default_rng(0), np.arange(0, 120, 10)
    worn = (days - 30).clip(0) / 140  # The limit is reached on day 170.
    truth = 2 + 5 * worn if shape == "straight" else 2 * 3.5**worn
    forecasts = [time_to_limit(days, truth * rng.lognormal(0, 0.05, len(days)), 7) for _ in range(200)]
    assert np.mean([f is not None and f.earliest <= 60 <= f.latest for f in forecasts]) >= 0.9
    assert np.median([f.latest / f.earliest for f in forecasts if f]) < 10


def test_steady_readings_seldom_give_a_time():
    rng = np.random.default_rng(0)
    forecasts = [time_to_limit(range(12), 3 * rng.lognormal(0, 0.1, 12), 7) for _ in range(300)]
    assert np.mean([forecast is not None for forecast in forecasts]) <= 0.05


@pytest.mark.parametrize(
    ("days", "levels"), [([0, 1], [1, 2]), ([0, 1, 2], [3, 2, 1]), ([0, 1, 2], [2, 4, 8]), ([0, 0, 0], [1, 2, 3])]
)
def test_no_time_without_a_rise_towards_the_limit(days, levels):
    assert time_to_limit(days, levels, 7) is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1],), "needs readings"),
        (([], []), "time of every reading"),
        (([0, None], [1, 2]), "time of every reading"),
        (([0, 1], [1]), "each of the 2 times"),
        (([0, 1], [1, -1]), "negative"),
        (([0, 1], [1, 2], 0), "limit"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(hp.InputError, match=message):
        follow_trend(*arguments)
