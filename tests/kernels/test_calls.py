"""Calls, as far as they run without a GPU: NumPy on PoCL, and nvcc's libraries."""

import re
import socket
import subprocess
import sys

import numpy as np
import pytest

import harness
from kernels import own_jobs
from kernels.own_jobs import buffer

SOURCE = """
import os, sys, time
import numpy as np
from helpers.constants import SCALE

kept = {}

def reference(b, c):
    kept["answer"] = b.astype(np.float64) + SCALE * c
    return kept["answer"]

def writes(a, b, c, n, ROWS, QUIET):
    assert (b.shape, b.dtype, ROWS, QUIET) == ((4, n // 4), np.float32, 7, False)
    print("x" * 100_000, "\\udc80")
    time.sleep(0.002)
    a[:] = b + SCALE * c

def drops_last(a, b, c, n):
    a.flat[:-1] = (b + SCALE * c).flat[:-1]

def keeps_answer(a, b, c, n):
    return kept.setdefault("mine", b + SCALE * c)

def borrows_answer(a, b, c, n):
    return kept["answer"]

def changes_input(a, b, c, n):
    b += SCALE * c
    return b

def transposes(a, b, c, n):
    return (b + SCALE * c).T

def raises(a, b, c, n):
    print("an earlier case")
    return n // 0

def vanishes(a, b, c, n):
    os._exit(5)

def exits(a, b, c, n):
    sys.exit(3)

def narrow(x):
    return x.astype(np.float64) / 3, x.astype(np.float64) / 3, x * 1024.0 - 1e-3

def by_search(x):
    '''The nearest of all values of each type. A third of these inputs is never a tie.'''
    exponents = np.arange(-40, 3)[:, None]
    bf16 = (np.arange(128, 256) * 2.0 ** (exponents - 7)).ravel()
    e4m3 = (np.arange(16) * 2.0 ** (exponents[exponents >= -6, None] - 3)).ravel()
    nearest = lambda values: values[abs(abs(x[:, None]) / 3 - values).argmin(1)]
    whole = (x * 1024).astype(int)
    return np.sign(x) * nearest(np.append(bf16, 0)), np.sign(x) * nearest(e4m3), whole
"""
DIVISION_LINE = 1 + SOURCE.splitlines().index("    return n // 0")
FUNCTIONS = (
    *("drops_last", "keeps_answer", "borrows_answer", "changes_input"),
    *("transposes", "raises", "vanishes", "exits", "absent", "writes"),
)
TRIAD = {
    "name": "triad",
    "sizes": {"n": 1000},
    "buffers": {
        name: {"type": "f32", "shape": [4, "n / 4"], "role": role}
        for name, role in zip("abc", ("out", "in", "in"), strict=True)
    },
    "reference": "reference",
}
REFERENCE = {"name": "reference", "family": "triad", "source": "triad.py", "call": "reference"}
REFERENCE["args"] = ["b", "c"]


def environment(**more):
    return harness.environment(**{"GPUCAMPAIGN_PYTHON": sys.executable} | more)


@pytest.fixture
def folder(tmp_path):
    return with_sources(tmp_path)


def with_sources(path):
    (path / "helpers").mkdir()
    (path / "helpers" / "constants.py").write_bytes(b"SCALE = 1 // 1 / 4  # \xbc\r\n")
    (path / "triad.py").write_text(SOURCE)
    return path


def job_of(*kernels, family=TRIAD):
    bench = {"kernel": [kernel["name"] for kernel in kernels or [REFERENCE]]}
    return {"devices": "any", "family": [family], "kernel": [REFERENCE, *kernels], "bench": [bench]}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = with_sources(tmp_path_factory.mktemp("calls"))
    common = {"family": "triad", "source": "triad.py"}
    kernels = [common | {"name": name, "call": name} for name in FUNCTIONS]
    kernels[-1]["parameters"] = {"ROWS": 7, "QUIET": False}
    compiled = {"source": str(own_jobs.EXAMPLES / "triad.cu"), "entry": "plain", "block": 256}
    compiled |= {"family": "triad", "grid": "cdiv(n, 256)"}
    kernels += [
        compiled | {"name": "compiled", "args": ["a", "b", "c", "n", 0.25]},
        compiled | {"name": "compiled_short", "args": ["a", "b", "c", "n - 1", 0.25]},
        {"name": "host", "family": "triad", "source": compiled["source"], "call": "launch"},
    ]
    return own_jobs.by_kernel(own_jobs.campaign(folder, job_of(*kernels), environment())[1])


def test_a_numpy_reference_judges_compiled_kernels(found):
    statuses = [found[name]["status"] for name in ("compiled", "compiled_short", "host")]
    assert statuses == ["ok", "wrong", "skipped"]


def test_a_function_on_the_host_is_timed_in_full_and_may_print(found):
    result = found["writes"]
    assert (result["status"], result["message"]) == ("ok", "")
    assert result["min"] > 0.002
    assert (result["timer"], "host_work" in result["flags"]) == ("host", True)
    assert f"numpy {np.__version__}" in result["kernel_compiler"]


@pytest.mark.parametrize("name", FUNCTIONS[:4])
def test_a_short_cut_is_wrong(found, name):
    assert found[name]["status"] == "wrong"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("raises", ["ZeroDivisionError", f'triad.py", line {DIVISION_LINE}', "return n // 0"]),
        ("exits", ["SystemExit"]),
        ("absent", ["triad.py", "absent"]),
        ("transposes", ["(250, 4)", "(4, 250)"]),
    ],
)
def test_a_failure_is_an_error_that_says_why(found, name, words):
    assert found[name]["status"] == "error"
    assert [word for word in words if word not in found[name]["message"]] == []


def test_a_death_is_not_explained_by_what_an_earlier_case_printed(found):
    assert found["vanishes"]["message"].endswith("status 5")


def test_results_are_rounded_to_the_nearest_value_of_their_type(folder):
    buffers = {name: buffer(name, "n", "out", tolerance=0) for name in ("bf16", "e4m3", "i32")}
    family = TRIAD | {"sizes": {"n": 200}, "buffers": buffers | {"x": buffer("e4m3", "n", "in")}}
    job = job_of(REFERENCE | {"name": "search", "call": "by_search", "args": ["x"]}, family=family)
    job["kernel"][0] = REFERENCE | {"call": "narrow", "args": ["x"]}
    (result,) = own_jobs.campaign(folder, job, environment())[1].values()
    assert (result["status"], result["message"]) == ("ok", "")


@pytest.mark.parametrize(
    ("first_line", "python", "missing"),
    [("import no_such_module", sys.executable, "no_such_module"), ("", "/no/python", "/no/python")],
)
def test_what_a_host_lacks_is_said_before_anything_is_timed(folder, first_line, python, missing):
    (folder / "triad.py").write_text(first_line + SOURCE)
    job = own_jobs.write(folder / "job.toml", job_of())
    done = harness.run(job, "-o", folder / "out.h5", env=environment(GPUCAMPAIGN_PYTHON=python))
    warning, start, *_ = done.stderr.splitlines()
    assert socket.gethostname() in warning
    assert missing in warning
    assert start.startswith("Measuring")
    (result,) = harness.results(folder / "out.h5").values()
    assert (done.returncode, result["status"], missing in result["message"]) == (1, "error", True)


def test_a_pytorch_without_bytecode_gets_it_in_the_cache(tmp_path):
    """The import of this stand-in waits until another process has compiled one of its modules."""
    package = tmp_path / "site" / "torch"
    package.mkdir(parents=True)
    (package / "later.py").write_text("")
    (package / "__init__.py").write_text(
        "import importlib.util, os, time\n"
        "while not os.path.exists(importlib.util.find_spec('torch.later').cached):\n"
        "    time.sleep(0.01)\n"
    )
    script = "from runner.bytecode import compiling_ahead\nwith compiling_ahead(): import torch"
    path = f"{package.parent}:{harness.ROOT}/kernels/own/call"
    env = {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1", "XDG_CACHE_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-S", "-c", script], env=env, check=True, timeout=100)
    (compiled,) = tmp_path.rglob("later.*.pyc")
    assert compiled.is_relative_to(tmp_path / "gpucampaign")


def test_a_change_to_an_imported_module_is_a_change_of_the_kernel(folder):
    job = own_jobs.write(folder / "job.toml", {"measure": own_jobs.MEASURE} | job_of())
    assert harness.run(job, "-o", folder / "out.h5", env=environment()).returncode == 0
    assert "SCALE = 1 // 1" in harness.read(folder / "out.h5", "sources/includes")[0]
    (folder / "helpers" / "constants.py").write_text("SCALE = 1 // 1 / 2\n")
    assert harness.run(job, "-o", folder / "out.h5", "--resume", env=environment()).returncode == 2


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ({"block": 32}, "block"),
        ({"call": "reference(b, c)"}, "call"),
        ({"arrays": "jax"}, "arrays"),
        ({"options": ["-O3"]}, "options"),
        ({"args": ["b", "stream"]}, "args"),
        ({"source": str(own_jobs.EXAMPLES / "triad.cu"), "arrays": "numpy"}, "arrays"),
    ],
)
def test_a_bad_key_is_refused_at_its_line(folder, change, key):
    job = own_jobs.write(folder / "job.toml", job_of() | {"kernel": [REFERENCE | change]})
    lines = job.read_text().splitlines()
    number = next(i for i, line in enumerate(lines, 1) if line.startswith(f"{key} ="))
    done = harness.run(job, "--dry-run")
    assert (done.returncode, f"job.toml:{number}:" in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize("kind", ["call", "python"])
def test_a_new_job_is_valid(tmp_path, kind):
    assert harness.run("new", kind, tmp_path / "mine").returncode == 0
    done = harness.run(tmp_path / "mine.toml", "--dry-run")
    assert done.returncode == 0
    assert any(int(n) % 2 for n in re.findall(r"\[n=(\d+)", done.stdout)), "no size is awkward"
