"""Kernels, workers and ranks that fail. Every fault comes from outside the product."""

import ctypes
import os
import signal
import time

import pytest

import harness
from cluster import support

LONG = support.bench(soak=600)


def test_own_kernels_cost_only_their_own_cases_however_many(tmp_path):
    kernels = [support.own_kernel(tmp_path, name) for name in ("fault", "lazy", "hang", "right")]
    benches = [
        support.bench(6, "user.fault"),
        support.bench(1, "user.lazy"),
        support.bench(1, "user.hang", timeout=1),
        support.bench(1, "user.right"),
        support.bench(),
    ]
    job, output = support.write_job(tmp_path, *kernels, *benches)
    assert harness.run(job).returncode == 1
    assert support.statuses(output) == [["error"] * 6 + ["wrong", "timeout", "ok", "ok"]]
    assert "signal 11" in harness.read(output, "results/message")[0, 0]
    assert harness.read(output, "devices/status").tolist() == ["ok"]


@pytest.mark.parametrize("schedule", ["together", "alone"])
def test_a_killed_worker_costs_one_case(tmp_path, schedule):
    tables = support.bench(soak=1.5), support.bench(first=99)
    job, output = support.write_job(tmp_path, *tables, top=f'schedule = "{schedule}"')
    with support.Campaign(job, ranks=2) as campaign:
        support.wait_until(lambda: 0 in {f[1] for f in support.journal_frames(output)}, "a round")
        support.send(campaign.workers(0), signal.SIGKILL)
        status, log = campaign.finish()
    assert status == 1, log
    assert support.statuses(output) == [["error", "ok"], ["ok", "ok"]]
    assert "signal 9" in log


def test_a_device_that_keeps_failing_is_given_up_until_a_retry(tmp_path):
    tables = [support.bench(first=64 + i, soak=0.4) for i in range(7)]
    job, output = support.write_job(tmp_path, *tables)
    earlier = (harness.FIRST_RELEASE / "full.h5").read_bytes()
    output.write_bytes(earlier)
    with support.Campaign(job, "--overwrite") as campaign:
        support.wait_for_rounds(output)

        def kill_workers():
            support.send(campaign.workers(), signal.SIGKILL)
            return campaign.process.poll() is not None

        support.wait_until(kill_workers, "the end of the run")
        status, log = campaign.finish()
    assert status == 1, log
    assert "given up" in log
    assert f"kept as {output}.replaced" in log
    assert output.with_suffix(".h5.replaced").read_bytes() == earlier
    assert not harness.is_complete(output)
    assert "--resume --retry-failed continues it" in log
    assert {"error", "pending"} <= set(support.statuses(output)[0])
    assert harness.read(output, "devices/status").tolist() == ["error"]
    written = output.read_bytes()
    assert harness.run(job, "--resume").returncode == 1
    assert output.read_bytes() == written
    assert harness.run(job, "--resume", "--retry-failed").returncode == 0
    assert support.statuses(output) == [["ok"] * 7]
    assert harness.is_complete(output)
    assert harness.read(output, "devices/status").tolist() == ["ok"]


@pytest.mark.long
def test_a_silent_rank_and_an_unreapable_worker_do_not_hold_up_the_file(tmp_path):
    """One run for both, since each takes ten seconds to be noticed. A dead process that is being
    traced cannot be reaped by its parent, like one that is stuck in a driver."""
    ptrace_seize = 0x4206
    tables = support.bench(soak=2), support.bench(first=99)
    job, output = support.write_job(tmp_path, *tables, top='schedule = "together"', timeout=10)
    with support.Campaign(job, ranks=3) as campaign:
        support.wait_for_rounds(output, 3)
        (stuck,) = campaign.workers(2)
        if ctypes.CDLL(None).ptrace(ptrace_seize, stuck, None, None) != 0:
            pytest.skip("this machine does not allow ptrace")
        family = campaign.family()
        support.send([stuck], signal.SIGKILL)
        support.send(campaign.ranks(1), signal.SIGSTOP)
        status, log = campaign.finish()
        os.waitpid(stuck, 0x40000000)  # __WALL
    assert support.was_aborted_with(1, status, log), log
    assert harness.read(output, "devices/status").tolist() == ["ok", "lost", "error"]
    assert "outlived SIGKILL" in harness.read(output, "devices/message")[2]
    assert support.statuses(output) == [["ok", "ok"], ["pending"] * 2, ["error", "pending"]]
    assert not harness.is_complete(output)
    support.wait_for_end(family)


def test_no_worker_outlives_its_rank_even_if_it_is_stopped(tmp_path):
    job, output = support.write_job(tmp_path, LONG)
    with support.Campaign(job) as campaign:
        support.wait_for_rounds(output)
        (worker,) = campaign.workers()
        support.send([worker], signal.SIGSTOP)
        campaign.process.kill()
        support.wait_until(lambda: not support.is_alive(worker), "the worker's end")


def test_a_suspended_job_does_not_wake_up_timed_out(tmp_path):
    job, output = support.write_job(tmp_path, support.bench(soak=1.5), timeout=3)
    with support.Campaign(job) as campaign:
        support.wait_for_rounds(output)
        family = campaign.family()
        support.send(family, signal.SIGSTOP)
        time.sleep(3.2)
        support.send(family[:1], signal.SIGCONT)
        time.sleep(0.2)
        support.send(family[1:], signal.SIGCONT)
        status, log = campaign.finish()
    assert status == 0, log
