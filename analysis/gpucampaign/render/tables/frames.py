"""The Python interface to the analyses: each gives a tidy DataFrame, in SI units."""

import math

import pandas as pd

from gpucampaign.compare.architectures import table as architectures
from gpucampaign.compare.architectures.columns import columns_of
from gpucampaign.compare.curves.request import drawing
from gpucampaign.compare.versus import versus
from gpucampaign.data.campaign import Campaign
from gpucampaign.data.references import read_or_shipped, with_shipped
from gpucampaign.data.resultfile import StrPath
from gpucampaign.explain.accounts import accounts
from gpucampaign.health.check import check_with_history
from gpucampaign.render.text.explain import as_documents

from .spreadsheet import POINT_FIELDS, point_records

_CELL_FIELDS = ("value", "low", "high", "percent_of_peak", "card_count", "source", "comparable")
_EFFECT_FIELDS = ("verdict", "ratio", "low", "high", "time_a", "time_b", "card_count", "near_cache")


def side_by_side(
    *paths: StrPath, relative_to: str | None = None, with_references: bool = False
) -> pd.DataFrame:
    """The table of `architectures`, with one row for each quantity and model.

    `low` to `high` is the 95% interval of `value`, unless `remarks` says that it holds an
    allowance. An empty cell has NaN, and its reason in `remarks`. With `relative_to` there are
    also `ratio`, `ratio_low` and `ratio_high`.
    """
    campaign, add_shipped = read_or_shipped(paths, with_references)
    health = check_with_history(campaign)
    table = architectures.side_by_side(campaign, health, relative_to, add_shipped)
    names = ["group", "quantity", "setting", "unit", "model", "is_reference", "cards_left_out"]
    names += [*_CELL_FIELDS, "remarks"]
    names += [] if table.base is None else ["ratio", "ratio_low", "ratio_high"]
    records = []
    for row in table.rows:
        for index, (column, cell) in enumerate(zip(table.columns, row.cells, strict=True)):
            record: list[object] = [row.group, row.label, row.setting, row.unit, column.title]
            record += [column.model.is_reference, len(column.left_out)]
            record += [*(getattr(cell, name) for name in _CELL_FIELDS), "; ".join(cell.remarks)]
            if table.base is not None:
                found = architectures.ratio(row, index, table.base)
                record += [found.value, found.low, found.high] if found else [math.nan] * 3
            records.append(record)
    return pd.DataFrame(records, columns=names)


def curves(
    *paths: StrPath,
    x: str,
    y: str | None = None,
    case: str | None = None,
    with_references: bool = False,
) -> pd.DataFrame:
    """What `plot` draws, with one row for each point: `value`, from `low` to `high`, at `x`."""
    campaign, add_shipped = read_or_shipped(paths, with_references)
    columns = columns_of(campaign, check_with_history(campaign), add_shipped)
    charts = drawing(columns, x, y, [case] if case else []).charts
    return pd.DataFrame(point_records(charts), columns=list(POINT_FIELDS))


def effect(*paths: StrPath, a: str, b: str, with_references: bool = False) -> pd.DataFrame:
    """Is `a` faster than `b`? One row for each model and pair of cases, as `versus` pairs them.

    `ratio` is the rate of `a` over that of `b`, and `low` to `high` its 95% interval.
    `warnings` are those of the model, such as that a kernel's output was wrong at another size.
    """
    records = [
        [answer.model.label, found.a.label, found.b.label]
        + [getattr(found, name) for name in _EFFECT_FIELDS]
        + ["; ".join(answer.warnings)]
        for answer in versus(Campaign(with_shipped(paths, with_references)), a, b).answers
        for found in answer.effects
    ]
    return pd.DataFrame(records, columns=["model", "a", "b", *_EFFECT_FIELDS, "warnings"])


def explanations(*paths: StrPath, case: str | None = None, on: str | None = None) -> pd.DataFrame:
    """What `explain --json` gives, with one row for each model and case."""
    return pd.DataFrame(as_documents(accounts(Campaign(paths), [case] if case else [], on)))
