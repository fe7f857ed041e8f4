"""What must fail, what must be named and what must not drain, on real cards and synthetic ones."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from gpucampaign.data import integrity
from harness import FIRST_RELEASE

from .sites import Site
from .synthetic import HEALTH_CASES, Fleet, bench

pytestmark = pytest.mark.usefixtures("kept_references")


def check(analyze, fleet, *options):
    outcome = analyze("check", fleet.write("a.h5"), *options, "--json")
    return outcome, [card["status"] for card in outcome.json["cards"]]


def texts(outcome, row, weight):
    return " | ".join(f"{f['cause']}: {f['text']}" for f in outcome.json["cards"][row][weight])


def edited_h200(change):
    """A real, healthy card with some of its figures changed."""
    shutil.copyfile(FIRST_RELEASE / "full.h5", "card.h5")
    with h5py.File("card.h5", "r+") as file:
        change(file, file["cases/id"].asstr()[:])
    integrity.append_digest("card.h5")
    return "card.h5"


def slow_down(file, chosen, factor):
    for name in ("median", "ci_low", "ci_high"):
        file[f"results/{name}"][0] = file[f"results/{name}"][0] * np.where(chosen, factor, 1)


def test_a_lone_card_is_held_to_its_reference_unless_it_is_another_card(analyze):
    def slow(file, ids):
        slow_down(file, np.char.startswith(ids.astype(str), "copy"), 1.031)

    def cut(file, ids):
        slow(file, ids)
        file["devices/sm_count"][0] = 114

    assert "slower than the reference in memory-bound" in analyze("check", edited_h200(slow)).out
    outcome = analyze("check", edited_h200(cut))
    assert outcome.status == 0
    assert "does not apply to 1 card" in outcome.out


def test_settings_are_declared_in_a_limits_file(analyze):
    site = Site(1).device(0, power_limit=300).clock(0, 0.4).memory_clock(0, 0.3)
    assert len(check(analyze, site)[0].json["cards"][0]["failures"]) == 3
    settings = 'power_limit = "300 W"\nsm_clock = "1020 MHz"\nmemory_clock = "6.3 GHz"\n'
    Path("site.toml").write_text(f"[[limit]]\n{settings}")
    assert analyze("check", "a.h5", "--limits", "site.toml", "--strict").status == 0
    Path("site.toml").write_text(f"[[limit]]\n{settings.replace('1020', '1200')}")
    said = analyze("check", "a.h5", "--limits", "site.toml").out
    assert "below the 1.2 GHz that --limits declares" in said


ALONE = [
    ({"default_power_limit": 800.0}, {}, "warnings", "700 W, below the default of 800 W"),
    ({"max_sm_clock": 4e9}, {"throttle_reasons": "power_cap", "power": 690.0}, None, ""),
    ({"max_sm_clock": 8e9}, {"throttle_reasons": "power_cap", "power": 690.0}, "failures", "fell"),
    ({}, {"pcie_width": 8}, "warnings", "x8 of the card's x16"),
    ({}, {"uncorrected_ecc_errors": 1, "ecc_errors": 1}, "failures", "uncorrected ECC errors"),
    ({}, {"corrected_ecc_errors": 1, "ecc_errors": 1}, "warnings", "corrected ECC errors"),
    ({}, {"corrected_ecc_errors": 500, "ecc_errors": 500}, "failures", "campaign: 500"),
    ({}, {"ecc_errors": 1}, "doubts", "corrected or not"),
    ({"uncorrected_ecc_since_reset": 2}, {}, "failures", "since its last reset"),
    ({"uncorrected_ecc_ever": 2}, {}, "warnings", "before its last reset"),
    ({"memory_repair": "pending"}, {}, "failures", "until the card is reset"),
    ({}, {"memory_repair": "failed"}, "failures", "could not be remapped"),
    ({"remapped_rows": 3}, {}, "warnings", "3 remapped rows"),
    ({"retired_pages": 62}, {}, "failures", "retired pages: 62"),
    ({}, {"xids": "13,79"}, "failures", "Xid 79"),
    ({}, {"xids": "31"}, "warnings", "Xid 31"),
    ({}, {"pcie_replays": 4}, "warnings", "4 replays"),
    ({"nvlinks": 18, "nvlinks_up": 17}, {}, "warnings", "17 of its 18 links"),
    ({"nvlinks": 12, "nvlinks_up": 0}, {}, None, ""),
    ({"max_memory_temperature": 368.0}, {"memory_temperature": 370.0}, "warnings", "97 °C"),
    ({}, {"multiprocessor_lag": 1.25, "slowest_multiprocessor": 57}, "failures", "57 is 20.0%"),
    (
        {"sm_count": 132},
        {"multiprocessor_lag": 1.0, "tested_multiprocessors": 131},
        "doubts",
        "131",
    ),
    ({"memory_bytes": 8e10}, {"tested_bytes": 4e10, "free_bytes": 4e10}, "doubts", "40 GB of its"),
    (
        {"memory_bytes": 8e10},
        {"tested_bytes": 7.7e10, "free_bytes": 7.7e10, "other_processes": 1},
        "doubts",
        "3 GB of its",
    ),
    ({"memory_bytes": 8e10}, {"tested_bytes": 7.9e10, "free_bytes": 7.9e10}, None, ""),
]


def test_a_cards_own_record_needs_no_peer(analyze):
    """Each card is a model of its own. Its link and its clock are the same in all its cases."""
    fleet = Fleet(len(ALONE), per_host=1)
    fleet.devices["name"] = [f"Synthetic {row}" for row in range(len(ALONE))]
    fleet.devices |= {
        "arch": ["gfx90a"] * len(ALONE),
        "default_power_limit": np.full(len(ALONE), 700.0),
    }
    for row, (device, result, _, _) in enumerate(ALONE):
        for table, values, shape in (
            (fleet.devices, device, len(ALONE)),
            (fleet.results, result, fleet.shape),
        ):
            for name, value in values.items():
                absent = (
                    np.full(shape, "", object) if isinstance(value, str) else np.full(shape, np.nan)
                )
                steady = table is fleet.devices or name in (
                    "pcie_width",
                    "pcie_generation",
                    "throttle_reasons",
                )
                table.setdefault(name, absent)[row if steady else (row, 8)] = value
    outcome, _ = check(analyze, fleet)
    for row, (_, _, weight, words) in enumerate(ALONE):
        card = outcome.json["cards"][row]
        assert next((w for w in ("failures", "doubts", "warnings") if card[w]), None) == weight, (
            card
        )
        assert weight is None or words in texts(outcome, row, weight)


@pytest.mark.parametrize(
    "area", ["memory", "arithmetic", "latency", "transfer", "of a later release"]
)
def test_three_times_slower_fails_in_one_case_of_any_family(analyze, area):
    fleet = Fleet(
        4, HEALTH_CASES + bench("copy.new", width=[512, 1024, 2048], height=8192), per_host=1
    )
    fleet.cases["family"][-3:] = "new"
    fleet.cases["area"] = np.array([""] * len(HEALTH_CASES) + [area] * 3, dtype=object)
    fleet.time[2, -1] *= 3
    assert check(analyze, fleet)[1] == ["pass", "pass", "fail", "pass"]


def test_the_printed_limits_are_the_true_ones(analyze):
    fleet = Fleet(8, noise=0)
    products = fleet.where("matmul")
    for capped, area in ((False, "f32 matmuls"), (True, "power-capped f32 matmuls")):
        fleet.add("throttle_reasons", "")[:, products] = "power_cap" * capped
        fleet.time[:2] = fleet.time[2]
        document = check(analyze, fleet)[0].json
        (limits,) = document["sensitivity"].values()
        assert limits.keys() <= {s["area"] for card in document["cards"] for s in card["scores"]}
        assert limits[area] == pytest.approx(0.14 if capped else 0.017, abs=0.001)
        fleet.time[0, products] /= 1 - limits[area] - 0.001
        fleet.time[1, products] /= 1 - limits[area] + 0.001
        outcome, statuses = check(analyze, fleet)
        assert statuses[:3] == ["fail", "pass", "pass"]
        assert f"{limits[area]:.1%} in" in outcome.err


@pytest.mark.parametrize(("cards", "per_host"), [(2, 1), (16, 8), (128, 8)])
def test_half_of_a_fleet_17_percent_slower_fails(analyze, cards, per_host):
    fleet = Fleet(cards, per_host=per_host)
    fleet.time *= fleet.rng.normal(1, 0.004 if cards > 2 else 0, (cards, 1))
    fleet.time[cards // 2 :] *= 1.17
    assert check(analyze, fleet)[1] == ["pass"] * (cards // 2) + ["fail"] * (cards // 2)


@pytest.mark.parametrize(
    ("schedule", "far", "slow_cards", "factor", "weight", "words"),
    [
        ("transfers_alone", 0, 1, 1.45, "warnings", "a busy host"),
        ("transfers_alone", 0, 1, 2.0, "failures", "50.0% slower"),
        ("transfers_alone", 1, 1, 2.0, "doubts", "far from the card"),
        ("transfers_alone", 1, 4, 2.0, "doubts", "far from the card"),
        ("free", 0, 1, 2.0, "doubts", "other cards of the host"),
        ("free", 0, 2, 2.0, "warnings", "other cards of the host"),
        ("free", 0, 2, 4.0, "doubts", "other cards of the host"),
        ("free", 0, 4, 2.0, "warnings", "other cards of the host"),
    ],
)
def test_a_slow_transfer_needs_confirming(
    analyze, schedule, far, slow_cards, factor, weight, words
):
    fleet = Fleet(8, noise=0)
    fleet.runs["schedule"], fleet.devices["far_cpus"] = [schedule], [far] * 4 + [0] * 4
    fleet.time[:slow_cards, fleet.where("transfer")] *= factor
    outcome, statuses = check(analyze, fleet)
    assert statuses[0] == {"warnings": "pass", "doubts": "unjudged", "failures": "fail"}[weight]
    assert words in texts(outcome, 0, weight)


@pytest.mark.parametrize(
    ("losses", "other_model", "status"),
    [([0.5, 0.5], False, "pass"), ([0.9, 0.9], False, "unjudged"), ([0.5, 0], True, "unjudged")],
)
def test_only_what_a_shared_switch_explains_is_a_warning(analyze, losses, other_model, status):
    Site(2).write("good.h5")
    site = Site(2).slow([0, 1], losses, "transfer")
    site.runs["schedule"] = ["free"]
    if other_model:
        site.device(1, name="Another")
    assert check(analyze, site, "--baseline", "good.h5")[1][0] == status


@pytest.mark.parametrize(
    ("kinds", "loss", "status"),
    [
        (["transfer"], 0.75, "fail"),
        (["transfer"], 0, "pass"),
        (["copy"], 0, "pass"),
        (["latency", "test"], 0, "unjudged"),
    ],
    ids=["lost during the run", "outrun by the transfer", "idle at first", "lost at the end"],
)
def test_the_lanes_that_count_are_those_of_the_transfers(analyze, kinds, loss, status):
    site = Site(2).result(0, *kinds, pcie_width=4).slow(0, loss, "transfer")
    assert check(analyze, site)[1] == [status, "pass"]


def test_a_slow_link_is_shown_by_its_slower_direction_and_best_rate(analyze):
    fleet = Fleet(4, noise=0)
    fleet.runs["schedule"] = ["transfers_alone"]
    fleet.time[0, fleet.where("transfer.download")] *= 6
    assert "transfer.download reached 7 GB/s" in texts(check(analyze, fleet)[0], 0, "failures")


@pytest.mark.parametrize(
    ("cases", "median", "fastest", "status"),
    [
        ("transfer", 2, 1.9, "fail"),
        ("transfer", 5, 2, "fail"),
        ("transfer", 2, 1.3, "unjudged"),
        ("transfer", 5, 1, "unjudged"),
        ("transfer.upload", 3, 2.9, "fail"),
        ("transfer.upload", 3, 1.2, "unjudged"),
        ("copy", 1.2, 1, "fail"),
    ],
)
def test_only_a_link_that_holds_back_every_sample_is_blamed(
    analyze, cases, median, fastest, status
):
    fleet = Fleet(4, noise=0)
    fleet.runs["schedule"] = ["transfers_alone"]
    least = fleet.add("min", np.nan)
    least[:] = fleet.time
    least[0, fleet.where(cases)] *= fastest
    fleet.time[0, fleet.where(cases)] *= median
    outcome, statuses = check(analyze, fleet)
    assert statuses == [status, "pass", "pass", "pass"]
    is_blamed = "PCIe link" in str(outcome.json["cards"][0])
    assert is_blamed == (status == "fail" and cases != "copy")


@pytest.mark.parametrize("cards", [2, 9])
def test_one_impossible_sample_sets_no_rate_for_the_others(analyze, cards):
    fleet = Fleet(cards, noise=0)
    fleet.runs["schedule"] = ["transfers_alone"]
    fleet.add("min", np.nan)[:] = fleet.time
    fleet.results["min"][0, fleet.where("transfer")] /= 3
    assert check(analyze, fleet)[1] == ["pass"] * cards


@pytest.mark.parametrize(("side", "status"), [(32, "pass"), (2048, "fail")])
def test_a_small_transfer_times_the_host(analyze, side, status):
    transfers = bench("transfer.upload transfer.download", width=side, height=side, pinned=True)
    fleet = Fleet(4, bench("copy.tuned", width=16384, height=16384) + transfers, noise=0)
    fleet.runs["schedule"] = ["transfers_alone"]
    fleet.time[0, fleet.where("transfer")] *= 2.2
    assert check(analyze, fleet)[1] == [status, "pass", "pass", "pass"]


def test_others_doings_drain_nothing(analyze):
    fleet = Fleet(8, HEALTH_CASES + bench("user.mine", width=4096, height=4096))
    status, reason, others = (
        fleet.results["status"],
        fleet.add("reason", ""),
        fleet.add("other_processes", 0),
    )
    fleet.time[0], others[0] = 2 * fleet.time[0], 1
    status[1, 0], reason[1, 0], others[1] = "error", "out_of_memory", 1
    status[2, 5:] = "pending"
    status[3, -1], status[4, -1] = "wrong", "timeout"
    fleet.time[5, -1] *= 3
    outcome, statuses = check(analyze, fleet)
    assert statuses == ["unjudged"] * 3 + ["pass"] * 5
    assert (outcome.status, outcome.json["hosts"]) == (0, [])
    assert all("own kernel" in texts(outcome, row, "warnings") for row in (3, 4, 5))
    assert analyze("check", "a.h5", "--strict").status == 1


def test_a_card_that_hung_or_lacked_memory_fails(analyze):
    fleet = Fleet(6)
    status, reason = fleet.results["status"], fleet.add("reason", "")
    fleet.add("other_processes", 0)
    fleet.devices["ending"] = ["stalled"] + ["finished"] * 5
    status[0, 5:] = "pending"
    status[1:4, 0], reason[1:4, 0] = (
        ["skipped", "error", "skipped"],
        ["too_large", "out_of_memory", "unsupported"],
    )
    status[:, 1], reason[:, 1] = "skipped", "too_large"
    outcome, statuses = check(analyze, fleet)
    assert statuses == ["fail"] * 3 + ["pass"] * 3
    assert "hung" in texts(outcome, 0, "failures")
    assert "did not fit" in texts(outcome, 1, "failures")


def test_a_card_that_skipped_a_whole_family_is_unjudged(analyze):
    fleet = Fleet(4)
    fleet.add("reason", "")[0, fleet.where("matmul.")] = "unsupported"
    fleet.results["status"][0, fleet.where("matmul.")] = "skipped"
    outcome, statuses = check(analyze, fleet, "--strict")
    assert (outcome.status, statuses) == (1, ["unjudged"] + ["pass"] * 3)
    assert outcome.json["hosts"] == []


@pytest.mark.parametrize("cards", [1, 4], ids=["baseline", "peers"])
def test_another_timer_excuses_microseconds_and_no_more(analyze, cards):
    cases = HEALTH_CASES + bench("copy.linear", width=1024, height=1024)
    Fleet(cards, cases).write("good.h5")
    options = ["--baseline", "good.h5"] if cards == 1 else []
    for added, expected in ((3e-6, "pass"), (80e-6, "fail")):
        fleet = Fleet(cards, cases)
        fleet.results["timer"][0] = "events"
        fleet.time[0, -1] += added
        assert check(analyze, fleet, *options)[1][0] == expected


def test_an_allocated_host_of_the_baseline_that_is_gone_fails(analyze):
    Fleet(12).write("good.h5")
    fleet = Fleet(4)
    fleet.runs["hosts_without_rank"] = ["node001: allocated by Slurm, but got no rank"]
    outcome, _ = check(analyze, fleet, "--baseline", "good.h5")
    assert outcome.json["hosts"] == ["node001"]


def test_a_card_unlike_its_peers_is_named(analyze):
    unlike = {
        "power_limit": (700.0, 650.0, "power limit 650 W against 700 W"),
        "ecc_mode": ("enabled", "disabled", "ECC disabled against enabled"),
        "memory_bytes": (8e10, 7e10, "memory size 70 GB against 80 GB"),
        "sm_count": (132, 130, "multiprocessors 130 against 132"),
        "vbios": ("96.1", "96.2", "VBIOS 96.2 against 96.1"),
        "driver": ("580.1", "570.1", "driver 570.1 against 580.1"),
        "max_pcie_generation": (5, 4, "newest possible PCIe generation 4 against 5"),
    }
    fleet = Fleet(9)
    for row, (name, (usual, own, _)) in enumerate(unlike.items()):
        fleet.devices[name] = [own if card == row else usual for card in range(9)]
    fleet.add("temperature", 333.15)[7] = 353.15
    outcome, statuses = check(analyze, fleet)
    assert statuses == ["pass"] * 9
    wanted = [*(words for _, _, words in unlike.values()), "temperature 80 °C against 60 °C"]
    assert [texts(outcome, row, "warnings") for row in range(9)] == [
        *(f"unlike its peers: {words}" for words in wanted),
        "",
    ]


def test_a_cause_on_every_host_lists_none(analyze):
    fleet = Fleet(12)
    fleet.devices |= {"default_power_limit": [1400.0] * 12, "max_sm_clock": [2.5e9] * 12}
    fleet.add("throttle_reasons", "")[:, fleet.where("matmul")] = "power_cap"
    fleet.devices["serial"] = [f"S{row}" for row in range(12)]
    outcome, _ = check(analyze, fleet)
    assert (outcome.status, outcome.json["hosts"]) == (1, [])
    assert outcome.json["failures"][0].startswith("power limit on all 3 hosts")
    fleet.results["status"][9, 0] = "wrong"
    fleet.time[1] *= 1.3
    outcome, _ = check(analyze, fleet)
    assert outcome.json["hosts"] == ["node000", "node002"]
    headings = [line.split() for line in outcome.err.splitlines() if line.startswith("FAIL  node")]
    hosts = [words[1] for words in headings]
    assert hosts == [host for host in dict.fromkeys(hosts) for _ in range(4)]
    assert {words[-1] for words in headings} == set(fleet.devices["serial"])


@pytest.mark.parametrize(
    ("first_card", "others", "hosts"),
    [(1.015, 1.025, 0), (1.005, 1.025, 3), (1.025, 1.02, 0), (1.03, 1.0, 1), (1.15, 1.1, 1)],
)
def test_a_card_shares_a_loss_of_the_site_if_it_is_near_the_others(
    analyze, first_card, others, hosts
):
    Fleet(12, noise=0).write("good.h5")
    fleet = Fleet(12, noise=0)
    fleet.time[:, fleet.where("copy")] *= np.array([[first_card]] + [[others]] * 11)
    outcome, _ = check(analyze, fleet, "--baseline", "good.h5")
    assert (outcome.status, len(outcome.json["hosts"])) == (1, hosts)


def test_cards_of_other_models_do_not_share_a_loss_against_the_peak(analyze):
    fleet = Fleet(3, models=3, per_host=1, noise=0)
    fleet.time[0, fleet.where("copy")] *= 1.4
    assert check(analyze, fleet)[0].json["hosts"] == ["node000"]


def test_a_cards_own_fault_does_not_hide_behind_the_sites(analyze):
    Fleet(5, per_host=1).write("good.h5")
    fleet = Fleet(5, per_host=1)
    fleet.time[:, fleet.where("copy")] *= np.array([[1.1], [1.1], [1.1], [2], [1.1]])
    fleet.add("uncorrected_ecc_errors", 0)[1, 0] = 1
    fleet.add("xids", "")[2, 0] = "79"
    outcome, _ = check(analyze, fleet, "--baseline", "good.h5")
    assert outcome.json["hosts"] == ["node001", "node002", "node003"]
    fleet = Fleet(3, per_host=1)
    for columns, hosts in (([0, 2, 6], 3), ([0, 1, 0], 3), ([0, 0, 0], 0)):
        fleet.add("status", "ok")[[0, 1, 2], columns] = "wrong"
        assert len(check(analyze, fleet)[0].json["hosts"]) == hosts


def test_the_power_cap_is_no_excuse_where_others_draw_far_less(analyze):
    fleet = Fleet(4)
    products = fleet.where("matmul")
    fleet.time[0, products] /= 0.9
    fleet.add("throttle_reasons", "")[0, products] = "power_cap"
    for watts, status in ((300.0, "fail"), (600.0, "pass")):
        fleet.add("power", watts)
        assert check(analyze, fleet)[1] == [status] + ["pass"] * 3
