"""The plain baseline that every comparison includes."""

import numpy as np
from scipy.signal import welch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import Pipeline

from helpers.models.inputs import AllChannels

VERSION = 1


def log_spectrum(x: np.ndarray, segment: int = 512) -> np.ndarray:
    """The log Welch spectrum of windows (count, n) or (count, channels, n), channels side by side."""
    power = welch(x, nperseg=min(segment, x.shape[-1]))[1]
    return np.log(power + np.finfo(power.dtype).tiny).reshape(len(x), -1)


class _LDA(LinearDiscriminantAnalysis):
    """Takes `groups` as every method's classifier does. It makes no inner split, so it has no use for them."""

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> "_LDA":
        return super().fit(X, y)


def spectrum_lda() -> Pipeline:
    """Linear discriminant analysis, with shrinkage, on the log spectrum."""
    classifier = _LDA(solver="lsqr", shrinkage="auto")
    return Pipeline([("spectrum", AllChannels(log_spectrum)), ("classifier", classifier)])
