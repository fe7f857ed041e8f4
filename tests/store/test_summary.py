"""The summary, from synthetic campaigns whose times are known."""

import h5py
import pytest

import harness
from store.campaigns import IDS, JOB, campaign


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out.h5"


def rows(summary):
    return [" ".join(line.split()) for line in summary.splitlines()]


def test_one_device(output):
    summary = campaign(output).stdout
    assert harness.run("show", output).stdout == summary
    for row in [
        "copy width=1000 height=1000 fields=4 via=registers cache=cold",
        "copy.records layout=aos 100.0 us 79.99 GB/s 4%",
        "matmul size=1000 dtype=f32 phases=true cache=cold",
        "matmul.vendor 300.0 us 6.666 TFLOP/s 13%",
        "end of the soak 600.0 us 3.333 TFLOP/s",
        "kernel 300.0 us",
        "Passed: 3 ok, 0 skipped, 0 failed.",
    ]:
        assert row in rows(summary)


def test_a_column_holds_its_models_median_and_spread(output):
    """Model A's devices take 100, 102 and 104 us, and model B's 101 and 103."""
    summary = rows(campaign(output, "devices=5 models=2").stdout)
    assert "Synthetic A Synthetic B" in summary
    assert (
        "copy.records layout=aos 102.0 us 78.42 GB/s 4% ±2.0% 102.0 us 78.42 GB/s 4% ±1.0%"
        in summary
    )


def test_its_size_does_not_grow_with_the_devices(tmp_path):
    few = campaign(tmp_path / "few.h5", "devices=14 models=7").stdout.splitlines()
    many = campaign(tmp_path / "many.h5", "devices=700 models=7").stdout.splitlines()
    assert len(many) <= len(few) + 2
    assert max(map(len, few + many)) <= 100


def test_failures_name_their_host_and_reach_the_terminal_as_text(output):
    job = JOB.replace('"synthetic"', r'"a\u001b]0;b\u0007\u009b\nc"')
    summary = campaign(output, "devices=3 faults", job, status=1).stdout
    assert summary.startswith(r"a\x1b]0;b\x07\u009b\x0ac: 3 cases")
    assert f"wrong on node0, rank 1: {IDS[0]}\n      element 7 differs\n      \\x1b[2J" in summary
    assert summary.count("too large") == 1
    assert summary.replace("\n", "").isprintable()


def test_a_device_that_skipped_every_case_has_not_passed(output):
    summary = campaign(output, "first=2 faults", status=1).stdout
    assert "every case was skipped, so the device has not passed" in summary


def test_many_failures_stay_a_short_list(output):
    campaign(output, "devices=400")
    with h5py.File(output, "r+") as file:
        file["results/status"][:, :2] = "error"
        file["results/message"][:, 0] = "mine.cu(3): error: expected a ;"
        file["results/message"][:, 1] = [f"fault at {device}" for device in range(400)]
    summary = harness.run("show", output).stdout
    assert summary.count("mine.cu(3)") == 1
    assert "and 396 more, on 400 devices in all" in summary
    assert "369 more have other messages" in summary
    assert "Hosts with failures: node0, node1, " in summary
    assert len(summary.splitlines()) < 110


def test_flags_and_warnings_are_marked_and_explained(output):
    campaign(output)
    with h5py.File(output, "r+") as file:
        file["results/flags"][0, 0] = "throttled,shared"
        file["results/stop_reason"][0, 1] = "max_time"
        file["runs/unmet"][0] = file["runs/warnings"][0] = "node0: expected 8 devices\n"
    summary = harness.run("show", output).stdout
    assert "copy.records layout=aos 100.0 us 79.99 GB/s 4% TS" in rows(summary)
    assert "copy.records layout=soa 200.0 us 40.00 GB/s 2% ~" in rows(summary)
    assert [line.split()[1] for line in summary.splitlines() if line[:5] in ("  T  ", "  L  ")] == [
        "throttled:"
    ]
    assert "Warnings\n  node0: expected 8 devices\n" in summary
    assert summary.splitlines()[-1].startswith("FAILED: 3 ok")
