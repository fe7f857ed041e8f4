"""The tuned kernels: their choices for each card, their schedule, and on a GPU their results."""

import subprocess
from collections import Counter

import pytest

from harness import BUILD

PLANS = BUILD / "tests" / "tuned-plans"
DTYPES = ["f32", "f64", "tf32", "f16", "bf16"]
PATHS = ["simt", "mma", "async", "tma"]
SHARED_KIB = {61: 48, 70: 96, 75: 64, 80: 163, 86: 99, 89: 99, 90: 227, 100: 227, 120: 99}

pytestmark = pytest.mark.skipif(not PLANS.exists(), reason="built without a CUDA toolkit")


def plans(*arguments):
    output = subprocess.check_output([PLANS, *map(str, arguments)], text=True, timeout=60)
    return [line.split() for line in output.splitlines()]


def candidates(capability, dtype, shape=(4096, 4096, 4096)):
    shared_bytes = SHARED_KIB[capability] * 1024
    return plans("table", capability, shared_bytes, DTYPES.index(dtype), *shape)


def paths(rows):
    return sorted({name.split("/")[0] for name, *_ in rows}, key=PATHS.index)


def expected_paths(capability, dtype):
    has = {
        "simt": dtype in ("f32", "f64"),
        "mma": dtype != "f32" and capability >= (75 if dtype == "f16" else 80),
        "async": capability >= 80,
        "tma": capability == 90,
    }
    return [path for path in PATHS if has[path]]


@pytest.mark.parametrize("capability", SHARED_KIB)
def test_a_card_gets_every_path_that_it_can_run_and_no_other(capability):
    for dtype in DTYPES:
        rows = candidates(capability, dtype)
        assert paths(rows) == expected_paths(capability, dtype)
        assert len({name for name, *_ in rows}) == len(rows)
        for name, shared_bytes, _ in rows:
            assert name.split("/")[1] == dtype
            assert int(shared_bytes) <= SHARED_KIB[capability] * 1024


@pytest.mark.parametrize("shape", [(2**31, 1, 1), (1, 2**31, 1), (1, 1, 2**31)])
def test_a_side_too_long_for_tma_falls_to_cp_async(shape):
    assert paths(candidates(90, "f32", shape)) == ["simt", "async"]


def test_only_unaligned_rows_need_a_workspace_in_16_bits():
    assert {row[2] for row in candidates(90, "bf16", (1001, 1000, 1000))} == {"0"}
    assert {row[2] for row in candidates(90, "bf16", (16, 8, 9))} == {str(16 * 32)}


def schedule(m, n, steps, blocks):
    return [tuple(map(int, row)) for row in plans("schedule", m, n, steps, blocks, 1)]


@pytest.mark.parametrize("blocks", [1, 2, 7, 114, 132])
@pytest.mark.parametrize(
    ("m", "n", "steps"), [(1, 1, 1), (1, 1, 99), (4096, 4096, 128), (4500, 700, 50), (129, 9000, 3)]
)
def test_the_schedule_covers_each_step_of_each_tile_once(m, n, steps, blocks):
    pieces = schedule(m, n, steps, blocks)
    covered = Counter(
        (row, column, step)
        for _, row, column, first, count, _ in pieces
        for step in range(first, first + count)
    )
    assert covered == Counter(
        (row, column, step)
        for row in range(0, m, 128)
        for column in range(0, n, 256)
        for step in range(steps)
    )
    tails = sorted(tail for _, _, _, first, _, tail in pieces if first > 0)
    assert tails == list(range(len(tails)))
    assert all(tail == -1 for _, _, _, first, _, tail in pieces if first == 0)


def test_tails_shorten_the_last_round():
    work = Counter()
    for block, _, _, _, count, _ in schedule(4096, 4096, 128, 132):
        work[block] += count
    assert len(work) == 132
    assert max(work.values()) <= 1.01 * 512 * 128 / 132


def test_every_candidate_is_right_on_this_card():
    program = BUILD / "tests" / "tuned-candidates"
    done = subprocess.run([program], capture_output=True, text=True, timeout=300, check=False)
    if done.returncode == 77:
        pytest.skip("no CUDA card")
    lines = done.stdout.splitlines()
    assert lines
    assert [line for line in lines if not line.startswith("right ")] == []
    assert done.returncode == 0, done.stderr
