"""The rows that each rest on one case: rates, times and energy."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gpucampaign import stats
from gpucampaign.data.cases import ENERGY_COLUMNS, Case, FamilyArea, size_of
from gpucampaign.data.resultfile import Array
from gpucampaign.stats.intervals import FEWEST_FOR_ORDER_STATISTICS, is_allowance, pool

from .columns import ModelColumn
from .rows import CLOCK_ALLOWANCE, PAGEABLE_ALLOWANCE, Cell, Option, Row, fill, result_remarks

MEMORY, MATMUL, TRANSFER, ENERGY, OWN = (
    "Memory",
    "Matmul ceiling",
    "Host link",
    "Energy under sustained load",
    "Own kernels",
)
_TYPE_ORDER = ("f64", "f32", "tf32", "f16", "bf16", "e4m3", "i8")

Test = Callable[[Case], bool]


def memory_rows(columns: Sequence[ModelColumn]) -> Iterator[Row]:
    for name in ("read", "write", "triad"):
        yield from _row(columns, MEMORY, name.capitalize(), _is_kernel(f"stream.{name}"))
    yield from _row(columns, MEMORY, "Copy", _is_ceiling("copy"))


def matmul_rows(columns: Sequence[ModelColumn]) -> Iterator[Row]:
    for types in types_of(columns):
        yield from _row(columns, MATMUL, types, _is_ceiling("matmul", types))


def transfer_rows(columns: Sequence[ModelColumn]) -> Iterator[Row]:
    for name in ("upload", "download"):
        for row in _row(columns, TRANSFER, f"Pinned {name}", _is_kernel(f"transfer.{name}")):
            yield replace(row, depends_on_host=True)


def energy_rows(columns: Sequence[ModelColumn]) -> Iterator[Row]:
    tests = {"Copy": _is_ceiling("copy")}
    tests |= {f"{types} matmul": _is_ceiling("matmul", types) for types in types_of(columns)}
    for label, test in tests.items():
        if filled := fill(columns, partial(_soaked_options, test), _least_energy):
            option, cells = filled
            if not all(cell.is_empty for cell in cells):
                yield Row(
                    ENERGY,
                    label,
                    option.setting[0],
                    ENERGY_COLUMNS[option.cases[0].metric][1],
                    cells,
                )


def own_rows(columns: Sequence[ModelColumn]) -> Iterator[Row]:
    """One for each of the user's kernels in each of its types, with the best parameters there."""
    cases = (case for column in columns for case in column.campaign.cases if case.is_own)
    for kernel, types in dict.fromkeys((case.kernel, case.types) for case in cases):
        for row in _row(columns, OWN, kernel, _is_kernel_in(kernel, types)):
            yield row if types == "f32" else replace(row, setting=f"{types}, {row.setting}")


def _is_kernel(kernel: str) -> Test:
    return lambda case: case.kernel == kernel and not case.is_pageable


def _is_kernel_in(kernel: str, types: str) -> Test:
    return lambda case: case.kernel == kernel and case.types == types


def _is_ceiling(family: str, types: str = "f32") -> Test:
    kernels = (f"{family}.tuned", f"{family}.vendor")
    return lambda case: case.kernel in kernels and case.types == types


def types_of(columns: Sequence[ModelColumn]) -> list[str]:
    """A narrow C has a row of its own, after that of its `dtype`."""
    places = {dtype: place for place, dtype in enumerate(_TYPE_ORDER)}
    cases = (case for column in columns for case in column.campaign.cases if not case.is_own)
    found = {(places.get(case.dtype, len(places)), case.types) for case in cases}
    return [types for _, types in sorted(found)]


def _row(columns: Sequence[ModelColumn], group: str, label: str, test: Test) -> Iterator[Row]:
    if filled := fill(columns, partial(_options, test), _fastest, needs_memory=group == MEMORY):
        option, cells = filled
        yield Row(group, label, ", ".join(option.setting), option.cases[0].unit, cells)


def _options(test: Test, column: ModelColumn) -> list[Option]:
    options = []
    for case in filter(test, column.campaign.cases):
        is_hot = case.is_hot and case.area is not FamilyArea.TRANSFER
        is_cube = len({case.parameters.get(name) for name in "mnk"}) == 1
        setting = (size_of(case), "hot cache") if is_hot else (size_of(case),)
        options.append(Option((case,), setting, (not is_hot, is_cube, case.work)))
    return options


def ceiling_options(family: str, dtype: str, column: ModelColumn) -> list[Option]:
    return _options(_is_ceiling(family, dtype), column)


def _fastest(column: ModelColumn, options: list[Option]) -> Cell:
    case = fastest_case(column, options)
    cell = case_cell(column, case)
    older = filter(_is_kernel_in(case.kernel, case.types), column.outdated)
    if any(column.timed[old.column] for old in older):
        remark = f"only the newest version counts, which is {case.kernel}{case.suffix}"
        return replace(cell, remarks=(*cell.remarks, remark))
    return cell


def fastest_case(column: ModelColumn, options: list[Option]) -> Case:
    def rate(case: Case) -> float:
        """As the cell would show it."""
        seconds, _, _ = column.effects.time_of(column.rows_with(case), case)
        return case.work / seconds

    return max(column.most_run(option.cases[0] for option in options), key=rate)


def case_cell(column: ModelColumn, case: Case) -> Cell:
    rows = column.rows_with(case)
    value, *ends = map(case.figure, column.effects.time_of(rows, case))
    low, high = sorted(ends)
    share = stats.typical(column.campaign.results.number("percent_of_peak")[rows, case.column])
    remarks = tuple(result_remarks(column, case))
    if is_allowance(column.effects.drift[rows, case.column]):
        remarks += (PAGEABLE_ALLOWANCE if case.is_pageable else CLOCK_ALLOWANCE,)
    return Cell(value, low, high, share, len(rows), case.label, remarks)


def _joules(column: ModelColumn, case: Case, rows: Array) -> Array:
    values: Array = column.campaign.results.number(ENERGY_COLUMNS[case.metric][0])[
        rows, case.column
    ]
    return np.where(values > 0, values, np.nan)


def _soaked_options(test: Test, column: ModelColumn) -> list[Option]:
    rows = np.arange(column.campaign.shape[0])
    return [
        option
        for option in _options(test, column)
        if option.cases[0].metric in ENERGY_COLUMNS
        and np.isfinite(_joules(column, option.cases[0], rows)).any()
    ]


def _least_energy(column: ModelColumn, options: list[Option]) -> Cell:
    cells = [_energy_cell(column, option.cases[0]) for option in options]
    return min(cells, key=lambda cell: (cell.is_empty, cell.value))


def _energy_cell(column: ModelColumn, case: Case) -> Cell:
    rows = column.rows_with(case)
    rows = rows[np.isfinite(_joules(column, case, rows))]
    if len(rows) == 0:
        return Cell(remarks=("no soak ran with a reading of the power",))
    is_few = len(rows) < FEWEST_FOR_ORDER_STATISTICS
    drift = column.effects.drift[rows, case.column]
    margins = np.hypot([_soak_margin(column, case, row) if is_few else 0 for row in rows], drift)
    logs = pool(np.log(_joules(column, case, rows)), margins, margins, stats.typical(drift))
    value, low, high = map(math.exp, logs)
    return replace(
        case_cell(column, case), value=value, low=low, high=high, percent_of_peak=math.nan
    )


def _soak_margin(column: ModelColumn, case: Case, row: int) -> float:
    """How well the soak's stretches agree on the energy of a launch, as a 95% half-width."""
    power, time = (column.campaign.series("soak", n, row, case.column) for n in ("power", "time"))
    joules = power * time
    joules = np.log(joules[joules > 0])
    if len(joules) < FEWEST_FOR_ORDER_STATISTICS:
        return math.nan
    low, high = stats.median_interval(joules)
    return (high - low) / 2
