"""The whole table, and each cell's ratio to one model's."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gpucampaign.compare.questions import QUESTIONS
from gpucampaign.data.campaign import Campaign
from gpucampaign.data.text import count, some
from gpucampaign.errors import InputError
from gpucampaign.health.findings import Health

from . import figures
from .answers import effect_row
from .caches import hierarchy_rows
from .columns import ModelColumn, columns_of, find_column
from .cycles import cycle_rows
from .rows import Cell, Row


@dataclass(frozen=True)
class ModelTable:
    """`base` is the position of the column that the others are relative to."""

    columns: Sequence[ModelColumn]
    rows: Sequence[Row]
    base: int | None = None

    def groups(self) -> dict[str, list[Row]]:
        grouped: dict[str, list[Row]] = {}
        for row in self.rows:
            grouped.setdefault(row.group, []).append(row)
        return grouped

    def only(self, words: Sequence[str]) -> "ModelTable":
        """The table with the groups that have one of these words in their names."""
        kept: list[str] = []
        for word in words:
            found = [group for group in self.groups() if word.casefold() in group.casefold()]
            if not found:
                names = some([repr(group) for group in self.groups()], 20)
                problem = f"no group of rows has {word!r} in its name; there are {names}"
                raise InputError(" ".join([f"{problem}.", *self.left_out()]))
            kept += found
        return replace(self, rows=[row for row in self.rows if row.group in kept])

    def left_out(self) -> Iterator[str]:
        """A sentence for each model of which some cards fail the health check, and one for
        its own kernels that have no figure because they failed."""
        for column in self.columns:
            for what, kernels in column.only_failed().items():
                yield f"Left out of {column.title} for {what}: {some(kernels, 8)}."
            for cards, noun in (
                (column.left_out, "card"),
                (column.left_out_earlier, "earlier run"),
            ):
                names = [" ".join(filter(None, (c.host, c.pci_bus_id))) or c.uuid for c in cards]
                causes = dict.fromkeys(str(f.cause) for card in cards for f in card.failures)
                if cards:
                    yield (
                        f"Left out of {column.title} for failing the health check"
                        f" ({some(list(causes))}): {count(len(cards), noun)}, {some(names)}."
                    )

    def remarks(self) -> Iterator[str]:
        """The cells' remarks as sentences, for a figure that has no room for footnotes."""
        for index, column in enumerate(self.columns):
            rows_with: dict[str, list[str]] = {}
            for row in self.rows:
                for remark in () if row.cells[index].is_empty else row.cells[index].remarks:
                    rows_with.setdefault(remark, []).append(row.label)
            for remark, labels in rows_with.items():
                yield f"{column.title}, {some(labels)}: {remark}."

    def cautions(self) -> Iterator[str]:
        """The cards that were left out, and then what was kept though nothing vouches for it."""
        yield from self.left_out()
        yield from {column.campaign.stand_in_caution() for column in self.columns} - {""}
        if unjudged := [
            f"{count(s.unjudged, 'card')} of {s.title}" for s in self.columns if s.unjudged
        ]:
            yield f"The figures include {some(unjudged, 8)} whose health could not be judged."
        files = (part.file for column in self.columns for part in column.campaign.parts)
        yield from dict.fromkeys(
            f"The file {Path(file.path).name} {file.alteration}." for file in files if file.altered
        )


def side_by_side(
    campaign: Campaign,
    health: Health,
    relative_to: str | None = None,
    with_references: bool = False,
) -> ModelTable:
    columns = columns_of(campaign, health, with_references)
    rows = [
        *figures.own_rows(columns),
        *figures.memory_rows(columns),
        *hierarchy_rows(columns),
        *figures.matmul_rows(columns),
        *cycle_rows(columns),
        *figures.transfer_rows(columns),
        *figures.energy_rows(columns),
    ]
    for number, question in enumerate(QUESTIONS, 1):
        found = (effect_row(columns, question, contrast) for contrast in question.across_models)
        if row := next(filter(None, found), None):
            rows.append(replace(row, label=f"{number}. {row.label}"))
    if relative_to is None:
        return ModelTable(columns, rows)
    base = find_column(columns, relative_to)
    if base.model.card_count == 0:
        raise InputError(f"no card of {base.title} passes the health check, so it has no figures")
    return ModelTable(columns, rows, columns.index(base))


def ratio(row: Row, index: int, base: int) -> Cell | None:
    """One column's figure over another's, or None if either may not be compared.

    Effects are ratios already, and get none.
    """
    cell, other = row.cells[index], row.cells[base]
    if row.is_effect or not (cell.counts and other.counts):
        return None
    if index == base:
        return replace(cell, value=1.0, low=1.0, high=1.0, percent_of_peak=math.nan)
    below, above = _log_margins(cell)
    other_below, other_above = _log_margins(other)
    value = cell.value / other.value
    low = value / math.exp(math.hypot(below, other_above))
    high = value * math.exp(math.hypot(above, other_below))
    return replace(cell, value=value, low=low, high=high, percent_of_peak=math.nan)


def _log_margins(cell: Cell) -> tuple[float, float]:
    return math.log(cell.value / cell.low), math.log(cell.high / cell.value)
