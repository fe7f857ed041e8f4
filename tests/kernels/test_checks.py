"""Every kind of mistake in a kernel is found, named, and given no time."""

import re
from pathlib import Path

import numpy as np
import pytest

import harness

JOB = Path(__file__).parent / "broken" / "job.toml"
WORDS = "expected 0x[0-9a-f]{8}, found 0x[0-9a-f]{8}"
VICTIM = r"c\[112\] \(row 5, column 7\): expected \S+, found "


@pytest.fixture(scope="module")
def results(any_device, tmp_path_factory):
    output = tmp_path_factory.mktemp("broken") / "out.h5"
    done = harness.run(JOB, "-o", output, env=any_device)
    assert done.returncode == 1, done.stderr
    return harness.results(output)


def result_of(results, family, fault):
    (result,) = (r for i, r in results.items() if f"user.{family}[" in i and f"FAULT={fault}," in i)
    return result


@pytest.mark.parametrize(
    ("family", "fault", "message"),
    [
        ("copy", 1, rf"dst\[1234\] \(row 24, column 34\): {WORDS}: .*never written.*added to"),
        ("copy", 2, rf"dst\[1\] \(row 0, column 1\): {WORDS}"),
        ("copy", 3, rf"dst\[1850\]: {WORDS}: a write past the end"),
        ("copy", 4, rf"dst\[-1\]: {WORDS}: a write before the start"),
        ("copy", 5, rf"dst\[1216\] \(row 24, column 16\): {WORDS}: .*never written.*added to"),
        ("copy", 6, rf"dst\[500\] \(row 10, column 0\): {WORDS}"),
        ("copy", 7, rf"src\[9\]: {WORDS}: an input was changed"),
        ("copy", 8, r"dst\[77\] \(row 1, column 27\): expected \S+, found 0x00000000"),
        ("matmul", 1, VICTIM + r"\S+: .*never written.*added to"),
        ("matmul", 2, r"c\[0\] \(row 0, column 0\): .* must be exact.*"),
        ("matmul", 3, rf"c\[399\]: {WORDS}: a write past the end"),
        ("matmul", 4, VICTIM + r"\S+: .* must be exact.*"),
        ("matmul", 5, r"c\[111\] \(row 5, column 6\): .* must be exact.*"),
        ("matmul", 6, r"c\[\d+\] .* exceeds the tolerance, 4.3e-05"),
        ("matmul", 7, r"c\[\d+\] .* exceeds the tolerance, 4.3e-05"),
        ("matmul", 8, VICTIM + r"-?nan: .*"),
        ("matmul", 9, r"c\[0\] .* found -?nan: .*"),
        ("matmul", 10, VICTIM + r".* exceeds the tolerance, 4.3e-05"),
    ],
)
def test_a_mistake_is_found_and_located(results, family, fault, message):
    result = result_of(results, family, fault)
    assert result["status"] == "wrong"
    assert re.fullmatch(message, result["message"]), result["message"]
    assert np.isnan(result["median"])
    assert result["sample_count"] <= 0


def narrow_result(results, c_dtype, fault):
    return result_of(
        {i: r for i, r in results.items() if f"c_dtype={c_dtype}," in i}, "narrow", fault
    )


@pytest.mark.parametrize("c_dtype", ["f16", "bf16"])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (1, VICTIM + r"\S+: .*never written.*added to"),
        (2, r"c\[399\]: found 0x0000: a write past the end"),
        (3, VICTIM + r"\S+: .* rounded once to the nearest"),
        (4, r"c\[\d+\] .* exceeds the tolerance, \S+|.* rounded once.*"),
        (5, r"c\[\d+\] \(row 5, .*(sums stay in f32|rounded once.*)"),
        (6, VICTIM + r".* exceeds the tolerance, \S+"),
        (7, VICTIM + r"-?nan: .*"),
        (8, r"c\[\d+\] \(row 5, .*(sums stay in f32|rounded once.*)"),
    ],
)
def test_a_mistake_in_a_narrow_c_is_found(results, c_dtype, fault, message):
    result = narrow_result(results, c_dtype, fault)
    assert result["status"] == "wrong"
    assert re.fullmatch(message, result["message"]), result["message"]


@pytest.mark.parametrize("c_dtype", ["f16", "bf16"])
def test_a_narrow_c_that_is_rounded_once_passes(results, c_dtype):
    result = narrow_result(results, c_dtype, 0)
    assert (result["status"], result["sample_count"]) == ("ok", 6)
    assert result["max_error"] < result["tolerance"] / 2


def test_right_kernels_pass_beside_the_wrong_ones(results):
    built_in = results["copy.linear[width=50,height=37,block=256,cache=hot]"]
    for result in (result_of(results, "copy", 0), result_of(results, "matmul", 0), built_in):
        assert (result["status"], result["sample_count"]) == ("ok", 6)


def test_honest_rounding_is_measured_and_well_inside_the_tolerance(results):
    result = result_of(results, "matmul", 0)
    assert 1e-7 < result["max_error"] < result["tolerance"] / 2
