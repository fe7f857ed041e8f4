"""Numbers as people read them, and users' text made harmless."""

import math
import unicodedata
from collections.abc import Sequence

_PREFIXES = {-4: "p", -3: "n", -2: "µ", -1: "m", 0: "", 1: "k", 2: "M", 3: "G", 4: "T", 5: "P"}


def printable(text: str) -> str:
    """One line, with control characters spelled out so that none reaches a terminal or XML."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or unicodedata.category(c) == "Zs" else ascii(c)[1:-1] for c in text
    )


def si_scale(value: float) -> tuple[float, str]:
    """The power of 1000 to show a value in, and its prefix."""
    if not 0 < abs(value) < math.inf:
        return 1.0, ""
    power = min(max(math.floor(math.log10(abs(value)) / 3), min(_PREFIXES)), max(_PREFIXES))
    return 1000.0**power, _PREFIXES[power]


def quantity(value: float, unit: str) -> str:
    """Such as `47.46 µs`; empty if the value is absent."""
    if not math.isfinite(value):
        return ""
    rounded = float(f"{value:.4g}")
    scale, prefix = si_scale(rounded)
    return f"{rounded / scale:.4g} {prefix}{unit}"


def signed_percent(fraction: float) -> str:
    digits = 0 if abs(fraction) >= 1 else 2 if abs(fraction) < 0.0005 else 1
    return f"{fraction:+.{digits}%}".replace("-", "−")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(items: Sequence[str], most: int = 3) -> str:
    """Such as `a, b and c`, or `a, b, c and 4 more`."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def aligned(rows: Sequence[Sequence[str]], indent: str = "  ") -> list[str]:
    """Rows as lines whose columns line up."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells]
