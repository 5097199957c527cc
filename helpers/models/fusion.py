"""The default method: several views of a window, each trusted as far as the window looks familiar in it.

A fine spectrum identifies a known machine in heavy noise, and misleads on another bearing or at another load. The
envelope and the fault lines are weaker in noise, and carry over. So each view has its own discriminant, and one in
which a window lies far from all the training data has little say.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from helpers.errors import InputError, require_positive
from helpers.models.features import GROUPS, Features, extract
from helpers.models.gaussian import class_means, fit_gaussians, fit_sharpness, softmax, squared_distances
from helpers.models.inputs import as_labels, as_speeds, as_windows
from helpers.signals.bearing import Bearing
from helpers.signals.dataset import inner_folds
from helpers.signals.noise import add_noise

VERSION = 2


class View(NamedTuple):
    groups: tuple[str, ...]
    weight: float
    shrinkage: float
    pooled: bool = False


class Vote(NamedTuple):
    """Log-probabilities (count, classes), a weight, and the share of it (count, 1) that each window lets it keep."""

    scores: np.ndarray
    weight: float
    trust: np.ndarray | float = 1.0


VIEWS = {
    "fine": View(("level", "spectrum", "bands", "shape", "modes", "envelope"), 1.0, 0.4),
    "coarse": View(("bands", "shape", "modes"), 0.5, 0.1, pooled=True),
    "rhythm": View(("orders", "envelope", "mode envelopes"), 0.5, 0.2),
    "harmonics": View(("orders",), 0.3, 0.1),
}
FAULT_WEIGHT = 1.5
COPIES_DB = ((3.0, 15.0), (-3.0, 3.0))
"""The range of signal-to-noise ratios of each noisy copy of the training windows."""

DRIFT = 0.04
"""How far a copy's speed is moved when no speed is given. An induction motor slows by about that much under load."""

_LEAST_DOUBT = 1e-3  # No view is ever surer than this that a class is wrong.
_CLEAR_LINE = 3.0  # The fault score that noise passes in one window of a hundred.


class FusionClassifier(ClassifierMixin, BaseEstimator):
    """Classifies windows (count, n) or (count, channels, n). `fusion` describes the parameters.

    It takes windows and not features, since its noisy copies are made in `fit`.
    """

    def __init__(
        self,
        fs: float,
        *,
        shaft_hz: float | None = None,
        bearing: Bearing | None = None,
        features: tuple[str, ...] = tuple(GROUPS),
        augment: bool = True,
        random_state: int = 0,
    ) -> None:
        self.fs = fs
        self.shaft_hz = shaft_hz
        self.bearing = bearing
        self.features = features
        self.augment = augment
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: np.ndarray | None = None, shaft_hz: ArrayLike | None = None
    ) -> Self:
        """Train on windows in time order. `groups` names each one's recording, and `shaft_hz` gives its speed."""
        self.fit_extract(X, y, groups, shaft_hz)
        return self

    def fit_extract(
        self, X: ArrayLike, y: ArrayLike, groups: np.ndarray | None = None, shaft_hz: ArrayLike | None = None
    ) -> Features:
        """`fit`, returning the features of `X`."""
        require_positive(fs=self.fs)
        if misspelt := set(self.features) - set(GROUPS):
            raise InputError(f"There are no feature groups {sorted(misspelt)}. Choose from {list(GROUPS)}.")
        x = as_windows(X)
        self.classes_, codes = as_labels(y, len(x))
        speeds = as_speeds(self.shaft_hz if shaft_hz is None else shaft_hz, len(x), self.fs)
        self.shape_ = x.shape[1:]
        self.shaft_hz_ = None if speeds is None else self.shaft_hz or float(np.median(speeds))
        copies = list(self._copies(x, speeds))
        if not copies[0]:
            raise InputError(f"The groups {self.features} need shaft_hz or bearing. Give those, or add other groups.")

        folds = inner_folds(codes, groups)
        self.experts_: list[dict[str, Any]] = []
        votes = []
        for channel, view in product(range(x.shape[1]), VIEWS.values()):
            if names := [name for name in view.groups if name in copies[0]]:
                table = np.stack([_table(copy, names, channel) for copy in copies])
                expert, held_votes = _fit_view(view, table, codes, folds)
                self.experts_.append(expert | {"groups": names, "channel": channel})
                votes += held_votes
        self.fault_rates_ = None
        if "faults" in copies[0]:
            evidence = np.stack([_evidence(copy) for copy in copies])
            self.fault_rates_ = class_means(evidence.mean(axis=0), codes)
            if held := [evidence[0, b] @ class_means(evidence[:, a].mean(axis=0), codes[a]).T for a, b in folds]:
                votes.append(_fault_vote(np.vstack(held)))
        self.sharpness_ = 0.7  # Modest, for when nothing can be held out and so no confidence is proven.
        if folds:
            self.sharpness_ = fit_sharpness(_count(votes), np.concatenate([codes[b] for _, b in folds]))
        return copies[0]

    def _copies(self, x: np.ndarray, speeds: np.ndarray | None) -> Iterator[Features]:
        yield self._extract(x, speeds)
        # Its own stream, so that it never repeats noise that a study added with the same seed.
        rng = np.random.default_rng(self.random_state).spawn(1)[0]
        for low, high in COPIES_DB if self.augment and x.shape[-1] > 1 else ():
            noisy = add_noise(x, rng.uniform(low, high, len(x)), seed=rng)
            yield self._extract(noisy, speeds, 1 + rng.uniform(-DRIFT, DRIFT, len(x)) if speeds is None else 1.0)

    def _extract(self, x: np.ndarray, speeds: np.ndarray | None, drift: np.ndarray | float = 1.0) -> Features:
        return extract(x, self.fs, shaft_hz=speeds, bearing=self.bearing, groups=self.features, drift=drift)

    def weigh(self, features: Features) -> np.ndarray:
        """The probabilities (count, classes) of windows with these features."""
        votes = [
            _view_vote(expert, squared_distances(expert, _table(features, expert["groups"], expert["channel"])))
            for expert in self.experts_
        ]
        if self.fault_rates_ is not None:
            votes.append(_fault_vote(_evidence(features) @ self.fault_rates_.T))
        return softmax(self.sharpness_ * _count(votes))

    def predict_proba(self, X: ArrayLike, shaft_hz: ArrayLike | None = None) -> np.ndarray:
        """Calibrated probabilities (count, classes). A model that was trained without speeds ignores `shaft_hz`."""
        check_is_fitted(self)
        x = as_windows(X, self.shape_)
        speeds = as_speeds(self.shaft_hz_ if shaft_hz is None else shaft_hz, len(x), self.fs)
        return self.weigh(self._extract(x, speeds if self.shaft_hz_ else None))

    def predict(self, X: ArrayLike, shaft_hz: ArrayLike | None = None) -> np.ndarray:
        best = self.predict_proba(X, shaft_hz).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def _table(features: Features, names: list[str], channel: int) -> np.ndarray:
    return np.concatenate([features[name][:, channel] for name in names], axis=1)


def _fit_view(
    view: View, table: np.ndarray, y: np.ndarray, folds: list[tuple[np.ndarray, np.ndarray]]
) -> tuple[dict[str, Any], list[Vote]]:
    """One view's discriminant for `table` (copies, count, size), and its vote on the held-out windows, if any."""
    options: dict[str, Any] = {"shrinkage": view.shrinkage, "pooled": view.pooled}
    expert: dict[str, Any] = {**fit_gaussians(table, y, **options), "weight": view.weight}
    if not folds:
        return expert | {"usual": None, "sharpness": 10.0}, []
    distances = np.vstack(
        [squared_distances(fit_gaussians(table[:, a], y[a], **options), table[0, b]) for a, b in folds]
    )
    expert["usual"] = float(np.median(distances.min(axis=1)))
    expert["sharpness"] = fit_sharpness(-np.log(distances), np.concatenate([y[b] for _, b in folds]))
    return expert, [_view_vote(expert, distances)]


def _view_vote(expert: dict[str, Any], distances: np.ndarray) -> Vote:
    """A view's vote, which flattens as a window lies further out than held-out ones did."""
    far = 1.0 if expert["usual"] is None else np.maximum(distances.min(axis=1, keepdims=True) / expert["usual"], 1)
    probabilities = softmax(-expert["sharpness"] / far * np.log(distances))
    doubt = _LEAST_DOUBT * far**3
    return Vote(np.log1p(probabilities / doubt), expert["weight"], np.log1p(1 / doubt) / math.log1p(1 / _LEAST_DOUBT))


def _evidence(features: Features) -> np.ndarray:
    """How much each window speaks for an inner, outer or ball line, or for none, on its clearest channel.

    It saturates, so that a weak fault counts as much as a strong one: that is what carries over to another bearing.
    """
    lines = features["faults"].max(axis=1).astype(np.float64)
    return softmax(2.5 * np.column_stack([lines, np.full(len(lines), _CLEAR_LINE)]))


def _fault_vote(likelihood: np.ndarray) -> Vote:
    """From the chance of a window's evidence in each class, by how often the class showed each kind in training."""
    return Vote(np.log(likelihood + 0.02), FAULT_WEIGHT)


def _count(votes: list[Vote]) -> np.ndarray:
    """The weighted mean of the votes. Those still trusted take over the others' say, but at most double their own."""
    trusted = sum(vote.weight * vote.trust for vote in votes)
    least = sum(vote.weight for vote in votes) / 2
    return np.sum([vote.weight * vote.scores for vote in votes], axis=0) / np.maximum(trusted, least)


def fusion(
    fs: float,
    *,
    shaft_hz: float | None = None,
    bearing: Bearing | None = None,
    features: Iterable[str] = GROUPS,
    augment: bool = True,
    random_state: int = 0,
) -> Pipeline:
    """The default method, for windows at `fs` Hz.

    `shaft_hz` is the nominal speed. One speed a window goes to ``fit(..., classifier__shaft_hz=)`` and
    ``predict(..., shaft_hz=)``. `features` names the groups to use, and `augment` adds two noisy training copies.
    """
    options: dict[str, Any] = {"shaft_hz": shaft_hz, "bearing": bearing, "features": tuple(features)}
    return Pipeline([("classifier", FusionClassifier(fs, augment=augment, random_state=random_state, **options))])
