"""Paper B's method: tuned VMD, the mode of least envelope entropy, standardisation, and a CNN-LSTM."""

from collections.abc import Callable
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from helpers.errors import require_choice
from helpers.models.stages import Fold, Modes, Statistics
from helpers.models.training import NetworkClassifier
from helpers.optimize import Optimizer

VERSION = 2

PROFILES: dict[str, dict[str, Any]] = {
    "quick": {"population": 6, "iterations": 2, "steps": 4, "epochs": 8, "patience": None, "learning_rate": 5e-3},
    "standard": {"population": 20, "iterations": 15, "steps": 8, "epochs": 80, "patience": 20, "learning_rate": 5e-3},
    "paper": {"population": 50, "iterations": 100, "steps": 32, "epochs": 100, "patience": 20, "learning_rate": 1e-3},
}


def vmd_cnn_lstm(
    *,
    decomposition: str | None = "vmd",
    optimizer: str | Optimizer | None = "ocssa",
    parameters: dict[str, Any] | None = None,
    entropy: str = "validated",
    network: str | Callable[..., Any] = "cnn-lstm",
    form: str = "folded",
    profile: str = "standard",
    random_state: int = 0,
) -> Pipeline:
    """Paper B's method, and the variants of its Tables 10 and 11.

    Args:
        decomposition: "vmd", "emd", "ceemdan", "hvd", or None for the raw window.
        optimizer: The search that tunes whatever `parameters` leaves open. None takes customary values.
        parameters: Arguments of the decomposition that are fixed, such as ``{"n_modes": 5}``.
        entropy: The paper gives no formula for its "envelope entropy". "spectrum" reads it as the entropy of the
            envelope's power spectrum, which fits the values that it reports and suits tones. "envelope" takes paper
            A's formula, which suits impacts. "validated" lets held-out training windows decide between the two.
        network: "cnn-lstm", "cnn", "lstm", "wdcnn", or your own function as `NetworkClassifier` describes.
        form: The paper can be read as feeding the network the mode itself ("folded") or its nine "statistics".
        profile: "quick", "standard" or "paper"; see `PROFILES`.
        random_state: Sets the search and the training.

    Returns:
        A pipeline for windows (count, n), with the steps "modes" (where there is a decomposition), "matrix" and
        "classifier".

    Example:
        >>> list(vmd_cnn_lstm(decomposition=None, network="lstm").named_steps)
        ['matrix', 'classifier']
    """
    require_choice("profile", profile, PROFILES)
    require_choice("form", form, ("folded", "statistics"))
    sizes = PROFILES[profile]
    steps: list[tuple[str, BaseEstimator]] = []
    if decomposition is not None:
        modes = Modes(
            decomposition,
            parameters=parameters,
            optimizer=optimizer,
            population=sizes["population"],
            iterations=sizes["iterations"],
            entropy=entropy,
            keep="least-entropy",
            random_state=random_state,
        )
        steps.append(("modes", modes))
    steps.append(("matrix", Fold(sizes["steps"]) if form == "folded" else Statistics()))
    classifier = NetworkClassifier(
        network,
        epochs=sizes["epochs"],
        learning_rate=sizes["learning_rate"],
        schedule="decay",
        patience=sizes["patience"],
        random_state=random_state,
    )
    return Pipeline([*steps, ("classifier", classifier)])
