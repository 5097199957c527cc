"""Harris hawks optimisation (Heidari et al. 2019). Paper A prints the exploration and energy, its equations 9-10."""

import math

import numpy as np

from helpers.optimize.registry import register
from helpers.optimize.run import Generations, Run

MOVES = ("perch by a hawk", "perch by the family", "soft besiege", "hard besiege", "soft dive", "hard dive")
PERCH_BY_HAWK, PERCH_BY_FAMILY, SOFT_BESIEGE, HARD_BESIEGE, SOFT_DIVE, HARD_DIVE = range(len(MOVES))

LEVY_BETA = 1.5
"""The exponent of the Lévy steps' tail."""
LEVY_SCALE = 0.01
"""Their typical length, as Heidari et al. set it."""
_LEVY_SIGMA = (
    math.gamma(1 + LEVY_BETA)
    * math.sin(math.pi * LEVY_BETA / 2)
    / (math.gamma((1 + LEVY_BETA) / 2) * LEVY_BETA * 2 ** ((LEVY_BETA - 1) / 2))
) ** (1 / LEVY_BETA)


def levy_flight(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Steps that are mostly short and now and then very long (Mantegna's method)."""
    u, v = rng.standard_normal(shape), rng.standard_normal(shape)
    return LEVY_SCALE * _LEVY_SIGMA * u / np.abs(v) ** (1 / LEVY_BETA)


def choose_moves(energy: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """Each hawk's index into `MOVES`, from the rabbit's escaping energy E and a uniform draw (the paper's q or r)."""
    heads = chance >= 0.5
    rabbit_is_fresh, rabbit_is_spent = np.abs(energy) >= 1, np.abs(energy) < 0.5
    perch = np.where(heads, PERCH_BY_HAWK, PERCH_BY_FAMILY)
    besiege = np.where(rabbit_is_spent, HARD_BESIEGE, SOFT_BESIEGE)
    dive = np.where(rabbit_is_spent, HARD_DIVE, SOFT_DIVE)
    return np.where(rabbit_is_fresh, perch, np.where(heads, besiege, dive))


def hawk_moves(run: Run, x: np.ndarray, energy: np.ndarray) -> np.ndarray:
    """Where each of the six moves would take each hawk, shape (6, m, n_dims). `energy` has shape (m,)."""
    r1, r2, r3, r4, r5 = run.rng.random((5, len(x), 1))
    other = x[run.rng.integers(len(x), size=len(x))]
    rabbit, family = run.best, x.mean(axis=0)
    e, jump = energy[:, None], 2 * (1 - r5)
    return np.stack(
        [
            other - r1 * np.abs(other - 2 * r2 * x),
            (rabbit - family) - r3 * (run.low + r4 * run.span),
            (rabbit - x) - e * np.abs(jump * rabbit - x),
            rabbit - e * np.abs(rabbit - x),
            rabbit - e * np.abs(jump * rabbit - x),
            rabbit - e * np.abs(jump * rabbit - family),
        ]
    )


@register("hho")
def hho(run: Run, x: np.ndarray, fitness: np.ndarray) -> Generations:
    """Perches and besieges are always taken. A dive is taken only if it improves, at once or after a Lévy flight."""
    while True:
        energy = 2 * run.rng.uniform(-1, 1, len(x)) * (1 - run.progress)
        move = choose_moves(energy, run.rng.random(len(x)))
        every_move = hawk_moves(run, x, energy)
        moved, tried = run.evaluate(every_move[move, np.arange(len(x))])
        dived = (move == SOFT_DIVE) | (move == HARD_DIVE)
        missed = dived & (tried >= fitness)
        x[~missed], fitness[~missed] = moved[~missed], tried[~missed]
        dive = moved[missed]
        flight = run.rng.random(dive.shape) * levy_flight(run.rng, dive.shape)
        run.keep_better(x, fitness, np.flatnonzero(missed), dive + flight)
        yield x
