"""The roofline: rates against the operations for each byte, under each model's rated limits."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from gpucampaign import stats
from gpucampaign.compare.architectures.columns import ModelColumn
from gpucampaign.compare.architectures.figures import case_cell
from gpucampaign.data.cases import Case

from .chart import Chart, Curve, Point, Roof, has_time
from .lines import Axis, Facts

_TRIAD = "stream.triad"
# For each element, a triad multiplies and adds once, and moves three floats.
_TRIAD_FLOPS_PER_BYTE = 2 / 12
# A smaller matmul is over before it meets either limit: on an H200, 1024³ in f16 moves 8 MiB and
# reaches 27% of its roof, and 2048³ moves 32 MiB and reaches 61%.
FEWEST_BYTES = 32 * 2**20
_MOST_OWN_KERNELS = 5
_CEILING = "fastest matmul"
_KIND_NAMES = {"tuned": _CEILING, "vendor": _CEILING, "portable": "portable matmul"}


def intensity(case: Case) -> float:
    """Operations over the bytes that must move at least once, or 0 if it has no place here."""
    if case.kernel == _TRIAD:
        return _TRIAD_FLOPS_PER_BYTE
    is_counted = (case.family == "matmul" or case.is_own) and case.flops > 0 and case.bytes > 0
    return case.flops / case.bytes if is_counted else 0.0


def usual_cases(cases: Sequence[Case], measured: Sequence[Case]) -> list[Case]:
    """What fits one figure: own kernels, f32, and the other type with most `measured` shapes.

    Small built-in matmuls and those with a hot cache are left out, if there are others.
    """
    shapes = {(case.types, case.shape) for case in measured if case.family == "matmul"}
    counts = Counter(types for types, _ in shapes if types != "f32")
    # More models have f16 than any other tensor type.
    other = max(sorted(counts), key=lambda types: (counts[types], types == "f16"), default="")
    has_large = any(case.family == "matmul" and case.bytes >= FEWEST_BYTES for case in measured)
    fewest = FEWEST_BYTES if has_large else 0
    usual = [c for c in cases if c.is_own or (c.types in ("f32", other) and c.bytes >= fewest)]
    wants_hot = {case.is_hot for case in measured if case.flops > 0 and intensity(case)} == {True}
    return [case for case in usual if case.kernel == _TRIAD or case.is_hot == wants_hot]


def roofline(columns: Sequence[ModelColumn], cases: Sequence[Case], by_kernel: bool) -> list[Chart]:
    """One chart, or none. Unless `by_kernel`, kernels of one kind share their marks."""
    placed = [case for case in cases if intensity(case) > 0]
    names = {} if by_kernel else dict(_KIND_NAMES)
    if names and len({case.kernel for case in placed if case.is_own}) > _MOST_OWN_KERNELS:
        names["user"] = "fastest own kernel"
    curves, roofs = [], []
    for column in columns:
        timed = [case for case in placed if has_time(column, case) and case not in column.outdated]
        # A triad that the cache helps says nothing about the slope.
        timed = [case for case in timed if case.kernel != _TRIAD or not column.cached[case.column]]
        kinds: dict[tuple[tuple[str, str], ...], list[Case]] = {}
        for case in timed:
            kinds.setdefault(tuple(_facts(case, names).items()), []).append(case)
        curves += [
            Curve(column, dict(kind), _points(column, kinds[kind])) for kind in sorted(kinds)
        ]
        roofs += [_roof(column, dtype) for dtype in dict.fromkeys(case.dtype for case in timed)]
    axes = Axis("operations for each byte that must move", "FLOP/B"), Axis("rate", "FLOP/s")
    return [Chart(*axes, curves, roofs)] if curves else []


def _facts(case: Case, kind_names: Mapping[str, str]) -> Facts:
    name = case.kernel if case.kernel == _TRIAD else kind_names.get(case.kind, case.kernel)
    facts = {"(kernel)": name, "dtype": case.types}
    # Only triads beyond the cache are drawn, and its state makes no difference to those.
    return facts if case.kernel == _TRIAD else facts | {"cache": "hot" if case.is_hot else "cold"}


def _points(column: ModelColumn, cases: Sequence[Case]) -> list[Point]:
    """The fastest case at each intensity."""

    def byte_rate(case: Case) -> float:
        return case.bytes / stats.typical(column.campaign.time[column.rows_with(case), case.column])

    fastest = {intensity(case): case for case in sorted(column.most_run(cases), key=byte_rate)}
    points = []
    for x, case in sorted(fastest.items()):
        seconds, shortest, longest = column.effects.time_of(column.rows_with(case), case)
        flops = x * case.bytes
        rates = flops / seconds, flops / longest, flops / shortest
        cell = replace(case_cell(column, case), value=rates[0], low=rates[1], high=rates[2])
        points.append(Point(x, cell))
    return points


def _roof(column: ModelColumn, dtype: str) -> Roof:
    names = "peak_bandwidth", "peak_flops" if dtype == "f32" else f"peak_flops_{dtype}"
    peaks = (column.campaign.devices.number(name)[column.model.rows] for name in names)
    return Roof(column, dtype, *map(stats.typical, peaks))
