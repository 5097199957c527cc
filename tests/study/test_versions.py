"""Stored results trust the versions of the package's methods and protocols. This holds the versions to that trust.

After raising a version or changing a parameter, run ``python -m tests.study.test_versions`` to store the new answers.
"""

import json
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import helpers as hp
from helpers.models import METHODS, WindowClassifier
from helpers.study import PROTOCOLS, comparing
from helpers.study.recipes import method_recipe, recipe

STORED = Path(__file__).with_name("versions.json")
FS, SHAFT_HZ = 12_000, 30.0
TOLERANCE = 0.01  # Processors round differently, and training passes that on.
BUILT_IN = [name for name, method in METHODS.items() if method.build.__module__.startswith("helpers.")]


def recordings():
    """Impacts of several strengths in noise, so that a change to a method shows in its probabilities."""
    rng, t = np.random.default_rng(0), np.arange(8192) / FS
    made = []
    for label, order in [("inner", 5.4), ("outer", 3.6)]:
        for load in range(3):
            ringing = np.exp(-8 * (order * SHAFT_HZ * t % 1)) * np.sin(2 * np.pi * 560 * order * t)
            x = (0.6 + 0.6 * load) * ringing + rng.normal(size=len(t))
            made.append(hp.Recording(x, FS, label=label, shaft_hz=SHAFT_HZ, meta={"load": load}))
    return hp.Dataset(made)


def answers(name):
    """The key under which cells of a method or a protocol are stored, and some numbers that it gives."""
    if name in PROTOCOLS:
        fold = next(PROTOCOLS[name].folds(recordings(), seed=1))
        numbers = [*fold.train.x[-1, :3], *fold.test.x[-1, :3]]
        return {"key": recipe([comparing.VERSION, PROTOCOLS[name].settings]), "numbers": np.round(numbers, 4).tolist()}
    train, test = (part.windows(1024, 1024) for part in recordings().split((0.75, 0.25), by="time"))
    model = WindowClassifier(name, fs=FS, bearing=hp.Bearing(9, 0.3126, 1.537), profile="quick")
    in_float32 = mock.patch("torch.autocast", lambda *args, **kwargs: nullcontext())  # Few processors have bfloat16.
    # Training a ResNet magnifies the rounding of each PyTorch build, so its weights stay as they were drawn. Its images
    # and its layers still show here, and the training loop shows in the smaller networks.
    weights_frozen = mock.patch("torch.optim.Adam.step") if name == "imf-sdp" else nullcontext()
    with in_float32, weights_frozen:
        model.fit(train.x, train.labels, train.groups, train.shaft_hz)
    numbers = model.predict_proba(test.x, test.shaft_hz)[:, 0]
    if name == "fusion":  # Notebook 13 also stores the default's verdicts on recordings under this version.
        early, late = recordings().split((0.75, 0.25), by="time")
        diagnoser = hp.Diagnoser(name).fit_recordings(early, 1024)
        verdicts = [diagnoser.diagnose(recording) for recording in late]
        numbers = np.append(numbers, [(v.label is None, v.confidence, v.strangeness) for v in verdicts])
    return {"key": recipe(method_recipe(name, "quick")), "numbers": numbers.round(4).tolist()}


def require_same_answers_for_the_same_key(name, found, stored):
    if found["key"] == stored.get("key"):
        same = np.allclose(found["numbers"], stored["numbers"], atol=TOLERANCE)
        assert same, f"{name!r} gives other answers, so its stored results are stale. Raise its version."


@pytest.mark.parametrize("name", [*BUILT_IN, *PROTOCOLS])
def test_answers_change_only_with_the_version(name):
    found, stored = answers(name), json.loads(STORED.read_text()).get(name, {})
    require_same_answers_for_the_same_key(name, found, stored)
    assert found["key"] == stored.get("key"), "Store the new answers: python -m tests.study.test_versions"


def test_an_edit_without_a_new_version_is_caught(monkeypatch):
    stored = answers("spectrum-lda")
    monkeypatch.setattr("helpers.models.baselines._log", np.sqrt)
    with pytest.raises(AssertionError, match="Raise its version"):
        require_same_answers_for_the_same_key("spectrum-lda", answers("spectrum-lda"), stored)


if __name__ == "__main__":
    old, new = json.loads(STORED.read_text()), {name: answers(name) for name in [*BUILT_IN, *PROTOCOLS]}
    for name, found in new.items():
        require_same_answers_for_the_same_key(name, found, old.get(name, {}))
    STORED.write_text(
        "{\n" + ",\n".join(f" {json.dumps(name)}: {json.dumps(own)}" for name, own in new.items()) + "\n}\n"
    )
