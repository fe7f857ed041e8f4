"""The arguments that several commands take, and what is read from them."""

import argparse
import math
import os
from collections.abc import Sequence
from itertools import pairwise

from gpucampaign.compare.architectures.table import ModelTable, side_by_side
from gpucampaign.data.campaign import Campaign
from gpucampaign.data.references import read_or_shipped
from gpucampaign.data.resultfile import is_hdf5
from gpucampaign.health.check import check_with_history
from gpucampaign.health.findings import Health
from gpucampaign.health.limits import Limit, read_limits

# The flags of `add_format`, whose file name is optional.
_FORMAT_FLAGS = ("--json", "--junit", "--hosts", "--openmetrics")


def separate_inputs(argv: Sequence[str]) -> list[str]:
    """In `--json results.h5`, the file is an input and not where the JSON should go."""
    words = list(argv)
    for index, (word, following) in enumerate(pairwise(argv)):
        if word in _FORMAT_FLAGS and _is_result_file(following):
            words[index] = f"{word}=-"
    return words


def _is_result_file(path: str) -> bool:
    return path.endswith((".h5", ".journal")) or (os.path.isfile(path) and is_hdf5(path))


def percent(text: str) -> float:
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        value = math.nan
    if not 0 <= value < 100:
        raise argparse.ArgumentTypeError(f"{text} is not a percentage from 0 to below 100")
    if 0 < value < 1 and not text.endswith("%"):
        raise argparse.ArgumentTypeError(f"{text} is ambiguous: write {text}% or {100 * value:g}%")
    return value / 100


def _file_name(text: str) -> str:
    if not text:
        raise argparse.ArgumentTypeError("the file name is empty; write - for standard output")
    return text


def add_files(parser: argparse.ArgumentParser, or_references: bool = False) -> None:
    what = "a result file" + ("; --with-references needs none" if or_references else "")
    parser.add_argument("files", nargs="*" if or_references else "+", metavar="FILE", help=what)


def add_cases(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--case", action="append", help="a kernel, an id, part of an id or a glob; repeatable"
    )


def add_format(parser: argparse.ArgumentParser, flag: str, what: str) -> None:
    parser.add_argument(
        flag,
        nargs="?",
        const="-",
        type=_file_name,
        metavar="OUT",
        help=f"write {what} to OUT, or standard output",
    )


def add_yardsticks(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--limits", metavar="FILE.toml", help="floors, and the site's own settings")
    parser.add_argument(
        "--baseline", action="append", metavar="GOOD.h5", help="a known-good campaign; repeatable"
    )


def read_yardsticks(arguments: argparse.Namespace) -> tuple[list[Limit], Campaign | None]:
    limits = [] if arguments.limits is None else read_limits(arguments.limits)
    return limits, Campaign(arguments.baseline) if arguments.baseline else None


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--relative-to", metavar="MODEL", help="give ratios to this model")
    add_references(parser)


def add_references(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--with-references", action="store_true", help="add the models that the package ships"
    )


def read_model_table(arguments: argparse.Namespace) -> tuple[Campaign, Health, ModelTable]:
    limits, baseline = read_yardsticks(arguments)
    campaign, add_shipped = read_or_shipped(arguments.files, arguments.with_references)
    health = check_with_history(campaign, limits, baseline)
    table = side_by_side(campaign, health, arguments.relative_to, add_shipped)
    return campaign, health, table
