"""The ptxas of CUDA 12.0 loses a value that a loop carries from one turn to the next, if its
register starts without a value. Tiles of C then land in the wrong place."""

import shutil

import pytest

import harness
from tuned.unset_registers import kernels, unset_registers

HOPPER_OBJECTS = sorted(harness.BUILD.glob("obj/cuda12/kernels/**/*_sm90a.cu.o"))
LOOP = """
    mov.u32 %r1, 0;
$L__BB0_1:
    ld.shared.u32 %r2, [%r1+4];
    setp.ne.s32 %p1, %r2, 0;
    @%p1 st.shared.u32 [%r1], %r3;
    mov.u32 %r3, %r2;
    @%p1 bra $L__BB0_1;
    ret;
"""


def test_a_value_that_only_the_last_turn_sets_is_unset():
    assert unset_registers(LOOP) == {"%r3"}
    assert unset_registers("mov.u32 %r3, 0;" + LOOP) == set()


@pytest.fixture(scope="module")
def hopper_kernels():
    if not HOPPER_OBJECTS or not shutil.which("cuobjdump"):
        pytest.skip("this needs cuobjdump, and Hopper's kernels as CUDA 12 compiles them")
    found = {}
    for path in HOPPER_OBJECTS:
        found |= kernels(harness.cuobjdump("-ptx", path))
    assert found
    return found


def test_cuda_12_leaves_no_register_of_a_hopper_kernel_unset(hopper_kernels):
    assert [name for name, body in hopper_kernels.items() if unset_registers(body)] == []


def test_the_values_that_it_starts_with_stay_in_registers(hopper_kernels):
    """In local memory they cost an H100 17% in i8."""
    assert [name for name, body in hopper_kernels.items() if ".local" in body] == []
