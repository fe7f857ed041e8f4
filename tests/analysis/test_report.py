"""What the report says about synthetic campaigns."""

import html
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from gpucampaign.compare.architectures.table import side_by_side
from gpucampaign.data.campaign import Campaign
from gpucampaign.health.check import check
from gpucampaign.render.report import page
from gpucampaign.render.report.answers import question_sections
from gpucampaign.render.report.rates import Rates

from .six_classes import six_classes
from .synthetic import HEALTH_CASES, Fleet, bench, question_cases


def answers(fleet, folder):
    """By question: each model's own panel."""
    campaign = Campaign([fleet.write(folder / "a.h5")])
    table = side_by_side(campaign, check(campaign))
    sections = question_sections(
        table, [Rates(column.campaign, column.model) for column in table.columns]
    )
    return {s.key: [p for p in s.panels if p.title and not p.badge] for s in sections}


def text_of(path, section):
    page = Path(path).read_text(encoding="utf-8")
    part = re.search(rf'<section id="{section}">.*?</section>', page, re.DOTALL)[0]
    return html.unescape(re.sub(r"<[^>]*>", "", part))


def test_the_verdicts_follow_the_times(tmp_path):
    fleet = Fleet(1, question_cases(), noise=0)
    for fragments, speed in {
        ("copy.tile", "rows=8"): 1.4,
        ("copy.columns", "block=64,sync=true"): 1.1,
        ("copy.columns", "block=256,sync=true"): 0.9,
        ("matmul.tiled",): 2.5,
        ("vector=4",): 1.3,
        ("fields=4,via=registers,layout=aos",): 1.02,
    }.items():
        fleet.time[:, fleet.where(*fragments)] /= speed
    panels = {key: panels[0] for key, panels in answers(fleet, tmp_path).items()}
    assert "32 × 8 threads are 40.0% faster than 32 × 32" in panels["work"].headline
    assert "64 threads, the copy with the barrier is 10.0% faster" in panels["barrier"].headline
    assert "loses in blocks of 256 (−10.0%)" in panels["barrier"].cause
    assert "At this size" in panels["barrier"].cause
    assert "tiled kernel is 2.5× as fast as the naive one" in panels["tiling"].headline
    assert "One float4 is 2.0% faster" in panels["width"].headline


def test_an_old_card_answers_at_the_size_that_fits_it(tmp_path):
    fleet = Fleet(2, question_cases()[:12] + question_cases(1024)[:12], models=2, noise=0)
    fleet.results["status"][0, :12] = "skipped"
    fleet.time[:, fleet.where("copy.shared", "1024")] /= 1.5
    old, new = answers(fleet, tmp_path)["staging"]
    assert "50.0% faster" in old.headline
    assert "1024×1024" in old.plots[0].description
    assert "not measurably faster or slower" in new.headline


@pytest.mark.long
def test_a_mixed_fleet_gets_every_section_and_figure(analyze):
    fleet = Fleet(4, question_cases())
    fleet.time[1] *= 1.25
    fleet.devices["backend"][3], fleet.devices["compiler"][3] = "opencl", "OpenCL C 1.0"
    fleet.results["timer"][3] = "opencl"
    fleet.results["status"][3, 12:] = "skipped"
    fleet.soak(0, fleet.where("matmul.tuned").argmax(), sag=1.25)
    assert (
        analyze("report", fleet.write("a.h5"), "-o", "r.html", "--figures", "figures").status == 0
    )
    opening = text_of("r.html", "fleet")
    assert "node000 0000:11:00.0 GPU-synthetic-00001" in opening
    assert all(f"Devices differ in {what}" in opening for what in ("back end", "toolkit", "timer"))
    ours, published = text_of("r.html", "staging").split("Published", 1)
    assert "copy.direct: 95.01 µs (1.413 TB/s)" in published
    assert "mean of profiler runs" in published
    assert re.search(r"A800-SXM4-80GB\s*estimated\s*\+[\d.]+%\s*\+11.9%", published)
    assert "estimated" not in ours + text_of("r.html", "fleet")
    assert "A800" not in ours
    assert "Not measured on Synthetic A (sm_61), opencl" in text_of("r.html", "barrier")
    assert "70.0%" in text_of("r.html", "peak")
    assert "86% of the trip" in text_of("r.html", "phases")
    assert "mpirun -np 4 --bind-to none gpucampaign synthetic.toml" in text_of(
        "r.html", "reproduce"
    )
    svgs = sorted(Path("figures").glob("*.svg"))
    assert len(svgs) == Path("r.html").read_text(encoding="utf-8").count("<svg")
    assert {"roofline", "phases", "spread", "soak"} < {path.name.split("-")[0] for path in svgs}
    for path in svgs:
        assert ElementTree.parse(path).getroot().tag.endswith("svg")
        assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


def test_a_campaign_without_one_time_still_gets_a_report(analyze):
    fleet = Fleet(2, question_cases())
    fleet.attributes["complete"] = 0
    fleet.results["status"][:] = "pending"
    assert analyze("report", fleet.write("a.h5")).status == 0
    assert "is incomplete" in text_of("report.html", "fleet")
    page = Path("report.html").read_text(encoding="utf-8")
    assert re.findall(r'<section id="(\w+)"', page) == ["fleet", "results", "reproduce"]


@pytest.fixture
def page_of(analyze, monkeypatch):
    """The page without its plots, which take most of the time."""
    monkeypatch.setattr(page.canvas, "inline_svg", lambda figure: "")
    monkeypatch.setattr(page.Plot, "__init__", without_drawing(page.Plot.__init__))

    def write(fleet, *options):
        assert analyze("report", fleet.write("a.h5"), *options).status == 0
        return Path("report.html").read_text(encoding="utf-8")

    return write


def without_drawing(initialise):
    return lambda plot, name, description, _: initialise(plot, name, description, lambda: None)


def sections(page):
    return re.findall(r'<section id="(\w+)"', page)


def headline(page):
    return html.unescape(re.search(r'class="verdict \w+"><a [^>]*>(.*?)</a>', page)[1])


def test_the_page_opens_with_who_is_fastest_and_where_the_answers_differ(page_of):
    text = page_of(six_classes())
    assert sections(text)[:6] == ["sides", "staging", "work", "barrier", "tiling", "width"]
    assert "soak" not in sections(text)
    opening = " ".join(text_of("report.html", "sides").split())
    assert "Memory copy: Synthetic A100 leads, 1.97× as fast as Synthetic Ada" in opening
    assert re.search(r"faster on Synthetic A100 \(\+1[12].\d%\) and Synthetic Turing", opening)
    staging = re.search(r'<section id="staging">.*?</section>', text, re.DOTALL)[0]
    shared, *folded = staging.split('<details class="fold">')
    assert (shared.count("<figure"), len(folded)) == (1, 8)
    assert "gpucampaign --local staging" in shared
    assert "profile" in sections(text)
    assert headline(text).startswith("No fault")


def test_a_family_that_the_analysis_never_heard_of_has_its_own_metric(page_of):
    fleet = Fleet(1, bench("novel.walk", hops=[1, 2]) + bench("novel.scan", hops=1), noise=0)
    fleet.cases["metric"] = np.array(["time_per_item", "time_per_item", "bandwidth"])
    fleet.cases |= {"item_count": [1000, 2000, 0], "bytes": [8000, 8000, 5e8], "flops": [9, 9, 9]}
    fleet.cases |= {name: np.array(fleet.cases[name]) for name in ("bytes", "flops")}
    fleet.time[:] = 1e-3
    page_of(fleet)
    other = " ".join(text_of("report.html", "other").split())
    assert "novel.walk hops=11 µs novel.walk hops=2500 ns novel.scan hops=1500 GB/s" in other


def test_own_kernels_come_first_and_a_cut_plot_says_so(page_of):
    fleet = Fleet(1, bench("user.mine", width=8192, height=8192, BLOCK=list(range(1, 31))))
    text = page_of(fleet)
    assert sections(text)[0] == "own"
    assert {"staging", "roofline", "phases"}.isdisjoint(sections(text))
    assert "24 of 30 cases" in text


@pytest.mark.parametrize(
    ("cards", "status", "flags", "said"),
    [
        (4, "wrong", "", "4 results: wrong output"),
        (4, "ok", "impossible", "4 results: faster than the card can be"),
        (1, "ok", "", "1 could not be judged"),
    ],
)
def test_the_headline_never_clears_what_it_should_not(page_of, cards, status, flags, said):
    fleet = Fleet(cards, HEALTH_CASES + bench("user.mine", width=64, height=64))
    fleet.results["status"][:, -1], fleet.results["flags"][:, -1] = status, flags
    fleet.devices["arch"][:] = "gfx90a"  # no floor judges a lone card of another maker
    text = page_of(fleet)
    assert said in headline(text)
    assert "No fault" not in text


def test_problems_take_one_line_a_kind_and_limits_and_a_baseline_count(page_of):
    good, fleet = Fleet(40).write("good.h5"), Fleet(40)
    fleet.time[:, fleet.where("copy.")] *= 1.2
    assert headline(page_of(fleet)).startswith("No fault")
    fleet.time[:12, fleet.where("copy.")] /= 1.2
    text = page_of(fleet, "--baseline", good)
    assert (text.count('<li class="fail">'), "28 cards, such as" in text) == (1, True)
    assert "--baseline good.h5" in text_of("report.html", "reproduce")
    Path("floors.toml").write_text('[[limit]]\ncase = "matmul.tuned"\nmin_percent_of_peak = 99\n')
    assert "40 failed" in headline(page_of(Fleet(40), "--limits", "floors.toml"))
