"""The command `plot`."""

import argparse
from pathlib import Path

from gpucampaign.compare.architectures.columns import columns_of
from gpucampaign.compare.architectures.table import ModelTable
from gpucampaign.compare.curves.request import drawing
from gpucampaign.data.output import write_text
from gpucampaign.data.references import read_or_shipped
from gpucampaign.errors import InputError
from gpucampaign.health.check import check_with_history
from gpucampaign.render.tables.spreadsheet import points_as_csv

from . import options
from .command import EXIT_OK, Command, tell

_FORMATS = (".svg", ".pdf", ".png", ".csv")


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_files(parser, or_references=True)
    parser.add_argument(
        "--x",
        required=True,
        metavar="PARAMETER",
        help="a parameter, size or bytes; intensity draws the roofline",
    )
    parser.add_argument(
        "--y", metavar="COLUMN", help="a column of the results; default: each case's own metric"
    )
    options.add_cases(parser)
    parser.add_argument(
        "-o", "--output", required=True, metavar="OUT", help="a .svg, .pdf, .png or .csv file"
    )
    options.add_references(parser)
    options.add_yardsticks(parser)


def _run(arguments: argparse.Namespace) -> int:
    output = Path(arguments.output)
    if output.suffix.lower() not in _FORMATS:
        raise InputError(f"{output}: the name must end in one of {', '.join(_FORMATS)}")
    campaign, add_shipped = read_or_shipped(arguments.files, arguments.with_references)
    health = check_with_history(campaign, *options.read_yardsticks(arguments))
    columns = columns_of(campaign, health, add_shipped)
    for caution in ModelTable(columns, rows=()).cautions():
        tell(caution)
    found = drawing(columns, arguments.x, arguments.y, arguments.case or ())
    if output.suffix.lower() == ".csv":
        write_text(output, points_as_csv(found.charts))
    else:
        from gpucampaign.render.plots import canvas
        from gpucampaign.render.plots.curves import curve_figure

        canvas.save(curve_figure(found.charts), output)
    for note in (*found.notes, *(remark for chart in found.charts for remark in chart.remarks())):
        tell(note)
    tell(f"wrote {output}")
    return EXIT_OK


COMMAND = Command("plot", "draw a figure against a parameter", _add_arguments, _run)
