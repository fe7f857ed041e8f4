"""Faults that need no timing: devices that failed or fell silent, and cases that went wrong."""

from collections.abc import Sequence

import numpy as np

from gpucampaign.data import older_files
from gpucampaign.data.campaign import Campaign, Model
from gpucampaign.data.events import Ending, Reason
from gpucampaign.data.resultfile import Array
from gpucampaign.data.text import count

from . import rules
from .findings import Card, Cause, Finding, Health
from .groups import codes
from .pool import Source
from .readings import shared_results

# So many cards with one fault point to what they have in common.
FEWEST_FOR_A_COMMON_CAUSE = 3
_WHAT_HAPPENED = {"wrong": "gave wrong output", "error": "failed", "timeout": "hung"}
_LIBRARY = "matmul.vendor"
_AFTER_A_KILL = Finding(Cause.UNFINISHED, "after its worker was killed from outside")
_AFTER_AN_OWN_KERNEL = Finding(Cause.OWN_KERNEL, "after an own kernel")


def find_faults(
    campaign: Campaign, model: Model, open_results: Array, sources: Sequence[Source], health: Health
) -> None:
    """`open_results` marks, by device row and case, those that no later run has repeated.
    `sources` has all known results of the model."""
    is_own = np.array([case.is_own for case in campaign.cases], dtype=bool)
    # Running out of memory has more than one cause, which coverage.py tells apart.
    out_of_memory = campaign.events.reason[model.rows] == Reason.OUT_OF_MEMORY.value
    killed = campaign.events.reason[model.rows] == Reason.KILLED.value
    failed = campaign.failed[model.rows] & open_results[model.rows] & ~out_of_memory & ~killed
    for index, row in enumerate(model.rows.tolist()):
        card, excuse = health.cards[row], None
        if killed[index].any():
            text = tell(campaign, row, killed[index], "did not finish")
            card.doubts.append(Finding(Cause.UNFINISHED, text))
        if not failed[index, ~is_own].any():
            excuse = _AFTER_A_KILL if killed[index].any() else None
            excuse = _AFTER_AN_OWN_KERNEL if failed[index].any() else excuse
        _device_ending(campaign, row, card, excuse)
    _set_aside_common_failures(campaign, model, open_results, failed, health)
    if not failed.any():
        return
    _set_aside_untried_algorithms(campaign, model, sources, failed, health)
    status, shared = campaign.results.text("status"), shared_results(campaign)
    for index in np.flatnonzero(failed.any(axis=1)).tolist():
        row = model.rows[index]
        card = health.cards[row]
        for name in _WHAT_HAPPENED:
            having = failed[index] & (status[row] == name)
            # Another process can starve a case, but it cannot change its output.
            starved = shared[row] & (name == "timeout")
            cause = Cause.WRONG if name == "wrong" else Cause.ERRORS
            rule = rules.WRONG_OUTPUT if name == "wrong" else rules.CASE_FAILED
            for chosen, findings, why in (
                (having & is_own, card.warnings, Cause.OWN_KERNEL),
                (having & ~is_own & starved, card.doubts, Cause.SHARED),
                (having & ~is_own & ~starved, card.failures, cause),
            ):
                if chosen.any():
                    text = tell(campaign, row, chosen, _WHAT_HAPPENED[name])
                    kernel = campaign.cases[int(chosen.argmax())].kernel
                    findings.append(rule.finding(why, text, subject=kernel))


def _device_ending(campaign: Campaign, row: int, card: Card, excuse: Finding | None) -> None:
    status, message = (campaign.devices.text(name)[row] for name in ("status", "message"))
    rule = rules.DEVICE_FAILED
    if campaign.events.ending[row] == Ending.STALLED:
        seconds = campaign.devices.number("silent_time")[row]
        since = f" for {seconds:.0f} s" if np.isfinite(seconds) else ""
        text = f"the device hung: it was silent{since} when the run ended"
        finding = rule.finding(Cause.ERRORS, text)
        excuse = _AFTER_AN_OWN_KERNEL if _was_at_own_kernel(campaign, row) else None
    elif status == "error":
        finding = rule.finding(Cause.ERRORS, _with("the device failed", message))
        excuse = _AFTER_A_KILL if older_files.was_killed(message) and not excuse else excuse
    elif status == "lost":
        text = _with("the device was lost during the campaign", message)
        finding, excuse = rule.finding(Cause.MISSING, text, subject="lost"), None
    else:
        return
    if excuse:
        card.doubts.append(Finding(excuse.cause, f"{finding.text}, {excuse.text}"))
    else:
        card.failures.append(finding)


def _was_at_own_kernel(campaign: Campaign, row: int) -> bool:
    """Benches run in order, so the first with an unfinished case is the one that was running."""
    left = np.flatnonzero(campaign.events.unfinished[row])
    benches = np.nan_to_num(campaign.bench[campaign.part_of_row[row], left])
    running = left[benches == benches.min(initial=np.inf)]
    return any(campaign.cases[column].is_own for column in running)


def _set_aside_common_failures(
    campaign: Campaign, model: Model, open_results: Array, failed: Array, health: Health
) -> None:
    """Draining every node would not mend a broken kernel or toolkit."""
    status, message = (campaign.results.text(name)[model.rows] for name in ("status", "message"))
    ran = (np.isfinite(campaign.time[model.rows]) & open_results[model.rows]) | failed
    board, compiler = (
        campaign.boards[model.rows],
        codes(campaign.devices.text("compiler")[model.rows]),
    )
    for column in np.flatnonzero(failed.any(axis=0)):
        case = campaign.cases[column]
        for build in np.unique(compiler[failed[:, column]]):
            alike = np.flatnonzero(ran[:, column] & (compiler == build))
            outcome, *others = set(status[alike, column])
            are_enough = case.is_own or len(set(board[alike])) >= FEWEST_FOR_A_COMMON_CAUSE
            if others or not are_enough:
                continue
            text = (
                f"{case.title} is {outcome} on every {model.label} that ran this build of it"
                f" ({count(len(alike), 'card')}), so no card is blamed"
            )
            listed = health.notes if case.is_own else health.failures
            listed.append(_with(text, message[alike[0], column]))
            failed[alike, column] = False
            for card in (health.cards[row] for row in model.rows[alike] if not case.is_own):
                if not any(doubt.on_every_host for doubt in card.doubts):
                    text = f"{case.title} is {outcome} here, as on its peers"
                    card.doubts.append(Finding(Cause.ERRORS, text, on_every_host=True))


def _set_aside_untried_algorithms(
    campaign: Campaign, model: Model, sources: Sequence[Source], failed: Array, health: Health
) -> None:
    """A library can be wrong on a healthy card: on an H200, one algorithm of cuBLASLt 13.1 drops
    the last 64 terms of 16 x 16 x 2^20. So a card is blamed only for one that was right before."""
    is_library = np.array([case.kernel == _LIBRARY for case in campaign.cases], dtype=bool)
    wrong = failed & is_library & (campaign.results.text("status")[model.rows] == "wrong")
    if not wrong.any():
        return
    proven = {pair for source in sources for pair in _right_algorithms(source)}
    for index in np.flatnonzero(wrong.any(axis=1)).tolist():
        row = model.rows[index]
        variants = zip(campaign.cases, campaign.results.text("variant")[row], strict=True)
        untried = wrong[index] & [(case.id, variant) not in proven for case, variant in variants]
        if untried.any():
            failed[index] &= ~untried
            text = (
                "the library may be at fault, since no card has got this case right with the same"
                " algorithm; run `accept` to test the card: "
            )
            text += tell(campaign, row, untried, _WHAT_HAPPENED["wrong"])
            health.cards[row].doubts.append(Finding(Cause.WRONG, text))


def _right_algorithms(source: Source) -> set[tuple[str, str]]:
    """The library's cases that a card of the source got right, each with its variant."""
    theirs = source.readings.campaign
    status, variant = theirs.results.text("status"), theirs.results.text("variant")
    return {
        (case.id, variant[row, column])
        for column, case in enumerate(theirs.cases)
        if case.kernel == _LIBRARY
        for row in source.rows
        if status[row, column] == "ok"
    }


def tell(campaign: Campaign, row: int, chosen: Array, what: str) -> str:
    """What happened to the chosen cases of a row, with the first one's message."""
    columns = np.flatnonzero(chosen)
    others = f" and {count(len(columns) - 1, 'other case')}" if len(columns) > 1 else ""
    text = f"{campaign.cases[columns[0]].title}{others} {what}"
    return _with(text, campaign.results.text("message")[row, columns[0]])


def _with(text: str, message: str) -> str:
    """A compiler's message can run to pages; its first line says enough here."""
    return f"{text}: {message.strip().splitlines()[0]}" if message.strip() else text
