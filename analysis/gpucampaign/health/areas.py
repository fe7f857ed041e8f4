"""A model's timings, sorted into areas that each load one part of the card."""

from dataclasses import dataclass, replace
from functools import partial
from typing import assert_never

import numpy as np

from gpucampaign import stats
from gpucampaign.data.cases import Case, FamilyArea
from gpucampaign.data.resultfile import Array

from . import rules
from .findings import Cause
from .readings import Readings
from .rules import Rule
from .transfers import LARGE_TRANSFER_BYTES

# A case that reaches less of the model's best rate is held back by something other than memory.
_MEMORY_BOUND_SHARE = 0.6
_PLURALS = {"copy": "copies", "matmul": "matmuls", "transfer": "transfers"}
_PLURALS |= {"onchip": "tests of L1 and shared memory", "traffic": "tests of access patterns"}
# Healthy hosts differ by 150% in pageable transfers, so only a larger loss is worth a warning.
_HOST_BOUND = replace(rules.TRANSFERS, limit=0.60, single=0.75)
_NAMES_UNDER = {
    rules.UNCOUNTED: "power-capped {}",
    rules.HELD_BACK: "{} at a lower clock",
    rules.OUTRUN: "{} beside held-back cards",
    rules.OTHER_VARIANT: "{} that were tuned differently",
    rules.OTHER_BUILD: "{} from another source or compiler",
    rules.OLD_TOOLKIT: "{} from an old toolkit",
    rules.OTHER_TIMER: "{} with another timer",
}


@dataclass(frozen=True)
class Area:
    """`cause` is what a loss points to. An area that times the host or a user's code more than
    the card cannot fail it."""

    name: str
    cause: Cause
    rule: Rule
    can_fail: bool = True

    def __str__(self) -> str:
        return self.name

    def under(self, rule: Rule) -> "Area":
        """The same area where a looser rule applies."""
        name = _NAMES_UNDER.get(rule, "{}").format(self.name)
        return replace(self, name=name, rule=rule)


def find_areas(readings: Readings, rows: Array) -> dict[Area, Array]:
    """The measures of each area, for the areas in which these rows have any."""
    campaign = readings.campaign
    usual = stats.median(readings.time[rows])
    in_cache = np.any(campaign.flagged("fits_l2")[rows], axis=0)
    present = [(i, m) for i, m in enumerate(readings.measures) if np.isfinite(usual[i])]
    rates = {
        index: m.case.bytes / usual[index]
        for index, m in present
        if m.case.area is FamilyArea.MEMORY and not in_cache[m.case.column]
    }
    bound = _MEMORY_BOUND_SHARE * max(rates.values(), default=0)
    found: dict[Area, list[int]] = {}
    for index, measure in present:
        stated = campaign.case_table.text("area")[measure.case.column]
        if stated == FamilyArea.NONE and not measure.case.is_own:
            continue
        area = area_of(measure.case, memory_bound=rates.get(index, -1) >= bound)
        if measure.is_soak and area.cause is not Cause.LINK:
            area = replace(area, name=f"sustained {area}")
        found.setdefault(area, []).append(index)
    return {area: np.array(indices) for area, indices in found.items()}


def area_of(case: Case, *, memory_bound: bool = True) -> Area:
    """Each family has areas of its own, so that a few slow cases do not hide among many."""
    things = _PLURALS.get(case.family, f"{case.family} cases")
    if case.is_own:
        return Area("own kernels", Cause.OWN_KERNEL, rules.OTHER_BUILD, can_fail=False)
    slow = partial(Area, cause=Cause.SLOW)
    match case.area:
        case FamilyArea.MEMORY if memory_bound:
            return Area(f"memory-bound {things}", Cause.MEMORY, rules.MEMORY)
        case FamilyArea.MEMORY:
            rule = rules.CACHED_COPIES if case.family == "copy" else rules.LATENCY
            return slow(f"cache and latency-bound {things}", rule=rule)
        case FamilyArea.ARITHMETIC:
            rule = rules.ARITHMETIC if case.dtype == "f32" else rules.TENSOR_CORES
            return Area(f"{case.dtype} {things}", Cause.ARITHMETIC, rule)
        case FamilyArea.TRANSFER if case.is_pageable:
            return Area(f"pageable {things}", Cause.LINK, _HOST_BOUND, can_fail=False)
        case FamilyArea.TRANSFER if case.bytes < LARGE_TRANSFER_BYTES:
            return Area(f"small {things}", Cause.LINK, _HOST_BOUND, can_fail=False)
        case FamilyArea.TRANSFER:
            return Area(f"host {things}", Cause.LINK, rules.TRANSFERS)
        case FamilyArea.LATENCY:
            return slow(things, rule=rules.LATENCY)
        case FamilyArea.NONE:
            # An area of a later release is judged too, if loosely.
            return slow(things, rule=rules.NO_CLOCK)
        case _:
            assert_never(case.area)
