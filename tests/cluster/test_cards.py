"""Cards that the project has never had, as stand-in drivers present them. PoCL runs the kernels."""

import math
import subprocess

import pytest

import harness
from cluster import sandbox, standins, support

CLOCKS = {"sm_count": 82, "typical_sm_khz": 1695000, "highest_sm_mhz": 2100, "l2_bytes": 1 << 20}
LINK = {"pcie_generation": 1, "pcie_width": 1, "max_pcie_generation": 1, "max_pcie_width": 1}
MI300A = (0, "AMD Instinct MI300A", 1, 0)


def campaign(folder, cards, *tables, status=0, **values):
    job, output = support.write_job(folder, *tables, devices="gpu")
    env = standins.disguised(cards, **values)
    done = harness.run("--local", "--backend", "opencl", job, env=env)
    assert done.returncode == status, done.stdout + done.stderr
    return output


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """A column of each card's row, by the card's name. A key with @ is for the card on that bus."""
    cards = [
        (86, "GeForce RTX 3090"),
        (121, "GB10"),
        (80, "A100 under MPS"),
        (80, "A100 MIG", 4, 1),
    ]
    own = {
        "watchdog@1": 1,
        "compute_processes@1": 0b011,
        "graphics_processes@1": 0b110,
        "busy_processes@1": 0b110,
        "graphics_processes@2": 0b010,
        "throttle_reasons@1": 0x24,
        "throttle_reasons@2": 0x04,
        "integrated@2": 1,
        "compute_processes@3": 0b10,
        "mps_processes@3": 0b01,
    }
    tables = support.bench(soak=0.1)
    output = campaign(
        tmp_path_factory.mktemp("fleet"), cards, tables, power_mw=90000, **own, **CLOCKS, **LINK
    )
    return lambda column: harness.read(output, column).ravel().tolist()


def test_a_peak_follows_the_highest_clock_and_the_rated_clock_stays(fleet):
    assert fleet("devices/peak_flops")[:2] == [pytest.approx(2 * 128 * 82 * 2100e6)] * 2
    assert fleet("devices/max_sm_clock")[0] == 1695e6


def test_a_card_that_is_hidden_from_the_job_still_counts_among_its_hosts(tmp_path):
    job, output = support.write_job(tmp_path, support.bench(), devices="gpu")
    env = standins.disguised([(86, "GeForce RTX 3090")] * 2) | {"CUDA_VISIBLE_DEVICES": "1"}
    assert harness.run("--local", "--backend", "opencl", job, env=env).returncode == 0
    assert harness.read(output, "devices/host_cards").tolist() == [2]


def test_a_watchdog_and_mps_are_recorded(fleet):
    assert fleet("devices/watchdog") == [1, 0, 0, 0]
    assert fleet("devices/mps") == [0, 0, 1, 0]


def test_busy_graphics_count_once_and_an_idle_x_server_or_our_mps_server_does_not(fleet):
    assert fleet("results/other_processes") == [2, 0, 0, 0]
    assert ["shared" in flags for flags in fleet("results/flags")] == [True, False, False, False]


def test_a_card_without_a_pcie_link_has_no_pcie_figures(fleet):
    assert fleet("devices/coherent_link") == [0, 1, 0, 0]
    for column in ("devices/max_pcie_width", "devices/pcie_generation", "results/pcie_width"):
        assert [value > 0 for value in fleet(column)] == [True, False, True, True]


def test_a_mig_instance_is_not_charged_the_boards_power(fleet):
    assert fleet("results/power")[:3] == [90] * 3
    for column in ("results/power", "results/energy_per_byte"):
        assert [math.isnan(value) for value in fleet(column)] == [False, False, False, True]


def copy_of(blocks):
    return support.bench(first=64 * blocks)


def test_a_case_too_long_for_the_watchdog_is_skipped_and_fails_no_card(tmp_path):
    """At this pin rate, 20 kB/s, a copy of a block takes 0.1 s."""
    slow = {"watchdog": 1, "rated_memory_khz": 10, "memory_bus_bits": 8, "fatal_blocks": 7}
    tables = copy_of(20), copy_of(7), copy_of(1)
    output = campaign(tmp_path, [(61, "GeForce GTX 1080 Ti")], *tables, **slow, **CLOCKS)
    assert support.statuses(output) == [["skipped", "skipped", "ok"]]
    assert harness.read(output, "results/reason").tolist() == [["watchdog", "watchdog", ""]]
    foreseen, ended, _ = harness.read(output, "results/message")[0]
    assert "takes 2.0 s even at the peak rate" in foreseen
    assert "ended a launch after" in ended


def test_the_watchdog_does_not_excuse_a_short_case_that_hangs(tmp_path):
    fast = {"watchdog": 1, "rated_memory_khz": 5505000, "memory_bus_bits": 352, "fatal_blocks": 7}
    output = campaign(
        tmp_path, [(61, "GeForce GTX 1080 Ti")], copy_of(7), status=1, **fast, **CLOCKS
    )
    assert support.statuses(output) == [["error"]]


@pytest.mark.parametrize(
    ("visible", "lost"),
    [(None, "/gpu1"), ("2,1,0", "/gpu1"), ("GPU-01,GPU-02000000,GPU-03", "GPU-02000000")],
)
def test_a_lost_card_is_a_failed_device_and_hides_no_other(visible, lost):
    env = harness.environment(**standins.standin(580, [(80, "A800"), (80, "lost"), (80, "A800")]))
    del env["CUDA_VISIBLE_DEVICES"]
    done = harness.run(
        "devices", "--local", env=env | ({"CUDA_VISIBLE_DEVICES": visible} if visible else {})
    )
    assert done.returncode == 1, done.stdout + done.stderr
    *sound, failed = standins.table(done)
    assert sorted(row["pci"] for row in sound if "chosen" in row["notes"]) == [
        "0000:01:00.0",
        "0000:03:00.0",
    ]
    assert failed["uuid"].endswith(lost)
    assert "has fallen off the bus" in failed["notes"]


def test_a_lost_card_of_another_job_is_not_ours():
    env = standins.standin(580, [(80, "A800"), (80, "lost")], visible=[0])
    done = harness.run("devices", "--local", env=harness.environment(**env))
    assert (done.returncode, len(standins.table(done))) == (0, 1)


def test_an_amd_card_runs_blocks_of_1024(tmp_path):
    output = campaign(tmp_path, [MI300A], support.bench(block=1024))
    assert support.statuses(output) == [["ok"]]


def test_cards_with_one_address_stay_apart():
    env = harness.environment(**standins.standin(0, [MI300A] * 4))
    done = harness.run("devices", "--local", "--backend", "opencl", env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    assert len({row["uuid"] for row in standins.table(done)}) == 4


def test_they_stay_apart_when_each_rank_sees_one():
    sandbox.require("unshare")
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True, check=False).returncode:
        pytest.skip("this machine or user cannot make namespaces")
    folders = " ".join(f"/sys/bus/pci/drivers/amdgpu/000{domain}:01:00.0" for domain in range(4))
    script = f'mount -t tmpfs none /sys/bus && mkdir -p {folders} && exec "$@"'
    rank = ["-np", "1", "unshare", "--mount", "sh", "-c", script, "sh", "env"]
    ranks = [[":", *rank, f"ROCR_VISIBLE_DEVICES={n}", harness.PROGRAM, "devices"] for n in (3, 1)]
    done = subprocess.run(
        [*harness.MPIRUN, *ranks[0][1:], *ranks[1]],
        env=harness.environment(**standins.standin(0, [MI300A])),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert [row["uuid"][-2:] for row in standins.table(done)] == ["#3", "#1"]


def test_two_containers_that_see_one_card_leave_a_rank_idle(hosts, tmp_path):
    job, _ = support.write_job(tmp_path, top="[expect]\nper_node = 1", devices="gpu")
    drivers = [f"{name}={value}" for name, value in standins.standin(580, [(80, "A800")]).items()]
    done = hosts.mpirun(
        "--host", "alpha,beta", "-np", 2, "env", *drivers, harness.PROGRAM, "devices", job
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert [row["device"] for row in standins.table(done)] == ["A800", "(idle)"]
    assert "beta: 1 of the devices in sight here is also in sight under another host" in done.stdout
