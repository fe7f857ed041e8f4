"""The time of a portable kernel, from a profile and from what the kernel does.

It never sees the case's own time, and every time and rate in it is the profile's.

A thread of a copy makes trips, each of some loads and then their stores. The bytes in flight are
those that a block loads in one trip, times the blocks on a multiprocessor. The copy takes the
longest of four times:

- in flight: each wave of resident blocks makes its trips, at the profile's time for those bytes;
- memory: the bytes at the best rate of a copy;
- sectors: the profile's rate for a scattered stride, or else the memory's time plus the costs of
  several arrays and of sectors that two blocks share;
- dispatch: a launch, the starts of all blocks, and the last block's trips.

The first three are corrected for the launch, and for the last writes, which stay in L2. A trip is
longer for idle time between blocks, for waiting on the slowest request, and for lone lines. Two
neighbouring lines cost the memory less if they are asked for together. Warps that make many trips
drift apart and lose that, unless a barrier keeps them together.

A block of a matmul takes steps along k. In each it waits for one miss in L1 and for its barriers.
It then queues with the other resident blocks for the banks of L1 and shared memory, and for the
f32 units. The busiest multiprocessor sets the total.
"""

import math
from collections.abc import Callable, Mapping, Sequence

from gpucampaign.data.cases import Case
from gpucampaign.data.text import quantity

from .addresses import (
    LINE_WORDS,
    PIECE_WORDS,
    SECTOR_WORDS,
    by_warp,
    fewest_units,
    passes,
    split_sectors,
    units,
)
from .copies import COPIES, Copy, Parameters
from .diagnosis import Bottleneck, Diagnosis, Reasoning, size
from .matmuls import MATMULS, Matmul
from .multiprocessor import LINE_BYTES, SECTOR_BYTES, WARP, Multiprocessor
from .profile import NEARLY_ALL, Profile

_CHOICES = {"false": 0, "true": 1, "registers": 0, "shared": 1, "aos": 0, "soa": 1}
# Requests that touch this many times the sectors that they need are scattered, not just misaligned.
SCATTERED = 1.75
# A kernel with this share of the best rate of the memory has little else to gain.
AT_THE_ROOF = 0.9
# A request for one line or a part of it takes L2 as long as this many bytes of a wide one. It was
# 83 to 98 for matmul.uncached with tiles of 8 to 32 on an H200.
_UNCACHED_BYTES = 87
# A loss that is half of what AT_THE_ROOF allows is named as the cause.
_NOTABLE = (1 - AT_THE_ROOF) / 2
FEWER_BYTES = "Only moving fewer bytes would gain more than a tenth."
COALESCE = "Let neighbouring threads take neighbouring addresses, through shared memory if need be."
DESCRIPTIONS: Mapping[tuple[str, str], Callable[[Parameters], Copy | Matmul]] = {
    **COPIES,
    **MATMULS,
}
_PEAK_COLUMNS = {"f32": "peak_flops"} | {
    name: f"peak_flops_{name}" for name in ("f64", "tf32", "f16", "bf16", "e4m3", "i8")
}
_DESCRIBED_KERNELS = {kernel for kernel, _ in DESCRIPTIONS}


def is_other_version(case: Case) -> bool:
    """Whether its kernel has a description, but not of the code that this case ran."""
    return case.kernel in _DESCRIBED_KERNELS and (case.kernel, case.source_hash) not in DESCRIPTIONS


def predict(case: Case, profile: Profile, registers: float) -> Diagnosis | None:
    """None for code or an architecture that has no description."""
    unit = profile.multiprocessor
    describe = DESCRIPTIONS.get((case.kernel, case.source_hash))
    if unit is None or describe is None:
        return None
    parameters = {"sm_count": int(profile.sm_count)} | {
        name: int(text) if text.isdecimal() else _CHOICES.get(text, 0)
        for name, text in case.parameters.items()
    }
    work = describe(parameters)
    room = unit.resident_blocks(work.threads, registers, work.shared_bytes)
    if work.threads > unit.block_threads:
        room["threads"] = 0
    if min(room.values()) == 0:
        return Diagnosis(
            Bottleneck.UNKNOWN,
            f"a block needs more {min(room, key=room.__getitem__)} than this card has",
        )
    if isinstance(work, Copy):
        return _copy(case, work, profile, unit, room)
    return _matmul(case, work, profile, min(room.values()))


def round_seconds(blocks: int, demands: Sequence[float], delay: float) -> float:
    """How long until each of `blocks` has queued for its demand on each unit, and waited `delay`.

    This is mean value analysis, which is exact for a closed network of queues.
    """
    queues, seconds = [0.0] * len(demands), 0.0
    for present in range(1, blocks + 1):
        stays = [demand * (1 + queue) for demand, queue in zip(demands, queues, strict=True)]
        seconds = delay + sum(stays)
        queues = [present * stay / seconds for stay in stays]
    return seconds


def _bank_seconds(l1_passes: float, shared_passes: float, profile: Profile) -> float:
    """L1 and shared memory take turns in one unit, but on some cards at different rates."""
    passes_and_rates = (l1_passes, profile.l1_rate), (shared_passes, profile.shared_rate)
    line = LINE_BYTES * profile.sm_count
    return sum(count * line / rate for count, rate in passes_and_rates if rate > 0)


def _dispatch_seconds(work: Copy | Matmul, profile: Profile) -> float:
    starts = work.blocks * profile.block_seconds(work.threads)
    return profile.launch_seconds + starts if starts else 0.0


def narrower_type(case: Case, profile: Profile) -> str:
    """Advice for a kernel at its type's peak. It names only types that this card runs faster."""
    peaks = {name: profile.rated(column) for name, column in _PEAK_COLUMNS.items()}
    own_peak = peaks.get(case.dtype, math.nan)
    faster = [name for name, peak in peaks.items() if name != "f64" and peak > own_peak]
    if not faster:
        return "Use fewer operations."
    return f"Use fewer operations, or a type that this card runs faster: {', '.join(faster)}."


def dispatch_reasoning(blocks: float, block_rate: float) -> Reasoning:
    started = f"{block_rate / 1e6:,.0f} million" if block_rate >= 1e7 else f"{block_rate:,.0f}"
    reason = f"{blocks:,.0f} blocks, of which this card starts {started} a second"
    return Bottleneck.DISPATCH, reason, "Launch fewer blocks, and give each more work."


def launch_reasoning(seconds: float) -> Reasoning:
    reason = f"an empty launch takes {quantity(seconds, 's')}"
    return Bottleneck.LAUNCH, reason, "Give a launch more work, or fuse it with its neighbours."


def stays_in_cache(case: Case, moved_bytes: float, profile: Profile) -> bool:
    return case.is_hot and moved_bytes <= profile.rated("l2_bytes") / 2


def memory_reasoning(case: Case, profile: Profile) -> Reasoning:
    if stays_in_cache(case, case.bytes, profile):
        return (
            Bottleneck.CACHE,
            f"its {size(case.bytes)} stay in L2, whose rate it meets",
            FEWER_BYTES,
        )
    reason = f"this card's memory moves at most {quantity(profile.copy_rate, 'B/s')}"
    return Bottleneck.MEMORY, reason, FEWER_BYTES


def _flight_seconds(payload: float, copy: Copy, profile: Profile, resident: int) -> float:
    """Whole waves of resident blocks, and then the rest, which has fewer bytes in flight."""
    warps = math.ceil(copy.threads / WARP)
    spread = units(copy.words, LINE_WORDS) / fewest_units(copy.words, copy.width, LINE_WORDS)
    pieces, lines = copy.together(PIECE_WORDS), copy.together(LINE_WORDS)
    lone_share = copy.lone_share
    staging = _bank_seconds(0, copy.shared_passes, profile)
    meetings = bool(copy.shared_bytes) * copy.barriers * profile.barrier_curve(copy.threads)

    def lifetime(blocks: float) -> float:
        present = blocks / profile.sm_count
        flight = payload / (copy.blocks * copy.trips) * present
        trip = profile.trip_seconds(flight) * (1 + lone_share * profile.lone_curve(flight))
        wait = profile.wait_seconds(flight, pieces)
        if not copy.barriers:  # the curve of trips has the wait of a wide load in it
            wait = max(0.0, wait - profile.wait_seconds(flight, lines / 2))
        # The blocks take turns in the banks, and no load or store passes meanwhile.
        idle = profile.dead_seconds / copy.trips + meetings + present * staging
        trips = copy.trips * (trip + profile.idle_cost(flight, idle))
        # The last trip's wait is the block's turnover.
        return trips + (copy.trips - 1) * wait + profile.turnover_seconds(flight, warps * spread)

    waves, rest = divmod(copy.blocks, resident * profile.sm_count)
    return waves * lifetime(resident * profile.sm_count) + (lifetime(rest) if rest else 0)


def _copy(
    case: Case, copy: Copy, profile: Profile, unit: Multiprocessor, room: dict[str, int]
) -> Diagnosis:
    payload, words, resident = case.bytes / 2, copy.words, min(room.values())
    present = min(resident, copy.blocks / profile.sm_count)
    flight = payload / (copy.blocks * copy.trips) * present
    all_trips = copy.blocks * copy.trips / len(words)  # over the sampled ones
    sectors, needed = units(words, SECTOR_WORDS), fewest_units(words, copy.width, SECTOR_WORDS)
    stride = units(words, LINE_WORDS) / fewest_units(words, copy.width, LINE_WORDS)
    splits = all_trips * sum(split_sectors(block, copy.width) for block in words) / 2

    memory = case.bytes / profile.copy_rate
    in_flight = _flight_seconds(payload, copy, profile, resident)
    scattered = (
        case.bytes * profile.stride_curve(4 * copy.width)(stride) * (sectors >= SCATTERED * needed)
    )
    in_parts = memory * (1 + profile.parts_share(copy.parts))
    by_sectors = max(scattered, in_parts + splits * profile.split_seconds(flight))
    # A store leaves the multiprocessor one sector at a time.
    l1_passes = (passes(words, copy.width) + sectors) / len(words) * profile.loads_use_l1
    banks = _bank_seconds(l1_passes, copy.shared_passes, profile)
    on_chip = copy.blocks * copy.trips * banks / profile.sm_count
    traffic = max(in_flight, by_sectors, on_chip * bool(copy.shared_bytes))
    start = profile.start_seconds(payload, flight, case.is_hot)
    # The last block to start still has to make its trips.
    dispatch = _dispatch_seconds(copy, profile) + copy.trips * profile.trip_seconds(0)
    predicted = max(start + traffic, dispatch)

    requests = len(by_warp(words))
    if predicted < 2 * profile.launch_seconds:
        reasoning = launch_reasoning(profile.launch_seconds)
    elif dispatch == predicted:
        reasoning = dispatch_reasoning(copy.blocks, 1 / profile.block_seconds(copy.threads))
    elif copy.shared_bytes and on_chip > max(in_flight, by_sectors):
        reason = (
            f"{copy.shared_passes:,.0f} passes over the banks a block, for"
            f" {size(copy.shared_bytes)}"
        )
        advice = "Stage the data less often, or pad the tile's rows if its banks conflict."
        reasoning = Bottleneck.SHARED, reason, advice
    elif (memory if splits else in_parts) > AT_THE_ROOF * max(in_flight, by_sectors):
        reasoning = memory_reasoning(case, profile)
    elif by_sectors > in_flight and sectors > needed:
        reasoning = _sector_reasoning(
            sectors / requests, needed / requests, scattered == by_sectors
        )
    else:
        reasoning = _flight_reasoning(copy, profile, unit, room, flight)
    evidence = {
        "blocks": copy.blocks,
        "threads_per_block": copy.threads,
        "resident_blocks": resident,
        "trips": copy.trips,
        "barriers_per_trip": copy.barriers,
        "bytes_in_flight": flight,
        "lone_line_loss": copy.lone_share * profile.lone_curve(flight),
        "bytes_in_flight_needed": profile.flight_needed,
        "arrays": copy.parts,
        "sectors_per_request": sectors / requests,
        "sectors_needed": needed / requests,
        "memory_seconds": memory,
        "in_flight_seconds": in_flight,
        "sectors_seconds": by_sectors,
        "dispatch_seconds": dispatch,
        "on_chip_seconds": on_chip,
    }
    return Diagnosis(*reasoning, predicted, evidence)


def _sector_reasoning(touched: float, needed: float, is_scattered: bool) -> Reasoning:
    reason = (
        f"a request touches {touched:.3g} sectors of {SECTOR_BYTES} bytes, where {needed:.3g}"
        " would do"
    )
    if is_scattered:
        return Bottleneck.SECTORS, reason, COALESCE
    reason += ", and blocks share the sectors at their ends"
    return (
        Bottleneck.SECTORS,
        reason,
        f"Pad each row or array to a multiple of {SECTOR_BYTES} bytes.",
    )


def _flight_reasoning(
    copy: Copy, profile: Profile, unit: Multiprocessor, room: dict[str, int], flight: float
) -> Reasoning:
    under_way = f"it has {size(flight)} of loads under way on each multiprocessor"
    reason = f"{under_way}, where this card needs {size(profile.flight_needed)}"
    resident, scarce = min(room.values()), min(room, key=room.__getitem__)
    if flight >= profile.flight_needed and copy.lone_share * profile.lone_curve(flight) > _NOTABLE:
        reason = (
            f"{under_way}, which is enough, but the memory is slower for lines of"
            f" {LINE_BYTES} bytes that arrive without their neighbours"
        )
        return Bottleneck.IN_FLIGHT, reason, "Let each warp load 256 neighbouring bytes at once."
    if flight >= profile.flight_needed:
        reason = f"{under_way}, which is enough, but each block waits for its slowest warp"
        advice = "Use smaller blocks." if copy.threads > WARP else ""
        if copy.barriers:
            advice = f"Use fewer barriers. {advice}".rstrip()
        return Bottleneck.IN_FLIGHT, reason, advice
    advice = copy.lift
    if copy.blocks < NEARLY_ALL * resident * profile.sm_count:
        advice += (
            f" The grid fills {copy.blocks / resident / profile.sm_count:.0%} of the card, so"
            " launch more threads."
        )
    elif resident * copy.threads <= 3 / 4 * unit.threads:
        advice += (
            f" The limit on {scarce} lets only {resident * copy.threads} of {unit.threads} threads"
            " be resident."
        )
    return Bottleneck.IN_FLIGHT, reason, advice


def _matmul(case: Case, matmul: Matmul, profile: Profile, resident: int) -> Diagnosis:
    is_cached = profile.loads_use_l1 and not matmul.bypasses_l1
    l1_passes = matmul.l1_passes * is_cached
    data = _bank_seconds(l1_passes, matmul.shared_passes, profile)
    fetched_bytes = 0 if is_cached else matmul.lines * _UNCACHED_BYTES
    fetching = fetched_bytes * profile.sm_count / profile.uncached_rate
    arithmetic = matmul.fmas * 2 * WARP * profile.sm_count / profile.fma_rate
    # A and B, which is what is read again.
    footprint = case.bytes - 4 * int(case.parameters["m"]) * int(case.parameters["n"])
    wait = profile.miss_seconds(footprint) + matmul.barriers * profile.barrier_curve(matmul.threads)
    busiest = math.ceil(matmul.blocks / profile.sm_count)
    waves, rest = divmod(busiest, resident)
    demands = (data, fetching, arithmetic)
    step = waves * round_seconds(resident, demands, wait) + round_seconds(rest, demands, wait)
    dispatch = _dispatch_seconds(matmul, profile)
    predicted = max(profile.launch_seconds + matmul.steps * step, dispatch)

    ratio = (l1_passes + matmul.shared_passes) / matmul.fmas
    if predicted < 2 * profile.launch_seconds:
        reasoning = launch_reasoning(profile.launch_seconds)
    elif dispatch == predicted:
        reasoning = dispatch_reasoning(matmul.blocks, 1 / profile.block_seconds(matmul.threads))
    elif matmul.blocks / profile.sm_count * sum(demands) < step / 2:
        reason = f"{matmul.blocks:,} blocks leave the multiprocessors idle most of the time"
        reasoning = Bottleneck.IN_FLIGHT, reason, "Use smaller tiles, or split k among more blocks."
    elif arithmetic == max(demands):
        reason = f"this card multiplies at most {quantity(profile.fma_rate, 'FLOP/s')} in f32"
        reasoning = Bottleneck.ARITHMETIC, reason, narrower_type(case, profile)
    elif fetching > data:
        reasoning = _uncached_reasoning(matmul, profile)
    else:
        counted = (
            f"{ratio:.2g} passes over the banks for each multiplication, where this card keeps up"
            f" with {ratio * arithmetic / data:.2g}"
        )
        reasoning = Bottleneck.CACHE, f"L1 makes {counted}", matmul.lift
        if matmul.shared_passes > l1_passes:
            reasoning = Bottleneck.SHARED, counted, matmul.lift
    evidence = {
        "blocks": matmul.blocks,
        "threads_per_block": matmul.threads,
        "resident_blocks": resident,
        "passes_per_fma": ratio,
        "uncached_requests_per_fma": 0 if is_cached else matmul.lines / matmul.fmas,
        "on_chip_seconds": busiest * matmul.steps * data,
        "arithmetic_seconds": busiest * matmul.steps * arithmetic,
        "dispatch_seconds": dispatch,
    }
    return Diagnosis(*reasoning, predicted, evidence)


def _uncached_reasoning(matmul: Matmul, profile: Profile) -> Reasoning:
    has_l2 = profile.l2_rate > 0
    reason = (
        f"L1 serves no load, so {'L2' if has_l2 else 'the memory'} gets"
        f" {matmul.lines / matmul.fmas:.2g} requests for each multiplication"
    )
    advice = matmul.lift if matmul.shared_bytes else "Stage the operands in shared memory."
    return Bottleneck.CACHE if has_l2 else Bottleneck.MEMORY, reason, advice
