"""The floors that need no other card: shares of a card's own peaks, and the site's limits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gpucampaign.data.campaign import Model
from gpucampaign.data.cases import select
from gpucampaign.data.resultfile import Array
from gpucampaign.data.text import quantity

from . import rules
from .areas import Area, area_of
from .findings import AreaScore, Cause, Health
from .limits import Limit
from .losses import Ledger, Loss
from .pool import Pool
from .readings import Readings
from .rules import Rule
from .settings import Settings

_AGAINST = "its peak"
_CEILINGS = ("tuned", "vendor")
# Smaller cases spend too much of their time starting and ending to reach a peak.
_LARGE_COPY_BYTES, _LARGE_F32_SIDE, _LARGE_TENSOR_SIDE = 2**27, 2048, 4096
# On Hopper, matmul.blocked reaches 39% of the peak, and the ceilings 82%.
_BLOCKED_WEIGHT = 2


def judge_by_peaks(pool: Pool, settings: Settings, model: Model, ledger: Ledger) -> None:
    if not model.arch.startswith("sm_"):
        return
    is_instance = pool.text("mig_mode") == "enabled"
    for area, shares, rule in _shares(pool, settings, model):
        shares = np.where(pool.judged, shares, np.nan)
        columns = np.flatnonzero(np.isfinite(shares).any(axis=0))
        area = replace(area, rule=rule)
        for row in np.flatnonzero(np.isfinite(shares).any(axis=1)).tolist():
            best = int(np.nanargmax(shares[row]))
            share = float(shares[row, best])
            ledger.score(row, area, columns, AreaScore(area.name, _AGAINST, share, 1 - rule.limit))
            if share < rule.limit:
                text = f"{share:.0%} of its peak in {area}, where the floor is {rule.limit:.0%}"
                few = is_instance[row] and area.cause is Cause.MEMORY
                doubt = "an instance may have too few multiprocessors for its memory" if few else ""
                is_shared = bool(pool.shared[row, best])
                ledger.add(Loss(row, area, 1 - share / rule.limit, text, is_shared, doubt=doubt))


def _shares(pool: Pool, settings: Settings, model: Model) -> Iterator[tuple[Area, Array, Rule]]:
    """For each area with a floor: its large cases' shares of the peak, and NaN elsewhere."""
    # The tuned kernels, which the higher floors rest on, need CUDA.
    is_hopper = model.arch == "sm_90" and model.backend == "cuda"
    peak_clock = np.fmax(settings.rated, pool.number("highest_sm_clock"))[:, None]
    clock = np.where(np.isnan(pool.clock), settings.rated[:, None], pool.clock)
    hindered = settings.held | pool.distressed.any(axis=1, keepdims=True)
    work = np.array([measure.case.work for measure in pool.measures])
    for column_area, dtype, weights in _large_cases(pool):
        rates = np.where(weights > 0, weights * work / pool.time, np.nan)
        if column_area.cause is Cause.MEMORY:
            slowed = np.fmin(np.where(hindered, clock / settings.rated[:, None], 1), 1)
            rule = rules.HOPPER_MEMORY_FLOOR if is_hopper else rules.MEMORY_FLOOR
            yield column_area, rates / (pool.pin_rate * slowed), rule
        elif dtype == "f32" or is_hopper:
            peak = pool.number("peak_flops" if dtype == "f32" else f"peak_flops_{dtype}")[:, None]
            shares = rates / (peak * np.nan_to_num(clock / peak_clock, nan=1))
            if dtype == "f32":
                yield column_area, shares, rules.HOPPER_F32_FLOOR if is_hopper else rules.F32_FLOOR
            else:
                is_unknown = hindered & np.isnan(pool.counted_clock)
                yield column_area, np.where(is_unknown, np.nan, shares), rules.HOPPER_TENSOR_FLOOR


def _large_cases(pool: Pool) -> Iterator[tuple[Area, str, Array]]:
    """Each area and type, with the weight of every column: 0 for one that shows no peak."""
    found: dict[tuple[Area, str], Array] = {}
    for column, measure in enumerate(pool.measures):
        case, weight = measure.case, 0
        if measure.is_soak or case.is_own or case.parameters.get("path", "auto") != "auto":
            continue
        if case.family == "copy":
            weight = case.kind in _CEILINGS and case.bytes >= _LARGE_COPY_BYTES and not case.is_hot
        elif case.family == "matmul":
            sides = [int(case.parameters.get(name, 0)) for name in "mnk"]
            side = _LARGE_F32_SIDE if case.dtype == "f32" else _LARGE_TENSOR_SIDE
            is_blocked = (
                case.kernel == "matmul.blocked" and case.parameters.get("outputs", "4") == "4"
            )
            # A side that is no multiple of the tiles' may force a slower path.
            if min(sides) >= side and not any(length % 256 for length in sides):
                weight = _BLOCKED_WEIGHT if is_blocked else case.kind in _CEILINGS
        if weight:
            key = area_of(case), case.dtype
            found.setdefault(key, np.zeros(len(pool.measures)))[column] = weight
    return ((area, dtype, weights) for (area, dtype), weights in found.items())


def judge_by_limits(
    readings: Readings,
    standing: Array,
    model: Model,
    limits: Sequence[Limit],
    ledger: Ledger,
    health: Health,
) -> None:
    """`standing` marks the results to judge, by device row and measure."""
    campaign = readings.campaign
    for limit in (limit for limit in limits if not limit.quantity.is_setting):
        kind = limit.quantity
        columns = np.array([case.column for case in select(campaign.cases, limit.case)], dtype=int)
        cells = np.ix_(model.rows, columns)
        values = campaign.results.number(kind.column)[cells]
        values = np.where(standing[cells] & (values > 0), values, np.nan)
        shares = 1 - (limit.value / values if kind.is_ceiling else values / limit.value)
        measured = np.flatnonzero(np.isfinite(values).any(axis=1))
        if len(measured) == 0:
            health.notes.append(f"{limit.where}: no result of {model.label} has this limit")
        for row in measured.tolist():
            worst = int(np.nanargmax(shares[row]))
            ledger.card(row).judged = True
            if (share := float(shares[row, worst])) > 0:
                case = campaign.cases[columns[worst]]
                text = (
                    f"{share:.1%} slower than the limit in {case.title}:"
                    f" {quantity(values[row, worst], kind.unit)} against"
                    f" {quantity(limit.value, kind.unit)} ({limit.where})"
                )
                area = replace(area_of(case), rule=rules.SITE_FLOOR, can_fail=True)
                is_shared = bool(readings.shared[cells][row, worst])
                ledger.add(Loss(row, area, share, text, is_shared, excuse=ledger.excuse(row, area)))
