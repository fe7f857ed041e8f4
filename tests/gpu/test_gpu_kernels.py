"""Every kernel on a real GPU, at sizes meant to break it."""

import shutil
import subprocess

import pytest

import harness
import kernel_cases

NO_SUCH_KERNEL = (
    "skipped: cublasLtMatmulAlgoGetHeuristic",
    "skipped: cuBLASLt has no algorithm",
    "skipped: this path has no kernel",
    "skipped: this data type needs",
)
needs_sanitizer = pytest.mark.skipif(
    not shutil.which("compute-sanitizer"), reason="no compute-sanitizer"
)


def failures(verdicts, excuses=NO_SUCH_KERNEL):
    assert "ok" in verdicts.values()
    return {c: v for c, v in kernel_cases.not_ok(verdicts).items() if not v.startswith(excuses)}


def everything(plane, *products):
    movers = ["copy.tuned", "copy.vendor", "transfer.upload", "transfer.download"]
    return [
        *kernel_cases.portable(plane, products[0]),
        *(f"{kernel}[{plane}]" for kernel in movers),
        *(case for product in products for case in kernel_cases.ceilings(product)),
    ]


def test_awkward_sizes(gpu_worker):
    ids = everything("width=1,height=1", "m=1,n=1,k=1", "m=1,n=4099,k=3", "m=3,n=2,k=100003")
    ids += everything("width=4099,height=1021", "m=1021,n=769,k=517", "m=2304,n=2560,k=328")
    ids += ["copy.direct[width=999,height=99,block_x=24,items=3]", "matmul.tiled[k=9,tile=5]"]
    assert failures(kernel_cases.check([gpu_worker], ids)[0]) == {}


def test_more_than_two_to_the_31_elements(gpu_worker):
    ids = kernel_cases.portable("width=65539,height=32771", "m=46349,n=46351,k=3")
    ids += ["copy.tuned[width=65539,height=65537]", "copy.linear[width=65539,height=65537]"]
    ids += kernel_cases.ceilings("m=46349,n=46352,k=8")[:-7]
    ids += kernel_cases.ceilings("m=65544,n=8,k=32776")[:-7]
    verdicts, _ = kernel_cases.check([gpu_worker], ids)
    excuses = (*NO_SUCH_KERNEL, "skipped: needs")
    if all(verdict.startswith(excuses) for verdict in verdicts.values()):
        pytest.skip(verdicts[ids[0]])
    assert failures(verdicts, excuses) == {}


@needs_sanitizer
@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_clean_under_compute_sanitizer(gpu_worker, tool):
    ids = everything("width=131,height=67", "m=37,n=70,k=45")
    ids = [case for case in ids if not case.startswith("matmul.tuned")]
    command = ["compute-sanitizer", "--tool", tool, gpu_worker, "--unguarded"]
    verdicts, report = kernel_cases.check(command, ids)
    assert failures(verdicts) == {}
    assert "SUMMARY: 0 " in report, report


@needs_sanitizer
@pytest.mark.usefixtures("gpu_worker")
@pytest.mark.parametrize(("tool", "every"), [("memcheck", 13), ("racecheck", 151)])
def test_a_sample_of_the_tuned_matmuls_is_clean_under_compute_sanitizer(tool, every):
    """One size has thousands of candidates and plans, and racecheck takes seconds for some."""
    program = [harness.BUILD / "tests" / "tuned-candidates", "", "520x", str(every)]
    command = ["compute-sanitizer", "--tool", tool, *program]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "right " in done.stdout
    assert "SUMMARY: 0 " in done.stdout, done.stdout
