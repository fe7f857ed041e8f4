"""The table as words and rounded numbers, which every format then only lays out."""

import itertools
import math
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gpucampaign.compare.architectures.cycles import WORK_PER_CYCLE
from gpucampaign.compare.architectures.rows import Cell, Row
from gpucampaign.compare.architectures.table import ModelTable, ratio
from gpucampaign.data.text import RATIO, binary_scale, figure_text, ratio_text, si_scale

EMPTY = "-"
_LOPSIDED = 0.1

# All that there is to say of one cell, for which one letter stands.
Remarks = tuple[str, ...]


@dataclass(frozen=True)
class FormattedCell:
    """One cell. `length` is its figure over the row's largest, or NaN if that says nothing."""

    value: str
    interval: str
    share: str
    mark: str
    source: str
    is_best: bool
    length: float
    tone: str


@dataclass(frozen=True)
class FormattedRow:
    label: str
    setting: str
    unit: str
    entries: Sequence[FormattedCell]

    @property
    def title(self) -> str:
        return f"{self.label}, {self.setting}" if self.setting else self.label

    @property
    def title_with_unit(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


@dataclass(frozen=True)
class FormattedTable:
    """`remarks` gives the text of each mark. The rest are whole sentences."""

    headings: Sequence[tuple[str, str]]
    groups: dict[str, list[FormattedRow]]
    remarks: dict[str, str]
    left_out: Sequence[str]
    reading: Sequence[str]

    @property
    def notes(self) -> list[str]:
        return [*self.left_out, *self.reading]


def scale_of(row: Row) -> tuple[float, str]:
    """What to divide a row's figures by, and the unit that they are then in."""
    largest = max(cell.value for cell in row.cells if not cell.is_empty)
    if row.unit == "B":
        return binary_scale(largest)
    if row.unit == WORK_PER_CYCLE:
        return 1.0, row.unit
    if row.unit != "B/s":
        scale, prefix = si_scale(largest)
        return scale, prefix + row.unit
    # Memory is spoken of in GB/s, from one up to ten thousand of them.
    if 1e9 <= largest < 1e13:
        return 1e9, "GB/s"
    scale, prefix = si_scale(largest / 10)
    return scale, prefix + row.unit


def _interval_text(cell: Cell) -> str:
    if math.isnan(cell.low + cell.high):
        return "±?"
    down, up = 1 - cell.low / cell.value, cell.high / cell.value - 1
    if abs(up - down) > _LOPSIDED:
        return f"−{100 * down:.0f}/+{up:.0%}"
    reach = max(down, up)
    decimals = 1 if reach < 0.0995 else 0  # none once it rounds to 10%
    return f"±{reach:.{decimals}%}" if reach > 0 else ""


def _letters() -> Iterator[str]:
    for length in itertools.count(1):
        yield from map("".join, itertools.product(string.ascii_lowercase, repeat=length))


def _remarks(cell: Cell) -> Remarks:
    """Of an empty cell, only why it is empty."""
    return cell.remarks[:1] if cell.is_empty else cell.remarks


def _footnotes(letters: dict[Remarks, str]) -> dict[str, str]:
    """One that would repeat several sentences of an earlier footnote points to it instead."""
    spelled_out: list[Remarks] = []
    footnotes = {}
    for remarks, letter in letters.items():
        parts = (other for other in spelled_out if len(other) > 1 and set(other) < set(remarks))
        earlier = max(parts, key=len, default=())
        sentences = [f"see also note {letters[earlier]}"] if earlier else []
        sentences += [remark for remark in remarks if remark not in earlier]
        footnotes[letter] = " ".join(f"{text[0].upper()}{text[1:]}." for text in sentences)
        if not earlier:
            spelled_out.append(remarks)
    return footnotes


def formatted(table: ModelTable) -> FormattedTable:
    marked = (_remarks(cell) for row in table.rows for cell in row.cells if cell.remarks)
    letters = dict(zip(dict.fromkeys(marked), _letters(), strict=False))
    return FormattedTable(
        [(column.title, column.subtitle) for column in table.columns],
        {
            group: [_line(row, table.base, letters) for row in rows]
            for group, rows in table.groups().items()
        },
        _footnotes(letters),
        list(table.cautions()),
        list(_reading(table)),
    )


def _line(row: Row, base: int | None, letters: dict[Remarks, str]) -> FormattedRow:
    scale, unit = (1.0, "") if row.is_effect else scale_of(row)
    leaders = row.leaders()
    largest = max((cell.value for cell in row.cells if cell.counts), default=math.nan)
    entries = []
    for index, cell in enumerate(row.cells):
        relative = None if base is None or base == index else ratio(row, index, base)
        shown = relative or cell
        has_bar = cell.counts and not row.is_effect
        entry = FormattedCell(
            value=ratio_text(relative.value) if relative else _value_text(row, cell, scale),
            interval="" if cell.is_empty else _interval_text(shown),
            share=f"{shown.percent_of_peak:.0f}%" if shown.percent_of_peak > 0 else "",
            mark=letters.get(_remarks(cell), ""),
            source=cell.source,
            is_best=index in leaders,
            length=cell.value / largest if has_bar else math.nan,
            tone=cell.effect.verdict if cell.effect and cell.comparable else "",
        )
        entries.append(entry)
    return FormattedRow(row.label, row.setting, unit, entries)


def _value_text(row: Row, cell: Cell, scale: float) -> str:
    if cell.is_empty:
        return EMPTY
    if row.is_effect:
        return ratio_text(cell.value)
    value = cell.value / scale
    if row.unit != "B":
        return figure_text(value)
    # A measured size is known only as well as the spans are dense.
    is_measured = cell.low < cell.high
    return figure_text(value, 2) if is_measured else f"{value:.4g}"


def _reading(table: ModelTable) -> Iterator[str]:
    has_allowance = any(cell.has_allowance for row in table.rows for cell in row.cells)
    interval = "95% interval or marked range" if has_allowance else "95% interval"
    yield (
        f"A cell has the median card's figure, its {interval} (±), and its share of the rated"
        " peak (%)."
    )
    if table.base is not None:
        yield f"A figure with {RATIO} is a ratio to that of {table.columns[table.base].title}."
    if any(row.is_effect for row in table.rows):
        yield "A question's figure is the ratio of two kernels' rates on one card."
    if any(column.model.is_reference for column in table.columns):
        yield "A reference was measured elsewhere, on other cards."
