"""Turns a card's standings and floors into its scores and findings."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gpucampaign import stats
from gpucampaign.data.resultfile import Array
from gpucampaign.data.text import quantity, some

from . import rules
from .areas import Area
from .findings import AreaScore, Card, Cause, Health
from .pool import Pool
from .transfers import OVERLAPPED
from .work import Standing, to_excess, to_loss

# A transfer that loses this much is worth a warning, although healthy hosts come close to it.
_NOTABLE_TRANSFER_LOSS = 0.25
_MOST_LOSSES_SHOWN = 4


@dataclass(frozen=True)
class Loss:
    """`row` is the pool's. With a `doubt` or an `excuse`, it does not fail the card. A loss with a
    `lone_column` rests on that one result, close to its limit, and needs another to confirm it."""

    row: int
    area: Area
    share: float
    text: str
    is_shared: bool = False
    is_distressed: bool = False
    doubt: str = ""
    excuse: str = ""
    detail: str = ""
    lone_column: int | None = None


class Ledger:
    """The scores and losses of one model's cards. `excuses` are by device row."""

    def __init__(self, pool: Pool, label: str, excuses: Array, health: Health) -> None:
        self._pool, self._label, self._health = pool, label, health
        self._rows = pool.sources[0].rows
        self._excuses = excuses[self._rows]
        self._losses: dict[int, list[Loss]] = {}
        self._scored = np.zeros(len(pool.measures), dtype=bool)
        # A link that keeps up says nothing about a card whose other cases had no yardstick.
        self._has_only_transfers = (pool.judged & pool.on_card).sum(axis=1) == 0

    def card(self, row: int) -> Card:
        return self._health.cards[int(self._rows[row])]

    def excuse(self, row: int, area: Area) -> str:
        return self._excuses[row] if area.cause is Cause.LINK else ""

    def score(self, row: int, area: Area, columns: Array, score: AreaScore) -> None:
        card = self.card(row)
        card.scores.append(score)
        if math.isnan(score.limit) or area.rule is rules.OTHER_TIMER:
            return
        self._scored[columns] = True
        card.judged |= bool(area.cause is not Cause.LINK or self._has_only_transfers[row])
        if area.rule.single > 0:
            shown = self._health.sensitivity.setdefault(self._label, {})
            shown[area.name] = min(shown.get(area.name, 1), score.limit)

    def add(self, loss: Loss) -> None:
        self._losses.setdefault(loss.row, []).append(loss)

    def enter(self, standings: Iterable[Standing]) -> None:
        # By yardstick: the results that a closer likeness has already found slow.
        told: dict[str, Array] = {}
        for standing in standings:
            area = standing.area
            for row in np.flatnonzero(np.isfinite(standing.excess) & standing.is_closest).tolist():
                can_fail = area.can_fail and not self.excuse(row, area)
                limit = to_loss(standing.limit[row]) if can_fail else math.nan
                ratio = math.exp(-standing.excess[row])
                score = AreaScore(area.name, standing.against, ratio, limit)
                self.score(row, area, standing.columns, score)
            known = told.setdefault(standing.against, np.zeros_like(self._pool.judged))
            for loss, columns in self._losses_in(standing):
                if not known[loss.row, columns].all():
                    self.add(loss)
                known[loss.row, columns] = True

    def _losses_in(self, standing: Standing) -> Iterator[tuple[Loss, Array]]:
        pool, area, limit = self._pool, standing.area, standing.limit
        margins = pool.margin[:, standing.columns]
        far_out = standing.cases - margins > standing.single
        notable, is_fast_at_best = limit, np.zeros(len(limit), dtype=bool)
        if area.rule is rules.TRANSFERS:
            at_best = standing.cases - pool.lead[:, standing.columns]
            capped = at_best > standing.single
            gain = stats.median(standing.cases, axis=1) - stats.median(at_best, axis=1)
            is_fast_at_best = ~((standing.excess - gain > limit) | capped.any(axis=1))
            far_out |= capped
            notable = np.minimum(limit, to_excess(_NOTABLE_TRANSFER_LOSS))
        for row in np.flatnonzero((standing.excess > notable) | far_out.any(axis=1)).tolist():
            excess, where = float(standing.excess[row]), area.name
            chosen = np.isfinite(standing.cases[row])
            is_sure = excess > stats.typical(margins[row, chosen])
            is_beyond = excess > limit[row]
            if far_out[row].any() and not (is_sure and is_beyond):
                worst = int(np.nanargmax(np.where(far_out[row], standing.cases[row], np.nan)))
                excess, chosen = float(standing.cases[row, worst]), np.array([worst])
                where = pool.measures[standing.columns[worst]].case.title
                is_sure = is_beyond = True
            columns, share = standing.columns[chosen], to_loss(excess)
            doubt = "" if is_sure else "its times are too noisy to be sure"
            if is_beyond and is_fast_at_best[row]:
                doubt = "its fastest samples are within the limit, so the host may have been busy"
            excuse = self.excuse(row, area) or ("" if is_beyond else "a busy host can do that")
            if is_beyond and excuse and not self._shares_a_switch(row, columns, share):
                doubt, excuse = excuse, ""
            if area.cause is Cause.ARITHMETIC and area.rule is not rules.NO_CLOCK:
                where += " per cycle"
            is_close = excess < limit[row] + standing.spare
            loss = Loss(
                row,
                area,
                share,
                f"{share:.1%} slower than {standing.against} in {where}",
                is_shared=bool(pool.shared[row, columns].any()),
                is_distressed=bool(pool.distressed[row, columns].any()),
                doubt=doubt,
                excuse=excuse,
                detail=self._slowest(row, columns) if area.rule is rules.TRANSFERS else "",
                lone_column=int(columns[0]) if len(columns) == 1 and is_close else None,
            )
            yield loss, columns

    def _shares_a_switch(self, row: int, columns: Array, loss: float) -> bool:
        """Healthy cards that transfer at the same time through one switch lose alike, and together
        stay within the limit."""
        if self._excuses[row] != OVERLAPPED:
            return False
        cards = int(self._cards_as_slow[row, columns].min())
        return cards > 1 and cards * (1 - loss) > 1 - rules.TRANSFERS.limit

    @cached_property
    def _cards_as_slow(self) -> Array:
        own = self._pool.sources[0]
        return self._pool.cells(lambda readings: readings.transfers.cards_as_slow, 0, only=own)

    def _slowest(self, row: int, columns: Array) -> str:
        pool = self._pool
        cases = [pool.measures[column].case for column in columns]
        fastest = pool.time[row, columns] / np.exp(pool.lead[row, columns])
        rates = np.array([case.bytes for case in cases]) / fastest
        worst = int(np.argmin(rates))
        return f"{cases[worst].kernel} reached {quantity(rates[worst], 'B/s')} at best"

    def close(self) -> None:
        """Gives each card one finding for each weight and cause, and says what was not judged."""
        for row, losses in self._losses.items():
            card = self.card(row)
            resting_on = {loss.lone_column for loss in losses if _weigh(loss)[0] == "failure"}
            if len(resting_on) == 1 and None not in resting_on:
                excuse = "no other result confirms it"
                losses = [replace(loss, excuse=loss.excuse or excuse) for loss in losses]
            grouped: dict[tuple[str, Cause, str], list[Loss]] = {}
            for loss in sorted(losses, key=lambda loss: -loss.share):
                grouped.setdefault(_weigh(loss), []).append(loss)
            lists = {"failure": card.failures, "doubt": card.doubts, "warning": card.warnings}
            for (weight, cause, remark), found in grouped.items():
                texts = [loss.text for loss in found[:_MOST_LOSSES_SHOWN]]
                if more := found[_MOST_LOSSES_SHOWN:]:
                    texts.append(f"{len(more)} smaller {'loss' if len(more) == 1 else 'losses'}")
                text = "; ".join(filter(None, (*texts, found[0].detail, remark)))
                rule, share = found[0].area.rule, found[0].share
                names = tuple(dict.fromkeys(loss.area.name for loss in found))
                lists[weight].append(rule.finding(cause, text, share, areas=names))
        areas = self._pool.areas.items()
        left = [a.name for a, columns in areas if a.can_fail and not self._scored[columns].any()]
        if left and self._scored.any():
            note = f"{self._label}: nothing to judge these areas by: {some(left, 6)}"
            self._health.notes.append(note)


def _weigh(loss: Loss) -> tuple[str, Cause, str]:
    """Whether a loss is a failure, a doubt or a warning, with its cause and a remark."""
    area = loss.area
    # A transfer crosses the host too, so only a failure names the link.
    suspected = Cause.SLOW if area.cause is Cause.LINK else area.cause
    if not area.can_fail:
        return "warning", suspected, ""
    if loss.is_shared:
        return "doubt", Cause.SHARED, "other processes were using the card"
    if loss.excuse:
        return "warning", suspected, loss.excuse
    if loss.doubt:
        return "doubt", suspected, loss.doubt
    # A slowdown of the hardware need not show in NVML's clock.
    if loss.is_distressed and area.rule in (rules.UNCOUNTED, rules.NO_CLOCK):
        return "failure", Cause.THROTTLING, "it reported distress at the time"
    return "failure", area.cause, ""
