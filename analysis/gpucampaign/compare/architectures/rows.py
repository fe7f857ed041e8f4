"""A row of the table, and how its cells are chosen so that it compares like with like."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from gpucampaign.data.campaign import words_in
from gpucampaign.data.cases import Case
from gpucampaign.data.same_code import CaseResults, ran_same_code
from gpucampaign.data.text import RATIO, some
from gpucampaign.stats.effects import Effect, disturber
from gpucampaign.stats.intervals import PAGEABLE_DRIFT, THROTTLED_DRIFT

from .columns import ModelColumn, places

_FLAG_REMARKS = {
    "throttled": "the driver reported a power or temperature limit",
    "shared": "another process was using the card",
    "above_peak": "faster than the rated peak",
    "unchecked": "the output was not checked",
    "host_work": "the host takes part in the call, and is timed too",
    "untraced": "the call is timed by the host's clock",
}
_ALLOWANCE = "the range is no 95% interval: it includes a fixed allowance of"
CLOCK_ALLOWANCE = f"{_ALLOWANCE} {THROTTLED_DRIFT:.0%} for the clock"
PAGEABLE_ALLOWANCE = f"{_ALLOWANCE} {PAGEABLE_DRIFT:.0%} for pageable memory"
ALLOWANCE_REMARKS = frozenset({CLOCK_ALLOWANCE, PAGEABLE_ALLOWANCE})
_IN_CACHE = "not compared, since at this size the model's cache raises the rate"


@dataclass(frozen=True)
class Cell:
    """`low` to `high` is the 95% interval, unless a remark says that it holds an allowance. An
    empty cell has its reason among the `remarks`.

    A cell that is not `comparable` shows its figure, but gets no ratio and wins no row. One
    that was measured with another size, source, back end or timer has `is_alike` false.
    """

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    percent_of_peak: float = math.nan
    card_count: int = 0
    source: str = ""  # the case, or the two, behind it
    remarks: tuple[str, ...] = ()
    comparable: bool = True
    is_alike: bool = True
    effect: Effect | None = None

    @property
    def is_empty(self) -> bool:
        return math.isnan(self.value)

    @property
    def has_allowance(self) -> bool:
        return not ALLOWANCE_REMARKS.isdisjoint(self.remarks)

    @property
    def counts(self) -> bool:
        return self.comparable and not self.is_empty


@dataclass(frozen=True)
class Row:
    """`cells` are in the order of the columns. Effects have the unit RATIO.

    A row that `depends_on_host` says as much of the machine as of the card, so no model wins it.
    """

    group: str
    label: str
    setting: str
    unit: str
    cells: Sequence[Cell]
    depends_on_host: bool = False

    @property
    def is_effect(self) -> bool:
        return self.unit == RATIO

    @property
    def less_is_better(self) -> bool:
        return self.unit.startswith(("s", "J"))

    @property
    def title(self) -> str:
        return f"{self.label}, {self.setting}" if self.setting else self.label

    def ranking(self) -> list[int]:
        """The columns whose cells count, the best first."""
        columns = [index for index, cell in enumerate(self.cells) if cell.counts]
        return sorted(columns, key=lambda i: self.cells[i].value, reverse=not self.less_is_better)

    def contenders(self) -> list[int]:
        """The ranking without the cells that have no interval, of which no lead can be told."""
        return [index for index in self.ranking() if not math.isnan(self.cells[index].low)]

    def leaders(self) -> list[int]:
        """The best column and those whose intervals reach its own; none if that is all of them."""
        ranking = self.contenders()
        if self.is_effect or self.depends_on_host or not ranking:
            return []
        best = self.cells[ranking[0]]

        def is_apart(cell: Cell) -> bool:
            return cell.high < best.low or cell.low > best.high

        tied = [index for index in ranking if not is_apart(self.cells[index])]
        return tied if len(tied) < len(ranking) else []


@dataclass(frozen=True)
class Option:
    """A case, or a pair, that could fill a cell. Options with equal `setting` did equal work.

    The setting's first word is the size. Where several would do, the highest `merit` is taken.
    """

    cases: tuple[Case, ...]
    setting: tuple[str, ...]
    merit: tuple[float, ...]


# Makes the cell from the options of one setting, each of which has a time on the column.
CellMaker = Callable[[ModelColumn, list[Option]], Cell]


def fill(
    columns: Sequence[ModelColumn],
    options_of: Callable[[ModelColumn], Sequence[Option]],
    measure: CellMaker,
    *,
    needs_memory: bool = False,
) -> tuple[Option, list[Cell]] | None:
    """The option that most models ran beyond their caches, and every cell; None if all are empty.

    A model that lacks that option gets its best other one, with a remark. One that has only
    options that its cache holds gets an empty cell if the row `needs_memory`.
    """
    # Finding the options is slow, and they are the same for all columns of one campaign.
    by_campaign = {column.campaign: column for column in columns}
    offered = {campaign: options_of(column) for campaign, column in by_campaign.items()}
    choices = [_Choices(column, offered[column.campaign], needs_memory) for column in columns]
    if not any(choice.usable for choice in choices):
        return None
    common = _commonest(choices)
    chosen = [choice.nearest_to(common) for choice in choices]
    cells = [
        choice.cell(options, common, measure)
        for choice, options in zip(choices, chosen, strict=True)
    ]
    used = [_best(options).cases if options else () for options in chosen]
    candidates = [[case for option in options for case in option.cases] for options in chosen]
    return common, with_sources(columns, with_methods(columns, cells, used), candidates)


class _Choices:
    """What could fill one column's cell."""

    def __init__(self, column: ModelColumn, offered: Sequence[Option], needs_memory: bool) -> None:
        self.column = column
        self.offered = [option for option in offered if column.outdated.isdisjoint(option.cases)]
        self.timed = [option for option in self.offered if _ran(column, option)]
        self.beyond_cache = [option for option in self.timed if _is_fair(column, option)]
        self.usable = self.beyond_cache if self.beyond_cache or needs_memory else self.timed

    def nearest_to(self, common: Option) -> list[Option]:
        """The usable options of the row's setting, or else of the setting with the most merit."""
        if not self.usable:
            return []
        alike = [option for option in self.usable if option.setting == common.setting]
        setting = _best(alike or self.usable).setting
        return [option for option in self.usable if option.setting == setting]

    def cell(self, options: list[Option], common: Option, measure: CellMaker) -> Cell:
        if not options and self.timed:
            return Cell(remarks=("ran only sizes at which the cache raises the rate",))
        if not options:
            return Cell(remarks=(why_empty(self.column, self.offered),))
        cell = measure(self.column, options)
        differences = [word for word in options[0].setting if word not in common.setting]
        remarks = []
        if differences:
            remarks.append(f"ran {', '.join(differences)}")
        if not self.beyond_cache:
            remarks.append(_IN_CACHE)
        return replace(
            cell,
            remarks=(*remarks, *cell.remarks),
            comparable=bool(self.beyond_cache),
            is_alike=not differences,
        )


def _best(options: Sequence[Option]) -> Option:
    return max(options, key=lambda option: option.merit)


def _commonest(choices: Sequence[_Choices]) -> Option:
    """Each model votes for the settings that it ran beyond its cache, and references break ties.
    If no model ran any, all settings with a time count."""
    if any(choice.beyond_cache for choice in choices):
        measured = [choice for choice in choices if not choice.column.model.is_reference]
        polls = [
            _poll(choice.beyond_cache for choice in measured),
            _poll(choice.beyond_cache for choice in choices),
        ]
    else:
        polls = [_poll(choice.timed for choice in choices)]

    def standing(option: Option) -> tuple[list[int], tuple[float, ...]]:
        return [poll[option.setting] for poll in polls], option.merit

    return max((option for choice in choices for option in choice.timed), key=standing)


def _poll(ballots: Iterable[Sequence[Option]]) -> Counter[tuple[str, ...]]:
    votes: Counter[tuple[str, ...]] = Counter()
    for options in ballots:
        votes.update({option.setting for option in options})
    return votes


def _ran(column: ModelColumn, option: Option) -> bool:
    return all(column.timed[case.column] for case in option.cases) and (
        len(option.cases) == 1 or len(column.rows_with(*option.cases)) > 0
    )


def _is_fair(column: ModelColumn, option: Option) -> bool:
    return not any(column.cached[case.column] for case in option.cases)


def why_empty(column: ModelColumn, options: Sequence[Option]) -> str:
    if column.model.card_count == 0:
        return "no card of this model passes the health check"
    campaign = column.campaign
    cells = places(column.model.rows, list({case for option in options for case in option.cases}))
    statuses = set(campaign.results.text("status")[cells][campaign.planned[cells]])
    if campaign.flagged("impossible")[cells].any():
        return "faster than the card can be, and so left out"
    for status, reason in (
        ("wrong", "the output was wrong"),
        ("error", "failed"),
        ("timeout", "hung"),
        ("skipped", "skipped: the card or its back end cannot run it"),
        ("pending", "the campaign ended before it"),
    ):
        if status in statuses:
            return reason
    return "not in this model's campaign"


def result_remarks(column: ModelColumn, *cases: Case, ignoring: str = "") -> Iterator[str]:
    rows = column.rows_with(*cases)
    flags = words_in(column.campaign.results.text("flags")[places(rows, cases)]) - {ignoring}
    for case in cases:
        yield from column.failures.remarks(case)
    yield from (remark for flag, remark in _FLAG_REMARKS.items() if flag in flags)
    if scattered := [case for case in cases if column.effects.scatters(rows, case)]:
        yield f"the samples scattered widely, so {disturber(scattered)} may have spoilt this figure"
    if 2 * len(rows) < column.model.card_count:
        yield "measured on fewer than half of the model's cards"


def with_sources(
    columns: Sequence[ModelColumn], cells: Sequence[Cell], candidates: Sequence[Sequence[Case]]
) -> list[Cell]:
    """Adds a remark where a kernel's source is not the row's usual one. That also holds for a
    kernel that lost to another in its cell, since the usual source might have won."""
    by_column = list(map(_most_run_sources, columns, candidates))
    marked = list(cells)
    for index, own in enumerate(by_column):
        unusual = []
        for kernel, results in own.items():
            in_row = [found[kernel] for found in by_column if kernel in found]
            if not any(ran_same_code(results, usual) for usual in _of_usual_source(in_row)):
                unusual.append(kernel)
        if unusual:
            remarks = (*cells[index].remarks, f"ran another source of {some(unusual)}")
            marked[index] = replace(cells[index], remarks=remarks, is_alike=False)
    return marked


def _most_run_sources(column: ModelColumn, cases: Sequence[Case]) -> dict[str, CaseResults]:
    """By kernel: the results of the case that most of the column's cards ran."""
    found = [CaseResults(column.campaign, column.rows_with(case), case) for case in cases]
    found.sort(key=lambda results: len(results.rows))
    return {results.case.kernel: results for results in found}


def _of_usual_source(in_row: Sequence[CaseResults]) -> list[CaseResults]:
    """Those of the commonest source. Of two that are as common, it is the newer architecture's."""
    votes = Counter(results.case.source_hash for results in reversed(in_row))
    usual, _ = votes.most_common(1)[0]
    return [results for results in in_row if results.case.source_hash == usual]


def with_methods(
    columns: Sequence[ModelColumn], cells: Sequence[Cell], used: Sequence[tuple[Case, ...]]
) -> list[Cell]:
    """Adds a remark to each cell whose back end or timer is not the row's usual one."""
    methods = {}
    for index, (column, cases) in enumerate(zip(columns, used, strict=True)):
        if cases:
            results = places(column.rows_with(*cases), cases)
            timers = set(column.campaign.results.text("timer")[results].flat)
            methods[index] = column.model.backend, some(sorted(timers))
    # Of two that are as common, the newer architecture's.
    usual = Counter(reversed(methods.values())).most_common(1)[0][0]
    marked = list(cells)
    for index, method in methods.items():
        differences = [
            f"the {name} {own or 'unknown'}, not {other or 'unknown'}"
            for name, own, other in zip(("back end", "timer"), method, usual, strict=True)
            if own != other
        ]
        if differences:
            remarks = (*cells[index].remarks, f"used {', and '.join(differences)}")
            marked[index] = replace(cells[index], remarks=remarks, is_alike=False)
    return marked
