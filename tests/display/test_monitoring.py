from datetime import datetime, timedelta

import numpy as np
import pytest
from matplotlib.figure import Figure

import helpers as hp
from helpers.condition import follow_trend
from helpers.display import plot_change, plot_health, plot_trend

NOISE = np.random.default_rng(0).normal(size=(12, 4096))


def drawn(plot, result):
    """The lines of a plot by their labels, after the figure has been rendered."""
    ax = plot(result, Figure().subplots())
    ax.figure.draw_without_rendering()
    return {line.get_label(): line for line in ax.lines}


def test_the_overlay_shows_the_recording_over_the_alarm_level_when_it_alarms():
    baseline = hp.Baseline().fit([hp.Recording(x, 8000, unit="g") for x in NOISE[:3]])
    lines = drawn(plot_change, baseline.compare(hp.Recording(30 * NOISE[3], 8000, unit="g")))
    assert (lines["now"].get_ydata() > lines["alarm"].get_ydata()).all()


def test_a_trend_shows_when_the_limit_is_expected():
    dates = [datetime(2026, 1, 1) + timedelta(days=30 * i) for i in range(5)]
    trend = follow_trend(dates, [2.0, 2.5, 3.2, None, 4.9], 7.1)
    expected = drawn(plot_trend, trend)["expected"]
    assert expected.get_xdata()[0] == dates[-1] + timedelta(days=trend.time_to_limit.earliest)


@pytest.mark.parametrize("velocities", [None, [1.0, 1.0]])
def test_a_trend_shows_the_scores_when_they_alarm(velocities):
    lines = drawn(plot_trend, follow_trend([0, 1], velocities, 5.1, scores_db=[0, 20]))
    assert lines["first alarm"].get_xydata().tolist() == [[1, 20]]


def test_the_health_index_marks_the_alarm():
    warning = hp.early_warning(NOISE * np.where(np.arange(12) < 10, 1, 40)[:, None], 8000, 8)
    assert drawn(plot_health, warning)["first alarm"].get_xdata() == [10]
