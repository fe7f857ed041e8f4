"""What is wrong with the cards and the results, in one line for each kind of problem."""

from collections.abc import Iterator

import numpy as np

from gpucampaign.data.campaign import Campaign
from gpucampaign.data.resultfile import Array
from gpucampaign.data.text import count, some
from gpucampaign.health.findings import Card, Finding, Health, worst_first
from gpucampaign.render.text import check

from .content import Claim, Listing, Panel

_MOST_NOTES = 3
_MOST_LISTED = 2000


def _marked_results(campaign: Campaign) -> Iterator[tuple[str, str, Array]]:
    status = campaign.results.text("status")
    yield "wrong output", "", status == "wrong"
    yield "failed or hung", "", campaign.failed & (status != "wrong")
    yield (
        "faster than the card can be",
        "The kernel skips work, or its bytes or flops are overstated. It is in no comparison.",
        campaign.flagged("impossible"),
    )


def headline(campaign: Campaign, health: Health) -> tuple[str, str]:
    """One line on the whole campaign, and its tone."""
    results = [
        f"{count(int(marked.sum()), 'result')}: {what}."
        for what, _, marked in _marked_results(campaign)
        if marked.any()
    ]
    is_complete = all(part.file.complete for part in campaign.parts)
    warned = sum(bool(card.warnings) for card in health.having("pass"))
    words = [*filter(None, [campaign.stand_in_caution()]), check.summary(health), *results]
    words += [f"Warnings on {count(warned, 'card')}."] if warned else []
    words += [] if is_complete else ["The campaign is incomplete."]
    if health.failed or results:
        return " ".join(words), "fail"
    if len(words) > 1 or health.having("unjudged") or not health.cards:
        return " ".join(words), "warn"
    checked = count(
        int((np.isfinite(campaign.time) & ~campaign.flagged("unchecked")).sum()), "checked result"
    )
    return f"No fault in {checked}. {words[0]}", "pass"


def problems_panel(campaign: Campaign, health: Health) -> Panel:
    panel = Panel("Health", headline(campaign, health)[0])
    if health.failures:
        more = len(health.failures) - 1
        detail = health.failures[0] + (f" ({more:,} more below)" if more else "")
        panel.claims.append(Claim("The campaign", "failed", detail, "fail"))
    for what, advice, marked in _marked_results(campaign):
        if marked.any():
            labels = [campaign.cases[column].title for column in np.flatnonzero(marked.any(axis=0))]
            cards = count(len(set(campaign.cards[marked.any(axis=1)])), "card")
            subject = f"{count(int(marked.sum()), 'result')} on {cards}"
            panel.claims.append(Claim(subject, what, f"{some(labels, 2)}. {advice}", "fail"))
    kinds = _by_kind(health)
    for (weight, cause), found in kinds.items():
        (card, finding), number = found[0], len({id(card) for card, _ in found})
        subject = ", ".join(filter(None, (card.title, card.model)))
        if number > 1:
            subject = f"{count(number, 'card')}, such as {subject}"
        tone = "fail" if weight == "failed" else "warn"
        panel.claims.append(Claim(subject, f"{cause} ({weight})", finding.text, tone))
    rows = [("The campaign", "failed", "", text) for text in health.failures]
    rows += [(c.title, *kind, f.text) for kind, found in kinds.items() for c, f in found]
    if len(rows) > len(kinds) + bool(health.failures):
        summary = f"Every finding ({len(rows):,})"
        if len(rows) > _MOST_LISTED:
            summary = f"The first {_MOST_LISTED:,} of {len(rows):,} findings; “check” has them all"
        header = ("Card", "Verdict", "Likely cause", "What was seen")
        panel.listings.append(Listing(header, rows[:_MOST_LISTED], summary))
    panel.notes = [f"C{note[1:]}" if note.startswith("cannot") else note for note in health.notes]
    if more_notes := [(note,) for note in panel.notes[_MOST_NOTES:]]:
        panel.listings.append(Listing(("Note",), more_notes, count(len(more_notes), "more note")))
        del panel.notes[_MOST_NOTES:]
    return panel


def _by_kind(health: Health) -> dict[tuple[str, str], list[tuple[Card, Finding]]]:
    """By weight and cause, the gravest first, and within a kind the largest loss."""
    cards = worst_first(health) + [card for card in health.current if not card.failures]
    by_weight = {
        "failed": [(card, finding) for card in cards for finding in card.failures],
        "not judged": [(card, finding) for card in cards for finding in card.doubts],
        "warning": [(card, finding) for card in cards for finding in card.warnings],
    }
    kinds: dict[tuple[str, str], list[tuple[Card, Finding]]] = {}
    for weight, found in by_weight.items():
        for card, finding in found:
            kinds.setdefault((weight, str(finding.cause)), []).append((card, finding))
    return kinds
