import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import InputError
from helpers.optimize import LANDSCAPES, OPTIMIZERS, minimize, register

every_optimizer = pytest.mark.parametrize("optimizer", OPTIMIZERS)


def bowl(x):
    return ((x - np.linspace(0.3, 0.8, x.shape[1])) ** 2).sum(axis=1)


@pytest.mark.parametrize("optimizer", [name for name in OPTIMIZERS if name != "random"])
def test_beats_random_search_on_an_off_centre_bowl_at_equal_evaluations(optimizer):
    def typical(name):
        return np.median([minimize(bowl, 2, name, seed=seed, max_evaluations=1500).fitness for seed in range(5)])

    assert typical(optimizer) < typical("random") / 5


@every_optimizer
@given(n_dims=st.integers(1, 4), population=st.integers(2, 9), extra=st.integers(0, 40), seed=st.integers(0, 99))
def test_the_result_accounts_for_every_evaluation(optimizer, n_dims, population, extra, seed):
    seen = []

    def objective(x):
        seen.append(x)
        return bowl(x)

    budget = population + extra
    found = minimize(
        objective, n_dims, optimizer, population=population, max_evaluations=budget, seed=seed, bounds=(-2, 3)
    )
    tried = np.concatenate(seen)
    assert len(tried) == found.evaluations == budget
    assert tried.min() >= -2 and tried.max() <= 3
    assert found.history.tolist() == np.minimum.accumulate(bowl(tried))[found.spent - 1].tolist()
    assert bowl(found.path).tolist() == found.history.tolist()
    assert bowl(found.x[None]) == found.fitness == found.history[-1]
    assert found.populations.shape == (len(found.history), population, n_dims)


@every_optimizer
def test_the_seed_decides_the_search_and_all_start_alike(optimizer):
    first, again, other = (minimize(bowl, 3, optimizer, iterations=5, seed=seed) for seed in (1, 1, 2))
    assert len(first.history) == 6
    assert np.array_equal(first.populations, again.populations)
    assert not np.array_equal(first.populations, other.populations)
    assert np.array_equal(first.populations[0], minimize(bowl, 3, "random", iterations=1, seed=1).populations[0])


@every_optimizer
def test_the_objective_gets_a_few_large_batches(optimizer):
    calls = []
    minimize(lambda x: calls.append(len(x)) or bowl(x), 2, optimizer, population=50, iterations=10)
    assert len(calls) <= 1 + 4 * 10


@every_optimizer
@pytest.mark.filterwarnings("error")
def test_flat_and_forbidden_regions_are_survived(optimizer):
    walled = minimize(lambda x: np.where(x[:, 0] < 0.7, np.inf, bowl(x)), 2, optimizer, iterations=30)
    assert walled.fitness == pytest.approx(0.4**2, abs=0.03)
    for level in 1.0, np.inf:
        flat = minimize(lambda x, level=level: np.full(len(x), level), 2, optimizer, iterations=5)
        assert flat.fitness == level and np.isfinite(flat.populations).all()


def test_a_function_is_an_optimizer_with_or_without_a_name_and_may_stop_by_itself():
    def two_steps(run, x, fitness):
        for _ in range(2):
            x, _ = run.evaluate(x / 2)
            yield x

    register("two steps")(two_steps)
    try:
        by_name = minimize(bowl, 2, "two steps")
    finally:
        del OPTIMIZERS["two steps"]
    by_function = minimize(bowl, 2, two_steps)
    np.testing.assert_array_equal(by_function.populations, by_function.populations[0] / [[[1]], [[2]], [[4]]])
    np.testing.assert_array_equal(by_name.populations, by_function.populations)


def test_patience_counts_iterations_without_progress():
    levels = iter([5, 4, 4, 4, 3, 3, 3, 3, 2])
    found = minimize(lambda x: np.full(len(x), next(levels)), 1, "random", patience=3)
    assert found.history.tolist() == [5, 4, 4, 4, 3, 3, 3, 3]


@pytest.mark.parametrize("optimizer", ["hho", "ssa", "woa"])
def test_published_accuracy_appears_when_the_minimum_is_at_the_origin(optimizer):
    rastrigin = LANDSCAPES["rastrigin"]
    assert minimize(rastrigin.function, 30, optimizer, iterations=300, bounds=rastrigin.bounds).fitness < 1e-8


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"optimizer": "pso"}, "Choose from hho"),
        ({"optimizer": ["hho"]}, "pass your own function"),
        ({"optimizer": lambda run, x, fitness: x}, "must `yield`"),
        ({"optimizer": lambda run, x, fitness: iter([x[0]])}, "Yield its population"),
        ({"population": 1}, "population must be"),
        ({"iterations": 2.5}, "iterations must be"),
        ({"n_dims": 0}, "n_dims must be"),
        ({"patience": 0}, "patience must be"),
        ({"max_evaluations": 10}, "at least 30"),
        ({"bounds": (1, 0)}, "bounds must be"),
        ({"objective": np.sum}, "Return one each"),
        ({"objective": lambda x: np.where(x[:, 0] > 0.5, np.nan, 0)}, "NaN at"),
    ],
)
def test_bad_input_is_refused(changed, message):
    with pytest.raises(InputError, match=message):
        minimize(**{"objective": bowl, "n_dims": 2} | changed)
