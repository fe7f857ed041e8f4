"""The timings that a card is judged on, sorted into areas that each load one part of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from .. import stats
from ..campaign import Campaign, Model
from ..cases import Case
from ..resultfile import Array

# A copy that reaches less of the model's best rate is held back by something other than memory.
_MEMORY_BOUND_SHARE = 0.6


class Area(StrEnum):
    MEMORY = "memory-bound copies"
    ON_CHIP = "cache and latency-bound copies"
    COMPUTE = "matmuls"
    TENSOR = "tensor-core matmuls"
    LINK = "host transfers"
    SOAK = "sustained load"


@dataclass(frozen=True)
class Measure:
    """A case's median, or the end of its soak."""

    case: Case
    is_soak: bool

    @property
    def key(self) -> tuple[str, str, bool]:
        """Equal keys mean equal work, in any campaign."""
        return self.case.id, self.case.source_hash, self.is_soak


class Timings:
    """Log times by device row and measure: every case, and then every soaked case again."""

    def __init__(self, campaign: Campaign) -> None:
        self.campaign = campaign
        soaked = np.flatnonzero((campaign.results.number("soak_count") > 0).any(axis=0))
        self.measures = [Measure(case, False) for case in campaign.cases]
        self.measures += [Measure(campaign.cases[column], True) for column in soaked]
        self.case_columns = np.array([m.case.column for m in self.measures], dtype=int)
        self.log_time = np.log(np.hstack([campaign.time, sustained_times(campaign, soaked)]))
        self.margin = np.nan_to_num(stats.margins(campaign)[0])[:, self.case_columns]
        self._in_cache = campaign.flagged("fits_l2")

    def areas(self, model: Model) -> dict[Area, Array]:
        """The measures of each area, for the areas in which the model has any."""
        usual = np.exp(stats.median(self.log_time[model.rows]))
        in_cache = np.any(self._in_cache[model.rows], axis=0)
        present = [(i, m) for i, m in enumerate(self.measures) if np.isfinite(usual[i])]
        rates = {
            index: measure.case.work / usual[index]
            for index, measure in present
            if measure.case.family == "copy" and not in_cache[measure.case.column]
        }
        bound = _MEMORY_BOUND_SHARE * max(rates.values(), default=0)
        found: dict[Area, list[int]] = {area: [] for area in Area}
        for index, measure in present:
            area = area_of(measure.case, memory_bound=rates.get(index, -1) >= bound)
            if area is not None:
                found[Area.SOAK if measure.is_soak else area].append(index)
        # Pageable transfers time the host's memory more than the link.
        pinned = [i for i in found[Area.LINK] if not self.measures[i].case.is_pageable]
        found[Area.LINK] = pinned or found[Area.LINK]
        return {area: np.array(indices) for area, indices in found.items() if indices}


def area_of(case: Case, *, memory_bound: bool = True) -> Area | None:
    """None for an empty launch, which times the timer."""
    if case.family == "copy":
        return Area.MEMORY if memory_bound else Area.ON_CHIP
    if case.family == "matmul":
        return Area.COMPUTE if case.dtype in ("f32", "f64") else Area.TENSOR
    return Area.LINK if case.family == "transfer" else None


def sustained_times(campaign: Campaign, columns: Sequence[int] | Array) -> Array:
    """By device and chosen case: the median launch time over the second half of the soak."""
    times = np.full((campaign.shape[0], len(columns)), np.nan)
    if len(columns) == 0:
        return times
    starts, counts = (campaign.results.number(n)[:, columns] for n in ("soak_start", "soak_count"))
    soaked = (counts > 0) & (starts >= 0) & np.isfinite(campaign.time[:, columns])
    for part in campaign.parts:
        points = part.file.read("soak/time")
        if points is None:
            continue
        for row, index in np.argwhere(soaked[part.rows]):
            cell = part.rows[row], index
            start, count = int(starts[cell]), int(counts[cell])
            late = np.sort(points.values[start + count // 2 : start + count])
            if len(late) and late[0] > 0:
                times[cell] = late[(len(late) - 1) // 2]
    return times
