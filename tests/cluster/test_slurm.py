"""The batch scripts and srun under a real Slurm, with PoCL's devices in place of the GPUs."""

import contextlib

import pytest

import harness
from cluster import support
from cluster.slurm import Slurm

SIZE = ["--ntasks-per-node=2", "--gpus-per-node=2"]
HOSTS = ["node1", "node1", "node2", "node2"]


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    with contextlib.closing(Slurm(tmp_path_factory.mktemp("slurm"))) as cluster:
        cluster.start()
        yield cluster


@pytest.fixture(autouse=True)
def empty_queue(slurm):
    yield
    slurm.ask("scancel", "--me")


@pytest.mark.parametrize("script", ["mpirun.sbatch", "srun.sbatch"])
def test_a_batch_script_stops_on_the_signal_and_finishes_after_a_requeue(slurm, tmp_path, script):
    tables = support.bench(), support.bench(first=99, soak=2.5)
    job, _ = support.write_job(tmp_path, *tables, top="[expect]\ndevices = 4\nper_node = 2")
    number, output, log = slurm.submit(script, job, *SIZE)
    support.wait_for_rounds(output)
    slurm.ask("scancel", "--batch", "--signal=USR1", number)
    support.wait_until(lambda: slurm.job(number)["Restarts"] == "1", "the requeue")
    assert slurm.exit_status(number) == 0, log.read_text()
    assert log.read_text().count("stopped by SIGUSR1") == 1
    assert support.statuses(output) == [["ok", "ok"]] * 4
    assert harness.read(output, "devices/host").tolist() == HOSTS
    assert harness.read(output, "runs/slurm_job_id").tolist() == [number] * 2
    assert harness.read(output, "runs/warnings").tolist() == ["", ""]


def test_a_heterogeneous_job_is_one_campaign_over_its_partitions(slurm, tmp_path):
    job, _ = support.write_job(tmp_path)
    smaller = ["--ntasks-per-node=1", "--gpus-per-node=1"]
    number, output, log = slurm.submit("heterogeneous.sbatch", job, *smaller, ":", *SIZE)
    assert slurm.exit_status(number) == 0, log.read_text()
    assert harness.read(output, "devices/host").tolist() == HOSTS[1:]
    assert support.statuses(output) == [["ok"]] * 3


@pytest.mark.parametrize("pmi", ["none", "pmi2"])
def test_unconnected_tasks_are_refused_once(slurm, tmp_path, pmi):
    job, _ = support.write_job(tmp_path)
    done = slurm.run("srun", f"--mpi={pmi}", "-n3", harness.PROGRAM, job, env=slurm.env)
    if pmi != "none" and done.returncode == 0:
        pytest.skip(f"this MPI library speaks {pmi}")
    assert done.returncode == 2, done.stderr
    assert done.stderr.count("--mpi=pmix") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["job.toml"]


def test_an_allocated_host_without_a_rank_fails_the_run(slurm, tmp_path):
    job, output = support.write_job(tmp_path)
    step = ["srun", "--mpi=pmix", "-N1", "-n2", "--nodelist=node1", harness.PROGRAM, job]
    done = slurm.run("salloc", "-N2", "--exclusive", *step, env=slurm.env)
    assert done.returncode == 1, done.stderr
    assert "node2: allocated by Slurm, but got no rank" in done.stdout
    assert support.statuses(output) == [["ok"]] * 2
