"""The five questions: what each asks, and which cases answer it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from gpucampaign.data.campaign import Model
from gpucampaign.data.cases import SIZE_PARAMETERS, Case, Pair, pair_up, select
from gpucampaign.stats.effects import Effect, Effects

from .answers import barrier, records, staging, threads, tiling
from .answers.controls import Answer, Evidence


@dataclass(frozen=True)
class Contrast:
    """Cases `a` against cases `b` that differ in nothing but the kernel and `varied`.

    One effect is shown for each value of the parameters `each`. `label` may use the parameters of
    either side. In a race, that effect is the fastest case against the next. One that
    `is_asked` is the asker's own comparison.
    """

    label: str
    a: str
    b: str
    varied: tuple[str, ...] = ()
    each: tuple[str, ...] = ()
    is_race: bool = False
    is_asked: bool = False
    is_plotted: bool = True
    accepts_a: Callable[[Mapping[str, str]], bool] = lambda _: True
    accepts_b: Callable[[Mapping[str, str]], bool] = lambda _: True


@dataclass(frozen=True)
class Question:
    """`preferred` are the parameters with which it was first asked. Each plot names its kernels.

    `across_models` are the few contrasts on which models are compared. The first that has
    results stands for the question. `job` runs all of its cases.
    """

    key: str
    short_title: str
    title: str
    introduction: str
    preferred: Mapping[str, str]
    contrasts: tuple[Contrast, ...]
    plots: Mapping[str, tuple[str, ...]]
    job: str
    conclude: Callable[[Evidence], Answer]
    across_models: tuple[Contrast, ...]

    @property
    def asked(self) -> tuple[Contrast, ...]:
        """The asker's own comparison, and then any that stand in where it was not run."""
        return tuple(contrast for contrast in self.across_models if contrast.is_asked)

    def answer(self, effects: Effects, model: Model, asked: Effect) -> Answer | None:
        """From an effect of a contrast that `is_asked`; None if that has no interval."""
        if asked.verdict == "unknown":
            return None
        return self.conclude(Evidence(effects, model, asked, self.job))


def pairs_of(cases: Sequence[Case], contrast: Contrast) -> list[Pair]:
    first, second = (
        [case for case in select(cases, pattern) if not case.is_own]
        for pattern in (contrast.a, contrast.b)
    )
    needed = {*contrast.varied, *contrast.each}
    first = [case for case in first if needed <= case.parameters.keys()]
    first = [case for case in first if contrast.accepts_a(case.parameters)]
    second = [case for case in second if contrast.accepts_b(case.parameters)]
    return pair_up(first, second, (*contrast.varied, "phases"))  # phases leaves the kernel alone


def rank(question: Question, case: Case) -> tuple[float, ...]:
    """The best case to answer with: cold, at the size that was asked about or else the largest."""
    agrees = {
        name: case.parameters.get(name, value) == value
        for name, value in question.preferred.items()
    }
    return (
        not case.is_hot,
        all(agrees.get(name, True) for name in SIZE_PARAMETERS),
        case.work,
        sum(agrees.values()),
        case.parameters.get("items") != "1",
        -case.id.count("="),  # a longer id has left more defaults
    )


def label_of(contrast: Contrast, a: Case, b: Case) -> str:
    first, second = (defaultdict(lambda: "?", case.parameters) for case in (a, b))
    return contrast.label.format(a=first, b=second)


_STAGING = Question(
    "staging",
    "Staging",
    "Can a copy through shared memory beat a direct one?",
    "A programmer's kernel copied two elements a thread, and ran faster with a detour through"
    " shared memory. The detour changes two things: where the values wait, and the order of the"
    " loads and stores.",
    {"width": "4096", "height": "4096", "items": "2", "block_x": "16", "block_y": "16"},
    (
        Contrast("Shared against direct", "copy.shared", "copy.direct"),
        Contrast("Loads first, into registers, against direct", "copy.registers", "copy.direct"),
    ),
    {"": ("copy.direct", "copy.restrict", "copy.registers", "copy.shared")},
    "staging",
    staging.answer,
    (
        Contrast("Shared against direct copy", "copy.shared", "copy.direct", is_asked=True),
        Contrast("Restrict pointers alone", "copy.restrict", "copy.direct"),
        Contrast("Shared memory alone", "copy.shared", "copy.registers"),
    ),
)

_WORK = Question(
    "work",
    "Work per thread",
    "Why are fewer threads faster?",
    "A programmer copied a 32 × 32 tile faster with 32 × 8 threads than with a thread for each"
    " element. That changes two things: the size of a block, and the work of a thread.",
    {"width": "2048", "height": "2048", "tile": "32", "block": "256"},
    (
        Contrast(
            "{a[tile]} × {a[rows]} threads against {b[tile]} × {b[rows]}",
            "copy.tile",
            "copy.tile",
            varied=("rows",),
            each=("rows",),
            accepts_b=lambda b: b.get("rows") == b.get("tile"),
        ),
        Contrast(
            "Grid stride: {a[blocks_per_sm]} blocks an SM against 1",
            "copy.gridstride",
            "copy.gridstride[blocks_per_sm=1]",
            varied=("blocks_per_sm",),
            each=("blocks_per_sm",),
        ),
    ),
    {"": ("copy.tile", "copy.gridstride")},
    "threads",
    threads.answer,
    (
        Contrast(
            "A quarter of the threads for a tile",
            "copy.tile",
            "copy.tile",
            varied=("rows",),
            is_asked=True,
            accepts_a=lambda a: a.get("tile") == str(4 * int(a["rows"])),
            accepts_b=lambda b: b.get("rows") == b.get("tile"),
        ),
        Contrast(
            "Grid stride: 16 blocks an SM against one",
            "copy.gridstride[blocks_per_sm=16]",
            "copy.gridstride[blocks_per_sm=1]",
            varied=("blocks_per_sm",),
        ),
    ),
)

_BARRIER = Question(
    "barrier",
    "Barriers",
    "Can a needless barrier speed a copy up?",
    "In a programmer's kernel, a thread walks down one column. A barrier before each row protects"
    " no data, and yet made the copy faster.",
    {"width": "688128", "height": "1024", "block": "256"},
    (
        Contrast(
            "Barrier against none, {a[block]} threads",
            "copy.columns[sync=true]",
            "copy.columns[sync=false]",
            varied=("sync",),
            each=("block",),
        ),
        Contrast(
            "Linear: {a[block]} threads against 32",
            "copy.linear",
            "copy.linear[block=32]",
            varied=("block",),
        ),
        Contrast("Planar against linear, {a[block]} threads", "copy.planar", "copy.linear"),
    ),
    {"": ("copy.linear", "copy.planar", "copy.columns")},
    "barriers",
    barrier.answer,
    (
        # The published gain was largest at 64 threads.
        Contrast(
            "Barrier against none, 64 threads",
            "copy.columns[sync=true,block=64]",
            "copy.columns[sync=false]",
            varied=("sync",),
            is_asked=True,
        ),
        Contrast(
            "Barrier against none, {a[block]} threads",
            "copy.columns[sync=true]",
            "copy.columns[sync=false]",
            varied=("sync",),
            is_asked=True,
            accepts_a=lambda a: a.get("block") != "64",
        ),
    ),
)

_TILING = Question(
    "tiling",
    "Tiling",
    "Does shared-memory tiling help a matmul?",
    "A programmer's timer did not wait for the kernel, so it timed the launch and booked the kernel"
    " to the download. These are the kernel's own times. The question was also how often"
    " a tile's values are reused, and what that is worth.",
    {"m": "8192", "n": "8192", "k": "8192", "tile": "32", "phases": "false", "path": "auto"},
    (
        Contrast("Tiled against naive", "matmul.tiled", "matmul.naive"),
        Contrast("Register blocks against tiled", "matmul.blocked", "matmul.tiled"),
        Contrast(
            "Tuned against the vendor's library, f32",
            "matmul.tuned[dtype=f32]",
            "matmul.vendor",
        ),
        Contrast(
            "Upload: pinned against pageable",
            "transfer.upload[pinned=true]",
            "transfer.upload[pinned=false]",
            varied=("pinned",),
        ),
        Contrast(
            "Download: pinned against pageable",
            "transfer.download[pinned=true]",
            "transfer.download[pinned=false]",
            varied=("pinned",),
        ),
    ),
    {
        "": ("matmul.naive", "matmul.tiled", "matmul.blocked", "matmul.tuned", "matmul.vendor"),
        "transfers": ("transfer.upload", "transfer.download"),
    },
    "tiling",
    tiling.answer,
    (
        Contrast("Tiled against naive matmul", "matmul.tiled", "matmul.naive", is_asked=True),
        Contrast("Register blocks against tiled", "matmul.blocked", "matmul.tiled"),
    ),
)

_WIDTH = Question(
    "width",
    "Records",
    "What is the fastest way to load a record?",
    "In the original question, a thread loads a record of four floats, either as one float4 from"
    " an array of whole records (aos), or as four floats from an array for each field (soa).",
    {"block": "256", "fields": "15"},
    (
        Contrast(
            "{a[vector]} floats a thread against 1",
            "copy.vector",
            "copy.vector[vector=1]",
            varied=("vector",),
            each=("vector",),
        ),
        Contrast(
            "Best against next: {a[vector]} floats against {b[vector]}",
            "copy.vector",
            "copy.vector",
            varied=("vector",),
            is_race=True,
        ),
        Contrast(
            "Offset {a[offset]} against aligned",
            "copy.offset[realign=false]",
            "copy.offset[offset=0]",
            varied=("offset",),
            each=("offset",),
        ),
        Contrast(
            "Realigning against not, at offset {a[offset]}",
            "copy.offset[realign=true]",
            "copy.offset[realign=false]",
            varied=("realign",),
            each=("offset",),
            accepts_b=lambda b: b.get("offset") != "0",
        ),
        Contrast(
            "{a[fields]} floats, best against next: {a[layout]} via {a[via]} against"
            " {b[layout]} via {b[via]}",
            "copy.records",
            "copy.records",
            varied=("layout", "via"),
            each=("fields",),
            is_race=True,
            accepts_a=records.has_aligned_arrays,
        ),
        Contrast(
            "{a[fields]} arrays that are misaligned against aligned ones",
            "copy.records[via=registers,layout=soa]",
            "copy.records[via=registers,layout=soa]",
            varied=("width",),
            each=("fields",),
            is_plotted=False,
            accepts_a=lambda a: not records.has_aligned_arrays(a),
            accepts_b=records.has_aligned_arrays,
        ),
    ),
    {"": ("copy.vector", "copy.offset"), "records": ("copy.records",)},
    "records",
    records.answer,
    (
        Contrast(
            "One float4 against four floats",
            "copy.records[fields=4,via=registers,layout=aos]",
            "copy.records[layout=soa]",
            varied=("layout",),
            is_asked=True,
        ),
        Contrast(
            "16 bytes a thread against 4",
            "copy.vector[vector=4]",
            "copy.vector[vector=1]",
            varied=("vector",),
        ),
        Contrast(
            "Records of {a[fields]} floats: shared against registers",
            "copy.records[via=shared,layout=aos]",
            "copy.records[via=registers]",
            varied=("via",),
        ),
        Contrast(
            "Offset 1 against aligned",
            "copy.offset[offset=1,realign=false]",
            "copy.offset[offset=0]",
            varied=("offset",),
        ),
    ),
)

QUESTIONS = (_STAGING, _WORK, _BARRIER, _TILING, _WIDTH)


def natural_order(values: Sequence[str]) -> list[tuple[int, str]]:
    return [(len(value), value) if value.isdecimal() else (0, value) for value in values]


def choose_effects(question: Question, contrast: Contrast, found: list[Effect]) -> list[Effect]:
    groups: dict[tuple[str, ...], list[Effect]] = defaultdict(list)
    for effect in found:
        groups[tuple(effect.a.parameters[name] for name in contrast.each)].append(effect)

    def merit(effect: Effect) -> tuple[object, ...]:
        speed = (-effect.time_a, -effect.time_b) if contrast.is_race else ()
        is_of_memory = not effect.in_cache and not effect.a.is_hot
        return (is_of_memory, rank(question, effect.a), rank(question, effect.b), *speed)

    return [max(groups[values], key=merit) for values in sorted(groups, key=natural_order)]


def asked_effect(question: Question, effects: Effects, model: Model) -> Effect | None:
    """The asker's own comparison: at the asker's size, unless the model's L2 holds all of it."""
    for contrast in question.asked:
        pairs = pairs_of(effects.campaign.cases, contrast)
        if found := [effect for pair in pairs if (effect := effects.measure(model, *pair))]:
            return choose_effects(question, contrast, found)[0]
    return None
