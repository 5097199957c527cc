"""One interface over every optimiser."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from helpers.errors import InputError, require_count
from helpers.optimize import hawks, rivals, sparrows
from helpers.optimize.run import Generations, Objective, Run
from helpers.result import Result

OPTIMIZERS: dict[str, Callable[[Run, np.ndarray, np.ndarray], Generations]] = {
    "hho": hawks.hho,
    "ssa": sparrows.ssa,
    "ssa-osprey": sparrows.ssa_osprey,
    "ssa-cauchy": sparrows.ssa_cauchy,
    "ocssa": sparrows.ocssa,
    "woa": rivals.woa,
    "aco": rivals.aco,
    "sa": rivals.annealing,
    "random": rivals.random_search,
}

STALL = 1e-6
"""δ in paper B's equation 16: a smaller fall of the best fitness is no progress."""


@dataclass(frozen=True, eq=False, repr=False)
class Search(Result):
    """The best position `x` with its `fitness`, and the way there.

    `history` (best fitness so far), `path` (best position so far), `spent` (evaluations so far) and `populations` have
    one entry for the initial population and one for each iteration.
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
    optimizer: str = "hho",
    *,
    population: int = 30,
    iterations: int = 100,
    seed: int | None = 0,
    max_evaluations: int | None = None,
    patience: int | None = None,
    bounds: tuple[float, float] = (0.0, 1.0),
) -> Search:
    """Search the box `bounds`^n_dims, the unit cube by default, for the lowest value of `objective`.

    `objective` maps a batch of positions (m, n_dims) to (m,). For one seed, all `OPTIMIZERS` start from the same
    population. The search ends after `iterations`, at exactly `max_evaluations`, or when the last `patience` iterations
    together gained less than `STALL` (paper B's equation 16 is patience=1), whichever comes first.
    """
    if optimizer not in OPTIMIZERS:
        raise InputError(f"There is no optimizer {optimizer!r}. Choose from {', '.join(OPTIMIZERS)}.")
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
    generations = OPTIMIZERS[optimizer](run, x, fitness)
    history, path, spent, populations = [], [], [], []
    while True:
        history.append(run.best_fitness)
        path.append(run.best)
        spent.append(run.evaluations)
        populations.append(x.copy())
        stalled = patience is not None and len(history) > patience and history[-1 - patience] - history[-1] < STALL
        if stalled or run.progress >= 1:
            break
        x = next(generations)
        run.iteration += 1
    return Search(run.best, run.best_fitness, run.evaluations, *map(np.array, (history, path, spent, populations)))
