"""Several campaigns on the same cards: `check`, `trend`, and what they hand to other tools."""

import csv
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from gpucampaign.data.preloaded import read_history
from gpucampaign.health import history
from gpucampaign.health.check import check
from gpucampaign.health.columns import CHECK_COLUMNS, TREND_COLUMNS
from gpucampaign.health.long_history import read_for_check
from gpucampaign.health.trend import trend
from gpucampaign.render.strict_json import to_json
from gpucampaign.render.text.check import as_document
from harness import FIRST_RELEASE

from .conftest import ROOT
from .sites import Site
from .synthetic import HEALTH_CASES, Fleet


def on_day(day, cards=4):
    fleet = Fleet(cards, seed=day, per_host=2)
    fleet.attributes["started"] = f"2025-01-{day:02}T06:00:00Z"
    fleet.devices["serial"] = [f"165{row}" for row in range(cards)]
    return fleet


def test_only_a_cards_latest_campaign_is_judged(analyze):
    first, second = on_day(1), on_day(9)
    first.time[[0, 2]] *= 1.3
    first.runs["unmet"] = ["node001: expected 3 devices, found 2\n*: 4 devices, expected 5"]
    second.devices["uuid"][2] = "GPU-in-its-place"
    files = second.write("second.h5"), first.write("first.h5")
    assert analyze("check", "first.h5", "--hosts").out == "node000,node001\n"
    outcome = analyze("check", *files, "--strict")
    assert outcome.status == 0
    assert outcome.out.endswith("4 cards: 0 failed, 4 passed.\n")
    assert "in the same slot: node001 0000:10:00.0 GPU-synthetic-00002\n" in outcome.out
    third = on_day(10)
    third.time[1] *= 1.3
    assert analyze("check", third.write("third.h5"), *files, "--hosts").out == "node000\n"


@pytest.mark.parametrize(("far", "hosts"), [(1, "node000"), (0, "")])
def test_only_transfers_that_could_fail_a_card_clear_its_slow_link(analyze, far, hosts):
    slow, later = on_day(1), on_day(3)
    slow.runs["schedule"] = later.runs["schedule"] = ["transfers_alone"]
    slow.time[0, slow.where("transfer")] *= 2
    later.devices["far_cpus"] = [far, 0, 0, 0]
    files = slow.write("slow.h5"), later.write("later.h5")
    assert analyze("check", *files, "--hosts").out.strip() == hosts


@pytest.mark.parametrize(("fastest", "status"), [(1.2, 0), (2.2, 1)])
def test_a_host_that_becomes_busy_is_no_step_down(analyze, fastest, status):
    fleets = [on_day(day, 1) for day in range(1, 6)]
    for fleet in fleets:
        fleet.add("min", np.nan)[:] = fleet.time
    transfers = fleets[-1].where("transfer")
    fleets[-1].time[:, transfers] *= 2.3
    fleets[-1].results["min"][:, transfers] *= fastest
    files = [fleet.write(f"{day}.h5") for day, fleet in enumerate(fleets)]
    assert analyze("trend", *files, "-o", "trend.html").status == status


def linked(day, cards=2, generation=5, lanes=16, factor=1.0, host_cards=2):
    """Hosts whose driver says that this link is all that card and slot allow."""
    fleet = on_day(day, cards)
    fleet.runs["schedule"] = ["transfers_alone"]
    fleet.add("pcie_generation", generation)
    fleet.add("pcie_width", lanes)
    most = {"max_pcie_generation": generation, "max_pcie_width": lanes, "slot_pcie_width": lanes}
    most["host_cards"] = host_cards
    fleet.devices |= {name: [value] * cards for name, value in most.items()}
    fleet.time[:, fleet.where("transfer")] *= factor * 2 ** (5 - generation) * 16 / lanes
    return fleet


@pytest.mark.parametrize("option", [[], ["--baseline"]])
@pytest.mark.parametrize(
    ("link", "rule"), [({"generation": 3}, "link generation"), ({"lanes": 8}, "link width")]
)
def test_a_link_that_falls_with_its_stated_maximum_fails(analyze, option, link, rule):
    outcome = analyze(
        "check", linked(3, **link).write("b.h5"), *option, linked(1).write("a.h5"), "--json"
    )
    assert [f["rule"] for card in outcome.json["cards"] for f in card["failures"]] == [rule] * 2
    assert analyze("check", "b.h5", "--strict").status == 0
    assert analyze("check", linked(5).write("mended.h5"), "b.h5", *option, "a.h5").status == 0


def test_transfers_beside_unmeasured_cards_neither_fail_nor_drift(analyze):
    fleets = [linked(day) for day in (1, 2, 3)] + [linked(day, 1, factor=2.2) for day in (4, 5)]
    files = [fleet.write(f"{day}.h5") for day, fleet in enumerate(fleets)]
    statuses = sorted(card["status"] for card in analyze("check", *files, "--json").json["cards"])
    assert statuses == ["pass", "unjudged"]
    assert analyze("trend", *files, "-o", "trend.html").status == 0


def test_a_card_that_was_pulled_excuses_no_slow_link(analyze):
    files = linked(1).write("a.h5"), linked(4, 1, factor=2.2, host_cards=1).write("b.h5")
    assert analyze("check", *files, "--hosts").out == "node000\n"


@pytest.mark.parametrize(("host_cards", "status"), [(1, "unjudged"), (2, "pass")])
def test_a_card_that_the_driver_no_longer_counts_does_not_pass(analyze, host_cards, status):
    files = linked(1).write("a.h5"), linked(4, 1, host_cards=host_cards).write("b.h5")
    cards = analyze("check", *files, "--json").json["cards"]
    assert {card["serial"]: card["status"] for card in cards} == {"1650": "pass", "1651": status}


@pytest.mark.parametrize(("host_cards", "words"), [(1, "but gone"), (2, "dead, or was left out")])
def test_a_card_of_the_baseline_is_not_called_gone_while_it_is_counted(analyze, host_cards, words):
    partial = linked(4, 1, host_cards=host_cards).write("b.h5")
    outcome = analyze("check", partial, "--baseline", linked(1).write("a.h5"), "--json")
    assert outcome.json["hosts"] == ["node000"]
    assert words in outcome.json["cards"][1]["failures"][0]["text"]


def test_a_spare_in_another_slot_does_not_stand_for_a_card_that_is_gone(analyze):
    spare = linked(6)
    spare.devices["uuid"][1], spare.devices["pci_bus_id"][1] = "GPU-spare", "0000:99:00.0"
    files = linked(1).write("a.h5"), linked(4, 1, host_cards=1).write("b.h5"), spare.write("c.h5")
    assert "2 passed, 1 could not be judged" in analyze("check", *files).out


def test_a_new_baseline_accepts_that_a_card_is_gone(analyze):
    files = linked(1).write("a.h5"), linked(6, 1, host_cards=1).write("c.h5")
    baseline = linked(4, 1, host_cards=1).write("b.h5")
    assert analyze("check", *files, "--baseline", baseline, "--strict").status == 0


def test_a_run_that_cannot_judge_replays_does_not_clear_them(analyze):
    def replaying(day, cards):
        fleet = linked(day, cards)
        fleet.time[0, fleet.where("transfer")] *= 1.35
        fleet.add("pcie_replays", 0)[0, 0] = 5000
        return fleet.write(f"{day}.h5")

    files = replaying(2, 2), replaying(4, 1)
    assert analyze("check", *files, "--hosts").out == "node000\n"
    assert analyze("check", files[1], "--json").json["cards"][0]["status"] == "unjudged"
    assert analyze("check", *files, linked(6, 1).write("mended.h5"), "--strict").status == 0


@pytest.mark.parametrize("odd_card", ["is new", "was down"])
@pytest.mark.parametrize("fault", ["link", "memory"])
def test_a_card_that_cannot_show_the_sites_fault_does_not_refute_it(analyze, fault, odd_card):
    before = linked(1, 8 if odd_card == "was down" else 7)
    after = linked(5, 8 if odd_card == "is new" else 7, generation=4 if fault == "link" else 5)
    after.time[:, after.where("copy")] *= 1.1 if fault == "memory" else 1
    outcome = analyze("check", before.write("a.h5"), after.write("b.h5"), "--json")
    assert (outcome.status, outcome.json["hosts"]) == (1, [])


def test_a_fast_transfer_clears_a_slow_link_whatever_else_the_host_did(analyze):
    files = linked(1).write("good.h5"), linked(2, factor=2.2).write("slow.h5")
    outcome = analyze("check", *files, linked(3, 1).write("mended.h5"), "--json")
    assert sorted(card["status"] for card in outcome.json["cards"]) == ["fail", "pass"]


@pytest.mark.parametrize(
    ("cases", "factors", "moved", "status"),
    [
        ("transfer", [1, 1.03, 1.08, 1.3, 1.55], None, 0),
        ("transfer.upload", [1, 1, 1, 2.2, 2.2], None, 1),
        ("transfer", [1, 1, 1, 2.2, 2.2], "host", 0),
        ("transfer", [1, 1, 1, 2.2, 2.2], "pci_bus_id", 0),
    ],
)
def test_which_losses_of_a_link_are_a_trend(analyze, cases, factors, moved, status):
    files = []
    for day, factor in enumerate(factors, 1):
        fleet = linked(day, 1, host_cards=1)
        fleet.time[:, fleet.where(cases)] *= factor
        if moved and day > 3:
            fleet.devices[moved] = ["another"]
        files.append(fleet.write(f"{day}.h5"))
    assert analyze("trend", *files, "-o", "trend.html").status == status


def test_a_later_job_without_expect_does_not_clear_a_missing_card(analyze):
    short, unaware, whole, strict = on_day(1, 3), on_day(2, 3), on_day(3), on_day(4, 3)
    short.runs["unmet"] = ["node001: expected 2 devices, found 1"]
    for fleet in (unaware, whole, strict):
        fleet.runs["resumed"] = [0]
    strict.runs["expect_per_node"] = [1]
    files = short.write("short.h5"), unaware.write("unaware.h5")
    assert analyze("check", *files, "--hosts").out == "node001\n"
    assert analyze("check", *files, whole.write("whole.h5")).status == 0
    assert analyze("check", *files, strict.write("strict.h5")).status == 0


def test_an_instance_of_the_baseline_is_gone_only_with_its_board(analyze):
    divided, whole = on_day(1), on_day(2)
    divided.devices |= {"mig_mode": ["enabled"] * 4, "sm_count": [60] * 4}
    divided.devices["pci_bus_id"][1] = divided.devices["pci_bus_id"][0]
    divided.devices["uuid"] = [f"MIG-{row}" for row in range(4)]
    whole.devices["host"][[1, 3]] = "node002"
    arguments = whole.write("whole.h5"), "--baseline", divided.write("divided.h5"), "--hosts"
    assert analyze("check", *arguments).out == "node001\n"


def test_a_limit_with_part_of_a_models_name_says_what_to_write(analyze):
    Path("limits.toml").write_text('[[limit]]\nmodel = "Synthetic"\npower_limit = "500 W"\n')
    said = analyze("check", on_day(1).write("a.h5"), "--limits", "limits.toml").out
    assert 'write "*Synthetic*" if you mean Synthetic A' in said


def test_two_jobs_of_one_day_are_one_campaign(analyze):
    copies, products = Fleet(4, HEALTH_CASES[:6]), Fleet(4, HEALTH_CASES[6:])
    copies.time[1] *= 1.1
    outcome = analyze("check", copies.write("copies.h5"), products.write("products.h5"))
    assert outcome.out.endswith("4 cards: 1 failed, 3 passed.\n")


def test_a_wrong_case_is_not_forgotten_until_it_has_run_again(analyze):
    first, second = on_day(1), on_day(2)
    first.results["status"][0, 3], second.results["status"][:, 3] = "wrong", "skipped"
    files = first.write("first.h5"), second.write("second.h5")
    assert "no later run could clear it" in analyze("check", *files).out
    assert analyze("check", *files, "--strict").status == 1
    assert analyze("check", *files, on_day(3).write("third.h5"), "--strict").status == 0


def test_trend_finds_a_drift_that_check_does_not(analyze):
    files = []
    for day in range(1, 9):
        fleet = on_day(day)
        fleet.time[1, fleet.where("copy")] /= 1 - 0.015 * (day - 1) / 7
        fleet.time[2] *= 1.1 if day == 6 else 1
        files.append(fleet.write(f"{day}.h5"))
    assert analyze("check", *files).status == 0
    outcome = analyze("trend", *reversed(files), "--json")
    drifts = [(c["serial"], a) for c in outcome.json for a in c["areas"] if a["drifts"]]
    assert [(serial, area["area"]) for serial, area in drifts] == [("1651", "memory-bound copies")]
    assert drifts[0][1]["loss"] == pytest.approx(0.015, abs=0.002)
    assert outcome.status == 1
    assert "4 cards: 1 drifting, 3 steady." in outcome.err
    assert Path("trend.html").read_text().count("<figure") == 4
    analyze("export", *files[:2], "-o", "all.csv")
    dates = {row["date"] for row in csv.DictReader(Path("all.csv").read_text().splitlines())}
    assert dates == {"2025-01-01T06:00:00Z", "2025-01-02T06:00:00Z"}


def test_a_shorter_soak_does_not_clear_what_a_longer_one_found(analyze):
    files = []
    for day, (seconds, status) in enumerate([(10, "wrong"), (1, "ok"), (10, "ok")], start=1):
        site = Site(1).on(day).result(0, "test", status=status)
        site.cases["soak"][site.of("test")] = seconds
        files.append(site.write(f"{day}.h5"))
    assert analyze("check", *files[:2], "--hosts").out == "node000\n"
    assert analyze("check", *files, "--strict").status == 0


def test_trend_finds_a_step_but_no_warm_night(analyze):
    files = []
    for day in range(1, 7):
        site = Site().on(day).slow(0, 0.25 * (day > 4), "copy").slow(1, 0.04 * (day > 5), "tensor")
        site.clock(2, 0.03 * (day > 5)).slow(3, 0.25 * (day == 4), "copy")
        files.append(site.write(f"{day}.h5"))
    outcome = analyze("trend", *files, "--json")
    steps = {
        (card["uuid"][-1], area["step"][:10], round(area["loss"], 3))
        for card in outcome.json
        for area in card["areas"]
        if area["drifts"]
    }
    assert steps == {("0", "2025-03-05", 0.25), ("1", "2025-03-06", 0.04)}
    assert (outcome.status, "4 cards: 2 drifting, 2 steady." in outcome.err) == (1, True)


def test_trend_judges_work_per_cycle_and_compares_like_with_like(analyze):
    files = []
    for day in range(1, 7):
        site, later = Site(6).on(day), day > 3
        site.clock(slice(None), 0.1 + 0.02 * (day % 2), "power_cap", ["tensor"])
        site.slow(0, 0.04 * later, "tensor").slow(1, 0.25 * (day > 1), "copy")
        site.device(2, max_sm_clock=1.5e9).clock(2, 0.012 * day).clock(3, 0.012 * day)
        if later:
            site.device(4, ecc_mode="disabled", compiler="nvcc 12.9")
            site.slow(4, 0.1, "copy").slow(4, 0.04, "portable", "f32")
            site.result(5, "vendor", variant="b").slow(5, 0.06, "vendor")
        files.append(site.write(f"{day}.h5"))
    found = {
        card["uuid"][-1]: [area["area"] for area in card["areas"] if area["drifts"]]
        for card in analyze("trend", *files, "--json").json
    }
    assert found.pop("0") == ["bf16 matmuls per cycle", "tf32 matmuls per cycle"]
    assert found.pop("1") == ["memory-bound copies"]
    assert "f32 matmuls" in found.pop("3"), "its clock sinks below the rated one"
    assert found == {"2": [], "4": [], "5": []}


@pytest.mark.parametrize(("judge", "columns"), [(check, CHECK_COLUMNS), (trend, TREND_COLUMNS)])
def test_a_history_is_read_only_once(judge, columns, monkeypatch, tmp_path):
    """A column that is not preloaded opens every one of thousands of files again."""
    monkeypatch.chdir(tmp_path)
    files = [shutil.copy(ROOT / f"tests/cards/h100-{n}.h5", f"{n}.h5") for n in (5, 6)]
    files.append(Site().write("site.h5"))
    with h5py.File("5.h5") as real, h5py.File("site.h5", "r+") as site:
        for name in {*real["results"], "timer_tick", "card_source_hash"} - {*site["results"]}:
            site[f"results/{name}"] = np.zeros(site["results/median"].shape)
    campaign, _ = read_history([str(file) for file in files], columns)
    for file in files:
        Path(file).unlink()
    assert judge(campaign)


def test_a_long_history_is_read_in_part_and_judged_as_if_whole(monkeypatch, tmp_path):
    monkeypatch.setattr(history, "MOST_EARLIER_RUNS", 3)
    paths = []
    for day in range(1, 11):
        site = Site().on(day).slow(0, 0.05 * (day > 3), "copy").slow(1, 0.3 * (day == 7), "copy")
        site.result(2, "test", xids="79" if day == 4 else "")
        if day > 4:
            site.result(2, "test", status="pending", reason="not_planned")
        paths.append(str(site.write(tmp_path / f"{day}.h5")))
    in_part, _ = read_for_check(paths)
    assert np.isnan(in_part.results.number("sm_clock")).all(axis=1).sum() >= 8
    found = as_document(check(in_part))
    assert to_json(found) == to_json(as_document(check(read_history(paths, CHECK_COLUMNS)[0])))
    assert [card.status for card in check(in_part).current] == ["fail", "pass", "fail", "pass"]


@pytest.mark.parametrize("damage", ["cut short", "empty", "a flipped bit"])
@pytest.mark.filterwarnings("default")
def test_a_damaged_file_is_skipped_and_lets_no_card_pass(analyze, damage):
    first = Site(2, per_host=1).on(1).slow(1, 0.1, "copy").write("1.h5")
    whole = Path(Site(2, per_host=1).on(2).write("2.h5")).read_bytes()
    flipped = whole.replace(b"synthetic test", b"synthetic tesu", 1)
    Path("2.h5").write_bytes({"cut short": whole[:5000], "empty": b""}.get(damage, flipped))
    outcome = analyze("check", first, "2.h5", "--json")
    assert [card["status"] for card in outcome.json["cards"]] == ["unjudged", "fail"]
    assert any(note.startswith("skipped 2.h5: ") for note in outcome.json["notes"])
    if damage == "cut short":
        assert "skipped 2.h5: the file is truncated" in analyze("trend", first, "2.h5").err
        assert Path("trend.html").exists()
        analyze("check", first, "mistyped.h5").refuses("mistyped.h5")


def test_openmetrics_has_each_cards_status_and_scores(analyze):
    fleet = on_day(1)
    fleet.time[3, fleet.where("copy")] /= 0.9
    fleet.devices["host"][3] = 'a"b\\c'
    outcome = analyze("check", "--openmetrics", fleet.write("a.h5"))
    samples = [s for family in text_string_to_metric_families(outcome.out) for s in family.samples]
    statuses = {
        s.labels["serial"]: s.labels["status"] for s in samples if "status" in s.labels and s.value
    }
    assert statuses == {"1650": "pass", "1651": "pass", "1652": "pass", "1653": "fail"}
    wanted = {"host": 'a"b\\c', "area": "memory-bound copies", "against": "peers"}.items()
    assert {s.name: s.value for s in samples if s.labels.items() >= wanted} == {
        "gpucampaign_card_rate_ratio": pytest.approx(0.9, abs=0.002),
        "gpucampaign_card_failing_ratio": pytest.approx(0.9814, abs=0.0001),
    }


def test_one_cards_evidence(analyze):
    first, second = on_day(1), on_day(2)
    for fleet in (first, second):
        fleet.results["status"][1, 0], fleet.results["message"][1, 0] = "wrong", "bit 7"
    second.devices["remapped_rows"] = [0, 5, 0, 0]
    files = first.write("first.h5"), second.write("second.h5")
    outcome = analyze("check", *files, "--card", "1651")
    assert outcome.status == 1
    assert outcome.out.count("is wrong: bit 7") == 2
    assert "5 remapped rows" in outcome.out
    assert "00000" not in outcome.out.replace("0000:", "")
    assert analyze("check", *files, "--card", "gpu-synthetic-00002").status == 0
    analyze("check", *files, "--card", "165").refuses("no card", "165")


def test_the_evidence_says_what_each_setting_is(analyze):
    card = "37131cbc-2be2-2bc3-fc77-14417bf3135e"
    outcome = analyze("check", FIRST_RELEASE / "full.h5", "--card", card)
    lines = [line.split() for line in outcome.out.splitlines()]
    assert ["ECC", "enabled"] in lines
    assert ["MIG", "disabled"] in lines
