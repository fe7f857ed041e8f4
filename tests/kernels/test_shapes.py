"""Grids longer than a device allows along an axis are folded, and still cover everything."""

import harness
import kernel_cases

FOLDED = [
    "copy.linear[width=70001,height=33,block=32]",
    "copy.planar[width=3,height=70001,block=2]",
    "copy.planar[width=140003,height=3,block=2]",
    "copy.direct[width=3,height=1100001]",
    "matmul.naive[m=140001,n=3,k=2,tile=2]",
]


def test_folded_grids_under_opencl():
    worker = harness.BUILD / "gpucampaign-worker-opencl"
    verdicts, _ = kernel_cases.check([worker], FOLDED, env=harness.environment())
    assert kernel_cases.not_ok(verdicts) == {}


def test_folded_grids_under_cuda(gpu_worker):
    verdicts, _ = kernel_cases.check([gpu_worker], FOLDED)
    assert kernel_cases.not_ok(verdicts) == {}
