"""Several versions of an own kernel, and one that is right only at some sizes."""

import itertools
from pathlib import Path

import pytest

import gpucampaign
from gpucampaign.data.campaign import Campaign
from gpucampaign.render.report.ceilings import peak_section, phases_section
from gpucampaign.render.report.fleet import soak_section
from gpucampaign.render.report.rates import Rates

from .synthetic import Fleet, bench

CUBE = dict.fromkeys("mnk", 4096)


def version(name, month, slowdown=1, status="ok", items=(1,), dtype="f32"):
    """A file in which the same card ran its own source of user.mine."""
    cases = bench("user.mine", **CUBE, dtype=dtype, ITEMS=list(items), phases=True)
    fleet = Fleet(1, cases + bench("matmul.naive", **CUBE))
    mine = fleet.where("user.mine")
    fleet.attributes["started"] = f"2025-{month:02}-01T00:00:00Z"
    fleet.cases["source_hash"][mine] = f"hash of {name}"
    fleet.time[:, mine] *= slowdown
    fleet.results["status"][:, mine] = status
    fleet.soak(0, 0)
    return fleet.write(name)


def own_rows(*files):
    return gpucampaign.side_by_side(*files).query("group == 'Own kernels'")


def test_the_newest_version_counts_though_an_older_one_was_faster(analyze):
    old, new = version("old.h5", 1, items=(1, 2)), version("new.h5", 2, slowdown=4)
    (alone,) = own_rows(new).value
    for files in itertools.permutations((old, new)):
        (row,) = own_rows(*files).itertuples()
        assert (row.value, "new.h5" in row.remarks) == (alone, True)
        roofline = gpucampaign.curves(*files, x="intensity", case="mine")
        assert roofline.value.tolist() == pytest.approx([alone])


def test_a_source_for_another_type_replaces_none(analyze):
    rows = own_rows(version("single.h5", 1), version("double.h5", 2, dtype="f64"))
    assert rows.remarks.tolist() == ["", ""]


def test_a_wrong_version_is_not_replaced_by_an_older_one(analyze):
    old, broken = version("old.h5", 1), version("broken.h5", 2, status="wrong")
    others = Fleet(1).write("others.h5")
    for files in itertools.permutations((old, broken)):
        assert own_rows(*files).empty
        named = "wrong output: user.mine (broken.h5)"
        assert named in analyze("architectures", *files, "-o", "a.md").err
        assert named in analyze("architectures", *files, others, "--group", "own").err
        assert named in analyze("plot", *files, "--x", "m", "-o", "a.csv").err
        (model,) = analyze("versus", *files, "mine", "matmul.naive", "--json").json["models"]
        assert ["broken.h5" in warning for warning in model["warnings"]] == [True]


def test_a_mended_version_does_not_answer_for_the_old_one(analyze):
    files = version("broken.h5", 1, status="wrong"), version("mended.h5", 2)
    assert len(own_rows(*files)) == 1
    assert "wrong" not in analyze("architectures", *files).out


@pytest.mark.parametrize(("widths", "is_marked"), [([16384], True), ([301, 16384], False)])
def test_a_new_version_answers_for_a_size_until_it_has_run_it(widths, is_marked):
    old, new = failing_when_small("wrong"), Fleet(1, bench("user.mine", width=widths, height=16384))
    old.attributes["started"], new.attributes["started"] = (f"2025-0{m}-01T00:00:00Z" for m in "12")
    new.cases["source_hash"][:] = "another block"
    (remarks,) = own_rows(old.write("old.h5"), new.write("new.h5")).remarks
    assert ("wrong at width=301" in remarks) == is_marked


def test_a_version_is_marked_if_another_failed_on_a_model_that_it_never_ran_on():
    cases = bench("user.mine", width=16384, height=16384)
    other = Fleet(1, cases)
    other.devices |= {"name": ["Another"], "uuid": ["GPU-another"], "host": ["another"]}
    other.cases["source_hash"][:], other.results["status"][:] = "newer", "wrong"
    rows = own_rows(Fleet(1, cases).write("a.h5"), other.write("b.h5")).dropna(subset="value")
    assert ["(b.h5) was wrong on Another" in remarks for remarks in rows.remarks] == [True]


@pytest.mark.parametrize("names", [("old.h5", "new.h5"), ("v1/mine.h5", "v2/mine.h5")])
def test_versions_are_named_after_their_files_in_any_order(analyze, names):
    for name in names:
        Path(name).parent.mkdir(exist_ok=True)
    old, new = version(names[0], 1), version(names[1], 2, slowdown=4)
    for files in itertools.permutations((old, new)):
        lines = gpucampaign.curves(*files, x="m", case="mine").sort_values("value").line
        assert [line.split(",")[0] for line in lines] == [f"user.mine ({n})" for n in (new, old)]
        for command in (["versus", *files, "mine", "matmul.naive"], ["explain", *files]):
            text = analyze(*command).out
            assert (f"({old})" in text, f"({new})" in text, "#2" in text) == (True, True, False)


def test_versions_in_one_file_are_named_after_their_hashes(analyze):
    fleet = Fleet(1, bench("user.mine", **CUBE) * 2)
    fleet.cases["source_hash"][:] = "0123456789abcdef", "fedcba9876543210"
    text = analyze("explain", fleet.write("merged.h5")).out
    assert ("01234567" in text, "fedcba98" in text) == (True, True)


def wrong_at_one_size(size):
    """ITEMS=2 is the faster variant of user.mine, and wrong at the smaller size."""
    axes = {"width": 16384, "height": 16384} | {size: [301, 16384]}
    fleet = Fleet(1, bench("user.mine", **axes, ITEMS=[1, 2]) + bench("user.other", **axes))
    fleet.time[:, fleet.where("ITEMS=2")] *= 0.9
    fleet.results["status"][:, fleet.where("ITEMS=2", f"{size}=301")] = "wrong"
    fleet.sources = {"source_hash": ["hash"], "sizes": ["rows=1"]}
    return fleet.write("a.h5")


@pytest.mark.parametrize("size", ["width", "rows"])
def test_a_variant_that_was_wrong_at_another_size_is_never_praised_silently(analyze, size):
    path, place = wrong_at_one_size(size), f"wrong at {size}=301"
    fast, right = f"mine[ITEMS=2,{size}=16384]", "mine[ITEMS=1]"
    outcome = analyze("versus", path, fast, "other", "--json")
    assert place in outcome.err
    assert [place in warning for warning in outcome.json["models"][0]["warnings"]] == [True]
    assert place in gpucampaign.effect(path, a=fast, b="other").warnings[0]
    assert "wrong" not in analyze("versus", path, right, "other").out

    assert [place in remarks for remarks in own_rows(path).remarks] == [True, False]
    assert place in analyze("plot", path, "--x", "ITEMS", "-o", "a.csv").err
    points = gpucampaign.curves(path, x="ITEMS")
    assert set(points.x[points.remarks.str.contains(place)]) == {2}


def test_the_report_and_the_drawing_name_such_a_variant(analyze):
    path = wrong_at_one_size("width")
    assert "wrong at width=301" in analyze("architectures", path, "-o", "a.svg").err
    analyze("report", path, "-o", "a.html")
    page = Path("a.html").read_text()
    for key in ("own", "peak"):
        assert "wrong at width=301" in page.partition(f'id="{key}"')[2].partition("</section>")[0]


def failing_when_small(status, models=1):
    """user.mine fails at the smaller size, on the first card alone."""
    cases = bench("user.mine copy.linear", width=[301, 16384], height=16384)
    fleet = Fleet(models, cases, models=models)
    fleet.results["status"][0, 0] = status
    return fleet


@pytest.mark.parametrize("status", ["wrong", "error", "timeout"])
def test_any_failure_is_named_on_every_model(analyze, status):
    path = failing_when_small(status, models=2).write("a.h5")
    warnings = gpucampaign.effect(path, a="mine[width=16384]", b="linear").warnings
    for remarks in (warnings, own_rows(path).remarks):
        found = [("width=301" in remark, "Synthetic A" in remark) for remark in remarks]
        assert found == [(True, False), (True, True)]
    assert "width=301" in analyze("explain", path, "--case", "mine[width=16384]").out


@pytest.mark.parametrize(
    ("status", "name", "column", "value"),
    [
        ("error", "reason", 0, "out_of_memory"),
        ("error", "reason", 0, "killed"),
        ("error", "status", 2, "error"),
        ("timeout", "other_processes", 0, 1),
    ],
)
def test_a_kernel_does_not_answer_for_its_host_or_card(analyze, status, name, column, value):
    fleet = failing_when_small(status)
    fleet.add("reason", "")
    fleet.add("other_processes", 0)
    fleet.results[name][0, column] = value
    assert gpucampaign.effect(fleet.write("a.h5"), a="mine", b="linear").warnings.tolist() == [""]


def test_a_newest_version_that_only_crashed_is_named(analyze):
    files = version("old.h5", 1), version("crashed.h5", 2, status="error")
    assert "user.mine (crashed.h5)" in analyze("architectures", *files, "-o", "a.md").err


@pytest.mark.parametrize("status", ["ok", "wrong"])
def test_no_section_lets_an_old_version_stand_for_the_kernel(analyze, status):
    campaign = Campaign([version("old.h5", 1), version("new.h5", 2, slowdown=4, status=status)])
    models = [Rates(campaign, campaign.models[0])]
    for section in (peak_section(models), phases_section(models), soak_section(models, [])):
        cases = str([listing.rows for panel in section.panels for listing in panel.listings])
        assert ("user.mine" in cases, "new.h5" in cases) == (status == "ok",) * 2
        assert "old.h5" not in cases


def test_a_version_is_selected_by_its_printed_name(analyze):
    files = version("old.h5", 1), version("new.h5", 2, slowdown=4)
    old, _, new = Campaign(files).cases
    for name in ("user.mine (new.h5)", "mine[ITEMS=1] (new.h5)", new.title):
        assert gpucampaign.curves(*files, x="m", case=name).case.tolist() == [new.label]
    for sides in ((old.title, new.title), (old.label, new.label)):
        analyze("versus", *files, *sides).refuses("gpucampaign compare")
