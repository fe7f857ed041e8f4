"""The figures that others reported. They get panels of their own, and enter no verdict."""

import csv
from functools import partial
from importlib.resources import files

from . import charts
from .content import Listing, Panel, Plot

_PER_SI_UNIT = {"GB/s": 1e9}


def published_panel(question: str) -> list[Panel]:
    """One panel, or none if nobody published figures on this question."""
    with files(__package__).joinpath("published.csv").open(encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream) if row["question"] == question]
    if not rows:
        return []
    panel = Panel("Reported by others, not measured here", published=True)
    cells = [
        (
            f"{row['device']} ({row['arch']})",
            row["kernel"],
            f"{row['value']} {row['unit'].replace('us', 'µs')}",
            row["quantity"],
            row["parameters"],
            row["caveat"],
        )
        for row in rows
    ]
    header = ("Card", "Kernel", "Figure", "Quantity", "Parameters", "Caveat")
    if question == "barrier":
        panel.plots.append(_block_plot(rows))
        panel.notes.append(f"Caveat: {', '.join(dict.fromkeys(row['caveat'] for row in rows))}.")
    panel.listings.append(Listing(header, cells, "The published figures" if panel.plots else ""))
    return [panel]


def _block_plot(rows: list[dict[str, str]]) -> Plot:
    points = [
        (
            row["kernel"],
            dict(setting.split("=") for setting in row["parameters"].split()),
            float(row["value"]) * _PER_SI_UNIT[row["unit"]],
        )
        for row in rows
    ]
    first, size = rows[0], points[0][1]
    title = (
        f"Published: {first['device']} ({first['arch']}), {size['width']} × {size['height']},"
        f" {first['caveat']}"
    )
    return Plot("barrier published", title, partial(charts.block_sweep, title, points, "--"))
