"""Every rule by which `check` fails a card. docs/health.md has the same tables.

A failure names the rule that found it, and every limit that decides one stands here. The comment
above a rule gives its evidence, which comes from H100s and H200s unless it names another card.
"""

import math
from dataclasses import dataclass

from .findings import Cause, Finding


@dataclass(frozen=True)
class Rule:
    """`when` is for the manual, with `{limit}` and `{single}` for the numbers. `single` is the
    limit for one case of an area. A fault `lingers` in a history until the test that found it is
    repeated; the others are read anew by every run. One that every card has `can_be_the_sites`."""

    name: str
    when: str
    limit: float = math.nan
    single: float = math.nan
    lingers: bool = True
    can_be_the_sites: bool = True

    def finding(
        self,
        cause: Cause,
        text: str,
        loss: float = math.nan,
        subject: str = "",
        areas: tuple[str, ...] = (),
    ) -> Finding:
        return Finding(cause, text, loss, subject=subject, rule=self.name, areas=areas)


# The fewer cards set a rate, the less sure it is: a limit grows by this, divided by their number.
# With 0.5% of scatter, that keeps false alarms under 1 in 1,000 in fleets of every size.
DOUBT_OF_ONE_CARD = 0.005
# A card has a dozen areas of a single case, and with that scatter one would often be beyond its
# limit by chance. So a result that no other confirms must be this much further out.
DOUBT_OF_ONE_RESULT = 0.005
# Boost clocks differ by up to 8%. Over 17% of the clock, work per cycle moved by 0.7%.
LIKE_CLOCKS = 0.10
# A clock or a power limit that is no further than this below another is the same.
SAME_SETTING = 0.02

# Healthy cards differ by 0.8%.
ARITHMETIC = Rule(
    "arithmetic",
    "It loses {limit} in `f32` matmuls, or {single} in one case",
    limit=0.017,
    single=0.13,
)
# Healthy cards differ by 1.3% in the work of a counted cycle.
TENSOR_CORES = Rule(
    "tensor cores",
    "It loses {limit} in the matmuls of another type, or {single} in one case",
    limit=0.017,
    single=0.13,
)
# Healthy cards differ by 1.2%, and by 7% in one case.
MEMORY = Rule(
    "memory",
    "It loses {limit} in memory-bound cases, or {single} in one case",
    limit=0.017,
    single=0.13,
)
# Healthy cards differ by 1.8%.
CACHED_COPIES = Rule(
    "cached copies",
    "It loses {limit} in copies that a cache or latency limits, or {single} in one case",
    limit=0.03,
    single=0.13,
)
# Healthy cards differ by 4%, and by 9% in one case.
LATENCY = Rule(
    "latency",
    "It loses {limit} in the tests of latency and caches, or {single} in one case",
    limit=0.10,
    single=0.50,
)
# A fault halves a link's rate. On busy hosts, healthy cards lost 36% in their fastest samples.
TRANSFERS = Rule(
    "transfers",
    "Even its fastest sample of a pinned transfer loses {limit}",
    limit=0.45,
    single=0.45,
)
# Only 2 in 10,000 normal values lie so far out.
WIDE_SCATTER = Rule(
    "wide scatter",
    "It loses 3.5 times the scatter of its peers, or {limit} at most. This replaces the limits"
    " above if 32 or more peers scatter by over 0.75%",
    limit=0.13,
)
# Tuned variants differ by 1% a cycle, and checked soaks from others by 2%.
OTHER_VARIANT = Rule(
    "other variant",
    "The cards differ in their tuned variant, in `check_every_launch` or, for memory, in their"
    " compiler",
    limit=0.07,
    single=0.25,
)
# cuBLASLt's variants differ by 6% a cycle.
OTHER_BUILD = Rule(
    "other build",
    "The cards differ in compiler, source, the vendor's variant or, for arithmetic, ECC mode",
    limit=0.14,
    single=0.25,
)
# CUDA 12.0 cost an H200 4 to 23%.
OLD_TOOLKIT = Rule(
    "old toolkit",
    "Only this card's `matmul.tuned` was built with a CUDA before 12.4",
    limit=0.35,
    single=0.40,
)
# Timers differ by a few microseconds.
OTHER_TIMER = Rule(
    "other timer",
    "The cards timed a short case with different timers. 12 µs are excused",
    limit=0.50,
    single=0.50,
)
# NVML read 1980 MHz where the card counted 1610.
UNCOUNTED = Rule(
    "uncounted",
    "A throttled or tensor-core case has no counted cycles on one side",
    limit=0.14,
    single=0.25,
)
# Boost clocks differ by 8%.
NO_CLOCK = Rule(
    "no clock",
    "The device reports no clock, or is a CPU. A CPU is excused 50 µs",
    limit=0.14,
    single=0.25,
)
# Slower multiprocessors ask for less memory.
HELD_BACK = Rule(
    "held back",
    "A setting or distress lowered the card's clock in a memory-bound case",
    limit=0.14,
    single=0.25,
)
# A lower limit or clock makes no card faster.
OUTRUN = Rule(
    "outrun",
    "The card is slower than cards with a lowered power limit or clock",
    limit=0.14,
    single=0.25,
)
# A GTX 280 reaches 72%, a 1080 Ti 76% and a 3090 90%.
MEMORY_FLOOR = Rule(
    "memory floor", "Its best large copy reaches under {limit} of the pin rate", limit=0.55
)
# This is loose, since only Hopper has run.
F32_FLOOR = Rule(
    "f32 floor", "Its best large `f32` matmul reaches under {limit} of the peak", limit=0.30
)
# Healthy cards reach 89 to 92%.
HOPPER_MEMORY_FLOOR = Rule(
    "Hopper memory floor",
    "On sm_90, its best large copy reaches under {limit} of the pin rate",
    limit=0.63,
)
# Healthy cards reach 78 to 84%.
HOPPER_F32_FLOOR = Rule(
    "Hopper f32 floor",
    "On sm_90, its best large `f32` matmul reaches under {limit} of the peak",
    limit=0.58,
)
# Healthy cards reach 62 to 97% by NVML's clock.
HOPPER_TENSOR_FLOOR = Rule(
    "Hopper tensor floor",
    "On sm_90, its best large matmul of another type reaches under {limit} of the peak",
    limit=0.45,
)
SITE_FLOOR = Rule("site floor", "It misses a floor that you set in `--limits`")
# Healthy ones agree within 1%.
MULTIPROCESSOR = Rule(
    "multiprocessor",
    "One multiprocessor is {limit} slower than the card's others ({single} for a CPU's core)",
    limit=0.05,
    single=0.25,
)

# A healthy H100 touched its thermal limit, and lost under 3%.
DISTRESS = Rule("distress", "Lasting distress costs it {limit}", limit=0.10)
# A GeForce computes with its memory a few per cent below the rated clock.
MEMORY_CLOCK = Rule(
    "memory clock",
    "Its memory clock is {limit} below its rating, and you have not declared that",
    limit=0.20,
    lingers=False,
)
# An H200 that was left at 200 of 700 W lost half.
COSTLY_SETTING = Rule(
    "costly setting", "An undeclared setting costs it over {limit}", limit=0.25, lingers=False
)
# A job on several cards waits for the slowest.
UNEVEN_SETTING = Rule(
    "uneven setting",
    "An undeclared setting puts it over {limit} behind like cards in its host",
    limit=0.05,
    lingers=False,
    can_be_the_sites=False,
)
# Healthy cards at their cap differ by 11%.
CLOCK_UNDER_LOAD = Rule(
    "clock under load",
    "It runs below its rated clock, and {limit} behind like cards with the same power limit",
    limit=0.14,
)
# The hardware's slowdown halves the clock.
COLLAPSE = Rule(
    "collapse",
    "Its clock falls below {limit} of its rating under load, or below {single} at its power limit",
    limit=0.55,
    single=0.25,
)
# Cloud machines give eight lanes and hide the slot, so the card's own width is no yardstick.
LINK_WIDTH = Rule(
    "link width",
    "It transfers over fewer PCIe lanes than card and slot allow, or than it had there before",
    lingers=False,
)
# Only an idle link slows down.
LINK_GENERATION = Rule(
    "link generation",
    "Its transfers use an older PCIe generation than card and host allow, or than they did before",
)

# faults.py sets aside a case that fails on every like card: draining mends no kernel or toolkit.
WRONG_OUTPUT = Rule(
    "wrong output", "A built-in kernel gives a wrong output", can_be_the_sites=False
)
# A worker that was killed from outside does not count.
CASE_FAILED = Rule("case failed", "A built-in kernel crashes or hangs")
DEVICE_FAILED = Rule("device failed", "The device failed, hung or was lost", lingers=False)
# NVIDIA's catalogue calls for a reset after these, and no program causes them.
XID = Rule("Xid", "The driver reports one of the Xids below")
# The numbers are DCGM's.
MEMORY_ERRORS = Rule(
    "memory errors",
    "It has an uncorrected ECC error or 100 corrected ones during the campaign",
    can_be_the_sites=False,
)
# These are NVIDIA's terms of return.
MEMORY_RECORD = Rule(
    "memory record",
    "It has an uncorrected ECC error since its last reset, a pending or failed repair, or 60"
    " retired pages",
    lingers=False,
    can_be_the_sites=False,
)
MEMORY_SIZE = Rule("memory size", "It lacks the memory for a case that like cards ran")
# Without like cards the yardstick is 73% of the link, since healthy cards reach 73 to 88%.
REPLAYS = Rule(
    "replays",
    "It has 100 PCIe replays or more, and its median pinned transfer loses {limit}",
    limit=0.15,
)
# Bridges are optional on some cards. So a card with no link up is compared with its host's others
# only if they are three or more, and all have some.
NVLINKS = Rule(
    "NVLinks",
    "It has fewer NVLinks up than it had before, or than the other cards in its host",
    lingers=False,
)
PRESENCE = Rule(
    "presence",
    "`[expect]` or the baseline calls for it and it is missing, or its rank fell silent",
    lingers=False,
)

# These replace an area's own rule where a fair comparison is not possible.
LOOSER = (
    *(OTHER_VARIANT, OTHER_BUILD, OLD_TOOLKIT, OTHER_TIMER),
    *(UNCOUNTED, NO_CLOCK, HELD_BACK, OUTRUN),
)
ALL = (
    *(ARITHMETIC, TENSOR_CORES, MEMORY, CACHED_COPIES, LATENCY, TRANSFERS, WIDE_SCATTER),
    MULTIPROCESSOR,
    *(MEMORY_FLOOR, F32_FLOOR, HOPPER_MEMORY_FLOOR, HOPPER_F32_FLOOR, HOPPER_TENSOR_FLOOR),
    *(SITE_FLOOR, DISTRESS, MEMORY_CLOCK, COSTLY_SETTING, UNEVEN_SETTING, CLOCK_UNDER_LOAD),
    *(COLLAPSE, LINK_WIDTH, LINK_GENERATION),
    *(WRONG_OUTPUT, CASE_FAILED, DEVICE_FAILED, XID, MEMORY_ERRORS, MEMORY_RECORD),
    *(MEMORY_SIZE, REPLAYS, NVLINKS, PRESENCE),
    *LOOSER,
)
BY_NAME = {rule.name: rule for rule in ALL}
