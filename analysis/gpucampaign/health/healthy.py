"""The part of a campaign that may stand for its models."""

import copy
from dataclasses import replace

import numpy as np

from gpucampaign.data.campaign import Campaign, Model
from gpucampaign.data.resultfile import Array

from .findings import Card, Health


def failed_cards(campaign: Campaign, health: Health) -> dict[str, Card]:
    """By what identifies the card. One that fails in any of its rows has failed."""
    return {
        name: card
        for name, card in zip(campaign.cards, health.cards, strict=False)
        if card.failures
    }


def healthy_part(
    campaign: Campaign, health: Health, wanted: Array | bool = True, *, longest_first: bool = False
) -> Campaign:
    """The same campaign, in which `time` and `models` have only what cards that did not fail
    measured last, so that each card has one vote. A result that is faster than its card can be
    has no time either, nor has one that is not `wanted`, nor an own kernel on a model where it
    was ever wrong. Cards that an undeclared setting slows count only if their model has no others.

    With `longest_first`, a result gives way to a newer one only if that was measured as long.
    """
    failed = failed_cards(campaign, health)
    kept = np.array([card not in failed for card in campaign.cards], dtype=bool)
    kept[list(health.failed_earlier)] = False
    is_free = kept & ~np.isin(np.arange(len(kept)), list(health.held_back))
    for model in campaign.models:
        if is_free[model.rows].any():
            kept[model.rows] = is_free[model.rows]
    part = copy.copy(campaign)
    counted = kept[:, None] & ~campaign.flagged("impossible") & wanted
    is_own = np.array([case.is_own for case in campaign.cases], dtype=bool)
    wrong = (campaign.results.text("status") == "wrong") & kept[:, None] & is_own
    for model in campaign.models:
        counted[model.rows] &= ~wrong[model.rows].any(axis=0)
    time = np.where(counted, campaign.time, np.nan)
    if longest_first:
        time = _longest_only(campaign, time)
    part.time = _newest_only(campaign, time)
    part.models = [
        replace(model, rows=rows, card_count=len(set(campaign.cards[rows])))
        for model in campaign.models
        if len(rows := model.rows[kept[model.rows]])
    ]
    return part


def rows_by_card(campaign: Campaign) -> list[list[int]]:
    """For each card of each model: its device rows, the newest first."""
    runs = campaign.devices.number("run")

    def started(row: int) -> tuple[str, int]:
        run = campaign.runs[int(runs[row])] if 0 <= runs[row] < len(campaign.runs) else {}
        return run.get("started") or campaign.parts[campaign.part_of_row[row]].file.started, row

    found: dict[tuple[int, str], list[int]] = {}
    for model in campaign.models:
        for row in model.rows:
            found.setdefault((model.position, campaign.cards[row]), []).append(row)
    return [sorted(rows, key=started, reverse=True) for rows in found.values()]


def _longest_only(campaign: Campaign, time: Array) -> Array:
    """Of a card's results of a case: those with the longest soak, then the longest `max_time`."""
    for setting in ("soak", "max_time"):
        allowed = np.nan_to_num(campaign.setting(setting))[campaign.part_of_row]
        seconds = np.where(np.isfinite(time), allowed, 0)
        for rows in rows_by_card(campaign):
            time[rows] = np.where(seconds[rows] == seconds[rows].max(axis=0), time[rows], np.nan)
    return time


def _newest_only(campaign: Campaign, time: Array) -> Array:
    # A built-in kernel's new source replaces its old one. Each version of a user's is kept.
    names = [case.label if case.is_own else case.id for case in campaign.cases]
    _, kinds = np.unique(np.array(names, dtype=str), return_inverse=True)
    for rows in rows_by_card(campaign):
        seen = np.zeros(len(names), dtype=bool)
        for row in rows if len(rows) > 1 else ():
            time[row, seen[kinds]] = np.nan
            seen[kinds[np.isfinite(time[row])]] = True
    return time


def unjudged_cards(health: Health, model: Model) -> list[Card]:
    """A reference has none: its cards were checked when it was made."""
    rows = () if model.is_reference else model.rows
    return [health.cards[row] for row in rows if health.cards[row].status == "unjudged"]
