"""The section that shows each model's profile: its latency curve and its in-flight curve."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gpucampaign.compare.architectures.columns import ModelColumn, outdated_cases
from gpucampaign.compare.curves.lines import sweeps
from gpucampaign.compare.curves.request import timed_cases
from gpucampaign.data.text import quantity, si_scale, signed_percent
from gpucampaign.explain.accounts import misfits
from gpucampaign.explain.diagnosis import Bottleneck, size
from gpucampaign.explain.explainer import Explainer
from gpucampaign.explain.profile import Profile
from gpucampaign.render.plots.canvas import (
    COLOURS,
    GREY,
    INK,
    MARKERS,
    frame,
    legend,
    styled,
)
from gpucampaign.render.text.explain import profile_lines

from .content import Listing, Panel, Plot, Section
from .curves import sweep_panels

# A copy's limit, its bytes in flight and its measured rate.
Placed = tuple[Bottleneck, float, float]


def profile_section(columns: Sequence[ModelColumn]) -> Section:
    """The first panel has all the models. Where there are several, each one's own folds away."""
    explainers = [Explainer(c.campaign, c.model) for c in columns if c.model.card_count]
    panels = [_panel(e, e.profile) for e in explainers if e.profile]
    chases = [case for case in timed_cases(columns) if case.family == "latency"]
    panels = [
        *(
            replace(panel, title="Latency")
            for panel in sweep_panels(columns, list(sweeps(chases, set(chases))))
        ),
        *(replace(panel, folded=len(panels) > 1) for panel in panels),
    ]
    lacking = ", ".join(e.model.label for e in explainers if not (e.has_profile or e.is_stand_in))
    return Section(
        "profile",
        "Profile",
        "What limits each kernel?",
        "The profile measures each model's latencies and rates. From those alone, and from what a"
        " kernel does, the predictor works out its time and names its limit.",
        panels,
        f"No profile of {lacking}: run “gpucampaign --local profile” there." if lacking else "",
    )


def _panel(explainer: Explainer, profile: Profile) -> Panel:
    label = explainer.model.label
    panel = Panel(label, notes=[*profile_lines(profile), *misfits(explainer)])
    if not profile.is_complete:
        return panel
    cases = (
        case
        for case in explainer.campaign.cases
        if case.is_own or case.family in ("copy", "matmul")
    )
    explained = [found for case in cases if (found := explainer.explain(case))]
    outdated = outdated_cases(explainer.campaign, explainer.model.rows)
    placed = [
        (e.diagnosis.bottleneck, e.diagnosis.evidence["bytes_in_flight"], e.case.bytes / e.measured)
        for e in explained
        if "bytes_in_flight" in e.diagnosis.evidence and e.case not in outdated
    ]
    title = f"A copy's rate against its bytes in flight, {label}"
    panel.plots.append(
        Plot(f"profile flight {label}", title, partial(_flight, title, profile, placed))
    )
    rows = [
        (
            e.case.title,
            quantity(e.measured, "s"),
            "" if math.isnan(e.error) else signed_percent(e.error),
            e.diagnosis.sentence,
        )
        for e in explained
    ]
    if rows:
        header = ("Case", "Time", "Error of the prediction", "Limit")
        panel.listings.append(
            Listing(header, rows, f"Every case's limit ({len(rows)})", printed=False)
        )
    return panel


def _bytes_axis(axes: Axes, label: str, base: int) -> None:
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_locator(ticker.LogLocator(base, numticks=12))
    axes.xaxis.set_major_formatter(lambda value, _: size(value))
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.set(xlabel=label, ylim=(0, None))
    axes.grid(axis="y")


@styled()
def _flight(title: str, profile: Profile, placed: Sequence[Placed]) -> Figure:
    bottlenecks = [
        bottleneck for bottleneck in Bottleneck if any(bottleneck is point[0] for point in placed)
    ]
    names = ["the profile", *(f"limit: {bottleneck.words}" for bottleneck in bottlenecks)]
    figure, (axes,) = frame(title, [1.7], 0.62, names, 0.25)
    curve = profile.flight_curve
    scale, prefix = si_scale(profile.copy_rate)
    handles = axes.plot(curve.x, curve.y / scale, color=INK, lw=1.2)
    for index, bottleneck in enumerate(bottlenecks):
        x, y = zip(
            *((flight, rate / scale) for at, flight, rate in placed if at is bottleneck),
            strict=True,
        )
        colour = GREY if bottleneck is Bottleneck.UNKNOWN else COLOURS[index % len(COLOURS)]
        handles += axes.plot(
            x, y, MARKERS[index % len(MARKERS)], color=colour, markersize=3.5, alpha=0.8
        )
    axes.set_ylabel(f"Rate ({prefix}B/s)")
    _bytes_axis(axes, "Bytes in flight on a multiprocessor", 8)
    legend(figure, handles, names)
    return figure
