"""A chart: each model's figures along some lines, with their intervals."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gpucampaign import stats
from gpucampaign.compare.architectures.columns import ModelColumn
from gpucampaign.compare.architectures.figures import case_cell
from gpucampaign.compare.architectures.rows import (
    ALLOWANCE_REMARKS,
    Cell,
    with_methods,
    with_sources,
)
from gpucampaign.data.cases import Case, Metric
from gpucampaign.data.text import some
from gpucampaign.health.readings import ZERO_CELSIUS
from gpucampaign.stats.intervals import FEWEST_FOR_ORDER_STATISTICS

from .lines import Axis, Facts, Line, words

_METRIC_LABELS = {
    Metric.BANDWIDTH: "bandwidth",
    Metric.FLOP_RATE: "rate",
    Metric.TIME_PER_ITEM: "time of one item",
}
# The result columns that follow from the median time, and so have its interval.
_RATES, _TIME = ("bandwidth", "flop_rate", "percent_of_peak"), "median"


@dataclass(frozen=True)
class Point:
    x: float | str
    cell: Cell


@dataclass(frozen=True, eq=False)
class Curve:
    column: ModelColumn
    facts: Facts
    points: Sequence[Point]


@dataclass(frozen=True)
class Roof:
    """A model's rated limits in one type. One that is unknown is NaN."""

    column: ModelColumn
    dtype: str
    bandwidth: float
    flop_rate: float


@dataclass(frozen=True)
class Chart:
    """A roofline has `roofs`. `is_timed` says that the intervals are those of the times."""

    x: Axis
    y: Axis
    curves: Sequence[Curve]
    roofs: Sequence[Roof] = ()
    is_timed: bool = True

    @property
    def columns(self) -> list[ModelColumn]:
        found = {curve.column for curve in self.curves}
        return sorted(found, key=lambda column: column.model.position)

    @property
    def cells(self) -> list[Cell]:
        return [point.cell for curve in self.curves for point in curve.points]

    def shared_facts(self) -> dict[str, str]:
        """Those on which the curves agree. A kernel that lacks a parameter does not disagree."""
        shared = {}
        for name in dict.fromkeys(name for curve in self.curves for name in curve.facts):
            kernels = {curve.facts["(kernel)"] for curve in self.curves if name in curve.facts}
            values = {c.facts.get(name, "") for c in self.curves if c.facts["(kernel)"] in kernels}
            if len(values) == 1:
                shared[name] = values.pop()
        return shared

    def whiskers(self) -> str:
        """What the whiskers are, or nothing if there are none."""
        if not any(cell.low < cell.high for cell in self.cells):
            return ""
        if not self.is_timed:
            few = FEWEST_FOR_ORDER_STATISTICS
            return f"Whiskers: 95% interval over the cards, or the range of fewer than {few}."
        if any(cell.has_allowance for cell in self.cells):
            return "Whiskers: 95% interval, or a fixed allowance where a repeat may drift."
        return "Whiskers: 95% interval."

    def remarks(self) -> Iterator[str]:
        """A sentence for each thing that sets some of a model's points apart."""
        for column in self.columns:
            cells = [
                p.cell for curve in self.curves if curve.column is column for p in curve.points
            ]
            for remark, number in Counter(r for cell in cells for r in cell.remarks).items():
                if remark not in ALLOWANCE_REMARKS:
                    yield f"{column.title}, {number} of {len(cells)} points: {remark}."
        for roof in self.roofs:
            if not (roof.bandwidth > 0 and roof.flop_rate > 0):
                yield f"{roof.column.title}: a rated peak for the roof of {roof.dtype} is unknown."

    def description(self) -> str:
        kernels = some(list(dict.fromkeys(curve.facts["(kernel)"] for curve in self.curves)), 6)
        setting = words({n: text for n, text in self.shared_facts().items() if n != "(kernel)"})
        return f"{kernels}: {self.y.label} against {self.x.label}. {setting}".strip()


def has_time(column: ModelColumn, case: Case) -> bool:
    """False too for a case of another campaign."""
    own = column.campaign.cases
    return case.column < len(own) and own[case.column] is case and bool(column.timed[case.column])


def charts_of(columns: Sequence[ModelColumn], lines: Sequence[Line], y: str | None) -> list[Chart]:
    """One for each pair of axes. `y` is a result column, or None for each case's own metric."""
    by_axes: dict[tuple[Axis, Axis], list[Curve]] = {}
    for line in lines:
        if curves := _curves(columns, line, y):
            axis = _y_axis(curves[0].column, line.every_case()[0], y)
            by_axes.setdefault((line.axis, axis), []).extend(curves)
    is_timed = y in (None, _TIME, *_RATES)
    return [Chart(*axes, curves, is_timed=is_timed) for axes, curves in by_axes.items()]


def _y_axis(column: ModelColumn, case: Case, y: str | None) -> Axis:
    if y is None:
        return Axis(
            "latency" if case.family == "latency" else _METRIC_LABELS[case.metric], case.unit
        )
    stored = column.campaign.results.column(y)
    unit = stored.units if stored else ""
    return Axis("time" if y == _TIME else y.replace("_", " "), "°C" if unit == "K" else unit)


def _curves(columns: Sequence[ModelColumn], line: Line, y: str | None) -> list[Curve]:
    chosen = {column: _one_case_each(column, line) for column in columns}
    points: dict[ModelColumn, list[Point]] = {column: [] for column in columns}
    is_numeric = all(isinstance(x, float) for x in line.cases)
    for x in sorted(line.cases) if is_numeric else line.cases:
        present = [column for column in columns if x in chosen[column]]
        if not present:
            continue
        used = [(chosen[column][x],) for column in present]
        cells = [_cell(column, chosen[column][x], y) for column in present]
        cells = with_sources(present, with_methods(present, cells, used), used)
        for column, cell in zip(present, cells, strict=True):
            if not cell.is_empty:
                points[column].append(Point(x, cell))
    return [Curve(column, line.facts, found) for column, found in points.items() if found]


def _one_case_each(column: ModelColumn, line: Line) -> dict[float | str, Case]:
    """Of several sources, the one that has the most of the line, and then the most cards."""
    timed = [(x, case) for x in line.cases for case in line.cases[x] if has_time(column, case)]
    lengths = Counter(case.source_hash for _, case in timed)
    timed.sort(key=lambda at: (lengths[at[1].source_hash], len(column.rows_with(at[1]))))
    return dict(timed)


def _cell(column: ModelColumn, case: Case, y: str | None) -> Cell:
    cell = case_cell(column, case)
    if case.metric is Metric.BANDWIDTH and column.cached[case.column]:
        cell = replace(cell, remarks=(*cell.remarks, "at this size the cache raises the rate"))
    if y is None:
        return cell
    rows = column.rows_with(case)
    values = column.campaign.results.number(y)[rows, case.column]
    if y == _TIME:
        value, low, high = column.effects.time_of(rows, case)
        return replace(cell, value=value, low=low, high=high)
    if y in _RATES:
        seconds, shortest, longest = column.effects.time_of(rows, case)
        work = stats.typical(values * column.campaign.time[rows, case.column])
        work = work if work > 0 else math.nan
        return replace(cell, value=work / seconds, low=work / longest, high=work / shortest)
    values = values[np.isfinite(values)]
    if _y_axis(column, case, y).unit == "°C":
        values = values - ZERO_CELSIUS
    low = high = math.nan
    if len(values) >= FEWEST_FOR_ORDER_STATISTICS:
        low, high = stats.median_interval(values)
    elif len(values) > 1:
        low, high = float(values.min()), float(values.max())
    remarks = tuple(remark for remark in cell.remarks if remark not in ALLOWANCE_REMARKS)
    value = stats.typical(values)
    return replace(cell, value=value, low=low, high=high, card_count=len(values), remarks=remarks)
