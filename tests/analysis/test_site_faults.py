"""Which hosts are listed when many cards share a fault."""

import pytest

from gpucampaign.data.campaign import Campaign
from gpucampaign.health.check import check
from gpucampaign.health.findings import failed_hosts

from .sites import Site

ALL, ODD = slice(None), 2
OTHERS = [0, 1, 3, 4]


def hosts_after(folder, before, after):
    """The numbers of the hosts to drain, and how many faults are the site's."""
    paths = before.on(1).write(folder / "before.h5"), after.on(5).write(folder / "after.h5")
    health = check(Campaign(paths), references=None)
    assert health.failed
    return [int(host[-3:]) for host in failed_hosts(health)], len(health.failures)


def site(cards=5):
    return Site(cards, per_host=1).device(ALL, nvlinks=18, nvlinks_up=18)


def capped(fleet, rows, loss):
    return fleet.device(rows, power_limit=350).clock(rows, loss, "power_cap")


def older_link(fleet, rows, most=4):
    fleet.device(rows, max_pcie_generation=most)
    return fleet.result(rows, pcie_generation=4).slow(rows, 0.5, "transfer")


def dead(fleet, row):
    return fleet.result(row, status="pending").device(row, status="error", ending="not_opened")


def one_slow_case(fleet, row):
    fleet.time[row, fleet.of("portable").argmax()] *= 1.17
    return fleet


@pytest.mark.parametrize(
    "fleet",
    [
        site().slow(ALL, 0.1, "tensor").slow(ODD, 0.08, "f32", "portable"),
        one_slow_case(site().slow(ALL, 0.2, "tensor"), ODD),
        site().clock(OTHERS, 0.12, "thermal").clock(ODD, 0.3, "power_brake"),
        site().device(ALL, nvlinks_up=16).device(ODD, nvlinks_up=0),
        dead(capped(site(), ALL, 0.28), ODD),
        dead(older_link(site(), OTHERS), ODD),
    ],
    ids=["another area", "one case", "worse distress", "NVLinks", "dead and cap", "dead and link"],
)
def test_only_the_card_with_a_fault_of_its_own_lists_its_host(tmp_path, fleet):
    assert hosts_after(tmp_path, site(), fleet) == ([ODD], 1)


@pytest.mark.parametrize(
    ("odd", "others", "hosts"),
    [(0.09, 0.12, []), (0.04, 0.12, OTHERS), (0.17, 0.12, [])],
)
def test_a_card_shares_the_sites_distress_if_it_loses_half_as_much(tmp_path, odd, others, hosts):
    fleet = site().clock(OTHERS, others, "thermal").clock(ODD, odd, "thermal")
    assert hosts_after(tmp_path, site(), fleet)[0] == hosts


def test_a_card_that_a_cap_costs_a_little_less_shares_it(tmp_path):
    fleet = capped(capped(site(), OTHERS, 0.28), ODD, 0.24)
    assert hosts_after(tmp_path, site(), fleet) == ([], 1)


@pytest.mark.parametrize(
    ("fleet", "hosts"),
    [
        (capped(capped(site(), OTHERS, 0.22), ODD, 0.41).device(ODD, power_limit=250), [ODD]),
        (
            capped(capped(site(7), ALL, 0.2), [0, 1, 2], 0.1).device([0, 1, 2], power_limit=250),
            [0, 1, 2],
        ),
        (site().clock(OTHERS, 0.07, "thermal").clock(ODD, 0.12, "power_brake"), [ODD]),
    ],
    ids=["a lower cap", "three lower caps", "the brake"],
)
def test_what_the_site_has_mildly_does_not_excuse_the_few_that_fail(tmp_path, fleet, hosts):
    assert hosts_after(tmp_path, site(fleet.shape[0]), fleet) == (hosts, 0)


@pytest.mark.parametrize(("spared", "hosts"), [(2, 0), (3, 29)])
def test_one_card_in_sixteen_may_escape_the_sites_fault(tmp_path, spared, hosts):
    fleet = site(32).clock(slice(spared, None), 0.2, "thermal")
    assert len(hosts_after(tmp_path, site(32), fleet)[0]) == hosts


def test_cards_that_never_had_a_better_link_do_not_make_a_fault_the_sites(tmp_path):
    after = older_link(older_link(site(), OTHERS), ODD, most=5)
    assert hosts_after(tmp_path, older_link(site(), OTHERS), after) == ([ODD], 0)


@pytest.mark.parametrize(("measured", "verdict"), [(3, ([0, 1, 2], 0)), (5, ([], 1))])
@pytest.mark.parametrize("fault", ["Xid", "memory"])
def test_only_most_of_the_hosts_speak_for_the_site(tmp_path, fault, measured, verdict):
    after = site(measured)
    if fault == "Xid":
        after.result(ALL, "test", xids="79")
    else:
        after.slow(ALL, 0.05, "copy")
    assert hosts_after(tmp_path, site(9), after) == verdict
