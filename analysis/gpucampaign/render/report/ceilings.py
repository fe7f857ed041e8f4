"""The sections on how near the hardware's limits the kernels come, and where time goes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gpucampaign import stats
from gpucampaign.data.cases import Case, Metric, short_names
from gpucampaign.data.text import quantity
from gpucampaign.render.plots import canvas, charts

from .content import Listing, Panel, Plot, Section
from .rates import Rates

_KINDS = ("portable", "tuned", "vendor", "user")
_MOST_TRIPS = 6
_PHASES = ("alloc", "upload", "launch", "kernel", "download")


def _best(rates: Rates, family: str, kind: str, types: str = "f32") -> Case | None:
    """The fastest case. A copy that the cache helps says little about the memory."""
    cases = (
        case
        for case in rates.newest
        if (case.family, case.kind, case.types) == (family, kind, types)
        and not (case.metric is Metric.BANDWIDTH and rates.near_cache[case.column])
    )
    return max(cases, key=rates.rate, default=None)


def peak_section(models: Sequence[Rates]) -> Section:
    panels = [panel for rates in models if (panel := _peak_panel(rates, folded=len(models) > 1))]
    return Section(
        "peak",
        "Share of peak",
        "Share of peak",
        "The fastest portable, tuned, vendor and own kernel on each model, against what the"
        " hardware is rated for. Older versions of an own kernel are left out, and so are copies so"
        " small that the L2 cache raises their rate.",
        panels,
    )


def _peak_panel(rates: Rates, folded: bool) -> Panel | None:
    matmuls = dict.fromkeys(case.types for case in rates.cases if case.family == "matmul")
    bars, rows, shown = [], [], []
    for index, (family, types) in enumerate((("copy", "f32"), *(("matmul", t) for t in matmuls))):
        workload = "copy" if family == "copy" else f"{types} matmul"
        colour = canvas.tint(rates.colour, 0.55 if index % 2 else 1)
        for kind in _KINDS:
            if case := _best(rates, family, kind, types):
                share, rate = rates.share_of_peak(case), quantity(rates.figure(case), case.unit)
                rows.append((f"{share:.1f}%" if share > 0 else "peak unknown", rate, case.title))
                shown.append(case)
                bars += (
                    [charts.Bar(f"{workload}, {kind}", share, colour=colour)] if share > 0 else []
                )
    panel = Panel(rates.title, notes=rates.failures.warnings(shown), folded=folded)
    if bars:
        draw = partial(charts.bars, rates.model.label, bars, "share of the rated peak", "%")
        panel.plots.append(Plot(f"peak {rates.model.label}", f"Share of peak: {rates.title}", draw))
    summary = "The cases behind the bars" if bars else ""
    panel.listings.append(Listing(("Share", "Rate", "Case"), rows, summary))
    return panel if rows else None


def phases_section(models: Sequence[Rates]) -> Section:
    panels = [replace(p, folded=len(models) > 1) for r in models if (p := _phases_panel(r))]
    return Section(
        "phases",
        "Phases",
        "Matmul phases",
        "The whole trip on the host's clock, with each phase synchronised. A launch call returns"
        " before its kernel has run, so a host clock that does not wait books the kernel's time to"
        " the download.",
        panels,
    )


def _phases_panel(rates: Rates) -> Panel | None:
    number, rows = rates.campaign.results.number, rates.model.rows
    phases = np.array([stats.median(number(f"phase_{name}")[rows]) for name in _PHASES]).T
    cases = [case for case in rates.newest if (phases[case.column] >= 0).all()]
    if not cases:
        return None
    names = short_names(cases)
    most_work = max(case.work for case in cases)
    largest = [case for case in cases if case.work == most_work][:_MOST_TRIPS]
    times = dict(zip(_PHASES, phases[largest[0].column], strict=True))
    panel = Panel(
        rates.title,
        f"For {largest[0].kernel}{largest[0].suffix} at {largest[0].shape}, the launch call returns"
        f" after {quantity(times['launch'], 's')}, and the kernel ends"
        f" {quantity(times['kernel'], 's')} later: {times['kernel'] / sum(times.values()):.0%} of"
        " the trip.",
        notes=rates.failures.warnings(cases),
    )
    short = short_names(largest)
    title, trips = rates.setting(largest), [(short[c], phases[c.column]) for c in largest]
    title += f"; {len(largest)} of the table's {len(cases)} cases" if largest != cases else ""
    draw = partial(charts.stacks, title, trips, _PHASES, rates.colour)
    panel.plots.append(Plot(f"phases {rates.model.label}", f"Time by phase: {title}", draw))
    cells = [(names[c], *(quantity(time, "s") for time in phases[c.column])) for c in cases]
    panel.listings.append(Listing(("Case", *map(str.capitalize, _PHASES)), cells))
    return panel
