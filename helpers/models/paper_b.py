"""Paper B's method: tuned VMD, the mode of least envelope entropy, standardisation, and a CNN-LSTM."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from helpers.decompose.scores import kurtosis
from helpers.errors import InputError
from helpers.models.stages import Fold, Modes
from helpers.models.training import NetworkClassifier

VERSION = 1

PROFILES: dict[str, dict[str, Any]] = {
    "quick": {"population": 6, "iterations": 2, "steps": 4, "epochs": 8, "patience": None, "learning_rate": 5e-3},
    "standard": {"population": 20, "iterations": 15, "steps": 8, "epochs": 80, "patience": 20, "learning_rate": 5e-3},
    "paper": {"population": 50, "iterations": 100, "steps": 32, "epochs": 100, "patience": 20, "learning_rate": 1e-3},
}


class Statistics(TransformerMixin, BaseEstimator):
    """The nine statistics of each window (count, n), standardised, as a matrix of one row: (count, 1, 9)."""

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        values = statistics(X)
        self.mean_, self.scale_ = values.mean(axis=0), np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1.0)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return ((statistics(X) - self.mean_) / self.scale_).astype(np.float32)[:, None]


def statistics(x: np.ndarray) -> np.ndarray:
    """Mean, variance, peak, kurtosis, RMS, and crest, impulse, shape and clearance factors: (..., n) -> (..., 9)."""
    x = np.asarray(x, np.float64)
    size = np.abs(x)
    peak, rms, mean_size = size.max(axis=-1), np.sqrt((x**2).mean(axis=-1)), size.mean(axis=-1)
    ratios = [(peak, rms), (peak, mean_size), (rms, mean_size), (peak, np.sqrt(size).mean(axis=-1) ** 2)]
    factors = [above / np.where(below > 0, below, 1.0) for above, below in ratios]
    return np.stack([x.mean(axis=-1), x.var(axis=-1), peak, kurtosis(x), rms, *factors], axis=-1)


def vmd_cnn_lstm(
    *,
    decomposition: str | None = "vmd",
    optimizer: str | None = "ocssa",
    parameters: dict[str, Any] | None = None,
    network: str | Callable[..., Any] = "cnn-lstm",
    form: str = "folded",
    profile: str = "standard",
    random_state: int = 0,
) -> Pipeline:
    """The pipeline for windows (count, n), with the steps "modes", "matrix" and "classifier".

    The options give the variants of the paper's Tables 10 and 11. `decomposition` is "vmd", "emd", "ceemdan", "hvd",
    or None for the raw window. `optimizer` tunes whatever `parameters` leaves open; None takes customary values.
    `network` is "cnn-lstm", "cnn", "lstm" or your own. The paper can be read as feeding the network the mode itself
    (``form="folded"``) or nine statistics of it (``form="statistics"``).
    """
    if profile not in PROFILES:
        raise InputError(f"There is no profile {profile!r}. Choose from {list(PROFILES)}.")
    if form not in ("folded", "statistics"):
        raise InputError(f"form must be 'folded' or 'statistics', not {form!r}.")
    sizes = PROFILES[profile]
    search = {name: sizes[name] for name in ("population", "iterations")}
    training = {name: sizes[name] for name in ("epochs", "patience", "learning_rate")}
    steps = [
        ("matrix", Fold(sizes["steps"]) if form == "folded" else Statistics()),
        ("classifier", NetworkClassifier(network, schedule="decay", random_state=random_state, **training)),
    ]
    if decomposition is not None:
        options: dict[str, Any] = {"parameters": parameters, "optimizer": optimizer, "random_state": random_state}
        steps.insert(0, ("modes", Modes(decomposition, keep="least-entropy", **options, **search)))
    return Pipeline(steps)
