"""95% intervals: of an accuracy over seeds and recordings, of a mean, and of a share."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

LEVEL = 0.95


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval. The ends are infinite where the data cannot tell how far off it may be."""

    value: float
    low: float
    high: float
    unit: str = ""

    def __format__(self, spec: str) -> str:
        """Text such as "91.2% (88.0 to 94.4)". A difference in points always shows its sign."""
        spec = spec or {"%": ".1f", "points": "+.1f"}.get(self.unit, ".3g")
        unit = self.unit if self.unit in ("", "%") else f" {self.unit}"
        ends = f"{self.low:{spec}} to {self.high:{spec}}" if math.isfinite(self.low) else "no interval"
        return f"{self.value:{spec}}{unit} ({ends})".replace("-", "−")

    def __str__(self) -> str:
        return format(self)


def _around(value: float, variance: float, freedom: float, unit: str) -> Interval:
    """Student's interval, for an estimate of this `variance` with so many degrees of `freedom`."""
    if freedom < 1:
        return Interval(value, -math.inf, math.inf, unit)
    reach = float(stats.t.ppf((1 + LEVEL) / 2, freedom)) * math.sqrt(variance)
    return Interval(value, value - reach, value + reach, unit)


def interval(values: ArrayLike, unit: str = "") -> Interval:
    """The mean of independent `values`, with Student's interval. To compare two things, give paired differences.

    Example:
        >>> print(interval([1.0, 2.0, 3.0], "nats"))
        2 nats (−0.484 to 4.48)
    """
    x = np.asarray(values, float).ravel()
    variance = x.var(ddof=1) / len(x) if len(x) > 1 else 0.0
    return _around(float(x.mean()), variance, len(x) - 1, unit)


def proportion(count: int, total: int) -> Interval:
    """`count` of `total` independent cases in percent, with Clopper and Pearson's interval.

    Example:
        >>> print(proportion(9, 9))
        100.0% (66.4 to 100.0)
    """
    low, high = stats.binomtest(int(count), int(total)).proportion_ci(LEVEL)
    return Interval(100 * count / total, 100 * low, 100 * high, "%")


def over_seeds_and_recordings(tallies: pd.DataFrame, unit: str, *, balanced: bool = True) -> Interval:
    """The mean over tasks and seeds of an accuracy, with an interval for other seeds and other test recordings.

    Windows of one recording are much alike, so the group of recordings is the unit that was drawn. The variance
    between seeds and the variance between groups are added, and Satterthwaite's rule gives the degrees of freedom.

    Args:
        tallies: A row for each "task", "seed", "group" and true class "truth", with its number of "windows" and its
            "value": the percentage of them that one method got right, or the difference between two methods'.
        unit: The unit of the values.
        balanced: Weigh all classes alike, rather than all windows.
    """
    rows = tallies.assign(weight=_weights(tallies, balanced))
    rows["part"] = rows["weight"] * rows["value"]
    value = float(rows["part"].sum())

    by_seed = rows.groupby(["task", "seed"])[["part", "weight"]].sum()
    by_task = by_seed.groupby("task")["part"]
    n_seeds = by_task.transform("size")
    seed_freedom = int(n_seeds.min()) - 1
    residuals, group_freedom = zip(*(_group_residuals(task) for _, task in rows.groupby("task")), strict=True)
    if min(seed_freedom, *group_freedom) < 1:
        return _around(value, 0, 0, unit)

    # A seed or a group that serves several tasks moves them together, so its residuals are summed before squaring.
    seed_residuals = (by_seed["part"] - by_task.transform("mean")) * np.sqrt(n_seeds / (n_seeds - 1))
    seed_variance = float((seed_residuals.groupby("seed").sum() ** 2).sum())
    group_variance = float((pd.concat(residuals).groupby("group").sum() ** 2).sum())
    variance = seed_variance + group_variance
    if variance < np.finfo(float).eps:
        return Interval(round(value, 9), round(value, 9), round(value, 9), unit)
    freedom = variance**2 / (seed_variance**2 / seed_freedom + group_variance**2 / max(group_freedom))
    return _around(value, variance, max(freedom, 1), unit)


def _weights(tallies: pd.DataFrame, balanced: bool) -> pd.Series:
    """Each row's share in the mean over tasks, seeds and (if `balanced`) classes."""
    cell = ["task", "seed"]
    weights = tallies["windows"] / tallies.groupby([*cell, "truth"] if balanced else cell)["windows"].transform("sum")
    if balanced:
        weights /= tallies.groupby(cell)["truth"].transform("nunique")
    return weights / tallies.groupby("task")["seed"].transform("nunique") / tallies["task"].nunique()


def _group_residuals(task: pd.DataFrame) -> tuple[pd.Series, int]:
    """How far each group pulls one task's estimate from what its peers give, and the degrees of freedom.

    A group's peers are the other groups of its class. Where some class has only one, all groups are peers.
    """
    by_class = task.groupby("truth")["group"].nunique().min() > 1
    peers = task.groupby(task["truth"] if by_class else np.zeros(len(task)))
    n_peers = peers["group"].transform("nunique")
    mean = peers["part"].transform("sum") / peers["weight"].transform("sum")
    residuals = task["weight"] * (task["value"] - mean) * np.sqrt(n_peers / (n_peers - 1).clip(lower=1))
    n_groups = task["group"].nunique()
    freedom = min(n_groups - 1, int((peers["group"].nunique() - 1).sum()))
    return residuals.groupby(task["group"]).sum(), freedom
