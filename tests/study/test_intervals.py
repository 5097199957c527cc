import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers.study import Claim, Interval, claims, interval, proportion, verdict
from helpers.study.intervals import over_seeds_and_recordings


def tallies(values, per_class, task="task"):
    """`values` is (seeds, groups). Each class has `per_class` groups of ten windows."""
    rows = [
        {"task": task, "seed": seed, "group": f"g{g}", "truth": g // per_class, "windows": 10, "value": value}
        for (seed, g), value in np.ndenumerate(np.asarray(values, float))
    ]
    return pd.DataFrame(rows)


def ends(found):
    return pytest.approx((found.low, found.high))


def students(values):
    return tuple(stats.ttest_1samp(values, 0).confidence_interval())


def test_where_only_seeds_or_only_recordings_differ_the_interval_is_students():
    values = np.array([70.0, 80, 95, 60])
    assert ends(over_seeds_and_recordings(tallies(np.tile(values, (3, 1)), 1), "%")) == students(values)
    assert ends(over_seeds_and_recordings(tallies(np.tile(values, (6, 1)).T, 2), "%")) == students(values)
    assert ends(interval(values)) == students(values)


def test_a_hard_class_is_no_uncertainty_when_its_recordings_agree():
    found = over_seeds_and_recordings(tallies([[100, 100, 20, 20]] * 2, 2), "%")
    assert (found.value, found.low, found.high) == (60, 60, 60)


def test_more_seeds_cannot_make_up_for_few_recordings():
    few, many = (over_seeds_and_recordings(tallies([[10, 10, -12, 4]] * n, 2), "points") for n in (2, 50))
    assert ends(few) == (many.low, many.high)
    assert verdict(many) == "inconclusive"


def test_a_task_that_is_repeated_adds_no_certainty():
    values = np.random.default_rng(0).normal(size=(4, 6))
    once = over_seeds_and_recordings(tallies(values, 2), "")
    twice = over_seeds_and_recordings(pd.concat([tallies(values, 2, task) for task in "ab"], ignore_index=True), "")
    assert ends(twice) == (once.low, once.high)


def test_balanced_scores_weigh_classes_and_plain_ones_windows():
    table = tallies([[100, 0]] * 2, 1).assign(windows=[90, 10] * 2)
    values = [over_seeds_and_recordings(table, "%", balanced=balanced).value for balanced in (True, False)]
    assert values == pytest.approx([50, 90])


@pytest.mark.parametrize(("seed_sd", "recording_sd", "per_class"), [(3, 1, 2), (1, 6, 2), (2, 6, 1)])
def test_the_interval_covers_the_truth(seed_sd, recording_sd, per_class):
    rng, trials = np.random.default_rng(0), 100
    covered = 0
    for _ in range(trials):
        values = rng.normal(0, seed_sd, (5, 1)) + rng.normal(0, recording_sd, 8) + rng.normal(0, 2, (5, 8))
        found = over_seeds_and_recordings(tallies(values, per_class), "points")
        covered += found.low < 0 < found.high
    assert 90 <= covered < trials


def test_one_seed_settles_nothing():
    found = over_seeds_and_recordings(tallies([[50, 51, 50, 51]], 2), "points")
    assert (verdict(found), str(found)) == ("inconclusive", "+50.5 points (no interval)")


def test_nine_of_nine():
    assert proportion(9, 9).low == pytest.approx(100 * 0.025 ** (1 / 9))


@pytest.mark.parametrize(
    ("low", "high", "bounds", "word"),
    [
        (1, 5, {}, "holds"),
        (-5, -1, {}, "contradicted"),
        (-8, 6, {}, "inconclusive"),
        (0, 0, {}, "inconclusive"),
        (-5, -1, {"below": 0}, "holds"),
        (-1, 1, {"above": -2, "below": 2}, "holds"),
        (3, 4, {"above": -2, "below": 2}, "contradicted"),
        (1, 5, {"testable": False}, "cannot be tested here"),
    ],
)
def test_the_rule(low, high, bounds, word):
    assert Claim("", measured=Interval((low + high) / 2, low, high), **bounds).verdict == word


def test_the_table_has_one_claim_a_row_with_units():
    rows = [Claim("a|b", "+6 points", Interval(-2, -3, -1, "points"), "rig"), Claim("c", "1 s", "no GPU")]
    assert claims(rows).splitlines()[2:] == [
        r"| a\|b | +6 points | −2.0 points (−3.0 to −1.0) | rig | **contradicted** |",
        "| c | 1 s | no GPU |  | cannot be tested here |",
    ]
