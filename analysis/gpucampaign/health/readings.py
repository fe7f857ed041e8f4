"""What a campaign measured, by device row and measure: every case, then every soak's end."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpucampaign import stats
from gpucampaign.data.campaign import Campaign
from gpucampaign.data.cases import Case
from gpucampaign.data.resultfile import Array

from .transfers import Transfers

ZERO_CELSIUS = 273.15
# Reaching the power cap in a matmul is normal. These never are.
DISTRESS_REASONS = frozenset({"thermal", "hw_slowdown", "power_brake"})
# Any change of clock may show as a slowdown for a moment. So distress lasts only if it is in this
# share of a case's readings, and in more than one reading of the card.
_LASTING_SHARE = 0.25


@dataclass(frozen=True)
class Measure:
    """A case's median, or the end of its soak."""

    case: Case
    is_soak: bool

    @property
    def name(self) -> tuple[str, bool]:
        """What it shares with its like in other files. A user's two sources are two kernels."""
        return self.case.id + (self.case.source_hash if self.case.is_own else ""), self.is_soak


class Readings:
    def __init__(self, campaign: Campaign) -> None:
        self.campaign = campaign
        self._soaked = np.flatnonzero((campaign.results.number("soak_count") > 0).any(axis=0))
        self.measures = [Measure(case, False) for case in campaign.cases]
        self.measures += [Measure(campaign.cases[column], True) for column in self._soaked]
        self.case_columns = np.array([m.case.column for m in self.measures], dtype=int)
        self.time = np.hstack([campaign.time, soak_ends(campaign, self._soaked)])
        self.transfers = Transfers(campaign, [m.case for m in self.measures], self.time)

    def number(self, name: str) -> Array:
        return self.campaign.results.number(name)[:, self.case_columns]

    def text(self, name: str) -> Array:
        return self.campaign.results.text(name)[:, self.case_columns]

    def _with_soak(self, name: str) -> Array:
        own = self.campaign.results.number(name)
        late = soak_ends(self.campaign, self._soaked, name)
        if name != "counted_clock":
            late = np.where(np.isnan(late), own[:, self._soaked], late)
        both = np.hstack([own, late])
        return np.where((both > 0) & np.isfinite(self.time), both, np.nan)

    @cached_property
    def set_clock(self) -> Array:
        """The clock that NVML read."""
        return self._with_soak("sm_clock")

    @cached_property
    def counted_clock(self) -> Array:
        return self._with_soak("counted_clock")

    @cached_property
    def power(self) -> Array:
        return self._with_soak("power")

    @cached_property
    def margin(self) -> Array:
        margin: Array = np.nan_to_num(stats.margins(self.campaign)[0])[:, self.case_columns]
        return margin

    @cached_property
    def shared(self) -> Array:
        return shared_results(self.campaign)[:, self.case_columns]

    @property
    def is_interrupted_soak(self) -> Array:
        """Whether a soak was checked after every launch, which costs it up to 2% a cycle."""
        checks = self.campaign.checks_every_launch[self.campaign.part_of_row][:, self.case_columns]
        return np.asarray(checks & [measure.is_soak for measure in self.measures])

    @cached_property
    def impossible(self) -> Array:
        return self.campaign.flagged("impossible")[:, self.case_columns]

    @cached_property
    def throttled(self) -> Array:
        """Whether the card gave any reason for a lower clock, if only once."""
        campaign = self.campaign
        throttled = campaign.flagged("throttled") | (
            campaign.results.text("throttle_reasons") != ""
        )
        return np.asarray(throttled[:, self.case_columns])

    @cached_property
    def at_cap(self) -> Array:
        return self.campaign.having_word("throttle_reasons", {"power_cap"})[:, self.case_columns]

    @cached_property
    def distressed(self) -> Array:
        """Whether heat or the hardware held the card back for more than a moment."""
        number = self.campaign.results.number
        seen = self.campaign.having_word("throttle_reasons", DISTRESS_REASONS)
        seen &= ~(number("distressed_readings") < _LASTING_SHARE * number("throttle_readings"))
        # A file of release 1.1.0 does not count the readings, so there a case is one.
        readings = np.where(seen, np.fmax(number("distressed_readings"), 1), 0).sum(axis=1)
        return np.asarray((seen & (readings > 1)[:, None])[:, self.case_columns])


def shared_results(campaign: Campaign) -> Array:
    """Which results were measured while another process used the card."""
    shared: Array = campaign.flagged("shared") | (campaign.results.number("other_processes") > 0)
    return shared


def soak_ends(campaign: Campaign, columns: Sequence[int] | Array, name: str = "time") -> Array:
    """By device and chosen case: the median of /soak/NAME over the second half of the soak. As in
    a result, the counted clock is the median count of cycles over the median time."""
    ends = np.full((campaign.shape[0], len(columns)), np.nan)
    if len(columns) == 0:
        return ends
    starts, counts = (campaign.results.number(n)[:, columns] for n in ("soak_start", "soak_count"))
    soaked = (counts > 0) & (starts >= 0) & np.isfinite(campaign.time[:, columns])
    is_count = name == "counted_clock"
    for part in campaign.parts:
        if not soaked[part.rows].any() or not (points := part.file.read(f"soak/{name}")):
            continue
        values = points.values
        if is_count and (times := part.file.read("soak/time")):
            values = values * times.values
        rows, indices = np.nonzero(soaked[part.rows])
        cells = part.rows[rows], indices
        first, count = starts[cells].astype(int), counts[cells].astype(int)
        first, end = first + count // 2, np.minimum(first + count, len(values))
        places = first[:, None] + np.arange((end - first).max())
        late = np.append(values, np.nan)[np.where(places < end[:, None], places, -1)]
        ends[cells] = stats.median(np.where(late > 0, late, np.nan), axis=1, low=True)
    return ends / soak_ends(campaign, columns) if is_count else ends
