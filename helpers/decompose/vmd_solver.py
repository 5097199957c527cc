"""The choice between VMD's two loops: a few nodes wherever they are faster and prove accurate, and else every bin."""

import math
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from helpers.decompose.panels import NODES, apply_filters, quadrature
from helpers.decompose.vmd_kernel import FIRST_MODE, find_scale, iterate_on_bins, iterate_on_nodes, work_for_bins
from helpers.errors import InputError

PANEL_ERROR = 5e-8
"""The largest estimated error that a panel may cause in a mode. The estimate is cautious, and we promise 1e-6."""

CENTRE_ERROR = 1e-8
"""How well the nodes must know a centre, in units of the filter's half-width."""

WEAK_MODE = 1e-5
"""A run is confirmed by a second one if a mode has less than this share of the strongest mode's power."""

EMPTY_MODE = 1e-16
"""Below this share a mode drowns in the rounding errors of the weights, and only the bins can follow it."""

_FEWEST_PANELS = 16
_USUAL_PANELS = 32  # A run that starts on fewer is soon halved to about so many.
_PANELS_PER_ROOT_ALPHA = 0.5  # A panel then starts no wider than the filter's half-width, 1 / sqrt(alpha).
_NODE_BYTES = 32  # With its checks and its halving, a node costs as much as four float64 or eight float32 bins.
_FEWEST_ITERATIONS = 25  # Weighing the nodes and interpolating the filters cost nearly as many iterations on the bins.
_ATTEMPTS = 8
_STRICTER = 100


class Settings(NamedTuple):
    """The arguments of `vmd` that steer the iteration."""

    alpha: float
    tau: float
    tol: float
    max_iter: int


class Filters(NamedTuple):
    """What `iterate_on_nodes` returns."""

    table: np.ndarray  # The nodes, with a row for each filter from `FIRST_MODE` on.
    edges: np.ndarray  # The panels, in bins.
    order: np.ndarray  # The modes' numbers, from the lowest centre to the highest.
    powers: np.ndarray  # The modes' powers.
    n_iter: int
    converged: bool
    sound: bool  # Whether every check of the error passed.


class Solver:
    """Decomposes one signal's DCT `spectrum` (n,) under any settings, which share its nodes' weights."""

    def __init__(self, spectrum: np.ndarray) -> None:
        self.spectrum, self.scale = spectrum, find_scale(spectrum)
        if math.isinf(self.scale):
            raise InputError("The signal is so large that its spectrum overflows. Rescale it.")
        self._even_cuts: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def solve(self, settings: Settings, out: np.ndarray, trail: np.ndarray) -> tuple[int, bool]:
        """Write the modes' spectra into `out` (K, n), from low to high. Returns the iterations, and if they converged.

        Row i of `trail` (rows, K) gets the centres after i iterations, in cycles per sample. One row gets the last.
        """
        filters = self.filters(settings, trail)
        if filters is None:
            work = work_for_bins(self.spectrum, len(out))
            return iterate_on_bins(work, self.spectrum, self.scale, *settings, trail, out)
        apply_filters(filters.table, filters.edges, filters.order + FIRST_MODE, self.spectrum, out)
        return filters.n_iter, filters.converged

    def filters(self, settings: Settings, trail: np.ndarray) -> Filters | None:
        """The filters found on nodes, or None where the bins are faster or the nodes cannot be trusted."""
        root_alpha = math.sqrt(settings.alpha)
        n_panels = _FEWEST_PANELS * math.ceil(_PANELS_PER_ROOT_ALPHA * root_alpha / _FEWEST_PANELS)
        panels_in_all_runs = 3 * n_panels if settings.tau > 0 else n_panels
        if settings.max_iter < _FEWEST_ITERATIONS or self._bins_cost_less_than(panels_in_all_runs):
            return None

        found = self._run(n_panels, PANEL_ERROR, settings, trail)
        if found is None:
            return None
        centres, resolution = _last_centres(found, trail), CENTRE_ERROR / root_alpha
        if any(high - low < resolution for low, high in pairwise(centres)):
            return None  # Two modes share a centre, as on a pure tone, so the least error could swap their order.

        # Two things can make a small error grow. The dual ascent may be chaotic, and a very weak mode is thrown off
        # by what is nothing to a strong one. Then a stricter run on other nodes must end at the same centres.
        powers = found.powers.tolist()
        if settings.tau == 0 and min(powers) > WEAK_MODE * max(powers):
            return found
        if min(powers) < EMPTY_MODE * max(powers) or self._bins_cost_less_than(2 * n_panels):
            return None
        again = self._run(2 * n_panels, PANEL_ERROR / _STRICTER, settings, trail)
        if again is None or again.n_iter != found.n_iter:
            return None
        return again if math.dist(centres, _last_centres(again, trail)) < resolution else None

    def _bins_cost_less_than(self, n_panels: int) -> bool:
        return self.spectrum.nbytes < max(n_panels, _USUAL_PANELS) * NODES * _NODE_BYTES

    @cached_property
    def _power(self) -> np.ndarray:
        scaled = np.multiply(self.spectrum, 1 / self.scale, dtype=np.float64)
        return np.square(scaled, out=scaled)

    def _run(self, n_panels: int, limit: float, settings: Settings, trail: np.ndarray) -> Filters | None:
        """Start on even panels. A run whose error passes `limit` is repeated on the finer panels that it ended with."""
        if n_panels not in self._even_cuts:
            edges = np.arange(n_panels + 1) * len(self.spectrum) // n_panels
            self._even_cuts[n_panels] = quadrature(self._power, edges), edges
        nodes, edges = self._even_cuts[n_panels]
        for _ in range(_ATTEMPTS):
            filters = Filters(*iterate_on_nodes(self._power, nodes, edges, *settings, trail, limit))
            if filters.sound:
                return filters
            nodes, edges = filters.table, filters.edges
        return None


def _last_centres(filters: Filters, trail: np.ndarray) -> list[float]:
    return trail[min(filters.n_iter, len(trail) - 1)].tolist()
