"""Several measurements of the same cards: when each was taken, and which are the latest."""

from dataclasses import dataclass
from datetime import timedelta
from functools import partial

import numpy as np

from gpucampaign import stats
from gpucampaign.data.campaign import Campaign
from gpucampaign.data.dates import oldest_first, parse_date, row_dates
from gpucampaign.data.events import Ending, Reason
from gpucampaign.data.resultfile import Array

from .groups import codes
from .readings import Readings

# Virtual machines from one image share their host name and their card's address, so another card
# in the same place counts as a replacement only after this long.
_TIME_TO_REPLACE = timedelta(days=1)
# More runs make a yardstick no surer, and a long history slow.
MOST_EARLIER_RUNS = 100


@dataclass(frozen=True)
class Open:
    """What is still to be judged. `current` rows are the latest and those `continued` by them.
    `results` are by device row and case, `times` by row and measure, and `rows` have either."""

    continued: dict[int, int]
    current: Array
    results: Array
    times: Array
    rows: Array


def find_open(readings: Readings, latest: Array) -> Open:
    campaign = readings.campaign
    continued, current = _continued_rows(campaign, latest), latest.copy()
    current[list(continued)] = True
    results, times = _unrepeated(readings, latest)
    results[current] = True
    times[current] = np.isfinite(readings.time[current])
    has_run = np.isfinite(campaign.time) | campaign.failed
    rows = current | (results & has_run).any(axis=1) | times.any(axis=1)
    return Open(continued, current, results, times, rows)


def latest_rows(campaign: Campaign) -> Array:
    """By device row: whether it is its card's latest, and no other card has taken its slot."""
    dates, text = row_dates(campaign), campaign.devices.text
    slots = list(zip(text("host"), text("pci_bus_id"), strict=True))
    is_instance = text("mig_mode") == "enabled"
    newest_of_card: dict[str, int] = {}
    newest_in_slot: dict[tuple[str, str], int] = {}
    for row in oldest_first(campaign):
        newest_of_card[campaign.cards[row]] = newest_in_slot[slots[row]] = row
    latest = np.zeros(campaign.shape[0], dtype=bool)
    for row in newest_of_card.values():
        other = newest_in_slot[slots[row]]
        then, now = parse_date(dates[row]), parse_date(dates[other])
        is_replaced = all(slots[row]) and then and now and now - then >= _TIME_TO_REPLACE
        latest[row] = not is_replaced or (is_instance[row] and is_instance[other])
    return latest


def _continued_rows(campaign: Campaign, latest: Array) -> dict[int, int]:
    """The earlier rows that make one campaign with their card's latest row, each with that row.

    A resumed run starts a new row when the card's set-up has changed, and jobs with no case in
    common that ran within a day each test another part of the card.
    """
    newest = {campaign.cards[row]: int(row) for row in np.flatnonzero(latest)}
    moments = [parse_date(date) for date in row_dates(campaign)]
    covered: dict[int, set[str]] = {}

    def case_ids(row: int) -> set[str]:
        return {campaign.cases[i].id for i in np.flatnonzero(campaign.events.planned[row])}

    continued = {}
    for row in reversed(oldest_first(campaign)):
        if latest[row] or (now := newest.get(campaign.cards[row])) is None:
            continue
        then, last = moments[row], moments[now]
        one_file = campaign.part_of_row[row] == campaign.part_of_row[now]
        if one_file and campaign.events.ending[row] == Ending.CHANGED:
            continued[row] = now
        elif then and last and last - then < _TIME_TO_REPLACE:
            since = covered.setdefault(now, case_ids(now))
            if since.isdisjoint(case_ids(row)):
                continued[row] = now
            since |= case_ids(row)
    return continued


def _unrepeated(readings: Readings, latest: Array) -> tuple[Array, Array]:
    """What no later run of the same card has repeated, for the cards that are still there: the
    results by device row and case, and the times by device row and measure.

    A result is repeated by one of the same case, with at least as long a soak, that came to an end.
    A time is repeated only by one that was taken with the card to itself, and a conclusive transfer
    only by another.
    """
    campaign = readings.campaign
    names = codes(np.array([measure.name[0] for measure in readings.measures], dtype=object))
    is_soak = np.array([measure.is_soak for measure in readings.measures], dtype=bool)
    soak = campaign.soak_seconds[campaign.part_of_row]
    is_blameless = np.isin(
        campaign.events.reason, (Reason.KILLED.value, Reason.OUT_OF_MEMORY.value)
    )
    ended = np.isfinite(campaign.time) | (campaign.failed & ~is_blameless)
    timed = np.isfinite(readings.time)
    results = _not_outdone(campaign, latest, names[: campaign.shape[1]], soak, ended)
    lengths = soak[:, readings.case_columns] * is_soak
    standing = partial(_not_outdone, campaign, latest, 2 * names + is_soak, lengths)
    alone, excused = timed & ~readings.shared, readings.transfers.inconclusive
    times = standing(alone)
    if excused.any():
        times = np.where(excused, times, standing(alone & ~excused))
    return results, times & timed


def rows_to_compare(readings: Readings, rows: Array, is_open: Array) -> Array:
    """Those of a model's rows that are open, and of the others an even sample of each card's
    runs of each job, from the first to the last."""
    campaign, timed = readings.campaign, np.isfinite(readings.time)
    runs: dict[tuple[str, bytes], list[int]] = {}
    for row in sorted(rows[~is_open[rows]].tolist(), key=row_dates(campaign).__getitem__):
        runs.setdefault((campaign.cards[row], timed[row].tobytes()), []).append(row)
    samples = [stats.evenly_ranked(np.array(found), MOST_EARLIER_RUNS) for found in runs.values()]
    return np.sort(np.concatenate([rows[is_open[rows]], *samples]))


def _not_outdone(
    campaign: Campaign, latest: Array, tests: Array, lengths: Array, done: Array
) -> Array:
    """`tests` has a number for each column, and columns of one test share theirs."""
    standing = np.zeros(done.shape, dtype=bool)
    longest = {card: np.full(tests.max(initial=0) + 1, -1.0) for card in campaign.cards[latest]}
    for row in reversed(oldest_first(campaign)):
        if (later := longest.get(campaign.cards[row])) is not None:
            standing[row] = later[tests] < lengths[row]
            np.maximum.at(later, tests[done[row]], lengths[row, done[row]])
    return standing
