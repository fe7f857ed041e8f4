"""What a campaign measured, by device row and measure: every case, then every soak's end."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpucampaign import stats
from gpucampaign.data.campaign import Campaign
from gpucampaign.data.cases import Case, FamilyArea
from gpucampaign.data.dates import last_runs
from gpucampaign.data.resultfile import Array

from .groups import Groups, codes
from .rules import TRANSFERS

ZERO_CELSIUS = 273.15
# Reaching the power cap in a matmul is normal. These never are.
DISTRESS_REASONS = frozenset({"thermal", "hw_slowdown", "power_brake"})
# Any change of clock may show as a slowdown for a moment. So distress lasts only if it is in this
# share of a case's readings, and in more than one reading of the card.
_LASTING_SHARE = 0.25
_ONE_AT_A_TIME = ("alone", "transfers_alone")
# The reasons why a slow transfer need not be the card's fault.
OVERLAPPED = "the job's `schedule` let other cards of the host transfer at the same time"
_FAR = "its process ran on CPUs far from the card; give mpirun `--bind-to none`"
_PARTIAL = "the run left out other cards of the host, whose jobs may have been using the bus"
# A smaller transfer spends too much of its time starting to fill the link.
LARGE_TRANSFER_BYTES = 2**24
# Healthy cards' transfers reach this share of their link's rate, or more.
USUAL_LINK_SHARE = 0.73
MANY_REPLAYS = 100
# Bytes a second and lane, by generation.
_LANE_RATES = np.array([np.nan, 0.25e9, 0.5e9, 0.985e9, 1.969e9, 3.938e9, 7.563e9, np.nan])


@dataclass(frozen=True)
class Measure:
    """A case's median, or the end of its soak."""

    case: Case
    is_soak: bool

    @property
    def is_pinned_transfer(self) -> bool:
        return self.case.area is FamilyArea.TRANSFER and not self.case.is_pageable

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
    def link_rate(self) -> Array:
        """What the PCIe link can carry, as it was trained. NaN where a transfer was faster."""
        generation = link_generations(self.campaign)[:, None]
        known = np.clip(np.nan_to_num(generation), 0, len(_LANE_RATES) - 1).astype(int)
        seen = self.number("pcie_width")
        width = np.where(np.isnan(seen), self._device("pcie_width"), seen)
        rate = _LANE_RATES[known] * width
        has_pcie = (self._device("coherent_link") != 1) & (width > 0)
        return np.where(has_pcie & ~(self._transfer_rate > rate), rate, np.nan)

    @cached_property
    def link_width(self) -> Array:
        """By device row: the fewest lanes of its large transfers, since a link may lose some at any
        time. Without such a transfer, the most that were seen, since an idle link may narrow."""
        seen = self.number("pcie_width")
        is_large = [measure.case.bytes >= LARGE_TRANSFER_BYTES for measure in self.measures]
        carried = np.where((self._transfer_rate <= self.link_rate) & is_large, seen, np.nan)
        fewest = np.fmin.reduce(carried, axis=1, initial=np.nan)
        most = np.fmax.reduce(np.hstack([seen, self._device("pcie_width")]), axis=1)
        return np.asarray(np.where(np.isnan(fewest), most, fewest))

    @cached_property
    def shares_a_link(self) -> Array:
        """The transfers that look like those of healthy cards behind one switch: all cards of the
        host are about as slow, and together they carry what one should. Cards of all models count,
        by the share of their own link that they reach where every link is known."""
        campaign, columns = self.campaign, np.flatnonzero(self.transfers)
        sizes = np.array([self.measures[column].case.bytes for column in columns])
        rate = sizes / self.time[:, columns]
        share = rate / self.link_rate[:, columns]
        places = codes(campaign.devices.text("host")), last_runs(campaign)
        host = Groups(np.arange(len(columns)), *(key[:, None] for key in places))
        cards = host.count(np.isfinite(rate))
        is_known = host.count(np.isfinite(share)) == cards
        speed = np.where(is_known, share, rate)
        fastest = -host.leaders(-speed, np.isfinite(speed), reach=0)[0]
        keeps_up = speed > (1 - TRANSFERS.limit) * fastest
        fills_it = ~(cards * share < (1 - TRANSFERS.limit) * USUAL_LINK_SHARE)
        found = np.zeros(self.time.shape, dtype=bool)
        found[:, columns] = (cards > 1) & keeps_up & fills_it
        return found

    @cached_property
    def _transfer_rate(self) -> Array:
        sizes = np.array([measure.case.bytes for measure in self.measures], dtype=float)
        return np.where(self.pinned, sizes / self.time, np.nan)

    @property
    def possible_lead(self) -> Array:
        """`lead`, where the link is known to allow the fastest sample; else 0."""
        return np.where(self._transfer_rate * np.exp(self.lead) <= self.link_rate, self.lead, 0)

    def _device(self, name: str) -> Array:
        return self.campaign.devices.number(name)[:, None]

    @cached_property
    def margin(self) -> Array:
        margin: Array = np.nan_to_num(stats.margins(self.campaign)[0])[:, self.case_columns]
        return margin

    @property
    def transfers(self) -> Array:
        return np.array([m.case.area is FamilyArea.TRANSFER for m in self.measures], dtype=bool)

    @cached_property
    def pinned(self) -> Array:
        return np.array([measure.is_pinned_transfer for measure in self.measures], dtype=bool)

    @cached_property
    def lead(self) -> Array:
        """For a pinned transfer, the logarithm of its median time over its fastest; else 0. A slow
        link holds back every sample, so the fastest shows what the link can carry."""
        ratio = self.number("median") / self.number("min")
        return np.log(np.where(self.pinned & np.isfinite(ratio) & (ratio > 1), ratio, 1))

    @cached_property
    def excuses(self) -> Array:
        """By device row: why a slow transfer need not be the card's fault, or empty."""
        campaign = self.campaign
        places = list(zip(campaign.devices.text("host"), last_runs(campaign).tolist(), strict=True))
        company = Counter(places)
        schedules = dict(enumerate(run.get("schedule") for run in campaign.runs))
        overlapped = [company[p] > 1 and schedules.get(p[1]) not in _ONE_AT_A_TIME for p in places]
        measured = Counter(place for place, _ in set(zip(places, boards(campaign), strict=True)))
        is_partial = [measured[place] for place in places] < campaign.devices.number("host_cards")
        excuses = np.full(campaign.shape[0], "", dtype=object)
        excuses[is_partial] = _PARTIAL
        excuses[campaign.devices.number("far_cpus") == 1] = _FAR
        excuses[overlapped] = OVERLAPPED
        return excuses

    @cached_property
    def inconclusive(self) -> Array:
        """The transfers that say nothing about the link: they have an excuse, and may need it."""
        is_fast = self._transfer_rate > (1 - TRANSFERS.limit) * self.link_rate
        return np.asarray((self.excuses != "")[:, None] & (self.pinned & ~is_fast | self.replayed))

    @property
    def replayed(self) -> Array:
        """The transfers of a run with many PCIe replays."""
        return np.asarray((self.replays[:, None] >= MANY_REPLAYS) & self.pinned)

    @cached_property
    def replays(self) -> Array:
        """By device row."""
        return np.asarray(np.nansum(self.campaign.results.number("pcie_replays"), axis=1))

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


def boards(campaign: Campaign) -> Array:
    """By device row: what identifies its board, which the instances of a divided card share."""
    text = campaign.devices.text
    slots = text("host") + "/" + text("pci_bus_id")
    return np.where(text("mig_mode") == "enabled", slots, campaign.cards)


def link_generations(campaign: Campaign) -> Array:
    """By device row: the newest PCIe generation that it showed, since an idle link drops back."""
    in_cases = np.fmax.reduce(campaign.results.number("pcie_generation"), axis=1, initial=np.nan)
    return np.asarray(np.fmax(in_cases, campaign.devices.number("pcie_generation")))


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
