"""Ways in which a card is set up otherwise than its peers. They are named, and fail nothing."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from gpucampaign import stats
from gpucampaign.data.campaign import Campaign, Model
from gpucampaign.data.text import quantity

from .findings import Cause, Finding, Health
from .readings import ZERO_CELSIUS

# Healthy H100s in different hosts peaked 17 K apart, and up to 10 K above the middle one.
_HOTTER_KELVIN = 12
_TEXTS = {"ecc_mode": "ECC", "vbios": "VBIOS", "driver": "driver", "worker": "worker"}
_NUMBERS: dict[str, tuple[str, Callable[[float], str]]] = {
    "power_limit": ("power limit", "{:.0f} W".format),
    "memory_bytes": ("memory size", lambda size: quantity(size, "B")),
    "sm_count": ("multiprocessors", "{:.0f}".format),
    "max_pcie_generation": ("newest possible PCIe generation", "{:.0f}".format),
    "max_pcie_width": ("most possible PCIe lanes", "{:.0f}".format),
}


def name_differences(campaign: Campaign, model: Model, health: Health) -> None:
    found: dict[int, list[str]] = {}
    devices = campaign.devices
    settings = [(title, devices.text(name)[model.rows], str) for name, title in _TEXTS.items()]
    for title, values, show in settings + [
        (title, devices.number(name)[model.rows], show) for name, (title, show) in _NUMBERS.items()
    ]:
        known = [(r, v) for r, v in zip(model.rows, values.tolist(), strict=True) if v and v == v]
        # In a tie, the larger or later setting counts as the usual one.
        votes = Counter(value for _, value in known)
        usual = max(votes, key=lambda value: (votes[value], value), default=0)
        for row, value in known:
            if value != usual and show(value) != show(usual):
                found.setdefault(row, []).append(f"{title} {show(value)} against {show(usual)}")
    temperatures = campaign.results.number("temperature")[model.rows]
    hottest = np.fmax.reduce(temperatures, axis=1, initial=np.nan) - ZERO_CELSIUS
    middle = float(stats.median(hottest, low=True))
    for index in np.flatnonzero(hottest > middle + _HOTTER_KELVIN):
        text = f"temperature {hottest[index]:.0f} °C against {middle:.0f} °C"
        found.setdefault(model.rows[index], []).append(text)
    for row, texts in found.items():
        health.cards[row].warnings.append(Finding(Cause.DIFFERS, "; ".join(texts)))
