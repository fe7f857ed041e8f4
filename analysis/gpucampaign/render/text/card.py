"""`check --card`: all that the files say about one card, for a return to the vendor."""

import math
from collections.abc import Iterator

import numpy as np

from gpucampaign.data.campaign import Campaign, words_in
from gpucampaign.data.dates import last_runs, oldest_first, row_dates
from gpucampaign.data.resultfile import Array, Column
from gpucampaign.data.text import quantity, signed_percent
from gpucampaign.health.findings import Health
from gpucampaign.health.readings import ZERO_CELSIUS
from gpucampaign.render.escape import printable

from .check import finding_lines
from .layout import aligned

_COUNTED = (
    *("corrected_ecc_errors", "uncorrected_ecc_errors", "ecc_errors"),
    *("pcie_replays", "nvlink_errors"),
)
_RANGED = (
    *("sm_clock", "memory_clock", "power", "temperature", "memory_temperature"),
    *("pcie_generation", "pcie_width"),
)
_LISTED = ("throttle_reasons", "xids", "memory_repair")
_NOT_OF_THE_CARD = ("run", "rank", "peak_")
# The file describes these columns by their values, which makes no heading.
_TITLES = {
    "uuid": "UUID",
    "pci_bus_id": "PCI address",
    "type": "kind of device",
    "arch": "architecture",
    "backend": "back end",
    "worker": "worker program",
    "ecc_mode": "ECC",
    "mig_mode": "MIG",
    "coherent_link": "joined to the CPU without PCIe (1 is yes)",
    "far_cpus": "measured from far CPUs (1 is yes)",
    "memory_repair": "repair of memory",
    "status": "status of the device",
    "throttle_reasons": "throttled by",
}


def as_lines(campaign: Campaign, health: Health, chosen: Health) -> Iterator[str]:
    row_of = {id(card): row for row, card in enumerate(health.cards[: campaign.shape[0]])}
    for card in chosen.cards:
        serial = f", serial {card.serial}" if card.serial else ""
        yield printable(f"{card.model}{serial}, {card.title}: {card.status}")
        yield from _section("Findings", [[line] for line in finding_lines(card)])
        scores = [
            [
                score.area,
                f"{signed_percent(score.ratio - 1)} against {score.against}",
                "" if math.isnan(score.limit) else f"fails below {signed_percent(-score.limit)}",
            ]
            for score in card.scores
        ]
        yield from _section("Rates", scores)
        if (row := row_of.get(id(card))) is not None:
            yield from _section("The card, as it was opened", list(_device(campaign, row)))
            yield from _section("During the campaign", list(_telemetry(campaign, row)))
            yield from _section("Campaigns, and their failed cases", list(_history(campaign, row)))


def _section(title: str, rows: list[list[str]]) -> list[str]:
    return ["", title, *aligned(rows)] if rows else []


def _title(name: str, column: Column) -> str:
    return _TITLES.get(name, column.long_name or name)


def _show(column: Column, value: float) -> str:
    if column.units == "K":
        return f"{value - ZERO_CELSIUS:.0f} °C"
    return f"{value:,.0f}" if column.units in ("", "1", "bit") else quantity(value, column.units)


def _device(campaign: Campaign, row: int) -> Iterator[list[str]]:
    for name, column in campaign.devices.columns.items():
        value = column.values[row]
        if value != "" and value == value and not name.startswith(_NOT_OF_THE_CARD):
            yield [_title(name, column), value if column.is_text else _show(column, value)]


def _telemetry(campaign: Campaign, row: int) -> Iterator[list[str]]:
    for name in (*_COUNTED, *_RANGED, *_LISTED, "tested_bytes"):
        if (column := campaign.results.column(name)) and (text := _summary(name, column, row)):
            yield [_title(name, column), text]


def _summary(name: str, column: Column, row: int) -> str:
    values: Array = column.values[row]
    if column.is_text:
        return ", ".join(sorted(words_in(values)))
    values = values[np.isfinite(values)]
    if len(values) == 0:
        return ""
    ends = [values.sum()] if name in _COUNTED else [values.min(), values.max()]
    return " to ".join(dict.fromkeys(_show(column, value) for value in ends))


def _history(campaign: Campaign, latest: int) -> Iterator[list[str]]:
    dates, runs = row_dates(campaign), last_runs(campaign)
    status, message = campaign.results.text("status"), campaign.results.text("message")
    for row in oldest_first(campaign):
        if campaign.cards[row] == campaign.cards[latest]:
            run = campaign.runs[runs[row]] if runs[row] < len(campaign.runs) else {}
            yield [dates[row], f"{run.get('file', '')}, from: {run.get('command', '')}"]
            for column in np.flatnonzero(campaign.failed[row]):
                label = campaign.cases[column].title
                yield ["", f"{label} is {status[row, column]}: {message[row, column]}"]
