"""`trend`: each card over several campaigns, and the cards that lose speed, slowly or at once."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gpucampaign import stats
from gpucampaign.data.campaign import Campaign
from gpucampaign.data.cases import FamilyArea
from gpucampaign.data.dates import parse_date, row_dates
from gpucampaign.data.resultfile import Array

from . import rules
from .areas import Area, find_areas
from .findings import Cause
from .groups import Groups, codes
from .readings import Readings
from .work import to_excess, to_loss

# With fewer, even a steady fall could be chance.
FEWEST_CAMPAIGNS = 5
_SECONDS_A_DAY = 86400
# A step must stand out of the scatter before it. One campaign shows none, so a step after it must
# be this many times the limit.
_SCATTERS, _LIMITS_AFTER_ONE = 4, 2
# A line is fitted through every pair of points, so a longer history is thinned by medians.
_MOST_POINTS = 200


@dataclass(frozen=True)
class Course:
    """One area of one card. `rates` are over the fitted rate of the first campaign, and NaN where a
    campaign lacks the area. `loss` is the fitted one from the first campaign to the last.
    If the loss came at once, `step` is the first campaign that had it."""

    area: Area
    rates: Array
    loss: float
    drifts: bool
    step: int | None = None


@dataclass(frozen=True)
class CardHistory:
    """The card as it was last seen. The arrays are by campaign, oldest first."""

    host: str
    pci_bus_id: str
    uuid: str
    serial: str
    model: str
    dates: list[str]
    days: Array
    hottest: Array
    ecc_errors: int
    courses: list[Course]

    @property
    def title(self) -> str:
        return " ".join(filter(None, (self.host, self.pci_bus_id, self.uuid)))

    @property
    def drifting(self) -> list[Course]:
        return sorted((c for c in self.courses if c.drifts), key=lambda course: -course.loss)


@dataclass(frozen=True)
class _Runs:
    """By campaign and measure. Times, cycles and clocks are logarithms, and `boost` is the clock
    over the rated one. Only results with equal `set_up` can be compared."""

    time: Array
    counted_cycles: Array
    cycles: Array
    boost: Array
    capped: Array
    set_up: Array

    def part(self, rows: list[int], columns: Array) -> "_Runs":
        return _Runs(*(values[np.array(rows)[:, None], columns] for values in vars(self).values()))

    def level(self, values: Array, chosen: Array) -> Array:
        """By campaign: the typical distance of the chosen measures from their usual values."""
        values = values[:, chosen]
        like = Groups(np.arange(values.shape[1]), codes(self.set_up[:, chosen]))
        known = np.isfinite(values)
        usual = (like.low_median(values, known) + like.high_median(values, known)) / 2
        # A result that has no like says nothing.
        has_like = like.count(known) >= min(2, len(values))
        return stats.median(np.where(has_like, values - usual, np.nan), axis=1)


def trend(campaign: Campaign) -> list[CardHistory]:
    """Every card, those that drift most first."""
    readings, dates = Readings(campaign), row_dates(campaign)
    runs, cards = _runs(readings), []
    for model in campaign.models:
        areas = dict(_followed_areas(readings, model.rows))
        rows_of: dict[str, list[int]] = {}
        for row in sorted(model.rows.tolist(), key=dates.__getitem__):
            rows_of.setdefault(campaign.cards[row], []).append(row)
        for rows in rows_of.values():
            days = _days([dates[row] for row in rows])
            courses = [
                course
                for area, found in areas.items()
                for course in _courses(area, days, runs.part(rows, found))
            ]
            cards.append(_history(campaign, rows, list(dates[rows]), days, courses))
    return sorted(cards, key=lambda card: -max((c.loss for c in card.drifting), default=0))


def _followed_areas(readings: Readings, rows: Array) -> Iterator[tuple[Area, Array]]:
    """A link may lose one direction only, so each has a course of its own."""
    for area, found in find_areas(readings, rows).items():
        if area.rule is rules.TRANSFERS:
            kernels = np.array([readings.measures[index].case.kernel for index in found])
            for kernel in dict.fromkeys(kernels.tolist()):
                direction = kernel.partition(".")[2]
                yield replace(area, name=f"{area} ({direction})"), found[kernels == kernel]
        elif area.can_fail:
            yield area, found


def _runs(readings: Readings) -> _Runs:
    devices = readings.campaign.devices
    is_disturbed = readings.shared | readings.transfers.inconclusive
    time = np.where(is_disturbed, np.nan, np.log(readings.time) - readings.transfers.lead)
    clock = np.where(np.isnan(readings.counted_clock), readings.set_clock, readings.counted_clock)
    rated = devices.number("max_sm_clock")[:, None]
    is_arithmetic = np.array(
        [measure.case.area is FamilyArea.ARITHMETIC for measure in readings.measures], dtype=bool
    )
    # The compiler and the variant decide how fast arithmetic runs, ECC how fast memory does, and
    # the slot how fast a transfer does.
    ecc, compiler = (codes(devices.text(name))[:, None] for name in ("ecc_mode", "compiler"))
    slot = codes(readings.campaign.slots)[:, None]
    build = compiler + (compiler.max(initial=0) + 1) * codes(readings.text("variant"))
    return _Runs(
        time,
        time + np.log(readings.counted_clock),
        time + np.log(clock),
        np.log(clock / np.where(rated > 0, rated, np.nan)),
        readings.throttled & ~readings.distressed,
        np.where(is_arithmetic, build, np.where(readings.transfers.pinned, slot, ecc)),
    )


def _history(
    campaign: Campaign, rows: list[int], dates: list[str], days: Array, courses: list[Course]
) -> CardHistory:
    names = ("host", "pci_bus_id", "uuid", "serial", "name")
    host, address, uuid, serial, model = (campaign.devices.text(name)[rows[-1]] for name in names)
    hottest = np.fmax.reduce(campaign.results.number("temperature")[rows], axis=1, initial=np.nan)
    errors = int(np.nansum(campaign.results.number("ecc_errors")[rows]))
    return CardHistory(host, address, uuid, serial, model, dates, days, hottest, errors, courses)


def _days(dates: list[str]) -> Array:
    """Since the first. Campaigns without a date are put on the first day."""
    moments = [moment.timestamp() if moment else math.nan for moment in map(parse_date, dates)]
    seconds = np.array(moments) - np.fmin.reduce(moments)
    days: Array = np.nan_to_num(seconds) / _SECONDS_A_DAY
    return days


def _courses(area: Area, days: Array, runs: _Runs) -> Iterator[Course]:
    """The cases that reach the power cap wander more, and make a course of their own. Their work
    per counted cycle does not wander, and makes another."""
    wander = 2 * runs.capped.sum(axis=0) > np.isfinite(runs.time).sum(axis=0)
    wander &= area.rule.limit < rules.UNCOUNTED.limit
    parts = [(area, runs.time, ~wander), (area.under(rules.UNCOUNTED), runs.time, wander)]
    if area.cause is Cause.ARITHMETIC:
        parts.append((replace(area, name=f"{area} per cycle"), runs.counted_cycles, wander))
    for part, values, chosen in parts:
        if not chosen.any() or not np.isfinite(excess := runs.level(values, chosen)).any():
            continue
        line, misfit = _line(part, days, excess)
        step = _step(part, excess)
        course = step[0] if step and (not line.drifts or step[1] < misfit) else line
        if course.drifts and values is runs.time and _is_boost(course, days, runs, chosen):
            course = replace(line, drifts=False)
        yield course


def _is_boost(course: Course, days: Array, runs: _Runs, chosen: Array) -> bool:
    """Whether the clock explains the loss, and fell only a little or only to the rated one. A boost
    clock follows the room's temperature."""
    per_cycle = runs.level(runs.cycles, chosen)
    if course.area.cause is Cause.MEMORY or not np.isfinite(per_cycle).any():
        return False
    if course.step is None:
        cycles_added = to_excess(_line(course.area, days, per_cycle)[0].loss)
    else:
        before, after = map(stats.typical, np.split(per_cycle, [course.step]))
        cycles_added = after - before
    boost = stats.median(runs.boost[:, chosen], axis=1)
    holds_its_rating = (boost[np.isfinite(boost)][-1:] > -rules.SAME_SETTING).any()
    follows_clock = cycles_added <= _least_drift(course.area)
    return bool(follows_clock and (holds_its_rating or course.loss < rules.UNEVEN_SETTING.limit))


def _least_drift(area: Area) -> float:
    """A host that grows busier slows healthy transfers by far more than half their limit."""
    if area.rule is rules.TRANSFERS:
        return area.rule.limit
    return (area.rule.limit + rules.DOUBT_OF_ONE_CARD) / 2


def _line(area: Area, days: Array, excess: Array) -> tuple[Course, float]:
    """Theil and Sen's line, which a few bad days do not move, and Mann and Kendall's test. Also
    gives the sum of the campaigns' distances from the line."""
    present = np.isfinite(excess)
    x, y = days[present] - days[present][0], excess[present]
    bins = np.array_split(np.arange(len(x)), min(len(x), _MOST_POINTS))
    few_x, few_y = (
        np.array([np.median(values[chosen]) for chosen in bins]) if len(x) > len(bins) else values
        for values in (x, y)
    )
    first, second = np.triu_indices(number := len(bins), 1)
    apart = few_x[second] > few_x[first]
    rises, runs = (few_y[second] - few_y[first])[apart], (few_x[second] - few_x[first])[apart]
    slope = float(np.median(rises / runs)) if len(runs) else 0.0
    start, loss = float(np.median(y - slope * x)), to_loss(slope * x[-1])
    deviation = math.sqrt(number * (number - 1) * (2 * number + 5) / 18)
    falls = number >= FEWEST_CAMPAIGNS and np.sign(rises).sum() - 1 > stats.Z_95 * deviation
    drifts = bool(falls and loss > _least_drift(area))
    misfit = float(np.abs(y - start - slope * x).sum())
    return Course(area, np.exp(start - excess), loss, drifts), misfit


def _step(area: Area, excess: Array) -> tuple[Course, float] | None:
    """The course if every campaign since some day is beyond the area's limit, behind the card's
    best ones. Also gives the sum of the campaigns' distances from the two levels."""
    places = np.flatnonzero(np.isfinite(excess))
    y, limit = excess[places], to_excess(area.rule.limit + rules.DOUBT_OF_ONE_CARD)
    best, _ = Groups(np.zeros(len(y), dtype=int)).leaders(y, np.isfinite(y), limit)
    first = int(np.flatnonzero(y - best <= limit)[-1]) + 1
    if first == len(y):
        return None
    before, after = float(np.median(y[:first])), float(np.median(y[first:]))
    scatter = _SCATTERS * float(stats.mad_sigma(y[:first]))
    if after - before <= (max(limit, scatter) if first > 1 else _LIMITS_AFTER_ONE * limit):
        return None
    misfit = float(np.abs(y[:first] - before).sum() + np.abs(y[first:] - after).sum())
    loss = to_loss(after - before)
    return Course(area, np.exp(before - excess), loss, True, int(places[first])), misfit
