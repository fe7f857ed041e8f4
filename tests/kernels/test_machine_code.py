"""What nvcc made of the kernels. These tests need no GPU."""

import functools
import os
import re
import shutil
import subprocess

import pytest

import harness
from harness import cuobjdump

WORKERS = sorted(harness.BUILD.glob("gpucampaign-worker-cuda*"))
# The oldest architecture of each toolkit's worker, then those that all have.
OLDEST = {"cuda12": ["sm_61"], "cuda13": []}
COMMON = ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"]
# A mangled name starts with the length and the name of its namespace, which is the variant.
FUNCTION = re.compile(r"_ZN(\d+)(copy_\w+)")

pytestmark = [
    pytest.mark.skipif(not WORKERS, reason="no CUDA worker was built"),
    pytest.mark.skipif(not shutil.which("cuobjdump"), reason="cuobjdump is not on PATH"),
    pytest.mark.parametrize("worker", [path.name.rpartition("-")[2] for path in WORKERS]),
]


@functools.cache
def accesses(worker):
    """{(architecture, variant of a copy): its memory operations}, as L and S for global loads and
    stores, l and s for shared ones, | for a barrier and a space for a branch."""
    letters = {"LDG": "L", "STG": "S", "LDS": "l", "STS": "s", "BAR": "|", "BRA": " ", "EXIT": " "}
    found = {}
    sass = cuobjdump("-sass", harness.BUILD / "obj" / worker / "portable.o")
    for code in sass.split("code for ")[1:]:
        heading, *functions = code.split("Function : ")
        arch = heading.split()[0]
        for function in functions:
            if named := FUNCTION.match(function):
                variant = named[2][: int(named[1])]
                operations = re.findall(r" (LDG|STG|LDS|STS|BAR|BRA|EXIT)\b", function)
                found[arch, variant] = "".join(letters[operation] for operation in operations)
    return found


def each_architecture(worker, variant):
    patterns = {arch: code for (arch, name), code in accesses(worker).items() if name == variant}
    assert patterns
    return patterns.items()


@pytest.mark.parametrize("items", [2, 4])
def test_direct_alternates_loads_and_stores(worker, items):
    for arch, pattern in each_architecture(worker, f"copy_direct_16_16_{items}"):
        assert "LS" * items in pattern.split(), (arch, pattern)
        assert "LL" not in pattern, (arch, pattern)


@pytest.mark.parametrize("items", [2, 4])
def test_registers_loads_everything_before_it_stores(worker, items):
    for arch, pattern in each_architecture(worker, f"copy_registers_16_16_{items}"):
        assert "L" * items + "S" * items in pattern.split(), (arch, pattern)
        assert "s" not in pattern, (arch, pattern)


@pytest.mark.parametrize(
    ("variant", "order"),
    [
        ("copy_restrict_16_16_2", "LLSS"),
        ("copy_tile_32_8", "LS" * 4),
        ("copy_strip_32_16_4", "LS" * 4),
        ("copy_lines_0_2", "LLSS"),
        ("copy_scalars_4", "LLLLSSSS"),
    ],
)
def test_the_controls_have_the_order_that_the_answers_speak_of(worker, variant, order):
    for arch, pattern in each_architecture(worker, variant):
        assert order in pattern.replace(" ", ""), (arch, pattern)


def test_shared_really_passes_through_shared_memory(worker):
    for arch, pattern in each_architecture(worker, "copy_shared_16_16_2"):
        before, after = pattern.replace(" ", "").split("|")
        assert (before, sorted(after)) == ("LLss", sorted("llSS")), (arch, pattern)


def test_the_needless_barrier_is_kept(worker):
    assert all("|" in code for _, code in each_architecture(worker, "copy_columns_1"))
    assert all("|" not in code for _, code in each_architecture(worker, "copy_columns_0"))


def test_every_architecture_has_machine_code_and_newer_ones_have_ptx(worker):
    chosen = os.environ.get(f"{worker.upper()}_ARCHS", "").split()
    wanted = [f"sm_{arch}" for arch in chosen] or OLDEST.get(worker, []) + COMMON
    assert {arch for arch, _ in accesses(worker)} == set(wanted)
    program = harness.BUILD / f"gpucampaign-worker-{worker}"
    assert f"{wanted[0]}.ptx" in cuobjdump("--list-ptx", program)


def test_the_runtime_is_static_and_no_gpu_library_is_needed_to_start(worker):
    def needed(program):
        header = subprocess.run(["readelf", "-d", program], capture_output=True, text=True)
        return " ".join(re.findall(r"NEEDED.*\[(.*)\]", header.stdout))

    assert "libc.so" in needed(harness.PROGRAM)
    assert not re.search("libcu|libnv|OpenCL", needed(harness.PROGRAM))
    assert not re.search(
        "libcu|libnv|mpi|hdf5", needed(harness.BUILD / f"gpucampaign-worker-{worker}")
    )
