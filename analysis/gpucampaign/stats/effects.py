"""Is case A faster than case B on one model? The effect, its interval and the verdict."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gpucampaign.data.campaign import Campaign, Model
from gpucampaign.data.cases import Case, FamilyArea, Metric
from gpucampaign.data.resultfile import Array
from gpucampaign.data.text import signed_percent

from .intervals import (
    FEWEST_FOR_ORDER_STATISTICS,
    INTERLEAVED_DRIFT,
    TIMER_OFFSET_SECONDS,
    is_allowance,
    margins,
    pool,
    repeat_drift,
)
from .robust import typical

Verdict = Literal["faster", "slower", "same", "unknown"]

# A launch ends with its last writes still in L2. Unless it moves this many times the cache's
# size, they raise its rate by a percent or more. The flag `near_l2` has the same bound.
CLEAR_OF_CACHE = 10
# The width of a result's interval, as a share of its time. Of 14 pinned transfers on H100s and
# H200s, those with a narrower one ran at 54 to 55 GB/s, and those with a wider one at 27 to 54.
_WIDE_INTERVAL = 0.05


@dataclass(frozen=True)
class Effect:
    """`ratio` is A's rate over B's, and `low` to `high` its 95% interval (NaN if there is none).

    If it `has_allowance`, that range is widened by a fixed share, and has no level of confidence.
    """

    a: Case
    b: Case
    ratio: float
    low: float
    high: float
    time_a: float
    time_b: float
    card_count: int
    in_cache: bool
    near_cache: bool = False  # true too if it is `in_cache`
    has_allowance: bool = False

    @property
    def verdict(self) -> Verdict:
        if math.isnan(self.low):
            return "unknown"
        if self.low > 1:
            return "faster"
        return "slower" if self.high < 1 else "same"

    @property
    def size(self) -> str:
        """Such as `12.3% faster`."""
        if self.verdict == "same":
            return "no measurable difference"
        if self.verdict == "unknown":
            return f"{signed_percent(self.ratio - 1)}, too few rounds to judge"
        if self._as_factor:
            return f"{self.ratio:.3g}× as fast"
        return f"{abs(self.ratio - 1):.1%} {self.verdict}"

    def than(self, other: str) -> str:
        """Such as `3.2× as fast as the other`, for an effect that is faster or slower."""
        return f"{self.size} {'as' if self._as_factor else 'than'} {other}"

    @property
    def interval(self) -> str:
        if self.verdict == "unknown":
            return "no interval"
        if self._as_factor:
            return f"{self.low:.3g}× to {self.high:.3g}×"
        return f"{signed_percent(self.low - 1)} to {signed_percent(self.high - 1)}"

    @property
    def _as_factor(self) -> bool:
        return not 0.5 < self.ratio < 2


class Effects:
    """Measures effects within each device, so that differences between cards cancel."""

    def __init__(self, campaign: Campaign) -> None:
        self.campaign = campaign
        self.own_margins = self._below, self._above = margins(campaign)
        self.drift = repeat_drift(campaign)
        self._in_cache = campaign.flagged("fits_l2")
        self.cache_helps = cache_helps(campaign)

    def margins_of(self, rows: Array, case: Case) -> tuple[Array, Array]:
        """How far below and above its log time a repeat on each device may lie."""
        cells = rows, case.column
        drift = self.drift[cells]
        return np.hypot(self._below[cells], drift), np.hypot(self._above[cells], drift)

    def time_of(self, rows: Array, case: Case) -> tuple[float, float, float]:
        """The median of some devices' times, and the range in which a repeat should lie."""
        cells = rows, case.column
        below, above = self.margins_of(rows, case)
        drift = typical(self.drift[cells])
        middle, low, high = pool(np.log(self.campaign.time[cells]), below, above, drift)
        return math.exp(middle), math.exp(low), math.exp(high)

    def scatters(self, rows: Array, case: Case) -> bool:
        """Whether the rounds disagree widely, and by more than an allowance covers, on at least
        one device in six. With up to six devices, each of them can set an end of the interval."""
        cells = rows, case.column
        is_unsteady = self.campaign.results.text("stop_reason")[cells] == "unsteady"
        width = self._below[cells] + self._above[cells]
        is_wide = width > np.maximum(_WIDE_INTERVAL, 2 * self.drift[cells])
        scattered = int(np.sum(is_unsteady & is_wide))
        return scattered > 0 and scattered * FEWEST_FOR_ORDER_STATISTICS >= len(rows)

    def measure(self, model: Model, a: Case, b: Case) -> Effect | None:
        """None if no device of the model has a time for both."""
        campaign = self.campaign
        rows = campaign.timed_rows(campaign.timed_rows(model.rows, a), b)
        if len(rows) == 0:
            return None
        of_a, of_b = (rows, a.column), (rows, b.column)
        rate_a = a.work / campaign.time[of_a]
        rate_b = b.work / campaign.time[of_b]
        # The ratio is lower if A's true time is longer or B's is shorter, and higher the other way.
        down = np.hypot(self._above[of_a], self._below[of_b])
        up = np.hypot(self._below[of_a], self._above[of_b])
        repeat = self._drift_between(rows, a, b)
        drift = repeat + self._timer_offset(rows, a, b)
        gains = np.log(rate_a / rate_b)
        gain, low, high = pool(gains, np.hypot(down, drift), np.hypot(up, drift), typical(drift))
        of_both = np.ix_(rows, np.array([a.column, b.column]))
        return Effect(
            a,
            b,
            ratio=math.exp(gain),
            low=math.exp(low),
            high=math.exp(high),
            time_a=typical(campaign.time[of_a]),
            time_b=typical(campaign.time[of_b]),
            card_count=len(set(campaign.cards[rows])),
            in_cache=bool(self._in_cache[of_both].any()),
            near_cache=bool(self.cache_helps[of_both].any()),
            has_allowance=is_allowance(repeat),
        )

    def _drift_between(self, rows: Array, a: Case, b: Case) -> Array:
        campaign = self.campaign
        of_a, of_b = (rows, a.column), (rows, b.column)
        files = campaign.part_of_row[rows]
        run = campaign.results.number("run")
        same_bench = campaign.bench[files, a.column] == campaign.bench[files, b.column]
        took_turns = same_bench & (run[of_a] == run[of_b])
        if_separate = np.maximum(self.drift[of_a], self.drift[of_b])
        return np.where(took_turns, INTERLEAVED_DRIFT, if_separate)

    def _timer_offset(self, rows: Array, a: Case, b: Case) -> Array:
        """As a share of the shorter time."""
        of_a, of_b = (rows, a.column), (rows, b.column)
        time, timer = self.campaign.time, self.campaign.results.text("timer")
        seconds = np.where(timer[of_a] != timer[of_b], TIMER_OFFSET_SECONDS, 0)
        share: Array = seconds / np.minimum(time[of_a], time[of_b])
        return share


def disturber(cases: Iterable[Case]) -> str:
    """What most likely made the samples of these cases scatter."""
    are_transfers = all(case.area is FamilyArea.TRANSFER for case in cases)
    return "a busy host" if are_transfers else "a disturbance"


def range_name(effects: Iterable[Effect]) -> str:
    """What the ranges of some effects may be called."""
    has_allowance = any(effect.has_allowance for effect in effects)
    return "range with a fixed allowance" if has_allowance else "95% interval"


def cache_helps(campaign: Campaign) -> Array:
    """By result: whether it moves so few bytes that the L2 cache raises its rate."""
    moved = np.full(campaign.shape[1], np.nan)
    for case in campaign.cases:
        if case.metric is Metric.BANDWIDTH and case.area is not FamilyArea.TRANSFER:
            moved[case.column] = case.bytes
    cache_bytes = campaign.devices.number("l2_bytes")[:, None]
    is_near = moved < CLEAR_OF_CACHE * cache_bytes
    has_peak = campaign.case_table.text("peak") != "none"
    helped: Array = (is_near & has_peak) | campaign.flagged("fits_l2")
    return helped
