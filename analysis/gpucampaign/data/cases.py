"""Cases: what an id says, which ones a user's pattern names, and how two sets of them pair up."""

import fnmatch
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property

from .resultfile import Array
from .text import bytes_text

SIZE_PARAMETERS = ("width", "height", "m", "n", "k")


class Metric(StrEnum):
    """What a family's results are judged by."""

    BANDWIDTH = "bandwidth"
    FLOP_RATE = "flop_rate"
    TIME_PER_ITEM = "time_per_item"


class FamilyArea(StrEnum):
    """The part of a card that a family loads, which is its area in the health check."""

    MEMORY = "memory"
    ARITHMETIC = "arithmetic"
    TRANSFER = "transfer"
    LATENCY = "latency"
    NONE = "none"


_RATE_UNITS = {Metric.BANDWIDTH: "B/s", Metric.FLOP_RATE: "FLOP/s", Metric.TIME_PER_ITEM: "items/s"}
# The result column that has the energy for each unit of work, and its unit.
ENERGY_COLUMNS = {
    Metric.BANDWIDTH: ("energy_per_byte", "J/B"),
    Metric.FLOP_RATE: ("energy_per_flop", "J/FLOP"),
}


@dataclass(frozen=True, eq=False)
class Case:
    column: int
    id: str
    label: str  # the id, with a number where several cases share it: the key for programs
    kernel: str
    parameters: Mapping[str, str]
    family: str
    kind: str
    source_hash: str
    bytes: float
    flops: float
    metric: Metric
    item_count: float
    area: FamilyArea
    suffix: str = ""  # for people: its kernel's version, such as ` (old.h5)`, if there are several

    @property
    def title(self) -> str:
        return self.id + self.suffix

    @property
    def work(self) -> float:
        """What the metric counts in one launch: bytes, operations or items."""
        if self.metric is Metric.TIME_PER_ITEM:
            return self.item_count
        return self.bytes if self.metric is Metric.BANDWIDTH else self.flops

    @property
    def rate_unit(self) -> str:
        """The unit of work over time, in which more is always better."""
        return _RATE_UNITS[self.metric]

    @property
    def unit(self) -> str:
        """The unit of `figure`."""
        return "s" if self.metric is Metric.TIME_PER_ITEM else self.rate_unit

    def figure(self, seconds: float) -> float:
        """What people quote for a launch of this length: a rate, or the time of one item."""
        return seconds / self.work if self.metric is Metric.TIME_PER_ITEM else self.work / seconds

    @property
    def shape(self) -> str:
        return "×".join(self.parameters[key] for key in SIZE_PARAMETERS if key in self.parameters)

    @property
    def is_own(self) -> bool:
        """Whether its kernel is one that a job declared."""
        return self.kind == "user"

    @property
    def is_hot(self) -> bool:
        return self.parameters.get("cache") == "hot"

    @property
    def is_pageable(self) -> bool:
        return self.area is FamilyArea.TRANSFER and self.parameters.get("pinned") == "false"

    @property
    def is_pinned(self) -> bool:
        return self.area is FamilyArea.TRANSFER and not self.is_pageable

    @property
    def dtype(self) -> str:
        return self.parameters.get("dtype", "f32")

    @property
    def narrow_c(self) -> str:
        """The 16-bit type to which a matmul rounds C, or "" if C holds the sums as they are."""
        c_dtype = self.parameters.get("c_dtype", "")
        return c_dtype if c_dtype in ("f16", "bf16") else ""

    @property
    def types(self) -> str:
        """Such as `bf16`, or `e4m3 to bf16` with a narrow C. Only equal ones do the same work."""
        return f"{self.dtype} to {self.narrow_c}" if self.narrow_c else self.dtype

    @cached_property
    def settings(self) -> Mapping[str, str]:
        """Its parameters, and the types and layout of a matmul that has no parameter for them."""
        if self.family != "matmul":
            return self.parameters
        fixed = {
            "dtype": self.dtype,
            "c_dtype": {"f64": "f64", "i8": "i32"}.get(self.dtype, "f32"),
            "b_layout": "nk" if self.dtype in ("e4m3", "i8") else "kn",
        }
        return {**self.parameters, **{n: v for n, v in fixed.items() if n not in self.parameters}}


Pair = tuple[Case, Case]


def split_id(text: str) -> tuple[str, dict[str, str]]:
    """The kernel and the parameters of `kernel[name=value,...]`."""
    kernel, _, rest = text.partition("[")
    settings = (item.partition("=") for item in rest.removesuffix("]").split(",") if item.strip())
    return kernel, {name.strip(): value.strip() for name, _, value in settings}


def describe_cases(
    text: Callable[[str], Array], number: Callable[[str], Array], versions: Sequence[str] = ()
) -> list[Case]:
    """The cases, from the text and number columns of /cases, and the names of their versions."""
    cases = []
    seen: Counter[str] = Counter()
    repeats: Counter[tuple[str, str]] = Counter()
    for column, case_id in enumerate(text("id")):
        kernel, parameters = split_id(case_id)
        # An id leaves some parameters out when they are at their defaults.
        parameters = split_id(f"[{text('parameter_text')[column]}]")[1] | parameters
        seen[case_id] += 1
        version = f" ({versions[column]})" if versions and versions[column] else ""
        repeats[case_id, version] += 1
        repeat = repeats[case_id, version]
        counts = {
            Metric.BANDWIDTH: float(number("bytes")[column]),
            Metric.FLOP_RATE: float(number("flops")[column]),
            Metric.TIME_PER_ITEM: float(number("item_count")[column]),
        }
        # A later release's metric, or one with nothing to count, leaves the time of a launch.
        metric, area = text("metric")[column], text("area")[column]
        is_counted = counts.get(metric, 0) > 0
        case = Case(
            column=column,
            id=case_id,
            label=case_id if seen[case_id] == 1 else f"{case_id}#{seen[case_id]}",
            kernel=kernel,
            parameters=parameters,
            family=text("family")[column] or kernel.partition(".")[0],
            kind=text("kind")[column],
            source_hash=text("source_hash")[column],
            bytes=counts[Metric.BANDWIDTH],
            flops=counts[Metric.FLOP_RATE],
            metric=Metric(metric) if is_counted else Metric.TIME_PER_ITEM,
            item_count=counts[Metric.TIME_PER_ITEM] if is_counted else 1.0,
            area=FamilyArea(area) if area in tuple(FamilyArea) else FamilyArea.NONE,
            suffix=version if repeat == 1 else f"#{repeat}{version}",
        )
        cases.append(case)
    return cases


def glob_matches(pattern: str, text: str) -> bool:
    """Only `*` and `?` are wildcards, since ids hold brackets."""
    return fnmatch.fnmatchcase(text, pattern.replace("[", "[[]"))


def select(cases: Sequence[Case], pattern: str) -> list[Case]:
    """The cases that a kernel name, an id, part of an id or a glob names.

    `copy.columns[sync=true]` leaves the other parameters open, and `mine` finds `user.mine`.
    """
    for spelling in (pattern, f"user.{pattern}"):
        kernel, wanted = split_id(spelling)
        found = [
            case
            for case in cases
            if glob_matches(spelling, case.id)
            or spelling == case.label
            or (glob_matches(kernel, case.kernel) and _has_parameters(case, wanted))
        ]
        if found:
            return found
    return []


def search(cases: Sequence[Case], pattern: str) -> list[Case]:
    """For the command line: as `select`, or else the cases with this part in their ids.

    A part is whole words, such as `transfer`, `upload` or `pinned=true`. A version may follow, as
    it is printed: `user.mine (old.h5)`.
    """
    if found := _search_ids(cases, pattern):
        return found
    suffixes = {case.suffix for case in cases if case.suffix and pattern.endswith(case.suffix)}
    suffix = max(suffixes, key=len, default="")
    of_version = [case for case in cases if case.suffix.endswith(suffix)]
    return _search_ids(of_version, pattern.removesuffix(suffix))


def _search_ids(cases: Sequence[Case], pattern: str) -> list[Case]:
    name, bracket, parameters = pattern.partition("[")
    rest = bracket + parameters
    spellings = [pattern, f"{name}.*{rest}", f"*.{name}{rest}"]
    spellings += [f"*[{pattern}]"] if "=" in name else []
    return next(filter(None, (select(cases, spelling) for spelling in spellings)), [])


def _has_parameters(case: Case, wanted: Mapping[str, str]) -> bool:
    return all(
        name in case.parameters and glob_matches(value, case.parameters[name])
        for name, value in wanted.items()
    )


def pair_up(first: Sequence[Case], second: Sequence[Case], varied: Collection[str]) -> list[Pair]:
    """Every pair of different cases that agree on the parameters they share, but for `varied`."""
    alike: dict[tuple[str, ...], list[int]] = {}
    for position, b in enumerate(second):
        alike.setdefault(tuple(n for n in b.parameters if n not in varied), []).append(position)

    @cache
    def index(names: tuple[str, ...], shared: tuple[str, ...]) -> dict[tuple[str, ...], list[int]]:
        by_values: dict[tuple[str, ...], list[int]] = {}
        for position in alike[names]:
            values = tuple(second[position].parameters[name] for name in shared)
            by_values.setdefault(values, []).append(position)
        return by_values

    pairs = []
    for a in first:
        positions = []
        for names in alike:
            shared = tuple(name for name in names if name in a.parameters)
            positions += index(names, shared).get(tuple(a.parameters[n] for n in shared), [])
        pairs += [(a, second[position]) for position in sorted(positions)]
    return [(a, b) for a, b in pairs if a is not b]


def values_by_parameter(cases: Iterable[Case]) -> dict[str, set[str]]:
    values: dict[str, set[str]] = {}
    for case in cases:
        for name, value in case.parameters.items():
            values.setdefault(name, set()).add(value)
    return values


def varying_parameters(cases: Sequence[Case]) -> set[str]:
    """Those that are not the same throughout `cases`, even if a kernel has them fixed."""
    return {
        name
        for name in values_by_parameter(cases)
        if len({case.settings.get(name) for case in cases} - {None}) > 1
    }


def short_names(cases: Sequence[Case]) -> dict[Case, str]:
    """Names without the parameters that are the same throughout `cases`.

    An own kernel always keeps its version, and a built-in one only beside another of its own.
    """
    varying = varying_parameters(cases)
    versions = Counter(kernel for kernel, _ in {(case.kernel, case.suffix) for case in cases})

    def name(case: Case, shown: set[str]) -> str:
        has_suffix = case.is_own or versions[case.kernel] > 1
        return " ".join([case.kernel + case.suffix * has_suffix, *_setting_words(case, shown)])

    names = {case: name(case, varying - {"phases"}) for case in cases}
    # `phases` does not change the kernel, so it shows only where nothing else tells two apart.
    if len(set(names.values())) < len(names):
        return {case: name(case, varying) for case in cases}
    return names


def _setting_words(case: Case, shown: set[str]) -> list[str]:
    words = [
        f"{name}={value}"
        for name, value in case.settings.items()
        if name in shown and name not in SIZE_PARAMETERS
    ]
    if shown.intersection(SIZE_PARAMETERS):
        words.append(case.shape)
    return words


def size_of(case: Case) -> str:
    """Such as `1 GiB` for the buffer of a copy, or `8192³` for a matmul."""
    sizes = {name: int(text) for name, text in case.parameters.items() if text.isdecimal()}
    if {"m", "n", "k"} <= sizes.keys():
        return f"{sizes['m']}³" if sizes["m"] == sizes["n"] == sizes["k"] else case.shape
    if case.family in ("copy", "transfer") and {"width", "height"} <= sizes.keys():
        return bytes_text(4 * sizes["width"] * sizes["height"])
    if "span" in sizes:
        return bytes_text(sizes["span"])
    return f"{bytes_text(case.bytes)} moved" if case.bytes > 0 else case.shape
