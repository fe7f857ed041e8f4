"""Puts the sections together, and writes the page and its figures."""

import re
import shlex
from collections import Counter
from importlib.resources import files
from pathlib import Path

import jinja2
from markupsafe import Markup

from .. import __version__
from ..campaign import Campaign
from ..effects import Effects
from ..health.check import check
from ..output import write_text
from ..text import count, printable, some
from . import answers, appendix, canvas, ceilings, fleet
from .content import Plot, Section
from .rates import Rates


def write_report(campaign: Campaign, output: str, figures: str | None) -> int:
    """Returns the number of plots, each of which is also saved in the folder `figures` if given."""
    stems: Counter[str] = Counter()

    def draw(plot: Plot) -> Markup:
        figure = plot.draw()
        stem = re.sub(r"[^a-z0-9_]+", "-", plot.name.lower())[:100].strip("-")
        stems[stem] += 1
        if figures is not None:
            unique = stem if stems[stem] == 1 else f"{stem}.{stems[stem]}"
            for suffix in ("svg", "pdf"):
                canvas.save(figure, Path(figures, f"{unique}.{suffix}"))
        return Markup(canvas.inline_svg(figure))

    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    page = environment.from_string(_resource("page.html")).render(
        title=some(list(dict.fromkeys(part.file.name for part in campaign.parts))) or "Campaign",
        facts=_facts(campaign),
        sections=_sections(campaign, output),
        style=Markup(_resource("page.css")),
        version=__version__,
        draw=draw,
    )
    write_text(output, page)
    return stems.total()


def _resource(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _visible(value: object) -> object:
    """Users' text keeps its lines and tabs, and shows any other control character."""
    if isinstance(value, Markup) or not isinstance(value, str) or value.isprintable():
        return value
    return re.sub(r"[^\n\t]+", lambda match: printable(match[0]), value.replace("\r\n", "\n"))


def _facts(campaign: Campaign) -> str:
    dates = sorted({part.file.started[:10] for part in campaign.parts} - {""})
    facts = [
        count(len(set(campaign.cards)), "card"),
        count(len(set(campaign.devices.text("host"))), "host"),
        count(campaign.shape[1], "case"),
        " to ".join(dict.fromkeys(dates[:1] + dates[-1:])),
        "" if all(part.file.complete for part in campaign.parts) else "incomplete",
    ]
    return " · ".join(filter(None, facts))


def _sections(campaign: Campaign, output: str) -> list[Section]:
    models = [Rates(campaign, model) for model in campaign.models]
    paths = [part.file.path for part in campaign.parts]
    command = shlex.join(["gpucampaign-analyze", "report", *paths, "-o", Path(output).name])
    return [
        fleet.fleet_section(campaign, models, check(campaign)),
        *answers.question_sections(Effects(campaign), models),
        *appendix.own_kernel_sections(models),
        ceilings.peak_section(models),
        ceilings.roofline_section(models),
        ceilings.phases_section(models),
        fleet.spread_section(campaign, models),
        fleet.soak_section(campaign, models),
        appendix.results_section(campaign, models),
        appendix.reproduce_section(campaign, command),
    ]
