"""Own families and sweeps, from a job to a verdict. Most tests read one campaign."""

import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

import harness
from kernels import own_jobs
from kernels.own_jobs import MEASURE, buffer, by_kernel, campaign

SOURCE = str(Path(__file__).parent / "families" / "faults.cu")
# By type: its width, and whether its last bit may differ.
TYPES = {
    "f64": (8, True),
    "f16": (2, True),
    "bf16": (2, True),
    "i64": (8, False),
    "i8": (1, False),
    "e4m3": (1, True),
}
FAULTS = {
    "zeros": (1, "out[", "found 0:"),
    "nan": (2, "out[77]", "found nan"),
    "one": (3, "out[77]", "the tolerance is 0.0001"),
    "unwritten": (4, "out[77]", "never written"),
    "input": (5, "in[77]", "an input was changed"),
    "past": (6, "out[1001]", "past the end"),
}
BAD_REFERENCES = {
    "nan": (2, "out[77] is NaN"),
    "unwritten": (4, "out[77] is never written"),
    "unsteady": (8, "in one run and"),
    "input": (5, "an input was changed"),
    "zeros": (1, "out is all zero"),
}


def family(name, buffers, entry, kernels, n=1001, **more):
    """A job whose kernels, the first of them the reference, differ in their last arguments."""
    shape = {"block": 64, "grid": "n / 64 + 1"} if entry == "floats" else {"block": 1, "grid": 1}
    common = {"family": name, "source": SOURCE, "entry": entry} | shape
    tables = [common | {"name": f"{name}.{k}", "args": [*buffers, *v]} for k, v in kernels.items()]
    declared = {"name": name, "sizes": {"n": n}, "buffers": buffers, "reference": tables[0]["name"]}
    bench = {"kernel": [table["name"] for table in tables]}
    return {"family": [declared | more], "kernel": tables, "bench": [bench]}


def floats(name, kernels, **more):
    buffers = {"out": buffer("f32", "n", "out"), "in": buffer("f32", "n", "in")}
    return family(name, buffers, "floats", kernels, **more)


def typed(kind):
    width, _ = TYPES[kind]
    buffers = {"out": buffer(kind, "n", "out"), "in": buffer(kind, "n", "in")}
    changes = {"same": (0, 0), "low": (5 * width, 1), "high": (6 * width - 1, 0x40)}
    if width < 4:
        changes["past"] = (1001 * width, 1)
    return family(kind, buffers, "bytes", {k: [1001 * width, *v] for k, v in changes.items()})


def all_families():
    faults = {name: ["n", 0.5, fault] for name, (fault, _, _) in FAULTS.items()}
    right = {"right": ["n", 0.5, 0], "rounded": ["n", "1.0 / 2", 7], "whole": ["n", 1, 0]}
    yield floats("f", right | faults | {"real": [0.5, 0.5, 0]})
    yield floats("exact", {"right": ["n", 2, 0], "rounded": ["n", 2, 7]}, tolerance=0)
    for name, (fault, _) in BAD_REFERENCES.items():
        yield floats(name, {"reference": ["n", 1, fault], "right": ["n", 1, 0]})
    yield floats("marker", {"right": ["n", 1, 9], "one": ["n", 1, 10]})
    uneven = {"right": ["n", 1, 11], "rounded": ["n", 1.000001, 11], "lazy": ["n", 1, 12]}
    yield floats("uneven", uneven)
    yield floats("uneven_allowed", uneven, tolerance=1e-4)
    buffers = {"out": buffer("f32", "n", "inout"), "in": buffer("f32", "n", "in")}
    for name, step in (("slight", 1e-5), ("step", 1e-2)):
        yield family(name, buffers, "floats", {"right": ["n", step, 13], "idle": ["n", 0, 13]})
    buffers = {"out": buffer("f32", 1, "out"), "in": buffer("f32", "n", "in")}
    orders = {"forwards": ["n", 0], "backwards": ["n", 1], "short": ["n - 999", 0]}
    yield family("order", buffers, "sum", orders, n=1 << 20)
    yield from map(typed, TYPES)
    buffers = {
        "out": buffer("i32", 1, "out"),
        "whole": buffer("i32", "n", "in", fill=[-3, "n / 100"]),
        "real": buffer("f32", "n", "in", fill=[2.5, 3]),
    }
    yield family(
        "ranges", buffers, "ranges", {"claimed": ["n", 0], "found": ["n", 1], "ends": ["n", 2]}
    )


@pytest.fixture(scope="module")
def judged(tmp_path_factory, any_device):
    job = own_jobs.joined(list(all_families()))
    return by_kernel(campaign(tmp_path_factory.mktemp("families"), job, any_device)[1])


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_wrong_and_named(judged, name):
    _, place, cause = FAULTS[name]
    result = judged[f"f.{name}"]
    assert result["status"] == "wrong"
    assert result["message"].startswith(place)
    assert cause in result["message"]


def test_the_tolerance_allows_roundings_and_another_order(judged):
    for name in ("f.rounded", "order.backwards"):
        assert judged[name]["status"] == "ok", judged[name]["message"]
        assert 0 < judged[name]["max_error"] < judged[name]["tolerance"] < 3e-4
    assert judged["exact.rounded"]["status"] == judged["order.short"]["status"] == "wrong"


def test_large_elements_hide_no_wrong_ones(judged):
    assert judged["marker.one"]["message"].startswith("out[77]: expected")
    assert judged["uneven.lazy"]["status"] == "error"
    assert "out cannot be judged: 992 of its 1001 elements" in judged["uneven.lazy"]["message"]
    assert judged["uneven.rounded"]["status"] == judged["uneven_allowed.lazy"]["status"] == "ok"


def test_a_kernel_that_leaves_its_output_alone_never_passes(judged):
    assert [judged[f"step.{name}"]["status"] for name in ("right", "idle")] == ["ok", "wrong"]
    assert judged["slight.idle"]["status"] == "error"
    assert "out changes by less than the tolerance" in judged["slight.idle"]["message"]


def test_numbers_reach_float_parameters_and_no_real_an_integer(judged):
    assert judged["f.whole"]["status"] == "wrong"
    assert judged["exact.right"]["status"] == "ok"
    assert "argument 3 is 0.5, but its parameter is no float" in judged["f.real"]["message"]


def test_only_the_reference_is_unchecked(judged):
    assert "unchecked" in judged["f.right"]["flags"]
    assert "unchecked" not in judged["f.rounded"]["flags"]


@pytest.mark.parametrize("name", BAD_REFERENCES)
def test_a_faulty_reference_is_the_jobs_error(judged, name):
    for kernel in ("reference", "right"):
        result = judged[f"{name}.{kernel}"]
        assert result["status"] == "error"
        assert result["message"].startswith(f"the trusted kernel user.{name}.reference: ")
        assert BAD_REFERENCES[name][1] in result["message"]


@pytest.mark.parametrize("kind", TYPES)
def test_each_type_is_judged_as_itself(judged, kind):
    statuses = [judged[f"{kind}.{name}"]["status"] for name in ("same", "low", "high")]
    assert statuses == ["ok", "ok" if TYPES[kind][1] else "wrong", "wrong"]
    assert judged[f"{kind}.high"]["message"].startswith("out[5]: ")


@pytest.mark.parametrize("kind", ["f16", "i8"])
def test_the_rest_of_the_last_word_is_guarded(judged, kind):
    assert judged[f"{kind}.past"]["message"] == "out[1001]: a write past the end"


def test_inputs_lie_in_their_range(judged):
    assert judged["ranges.found"]["status"] == "ok", judged["ranges.found"]["message"]
    # The job's own inputs meet both ends, so only a probe objects.
    assert judged["ranges.ends"]["message"].startswith("on ")


def test_each_example_is_right_and_its_twin_wrong(tmp_path, any_device):
    jobs = [own_jobs.with_twins(example, tmp_path) for example in own_jobs.PORTABLE]
    for job in jobs:
        job["bench"][0] |= {size: 9001 if size == "n" else 70 for size in job["family"][0]["sizes"]}
    _, results = campaign(tmp_path, own_jobs.joined(jobs), any_device)
    statuses = {name: result["status"] for name, result in by_kernel(results).items()}
    assert statuses == {name: "wrong" if name.endswith(".twin") else "ok" for name in statuses}
    assert list(statuses.values()).count("wrong") == 6


@pytest.mark.usefixtures("gpu_worker")
def test_on_a_gpu_a_cold_launch_that_adds_to_its_output_is_timed_once(tmp_path):
    job = own_jobs.EXAMPLES / "histogram.toml"
    done = harness.run(job, "-o", tmp_path / "out.h5", env=harness.environment(devices=None))
    assert "Passed: 2 ok" in done.stdout, done.stdout


SWEPT = """#include "gpucampaign_kernel.h"
KERNEL void k(GLOBAL float *dst, GLOBAL const float *src) {
    static_assert(ROUNDS > 0, "no rounds");
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < 64; i++) ((GLOBAL volatile float *)dst)[i] = src[i];
    }
#ifdef SPOILT
    dst[9] = 0;
#endif
}
"""


@pytest.fixture(scope="module")
def swept(tmp_path_factory, any_device):
    folder = tmp_path_factory.mktemp("sweep")
    (folder / "k.cu").write_text(SWEPT)
    kernel = {"name": "k", "family": "copy", "source": "k.cu", "args": ["dst", "src"]}
    kernel |= {"parameters": {"ROUNDS": 1, "SPOILT": False, "rounds": 1}, "block": 1, "grid": 1}
    bench = {"kernel": "k", "width": 8, "height": 8, "min_samples": 12, "max_samples": 12}
    bench |= {"ROUNDS": [0, 100000, 1], "SPOILT": [False, True], "rounds": [1, 2]}
    bench["where"] = "ROUNDS == 1 and not (SPOILT && rounds == 2) or rounds + SPOILT == 1"
    job = {"devices": "any", "kernel": [kernel], "bench": [bench]}
    return *campaign(folder, job, any_device), folder / "out.h5"


def test_a_sweep_skips_refused_variants_and_ranks_the_rest(swept):
    summary, results, _ = swept
    assert [r["status"] for r in results.values()] == ["skipped", "ok", "ok", "ok", "wrong"]
    assert "no rounds" in next(iter(results.values()))["message"]
    ranking = summary[summary.index("Best variants of copy") :].splitlines()
    assert "where 3 of 5 passed" in ranking[1]
    assert "best  user.k ROUNDS=1 SPOILT=false" in ranking[2]
    assert ranking[4].endswith("%  user.k ROUNDS=100000 SPOILT=false rounds=1")


def test_a_sweep_says_what_one_models_best_costs_on_another(swept, tmp_path):
    medians = {"First": [0, 4e-3, 1e-3, 1.001e-3, 0], "Second": [0, 2e-3, 3e-3, 5e-3, 0]}
    for name, times in medians.items():
        with h5py.File(shutil.copy(swept[2], tmp_path / f"{name}.h5"), "r+") as file:
            file["devices/name"][0] = file["devices/uuid"][0] = name
            for column, share in (("median", 1), ("ci_low", 0.99), ("ci_high", 1.01)):
                file[f"results/{column}"][0] = [share * time for time in times]
    harness.run("merge", "-o", "both.h5", "First.h5", "Second.h5", cwd=tmp_path)
    summary = harness.run("show", "both.h5", cwd=tmp_path).stdout
    assert "The best of First takes 50.0% longer than the best on Second." in summary
    assert "The best of Second takes 300.0% longer than the best on First." in summary
    (tie,) = [line for line in summary.splitlines() if "cannot be told" in line]
    assert "+0.1%  user.k ROUNDS=1 SPOILT=false rounds=2" in tie


def test_variants_that_never_ran_are_not_called_the_same(swept, tmp_path):
    with h5py.File(shutil.copy(swept[2], tmp_path / "refused.h5"), "r+") as file:
        file["results/status"][...] = "error"
    summary = harness.run("show", "refused.h5", cwd=tmp_path).stdout
    assert "5 failed" in summary
    assert "NO EFFECT" not in summary


def test_a_parameter_without_effect_is_named_and_gets_no_verdict(swept):
    summary, _, output = swept
    findings = summary[summary.index("NO EFFECT") :].splitlines()
    assert findings[1] == "  user.k: rounds = 1, 2"
    assert findings[2].startswith("  Their times")
    sides = [f"user.k[ROUNDS=1,SPOILT=false,rounds={value}]" for value in (1, 2)]
    command = [sys.executable, "-m", "gpucampaign", "versus", output, *sides]
    done = subprocess.run(
        command, cwd=harness.ROOT / "analysis", capture_output=True, text=True, check=False
    )
    assert "no verdict" in done.stdout, done.stderr
    assert "rounds = 1 or 2 changes neither the code nor the launch" in done.stdout


@pytest.mark.parametrize(("fault", "workers"), [(3, 1), (6, 2)])
def test_only_a_stray_write_costs_a_worker(tmp_path, fault, workers):
    kernels = {"right": ["n", 1, 0], "faulty": ["n", 1, fault]}
    (tmp_path / "gpucampaign").write_bytes(harness.PROGRAM.read_bytes())
    real = harness.BUILD / "gpucampaign-worker-opencl"
    (tmp_path / real.name).write_text(
        f'#!/bin/sh\necho >>"{tmp_path}/starts"\nexec "{real}" "$@"\n'
    )
    for name in ("gpucampaign", real.name):
        (tmp_path / name).chmod(0o755)
    job = own_jobs.joined([floats("f", kernels)]) | {"measure": MEASURE}
    path = own_jobs.write(tmp_path / "job.toml", job)
    done = harness.run(path, "-o", tmp_path / "out.h5", program=tmp_path / "gpucampaign")
    assert "1 ok, 0 skipped, 1 failed" in done.stdout, done.stderr
    assert (tmp_path / "starts").read_text().count("\n") == workers


@pytest.mark.parametrize("kind", ["copy", "matmul", "family"])
def test_a_new_job_runs_as_it_is_and_replaces_nothing(tmp_path, kind):
    assert harness.run("new", kind, "mine", cwd=tmp_path).returncode == 0
    written = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert set(written) == {"mine.toml", "mine.cu"}
    (tmp_path / "mine.toml").unlink()
    refused = harness.run("new", "copy", "mine", cwd=tmp_path)
    assert (refused.returncode, "mine.cu exists" in refused.stderr) == (2, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "mine.cu": written["mine.cu"]
    }
    smaller = written["mine.toml"].replace("4096", "70").replace("512", "70")
    (tmp_path / "mine.toml").write_text(smaller.replace("16777216", "70") + "max_samples = 1\n")
    done = harness.run("mine.toml", "--only", "user.mine[*=2,cache*", cwd=tmp_path)
    assert "Passed: 2 ok" in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [
        ("copy", "i < (index_t)count", "1"),
        ("matmul", "(top + row) * k", "(top + row) * n"),
        ("matmul", "top + row < m && column < n", "1"),
        ("family", "        if (i < (index_t)n)", "        if (1)"),
    ],
)
def test_the_sizes_of_a_new_job_expose_common_mistakes(tmp_path, kind, right, wrong):
    assert harness.run("new", kind, "mine", cwd=tmp_path).returncode == 0
    source, job = tmp_path / "mine.cu", tmp_path / "mine.toml"
    source.write_text(source.read_text().replace(right, wrong))
    smaller = job.read_text().replace("4096", "64").replace("512", "64").replace("16777216", "4096")
    job.write_text(smaller + "max_samples = 1\n")
    harness.run(job, "--only", "user.mine[*=2,cache*", "-o", "out.h5", cwd=tmp_path)
    statuses = [result["status"] for result in harness.results(tmp_path / "out.h5").values()]
    assert sorted(statuses) == ["ok", "wrong"]


RACED = """#include "gpucampaign_kernel.h"
KERNEL void k(GLOBAL volatile float *dst, GLOBAL const float *src, int rounds) {
    for (int i = 0; i < 64 * rounds; i++) dst[i % 64] = src[i % 64];
}
"""


def test_only_a_large_sweep_without_a_precision_is_a_race(tmp_path, any_device):
    """The variants differ in an argument, so that one compilation serves them all."""
    (tmp_path / "k.cu").write_text(RACED)
    shape = {"family": "copy", "source": "k.cu", "block": 1, "grid": 1}
    kernels = [shape | {"name": f"k{i}", "args": ["dst", "src", 1 + 400 * i]} for i in range(24)]
    names, work = [kernel["name"] for kernel in kernels], {"width": 8, "height": 8}
    benches = [
        {"kernel": names, **work, "max_samples": 1000, "max_time": 0.3},
        {"kernel": names[1:], "width": 4, "height": 16, "max_samples": 1},
        {"kernel": names, "width": 16, "height": 4, "max_samples": 1, "precision": 0.005},
    ]
    job = {"devices": "any", "kernel": kernels, "bench": benches}
    results = list(campaign(tmp_path, job, any_device)[1].values())
    assert {result["status"] for result in results} == {"ok"}
    races = harness.read(tmp_path / "out.h5", "cases/race")
    assert (races > 0).tolist() == [True] * 24 + [False] * 47
    losers = [result for result in results[:24] if result["stop_reason"] == "slower"]
    assert losers
    assert min(r["ci_low"] for r in losers) > min(r["median"] for r in results[:24])
