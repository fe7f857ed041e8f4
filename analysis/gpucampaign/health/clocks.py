"""Whether each card holds its clocks, and what it costs if it does not."""

import math
from functools import cached_property

import numpy as np

from gpucampaign import stats
from gpucampaign.data.campaign import words_in
from gpucampaign.data.resultfile import Array
from gpucampaign.data.text import quantity, some

from . import rules
from .findings import Card, Cause, Finding
from .groups import Groups
from .pool import Pool
from .readings import DISTRESS_REASONS, ZERO_CELSIUS
from .settings import LOW, Setting, Settings
from .work import to_excess

# Healthy cards that are at their cap draw 86% of their power limit or more in a soak.
_NEAR_THE_CAP = 0.7
# A card that draws this much is held by its cap, whatever else it reports.
_AT_THE_CAP = 0.97
_BOARD = ("sm_count", "memory_bus_bits", "ecc_mode")


class Clocks:
    """`cards` are by the pool's rows. A cost is a share of the rate, by row and column."""

    def __init__(self, pool: Pool, settings: Settings, cards: list[Card]) -> None:
        self._pool, self._settings, self._cards = pool, settings, cards
        self._columns = np.arange(len(pool.measures))
        self._arithmetic = pool.blamed_on(Cause.ARITHMETIC)
        self._is_soak = pool.where(lambda m: m.is_soak)
        self._judged = pool.judged & pool.sound
        self._below_rated = 1 - pool.clock / settings.rated[:, None]
        self._power_limit = pool.number("power_limit")[:, None]
        self._fit = pool.sound & ~pool.distressed
        # The rows that an undeclared setting slows, but does not fail.
        self.held_back: list[int] = []
        self._is_locked = settings.sm_clock.is_lowered | settings.memory_clock.is_lowered

    def judge(self) -> None:
        """A card's clock is blamed once, for the first reason that explains it."""
        self._memory_clock()
        explained = self._distress()
        for setting in self._settings:
            self._undeclared(setting)
        explained |= self._is_locked
        explained |= self._under_load(~explained)
        explained |= self._settings.power.is_lowered
        explained |= self._collapse(~explained)
        self._unknown_default(~explained)

    def _behind(self, groups: Groups, setting: Array) -> Array:
        """What each result loses against the best of its group, as far as its clock shows it."""
        pool = self._pool

        def lag(values: Array) -> Array:
            logs = np.log(values)
            best, _ = groups.leaders(logs, setting, to_excess(rules.CLOCK_UNDER_LOAD.limit))
            has_like = groups.has_other(np.arange(len(logs))[:, None], setting & (values > 0))
            return np.where(has_like, -np.expm1(best - logs), np.nan)

        time, counted = lag(pool.time), lag(1 / pool.counted_clock)
        clock = np.where(np.isnan(counted), lag(1 / pool.set_clock), counted)
        return np.where(
            self._arithmetic,
            np.minimum(time, clock),
            np.where(clock > rules.SAME_SETTING, time, 0 * clock),
        )

    @cached_property
    def _behind_equals(self) -> Array:
        """Against the cards that have the same ratings and power limit."""
        key = self._pool.key(*_BOARD, "max_sm_clock", "power_limit")
        groups = Groups(self._columns, key[:, None])
        return self._behind(groups, self._fit & ~self._is_locked[:, None])

    @cached_property
    def _behind_the_free(self) -> Array:
        """Against the cards that nothing holds back."""
        key = self._pool.key(*_BOARD, "max_sm_clock")
        defaults = np.nan_to_num(self._pool.default_power_limit).astype(int)
        groups = Groups(self._columns, key[:, None], defaults[:, None])
        return self._behind(groups, self._fit & ~self._settings.held)

    def _typical(self, costs: Array, chosen: Array) -> Array:
        return stats.median(np.where(chosen, costs, np.nan), axis=1)

    def _worst_kind(self, costs: Array, chosen: Array) -> Array:
        """By row: the largest typical cost among steady cases, other samples and soaks."""
        steady = self._settings.steady
        kinds = (steady, ~steady & ~self._is_soak, ~steady & self._is_soak)
        return np.asarray(np.fmax.reduce([self._typical(costs, chosen & kind) for kind in kinds]))

    def _without_luck(self, costs: Array, unhindered: Array) -> Array:
        """Less what the card lacks even where the reason in question does not hold it back."""
        luck = np.fmax(self._typical(costs, self._settings.steady & unhindered), 0)[:, None]
        return np.asarray(1 - (1 - costs) / (1 - luck))

    def _distress(self) -> Array:
        pool, settings = self._pool, self._settings
        chosen = self._judged & pool.distressed & pool.on_card
        if not chosen.any():
            return np.zeros(len(chosen), dtype=bool)
        # The rated clock is a yardstick only where the power cap would not lower the clock too.
        far_from_cap = pool.power < _NEAR_THE_CAP * self._power_limit
        is_f32 = pool.where(lambda m: m.case.dtype == "f32") & self._arithmetic
        can_hold = settings.steady | (self._is_soak & (far_from_cap | (is_f32 & ~pool.at_cap)))
        draws_its_limit = pool.power >= _AT_THE_CAP * self._power_limit
        can_hold &= ~(pool.at_cap & (settings.power.is_lowered[:, None] | draws_its_limit))
        declared = np.fmin(settings.sm_clock.declared / settings.rated, 1)[:, None]
        costs = [
            np.where(can_hold, 1 - (1 - self._below_rated) / declared, np.nan),
            np.where(self._arithmetic & (declared == 1), self._behind_equals, np.nan),
        ]
        cost = np.fmax.reduce(
            [self._worst_kind(self._without_luck(c, ~pool.distressed), chosen) for c in costs]
        )
        failing: Array = cost >= rules.DISTRESS.limit
        own = pool.sources[0]
        results = own.readings.campaign.results
        for row in np.flatnonzero(cost > 0):
            reasons = words_in(results.text("throttle_reasons")[own.rows[row]]) & DISTRESS_REASONS
            # A hot room does not explain the brake, which the host's power supply sets.
            subject = "power_brake" if "power_brake" in reasons else ""
            self._cards[row].note_cost(Cause.THROTTLING, cost[row], subject)
            if not failing[row]:
                continue
            hottest = np.fmax.reduce(results.number("temperature")[own.rows[row]]) - ZERO_CELSIUS
            text = f"throttled by {some(sorted(reasons))}, which costs it {cost[row]:.0%}"
            text += f"; it reached {hottest:.0f} °C" if hottest > 0 else ""
            finding = rules.DISTRESS.finding(Cause.THROTTLING, text, float(cost[row]), subject)
            self._cards[row].failures.append(finding)
        return failing

    @cached_property
    def _memory_has_collapsed(self) -> Array:
        memory = self._settings.memory_clock
        floor = (1 - rules.MEMORY_CLOCK.limit) * self._pool.number("max_memory_clock")
        return np.asarray(memory.is_undeclared & (memory.value < floor) & self._judged.any(axis=1))

    def _memory_clock(self) -> None:
        rated = self._pool.number("max_memory_clock")
        for row in np.flatnonzero(self._memory_has_collapsed):
            value = self._settings.memory_clock.value[row]
            text = f"the memory clock is {quantity(value, 'Hz')} of {quantity(rated[row], 'Hz')}"
            finding = rules.MEMORY_CLOCK.finding(Cause.MEMORY, text, float(1 - value / rated[row]))
            self._cards[row].failures.append(finding)

    def _undeclared(self, setting: Setting) -> None:
        chosen = setting.is_undeclared & self._is_judged
        if setting is self._settings.memory_clock:
            chosen &= ~self._memory_has_collapsed
        if not chosen.any():
            return
        costs = self._cost_of(setting)
        for row in np.flatnonzero(chosen).tolist():
            card, cost, subject = self._cards[row], float(costs[row]), f"{setting.value[row]:.2g}"
            card.note_cost(setting.cause, cost, subject)
            text = setting.describe(row) + (f", which costs {cost:.0%}" if cost >= 0.005 else "")
            advice = f"; if that is meant, declare {setting.kind.column} in --limits"
            if cost > rules.COSTLY_SETTING.limit:
                rule = rules.COSTLY_SETTING
            elif (cost := self._behind_its_host(setting, row)) > rules.UNEVEN_SETTING.limit:
                rule = rules.UNEVEN_SETTING
                text = f"{setting.describe(row)}, which sets it {cost:.0%} behind its host's others"
            else:
                card.warnings.append(Finding(setting.cause, text + advice))
                self.held_back += [row] if costs[row] > rules.SAME_SETTING else []
                continue
            card.failures.append(rule.finding(setting.cause, text + advice, cost, subject))

    @cached_property
    def _is_judged(self) -> Array:
        """A power limit is known even of a card that has no time."""
        is_judged = np.zeros(len(self._judged), dtype=bool)
        is_judged[: len(self._cards)] = [not card.superseded for card in self._cards]
        return is_judged

    def _cost_of(self, setting: Setting) -> Array:
        """By row: against like cards where there are any, and else against the card's rating."""
        settings = self._settings
        if setting is settings.memory_clock:
            return np.asarray(1 - setting.value / setting.full)
        held = self._judged & settings.held & ~self._pool.distressed & self._pool.on_card
        costs = self._behind_the_free
        if setting is settings.power:
            costs = self._without_luck(costs, ~settings.held)
        by_rating = self._typical(self._below_rated, held & settings.steady)
        steady = self._typical(costs, held & settings.steady)
        others = [self._typical(costs, held & kind) for kind in self._kinds_of_load]
        return np.asarray(np.fmax.reduce([np.where(np.isnan(steady), by_rating, steady), *others]))

    @cached_property
    def _kinds_of_load(self) -> tuple[Array, Array]:
        return self._arithmetic, self._pool.blamed_on(Cause.MEMORY)

    @cached_property
    def _host_and_board(self) -> Array:
        return self._pool.key("host", *_BOARD, "max_sm_clock", "default_power_limit")

    def _behind_its_host(self, setting: Setting, row: int) -> float:
        """Against the host's like cards that do not have the setting, or have less of it."""
        pool, settings = self._pool, self._settings
        others = self._is_judged & (self._host_and_board == self._host_and_board[row])
        others = np.flatnonzero(others & (LOW * setting.value > setting.value[row]))
        if len(others) == 0:
            return math.nan
        if setting is settings.memory_clock:
            return float(1 - setting.value[row] / stats.typical(setting.value[others]))
        usable = (self._fit & self._judged)[others] & self._fit[row]
        time, clock = (
            stats.median(np.where(usable, values[others], np.nan)) / values[row]
            for values in (pool.time, pool.clock)
        )
        costs = np.where(clock * LOW > 1, 1 - time, 0 * time)
        costs = np.where(self._arithmetic, np.minimum(1 - time, 1 - 1 / clock), costs)
        held, steady = settings.held[row], settings.steady[row]
        luck = np.fmax(stats.typical(costs[steady & ~held]), 0)
        typical = [stats.typical(costs[held & kind]) for kind in (steady, *self._kinds_of_load)]
        return float(1 - (1 - np.fmax.reduce(typical)) / (1 - luck))

    def _under_load(self, rows: Array) -> Array:
        """Boosting higher than a neighbour is luck, so a card at its rated clock is not behind."""
        pool, rule = self._pool, rules.CLOCK_UNDER_LOAD
        chosen = self._judged & self._settings.loaded | (self._judged & pool.at_cap)
        chosen &= self._arithmetic & rows[:, None]
        is_low = ~(self._below_rated <= rules.SAME_SETTING)
        if not (chosen & is_low).any():
            return np.zeros_like(rows)
        cost = self._worst_kind(self._behind_equals * is_low, chosen)
        failing: Array = cost > rule.limit
        for row in np.flatnonzero(cost > 0):
            cause = Cause.THROTTLING if (chosen[row] & pool.at_cap[row]).any() else Cause.CLOCK
            self._cards[row].note_cost(cause, cost[row])
            if failing[row]:
                text = f"its clock and its rate are {cost[row]:.0%} behind like cards' under load"
                self._cards[row].failures.append(rule.finding(cause, text, float(cost[row])))
        return failing

    def _collapse(self, rows: Array) -> Array:
        pool, rule, rated = self._pool, rules.COLLAPSE, self._settings.rated
        # A card that pleads its power cap while it draws far less has a faulty sensor.
        most_drawn = np.fmax.reduce(pool.power, axis=1, initial=np.nan, keepdims=True)
        pleads = pool.at_cap.any(axis=1, keepdims=True)
        at_cap = pleads & ~(most_drawn < _NEAR_THE_CAP * self._power_limit)
        is_long = self._judged & self._settings.loaded & ((pool.time >= 1e-3) | self._is_soak)
        floor = rated[:, None] * np.where(at_cap, rule.single, rule.limit)
        collapsed = is_long & rows[:, None] & (pool.clock < floor)
        for row in np.flatnonzero(collapsed.any(axis=1)):
            column = int(np.nanargmin(np.where(collapsed[row], pool.clock[row], np.nan)))
            text = (
                f"the SM clock fell to {quantity(pool.clock[row, column], 'Hz')} of"
                f" {quantity(rated[row], 'Hz')} in {pool.measures[column].case.title}"
            )
            cause = Cause.THROTTLING if pool.throttled[row, column] else Cause.CLOCK
            self._cards[row].failures.append(rule.finding(cause, text, subject="SM clock"))
        return np.asarray(collapsed.any(axis=1))

    def _unknown_default(self, rows: Array) -> None:
        """A file of release 1.0.0 does not say whether its power limit is the default."""
        pool = self._pool
        cost = self._typical(self._below_rated, self._judged & self._settings.steady & pool.at_cap)
        is_unknown = (
            rows & np.isnan(pool.default_power_limit) & ~(self._settings.power.declared > 0)
        )
        for row in np.flatnonzero(is_unknown & (cost > rules.COSTLY_SETTING.limit)):
            text = (
                f"its power limit of {self._power_limit[row, 0]:.0f} W costs {cost[row]:.0%}, and"
                " the file does not say whether that is the default"
            )
            self._cards[row].doubts.append(Finding(Cause.POWER_LIMIT, text))
