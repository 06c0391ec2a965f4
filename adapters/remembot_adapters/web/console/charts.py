"""The geometry of a small chart, in a box of 100 by 100 that the page stretches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

_BAR_SHARE = 0.68


@dataclass(frozen=True)
class Series:
    labels: Sequence[str]
    values: Sequence[float | None]
    """None where nothing was measured."""
    overall: float | None


@dataclass(frozen=True)
class Chart:
    title: str
    about: str
    series: Series
    unit: Callable[[float], str]
    bars: bool = False
    ceiling: float = 0
    """The least that the top of the chart stands for."""

    def show(self, value: float | None) -> str:
        return "–" if value is None else self.unit(value)

    @property
    def peak(self) -> float:
        return max(value or 0 for value in self.series.values)

    @property
    def top(self) -> float:
        return max(self.peak, self.ceiling)

    @property
    def path(self) -> str:
        """Empty if there is nothing to draw. A line breaks at a gap."""
        if not self.bars:
            return "".join("M" + "L".join(f"{x:.2f} {y:.2f}" for x, y in run) for run in self._runs())
        width = _BAR_SHARE * 100 / len(self.series.values)
        tops = [(x - width / 2, min(y, 99)) for run in self._runs() for x, y in run if y < 100]
        return "".join(f"M{x:.2f} 100V{y:.2f}h{width:.2f}V100z" for x, y in tops)

    @property
    def dots(self) -> str:
        """The values with no neighbour, which a line would not show."""
        return "".join("M{:.2f} {:.2f}h0.01".format(*run[0]) for run in self._runs() if len(run) == 1)

    def _runs(self) -> list[list[tuple[float, float]]]:
        step, top = 100 / len(self.series.values), self.top or 1
        runs: list[list[tuple[float, float]]] = [[]]
        for place, value in enumerate(self.series.values):
            if value is None:
                runs.append([])
            else:
                runs[-1].append(((place + 0.5) * step, 100 - 100 * value / top))
        return [run for run in runs if run]
