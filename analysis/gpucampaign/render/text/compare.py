"""What changed between two campaigns, as text and JSON."""

import math
from collections.abc import Iterator
from dataclasses import asdict

from gpucampaign.compare.changes import Change, Comparison
from gpucampaign.data.text import count, quantity, signed_percent
from gpucampaign.render.escape import printable

from .layout import aligned


def as_document(result: Comparison) -> dict[str, object]:
    return {"regressed": result.regressed, **asdict(result)}


def as_lines(result: Comparison, most: int) -> Iterator[str]:
    """The comparison for a terminal, with at most `most` lines under a heading."""
    for heading, lines, header_lines in (
        ("Changed in the environment", result.environment, 0),
        ("Only in the old file", result.only_old, 0),
        ("Only in the new file", result.only_new, 0),
        ("Past the threshold, but within the noise", _table(result.within_noise), 1),
        ("Improvements", _table(result.improvements), 1),
        ("Regressions", _table(result.regressions), 1),
        ("New failures", result.new_failures, 0),
    ):
        if (total := len(lines) - header_lines) > 0:
            yield f"{heading} ({total:,}):"
            yield from (f"  {printable(line)}" for line in lines[: most + header_lines])
            if total > most:
                yield f"  and {total - most:,} more; --json lists all"
            yield ""
    worse, better = len(result.regressions) + len(result.new_failures), len(result.improvements)
    yield (
        f"{count(worse, 'regression') if worse else 'No regression'} and"
        f" {count(better, 'improvement') if better else 'no improvement'} in"
        f" {count(result.compared, 'comparison')}, at a threshold of {100 * result.threshold:g}%."
    )


def _noise_bound(change: Change) -> str:
    """On the side of the change. The noise is a ratio: +50% one way is −33% the other."""
    if not math.isfinite(change.noise):
        return "unknown"
    return signed_percent(change.noise if change.change > 0 else 1 / (1 + change.noise) - 1)


def _table(changes: list[Change]) -> list[str]:
    rows = [
        (
            signed_percent(change.change),
            _noise_bound(change),
            quantity(change.old_time, "s"),
            quantity(change.new_time, "s"),
            change.case,
            change.subject,
        )
        for change in changes
    ]
    return aligned([("time", "noise up to", "old", "new", "case", "on"), *rows], indent="")
