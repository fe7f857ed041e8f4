"""The command `explain`."""

import argparse

from gpucampaign.data.campaign import Campaign
from gpucampaign.explain.accounts import accounts
from gpucampaign.render.text.explain import as_documents, as_lines

from . import options
from .command import EXIT_OK, Command, json_output, show


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_files(parser)
    options.add_cases(parser)
    parser.add_argument(
        "--on",
        metavar="MODEL",
        help="predict the cases on this model, from its measured or estimated profile",
    )
    options.add_format(parser, "--json", "JSON")


def _run(arguments: argparse.Namespace) -> int:
    found = accounts(Campaign(arguments.files), arguments.case or (), arguments.on)
    lines = as_lines(found, with_profile_cases=arguments.case is not None)
    show(lines, json_output(arguments.json, as_documents(found)))
    return EXIT_OK


COMMAND = Command("explain", "name what limits each case, and predict it", _add_arguments, _run)
