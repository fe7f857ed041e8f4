"""What a campaign stores about how it measured, on PoCL."""

import numpy as np
import pytest

import harness

JOB = """
devices = "any"

[measure]
cache = "hot"

[[bench]]
kernel = ["copy.linear", "copy.vendor"]
width = 131
height = 67
cache = ["hot", "cold"]
precision = 0
max_samples = 40
max_time = 1000

[[bench]]
kernel = "matmul.naive"
m = 37
n = 70
k = 45
tile = 16
phases = [true, false]
max_samples = 4

[[bench]]
kernel = "copy.linear"
width = 1000
height = 100
max_samples = 6
soak = 0.3

[[bench]]
kernel = "copy.linear"
width = 1048576
height = 1048576

[[bench]]
kernel = "matmul.tuned"
size = 8
dtype = "bf16"
"""
PHASES = ["phase_alloc", "phase_upload", "phase_launch", "phase_kernel", "phase_download"]


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measuring")
    (folder / "job.toml").write_text(JOB)
    done = harness.run("job.toml", "-o", "out.h5", cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder / "out.h5"


def matching(output, text):
    found = [result for case, result in harness.results(output).items() if text in case]
    assert found
    return found


def series(output, result, group, column):
    prefix = "sample" if group == "samples" else group
    start, count = result[f"{prefix}_start"], result[f"{prefix}_count"]
    return harness.read(output, f"{group}/{column}")[start : start + count]


def test_the_statistics_are_those_of_the_stored_samples(output):
    for result in matching(output, "width=131"):
        times, rounds = (series(output, result, "samples", name) for name in ("time", "round"))
        assert len(times) == 40
        assert result["median"] == np.median(times)
        assert (result["min"], result["max"]) == (times.min(), times.max())
        assert result["stdev"] == pytest.approx(times.std(ddof=1))
        assert result["bandwidth"] == pytest.approx(2 * 4 * 131 * 67 / result["median"])
        assert list(np.unique(rounds)) == list(range(result["rounds"]))
        assert result["rounds"] >= 6
        assert result["ci_low"] < result["median"] < result["ci_high"]
        assert (result["timer"], result["stop_reason"]) == ("opencl", "max_samples")
        assert result["flags"] == "fits_l2"


def test_fewer_than_six_rounds_give_a_time_but_no_interval(output):
    for result in matching(output, "matmul.naive"):
        assert result["flop_rate"] == pytest.approx(2 * 37 * 70 * 45 / result["median"])
        assert np.isnan([result["ci_low"], result["ci_high"]]).all()


def test_phases_are_stored_only_where_asked_for(output):
    with_phases, without = matching(output, "matmul.naive")
    assert all(with_phases[phase] > 0 for phase in PHASES)
    assert np.isnan([without[phase] for phase in PHASES]).all()


def test_a_soak_lasts_as_long_as_asked_and_stores_its_rate(output):
    (result,) = matching(output, "width=1000,")
    elapsed = series(output, result, "soak", "elapsed")
    assert elapsed[-1] >= 0.3 > np.r_[0, elapsed][-2]
    assert (np.diff(elapsed) > 0).all()
    rate, time = (series(output, result, "soak", name) for name in ("bandwidth", "time"))
    assert rate * time == pytest.approx(2 * 4 * 1000 * 100)


def test_without_nvml_telemetry_is_absent_and_nothing_fails(output):
    (result,) = matching(output, "width=1000,")
    assert result["status"] == "ok"
    assert np.isnan([result[name] for name in ("power", "sm_clock", "energy_per_byte")]).all()


def test_what_the_device_cannot_run_is_skipped_with_the_reason(output):
    (huge,), (bf16,) = matching(output, "width=1048576"), matching(output, "bf16")
    assert (huge["status"], bf16["status"]) == ("skipped", "skipped")
    assert huge["message"].startswith("needs 8 TiB of device memory; the device has ")
    assert "only dtype f32" in bf16["message"]


def test_a_soak_finds_what_goes_wrong_only_under_load(tmp_path):
    """The kernel counts its launches in the poison's place, and fails once they run unbroken.
    It dawdles on a written output, or it might be flagged `reuses` and never run unbroken."""
    (tmp_path / "tires.cu").write_text("""
        #include "gpucampaign_kernel.h"
        KERNEL void copy(GLOBAL u32 *dst, GLOBAL const u32 *src) {
            GLOBAL u32 *spare = dst + 20000; /* past the guard zone, inside the buffer */
            spare[0] = dst[0] == src[0] ? spare[0] + 1 : 0;
            for (volatile int i = 0; spare[0] > 0 && i < 20000; i++) {
            }
            dst[0] = src[0];
            dst[1] = spare[0] < 8 ? src[1] : 0;
        }""")
    (tmp_path / "job.toml").write_text("""
        devices = "any"
        [[kernel]]
        name = "tires"
        family = "copy"
        source = "tires.cu"
        args = ["dst", "src"]
        block = [1]
        grid = [1]
        [[bench]]
        kernel = "copy.linear"  # makes the buffers roomy
        max_samples = 1
        [[bench]]
        kernel = "tires"
        width = 2
        height = 1
        cache = "hot"
        max_samples = 6
        soak = 5
        """)
    done = harness.run("job.toml", "-o", "out.h5", cwd=tmp_path)
    (result,) = matching(tmp_path / "out.h5", "tires")
    assert (done.returncode, result["status"]) == (1, "wrong")
    assert result["message"].startswith("during the soak: dst[1] ")
    assert np.isnan(result["median"])


def test_the_smoke_job_runs_every_kernel_on_every_rank(tmp_path):
    job = harness.ROOT / "jobs/smoke.toml"
    # One rank fills PoCL's cache, or both would compile every kernel.
    assert harness.run(job, "-o", tmp_path / "alone.h5").returncode == 0
    done = harness.run(job, "-o", tmp_path / "out.h5", ranks=2)
    assert done.returncode == 0, done.stdout + done.stderr
    listing = harness.run("kernels").stdout
    kernels = harness.read(tmp_path / "out.h5", "cases/kernel")
    assert set(kernels) == {line.split()[0] for line in listing.splitlines() if line[:1].islower()}
    statuses = harness.read(tmp_path / "out.h5", "results/status")
    assert statuses.shape == (2, len(kernels))
    assert set(statuses[:, kernels != "matmul.vendor"].flat) == {"ok"}
