#!/usr/bin/env python3
"""Checks that Hopper's matmuls have their loads before their arithmetic. It needs only cuobjdump.

ptxas chooses the order, and an unrelated edit can reverse it. The largest kernels are then slower
on short products (kernels/matmul/tuned/hopper/feed_tma.cuh).
"""

import argparse
import re
from pathlib import Path

from gpu_bench import Goals, timed


def loads_come_first(code):
    return re.search(r"\b(UTMALDG|[HIQ]GMMA|DMMA|FFMA)\b", code)[1] == "UTMALDG"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objects", type=Path, nargs="+", help="paths/tma_*.cu.o, under build/obj")
    goals = Goals()
    for path in parser.parse_args().objects:
        _, sass = timed(["cuobjdump", "-sass", path])
        found = [loads_come_first(code) for code in sass.split("Function :") if "UTMALDG" in code]
        goals.judge(
            bool(found) and all(found), f"{sum(found)} of {len(found)} kernels in {path.name}"
        )
    goals.exit()


if __name__ == "__main__":
    main()
