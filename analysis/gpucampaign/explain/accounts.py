"""`explain`: each model's explanations of the cases that a user asks about."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gpucampaign.data.campaign import Campaign, Model
from gpucampaign.data.cases import Case, search
from gpucampaign.data.failures import Failures
from gpucampaign.data.text import quantity, some
from gpucampaign.errors import InputError

from .explainer import Explainer, Explanation, foresee
from .prediction import is_other_version
from .profile import PROFILE_FAMILIES, Profile, median
from .profile_search import named_profile

_SAME_POWER = 0.02


@dataclass(frozen=True)
class Account:
    """One model's explanations. With `is_prediction`, none of them is a measurement."""

    model: Model
    profile: Profile | None
    explanations: list[Explanation]
    is_prediction: bool = False
    remarks: list[str] = field(default_factory=list)
    is_stand_in: bool = False


def accounts(
    campaign: Campaign, patterns: Sequence[str] = (), on: str | None = None
) -> list[Account]:
    """Without `patterns`, of every case."""
    cases = _asked(campaign, patterns) if patterns else campaign.cases
    explainers = [Explainer(campaign, model) for model in campaign.models]
    if on is not None:
        model, profile = named_profile(campaign, on)
        cases = [case for case in cases if case.family not in PROFILE_FAMILIES]
        foreseen = [foresee(explainers, case, profile) for case in cases]
        return [Account(model, profile, foreseen, is_prediction=True)]
    found = [
        Account(
            explainer.model,
            explainer.profile,
            [e for case in cases if (e := explainer.explain(case))],
            remarks=[
                *([campaign.stand_in_caution()] if explainer.is_stand_in else []),
                *misfits(explainer),
                *_other_versions(campaign, explainer.model, cases),
                *_failures(campaign, explainer.model, cases),
            ],
            is_stand_in=explainer.is_stand_in,
        )
        for explainer in explainers
    ]
    if not any(account.explanations for account in found):
        statuses = campaign.results.text("status")[:, [case.column for case in cases]]
        found_instead = some(sorted(set(statuses.flat) - {""}), 5) or "absent"
        asked = " or ".join(patterns) or "any case"
        raise InputError(f"no device has a time for {asked}: it is {found_instead}")
    return found


def _asked(campaign: Campaign, patterns: Sequence[str]) -> list[Case]:
    cases = []
    for pattern in patterns:
        if not (found := search(campaign.cases, pattern)):
            kernels = sorted({case.kernel for case in campaign.cases})
            raise InputError(f"no case matches {pattern}; the kernels are {some(kernels, 30)}")
        cases += found
    return list(dict.fromkeys(cases))


def misfits(explainer: Explainer) -> Iterator[str]:
    """How the cards differ from those on which their profile was measured."""
    profile, model = explainer.profile, explainer.model
    if profile is None:
        return
    if profile.backend != model.backend:
        yield (
            f"The profile was measured under {profile.backend}, and these results under"
            f" {model.backend}, whose launches and code differ."
        )
    ours = median(explainer.campaign.devices.number("power_limit")[model.rows])
    if abs(ours / (theirs := profile.rated("power_limit")) - 1) > _SAME_POWER:
        yield (
            f"The profile was measured at a power limit of {quantity(theirs, 'W')}, and these"
            f" results at {quantity(ours, 'W')}."
        )


def _other_versions(campaign: Campaign, model: Model, cases: Sequence[Case]) -> Iterator[str]:
    others = filter(is_other_version, cases)
    kernels = {case.kernel for case in others if len(campaign.timed_rows(model.rows, case))}
    if kernels:
        yield (
            f"Some results of {some(sorted(kernels), 5)} were measured with a version of the kernel"
            " that this release does not describe. They get no prediction."
        )


def _failures(campaign: Campaign, model: Model, cases: Sequence[Case]) -> Iterator[str]:
    if titles := [case.title for case in cases if campaign.failed[model.rows, case.column].any()]:
        yield f"Not explained where the output was wrong or the run failed: {some(titles, 5)}."
    timed = (case for case in cases if len(campaign.timed_rows(model.rows, case)))
    yield from Failures(campaign, model).warnings(timed)
