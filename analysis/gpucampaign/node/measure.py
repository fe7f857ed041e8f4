"""One campaign on some of the node's cards, and what it shows about each."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gpucampaign.data.campaign import Campaign
from gpucampaign.data.events import Ending
from gpucampaign.data.resultfile import ResultFile
from gpucampaign.health.findings import Card, Cause, Finding, Health
from gpucampaign.health.rules import REPLAYS, TRANSFERS

from .driver import Driver
from .earlier import EarlierChecks, add_decline, has_same_software, only_its_link
from .log import Log
from .programs import run
from .record import Failure
from .settings import Settings

# After its time limit, a campaign has this long to write its file.
_STOP_SECONDS = 15.0
# A card that was silent for this long when the time ran out has hung, even if the job's `timeout`
# is longer or it was still being opened. It is the `timeout` of accept.toml, our longest check.
_HUNG_SECONDS = 60.0


@dataclass(frozen=True)
class Rules:
    """`check` with the site's options. `judge_by` has another baseline and no reference. `report`
    adds the findings to a log file, and `files` are those that the options name."""

    judge: Callable[[Campaign], Health]
    judge_by: Callable[[Campaign, Campaign], Health]
    report: Callable[[Health, Path], None]
    files: Sequence[str]


@dataclass
class Outcome:
    """All by UUID. A card may be neither in `failures` nor in `passed`."""

    file: Path
    verdicts: dict[str, Card] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)
    passed: set[str] = field(default_factory=set)
    # What the job's [expect] or the baseline misses on this host.
    missing: list[Finding] = field(default_factory=list)
    # The names of the earlier checks that ran other software.
    outdated: list[str] = field(default_factory=list)
    # The cards that fail only against their earlier checks.
    declined: set[str] = field(default_factory=set)


class Measurer:
    """`has_company` if the node has other cards, whose jobs may be using the bus."""

    def __init__(self, settings: Settings, rules: Rules, log: Log, *, has_company: bool) -> None:
        self._has_company = has_company
        self._settings = settings
        self._rules = rules
        self._log = log

    def measure(self, uuids: Sequence[str], file: Path, earlier: EarlierChecks) -> Outcome:
        settings, outcome, began = self._settings, Outcome(file), time.monotonic()
        command = [settings.program, "--local", settings.job, "-o", str(file), "--quiet"]
        answer = run(
            [*command, "--time-limit", f"{settings.check_seconds:g}"],
            settings.check_seconds + _STOP_SECONDS,
            {"CUDA_VISIBLE_DEVICES": ",".join(uuids)},
        )
        is_late = time.monotonic() - began >= settings.check_seconds
        with self._log.step():
            file.with_suffix(".log").write_text(answer.output + answer.errors, encoding="utf-8")
        if file.exists():
            with self._log.step():
                campaign = Campaign([file])
                health = self._judge(campaign, earlier, outcome)
                self._read_verdicts(uuids, campaign, health, outcome)
        # Where the campaign did not finish a card, only the driver can say whose fault that is.
        ended = outcome.passed | outcome.failures.keys() if is_late else set(outcome.verdicts)
        left = [uuid for uuid in uuids if uuid not in ended]
        outcome.failures |= try_cards(Driver(settings.driver_seconds), left, self._log)
        # A dead card can keep the driver from starting for its neighbours.
        if left and not outcome.failures:
            why = "GPUCAMPAIGN_CHECK_SECONDS ran out" if is_late else answer.last_words
            self._log.trouble(
                f"{settings.program} gave no verdict on {', '.join(left)}: {why}"
                f" ({file.with_suffix('.log')})"
            )
        return outcome

    def _judge(self, campaign: Campaign, earlier: EarlierChecks, outcome: Outcome) -> Health:
        health = self._rules.judge(campaign)
        cards = health.cards[: campaign.shape[0]]
        for card in cards if self._has_company else []:
            _excuse_transfers(card)
        # Cards that have always been measured together share their checks, and are judged at once.
        for checks in dict.fromkeys(earlier.values()):
            chosen = [card for card in cards if earlier.get(card.uuid) == checks]
            self._judge_by_checks(campaign, chosen, checks, outcome)
        return health

    def _judge_by_checks(
        self, campaign: Campaign, cards: list[Card], checks: Sequence[Campaign], outcome: Outcome
    ) -> None:
        def judged_by(files: list[ResultFile]) -> list[Card]:
            rows = self._rules.judge_by(campaign, Campaign(files)).cards[: campaign.shape[0]]
            return [card for card in rows if card.uuid in uuids]

        uuids = {card.uuid for card in cards}
        alike = [check.parts[0].file for check in checks if has_same_software(check, campaign)]
        outdated = [check.parts[0].file for check in checks if check.parts[0].file not in alike]
        # A card that was not opened names no software.
        if np.isfinite(campaign.time).any(axis=1).all():
            outcome.outdated += [Path(file.path).name for file in outdated]
        own = judged_by(alike) if alike else []
        for card, by_its_own in zip(cards, own, strict=False):
            if self._has_company:
                _excuse_transfers(by_its_own)
            doubts = filter(_is_the_hosts_doing, by_its_own.doubts)
            card.doubts += [doubt for doubt in doubts if doubt not in card.doubts]
        outcome.declined |= add_decline(cards, own)
        if outdated:
            outcome.declined |= add_decline(cards, map(only_its_link, judged_by(outdated)))

    def _read_verdicts(
        self, uuids: Sequence[str], campaign: Campaign, health: Health, outcome: Outcome
    ) -> None:
        log_file = outcome.file.with_suffix(".log")
        with self._log.step():
            self._rules.report(health, log_file)
        for row, card in enumerate(health.cards[: campaign.shape[0]]):
            silence = campaign.devices.number("silent_time")[row]
            if silence >= _HUNG_SECONDS and not card.failures:
                card.failures.append(Finding(Cause.ERRORS, f"the card hung for {silence:.0f} s"))
            was_opened = campaign.events.ending[row] != Ending.NOT_OPENED
            has_results = np.isfinite(campaign.time[row]).any() or campaign.failed[row].any()
            if card.uuid not in uuids or not was_opened or not (has_results or card.failures):
                continue
            outcome.verdicts[card.uuid] = card
            if card.failures:
                first = card.failures[0]
                is_slow = any(not math.isnan(finding.loss) for finding in card.failures)
                text = f"{first.cause}: {first.text} ({log_file})"
                is_slow |= card.uuid in outcome.declined
                outcome.failures[card.uuid] = Failure(text, first.cause.value, is_slow)
            elif not card.doubts:
                outcome.passed.add(card.uuid)
            else:
                why = f"{card.uuid} was not judged: {card.doubts[0].text} ({log_file})"
                if all(map(_is_the_hosts_doing, card.doubts)):
                    self._log.tell("warning", why)
                else:
                    self._log.trouble(why)
        absent = health.cards[campaign.shape[0] :]
        outcome.missing = [finding for card in absent for finding in card.failures]


def _is_the_hosts_doing(doubt: Finding) -> bool:
    return doubt.cause is Cause.SHARED or doubt.rule in (TRANSFERS.name, REPLAYS.name)


def _excuse_transfers(card: Card) -> None:
    """A link that is too narrow or of too old a generation has a finding without a loss."""
    for finding in [f for f in card.failures if f.cause is Cause.LINK and f.loss > 0]:
        card.failures.remove(finding)
        text = f"{finding.text}, but other cards' jobs may have been using the bus"
        card.doubts.append(Finding(Cause.SHARED, text))


def try_cards(driver: Driver, uuids: Sequence[str], log: Log) -> dict[str, Failure]:
    """The failures of those that cannot run an empty kernel."""
    with ThreadPoolExecutor(max(len(uuids), 1)) as pool:
        trials = {uuid: pool.submit(driver.why_unusable, uuid) for uuid in uuids}
    failures = {}
    for uuid, trial in trials.items():
        with log.step():
            if why := trial.result():
                failures[uuid] = Failure(why)
    return failures
