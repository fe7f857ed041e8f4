"""Does shared-memory tiling help a matmul?

Tiling changes where the operands come from, and it lets the compiler read four values of A at once.
`matmul.padded` has only the first with `pad = 1`, and both with `pad = 4`. That is as fast as
`matmul.tiled` only if alignment is all that the padding takes away. What wide reads gain depends on
the tile, so both controls have the asker's. They may have fewer rows than the asker's product,
which changes no block's work.
"""

from gpucampaign import stats
from gpucampaign.data.text import quantity
from gpucampaign.stats.effects import Effect

from .controls import Answer, Evidence, compared, gains, sentences

# A cache that gains less than this serves few of the repeats.
_LEAST_L1_GAIN = 1.1


def answer(evidence: Evidence) -> Answer:
    tile = evidence.setting("tile")
    headline = (
        f"{_timer(evidence)} Timed on the card {evidence.at_size}, the tiled kernel is"
        f" {compared(evidence.asked, 'the naive one')}."
    )
    reuse = evidence.control(
        "Reuse: shared tiles against naive, with two loads a multiplication in both",
        "matmul.padded[m=*,pad=1]",
        "matmul.naive[m=*]",
    )
    wide = evidence.control(
        "Wide reads: a tile whose rows are aligned for them against one whose rows are not",
        "matmul.padded[m=*,pad=4]",
        "matmul.padded[m=*,pad=1]",
    )
    uncached = evidence.control(
        "Naive without L1 against naive", "matmul.uncached[m=*]", "matmul.naive[m=*]"
    )
    advice = _advice(evidence)
    if not reuse or not wide or not uncached:
        return evidence.without_controls(headline, advice)
    if objection := evidence.objection(reuse, wide):
        return evidence.not_explained(headline, objection, advice)
    cause = (
        f"The tiled kernel uses each value that it loads from global memory {tile} times, and the"
        f" naive one once. {_reuse(reuse, uncached)} Each multiplication still reads both its"
        " factors, now from shared memory; letting the compiler read four values at once there"
        f" {gains(wide)}."
    )
    return evidence.explained(headline, cause, advice)


def _timer(evidence: Evidence) -> str:
    campaign, naive = evidence.effects.campaign, evidence.asked.b
    rows = campaign.timed_rows(evidence.model.rows, naive)
    launch = stats.typical(campaign.results.number("phase_launch")[rows, naive.column])
    said = "The timer in the original question did not wait for the kernel"
    if not 0 < launch < evidence.asked.time_b:
        return f"{said}."
    return (
        f"{said}: here the launch returns after {quantity(launch, 's')}, and the naive kernel runs"
        f" for {quantity(evidence.asked.time_b, 's')}."
    )


def _reuse(reuse: Effect, uncached: Effect) -> str:
    """L1 is the reason for a small gain only if it gives the naive kernel more than tiles add."""
    if uncached.verdict == "slower" and 1 / uncached.ratio > max(reuse.ratio, _LEAST_L1_GAIN):
        return (
            "But the L1 cache already serves the naive kernel's repeats (bypassing L1"
            f" {gains(uncached)}), so the reuse by itself {gains(reuse)}."
        )
    return f"That reuse {gains(reuse)}; for the naive kernel, bypassing L1 {gains(uncached)}."


def _advice(evidence: Evidence) -> str:
    blocked = evidence.compare("matmul.blocked", "matmul.tiled")
    over_naive = evidence.compare("matmul.blocked", "matmul.naive")
    advice = "Synchronise before you read the clock."
    if not (blocked and over_naive and blocked.verdict == over_naive.verdict == "faster"):
        return advice
    side = blocked.a.parameters.get("outputs", "several")
    return sentences(
        advice,
        f"Give each thread {side} × {side} outputs in registers, so that one load feeds {side}"
        f" multiplications: that is {blocked.than('the tiled kernel')}.",
    )
