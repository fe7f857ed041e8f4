"""The explanation of each case on each model, and its prediction for another."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gpucampaign.data.campaign import Campaign, Model
from gpucampaign.data.cases import Case, FamilyArea
from gpucampaign.data.text import quantity

from .calls import of_call, read_kernels, with_gaps
from .diagnosis import Bottleneck, Diagnosis, size
from .estimates import Estimate
from .measured import from_measurements
from .prediction import AT_THE_ROOF, memory_reasoning, narrower_type, predict
from .profile import (
    HOW_TO_PROFILE,
    PROFILE_FAMILIES,
    SLOWED_CLOCK,
    Profile,
    median,
    mostly,
    profile_of,
)
from .profile_search import find_profile

# Where the prediction misses by more than this, it tells no story.
MOST_MISS = 0.25
STAND_IN = "another card ran this model's code"
RESOURCES = ("registers", "spill_bytes", "shared_bytes", "occupancy")
EXPERIMENTS = (
    "grid_blocks",
    "block_threads",
    "resident_blocks",
    "empty_grid_time",
    "half_residency_time",
    "hot_time",
)

_PROFILE_BOTTLENECKS = {
    "launch.empty": Bottleneck.LAUNCH,
    "launch.blocks": Bottleneck.DISPATCH,
    "launch.barriers": Bottleneck.SHARED,
    "latency.chase": Bottleneck.IN_FLIGHT,
    "onchip.cache": Bottleneck.CACHE,
    "onchip.shared": Bottleneck.SHARED,
    "arithmetic.fma": Bottleneck.ARITHMETIC,
    "traffic.loop": Bottleneck.IN_FLIGHT,
    "traffic.once": Bottleneck.IN_FLIGHT,
    "traffic.few": Bottleneck.IN_FLIGHT,
    "traffic.strided": Bottleneck.SECTORS,
    "traffic.shifted": Bottleneck.SECTORS,
}


@dataclass(frozen=True)
class Explanation:
    """`measured` is NaN in a prediction for a card that did not run the case."""

    case: Case
    measured: float
    diagnosis: Diagnosis

    @property
    def error(self) -> float:
        return self.diagnosis.predicted / self.measured - 1


class Explainer:
    """Explains one model's results."""

    def __init__(self, campaign: Campaign, model: Model) -> None:
        self.campaign, self.model = campaign, model
        self.profile = find_profile(campaign, model)
        self.is_stand_in = bool(campaign.is_stand_in[model.rows].any())
        counts = [name for name in campaign.results.names if name.startswith("count_")]
        self._columns = ("sm_clock", "power", "percent_of_peak", *RESOURCES, *EXPERIMENTS, *counts)
        self._columns += ("call_span", "kernels_launched")
        self._calls = {
            source["source_hash"]
            for part in campaign.parts
            for source in part.file.records("sources", "call")
            if source["call"]
        }
        self._further_launches = {
            source["source_hash"]: len(source["then"].splitlines())
            for part in campaign.parts
            for source in part.file.records("sources", "then")
            if source["then"]
        }
        self._known: dict[Case, Explanation | None] = {}

    @property
    def has_profile(self) -> bool:
        return self.profile is not None and self.profile.is_complete

    @cached_property
    def _yardstick(self) -> Profile:
        if self.profile and self.profile.is_complete:
            return self.profile
        return profile_of(self.campaign, self.model, self.model.rows, "measured", bare=True)

    def numbers(self, case: Case) -> dict[str, float]:
        """The medians over the cards that have a time for the case."""
        times = self.campaign.time[self.model.rows, case.column]
        rows, number = self.model.rows[np.isfinite(times)], self.campaign.results.number
        further = self._further_launches.get(case.source_hash, math.nan)
        seconds = median(times)
        # Cards differ in their clocks, and agree in their cycles.
        cycles = median(times * number("counted_clock")[self.model.rows, case.column])
        derived = {"counted_clock": cycles / seconds, "further_launches": further}
        stored = {name: median(number(name)[rows, case.column]) for name in self._columns}
        return {"median": seconds} | derived | stored

    def explain(self, case: Case) -> Explanation | None:
        """None if no card of the model has a time for the case."""
        if case not in self._known:
            numbers = self.numbers(case)
            is_timed = numbers["median"] > 0
            self._known[case] = (
                Explanation(case, numbers["median"], self._find(case, numbers))
                if is_timed
                else None
            )
        return self._known[case]

    def _find(self, case: Case, numbers: Mapping[str, float]) -> Diagnosis:
        if self.is_stand_in:
            return Diagnosis(Bottleneck.UNKNOWN, STAND_IN)
        profile = self._yardstick
        seconds = numbers["median"]
        rows = self.campaign.timed_rows(self.model.rows, case)
        flags = self.campaign.results.text("flags")[rows, case.column]
        if case.family in PROFILE_FAMILIES and not case.is_own:
            diagnosis = _of_profile(case, profile, seconds)
        elif case.source_hash in self._calls:
            lists = self.campaign.results.text("call_kernels")[rows, case.column]
            kernels = read_kernels(next(filter(None, lists), ""))
            declared = from_measurements(case, profile, numbers)
            diagnosis = of_call(declared, kernels, profile, numbers, mostly("host_work", flags))
        elif self.has_profile and (predicted := predict(case, profile, numbers["registers"])):
            diagnosis = predicted
        else:
            diagnosis = from_measurements(case, profile, numbers)
            if diagnosis.bottleneck is Bottleneck.UNKNOWN and not self.has_profile:
                diagnosis = Diagnosis(
                    Bottleneck.UNKNOWN,
                    "this model has no profile",
                    HOW_TO_PROFILE,
                )
            elif self.has_profile and (roof := _roof(case, profile)):
                diagnosis = replace(diagnosis, predicted=roof.predicted)
        miss = diagnosis.predicted / seconds - 1
        if mostly("impossible", flags):
            diagnosis = diagnosis.doubted(
                "this time is impossible for the work that is counted",
                "The kernel skips work, or its bytes or operations are overstated.",
            )
        elif mostly("throttled", flags) and (slowed := _slowed(case, numbers, profile, diagnosis)):
            diagnosis = slowed
        elif abs(miss) > MOST_MISS:
            diagnosis = diagnosis.doubted(f"the prediction misses this case by {abs(miss):.0%}")
        elif diagnosis.bottleneck is Bottleneck.MEMORY and miss < AT_THE_ROOF - 1:
            diagnosis = replace(
                diagnosis, advice=f"That leaves {-miss:.0%} of the time unexplained."
            )
        if mostly("gaps", flags):
            diagnosis = with_gaps(diagnosis, numbers)
        if mostly("shared", flags):
            diagnosis = diagnosis.adding("Another process was on the card, and may have slowed it.")
        stored = {
            name: value
            for name, value in numbers.items()
            if name != "median" and math.isfinite(value)
        }
        if profile.is_cpu:  # PoCL gives every kernel the same figure
            stored.pop("spill_bytes", None)
        return replace(diagnosis, evidence=diagnosis.evidence | stored)


def _slowed(
    case: Case, numbers: Mapping[str, float], profile: Profile, diagnosis: Diagnosis
) -> Diagnosis | None:
    """Power as the limit of a throttled case, if the lower clock cost it time."""
    rated = profile.rated("max_sm_clock")
    is_counted = numbers["counted_clock"] > 0
    held = numbers["counted_clock" if is_counted else "sm_clock"]
    clock, speed = held / rated, diagnosis.predicted / numbers["median"]
    is_off_the_card = diagnosis.bottleneck in (Bottleneck.LINK, Bottleneck.HOST)
    if not clock < SLOWED_CLOCK or speed >= SLOWED_CLOCK or is_off_the_card:
        return None
    if diagnosis.bottleneck is Bottleneck.MEMORY and math.isnan(speed):
        return None
    is_predicted = case.kind == "portable" and speed > 0
    if is_predicted and speed < (1 - MOST_MISS) * clock:  # far slower than the clock explains
        return None
    slowed = replace(
        diagnosis,
        bottleneck=Bottleneck.POWER,
        reason="a power or temperature limit held the clock at"
        f" {quantity(held, 'Hz')}, of a rated {quantity(rated, 'Hz')}",
        advice="Raise the power limit or cool the card, if you may.",
    )
    # Without counted cycles, how busy a part is comes from its rate at the full clock.
    knows_shares = is_predicted or is_counted or clock > 1 - MOST_MISS
    if diagnosis.bottleneck is Bottleneck.UNKNOWN or not knows_shares:
        return slowed
    return replace(slowed, beneath=diagnosis.bottleneck).adding(
        f"The next limit is {diagnosis.sentence[0].lower()}{diagnosis.sentence[1:]}"
    )


def _of_profile(case: Case, profile: Profile, seconds: float) -> Diagnosis:
    """These cases are what predictions are made of, so they get none."""
    bottleneck = _PROFILE_BOTTLENECKS.get(case.kernel, Bottleneck.MEMORY)
    if case.family == "traffic" and case.bytes / seconds >= 0.9 * profile.copy_rate:
        bottleneck = Bottleneck.MEMORY
    if seconds < 2 * profile.launch_seconds:
        bottleneck = Bottleneck.LAUNCH
    return Diagnosis(bottleneck, "this kernel exists to measure that limit for the card's profile")


def _roof(case: Case, profile: Profile) -> Diagnosis | None:
    """A tuned or vendor kernel is predicted to reach the peak of memory or arithmetic."""
    if case.kind not in ("tuned", "vendor") or case.area is FamilyArea.TRANSFER:
        return None
    if case.dtype != "f32":  # the profile has no rate of the tensor cores
        return None
    memory = case.bytes / profile.copy_rate + profile.start_seconds(
        case.bytes / 2, math.inf, case.is_hot
    )
    peak = profile.fma_rate if case.flops > 0 else math.inf
    arithmetic = profile.launch_seconds + case.flops / peak
    if memory >= arithmetic:
        return Diagnosis(*memory_reasoning(case, profile), memory)
    reason = f"this card's rate in f32 is {quantity(peak, 'FLOP/s')}"
    return Diagnosis(Bottleneck.ARITHMETIC, reason, narrower_type(case, profile), arithmetic)


def foresee(explainers: Sequence[Explainer], case: Case, profile: Profile) -> Explanation:
    """The case on the profile's card. Of the results, only the registers of its code enter the
    time. A case that the predictor misses where it did run gets no story here either."""
    if case.bytes > profile.rated("memory_bytes"):
        reason = f"its {size(case.bytes)} do not fit this card's memory"
        return Explanation(case, math.nan, Diagnosis(Bottleneck.UNKNOWN, reason))
    if profile.origin == "estimated" and case.is_hot and case.bytes <= profile.rated("l2_bytes"):
        reason = "an estimate does not cover data that stay in L2"
        return Explanation(case, math.nan, Diagnosis(Bottleneck.UNKNOWN, reason))
    nearest = sorted(explainers, key=lambda explainer: explainer.model.arch != profile.arch)
    counts = (explainer.numbers(case)["registers"] for explainer in nearest)
    registers = next((count for count in counts if count > 0), math.nan)
    if roof := _roof(case, profile):
        diagnosis = roof.adding("The time is a bound, which the kernel may not reach.")
    else:
        lacking = Diagnosis(
            Bottleneck.UNKNOWN, "the predictor has no description of this kernel on this card"
        )
        diagnosis = predict(case, profile, registers) or lacking
    if isinstance(profile, Estimate):
        diagnosis = profile.qualified(diagnosis)
    for explainer in nearest if diagnosis.predicted > 0 else ():
        known = explainer.explain(case)
        if (
            known
            and known.diagnosis.bottleneck is Bottleneck.UNKNOWN
            and abs(known.error) > MOST_MISS
        ):
            where = explainer.model.name
            diagnosis = diagnosis.doubted(
                f"on {where}, the prediction misses this case by {abs(known.error):.0%}"
            )
            break
    return Explanation(case, math.nan, diagnosis)
