"""Which process takes a test and when, whether it may skip, and the device that it runs on."""

import functools
import subprocess

import pytest

import harness

# By folder. The cluster's many ranks would starve each other, and the other two would compile the
# smoke job's kernels twice.
GROUPS = {"cluster": "cluster", "measure": "smoke", "release": "smoke"}
# The long groups start first, so that none of them is left to run alone at the end.
EARLY_GROUPS = [
    *("cluster", "gpu", "smoke", "test_own_families", "test_launches", "test_docs"),
    *("test_oclgrind", "test_checks", "test_nvcc", "test_install", "test_machine_code"),
    *("test_report", "test_plain_cuda", "test_damage", "test_browser", "test_package"),
]
# Every test of these slow files is `long`, since building the kernels takes half of the twelve
# minutes that scripts/test may take.
LONG_FILES = {
    *("analysis/test_history", "analysis/test_node", "analysis/test_plot", "docs/test_install"),
    *("analysis/test_real_cards", "analysis/test_repeats", "analysis/test_versions"),
    *("cluster/test_cards", "cluster/test_node_checks", "cluster/test_resume"),
    *("cluster/test_slurm", "cluster/test_verdicts", "kernels/test_hashes", "kernels/test_nvcc"),
    *("kernels/test_oclgrind", "store/test_agreement", "store/test_damage"),
    *("analysis/test_architectures", "cluster/test_faults", "kernels/test_calls"),
    *("kernels/test_outliers", "kernels/test_probes", "release/test_release"),
    *("store/test_output", "store/test_resume"),
}


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips",
        action="store_true",
        help="fail a test that skips for anything but a missing GPU",
    )


def needs_gpu(item):
    device = item.callspec.params.get("any_device") if hasattr(item, "callspec") else None
    return "gpu_worker" in item.fixturenames or device == "gpu"


def group_of(item):
    """Of several pytest workers, one takes all tests of a file, or of one of the GROUPS. One also
    takes all that use the GPU."""
    return "gpu" if needs_gpu(item) else GROUPS.get(item.path.parent.name, item.path.stem)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
        if f"{item.path.parent.name}/{item.path.stem}" in LONG_FILES:
            item.add_marker(pytest.mark.long)
    places = {group: place for place, group in enumerate(EARLY_GROUPS)}
    items.sort(key=lambda item: places.get(group_of(item), len(places)))


def fail_if_skipped(report):
    if report.skipped and not hasattr(report, "wasxfail"):
        *_, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"With --no-skips, only a missing GPU excuses a test. {reason}"


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    if item.config.getoption("--no-skips") and report.skipped:
        lacks_gpu = needs_gpu(item) and not cuda_workers_with_a_gpu()
        if not lacks_gpu:
            fail_if_skipped(report)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if collector.config.getoption("--no-skips"):
        fail_if_skipped(report)
    return report


@functools.cache
def cuda_workers_with_a_gpu():
    def serves(worker):
        """It launches nothing, since a wrong result must fail the tests and not skip them."""
        done = subprocess.run([worker, "--list"], capture_output=True, text=True, check=False)
        assert done.returncode in (0, 2), done.stderr
        # After the name comes the reason why the worker cannot serve the device.
        return any(line.endswith("  ") for line in done.stdout.splitlines())

    return [w for w in sorted(harness.BUILD.glob("gpucampaign-worker-cuda*")) if serves(w)]


@pytest.fixture(scope="session")
def gpu_worker():
    """The newest CUDA worker that runs here."""
    if not cuda_workers_with_a_gpu():
        pytest.skip("there is no NVIDIA GPU that a CUDA worker can use")
    return cuda_workers_with_a_gpu()[-1]


@pytest.fixture(scope="session", params=["pocl", "gpu"])
def any_device(request):
    """An environment for PoCL, and then one for the GPU."""
    if request.param == "gpu":
        request.getfixturevalue("gpu_worker")
        return harness.environment(devices=None)
    return harness.environment()
