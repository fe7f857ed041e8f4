"""The command `architectures`."""

import argparse
import shutil
import sys
from pathlib import Path

from gpucampaign.compare.architectures.table import ModelTable
from gpucampaign.data.output import write_text
from gpucampaign.errors import InputError
from gpucampaign.render.tables import latex, markdown, spreadsheet, terminal

from . import options
from .command import EXIT_OK, Command, tell

_TEXT_FORMATS = {".csv": spreadsheet.as_csv, ".md": markdown.as_markdown, ".tex": latex.as_latex}
_FIGURE_FORMATS = (".svg", ".pdf", ".png")


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_files(parser, or_references=True)
    parser.add_argument(
        "-o", "--output", metavar="OUT", help="a .csv, .md, .tex, .svg, .pdf or .png file"
    )
    parser.add_argument(
        "--group",
        action="append",
        metavar="WORD",
        help="only the groups of rows with this word in their names, such as memory; repeatable",
    )
    options.add_model_options(parser)
    options.add_yardsticks(parser)


def _run(arguments: argparse.Namespace) -> int:
    _, _, table = options.read_model_table(arguments)
    if not table.rows:
        reason = " ".join(table.left_out()) or "The job full measures what the table holds."
        raise InputError(f"the files have no figure to set side by side. {reason}")
    if arguments.group:
        table = table.only(arguments.group)
    if arguments.output in (None, "-"):
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else terminal.PAGE_WIDTH
        print("\n".join(terminal.as_lines(table, width)))
    else:
        _write(table, arguments.output)
    return EXIT_OK


def _write(table: ModelTable, output: str) -> None:
    """In the format that the name asks for."""
    suffix = Path(output).suffix.lower()
    if suffix in _TEXT_FORMATS:
        write_text(output, _TEXT_FORMATS[suffix](table))
    elif suffix in _FIGURE_FORMATS:
        from gpucampaign.render.plots import canvas
        from gpucampaign.render.plots.models import overview

        canvas.save(overview(table), Path(output))
        for remark in table.remarks():
            tell(remark)
    else:
        known = ", ".join((*_TEXT_FORMATS, *_FIGURE_FORMATS))
        raise InputError(f"{output}: the name must end in one of {known}")
    for caution in table.cautions():
        tell(caution)
    tell(f"wrote {output}")


COMMAND = Command("architectures", "set the models side by side", _add_arguments, _run)
