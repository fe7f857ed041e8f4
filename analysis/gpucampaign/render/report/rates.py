"""One model's typical rate in each case, which most of the plots show."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from gpucampaign import stats
from gpucampaign.compare.architectures.columns import outdated_cases
from gpucampaign.data.campaign import Campaign, Model
from gpucampaign.data.cases import Case, Metric, short_names
from gpucampaign.data.failures import Failures
from gpucampaign.data.text import count
from gpucampaign.render.plots import canvas, charts
from gpucampaign.stats.effects import cache_helps

from .content import Plot

_MOST_BARS = 24
_METRIC_NAMES = {
    Metric.BANDWIDTH: "bandwidth",
    Metric.FLOP_RATE: "rate",
    Metric.TIME_PER_ITEM: "time of one item",
}


class Rates:
    """By case: the median device's time, and the range that a whisker shows."""

    def __init__(self, campaign: Campaign, model: Model, remark: str = "") -> None:
        self.campaign = campaign
        self.model = model
        self.remark = remark
        self.colour = canvas.colour_of(model)
        times = campaign.time[model.rows]
        self.time = stats.median(times)
        self.cases = [case for case in campaign.cases if math.isfinite(self.time[case.column])]
        outdated = outdated_cases(campaign, model.rows)
        # A figure that picks one case to stand for a kernel or a kind picks among these.
        self.newest = [case for case in self.cases if case not in outdated]
        self.failures = Failures(campaign, model)
        self.in_cache = np.any(campaign.flagged("fits_l2")[model.rows], axis=0)
        self.near_cache = np.any(cache_helps(campaign)[model.rows], axis=0)
        if len(model.rows) == 1:
            number = campaign.results.number
            ends = np.array([number(name)[model.rows[0]] for name in ("ci_low", "ci_high")])
            self.shortest, self.longest = np.where(ends > 0, ends, np.nan)
        else:
            ordered = np.sort(times, axis=0)
            last = np.maximum(np.isfinite(times).sum(axis=0) - 1, 0)
            columns = np.arange(times.shape[1])
            outer = last // 20  # the 5% at each end
            self.shortest = ordered[outer, columns]
            self.longest = ordered[last - outer, columns]

    @property
    def title(self) -> str:
        return f"{self.model.label}, {count(self.model.card_count, 'card')}{self.remark}"

    def rate(self, case: Case) -> float:
        return case.work / float(self.time[case.column])

    def figure(self, case: Case) -> float:
        return case.figure(float(self.time[case.column]))

    def share_of_peak(self, case: Case) -> float:
        """In percent."""
        rows = self.campaign.timed_rows(self.model.rows, case)
        return stats.typical(self.campaign.results.number("percent_of_peak")[rows, case.column])

    def whisker(self, case: Case) -> tuple[float, float]:
        low, high = sorted(case.figure(end[case.column]) for end in (self.shortest, self.longest))
        return low, high

    def device(self, name: str) -> float:
        return stats.typical(self.campaign.devices.number(name)[self.model.rows])

    def setting(self, cases: Sequence[Case]) -> str:
        """The model, and the size and cache state if all the cases share them."""
        shapes = {case.shape for case in cases}
        caches = {case.parameters.get("cache", "") for case in cases} - {""}
        words = [self.model.label, *(shapes if len(shapes) == 1 else ())]
        words += [f"{cache} cache" for cache in caches if len(caches) == 1]
        return ", ".join(filter(None, words))

    def _marks(self, case: Case) -> str:
        marks = {
            "in L2": self.in_cache[case.column],
            "failed elsewhere": any(self.failures.remarks(case)),
        }
        return "".join(f" ({mark})" for mark, applies in marks.items() if applies)

    def bar_plot(self, name: str, cases: Sequence[Case]) -> Plot:
        """The cases must have one unit. Of too many, the first are drawn and the title says so."""
        left_out = ""
        if len(cases) > _MOST_BARS:
            left_out = f"; {_MOST_BARS} of {len(cases):,} cases, the rest under “All results”"
        cases = cases[:_MOST_BARS]
        names = short_names(cases)
        kernels = list(dict.fromkeys(case.kernel for case in cases))
        unit, metric = cases[0].unit, _METRIC_NAMES[cases[0].metric]
        title = self.setting(cases) + left_out
        groups = [case.kernel for case in cases]
        if len(kernels) == 1 and len(cases) > 1:
            title = f"{kernels[0]}: {title}"
            names = {case: name.removeprefix(f"{kernels[0]} ") for case, name in names.items()}
            groups = [names[case].split()[0] if " " in names[case] else "" for case in cases]
        shades = (self.colour, canvas.tint(self.colour, 0.55))
        colours = {group: shades[index % 2] for index, group in enumerate(dict.fromkeys(groups))}
        rows = [
            charts.Bar(
                names[case] + self._marks(case),
                self.figure(case),
                *self.whisker(case),
                colours[group],
            )
            for case, group in zip(cases, groups, strict=True)
        ]
        return Plot(
            f"{name} {self.model.label}",
            f"Bars of the {metric} of {', '.join(kernels)}: {title}",
            partial(charts.bars, title, rows, metric, unit),
        )
