"""When each run, and each device row, was measured."""

from bisect import bisect_right
from datetime import UTC, datetime

import numpy as np

from .campaign import Campaign
from .resultfile import Array


def run_date(campaign: Campaign, run: int) -> str:
    """In ISO 8601 and UTC, so that dates sort as text."""
    part = campaign.parts[bisect_right(campaign.parts, run, key=lambda part: part.first_run) - 1]
    stated = campaign.runs[run].get("started") if run < len(campaign.runs) else ""
    return stated or part.file.started


def last_runs(campaign: Campaign) -> Array:
    """By device row: the last run that worked on it."""
    first_of_file = np.array([part.first_run for part in campaign.parts])[campaign.part_of_row]
    opened_in = campaign.devices.number("run")
    last_result_in = np.fmax.reduce(campaign.results.number("run"), axis=1, initial=np.nan)
    runs: Array = np.fmax.reduce([first_of_file, opened_in, last_result_in]).astype(int)
    return runs


def result_runs(campaign: Campaign) -> Array:
    """By result: the run that measured it, or else the last one of its device row."""
    stated = campaign.results.number("run")
    return np.where(np.isfinite(stated), stated, last_runs(campaign)[:, None]).astype(int)


def row_dates(campaign: Campaign) -> Array:
    runs = last_runs(campaign).tolist()
    dates = {run: run_date(campaign, run) for run in set(runs)}
    return np.array([dates[run] for run in runs], dtype=object)


def oldest_first(campaign: Campaign) -> list[int]:
    """The device rows. Those of one date keep the order of the files."""
    return sorted(range(campaign.shape[0]), key=row_dates(campaign).__getitem__)


def parse_date(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
