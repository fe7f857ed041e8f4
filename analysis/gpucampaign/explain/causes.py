"""Why one case is faster than another, as far as the predictor accounts for it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from gpucampaign.data.campaign import Campaign, Model
from gpucampaign.data.text import signed_percent
from gpucampaign.stats.effects import Effect

from .diagnosis import Bottleneck, Diagnosis, size
from .explainer import STAND_IN, Explainer
from .profile import HOW_TO_PROFILE, PROFILE_FAMILIES

# A predicted effect within this much of the measured one accounts for all of it.
_CLOSE = 0.03
# One that is less than this share of the measured effect, or its opposite, names no cause.
_LEAST_SHARE = 1 / 3
# Nor does one below this, which is about what a repeat can change.
_NO_DIFFERENCE = 0.005


class Causes:
    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign
        self._explainers: dict[str, Explainer] = {}

    def of(self, model: Model, effect: Effect) -> str:
        """A few sentences. They say so where the prediction does not account for the effect."""
        if model.label not in self._explainers:
            self._explainers[model.label] = Explainer(self._campaign, model)
        explainer = self._explainers[model.label]
        first, second = explainer.explain(effect.a), explainer.explain(effect.b)
        if not first or not second:
            return "No cause: a side has no time."
        if explainer.is_stand_in:
            return f"No cause: {STAND_IN}."
        a, b = first.diagnosis, second.diagnosis
        if not explainer.has_profile and Bottleneck.UNKNOWN in (a.bottleneck, b.bottleneck):
            return f"No cause is known, since this model has no profile. {HOW_TO_PROFILE}"
        predicted = (effect.a.work / a.predicted) / (effect.b.work / b.predicted)
        limits = f"{_bottlenecks(a, b)}."
        if math.isnan(predicted):
            return (
                f"{limits} There is no prediction of the effect. {_slower(effect, a, b)}".rstrip()
            )
        if Bottleneck.UNKNOWN in (a.bottleneck, b.bottleneck):
            side = "first" if a.bottleneck is Bottleneck.UNKNOWN else "second"
            return f"Not explained: the limit of the {side} is unknown."
        forecast = _forecast(predicted)
        if effect.verdict not in ("faster", "slower"):
            return f"{limits} {forecast}."
        gain, predicted_gain = math.log(effect.ratio), math.log(predicted)
        measured = f"the measured {_effect_text(effect.ratio)}"
        if predicted_gain / gain < _LEAST_SHARE or abs(predicted_gain) < _NO_DIFFERENCE:
            return f"Not explained. {forecast}, against {measured}."
        if abs(gain) - abs(predicted_gain) > _CLOSE:
            forecast += f", so part of {measured} is not explained"
        elif abs(predicted_gain) - abs(gain) > _CLOSE:
            forecast += f", which overstates {measured}"
        return " ".join([limits, *_differences(a, b, is_a_faster=gain > 0), f"{forecast}."])


def _effect_text(ratio: float) -> str:
    return signed_percent(ratio - 1) if 0.5 < ratio < 2 else f"{ratio:.3g}×"


def _forecast(ratio: float) -> str:
    if abs(math.log(ratio)) < _NO_DIFFERENCE:
        return "No difference is predicted"
    return f"The prediction is {_effect_text(ratio)}"


def _bottlenecks(a: Diagnosis, b: Diagnosis) -> str:
    if a.bottleneck is b.bottleneck:
        return f"Both are limited by {_NAMES[a.bottleneck]}"
    first, second = _NAMES[a.bottleneck], _NAMES[b.bottleneck]
    return f"The first is limited by {first}, and the second by {second}"


_NAMES = {bottleneck: bottleneck.words for bottleneck in Bottleneck} | {
    Bottleneck.IN_FLIGHT: "the memory's latency",
    Bottleneck.MEMORY: "the memory's bandwidth",
    Bottleneck.LAUNCH: "the launch",
    Bottleneck.DISPATCH: "the start of blocks",
    Bottleneck.CACHE: "the cache",
    Bottleneck.LINK: "the link",
}


def _times(number: float) -> str:
    return {0: "never", 1: "once", 2: "twice"}.get(round(number), f"{number:,.0f} times")


def _share(fraction: float) -> str:
    return f"{fraction:.0%}" if fraction >= 0.005 else "nothing"


@dataclass(frozen=True)
class _Difference:
    """`sentence` takes the two kernels' values of some evidence, each as `form` writes it."""

    form: Callable[[float], str]
    sentence: str
    more_is_faster: bool = False


# By the name of the evidence.
_DIFFERENCES = {
    "blocks": _Difference("{:,.0f}".format, "The first starts {} blocks, and the second {}."),
    "bytes_in_flight": _Difference(
        size,
        "The first has {} of loads under way on each multiprocessor, and the second {}.",
        more_is_faster=True,
    ),
    "barriers_per_trip": _Difference(
        _times,
        "Between one wait for memory and the next, a block meets at a barrier {} in the first, and"
        " {} in the second.",
    ),
    "lone_line_loss": _Difference(
        _share,
        "The memory is slower if neighbouring addresses are requested at different times. That"
        " costs the first {}, and the second {}.",
    ),
    "trips": _Difference(
        _times,
        "Each new block takes time to start. Before it ends, a block loads {} in the first, and {}"
        " in the second.",
        more_is_faster=True,
    ),
    "threads_per_block": _Difference(
        "{:.0f}".format, "A block has {} threads in the first, and {} in the second."
    ),
    "arrays": _Difference(
        "{:.0f}".format,
        "The memory is slower if a block's data lie in several distant arrays. Their number is {}"
        " in the first, and {} in the second.",
    ),
    "sectors_per_request": _Difference(
        "{:.3g}".format,
        "A warp's request touches {} sectors in the first, and {} in the second.",
    ),
    "passes_per_fma": _Difference(
        "{:.2g}".format,
        "A multiplication takes {} accesses to L1 or shared memory in the first, and {} in the"
        " second.",
    ),
    "uncached_requests_per_fma": _Difference(
        "{:.2g}".format,
        "A multiplication sends {} requests past L1 in the first, and {} in the second.",
    ),
}


def _slower(effect: Effect, a: Diagnosis, b: Diagnosis) -> str:
    """Why the slower one meets its limit. A case of the profile is merely built to."""
    if effect.verdict not in ("faster", "slower"):
        return ""
    side, case, diagnosis = ("second", effect.b, b) if effect.ratio > 1 else ("first", effect.a, a)
    if diagnosis.bottleneck is Bottleneck.UNKNOWN or case.family in PROFILE_FAMILIES:
        return ""
    return f"About the {side}, which is slower: {diagnosis.reason}."


def _differences(a: Diagnosis, b: Diagnosis, is_a_faster: bool) -> Iterator[str]:
    """What the slower kernel does worse, of the things that its predicted time depends on."""
    faster, slower = (a, b) if is_a_faster else (b, a)
    limits = {slower.bottleneck, slower.beneath}
    on_memory = not limits.isdisjoint((Bottleneck.IN_FLIGHT, Bottleneck.MEMORY, Bottleneck.SECTORS))
    in_flight, by_sectors = (
        slower.evidence.get(f"{n}_seconds", 0) for n in ("in_flight", "sectors")
    )
    waits = on_memory and in_flight >= by_sectors
    on_blocks = waits and _same(a, b, "bytes_in_flight")
    matters = {
        "blocks": Bottleneck.DISPATCH in limits,
        "bytes_in_flight": waits and _lacks_loads(slower),
        "barriers_per_trip": waits,
        "lone_line_loss": waits and slower.evidence.get("lone_line_loss", 0) > _CLOSE,
        "trips": on_blocks,
        "threads_per_block": on_blocks,
        "arrays": on_memory and not waits,
        "sectors_per_request": Bottleneck.SECTORS in limits,
        "passes_per_fma": True,
        "uncached_requests_per_fma": True,
    }
    for name, difference in _DIFFERENCES.items():
        if not (matters[name] and name in a.evidence and name in b.evidence) or _same(a, b, name):
            continue
        if (faster.evidence[name] > slower.evidence[name]) == difference.more_is_faster:
            yield difference.sentence.format(*(difference.form(d.evidence[name]) for d in (a, b)))


def _lacks_loads(diagnosis: Diagnosis) -> bool:
    evidence = diagnosis.evidence
    return evidence.get("bytes_in_flight", 0) < evidence.get("bytes_in_flight_needed", 0)


def _same(a: Diagnosis, b: Diagnosis, name: str) -> bool:
    return math.isclose(a.evidence.get(name, 0), b.evidence.get(name, 0), rel_tol=0.05)
