"""`node` and its script on a made-up node. tests/cluster/test_node_checks.py adds a real Slurm."""

import itertools
import json
import math
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from gpucampaign.node import kernel_log, results, selection, slurm
from gpucampaign.node.driver import Driver, ListedCard
from gpucampaign.node.record import Failure, Record

from .node_rig import A, B, C, Rig

DRAIN, TROUBLE = 10, 3


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path)


@pytest.fixture
def node(rig, analyze, monkeypatch):
    """Runs the command in this process, with the rig's settings and these variables."""
    numbers = itertools.count()
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    # Checks within one second differ only in their process id, which here is always the same.
    real = results.new_result_file
    monkeypatch.setattr(
        results,
        "new_result_file",
        lambda folder: real(folder).with_stem(f"{real(folder).stem}{next(numbers):03}"),
    )

    def run(*arguments, **variables):
        with monkeypatch.context() as patch:
            for name in [name for name in os.environ if name.startswith(("SLURM", "CUDA_VIS"))]:
                patch.delenv(name)
            for name, value in (rig.settings | variables).items():
                patch.setenv(name, str(value))
            return analyze("node", *arguments)

    return run


def script(rig, *arguments, **variables):
    env = {"PATH": rig.settings["PATH"], "GPUCAMPAIGN_RESULTS": rig.results, **variables}
    command = [rig.folder / "check-cards.sh", *arguments]
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


def test_a_failure_is_the_cards_own_and_stands_until_it_passes(rig, node):
    rig.prepare(wrong=A)
    done = node()
    assert (done.status, A in done.out, done.out.count("\n")) == (DRAIN, True, 1)
    assert rig.metric("card_status", uuid=A, status="fail") == 1
    assert rig.metric("card_status", uuid=B, status="pass") == 1
    rig.prepare()
    assert node(CUDA_VISIBLE_DEVICES="1").status == DRAIN, "another card's pass"
    rig.prepare(pending=A)
    assert node().status == DRAIN, "a check that was cut short"
    rig.write("processes", A)
    assert node().status == DRAIN, "a check that left it out"
    assert node("--last-failure").status == DRAIN
    assert rig.take("measured") == [f"{A},{B}", B, f"{A},{B}", B]
    rig.write("processes", "")
    rig.prepare()
    assert (node().status, node("--last-failure").status) == (0, 0)
    assert (rig.metric("node_failures"), rig.metric("node_trouble")) == (0, 0)


def test_a_card_rests_after_a_pass_but_not_after_a_reboot(rig, node, monkeypatch):
    rig.configure(rest_minutes=30)
    assert (node(CUDA_VISIBLE_DEVICES=A[:8]).status, node().status, node().status) == (0, 0, 0)
    assert rig.take("measured") == [A, B]
    assert rig.metric("card_measured_timestamp_seconds", uuid=A) > 0, "kept from the first check"
    monkeypatch.setattr(kernel_log, "boot_id", lambda: "another")
    rig.prepare()
    node()
    assert rig.take("measured") == [f"{A},{B}"]
    rig.configure(rest_minutes=30, cuda=("A800", "A800 broken"))
    assert (node().status, rig.take("measured")) == (DRAIN, []), "it died in its rest"


def test_a_lone_card_is_judged_by_its_earlier_checks(rig, node):
    rig.plug({1: A})
    assert node().status == 0
    for _ in range(2):  # a failed check does not become the yardstick
        rig.prepare(slow=A)
        assert node().status == DRAIN
    assert node("--clear", A).status == 0
    rig.prepare(slow=A)
    assert node().status == 0, "the administrator has accepted its speed"


def measure_with(rig, uuids, family, factor, clock=1.0, **devices):
    """The next campaign on these cards finds one family's times longer on the first of them."""
    fleet = rig.fleet(uuids)
    fleet.time[0, [name.startswith(family) for name in fleet.cases["kernel"]]] *= factor
    fleet.results["sm_clock"] *= clock
    fleet.devices |= {name: [value] * len(uuids) for name, value in devices.items()}
    fleet.write(rig.folder / f"{','.join(uuids)}.h5")


@pytest.mark.parametrize(
    ("family", "factor", "changes", "status"),
    [
        ("copy", 1.08, {}, DRAIN),
        ("matmul", 1.04, {}, DRAIN),
        ("matmul", 1.08, {"clock": 1 / 1.08}, 0),  # as when the card is still warm from a job
        ("transfer", 1.2, {}, 0),
        ("transfer", 3, {}, DRAIN),
        ("matmul", 1.3, {"driver": "590.1"}, 0),
    ],
)
def test_which_losses_against_its_earlier_checks_fail_a_card(
    rig, node, family, factor, changes, status
):
    rig.plug({1: A})
    node()
    measure_with(rig, [A], family, factor, **changes)
    assert node().status == status


def test_slow_transfers_fail_a_card_only_if_no_other_job_can_have_slowed_them(rig, node, tmp_path):
    rig.configure(check_options=f"--baseline {rig.fleet([A, B]).write(tmp_path / 'good.h5')}")
    for uuids, status in (([A], 0), ([A, B], DRAIN), ([A], DRAIN)):
        measure_with(rig, uuids, "transfer", 3)
        assert node(CUDA_VISIBLE_DEVICES=",".join(uuids)).status == status


def test_lanes_that_are_lost_with_a_new_driver_fail_a_card_until_they_are_back(rig, node):
    rig.plug({1: A})
    node()
    for lanes, status in ((4, DRAIN), (4, DRAIN), (16, 0)):
        fleet = rig.fleet([A])
        fleet.devices["driver"] = ["590.1"]
        fleet.add("pcie_width", lanes)
        fleet.write(rig.folder / f"{A}.h5")
        assert node().status == status


def test_a_check_that_cannot_judge_a_slow_link_does_not_clear_it(rig, node):
    rig.plug({1: A})
    node()
    for far in (0, 1):
        measure_with(rig, [A], "transfer", 3, far_cpus=far)
        assert node().status == DRAIN
    measure_with(rig, [A], "transfer", 1, far_cpus=1)
    assert node().status == 0


@pytest.mark.parametrize("uuids", [[A], [A, B]], ids=["some cards", "all cards"])
def test_transfers_that_other_jobs_disturb_are_no_trouble_of_the_check(rig, node, tmp_path, uuids):
    rig.configure(check_options=f"--baseline {rig.fleet([A, B]).write(tmp_path / 'good.h5')}")
    fleet = rig.fleet(uuids)
    fleet.add("min", math.nan)[:] = fleet.time
    fleet.time[0, fleet.where("transfer")] *= 3
    fleet.write(rig.folder / f"{','.join(uuids)}.h5")
    assert node(CUDA_VISIBLE_DEVICES=",".join(uuids)).status == 0
    assert rig.metric("card_status", uuid=A, status="unjudged") == 1
    assert rig.metric("node_trouble") == 0


def test_clearing_accepts_whatever_a_card_has_lost_against_its_earlier_checks(rig, node):
    rig.plug({1: A})
    measure_with(rig, [A], "copy", 1, nvlinks=18, nvlinks_up=18)
    assert node().status == 0
    measure_with(rig, [A], "copy", 1, nvlinks=18, nvlinks_up=16)
    assert [node().status, node("--clear", A).status, node().status] == [DRAIN, 0, 0]


def test_clearing_one_card_keeps_the_others_earlier_checks(rig, node):
    def measure(factors):
        fleet = rig.fleet([A, B])
        fleet.time[:, fleet.where("copy")] *= [[factor] for factor in factors]
        fleet.write(rig.folder / f"{A},{B}.h5")
        return node().status

    assert [measure([1, 1]), measure([1.1, 1.1]), node("--clear", A).status] == [0, DRAIN, 0]
    assert measure([1.1, 1.1]) == DRAIN
    assert rig.metric("card_status", uuid=A, status="fail") == 0
    assert rig.metric("card_status", uuid=B, status="fail") == 1


def test_the_first_checks_and_the_latest_ones_are_the_yardstick():
    record = Record()
    record.enter([ListedCard(0, A, False, "")])
    for number in range(9):
        record.add_check(A, str(number))
    assert record.checks_of([A]) == list("01278")


def test_a_card_that_is_gone_drains_until_its_slot_has_a_good_one(rig, node):
    node()
    rig.plug({2: B})
    done = node()
    assert (done.status, A in done.out) == (DRAIN, True)
    rig.plug({1: C, 2: B})
    rig.prepare(pending=C)
    assert node().status == DRAIN
    rig.prepare()
    assert node().status == 0
    assert rig.metric("node_cards") == 2


def test_a_swap_is_no_fault_and_a_neighbour_that_moves_up_is_no_replacement(rig, node):
    node()
    rig.plug({1: C, 2: B})
    assert node().status == 0
    rig.plug({1: B})
    assert [node().status, node().status] == [DRAIN, DRAIN]
    node("--clear", "GPU-mistyped").refuses(C)
    assert (node("--clear", C).status, node().status) == (0, 0)


def test_a_job_that_sees_only_its_own_card_misses_none(rig, node):
    node()
    rig.plug({2: B})
    done = node(SLURM_JOB_ID=7, SLURM_STEP_GPUS=1, CUDA_VISIBLE_DEVICES=0)
    assert (done.status, rig.take("measured")[-1]) == (0, B)


@pytest.mark.parametrize(
    ("driver", "first", "later"),
    [
        ("echo Unable to determine the device handle; exit 255", DRAIN, DRAIN),
        ("echo No devices were found; exit 6", TROUBLE, DRAIN),
        ("echo Unable to determine the device handle; exit 0", TROUBLE, DRAIN),
        ("echo Field is not valid; exit 2", TROUBLE, TROUBLE),
        ("echo GPU-1 in a new format; exit 0", TROUBLE, TROUBLE),
        ('trap "exit 14" EXIT', 0, 0),
    ],
)
def test_what_nvidia_smis_errors_mean_before_and_after_it_has_listed_cards(
    rig, node, driver, first, later
):
    for text, status in ((driver, first), ("", 0), (driver, later)):
        rig.write("driver", text)
        rig.prepare()
        assert node().status == status


def test_only_a_new_fatal_xid_counts_and_only_once(rig, node, monkeypatch):
    rig.configure(rest_minutes=30)
    rig.log_xid(1, 79)
    assert node().status == 0, "from before the first check"
    rig.log_xid(1, 13, rest="pid=5, name=x NVRM: Xid (PCI:0000:01:00): 48")
    rig.log_xid(9, 48)
    assert node().status == 0
    rig.log_xid(2, 48)
    done = node()
    assert (done.status, B in done.out, "48" in done.out) == (DRAIN, True, True)
    rig.log_xid(2, 48)
    assert (node("--clear", "all").status, node().status) == (0, 0)
    monkeypatch.setattr(kernel_log, "boot_id", lambda: "another")
    rig.write("kernel", "[    9.500000][ T812] NVRM: Xid (PCI:0000:02:00 GPU-I:05): 95, pid=1\n")
    assert node().status == DRAIN, "after a reboot the stamps start again"


def test_a_card_under_mig_is_watched_and_its_neighbour_measured(rig, node):
    rig.plug({1: A, 2: B}, mig=[A])
    assert (node().status, rig.take("measured")) == (0, [B])
    rig.log_xid(1, 95)
    assert node(CUDA_VISIBLE_DEVICES="MIG-1234").status == DRAIN


@pytest.mark.parametrize("campaign", ["echo bad job >&2; exit 2", "kill -9 $$"])
def test_the_driver_says_whose_fault_a_campaign_without_a_file_is(rig, node, campaign):
    rig.write("campaign", campaign)
    assert (node().status, rig.metric("node_trouble")) == (TROUBLE, 1)
    rig.configure(cuda=("A800", "A800 broken"))
    done = node()
    assert (done.status, B in done.out, rig.metric("node_failures")) == (DRAIN, True, 1)


@pytest.mark.parametrize(("seconds", "status"), [(1.0, TROUBLE), (100.0, DRAIN)])
def test_a_card_that_was_long_silent_when_the_time_ran_out_has_hung(rig, node, seconds, status):
    fleet = rig.fleet([A])
    fleet.results["status"][0, 1:] = "pending"
    fleet.devices |= {"ending": ["stopped"], "silent_time": [seconds]}
    fleet.write(rig.folder / f"{A}.h5")
    assert node(CUDA_VISIBLE_DEVICES=A).status == status


def test_a_card_that_no_worker_serves_is_not_blamed(rig, node):
    fleet = rig.fleet([A, B])
    fleet.devices["status"][1], fleet.results["status"][1] = "error", "pending"
    fleet.devices["ending"] = ["finished", "not_opened"]
    fleet.write(rig.folder / f"{A},{B}.h5")
    assert (node().status, rig.metric("node_failures")) == (TROUBLE, 0)


@pytest.mark.parametrize(
    "setting",
    [
        {"rest_minutes": "30m"},
        {"keep_days": -1},
        {"rest_minute": 5},
        {"check_options": "--limts x"},
        {"check_options": "--baseline nowhere.h5"},
    ],
    ids=str,
)
def test_a_bad_setting_is_loud_and_measures_nothing(rig, node, setting):
    rig.configure(**setting)
    assert (node().status, rig.metric("node_trouble"), rig.take("measured")) == (TROUBLE, 1, [])
    (line,) = rig.take("syslog")
    assert f"GPUCAMPAIGN_{next(iter(setting)).upper()}" in line


def test_trouble_stays_in_the_metric_until_a_card_is_measured(rig, node):
    node(GPUCAMPAIGN="/nowhere/gpucampaign")
    assert (node(CUDA_VISIBLE_DEVICES="").status, rig.metric("node_trouble")) == (0, 1)
    assert (node().status, rig.metric("node_trouble")) == (0, 0)


@pytest.mark.parametrize(
    "line", ["GPUCAMPAIGN_ANALYZE=/nowhere", "GPUCAMPAIGN_JOB = accept", 'X="open']
)
def test_the_script_reports_what_keeps_the_analysis_from_starting(rig, node, line):
    rig.write("gpucampaign.conf", line + "\n")
    assert (script(rig).returncode, rig.metric("node_trouble")) == (TROUBLE, 1)
    assert len(rig.take("syslog")) == 1
    rig.prepare(wrong=A)
    reason = node().out
    done = script(rig)
    assert (done.returncode, done.stdout) == (DRAIN, reason), "a failure still stands"


def test_an_installed_script_finds_the_programs_of_its_installation(rig, tmp_path):
    prefix = tmp_path / "a prefix"
    hooks = shutil.copytree(rig.folder, prefix / "share/gpucampaign/jobs/node")
    (hooks / "gpucampaign.conf").write_text(f"GPUCAMPAIGN_RESULTS={rig.results}\n")
    (prefix / "bin").mkdir()
    (hooks / "gpucampaign-analyze").rename(prefix / "bin/gpucampaign-analyze")
    done = subprocess.run([hooks / "check-cards.sh", "--last-failure"], env={}, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_settings_may_come_from_a_windows_editor(rig):
    text = (rig.folder / "gpucampaign.conf").read_text()
    rig.write("gpucampaign.conf", "\ufeff" + text.replace("\n", "\r\n"))
    assert (script(rig).returncode, rig.take("measured")) == (0, [f"{A},{B}"])


@pytest.mark.parametrize("damage", ["", '{"cards": {"GPU-1": {"slot": 5}}}', "[]"])
def test_a_damaged_list_drains_nothing_and_loses_no_failure(rig, node, damage):
    node()
    (record,) = rig.results.glob("*.json")
    record.write_text(damage)
    assert node().status == TROUBLE
    rig.prepare(wrong=A)
    assert node().status == DRAIN
    record.write_text(damage)
    rig.prepare()
    assert node().status == DRAIN
    node("--clear", "list")
    assert node("--last-failure").status == 0


def test_a_damaged_earlier_check_is_given_up(rig, node):
    node()
    (earlier,) = rig.results.glob("*.h5")
    earlier.write_bytes(earlier.read_bytes()[:999])
    assert node().status == 0
    assert [earlier.name in line for line in rig.take("syslog")] == [True]


def test_a_fault_drains_even_if_nothing_can_be_written(rig, node):
    rig.results.write_text("not a folder")
    assert node().status == TROUBLE
    rig.write("driver", "exit 15")
    assert node().status == DRAIN


def test_only_its_own_old_files_are_deleted(rig, node, tmp_path):
    node()
    (yardstick,) = rig.results.glob("*.h5")
    names = ["20200101T000000Z-1.h5", "20200101T000000Z-2.h5", "20200101T000000Z-notes.txt"]
    baseline, expired, notes = (rig.results / name for name in names)
    for path in (baseline, expired, notes):
        rig.fleet([A, B]).write(path)
    for path in (baseline, expired, notes, yardstick):
        rig.age(path, days=92)
    (tmp_path / "good.h5").symlink_to(baseline)
    rig.configure(check_options=f"--baseline={tmp_path}/good.h5 --json {tmp_path}/out.json")
    rig.prepare()
    assert node().status == 0
    assert [path.exists() for path in (baseline, expired, notes, yardstick)] == [1, 0, 1, 1]
    assert json.loads((tmp_path / "out.json").read_text())["cards"]


def test_a_baseline_misses_a_card_only_when_all_were_measured(rig, node, tmp_path):
    rig.plug({1: A, 2: B, 3: C})
    rig.configure(check_options=f"--baseline {rig.fleet([A, B, C]).write(tmp_path / 'good.h5')}")
    rig.plug({1: A, 2: B})
    assert node(CUDA_VISIBLE_DEVICES=0).status == 0
    rig.prepare()
    assert node().status == DRAIN
    rig.plug({1: A, 2: B, 3: C})
    assert node().status == 0


def test_two_checks_at_once_take_turns_and_lose_nothing(rig):
    rig.prepare(wrong=A, timeout=B)
    rig.write("campaign", 'mkdir "$rig/running" || exit 2; sleep 0.3; rmdir "$rig/running"')
    with ThreadPoolExecutor() as pool:
        done = list(pool.map(lambda uuid: script(rig, CUDA_VISIBLE_DEVICES=uuid), [A, B]))
    assert [each.returncode for each in done] == [DRAIN, DRAIN]
    assert (rig.metric("node_failures"), rig.metric("node_trouble")) == (2, 0)


@pytest.mark.parametrize(
    ("before", "ours", "after"),
    [
        ("new fan", "NHC: gpucampaign: B", "gpucampaign: B; before that: new fan"),
        ("gpucampaign: A; before that: fan", "gpucampaign: B", "gpucampaign: B; before that: fan"),
        ("NHC: gpucampaign: A", "gpucampaign: B", "NHC: gpucampaign: A"),
    ],
)
def test_a_drain_loses_no_reason_and_gives_nhc_no_node_of_anothers(
    monkeypatch, before, ours, after
):
    node = SimpleNamespace(is_held=True, reason=before)
    monkeypatch.setattr(slurm, "this_node", lambda: node)
    monkeypatch.setattr(slurm, "ask", lambda *words: setattr(node, "reason", words[-1][7:]))
    slurm.drain(ours)
    assert node.reason == after


def test_the_reason_is_safe_in_nhcs_eval():
    record = Record(failures={"driver": Failure('couldn\'t\nrun "$(it)"')})
    assert not set(record.reason) & set("'\"\n")


@pytest.mark.parametrize(
    ("files", "visible", "wanted"),
    [
        (["/dev/nvidia0", "/dev/nvidia1", "/dev/nvidia2"], "0", [C]),  # in the order of the files
        (["/dev/nvidia2", "/dev/nvidia1", "/dev/nvidia0"], "0", [A]),  # AutoDetect=nvml
        (["/dev/nvidia1", "/dev/nvidia2"], "0,1", [A, B]),  # one card is kept from Slurm
        ([], B, [B]),
    ],
)
def test_slurms_numbers_lead_to_the_cards(rig, monkeypatch, files, visible, wanted):
    rig.plug({1: A, 2: B, 3: C}, minors=[2, 1, 0])
    monkeypatch.setattr(slurm, "device_files", lambda: files)
    environment = {"PATH": rig.settings["PATH"], "SLURM_SCRIPT_CONTEXT": "epilog_slurmd"}
    monkeypatch.setattr(os, "environ", environment | {"CUDA_VISIBLE_DEVICES": visible})
    driver = Driver(60)
    assert [card.uuid for card in selection.chosen_cards(driver.cards(), driver)] == wanted
