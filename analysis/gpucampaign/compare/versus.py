"""`versus`: is A faster than B?"""

import difflib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from gpucampaign.data.campaign import Campaign, Model
from gpucampaign.data.cases import (
    Case,
    Pair,
    pair_up,
    search,
    short_names,
    values_by_parameter,
    varying_parameters,
)
from gpucampaign.data.failures import Failures
from gpucampaign.data.text import some
from gpucampaign.errors import InputError
from gpucampaign.explain.causes import Causes
from gpucampaign.stats.effects import Effect, Effects, disturber, range_name

_PHRASES = {
    "faster": "faster",
    "slower": "slower",
    "same": "no measurable difference",
    "unknown": "too few rounds to judge",
}


@dataclass(frozen=True)
class Answer:
    model: Model
    sentence: str
    effects: list[Effect]
    warnings: list[str]
    causes: list[str]  # one for each effect


@dataclass(frozen=True)
class Versus:
    a: str
    b: str
    names: dict[Case, str]
    settings: str
    answers: list[Answer]


def versus(campaign: Campaign, a: str, b: str) -> Versus:
    pairs = _pairs(campaign, a, b)
    effects, causes = Effects(campaign), Causes(campaign)
    answers = [
        _answer(f"{a} against {b}", model, pairs, effects, causes) for model in campaign.models
    ]
    if not any(answer.effects or answer.warnings for answer in answers):
        reason = answers[0].sentence if answers else "the files hold no device"
        raise InputError(f"no device has a time for both {a} and {b}; {reason}")
    cases = list(dict.fromkeys(case for pair in pairs for case in pair))
    return Versus(a, b, short_names(cases), _common_settings(cases), answers)


def _answer(
    subject: str, model: Model, pairs: list[Pair], effects: Effects, causes: Causes
) -> Answer:
    campaign = effects.campaign
    measured = [effect for pair in pairs if (effect := effects.measure(model, *pair))]
    times_impossible = campaign.flagged("impossible")[model.rows].sum(axis=0)
    impossible = [case for case in _cases_of(measured) if times_impossible[case.column]]
    possible = [effect for effect in measured if {effect.a, effect.b}.isdisjoint(impossible)]
    identical = [effect for effect in possible if _are_identical(campaign, model, effect)]
    judged = [effect for effect in possible if effect not in identical]

    if judged:
        sentence = _sentence(subject, judged)
    elif identical:
        sentence = "no verdict: both sides are the same code with the same launch"
    elif impossible:
        sentence = "no verdict: a time is impossible"
    else:
        sentence = _why_not(campaign, model, pairs)
    warnings = [
        *map(_impossible, impossible),
        *dict.fromkeys(map(_one_kernel, identical)),
        *_failed(Failures(campaign, model), pairs, _cases_of(judged)),
        *_calls_timed_otherwise(campaign, model, _cases_of(judged)),
        *_scattered(effects, model, _cases_of(judged)),
    ]
    return Answer(
        model, sentence, judged, warnings, [causes.of(model, effect) for effect in judged]
    )


def _cases_of(effects: list[Effect]) -> list[Case]:
    return list(dict.fromkeys(case for effect in effects for case in (effect.a, effect.b)))


def _failed(failures: Failures, pairs: list[Pair], timed: list[Case]) -> Iterator[str]:
    yield from failures.distinct_remarks(timed)
    if timed:  # or else the answer itself says what failed
        yield from failures.left_out({case for pair in pairs for case in pair}, timed)


def _calls_timed_otherwise(campaign: Campaign, model: Model, cases: list[Case]) -> Iterator[str]:
    remarks = {
        "host_work": "lets the host take part, so all of the call is timed",
        "untraced": "is timed by the host's clock, with its launching and waiting",
        "gaps": "leaves the card idle between its launches, which its time leaves out",
    }
    for flag, remark in remarks.items():
        flagged = campaign.flagged(flag)[model.rows].sum(axis=0)
        yield from (f"{case.title} {remark}" for case in cases if flagged[case.column])


def _scattered(effects: Effects, model: Model, cases: list[Case]) -> Iterator[str]:
    timed_rows = effects.campaign.timed_rows
    if found := [case for case in cases if effects.scatters(timed_rows(model.rows, case), case)]:
        yield (
            f"the samples of {some([case.title for case in found], 2)} scattered widely,"
            f" so {disturber(found)} may have spoilt the comparison"
        )


def _common_settings(cases: list[Case]) -> str:
    settings, varying = [], varying_parameters(cases)
    for name, (value, *_) in values_by_parameter(cases).items():
        if name not in varying and (name, value) != ("phases", "false"):
            settings.append(f"{name}={value}")
    return " ".join(settings)


def _find(campaign: Campaign, pattern: str) -> list[Case]:
    if found := search(campaign.cases, pattern):
        return found
    kernels = sorted({case.kernel for case in campaign.cases})
    ids = [case.id for case in campaign.cases]
    close = difflib.get_close_matches(pattern, ids if "[" in pattern else kernels, n=1, cutoff=0.5)
    hint = f"did you mean {close[0]}?" if close else f"the kernels are {some(kernels, 30)}"
    raise InputError(f"no case matches {pattern}; {hint}")


def _pairs(campaign: Campaign, a: str, b: str) -> list[Pair]:
    first, second = _find(campaign, a), _find(campaign, b)
    if first == second:
        raise InputError(f"{a} and {b} name the same cases")
    # `copy.*` against `copy.vendor` means every other copy.
    both = set(first).intersection(second)
    if len(first) >= len(second):
        first = [case for case in first if case not in both]
    else:
        second = [case for case in second if case not in both]
    # A parameter in which the sides never agree is the very thing being compared.
    values_a, values_b = values_by_parameter(first), values_by_parameter(second)
    varied = {name for name in values_a if values_a[name].isdisjoint(values_b.get(name, ()))}
    pairs = [(x, y) for x, y in pair_up(first, second, varied) if x.rate_unit == y.rate_unit]
    # A kernel without the parameter `c_dtype` still stores C in some width.
    if {case.narrow_c for case in first} & {case.narrow_c for case in second}:
        pairs = [(x, y) for x, y in pairs if x.narrow_c == y.narrow_c]
    if not pairs:
        raise InputError(
            f"no case of {a} has the same parameters and kind of work as a case of {b},"
            f" such as {first[0].id} and {second[0].id}"
        )
    return pairs


def _sentence(subject: str, effects: list[Effect]) -> str:
    if len(effects) == 1:
        return f"{subject}: {effects[0].size} ({range_name(effects)} {effects[0].interval})"
    verdicts = Counter(effect.verdict for effect in effects).most_common()
    tally = ", ".join(f"{_PHRASES[verdict]} in {number}" for verdict, number in verdicts)
    return f"{subject}: {tally} of {len(effects)} pairs"


def _impossible(case: Case) -> str:
    return (
        f"{case.title} is faster than the card can be, so it is left out:"
        " it skips work, or its bytes or operations are overstated"
    )


def _are_identical(campaign: Campaign, model: Model, effect: Effect) -> bool:
    hashes = campaign.results.number("code_hash")
    same = hashes[model.rows, effect.a.column] == hashes[model.rows, effect.b.column]
    return effect.a.kernel == effect.b.kernel and effect.a.id != effect.b.id and bool(same.any())


def _one_kernel(effect: Effect) -> str:
    values = values_by_parameter([effect.a, effect.b])
    swept = [
        f"{name} = {' or '.join(sorted(both))}" for name, both in values.items() if len(both) > 1
    ]
    return (
        f"{', '.join(swept)} changes neither the code nor the launch of {effect.a.kernel},"
        " so it gets no verdict: see that the source spells it so, and does not redefine it"
    )


def _why_not(campaign: Campaign, model: Model, pairs: list[Pair]) -> str:
    """For a model of which no device row has a time for both sides of any pair."""
    cases = dict.fromkeys(case for pair in pairs for case in pair)
    untimed = [case for case in cases if len(campaign.timed_rows(model.rows, case)) == 0]
    if apart := next((pair for pair in pairs if set(pair).isdisjoint(untimed)), None):
        a, b = apart
        hint = "; `gpucampaign compare OLD NEW` compares two versions" if a.id == b.id else ""
        return f"no verdict: no card timed {a.title} and {b.title} in one campaign{hint}"
    for case in untimed:
        for row in model.rows[campaign.planned[model.rows, case.column]]:
            status = campaign.results.text("status")[row, case.column]
            message = campaign.results.text("message")[row, case.column]
            return f"no verdict: {case.title} is {status}" + (f" ({message})" if message else "")
    return f"no verdict: {untimed[0].title} was not measured on this model"
