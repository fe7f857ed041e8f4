"""What a campaign's transfers say about each card's PCIe link, and when they say nothing."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gpucampaign.data.campaign import Campaign
from gpucampaign.data.cases import Case, FamilyArea
from gpucampaign.data.dates import last_runs
from gpucampaign.data.resultfile import Array

from .groups import Groups, codes
from .rules import TRANSFERS

# A smaller transfer spends too much of its time starting to fill the link.
LARGE_TRANSFER_BYTES = 2**24
# Healthy cards' transfers reach this share of their link's rate, or more.
USUAL_LINK_SHARE = 0.73
MANY_REPLAYS = 100
# The reasons why a slow transfer need not be the card's fault.
OVERLAPPED = "the job's `schedule` let other cards of the host transfer at the same time"
_FAR = "its process ran on CPUs far from the card; give mpirun `--bind-to none`"
_PARTIAL = "the run left out other cards of the host, whose jobs may have been using the bus"
_ONE_AT_A_TIME = ("alone", "transfers_alone")
_ABOUT_AS_FAST = 1.3
# Bytes a second and lane, by generation.
_LANE_RATES = np.array([np.nan, 0.25e9, 0.5e9, 0.985e9, 1.969e9, 3.938e9, 7.563e9, np.nan])


class Transfers:
    """`time` and the other arrays are by device row and by `cases`, which are of every family."""

    def __init__(self, campaign: Campaign, cases: Sequence[Case], time: Array) -> None:
        self._campaign, self._time = campaign, time
        self._columns = np.array([case.column for case in cases], dtype=int)
        self._sizes = np.array([case.bytes for case in cases], dtype=float)
        self.is_transfer = np.array([c.area is FamilyArea.TRANSFER for c in cases], dtype=bool)
        self.pinned = np.array([case.is_pinned for case in cases], dtype=bool)

    def _number(self, name: str) -> Array:
        return self._campaign.results.number(name)[:, self._columns]

    def _device(self, name: str) -> Array:
        return self._campaign.devices.number(name)[:, None]

    @cached_property
    def _places(self) -> list[tuple[str, int]]:
        """By device row: its host and its run."""
        hosts, runs = self._campaign.devices.text("host"), last_runs(self._campaign)
        return list(zip(hosts, runs.tolist(), strict=True))

    @cached_property
    def _rate(self) -> Array:
        return np.where(self.pinned, self._sizes / self._time, np.nan)

    @cached_property
    def generation(self) -> Array:
        """By device row: the newest that it showed, since an idle link drops back."""
        seen = np.hstack([self._number("pcie_generation"), self._device("pcie_generation")])
        return np.asarray(np.fmax.reduce(seen, axis=1))

    @cached_property
    def width(self) -> Array:
        """By device row: the fewest lanes of its large transfers, since a link may lose some at any
        time. Without such a transfer, the most that were seen, since an idle link may narrow."""
        seen = self._number("pcie_width")
        is_carried = (self._rate <= self.link_rate) & (self._sizes >= LARGE_TRANSFER_BYTES)
        fewest = np.fmin.reduce(np.where(is_carried, seen, np.nan), axis=1, initial=np.nan)
        most = np.fmax.reduce(np.hstack([seen, self._device("pcie_width")]), axis=1)
        return np.asarray(np.where(np.isnan(fewest), most, fewest))

    @property
    def last_width(self) -> Array:
        """By device row: the lanes in the last case that saw any."""
        seen = self._campaign.results.number("pcie_width")
        last = np.where(np.isfinite(seen), np.arange(seen.shape[1]), -1).max(axis=1, initial=-1)
        padded = np.hstack([seen, np.full((len(seen), 1), np.nan)])
        return np.asarray(padded[np.arange(len(seen)), last])

    @cached_property
    def link_rate(self) -> Array:
        """What the link can carry, as it was trained. NaN where a transfer was faster."""
        known = np.clip(np.nan_to_num(self.generation), 0, len(_LANE_RATES) - 1).astype(int)
        seen = self._number("pcie_width")
        width = np.where(np.isnan(seen), self._device("pcie_width"), seen)
        rate = _LANE_RATES[known[:, None]] * width
        has_pcie = (self._device("coherent_link") != 1) & (width > 0)
        return np.where(has_pcie & ~(self._rate > rate), rate, np.nan)

    @cached_property
    def lead(self) -> Array:
        """For a pinned transfer, the logarithm of its median time over its fastest; else 0. A slow
        link holds back every sample, so the fastest shows what the link can carry."""
        ratio = self._number("median") / self._number("min")
        return np.log(np.where(self.pinned & np.isfinite(ratio) & (ratio > 1), ratio, 1))

    @property
    def possible_lead(self) -> Array:
        """`lead`, where the link is known to allow the fastest sample; else 0."""
        return np.where(self._rate * np.exp(self.lead) <= self.link_rate, self.lead, 0)

    @cached_property
    def quietest_lead(self) -> Array:
        """As `possible_lead`, but over the fastest sample of any card with the same link."""
        best = np.log(self._time) - self.possible_lead
        is_known = self.pinned & np.isfinite(self.link_rate) & np.isfinite(best)
        alike = Groups(np.arange(len(self._sizes)), codes(np.where(is_known, self.link_rate, 0)))
        quietest = alike.lowest(best, is_known)
        return np.where(is_known, np.log(self._time) - quietest, 0)

    @cached_property
    def replays(self) -> Array:
        """By device row."""
        return np.asarray(np.nansum(self._campaign.results.number("pcie_replays"), axis=1))

    @property
    def replayed(self) -> Array:
        """The pinned transfers of a run with many replays."""
        return np.asarray((self.replays[:, None] >= MANY_REPLAYS) & self.pinned)

    @cached_property
    def excuses(self) -> Array:
        """By device row: why a slow transfer need not be the card's fault, or empty."""
        campaign, places = self._campaign, self._places
        company = Counter(places)
        schedules = dict(enumerate(run.get("schedule") for run in campaign.runs))
        overlapped = [company[p] > 1 and schedules.get(p[1]) not in _ONE_AT_A_TIME for p in places]
        measured = Counter(place for place, _ in set(zip(places, campaign.boards, strict=True)))
        is_partial = [measured[place] for place in places] < campaign.devices.number("host_cards")
        excuses = np.full(campaign.shape[0], "", dtype=object)
        excuses[is_partial] = _PARTIAL
        excuses[campaign.devices.number("far_cpus") == 1] = _FAR
        excuses[overlapped] = OVERLAPPED
        return excuses

    @cached_property
    def inconclusive(self) -> Array:
        """Those that say nothing about the link: they have an excuse, and may need it."""
        is_fast = self._rate > (1 - TRANSFERS.limit) * self.link_rate
        may_need_it = (self.pinned & ~is_fast) | self.replayed
        return np.asarray((self.excuses != "")[:, None] & may_need_it)

    @cached_property
    def cards_as_slow(self) -> Array:
        """How many cards of the host were about as fast in the same transfer and run, with this
        one. Cards of all models count, by their share of their own link where both are known."""
        chosen = np.flatnonzero(self.is_transfer)
        rate = np.log(self._sizes[chosen] / self._time[:, chosen])
        share = rate - np.log(self.link_rate[:, chosen])
        rows_at: dict[tuple[str, int], list[int]] = {}
        for row, place in enumerate(self._places):
            rows_at.setdefault(place, []).append(row)
        found = np.zeros(self._time.shape, dtype=int)
        for rows in rows_at.values():
            by_rate, by_share = (values[rows] - values[rows, None] for values in (rate, share))
            apart = np.abs(np.where(np.isnan(by_share), by_rate, by_share))
            found[np.ix_(np.array(rows), chosen)] = (apart < np.log(_ABOUT_AS_FAST)).sum(axis=1)
        return found
