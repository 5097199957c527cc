import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

from helpers.models import saving
from helpers.models.diagnoser import Diagnoser
from helpers.signals.bearing import BEARINGS
from helpers.signals.recording import Recording

VERSION_1 = Path(__file__).with_name("version-1.safetensors")
SPEED, BEARING = 30.0, BEARINGS["SKF 6205"]


def knocks(rate, start=0, n=1024):
    """Synthetic impacts at `rate` Hz, sampled at 2 kHz, in a hiss that needs no library's random numbers."""
    i = np.arange(start, start + n)
    since = (i / 2000) % (1 / rate)
    return np.exp(-500 * since) * np.sin(2 * np.pi * 600 * since) + 0.5 * ((i**3 + 7 * i) % 100_003 / 100_003 - 0.5)


def training_set(n=256):
    """What the version-1 file was trained on, with Diagnoser(fs=2000, shaft_hz=SPEED, bearing=BEARING, unit="g")."""
    rates = BEARING.frequencies(SPEED)
    x = np.vstack([knocks(rates[part], 1000, 12 * n).reshape(12, n) for part in ("inner", "outer")])
    return x, ["inner"] * 12 + ["outer"] * 12


def test_the_version_1_file_still_predicts_as_it_did():
    model = Diagnoser.load(VERSION_1)
    assert (model.fs_, model.unit_, model.bearing_, model.window_) == (2000, "g", BEARING, 256)
    inner, outer = (knocks(BEARING.frequencies(SPEED)[part], 9000) for part in ("inner", "outer"))
    mixed = [share * inner[:256] + (1 - share) * outer[:256] for share in (0, 0.45, 0.55, 1)]
    np.testing.assert_allclose(model.predict_proba(mixed)[:, 0], [0.0606, 0.4361, 0.6889, 0.9748], atol=2e-3)
    assert model.diagnose(Recording(outer, 2000)).label == "outer"
    assert model.diagnose(Recording(knocks(70.0, 9000), 2000)).strangeness == pytest.approx(1.7200, abs=2e-3)


@pytest.mark.parametrize("method", ["fusion", "imf-sdp", "vmd-cnn-lstm"])
def test_every_method_comes_back_exactly_and_refuses_noise(method, tmp_path):
    x, y = training_set()
    x = np.stack([x, 2 * x[:, ::-1]], axis=1)
    model = Diagnoser(method, 2000, SPEED, BEARING, profile="quick").fit(x, y)
    model.save(tmp_path / "model")
    loaded = Diagnoser.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(x), model.predict_proba(x))
    assert loaded.get_params() == model.get_params()
    assert loaded.tuned_ == model.tuned_
    tuned = {"fusion": set(), "imf-sdp": {"n_modes", "alpha", "lag", "gain"}, "vmd-cnn-lstm": {"n_modes", "alpha"}}
    assert set(loaded.tuned_) == tuned[method]
    known, noise = Recording(np.hstack(x[:4]), 2000), Recording(np.random.default_rng(0).normal(size=(2, 2048)), 2000)
    assert vars(loaded.diagnose(known)) == vars(model.diagnose(known))
    assert (loaded.diagnose(noise).label, loaded.diagnose(noise).confidence) == (None, 0)


def test_plain_values_keep_their_types(tmp_path):
    state = {"text": np.array(["é", "=1"]), "any": np.array(["a"], object), "flags": np.array([True]), "pair": (1, 2.0)}
    saving.write(tmp_path / "state", state | {"scalar": np.array(3), "strided": np.arange(6).reshape(2, 3).T})
    back = saving.read(tmp_path / "state")
    assert repr({name: back[name] for name in state}) == repr(state)
    assert back["scalar"].shape == ()
    assert back["strided"].tolist() == [[0, 3], [1, 4], [2, 5]]


def test_a_model_is_replaced_only_on_request_and_never_by_half(tmp_path, monkeypatch):
    model, path = Diagnoser.load(VERSION_1), tmp_path / "model"
    path.write_text("earlier")
    with pytest.raises(ValueError, match="overwrite=True"):
        model.save(path)

    def interrupted(self, data):
        self.write_text("half")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "write_bytes", interrupted)
        model.save(path, overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
    model.save(path, overwrite=True)
    assert Diagnoser.load(path).classes_.tolist() == ["inner", "outer"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[:-100],
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        lambda data: data.replace(b"outer", b"other"),
        lambda data: pickle.dumps({"a": 1}),
    ],
)
def test_a_damaged_file_is_refused(spoil, tmp_path):
    (tmp_path / "model").write_bytes(spoil(VERSION_1.read_bytes()))
    with pytest.raises(ValueError, match="damaged"):
        Diagnoser.load(tmp_path / "model")


@pytest.mark.parametrize("change, message", [({"format_version": "2"}, "Upgrade"), ({"format": "pt"}, "no saved")])
def test_a_newer_or_foreign_file_is_refused(change, message, tmp_path):
    with safe_open(VERSION_1, "numpy") as file:
        metadata = file.metadata()
    assert json.loads(metadata["state"])["fs_"] == 2000
    save_file({"0": np.zeros(1)}, tmp_path / "model", metadata | change)
    with pytest.raises(ValueError, match=message):
        Diagnoser.load(tmp_path / "model")


@pytest.mark.parametrize("change, message", [({"version_": 99}, "Upgrade"), ({"method_": "json.loads"}, "no method")])
def test_a_file_chooses_only_among_the_known_methods(change, message, tmp_path):
    saving.write(tmp_path / "model", saving.read(VERSION_1) | change)
    with pytest.raises(ValueError, match=message):
        Diagnoser.load(tmp_path / "model")


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    saving.write("~/model", {"a": 1})
    assert saving.read(tmp_path / "model") == saving.read("~/model") == {"a": 1}
