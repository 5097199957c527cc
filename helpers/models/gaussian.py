"""Gaussian classes with one covariance, and calibration. Fitted state is plain arrays, which any version can load."""

import numba
import numpy as np
from scipy import linalg, optimize, special

from helpers.errors import InputError

Arrays = dict[str, np.ndarray]

_DOUBT = 3.0  # Overlapping windows are not independent, so a mean is less certain than their count suggests.


def class_means(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The mean of the rows of `x` (..., count, size) for each of the classes 0, 1, ... in `y`."""
    members = y == np.arange(y.max() + 1)[:, None]
    return members / members.sum(axis=1, keepdims=True) @ x


def fit_gaussians(x: np.ndarray, y: np.ndarray, *, shrinkage: float, pooled: bool = False) -> Arrays:
    """Linear discriminant analysis of `x` (copies, count, size), each copy being the same windows in other noise.

    A class has one centre for each copy (Hastie and Tibshirani's mixture discriminant analysis), or one in all if
    `pooled`, which discounts the features that noise moves. The correlations shrink towards zero by `shrinkage`, or
    more when windows are few.
    """
    x = x.astype(np.float64)
    size = x.shape[-1]
    centres = class_means(x.mean(axis=0, keepdims=True) if pooled else x, y)
    residual = (x - centres[:, y]).reshape(-1, size)
    freedom = len(residual) - centres[..., 0].size
    # A trace of the overall variance gives a scale even with one window a class.
    variance = (np.square(residual).sum(axis=0) + 0.1 * x.var(axis=1).mean(axis=0)) / (freedom + 0.1) + 1e-6
    # Where the classes differ by no more than chance, pull their centres together, as James and Stein do.
    middle, between = centres.mean(axis=1, keepdims=True), centres.var(axis=1, keepdims=True, ddof=1)
    centres = middle + (centres - middle) * between / (between + _DOUBT * variance * np.mean(1 / np.bincount(y)))

    residual /= np.sqrt(variance)
    share = max(shrinkage, size / (size + freedom))
    correlation = (1 - share) / max(freedom, 1) * (residual.T @ residual) + share * np.eye(size)
    inverse_root = linalg.lapack.dtrtri(linalg.cholesky(correlation, lower=True), lower=True)[0]
    whitener = np.ascontiguousarray(inverse_root / np.sqrt(variance), np.float32)
    return {"whitener": whitener, "centres": centres @ whitener.T}


def squared_distances(model: Arrays, x: np.ndarray) -> np.ndarray:
    """The squared Mahalanobis distance from each row of `x` to each class's nearest centre: (count, classes)."""
    return _squared_distances(np.ascontiguousarray(x, np.float32), model["whitener"], model["centres"])


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _squared_distances(x: np.ndarray, whitener: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Row by row, so that a window's answer does not depend on its batch, and over the triangle that is not zero."""
    copies, n_classes, size = centres.shape
    if whitener.shape != (size, size) or x.shape[1] != size:
        raise InputError("The features do not fit the model. Train it again with this release.")
    out, z = np.full((len(x), n_classes), np.inf), np.empty(size)
    for row in range(len(x)):
        for i in range(size):
            total = 0.0
            for j in range(i + 1):
                total += np.float64(whitener[i, j]) * x[row, j]
            z[i] = total
        for copy, label in np.ndindex(copies, n_classes):
            total = 1e-3  # Keeps the logarithm finite.
            for i in range(size):
                total += (z[i] - centres[copy, label, i]) ** 2
            out[row, label] = min(out[row, label], total)
    return out


def softmax(scores: np.ndarray) -> np.ndarray:
    """Along the last axis. SciPy's costs several times more on one window."""
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def fit_sharpness(scores: np.ndarray, y: np.ndarray) -> float:
    """The factor that turns held-out `scores` (count, classes) into calibrated log-probabilities.

    This is temperature scaling, with targets softened by Laplace's rule: n right answers out of n prove a
    confidence of (n + 1) / (n + 2), not of 1.
    """
    count, n_classes = scores.shape
    doubt = 1 / (count + 2)
    targets = np.where(y[:, None] == np.arange(n_classes), 1 - doubt, doubt / (n_classes - 1))

    def loss(log_factor: float) -> float:
        return -(targets * special.log_softmax(np.exp(log_factor) * scores, axis=1)).sum()

    return float(np.exp(optimize.minimize_scalar(loss, bounds=(-4, 7), method="bounded", options={"xatol": 0.01}).x))
