"""From what a user asks to plot to the charts, or to a message that says what there is."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gpucampaign.compare.architectures.columns import ModelColumn
from gpucampaign.data.cases import Case, search
from gpucampaign.data.text import bytes_text, count, some
from gpucampaign.errors import InputError

from . import roofline
from .chart import Chart, charts_of, has_time
from .lines import BYTES, INTENSITY, SIZE, Line, lines_of, place_of, with_points_joined


@dataclass(frozen=True)
class Drawing:
    """`notes` say what was asked for and is not in the charts."""

    charts: Sequence[Chart]
    notes: Sequence[str]


def timed_cases(columns: Sequence[ModelColumn]) -> list[Case]:
    """The cases of which some model has a time, in the order of the files."""
    campaigns = dict.fromkeys(column.campaign for column in columns)
    cases = (case for campaign in campaigns for case in campaign.cases)
    return [case for case in cases if any(has_time(column, case) for column in columns)]


def measured_cases(columns: Sequence[ModelColumn]) -> list[Case]:
    """Those of the user's files, which come before the added references."""
    return timed_cases([column for column in columns if column.campaign is columns[0].campaign])


def _of_files(lines: Sequence[Line], measured: Sequence[Case]) -> list[Line]:
    """A reference stands beside the lines of the user's files, and adds none of its own."""
    own = set(measured)
    return [line for line in lines if not own.isdisjoint(line.every_case())]


def drawing(
    columns: Sequence[ModelColumn], x: str, y: str | None = None, patterns: Sequence[str] = ()
) -> Drawing:
    cases, measured = _selected(columns, patterns), measured_cases(columns)
    if not cases:
        raise InputError("the files have no ok result of a card that passes the health check")
    if y is not None:
        _check_column(columns, y)
    notes = []
    if x == INTENSITY and not any(x in case.parameters for case in cases):
        if y not in (None, "flop_rate"):
            raise InputError(f"--x {INTENSITY} draws the roofline, which has no --y but flop_rate")
        shown = cases if patterns else roofline.usual_cases(cases, measured)
        charts = roofline.roofline(columns, shown, by_kernel=bool(patterns))
        if not charts:
            raise InputError("a roofline needs a matmul, or a kernel with both flops and bytes")
        if left_out := [case for case in set(cases) - set(shown) if case.family == "matmul"]:
            notes.append(
                f"Not drawn: {count(len(left_out), 'matmul')} of other types, with a hot cache or"
                f" of less than {bytes_text(roofline.FEWEST_BYTES)}. --case draws any."
            )
    else:
        lines = with_points_joined(lines_of(cases, x), x)
        if not lines:
            raise InputError(f"no case has the parameter {x!r}; --x takes {_parameters(cases)}")
        lines = _of_files(lines, measured) or lines
        swept = [line for line in lines if len(line.cases) > 1]
        if swept and not patterns and len(swept) < len(lines):
            lone = count(len(lines) - len(swept), "case")
            notes.append(f"Not drawn: {lone} with only one {x}. --case draws them too.")
            lines = swept
        if not (charts := charts_of(columns, lines, y)):
            raise InputError(f"none of these cases has a value of {y}")
    return Drawing(charts, [*notes, *lacking(columns, charts)])


def lacking(columns: Sequence[ModelColumn], charts: Sequence[Chart]) -> Iterator[str]:
    drawn = {column for chart in charts for column in chart.columns}
    if absent := [column.title for column in columns if column not in drawn]:
        yield f"No result to draw for {some(absent, len(absent))}."


def _selected(columns: Sequence[ModelColumn], patterns: Sequence[str]) -> list[Case]:
    cases = timed_cases(columns)
    chosen: list[Case] = []
    for pattern in patterns:
        if not (found := search(cases, pattern)):
            kernels = some(sorted({case.kernel for case in cases}), 40) or "none"
            raise InputError(
                f"no healthy card has an ok result of {pattern!r}; there are results of {kernels}"
            )
        chosen += found
    return list(dict.fromkeys(chosen)) if patterns else cases


def _check_column(columns: Sequence[ModelColumn], y: str) -> None:
    tables = [column.campaign.results for column in columns]
    if not any((stored := table.column(y)) and not stored.is_text for table in tables):
        names = sorted({name for table in tables for name in table.names} - {y})
        near = difflib.get_close_matches(y, names, 1, 0.7)
        hint = f"did you mean {near[0]!r}?" if near else "try median, bandwidth or flop_rate"
        raise InputError(f"--y {y}: the results have no column of numbers by that name; {hint}")


def _parameters(cases: Sequence[Case]) -> str:
    names = {name for case in cases for name in case.parameters}
    names |= {name for name in (SIZE, BYTES) if any(place_of(case, name) for case in cases)}
    names |= {INTENSITY} if any(map(roofline.intensity, cases)) else set()
    return ", ".join(sorted(names))
