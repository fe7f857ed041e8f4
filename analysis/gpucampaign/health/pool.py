"""One model's cards and every card that may be their yardstick, as one matrix."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpucampaign import stats
from gpucampaign.data.cases import FamilyArea
from gpucampaign.data.resultfile import Array
from gpucampaign.data.same_code import CaseResults, ran_same_code

from .areas import Area, find_areas
from .findings import Cause
from .groups import codes
from .readings import Measure, Readings

PEERS, EARLIER = "its peers", "its earlier runs"
BASELINE, REFERENCE = "the baseline", "the reference"


@dataclass(frozen=True)
class Source:
    """The rows of one campaign that have the model."""

    name: str
    readings: Readings
    rows: Array


class Pool:
    """Rows are those of the sources, the judged campaign first. Columns are that campaign's
    measures, in which all sources of a case share one; `code` tells them apart.

    `standing` marks, by the campaign's rows and measures, the results that are to be judged.
    """

    def __init__(self, sources: Sequence[Source], standing: Array) -> None:
        self.sources = sources
        own = sources[0]
        self.measures: list[Measure] = []
        self._column_of: dict[tuple[str, bool], int] = {}
        self.areas = self._take_measures(own, standing[own.rows].sum(axis=0) > 0)
        self._places = [self._locate(source) for source in sources]
        self.origin = np.repeat([s.name for s in sources], [len(s.rows) for s in sources])
        self.time = self.cells(lambda readings: readings.time)
        self.judged = self.cells(lambda _: standing, False, only=own)
        self.set_clock = self.cells(lambda readings: readings.set_clock)
        self.counted_clock = self.cells(lambda readings: readings.counted_clock)
        self.power = self.cells(lambda readings: readings.power)
        self.link_rate = self.cells(lambda readings: readings.transfers.link_rate)
        self.lead = self.cells(lambda readings: readings.transfers.lead, 0)
        self.memory_clock = self.cells(lambda readings: readings.number("memory_clock"))
        self.throttled = self.cells(lambda readings: readings.throttled, False)
        self.at_cap = self.cells(lambda readings: readings.at_cap, False)
        self.distressed = self.cells(lambda readings: readings.distressed, False)
        self.shared = self.cells(lambda readings: readings.shared, False)
        # Which results may set a rate.
        self.sound = np.isfinite(self.time) & ~self.shared
        self.sound &= ~self.cells(
            lambda readings: readings.impossible | readings.transfers.replayed, False
        )

    def _take_measures(self, own: Source, wanted: Array) -> dict[Area, Array]:
        areas: dict[Area, list[int]] = {}
        for area, found in find_areas(own.readings, own.rows).items():
            for measure in (own.readings.measures[index] for index in found[wanted[found]]):
                if measure.name not in self._column_of:
                    self._column_of[measure.name] = len(self.measures)
                    areas.setdefault(area, []).append(len(self.measures))
                    self.measures.append(measure)
        return {area: np.array(columns) for area, columns in areas.items()}

    def _namesakes(self, source: Source) -> Iterator[tuple[int, int, Array]]:
        """For each measure of a source that the pool has: its index, its column here, and which
        of the source's rows timed it."""
        timed = np.isfinite(source.readings.time[source.rows])
        for index in np.flatnonzero(timed.any(axis=0)).tolist():
            column = self._column_of.get(source.readings.measures[index].name)
            if column is not None:
                yield index, column, timed[:, index]

    def _locate(self, source: Source) -> Array:
        """By row and column: the source's measure, or -1."""
        places = np.full((len(source.rows), len(self.measures)), -1)
        for index, column, timed in self._namesakes(source):
            places[timed, column] = index
        return places

    def cells(
        self, read: Callable[[Readings], Array], absent: object = np.nan, only: Source | None = None
    ) -> Array:
        parts = []
        for source, places in zip(self.sources, self._places, strict=True):
            if (only is None or only is source) and (places >= 0).any():
                values = read(source.readings)[source.rows[:, None], places]
                parts.append(np.where(places >= 0, values, np.array(absent, values.dtype)))
            else:
                parts.append(np.full(places.shape, absent))
        return np.vstack(parts)

    def by_row(self, read: Callable[[Readings], Array]) -> Array:
        return np.concatenate([read(s.readings)[s.rows] for s in self.sources])

    def number(self, name: str) -> Array:
        return self.by_row(lambda readings: readings.campaign.devices.number(name))

    def text(self, name: str) -> Array:
        return self.by_row(lambda readings: readings.campaign.devices.text(name))

    def key(self, *names: str) -> Array:
        """By row: equal where all these columns of /devices are."""
        key = np.zeros(len(self.origin), dtype=int)
        for name in names:
            for part in map(codes, (self.text(name), self.number(name))):
                key = codes(key * (part.max() + 1) + part)
        return key

    def where(self, test: Callable[[Measure], bool]) -> Array:
        return np.array([test(measure) for measure in self.measures], dtype=bool)

    def blamed_on(self, cause: Cause) -> Array:
        """By column: whether its area has this cause."""
        found = np.zeros(len(self.measures), dtype=bool)
        for area, columns in self.areas.items():
            found[columns] = area.cause is cause
        return found

    @cached_property
    def on_card(self) -> Array:
        """By column: whether it times the card and a built-in kernel."""
        return self.where(lambda m: m.case.area is not FamilyArea.TRANSFER and not m.case.is_own)

    @cached_property
    def card(self) -> Array:
        return codes(self.by_row(lambda readings: readings.campaign.cards))

    @cached_property
    def board(self) -> Array:
        return codes(self.by_row(lambda readings: readings.campaign.boards))

    @cached_property
    def clock(self) -> Array:
        """The counted clock, or else NVML's."""
        return np.where(np.isnan(self.counted_clock), self.set_clock, self.counted_clock)

    @cached_property
    def margin(self) -> Array:
        """How unsure a result is. A throttled clock scatters the times, but not counted cycles."""
        is_steady = self.throttled & np.isfinite(self.counted_clock)
        is_steady &= self.blamed_on(Cause.ARITHMETIC)
        return np.where(is_steady, 0, self.cells(lambda readings: readings.margin))

    @cached_property
    def memory_share(self) -> Array:
        """The memory clock over its rating."""
        rated = self.number("max_memory_clock")[:, None]
        share: Array = self.memory_clock / np.where(rated > 0, rated, np.nan)
        return np.where(share > 0, share, np.nan)

    @cached_property
    def pin_rate(self) -> Array:
        """At the memory clock that the card had."""
        rated = self.number("peak_bandwidth")[:, None]
        return np.where(rated > 0, rated * np.nan_to_num(self.memory_share, nan=1), np.nan)

    @cached_property
    def default_power_limit(self) -> Array:
        """Where a file does not have it, the reference's cards had it."""
        usual = stats.typical(self.number("power_limit")[self.origin == REFERENCE])
        return np.nan_to_num(self.number("default_power_limit"), nan=usual)

    @cached_property
    def code(self) -> Array:
        """Equal, within a column, where the cards ran the same code."""
        seen: list[list[CaseResults]] = [[] for _ in self.measures]
        parts = []
        for source in self.sources:
            part = np.zeros((len(source.rows), len(self.measures)), dtype=int)
            for index, column, timed in self._namesakes(source):
                case, known = source.readings.measures[index].case, seen[column]
                results = CaseResults(source.readings.campaign, source.rows[timed], case)
                same = (i for i, other in enumerate(known) if ran_same_code(results, other))
                part[timed, column] = code = next(same, len(known))
                if code == len(known):
                    known.append(results)
            parts.append(part)
        return np.vstack(parts)
