"""The sections on users' own kernels, and on built-in ones that no other section shows."""

from collections.abc import Collection, Sequence

from gpucampaign.compare.architectures.figures import OWN
from gpucampaign.compare.architectures.rows import Row
from gpucampaign.compare.architectures.table import ModelTable
from gpucampaign.data.cases import Case, Metric, short_names
from gpucampaign.data.text import count, quantity

from .content import Listing, Panel, Section
from .curves import sweep_panels, sweeps_of
from .rates import Rates
from .side_by_side import shared_plot

_MOST_SHARED_ROWS = 6


def own_section(table: ModelTable, models: Sequence[Rates]) -> Section:
    sweeps = sweeps_of(table.columns, lambda case: case.is_own)
    # Bars rank the cases, which tells nothing of those whose work differs along a curve.
    lines = (line.every_case() for _, found in sweeps for line in found)
    sized = {case for cases in lines if len({c.work for c in cases}) > 1 for case in cases}
    panels = sweep_panels(table.columns, sweeps)
    panels += [panel for rates in models for panel in _panel(rates, sized, len(models) > 1)]
    if len(models) > 1:
        by_unit: dict[str, list[Row]] = {}
        for row in table.groups().get(OWN, []):
            by_unit.setdefault(row.unit, []).append(row)
        shared = Panel()
        for rows in by_unit.values():
            for first in range(0, len(rows), _MOST_SHARED_ROWS):
                title = "Each kernel with the parameters that suit the model best."
                plot, notes = shared_plot("own", title, table, rows[first:][:_MOST_SHARED_ROWS])
                shared.plots.append(plot)
                shared.notes += [note for note in notes if note not in shared.notes]
        panels[:0] = [shared] if shared.plots else []
    introduction = "Bars put the fastest first. “gpucampaign versus” gives a verdict on any two."
    return Section("own", "Own kernels", "Own kernels", introduction, panels)


def _panel(rates: Rates, left_out: Collection[Case], folded: bool) -> list[Panel]:
    families: dict[tuple[str, Metric], list[Case]] = {}
    for case in sorted(rates.cases, key=rates.rate, reverse=True):
        if case.is_own and case not in left_out:
            families.setdefault((case.family, case.metric), []).append(case)
    plots = [rates.bar_plot(f"own {name}", cases) for (name, _), cases in families.items()]
    notes = rates.failures.warnings(case for cases in families.values() for case in cases)
    return [Panel(rates.title, notes=notes, plots=plots, folded=folded)] if plots else []


def other_section(models: Sequence[Rates], shown_elsewhere: Collection[str]) -> Section:
    """A table for each family, with a column for each model."""
    timed = {case for rates in models for case in rates.cases}
    families: dict[str, list[Case]] = {}
    for case in sorted(timed, key=lambda case: case.column):
        if not case.is_own and case.kernel not in shown_elsewhere:
            families.setdefault(case.family, []).append(case)
    listings = []
    for family, cases in families.items():
        rows = [
            (name, *(quantity(rates.figure(case), case.unit) for rates in models))
            for case, name in short_names(cases).items()
        ]
        summary = f"{family}: {count(len(rows), 'case')}"
        listings.append(Listing(("Case", *(rates.title for rates in models)), rows, summary))
    introduction = "The median card's rate, or its time for one item, such as a load or a block."
    panels = [Panel(listings=listings)] if listings else []
    return Section("other", "Other kernels", "Other kernels", introduction, panels)
