"""Recovery, on PoCL: seeded kills with --resume, then allocations a tenth as long as the job.

    PYTHONPATH=tests python tests/bench/kills.py [--kills 100] [--seed 1]

After each kill the journal is read without the product. Every sample in it must be in the next
journal and in the final file, in the same place and once.
"""

import argparse
import collections
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness
from cluster import kills, support


def whole_run_seconds(job):
    """Of a second run, since the first one also compiles."""
    for _ in range(2):
        start = time.monotonic()
        assert harness.run(job, "--overwrite", ranks=2).returncode == 0
    return time.monotonic() - start


def random_kills(wanted, seed):
    generator, victims, campaigns = random.Random(seed), [], 0
    with tempfile.TemporaryDirectory() as folder:
        # Half, so that a campaign is killed several times, and a resumed run also near its end.
        seconds = whole_run_seconds(kills.write_job(Path(folder), kills.BENCHES)[0]) / 2

    def await_moment(*_):
        time.sleep(generator.uniform(0, seconds))

    while len(victims) < wanted:
        with tempfile.TemporaryDirectory() as folder:
            victims += kills.kill_and_resume(
                Path(folder), generator, wanted - len(victims), await_moment
            )
        campaigns += 1
        print(f"{len(victims)} of {wanted}", file=sys.stderr)
    print(f"{len(victims)} kills, each within {seconds:.1f} s of a start, in {campaigns} campaigns")
    for column in zip(*victims, strict=True):
        print("  " + ", ".join(f"{n} {what}" for what, n in collections.Counter(column).items()))


def short_allocations():
    """Each ends with SIGKILL to every process, and no warning."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tables = [support.bench(4, first=20_000 + 4 * i, soak=0.5) for i in range(12)]
        job, output = support.write_job(folder, *tables, min_samples=200, max_samples=200)
        seconds = whole_run_seconds(job)
        output.unlink()
        allocations, status = 0, None
        while status != 0:
            allocations += 1
            assert allocations < 100, "the job makes no progress"
            with support.Campaign(job, "--resume", ranks=2, env=kills.environment(folder)) as run:
                try:
                    status = run.process.wait(seconds / 10)
                except subprocess.TimeoutExpired:
                    family = run.family()
                    support.send(family, signal.SIGKILL)
                    support.wait_for_end(family)
        assert support.statuses(output) == [["ok"] * 48] * 2
    print(f"a job of {seconds:.1f} s finished in {allocations} allocations of {seconds / 10:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    random_kills(options.kills, options.seed)
    short_allocations()


if __name__ == "__main__":
    main()
