"""What the GPU benchmarks share: running a job, and printing goals as met or missed."""

import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import harness

ENVIRONMENT = harness.environment(devices=None)


def timed(command):
    """Runs a command that must succeed. Returns its wall time and its output."""
    start = time.monotonic()
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return time.monotonic() - start, done.stdout


def campaign(job, output, *options):
    """Runs a job on one device. Returns its wall time and its results."""
    seconds, _ = timed(harness.command(job, "-o", output, "--overwrite", "--quiet", *options))
    return seconds, harness.results(output)


def card(output):
    columns = ("name", "driver", "compiler")
    return ", ".join(harness.read(output, f"devices/{column}")[0] for column in columns)


class Goals:
    def __init__(self):
        self.missed = 0

    def judge(self, met, text):
        self.missed += not met
        print(f"{'met   ' if met else 'MISSED'} {text}", flush=True)

    def exit(self):
        sys.exit(1 if self.missed else 0)
