"""The sections on the cards themselves: what they are, what ails them, and how they differ."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gpucampaign import stats
from gpucampaign.data.campaign import Campaign
from gpucampaign.data.cases import ENERGY_COLUMNS, Case
from gpucampaign.data.resultfile import Array
from gpucampaign.data.text import quantity, si_scale, signed_percent, some
from gpucampaign.health.findings import AreaScore, Health
from gpucampaign.health.pool import PEERS
from gpucampaign.health.readings import ZERO_CELSIUS, soak_ends
from gpucampaign.render.plots import canvas, charts

from .content import Listing, Panel, Plot, Section
from .problems import problems_panel
from .rates import Rates

_MOST_SOAK_PLOTS = 2
_MOST_SOAK_CURVES = 10
_MOST_SOAK_POINTS = 300
_TELEMETRY = {
    "SM (GHz)": ("sm_clock", 1e9, 0),
    "W": ("power", 1, 0),
    "°C": ("temperature", 1, ZERO_CELSIUS),
}


def _distinct(values: Iterable[str]) -> list[str]:
    return sorted(set(values) - {""})


def fleet_section(campaign: Campaign, models: Sequence[Rates], health: Health) -> Section:
    panels = [problems_panel(campaign, health), _inventory(campaign, models, health)]
    return Section("fleet", "Fleet", "The fleet and its problems", "", panels)


def _differences(campaign: Campaign) -> Iterator[str]:
    """Ways in which devices were not measured alike."""
    text, timer = campaign.devices.text, campaign.results.text("timer")
    # One device may use two timers, each for other cases; that sets it apart from no other.
    timer = np.where(np.isfinite(campaign.time), timer, "")
    disputed = [index for index, used in enumerate(timer.T) if len(_distinct(used)) > 1]
    timers = [some(_distinct(row)) for row in timer[:, disputed]]
    for what, values, consequence in (
        ("back end", text("backend"), "their kernels were built by different compilers"),
        ("toolkit", text("compiler"), "their machine code may differ for that reason alone"),
        ("timer", np.array(timers, dtype=object), "times differ by up to a few microseconds"),
        ("driver", text("driver"), "vendor libraries and launch costs may differ"),
    ):
        if len(found := _distinct(values)) > 1:
            users = (f"{v} ({some(_distinct(text('name')[values == v]))})" for v in found)
            yield f"Devices differ in {what}, so {consequence}: {some(list(users), 6)}."


def _inventory(campaign: Campaign, models: Sequence[Rates], health: Health) -> Panel:
    text, timer = campaign.devices.text, campaign.results.text("timer")
    rows = [
        (
            rates.model.label,
            f"{rates.model.card_count:,}",
            quantity(rates.device("peak_bandwidth"), "B/s"),
            quantity(rates.device("peak_flops"), "FLOP/s"),
            rates.model.backend,
            *(some(_distinct(text(name)[rates.model.rows])) for name in ("compiler", "driver")),
            some(_distinct(timer[rates.model.rows].flat)),
        )
        for rates in models
    ]
    header = ("Model", "Cards", "Pin rate", "Peak f32", "Back end", "Toolkit", "Driver", "Timer")
    devices = [
        (card.host, card.pci_bus_id, card.model, card.uuid, card.status, status, message)
        for card, status, message in zip(
            health.cards, text("status"), text("message"), strict=False
        )
    ]
    device_header = ("Host", "PCI address", "Model", "UUID", "Check", "Status", "Message")
    listings = [
        Listing(header, rows),
        Listing(device_header, devices, f"Every device ({len(devices):,})", printed=False),
    ]
    return Panel("Cards", notes=list(_differences(campaign)), listings=listings)


def spread_section(models: Sequence[Rates], health: Health) -> Section:
    plots, alone = [], []
    for rates in models:
        by_area: dict[str, list[AreaScore]] = {}
        for row in rates.model.rows:
            for score in health.cards[row].scores:
                if score.against == PEERS:
                    by_area.setdefault(score.area, []).append(score)
        rows = []
        for area, scores in by_area.items():
            speeds = np.array([100 * (score.ratio - 1) for score in scores])
            slow = np.array([score.ratio < 1 - score.limit for score in scores])
            remark = f"σ {float(stats.spread(speeds)):.1f}%"
            rows.append((area, remark, speeds, slow))
        if rows:
            axis = "work per cycle against the best cards (%)"
            draw = partial(charts.strips, rates.title, rows, axis, rates.colour)
            plots.append(Plot(f"spread {rates.model.label}", f"Spread: {rates.title}", draw))
        else:
            alone.append(rates.model.label)
    return Section(
        "spread",
        "Spread",
        "Spread within each model",
        "A dot is a card (in a large fleet, an even sample of them), placed by its median over the"
        " cases of an area. Black crosses fail the health check, and σ leaves outliers out.",
        [Panel(plots=plots)] if plots else [],
        f"Fewer than 2 like cards, so no spread: {', '.join(alone)}." if alone else "",
    )


def soak_section(models: Sequence[Rates], references: Sequence[Rates]) -> Section:
    found = [_soak_panel(rates.campaign, rates) for rates in models]
    if any(found):
        found += [_soak_panel(rates.campaign, rates) for rates in references]
    panels = [replace(panel, folded=len(found) > 1) for panel in found if panel]
    return Section(
        "soak",
        "Soak",
        "Under sustained load",
        "A power limit or poor cooling shows only after a while, so a soak runs one kernel back to"
        " back. Where there are many cards, the curves run evenly from the slowest to the fastest.",
        panels,
    )


def _soak_panel(campaign: Campaign, rates: Rates) -> Panel | None:
    counts = campaign.results.number("soak_count")[rates.model.rows]
    cases = [case for case in rates.newest if (counts[:, case.column] > 0).any()]
    sustained = soak_ends(campaign, [case.column for case in cases])[rates.model.rows]
    soaks = [(c, times) for c, times in zip(cases, sustained.T, strict=True) if (times > 0).any()]
    if not soaks:
        return None
    notes = rates.failures.warnings(case for case, _ in soaks)
    panel, rows = Panel(rates.title, notes=notes), []
    for case, times in soaks:
        late = case.work / stats.typical(times)
        energy, unit = ENERGY_COLUMNS.get(case.metric, ("", ""))
        joules = stats.typical(campaign.results.number(energy)[rates.model.rows, case.column])
        rows.append(
            (
                case.title,
                quantity(rates.rate(case), case.rate_unit),
                quantity(late, case.rate_unit),
                signed_percent(late / rates.rate(case) - 1),
                quantity(joules, unit),
            )
        )
    panel.listings.append(Listing(("Case", "Sampled", "Sustained", "Change", "Energy"), rows))
    # The fastest case of each family is the one that draws the most power.
    fastest = {c.family: (c, times) for c, times in sorted(soaks, key=lambda s: rates.rate(s[0]))}
    for case, times in list(fastest.values())[-_MOST_SOAK_PLOTS:]:
        panel.plots += _soak_plot(campaign, rates, case, times)
    return panel


def _soak_plot(campaign: Campaign, rates: Rates, case: Case, sustained: Array) -> list[Plot]:
    ranked = rates.model.rows[np.argsort(sustained)[: np.isfinite(sustained).sum()]]
    scale, prefix = si_scale(rates.rate(case))
    panels: dict[str, list[charts.Line]] = {}
    for row in stats.evenly_ranked(ranked, _MOST_SOAK_CURVES):
        label, colour = "", canvas.GREY
        if row in (ranked[0], ranked[-1]):
            role = "" if len(ranked) == 1 else "fastest: " if row == ranked[0] else "slowest: "
            host, address = (campaign.devices.text(name)[row] for name in ("host", "pci_bus_id"))
            label = f"{role}{host} {address.removeprefix('0000:')}"
            colour = rates.colour if row == ranked[0] else canvas.INK
        series = partial(campaign.series, "soak", row=row, column=case.column)
        elapsed = series("elapsed")
        with np.errstate(divide="ignore"):
            values = {f"{prefix}{case.rate_unit}": case.work / series("time") / scale}
        values |= {axis: series(n) / unit - zero for axis, (n, unit, zero) in _TELEMETRY.items()}
        step = math.ceil(len(elapsed) / _MOST_SOAK_POINTS)
        for axis, y in values.items():
            if np.isfinite(y + elapsed).any():
                line = charts.Line(label, elapsed[::step], y[::step], colour)
                panels.setdefault(axis, []).append(line)
    kernel = f"{case.kernel} {case.types}" if "dtype" in case.parameters else case.kernel
    title = f"{kernel}{case.suffix}, {case.shape}, {rates.model.label}"
    draw = partial(charts.curves, title, panels, "time under load (s)")
    name = f"soak {case.kernel} {rates.model.label}"
    return [Plot(name, f"Soak curves: {title}", draw)] if panels else []
