"""Choosing a decomposition's parameters by least envelope entropy (paper A, section 2.1.2; paper B likewise)."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from helpers.decompose.decomposition import Decomposition, as_signals
from helpers.decompose.scores import envelope_entropy
from helpers.decompose.threads import map_threads
from helpers.decompose.vmd import stacked_modes, vmd
from helpers.errors import InputError
from helpers.optimize.search import minimize
from helpers.result import Result

Space = Mapping[str, Sequence[float]]
"""Bounds by parameter name. A pair of ints gives whole numbers, and a pair of floats a logarithmic scale."""

_TASK_SAMPLES = 16_384  # Small enough to stay in the cache and to leave every thread a share of a population.


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Result):
    """The best `parameters` found and their `fitness` in nats.

    `history` is the best fitness after each iteration, starting with the initial population's, and `path` the best
    parameters then, one column each. The search asked for `evaluations` settings, of which `distinct` were computed.
    """

    parameters: dict[str, Any]
    fitness: float
    history: np.ndarray
    path: np.ndarray = field(repr=False)
    evaluations: int
    distinct: int

    @property
    def n_modes(self) -> int:
        return self.parameters["n_modes"]

    @property
    def alpha(self) -> float:
        return self.parameters["alpha"]


class Landscape:
    """The fitness of `decompose(x, **parameters)` over a `space`: the least envelope entropy among the modes.

    With several windows in `x` (..., n) it is the mean over them. No setting is computed twice, so searches that
    share a landscape get cheaper as they go.
    """

    def __init__(self, decompose: Callable[..., Decomposition], x: ArrayLike, space: Space) -> None:
        self.decompose, self.x, self.space = decompose, as_signals(x).copy(), dict(space)
        if not (self.x.size and np.ptp(self.x, axis=-1).any()):
            raise InputError("There is nothing to tune on: the signal is empty or constant. Check the sensor.")
        if not space:
            raise InputError("There is nothing to tune. Give the bounds of at least one parameter.")
        for name, bounds in space.items():
            if np.shape(bounds) != (2,) or not 0 < bounds[0] <= bounds[1] < np.inf:
                raise InputError(f"{name} needs bounds (low, high) with 0 < low <= high, not {bounds!r}.")
        self.known: dict[tuple, float] = {}
        self.per_task = 1
        self._whole = [all(isinstance(end, int | np.integer) for end in bounds) for bounds in space.values()]

    def setting(self, position: Sequence[float]) -> tuple:
        """The parameters at a point of the unit cube. Every whole number gets an equal share of its axis.

        Other values keep three significant digits. Finer steps change no mode visibly, and a search that has closed in
        would spend most of its time on them.
        """
        values: list[float] = []
        for share, (low, high), whole in zip(position, self.space.values(), self._whole, strict=True):
            if whole:
                values.append(int(min(low + share * (high - low + 1), high)))
            else:
                values.append(float(min(max(float(f"{low * (high / low) ** share:.3g}"), low), high)))
        return tuple(values)

    def fitness(self, settings: Sequence[tuple]) -> np.ndarray:
        """The fitness of each tuple of parameters, the new ones all computed in one threaded call."""
        new = sorted(set(settings) - self.known.keys(), reverse=True)
        # Dealt like cards, from the most modes down, into an even number of tasks that then take about equally long.
        count = min(2 * math.ceil(len(new) / (2 * self.per_task)), len(new))
        tasks = [new[first::count] for first in range(count)]
        self.known.update(zip(chain(*tasks), chain(*map_threads(self._evaluate, tasks)), strict=True))
        return np.array([self.known[setting] for setting in settings])

    def _evaluate(self, settings: list[tuple]) -> list[float]:
        results = (self.decompose(self.x, **dict(zip(self.space, setting, strict=True))) for setting in settings)
        return [float(envelope_entropy(result.modes).min(axis=-1).mean()) for result in results]

    def search(
        self, optimizer: str = "hho", *, population: int, iterations: int, seed: int = 0, **limits: Any
    ) -> Tuning:
        """Run one optimiser. `limits` are the `patience` and `max_evaluations` of `minimize`."""
        computed = len(self.known)
        found = minimize(
            lambda positions: self.fitness([self.setting(position) for position in positions.tolist()]),
            len(self.space),
            optimizer,
            population=population,
            iterations=iterations,
            seed=seed,
            **limits,
        )
        parameters = dict(zip(self.space, self.setting(found.x.tolist()), strict=True))
        path = np.array([self.setting(position) for position in found.path.tolist()])
        return Tuning(parameters, found.fitness, found.history, path, found.evaluations, len(self.known) - computed)


class VmdLandscape(Landscape):
    """VMD's landscape, several settings to a task. On one short window, Python would else cost more than the kernel."""

    def __init__(self, x: ArrayLike, n_modes: tuple[int, int], alpha: tuple[float, float], tau: float = 0.0) -> None:
        if np.shape(n_modes) != (2,) or np.shape(alpha) != (2,):
            raise InputError(f"n_modes and alpha each need bounds (low, high), not {n_modes!r} and {alpha!r}.")
        for count in n_modes:  # Refuse now what the search would reach only later.
            as_signals(x, count)
        super().__init__(vmd, x, {"n_modes": n_modes, "alpha": (float(alpha[0]), float(alpha[1]))})
        self.tau, self.per_task = tau, max(_TASK_SAMPLES // self.x.size, 1)

    def _evaluate(self, settings: list[tuple]) -> list[float]:
        entropies = envelope_entropy(stacked_modes(self.x.reshape(-1, self.x.shape[-1]), settings, self.tau))
        starts = np.cumsum([0] + [n_modes for n_modes, _ in settings[:-1]])
        return np.minimum.reduceat(entropies, starts, axis=1).mean(axis=0).tolist()


def tune(
    decompose: Callable[..., Decomposition],
    x: ArrayLike,
    space: Space,
    optimizer: str = "hho",
    *,
    population: int,
    iterations: int,
    seed: int = 0,
    patience: int | None = None,
) -> Tuning:
    """Search `space` for the parameters of `decompose` of least envelope entropy on `x`, one window or several."""
    landscape = Landscape(decompose, x, space)
    return landscape.search(optimizer, population=population, iterations=iterations, seed=seed, patience=patience)


def tune_vmd(
    x: ArrayLike,
    optimizer: str = "hho",
    n_modes: tuple[int, int] = (3, 15),
    alpha: tuple[float, float] = (100, 4000),
    tau: float = 0.0,
    population: int = 50,
    iterations: int = 30,
    seed: int = 0,
) -> Tuning:
    """Choose VMD's `n_modes` and `alpha`, within these bounds, for one window (n,) or several (..., n).

    The defaults are paper A's for bearings (its Table 3), except that it sets `tau` to 1.
    """
    landscape = VmdLandscape(x, n_modes, alpha, tau)
    return landscape.search(optimizer, population=population, iterations=iterations, seed=seed)
