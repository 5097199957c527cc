import importlib.util
import itertools
import sys

import pytest
from sklearn.ensemble import RandomForestClassifier

import helpers as hp
from helpers.models import METHODS, Method, baselines
from helpers.study.recipes import method_recipe, recipe

SOURCE = '''
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

SETTINGS = {"power": 2, "bands": {"low", "high"}}
CALLS = []


def energy(x, floor=1):
    """The energy."""
    return [np.sum(row ** SETTINGS["power"]) + floor for row in x], f"{floor:>{floor}}"


def scaled(factor):
    return lambda x: factor * energy(x)


class Base(BaseEstimator):
    width = 16

    @staticmethod
    def start():
        return 0.5


class Mine(Base):
    def __init__(self, depth=3):
        self.depth = depth

    def fit(self, X, y):
        CALLS.append(len(X))
        return self.fit(X[:10], y) if len(X) > self.width else self


first, second = lambda x: x + 1, lambda x: x + 2
stages = [FunctionTransformer(scaled(4)), FunctionTransformer(partial(np.clip, a_min=7)), FunctionTransformer(first)]
model = make_pipeline(*stages, Mine())
'''
numbers = itertools.count()


def imported(folder, source, name=None):
    path = folder / f"{name or f'user_{next(numbers)}'}.py"
    path.write_text(source)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_the_digest_is_the_same_in_every_process_and_python_version(tmp_path):
    assert recipe(imported(tmp_path, SOURCE).model) == "ab371161f57e"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"power": 2', '"power": 3'),
        ("+ floor", "- floor"),
        ("floor=1", "floor=2"),
        ("scaled(4)", "scaled(5)"),
        ("width = 16", "width = 32"),
        ("return 0.5", "return 0.25"),
        ("Mine())", "Mine(4))"),
        ("X[:10]", "X[:11]"),
        ("a_min=7", "a_min=8"),
        ("np.clip", "np.sort"),
        ("Transformer(first)", "Transformer(second)"),
    ],
)
def test_every_edit_that_could_change_a_result_changes_the_digest(tmp_path, old, new):
    edited = imported(tmp_path, SOURCE.replace(old, new))
    assert recipe(edited.model) != recipe(imported(tmp_path, SOURCE).model)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"""The energy."""', "# A comment.\n"),
        ("(X[:10], y)", "(\n            X[:10],\n            y,\n        )"),
        ("CALLS = []", "CALLS = [1, 2]"),
        ("Mine())", "Mine(), verbose=True, memory='somewhere')"),
    ],
)
def test_comments_layout_and_logs_change_nothing(tmp_path, old, new):
    assert old in SOURCE
    edited = imported(tmp_path, SOURCE.replace(old, new))
    assert recipe(edited.model) == recipe(imported(tmp_path, SOURCE).model)


def test_code_that_was_edited_but_not_reloaded_is_not_taken_for_the_new_code(tmp_path):
    loaded = imported(tmp_path, "def f(x):\n    return x + 1\n", "edited")
    newer = imported(tmp_path, "def f(x):\n    return x * 100\n", "edited")
    assert recipe(loaded.f) != recipe(newer.f)


def test_code_without_a_source_file_still_counts():
    assert recipe(eval("lambda x: x + 1")) == recipe(eval("lambda x: x + 1")) != recipe(eval("lambda x: x - 1"))


@pytest.mark.parametrize(
    "caller", ["import mine\ndef f():\n    return mine.g()", "def f():\n    from mine import g\n    return g()"]
)
def test_the_users_other_modules_count(tmp_path, monkeypatch, caller):
    digests = set()
    for value in (1, 100):
        monkeypatch.setitem(sys.modules, "mine", imported(tmp_path, f"def g():\n    return {value}", "mine"))
        digests.add(recipe(imported(tmp_path, caller).f))
    assert len(digests) == 2


def test_what_an_estimator_has_learnt_counts():
    one, other = (RandomForestClassifier(1, random_state=0).fit([[0], [1]], y) for y in ([0, 1], [1, 0]))
    assert recipe(one) != recipe(other)


def test_a_methods_version_counts_by_name_and_inside_a_diagnoser(monkeypatch):
    def digests():
        return {recipe(method_recipe("spectrum-lda", "standard")), recipe(hp.Diagnoser("spectrum-lda", fs=100))}

    before = digests()
    monkeypatch.setitem(METHODS, "spectrum-lda", Method("spectrum-lda", 99, METHODS["spectrum-lda"].build))
    assert not before & digests()


def test_a_modules_version_counts_for_its_parts(monkeypatch):
    before = recipe(baselines.spectrum_lda())
    monkeypatch.setattr(baselines, "VERSION", 99)
    assert recipe(baselines.spectrum_lda()) != before
