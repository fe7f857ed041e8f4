"""Synthetic cards with every column that `check` reads. Nothing in them was measured."""

import copy

import numpy as np

from gpucampaign.data.campaign import Campaign
from gpucampaign.health.check import check

from .synthetic import Fleet, bench

CUBE = dict.fromkeys("mnk", 4096)
# The ids of each kind of case, and their area.
KINDS = {
    "copy": (bench("copy.tuned copy.vendor", width=16384, height=[8192, 16384]), "memory"),
    "cached": (bench("copy.direct", width=16384, height=8192), "memory"),
    "short": (bench("copy.vector", width=2048, height=1024), "memory"),
    "portable": (bench("matmul.tiled matmul.blocked", **CUBE), "arithmetic"),
    "f32": (bench("matmul.tuned", **CUBE, dtype="f32"), "arithmetic"),
    "tensor": (bench("matmul.tuned", **CUBE, dtype=["bf16", "tf32"]), "arithmetic"),
    "vendor": (bench("matmul.vendor", **CUBE, dtype="f16"), "arithmetic"),
    "transfer": (bench("transfer.upload", width=8192, height=8192, pinned=True), "transfer"),
    "latency": (bench("launch.empty"), "latency"),
    "test": (bench("memory.test"), "none"),
}
COMPUTE, MEMORY = ("portable", "f32", "tensor", "vendor"), ("copy", "cached", "short")
RATED = 1.7e9
_DEVICES = {
    "arch": "sm_86",
    "type": "gpu",
    "ecc_mode": "enabled",
    "mig_mode": "disabled",
    "sm_count": 82,
    "memory_bus_bits": 384,
    "peak_flops_bf16": 11e12,
    "peak_flops_tf32": 11e12,
    "max_sm_clock": RATED,
    "max_memory_clock": 9e9,
    "default_power_limit": 700.0,
    "slot_pcie_width": 16.0,
    "max_pcie_generation": 5,
    "nvlinks": 4,
    "nvlinks_up": 0,
    "ending": "finished",
    "memory_repair": "none",
    "retired_pages": 0,
    "coherent_link": 0,
}
_RESULTS = {
    "counted_clock": RATED,
    "memory_clock": 9e9,
    "power": 600.0,
    "pcie_generation": 5.0,
    "throttle_reasons": "",
    "throttle_readings": 12,
    "distressed_readings": 0,
    "variant": "",
    "reason": "",
    "xids": "",
    "pcie_replays": 0,
    "uncorrected_ecc_errors": 0,
    "other_processes": 0,
    "multiprocessor_lag": 1.0,
    "slowest_multiprocessor": 7,
}


class Site(Fleet):
    """Healthy cards of one model that has never run. Each method edits some, and returns the site.

    `rows` is an index of the cards, and `kinds` are keys of KINDS; none means all.
    """

    def __init__(self, cards=4, per_host=4, seed=0):
        self.kinds = np.array([kind for kind, (ids, _) in KINDS.items() for _ in ids])
        ids = [case for ids, _ in KINDS.values() for case in ids]
        super().__init__(cards, ids, noise=0, seed=seed, per_host=per_host)
        self.cases["area"] = np.array([KINDS[kind][1] for kind in self.kinds], dtype=object)
        self.cases["soak"] = np.zeros(len(ids))
        self.runs["schedule"] = ["transfers_alone"]
        for name, value in _DEVICES.items():
            self.devices[name] = np.full(cards, value, object if isinstance(value, str) else None)
        for name, value in _RESULTS.items():
            self.add(name, value)
        self.time *= np.where(self.of("cached", "portable"), 2.0, 0.7 / 0.85)
        self.time[:, self.of("test")] = 1.0

    def of(self, *kinds):
        return np.isin(self.kinds, kinds or self.kinds)

    def _cells(self, rows, kinds):
        return np.ix_(np.atleast_1d(np.arange(self.shape[0])[rows]), self.of(*kinds))

    def device(self, rows, **facts):
        for name, value in facts.items():
            self.devices[name][rows] = value
        return self

    def result(self, rows, *kinds, **facts):
        for name, value in facts.items():
            self.results[name][self._cells(rows, kinds)] = value
        return self

    def slow(self, rows, loss, *kinds):
        """At the same clock. `loss` may have a value for each card."""
        self.time[self._cells(rows, kinds)] /= 1 - np.reshape(loss, (-1, 1))
        return self

    def clock(self, rows, loss, reasons="", kinds=()):
        """The multiprocessors' clock falls, and their work with it."""
        for name in ("sm_clock", "counted_clock"):
            self.results[name][self._cells(rows, kinds)] *= 1 - np.reshape(loss, (-1, 1))
        if reasons:
            distressed = 12 * (reasons != "power_cap")
            facts = {"throttle_reasons": reasons, "distressed_readings": distressed}
            self.result(rows, *kinds or COMPUTE, **facts)
        return self.slow(rows, loss, *kinds or (*COMPUTE, "latency"))

    def memory_clock(self, rows, loss):
        return self.result(rows, memory_clock=9e9 * (1 - loss)).slow(rows, loss, *MEMORY)

    def uncounted(self, rows=slice(None)):
        return self.result(rows, counted_clock=np.nan)

    def only(self, *kinds):
        others = set(KINDS) - set(kinds)
        return self.result(slice(None), *others, status="pending", reason="not_planned")

    def on(self, day):
        self.attributes["started"] = f"2025-03-{day:02}T02:00:00Z"
        return self


def join(sites):
    """One campaign in which each of the named sites has a model and hosts of its own."""
    whole = copy.copy(next(iter(sites.values())))
    parts = sites.values()
    for table in ("devices", "results"):
        columns = {n: [getattr(site, table)[n] for site in parts] for n in getattr(whole, table)}
        setattr(whole, table, {name: np.concatenate(found) for name, found in columns.items()})
    whole.time = np.concatenate([site.time for site in parts])
    whole.shape = whole.time.shape
    names = np.array([name for name, site in sites.items() for _ in site.time], dtype=object)
    whole.devices["name"] = names
    for column in ("host", "uuid"):
        whole.devices[column] = names + "/" + whole.devices[column]
    return whole


def judge(folder, situations, **options):
    """By name: the cards of each situation, which is a site, or a list of them night by night."""
    nights = {n: made if isinstance(made, list) else [made] for n, made in situations.items()}
    paths = []
    for back in range(1, 1 + max(map(len, nights.values()))):
        sites = {name: found[-back] for name, found in nights.items() if len(found) >= back}
        paths.append(join(sites).on(28 - back).write(folder / f"{back}.h5", samples=2))
    cards = {name: [] for name in situations}
    for card in check(Campaign(paths), references=None, **options).current:
        cards[card.model].append(card)
    return cards


def geforce_fleet(cards, seed, by_result=False):
    """Boost clocks up to 8% apart, and 0.5% of scatter on each card as a whole or on each result.
    One card in 16, and at least one in every other fleet, loses 3% a cycle. Gives those too."""
    site, everyone = Site(cards, seed=seed), slice(None)
    rng = site.rng
    site.device(everyone, max_sm_clock=0.9 * RATED, peak_flops=0.9 * 11e12)
    site.clock(everyone, rng.uniform(0, 0.08, cards))
    site.time *= rng.normal(1, 0.005, site.shape if by_result else (cards, 1))
    number = max(cards // 16, 1) * (rng.random() < 0.5)
    slow = rng.choice(cards, number, replace=False)
    site.slow(slow, 0.03, *(COMPUTE if rng.random() < 0.5 else MEMORY))
    return site, np.isin(np.arange(cards), slow)


def tally_geforce_fleets(folder, cards, seeds, by_result=False):
    """The healthy cards, those of them accused, the slow cards, and those of them found."""
    fleets = {str(seed): geforce_fleet(cards, seed, by_result) for seed in seeds}
    judged = judge(folder, {name: site for name, (site, _) in fleets.items()})
    slow = np.concatenate([slow for _, slow in fleets.values()])
    failed = np.array([card.status != "pass" for name in fleets for card in judged[name]])
    return np.array([(~slow).sum(), failed[~slow].sum(), slow.sum(), failed[slow].sum()])
