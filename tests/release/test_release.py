"""Scripts and files that were made for a release keep working. Its folder is never changed."""

import json
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import gpucampaign
import harness
from release import offer

MEASURED = ("id", "uuid", "status", "median", "ci_low", "ci_high", "rounds", "source_hash")

each_release = pytest.mark.parametrize("release", offer.RELEASES, ids=lambda path: path.name)


def offered(release):
    return json.loads((release / "offer.json").read_text())


def each(name, items_of):
    """Runs a test for every release, and every item that this release has."""
    pairs = [
        pytest.param(release, item, id=f"{release.name}-{item}")
        for release in offer.RELEASES
        for item in items_of(release)
    ]
    return pytest.mark.parametrize(("release", name), pairs)


@each_release
def test_released_jobs_give_the_same_cases_in_the_same_order(release):
    released = offered(release)["case_ids"]
    assert offer.case_ids(release) == released
    assert all(released.values())


@each("kind", lambda release: [kind for kind in offer.NAMES if kind in offered(release)])
def test_names_stay(release, kind):
    now = offer.NAMES[kind](release)
    for group, names in offered(release)[kind].items():
        assert set(names) - set(now[group]) == set(), group


@each("line", lambda release: offer.contents(release)["commands"])
def test_commands_end_with_the_same_status(release, line):
    assert offer.status_of(release, line) == offer.contents(release)["commands"][line]


@each("name", lambda release: offered(release)["files"])
def test_released_files_load_with_the_same_figures(release, name):
    assert offer.file_digest(release / name) == offered(release)["files"][name]
    assert offer.figures(release / name).items() >= offered(release)["figures"][name].items()
    # Only the analysis reads a reference.
    assert harness.run("show", release / name).returncode == (2 if name == "reference.h5" else 0)


def test_a_released_repeat_is_no_regression():
    old, new = harness.FIRST_RELEASE / "full.h5", harness.FIRST_RELEASE / "full-repeat.h5"
    status, text = offer.analyze("compare", old, new, "--json")
    assert (status, json.loads(text)["compared"], json.loads(text)["regressions"]) == (0, 117, [])


@each_release
def test_a_killed_runs_journal_gives_what_the_release_read_from_it(release, tmp_path):
    done = harness.run("merge", "-o", tmp_path / "new.h5", release / "killed.h5.journal")
    assert done.returncode == 0, done.stderr
    new, old = gpucampaign.load(tmp_path / "new.h5"), gpucampaign.load(release / "killed-merged.h5")
    assert {"ok", "pending"} <= set(old.status.values.flat)
    for name in MEASURED:
        np.testing.assert_array_equal(new[name].values, old[name].values)


@each("name", lambda release: offer.contents(release)["campaigns"])
def test_kernels_keep_their_hashes_and_join_released_results(release, name, tmp_path):
    new, old = tmp_path / "new.h5", release / name
    env = harness.environment(GPUCAMPAIGN_PYTHON=sys.executable)
    done = harness.run(release / offer.contents(release)["campaigns"][name], "-o", new, env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    assert list(harness.read(new, "results/status")[0]) == list(
        harness.read(old, "results/status")[0]
    )
    untuned = harness.read(old, "cases/kind") != "tuned"
    for column in ("id", "source_hash", "bytes", "flops", "memory_bytes"):
        now, before = (harness.read(path, f"cases/{column}")[untuned] for path in (new, old))
        assert list(now) == list(before)
    with h5py.File(old) as file:
        source_columns = list(file.get("sources", ()))
    for column in source_columns:
        now, before = (harness.read(path, f"sources/{column}") for path in (new, old))
        np.testing.assert_array_equal(now, before, err_msg=column)


def test_exit_statuses(tmp_path):
    def status(text, *options):
        job = tmp_path / "job.toml"
        job.write_text(f'devices = "any"\n{text}\n[[bench]]\nkernel = "launch.empty"\n')
        return harness.run(job, "-o", tmp_path / "out.h5", "--overwrite", *options).returncode

    assert status("[measure]\nmax_samples = 10") == 0
    assert status("[measure]\nmax_samples = 10\n[expect]\ndevices = 2") == 1
    assert status("no_such_key = 1") == 2
    assert status("[measure]\nmax_samples = 10\nsoak = 600", "--time-limit", "2") == 3


@each_release
def test_a_released_result_file_needs_no_resuming(release, tmp_path):
    contents = offer.contents(release)
    released = release / contents["resumed"]
    output = Path(shutil.copy(released, tmp_path))
    done = harness.run(release / contents["campaigns"][released.name], "-o", output, "--resume")
    assert done.returncode == 0, done.stderr
    assert offer.file_digest(output) == offer.file_digest(released)
