"""What must be said beside a kernel's figure, if it failed anywhere in the campaign."""

import textwrap
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .campaign import Campaign, Model
from .cases import SIZE_PARAMETERS, Case
from .resultfile import Array
from .text import count, some

# These change neither a kernel's code nor its algorithm. Nor do the sizes of an own family.
_CIRCUMSTANCES = (*SIZE_PARAMETERS, "span", "cache", "phases")
# By status: what happened to a kernel, and why it is then left out.
_WORDS = {
    "wrong": ("the output of {} was wrong", "wrong output"),
    "error": ("a run of {} ended in an error", "an error"),
    "timeout": ("a run of {} timed out", "a timeout"),
}
_MESSAGE_WIDTH = 100


@dataclass(frozen=True)
class Failure:
    """Of one case, on some devices of one model."""

    case: Case
    model: Model
    status: str
    device_count: int
    message: str

    @property
    def noun(self) -> str:
        return _WORDS[self.status][1]

    def remark(self, name: str, where: str) -> str:
        """An error has many causes, so it comes with the start of its message."""
        remark = f"{_WORDS[self.status][0].format(name)} {where}"
        first_line = textwrap.shorten(self.message.strip().partition("\n")[0], _MESSAGE_WIDTH)
        return f"{remark} ({first_line})" if self.status == "error" and first_line else remark


def _failures_on(campaign: Campaign, model: Model) -> Iterator[Failure]:
    if not campaign.failed[model.rows].any():
        return
    status, message = (campaign.results.text(name)[model.rows] for name in ("status", "message"))
    counted = (status == "wrong") | _own_breakdowns(campaign, model.rows)
    for column in np.flatnonzero(counted.any(axis=0)):
        for word in _WORDS:
            if (having := counted[:, column] & (status[:, column] == word)).any():
                first_message = message[having.argmax(), column]
                yield Failure(campaign.cases[column], model, word, int(having.sum()), first_message)


def _own_breakdowns(campaign: Campaign, rows: Array) -> Array:
    """By device and case: the errors and timeouts of own kernels that nothing else accounts for,
    such as a lack of memory, another process, or a card on which built-in kernels fail too."""
    is_own = np.array([case.is_own for case in campaign.cases], dtype=bool)
    failed = campaign.failed[rows] & (campaign.events.reason[rows] == "")
    is_sound = ~(failed & ~is_own).any(axis=1, keepdims=True)
    is_shared = campaign.results.number("other_processes")[rows] > 0
    is_starved = is_shared & (campaign.results.text("status")[rows] == "timeout")
    breakdowns: Array = failed & is_own & is_sound & ~is_starved
    return breakdowns


class Failures:
    """Those that bear on one model's figures. A variant is one source with one choice of its
    parameters, and a mistake that shows at one size or on one card is in the variant everywhere."""

    def __init__(self, campaign: Campaign, model: Model) -> None:
        self._campaign = campaign
        self._model = model
        self.on_model = list(_failures_on(campaign, model))
        others = (other for other in campaign.models if other.position != model.position)
        elsewhere = (failure for other in others for failure in _failures_on(campaign, other))
        self._by_choices: dict[tuple[str, ...], list[Failure]] = {}
        for failure in (*self.on_model, *elsewhere):
            key = failure.case.kernel, *self._choices(failure.case)
            self._by_choices.setdefault(key, []).append(failure)

    def remarks(self, case: Case) -> Iterator[str]:
        """For a case that has a time: one for each way in which its variant failed."""
        if not self._by_choices:
            return
        of_any_version = self._by_choices.get((case.kernel, *self._choices(case)), [])
        failures = [f for f in of_any_version if f.case.source_hash == case.source_hash]
        for status in dict.fromkeys(failure.status for failure in failures):
            alike = [failure for failure in failures if failure.status == status]
            if same := next((f for f in alike if f.case is case and f.model is self._model), None):
                where = f"on {count(same.device_count, 'device')}, but not on the others"
                is_alone = self._model.card_count == 1
                yield same.remark(case.title, "in another run" if is_alone else where)
            else:
                places = dict.fromkeys(self._place(failure, case) for failure in alike)
                yield alike[0].remark(self._variant_name(case), some(list(places)))
        # Another block or option makes another version, but need not mend anything.
        others = (f for f in of_any_version if case.is_own and f not in failures)
        if untried := next((f for f in others if not self._has_passed(case, f)), None):
            where = f"{self._place(untried, case)}, where this version has no result"
            yield untried.remark(self._variant_name(untried.case), where)

    def _has_passed(self, version: Case, failure: Failure) -> bool:
        """Whether this version has a time in the case and on the model of another's failure."""
        columns = self._columns.get((failure.case.id, version.source_hash), [])
        return bool(np.isfinite(self._campaign.time[:, columns][failure.model.rows]).any())

    @cached_property
    def _columns(self) -> Mapping[tuple[str, str], list[int]]:
        found: dict[tuple[str, str], list[int]] = {}
        for case in self._campaign.cases:
            found.setdefault((case.id, case.source_hash), []).append(case.column)
        return found

    def distinct_remarks(self, cases: Iterable[Case]) -> list[str]:
        return list(dict.fromkeys(remark for case in cases for remark in self.remarks(case)))

    def warnings(self, cases: Iterable[Case]) -> list[str]:
        """The distinct remarks, as sentences."""
        return [f"Warning: {remark}." for remark in self.distinct_remarks(cases)]

    def left_out(self, asked: Collection[Case], timed: Iterable[Case]) -> Iterator[str]:
        """Of the `asked` cases: the failed variants of which none is among the `timed`."""
        shown = set(map(self._variant, timed)) if self.on_model else set()
        names: dict[str, dict[str, None]] = {}
        for failure in self.on_model:
            if failure.case in asked and self._variant(failure.case) not in shown:
                names.setdefault(failure.noun, {})[self._variant_name(failure.case)] = None
        yield from (f"left out for {noun}: {some(list(found), 8)}" for noun, found in names.items())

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

    def _place(self, failure: Failure, timed: Case) -> str:
        """Such as `at m=130,n=70`: what sets the failure apart."""
        ours = self._circumstances(failure.case).items()
        apart = [f"{name}={value}" for name, value in ours if timed.parameters.get(name) != value]
        words = [f"at {','.join(apart)}"] if apart else []
        words += [] if failure.model is self._model else [f"on {failure.model.label}"]
        return " ".join(words) or "at the same size in another bench"

    @cached_property
    def _own_sizes(self) -> Mapping[str, list[str]]:
        """By source hash: the names of the sizes that its family declares."""
        return {
            source["source_hash"]: [size.partition("=")[0] for size in source["sizes"].split(";")]
            for part in self._campaign.parts
            for source in part.file.records("sources", "sizes")
        }
