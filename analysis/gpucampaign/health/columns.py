"""What `check` and `trend` read of every file, which a long history loads in one go."""


def _of(group: str, *lines: str) -> tuple[str, ...]:
    return tuple(f"{group}/{name}" for line in lines for name in line.split())


_TIMES = (
    *_of("runs", "version started"),
    *_of("hosts", "run"),
    *_of("cases", "id kernel family kind metric area source_hash bytes flops item_count"),
    *_of("cases", "parameter_text"),
    *_of("soak", "time"),
    *_of("results", "run status flags median soak_start soak_count other_processes"),
)
_CARDS = _of("devices", "run host pci_bus_id uuid name arch backend mig_mode sm_count stand_in")
_CLOCKS = (
    *_of("soak", "sm_clock counted_clock"),
    *_of(
        "results",
        "sm_clock counted_clock temperature variant ecc_errors",
        "throttle_reasons throttle_readings distressed_readings",
    ),
)
_EVENTS = (
    *_of(
        "runs",
        "command merged_from resumed expect_devices expect_per_node expect_model",
        "unmet warnings hosts_without_rank untaken_gpus idle_ranks schedule",
    ),
    *_of("hosts", "name slurm_node"),
    *_of("cases", "soak"),
    *_of("results", "message reason"),
)
_LINK = "far_cpus host_cards coherent_link pcie_generation pcie_width"
TREND_COLUMNS = (
    *_TIMES,
    *_CARDS,
    *_CLOCKS,
    *_of("notices", "run"),
    *_of("runs", "schedule"),
    *_of("results", "min pcie_generation pcie_width pcie_replays"),
    *_of("devices", "serial reference max_sm_clock ecc_mode compiler", _LINK),
)
# Enough to tell which tests a run made, and so whether a later one has repeated them.
SURVEY_COLUMNS = (
    *_TIMES,
    *_CARDS,
    *_EVENTS,
    *_of("results", "pcie_generation pcie_width pcie_replays"),
    *_of("devices", "reference ending status message", _LINK),
)
CHECK_COLUMNS = (
    *_TIMES,
    *_CLOCKS,
    *_EVENTS,
    *_of("cases", "bench check_every_launch"),
    *_of("soak", "power"),
    *_of(
        "results",
        "timer timer_tick card_source_hash min stdev rounds ci_low ci_high memory_clock power",
        "memory_temperature corrected_ecc_errors uncorrected_ecc_errors xids memory_repair",
        "pcie_generation pcie_width pcie_replays nvlink_errors tested_bytes free_bytes",
        "reserved_bytes tested_multiprocessors slowest_multiprocessor multiprocessor_lag",
    ),
)
