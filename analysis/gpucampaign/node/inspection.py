"""One check of the node: a look at the driver and the kernel's log, and then a measurement."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gpucampaign.data.campaign import Campaign
from gpucampaign.data.text import count
from gpucampaign.errors import InputError
from gpucampaign.health.fatal_faults import XIDS
from gpucampaign.health.findings import Card, Cause

from . import kernel_log, results, selection, slurm
from .driver import Driver, DriverError, ListedCard
from .earlier import EarlierChecks
from .log import Log
from .measure import Measurer, Outcome, Rules, try_cards
from .programs import TroubleError
from .record import DRIVER, MISSING, Failure, KnownCard, Record, Score
from .settings import Settings
from .store import Store


class Inspection:
    """`rules` is None if a setting is wrong. It then measures and deletes nothing."""

    def __init__(self, settings: Settings, rules: Rules | None, store: Store, log: Log) -> None:
        self.settings = settings
        self.store = store
        self.log = log
        self.listed: list[ListedCard] = []
        self.found_fault = False
        self._is_after_nhc = False
        self._rules = rules
        self._driver = Driver(settings.driver_seconds)
        self._boot = kernel_log.boot_id()

    def check(self) -> None:
        """Checks the cards that the environment names."""
        job, chosen = None, None
        self.look(count_with_slurm=slurm.in_epilog())
        if slurm.in_epilog():
            with self.log.step():
                job = slurm.ending_job()
                self._is_after_nhc = job.is_nhcs
        if self.listed and not self.found_fault:
            with self._asking_driver():
                chosen = selection.chosen_cards(self.listed, self._driver)
        self.read_log(None if chosen is None else [card.uuid for card in chosen], job)
        had_cards_alone = not slurm.in_epilog() or (job and not job.shares_cards)
        # A second try just after NHC's would end the failure of a card that errs now and then.
        if chosen and had_cards_alone and not self._is_after_nhc:
            self._try_resting(chosen)
            self.measure(chosen)

    def _try_resting(self, cards: Sequence[ListedCard]) -> None:
        """A card may die in its rest, and an empty kernel costs under a second."""
        record, rest = self.store.read(), self.settings.rest_seconds
        whole = [card.uuid for card in cards if not card.has_mig]
        resting = [uuid for uuid in whole if record.is_resting(uuid, rest, self._boot)]
        if failures := try_cards(self._driver, self._idle(resting), self.log):
            with self.store.editing() as record:
                for uuid, failure in failures.items():
                    self._fail(record, uuid, failure)

    @contextmanager
    def _asking_driver(self) -> Iterator[None]:
        with self.log.step():
            try:
                yield
            except DriverError as error:
                if error.is_absent and not self._should_have_cards():
                    raise TroubleError(f"this node has never shown a card, and {error}") from None
                with self.store.editing() as record:
                    self._fail(record, DRIVER, Failure(str(error)))

    def _should_have_cards(self) -> bool:
        """A node without a disk begins its list anew at every boot, so Slurm is asked too."""
        if self.store.read().cards or slurm.in_epilog():
            return True
        try:
            return slurm.this_node().cards > 0
        except TroubleError:
            return False

    def _fail(self, record: Record, name: str, failure: Failure) -> None:
        before = record.failures.get(name)
        record.failures[name] = failure
        self.found_fault = True
        if not before or before.text != failure.text:
            self.log.tell("crit", record.describe(name))

    def look(self, *, count_with_slurm: bool) -> None:
        """Holds the driver's list of cards against the node's own, and against Slurm's."""
        with self._asking_driver():
            self.listed = self._driver.cards()
            with self.store.editing() as record:
                record.enter(self.listed)
                for uuid in [] if slurm.in_job() else record.find_gone(self.listed):
                    self._fail(record, uuid, Failure("the card is gone", Cause.MISSING.value))
            if count_with_slurm and not self.found_fault:
                self._count_with_slurm()
            if not self.listed and not self.found_fault:
                raise TroubleError("nvidia-smi lists no card")

    def _count_with_slurm(self) -> None:
        """Finds a card that was gone before the list was begun."""
        wanted = selection.cards_in_slurm()
        if wanted > len(self.listed):
            text = f"Slurm has {count(wanted, 'card')}, and the driver only {len(self.listed)}"
            with self.store.editing() as record:
                self._fail(record, MISSING, Failure(text, Cause.MISSING.value))

    def read_log(self, uuids: Sequence[str] | None = None, job: slurm.Job | None = None) -> None:
        """Fails these cards, or all, for the fatal Xids that were not read before. Those from
        before the job do not count, nor with no job those from before the card's first reading."""
        with self.log.step():
            xids = kernel_log.read_xids()
            since = kernel_log.earliest_stamp(job.start) if job else 0.0
            with self.store.editing() as record:
                for uuid in record.cards if uuids is None else uuids:
                    card = record.cards[uuid]
                    has_start = job or card.log_read_in_boot
                    unread = self._take_unread(card, xids)
                    fatal = [x.number for x in unread if x.number in XIDS and x.uptime >= since]
                    if fatal and has_start:
                        text = f"the kernel logged Xid {fatal[0]}: {XIDS[fatal[0]]}"
                        self._fail(record, uuid, Failure(text))

    def _take_unread(self, card: KnownCard, xids: list[kernel_log.Xid]) -> list[kernel_log.Xid]:
        if card.log_read_in_boot != self._boot:
            card.log_read_in_boot, card.log_read_to = self._boot, 0.0
        unread = [
            x for x in xids if card.slot and x.slot == card.slot and x.uptime > card.log_read_to
        ]
        card.log_read_to = max((xid.uptime for xid in unread), default=card.log_read_to)
        return unread

    def due(self, cards: Sequence[ListedCard]) -> list[str]:
        """The UUIDs of those that should be measured now. None should once a fault was found: it
        drains the node as it is, and a card may pass in spite of an Xid."""
        if self.found_fault or not self._rules:
            return []
        record, rest = self.store.read(), self.settings.rest_seconds
        whole = [card.uuid for card in cards if not card.has_mig]
        return self._idle([uuid for uuid in whole if not record.is_resting(uuid, rest, self._boot)])

    def _idle(self, uuids: Sequence[str]) -> list[str]:
        with self._asking_driver():
            in_use = self._driver.in_use() if uuids else set()
            if slurm.in_epilog() and (left := " ".join(sorted(in_use.intersection(uuids)))):
                self.log.tell("warning", f"not checked, since a process is left on {left}")
            return [uuid for uuid in uuids if uuid not in in_use]
        return []

    def measure(self, cards: Sequence[ListedCard]) -> None:
        """One check measures at a time, since two would slow each other's transfers."""
        if not self._rules or not self.due(cards):
            return
        settings = self.settings
        with self.log.step(), self.store.lock("measuring", settings.check_seconds):
            if not (uuids := self.due(cards)):
                return
            with self.log.step():
                self._delete_old_files(self._rules)
            began, earlier = time.time(), self._earlier_checks(uuids)
            file = results.new_result_file(settings.results)
            has_company = len(self.store.read().cards) > len(uuids)
            measurer = Measurer(settings, self._rules, self.log, has_company=has_company)
            outcome = measurer.measure(uuids, file, earlier)
            self.read_log(uuids)
            with self.store.editing() as record:
                self._enter_outcome(record, outcome, began)

    def _delete_old_files(self, rules: Rules) -> None:
        settings, record = self.settings, self.store.read()
        checks = [settings.results / name for name in record.checks_of(record.cards)]
        named: list[str | Path] = [settings.program, settings.job, settings.metrics, *rules.files]
        results.delete_old_files(settings.results, settings.keep_days, [*named, *checks])

    def _earlier_checks(self, uuids: Sequence[str]) -> EarlierChecks:
        """One that is damaged is given up, or it would keep its cards from ever passing."""
        usable, lost, known = {}, [], self.store.read()
        for name in known.checks_of(uuids):
            path = self.settings.results / name
            try:
                check = Campaign([path])
                if check.parts[0].file.altered:
                    raise InputError(f"{path} was changed")
                usable[name] = check
            except InputError as error:
                self.log.tell("warning", f"an earlier check no longer counts: {error}")
                lost.append(name)
        if lost:
            with self.store.editing() as record:
                record.forget_checks(lost, record.cards)
        return {
            uuid: tuple(usable[name] for name in known.checks_of([uuid]) if name in usable)
            for uuid in uuids
        }

    def _enter_outcome(self, record: Record, outcome: Outcome, began: float) -> None:
        record.enter(self.listed)
        record.forget_checks(outcome.outdated, outcome.passed)
        for uuid, verdict in outcome.verdicts.items():
            _keep_verdict(record.cards[uuid], verdict)
        for uuid, failure in outcome.failures.items():
            self._fail(record, uuid, failure)
        for uuid in outcome.passed:
            record.note_pass(uuid, began, self._boot)
        # A file is a yardstick for all of its cards, so none of them may be in doubt.
        if outcome.passed == outcome.verdicts.keys() and not self.found_fault:
            for uuid in outcome.passed:
                record.add_check(uuid, outcome.file.name)
        # A baseline or an [expect] takes the cards that were left alone for missing.
        if not slurm.in_job() and len(outcome.verdicts) == len(self.listed):
            if outcome.missing:
                self._fail(record, MISSING, Failure(outcome.missing[0].text, Cause.MISSING.value))
            else:
                record.clear_if_older(MISSING, began)
        if outcome.verdicts:
            record.in_trouble = False

    def finish(self) -> None:
        """A trouble stays on record until cards are measured without one, since a check that
        measures nothing meets few. Under MIG there never is a measurement to wait for."""
        with self.store.editing() as record:
            if self.listed and all(card.has_mig for card in self.listed):
                record.in_trouble = False

    def drain(self, reason: str) -> None:
        try:
            slurm.drain(slurm.NHC_PREFIX + reason if self._is_after_nhc else reason)
        except TroubleError as error:
            self.log.trouble(f"cannot drain the node: {error}")
            self.finish()

    def clear(self, name: str) -> None:
        """Ends the failure of this name, or with `all` every one."""
        standing = self.store.read().failures
        if name != "all" and name not in standing:
            names = ", ".join(standing) or "none"
            raise InputError(
                f"{name} has no failure in {self.store.path}; those that stand: {names}"
            )
        xids = []
        with self.log.step():
            xids = kernel_log.read_xids()
        with self.store.editing() as record:
            for cleared in [each for each in record.failures if name in ("all", each)]:
                self.log.tell("notice", f"an administrator cleared {record.describe(cleared)}")
                if cleared in record.cards:
                    self._take_unread(record.cards[cleared], xids)
                record.clear(cleared)


def _keep_verdict(card: KnownCard, verdict: Card) -> None:
    card.model, card.serial, card.date = verdict.model, verdict.serial, verdict.date
    card.judged = bool(verdict.judged)
    card.doubts = [finding.cause.value for finding in verdict.doubts]
    card.warnings = [finding.cause.value for finding in verdict.warnings]
    card.scores = [Score(s.area, s.against, float(s.ratio), float(s.limit)) for s in verdict.scores]
