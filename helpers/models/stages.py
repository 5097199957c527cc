"""Pipeline stages between a window and a network: decompose and choose modes, then shape them. No torch here."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from helpers.decompose.emd import ceemdan, emd
from helpers.decompose.hvd import hvd
from helpers.decompose.scores import least_entropy_mode, top_modes
from helpers.decompose.tuning import tune
from helpers.decompose.vmd import vmd
from helpers.errors import InputError
from helpers.progress import progress

DECOMPOSITIONS: dict[str, Callable[..., Any]] = {"vmd": vmd, "emd": emd, "ceemdan": ceemdan, "hvd": hvd}
# Customary values, for whatever is neither given nor tuned. HVD's cutoff is in cycles per sample.
UNTUNED: dict[str, dict[str, Any]] = {
    "vmd": {"n_modes": 5, "alpha": 2000.0},
    "emd": {"n_modes": 5},
    "ceemdan": {"n_modes": 5, "noise": 0.2},
    "hvd": {"n_modes": 5, "cutoff": 0.02},
}
# VMD's ranges are paper B's. It gives none for the others.
SPACES: dict[str, dict[str, Any]] = {
    "vmd": {"n_modes": (3, 7), "alpha": (50.0, 3000.0)},
    "emd": {"n_modes": (3, 7)},
    "ceemdan": {"n_modes": (3, 7), "noise": (0.05, 0.5)},
    "hvd": {"n_modes": (3, 7), "cutoff": (0.002, 0.1)},
}
_CHUNK_SAMPLES = 2**17


class Modes(TransformerMixin, BaseEstimator):
    """Decompose each window of (count, n) and keep its most telling modes.

    With an `optimizer`, `fit` searches `space` for the least envelope entropy on `n_windows` training windows, spread
    evenly. All classes share the outcome, `parameters_`, and no label is read. `parameters` fixes the rest.

    `keep` is "top3" (paper A: the three highest composite indices, low to high, as (count, 3, n)), "best-ci" (the
    highest) or "least-entropy" (paper B). The last two give (count, n).
    """

    def __init__(
        self,
        decomposition: str = "vmd",
        *,
        parameters: dict[str, Any] | None = None,
        optimizer: str | None = None,
        space: dict[str, Any] | None = None,
        population: int = 20,
        iterations: int = 15,
        patience: int | None = None,
        n_windows: int = 10,
        keep: str = "top3",
        random_state: int = 0,
    ) -> None:
        self.decomposition = decomposition
        self.parameters = parameters
        self.optimizer = optimizer
        self.space = space
        self.population = population
        self.iterations = iterations
        self.patience = patience
        self.n_windows = n_windows
        self.keep = keep
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        """Settle `parameters_`. After a search, `history_` holds its best entropy at each iteration."""
        if self.decomposition not in DECOMPOSITIONS:
            raise InputError(f"There is no decomposition {self.decomposition!r}. Choose from {list(DECOMPOSITIONS)}.")
        if self.keep not in ("top3", "best-ci", "least-entropy"):
            raise InputError(f"keep must be 'top3', 'best-ci' or 'least-entropy', not {self.keep!r}.")
        X, given = _windows(X), self.parameters or {}
        self.parameters_ = UNTUNED[self.decomposition] | given
        self.history_ = np.empty(0)
        if self.optimizer is not None:
            ranges = self.space or SPACES[self.decomposition]
            space = {name: tuple(ends) for name, ends in ranges.items() if name not in given}
            fixed = {name: value for name, value in self.parameters_.items() if name not in space}
            count = min(self.n_windows, len(X))
            best = tune(
                partial(DECOMPOSITIONS[self.decomposition], **fixed),
                X[(2 * np.arange(count) + 1) * len(X) // (2 * count)],
                space,
                self.optimizer,
                population=self.population,
                iterations=self.iterations,
                patience=self.patience,
                seed=self.random_state,
            )
            self.parameters_ |= best.parameters
            self.history_ = np.array(best.history)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """The kept modes, in float32."""
        check_is_fitted(self)
        X = _windows(X)
        size = max(_CHUNK_SAMPLES // X.shape[1], 1)
        return np.concatenate([self._kept(X[i : i + size]) for i in progress(range(0, len(X), size), "Decomposing")])

    def _kept(self, x: np.ndarray) -> np.ndarray:
        modes = DECOMPOSITIONS[self.decomposition](x, **self.parameters_).modes
        rows = np.arange(len(x))
        if self.keep == "top3":
            kept = modes[rows[:, None], top_modes(modes, x, count=3)]
        elif self.keep == "best-ci":
            kept = modes[rows, top_modes(modes, x, count=1)[:, 0]]
        else:
            kept = modes[rows, least_entropy_mode(modes)]
        return kept.astype(np.float32, copy=False)


class Fold(TransformerMixin, BaseEstimator):
    """Standardise windows (count, n), and fold each into a matrix of `steps` consecutive rows (paper B, 2.4).

    One scale, learned from the training windows, serves all: a louder window stays louder. Samples that do not fill
    a row are dropped from the end.
    """

    def __init__(self, steps: int = 8) -> None:
        self.steps = steps

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        self.scale_ = float(_windows(X).std(dtype=np.float64)) or 1.0
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """(count, steps, n // steps), or one row a sample when windows are shorter than `steps`."""
        check_is_fitted(self)
        X = _windows(X)
        steps = min(self.steps, X.shape[1])
        return (X[:, : X.shape[1] // steps * steps] / self.scale_).reshape(len(X), steps, -1)


def _windows(X: np.ndarray) -> np.ndarray:
    """Windows in float32, without the sensor's offset, which would otherwise claim a mode."""
    X = np.asarray(X)
    if X.ndim != 2 or not X.size:
        raise InputError(f"Expected windows of shape (count, n), not {X.shape}. Pick one channel.")
    return (X - X.mean(axis=1, keepdims=True, dtype=np.float64)).astype(np.float32)
