"""Faults that every card shares. They lie in the site, the job or the yardstick, so they fail the
campaign and drain nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from gpucampaign import stats
from gpucampaign.data.campaign import Model
from gpucampaign.data.dates import parse_date

from . import rules
from .faults import FEWEST_FOR_A_COMMON_CAUSE
from .findings import Card, Cause, Finding, Health
from .pool import BASELINE, EARLIER, PEERS, REFERENCE

# A failed card whose rate is below this share of the other failed cards' has a fault of its own.
_FAR_BEHIND = 0.75
# A card that was measured this long before the first failure may have the fault by now.
_STALE = timedelta(days=1)


class _Failure(NamedTuple):
    card: Card
    place: int

    @property
    def finding(self) -> Finding:
        return self.card.failures[self.place]


def spare_hosts_with_a_common_cause(models: Sequence[Model], health: Health) -> None:
    """Looks at all cards, and then at those of each model."""
    groups = [("", health.real)]
    groups += [(f" with {m.label}", [health.cards[row] for row in m.rows]) for m in models]
    for which, every_row in groups:
        cards = [card for card in every_row if not card.superseded]
        for cause in Cause:
            found = [
                _Failure(card, place)
                for card in cards
                for place, finding in enumerate(card.failures)
                if finding.cause is cause and not finding.on_every_host
                if rules.BY_NAME[finding.rule].can_be_the_sites
            ]
            hosts, shared = _Suspicion(cards, found).shared() if found else (0, [])
            for failure in shared:
                failure.card.failures[failure.place] = replace(failure.finding, on_every_host=True)
            if shared:
                health.failures.append(
                    f"{cause} on all {hosts:,} hosts{which}, so none is listed for it; on"
                    f" {shared[0].card.host}: {shared[0].finding.text}"
                )


class _Suspicion:
    """That the failures of one cause are the site's."""

    def __init__(self, cards: Sequence[Card], failures: Sequence[_Failure]) -> None:
        self._cards, self._failures = cards, failures
        # By area and yardstick, where these failed a card: its rates, and those of all cards.
        failed: dict[tuple[str, str], list[float]] = {}
        for failure in failures:
            for key, ratio, _ in _beyond_their_limits(failure):
                failed.setdefault(key, []).append(ratio)
        every: dict[tuple[str, str], list[float]] = {key: [] for key in failed}
        for score in (score for card in cards for score in card.scores):
            every.get((score.area, score.against), []).append(score.ratio)
        self._failed_rate, self._usual_rate = (
            {key: stats.typical(np.array(ratios)) for key, ratios in found.items()}
            for found in (failed, every)
        )

    def shared(self) -> tuple[int, list[_Failure]]:
        """The number of hosts that have the fault, and the failures that are the site's."""
        missing = {f.card.host for f in self._failures if f.finding.rule == rules.PRESENCE.name}
        sharing = [] if missing == {card.host for card in self._cards} else self._sharing()
        if sharing is None:
            return 0, []
        also = {card.host for card in sharing}
        hosts = len(also | {failure.card.host for failure in self._failures})
        alike = self._alike(hosts, also) if hosts >= FEWEST_FOR_A_COMMON_CAUSE else []
        return hosts, alike

    def _sharing(self) -> list[Card] | None:
        """The cards that have the fault though it does not fail them; None if one lacks it."""
        failed = {id(failure.card) for failure in self._failures}
        subjects = {failure.finding.subject for failure in self._failures}
        first = min(filter(None, (parse_date(f.card.date) for f in self._failures)), default=None)
        sharing = []
        for card in (card for card in self._cards if card.file and id(card) not in failed):
            if first and (date := parse_date(card.date)) and first - date >= _STALE:
                continue
            # Where a whole site is near a limit, some cards stay within it by chance.
            near = [
                1 - score.ratio > (1 - self._failed_rate[score.area, score.against]) / 2
                for score in card.scores
                if (score.area, score.against) in self._failed_rate
            ]
            if any(near) or card.link & subjects:
                sharing.append(card)
            elif near or not self._failed_rate:
                return None
        return sharing

    def _alike(self, hosts: int, also: set[str]) -> list[_Failure]:
        """Those that most hosts have in the same form and size. A card with a fault of its own
        must not hide behind the site's."""
        by_subject: dict[str, list[_Failure]] = {}
        for failure in self._failures:
            by_subject.setdefault(failure.finding.subject, []).append(failure)
        most_common = max(by_subject.values(), key=len)
        alike = []
        for group in by_subject.values():
            having = {f.card.host for f in group} | (also if group is most_common else set())
            if 2 * len(having) > hosts:
                usual = stats.typical(np.array([1 - f.finding.loss for f in group]))
                alike += [failure for failure in group if not self._stands_out(failure, usual)]
        return alike

    def _stands_out(self, failure: _Failure, usual: float) -> bool:
        return 1 - failure.finding.loss < _FAR_BEHIND * usual or any(
            ratio < (1 - limit) * self._usual_rate[key]
            for key, ratio, limit in _beyond_their_limits(failure)
        )


def _beyond_their_limits(failure: _Failure) -> Iterator[tuple[tuple[str, str], float, float]]:
    """The scores behind a failure: their area and yardstick, ratio and limit. Those against a peak
    are left out, since healthy cards fall short of it too."""
    for score in failure.card.scores:
        is_behind_it = score.area == failure.finding.area and 1 - score.ratio > score.limit
        if is_behind_it and score.against in (PEERS, EARLIER, BASELINE, REFERENCE):
            yield (score.area, score.against), score.ratio, score.limit
