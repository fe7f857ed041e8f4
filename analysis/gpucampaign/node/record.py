"""What the node remembers: its cards, the failures that stand, and the checks that passed."""

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from gpucampaign.health.findings import Cause

from .driver import ListedCard

# The names of the failures that belong to no one card, as --clear takes them.
DRIVER, MISSING, LIST = "driver", "missing", "list"
# A card is judged by the median of its first and its latest clean checks. The first are more, so
# that the median does not follow a slow decline. The latest have the cases of a changed job.
_FIRST_CHECKS, _LATEST_CHECKS = 3, 2
# Slurm shows a reason in one line.
_REASON_LENGTH = 300


@dataclass
class Failure:
    text: str = ""
    cause: str = Cause.ERRORS.value
    is_slow: bool = False  # or has lost something else against its earlier checks
    since: float = field(default_factory=time.time)


@dataclass
class Score:
    area: str = ""
    against: str = ""
    ratio: float = 0.0
    limit: float = 0.0


@dataclass
class KnownCard:
    slot: str = ""
    # Of its latest check. `doubts` and `warnings` hold the findings' causes.
    model: str = ""
    serial: str = ""
    date: str = ""
    judged: bool = False
    doubts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    scores: list[Score] = field(default_factory=list)
    # When it last passed, in Unix time, and the files of the clean checks that it is judged by.
    passed: float = 0.0
    passed_in_boot: str = ""
    checks: list[str] = field(default_factory=list)
    # The stamp of its last Xid that was dealt with, in that boot.
    log_read_to: float = 0.0
    log_read_in_boot: str = ""


@dataclass
class Record:
    """`cards` is by UUID, and `failures` by UUID or by one of the names above."""

    cards: dict[str, KnownCard] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)
    in_trouble: bool = False

    def enter(self, listed: Collection[ListedCard]) -> None:
        """When a card drops out, its neighbours may move up to its address at the next boot. That
        is no replacement, so the lost card is then sought at the address that they have left."""
        old = {card.slot: self.cards[card.uuid].slot for card in listed if card.uuid in self.cards}
        vacated = sorted(set(old.values()) - old.keys())
        for uuid in sorted(self.cards.keys() - {card.uuid for card in listed}):
            if vacated and self.cards[uuid].slot in old:
                self.cards[uuid].slot = vacated.pop(0)
        for card in listed:
            self.cards.setdefault(card.uuid, KnownCard()).slot = card.slot

    def find_gone(self, listed: Collection[ListedCard]) -> list[str]:
        """The cards that are not listed, and whose slots are empty. One that was replaced is
        forgotten, unless it has a failure: that waits for its successor to pass."""
        taken = {card.slot for card in listed} - {""}
        gone = []
        for uuid in sorted(self.cards.keys() - {card.uuid for card in listed}):
            if self.cards[uuid].slot not in taken:
                gone.append(uuid)
            elif uuid not in self.failures:
                del self.cards[uuid]
        return gone

    def note_pass(self, uuid: str, began: float, boot: str) -> None:
        """A failure stands if it was found after the check began, or is one of speed and the check
        could not judge that."""
        card = self.cards[uuid]
        if uuid in self.failures and self.failures[uuid].is_slow and not card.judged:
            return
        card.passed, card.passed_in_boot = began, boot
        self.clear_if_older(uuid, began)
        self.clear_if_older(DRIVER, began)
        for other, known in list(self.cards.items()):
            if other != uuid and card.slot and known.slot == card.slot:
                del self.cards[other]
                self.failures.pop(other, None)

    def clear_if_older(self, name: str, moment: float) -> None:
        """One that is dated in the future is from before the clock was set back."""
        if name in self.failures and not moment < self.failures[name].since <= time.time():
            del self.failures[name]

    def add_check(self, uuid: str, file: str) -> None:
        checks = self.cards[uuid].checks
        checks.append(file)
        del checks[_FIRST_CHECKS:-_LATEST_CHECKS]

    def checks_of(self, uuids: Iterable[str]) -> list[str]:
        cards = (self.cards[uuid] for uuid in uuids if uuid in self.cards)
        return sorted({file for card in cards for file in card.checks})

    def forget_checks(self, files: Collection[str], uuids: Iterable[str]) -> None:
        for card in map(self.cards.__getitem__, uuids):
            card.checks = [file for file in card.checks if file not in files]

    def clear(self, name: str) -> None:
        """An administrator accepts the card as it is: slower than it was, or gone."""
        failure = self.failures.pop(name)
        if failure.is_slow and name in self.cards:
            self.cards[name].checks = []
        if failure.cause == Cause.MISSING:
            self.cards.pop(name, None)

    def is_resting(self, uuid: str, seconds: float, boot: str) -> bool:
        """No card rests while a failure stands, so that the failed one has its peers."""
        card = self.cards.get(uuid, KnownCard())
        is_recent = card.passed_in_boot == boot and 0 <= time.time() - card.passed < seconds
        return is_recent and not self.failures

    def describe(self, name: str) -> str:
        slot = self.cards[name].slot if name in self.cards else ""
        return " ".join(f"{slot} {name}: {self.failures[name].text}".split())

    @property
    def reason(self) -> str:
        """One line on the failures that stand; empty if there are none.

        NHC puts the line between apostrophes and gives it to `eval`, so it must have none.
        """
        if not self.failures:
            return ""
        first, *others = sorted(self.failures, key=lambda name: name not in self.cards)
        text = self.describe(first)[:_REASON_LENGTH].replace("'", "").replace('"', "")
        return f"gpucampaign: {text}" + (f" (and {len(others)} more)" if others else "")
