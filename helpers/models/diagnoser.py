"""One classifier for all three methods, from labelled windows to a verdict on a recording."""

import math
import os
import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from helpers.errors import InputError, require_positive
from helpers.models import novelty, saving
from helpers.models.classifier import WindowClassifier, as_seed
from helpers.models.features import USUAL_SHAFT_HZ, Features, extract
from helpers.models.inputs import as_groups, as_labels, as_speeds, as_windows
from helpers.models.intake import Intake
from helpers.models.registry import MOST_WINDOWS, get_method, make_estimator
from helpers.result import Result
from helpers.signals.bearing import Bearing, as_bearing
from helpers.signals.dataset import Dataset
from helpers.signals.recording import Recording, canonical_unit

MOST_TRAINING_SAMPLES = 2**25


def default_window(fs: float, shaft_hz: float | None = None) -> int:
    """The power of two nearest to six revolutions, and at least 1,024. An unknown speed counts as 30 Hz."""
    shaft_hz = USUAL_SHAFT_HZ if shaft_hz is None else shaft_hz
    require_positive(fs=fs, shaft_hz=shaft_hz)
    return max(2 ** round(math.log2(6 * fs / shaft_hz)), 1024)


def window_for(dataset: Dataset, shaft_hz: float | None = None) -> int:
    """`default_window` at the slowest speed in `dataset`, but no longer than its median recording."""
    slowest = min(filter(None, (r.shaft_hz or shaft_hz for r in dataset)), default=None)
    return min(default_window(dataset.fs, slowest), sorted(r.n for r in dataset)[(len(dataset) - 1) // 2])


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Result):
    """The diagnosis of one recording.

    `nearest` is the most probable class. `label` is the same, or None for a recording unlike that class, whose
    `strangeness` is then above 1 and whose `reason` says why. `probabilities` are the means over the windows, and
    `confidence` is that of `nearest`, discounted near the limit: it is under one half when `label` is None.
    """

    label: Any
    nearest: Any
    confidence: float
    reason: str
    probabilities: dict[Any, float]
    strangeness: float


class Diagnoser(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier of vibration windows sampled at `fs` Hz, which also diagnoses whole recordings.

    `method` is "fusion" (the default: trains in seconds), "imf-sdp" (paper A) or "vmd-cnn-lstm" (paper B), and
    `profile` sizes the last two. `shaft_hz` is the nominal speed, `bearing` the geometry, and `unit` that of the
    training windows. All three are optional.
    """

    def __init__(
        self,
        method: str | BaseEstimator = "fusion",
        fs: float | None = None,
        shaft_hz: float | None = None,
        bearing: Bearing | None = None,
        unit: str | None = None,
        profile: str = "standard",
        random_state: int | None = 0,
    ) -> None:
        self.method = method
        self.fs = fs
        self.shaft_hz = shaft_hz
        self.bearing = bearing
        self.unit = unit
        self.profile = profile
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, shaft_hz: ArrayLike | None = None
    ) -> Self:
        """Train on windows (count, n) or (count, channels, n), in time order within each class.

        `groups` names each window's recording or run, which inner splits keep whole. `shaft_hz` gives its speed.
        """
        if self.fs is None:
            raise InputError("Windows do not tell their sampling rate. Give it as Diagnoser(fs=...), in Hz.")
        require_positive(fs=self.fs)
        x = as_windows(X)
        intake = Intake(self.fs, self.fs / 2, x.shape[1], unit=canonical_unit(self.unit) or self.unit)
        return self._fit(x, y, groups, shaft_hz, intake, self.bearing)

    def fit_recordings(self, dataset: Dataset, window: int | None = None) -> Self:
        """Train on labelled recordings, remembering their rate, bandwidth, unit and channels for `diagnose`.

        A class gives at most 200 windows (100 for a paper's method), spread evenly. Recordings shorter than `window`
        are left out, with a warning.
        """
        if not isinstance(dataset, Dataset):
            raise InputError("fit_recordings takes a Dataset. Use hp.read_folder(path), or hp.Dataset(recordings).")
        if unlabelled := [r.name or i for i, r in enumerate(dataset) if r.label is None]:
            raise InputError(f"These recordings have no label: {unlabelled}. Label them, or leave them out.")
        intake = Intake.of(dataset, self.fs or dataset.fs, canonical_unit(self.unit) or self.unit)
        dataset = dataset.map(lambda r: replace(intake.conform(r), shaft_hz=r.shaft_hz or self.shaft_hz))
        length = window_for(dataset) if window is None else window
        if not (isinstance(length, int | np.integer) and length > 0):
            raise InputError(f"window must be a positive whole number of samples, not {window!r}.")
        if lost := set(dataset.classes) - {r.label for r in dataset if r.n >= length}:
            raise InputError(f"{sorted(lost)} have only recordings too short for {length:,} samples. Shorten `window`.")
        if short := [r.name or i for i, r in enumerate(dataset) if r.n < length]:
            warnings.warn(f"Left out, being too short for a window of {length:,}: {short}.", stacklevel=2)
        room = MOST_TRAINING_SAMPLES // (length * intake.n_channels * len(dataset.classes))
        most = min(get_method(self.method).most_windows if isinstance(self.method, str) else MOST_WINDOWS, max(room, 5))
        w = dataset.where(lambda r: r.n >= length).windows(length, most=most)
        return self._fit(as_windows(w.x), w.labels, w.groups, w.shaft_hz, intake, self.bearing or dataset.bearing)

    def _fit(self, x: np.ndarray, y: ArrayLike, groups: Any, shaft_hz: Any, intake: Intake, bearing: Any) -> Self:
        classes, codes = as_labels(y, len(x))
        speeds = as_speeds(self.shaft_hz if shaft_hz is None else shaft_hz, len(x), intake.fs)
        groups = as_groups(groups, len(x))
        if len(set(codes[live := _live(x)])) == len(classes) and not live.all():  # A dropout shows no class.
            x, codes, groups, speeds = (None if a is None else a[live] for a in (x, codes, groups, speeds))  # type: ignore[assignment]
        self.__dict__.pop("novelty_", None)  # Set last, so that a fit that fails leaves no half-trained model.
        self.method_, self.classes_, self.intake_ = self.method, classes, intake
        self.version_ = get_method(self.method).version if isinstance(self.method, str) else None
        self.fs_, self.unit_, self.window_, self.n_features_in_ = intake.fs, intake.unit, x.shape[-1], x[0].size
        self.bearing_ = as_bearing(bearing)
        self.shaft_hz_ = None if speeds is None else self.shaft_hz or float(np.median(speeds))
        self.needs_speed_ = speeds is not None and self.shaft_hz is None and bool(speeds.max() > 1.2 * speeds.min())
        seed = as_seed(self.random_state)
        self._classifier = WindowClassifier(self.method, intake.fs, self.shaft_hz, self.bearing_, self.profile, seed)
        self._classifier.fit(x, codes, groups, speeds)
        self.pipeline_, self.sharpness_ = self._classifier.estimator_, self._classifier.sharpness_
        features = self._extract(x, speeds)
        white = np.random.default_rng(seed).standard_normal((novelty.NOISE_WINDOWS, *x.shape[1:]), np.float32)
        self.novelty_ = novelty.fit_novelty(features, codes, groups, self._extract(white, None))
        return self

    def _extract(self, x: np.ndarray, shaft_hz: ArrayLike | None) -> Features:
        speeds = as_speeds(self.shaft_hz_ if shaft_hz is None else shaft_hz, len(x), self.fs_)
        return extract(x, self.fs_, shaft_hz=speeds if self.shaft_hz_ else None, bearing=self.bearing_)

    def predict_proba(self, X: ArrayLike, shaft_hz: ArrayLike | None = None) -> np.ndarray:
        """Probabilities (count, classes). `shaft_hz` overrides the nominal speed, if training knew a speed."""
        check_is_fitted(self)
        return self._classifier.predict_proba(X, shaft_hz)

    def predict(self, X: ArrayLike, shaft_hz: ArrayLike | None = None) -> np.ndarray:
        """The most probable class of each window. Unlike `diagnose`, it never abstains."""
        best = self.predict_proba(X, shaft_hz).argmax(axis=1)
        return self.classes_[best]

    def diagnose(self, recording: Recording) -> Verdict:
        """One verdict for a whole recording, which is first brought to the model's rate, unit and channels."""
        check_is_fitted(self)
        if not isinstance(recording, Recording):
            raise InputError("diagnose takes a Recording. Use hp.read(path), or hp.Recording(samples, fs).")
        if self.needs_speed_ and recording.shaft_hz is None:
            raise InputError(
                f"{recording.name or 'The recording'} states no shaft speed, and the model was trained at widely "
                "different ones. Give its shaft_hz."
            )
        count, silent, total, fingerprint = 0, 0, np.zeros(len(self.classes_)), np.zeros(1)
        for x in self.intake_.batches(recording, self.window_):
            live = _live(x)
            count, silent = count + live.sum(), silent + (~live).sum()
            if live.any():
                features = self._extract(x[live], recording.shaft_hz)
                total += self.predict_proba(x[live], recording.shaft_hz).sum(axis=0)
                fingerprint = fingerprint + novelty.fingerprints(features).sum(axis=0)
        shares, classes = total / count if count else np.full(len(total), 1 / len(total)), self.classes_.tolist()
        best = int(shares.argmax())
        strange, reason = math.inf, "A channel is silent most of the time. Check the sensor and its cable."
        if count > silent:
            strange, reason = novelty.judge(self.novelty_, fingerprint / count, count, best)
        confidence = float(shares[best] / (1 + strange**12))
        probabilities = dict(zip(classes, shares.tolist(), strict=True))
        return Verdict(None if reason else classes[best], classes[best], confidence, reason, probabilities, strange)

    @property
    def tuned_(self) -> dict[str, float]:
        """What a paper's method has tuned: VMD's `n_modes` and `alpha`, and the snowflake's `lag` and `gain`."""
        steps = self.pipeline_.named_steps
        tuned = dict(steps["modes"].parameters_) if "modes" in steps else {}
        return tuned | ({"lag": steps["image"].lag_, "gain": steps["image"].gain_} if "image" in steps else {})

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the model as one safetensors file. An existing file is replaced only with `overwrite`."""
        check_is_fitted(self)
        steps = {name: saving.snapshot(step) for name, step in self.pipeline_.steps}
        state = saving.snapshot(self) | {"pipeline_": steps, "random_state": self.pipeline_[-1].random_state}
        saving.write(path, state, overwrite=overwrite)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a saved model. The code that runs is this package's: the file only chooses among its three methods."""
        model = cls()
        saving.restore(model, state := saving.read(path))
        if model.version_ > get_method(model.method_).version:
            raise InputError(f"{path} holds a newer version of {model.method_!r}. Upgrade to a newer release.")
        model.pipeline_ = make_estimator(model.method_, fs=model.fs_)
        for name, step in model.pipeline_.steps:
            saving.restore(step, state["pipeline_"][name])
        classifier = model._classifier = WindowClassifier(model.method_, model.fs_, model.shaft_hz)
        classifier.estimator_, classifier.sharpness_ = model.pipeline_, state.get("sharpness_", 1.0)
        classifier.classes_, classifier.shape_ = (
            np.arange(len(model.classes_)),
            (model.intake_.n_channels, model.window_),
        )
        return model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "novelty_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.classifier_tags.poor_score = True  # On tables: a row is read as a waveform, without its offset or sign.
        return tags


def _live(x: np.ndarray) -> np.ndarray:
    """Which windows vary in every channel, by more than the ripple that resampling leaves on a constant."""
    high, low = x.max(axis=-1).astype(float), x.min(axis=-1).astype(float)
    return (high - low > 1e-6 * np.abs(high)).all(axis=1)
