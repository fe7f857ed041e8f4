"""Faults that every card shares. They lie in the site, the job or the yardstick, so they fail the
campaign and drain nothing."""

from collections import Counter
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
from .findings import AreaScore, Card, Cause, Finding, Health
from .pool import BASELINE, EARLIER, PEERS, REFERENCE

# A card that is this far behind the other failed ones has a fault of its own, whatever the rule.
_FAR_BEHIND = 0.25
# Among so many cards, one may escape a fault of the site by chance.
_CARDS_FOR_A_LUCKY_ONE = 16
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
                    f"{cause} on all {hosts:,} hosts{which} that could show it, so none is listed"
                    f" for it; on {shared[0].card.host}: {shared[0].finding.text}"
                )


class _Suspicion:
    """That the failures of one cause are the site's."""

    def __init__(self, cards: Sequence[Card], failures: Sequence[_Failure]) -> None:
        self._failures, self._cause = failures, failures[0].finding.cause
        self._hosts = {card.host for card in cards}
        self._recent = list(_measured_with(failures, cards))
        self._subjects = {failure.finding.subject for failure in failures}
        self._failing_in = Counter(area for failure in failures for area in failure.finding.areas)
        self._usual_cost = stats.typical(np.array([failure.finding.loss for failure in failures]))
        # By area and yardstick, where these failed a card: its rates, and those of all cards.
        failed: dict[tuple[str, str], list[float]] = {}
        for score in (score for failure in failures for score in _beyond_their_limits(failure)):
            failed.setdefault((score.area, score.against), []).append(score.ratio)
        every: dict[tuple[str, str], list[float]] = {key: [] for key in failed}
        for score in (score for card in self._recent for score in card.scores):
            every.get((score.area, score.against), []).append(score.ratio)
        self._failed_rate, self._usual_rate = (
            {key: stats.typical(np.array(ratios)) for key, ratios in found.items()}
            for found in (failed, every)
        )

    def shared(self) -> tuple[int, list[_Failure]]:
        """The number of hosts that have the fault, and the failures that are the site's."""
        failed = {id(failure.card) for failure in self._failures}
        missing = {f.card.host for f in self._failures if f.finding.rule == rules.PRESENCE.name}
        others = [] if missing == self._hosts else [c for c in self._recent if id(c) not in failed]
        answers = [self._has_the_fault(card) for card in others]
        sharing = [card for card, has_it in zip(others, answers, strict=True) if has_it]
        spared = answers.count(False)
        hosts = len({card.host for card in (*sharing, *(f.card for f in self._failures))})
        is_common = (
            hosts >= FEWEST_FOR_A_COMMON_CAUSE
            and spared * _CARDS_FOR_A_LUCKY_ONE <= len(failed) + len(sharing) + spared
            # A few suspects that were tested again do not speak for the site.
            and hosts > len(self._hosts - {card.host for card in self._recent})
        )
        return hosts, self._alike(hosts, sharing) if is_common else []

    def _costs(self, card: Card) -> dict[str, float]:
        """By subject."""
        return {key[1]: cost for key, cost in card.costs.items() if key[0] is self._cause}

    def _has_the_fault(self, card: Card) -> bool | None:
        """For a card that the fault does not fail; None if it could not show it. Where a whole site
        is near a limit, some cards stay within it by chance."""
        near = [
            1 - score.ratio > (1 - self._failed_rate[score.area, score.against]) / 2
            for score in card.scores
            if (score.area, score.against) in self._failed_rate
        ]
        if any(near) or max(self._costs(card).values(), default=0) > self._usual_cost / 2:
            return True
        # A card with the failed ones' link may be new, or may never have had a better one.
        if not card.was_timed or card.link & self._subjects or (self._failed_rate and not near):
            return None
        return False

    def _alike(self, hosts: int, sharing: Sequence[Card]) -> list[_Failure]:
        """Those that most hosts have in the same form and size. A card with a fault of its own
        must not hide behind the site's."""
        by_subject: dict[str, list[_Failure]] = {}
        for failure in self._failures:
            by_subject.setdefault(failure.finding.subject, []).append(failure)
        alike = []
        for subject, group in by_subject.items():
            # A loss of speed has no subject, and no cost apart from its scores.
            also = [card for card in sharing if subject in (self._costs(card) or [""])]
            if 2 * len({card.host for card in (*also, *(f.card for f in group))}) > hosts:
                losses = [failure.finding.loss for failure in group]
                losses += [self._costs(card).get(subject, np.nan) for card in also]
                usual = 1 - stats.typical(np.array(losses))
                alike += [failure for failure in group if not self._stands_out(failure, usual)]
        return alike

    def _stands_out(self, failure: _Failure, usual: float) -> bool:
        finding, scores = failure.finding, list(_beyond_their_limits(failure))
        own_limit = np.nan if finding.areas else rules.BY_NAME[finding.rule].limit
        # A floor or a single slow case has no score that the other cards have too.
        unscored = set(finding.areas) - {score.area for score in scores}
        return bool(
            1 - finding.loss < (1 - np.fmin(own_limit, _FAR_BEHIND)) * usual
            or any(s.ratio < (1 - s.limit) * self._usual_rate[s.area, s.against] for s in scores)
            or any(self._failing_in[area] < FEWEST_FOR_A_COMMON_CAUSE for area in unscored)
        )


def _measured_with(failures: Sequence[_Failure], cards: Sequence[Card]) -> Iterator[Card]:
    """The cards that are not stale."""
    first = min(filter(None, (parse_date(f.card.date) for f in failures)), default=None)
    for card in cards:
        if not (first and (date := parse_date(card.date)) and first - date >= _STALE):
            yield card


def _beyond_their_limits(failure: _Failure) -> Iterator[AreaScore]:
    """The scores behind a failure. Those against a peak are left out, since healthy cards fall
    short of it too."""
    for score in failure.card.scores:
        is_behind_it = score.area in failure.finding.areas and 1 - score.ratio > score.limit
        if is_behind_it and score.against in (PEERS, EARLIER, BASELINE, REFERENCE):
            yield score
