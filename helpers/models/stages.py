"""Pipeline stages between a window and a network: decompose and choose modes, then shape them. No torch here."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.signal import welch
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.utils.validation import check_is_fitted

from helpers.decompose import scores
from helpers.decompose.emd import ceemdan, emd
from helpers.decompose.hvd import hvd
from helpers.decompose.tuning import tune
from helpers.decompose.vmd import vmd
from helpers.errors import InputError, require_choice
from helpers.optimize import Optimizer
from helpers.progress import progress
from helpers.signals.dataset import inner_folds

VERSION = 2

DECOMPOSITIONS: dict[str, Callable[..., Any]] = {"vmd": vmd, "emd": emd, "ceemdan": ceemdan, "hvd": hvd}

UNTUNED: dict[str, dict[str, Any]] = {
    "vmd": {"n_modes": 5, "alpha": 2000.0},
    "emd": {"n_modes": 5},
    "ceemdan": {"n_modes": 5, "noise": 0.2},
    "hvd": {"n_modes": 5, "cutoff": 0.02},
}
"""Customary values, for whatever is neither given nor tuned. HVD's cutoff is in cycles per sample."""

SPACES: dict[str, dict[str, Any]] = {
    "vmd": {"n_modes": (3, 7), "alpha": (50.0, 3000.0)},
    "emd": {"n_modes": (3, 7)},
    "ceemdan": {"n_modes": (3, 7), "noise": (0.05, 0.5)},
    "hvd": {"n_modes": (3, 7), "cutoff": (0.002, 0.1)},
}
"""The ranges that are searched. VMD's are paper B's, which gives none for the others."""

ENTROPIES = {"envelope": scores.envelope_entropy, "spectrum": scores.envelope_spectrum_entropy}
"""The two readings of "envelope entropy"."""

N_KEPT = {"top3": 3, "best-ci": 1, "least-entropy": 1}
"""How many modes each rule keeps."""

MOST_JUDGED = 100
"""The modes are chosen once from their mean score over at most this many training windows, spread evenly."""

_COARSE_SEGMENT = 64  # Samples in a segment of the spectrum on which a reading of the entropy is validated.
_CHUNK_SAMPLES = 2**17  # Windows are decomposed this many samples at a time, which bounds the memory.


class Modes(TransformerMixin, BaseEstimator):
    """Decompose each window of (count, n) and keep its most telling modes.

    All classes share one setting and one rule, so `transform` needs no label.

    Args:
        decomposition: "vmd", "emd", "ceemdan" or "hvd".
        parameters: Arguments of the decomposition that are fixed, such as ``{"n_modes": 5}``.
        optimizer: The search that tunes the other arguments for the least entropy, by name or as a function. None
            takes `UNTUNED`.
        space: The bounds of that search, by argument. The default is in `SPACES`.
        population: The size of the search's population.
        iterations: The most iterations that it makes.
        patience: It stops after this many iterations without progress.
        n_windows: It judges a setting on this many training windows, spread evenly.
        entropy: What the search and "least-entropy" minimise: the entropy of the "envelope" itself (paper A's
            equation 11), or of its power "spectrum". "validated" tries both, and keeps the one whose mode names the
            classes of held-out training windows better. It alone needs the labels in `fit`.
        keep: "top3" keeps the three modes of highest composite index (paper A), "best-ci" the highest alone, and
            "least-entropy" the mode of least entropy (paper B).
        choose: "once" fixes the modes' numbers in `fit`, from their mean score over the training windows.
            "per-window" chooses again in every window, so that the output can hop between bands.
        tol: VMD stops when its modes change by less than this.
        max_iter: VMD stops after this many iterations at the latest.
        random_state: The seed of the search.

    Attributes:
        entropy_: The reading in use, "envelope" or "spectrum".
        parameters_: The arguments with which windows are decomposed.
        history_: The least entropy in nats after each iteration of the search, and empty without one.
        kept_: The positions of the kept modes, counted from 0 at the lowest frequency. It is empty for "per-window".

    Example:
        >>> windows = np.random.default_rng(0).normal(size=(4, 256))
        >>> Modes(keep="top3").fit_transform(windows).shape
        (4, 3, 256)
    """

    def __init__(
        self,
        decomposition: str = "vmd",
        *,
        parameters: dict[str, Any] | None = None,
        optimizer: str | Optimizer | None = None,
        space: dict[str, Any] | None = None,
        population: int = 20,
        iterations: int = 15,
        patience: int | None = None,
        n_windows: int = 10,
        entropy: str = "envelope",
        keep: str = "top3",
        choose: str = "once",
        tol: float = 1e-6,
        max_iter: int = 500,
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
        self.entropy = entropy
        self.keep = keep
        self.choose = choose
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray | None = None, groups: np.ndarray | None = None) -> Self:
        """Settle the decomposition's parameters, and which modes to keep, on training windows (count, n).

        The classes `y` and the runs `groups` are read only to validate the reading of the entropy.
        """
        require_choice("decomposition", self.decomposition, DECOMPOSITIONS)
        require_choice("entropy", self.entropy, [*ENTROPIES, "validated"])
        require_choice("keep", self.keep, N_KEPT)
        require_choice("choose", self.choose, ("once", "per-window"))
        if self.entropy == "validated":
            return self._fit_better_reading(X, y, groups)
        X = _centred(X)
        self.entropy_ = self.entropy
        self.parameters_ = UNTUNED[self.decomposition] | (self.parameters or {})
        self.history_ = np.empty(0)
        self.kept_ = np.empty(0, np.int64)
        if self.optimizer is not None:
            self._tune(X, self.optimizer)
        if self.choose == "once":
            judged = X[spread_evenly(len(X), MOST_JUDGED)]
            merits = np.concatenate([self._merits(modes, x) for modes, x in self._decomposed(judged)], axis=1)
            merit, tie_breaker = merits.mean(axis=1)
            self.kept_ = scores.highest(merit, tie_breaker, N_KEPT[self.keep])
        return self

    def _fit_better_reading(self, X: np.ndarray, y: np.ndarray | None, groups: np.ndarray | None) -> Self:
        if y is None:
            raise InputError("Validating the entropy needs labels. Give y, or set entropy to 'envelope' or 'spectrum'.")
        readings = [clone(self).set_params(entropy=name).fit(X) for name in ENTROPIES]
        best = max(readings, key=lambda reading: _held_out_hits(reading.transform(X), np.asarray(y), groups))
        self.entropy_, self.parameters_ = best.entropy_, best.parameters_
        self.history_, self.kept_ = best.history_, best.kept_
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """The kept modes in float32: (count, 3, n) from low to high frequency for "top3", else (count, n)."""
        check_is_fitted(self)
        kept = np.concatenate([self._kept(modes, x) for modes, x in self._decomposed(_centred(X))])
        return kept if self.keep == "top3" else kept[:, 0]

    def _decomposer(self, parameters: dict[str, Any]) -> Callable[..., Any]:
        stopping = {"tol": self.tol, "max_iter": self.max_iter} if self.decomposition == "vmd" else {}
        return partial(DECOMPOSITIONS[self.decomposition], **(stopping | parameters))

    def _tune(self, X: np.ndarray, optimizer: str | Optimizer) -> None:
        ranges = self.space or SPACES[self.decomposition]
        space = {name: tuple(ends) for name, ends in ranges.items() if name not in (self.parameters or {})}
        fixed = {name: value for name, value in self.parameters_.items() if name not in space}
        best = tune(
            self._decomposer(fixed),
            X[spread_evenly(len(X), self.n_windows)],
            space,
            optimizer,
            population=self.population,
            iterations=self.iterations,
            patience=self.patience,
            seed=self.random_state,
            entropy=ENTROPIES[self.entropy_],
        )
        self.parameters_ |= best.parameters
        self.history_ = np.array(best.history)

    def _decomposed(self, X: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The modes (count, K, n) and their windows (count, n), a chunk at a time."""
        decompose = self._decomposer(self.parameters_)
        size = max(_CHUNK_SAMPLES // X.shape[1], 1)
        for start in progress(range(0, len(X), size), "Decomposing"):
            x = X[start : start + size]
            yield decompose(x).modes, x

    def _merits(self, modes: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Each mode's score, of which more is better, and the score that breaks ties: (2, count, K)."""
        if self.keep == "least-entropy":
            entropy = ENTROPIES[self.entropy_](modes)
            return np.stack([-entropy, np.zeros_like(entropy)])
        return np.stack([scores.composite_index(modes, x), scores.correlation(modes, x)])

    def _kept(self, modes: np.ndarray, x: np.ndarray) -> np.ndarray:
        if self.choose == "once":
            return modes[:, self.kept_]
        merit, tie_breaker = self._merits(modes, x)
        positions = scores.highest(merit, tie_breaker, N_KEPT[self.keep])
        return np.take_along_axis(modes, positions[..., None], axis=1)


class Fold(TransformerMixin, BaseEstimator):
    """Standardise windows (count, n), and fold each into a matrix of consecutive rows (paper B, section 2.4).

    Args:
        steps: The number of rows. Samples that do not fill a row are dropped from the end.
        scale: "shared" divides all windows by one standard deviation, that of the training windows, so a louder
            window stays louder. "per-window" divides each by its own.

    Attributes:
        scale_: The standard deviation of the training windows, in their unit.
    """

    def __init__(self, steps: int = 8, *, scale: str = "shared") -> None:
        self.steps = steps
        self.scale = scale

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        """Learn the scale of training windows (count, n)."""
        require_choice("scale", self.scale, ("shared", "per-window"))
        self.scale_ = float(_centred(X).std(dtype=np.float64)) or 1.0
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Matrices (count, steps, n // steps), or one row a sample when windows are shorter than `steps`."""
        check_is_fitted(self)
        X = _centred(X) / self.scale_
        if self.scale == "per-window":
            levels = X.std(axis=1, keepdims=True)
            X /= np.where(levels > 0, levels, 1)
        steps = min(self.steps, X.shape[1])
        width = X.shape[1] // steps
        return X[:, : steps * width].reshape(len(X), steps, width)


class Statistics(TransformerMixin, BaseEstimator):
    """The nine statistics of each window (count, n), standardised, as a matrix of one row: (count, 1, 9)."""

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        values = statistics(X)
        varies = np.ptp(values, axis=0) > 0
        self.mean_ = values.mean(axis=0)
        self.scale_ = np.where(varies, values.std(axis=0), 1.0)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return ((statistics(X) - self.mean_) / self.scale_).astype(np.float32)[:, None]


def statistics(x: np.ndarray) -> np.ndarray:
    """Nine statistics, which would make paper B's "5,000 × 10 matrix" with a label.

    Args:
        x: Windows or modes of shape (..., n).

    Returns:
        An array (..., 9) of the mean, variance, peak, kurtosis and RMS, and the crest, impulse, shape and clearance
        factors. The factors of silence are 0.
    """
    x = np.asarray(x, np.float64)
    magnitude = np.abs(x)
    peak = magnitude.max(axis=-1)
    rms = np.sqrt(np.mean(x**2, axis=-1))
    mean_magnitude = magnitude.mean(axis=-1)
    root_amplitude = np.sqrt(magnitude).mean(axis=-1) ** 2
    ratios = [(peak, rms), (peak, mean_magnitude), (rms, mean_magnitude), (peak, root_amplitude)]
    factors = [above / np.where(below > 0, below, 1.0) for above, below in ratios]
    return np.stack([x.mean(axis=-1), x.var(axis=-1), peak, scores.kurtosis(x), rms, *factors], axis=-1)


def spread_evenly(total: int, count: int) -> np.ndarray:
    """At most `count` positions among `total`: the middle of each of that many equal stretches."""
    count = min(count, total)
    return (2 * np.arange(count) + 1) * total // (2 * count)


def _held_out_hits(kept: np.ndarray, y: np.ndarray, groups: np.ndarray | None) -> int:
    """How often linear classifiers name held-out windows rightly from their kept modes.

    They stand in for the network, which would take a hundred times as long. One reads the modes' statistics and one
    their coarse spectrum, since a network can see both.
    """
    _, power = welch(kept, nperseg=min(_COARSE_SEGMENT, kept.shape[-1]))
    hits = 0
    for train, held in inner_folds(y, groups):
        if np.unique(y[train], return_counts=True)[1].min() < 2:  # A class's spread needs two windows.
            continue
        for values in (statistics(kept), power):
            sizes = np.abs(values, dtype=float).reshape(len(kept), -1)
            features = np.log(sizes + np.finfo(float).tiny)  # Levels span decades.
            classifier = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(features[train], y[train])
            hits += int(np.sum(classifier.predict(features[held]) == y[held]))
    return hits


def _centred(X: np.ndarray) -> np.ndarray:
    """Windows in float32, without the sensor's offset, which would otherwise claim a mode."""
    X = np.asarray(X)
    if X.ndim != 2 or not X.size:
        raise InputError(f"Expected windows of shape (count, n), not {X.shape}. Pick one channel.")
    return (X - X.mean(axis=1, keepdims=True, dtype=np.float64)).astype(np.float32)
