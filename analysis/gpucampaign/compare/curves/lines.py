"""Which cases lie on one line against a parameter. No result is read here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from gpucampaign.data.cases import SIZE_PARAMETERS, Case, split_id

SIZE, BYTES, INTENSITY = "size", "bytes", "intensity"
# Two points make a comparison, not a curve.
_FEWEST_IN_SWEEP = 3
_FLOAT_BYTES = 4

# What the cases of a line share, by name: the kernel, the shape and the other parameters.
Facts = Mapping[str, str]


@dataclass(frozen=True)
class Axis:
    label: str
    unit: str = ""


@dataclass(frozen=True)
class Place:
    """Where a case lies on an axis. `parameters` are those that the place stands for."""

    axis: Axis
    x: float | str
    parameters: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Line:
    """The cases at one x have one id. They come from several sources, or from the references."""

    axis: Axis
    facts: Facts
    cases: Mapping[float | str, Sequence[Case]]

    def every_case(self) -> list[Case]:
        return [case for cases in self.cases.values() for case in cases]


def place_of(case: Case, x: str) -> Place | None:
    """None if the case has no such parameter. One of its own goes before `size` and `bytes`."""
    if x in case.parameters:
        text = case.parameters[x]
        axis = Axis(x, "B" if x == "span" and not case.is_own else "")
        return Place(axis, float(text) if text.removeprefix("-").isdecimal() else text, (x,))
    if x == BYTES and case.bytes > 0:
        sizes = tuple(name for name in (*SIZE_PARAMETERS, "span") if name in case.parameters)
        return Place(Axis("bytes moved", "B"), case.bytes, sizes)
    return _size(case) if x == SIZE else None


def _size(case: Case) -> Place | None:
    sizes = {name: float(text) for name, text in case.parameters.items() if text.isdecimal()}
    for names in (("m", "n", "k"), ("width", "height")):
        if not sizes.keys() >= set(names):
            continue
        if case.family in ("copy", "transfer") and "width" in names:
            buffer = _FLOAT_BYTES * sizes["width"] * sizes["height"]
            return Place(Axis("size of a buffer", "B"), buffer, names)
        if len({sizes[name] for name in names}) == 1:
            return Place(Axis(" = ".join(names)), sizes[names[0]], names)
    if "span" in sizes and not case.is_own:
        return Place(Axis("size of a buffer", "B"), sizes["span"], ("span",))
    return None


def facts_of(case: Case, without: Sequence[str] = ()) -> dict[str, str]:
    """From the id, which leaves out what follows from the type, such as the layout of B."""
    parameters = {name: text for name, text in split_id(case.id)[1].items() if name not in without}
    # Each version of an own kernel has its own line. A built-in kernel's versions share one.
    facts = {"(kernel)": case.kernel + (case.suffix if case.is_own else "")}
    sizes = [name for name in SIZE_PARAMETERS if name in case.parameters]
    if len(sizes) > 1 and set(sizes).isdisjoint(without):
        facts["(shape)"] = case.shape
        return facts | {name: text for name, text in parameters.items() if name not in sizes}
    return facts | parameters


def words(facts: Facts) -> str:
    """Such as `matmul.tuned, f16, k=4096, cold cache`."""
    forms = {"(kernel)": "{1}", "(shape)": "{1}", "dtype": "{1}", "cache": "{1} cache"}
    return ", ".join(forms.get(name, "{0}={1}").format(name, text) for name, text in facts.items())


def lines_of(cases: Iterable[Case], x: str) -> list[Line]:
    """The cases that differ in nothing but x."""
    return list(_grouped([(case, place) for case in cases if (place := place_of(case, x))]))


def _grouped(placed: Sequence[tuple[Case, Place]], kept: int = 0) -> Iterator[Line]:
    """Two shapes can have one size. The first `kept` of its parameters then tell them apart."""
    groups: dict[object, list[tuple[Case, Place]]] = {}
    for case, place in placed:
        facts = facts_of(case, place.parameters[kept:])
        groups.setdefault((place.axis, *facts.items()), []).append((case, place))
    for group in groups.values():
        by_x: dict[float | str, list[Case]] = {}
        for case, place in group:
            by_x.setdefault(place.x, []).append(case)
        first, place = group[0]
        if len({case.id for case, _ in group}) > len(by_x) and kept < len(place.parameters):
            yield from _grouped(group, kept + 1)
        else:
            yield Line(place.axis, facts_of(first, place.parameters[kept:]), by_x)


def with_points_joined(lines: Sequence[Line], x: str) -> list[Line]:
    """Joins lone points whose other numbers change along with x, as a job's `points` make them."""
    joined = [line for line in lines if len(line.cases) > 1]
    alike: dict[object, list[Line]] = {}
    for line in lines:
        if len(line.cases) == 1:
            kinds = {n: "" if _is_number(n, text) else text for n, text in line.facts.items()}
            alike.setdefault((line.axis, *kinds.items()), []).append(line)
    for group in alike.values():
        # Where two share an x, the squares among them may still make a line.
        squares = [line for line in group if _size(line.every_case()[0])]
        points = next((some for some in (group, squares) if _make_a_line(some)), [])
        if points:
            cases = {place: found for line in points for place, found in line.cases.items()}
            facts = {name: _common_value(points, name, x) for name in points[0].facts}
            joined.append(Line(points[0].axis, facts, cases))
        used = set(points)
        joined += [line for line in group if line not in used]
    return joined


def _make_a_line(points: Sequence[Line]) -> bool:
    return 1 < len(points) == len({x for point in points for x in point.cases})


def _is_number(name: str, text: str) -> bool:
    return name == "(shape)" or text.isdecimal()


def _common_value(points: Sequence[Line], name: str, x: str) -> str:
    values = [point.facts[name] for point in points]
    if len(set(values)) == 1:
        return values[0]
    if values == [point.every_case()[0].parameters.get(x) for point in points]:
        return x
    return "various shapes" if name == "(shape)" else "various"


def sweeps(cases: Sequence[Case], counted: Set[Case]) -> Iterator[tuple[str, list[Line]]]:
    """Each number that the cases of one family sweep, and its lines. Only `counted` cases make
    a sweep, but the others stand on its lines too."""
    families: dict[tuple[str, str], list[Case]] = {}
    for case in cases:
        families.setdefault((case.family, case.unit), []).append(case)
    for members in families.values():
        names = dict.fromkeys(name for case in members for name in case.parameters)
        drawn: set[Case] = set()
        for x in dict.fromkeys((SIZE, *names)):
            lines = [line for line in lines_of(members, x) if _is_sweep(line, counted)]
            if x == SIZE:
                drawn = {case for line in lines for case in line.every_case()}
            elif x in (*SIZE_PARAMETERS, "span"):
                lines = [line for line in lines if not drawn.issuperset(line.every_case())]
            if lines:
                yield x, lines


def _is_sweep(line: Line, counted: Set[Case]) -> bool:
    values = sum(not counted.isdisjoint(cases) for cases in line.cases.values())
    return values >= _FEWEST_IN_SWEEP and all(isinstance(x, float) for x in line.cases)
