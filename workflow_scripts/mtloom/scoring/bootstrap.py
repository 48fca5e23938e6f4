"""The one bootstrap: intervals and paired tests for any measure that is a function of sums."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

RESAMPLES = 2000
_DRAWS_IN_MEMORY = 1 << 20


@dataclass(frozen=True)
class Resampled:
    """A measure on a test set of `units` independent parts, and on resamples of them."""

    value: float
    resampled: Floats  # nan where the measure is undefined
    units: int

    def __sub__(self, other: Resampled) -> Resampled:
        """The paired difference. One seed and one test set give both sides the same resamples."""
        return Resampled(self.value - other.value, self.resampled - other.resampled, self.units)

    def widened(self, spread: float, degrees: int, stream: int) -> Resampled:
        """With the error of a mean over a few runs, which has Student's distribution."""
        errors = np.random.default_rng(stream).standard_t(degrees, len(self.resampled))
        return Resampled(self.value, self.resampled + spread * errors, self.units)

    def interval(self) -> tuple[float, float]:
        """The middle 95% of the resamples."""
        if not (defined := self._defined()).size:
            return np.nan, np.nan
        low, high = np.percentile(defined, [2.5, 97.5])
        return float(low), float(high)

    def p_value(self) -> float:
        """Two-sided, against a true value of zero."""
        if not (defined := self._defined()).size:
            return np.nan
        against = min((defined <= 0).sum(), (defined >= 0).sum())
        # A few units can all favour one side by chance, which resampling them cannot show.
        unanimous = 2.0 ** (1 - self.units)
        return float(min(1, max(2 * (against + 1) / (defined.size + 1), unanimous)))

    def _defined(self) -> Floats:
        return self.resampled[~np.isnan(self.resampled + self.value)]


def bootstrap(terms: Floats, measure: Callable[[Floats], Floats], seed: int) -> Resampled:
    """`terms` is [units, k]. `measure` turns [sets, k] sums of terms into [sets] values."""
    units = len(terms)
    generator = np.random.default_rng(seed % 2**64)
    sums = [terms.sum(axis=0, keepdims=True)]
    at_once = max(1, _DRAWS_IN_MEMORY // units)
    for done in range(0, RESAMPLES, at_once):
        sets = min(at_once, RESAMPLES - done)
        draws = generator.integers(units, size=(sets, units)) + units * np.arange(sets)[:, None]
        counts = np.bincount(draws.ravel(), minlength=sets * units).reshape(sets, units)
        sums.append(counts.astype(np.float64) @ terms)
    values = measure(np.concatenate(sums))
    return Resampled(float(values[0]), values[1:], units)
