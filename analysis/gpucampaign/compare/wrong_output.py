"""What must be said beside a kernel's figure, if its output was wrong anywhere on the model."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

import numpy as np

from gpucampaign.data.campaign import Campaign
from gpucampaign.data.cases import SIZE_PARAMETERS, Case
from gpucampaign.data.resultfile import Array
from gpucampaign.data.text import count, some

# These change neither a kernel's code nor its algorithm. Nor do the sizes of an own family.
_CIRCUMSTANCES = (*SIZE_PARAMETERS, "span", "cache", "phases")


class WrongOutput:
    """The wrong results on some device rows. A variant is one source with one choice of its
    parameters, and a mistake that shows at one size is in the variant at every size."""

    def __init__(self, campaign: Campaign, rows: Array) -> None:
        self._campaign = campaign
        self._devices = (campaign.results.text("status")[rows] == "wrong").sum(axis=0)
        self._by_variant: dict[tuple[str, ...], list[Case]] = {}
        self.cases = [campaign.cases[column] for column in np.flatnonzero(self._devices)]
        for case in self.cases:
            self._by_variant.setdefault(self._variant(case), []).append(case)

    def remarks(self, case: Case) -> Iterator[str]:
        """For a case that has a time."""
        wrong = self._by_variant.get(self._variant(case), []) if self.cases else []
        if case in wrong:
            devices = count(int(self._devices[case.column]), "device")
            yield f"the output of {case.title} was wrong on {devices}, and right on the others"
        elif wrong:
            places = dict.fromkeys(self._place(other, case) for other in wrong)
            yield f"the output of {self._variant_name(case)} was wrong at {some(list(places))}"

    def left_out(self, asked: Collection[Case], timed: Iterable[Case]) -> Iterator[str]:
        """Of the `asked` cases: the wrong variants of which none is among the `timed`."""
        shown = set(map(self._variant, timed)) if self.cases else set()
        absent = (c for c in self.cases if c in asked and self._variant(c) not in shown)
        if names := list(dict.fromkeys(map(self._variant_name, absent))):
            yield f"left out for wrong output: {some(names, 8)}"

    def _variant(self, case: Case) -> tuple[str, ...]:
        return case.kernel, case.source_hash, *self._choices(case)

    def _variant_name(self, case: Case) -> str:
        choices = ",".join(self._choices(case))
        return case.kernel + (f"[{choices}]" if choices else "") + case.suffix

    def _choices(self, case: Case) -> list[str]:
        circumstances = self._circumstances(case)
        return [f"{n}={value}" for n, value in case.parameters.items() if n not in circumstances]

    def _circumstances(self, case: Case) -> dict[str, str]:
        names = (*_CIRCUMSTANCES, *self._own_sizes.get(case.source_hash, ()))
        return {name: value for name, value in case.parameters.items() if name in names}

    def _place(self, wrong: Case, timed: Case) -> str:
        """Such as `m=130,n=70`: what sets the wrong case apart."""
        ours = self._circumstances(wrong).items()
        apart = [f"{name}={value}" for name, value in ours if timed.parameters.get(name) != value]
        return ",".join(apart) or "the same size in another bench"

    @cached_property
    def _own_sizes(self) -> Mapping[str, list[str]]:
        """By source hash: the names of the sizes that its family declares."""
        return {
            source["source_hash"]: [size.partition("=")[0] for size in source["sizes"].split(";")]
            for part in self._campaign.parts
            for source in part.file.records("sources", "sizes")
        }
