"""Exact tests and intervals for paired pass-or-fail results."""

import math

Z_95 = 1.959963984540054


def mcnemar(fixed: int, broken: int) -> float:
    """The two-sided chance of a split this uneven, were each flip as likely to go either way."""
    flips = fixed + broken
    tail = sum(math.comb(flips, count) for count in range(min(fixed, broken) + 1))
    return min(1.0, 2 * tail / (1 << flips))


def change_interval(fixed: int, broken: int, pairs: int) -> tuple[float, float]:
    """A 95% interval for the change in pass rate: Agresti and Min's, which adds half a pair to each cell."""
    total = pairs + 2
    gain = fixed - broken
    margin = Z_95 * math.sqrt(fixed + broken + 1 - gain**2 / total) / total
    return max(-1.0, gain / total - margin), min(1.0, gain / total + margin)
