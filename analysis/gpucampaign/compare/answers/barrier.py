"""Can a needless barrier speed a copy up?

If it helps by making neighbouring lines be asked for together, then one warp that asks for both
lines gains as much with no barrier, and the barrier gains nothing once the lines lie far apart.
"""

from dataclasses import replace

from gpucampaign.data.text import some
from gpucampaign.explain.multiprocessor import LINE_BYTES, WARP
from gpucampaign.stats.effects import Effect

from .controls import Answer, Evidence, change, compared, gains, yes_or_no


def answer(evidence: Evidence) -> Answer:
    return replace(_at_asked_block(evidence), aside=_other_blocks(evidence))


def _at_asked_block(evidence: Evidence) -> Answer:
    asked, block = evidence.asked, evidence.setting("block")
    headline = (
        f"{yes_or_no(asked)}: in blocks of {block} threads, the copy with the barrier is"
        f" {compared(asked, 'the one without')}."
    )
    lines = block // WARP
    span = f"{lines * LINE_BYTES} bytes"
    apart = evidence.control(
        "Barrier against none, with the warps' columns far apart",
        "copy.lines[sync=true,lines=1,apart=true]",
        "copy.lines[sync=false,lines=1,apart=true]",
    )
    one_warp = evidence.control(
        f"No barrier: one warp asks for {span}, against {lines} warps for {LINE_BYTES} each",
        f"copy.lines[block={WARP},sync=false,lines={lines},apart=false]",
        "copy.lines[sync=false,lines=1,apart=false]",
    )
    advice = "" if asked.verdict == "faster" else f"In blocks of {block}, leave the barrier out."
    if not apart or not one_warp:
        return evidence.without_controls(headline, advice)
    if one_warp.verdict == "faster" and one_warp.high >= asked.low:
        advice = f"Leave the barrier out, and let each warp load {span} in a row at once."
    elif asked.verdict == "faster":
        advice = f"In blocks of {block}, keep the barrier."
    if asked.verdict != "faster":
        return _no_gain(evidence, headline, apart, advice)
    objection = evidence.objection(one_warp)
    if apart.verdict == "faster":
        objection = f"the barrier also {gains(apart)} with the warps' columns far apart"
    if objection:
        return evidence.not_explained(headline, objection, advice)
    cause = (
        "The barrier makes neighbouring warps ask for neighbouring lines of memory together. With"
        f" the warps' columns far apart, the same barrier {gains(apart)}. One warp that asks for"
        f" all {span} by itself {gains(one_warp)}, with no barrier."
    )
    return evidence.explained(headline, cause, advice)


def _no_gain(evidence: Evidence, headline: str, apart: Effect, advice: str) -> Answer:
    """A loss is the plain cost of waiting if it is the same wherever the columns lie."""
    objection = evidence.objection(apart)
    if objection or evidence.asked.verdict == "same":
        return evidence.not_explained(headline, objection, advice)
    cause = (
        f"With the warps' columns far apart, the barrier {gains(apart)} too. So the loss does not"
        " depend on which lines they ask for: the barrier only makes warps wait."
    )
    return evidence.explained(headline, cause, advice)


def _other_blocks(evidence: Evidence) -> str:
    blocks = {int(case.parameters["block"]) for case in evidence.cases("copy.columns[block=*]")}
    by_verdict: dict[str, list[str]] = {"faster": [], "slower": [], "same": []}
    for block in sorted(blocks - {evidence.setting("block")}):
        sides = (f"copy.columns[block={block},sync={sync}]" for sync in ("true", "false"))
        if effect := evidence.compare(*sides):
            size = "" if effect.verdict == "same" else f" ({change(effect.ratio)})"
            by_verdict[effect.verdict].append(f"{block}{size}")
    does = {"faster": "gains", "slower": "loses", "same": "makes no measurable difference"}
    clauses = [
        f"{does[verdict]} in blocks of {some(sizes, len(sizes))}"
        for verdict, sizes in by_verdict.items()
        if sizes
    ]
    return f"At this size, the barrier {'. It '.join(clauses)}." if clauses else ""
