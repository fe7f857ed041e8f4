"""The sections that answer the five questions, for all models and for each."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from gpucampaign.compare.answers.controls import Answer, change, sentences
from gpucampaign.compare.architectures import statements
from gpucampaign.compare.architectures.answers import effect_row
from gpucampaign.compare.architectures.columns import ModelColumn
from gpucampaign.compare.architectures.rows import Cell
from gpucampaign.compare.architectures.table import ModelTable
from gpucampaign.compare.questions import (
    QUESTIONS,
    Contrast,
    Question,
    asked_effect,
    choose_effects,
    label_of,
    natural_order,
    pairs_of,
    rank,
)
from gpucampaign.data.campaign import Model
from gpucampaign.data.cases import Case, Pair, pair_up, short_names, size_of
from gpucampaign.data.text import quantity
from gpucampaign.explain.profile_search import profiles_of_estimated_models
from gpucampaign.render.plots import charts
from gpucampaign.stats.effects import Effect, Effects

from .content import Claim, Listing, Panel, Plot, Section
from .other_cards import other_cards_panel
from .published import published_panel
from .rates import Rates
from .side_by_side import shared_plot


def question_sections(table: ModelTable, models: Sequence[Rates]) -> list[Section]:
    """Each has one figure of all the models, and beneath it a folded panel for each."""
    effects = {column.campaign: column.effects for column in table.columns}
    for rates in models:
        if rates.campaign not in effects:
            effects[rates.campaign] = Effects(rates.campaign)
    has_several = len(table.columns) > 1
    others = profiles_of_estimated_models(models[0].campaign) if models else []
    sections = []
    for number, question in enumerate(QUESTIONS, 1):
        pairs = {
            campaign: [pairs_of(campaign.cases, contrast) for contrast in question.contrasts]
            for campaign in effects
        }
        panels = _shared_panel(question, table) if has_several else []
        lacking = []
        for rates in models:
            panel = _panel(question, pairs[rates.campaign], effects[rates.campaign], rates)
            if panel:
                panels.append(replace(panel, folded=has_several))
            else:
                lacking.append(rates.model.label)
        if panels:
            panels += [*published_panel(question.key), other_cards_panel(question, others)]
        section = Section(
            question.key,
            question.short_title,
            title=f"{number}. {question.title}",
            introduction=question.introduction,
            panels=panels,
            lacking=f"Not measured on {', '.join(lacking)}." if lacking else "",
        )
        sections.append(section)
    return sections


def _shared_panel(question: Question, table: ModelTable) -> list[Panel]:
    found = {c: effect_row(table.columns, question, c) for c in question.across_models}
    rows = {contrast: row for contrast, row in found.items() if row}
    if not rows:
        return []
    plot, notes = shared_plot(question.key, question.title, table, list(rows.values()))
    contrast, row = next(iter(rows.items()))
    statement = statements.answer(table, row)
    headline = sentences(
        f"{statement.subject}, at {row.setting}: {statement.text}",
        statements.caution(statement.unlike),
    )
    claims = [
        _model_claim(question, contrast, column, cell, cell.effect)
        for column, cell in zip(table.columns, row.cells, strict=True)
        if cell.effect
    ]
    return [Panel("", headline, claims, notes, [plot])]


def _model_claim(
    question: Question, contrast: Contrast, column: ModelColumn, cell: Cell, effect: Effect
) -> Claim:
    """It says at which size it holds, if that is not the row's."""
    claim = _claim(column.title, effect, effect.a)
    if not cell.is_alike:
        claim = replace(claim, detail=f"{claim.detail}; at {size_of(effect.a)}")
    if contrast.is_asked and (answer := question.answer(column.effects, column.model, effect)):
        claim = replace(claim, cause=sentences(answer.cause, answer.aside), advice=answer.advice)
    return claim if cell.comparable else replace(claim, tone="")


def _measured(effects: Effects, model: Model, pairs: Sequence[Pair]) -> list[Effect]:
    return [effect for pair in pairs if (effect := effects.measure(model, *pair))]


def _answer_claims(answer: Answer, asked: Effect) -> list[Claim]:
    claims = [
        _claim(f"Control. {control.label}", control.effect, asked.a) for control in answer.controls
    ]
    if not math.isnan(answer.predicted):
        detail = f"measured: {change(asked.ratio)} at {size_of(asked.a)}"
        claims.append(Claim("The effect, from the controls", change(answer.predicted), detail, ""))
    return claims


def _panel(
    question: Question, pairs: list[list[Pair]], effects: Effects, rates: Rates
) -> Panel | None:
    panel = Panel(rates.title)
    labelled: list[tuple[str, Effect]] = []
    used: list[Case] = []
    everything: dict[Pair, Effect] = {}
    for contrast, candidates in zip(question.contrasts, pairs, strict=True):
        found = _measured(effects, rates.model, candidates)
        for effect in choose_effects(question, contrast, found):
            labelled.append((label_of(contrast, effect.a, effect.b), effect))
            used += [effect.a, effect.b] if contrast.is_plotted else []
        everything |= {(e.a, e.b): e for e in found if not contrast.is_race or e.ratio >= 1}
    for name, kernels in question.plots.items():
        if cases := _plotted(question, kernels, used, rates):
            draw = _block_plot if question.key == "barrier" else Rates.bar_plot
            panel.plots.append(draw(rates, f"{question.key} {name}", cases))
    if not panel.plots:
        return None
    panel.headline = (
        "No verdict: that needs both kernels that the question compares, with equal parameters and"
        " enough rounds."
    )
    asked = asked_effect(question, effects, rates.model)
    if asked and (answer := question.answer(effects, rates.model, asked)):
        panel.headline, panel.advice = answer.headline, answer.advice
        panel.cause = sentences(answer.cause, answer.aside)
        panel.claims = _answer_claims(answer, asked)
        if not math.isnan(answer.predicted):
            panel.notes.append(
                "“The effect, from the controls” multiplies the gains of those controls that are"
                " parts of the effect. The other controls test the cause, or the advice."
            )
    panel.claims += [
        _claim(label, effect, (asked or labelled[0][1]).a) for label, effect in labelled
    ]
    if any(effect.in_cache for _, effect in labelled):
        panel.notes.append(
            "“In L2”: the buffers fit in the cache, so this is not the memory's rate."
        )
    if any(effect.near_cache and not effect.in_cache for _, effect in labelled):
        panel.notes.append(
            "“Near L2”: the cache keeps a noticeable part of the writes, which raises the rates."
        )
    if everything:
        panel.listings.append(_listing(list(everything.values())))
    return panel


def _claim(label: str, effect: Effect, first: Case) -> Claim:
    details = [effect.interval]
    if effect.a.shape != first.shape:
        details.append(effect.a.shape)
    if effect.in_cache:
        details.append("in L2")
    elif effect.near_cache:
        details.append("near L2")
    return Claim(label, effect.size, "; ".join(details), effect.verdict)


def _plotted(
    question: Question, kernels: Sequence[str], used: list[Case], rates: Rates
) -> list[Case]:
    """The cases behind the claims, and the ones that differ from those only in what is swept."""
    own = [case for case in rates.cases if case.kernel in kernels]
    shown = {case for case in used if case.kernel in kernels}
    for contrast in question.contrasts:
        if contrast.is_race or question.key == "barrier":
            swept = (*contrast.varied, "block") if question.key == "barrier" else contrast.varied
            shown |= {a for a, b in pair_up(own, list(shown), swept) if a.kernel == b.kernel}
    for kernel in set(kernels) - {case.kernel for case in shown}:
        if candidates := [case for case in own if case.kernel == kernel]:
            best = max(rank(question, case)[:3] for case in candidates)
            shown |= {c for c in candidates if rank(question, c)[:3] == best and c.dtype == "f32"}

    def order(case: Case) -> tuple[object, ...]:
        items = case.parameters.get("items", "")
        return (
            items == "1",
            kernels.index(case.kernel),
            natural_order(list(case.parameters.values())),
        )

    return sorted(sorted(shown, key=lambda case: case.column), key=order)


def _block_plot(rates: Rates, name: str, cases: Sequence[Case]) -> Plot:
    """Bandwidth against block size, with a line for each way of copying."""
    if len({(case.shape, case.parameters.get("cache")) for case in cases}) > 1 or not all(
        case.parameters.get("block", "").isdecimal() for case in cases
    ):
        return rates.bar_plot(name, cases)
    points = [(c.kernel, c.parameters, rates.rate(c)) for c in cases]
    title = rates.setting(cases)
    return Plot(
        f"{name} {rates.model.label}",
        f"Bandwidth against block size: {title}",
        partial(charts.block_sweep, title, points, rates.colour),
    )


def _listing(effects: list[Effect]) -> Listing:
    names = short_names(list(dict.fromkeys(case for e in effects for case in (e.a, e.b))))
    rows = [
        (
            names[effect.a],
            names[effect.b],
            effect.size + (" (in L2)" if effect.in_cache else ""),
            effect.interval,
            quantity(effect.time_a, "s"),
            quantity(effect.time_b, "s"),
            str(effect.card_count),
        )
        for effect in effects
    ]
    header = ("A", "B", "A is", "95% interval", "Time of A", "Time of B", "Cards")
    return Listing(header, rows, f"Every size and setting ({len(rows)})", printed=False)
