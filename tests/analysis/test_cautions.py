"""What the table, its sentences and `reference` say of figures that nothing vouches for."""

import html
import re
from pathlib import Path

import h5py
import numpy as np
import pytest

import gpucampaign
from harness import FIRST_RELEASE, ROOT

from .sites import Site
from .synthetic import HEALTH_CASES, Fleet, bench, foreign_card


def test_a_card_that_could_not_be_judged_is_said_to_count(analyze):
    lone, several = foreign_card().write("lone.h5"), Fleet(3).write("several.h5")
    sentence = "1 card of Synthetic A whose health could not be judged"
    assert sentence in analyze("architectures", lone, "-o", "lone.tex").err
    assert sentence in Path("lone.tex").read_text()
    assert "could not judge it: node000" in analyze("reference", lone, "-o", "ours.h5").err
    assert analyze("architectures", several, "-o", "several.md").err == "wrote several.md\n"
    assert "judge" not in analyze("reference", several, "-o", "ours.h5").err


@pytest.mark.filterwarnings("default")
def test_an_edited_file_is_named_under_the_table_and_makes_no_reference(analyze):
    path = Fleet(3).write("a.h5")
    with h5py.File(path, "r+") as file:
        file.attrs["digest"] = "crc32"
        file["results/median"][:, 0] *= 0.99
    analyze("architectures", path, "-o", "table.md")
    assert "The file a.h5 was edited or damaged" in Path("table.md").read_text()
    made = analyze("reference", path, "-o", "ours.h5")
    assert (made.status, Path("ours.h5").exists()) == (2, False)
    assert "a.h5: no reference is made of a file that was edited" in made.err


def test_a_cell_says_that_its_output_was_not_checked(tmp_path):
    fleet = Fleet(2, bench("user.mine", width=16384, height=16384), models=2)
    fleet.results["flags"][0] = "unchecked"
    table = gpucampaign.side_by_side(fleet.write(tmp_path / "a.h5"))
    assert table.remarks.tolist() == ["the output was not checked", ""]


def test_the_reports_sentences_say_that_a_model_ran_another_size(analyze):
    square = {"width": 16384, "height": [8192, 16384]}
    cases = bench("copy.direct copy.shared", **square, block_x=16, block_y=16, items=2)
    fleet = Fleet(2, cases + bench("copy.tuned", **square), models=2)
    fleet.results["status"][0, fleet.where("height=16384")] = "skipped"
    fleet.results["status"][1, fleet.where("height=8192")] = "skipped"
    analyze("report", fleet.write("a.h5"), "-o", "a.html")
    text = " ".join(html.unescape(re.sub("<[^>]*>", " ", Path("a.html").read_text())).split())
    unlike = "Synthetic A ran another size, source, back end or timer."
    assert f"as fast as Synthetic A.† † {unlike}" in text
    assert re.search(rf"direct copy, at 1 GiB: no measurable difference on [^.]*\. {unlike}", text)
    assert "; at 512 MiB" in text


@pytest.mark.parametrize("uuid", ["GPU-synthetic-00000", "GPU-in-its-place"])
def test_what_a_card_measured_before_it_was_mended_or_replaced_is_left_out(analyze, uuid):
    ailing, later = Fleet(1), Fleet(1, HEALTH_CASES[:6])
    ailing.devices |= {"default_power_limit": [1000.0], "max_sm_clock": [2.5e9]}
    ailing.add("throttle_reasons", "power_cap")
    later.attributes["started"], later.devices["uuid"][0] = "2025-02-01T00:00:00Z", uuid
    files = ailing.write("ailing.h5"), later.write("later.h5")
    assert analyze("check", *files).status == 0
    table = gpucampaign.side_by_side(*files)
    assert (table.quantity.tolist(), table.card_count.tolist()) == (["Copy"], [1])
    said = analyze("architectures", *files, "-o", "table.md").err
    assert "health check (power limit): 1 earlier run, node000" in said
    assert "as it was earlier (power limit)" in analyze("reference", *files, "-o", "ours.h5").err
    assert set(gpucampaign.table("ours.h5").family) == {"copy"}


def test_a_card_that_a_setting_slows_stands_for_its_model_only_if_all_do(tmp_path):
    for slowed, counted in (([0, 1], 1), ([0, 1, 2], 3)):
        path = Site(3, per_host=1).clock(slowed, 0.1).write(tmp_path / f"{counted}.h5")
        assert set(gpucampaign.side_by_side(path).card_count) == {counted}


def test_an_own_kernel_that_was_wrong_on_one_card_gives_its_model_no_figure(analyze):
    fleet = Fleet(4, bench("user.mine", width=16384, height=16384, fence=[True, False]), models=2)
    fleet.time[:, 1] *= 0.8
    fleet.results["status"][0, 1] = "wrong"
    table = gpucampaign.side_by_side(fleet.write("a.h5"))
    assert ["fence=true" in source for source in table.source] == [True, False]
    said = analyze("versus", "a.h5", "mine[fence=false]", "mine[fence=true]").out
    assert said.count("fence=false,cache=cold] was wrong on 1 device") == 1


def test_a_transfer_on_a_busy_host_is_marked(analyze):
    files = ROOT / "tests/cards/disturbed/h200-on-a-busy-host.h5", FIRST_RELEASE / "full-h100.h5"
    table = gpucampaign.side_by_side(*files)
    marked = table[table.remarks.str.contains("scattered")]
    assert set(marked.quantity) == {"Pinned upload", "Pinned download"}
    assert all(model.startswith("H200") for model in marked.model)
    assert "busy host" in analyze("architectures", *files, "--group", "host", "-o", "a.svg").err


def transfers(cards, busy, pinned):
    """The first `busy` cards have scattered uploads."""
    cases = bench("transfer.upload transfer.download", width=8192, height=8192, pinned=pinned)
    fleet = Fleet(cards, cases)
    fleet.add("stop_reason", "precision")[:busy, 0] = "unsteady"
    fleet.results["ci_high"] = np.where(fleet.results["stop_reason"] == "unsteady", 1.5, 1.003)
    fleet.results["ci_high"] *= fleet.time
    return fleet.write("a.h5")


@pytest.mark.parametrize(
    ("cards", "busy", "pinned", "is_marked"),
    [(5, 1, True, True), (12, 1, True, False), (1, 1, False, True), (1, 0, False, False)],
)
def test_quiet_cards_hide_a_busy_host_only_if_it_cannot_move_the_range(
    analyze, cards, busy, pinned, is_marked
):
    path = transfers(cards, busy, pinned)
    (point,) = gpucampaign.curves(path, x="size", case="upload").remarks
    (warnings,) = gpucampaign.effect(path, a="upload", b="download").warnings
    assert ("busy host" in point, "busy host" in warnings) == (is_marked, is_marked)


def test_the_allowance_of_a_pageable_transfer_is_not_put_down_to_the_clock(analyze):
    (point,) = gpucampaign.curves(transfers(1, 0, False), x="size", case="upload").remarks
    assert ("15%" in point, "pageable" in point, "clock" in point) == (True, True, False)


def test_no_output_replaces_a_journal(analyze):
    path, journal = Fleet(2).write("a.h5"), Path("killed.h5.journal")
    journal.write_text("rounds")
    analyze("check", "--json", journal, path).refuses("makes a result file of a journal")
    analyze("check", path, f"--junit={journal}").refuses("refusing to write over")
    assert journal.read_text() == "rounds"


def test_a_cell_says_that_its_model_ran_another_source(tmp_path):
    old, new = Fleet(2, HEALTH_CASES[:6]), Fleet(2, HEALTH_CASES[:6])
    old.cases["source_hash"][old.where("copy.tuned")] = "earlier"
    old.time[:, old.where("copy.tuned")] *= 1.2
    new.devices["name"][:] = "Synthetic Z"
    new.devices["uuid"] = ["GPU-z0", "GPU-z1"]
    table = gpucampaign.side_by_side(old.write(tmp_path / "a.h5"), new.write(tmp_path / "b.h5"))
    assert table.remarks.tolist() == ["ran another source of copy.tuned", ""]


def test_a_file_that_a_stopped_run_was_to_replace_passes_no_card(analyze):
    path = Fleet(2).write("a.h5")
    assert analyze("check", path, "--strict").status == 0
    Path("a.h5.journal").touch()
    outcome = analyze("check", path, "--strict")
    assert (outcome.status, "a later run into a.h5 has not ended" in outcome.out) == (1, True)
