"""Judging each card by its own earlier checks."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from gpucampaign.data.campaign import Campaign
from gpucampaign.health.findings import Card
from gpucampaign.health.rules import LINK_GENERATION, LINK_WIDTH

# By UUID: the clean checks that the card is judged by.
EarlierChecks = Mapping[str, tuple[Campaign, ...]]


def has_same_software(one: Campaign, other: Campaign) -> bool:
    """Another driver branch or toolkit may change every node's times at once."""
    return _software(one) == _software(other)


def _software(campaign: Campaign) -> set[tuple[str, str]]:
    pairs = zip(campaign.devices.text("driver"), campaign.devices.text("compiler"), strict=True)
    return {(driver.partition(".")[0], compiler) for driver, compiler in pairs if driver}


def only_its_link(card: Card) -> Card:
    """What holds against a check with other software: lanes and generations do not depend on it."""
    names = LINK_WIDTH.name, LINK_GENERATION.name
    return replace(card, judged=False, failures=[f for f in card.failures if f.rule in names])


def add_decline(cards: Iterable[Card], against_earlier: Iterable[Card]) -> set[str]:
    """`against_earlier` has the same cards, judged with their earlier checks as the baseline.
    Returns the UUIDs of those that fail only so."""
    declined = set()
    for card, own in zip(cards, against_earlier, strict=False):
        card.judged |= own.judged
        if own.failures and not card.failures:
            declined.add(card.uuid)
            card.failures = [
                replace(finding, text=f"by its earlier checks, {finding.text}")
                for finding in own.failures
            ]
    return declined
