"""What a card left untested, and what its tests of memory and multiprocessors measured."""

import numpy as np

from gpucampaign import stats
from gpucampaign.data.campaign import Campaign, Model
from gpucampaign.data.events import Reason
from gpucampaign.data.resultfile import Array
from gpucampaign.data.text import count, quantity

from . import rules
from .faults import tell
from .findings import Cause, Finding, Health
from .pool import Source
from .readings import shared_results

# The driver, the libraries and the worker itself hold less than the larger of these. The share is
# no excuse where another process was seen.
_OWN_BYTES, _OWN_SHARE = 1.5 * 2**30, 0.05


def find_gaps(
    campaign: Campaign,
    model: Model,
    ran_elsewhere: Array,
    open_results: Array,
    tolerance: float | None,
    health: Health,
) -> None:
    """Both masks are by device row and case. `open_results` are those that no later run has
    repeated."""
    _unfinished(campaign, model, health)
    _not_run(campaign, model, ran_elsewhere[model.rows], open_results[model.rows], health)
    _untested_memory(campaign, model, health)
    is_cpu = campaign.devices.text("type")[model.rows[0]] == "cpu"
    usual = rules.MULTIPROCESSOR.single if is_cpu else rules.MULTIPROCESSOR.limit
    _multiprocessors(
        campaign, model, open_results, usual if tolerance is None else tolerance, health
    )


def _unfinished(campaign: Campaign, model: Model, health: Health) -> None:
    left = campaign.events.unfinished[model.rows].sum(axis=1)
    planned = campaign.events.planned[model.rows].sum(axis=1)
    for index in np.flatnonzero(left):
        text = f"{left[index]:,} of its {count(planned[index], 'case')} did not finish"
        health.cards[model.rows[index]].doubts.append(Finding(Cause.UNFINISHED, text))


def cases_run_by(source: Source, campaign: Campaign) -> Array:
    """By the campaign's cases: whether a card of the source has run it."""
    theirs = source.readings.campaign
    timed = np.flatnonzero(np.isfinite(theirs.time[source.rows]).any(axis=0))
    ids = {theirs.cases[column].id for column in timed}
    return np.array([case.id in ids for case in campaign.cases], dtype=bool)


def _not_run(
    campaign: Campaign, model: Model, ran: Array, open_results: Array, health: Health
) -> None:
    reason = campaign.events.reason[model.rows]
    out_of_memory = reason == Reason.OUT_OF_MEMORY.value
    missed = (campaign.results.text("status")[model.rows] == "skipped") | out_of_memory
    missed &= open_results & np.array([not case.is_own for case in campaign.cases], dtype=bool)
    if not missed.any():
        return
    shared = shared_results(campaign)
    families = np.array([case.family for case in campaign.cases])
    for index in np.flatnonzero((missed & (ran | out_of_memory)).any(axis=1)):
        row = model.rows[index]
        card, own = health.cards[row], missed[index]
        too_large = own & ran[index] & (reason[index] == Reason.TOO_LARGE.value)
        refused = own & out_of_memory[index]
        # Only a card that is known to have been alone can be blamed for a failed allocation.
        was_alone = (campaign.results.number("other_processes")[row] == 0).any()
        lacking = too_large | (refused & ran[index] & was_alone & ~shared[row].any())
        skipped = own & ran[index] & ~too_large & ~refused
        untested = skipped & ~np.isin(families, families[np.isfinite(campaign.time[row])])
        unlike = "got skipped, unlike on other such cards"
        for chosen, findings, cause, what in (
            (lacking, card.failures, Cause.MEMORY, "did not fit, unlike on other such cards"),
            (refused & ~lacking, card.doubts, Cause.SHARED, "found its memory taken"),
            (untested, card.doubts, Cause.DIFFERS, unlike),
            (skipped & ~untested, card.warnings, Cause.DIFFERS, unlike),
        ):
            if chosen.any():
                text = tell(campaign, row, chosen, what)
                findings.append(
                    rules.MEMORY_SIZE.finding(cause, text, subject="size")
                    if chosen is lacking
                    else Finding(cause, text)
                )


def _untested_memory(campaign: Campaign, model: Model, health: Health) -> None:
    number, shared = campaign.results.number, shared_results(campaign)
    tested = np.where(np.isfinite(campaign.time), number("tested_bytes"), np.nan)[model.rows]
    for index in np.flatnonzero(np.isfinite(tested).any(axis=1)):
        row, column = model.rows[index], int(np.nanargmax(tested[index]))
        # Where the memory is the host's, others are meant to be using it.
        if number("reserved_bytes")[row, column] > 0:
            continue
        whole = campaign.devices.number("memory_bytes")[row]
        free = number("free_bytes")[row, column]
        wanted = float(campaign.cases[column].parameters.get("share", 1)) * free
        held = whole - free + max(wanted - tested[index, column], 0)
        if held > max(_OWN_BYTES, 0 if shared[row, column] else _OWN_SHARE * whole):
            text = (
                f"{quantity(held, 'B')} of its {quantity(whole, 'B')} were held by something else,"
                " and could not be tested"
            )
            health.cards[row].doubts.append(Finding(Cause.SHARED, text))


def _multiprocessors(
    campaign: Campaign, model: Model, open_results: Array, limit: float, health: Health
) -> None:
    number = campaign.results.number
    timed = np.isfinite(campaign.time) & open_results
    lag = np.where(timed, number("multiprocessor_lag"), np.nan)[model.rows]
    losses, shared = 1 - 1 / lag, shared_results(campaign)
    for index in np.flatnonzero(np.isfinite(lag).any(axis=1)):
        row, column = model.rows[index], int(np.nanargmax(losses[index]))
        card, loss = health.cards[row], float(losses[index, column])
        health.sensitivity.setdefault(model.label, {})["one multiprocessor"] = limit
        if loss > limit:
            text = (
                f"multiprocessor {number('slowest_multiprocessor')[row, column]:.0f} is {loss:.1%}"
                f" slower than the card's others in {campaign.cases[column].title}"
            )
            if shared[row, column]:
                card.doubts.append(Finding(Cause.SHARED, text, loss))
            else:
                card.failures.append(rules.MULTIPROCESSOR.finding(Cause.MULTIPROCESSOR, text, loss))
        reached = stats.typical(number("tested_multiprocessors")[row])
        whole = campaign.devices.number("sm_count")[row]
        if reached < whole and campaign.devices.text("type")[row] != "cpu":
            text = f"only {reached:.0f} of its {whole:.0f} multiprocessors were reached by the test"
            card.doubts.append(Finding(Cause.MULTIPROCESSOR, text))
