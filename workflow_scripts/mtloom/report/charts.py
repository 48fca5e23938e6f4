"""The geometry of line and scatter charts. The page's template draws them as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    """The range of the data, laid between two places in the picture, with round ticks."""

    low: float
    high: float
    step: float
    start: float
    end: float

    @classmethod
    def over(cls, values: Sequence[float], start: float, end: float) -> Axis:
        low, high = min(values, default=0), max(values, default=1)
        if math.isclose(low, high, rel_tol=1e-4, abs_tol=1e-9):
            margin = abs(low) / 10 if abs(low) > 1e-9 else 1
            low, high = low - margin, high + margin
        margin, rough = (high - low) / 25, (high - low) / 5
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
        return cls(low - margin, high + margin, step, start, end)

    def place(self, value: float) -> float:
        along = (value - self.low) / (self.high - self.low)
        return round(self.start + along * (self.end - self.start), 1)

    def ticks(self) -> list[tuple[float, str]]:
        first, last = math.ceil(self.low / self.step), math.floor(self.high / self.step)
        digits = max(0, -math.floor(math.log10(self.step)))
        values = (number * self.step for number in range(first, last + 1))
        return [(self.place(value), f"{value:z,.{digits}f}") for value in values]


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]
    chosen: Point | None = None
    start: Point | None = None


@dataclass(frozen=True)
class Chart:
    """Series of one name share a style. A scatter chart has the same scale on both axes."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    scatter: bool = False

    width = 280

    @property
    def height(self) -> int:
        return 276 if self.scatter else 210

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(series.name for series in self.series))

    @cached_property
    def x(self) -> Axis:
        values = self._values(0, 1) if self.scatter else [0, *self._values(0)]
        return Axis.over(values, 54, self.width - 16)

    @cached_property
    def y(self) -> Axis:
        values = self._values(0, 1) if self.scatter else self._values(1)
        return Axis.over(values, self.height - 40, 26)

    def placed(self, *points: Point) -> list[Point]:
        return [(self.x.place(x), self.y.place(y)) for x, y in points]

    def _values(self, *sides: int) -> list[float]:
        return [point[side] for each in self.series for point in each.points for side in sides]
