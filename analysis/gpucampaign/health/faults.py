"""Faults that need no timing: wrong results, errors, missing cards, and alarming telemetry."""

from collections import Counter

import numpy as np

from .. import stats
from ..campaign import Campaign, Model
from ..resultfile import Array
from ..text import count
from .causes import ALARMING_THROTTLES
from .findings import Card, Cause, Finding, Health
from .scores import FEWEST_CARDS


def find_faults(campaign: Campaign, baseline: Campaign | None, health: Health) -> None:
    _device_statuses(campaign, health)
    for model in campaign.models:
        _failed_cases(campaign, model, health)
        _narrow_links(campaign, model, health)
    _telemetry(campaign, health)
    _unmet_expectations(campaign, health)
    if baseline is not None:
        _gone_since_baseline(campaign, baseline, health)
    _short_hosts(campaign, health)


def _device_statuses(campaign: Campaign, health: Health) -> None:
    status, message = campaign.devices.text("status"), campaign.devices.text("message")
    for name, cause, text in (
        ("error", Cause.ERRORS, "the device failed"),
        ("lost", Cause.MISSING, "the device was lost during the campaign"),
    ):
        for row in np.flatnonzero(status == name):
            health.cards[row].failures.append(Finding(cause, _with(text, message[row])))


def _with(text: str, message: str) -> str:
    """A compiler's message can run to pages; its first line says enough here."""
    return f"{text}: {message.strip().splitlines()[0]}" if message.strip() else text


def _failed_cases(campaign: Campaign, model: Model, health: Health) -> None:
    failed = campaign.failed[model.rows].copy()
    never_ok = ~np.isfinite(campaign.time[model.rows]).any(axis=0)
    status = campaign.results.text("status")
    for column in np.flatnonzero(failed.any(axis=0) & never_ok):
        case, rows = campaign.cases[column], model.rows[failed[:, column]]
        cards = len(set(campaign.cards[rows]))
        # Draining every node would not mend a broken kernel or toolkit.
        if case.kind == "user" or cards >= FEWEST_CARDS:
            text = (
                f"{case.label} is {status[rows[0], column]} on every {model.label} that ran it"
                f" ({cards:,}), so no card is blamed"
            )
            text = _with(text, campaign.results.text("message")[rows[0], column])
            (health.notes if case.kind == "user" else health.failures).append(text)
            failed[:, column] = False
    for index in np.flatnonzero(failed.any(axis=1)):
        row = model.rows[index]
        for name in ("wrong", "error", "timeout"):
            columns = np.flatnonzero(failed[index] & (status[row] == name))
            if len(columns):
                health.cards[row].failures.append(_failed_finding(campaign, row, columns, name))


def _failed_finding(campaign: Campaign, row: int, columns: Array, status: str) -> Finding:
    what = {"wrong": "gave wrong output", "error": "failed", "timeout": "hung"}[status]
    others = f" and {count(len(columns) - 1, 'other case')}" if len(columns) > 1 else ""
    text = f"{campaign.cases[columns[0]].label}{others} {what}"
    cause = Cause.WRONG if status == "wrong" else Cause.ERRORS
    return Finding(cause, _with(text, campaign.results.text("message")[row, columns[0]]))


def _narrow_links(campaign: Campaign, model: Model, health: Health) -> None:
    """A link that never reached its width. An idle link may narrow, so the widest seen counts."""
    devices = campaign.devices
    under_load = np.fmax.reduce(
        campaign.results.number("pcie_width")[model.rows], axis=1, initial=np.nan
    )
    seen = np.fmax(under_load, devices.number("pcie_width")[model.rows])
    possible, usual = devices.number("max_pcie_width")[model.rows], stats.typical(seen)
    for index in np.flatnonzero(seen < possible):
        card = health.cards[model.rows[index]]
        text = f"the link has {seen[index]:.0f} of its {possible[index]:.0f} lanes"
        (card.failures if under_load[index] < usual else card.warnings).append(
            Finding(Cause.LINK, text)
        )


def _telemetry(campaign: Campaign, health: Health) -> None:
    errors = np.nansum(campaign.results.number("ecc_errors"), axis=1)
    for row in np.flatnonzero((errors > 0) | campaign.flagged("ecc").any(axis=1)):
        text = count(int(errors[row]), "new ECC error") if errors[row] else "new ECC errors"
        health.cards[row].failures.append(Finding(Cause.MEMORY, f"{text} during the campaign"))
    shared = campaign.flagged("shared").sum(axis=1)
    for row in np.flatnonzero(shared):
        text = f"other processes used the card during {count(shared[row], 'case')}"
        health.cards[row].warnings.append(Finding(Cause.SHARED, text))
    for card, lists in zip(health.cards, campaign.results.text("throttle_reasons"), strict=False):
        if reasons := ALARMING_THROTTLES.intersection(",".join(set(lists)).split(",")):
            text = f"throttled by {' and '.join(sorted(reasons))}"
            card.warnings.append(Finding(Cause.THROTTLING, text))
    if above_peak := int(campaign.flagged("above_peak").sum()):
        health.notes.append(f"faster than the card's peak allows: {count(above_peak, 'result')}")


def _unmet_expectations(campaign: Campaign, health: Health) -> None:
    used_in_part = _hosts_used_in_part(campaign)
    for host, texts in _standing(campaign, "unmet").items():
        # Too few ranks on a host is a fault of the launch, and no reason to drain it.
        if host == "*" or host in used_in_part:
            health.failures += [text if host == "*" else f"{host}: {text}" for text in texts]
        else:
            health.cards.append(Card(host, failures=[Finding(Cause.MISSING, t) for t in texts]))
    health.cards += [Card(host) for host in _standing(campaign, "hosts_without_rank")]


def _standing(campaign: Campaign, name: str) -> dict[str, list[str]]:
    """By host: the lines of one of the runs' lists, unless a resumed run has superseded them."""
    by_campaign: dict[tuple[str, str], dict[str, list[str]]] = {}
    for index, run in enumerate(campaign.runs):
        lines = by_campaign.setdefault((run["file"], run.get("merged_from", "")), {})
        if lines and "--resume" in run.get("command", ""):
            used = np.any(campaign.results.number("run") == index, axis=1)
            for host in (*campaign.devices.text("host")[used], "*"):
                lines.pop(host, None)
        for line in run.get(name, "").splitlines():
            host, _, text = line.partition(": ") if ": " in line else ("*", "", line)
            lines.setdefault(host, []).append(text)
    standing: dict[str, list[str]] = {}
    for lines in by_campaign.values():
        for host, texts in lines.items():
            standing[host] = list(dict.fromkeys([*standing.get(host, ()), *texts]))
    return standing


def _cards_by_host(campaign: Campaign) -> Counter[str]:
    places = set(zip(campaign.devices.text("host"), campaign.cards, strict=True))
    return Counter(host for host, _ in places)


def _hosts_used_in_part(campaign: Campaign) -> set[str]:
    return set(_standing(campaign, "untaken_gpus"))


def _gone_since_baseline(campaign: Campaign, baseline: Campaign, health: Health) -> None:
    now, before = _cards_by_host(campaign), _cards_by_host(baseline)
    explained, text = set(campaign.cards), baseline.devices.text
    used_in_part = _hosts_used_in_part(campaign)
    for row, (card, host) in enumerate(zip(baseline.cards, text("host"), strict=True)):
        if card not in explained and 0 < now[host] < before[host] and host not in used_in_part:
            explained.add(card)
            story = f"in the baseline, but gone: the host has {now[host]} of {before[host]} cards"
            failures = [Finding(Cause.MISSING, story)]
            pci_bus_id, uuid, model = (text(name)[row] for name in ("pci_bus_id", "uuid", "name"))
            health.cards.append(Card(host, pci_bus_id, uuid, model, failures=failures))


def _short_hosts(campaign: Campaign, health: Health) -> None:
    """Only a note: without [expect], a host with fewer cards may be a partial allocation."""
    cards = _cards_by_host(campaign)
    explained = _hosts_used_in_part(campaign) | {c.host for c in health.cards[campaign.shape[0] :]}
    for model in campaign.models:
        hosts = list(dict.fromkeys(campaign.devices.text("host")[model.rows]))
        usual, votes = max(Counter(cards[h] for h in hosts).items(), key=lambda item: item[::-1])
        for host in hosts:
            if cards[host] < usual and 2 * votes >= len(hosts) and host not in explained:
                explained.add(host)
                health.notes.append(
                    f"{host} has {count(cards[host], 'card')} where its like have {usual}: a"
                    " missing card, or a partial allocation; [expect] per_node would fail it"
                )
