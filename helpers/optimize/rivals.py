"""The searches that paper B compares OCSSA with, and random search."""

import numpy as np

from helpers.optimize.registry import register
from helpers.optimize.run import WORST, Generations, Run

ACO_LOCALITY = 0.1
"""q: ants follow roughly this best share of the archive."""
ACO_SPREAD = 0.85
"""ξ: an ant's step, relative to its guide's mean distance from the rest of the archive."""
ANNEALING_FIRST_STEP = 0.5
"""The length of annealing's first steps, as a share of the range."""
ANNEALING_COOLING = 0.01
"""Over the search the step shrinks by this factor, and the temperature by its square."""


@register("woa")
def woa(run: Run, x: np.ndarray, fitness: np.ndarray) -> Generations:
    """Whale optimisation (Mirjalili and Lewis 2016): encircle the best or a random whale, or spiral in on the best."""
    while True:
        r1, r2, chance = run.rng.random((3, len(x), 1))
        a = 2 * (1 - run.progress) * (2 * r1 - 1)
        other = x[run.rng.integers(len(x), size=len(x))]
        prey = np.where(np.abs(a) < 1, run.best, other)
        encircle = prey - a * np.abs(2 * r2 * prey - x)
        turn = run.rng.uniform(-1, 1, (len(x), 1))
        spiral = run.best + np.abs(run.best - x) * np.exp(turn) * np.cos(2 * np.pi * turn)
        x, _ = run.evaluate(np.where(chance < 0.5, encircle, spiral))
        yield x


@register("aco")
def aco(run: Run, x: np.ndarray, fitness: np.ndarray) -> Generations:
    """Continuous ant colony optimisation (Socha and Dorigo 2008): sample around an archive of the best positions."""
    size = len(x)
    weights = np.exp(-0.5 * (np.arange(size) / (ACO_LOCALITY * size)) ** 2)
    while True:
        best_first = np.argsort(fitness, kind="stable")
        ranks = run.rng.choice(size, size, p=weights / weights.sum())
        guides = x[best_first[ranks]]
        spread = ACO_SPREAD * np.abs(guides[:, None] - x).sum(axis=1) / (size - 1)
        ants, tried = run.evaluate(run.rng.normal(guides, spread))
        x, fitness = np.concatenate([x, ants]), np.concatenate([fitness, tried])
        kept = np.argsort(fitness, kind="stable")[:size]
        x, fitness = x[kept], fitness[kept]
        yield x


@register("sa")
def annealing(run: Run, x: np.ndarray, fitness: np.ndarray) -> Generations:
    """Simulated annealing (Kirkpatrick et al. 1983): one chain, which tries a batch of neighbours in each iteration.

    The temperature starts at the median gap between the first population and its best.
    """
    here, level = run.best, fitness.min()
    heat = np.median(fitness[fitness < WORST]) - level if level < WORST else 0.0
    while True:
        cooling = ANNEALING_COOLING**run.progress
        step = ANNEALING_FIRST_STEP * cooling * run.span / np.sqrt(run.n_dims)
        x, tried = run.evaluate(run.rng.normal(here, step, x.shape))
        # Metropolis's rule: a rise passes with probability exp(-rise / temperature).
        allowed = heat * cooling**2 * run.rng.standard_exponential(len(x))
        for i in range(len(x)):
            if tried[i] - level <= allowed[i]:
                here, level = x[i], tried[i]
        yield x


@register("random")
def random_search(run: Run, x: np.ndarray, fitness: np.ndarray) -> Generations:
    """Uniform draws with no memory: what any other search has to beat."""
    while True:
        x, _ = run.evaluate(run.scatter(len(x)))
        yield x
