"""What every optimiser shares during one search: the box, the random numbers, the budget and the best point."""

from collections.abc import Callable, Iterator

import numpy as np

from helpers.errors import InputError

Objective = Callable[[np.ndarray], np.ndarray]
"""Maps positions (m, n_dims) to their fitness (m,). Lower is better."""

Generations = Iterator[np.ndarray]
"""What an optimiser yields: its population (m, n_dims) after each iteration, for as long as it is asked."""

# Stands in for infinity, so that means and differences of fitness stay finite.
WORST = 1e150


class Run:
    """One search, as its optimiser sees it. Every evaluation passes through here, so none goes uncounted.

    Args:
        objective, n_dims, bounds, iterations, max_evaluations, seed: As for `minimize`, which makes the run.

    Attributes:
        low: The box's lower bound, the same in every dimension.
        high: Its upper bound.
        span: Their difference.
        rng: The NumPy generator that all of the optimiser's random numbers must come from.
        best: The best position tried so far, of shape (n_dims,).
        best_fitness: Its fitness.
        iteration: How many iterations are complete.
        evaluations: How many positions have been tried.
    """

    def __init__(
        self,
        objective: Objective,
        n_dims: int,
        bounds: tuple[float, float],
        iterations: int,
        max_evaluations: int | None,
        seed: int | None,
    ) -> None:
        self.objective = objective
        self.n_dims = n_dims
        self.iterations = iterations
        self.max_evaluations = max_evaluations
        self.low, self.high = bounds
        self.span = self.high - self.low
        self.rng = np.random.default_rng(seed)
        self.iteration = self.evaluations = 0
        self.best, self.best_fitness = np.full(n_dims, np.nan), np.inf

    @property
    def progress(self) -> float:
        """The papers' t / T, from 0 to 1. A budget of evaluations speeds it up, so that schedules still complete."""
        spent = self.evaluations / self.max_evaluations if self.max_evaluations else 0.0
        return max(self.iteration / self.iterations, spent)

    def scatter(self, count: int) -> np.ndarray:
        """`count` positions (count, n_dims), drawn uniformly from the box (paper B, equation 11)."""
        return self.low + self.rng.random((count, self.n_dims)) * self.span

    def evaluate(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Try the positions `x` (m, n_dims). Returns them clipped to the box, and their fitness (m,).

        Positions past the budget are not tried, and count as the worst.
        """
        x = np.clip(x, self.low, self.high)
        fitness = np.full(len(x), WORST)
        count = len(x)
        if self.max_evaluations:
            count = min(count, self.max_evaluations - self.evaluations)
        if count == 0:
            return x, fitness

        values = np.asarray(self.objective(x[:count].copy()), dtype=float)
        if values.shape != (count,):
            raise InputError(f"The objective returned shape {values.shape} for {count} positions. Return one each.")
        lowest = values.argmin()  # The first NaN, if there is one.
        if np.isnan(values[lowest]):
            raise InputError(f"The objective is NaN at {x[lowest]}. Return infinity for a position that has no value.")
        if values[lowest] < self.best_fitness or self.evaluations == 0:
            self.best, self.best_fitness = x[lowest].copy(), float(values[lowest])
        self.evaluations += count
        fitness[:count] = np.clip(values, -WORST, WORST)
        return x, fitness

    def keep_better(self, x: np.ndarray, fitness: np.ndarray, who: np.ndarray, moves: np.ndarray) -> None:
        """Try `moves` (len(who), n_dims) for the rows `who`, and write those that improve into `x` and `fitness`."""
        moves, tried = self.evaluate(moves)
        better = tried < fitness[who]
        x[who[better]], fitness[who[better]] = moves[better], tried[better]


Optimizer = Callable[[Run, np.ndarray, np.ndarray], Generations]
"""An optimiser is a generator function of the `Run`, the first population (m, n_dims) and its fitness (m,)."""
