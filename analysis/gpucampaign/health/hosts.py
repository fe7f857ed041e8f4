"""Cards that should be there, and are not."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from gpucampaign.data import older_files
from gpucampaign.data.campaign import Campaign, Model
from gpucampaign.data.dates import last_runs, oldest_first, row_dates, run_date
from gpucampaign.data.events import Kind, Notice
from gpucampaign.data.text import count

from . import history, rules
from .findings import Card, Cause, Finding, Health

# Each is also the name of the column of /runs that holds the job's value.
_EXPECT_KEYS = (Kind.EXPECT_DEVICES, Kind.EXPECT_PER_NODE, Kind.EXPECT_MODEL)


class _Count(NamedTuple):
    """How many cards a host's driver had, and when."""

    cards: int
    date: str


def find_missing(
    campaign: Campaign, models: Sequence[Model], baseline: Campaign | None, health: Health
) -> None:
    notices = _latest_notices(campaign, health)
    used_in_part = {notice.host for notice in notices if notice.kind == Kind.UNTAKEN_DEVICE}
    present = Counter(card.host for card in health.real)
    absent: dict[str, Card] = {}
    for notice in notices:
        # Too few ranks on a host is a fault of the launch, and no reason to drain it.
        if notice.is_unmet and (not notice.host or notice.host in used_in_part):
            health.failures.append(str(notice))
        elif notice.is_unmet:
            card = absent.setdefault(notice.host, Card(notice.host))
            card.failures.append(rules.PRESENCE.finding(Cause.MISSING, notice.text))
        else:
            health.notes.append(str(notice))
            if notice.kind == Kind.HOST_WITHOUT_RANK:
                absent.setdefault(notice.host, Card(notice.host))
    if baseline is not None:
        allocated = {n.host for n in notices if n.kind in (Kind.HOST_WITHOUT_RANK, Kind.NO_DEVICE)}
        gone = _gone_since(baseline, campaign, present, allocated, used_in_part)
        named = {name for card in gone for name in (card.host, card.slurm_node)}
        absent = {host: card for host, card in absent.items() if card.failures or host not in named}
        health.cards += gone
    health.cards += absent.values()
    _doubt_cards_no_longer_counted(campaign, baseline, health)
    explained = used_in_part | {card.host for card in health.cards[campaign.shape[0] :]}
    _note_short_hosts(models, present, explained, health)


def _latest_notices(campaign: Campaign, health: Health) -> list[Notice]:
    """Without those settled by a later campaign on the same host, or on all the same cards."""
    rows, runs = health.cards[: campaign.shape[0]], last_runs(campaign)

    def origin(run: int) -> tuple[str, str]:
        record = campaign.runs[run] if run < len(campaign.runs) else {}
        return record.get("file", ""), record.get("merged_from", "")

    origins = [origin(run) for run in runs]
    superseded = set(origins) - {o for o, c in zip(origins, rows, strict=True) if not c.superseded}
    last_seen: dict[str, tuple[str, tuple[str, str]]] = {}
    for card, source in zip(rows, origins, strict=True):
        for name in () if card.is_stand_in else (card.host, campaign.events.slurm_node(card.host)):
            last_seen[name] = max(last_seen.get(name, ("", source)), (card.date, source))

    rows_at: dict[str, list[int]] = {"": list(range(len(rows)))}
    for row, card in enumerate(rows):
        if card.host:
            rows_at.setdefault(card.host, []).append(row)

    def is_as_it_was(notice: Notice) -> bool:
        """A later job without that key of [expect] settles nothing, unless it found other cards."""
        here, date = rows_at.get(notice.host, []), run_date(campaign, notice.run)
        then = {campaign.cards[row] for row in here if origins[row] == origin(notice.run)}
        return all(
            campaign.cards[row] in then and _lacks_key(campaign, runs[row], notice.kind)
            for row in here
            if origins[row] != origin(notice.run) and rows[row].date >= date
        )

    def stands(notice: Notice) -> bool:
        if notice.kind in _EXPECT_KEYS and is_as_it_was(notice):
            return True
        if not notice.host:
            return origin(notice.run) not in superseded
        date, source = last_seen.get(notice.host, ("", ("", "")))
        return source == origin(notice.run) or date <= run_date(campaign, notice.run)

    return list(filter(stands, campaign.events.notices))


def _lacks_key(campaign: Campaign, run: int, key: str) -> bool:
    """False where the run is too old to tell."""
    record = campaign.runs[run] if run < len(campaign.runs) else {}
    return not older_files.is_older(record) and not record.get(key)


def _gone_since(
    baseline: Campaign,
    campaign: Campaign,
    present: Counter[str],
    allocated: set[str],
    used_in_part: set[str],
) -> list[Card]:
    text, latest = baseline.devices.text, history.latest_rows(baseline) & ~baseline.is_stand_in
    before, still_there, gone = Counter(text("host")[latest]), set(campaign.cards), []
    boards = set(zip(*map(campaign.devices.text, ("host", "pci_bus_id")), strict=True))
    counted, counted_before = _latest_counts(campaign), _latest_counts(baseline)
    for row in latest.nonzero()[0]:
        host = text("host")[row]
        # Instances come and go as the site divides its cards.
        if text("mig_mode")[row] == "enabled" and (host, text("pci_bus_id")[row]) in boards:
            continue
        was_tried = present[host] > 0 or {host, baseline.events.slurm_node(host)} & allocated
        is_short = present[host] < before[host] and host not in used_in_part
        if was_tried and is_short and baseline.cards[row] not in still_there:
            card = Card(host, text("pci_bus_id")[row], text("uuid")[row], text("name")[row])
            card.serial, card.slurm_node = text("serial")[row], baseline.events.slurm_node(host)
            story = f"gone: the host has {present[host]} of {before[host]} cards"
            # The driver also counts a card that has fallen off the bus.
            if counted[host] >= max(before[host], counted_before[host]):
                story = "not measured, though the driver counts it: it is dead, or was left out"
            finding = rules.PRESENCE.finding(Cause.MISSING, f"in the baseline, but {story}")
            card.failures.append(finding)
            gone.append(card)
    return gone


def _counts(campaign: Campaign) -> dict[str, list[_Count]]:
    """By host, oldest first, where its driver told."""
    hosts, cards = campaign.devices.text("host"), campaign.devices.number("host_cards")
    dates, found = row_dates(campaign), defaultdict(list)
    for row in (row for row in oldest_first(campaign) if cards[row] > 0):
        found[hosts[row]].append(_Count(int(cards[row]), dates[row]))
    return found


def _latest_counts(campaign: Campaign) -> Counter[str]:
    return Counter({host: counts[-1].cards for host, counts in _counts(campaign).items()})


def _doubt_cards_no_longer_counted(
    campaign: Campaign, baseline: Campaign | None, health: Health
) -> None:
    """A card that has left its host must not pass by its last run, unless a later baseline of the
    host lacks it too. It does not fail either, since the driver shows a job in a container or a
    cgroup only that job's cards."""
    counts, at_the_time = _counts(campaign), campaign.devices.number("host_cards")
    accepted = _counts(baseline) if baseline else {}
    for card, then in zip(health.cards, at_the_time, strict=False):
        if card.superseded or _fewest_since(accepted.get(card.host, []), card.date) < then:
            continue
        if (since := _fewest_since(counts.get(card.host, []), card.date)) < then:
            text = (
                f"the driver has since counted {since:.0f} of the host's {then:.0f} cards, so this"
                " one may be gone; measure it, or give a new baseline without it"
            )
            card.doubts.append(Finding(Cause.UNFINISHED, text))


def _fewest_since(counts: Sequence[_Count], date: str) -> float:
    return min((cards for cards, when in counts if when > date), default=math.inf)


def _hosts_of(model: Model, health: Health) -> list[str]:
    return list(dict.fromkeys(health.cards[row].host for row in model.rows))


def _note_short_hosts(
    models: Sequence[Model], cards: Counter[str], explained: set[str], health: Health
) -> None:
    """Only a note: without [expect], a host with fewer cards may be a partial allocation."""
    for model in models:
        hosts = _hosts_of(model, health)
        usual, votes = max(Counter(cards[h] for h in hosts).items(), key=lambda item: item[::-1])
        for host in hosts:
            if cards[host] < usual and 2 * votes >= len(hosts) and host not in explained:
                explained.add(host)
                health.notes.append(
                    f"{host} has {count(cards[host], 'card')} where its like have {usual}: a"
                    " missing card, or a partial allocation; [expect] per_node would fail it"
                )
