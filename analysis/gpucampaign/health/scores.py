"""How far each card stands from its peers or from a baseline, and how far is too far."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from .. import stats
from ..campaign import Model
from ..resultfile import Array
from .areas import Area, Timings

FEWEST_CARDS = 3
# The share of healthy cards that may fail, over all areas together.
_FALSE_ALARM_RATE = 0.0007
# However wide the spread, a card that takes this much longer is not healthy.
WIDEST_LIMIT = math.log(1.25)
# One case counts alone only when it is far out: there are hundreds of them.
_SINGLE_CASE_LIMIT = math.log(1.15)
_SINGLE_CASE_SIGMAS = 6
_FEWEST_FOR_CORRELATION = 16


@dataclass(frozen=True)
class Score:
    """One area of one model. Arrays are by the model's device rows, in log time."""

    area: Area
    measures: Array
    excess: Array  # the median over the measures; NaN for a card that has none
    slow: Array
    limit: float
    slow_cases: Array  # by row and measure: the excess where one case is far out, else NaN


def against_peers(timings: Timings, model: Model, tolerance: float | None) -> list[Score]:
    """No score for an area in which too few cards have times."""
    times = _with_usual_timer(timings, model)
    cards = timings.campaign.cards[model.rows]
    excess = times - _centre(stats.by_card(cards, times), FEWEST_CARDS)
    areas = _measured(timings.areas(model), excess)
    return _score(
        areas, excess, stats.by_card(cards, excess), timings.margin[model.rows], tolerance
    )


def against_baseline(
    timings: Timings, model: Model, baseline: Timings, known: Model, tolerance: float | None
) -> list[Score]:
    """Each card against itself where the baseline has it, and else against its model there."""
    places = {measure.key: index for index, measure in enumerate(baseline.measures)}
    indices = np.array([places.get(measure.key, -1) for measure in timings.measures], dtype=int)
    if not (indices >= 0).any():
        return []
    known_cards = baseline.campaign.cards[known.rows]
    good = _with_usual_timer(baseline, known)[:, indices]
    good = stats.by_card(known_cards, np.where(indices >= 0, good, np.nan))
    centre = _centre(good, 1)
    own = dict(zip(dict.fromkeys(known_cards), np.where(np.isnan(good), centre, good), strict=True))
    expected = np.array([own.get(card, centre) for card in timings.campaign.cards[model.rows]])
    excess = _with_usual_timer(timings, model) - expected
    other_timer = _usual_timer(timings, model) != _usual_timer(baseline, known)[indices]
    excess[:, other_timer & _timer_matters(centre)] = np.nan
    drift = stats.drift(timings.campaign)[np.ix_(model.rows, timings.case_columns)]
    noise = np.hypot(timings.margin[model.rows], drift)
    return _score(_measured(timings.areas(model), excess), excess, good - centre, noise, tolerance)


def _centre(times: Array, fewest: int) -> Array:
    # The faster of the two middle cards, so that it is a healthy one when half are not.
    enough = np.isfinite(times).sum(axis=0) >= fewest
    return np.where(enough, stats.median(times, low=True), np.nan)


def _measured(areas: dict[Area, Array], excess: Array) -> dict[Area, Array]:
    present = np.any(np.isfinite(excess), axis=0)
    return {area: found[present[found]] for area, found in areas.items() if present[found].any()}


def _usual_timer(timings: Timings, model: Model) -> Array:
    timers = timings.campaign.results.text("timer")[model.rows]
    names = sorted(set(timers.flat) - {""}) or [""]
    votes = np.array([(timers == name).sum(axis=0) for name in names])
    usual: Array = np.array(names, dtype=object)[votes.argmax(axis=0)[timings.case_columns]]
    return usual


def _timer_matters(log_time: Array) -> Array:
    return log_time < math.log(stats.TIMER_OFFSET_SECONDS / stats.CARD_SIGMA)


def _with_usual_timer(timings: Timings, model: Model) -> Array:
    """The model's log times, without the short ones that another timer took."""
    times = timings.log_time[model.rows]
    timers = timings.campaign.results.text("timer")[np.ix_(model.rows, timings.case_columns)]
    unusual = (timers != _usual_timer(timings, model)) & (timers != "")
    return np.where(unusual & _timer_matters(times), np.nan, times)


def _score(
    areas: dict[Area, Array], excess: Array, healthy: Array, noise: Array, tolerance: float | None
) -> list[Score]:
    """`healthy` holds the excesses of the cards that show what spread is normal."""
    if not areas:
        return []
    normal = np.column_stack([stats.median(healthy[:, found], axis=1) for found in areas.values()])
    sigmas = _sigma(normal)
    z = -NormalDist().inv_cdf(_FALSE_ALARM_RATE / _independent_tests(normal, sigmas))
    scores = []
    for (area, found), sigma in zip(areas.items(), sigmas, strict=True):
        limit = min(z * sigma, WIDEST_LIMIT) if tolerance is None else -math.log1p(-tolerance)
        own, margin = excess[:, found], noise[:, found]
        typical = stats.median(own, axis=1)
        slow = (typical > limit) & (typical > stats.median(margin + 0 * own, axis=1))
        single = np.maximum(_SINGLE_CASE_SIGMAS * stats.spread(healthy[:, found]), limit)
        far_out = own - margin > np.maximum(single, _SINGLE_CASE_LIMIT)
        scores.append(Score(area, found, typical, slow, limit, np.where(far_out, own, np.nan)))
    return scores


def _sigma(normal: Array) -> Array:
    """The standard deviation to assume in each area.

    It is never below what healthy cards usually show. An estimate just above that is most likely
    the same spread plus chance. One well above it is raised, since wide fleets have long tails,
    and so is one that rests on few cards.
    """
    cards = np.maximum(np.isfinite(normal).sum(axis=0), 1)
    measured = stats.spread(normal) * (1 + 3 / cards)
    sigma: Array = stats.CARD_SIGMA + 1.5 * np.maximum(measured - 1.2 * stats.CARD_SIGMA, 0)
    return sigma


def _independent_tests(normal: Array, sigmas: Array) -> float:
    """How many chances a healthy card has to fail: areas that move together count as one."""
    area_count = normal.shape[1]
    inliers = normal[(np.abs(normal) < 4 * sigmas).all(axis=1)]
    if len(inliers) < _FEWEST_FOR_CORRELATION:
        return float(area_count)
    with np.errstate(divide="ignore", invalid="ignore"):
        correlation = np.nan_to_num(np.atleast_2d(np.corrcoef(inliers, rowvar=False)), nan=1.0)
    closest = [max(correlation[index, :index].max(), 0) for index in range(1, area_count)]
    return 1 + sum(math.sqrt(max(1 - value**2, 0)) for value in closest)
