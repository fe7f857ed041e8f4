"""What limits each case, as text and JSON."""

import math
import re
import statistics
import textwrap
from collections.abc import Iterator
from dataclasses import asdict

from gpucampaign.data.text import count, quantity, signed_percent
from gpucampaign.explain.accounts import Account
from gpucampaign.explain.diagnosis import CallKernel, size
from gpucampaign.explain.estimates import Estimate
from gpucampaign.explain.explainer import Explanation
from gpucampaign.explain.levels import Level
from gpucampaign.explain.profile import HOW_TO_PROFILE, PROFILE_FAMILIES, Profile
from gpucampaign.render.escape import printable

_WIDTH = 100
_NAME_WIDTH = 48
_CLOSE = 0.15


def as_documents(found: list[Account]) -> list[dict[str, object]]:
    return [
        {
            "model": account.model.name,
            "case": explanation.case.id,
            "measured": explanation.measured,
            "predicted": explanation.diagnosis.predicted,
            "limit": explanation.diagnosis.bottleneck.value,
            "sentence": explanation.diagnosis.sentence,
            "evidence": {
                name: float(value) for name, value in explanation.diagnosis.evidence.items()
            },
            "kernels": [asdict(kernel) for kernel in explanation.diagnosis.kernels],
            "arch": account.model.arch,
            "backend": account.model.backend,
            "source_hash": explanation.case.source_hash,
            "prediction": account.is_prediction,
            "profile": account.profile.origin
            if account.profile and account.profile.is_complete
            else None,
        }
        for account in found
        for explanation in account.explanations
    ]


def as_lines(found: list[Account], with_profile_cases: bool) -> Iterator[str]:
    for index, account in enumerate(found):
        if index > 0:
            yield ""
        yield printable(_heading(account))
        about_profile = () if account.is_stand_in else profile_lines(account.profile)
        for line in (*about_profile, *account.remarks):
            yield from _wrapped(line, "  ", "    ")
        verb = "estimated" if _is_estimate(account) else "predicted"
        for explanation in account.explanations:
            if with_profile_cases or explanation.case.family not in PROFILE_FAMILIES:
                yield ""
                yield printable(f"  {explanation.case.title}")
                yield from _wrapped(_figures(explanation, verb), "    ", "    ")
                yield from map(_kernel_line, explanation.diagnosis.kernels)
                yield from _wrapped(explanation.diagnosis.sentence, "    ", "    ")
        yield from _accuracy_lines(account)


def _is_estimate(account: Account) -> bool:
    return isinstance(account.profile, Estimate)


def _heading(account: Account) -> str:
    if _is_estimate(account):
        return f"{account.model.name}: an estimate; no time below was measured"
    if account.is_prediction:
        return f"{account.model.name}: a prediction from its profile; no time below was measured"
    return f"{account.model.label}, {count(account.model.card_count, 'card')}"


def _accuracy_lines(account: Account) -> Iterator[str]:
    portable = [found for found in account.explanations if found.case.kind == "portable"]
    errors = [abs(found.error) for found in portable if not math.isnan(found.error)]
    if len(errors) > 1:
        close = sum(error <= _CLOSE for error in errors)
        yield ""
        yield (
            f"  Portable kernels: the median error is {statistics.median(errors):.1%}, and"
            f" {close} of {len(errors)} are within {_CLOSE:.0%}."
        )


def _wrapped(text: str, first: str, later: str) -> list[str]:
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=later,
        break_on_hyphens=False,
    )


def _kernel_line(kernel: CallKernel) -> str:
    name = printable(kernel.name).removeprefix("void ").replace("(anonymous namespace)::", "")
    # Without its namespaces, its template's arguments and its parameters.
    name = re.split(r"(?<=\w)[<(]", name)[0].rpartition("::")[2][:_NAME_WIDTH]
    facts = [f"{kernel.launches} launches"] if kernel.launches > 1 else []
    if kernel.blocks > 0:
        facts += [f"{kernel.blocks} x {kernel.threads} threads", f"{kernel.registers} registers"]
    time = quantity(kernel.seconds, "s")
    return f"    {kernel.share:6.1%} {time:>9}  {', '.join([name, *facts])}"


def _figures(explanation: Explanation, verb: str) -> str:
    evidence, times = explanation.diagnosis.evidence, []
    if explanation.measured > 0:
        times.append(f"measured {quantity(explanation.measured, 's')}")
    if explanation.diagnosis.predicted > 0:
        error = f" ({signed_percent(explanation.error)})" if explanation.measured > 0 else ""
        times.append(f"{verb} {quantity(explanation.diagnosis.predicted, 's')}{error}")
    if "call_span" in evidence and "kernels_launched" in evidence:
        launched = count(int(evidence["kernels_launched"]), "kernel")
        times.append(f"{launched} in a span of {quantity(evidence['call_span'], 's')}")
    if "registers" in evidence:
        times.append(count(int(evidence["registers"]), "register"))
    if "spill_bytes" in evidence:
        spilled = evidence["spill_bytes"]
        times.append(f"{size(spilled)} of spills and stack" if spilled else "no spills")
    if evidence.get("shared_bytes"):
        times.append(f"{size(evidence['shared_bytes'])} shared")
    if "occupancy" in evidence:
        times.append(f"occupancy {evidence['occupancy']:.0%}")
    return ", ".join(times)


def profile_lines(profile: Profile | None) -> Iterator[str]:
    if profile is None or not profile.is_complete:
        lack = "has no profile" if profile is None else "has only part of a profile"
        yield f"This model {lack}. {HOW_TO_PROFILE}"
    elif profile.origin == "shipped":
        yield "These files hold no profile of it, so this is the shipped one of its model."
    elif isinstance(profile, Estimate):
        yield (
            f"This profile is estimated from {len(profile.facts)} published facts, an H100 and an"
            f" H200. {HOW_TO_PROFILE}"
        )
    if profile is None:
        return
    if slowed := profile.slowed_readings:
        yield (
            f"A power or temperature limit slowed {slowed} of the profile's"
            f" {len(profile.readings)} cases, so another card of the model may be faster."
        )
    yield f"Latency: {'; '.join(map(_level_text, profile.levels))}."
    yield from _figure_line(
        "Memory",
        ("read", profile.read_rate, "B/s"),
        ("write", profile.write_rate, "B/s"),
        ("copy", profile.copy_rate, "B/s"),
        ("triad", profile.triad_rate, "B/s"),
    )
    yield from _figure_line(
        "On the chip",
        ("L2", profile.l2_rate, "B/s"),
        ("L1", profile.l1_rate, "B/s"),
        ("shared memory", profile.shared_rate, "B/s"),
        ("with 32-way conflicts", profile.conflict_rate, "B/s"),
        ("f32", profile.fma_rate, "FLOP/s"),
    )
    yield from _figure_line(
        "Costs",
        ("a launch", profile.launch_seconds, "s"),
        ("a block", 1 / profile.block_rate, "s"),
        ("a barrier", profile.barrier_seconds, "s"),
    )
    if profile.flight_needed > 0:
        yield (
            f"A copy needs {size(profile.flight_needed)} in flight on each multiprocessor for 95%"
            " of its best rate."
        )


def _level_text(level: Level) -> str:
    text = f"{level.name} {quantity(level.seconds, 's')}"
    if level.cycles > 0:
        text += f" or {level.cycles:.0f} cycles"
    if level.size_bytes > 0:
        text += f" up to {size(level.size_bytes)}"
    return text


def _figure_line(title: str, *figures: tuple[str, float, str]) -> Iterator[str]:
    """Of each name, value and unit that was measured; no line if none was."""
    known = [f"{name} {quantity(value, unit)}" for name, value, unit in figures if value > 0]
    if known:
        yield f"{title}: {', '.join(known)}."
