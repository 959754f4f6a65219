"""What a run measures, and how that is printed."""

import math
import random
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

RESAMPLES = 1000


@dataclass(frozen=True)
class Figure:
    """A median with its range over rounds, or a mean with its 95% interval over questions."""

    system: str
    name: str
    value: float
    low: float
    high: float


@dataclass
class Report:
    figures: list[Figure] = field(default_factory=list)
    ratios: list[Figure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_rounds(self, system: str, name: str, values: Sequence[float]) -> Figure:
        self.figures.append(Figure(system, name, statistics.median(values), min(values), max(values)))
        return self.figures[-1]

    def add_quality(self, system: str, name: str, *sets: Sequence[float]) -> None:
        """Adds the mean of the sets' means, resampling within each set as `winnow bench` does."""
        rng = random.Random(1)
        means = sorted(
            statistics.fmean(statistics.fmean(rng.choices(cases, k=len(cases))) for cases in sets)
            for _ in range(RESAMPLES)
        )
        mean, tail = statistics.fmean(map(statistics.fmean, sets)), RESAMPLES // 40
        self.figures.append(Figure(system, name, mean, means[tail], means[-1 - tail]))

    def add_row(self, system: str, group: str, figures: list[dict[str, Any]]) -> None:
        """Adds a row that `winnow bench` reported, unless an earlier run did."""
        added = [Figure(system, f"{group}, {f['name']}", f["mean"], f["low"], f["high"]) for f in figures]
        self.figures += [f for f in added if (system, f.name) not in {(g.system, g.name) for g in self.figures}]

    def add_ratio(self, name: str, over: Figure, under: Figure) -> None:
        """Adds a ratio, whose range sets the extreme rounds against each other."""
        ends = over.low / under.high, over.high / under.low
        self.ratios.append(Figure(f"{over.system} / {under.system}", name, over.value / under.value, *ends))

    def table(self) -> str:
        lines = []
        for figures in (self.figures, self.ratios):
            for name in dict.fromkeys(f.name for f in figures):
                lines += ["", name]
                for f in (f for f in figures if f.name == name):
                    digits = 3 if f.high < 10 else 1 if f.high < 1000 else 0
                    lines.append(f"  {f.system:<50}{f.value:>9.{digits}f} [{f.low:.{digits}f}, {f.high:.{digits}f}]")
        return "\n".join([*lines[1:], "", *self.notes])


def seconds(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def ndcg(ranking: Iterable[str], relevant: dict[str, int]) -> float:
    """Returns nDCG@10, counting only the first occurrence of each document."""

    def gain(grades: list[int]) -> float:
        return sum(grade / math.log2(rank + 2) for rank, grade in enumerate(grades[:10]))

    return gain([relevant.get(d, 0) for d in dict.fromkeys(ranking)]) / gain(sorted(relevant.values(), reverse=True))
