"""What a health check finds."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

Status = Literal["fail", "pass", "unjudged"]


class Cause(StrEnum):
    MEMORY = "memory"
    CLOCK = "compute clock"
    THROTTLING = "throttling"
    LINK = "PCIe link"
    WRONG = "wrong results"
    ERRORS = "errors"
    SHARED = "shared card"
    MISSING = "missing card"


@dataclass(frozen=True)
class Finding:
    """`loss` is the share of the expected rate that is missing, if speed is the matter."""

    cause: Cause
    text: str
    loss: float = math.nan


@dataclass
class Card:
    """A device row, or a card that should be there and is not."""

    host: str
    pci_bus_id: str = ""
    uuid: str = ""
    model: str = ""
    file: str = ""
    failures: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    judged: bool = False

    @property
    def status(self) -> Status:
        return "fail" if self.failures else "pass" if self.judged else "unjudged"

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

    def having(self, status: Status) -> list[Card]:
        return [card for card in self.cards if card.status == status]

    @property
    def failed(self) -> bool:
        return bool(self.failures or self.having("fail"))
