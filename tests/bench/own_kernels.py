#!/usr/bin/env python3
"""Tries own kernels on a GPU as a new user would. gpucampaign and gpucampaign-analyze must be
installed and on PATH."""

import os
import shutil
import tempfile
from pathlib import Path

from gpu_bench import Goals, card, harness, timed

BUILT_IN = {
    "copy.shared": "",
    "copy.vector": "",
    "copy.records": "",
    "matmul.tiled": "size = 2048\n",
    "matmul.blocked": "size = 2048\n",
}


def from_source_to_verdict(goals):
    prefix = Path(shutil.which("gpucampaign")).parent.parent
    shutil.copytree(prefix / "share/gpucampaign/jobs/own", ".", dirs_exist_ok=True)
    running, _ = timed(["gpucampaign", "copies.toml", "-o", "copies.h5"])
    judging, verdict = timed(["gpucampaign-analyze", "versus", "copies.h5", "staged", "direct"])
    print(card("copies.h5"), verdict, sep="\n")
    lines = len(Path("copies.toml").read_text().splitlines())
    goals.judge(
        running + judging < 10 and lines < 25,
        f"a job of {lines} lines: {running:.1f} s to run, {judging:.1f} s to the verdict",
    )


def as_own_kernel(goals, name, settings):
    _, source = timed(["gpucampaign", "kernels", "--source", name])
    Path(f"{name.partition('.')[2]}.cu").write_text(source)
    job = source[source.index("[[kernel]]") : source.index("*/")]
    Path("again.toml").write_text(f"{job}{settings}precision = 0.002\nmax_samples = 5000\n")
    timed(["gpucampaign", "again.toml", "-o", "again.h5", "--overwrite"])
    built_in, own = harness.read("again.h5", "results/median")[0]
    goals.judge(
        abs(own / built_in - 1) < 0.01, f"{own / built_in - 1:+.2%} as an own kernel: {name}"
    )


def main():
    goals = Goals()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        from_source_to_verdict(goals)
        for name, settings in BUILT_IN.items():
            as_own_kernel(goals, name, settings)
    goals.exit()


if __name__ == "__main__":
    main()
