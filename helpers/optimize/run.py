"""What every optimiser shares during one search: the box, the random numbers, the budget and the best point."""

from collections.abc import Callable, Iterator

import numpy as np

from helpers.errors import InputError

Objective = Callable[[np.ndarray], np.ndarray]
"""Maps positions (m, n_dims) to their fitness (m,). Lower is better."""

Generations = Iterator[np.ndarray]
"""What an optimiser is: it yields its population (m, n_dims) after each iteration, for as long as it is asked."""

# Stands in for infinity, so that means and differences of fitness stay finite.
WORST = 1e150


class Run:
    """One search in the box [low, high]^n_dims. Every evaluation passes through here, so none goes uncounted."""

    def __init__(
        self,
        objective: Objective,
        n_dims: int,
        bounds: tuple[float, float],
        iterations: int,
        max_evaluations: int | None,
        seed: int | None,
    ) -> None:
        self.objective, self.n_dims, self.iterations, self.max_evaluations = (
            objective,
            n_dims,
            iterations,
            max_evaluations,
        )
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
        """Positions drawn uniformly from the box (paper B, equation 11)."""
        return self.low + self.rng.random((count, self.n_dims)) * self.span

    def evaluate(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Clip `x` to the box and return it with its fitness. Positions past the budget count as the worst."""
        x = np.clip(x, self.low, self.high)
        fitness = np.full(len(x), WORST)
        count = min(len(x), self.max_evaluations - self.evaluations) if self.max_evaluations else len(x)
        if count:
            values = np.asarray(self.objective(x[:count].copy()), dtype=float)
            if values.shape != (count,):
                raise InputError(f"The objective returned shape {values.shape} for {count} positions. Return one each.")
            i = values.argmin()  # The first NaN, if there is one.
            if np.isnan(values[i]):
                raise InputError(f"The objective is NaN at {x[i]}. Return infinity for a position that has no value.")
            if values[i] < self.best_fitness or not self.evaluations:
                self.best, self.best_fitness = x[i].copy(), float(values[i])
            self.evaluations += count
            fitness[:count] = np.clip(values, -WORST, WORST)
        return x, fitness

    def keep_better(self, x: np.ndarray, fitness: np.ndarray, who: np.ndarray, moves: np.ndarray) -> None:
        """Try `moves` for the rows `who`, and write those that improve into `x` and `fitness`."""
        moves, tried = self.evaluate(moves)
        better = tried < fitness[who]
        x[who[better]], fitness[who[better]] = moves[better], tried[better]
