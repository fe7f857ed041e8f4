"""What a health check finds."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

Status = Literal["fail", "pass", "unjudged", "superseded"]


class Cause(StrEnum):
    MEMORY = "memory"
    ARITHMETIC = "arithmetic"
    CLOCK = "compute clock"
    THROTTLING = "throttling"
    POWER_LIMIT = "power limit"
    MULTIPROCESSOR = "multiprocessor"
    LINK = "PCIe link"
    NVLINK = "NVLink"
    WRONG = "wrong results"
    ERRORS = "errors"
    SHARED = "shared card"
    MISSING = "missing card"
    SLOW = "slow"
    UNFINISHED = "unfinished"
    OWN_KERNEL = "own kernel"
    DIFFERS = "unlike its peers"
    STAND_IN = "stand-in"


@dataclass(frozen=True)
class Finding:
    """`loss` is the share of the expected rate that is missing, if speed is the matter. A failure
    that every host has is `on_every_host`, and no reason to drain one. `subject` tells apart the
    failures of one cause that do not explain each other, such as two wrong kernels. `rule` names
    the row of the table in rules.py that found it; every failure has one. `areas` are those of its
    losses of speed, the largest first."""

    cause: Cause
    text: str
    loss: float = math.nan
    on_every_host: bool = False
    subject: str = ""
    rule: str = ""
    areas: tuple[str, ...] = ()


@dataclass(frozen=True)
class AreaScore:
    """A card's rate in one area over that of a yardstick, and the loss that would fail it there.
    `limit` is NaN where no loss would."""

    area: str
    against: str
    ratio: float
    limit: float


@dataclass
class Card:
    """A device row, or a card that should be there and is not.

    A failure drains the card's host. A doubt keeps the card from passing. A warning does neither.
    """

    host: str
    pci_bus_id: str = ""
    uuid: str = ""
    model: str = ""
    file: str = ""
    serial: str = ""
    slurm_node: str = ""
    date: str = ""
    failures: list[Finding] = field(default_factory=list)
    doubts: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    scores: list[AreaScore] = field(default_factory=list)
    judged: bool = False
    superseded: bool = False
    is_stand_in: bool = False
    was_timed: bool = False
    # By cause and subject: what its clock or its replays cost it, whether or not that fails it.
    costs: dict[tuple[Cause, str], float] = field(default_factory=dict)
    # Its PCIe link, as the subjects of findings name it, such as "x16" and "generation 5".
    link: set[str] = field(default_factory=set)

    def note_cost(self, cause: Cause, loss: float, subject: str = "") -> None:
        if loss > self.costs.get((cause, subject), 0):
            self.costs[cause, subject] = float(loss)

    @property
    def status(self) -> Status:
        if self.superseded:
            return "superseded"
        if self.failures:
            return "fail"
        return "pass" if self.judged and not self.doubts else "unjudged"

    @property
    def findings(self) -> list[Finding]:
        return [*self.failures, *self.doubts, *self.warnings]

    @property
    def loss(self) -> float:
        return max((f.loss for f in self.failures if f.loss > 0), default=math.nan)

    @property
    def title(self) -> str:
        return " ".join(filter(None, (self.host, self.pci_bus_id, self.uuid)))


@dataclass
class Health:
    """`cards` begins with the device rows, in order. `failures` are those of no one card."""

    cards: list[Card]
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # By model and by area: the smallest loss that fails a card.
    sensitivity: dict[str, dict[str, float]] = field(default_factory=dict)
    # By superseded row: the card as it failed then. Only `check_with_history` looks for these.
    failed_earlier: dict[int, Card] = field(default_factory=dict)
    # The device rows that an undeclared setting slows, but does not fail.
    held_back: set[int] = field(default_factory=set)

    @property
    def current(self) -> list[Card]:
        """Each card once, as it was last measured."""
        return [card for card in self.cards if not card.superseded]

    @property
    def real(self) -> list[Card]:
        """The current cards, without stand-ins."""
        return [card for card in self.current if not card.is_stand_in]

    def having(self, status: Status) -> list[Card]:
        return [card for card in self.cards if card.status == status]

    @property
    def failed(self) -> bool:
        return bool(self.failures or self.having("fail"))


def worst_first(health: Health) -> list[Card]:
    """The failed cards: outright faults, and then by the size of the loss."""
    return sorted(health.having("fail"), key=lambda c: -1 if math.isnan(c.loss) else -c.loss)


def failed_hosts(health: Health) -> list[str]:
    """The hosts to drain, by the names that Slurm knows them by."""
    blamed = (c for c in health.having("fail") if not all(f.on_every_host for f in c.failures))
    return sorted({card.slurm_node or card.host for card in blamed} - {""})
