"""The health check: faults first, then each card's speed against peers, baseline and limits."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..campaign import Campaign, Model
from ..cases import select
from ..resultfile import Array
from ..text import count, quantity, some
from .areas import Area, Timings, area_of
from .causes import Diagnoser
from .faults import find_faults
from .findings import Card, Cause, Finding, Health
from .limits import Limit
from .scores import FEWEST_CARDS, WIDEST_LIMIT, Score, against_baseline, against_peers


@dataclass(frozen=True)
class _Loss:
    row: int
    area: Area
    columns: Array
    share: float
    text: str


def check(
    campaign: Campaign,
    limits: Sequence[Limit] = (),
    baseline: Campaign | None = None,
    tolerance: float | None = None,
) -> Health:
    """`tolerance` is the share of the rate that a card may lack; by default the spread sets it."""
    health = Health([_card(campaign, row) for row in range(campaign.shape[0])])
    _note_gaps(campaign, health)
    find_faults(campaign, baseline, health)
    judge = _Judge(campaign, baseline, tolerance, health)
    for model in campaign.models:
        judge.judge(model, [limit for limit in limits if limit.applies_to(model)])
    unused = (limit.model for limit in limits if not any(map(limit.applies_to, campaign.models)))
    if patterns := list(dict.fromkeys(unused)):
        health.notes.append(f"no card matches the limits for {some(patterns, 10)}")
    return health


def _card(campaign: Campaign, row: int) -> Card:
    host, pci_bus_id, uuid, name = (
        campaign.devices.text(column)[row] for column in ("host", "pci_bus_id", "uuid", "name")
    )
    return Card(host, pci_bus_id, uuid, name, campaign.parts[campaign.part_of_row[row]].file.path)


def _note_gaps(campaign: Campaign, health: Health) -> None:
    for part in campaign.parts:
        if not part.file.complete:
            pending = (campaign.results.text("status") == "pending") & campaign.planned
            missing = count(int(pending[part.rows].sum()), "result")
            health.notes.append(f"{part.file.path} is incomplete: {missing} pending")
    for run in campaign.runs:
        unmet = run.get("unmet", "").splitlines()
        for line in run.get("warnings", "").splitlines():
            if line and not any(complaint in line for complaint in unmet):
                health.notes.append(line.removeprefix("*: "))
    health.notes[:] = dict.fromkeys(health.notes)


class _Judge:
    def __init__(
        self, campaign: Campaign, baseline: Campaign | None, tolerance: float | None, health: Health
    ) -> None:
        self.campaign = campaign
        self.timings = Timings(campaign)
        self.baseline = None if baseline is None else Timings(baseline)
        self.tolerance = tolerance
        self.health = health

    def judge(self, model: Model, limits: Sequence[Limit]) -> None:
        scores = against_peers(self.timings, model, self.tolerance)
        losses = list(self._scored(model, scores, "its peers"))
        self._note_slow_majority(model, scores)
        diagnoser = Diagnoser(self.campaign, self.campaign, model.rows)
        if self.baseline is not None:
            known = _same_model(self.baseline.campaign, model)
            scores = []
            if known is not None:
                scores = against_baseline(self.timings, model, self.baseline, known, self.tolerance)
                diagnoser = Diagnoser(self.campaign, self.baseline.campaign, known.rows)
            if not scores:
                self.health.notes.append(f"the baseline has none of these cases on {model.label}")
            losses += self._scored(model, scores, "the baseline")
        for limit in limits:
            losses += self._below_limit(model, limit)
        self._blame(losses, diagnoser)
        self._note_unjudged(model)

    def _scored(self, model: Model, scores: list[Score], others: str) -> Iterator[_Loss]:
        for score in scores:
            shown = self.health.sensitivity.setdefault(model.label, {})
            shown[score.area] = min(shown.get(score.area, 1), _share(score.limit))
            columns = self.timings.case_columns[score.measures]
            for row in model.rows[np.isfinite(score.excess)]:
                self.health.cards[row].judged = True
            for index in np.flatnonzero(score.slow | np.isfinite(score.slow_cases).any(axis=1)):
                if score.slow[index]:
                    share, where, chosen = _share(score.excess[index]), str(score.area), columns
                else:
                    worst = int(np.nanargmax(score.slow_cases[index]))
                    share, chosen = _share(score.slow_cases[index, worst]), columns[[worst]]
                    where = self.campaign.cases[columns[worst]].label
                text = f"{share:.1%} slower than {others} in {where}"
                yield _Loss(model.rows[index], score.area, chosen, share, text)

    def _below_limit(self, model: Model, limit: Limit) -> Iterator[_Loss]:
        campaign, kind = self.campaign, limit.quantity
        columns = np.array([case.column for case in select(campaign.cases, limit.case)], dtype=int)
        cells = np.ix_(model.rows, columns)
        values = campaign.results.number(kind.column)[cells]
        values = np.where(np.isfinite(campaign.time[cells]) & (values > 0), values, np.nan)
        shares = 1 - (limit.value / values if kind.is_ceiling else values / limit.value)
        measured = np.flatnonzero(np.isfinite(values).any(axis=1))
        if len(measured) == 0:
            self.health.notes.append(f"{limit.where}: no result of {model.label} has this limit")
        for index in measured:
            self.health.cards[model.rows[index]].judged = True
            worst = int(np.nanargmax(shares[index]))
            if (share := float(shares[index, worst])) > 0:
                case = campaign.cases[columns[worst]]
                text = (
                    f"{share:.1%} slower than the limit in {case.label}:"
                    f" {quantity(values[index, worst], kind.unit)} against"
                    f" {quantity(limit.value, kind.unit)} ({limit.where})"
                )
                area = area_of(case) or Area.ON_CHIP
                yield _Loss(model.rows[index], area, columns[[worst]], share, text)

    def _blame(self, losses: list[_Loss], diagnoser: Diagnoser) -> None:
        """One finding for each card and cause, the largest loss first."""
        by_row: dict[int, list[_Loss]] = {}
        for loss in sorted(losses, key=lambda loss: -loss.share):
            by_row.setdefault(loss.row, []).append(loss)
        for row, own in by_row.items():
            areas = {loss.area for loss in own}
            by_cause: dict[Cause, tuple[list[_Loss], list[str]]] = {}
            for loss in own:
                cause, evidence = diagnoser.diagnose(row, loss.area, loss.columns, areas)
                by_cause.setdefault(cause, ([], evidence))[0].append(loss)
            card = self.health.cards[row]
            for cause, (found, evidence) in by_cause.items():
                facts = [loss.text for loss in found] + evidence + diagnoser.settings(row)
                card.failures.append(Finding(cause, "; ".join(facts), found[0].share))
            card.warnings = [warning for warning in card.warnings if warning.cause not in by_cause]

    def _note_slow_majority(self, model: Model, scores: list[Score]) -> None:
        for score in scores:
            if ahead := int(np.sum(score.excess < -min(2 * score.limit, WIDEST_LIMIT))):
                self.health.notes.append(
                    f"{model.label}: {count(ahead, 'card')} far faster than most in {score.area};"
                    " if most are slow, only --baseline or --limits can fail them"
                )

    def _note_unjudged(self, model: Model) -> None:
        rows = [row for row in model.rows if self.health.cards[row].status == "unjudged"]
        if not rows:
            return
        if not np.isfinite(self.campaign.time[rows]).any():
            reason = "no case has a time"
        else:
            reason = (
                f"too few peers ({FEWEST_CARDS} cards of a model must run the same cases) and no"
                " floors; give check --limits or --baseline"
            )
        cards = count(len(set(self.campaign.cards[rows])), "card")
        self.health.notes.append(f"cannot judge the speed of {cards} of {model.label}: {reason}")


def _share(excess: float) -> float:
    """The share of the rate that is lost, from the log of the ratio of the times."""
    return -math.expm1(-excess)


def _same_model(campaign: Campaign, model: Model) -> Model | None:
    alike = (m for m in campaign.models if (m.name, m.backend) == (model.name, model.backend))
    return next(alike, None)
