"""How each card's work in a cycle stands against that of like cards.

All figures are logarithms. An excess is that of a time over its yardstick's.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gpucampaign import stats
from gpucampaign.data.resultfile import Array

from . import rules
from .areas import Area
from .findings import Cause
from .groups import Groups, codes
from .pool import BASELINE, EARLIER, PEERS, REFERENCE, Pool
from .rules import LIKE_CLOCKS, SAME_SETTING, Rule
from .settings import LOW, Settings

# Their assemblers make slower code of some of the tuned kernels.
_OLD_COMPILERS = [f"nvcc 12.{minor}" for minor in range(4)]
# Below these, another driver and another timer move a time by a measurable share.
_SHORT_FOR_A_DRIVER, _SHORT_FOR_A_TIMER = 100e-6, stats.TIMER_OFFSET_SECONDS / stats.CARD_SIGMA
_MOST_TIMER_OFFSET = 12e-6
# A CPU's time includes the waking of its threads, which a busy host delays.
_WAKE_UP = 50e-6
# No healthy card reaches its power limit in a case where the usual one draws this share of it.
_FAR_BELOW_THE_CAP = 0.6
# The numbers of the rule "wide scatter".
_FEWEST_FOR_SCATTER, _WIDE_SCATTER, _SCATTERS = 32, 0.0075, 3.5
# Normal values without their lowest and highest tenth keep this share of their scatter.
_SCATTER_OF_THE_MIDDLE = 0.66
# The best cut in two explains 72% of the variance in the middle of an even scatter, and 88% or
# more where a quarter to a half of the cards are 3% slower than the others.
_TWO_KINDS = 0.8


@dataclass(frozen=True)
class Standing:
    """One area against one yardstick. Arrays are by the pool's rows, and NaN for a card that was
    not compared. `cases` has each case's excess, by row and by `columns`."""

    against: str
    area: Area
    columns: Array
    excess: Array
    limit: Array
    cases: Array
    single: float
    # Where the yardstick has no closer like for these cases, so that this is the card's score.
    is_closest: Array
    # How much further beyond the limit a result must be if it is the card's only slow one.
    spare: float


@dataclass(frozen=True)
class _Yardstick:
    """`judged` and `setting` mark results. With `own_card`, only a card's own results count."""

    name: str
    judged: Array
    setting: Array
    own_card: bool = False


@dataclass(frozen=True)
class _Likeness:
    """What cards must share to be compared, by row and by result, and the rule if that is less
    than everything. Cards that a setting holds back set a rate only `among_held` ones, or for
    a free card that they outrun."""

    rows: Array
    results: tuple[Array, ...]
    rule: Rule | None = None
    among_held: bool = False


@dataclass(frozen=True)
class _Excess:
    """By row and column. Where clocks differ, an excess is known only within bounds: a card is
    judged by the `least` that it may be, and sets a rate by the `most`."""

    least: Array
    most: Array
    clock_lag: Array


def to_loss(excess: float) -> float:
    return -math.expm1(-excess)


def to_excess(loss: float) -> float:
    return -math.log1p(-loss)


class Work:
    def __init__(self, pool: Pool, settings: Settings, tolerance: float | None) -> None:
        self._pool, self._tolerance = pool, tolerance
        self._held, self._setting_key = settings.held, settings.key
        self._columns = np.arange(len(pool.measures))
        self._arithmetic, self._memory, self._link, self._latency = map(
            pool.blamed_on, (Cause.ARITHMETIC, Cause.MEMORY, Cause.LINK, Cause.SLOW)
        )
        self._tensor = self._arithmetic & pool.where(lambda m: m.case.dtype != "f32")
        self._pinned = pool.where(lambda m: m.case.is_pinned)
        self._possible_lead = pool.cells(lambda readings: readings.transfers.possible_lead, 0)
        # The hosts of a reference's few cards may all have been slow.
        if theirs := next((source for source in pool.sources if source.name == REFERENCE), None):
            quietest = pool.cells(lambda readings: readings.transfers.quietest_lead, 0, only=theirs)
            self._possible_lead = np.fmax(self._possible_lead, quietest)
        self._is_cpu = (pool.text("type") == "cpu")[:, None]
        self._rated = np.where(settings.rated > 0, settings.rated, np.nan)[:, None]
        in_distress = pool.distressed.any(axis=1, keepdims=True)
        self._hindered = settings.held | in_distress
        # A faulty sensor pleads the power cap where others draw a fraction of it.
        limit = pool.number("power_limit")[:, None]
        far_below = stats.median(pool.power) < _FAR_BELOW_THE_CAP * limit
        self._throttled = (pool.throttled & ~far_below) | pool.distressed

    def standings(self, reference_applies: Array) -> Iterator[Standing]:
        has_known_link = self._pinned & np.isfinite(self._pool.link_rate)
        for yardstick in self._yardsticks(reference_applies):
            compared = np.zeros_like(yardstick.judged)
            before = np.zeros(compared.shape, dtype=int)
            for likeness in self._likenesses(yardstick):
                card = self._pool.card * yardstick.own_card
                keys = card[:, None], likeness.rows[:, None], has_known_link, *likeness.results
                groups = Groups(self._columns, *keys)
                is_outrun = likeness.rule is rules.OUTRUN
                setting = yardstick.setting & (~self._held | likeness.among_held | is_outrun)
                # A wider likeness has nothing to add unless it brings other cards.
                company = groups.count(setting) * yardstick.judged
                if not np.array_equal(company, before):
                    judged = yardstick.judged & ~(self._held & is_outrun)
                    chosen = replace(yardstick, judged=judged, setting=setting)
                    yield from self._compare(chosen, likeness, groups, compared)
                before = company

    def _yardsticks(self, reference_applies: Array) -> Iterator[_Yardstick]:
        pool = self._pool
        # Many GeForces always sit at their thermal target, which leaves a counted cycle as it was.
        is_unmoved = self._arithmetic & np.isfinite(pool.counted_clock)
        judged, fit = pool.judged, pool.sound & (~pool.distressed | is_unmoved)
        own, baseline, reference = (
            (pool.origin == name)[:, None] for name in (PEERS, BASELINE, REFERENCE)
        )
        in_baseline = np.isin(pool.card, pool.card[baseline[:, 0]])[:, None]
        for yardstick in (
            _Yardstick(PEERS, judged, fit & judged),
            _Yardstick(BASELINE, judged & in_baseline, fit & baseline, own_card=True),
            _Yardstick(BASELINE, judged & ~in_baseline, fit & baseline),
            _Yardstick(REFERENCE, judged & reference_applies[:, None], fit & reference),
            _Yardstick(EARLIER, judged, fit & own & ~judged, own_card=True),
        ):
            if yardstick.judged.any() and yardstick.setting.any():
                yield yardstick

    def _likenesses(self, yardstick: _Yardstick) -> Iterator[_Likeness]:
        """The closest first."""
        pool, usual = self._pool, stats.median(self._pool.time)
        chip, board = (
            pool.key("sm_count", "memory_bus_bits"),
            ("sm_count", "memory_bus_bits", "ecc_mode"),
        )
        compiler, ecc = pool.key("compiler")[:, None], pool.key("ecc_mode")[:, None]
        branches = np.array([name.partition(".")[0] for name in pool.text("driver")], dtype=object)
        driver = codes(branches)[:, None] * (usual < _SHORT_FOR_A_DRIVER)
        timer = codes(pool.cells(lambda r: r.text("timer"), "")) * (usual < _SHORT_FOR_A_TIMER)
        # The variants of a copy that the pins bound are within 1% of each other.
        variant = codes(pool.cells(lambda r: r.text("variant"), "")) * ~self._memory
        method = 2 * variant + pool.cells(lambda r: r.is_interrupted_soak, False)
        exact = (pool.code, timer, driver, method)
        same = pool.key(*board, "compiler")
        yield _Likeness(same, (*exact, self._setting_key[:, None] * self._held), among_held=True)
        yield _Likeness(same, exact)
        # Another variant of the vendor's is another kernel, and does up to 6% less in a cycle.
        vendors = variant * pool.where(lambda m: m.case.kind == "vendor")
        nearly = (pool.code, timer, compiler * ~self._memory, vendors)
        yield _Likeness(pool.key(*board), nearly, rules.OTHER_VARIANT)
        # A newer source may be much faster, and a peer that ran an older one is not at fault.
        loosely = (pool.code * (yardstick.name == PEERS), ecc * ~self._arithmetic)
        yield _Likeness(chip, (*loosely, timer), rules.OTHER_BUILD)
        yield _Likeness(chip, (*loosely, timer), rules.OUTRUN)
        yield _Likeness(chip, loosely, rules.OTHER_TIMER)

    def _compare(
        self, yardstick: _Yardstick, likeness: _Likeness, groups: Groups, compared: Array
    ) -> Iterator[Standing]:
        """Adds the results that found their like to `compared`."""
        pool, setting = self._pool, yardstick.setting
        # Instances of one board, and two runs of one card, are not each other's peers.
        voices = pool.board if yardstick.name == PEERS else np.arange(len(pool.origin))
        has_like = groups.has_other(voices[:, None], setting)
        # A transfer follows no clock, and all cards' transfers need one centre.
        counting = setting & np.isfinite(pool.counted_clock) & ~self._link
        is_counted = np.isfinite(pool.counted_clock) & groups.has_other(voices[:, None], counting)
        if yardstick.name in (PEERS, EARLIER):
            # These may be slow themselves, so a few that counted cannot speak for the rest.
            is_counted &= 2 * groups.count(counting) >= groups.count(setting)
        mostly_throttled = 2 * groups.count(setting & self._throttled) >= groups.count(setting)
        is_unsure = (self._tensor | self._throttled | mostly_throttled) & ~is_counted
        is_unsure |= likeness.rule is rules.OUTRUN
        excess = self._excess(groups, setting, pool.set_clock, is_unsure)
        if is_counted.any():
            counted = self._excess(groups, counting, pool.counted_clock, is_unsure)
            pairs = zip(vars(counted).values(), vars(excess).values(), strict=True)
            excess = _Excess(*(np.where(is_counted, first, second) for first, second in pairs))
        looser = self._looser_rules(groups, setting, likeness, is_unsure, excess.clock_lag)
        least = excess.least - self._excused(groups, setting, likeness, is_counted)
        least = np.where(yardstick.judged & has_like, least, np.nan)
        most = np.where(setting & has_like, excess.most, np.nan)
        # A busy host can only slow a transfer, so the usual card's fastest sample sets its rate.
        fastest = groups.low_median(excess.most - self._possible_lead, setting & self._pinned)
        least, most = least - np.nan_to_num(fastest), most - np.nan_to_num(fastest)
        for area, columns in pool.areas.items():
            is_new = np.isfinite(least[:, columns]) & ~compared[:, columns]
            is_closest = is_new.any(axis=1)
            own = np.where(is_new | ~is_closest[:, None], least[:, columns], np.nan)
            held = self._held[:, columns].any(axis=1) * likeness.among_held
            rows = Groups(likeness.rows, pool.card * yardstick.own_card, self._setting_key * held)
            for part, chosen, as_sure in _by_rule(area, columns, looser):
                cases = np.where(chosen, own, np.nan)
                if (present := np.isfinite(cases).any(axis=0)).any():
                    theirs = stats.median(
                        np.where(as_sure, most[:, columns], np.nan)[:, present], 1
                    )
                    part, centre, limit = self._best(yardstick, part, rows, theirs, voices)
                    if self._pinned[columns].any():
                        centre = np.minimum(centre, 0)
                    single = to_excess(max(part.rule.single, area.rule.single))
                    yield Standing(
                        yardstick.name,
                        part,
                        columns[present],
                        stats.median(cases, axis=1) - centre,
                        limit,
                        cases[:, present],
                        max(single, float(limit.max())),
                        is_closest,
                        rules.DOUBT_OF_ONE_RESULT if self._tolerance is None else 0,
                    )
        compared |= np.isfinite(least)

    def _excess(self, groups: Groups, setting: Array, sm_clock: Array, is_unsure: Array) -> _Excess:
        """Arithmetic follows the multiprocessors' clock, memory its pins and a transfer its link,
        as long as these are alike. Beyond that, and in latency, a time may follow them or not."""
        pool = self._pool

        def lag(rate: Array) -> Array:
            return np.asarray(np.log(groups.high_median(rate, setting) / rate))

        clock_lag = lag(sm_clock)
        # A card that tells no clock may run at its rating, which its maker may have raised.
        is_unsure = is_unsure | np.isnan(clock_lag)
        clock = np.nan_to_num(np.where(np.isnan(clock_lag), lag(self._rated), clock_lag))
        pins = np.nan_to_num(lag(pool.pin_rate))
        link = np.nan_to_num(lag(np.where(self._link, pool.link_rate, np.nan)))
        follows = clock * self._arithmetic + pins * self._memory + link
        value = np.log(pool.time) - follows
        excess = value - groups.low_median(value, setting)
        least = excess - np.maximum(-follows - LIKE_CLOCKS, 0)
        most = excess + np.maximum(follows - LIKE_CLOCKS, 0)
        # Where NVML's clock may be off, a loss counts only if the time shows it too.
        in_time = np.log(pool.time / groups.low_median(pool.time, setting))
        in_time = np.where(is_unsure & self._arithmetic, in_time, np.nan)
        least, most = np.fmin(least, in_time), np.fmax(most, in_time)
        alike = np.where(self._latency | self._hindered, 0, LIKE_CLOCKS)
        for other in (
            clock * (self._memory | self._latency),
            pins * (self._arithmetic | self._latency),
        ):
            least -= np.maximum(other - alike, 0)
            most += np.maximum(-other - alike, 0)
        return _Excess(least, most, clock_lag)

    def _excused(
        self, groups: Groups, setting: Array, likeness: _Likeness, is_counted: Array
    ) -> Array:
        """What a lower power limit may cost behind NVML's back, and a timer or a host may add."""
        pool = self._pool
        limit = np.broadcast_to(pool.number("power_limit")[:, None], setting.shape)
        less_power = np.log(groups.high_median(limit, setting & pool.on_card) / limit)
        is_bitten = pool.at_cap & ~is_counted & (less_power > -math.log(LOW))
        excused = np.where(is_bitten, less_power, 0)
        delay = _MOST_TIMER_OFFSET * (likeness.rule is rules.OTHER_TIMER) + _WAKE_UP * self._is_cpu
        if delay.any():
            excused += np.log1p(delay / groups.low_median(pool.time, setting))
        return excused

    def _looser_rules(
        self, groups: Groups, setting: Array, likeness: _Likeness, is_unsure: Array, lag: Array
    ) -> dict[Rule, Array]:
        """The results to which each rule applies in place of their area's."""
        pool = self._pool
        looser = {
            rules.NO_CLOCK: self._is_cpu | (np.isnan(lag) & ~self._memory),
            rules.UNCOUNTED: is_unsure,
            rules.HELD_BACK: self._hindered & ~self._arithmetic & (lag > SAME_SETTING),
        }
        if likeness.rule:
            looser = {likeness.rule: np.ones_like(setting)} | looser
        if likeness.rule in (rules.OTHER_BUILD, rules.OUTRUN):
            is_old = np.isin(pool.text("compiler"), _OLD_COMPILERS)[:, None]
            tuned = self._arithmetic & pool.where(lambda m: m.case.kind == "tuned")
            looser[rules.OLD_TOOLKIT] = is_old & tuned & (groups.count(setting & ~is_old) > 0)
        return looser

    def _best(
        self, yardstick: _Yardstick, area: Area, rows: Groups, theirs: Array, voices: Array
    ) -> tuple[Area, Array, Array]:
        """The area under its rule, the excess of the best cards, and each card's limit."""
        setting = np.isfinite(theirs)
        reach, doubt = to_excess(area.rule.limit), rules.DOUBT_OF_ONE_CARD
        # A busy host slows transfers more than any tolerance that suits the card itself.
        floor = area.rule.limit if area.cause is Cause.LINK else 0
        if self._tolerance is not None and self._tolerance >= floor:
            reach, doubt = to_excess(self._tolerance), 0
        elif yardstick.name == PEERS and (wide := _wide_limit(theirs[setting])) > reach:
            reach = wide
            area = replace(area, rule=replace(rules.WIDE_SCATTER, single=area.rule.single))
        centre, number = rows.leaders(theirs, setting, reach, doubt)
        centre = np.where(rows.has_other(voices, setting), centre, 0)
        return area, centre, reach + doubt / np.maximum(number, 1)


def _by_rule(
    area: Area, columns: Array, looser: dict[Rule, Array]
) -> Iterator[tuple[Area, Array, Array]]:
    """Each result falls to the loosest rule that applies to it. Gives the area under each rule,
    its results, and those that are known at least as surely."""
    left = np.ones_like(looser[rules.NO_CLOCK][:, columns])
    for rule in sorted(looser, key=lambda rule: -rule.limit):
        if rule.limit > area.rule.limit and (chosen := left & looser[rule][:, columns]).any():
            yield area.under(rule), chosen, np.ones_like(left)
            left = left & ~chosen
    yield area, left, left


def _wide_limit(excess: Array) -> float:
    """The limit for cards that scatter widely and evenly; 0 for others. Cards of two kinds, the
    sound and the slow, must not widen their own limit."""
    if len(excess) < _FEWEST_FOR_SCATTER:
        return 0
    tenth = len(excess) // 10
    middle = np.sort(excess)[tenth:-tenth]
    middle -= middle.mean()
    # Either estimate alone is often too high by chance, and would then excuse a slow card.
    scatter = float(stats.mad_sigma(excess))
    if min(scatter, middle.std() / _SCATTER_OF_THE_MIDDLE) <= _WIDE_SCATTER:
        return 0
    below = np.arange(1, len(middle))
    between = middle.cumsum()[:-1] ** 2 / (below * (len(middle) - below))
    if between.max() > _TWO_KINDS * middle.var():
        return 0
    return min(_SCATTERS * scatter, to_excess(rules.WIDE_SCATTER.limit))
