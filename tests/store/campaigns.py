"""Synthetic campaigns, made by the real store through tests/store/synthetic_campaign.c."""

import os
import subprocess
from contextlib import contextmanager

import h5py
import numpy as np

import harness

PROGRAM = harness.BUILD / "tests" / "synthetic-campaign"

JOB = """\
name = "synthetic"
[measure]
min_samples = 30
max_samples = 30
[[bench]]
kernel = "copy.records"
width = 1000
height = 1000
layout = ["aos", "soa"]
[[bench]]
kernel = "matmul.vendor"
size = 1000
phases = true
soak = 1
"""
IDS = [
    "copy.records[width=1000,height=1000,fields=4,via=registers,layout=aos,cache=cold]",
    "copy.records[width=1000,height=1000,fields=4,via=registers,layout=soa,cache=cold]",
    "matmul.vendor[m=1000,n=1000,k=1000,dtype=f32,phases=true,cache=cold]",
]


def samples(device, case, count=30):
    """What the synthetic device reports."""
    return (case + 1) * (100 + device) * 1e-6 + 1e-9 * np.arange(count)


def command(output, words, job):
    path = output.parent / "job.toml"
    path.write_text(job)
    return [PROGRAM, path, output, *words.split()]


def disk(**faults):
    library = harness.BUILD / "tests" / "faulty-disk.so"
    return dict(os.environ, LD_PRELOAD=str(library), **faults)


def campaign(output, words="", job=JOB, status=0, **options):
    done = subprocess.run(
        command(output, words, job),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=120,
        check=False,
        **options,
    )
    assert done.returncode == status, done.stderr
    return done


def journal(output, words="", job=JOB):
    """The journal of a run that was killed."""
    campaign(output, f"die {words}", job, status=-9)
    return output.with_name(output.name + ".journal")


@contextmanager
def running(output, words="", **options):
    """A run that has all its results, and ends when its stdin is closed."""
    with subprocess.Popen(
        command(output, f"hold {words}", JOB),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    ) as process:
        try:
            assert process.stdout.readline() == "holding\n"
            yield process
        finally:
            process.kill()


def series(path, name, device, case, prefix="sample"):
    start = harness.read(path, f"results/{prefix}_start")[device, case]
    count = harness.read(path, f"results/{prefix}_count")[device, case]
    return harness.read(path, name)[start : start + count]


def assert_same_results(path, reference):
    """Every number and word of the results, but the run that made them."""
    with h5py.File(reference) as file:
        names = [
            f"{group}/{name}" for group in ("results", "samples", "soak") for name in file[group]
        ]
    for name in set(names) - {"results/run"}:
        np.testing.assert_array_equal(harness.read(path, name), harness.read(reference, name), name)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != "job.toml"}
