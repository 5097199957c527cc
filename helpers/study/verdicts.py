"""The one rule by which a claim is judged, and the table that lists claims."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from helpers.study.intervals import Interval

HOLDS, CONTRADICTED, INCONCLUSIVE, UNTESTABLE = "holds", "contradicted", "inconclusive", "cannot be tested here"


def verdict(measured: Interval, above: float | None = None, below: float | None = None) -> str:
    """Judge the claim that a quantity lies `above` one bound, `below` another, or both. With neither, above zero.

    It holds if its whole interval does, is contradicted if its whole interval lies beyond a bound, and is otherwise
    inconclusive.

    Example:
        >>> verdict(Interval(-0.9, -8.0, 6.2, "points"))
        'inconclusive'
    """
    if above is None and below is None:
        above = 0.0
    least = -math.inf if above is None else above
    most = math.inf if below is None else below
    if least < measured.low and measured.high < most:
        return HOLDS
    if measured.high < least or most < measured.low:
        return CONTRADICTED
    return INCONCLUSIVE


@dataclass(frozen=True)
class Claim:
    """One statement, beside what was measured of it.

    Attributes:
        text: The statement, about one quantity.
        stated: The figure that its source gives, with the unit.
        measured: Our figure. Words in place of an interval, or None, mean that it cannot be tested here.
        data: What our figure was measured on, such as `Comparison.source`.
        above: The claim is that the quantity exceeds this. See `verdict`.
        below: The claim is that it stays under this.
        testable: False where our figure is of interest but tests nothing, such as a level reached on a simulator.
    """

    text: str
    stated: str = ""
    measured: Interval | str | None = None
    data: str = ""
    above: float | None = None
    below: float | None = None
    testable: bool = True

    @property
    def verdict(self) -> str:
        """One of "holds", "contradicted", "inconclusive" and "cannot be tested here"."""
        if not self.testable or not isinstance(self.measured, Interval):
            return UNTESTABLE
        return verdict(self.measured, self.above, self.below)


def claims(rows: Iterable[Claim], *, stated: str = "Paper") -> str:
    """A Markdown table with one claim a row.

    Args:
        rows: The claims.
        stated: The heading of the column that holds their stated figures.
    """
    lines = [["Claim", stated, "Ours (95% interval)", "Data", "Verdict"], ["---"] * 5]
    for claim in rows:
        word = f"**{claim.verdict}**" if claim.verdict in (HOLDS, CONTRADICTED) else claim.verdict
        lines.append([claim.text, claim.stated, str(claim.measured or ""), claim.data, word])
    return "\n".join("| " + " | ".join(text.replace("|", r"\|") for text in line) + " |" for line in lines)
