"""`explain`: the profile's levels, the predictions, and the limits of own kernels."""

import csv
import math
import re
import statistics
from pathlib import Path

import numpy as np
import pytest

from gpucampaign.data import references
from gpucampaign.data.campaign import Campaign
from gpucampaign.data.cases import describe_cases, select
from gpucampaign.explain import addresses
from gpucampaign.explain.explainer import Explainer
from gpucampaign.explain.levels import find_levels
from gpucampaign.explain.measured import from_measurements
from gpucampaign.explain.prediction import round_seconds
from gpucampaign.explain.profile_search import named_profile
from harness import FIRST_RELEASE

from .synthetic import SOURCE_HASHES, Fleet

pytestmark = pytest.mark.usefixtures("kept_references")

H200, H100 = FIRST_RELEASE / "full.h5", FIRST_RELEASE / "full-h100.h5"
KIB, MIB = 1 << 10, 1 << 20


def case_of(case_id, size, kind="portable"):
    texts = {"id": case_id, "kind": kind, "metric": "bandwidth", "area": "memory"}
    texts["source_hash"] = SOURCE_HASHES.get(case_id.partition("[")[0], "")
    (case,) = describe_cases(
        lambda name: np.array([texts.get(name, "")], dtype=object),
        lambda name: np.array([size if name == "bytes" else 0]),
    )
    return case


def shipped(name):
    return named_profile(references.shipped(), name)[1]


def portable(entries):
    return {
        e["case"]: e
        for e in entries
        if "bytes_in_flight" in e["evidence"] or "passes_per_fma" in e["evidence"]
    }


def assert_accurate(errors):
    assert len(errors) == 83
    assert statistics.median(errors) <= 0.05
    assert sum(error <= 0.15 for error in errors) >= 0.9 * len(errors)


def test_another_card_is_predicted_from_its_profile_alone(analyze):
    outcome = analyze("explain", H100, "--on", "h200", "--json")
    foreseen, real = portable(outcome.json), portable(analyze("explain", H200, "--json").json)
    assert "a prediction" in outcome.err
    assert {(e["model"], e["measured"], e["prediction"]) for e in outcome.json} == {
        ("NVIDIA H200", None, True)
    }
    assert_accurate(
        [abs(foreseen[case]["predicted"] / real[case]["measured"] - 1) for case in real]
    )
    # So the case's own time has no part in a prediction.
    assert all(foreseen[case]["predicted"] == real[case]["predicted"] for case in real)


def test_known_limits():
    campaign = Campaign([H200])
    explainer = Explainer(campaign, campaign.models[0])
    for pattern, bottleneck in {
        "copy.direct[items=2]": "in_flight",
        "copy.linear[block=32]": "dispatch",
        "copy.vector[vector=4]": "memory",
        "copy.records[fields=15,via=registers,layout=aos]": "sectors",
        "matmul.naive": "cache",
        "matmul.tiled": "shared",
        "matmul.tuned[dtype=f32]": "arithmetic",
        "matmul.vendor[m=8192,dtype=f64]": "power",
        "transfer.upload": "link",
    }.items():
        found = {
            explainer.explain(case).diagnosis.bottleneck for case in select(campaign.cases, pattern)
        }
        assert found == {bottleneck}, pattern


def test_the_text_gives_the_resources_and_what_to_do(analyze):
    text = " ".join(analyze("explain", H200, "--case", "copy.direct[items=2]").out.split())
    assert "12 registers, no spills, occupancy 100%" in text
    assert "In flight: it has 8 KiB of loads under way on each multiprocessor" in text
    assert "Load more before the first store." in text


def fleet_like_h200(factor):
    """copy.direct and copy.shared on an H200, the second taking `factor` times its real time."""
    ids = [
        f"copy.{name}[width=4096,height=4096,block_x=16,block_y=16,items=2,cache=cold]"
        for name in ("direct", "shared")
    ]
    fleet = Fleet(cards=1, cases=ids)
    fleet.devices["name"][:], fleet.devices["arch"][:] = "NVIDIA H200", "sm_90"
    fleet.time[:] = 48e-6, 38.5e-6 * factor
    return fleet.write("a.h5")


def test_a_miss_is_unknown_and_no_cause(analyze):
    path = fleet_like_h200(2)
    assert [e["limit"] for e in analyze("explain", path, "--json").json] == ["in_flight", "unknown"]
    assert "Not explained" in analyze("versus", path, "copy.shared", "copy.direct").out


def test_versus_gives_the_cause(analyze):
    document = analyze("versus", fleet_like_h200(1), "copy.shared", "copy.direct", "--json").json
    assert re.search("first has 16 KiB .* second 8 KiB", document["models"][0]["pairs"][0]["cause"])


def test_cases_are_named_by_several_parts_of_their_ids(analyze):
    path = Fleet(cards=1).write("a.h5")

    def kernels(*patterns):
        options = [f"--case={pattern}" for pattern in patterns]
        found = analyze("explain", path, *options, "--json").json
        return {explanation["case"].partition("[")[0] for explanation in found}

    assert kernels("copy.vector", "copy.tuned") == {"copy.vector", "copy.tuned"}
    assert kernels("transfer") == kernels("pinned=true") == {"transfer.upload", "transfer.download"}
    assert kernels("vendor[m=4096]") == {"matmul.vendor"}
    analyze("explain", path, "--case", "copy.vec", "--case", "copy.tuned").refuses("copy.vec;")


def test_without_a_profile_it_says_what_to_run(analyze):
    outcome = analyze("explain", Fleet(cards=1).write("a.h5"), "--case", "copy.vector", "--json")
    assert {(e["limit"], e["predicted"]) for e in outcome.json} == {("unknown", None)}
    assert "`gpucampaign --local profile`" in outcome.err


def test_bad_names_are_refused(analyze):
    analyze("explain", H200, "--on", "GTX 260").refuses(
        "GTX 260", "NVIDIA H200", "gpucampaign --local profile"
    )
    analyze("explain", H200, "--on", "NVIDIA").refuses("could mean")
    analyze("explain", H200, "--case", "copy.nothing").refuses("no case matches", "copy.direct")


@pytest.mark.parametrize(
    ("steps", "is_cpu", "last_cache", "names"),
    [
        (
            {32 * KIB: 4, 512 * KIB: 12, 8 * MIB: 50, 32 * MIB: 260, math.inf: 400},
            True,
            8 * MIB,
            "L1 L2 L3 memory",
        ),
        ({2 * MIB: 230, math.inf: 400}, False, 2816 * KIB, "L2 memory"),
        ({8 * MIB: 440, math.inf: 690}, False, 0, "memory"),
    ],
    ids=["a CPU whose TLB runs out", "no L1", "no cache"],
)
def test_levels_of_made_up_curves_with_a_spike(steps, is_cpu, last_cache, names):
    spans = 4096 * 2 ** np.arange(0, 16, 0.5)
    seconds = np.array([next(c for end, c in steps.items() if span <= end) for span in spans]) / 1e9
    seconds[3] *= 3
    levels = find_levels(spans, seconds, 1e9, is_cpu, last_cache)
    assert " ".join(level.name for level in levels) == names
    for level, (end, cycles) in zip(levels, steps.items(), strict=False):
        assert level.cycles == pytest.approx(cycles)
        assert level.name == "memory" or end <= level.size_bytes <= 1.5 * end


def test_addresses():
    lanes = np.arange(32)
    assert [addresses.units(lanes * step + 1, 8) for step in (0, 1, 2, 15)] == [1, 5, 8, 32]
    assert [addresses.passes(lanes * step) for step in (0, 1, 2, 15, 32)] == [1, 1, 2, 3.75, 32]
    assert [addresses.passes(lanes * step, 4) for step in (0, 4, 32)] == [2, 4, 32]
    assert [addresses.split_sectors(lanes + shift, 1) for shift in (0, 3, 8)] == [0, 2, 0]


def test_a_queue_lies_between_its_bounds():
    assert round_seconds(1, (3, 2), 5) == 10
    assert round_seconds(2, (1,), 1) == pytest.approx(2 / 0.8)  # Erlang's formula
    assert round_seconds(200, (3, 2), 5) == pytest.approx(200 * 3)


# ncu has L2 71% busy for two of the copies, yet half the residency slows them by over 60%. The
# assembler had dropped the sines, so their count must not be believed.
@pytest.mark.parametrize(
    ("kernels", "model", "exceptions"),
    [("copies", "H100", {"one_load": "in_flight", "sines": "in_flight"}), ("programs", "H200", {})],
)
def test_own_kernels_get_the_limits_that_the_counters_gave(kernels, model, exceptions):
    lines = Path(__file__).with_name(f"own-{kernels}.csv").read_text().splitlines()[1:]
    profile, differing = shipped(model), {}
    for row in csv.DictReader(lines):
        name, witnessed = row.pop("kernel"), row.pop("ncu")
        numbers = {column: float(text or "nan") for column, text in row.items()}
        case = case_of(f"user.{name}[cache=cold]", numbers["bytes"], "user")
        if (bottleneck := from_measurements(case, profile, numbers).bottleneck) != witnessed:
            differing[name] = bottleneck
    assert differing == exceptions
