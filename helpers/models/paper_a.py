"""Paper A's method and its four rivals: a window becomes an image, and a ResNet18 names the fault."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from helpers.errors import InputError
from helpers.images.gramian import gramian, short_views
from helpers.images.sdp import fused_sdp, sdp
from helpers.images.similarity import LAGS, search_sdp
from helpers.models.stages import Modes
from helpers.models.training import NetworkClassifier

VERSION = 1
IMAGES = ("gadf", "gasf", "sdp", "vmd-sdp", "imf-sdp")
# The paper's ranges for its bearings (Table 3) and its pumps (section 3.2.2).
BEARING_SPACE = {"n_modes": [3, 15], "alpha": [100.0, 4000.0]}
PUMP_SPACE = {"n_modes": [3, 10], "alpha": [100.0, 2500.0]}
# Every kind of image gets the same size and the same training. A patience of all the epochs lets the cosine schedule
# run to its end, and then keeps the epoch that did best on held-out windows.
PROFILES: dict[str, dict[str, Any]] = {
    "quick": {
        "modes": {"population": 4, "iterations": 2, "n_windows": 2},
        "size": 32,
        "training": {"epochs": 4, "batch_size": 32, "learning_rate": 1e-3},
    },
    "standard": {
        "modes": {"population": 20, "iterations": 10, "n_windows": 10},
        "size": 64,
        "training": {"epochs": 10, "batch_size": 32, "learning_rate": 1e-3, "patience": 10},
    },
    "paper": {
        "modes": {"population": 50, "iterations": 30, "n_windows": 10, "parameters": {"tau": 1.0}},
        "size": 224,
        "training": {"epochs": 50, "batch_size": 16, "learning_rate": 1e-5, "patience": 50},
    },
}


class Snowflakes(TransformerMixin, BaseEstimator):
    """Signals (count, n) to grey snowflakes, or modes (count, 3, n) to fused ones: (count, 3, size, size).

    `fit` runs the SSIM search on `per_class` training windows of each class. All classes share the outcome, `lag_`
    and `gain_`, so `transform` needs no label. `surface_` holds the mean SSIM of every lag and gain tried.
    """

    def __init__(self, size: int = 64, *, per_class: int = 3) -> None:
        self.size = size
        self.per_class = per_class

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, y = np.asarray(X), np.asarray(y)
        middles = (np.arange(self.per_class) + 0.5) / self.per_class
        classes = [np.flatnonzero(y == label) for label in np.unique(y)]
        rows = np.unique([own[(middles * len(own)).astype(int)] for own in classes])
        found = search_sdp(X[rows], y[rows], lags=LAGS[: X.shape[-1] - 1], size=self.size)
        self.lag_, self.gain_, self.surface_ = found.lag, found.gain, np.array(found.surface)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        if np.ndim(X) == 3:
            return fused_sdp(X, self.lag_, self.gain_, size=self.size)
        return sdp(X, self.lag_, self.gain_, size=self.size)[:, None].repeat(3, axis=1)


class GramianFields(TransformerMixin, BaseEstimator):
    """Windows (count, n) to the "gasf" or "gadf" of their three `short_views`: (count, 3, size, size) in [0, 1]."""

    def __init__(self, kind: str = "gasf", size: int = 64) -> None:
        self.kind = kind
        self.size = size

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        """There is nothing to learn."""
        return True

    def transform(self, X: np.ndarray) -> np.ndarray:
        return (gramian(short_views(X, self.size).astype(np.float32), self.kind) + 1) / 2


def imf_sdp(*, image: str = "imf-sdp", profile: str = "standard", random_state: int = 0) -> Pipeline:
    """HHO-tuned VMD, the three modes of highest composite index, their fused snowflake, and a ResNet18.

    The other images of the paper's Table 4 are "vmd-sdp" (the snowflake of the best mode), "sdp" (of the window
    itself), "gasf" and "gadf". The steps are "modes" (where there is a VMD), "image" and "classifier". The network
    starts from random weights; ``set_params(classifier__pretrained=True)`` downloads ImageNet's instead.
    """
    if image not in IMAGES:
        raise InputError(f"There is no image {image!r}. Choose from {IMAGES}.")
    if profile not in PROFILES:
        raise InputError(f"There is no profile {profile!r}. Choose from {list(PROFILES)}.")
    chosen = PROFILES[profile]
    steps: list[tuple[str, BaseEstimator]] = []
    if keep := {"imf-sdp": "top3", "vmd-sdp": "best-ci"}.get(image):
        tuned = Modes(optimizer="hho", space=BEARING_SPACE, keep=keep, random_state=random_state, **chosen["modes"])
        steps.append(("modes", tuned))
    steps.append(("image", Snowflakes(chosen["size"]) if "sdp" in image else GramianFields(image, chosen["size"])))
    steps.append(("classifier", NetworkClassifier("resnet18", random_state=random_state, **chosen["training"])))
    return Pipeline(steps)


def training_record(model: Pipeline) -> dict[str, Any]:
    """What a fitted `imf_sdp` pipeline chose, and how far its network converged. Accuracies are in percent."""
    history = model["classifier"].history_
    curve = np.round(100 * np.array(history["accuracy"]), 1).tolist()
    record = {
        "training": curve[-1],
        "training_loss": round(history["loss"][-1], 4),
        "least_loss_epoch": int(np.argmin(history["loss"])) + 1,
        "training_curve": curve,
    }
    if isinstance(model["image"], Snowflakes):
        record |= {"lag": model["image"].lag_, "gain": model["image"].gain_}
    return record | (model["modes"].parameters_ if "modes" in model.named_steps else {})
