"""One interface over every optimiser."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from helpers.errors import InputError, require_count
from helpers.optimize.registry import get_optimizer
from helpers.optimize.run import Objective, Optimizer, Run
from helpers.result import Result

STALL = 1e-6
"""δ in paper B's equation 16: a smaller fall of the best fitness is no progress."""


@dataclass(frozen=True, eq=False, repr=False)
class Search(Result):
    """The outcome of a search, and the way there.

    Attributes:
        x: The best position found, of shape (n_dims,).
        fitness: The objective's value there.
        evaluations: How many positions were tried.
        history: The best fitness so far, for the initial population and after each iteration: (iterations + 1,).
        path: The best position at those times, of shape (iterations + 1, n_dims).
        spent: The evaluations made by those times.
        populations: The population at those times, of shape (iterations + 1, population, n_dims).
    """

    x: np.ndarray
    fitness: float
    evaluations: int
    history: np.ndarray
    path: np.ndarray
    spent: np.ndarray
    populations: np.ndarray


def minimize(
    objective: Objective,
    n_dims: int,
    optimizer: str | Optimizer = "hho",
    *,
    population: int = 30,
    iterations: int = 100,
    seed: int | None = 0,
    max_evaluations: int | None = None,
    patience: int | None = None,
    bounds: tuple[float, float] = (0.0, 1.0),
) -> Search:
    """Search a box for the lowest value of `objective`. The search ends at the first of its limits that it reaches.

    Args:
        objective: Maps a batch of positions (m, n_dims) to their fitness (m,). Lower is better.
        n_dims: The number of coordinates of a position.
        optimizer: A name in `OPTIMIZERS`, or a generator function like the one below. It gets the `Run`, the first
            population and its fitness, tries positions through the run, and yields the population after each iteration.
        population: How many positions the optimiser moves at a time.
        iterations: How often it moves them.
        seed: Decides the random numbers. For one seed, all optimisers start from the same population.
        max_evaluations: Stop after exactly so many positions have been tried.
        patience: Stop when so many iterations together gained less than `STALL`. Paper B's equation 16 has 1.
        bounds: The lowest and highest value of every coordinate.

    Returns:
        The best position, its fitness, and the way there.

    Example:
        >>> def shrinking_cloud(run, x, fitness):
        ...     while True:
        ...         spread = 0.3 * run.span * (1 - run.progress)
        ...         x, fitness = run.evaluate(run.rng.normal(run.best, spread, x.shape))
        ...         yield x
        >>> def bowl(x):
        ...     return ((x - [0.2, 0.7]) ** 2).sum(axis=1)
        >>> [minimize(bowl, 2, optimizer).x.round(2).tolist() for optimizer in ("hho", shrinking_cloud)]
        [[0.2, 0.7], [0.2, 0.7]]
    """
    move = get_optimizer(optimizer)
    require_count("n_dims", n_dims)
    require_count("population", population, least=2)
    require_count("iterations", iterations)
    if max_evaluations is not None:
        require_count("max_evaluations", max_evaluations, least=population)
    if patience is not None:
        require_count("patience", patience)
    if not -math.inf < bounds[0] < bounds[1] < math.inf:
        raise InputError(f"bounds must be finite and in the order (low, high), not {bounds}.")

    run = Run(objective, n_dims, bounds, iterations, max_evaluations, seed)
    x, fitness = run.evaluate(run.scatter(population))
    generations = move(run, x, fitness)
    if not isinstance(generations, Iterator):
        raise InputError("An optimizer must `yield` its population after each iteration, not return it.")

    history, path, spent, populations = [], [], [], []
    while True:
        history.append(run.best_fitness)
        path.append(run.best)
        spent.append(run.evaluations)
        populations.append(x.copy())
        if run.progress >= 1 or _has_stalled(history, patience):
            break
        try:
            x = np.asarray(next(generations))
        except StopIteration:  # The optimiser has a stopping rule of its own.
            break
        if x.shape != (population, n_dims):
            raise InputError(f"The optimizer yielded shape {x.shape}. Yield its population, {population, n_dims}.")
        run.iteration += 1
    return Search(
        x=run.best,
        fitness=run.best_fitness,
        evaluations=run.evaluations,
        history=np.array(history),
        path=np.array(path),
        spent=np.array(spent),
        populations=np.array(populations),
    )


def _has_stalled(history: list[float], patience: int | None) -> bool:
    if patience is None or len(history) <= patience:
        return False
    return history[-1 - patience] - history[-1] < STALL
