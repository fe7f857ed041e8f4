"""The health check: applies the rules of rules.py to every card."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from gpucampaign import stats
from gpucampaign.data.campaign import Campaign, Model
from gpucampaign.data.dates import row_dates
from gpucampaign.data.references import shipped
from gpucampaign.data.resultfile import Array
from gpucampaign.data.text import count, some

from . import history, rules
from .clocks import Clocks
from .coverage import cases_run_by, find_gaps
from .differences import name_differences
from .faults import find_faults
from .findings import Card, Cause, Finding, Health
from .floors import judge_by_limits, judge_by_peaks
from .hosts import find_missing
from .limits import Limit
from .links import Links
from .losses import Ledger
from .pool import BASELINE, PEERS, REFERENCE, Pool, Source
from .readings import Readings
from .record import read_record
from .settings import Settings
from .site import spare_hosts_with_a_common_cause
from .work import Work

# Drivers keep a little more or less of a card's memory for themselves.
_SAME_MEMORY = 0.03


def check(
    campaign: Campaign,
    limits: Sequence[Limit] = (),
    baseline: Campaign | None = None,
    tolerance: float | None = None,
    references: Callable[[], Campaign] | None = shipped,
) -> Health:
    """`tolerance` is the share of the work that a card may lack; by default each rule has its own.

    A card's verdict is in its latest device row. Its earlier rows are a yardstick, and what they
    found stands until the same test is repeated.
    """
    known = {BASELINE: baseline, REFERENCE: references and references()}
    return _Check(campaign, history.latest_rows(campaign), limits, known, tolerance).run()


def check_with_history(
    campaign: Campaign, limits: Sequence[Limit] = (), baseline: Campaign | None = None
) -> Health:
    """Also finds the earlier rows that fail. A card that has since been mended or replaced drains
    no host, but what it measured then must not stand for its model."""
    health = check(campaign, limits, baseline)
    if earlier := [row for row, card in enumerate(health.cards) if card.superseded]:
        every_row = np.ones(campaign.shape[0], dtype=bool)
        known = {BASELINE: baseline, REFERENCE: shipped()}
        ever = _Check(campaign, every_row, limits, known, None).run()
        cards, health.held_back = ever.cards, ever.held_back
        health.failed_earlier = {row: cards[row] for row in earlier if cards[row].failures}
    return health


def doubt_every_card(health: Health, damaged: Sequence[str]) -> None:
    """A file that cannot be read may hold a fault of any card. `damaged` says what ails each."""
    health.notes += [f"skipped {complaint}" for complaint in damaged]
    for card in health.current if damaged else ():
        text = f"a skipped file may hold a fault of this card: {some(damaged, 1)}"
        card.doubts.append(Finding(Cause.UNFINISHED, text))


class _Check:
    def __init__(
        self,
        campaign: Campaign,
        latest: Array,
        limits: Sequence[Limit],
        known: dict[str, Campaign | None],
        tolerance: float | None,
    ) -> None:
        self.campaign, self.limits, self.tolerance = campaign, limits, tolerance
        self.baseline = known[BASELINE]
        self.known = {name: Readings(other) for name, other in known.items() if other}
        self.readings = Readings(campaign)
        self.newest = {campaign.cards[row]: row for row in np.flatnonzero(latest)}
        self.open = history.find_open(self.readings, latest)
        self.health = Health(list(_cards(campaign, self.open.current)))

    def run(self) -> Health:
        campaign, health = self.campaign, self.health
        _note_history(campaign, self.open.current, health)
        models = []
        for model in campaign.models:
            is_real = not campaign.is_stand_in[model.rows].any()
            if is_real and len(rows := model.rows[self.open.current[model.rows]]):
                models.append(replace(model, rows=rows, card_count=len(rows)))
                self._judge(model, models[-1])
        self._fold_earlier_rows()
        for model in models:
            model = replace(model, rows=model.rows[~np.isin(model.rows, list(self.open.continued))])
            _note_unjudged(campaign, model, health)
        find_missing(campaign, models, self.baseline, health)
        spare_hosts_with_a_common_cause(models, health)
        for card in health.cards:
            card.slurm_node = card.slurm_node or campaign.events.slurm_node(card.host)
        _note_unused(self.limits, models, health)
        health.notes[:] = dict.fromkeys(health.notes)
        return health

    def _judge(self, model: Model, current: Model) -> None:
        """`model` has every row of the history, and `current` the latest."""
        campaign, health = self.campaign, self.health
        limits = [limit for limit in self.limits if limit.applies_to(model)]
        model = replace(
            model, rows=history.rows_to_compare(self.readings, model.rows, self.open.rows)
        )
        sources = [Source(PEERS, self.readings, model.rows), *self._known_sources(model)]
        pool = Pool(sources, self.open.times)
        has_reference = self._reference_applies(pool, current)
        still_open = replace(model, rows=model.rows[self.open.rows[model.rows]])
        ran_elsewhere = np.zeros(campaign.shape, dtype=bool)
        for source in sources:
            rows = model.rows[has_reference[: len(model.rows)] | (source.name != REFERENCE)]
            ran_elsewhere[rows] |= cases_run_by(source, campaign)
        cards, settings = [health.cards[row] for row in model.rows], Settings(pool, limits)

        find_faults(campaign, still_open, self.open.results, sources, health)
        find_gaps(campaign, still_open, ran_elsewhere, self.open.results, self.tolerance, health)
        clocks = Clocks(pool, settings, cards)
        clocks.judge()
        health.held_back.update(model.rows[clocks.held_back].tolist())
        read_record(campaign, still_open, self.open.results, health)
        ledger = Ledger(pool, model.label, self.readings.transfers.excuses, health)
        ledger.enter(Work(pool, settings, self.tolerance).standings(has_reference))
        judge_by_peaks(pool, settings, model, ledger)
        judge_by_limits(self.readings, self.open.times, model, limits, ledger, health)
        ledger.close()
        Links(pool, cards, self.open.results).judge(self.readings.transfers.excuses)
        name_differences(campaign, current, health)
        _note_pairing(pool, model, health)

    def _known_sources(self, model: Model) -> Iterator[Source]:
        for name, readings in self.known.items():
            alike = [
                other.rows
                for other in readings.campaign.models
                if (other.name, other.backend) == (model.name, model.backend)
            ]
            if alike:
                yield Source(name, readings, np.concatenate(alike))
            elif name == BASELINE:
                self.health.notes.append(f"{name} has none of these cases on {model.label}")

    def _reference_applies(self, pool: Pool, current: Model) -> Array:
        """By the pool's rows: whether the card has the reference's multiprocessors and memory."""
        theirs = pool.origin == REFERENCE
        sm_count, memory = (
            pool.number(name) / stats.typical(pool.number(name)[theirs])
            for name in ("sm_count", "memory_bytes")
        )
        applies: Array = (sm_count == 1) & (np.abs(memory - 1) < _SAME_MEMORY)
        is_current = np.flatnonzero(self.open.current[pool.sources[0].rows])
        if theirs.any() and (others := int((~applies[is_current]).sum())):
            self.health.notes.append(
                f"the reference of {current.label} does not apply to {count(others, 'card')} with"
                " other multiprocessors or memory"
            )
        return applies

    def _fold_earlier_rows(self) -> None:
        cards = self.health.cards
        for row in np.flatnonzero(~self.open.current).tolist():
            earlier = cards[row]
            for failure in earlier.failures:
                if rules.BY_NAME[failure.rule].lingers and self.campaign.cards[row] in self.newest:
                    text = f"{failure.text}; in {earlier.file}, and no later run could clear it"
                    later = cards[self.newest[self.campaign.cards[row]]]
                    later.failures.append(replace(failure, text=text))
            earlier.failures, earlier.doubts, earlier.warnings, earlier.scores = [], [], [], []
        for row, now in self.open.continued.items():
            _fold(cards[row], cards[now])


def _cards(campaign: Campaign, latest: Array) -> Iterator[Card]:
    columns = [campaign.devices.text(name) for name in ("host", "pci_bus_id", "uuid", "name")]
    serials, dates = campaign.devices.text("serial"), row_dates(campaign)
    for row, (host, pci_bus_id, uuid, name) in enumerate(zip(*columns, strict=True)):
        file = campaign.parts[campaign.part_of_row[row]].file.path
        card = Card(host, pci_bus_id, uuid, name, file, serials[row], date=dates[row])
        card.superseded = not latest[row]
        card.was_timed = bool(np.isfinite(campaign.time[row]).any())
        if campaign.is_stand_in[row]:
            card.is_stand_in = True
            text = f"another card ({campaign.devices.text('stand_in')[row]}) ran this model's code"
            card.doubts.append(Finding(Cause.STAND_IN, text))
        yield card


def _fold(earlier: Card, later: Card) -> None:
    for name in ("failures", "doubts", "warnings", "scores"):
        found = getattr(earlier, name)
        getattr(later, name).extend(item for item in found if item not in getattr(later, name))
        found.clear()
    for (cause, subject), cost in earlier.costs.items():
        later.note_cost(cause, cost, subject)
    later.judged |= earlier.judged
    later.was_timed |= earlier.was_timed
    earlier.superseded = True


def _note_history(campaign: Campaign, latest: Array, health: Health) -> None:
    for part in campaign.parts:
        if part.file.altered:
            health.notes.append(f"{part.file.path} {part.file.alteration}")
        missing = int(campaign.events.unfinished[part.rows[latest[part.rows]]].sum())
        if not part.file.complete and latest[part.rows].any():
            health.notes.append(
                f"{part.file.path} is incomplete: {count(missing, 'result')} pending"
            )
        # A stopped --overwrite and a killed --resume leave the earlier file in place.
        if os.path.exists(f"{os.path.realpath(part.file.path)}.journal"):
            text = (
                f"a later run into {part.file.path} has not ended, and its results are only in the"
                " journal beside it; resume it, or check what `gpucampaign merge` makes of that"
            )
            for row in part.rows[latest[part.rows]]:
                health.cards[row].doubts.append(Finding(Cause.UNFINISHED, text))
    current = set(campaign.cards[latest])
    replaced = {
        campaign.cards[row]: health.cards[row].title
        for row in np.flatnonzero(~latest)
        if campaign.cards[row] not in current
    }
    if replaced:
        health.notes.append(
            f"not judged, since another card was later measured in the same slot:"
            f" {some(list(replaced.values()), 10)}"
        )
    if earlier := int((~latest).sum()):
        health.notes.append(
            f"each card is judged by its latest result of each test, with"
            f" {count(earlier, 'earlier measurement')} as a yardstick; `trend` shows them"
        )


def _note_unused(limits: Sequence[Limit], models: Sequence[Model], health: Health) -> None:
    unused = [limit for limit in limits if not any(map(limit.applies_to, models))]
    if patterns := list(dict.fromkeys(limit.model for limit in unused)):
        health.notes.append(f"no card matches the limits for {some(patterns, 10)}")
    for limit in unused:
        wider = replace(limit, model=f"*{limit.model.strip('*')}*")
        if found := next(filter(wider.applies_to, models), None):
            health.notes.append(
                f'{limit.where}: a model must match in whole; write "{wider.model}" if you mean'
                f" {found.name}"
            )


def _note_pairing(pool: Pool, model: Model, health: Health) -> None:
    for source in pool.sources[1:]:
        theirs = np.isfinite(pool.time) & (pool.origin == source.name)[:, None]
        paired = theirs.any(axis=0) & pool.judged.any(axis=0)
        if not paired.any():
            health.notes.append(f"{source.name} has none of these cases on {model.label}")
        changed = {
            pool.measures[column].case.kernel
            for column in np.flatnonzero(paired)
            if set(pool.code[pool.judged[:, column], column])
            - set(pool.code[theirs[:, column], column])
        }
        if changed:
            health.notes.append(
                f"the source of {some(sorted(changed))} has changed since {source.name} was"
                " measured, so those cases are judged loosely against it"
            )


def _note_unjudged(campaign: Campaign, model: Model, health: Health) -> None:
    cards = [(row, health.cards[row]) for row in model.rows]
    rows = [row for row, card in cards if not card.judged and not card.failures]
    if not rows:
        return
    reason = "no case has a time"
    if np.isfinite(campaign.time[rows]).any():
        reason = (
            "no peer, reference or floor has a built-in case that could fail them; give check"
            " --limits or --baseline"
        )
    health.notes.append(
        f"cannot judge the speed of {count(len(rows), 'card')} of {model.label}: {reason}"
    )
