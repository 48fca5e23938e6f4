"""The time that a run has left, judged by its own jobs so far."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from statistics import mean, median

from mtloom.progress import duration


@dataclass
class Running:
    kind: Hashable
    """Jobs of a kind take about as long as each other."""
    cost: float = 0
    left: float = 0
    """By the job's own progress bar."""


class Forecast:
    """Jobs that run together share each second, so their costs add up to the run's time."""

    def __init__(self, kinds: Iterable[Hashable] = (), long: Collection[Hashable] = ()) -> None:
        """The `long` kinds cannot be judged by any other."""
        self.waiting, self.long = Counter(kinds), long
        self.running: dict[int, Running] = {}
        self.costs: dict[Hashable, list[float]] = defaultdict(list)

    def start(self, job: int, kind: Hashable) -> None:
        self.waiting -= Counter([kind])
        self.running[job] = Running(kind)

    def spend(self, seconds: float) -> None:
        for job in self.running.values():
            job.cost += seconds / len(self.running)

    def end(self, job: int, is_typical: bool) -> None:
        ended = self.running.pop(job)
        if is_typical:
            self.costs[ended.kind].append(ended.cost)

    def __str__(self) -> str:
        running = self.running.values()
        bars = [job.left / len(running) for job in running]
        usual = {x.kind: x.cost + bar for x, bar in zip(running, bars, strict=True) if bar}
        usual |= {kind: mean(costs) for kind, costs in self.costs.items()}
        short = median([x for kind, x in usual.items() if kind not in self.long] or [0])
        left = sum(usual.get(kind, short) * count for kind, count in self.waiting.items())
        for job, bar in zip(running, bars, strict=True):
            left += max(bar, usual.get(job.kind, short) - job.cost)
        left = max([left, *(job.left for job in running)])
        untimed = {*self.waiting, *(job.kind for job in running)} - set(usual)
        if left < 1:
            return "time left unknown" if untimed else "almost done"
        return f"{'about' if untimed.isdisjoint(self.long) else 'at least'} {duration(left)} left"
