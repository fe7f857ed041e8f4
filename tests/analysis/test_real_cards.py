"""`check` on real cards: those of the references, and one in each file of tests/cards/."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest

from gpucampaign.data import references
from gpucampaign.data.campaign import Campaign
from gpucampaign.data.preloaded import PreloadedFile, Preloader
from gpucampaign.health.check import check
from gpucampaign.health.columns import CHECK_COLUMNS
from harness import FIRST_RELEASE, KEPT_REFERENCES, ROOT

FOLDER = ROOT / "tests/cards"
NAMES = sorted(path.stem for path in FOLDER.glob("*.h5"))
PAIRS = [(a, b) for a, b in combinations(NAMES, 2) if a.split("-")[0] == b.split("-")[0]]
# Its transfers lost 42%. Two minutes later, the same link carried 55 GB/s.
ON_A_BUSY_HOST = "disturbed/h200-on-a-busy-host"


@cache
def preloaded(path):
    return PreloadedFile(path, Preloader(CHECK_COLUMNS))


def card(name):
    return preloaded(FOLDER / f"{name}.h5")


def troubles(health):
    return [(c.file, c.status, c.findings) for c in health.cards if c.status != "pass"]


@pytest.mark.parametrize(
    "path", sorted([*FOLDER.glob("*.h5"), *FOLDER.glob("current/*.h5")]), ids=lambda path: path.stem
)
def test_a_real_card_passes_alone(path):
    health = check(Campaign([preloaded(path)]))
    assert (troubles(health), health.failures) == ([], [])


@pytest.mark.parametrize("name", ["full", "full-repeat", "full-h100"])
def test_a_campaign_of_the_first_release_passes_alone(analyze, name):
    assert analyze("check", FIRST_RELEASE / f"{name}.h5", "--strict").status == 0


@pytest.mark.parametrize("pair", PAIRS, ids="+".join)
def test_two_real_cards_pass_against_each_other(pair):
    health = check(Campaign(map(card, pair)), references=None)
    assert troubles(health) == []
    assert all(any(s.against == "its peers" for s in c.scores) for c in health.cards)


def test_a_card_that_was_left_at_200_watts_fails_alone(analyze):
    outcome = analyze("check", FOLDER / "faulty/h200-at-200-watts.h5", "--json")
    (failure,) = outcome.json["cards"][0]["failures"]
    assert (outcome.status, failure["cause"], failure["rule"]) == (
        1,
        "power limit",
        "costly setting",
    )
    unaided = analyze("check", FOLDER / "faulty/h200-at-200-watts.h5", "--no-reference", "--strict")
    assert unaided.status == 1


@pytest.mark.parametrize("peer", [name for name in NAMES if name.startswith("h200")])
def test_a_busy_host_is_not_taken_for_a_slow_link(peer):
    busy = check(Campaign([card(ON_A_BUSY_HOST), card(peer)])).cards[0]
    assert busy.failures == []
    assert {finding.cause for finding in busy.findings if finding.loss > 0.3} == {"slow"}


def test_a_tolerance_does_not_tighten_the_limit_of_transfers():
    assert check(Campaign([card(ON_A_BUSY_HOST)]), tolerance=0.1).cards[0].status == "pass"


@pytest.mark.parametrize("direction", ["upload", "download"])
@pytest.mark.parametrize("name", ["h100-8", "h200-11", ON_A_BUSY_HOST])
def test_half_the_rate_in_one_direction_fails_a_card(name, direction):
    """Most cards of the shipped references were on busy hosts, which must not lower the rate."""
    campaign = Campaign([card(name)])
    campaign.time[:, [case.kernel == f"transfer.{direction}" for case in campaign.cases]] *= 2
    (failure,) = check(campaign).cards[0].failures
    assert (failure.rule, failure.cause) == ("transfers", "PCIe link")


def counted_tensor_cases(campaign):
    tensor = [case.family == "matmul" and case.dtype != "f32" for case in campaign.cases]
    return np.isfinite(campaign.results.number("counted_clock")) & tensor


@pytest.mark.parametrize("model", ["h100", "h200"])
def test_a_reference_shows_a_lone_cards_loss_of_3_percent_in_the_tensor_cores(model):
    # This one ran the same matmul.tuned as the cards.
    reference = Campaign([preloaded(KEPT_REFERENCES / f"{model}.h5")])
    tried = 0
    for campaign in (Campaign([card(name)]) for name in NAMES if name.startswith(model)):
        if (counted := counted_tensor_cases(campaign)).sum() >= 3:
            campaign.time[counted] /= 0.97
            (slow,) = check(campaign, references=lambda: reference).cards
            assert {failure.rule for failure in slow.failures} == {"tensor cores"}
            tried += 1
    assert tried


def against_the_others(path, row, tensor_speed):
    """The verdict on one card of a reference, without its soaks, by the other cards."""
    lone, others = Campaign([preloaded(path)]), Campaign([preloaded(path)])
    lone.time[np.arange(lone.shape[0]) != row] = np.nan
    lone.time[counted_tensor_cases(lone)] /= tensor_speed
    lone.results.column("soak_count").values[:] = 0
    others.time[row] = np.nan
    return check(lone, references=lambda: others).cards[row]


def test_a_card_of_a_shipped_reference_passes_against_the_others_until_it_loses_3_percent():
    tried = 0
    for path in references.shipped_paths():
        counting = counted_tensor_cases(Campaign([preloaded(path)])).any(axis=1)
        for row in np.flatnonzero(counting) if counting.sum() > 1 else ():
            assert against_the_others(path, row, 1).failures == [], (path.name, row)
            failures = against_the_others(path, row, 0.97).failures
            assert "tensor cores" in {failure.rule for failure in failures}, (path.name, row)
            tried += 1
    assert tried


def test_a_loss_of_3_percent_in_the_tensor_cores_is_found_against_one_other_card():
    counting = {name for name in NAMES if counted_tensor_cases(Campaign([card(name)])).any()}
    tried = 0
    for name in sorted(counting):
        # A card shows so small a loss only against one that ran the same version of the kernels.
        for other in (a if b == name else b for a, b in PAIRS if name in (a, b)):
            campaign = Campaign([card(name), card(other)])
            counted = counted_tensor_cases(campaign)
            if counted.all(axis=0).sum() >= 3:
                campaign.time[0, counted[0]] /= 0.97
                slow, sound = check(campaign, references=None).cards
                found = {failure.rule for failure in slow.failures}
                assert (found, sound.status) == ({"tensor cores"}, "pass"), (name, other)
                tried += 1
                break
    assert tried >= 2
