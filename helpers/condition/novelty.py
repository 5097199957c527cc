"""Whether a recording is like those that were learnt from, judged on any table of features."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from helpers.errors import InputError, require_finite
from helpers.signals.dataset import inner_folds
from helpers.stored import State

COVERED = 0.9
"""The share of held-out training recordings whose distance sets a limit, before the margin."""

CHANCE = 1.5
"""How many times its expected square the chance error of a short recording's mean is allowed to be."""

ALIKE = 1.0
"""Held-out recordings that typically lie closer than this to the others were all taken in one condition."""


class Novelty(BaseEstimator):
    """Remembers the mean features of each training recording, and how far such recordings lie from each other.

    A new recording is strange when its mean is further from the nearest of them than held-out training recordings
    were. Distances are Euclidean, less what the scatter between windows explains. The default limits suit features
    that are scaled so that a distance is an RMS difference in dB: divide `size` levels in dB by `sqrt(size)`.

    Args:
        margin: How many times further than held-out training recordings a recording may lie.
        least_limit: The distance that is always allowed. Another load moves a spectrum by about 3 dB.
        one_condition_limit: The same, where the training recordings are all alike and show no other load.
        prior_scatter: The squared distance of a window from its recording's mean that is assumed before any is seen.

    Attributes:
        classes_: The sorted labels, or `[0]` without labels.
        means_: The mean (pieces, size) of each training recording. A class's only recording is cut into three.
        owner_: The position in `classes_` of each piece's class.
        piece_: The piece of each training row.
        sizes_: The number of windows in each piece.
        scatter_: For each class, the mean squared distance of a window from its piece's mean.
        limits_: For each class, the largest distance that is not strange.

    Example:
        >>> healthy = np.random.default_rng(0).normal(size=(30, 4))
        >>> test = Novelty().fit(healthy, groups=np.arange(30) // 10)
        >>> test.strangeness(healthy[:5]) < 1 < test.strangeness(healthy[:5] + 10)
        True
    """

    def __init__(
        self,
        margin: float = 1.25,
        least_limit: float = 3.0,
        one_condition_limit: float = 3.75,
        prior_scatter: float = 0.0,
    ) -> None:
        self.margin = margin
        self.least_limit = least_limit
        self.one_condition_limit = one_condition_limit
        self.prior_scatter = prior_scatter

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """Learn what is usual.

        Args:
            X: Features (count, size), one row for each window, in time order.
            y: The class of each row, where there are several. Each class gets a limit of its own.
            groups: The recording of each row. Without them, blocks of time stand in for recordings.
        """
        rows = _as_rows(X)
        self.classes_, codes = np.unique(np.zeros(len(rows), int) if y is None else y, return_inverse=True)
        recording = np.zeros(len(rows), int) if groups is None else np.unique(groups, return_inverse=True)[1]
        if not len(rows) == len(codes) == len(recording):
            raise InputError(f"There are {len(rows)} rows of features. Give one label and one group for each.")
        fold = np.full(len(rows), -1)
        for number, (_, held) in enumerate(inner_folds(codes, recording)):
            fold[held] = number

        keys = np.column_stack([codes, fold, recording])
        keys, self.piece_, self.sizes_ = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
        self.owner_ = keys[:, 0]
        self.means_ = np.array([rows[self.piece_ == i].mean(axis=0) for i in range(len(keys))])
        squares = np.square(rows - self.means_[self.piece_]).sum(axis=1)
        freedom = np.bincount(self.owner_, self.sizes_ - 1)
        self.scatter_ = (np.bincount(codes, squares) + self.prior_scatter) / (freedom + 1)
        self.limits_ = self._limits(keys[:, 1])
        self.chance_ = CHANCE
        return self

    def _limits(self, fold: np.ndarray) -> np.ndarray:
        """Each class's limit, from the distance of its pieces to the nearest piece of another `fold`."""
        limits, held_out = np.zeros(len(self.classes_)), []
        for code in range(len(self.classes_)):
            own = self.owner_ == code
            blur = self.scatter_[code] / self.sizes_[own]
            squares = cdist(self.means_[own], self.means_[own], "sqeuclidean") - blur - blur[:, None]
            nearest = np.where(fold[own] == fold[own, None], np.inf, squares).min(axis=1)
            if np.isfinite(nearest).all():
                held_out.append(np.sqrt(nearest.clip(0)))
                limits[code] = self.margin * np.quantile(held_out[-1], COVERED)
        usual = np.median(np.concatenate(held_out)) if held_out else 0.0
        least = max(self.margin * usual, self.least_limit) if usual > ALIKE else self.one_condition_limit
        return np.maximum(limits, least)

    def distances(self, mean: np.ndarray, count: int = 1) -> np.ndarray:
        """The distance (classes,) from the `mean` (size,) of a recording's `count` rows to each class."""
        check_is_fitted(self)
        if np.shape(mean) != self.means_.shape[1:]:
            raise InputError(f"The test was fitted on {self.means_.shape[1]} features, not on {np.shape(mean)}.")
        # The mean of few windows is off by chance, which is no sign of anything new.
        scatter = self.scatter_[self.owner_]
        squares = np.square(mean - self.means_).sum(axis=1) - scatter / self.sizes_ - self.chance_ * scatter / count
        nearest = [squares[self.owner_ == code].min() for code in range(len(self.classes_))]
        return np.sqrt(np.maximum(nearest, 0))

    def strangeness(self, X: ArrayLike, label: Any = None) -> float:
        """One recording's distance over the limit, so that more than 1 is strange.

        Args:
            X: The features (count, size) of its windows, or (size,) of one.
            label: The class to compare it with. By default it is the class for which it is least strange.
        """
        rows = _as_rows(X)
        ratios = self.distances(rows.mean(axis=0), len(rows)) / self.limits_
        if label is not None and label not in self.classes_:
            raise InputError(f"There is no class {label!r}. Choose from {self.classes_.tolist()}.")
        return float(np.min(ratios if label is None else ratios[self.classes_ == label], initial=math.inf))

    def to_state(self) -> State:
        """All that the answers depend on, for `helpers.stored.write_state`."""
        check_is_fitted(self)
        return {
            "classes": self.classes_,
            "means": self.means_,
            "owner": self.owner_,
            "sizes": self.sizes_,
            "scatter": self.scatter_,
            "limits": self.limits_,
            "chance": self.chance_,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Undo `to_state`."""
        test = cls()
        test.classes_, test.means_, test.owner_ = state["classes"], state["means"], state["owner"]
        test.sizes_, test.scatter_, test.limits_ = state["sizes"], state["scatter"], state["limits"]
        test.chance_ = state["chance"]
        return test


def _as_rows(X: ArrayLike) -> np.ndarray:
    rows = np.atleast_2d(np.asarray(X, float))
    if rows.ndim != 2 or not rows.size:
        raise InputError(f"Features have the shape (count, size), not {rows.shape}.")
    require_finite(rows, "The table of features")
    return rows
