"""A health check as text, JSON, JUnit XML and a list of hosts."""

import math
import re
import shlex
from collections.abc import Iterator
from dataclasses import asdict
from xml.etree import ElementTree

from ..text import count, printable
from .findings import Card, Finding, Health


def worst_first(health: Health) -> list[Card]:
    """The failed cards: outright faults, and then by the size of the loss."""
    return sorted(health.having("fail"), key=lambda c: -1 if math.isnan(c.loss) else -c.loss)


def summary(health: Health) -> str:
    failed, passed, unjudged = (len(health.having(s)) for s in ("fail", "pass", "unjudged"))
    tally = [f"{failed:,} failed", f"{passed:,} passed"]
    if unjudged:
        tally.append(f"{unjudged:,} could not be judged")
    others = count(len(health.failures), "failure")
    return f"{count(len(health.cards), 'card')}: {', '.join(tally)}." + (
        f" Also {others} of no one card." if health.failures else ""
    )


def as_lines(health: Health) -> Iterator[str]:
    several_files = len({card.file for card in health.cards if card.file}) > 1
    warned = [card for card in health.cards if card.warnings and not card.failures]
    for card in (*worst_first(health), *warned):
        place = f"in {card.file}" if several_files and card.file else ""
        heading = ("FAIL" if card.failures else "WARN", card.title, card.model, place)
        yield printable("  ".join(filter(None, heading)))
        yield from (f"      {_describe(finding)}" for finding in (*card.failures, *card.warnings))
    yield from (f"FAIL  {printable(failure)}" for failure in health.failures)
    yield from (f"note: {printable(note)}" for note in health.notes)
    for model, limits in health.sensitivity.items():
        low, high = (f"{bound(limits.values()):.1%}" for bound in (min, max))
        size = low if low == high else f"{low} to {high}, by area,"
        yield printable(f"{model}: a loss of more than {size} fails a card")
    yield summary(health)


def _describe(finding: Finding) -> str:
    return printable(f"{finding.cause}: {finding.text}")


def failed_hosts(health: Health) -> list[str]:
    return sorted({card.host for card in health.having("fail")} - {""})


def as_host_list(health: Health) -> str:
    """For `scontrol update nodename=`. An odd name can reach neither a shell nor other nodes."""
    names = (
        shlex.quote(re.sub(r"[,\[\]\s]", lambda match: f"\\x{ord(match[0]):02x}", printable(host)))
        for host in failed_hosts(health)
    )
    return f"{line}\n" if (line := ",".join(names)) else ""


def as_document(health: Health) -> dict[str, object]:
    return {
        "failed": health.failed,
        "summary": summary(health),
        "hosts": failed_hosts(health),
        "failures": health.failures,
        "notes": health.notes,
        "sensitivity": health.sensitivity,
        "cards": [
            {
                "status": card.status,
                "loss": card.loss,
                **{name: value for name, value in asdict(card).items() if name != "judged"},
            }
            for card in health.cards
        ],
    }


def as_junit(health: Health) -> str:
    """One test a card, with the host as its class."""
    counts = {
        "tests": len(health.cards) + len(health.failures),
        "failures": len(health.having("fail")) + len(health.failures),
        "errors": 0,
        "skipped": len(health.having("unjudged")),
    }
    root = ElementTree.Element("testsuites")
    attributes = {name: str(number) for name, number in counts.items()}
    suite = ElementTree.SubElement(root, "testsuite", attributes, name="gpucampaign check")
    for card in health.cards:
        _add_card(suite, card)
    for failure in map(printable, health.failures):
        test = ElementTree.SubElement(suite, "testcase", classname="campaign", name=failure)
        ElementTree.SubElement(test, "failure", message=failure)
    ElementTree.SubElement(suite, "system-out").text = "\n".join(map(printable, health.notes))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _add_card(suite: ElementTree.Element, card: Card) -> None:
    host, name = printable(card.host or "campaign"), printable(card.title)
    test = ElementTree.SubElement(suite, "testcase", classname=host, name=name)
    if card.failures:
        first = card.failures[0]
        failure = ElementTree.SubElement(
            test, "failure", type=first.cause, message=_describe(first)
        )
        failure.text = "\n".join(map(_describe, card.failures))
    elif not card.judged:
        ElementTree.SubElement(test, "skipped", message="cannot judge this card's speed")
    if card.warnings:
        ElementTree.SubElement(test, "system-out").text = "\n".join(map(_describe, card.warnings))
