"""Why a card is slow: from its telemetry where that tells, and else from where it is slow."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from .. import stats
from ..campaign import Campaign
from ..resultfile import Array
from ..text import quantity
from .areas import Area
from .findings import Cause

# Reaching the power cap in a matmul is normal. These never are.
ALARMING_THROTTLES = frozenset({"thermal", "hw_slowdown", "power_brake"})
_LOW = 0.98
_ZERO_CELSIUS = 273.15
_BY_AREA = {
    Area.MEMORY: Cause.MEMORY,
    Area.ON_CHIP: Cause.CLOCK,
    Area.COMPUTE: Cause.CLOCK,
    Area.TENSOR: Cause.CLOCK,
    Area.LINK: Cause.LINK,
    Area.SOAK: Cause.THROTTLING,
}
_SETTINGS = ("driver", "vbios", "worker", "ecc_mode")


class Diagnoser:
    """Reads the telemetry of one model's cards against that of cards taken to be healthy."""

    def __init__(self, campaign: Campaign, reference: Campaign, reference_rows: Array) -> None:
        self._campaign = campaign
        self._reference = reference
        self._reference_rows = reference_rows
        self._usual_by_case: dict[str, dict[str, float]] = {}
        self._usual_setting: dict[str, str] = {}

    def diagnose(
        self, row: int, area: Area, columns: Array, slow_areas: Collection[Area]
    ) -> tuple[Cause, list[str]]:
        """The likely cause of a loss in these cases, and the evidence for it."""
        results = self._campaign.results
        flags = _words(results.text("flags")[row, columns])
        if "shared" in flags or (results.number("other_processes")[row, columns] > 0).any():
            return Cause.SHARED, ["other processes were using the card"]
        if area is Area.LINK:
            return Cause.LINK, self._link(row, columns)
        if low_clock := self._low_clock(row, columns, "memory_clock", "memory clock"):
            return Cause.MEMORY, low_clock
        low_clock = self._low_clock(row, columns, "sm_clock", "SM clock")
        reasons = _words(results.text("throttle_reasons")[row, columns])
        by_pattern = _BY_AREA[area]
        if area is Area.ON_CHIP and Area.MEMORY in slow_areas and Area.COMPUTE not in slow_areas:
            by_pattern = Cause.MEMORY
        throttled = bool(reasons) or "throttled" in flags
        if reasons & ALARMING_THROTTLES or (
            throttled and (low_clock or by_pattern != Cause.MEMORY)
        ):
            return Cause.THROTTLING, self._throttling(row, columns, reasons) + low_clock
        return (Cause.CLOCK, low_clock) if low_clock else (by_pattern, [])

    def settings(self, row: int) -> list[str]:
        """The settings in which a card differs from most."""
        differences = []
        for name in _SETTINGS:
            if name not in self._usual_setting:
                values = self._reference.devices.text(name)[self._reference_rows]
                self._usual_setting[name] = Counter(values).most_common(1)[0][0]
            own, usual = self._campaign.devices.text(name)[row], self._usual_setting[name]
            if own and usual and own != usual:
                differences.append(f"{name} {own} against {usual}")
        return differences

    def _own_and_usual(self, row: int, columns: Array, name: str) -> tuple[float, float]:
        if name not in self._usual_by_case:
            usual = stats.median(self._reference.results.number(name)[self._reference_rows])
            self._usual_by_case[name] = {c.id: usual[c.column] for c in self._reference.cases}
        ids = (self._campaign.cases[column].id for column in columns)
        usual = np.array([self._usual_by_case[name].get(case_id, np.nan) for case_id in ids])
        return stats.typical(self._campaign.results.number(name)[row, columns]), stats.typical(
            usual
        )

    def _low_clock(self, row: int, columns: Array, name: str, title: str) -> list[str]:
        own, usual = self._own_and_usual(row, columns, name)
        if len(self._reference_rows) == 1 and self._reference is self._campaign:
            usual = self._campaign.devices.number(f"max_{name}")[row]
        if own < _LOW * usual:
            return [f"{title} {quantity(own, 'Hz')} against {quantity(usual, 'Hz')}"]
        return []

    def _throttling(self, row: int, columns: Array, reasons: set[str]) -> list[str]:
        evidence = [f"throttled by {' and '.join(sorted(reasons))}"] if reasons else []
        own, usual = self._own_and_usual(row, columns, "temperature")
        if own > usual + 5:
            evidence.append(f"{own - _ZERO_CELSIUS:.0f} °C against {usual - _ZERO_CELSIUS:.0f} °C")
        own = self._campaign.devices.number("power_limit")[row]
        usual = stats.typical(self._reference.devices.number("power_limit")[self._reference_rows])
        if own < _LOW * usual:
            evidence.append(f"power limit {own:.0f} W against {usual:.0f} W")
        return evidence

    def _link(self, row: int, columns: Array) -> list[str]:
        evidence = []
        for name, form in (("pcie_width", "x{:.0f}"), ("pcie_generation", "generation {:.0f}")):
            own, usual = self._own_and_usual(row, columns, name)
            usual = np.fmax(usual, self._campaign.devices.number(f"max_{name}")[row])
            if own < usual:
                evidence.append(f"link at {form.format(own)} against {form.format(usual)}")
        return evidence


def _words(lists: Array) -> set[str]:
    return {word for text in set(lists) for word in text.split(",") if word}
