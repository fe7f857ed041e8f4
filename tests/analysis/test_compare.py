"""`compare` on synthetic campaigns."""

import re

import pytest

from .synthetic import HEALTH_CASES, Fleet, many_cases


def changed(outcome, kind):
    return [(change["subject"].split()[0], change["case"]) for change in outcome.json[kind]]


def test_changes_must_exceed_both_noise_and_threshold(analyze):
    new = Fleet(2, seed=1, per_host=1)
    new.time[0, 1] *= 1.03
    new.time[1, 2] *= 0.9
    new.time[1, 3] *= 1.015
    new.time[1, 7] *= 1.04
    new.results["flags"][1, 7] = "throttled"
    paths = Fleet(2, per_host=1).write("old.h5"), new.write("new.h5")
    outcome = analyze("compare", *paths, "--json")
    assert outcome.status == 1
    assert changed(outcome, "regressions") == [("node000", HEALTH_CASES[1])]
    assert outcome.json["regressions"][0]["change"] == pytest.approx(0.03, abs=0.004)
    assert changed(outcome, "improvements") == [("node001", HEALTH_CASES[2])]
    assert changed(outcome, "within_noise") == [("node001", HEALTH_CASES[7])]
    assert analyze("compare", *paths, "--threshold", "5%").status == 0
    analyze("compare", *paths, "--threshold", "nan").refuses("not a percentage")
    analyze("compare", *paths, "--threshold", "0.05").refuses("write 0.05% or 5%")


def test_an_improvement_is_larger_than_the_noise_beside_it(analyze):
    old, new = Fleet(1, HEALTH_CASES[:1]), Fleet(1, HEALTH_CASES[:1])
    old.margin = new.margin = 0.23
    new.time *= 0.7
    outcome = analyze("compare", old.write("old.h5"), new.write("new.h5"), "--json")
    (improvement,) = outcome.json["improvements"]
    (line,) = [line for line in outcome.err.splitlines() if HEALTH_CASES[0] in line]
    change, noise = map(float, re.findall(r"([\d.]+)%", line))
    assert noise < change < 100 * improvement["noise"]


def test_many_comparisons_raise_no_false_alarm(analyze):
    for seed, name in enumerate(("old.h5", "new.h5")):
        fleet = Fleet(50, many_cases(100), noise=0.01, seed=seed)
        fleet.margin = 1.96 * 0.01
        fleet.write(name)
    outcome = analyze("compare", "old.h5", "new.h5", "--json")
    assert (outcome.status, outcome.json["compared"]) == (0, 5000)
    assert len(outcome.json["within_noise"]) > 500


def test_environment_and_unmatched_things_are_listed(analyze):
    new = Fleet(3, HEALTH_CASES[:0:-1], seed=1)
    new.devices["driver"][:2] = "590.2"
    new.devices["power_limit"][:] = 500
    new.cases["source_hash"][0] = "edited"
    new.results["status"][0, 0], new.results["message"][0, 0] = "pending", ""
    outcome = analyze("compare", Fleet(2).write("old.h5"), new.write("new.h5"), "--json")
    assert outcome.status == 0
    assert outcome.json["environment"] == [
        "driver: 580.1 -> 590.2 (2 of 2)",
        "power_limit: 700 W -> 500 W (2 of 2)",
        "the source differs for transfer.download",
    ]
    assert outcome.json["only_old"][0] == f"case {HEALTH_CASES[0]}"
    assert outcome.json["only_old"][1].endswith("now pending")
    assert outcome.json["only_new"] == ["device node000 0000:12:00.0 (GPU-synthetic-00002)"]


@pytest.mark.parametrize("by", ["uuid", "model"])
@pytest.mark.parametrize("status", ["wrong", "skipped"])
def test_a_case_that_no_longer_works_is_a_regression(analyze, by, status):
    new = Fleet(4, seed=1)
    new.results["status"][2, 5] = status
    outcome = analyze("compare", Fleet(4).write("old.h5"), new.write("new.h5"), "--by", by)
    assert outcome.status == 1
    assert f"{HEALTH_CASES[5]} is now {status}" in outcome.out


def test_other_cards_are_matched_by_model(analyze):
    old, new = Fleet(32), Fleet(24, seed=1)
    new.devices["uuid"] += "-other"
    for fleet in (old, new):
        fleet.time *= fleet.rng.normal(1, 0.01, (fleet.shape[0], 1))
    new.time[:, 4] *= 1.04
    paths = old.write("old.h5"), new.write("new.h5")
    analyze("compare", *paths).refuses("no card in common", "--by model")
    outcome = analyze("compare", *paths, "--by", "model", "--json")
    assert changed(outcome, "regressions") == [("Synthetic", HEALTH_CASES[4])]


def test_a_card_that_a_merged_file_holds_twice_counts_once(analyze):
    merged = Fleet(2, seed=1)
    merged.devices["uuid"][1] = merged.devices["uuid"][0]
    outcome = analyze("compare", merged.write("old.h5"), Fleet(1).write("new.h5"), "--json")
    assert (outcome.status, outcome.json["compared"]) == (0, len(HEALTH_CASES))


def test_each_card_is_compared_by_the_latest_source_that_it_ran(analyze):
    new = Fleet(2, [*HEALTH_CASES, HEALTH_CASES[0]], seed=1, per_host=1)
    new.cases["source_hash"][-1] = "edited"
    new.time[0, -1] *= 1.2
    new.results["status"][1, -1], new.add("reason", "")[1, -1] = "pending", "not_planned"
    old = Fleet(2, per_host=1).write("old.h5")
    outcome = analyze("compare", old, new.write("new.h5"), "--json")
    assert changed(outcome, "regressions") == [("node000", HEALTH_CASES[0])]
    assert outcome.json["compared"] == 2 * len(HEALTH_CASES)
    assert outcome.json["environment"] == ["the source differs for copy.tuned"]


@pytest.mark.parametrize("by", ["uuid", "model"])
def test_different_models_are_sent_to_the_report(analyze, by):
    new = Fleet(1)
    new.devices["name"][0], new.devices["uuid"][0] = "Another", "GPU-another"
    paths = Fleet(1).write("old.h5"), new.write("new.h5")
    analyze("compare", *paths, "--by", by).refuses("no model in common", "architectures")
