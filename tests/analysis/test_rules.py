"""Each row of the table of rules from both sides of its limit, and the rules together."""

import numpy as np
import pytest

from gpucampaign.health import rules
from gpucampaign.health.limits import MEMORY_CLOCK, POWER_CAP, SM_CLOCK, Limit, read_limits

from .conftest import ROOT
from .sites import COMPUTE, MEMORY, RATED, Site, judge, tally_geforce_fleets

ALL = slice(None)
NONE = np.nan


def hopper():
    return Site(1).device(0, arch="sm_90")


def scattered(loss):
    """Forty cards, evenly spread over 5%."""
    return Site(40).slow(ALL, np.r_[loss, np.linspace(0, 0.05, 39)], *MEMORY)


def capped(site, rows, watts, loss):
    return site.device(rows, power_limit=watts).clock(rows, loss, "power_cap")


def linked(cards=4):
    return Site(cards, per_host=8).device(ALL, nvlinks_up=4)


def older_hosts():
    old = slice(3)
    site = Site().device(old, max_pcie_generation=4)
    return site.result(old, pcie_generation=4).slow(old, 0.5, "transfer")


def no_slot(lanes):
    return Site(1).device(0, slot_pcie_width=NONE).result(0, pcie_width=lanes)


# By rule: what makes a site of a value, a value at which card 0 passes, and one at which it fails.
ROWS = {
    "arithmetic": (lambda x: Site().slow(0, x, "portable", "f32"), 0.015, 0.021),
    "tensor cores": (lambda x: Site().slow(0, x, "tensor"), 0.015, 0.021),
    "memory": (lambda x: Site().slow(0, x, "copy"), 0.015, 0.021),
    "cached copies": (lambda x: Site().slow(0, x, "cached"), 0.028, 0.04),
    "latency": (lambda x: Site().slow(0, x, "latency"), 0.09, 0.11),
    "transfers": (lambda x: Site().slow(0, x, "transfer"), 0.44, 0.47),
    "wide scatter": (scattered, 0.07, 0.10),
    "other variant": (lambda x: Site().result(0, "f32", variant="b").slow(0, x, "f32"), 0.06, 0.08),
    "other build": (
        lambda x: Site().device(0, compiler="nvcc 12.9").slow(0, x, *COMPUTE),
        0.13,
        0.15,
    ),
    "old toolkit": (
        lambda x: Site().device(0, compiler="nvcc 12.0").slow(0, x, "f32", "tensor"),
        0.34,
        0.37,
    ),
    "other timer": (lambda x: Site().result(0, timer="events").slow(0, x, "latency"), 0.9, 0.95),
    "uncounted": (lambda x: Site().uncounted(0).slow(0, x, "tensor"), 0.13, 0.15),
    "no clock": (
        lambda x: Site().uncounted().result(ALL, sm_clock=NONE).slow(0, x, "portable", "f32"),
        0.13,
        0.15,
    ),
    "held back": (lambda x: Site(4, 1).clock(0, 0.05).slow(0, x, "copy"), 0.17, 0.20),
    "outrun": (
        lambda x: capped(Site(4, 1), [1, 2, 3], 500, 0.1).slow(0, 1 - 0.9 * (1 - x), *COMPUTE),
        0.13,
        0.15,
    ),
    "memory floor": (lambda x: Site(1).slow(0, 1 - x / 0.85, *MEMORY), 0.56, 0.54),
    "f32 floor": (lambda x: Site(1).slow(0, 1 - x / 0.85, *COMPUTE), 0.31, 0.29),
    "Hopper memory floor": (lambda x: hopper().slow(0, 1 - x / 0.85, *MEMORY), 0.64, 0.62),
    "Hopper f32 floor": (lambda x: hopper().slow(0, 1 - x / 0.85, "portable", "f32"), 0.59, 0.57),
    "Hopper tensor floor": (lambda x: hopper().slow(0, 1 - x / 0.85, "tensor"), 0.46, 0.44),
    "site floor": (lambda x: Site(1).slow(0, x, "latency"), 0.1, 0.5),
    "multiprocessor": (lambda x: Site(1).result(0, "test", multiprocessor_lag=x), 1.04, 1.06),
    "distress": (lambda x: Site(1).clock(0, x, "thermal"), 0.09, 0.11),
    "memory clock": (lambda x: Site(1).memory_clock(0, x), 0.19, 0.21),
    "costly setting": (lambda x: capped(Site(1), 0, 400, x), 0.24, 0.26),
    "uneven setting": (lambda x: Site().clock(0, x), 0.04, 0.06),
    "clock under load": (
        lambda x: Site().clock(0, x, "power_cap", ["tensor", "vendor"]),
        0.13,
        0.15,
    ),
    "collapse": (lambda x: Site(1).clock(0, x, "power_cap").result(0, power=90.0), 0.44, 0.46),
    "link width": (lambda x: Site(1).result(0, pcie_width=x), 16, 8),
    "link generation": (lambda x: Site(1).result(0, pcie_generation=x), 5, 4),
    "wrong output": (lambda x: Site().result(0, "test", status=x), "ok", "wrong"),
    "case failed": (lambda x: Site().result(0, "test", status=x), "ok", "timeout"),
    "device failed": (lambda x: Site(1).device(0, status=x), "ok", "lost"),
    "Xid": (lambda x: Site(1).result(0, "test", xids=x), "13,109", "54"),
    "memory errors": (lambda x: Site(1).result(0, "test", uncorrected_ecc_errors=x), 0, 1),
    "memory record": (lambda x: Site(1).device(0, retired_pages=x), 59, 60),
    "memory size": (
        lambda x: Site().result(0, "cached", status="skipped", reason=x),
        "unsupported",
        "too_large",
    ),
    "replays": (lambda x: Site().result(0, pcie_replays=50).slow(0, x, "transfer"), 0.14, 0.17),
    "NVLinks": (lambda x: linked().device(0, nvlinks_up=x), 4, 0),
}


def divided(site):
    return site.device(ALL, mig_mode="enabled", pci_bus_id="0000:10:00.0")


def partly_memory_bound():
    """It waits for memory too, so it does more in a cycle than the others."""
    return Site(2, 1).clock(0, 0.2).slow(0, -0.05, *COMPUTE)


def stray(**readings):
    return Site(1).clock(0, 0.12).result(0, "portable", throttle_reasons="hw_slowdown", **readings)


def wrong(site=None, rows=0):
    return (site or Site(1)).result(rows, "test", status="wrong")


# By name: the site or its nights, and the cards' statuses by their first letters.
SITUATIONS = {
    "boost is luck": (Site().device(ALL, max_sm_clock=1.3e9).clock([0, 1], 0.2), "pppp"),
    "a high boost hides no loss": (
        Site(2).device(ALL, max_sm_clock=1.5e9).clock(0, 0.08).slow(1, 0.03, *COMPUTE),
        "pf",
    ),
    "another maker's board": (
        Site().clock(0, 0.07).device(0, max_sm_clock=0.93 * RATED, peak_flops=0.93 * 11e12),
        "pppp",
    ),
    "a raised rating, and no clock to read": (
        Site()
        .uncounted()
        .result(ALL, sm_clock=NONE)
        .slow(0, -0.2, *COMPUTE)
        .device(0, max_sm_clock=1.2 * RATED, peak_flops=1.2 * 11e12),
        "pppp",
    ),
    "a CPU that wakes late": (Site().device(ALL, type="cpu").slow(0, 0.9, "latency"), "pppp"),
    "a slow CPU": (Site().device(ALL, type="cpu").slow(0, 0.2, *MEMORY), "fppp"),
    "another maker's power limit": (
        capped(Site(), 0, 560, 0.18).device(0, default_power_limit=560).uncounted(),
        "pppp",
    ),
    "slower memory chips": (
        Site().device(0, max_memory_clock=8.1e9, peak_bandwidth=0.45e12).memory_clock(0, 0.1),
        "pppp",
    ),
    "a narrower bus": (
        Site().device(0, memory_bus_bits=256, peak_bandwidth=0.34e12).slow(0, 0.33, *MEMORY),
        "pppp",
    ),
    "ECC costs a fifth": (
        Site().device([1, 2], ecc_mode="disabled").slow([0, 3], 0.2, *MEMORY),
        "pppp",
    ),
    "ECC excuses no arithmetic": (Site().device(0, ecc_mode="").slow(0, 0.2, *COMPUTE), "fppp"),
    "the vendor's other variant": (
        Site().result(0, "vendor", variant="b").slow(0, 0.09, "vendor"),
        "pppp",
    ),
    "one result just beyond its limit": (Site().slow(0, 0.021, "vendor"), "pppp"),
    "one result well beyond it": (Site().slow(0, 0.025, "vendor"), "fppp"),
    "one good card sets the rate": (Site(8).slow(slice(7), 0.04, *MEMORY), "fffffffp"),
    "a slow half does not widen its limit": (
        Site(32).slow(ALL, np.linspace(0, 0.012, 32), *MEMORY).slow(slice(0, 32, 2), 0.04, *MEMORY),
        "fp" * 16,
    ),
    "a slowed card sets no rate": (partly_memory_bound(), "pp"),
    "nor does one at its default cap": (
        Site(2, 1).clock(0, 0.13, "power_cap", ["tensor"]).slow(0, -0.03, "tensor"),
        "pp",
    ),
    "an impossible time sets no rate": (
        Site().slow(0, -0.3, *MEMORY).result(0, *MEMORY, flags="impossible"),
        "pppp",
    ),
    "locked cards judge each other": (Site().clock(ALL, 0.15).slow(0, 0.03, *MEMORY), "fppp"),
    "a cap that costs nothing": (
        Site().device([1, 2, 3], power_limit=600).slow(0, 0.03, "copy"),
        "fppp",
    ),
    "a cap on a card that boosts less": (
        Site()
        .device(ALL, max_sm_clock=1.5e9)
        .clock(0, 0.07)
        .device(0, power_limit=600)
        .result(ALL, "tensor", throttle_reasons="power_cap"),
        "pppp",
    ),
    "a capped host": (capped(Site(8), slice(4), 450, 0.2).slow(slice(4), 0.1, *MEMORY), "p" * 8),
    "one cap is lower": (capped(capped(Site(), ALL, 600, 0.03), 0, 500, 0.07), "fppp"),
    "one memory clock is lower": (Site().memory_clock(0, 0.1), "fppp"),
    "a GeForce's memory under CUDA": (Site().memory_clock(ALL, 0.09), "pppp"),
    "one GeForce's memory is overclocked": (Site().memory_clock([1, 2, 3], 0.09), "pppp"),
    "a warm card that draws its whole limit": (
        Site(1).clock(0, 0.2, "power_cap,thermal").result(0, power=695.0),
        "p",
    ),
    "warm cards judge each other": (
        Site().clock(ALL, 0.03, "thermal").slow(0, 0.03, *COMPUTE),
        "fppp",
    ),
    "a small card at its default cap": (Site(1).clock(0, 0.5, "power_cap"), "p"),
    "a clock that only the count shows": (
        Site(1).clock(0, 0.3, "hw_slowdown").result(0, sm_clock=RATED),
        "f",
    ),
    "NVML misses a tensor load's clock": (
        Site().clock(0, 0.1, "power_cap", ["tensor"]).result(0, sm_clock=RATED),
        "pppp",
    ),
    "heat under tensor load alone": (Site().clock(0, 0.11, "thermal", ["tensor"]), "fppp"),
    "heat that costs a locked card nothing": (
        Site(4, 1).clock(0, 0.12).clock(0, 0, "thermal", ["tensor"]),
        "pppp",
    ),
    "stray readings": (stray(distressed_readings=1), "p"),
    "lasting readings": (stray(distressed_readings=9), "f"),
    "instances of one board": (divided(Site()).device(ALL, arch="gfx90a"), "uuuu"),
    "a slot of eight lanes": (
        Site().device(0, slot_pcie_width=8).result(0, pcie_width=8).slow(0, 0.5, "transfer"),
        "pppp",
    ),
    "older hosts": (older_hosts(), "pppp"),
    "older hosts beside a card that tells no link": (
        older_hosts().result(3, pcie_generation=np.nan),
        "pppp",
    ),
    "older hosts beside a card that outruns its link": (
        older_hosts().result(3, pcie_width=8).device(3, slot_pcie_width=8),
        "pppp",
    ),
    "a link that falls back under load": (
        Site().result(0, "transfer", pcie_generation=1).slow(0, 0.94, "transfer"),
        "fppp",
    ),
    "a reading of an idle link": (Site().result(0, "transfer", pcie_generation=1), "pppp"),
    "a hidden slot": (no_slot(8), "p"),
    "a hidden slot that had more lanes": ([no_slot(16), no_slot(8)], "f"),
    "no PCIe link at all": (Site(1).device(0, coherent_link=1).result(0, pcie_width=1), "p"),
    "replays on a lone card": (Site(1).result(0, pcie_replays=999).slow(0, 0.4, "transfer"), "f"),
    "a few replays": (Site().result(0, "test", pcie_replays=3).slow(0, 0.2, "transfer"), "pppp"),
    "one bridge in a host": (linked().device([0, 1], nvlinks_up=0), "pppp"),
    "two bridges in a host": (linked(8).device(slice(4), nvlinks_up=0), "p" * 8),
    "one bridge among three": (linked(3).device(0, nvlinks_up=0), "ppp"),
    "a bridge that was there": ([linked(1), Site(1)], "f"),
    "wrong on two of two": (wrong(Site(2), ALL), "ff"),
    "wrong on three of three": (wrong(Site(3), ALL), "uuu"),
    "wrong on one board's instances": (wrong(divided(Site(3)), ALL), "fff"),
    "a wrong library on a lone card": (Site(1).result(0, "vendor", status="wrong"), "u"),
    "a wrong library and a wrong test": (wrong().result(0, "vendor", status="wrong"), "f"),
    "a library that is right on a peer": (Site(2).result(0, "vendor", status="wrong"), "fp"),
    "a library that was right before": (
        [Site(1), Site(1).result(0, "vendor", status="wrong")],
        "f",
    ),
    "a wrong algorithm that no peer chose": (
        Site(2).result(0, "vendor", status="wrong", variant="algo66"),
        "up",
    ),
    "a killed worker": (
        Site(1).result(0, "test", status="error", reason="killed").device(0, status="error"),
        "u",
    ),
    "a loss since the good nights": ([Site(1), *[Site(1).slow(0, 0.03, "copy")] * 3], "f"),
    "a warmer night": ([Site(1).device(0, max_sm_clock=1.5e9).clock(0, x) for x in (0, 0.08)], "p"),
    "wrong, then another test": ([wrong(), Site(1).only("copy")], "f"),
    "wrong, then the same test": ([wrong(), Site(1).only("copy"), Site(1)], "p"),
    "wrong, then killed": (
        [wrong(), Site(1).result(0, "test", status="error", reason="killed")],
        "f",
    ),
    "slow, then another test": ([Site().slow(0, 0.1, "tensor"), Site().only("copy")], "fppp"),
    "slow, then the same test": ([Site().slow(0, 0.1, "tensor"), Site()], "pppp"),
    "slow, then shared": (
        [Site().slow(0, 0.1, "copy"), Site().result(0, other_processes=1)],
        "fppp",
    ),
    "hot, then copies": ([Site(1).clock(0, 0.2, "thermal"), Site(1).only("copy")], "f"),
    "capped, then not": ([capped(Site(1), 0, 200, 0.6), Site(1).only("copy")], "p"),
    "declared cap": (capped(Site(), 0, 300, 0.6).slow(0, 0.4, *MEMORY), "pppp"),
    "declared cap, set lower": (capped(Site(), 0, 250, 0.6), "fppp"),
    "declared cap, and hot": (
        capped(Site(), ALL, 300, 0.3).clock(0, 0.12, "power_cap,thermal"),
        "fppp",
    ),
    "declared clocks": (Site().clock(0, 0.4).memory_clock(0, 0.3), "pppp"),
}
DECLARED = [
    Limit("site.toml", "declared cap*", "*", POWER_CAP, 300),
    Limit("site.toml", "declared clocks", "*", SM_CLOCK, 0.6 * RATED),
    Limit("site.toml", "declared clocks", "*", MEMORY_CLOCK, 0.7 * 9e9),
]


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    floor = '[[limit]]\nmodel = "site floor*"\ncase = "launch.empty"\nmax_time = "3 us"\n'
    (folder / "site.toml").write_text(floor)
    sites = {name: made for name, (made, _) in SITUATIONS.items()}
    for name, (make, within, beyond) in ROWS.items():
        sites |= {f"{name} within": make(within), f"{name} beyond": make(beyond)}
    return judge(folder, sites, limits=[*DECLARED, *read_limits(str(folder / "site.toml"))])


# A missing card has no row in a site. test_check.py and test_history.py try that rule.
@pytest.mark.parametrize("name", sorted(rules.BY_NAME.keys() - {"presence"}))
def test_a_rule_fails_a_card_beyond_its_limit_and_none_within(judged, name):
    within, (beyond, *others) = judged[f"{name} within"], judged[f"{name} beyond"]
    assert [card.findings for card in (*within, *others) if card.status != "pass"] == []
    assert {failure.rule for failure in beyond.failures} == {name}


@pytest.mark.parametrize("name", SITUATIONS)
def test_a_situation_gets_its_verdicts(judged, name):
    cards = judged[name]
    statuses = "".join(card.status[0] for card in cards)
    assert statuses == SITUATIONS[name][1], [card.findings for card in cards]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("arithmetic beyond", "arithmetic"),
        ("memory beyond", "memory"),
        ("distress beyond", "throttling"),
        ("uneven setting beyond", "compute clock"),
        ("costly setting beyond", "power limit"),
        ("one memory clock is lower", "memory"),
        ("heat under tensor load alone", "throttling"),
    ],
)
def test_a_failure_has_one_true_cause(judged, name, cause):
    assert [failure.cause for failure in judged[name][0].failures] == [cause]


def test_only_an_undeclared_setting_is_a_warning(judged):
    def causes(name):
        return {warning.cause for warning in judged[name][0].warnings} - {"unlike its peers"}

    assert causes("costly setting within") == {"power limit"}
    assert causes("uneven setting within") == {"compute clock"}
    quiet = ("declared cap", "declared clocks", "a GeForce's memory under CUDA", "boost is luck")
    assert [causes(name) for name in quiet] == [set()] * 4


def row_of(rule):
    limit, single = (f"{100 * share:.3g}%" for share in (rule.limit, rule.single))
    cells = [rule.name, rule.when.format(limit=limit, single=single)]
    if rule in rules.LOOSER:
        cells += [limit, single]
    return f"| {' | '.join(cells)} |"


def test_the_manual_has_the_same_tables():
    manual = (ROOT / "docs/health.md").read_text()
    section = manual.partition("\n## The rules\n")[2].partition("\n## ")[0]
    rows = [line for line in section.splitlines() if line.startswith("| ")]
    assert [row for row in rows if not row.startswith("| Rule |")] == list(map(row_of, rules.ALL))


def test_geforce_fleets_yield_their_slow_cards_and_hardly_any_other(tmp_path):
    healthy, accused, slow, found = tally_geforce_fleets(tmp_path, 128, range(12))
    assert slow >= 24
    assert accused <= healthy / 1000
    assert found >= 0.97 * slow
