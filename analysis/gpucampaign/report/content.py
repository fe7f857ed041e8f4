"""What a page is made of. All of it is plain text, which the template escapes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from matplotlib.figure import Figure


@dataclass(frozen=True)
class Plot:
    """Drawn only when the page is written, so that one figure is in memory at a time."""

    name: str
    description: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Listing:
    """A table. One with a `summary` is folded away behind it."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    summary: str = ""
    printed: bool = True


@dataclass(frozen=True)
class Claim:
    """One measured statement. `tone` is a verdict, or `fail`, `warn` or `quoted`."""

    subject: str
    finding: str
    detail: str
    tone: str


@dataclass
class Panel:
    title: str = ""
    headline: str = ""
    claims: list[Claim] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    code: list[tuple[str, str]] = field(default_factory=list)
    published: bool = False


@dataclass(frozen=True)
class Section:
    """`lacking` stands in for the panels of ours where the campaign gives none."""

    key: str
    short_title: str
    title: str
    introduction: str
    panels: list[Panel]
    lacking: str = ""
