"""The columns of the table: each model's healthy cards, under a short name."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gpucampaign.data.campaign import Campaign, Model
from gpucampaign.data.cases import Case
from gpucampaign.data.dates import result_runs, run_date
from gpucampaign.data.failures import Failures
from gpucampaign.data.references import shipped
from gpucampaign.data.resultfile import Array
from gpucampaign.data.text import count, some
from gpucampaign.errors import InputError
from gpucampaign.health.findings import Card, Health
from gpucampaign.health.healthy import failed_cards, healthy_part, unjudged_cards
from gpucampaign.stats.effects import Effects

_MAKER = re.compile(r"^(NVIDIA |GeForce |Tesla |AMD |Intel\(R\) )+")


def places(rows: Array, cases: Sequence[Case]) -> tuple[Array, ...]:
    """An index for the results of these cases on these devices."""
    return np.ix_(rows, np.array([case.column for case in cases], dtype=int))


@dataclass(frozen=True, eq=False)
class ModelColumn:
    """`model` holds the healthy cards, which may be none, and `left_out` the others.

    `unjudged` counts those of the former that the health check neither failed nor passed, and
    `left_out_earlier` has the failed campaigns of cards that were since mended or replaced.
    """

    title: str
    model: Model
    effects: Effects
    left_out: Sequence[Card] = ()
    unjudged: int = 0
    left_out_earlier: Sequence[Card] = ()

    @property
    def campaign(self) -> Campaign:
        return self.effects.campaign

    @property
    def subtitle(self) -> str:
        cards = count(self.model.card_count, "card")
        return f"{self.model.arch}, {cards}" if self.model.arch else cards

    def rows_with(self, *cases: Case) -> Array:
        """The device rows that have a time in all of these cases."""
        times = self.campaign.time[places(self.model.rows, cases)]
        rows: Array = self.model.rows[np.isfinite(times).all(axis=1)]
        return rows

    def most_run(self, cases: Iterable[Case]) -> list[Case]:
        """Of each case's sources, the one that most cards ran: the luckiest would flatter it."""
        by_cards = sorted(cases, key=lambda case: len(self.rows_with(case)))
        return list({case.id: case for case in by_cards}.values())

    @cached_property
    def timed(self) -> Array:
        """By case: whether any device has a time."""
        return np.asarray(np.isfinite(self.campaign.time[self.model.rows]).any(axis=0))

    @cached_property
    def cached(self) -> Array:
        """By case: whether the cache can hold enough of the data to raise the rate."""
        return np.asarray(self.effects.cache_helps[self.model.rows].any(axis=0))

    @cached_property
    def failures(self) -> Failures:
        return Failures(self.campaign, self.model)

    def only_failed(self) -> dict[str, list[str]]:
        """By what went wrong: the own kernels whose newest version has no time at all."""
        timed = {(c.kernel, c.source_hash) for c in self.campaign.cases if self.timed[c.column]}
        names: dict[str, dict[str, None]] = {}
        for failure in self.failures.on_model:
            case = failure.case
            is_newest = case.is_own and case not in self.outdated
            if is_newest and (case.kernel, case.source_hash) not in timed:
                names.setdefault(failure.noun, {})[case.kernel + case.suffix] = None
        return {noun: list(found) for noun, found in names.items()}

    @cached_property
    def outdated(self) -> set[Case]:
        return outdated_cases(self.campaign, self.model.rows)


def outdated_cases(campaign: Campaign, rows: Array) -> set[Case]:
    """The cases of an own kernel's other versions than the one that the devices ran last, be
    that right or wrong. A figure that chooses among cases must not choose these."""
    own = [case for case in campaign.cases if case.is_own and case.suffix]
    if not own:
        return set()
    ran = (campaign.results.text("status")[rows] == "ok") | campaign.failed[rows]
    runs = result_runs(campaign)[rows]

    def last_run(case: Case) -> tuple[str, int]:
        its_runs = set(runs[ran[:, case.column], case.column].tolist())
        return max(((run_date(campaign, run), run) for run in its_runs), default=("", -1))

    # A source for one type does not replace that for another.
    newest = {(case.kernel, case.types): case.source_hash for case in sorted(own, key=last_run)}
    return {case for case in own if case.source_hash != newest[case.kernel, case.types]}


def columns_of(
    campaign: Campaign, health: Health, with_references: bool = False
) -> list[ModelColumn]:
    effects = Effects(healthy_part(campaign, health))
    columns = [_measured_column(campaign, health, model, effects) for model in campaign.models]
    if with_references:
        known = Effects(shipped())
        for model in known.campaign.models:
            position = len(campaign.models) + model.position
            columns.append(ModelColumn("", replace(model, position=position), known))
    titles = _titles([column.model for column in columns])
    return [replace(column, title=title) for column, title in zip(columns, titles, strict=True)]


def _measured_column(
    campaign: Campaign, health: Health, model: Model, effects: Effects
) -> ModelColumn:
    """Without its title. `effects` are those of the campaign's healthy part."""
    healthy = {other.position: other for other in effects.campaign.models}
    without_cards = replace(model, rows=model.rows[:0], card_count=0)
    failed = failed_cards(campaign, health)
    cards = dict.fromkeys(campaign.cards[model.rows])
    rows_of_sound_cards = [row for row in model.rows if campaign.cards[row] not in failed]
    earlier = health.failed_earlier
    return ModelColumn(
        title="",
        model=healthy.get(model.position, without_cards),
        effects=effects,
        left_out=[failed[card] for card in cards if card in failed],
        unjudged=len(unjudged_cards(health, model)),
        left_out_earlier=[earlier[row] for row in rows_of_sound_cards if row in earlier],
    )


def _titles(models: Sequence[Model]) -> list[str]:
    titles = [
        (_MAKER.sub("", model.name) or model.name) + (" reference" if model.is_reference else "")
        for model in models
    ]
    for details in ([m.backend for m in models], [f"#{m.position + 1}" for m in models]):
        uses = Counter(titles)
        titles = [
            f"{title} {detail}" if uses[title] > 1 else title
            for title, detail in zip(titles, details, strict=True)
        ]
    return titles


def find_column(columns: Sequence[ModelColumn], name: str) -> ModelColumn:
    """The column whose title or name is `name`, or else whose description has all of its words."""

    def has_words(column: ModelColumn) -> bool:
        known = f"{column.title} {column.model.label} {column.model.backend}".casefold()
        return all(word in known for word in name.casefold().replace(",", " ").split())

    exact = [s for s in columns if name.casefold() in (s.title.casefold(), s.model.name.casefold())]
    found = exact or [column for column in columns if has_words(column)]
    found = [column for column in found if not column.model.is_reference] or found
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"{name!r} could mean {some([s.title for s in found], 20)}; name one")
    hint = "" if any(s.model.is_reference for s in columns) else "; --with-references adds others"
    raise InputError(
        f"no model is called {name!r}: there are {some([s.title for s in columns], 20)}{hint}"
    )
