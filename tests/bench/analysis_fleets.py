"""How many slow cards `check` finds, and how many healthy ones it accuses, on synthetic fleets.

Usage: python tests/bench/analysis_fleets.py [FLEETS]. Exits 1 if a goal is missed.
"""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "analysis"), str(ROOT / "tests/analysis")]

from synthetic import Fleet  # noqa: E402

from gpucampaign.campaign import Campaign  # noqa: E402
from gpucampaign.health.check import check  # noqa: E402

CARDS, MODELS, SLOW_CARDS, CASE_NOISE = 512, 4, 10, 0.002
FAMILIES = ("copy", "matmul", "transfer")
MOST_ACCUSED = 0.001


@dataclass(frozen=True)
class Scenario:
    """A slow card has its healthy variation too. `goal` is the share to find, if there is one."""

    spread: str
    independent_areas: bool
    slowdown: float
    slow_in_one_area: bool
    goal: float | None

    def __str__(self) -> str:
        varying = "each area by itself" if self.independent_areas else "the whole card"
        slow = "one area" if self.slow_in_one_area else "all areas"
        return f"{self.spread} | {varying} | {self.slowdown:.3f} x, {slow}"


SCENARIOS = [
    Scenario("sd 1%", False, 1 / 0.95, False, 0.95),
    Scenario("sd 1%", False, 1 / 0.95, True, 0.95),
    Scenario("sd 1%", False, 1.05, False, 0.95),
    Scenario("sd 1%", True, 1.05, False, 0.95),
    # Three chances of a false accusation and one of a find: no limit meets both goals safely.
    Scenario("sd 1%", True, 1 / 0.95, True, None),
    Scenario("span 8%", False, 1.5, False, 1.0),
    Scenario("span 8%", True, 1.5, True, 1.0),
]


def run_fleet(scenario: Scenario, seed: int, path: Path) -> tuple[int, int]:
    """The slow cards found and the healthy cards accused."""
    fleet = Fleet(CARDS, models=MODELS, noise=CASE_NOISE, seed=seed, per_host=8)
    rng, area = fleet.rng, np.array([FAMILIES.index(name) for name in fleet.cases["family"]])
    size = CARDS, len(FAMILIES) if scenario.independent_areas else 1
    own = rng.normal(1, 0.01, size) if scenario.spread == "sd 1%" else rng.uniform(0.96, 1.04, size)
    fleet.time *= own[:, area % size[1]]
    slow = rng.choice(CARDS, SLOW_CARDS, replace=False)
    for row in slow:
        hit = area == rng.integers(len(FAMILIES)) if scenario.slow_in_one_area else area >= 0
        fleet.time[row, hit] *= scenario.slowdown
    health = check(Campaign([fleet.write(path)]))
    failed = np.array([card.status == "fail" for card in health.cards])
    return int(failed[slow].sum()), int(failed.sum() - failed[slow].sum())


def main() -> int:
    fleets = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    slow, healthy, missed = fleets * SLOW_CARDS, fleets * (CARDS - SLOW_CARDS), False
    print(f"{fleets} synthetic fleets a row: {slow:,} slow and {healthy:,} healthy cards")
    with tempfile.TemporaryDirectory() as folder:
        for scenario in SCENARIOS:
            counts = [run_fleet(scenario, seed, Path(folder, "fleet.h5")) for seed in range(fleets)]
            found, accused = np.sum(counts, axis=0) / (slow, healthy)
            met = accused <= MOST_ACCUSED and found >= (scenario.goal or 0)
            missed |= not met
            print(
                f"{scenario} | found {found:.1%} | accused {1000 * accused:.2f} in 1,000"
                + ("" if met else " | GOAL MISSED"),
                flush=True,
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
